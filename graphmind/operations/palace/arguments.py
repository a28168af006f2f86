"""Declares the arguments and the base request that the `palace.*` operations have in common.

A stash is a result saved under a name, and a palace is a set of stashes.
"""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.palace.stashes import MAX_NAME_CHARS
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about

StashName = Annotated[str, about("A stash's name.", min_length=1, max_length=MAX_NAME_CHARS)]
PalaceName = Annotated[str, about("A separate palace, such as one for each task.", "--palace-path", max_length=500)]


class PalaceWriteRequest(WriteRequest, kw_only=True):
    palace: PalaceName | None = None
