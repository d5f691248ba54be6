"""The only code that calls a GPU API."""
