"""Benchmarks and their axes, and the way from names and parameters to points."""
