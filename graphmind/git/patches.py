"""Parses a unified diff, as git or `diff -u` writes it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphmind.base.errors import UsageError

SUBMODULE_MODE = "160000"

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abtnvfr"\\])*)"')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_BLOBS = re.compile(r"index ([0-9a-f]+)\.\.([0-9a-f]+)")


class Hunk(NamedTuple):
    starts: tuple[int, int]  # These count the lines before the hunk, in the old text and in the new.
    lines: list[str]  # Each starts with its sign: a space, `-` or `+`.

    def side(self, *, new: bool) -> list[str]:
        """Return the hunk's lines in the new text, or in the old."""
        return [line[1:] for line in self.lines if _is_on_side(line, new=new)]


def _is_on_side(line: str, *, new: bool) -> bool:
    return line[0] != ("-" if new else "+")


@dataclass
class FilePatch:
    old_path: str = ""  # This is empty for a new file.
    new_path: str = ""  # This is empty for a deleted file.
    blobs: tuple[str, str] = ("", "")
    binary: bool = False
    submodule: bool = False  # For a submodule, `blobs` holds its old and new commits.
    hunks: list[Hunk] = field(default_factory=list)

    def changed(self, *, new: bool) -> list[int]:
        """Return the line numbers that were added (`new`) or removed."""
        numbers = []
        for hunk in self.hunks:
            signs = [line[0] for line in hunk.lines if _is_on_side(line, new=new)]
            numbers += [hunk.starts[new] + offset for offset, sign in enumerate(signs, 1) if sign != " "]
        return numbers


def parse_patch(text: str) -> list[FilePatch]:
    """Return one patch for each file. Text between the files, such as a commit message, is skipped."""
    coloured = re.search(r"^\x1b\[[0-9;]*m@@ ", text, re.MULTILINE)
    text = _COLOUR.sub("", text) if coloured else text
    lines = (line.removesuffix("\r") for line in text.removesuffix("\n").split("\n"))
    patches: list[FilePatch] = []
    previous, in_header = "", False
    for line in lines:
        if line.startswith(("diff --cc ", "diff --combined ")):
            raise UsageError("a combined diff, as of a merge, cannot be read: compare with one parent")
        if line.startswith("diff --git "):
            patches.append(FilePatch(*_paths_in_title(line[11:].rstrip(" "))))
            in_header = True
        elif line.startswith("+++ ") and previous.startswith("--- "):
            if not in_header:
                patches.append(FilePatch())
            patches[-1].old_path, patches[-1].new_path = _unprefixed(_path(previous[4:]), _path(line[4:]))
            in_header = False
        elif patches and (header := _HUNK.match(line)):
            patches[-1].hunks.append(_hunk(header, lines))
        elif in_header:
            _read_header(patches[-1], line)
        previous = line
    return patches


def _read_header(patch: FilePatch, line: str) -> None:
    if line.startswith(("index ", "new file ", "deleted file ")) and line.endswith(f" {SUBMODULE_MODE}"):
        patch.submodule = True
    if line.startswith(("new file ", "copy from ")):
        patch.old_path = ""
    elif line.startswith("deleted file "):
        patch.new_path = ""
    elif line.startswith("rename from "):
        patch.old_path = _path(line[12:])
    elif line.startswith(("rename to ", "copy to ")):
        patch.new_path = _path(line.split(" ", 2)[2])
    elif line.startswith(("Binary files ", "GIT binary patch")):
        patch.binary = True
    elif ids := _BLOBS.match(line):
        patch.blobs = ids[1], ids[2]


def _hunk(header: re.Match[str], lines: Iterator[str]) -> Hunk:
    old, new = int(header[2] or 1), int(header[4] or 1)
    hunk = Hunk((max(int(header[1]) - bool(old), 0), max(int(header[3]) - bool(new), 0)), [])
    while old > 0 or new > 0:
        # Editors strip the space from an empty context line, and drop such lines at the end of the patch. So
        # up to three missing context lines are taken as empty, and anything else that is missing ("?") is refused.
        line = next(lines, "" if old == new <= 3 else "?") or " "
        if line[0] not in " +-\\":
            raise UsageError(f"the patch is damaged: the hunk {header[0]} has fewer lines than it says")
        if line[0] != "\\":
            old, new = old - (line[0] != "+"), new - (line[0] != "-")
            hunk.lines.append(line)
    return hunk


def _path(text: str) -> str:
    """Parse a path in a header. Git quotes an unusual name as a C string, and `diff` appends a tab and a date."""
    if quoted := _QUOTED.match(text):
        return codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
    path = text.rstrip(" ").partition("\t")[0]
    return "" if path == "/dev/null" else path


def _paths_in_title(title: str) -> tuple[str, str]:
    """Split the two paths of a `diff --git` line, which may contain spaces.

    Cutting in the middle is right when they are equal. When they differ, later header lines correct the result.
    """
    middle = len(title) // 2
    return _unprefixed(_path(title[:middle]), _path(title[middle + 1 :]))


def _unprefixed(old: str, new: str) -> tuple[str, str]:
    """Remove the `a/` and `b/` prefixes, or the other letters that `diff.mnemonicPrefix` uses."""
    if old != new and all(not path or re.match("[abciow12]/", path) for path in (old, new)):
        return old[2:], new[2:]
    return old, new


def other_side(patch: FilePatch, lines: Sequence[str], *, new: bool) -> tuple[FilePatch, list[str]] | None:
    """Apply a patch to a file's old lines, or reverse it on its new lines.

    Return the patch with its hunks moved to where they matched, and the resulting lines. Return None if a hunk does not
    match.
    """
    other: list[str] = []
    hunks, consumed, shift = [], 0, 0
    for hunk in patch.hunks:
        block, expected = hunk.side(new=new), hunk.starts[new] + shift
        start = _find_block(lines, block, consumed, expected)
        if start is None:
            return None
        other += lines[consumed:start]
        hunks.append(Hunk((len(other), start) if new else (start, len(other)), hunk.lines))
        other += hunk.side(new=not new)
        consumed, shift = start + len(block), start - hunk.starts[new]
    return FilePatch(patch.old_path, patch.new_path, hunks=hunks), [*other, *lines[consumed:]]


def _find_block(lines: Sequence[str], block: list[str], first: int, expected: int) -> int | None:
    """Return the start of the occurrence of `block` that is nearest to the expected line."""
    block = [line.strip("\ufeff").rstrip() for line in block]

    def fits(start: int) -> bool:
        return all(lines[start + offset].rstrip() == line for offset, line in enumerate(block))

    starts = range(first, len(lines) - len(block) + 1)
    if expected in starts and fits(expected):
        return expected
    return min(filter(fits, starts), key=lambda start: abs(start - expected), default=None)
