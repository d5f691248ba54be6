"""The plain data that a benchmark returns: steps, resources, generated data and checks."""
