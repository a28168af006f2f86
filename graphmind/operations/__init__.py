"""The registry. Importing this package declares every operation."""

from graphmind.operations import definitions, indexing, relations, seek, sql, uses

__all__ = ["definitions", "indexing", "relations", "seek", "sql", "uses"]
