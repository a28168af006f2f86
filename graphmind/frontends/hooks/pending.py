"""What one run of a hook leaves for the next, beside the sessions' logs. Losing it only repeats or drops a hint."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from graphmind.state.session_log import SessionLog, session_key

_RECENT_BYTES = 4096
_MAX_BYTES = 2**18


def owe(activity: SessionLog, session: str, what: str) -> None:
    """For something that the reply to this event cannot carry."""
    activity.count(session, f"owed-{what}")


def settle(activity: SessionLog, session: str, what: str) -> bool:
    """Whether it was owed. Of two hooks that run at once, one is told so."""
    try:
        os.unlink(_owed(activity, session, what))
    except OSError:
        return False
    return True


def owe_notes(activity: SessionLog, session: str, paths: list[str]) -> None:
    """Only the paths are kept, since what an edit wrote may be a secret."""
    activity.keep(session, "owed-notes", "".join(f"{path}\n" for path in paths).encode())


def settle_notes(activity: SessionLog, session: str) -> list[str]:
    """The edited files whose notes are owed."""
    try:
        with open(_owed(activity, session, "notes"), "rb", buffering=0, opener=_no_links) as file:
            data = file.read(_MAX_BYTES) or b""
    except OSError:
        return []
    return data.decode(errors="replace").splitlines() if settle(activity, session, "notes") else []


def _owed(activity: SessionLog, session: str, what: str) -> str:
    return os.path.join(activity.folder, f"{session_key(session)}.owed-{what}")


def is_echo(activity: SessionLog, entry: str, event: str) -> bool:
    """Whether the host has already given this event to another of graphmind's entries, such as Claude Code's.

    The same event may truly happen again, so each entry's runs are counted, and only the one that leads answers.
    """
    name = b"%08x" % zlib.crc32(event.encode(errors="replace"))
    line, path = (
        b"%s %08x" % (name, zlib.crc32(entry.encode(errors="replace"))),
        os.path.join(activity.folder, ".heard"),
    )
    with suppress(OSError):
        with open(path, "a+b", buffering=0, opener=_no_links) as file:
            file.write(line + b"\n")
            end = file.tell()
            start = file.seek(max(0, end - _RECENT_BYTES))
            runs = [it for it in (file.read(end - start) or b"").split(b"\n") if it.startswith(name)]
        if end > _MAX_BYTES:
            os.unlink(path)
        return any(runs.count(other) >= runs.count(line) for other in set(runs) - {line})
    return False


def _no_links(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
