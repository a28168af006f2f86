"""Declares the arguments and base requests that many operations on the memory have in common."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import field

from graphmind.memory.search.filters import Visibility
from graphmind.operations.registry import Request, about

# These limit the characters in a note's text, and the places in the code (anchors) that a note is tied to.
MAX_TEXT = 1_000_000
MAX_ANCHORS = 100

Id = Annotated[str, about("A record's id, or its last 8 characters.", max_length=300)]
Text = Annotated[str, about("What to remember. Its first line shows beside the code.", max_length=MAX_TEXT)]
Tags = Annotated[list[str], about("Tags.", "--tag", max_length=100)]
Symbols = Annotated[
    list[str], about("Symbols, files or path:FIRST-LAST to tie it to.", "--symbol", max_length=MAX_ANCHORS)
]
Reason = Annotated[str, about("Why, for the audit log.", max_length=10_000)]
Author = Annotated[str, about("Who is writing, for the audit log.", "--agent-id", advanced=True, max_length=200)]
EpochMs = Annotated[int, about("Milliseconds since 1970.", advanced=True, ge=0, le=2**53)]
Ttl = Annotated[str, about("Expire after this long, such as 30m or 7d.", advanced=True)]
DryRun = Annotated[bool, about("Only say what would be removed.")]
Depth = Annotated[int, about("How many links to follow.", ge=1, le=100)]
ChunkType = Literal["code", "doc", "trace", "decision", "plan", "research", "message", "summary", "note", "other"]


class WriteRequest(Request, kw_only=True):
    """This is the base of the requests that change the memory."""

    author: Author | None = None


class NoteRequest(WriteRequest, kw_only=True):
    """This is the base of the requests that store a text, with its tags and the symbols that it is about."""

    tags: Tags = field(default_factory=list)
    symbols: Symbols = field(default_factory=list)
    explicit_only: Annotated[bool, about("Do not also tie it to the symbols that its text names.", advanced=True)] = (
        False
    )


class VisibilityRequest(Request, kw_only=True):
    """This is the base of the requests that can also ask for records that are no longer current."""

    include_superseded: Annotated[bool, about("Superseded records too.", advanced=True)] = False
    include_expired: Annotated[bool, about("Expired records too.", advanced=True)] = False
    include_history: Annotated[bool, about("Records of the history tier too.", advanced=True)] = False

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.include_superseded, self.include_expired, self.include_history)
