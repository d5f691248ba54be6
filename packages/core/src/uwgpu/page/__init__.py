"""The Python that a page calls. It runs under Pyodide, in the page's worker."""
