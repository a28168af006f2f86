"""Tells whether a line in a saved mpg result (a stash) has changed, by the file's mtime and a hash of the line.

This is mpg's method. graphmind's own way of tracking code cannot be used, because mpg's file format has no field for
the data that it needs.
"""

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

# JavaScript and Python round a time differently, so times this close count as equal.
_ROUNDING_MS = 0.002


class StalenessChecker:
    """Compares stashed nodes (matches with their context) with the current files. Each file is read once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lines, self._modified_ms = cache(self._read), cache(self._read_modified_ms)

    def _read(self, path: str) -> list[str]:
        return split_lines(read_text(Path(path).parent, Path(path).name))

    def _read_modified_ms(self, path: str) -> float | None:
        return os.stat(path).st_mtime_ns / 10**6 if os.path.isfile(path) else None

    def _absolute_path(self, stored_path: str) -> str:
        return str(self._context.root / self._context.path(stored_path))

    def mark(self, node: MpgNode) -> None:
        """Store the hash of the matched line in a node. If the file still holds that line, store its mtime too."""
        if not node["file_path"]:
            return
        path, line, text = self._absolute_path(node["file_path"]), node["match_line"], node["match_text"]
        modified_ms = self._modified_ms(path)
        lines = [] if modified_ms is None else self._lines(path)
        if line <= len(lines) and matches_line(text, lines[line - 1]):
            node["source_mtime_ms"], node["match_line_hash"] = modified_ms, _line_hash(lines, line)
        else:
            node["match_line_hash"] = _line_hash([text], 1)

    def stale(self, node: MpgNode) -> str | bool:
        """Return False if a node is up to date. Otherwise return mpg's name for the reason why it may be stale."""
        if not node["file_path"]:
            return False
        stashed_ms, stashed_hash, line = node.get("source_mtime_ms"), node.get("match_line_hash"), node["match_line"]
        try:
            path = self._absolute_path(node["file_path"])
        except UsageError:
            return "unknown"
        if stashed_ms is None and not stashed_hash:
            return "unknown"
        if (modified_ms := self._modified_ms(path)) is None:
            return "file_missing"
        if stashed_ms is not None and modified_ms <= stashed_ms + _ROUNDING_MS:
            return False
        if not stashed_hash:
            return "mtime_advanced"
        lines = self._lines(path)
        intact = line <= len(lines) and _line_hash(lines, line) == stashed_hash
        return "mtime_advanced_content_intact" if intact else "content_drifted"


def _line_hash(lines: Sequence[str], line: int) -> str:
    """Hash a line without its outer whitespace. For a blank line, the nearest non-blank line is hashed."""
    indexes = (line - 1 + step * distance for distance in range(100) for step in (-1, 1))
    nearest_first = (lines[index].strip() for index in indexes if 0 <= index < len(lines))
    text = next(filter(None, nearest_first), "")
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()[:12]
