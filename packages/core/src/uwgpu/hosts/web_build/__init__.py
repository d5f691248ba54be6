"""The web build: Pyodide, its libraries and our own code, as a page loads them."""
