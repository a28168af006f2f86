"""DuckDB files: their schema, their locks, and reading and writing them."""
