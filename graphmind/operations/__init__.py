"""The registry. Importing this package declares every operation."""

from graphmind.operations import indexing, sql

__all__ = ["indexing", "sql"]
