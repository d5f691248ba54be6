"""Register-only loops: the peak rate of each instruction."""
