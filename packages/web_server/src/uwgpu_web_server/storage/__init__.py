"""The DuckDB file: its schema, its one writer, and copies of it."""
