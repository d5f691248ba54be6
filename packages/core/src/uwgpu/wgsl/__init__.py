"""WGSL as text: templates, and what a shader declares."""
