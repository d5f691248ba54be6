"""Measures on Dawn, Chromium's WebGPU, with no browser: Pyodide in Node, on npm's `webgpu`."""
