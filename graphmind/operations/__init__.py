"""The registry. Importing this package declares every operation, in the order in which help and tools list them."""

# isort: off
from graphmind.operations import seek, definitions, uses, relations, memory, sql, indexing, doctor, tools

__all__ = ["definitions", "doctor", "indexing", "memory", "relations", "seek", "sql", "tools", "uses"]
