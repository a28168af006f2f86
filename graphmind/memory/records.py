"""Defines the record, which is the one type in which the memory stores everything, with its anchors and links.

These types are the memory's file format, so a change to a field's key or meaning needs a migration.
"""

from __future__ import annotations

import hashlib
import os
import time
import uuid
from typing import Any, Final

from msgspec import Struct, field
from msgspec.structs import replace

from graphmind.base.errors import UsageError

CHUNK: Final = "chunk"  # A chunk is a note that is shown as soon as it is written.
FACT: Final = "fact"  # A fact is a note that is shown only after it has been confirmed.
DOCUMENT: Final = "document"  # A document is a long text that is searched one passage at a time.
STASH: Final = "stash"  # A stash is a named set of search results.
POLICY: Final = "policy"  # A policy confirms or rejects facts automatically.
ARTIFACT: Final = "artifact"  # An artifact is one step of a task. Its type says what kind of step.
TRAIL: Final = "trail"  # A trail is a saved path through the code.
SESSION: Final = "session"  # A session record summarises an agent's session.

# `memory search` finds these kinds. Documents have a search of their own.
SEARCHED_KINDS: Final = (CHUNK, FACT, ARTIFACT, TRAIL, SESSION)
# These kinds are shown beside the code to which they are anchored.
NOTE_KINDS: Final = (CHUNK, FACT, DOCUMENT, ARTIFACT)
# These kinds are everything that a user has stored, as opposed to settings.
CONTENT_KINDS: Final = (*NOTE_KINDS, TRAIL, SESSION, STASH)

# Answers show this many characters from the end of an id. Such an ending is accepted in place of the whole id.
SHORT_ID = 8
# A record remembers the times of this many earlier versions.
MAX_PAST_VERSIONS = 32
_HEADLINE_CHARS = 160


class CodeCapture(Struct, frozen=True, omit_defaults=True, gc=False):
    """Describes a definition or a range of lines at one time, well enough to find it again after edits.

    Some fields are stored under another key in the memory file. `field(name=...)` gives that key.
    """

    path: str
    line: int
    line_end: int
    digest: int = 0  # This is the hash of the whole file. While the file has this hash, the capture is accurate.
    # This is the definition's name within its file, such as `Cart.total`. For lines, it names the enclosing definition.
    label: str = ""
    name: str = ""  # This is the definition's short name, such as `total`.
    kind: str = ""  # This is the kind of definition, such as `function`. It is empty for a range of lines.

    # The next fields describe a definition. `anchors/fingerprints.py` computes the first three.
    fingerprint: str = ""
    bigram_count: int = field(default=0, name="size")
    bigram_sample: tuple[int, ...] = field(default=(), name="sample")
    # These uncommon words from the body help to find the definition if it moves to another file.
    rare_words: tuple[str, ...] = field(default=(), name="probes")
    # These hashes identify similar definitions that already existed, so that none is later mistaken for this
    # definition.
    lookalikes: tuple[int, ...] = field(default=(), name="rivals")
    # This counts the definitions that had the same label, including this definition.
    same_label_count: int = field(default=0, name="namesakes")
    # These are some other names from the same class or file. They help to recognise that class or file.
    siblings: tuple[str, ...] = ()

    # The next fields describe a range of lines, which moves along with its enclosing definition.
    text: str = ""
    enclosing: CodeCapture | None = field(default=None, name="within")

    # These are hashes of what lies just above and just below: lines for a range, and siblings' names for a definition.
    neighbours: tuple[int, int] = field(default=(0, 0), name="around")
    # For a range, this counts the other places in the file with the same text. For a definition, it counts the other
    # definitions with nearly the same body.
    copy_count: int = field(default=0, name="twins")


class Anchor(Struct, frozen=True, omit_defaults=True, gc=False):
    """Ties a record to a piece of code."""

    original: CodeCapture = field(name="seen")  # This is the code that the record was written about.
    # These are the places where the code has been found since. There can be several, because git branches differ.
    later: tuple[CodeCapture, ...] = ()
    # This is true if the anchor came from a mention in the text, and was not given explicitly.
    recognised: bool = False

    @property
    def captures(self) -> tuple[CodeCapture, ...]:
        return (self.original, *self.later)

    @property
    def newest_first(self) -> tuple[CodeCapture, ...]:
        return self.captures[::-1]


class Link(Struct, frozen=True, omit_defaults=True, gc=False):
    to: str
    type: str
    created_ms: int
    note: str = ""


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Holds one version of anything that the memory stores."""

    id: str
    kind: str
    tenant: str
    author: str
    created_ms: int
    updated_ms: int
    status: str
    text: str = ""
    type: str = ""
    project: str = ""
    tags: tuple[str, ...] = ()
    expires_ms: int | None = None
    review_ms: int | None = None
    fields: dict[str, Any] = {}  # These depend on the record's kind.
    anchors: tuple[Anchor, ...] = ()
    links: tuple[Link, ...] = ()
    # These are the times of earlier versions. An import uses them to tell an old copy from a conflicting edit.
    past: tuple[int, ...] = ()

    def revised(self, now: int, **values: Any) -> Record:
        """Return the next version, with some new values. It is dated after this one even if the clock has gone back."""
        past = self.past
        if self.updated_ms not in (self.created_ms, now):
            past = (*past, self.updated_ms)[-MAX_PAST_VERSIONS:]
        updated = now if now >= self.updated_ms else self.updated_ms + 1
        return replace(self, **{"updated_ms": updated, "past": past, **values})

    def status_at(self, now: int) -> str:
        expired = self.expires_ms is not None and self.expires_ms <= now
        return "expired" if expired and self.status not in ("deleted", "superseded", "rejected") else self.status

    def is_current(self, now: int) -> bool:
        """Return whether the record is shown by default. A fact must have been confirmed."""
        return self.status_at(now) in ("final", "draft", "confirmed") and self.fields.get("tier") != "history"

    @property
    def headline(self) -> str:
        """Return the first line of the text, shortened to fit beside code."""
        line = self.text.lstrip()[:1000].partition("\n")[0].strip()
        return line if len(line) <= _HEADLINE_CHARS else line[: _HEADLINE_CHARS - 1] + "…"


def require_text(text: str) -> str:
    """Return the text of a new record, or raise if it says nothing."""
    if not text.strip():
        raise UsageError("the text is blank")
    if text == "-":
        raise UsageError('the text is not read from stdin; give it as an argument, such as "$(cat)"')
    return text


def now_ms() -> int:
    return time.time_ns() // 1_000_000


_last_tick = 0


def new_id() -> str:
    """Return a version 7 UUID. Ids increase within a process, and end in random digits, which serve as the short id."""
    global _last_tick
    # A tick is 1/4096 of a millisecond, which fills the 12 bits that follow the time in the UUID.
    _last_tick = tick = max(time.time_ns() * 4096 // 1_000_000, _last_tick + 1)
    return _uuid(tick >> 12, (tick & 0xFFF) << 64 | int.from_bytes(os.urandom(8)))


def derived_id(created_ms: int, *parts: str) -> str:
    """Return an id that depends only on the arguments, so that every checkout derives the same id for a record."""
    return _uuid(created_ms, int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=10).digest()))


def _uuid(ms: int, other_bits: int) -> str:
    """Format a time and 80 more bits as a UUID, overwriting the bits for its version and variant."""
    return str(uuid.UUID(int=(ms << 80 | other_bits) & ~(0xF << 76 | 0x3 << 62) | 0x7 << 76 | 0x2 << 62))
