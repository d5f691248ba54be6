"""WGSL as text: what a shader declares, how its data is laid out, and the dialects that make it.

WebGPU has no reflection, so `module.parse` reads a shader's declarations by the specification.
It does not validate them. That is the compiler's job.
"""
