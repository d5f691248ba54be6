"""The harness in a browser: the web build, the worker, and the runner of `--browser`.

Nothing here needs Flask or DuckDB.
"""
