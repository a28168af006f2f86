"""Parses an ignore file and matches names against it, exactly as git does.

Git matches bytes, so patterns and paths are handled as Latin-1, one character for each byte. A pattern is split into
a part for the folder and a part for the name. Most parts are plain text and are looked up in a dictionary. The others
are compiled only once a folder holds a name that might match, because compiling costs more than a whole small walk.
"""

from __future__ import annotations

import os
import re
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

# A line with more combinations of `{a,b}` than anyone writes keeps only this many.
_MAX_ALTERNATIVES = 1024

_WILDCARD = re.compile(r"[*?\[\\]")
_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")
_GLUED_STARS = re.compile(r"([^*?\[\\]*[^*?\[\\/])\*\*+(/.*)?", re.DOTALL)
_SET_ITEM = re.compile(r"\[:([^\]]*):\]|(\\.|[^\\])(?:-(\\.|[^\]\\]))?", re.DOTALL)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_NAMED_SETS = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, (*range(32), 127))),
    "digit": string.digits,
    "graph": _VISIBLE,
    "lower": string.ascii_lowercase,
    "print": _VISIBLE + " ",
    "punct": string.punctuation,
    "space": " \t\n\r",
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}

# A token is one literal character, or else the regular expression for a wildcard, which is always longer.
_STAR, _ANY_CHARACTER = "[^/]*", "[^/]"
_ANY_FOLDERS = "(?:[^/]*/)*"


class _Pattern(NamedTuple):
    line: int  # Of the patterns that match, the last one decides.
    ignores: bool  # False after `!`.
    only_folders: bool
    folder_regex: str  # Empty if the folder is plain text, or may be any.
    name_regex: str = ""  # Empty if the name is plain text.
    name_part: str = ""  # Text that every matching name holds.


class _Group:
    """The patterns that apply in one folder, or in any."""

    def __init__(self) -> None:
        self.by_name: dict[str, list[_Pattern]] = defaultdict(list)
        self.wildcards: list[_Pattern] = []

    def matches(self, folder: str, names: Mapping[str, str]) -> Iterator[tuple[str, _Pattern]]:
        for name in self.by_name.keys() & names.keys():
            yield from ((names[name], pattern) for pattern in self.by_name[name] if _applies_in(pattern, folder))
        listing = "/".join(names)
        for pattern in self.wildcards:
            if pattern.name_part in listing and _applies_in(pattern, folder):
                yield from ((names[name], pattern) for name in filter(_compiled(pattern.name_regex).fullmatch, names))


class IgnoreFile:
    def __init__(self, data: bytes, *, ignore_case: bool, ripgrep: bool) -> None:
        """`ripgrep` adds what that program allows in its own files: `{a,b}`, and any white space after a pattern."""
        self._ignore_case = ignore_case
        self._groups: dict[str | None, _Group] = defaultdict(_Group)  # By folder. None stands for any.
        for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").decode("latin-1").split("\n")):
            line = _trimmed(line.removesuffix("\r").partition("\0")[0], " \t\r" if ripgrep else " ")
            if line and not line.startswith("#"):
                for written in _alternatives(line) if ripgrep else [line]:
                    self._add_line(number, written)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def verdicts(self, folder: str, entries: Mapping[str, bool]) -> dict[str, bool]:
        """For each entry of a folder that a pattern matches, whether it is ignored or, by `!`, kept.

        `folder` starts from the ignore file's own, and is empty or ends with `/`. `entries` says which are folders.
        """
        folder = self._spelling(folder)
        groups = [self._groups[key] for key in (None, folder) if key in self._groups]
        last: dict[str, _Pattern] = {}
        for names in self._spellings(entries) if groups else ():
            for group in groups:
                for name, pattern in group.matches(folder, names):
                    if entries[name] or not pattern.only_folders:
                        last[name] = max(pattern, last.get(name, pattern))
        return {name: pattern.ignores for name, pattern in last.items()}

    def _spelling(self, name: str) -> str:
        spelling = name if name.isascii() else os.fsencode(name).decode("latin-1")
        return spelling.translate(_ASCII_LOWER) if self._ignore_case else spelling

    def _spellings(self, entries: Mapping[str, bool]) -> list[dict[str, str]]:
        """Names by their spelling for matching. Names that differ only in case go in separate dictionaries."""
        if not self._ignore_case and "".join(entries).isascii():
            return [dict(zip(entries, entries, strict=True))]
        batches: list[dict[str, str]] = [{}]
        for name in entries:
            if batches[0].setdefault(spelling := self._spelling(name), name) != name:
                batches.append({spelling: name})
        return batches

    def _add_line(self, number: int, line: str) -> None:
        pattern = _Pattern(number, not line.startswith("!"), line.endswith("/"), "")
        glob = line.removeprefix("!").removesuffix("/")
        if "/" not in glob:
            self._add(pattern, glob, anchored=False)
        elif glued := _GLUED_STARS.fullmatch(glob := glob.removeprefix("/")):
            # Git compares the plain start apart, and so takes a `**` right after it to cross folders.
            start, rest = glued[1], glued[2] or ""
            self._add(pattern, start + (rest[1:] or "*"), anchored=True)
            self._add(pattern, f"{start}*/**{rest}", anchored=True)
        else:
            self._add(pattern, glob, anchored=True)

    def _add(self, pattern: _Pattern, glob: str, *, anchored: bool) -> None:
        if not _WILDCARD.search(glob):
            folder, slash, name = (glob.translate(_ASCII_LOWER) if self._ignore_case else glob).rpartition("/")
            self._groups[folder + slash if anchored else None].by_name[name].append(pattern)
            return
        if (segments := _segments(glob, self._ignore_case)) is None:
            return
        if anchored and _crosses_folders(segments[-1]):
            segments.append([_STAR])
        *folders, tokens = segments
        if not anchored:
            group = self._groups[None]
        elif all(map(_is_plain, folders)):
            group = self._groups["".join("".join(segment) + "/" for segment in folders)]
        else:
            group, pattern = self._groups[None], pattern._replace(folder_regex=_folder_regex(folders))
        if _is_plain(tokens):
            group.by_name["".join(tokens)].append(pattern)
        else:
            plain_parts = "".join(token if len(token) == 1 else "/" for token in tokens).split("/")
            group.wildcards.append(
                pattern._replace(name_regex=_name_regex(tokens), name_part=max(plain_parts, key=len))
            )


# Both sizes are above what a folder of hundreds of clones needs, since many of them have the same rules.
parse_ignore_file = lru_cache(1024)(IgnoreFile)


@lru_cache(4096)
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex)


def _applies_in(pattern: _Pattern, folder: str) -> bool:
    return not pattern.folder_regex or _compiled(pattern.folder_regex).fullmatch(folder) is not None


def _trimmed(line: str, blanks: str) -> str:
    """Without trailing blanks, except one that a backslash protects."""
    trimmed = line.rstrip(blanks)
    backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
    return line[: len(trimmed) + backslashes % 2]


def _alternatives(line: str) -> Iterator[str]:
    choices = [part.split(",") if position % 2 else [part] for position, part in enumerate(_BRACES.split(line))]
    return map("".join, islice(product(*choices), _MAX_ALTERNATIVES))


def _segments(glob: str, ignore_case: bool) -> list[list[str]] | None:
    """The tokens between slashes. None for a malformed pattern, which matches nothing."""
    segments: list[list[str]] = [[]]
    position = 0
    while position < len(glob):
        character, position = glob[position], position + 1
        if character == "\\":
            token, position = glob[position : position + 1], position + 1
        elif character == "[":
            token, position = _character_set(glob, position, ignore_case)
        elif character in "*?":
            token = _STAR if character == "*" else _ANY_CHARACTER
        else:
            token = character.translate(_ASCII_LOWER) if ignore_case else character
        if not token:
            return None
        if token == "/":
            segments.append([])
        else:
            segments[-1].append(token)
    return segments


def _character_set(glob: str, position: int, ignore_case: bool) -> tuple[str, int]:
    """The token for the set that starts after a `[`, or nothing if it is malformed, and the position after it."""
    negated = glob.startswith(("!", "^"), position)
    position = first = position + negated
    members: set[str] = set()
    while position == first or not glob.startswith("]", position):
        item = _SET_ITEM.match(glob, position)
        if item is None or (item[1] is not None and item[1] not in _NAMED_SETS):
            return "", position
        (set_name, low, high), position = item.groups(), item.end()
        span = _NAMED_SETS.get(set_name, "")
        if high:
            span = "".join(map(chr, range(ord(low[-1]), ord(high[-1]) + 1)))
        # Git folds the case of ranges and named sets, but not of a single member.
        members.update(span, span.translate(_ASCII_LOWER) if ignore_case else "", low[-1] if low else "")
    listed = re.escape("".join(sorted(members)))
    return f"[^/{listed}]" if negated else f"(?!/)[{listed}]", position + 1


def _is_plain(tokens: list[str]) -> bool:
    return all(len(token) == 1 for token in tokens)


def _crosses_folders(tokens: list[str]) -> bool:
    return len(tokens) > 1 and set(tokens) == {_STAR}


def _name_regex(tokens: list[str]) -> str:
    return _joined([re.escape(token) if len(token) == 1 else token for token in tokens], _STAR)


def _folder_regex(segments: list[list[str]]) -> str:
    pieces = [_ANY_FOLDERS if _crosses_folders(tokens) else _name_regex(tokens) + "/" for tokens in segments]
    return _joined(pieces, _ANY_FOLDERS)


def _joined(pieces: list[str], star: str) -> str:
    """What lies between two stars is taken at its first place for good, so that many stars cost no backtracking."""
    runs = [""]
    for piece in pieces:
        if piece == star:
            runs.append("")
        else:
            runs[-1] += piece
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>{star}?{run})" for run in runs[1:-1] if run) + star + runs[-1]
