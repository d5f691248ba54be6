"""Measures in a browser on another device, which opens a link that the terminal shows."""
