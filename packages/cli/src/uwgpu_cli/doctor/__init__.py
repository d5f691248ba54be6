"""What `uwgpu doctor` measures, what it concludes, and the report that it writes."""
