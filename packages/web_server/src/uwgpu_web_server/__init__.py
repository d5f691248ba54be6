"""The µwgpu website and results server. Start with `app.create_app`."""
