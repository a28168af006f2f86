"""The registry. Importing this package declares every operation, in the order in which help and tools list them."""

# isort: off
from graphmind.operations import (  # noqa: F401
    seek,
    definitions,
    uses,
    relations,
    reach,
    overview,
    pictures,
    memory,
    work,
    sessions,
    edits,
    transfer,
    housekeeping,
    sql,
    indexing,
    doctor,
    tools,
)
