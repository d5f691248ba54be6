"""What it costs to get work to the GPU."""
