"""Measures a git revision and the working tree in turns, for `uwgpu gate`."""
