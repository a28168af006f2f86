"""Passes state from one run of a hook to a later one, in small files beside the sessions' logs.

The files hold recent events and deferred messages. A message is deferred when the reply to the current event cannot
reach the model. If the files are lost, the only harm is that a message is repeated or dropped.
"""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from graphmind.state.session_log import SessionLog, session_key

# A duplicate event comes within moments, so only this much of the end of the file of recent events is read.
_RECENT_BYTES = 4096
# At most this much of a file is read. The file of recent events is deleted once it grows past this size.
_MAX_BYTES = 2**18


def defer(session_log: SessionLog, session: str, message: str) -> None:
    """Record that the message with this name is to be sent with a later reply."""
    session_log.count(session, f"owed-{message}")


def take_deferred(session_log: SessionLog, session: str, message: str) -> bool:
    """Say whether a message was deferred, and clear it. If two hooks ask at once, only one gets True."""
    try:
        os.unlink(_deferred_path(session_log, session, message))
    except OSError:
        return False
    return True


def defer_notes(session_log: SessionLog, session: str, paths: list[str]) -> None:
    """Defer the notes on some edited files. Only the paths are kept, since the edited text may hold a secret."""
    session_log.append_to(session, "owed-notes", "".join(f"{path}\n" for path in paths).encode())


def take_deferred_notes(session_log: SessionLog, session: str) -> list[str]:
    """Return the edited files whose notes were deferred, and clear the list."""
    try:
        with open(
            _deferred_path(session_log, session, "notes"), "rb", buffering=0, opener=_open_without_following
        ) as file:
            data = file.read(_MAX_BYTES) or b""
    except OSError:
        return []
    return data.decode(errors="replace").splitlines() if take_deferred(session_log, session, "notes") else []


def _deferred_path(session_log: SessionLog, session: str, message: str) -> str:
    return os.path.join(session_log.folder, f"{session_key(session)}.owed-{message}")


def is_duplicate_event(session_log: SessionLog, entry: str, event: str) -> bool:
    """Say whether another of graphmind's hook entries has already handled this event.

    An entry is a place in the settings of an agent or editor that runs the hook. Some editors run Claude Code's entries
    as well as their own, so one event can arrive twice. But an identical event may also really happen twice. To tell
    the two cases apart, each entry's runs for this event are counted. An entry handles the event only if it has more
    runs than every other entry.
    """
    event_hash = b"%08x" % zlib.crc32(event.encode(errors="replace"))
    own_line = b"%s %08x" % (event_hash, zlib.crc32(entry.encode(errors="replace")))
    path = os.path.join(session_log.folder, ".heard")
    with suppress(OSError):
        with open(path, "a+b", buffering=0, opener=_open_without_following) as file:
            file.write(own_line + b"\n")
            end = file.tell()
            start = file.seek(max(0, end - _RECENT_BYTES))
            runs = [line for line in (file.read(end - start) or b"").split(b"\n") if line.startswith(event_hash)]
        if end > _MAX_BYTES:
            os.unlink(path)
        return any(runs.count(other) >= runs.count(own_line) for other in set(runs) - {own_line})
    return False


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
