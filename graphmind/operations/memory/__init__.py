"""The operations on the memory."""

# isort: off
from graphmind.operations.memory import (
    search,
    chunks,
    facts,
    documents,
    forget,
    links,
    upkeep,
    figures,
    palace,
    palace_sets,
    palace_prune,
    palace_import,
)

__all__ = [
    "chunks",
    "documents",
    "facts",
    "figures",
    "forget",
    "links",
    "palace",
    "palace_import",
    "palace_prune",
    "palace_sets",
    "reading",
    "search",
    "upkeep",
]
