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
    blobs: tuple[str, str] = ("", "")  # These are git's ids of the old and the new content.
    binary: bool = False
    submodule: bool = False  # For a submodule, `blobs` holds its old and new commits.
    hunks: list[Hunk] = field(default_factory=list)

    def changed(self, *, new: bool) -> list[int]:
        """Return the numbers of the added lines if `new` is true, and otherwise the numbers of the removed lines."""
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
            raise UsageError("a combined diff, such as that of a merge, cannot be read: compare with one parent")
        if line.startswith("diff --git "):
            patches.append(FilePatch(*_paths_in_title(line[11:].rstrip(" "))))
            in_header = True
        elif line.startswith("+++ ") and previous.startswith("--- "):
            if not in_header:
                patches.append(FilePatch())
            patches[-1].old_path, patches[-1].new_path = _unprefixed(_parse_path(previous[4:]), _parse_path(line[4:]))
            in_header = False
        elif patches and (header := _HUNK.match(line)):
            patches[-1].hunks.append(_parse_hunk(header, lines))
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
        patch.old_path = _parse_path(line[12:])
    elif line.startswith(("rename to ", "copy to ")):
        patch.new_path = _parse_path(line.split(" ", 2)[2])
    elif line.startswith(("Binary files ", "GIT binary patch")):
        patch.binary = True
    elif ids := _BLOBS.match(line):
        patch.blobs = ids[1], ids[2]


def _parse_hunk(header: re.Match[str], lines: Iterator[str]) -> Hunk:
    """Parse the hunk that starts with `header`, and consume its lines from `lines`."""
    old_remaining, new_remaining = int(header[2] or 1), int(header[4] or 1)
    # The header gives each side's first line. For a side with no lines, it gives the line before the hunk instead.
    old_start = int(header[1]) - 1 if old_remaining else int(header[1])
    new_start = int(header[3]) - 1 if new_remaining else int(header[3])
    hunk = Hunk((max(old_start, 0), max(new_start, 0)), [])
    while old_remaining > 0 or new_remaining > 0:
        # Editors strip the space from an empty context line, and drop such lines at the end of the patch. So up to
        # three missing context lines are taken as empty. Any other missing line becomes "?", which is refused below.
        if_missing = "" if old_remaining == new_remaining <= 3 else "?"
        line = next(lines, if_missing) or " "
        if line[0] not in " +-\\":
            raise UsageError(f"the patch is damaged: the hunk {header[0]} has fewer lines than it says")
        if line[0] != "\\":
            if _is_on_side(line, new=False):
                old_remaining -= 1
            if _is_on_side(line, new=True):
                new_remaining -= 1
            hunk.lines.append(line)
    return hunk


def _parse_path(text: str) -> str:
    """Parse a path in a header. Git quotes an unusual name as a C string, and `diff` appends a tab and a date."""
    if quoted := _QUOTED.match(text):
        return codecs.decode(quoted[1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
    path = text.rstrip(" ").partition("\t")[0]
    return "" if path == "/dev/null" else path


def _paths_in_title(title: str) -> tuple[str, str]:
    """Split the two paths of a `diff --git` line, which may contain spaces.

    Cutting the line in the middle is right if the paths are equal. If they differ, later header lines give the paths.
    """
    middle = len(title) // 2
    return _unprefixed(_parse_path(title[:middle]), _parse_path(title[middle + 1 :]))


def _unprefixed(old: str, new: str) -> tuple[str, str]:
    """Remove the `a/` and `b/` prefixes, or the other letters that `diff.mnemonicPrefix` uses."""
    if old != new and all(not path or re.match("[abciow12]/", path) for path in (old, new)):
        return old[2:], new[2:]
    return old, new


def apply_or_reverse(patch: FilePatch, lines: Sequence[str], *, new: bool) -> tuple[FilePatch, list[str]] | None:
    """Apply a patch to a file's old lines. If `new` is true, `lines` are the new lines, and the patch is reversed.

    Return the patch with its hunks moved to where they matched, and the resulting lines. Return None if a hunk does not
    match.
    """
    result: list[str] = []
    hunks, consumed, shift = [], 0, 0
    for hunk in patch.hunks:
        block, expected = hunk.side(new=new), hunk.starts[new] + shift
        start = _find_block(lines, block, consumed, expected)
        if start is None:
            return None
        result += lines[consumed:start]
        hunks.append(Hunk((len(result), start) if new else (start, len(result)), hunk.lines))
        result += hunk.side(new=not new)
        consumed, shift = start + len(block), start - hunk.starts[new]
    return FilePatch(patch.old_path, patch.new_path, hunks=hunks), [*result, *lines[consumed:]]


def _find_block(lines: Sequence[str], block: list[str], first: int, expected: int) -> int | None:
    """Return the index of the occurrence of `block` that is nearest to `expected`, searching from index `first`."""
    block = [line.strip("\ufeff").rstrip() for line in block]

    def fits(start: int) -> bool:
        return all(lines[start + offset].rstrip() == line for offset, line in enumerate(block))

    starts = range(first, len(lines) - len(block) + 1)
    if expected in starts and fits(expected):
        return expected
    return min(filter(fits, starts), key=lambda start: abs(start - expected), default=None)
