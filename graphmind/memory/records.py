"""The one record model. These types are the memory's file format: to change a meaning, add a migration."""

from __future__ import annotations

import hashlib
import os
import time
import uuid
from typing import Any, Final

from msgspec import Struct, field
from msgspec.structs import replace

from graphmind.base.errors import UsageError

CHUNK: Final = "chunk"
FACT: Final = "fact"
DOCUMENT: Final = "document"
STASH: Final = "stash"
POLICY: Final = "policy"
ARTIFACT: Final = "artifact"  # One step of a task. Its type says which.
TRAIL: Final = "trail"
SESSION: Final = "session"  # A session's summary.

SEARCHED_KINDS: Final = (CHUNK, FACT, ARTIFACT, TRAIL, SESSION)
"""The kinds that `memory search` finds. Documents have a search of their own."""
NOTE_KINDS: Final = (CHUNK, FACT, DOCUMENT, ARTIFACT)
"""The kinds that show beside the code to which they are anchored."""
CONTENT_KINDS: Final = (*NOTE_KINDS, TRAIL, SESSION, STASH)
"""All that a user has stored, as opposed to settings."""

SHORT_ID = 8
MAX_PAST_VERSIONS = 32


class CodeCapture(Struct, frozen=True, omit_defaults=True, gc=False):
    """A piece of code as it was once seen: enough to know it again."""

    path: str
    line: int
    line_end: int
    digest: int = 0  # Of the whole file. While that is the same, so is everything else.
    label: str = ""  # The definition, or the one around the lines.
    name: str = ""
    kind: str = ""  # Empty for plain lines.

    # Of a definition.
    fingerprint: str = ""  # Of its syntax, without its layout, its comments or its own name.
    size: int = 0  # How many different pairs of neighbouring tokens it has,
    sample: tuple[int, ...] = ()  # and the hashes of some.
    probes: tuple[str, ...] = ()  # Rare words in it, by which to find it in another file.
    rivals: tuple[int, ...] = ()  # Hashes of the look-alikes that existed beside it, and so cannot be it.
    namesakes: int = 0  # How many definitions had its label.
    siblings: tuple[str, ...] = ()  # Some of the other names in its class or file, by which to know that again.

    # Of lines.
    text: str = ""
    within: CodeCapture | None = None  # The definition around them, which takes them along.

    # Of both.
    around: tuple[int, int] = (0, 0)  # Hashes of the lines, or of the siblings' names, above and below.
    twins: int = 0  # How many other places in the file had the same text, or other definitions much the same body.


class Anchor(Struct, frozen=True, omit_defaults=True, gc=False):
    original: CodeCapture = field(name="seen")  # What the record was written about.
    # Where it has been found since. Keeping several suits branches and worktrees that disagree.
    later: tuple[CodeCapture, ...] = ()
    recognised: bool = False  # Found in the record's text, rather than given outright.


class Link(Struct, frozen=True, omit_defaults=True, gc=False):
    to: str
    type: str
    created_ms: int
    note: str = ""


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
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
    fields: dict[str, Any] = {}  # Particular to its kind.
    anchors: tuple[Anchor, ...] = ()
    links: tuple[Link, ...] = ()
    # When its last few earlier versions were written. By these an import tells a stale copy from a rival edit.
    past: tuple[int, ...] = ()

    def revised(self, now: int, **values: Any) -> Record:
        """The next version, which counts as the newer whatever the clock says."""
        past = (
            self.past
            if self.updated_ms in (self.created_ms, now)
            else (*self.past, self.updated_ms)[-MAX_PAST_VERSIONS:]
        )
        updated = now if now >= self.updated_ms else self.updated_ms + 1
        return replace(self, **{"updated_ms": updated, "past": past, **values})

    def status_at(self, now: int) -> str:
        expired = self.expires_ms is not None and self.expires_ms <= now
        return "expired" if expired and self.status not in ("deleted", "superseded", "rejected") else self.status

    def is_current(self, now: int) -> bool:
        """Whether it may be shown unasked. A fact must have been confirmed."""
        return self.status_at(now) in ("final", "draft", "confirmed") and self.fields.get("tier") != "history"

    @property
    def headline(self) -> str:
        line = self.text.lstrip()[:1000].partition("\n")[0].strip()
        return line if len(line) <= 160 else line[:159] + "…"


def require_text(text: str) -> str:
    """Return the text of a new record, or raise if it is blank."""
    if not text.strip():
        raise UsageError("the text is blank")
    return text


def now_ms() -> int:
    return time.time_ns() // 1_000_000


_last_tick = 0


def new_id() -> str:
    """A version 7 UUID. Its end is random, so that serves as a short form, and one process's ids rise."""
    global _last_tick
    _last_tick = tick = max(time.time_ns() * 4096 // 1_000_000, _last_tick + 1)
    return _uuid(tick >> 12, (tick & 0xFFF) << 64 | int.from_bytes(os.urandom(8)))


def derived_id(created_ms: int, *parts: str) -> str:
    """The id that every checkout gives to the same thing."""
    return _uuid(created_ms, int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=10).digest()))


def _uuid(ms: int, rest: int) -> str:
    return str(uuid.UUID(int=(ms << 80 | rest) & ~(0xF << 76 | 0x3 << 62) | 0x7 << 76 | 0x2 << 62))
