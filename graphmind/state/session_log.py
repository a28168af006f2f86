"""What each session did, as one file of JSON lines. Trails, summaries and usage figures are all read from it.

A line is appended with one write and no lock, so nobody ever waits here, and a failure only loses that line. Hooks need
this, so it imports almost nothing.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from contextlib import suppress
from functools import cached_property

from graphmind.base.atomic import write_private
from graphmind.git.folders import main_checkout
from graphmind.state.folder import make_state_folder, state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

START, PROMPT, CALL, EDIT, COMPACT, END = "start", "prompt", "call", "edit", "compact", "end"

MAX_SESSIONS = 100
# A longer log is set aside, in place of the one that was set aside before.
MAX_LOG_BYTES = 2**20
# After so long a silence, a call that names no session begins a new one.
IDLE_SECONDS = 2 * 3600

SESSIONS = "sessions"
# A shorter text turns up in a prompt by chance. The start of a longer one is enough to know it by.
_MIN_QUOTE, _QUOTED_START = 8, 40
_LOG = ".jsonl"
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


def session_key(name: str) -> str:
    """A host's id for a session, made safe as a file's name."""
    plain = "".join(it for it in name[:64] if it.isascii() and (it.isalnum() or it in "-_"))
    return name if plain == name and name else f"{plain[:48]}-{zlib.crc32(name.encode(errors='replace')):08x}"


class SessionLog:
    def __init__(self, root: str) -> None:
        """The checkouts of a repository share the logs, since an agent can move between them in one session."""
        self._root = root

    @cached_property
    def _main(self) -> str:
        return main_checkout(self._root)

    @property
    def folder(self) -> str:
        return os.path.join(state_folder(self._main), SESSIONS)

    @property
    def _pointer(self) -> str:
        """Names the current session, which differs between checkouts."""
        return self.checkout_file("current")

    def checkout_file(self, name: str) -> str:
        """The path of a file beside the logs that is this checkout's alone."""
        suffix = "" if self._root == self._main else f"-{zlib.crc32(os.fsencode(self._root)):08x}"
        return os.path.join(self.folder, f".{name}{suffix}")

    def _path(self, session: str, ending: str = _LOG) -> str:
        return os.path.join(self.folder, session_key(session) + ending)

    def record(self, session: str | None, event: str, **details: object) -> None:
        """Without a session, it belongs to the current one. Text must already be free of secrets."""
        session = session or self.current() or f"local-{time.strftime('%Y%m%d-%H%M%S')}"
        line = json.dumps({"at": time.time_ns() // 10**6, "event": event, **details}, separators=(",", ":"))
        # A line that a full disk cut short must not swallow the next.
        size = self._append(self._path(session), data := f"\n{line}".encode())
        if size == len(data):
            self._drop_oldest()
        if size > MAX_LOG_BYTES:
            with suppress(OSError):
                os.replace(self._path(session), self._path(session, ".old"))
            self._append(self._path(session), b"\n")
        if event != END:
            self.heard_from(session)
        elif self.current() == session_key(session):
            with suppress(OSError):
                os.unlink(self._pointer)

    def count(self, session: str, what: str) -> int:
        """Add one to a counter of the session's, and return it."""
        return self.keep(session, what, b".")

    def keep(self, session: str, what: str, data: bytes) -> int:
        """Add to a file that lasts as long as the session's log, and return its size."""
        return self._append(self._path(session, f".{what}"), data)

    def heard_from(self, session: str) -> None:
        """Make it the current session. A host does not tell its MCP servers or its shell which one they serve."""
        key = session_key(session)
        with suppress(OSError):
            if self.current() == key:
                os.utime(self._pointer)
            else:
                self._make_folder()
                write_private(self._pointer, key.encode())

    def current(self) -> str | None:
        """The session that was last heard from, unless it has ended or long been silent."""
        try:
            with open(self._pointer, "rb", buffering=0) as file:
                silent = time.time() - os.fstat(file.fileno()).st_mtime
                key = file.read(100).decode(errors="replace")
        except OSError:
            return None
        return key if key and silent < IDLE_SECONDS else None

    def sessions(self) -> list[tuple[str, int]]:
        """Each session and when it was last written to, in milliseconds. The latest comes first."""
        try:
            logs = [it for it in os.scandir(self.folder) if it.name.endswith(_LOG)]
            found = sorted([(it.stat().st_mtime_ns, it.name[: -len(_LOG)]) for it in logs], reverse=True)
        except OSError:
            return []
        return [(name, nanoseconds // 10**6) for nanoseconds, name in found]

    def mark_saved(self, session: str) -> None:
        self.count(session, "saved")

    def unsaved(self) -> list[str]:
        """The sessions that have done something since their summary was stored, the latest first."""
        marks = {name: self._path(name, ".saved") for name, _ in self.sessions()}
        found = []
        for name, mark in marks.items():
            with suppress(OSError):
                if not os.path.exists(mark) or os.path.getmtime(mark) <= os.path.getmtime(self._path(name)):
                    found.append(name)
        return found

    def events(self, session: str) -> list[dict[str, Any]]:
        """The oldest first."""
        events = []
        for ending in (".old", _LOG):
            try:
                with open(self._path(session, ending), "rb") as file:
                    lines = file.read(2 * MAX_LOG_BYTES).split(b"\n")
            except OSError:
                continue
            for line in filter(None, lines):
                with suppress(ValueError, RecursionError):
                    events.append(json.loads(line))
        return [it for it in events if isinstance(it, dict) and isinstance(it.get("at"), int) and "event" in it]

    def _append(self, path: str, data: bytes) -> int:
        """Return the file's size afterwards, or 0 if it could not be written."""
        try:
            self._make_folder()
            descriptor = os.open(path, _APPEND, 0o600)
            try:
                os.write(descriptor, data)
                return os.lseek(descriptor, 0, os.SEEK_CUR)
            finally:
                os.close(descriptor)
        except OSError:
            return 0

    def _make_folder(self) -> None:
        if not os.path.isdir(self.folder):
            make_state_folder(self._main)
            os.makedirs(self.folder, 0o700, exist_ok=True)

    def _drop_oldest(self) -> None:
        if old := {name for name, _ in self.sessions()[MAX_SESSIONS:]}:
            with suppress(OSError):
                for entry in os.scandir(self.folder):
                    if entry.name.partition(".")[0] in old:
                        os.unlink(entry.path)


def forget_in_logs(folder: str, texts: set[str]) -> None:
    """Drop each recorded prompt or query that quotes one of these texts, or that one of them quotes."""
    plain_texts = [_plain(text) for text in texts]
    quotable = [text for text in plain_texts if len(text) >= _MIN_QUOTE]
    everything = "\0".join(plain_texts)

    def without_text(line: bytes) -> bytes:
        try:
            event = json.loads(line)
            for name in ("text", "about"):
                said = _plain(event.get(name, ""))
                if said and (said in everything or _quotes(said, quotable)):
                    return json.dumps({**event, name: ""}, separators=(",", ":")).encode()
        except (ValueError, AttributeError, RecursionError):
            return b""
        return line

    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith((_LOG, ".old")):
            with suppress(FileNotFoundError):
                with open(path := os.path.join(folder, name), "rb") as file:
                    lines = file.read().split(b"\n")
                if (kept := list(map(without_text, lines))) != lines:
                    status = os.stat(path)
                    write_private(path, b"\n".join(kept))
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _quotes(said: str, texts: list[str]) -> bool:
    """A recorded prompt is cut short, so it may hold only the start of a text."""
    return any(text[:_QUOTED_START] in said for text in texts)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
