"""The inner loops of inference."""
