"""The registry. Importing this package declares every operation."""

from graphmind.operations import definitions, indexing, relations, sql, uses

__all__ = ["definitions", "indexing", "relations", "sql", "uses"]
