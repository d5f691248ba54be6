"""The backend on wgpu-py."""
