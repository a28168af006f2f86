"""The two marks by which mpg tells whether a stashed line has changed. A palace file has no room for an anchor."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.palace.mpg_file import MpgNode, matches_line
from graphmind.render.source_lines import read_text, split_lines

# JavaScript and Python round a time differently.
_ROUNDING_MS = 0.002


class Files:
    """The files as they are now, each read once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lines, self._changed_ms = cache(self._read), cache(self._stat)

    def _read(self, path: str) -> list[str]:
        return split_lines(read_text(Path(path).parent, Path(path).name))

    def _stat(self, path: str) -> float | None:
        return os.stat(path).st_mtime_ns / 10**6 if os.path.isfile(path) else None

    def _path(self, written: str) -> str:
        return str(self._context.root / self._context.path(written))

    def mark(self, node: MpgNode) -> None:
        """The time vouches for the text only if the file still holds it."""
        if not node["file_path"]:
            return
        path, line, text = self._path(node["file_path"]), node["match_line"], node["match_text"]
        changed = self._changed_ms(path)
        lines = [] if changed is None else self._lines(path)
        if line <= len(lines) and matches_line(text, lines[line - 1]):
            node["source_mtime_ms"], node["match_line_hash"] = changed, _hash(lines, line)
        else:
            node["match_line_hash"] = _hash([text], 1)

    def stale(self, node: MpgNode) -> str | bool:
        if not node["file_path"]:
            return False
        then, hashed, line = node.get("source_mtime_ms"), node.get("match_line_hash"), node["match_line"]
        try:
            path = self._path(node["file_path"])
        except UsageError:
            return "unknown"
        if then is None and not hashed:
            return "unknown"
        if (changed := self._changed_ms(path)) is None:
            return "file_missing"
        if then is not None and changed <= then + _ROUNDING_MS:
            return False
        if not hashed:
            return "mtime_advanced"
        lines = self._lines(path)
        intact = line <= len(lines) and _hash(lines, line) == hashed
        return "mtime_advanced_content_intact" if intact else "content_drifted"


def _hash(lines: Sequence[str], line: int) -> str:
    """Of the trimmed line or, if that is blank, of the nearest that is not."""
    near = (line - 1 + step * distance for distance in range(100) for step in (-1, 1))
    text = next((lines[at].strip() for at in near if 0 <= at < len(lines) and lines[at].strip()), "")
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()[:12]
