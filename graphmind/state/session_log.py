"""Logs what each agent session did, as one file of JSON lines for each session.

Session summaries, usage figures and trails (saved records of an investigation) are computed from these logs. A
line is appended with one write and no lock, so nothing ever waits, and a failure loses only that line. Hooks use this
module, so it imports almost nothing.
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
    from collections.abc import Callable
    from typing import Any

START, PROMPT, CALL, EDIT, COMPACT, END = "start", "prompt", "call", "edit", "compact", "end"

# Only this many sessions keep their logs. The summaries of older sessions stay in the memory.
MAX_SESSIONS = 100
# A log that grows past this is renamed to `.old`, replacing any earlier `.old` file.
MAX_LOG_BYTES = 2**20
# After this long without an event, a call that names no session starts a new one.
IDLE_SECONDS = 2 * 3600

SESSIONS = "sessions"
# When the user asks to forget a text, prompts that quote it are blanked. A text shorter than this could appear in a
# prompt by chance, so it does not count as quoted.
_MIN_QUOTE = 8
# Recorded prompts are cut short, so a prompt quotes a text if it contains this many of the text's first characters.
_QUOTED_START = 40
_LOG = ".jsonl"
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)


def session_key(name: str) -> str:
    """Turn the session id that the agent's host gives into a safe file name."""
    plain = "".join(char for char in name[:64] if char.isascii() and (char.isalnum() or char in "-_"))
    return name if plain == name and name else f"{plain[:48]}-{zlib.crc32(name.encode(errors='replace')):08x}"


class SessionLog:
    def __init__(self, root: str) -> None:
        """All checkouts of a repository share one log folder, since an agent can move between them in one session."""
        self._root = root

    @cached_property
    def _main_checkout(self) -> str:
        return main_checkout(self._root)

    @property
    def folder(self) -> str:
        return os.path.join(state_folder(self._main_checkout), SESSIONS)

    @property
    def _current_file(self) -> str:
        """The file that names the current session. Each checkout has its own."""
        return self.checkout_file("current")

    def checkout_file(self, name: str) -> str:
        """Return the path of a file, beside the logs, that belongs to this checkout alone."""
        suffix = "" if self._root == self._main_checkout else f"-{zlib.crc32(os.fsencode(self._root)):08x}"
        return os.path.join(self.folder, f".{name}{suffix}")

    def _path(self, session: str, ending: str = _LOG) -> str:
        return os.path.join(self.folder, session_key(session) + ending)

    def record(self, session: str | None, event: str, **details: object) -> None:
        """Append an event to a session's log, or to the current session's. The caller must have redacted any text."""
        session = session or self.current() or f"local-{time.strftime('%Y%m%d-%H%M%S')}"
        line = json.dumps({"at": time.time_ns() // 10**6, "event": event, **details}, separators=(",", ":"))
        # The line break comes first, so that a line cut short by a full disk does not corrupt the next one.
        size = self._append(self._path(session), data := f"\n{line}".encode())
        if size == len(data):  # This is the first line of a new log.
            self._drop_oldest()
        if size > MAX_LOG_BYTES:
            with suppress(OSError):
                os.replace(self._path(session), self._path(session, ".old"))
            self._append(self._path(session), b"\n")
        if event != END:
            self.set_current(session)
        elif self.current() == session_key(session):
            with suppress(OSError):
                os.unlink(self._current_file)

    def count(self, session: str, name: str) -> int:
        """Add one to a named counter of the session, and return its new value."""
        return self.append_to(session, name, b".")

    def append_to(self, session: str, name: str, data: bytes) -> int:
        """Append to a named file that is deleted with the session's log, and return the file's size."""
        return self._append(self._path(session, f".{name}"), data)

    def set_current(self, session: str) -> None:
        """Record this session as the current one, because hosts do not pass the session to an MCP server or a shell."""
        key = session_key(session)
        with suppress(OSError):
            if self.current() == key:
                os.utime(self._current_file)
            else:
                self._make_folder()
                write_private(self._current_file, key.encode())

    def current(self) -> str | None:
        """Return the session that was last active, unless it has ended or has been idle for too long."""
        try:
            with open(self._current_file, "rb", buffering=0) as file:
                idle_seconds = time.time() - os.fstat(file.fileno()).st_mtime
                key = file.read(100).decode(errors="replace")
        except OSError:
            return None
        return key if key and idle_seconds < IDLE_SECONDS else None

    def sessions(self) -> list[tuple[str, int]]:
        """Return each session with the time of its last event in milliseconds, latest first."""
        try:
            logs = [entry for entry in os.scandir(self.folder) if entry.name.endswith(_LOG)]
            by_time = sorted([(log.stat().st_mtime_ns, log.name.removesuffix(_LOG)) for log in logs], reverse=True)
        except OSError:
            return []
        return [(name, nanoseconds // 10**6) for nanoseconds, name in by_time]

    def mark_saved(self, session: str) -> None:
        """Record that the session's summary has just been stored."""
        self.count(session, "saved")

    def unsaved(self) -> list[str]:
        """Return the sessions with events newer than their stored summary, latest first."""
        marker_files = {name: self._path(name, ".saved") for name, _ in self.sessions()}
        unsaved = []
        for name, marker_file in marker_files.items():
            with suppress(OSError):
                if not os.path.exists(marker_file) or os.path.getmtime(marker_file) <= os.path.getmtime(
                    self._path(name)
                ):
                    unsaved.append(name)
        return unsaved

    def events(self, session: str) -> list[dict[str, Any]]:
        """Return a session's events, oldest first. Damaged lines are skipped."""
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
        objects = (event for event in events if isinstance(event, dict))
        return [event for event in objects if isinstance(event.get("at"), int) and "event" in event]

    def _append(self, path: str, data: bytes) -> int:
        """Append data to a file. Return the file's size afterwards, or 0 if the write failed."""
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
            make_state_folder(self._main_checkout)
            os.makedirs(self.folder, 0o700, exist_ok=True)

    def _drop_oldest(self) -> None:
        if old_sessions := {name for name, _ in self.sessions()[MAX_SESSIONS:]}:
            with suppress(OSError):
                for entry in os.scandir(self.folder):
                    if entry.name.partition(".")[0] in old_sessions:
                        os.unlink(entry.path)


def forget_in_logs(folder: str, texts: set[str], reveals_text: Callable[[str], bool]) -> None:
    """Blank the recorded prompts and queries that would reveal texts which the user asked to forget.

    A prompt or query is blanked if it quotes one of `texts`, if it is part of one of `texts`, or if `reveals_text`
    returns true for it.
    """
    plain_texts = [_normalised(text) for text in texts]
    quotable = [text for text in plain_texts if len(text) >= _MIN_QUOTE]
    joined_texts = "\0".join(plain_texts)

    def without_text(line: bytes) -> bytes:
        try:
            event = json.loads(line)
            for name in ("text", "about"):
                recorded = _normalised(event.get(name, ""))
                if recorded and (recorded in joined_texts or _quotes(recorded, quotable) or reveals_text(recorded)):
                    return json.dumps({**event, name: ""}, separators=(",", ":")).encode()
        except (ValueError, AttributeError, RecursionError):
            return b""
        return line

    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith((_LOG, ".old")):
            with suppress(FileNotFoundError):
                with open(path := os.path.join(folder, name), "rb") as file:
                    lines = file.read().split(b"\n")
                if (cleaned := list(map(without_text, lines))) != lines:
                    status = os.stat(path)
                    write_private(path, b"\n".join(cleaned))
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _quotes(recorded: str, texts: list[str]) -> bool:
    return any(text[:_QUOTED_START] in recorded for text in texts)


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())
