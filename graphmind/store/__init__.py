"""Defines the schema of the DuckDB files, and locks, reads and writes them."""
