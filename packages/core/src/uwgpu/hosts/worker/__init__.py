"""The process that measures on wgpu, so that a driver's abort or hang costs one result."""
