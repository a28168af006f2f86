"""The registry. Importing this package declares every operation, in the order in which help and tools list them."""

# isort: off
from graphmind.operations import seek, definitions, uses, relations, sql, indexing, doctor, tools

__all__ = ["definitions", "doctor", "indexing", "relations", "seek", "sql", "tools", "uses"]
