"""The file formats of `uwgpu report`, and the Markdown that `uwgpu compare` shares."""
