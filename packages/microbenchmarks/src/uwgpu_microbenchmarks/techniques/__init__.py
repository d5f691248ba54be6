"""Ways to write the same kernel, side by side. Each comparison is a curve, run when asked for."""
