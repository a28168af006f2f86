"""Parses an ignore file and matches names against it, exactly as git does.

Git matches bytes, so patterns and paths are handled as Latin-1, one character for each byte. A pattern is split into
a part for the folder and a part for the name. Most parts are plain text and are looked up in a dictionary. A part with
wildcards is compiled to a regex only when a folder holds a name that might match, because compiling costs more than
listing all the files of a small project.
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

# A line's `{a,b}` groups expand to at most this many patterns, which is more than anyone writes.
_MAX_ALTERNATIVES = 1024

_WILDCARD = re.compile(r"[*?\[\\]")
_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")
_STARS_AFTER_TEXT = re.compile(r"([^*?\[\\]*[^*?\[\\/])\*\*+(/.*)?", re.DOTALL)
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

# A token is either one literal character or the regex for a wildcard. Such a regex is always longer than one character.
_STAR, _ANY_CHARACTER = "[^/]*", "[^/]"
_ANY_FOLDERS = "(?:[^/]*/)*"


class _Pattern(NamedTuple):
    line: int  # The matching pattern with the highest line number decides.
    ignores: bool  # This is false if the pattern starts with `!`.
    only_folders: bool
    folder_regex: str  # This is empty if the folder is plain text, or may be any folder.
    name_regex: str = ""  # This is empty if the name is plain text.
    required_text: str = ""  # Every matching name contains this text.


class _Group:
    """Holds the patterns that apply in one folder, or those that apply in every folder."""

    def __init__(self) -> None:
        self.by_name: dict[str, list[_Pattern]] = defaultdict(list)
        self.wildcards: list[_Pattern] = []

    def matches(self, folder: str, names: Mapping[str, str]) -> Iterator[tuple[str, _Pattern]]:
        for name in self.by_name.keys() & names.keys():
            yield from ((names[name], pattern) for pattern in self.by_name[name] if _applies_in(pattern, folder))
        listing = "/".join(names)
        for pattern in self.wildcards:
            if pattern.required_text in listing and _applies_in(pattern, folder):
                yield from ((names[name], pattern) for name in filter(_compiled(pattern.name_regex).fullmatch, names))


class IgnoreFile:
    def __init__(self, data: bytes, *, ignore_case: bool, ripgrep: bool) -> None:
        """Parse a file. With `ripgrep`, `{a,b}` is expanded and trailing white space is dropped, as ripgrep does."""
        self._ignore_case = ignore_case
        self._groups: dict[str | None, _Group] = defaultdict(_Group)  # The key is a folder, or None for every folder.
        for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").decode("latin-1").split("\n")):
            line = _strip_trailing_blanks(line.removesuffix("\r").partition("\0")[0], " \t\r" if ripgrep else " ")
            if line and not line.startswith("#"):
                for expanded in _expand_braces(line) if ripgrep else [line]:
                    self._add_line(number, expanded)

    def __bool__(self) -> bool:
        return bool(self._groups)

    def match_entries(self, folder: str, entries: Mapping[str, bool]) -> dict[str, bool]:
        """Map each entry of a folder that a pattern matches to True if it is ignored, or False if a `!` keeps it.

        `folder` is relative to the ignore file's folder, and is empty or ends with `/`. `entries` maps each name in the
        folder to whether it is itself a folder.
        """
        folder = self._normalise(folder)
        groups = [self._groups[key] for key in (None, folder) if key in self._groups]
        last_match: dict[str, _Pattern] = {}
        for names in self._normalised_names(entries) if groups else ():
            for group in groups:
                for name, pattern in group.matches(folder, names):
                    if entries[name] or not pattern.only_folders:
                        last_match[name] = max(pattern, last_match.get(name, pattern))
        return {name: pattern.ignores for name, pattern in last_match.items()}

    def _normalise(self, name: str) -> str:
        spelling = name if name.isascii() else os.fsencode(name).decode("latin-1")
        return spelling.translate(_ASCII_LOWER) if self._ignore_case else spelling

    def _normalised_names(self, entries: Mapping[str, bool]) -> list[dict[str, str]]:
        """Map normalised names to the real names. Names that differ only in case go in separate dictionaries."""
        if not self._ignore_case and "".join(entries).isascii():
            return [dict(zip(entries, entries, strict=True))]
        batches: list[dict[str, str]] = [{}]
        for name in entries:
            if batches[0].setdefault(spelling := self._normalise(name), name) != name:
                batches.append({spelling: name})
        return batches

    def _add_line(self, number: int, line: str) -> None:
        pattern = _Pattern(number, not line.startswith("!"), line.endswith("/"), "")
        glob = line.removeprefix("!").removesuffix("/")
        if "/" not in glob:
            self._add(pattern, glob, anchored=False)
        elif match := _STARS_AFTER_TEXT.fullmatch(glob := glob.removeprefix("/")):
            # Git matches a pattern's plain prefix separately, so the `**` in `a/b**/c` can cross folders.
            start, rest = match[1], match[2] or ""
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
                pattern._replace(name_regex=_name_regex(tokens), required_text=max(plain_parts, key=len))
            )


# The two caches below are large enough for a folder of hundreds of clones, because many clones have the same rules.
parse_ignore_file = lru_cache(1024)(IgnoreFile)


@lru_cache(4096)
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex)


def _applies_in(pattern: _Pattern, folder: str) -> bool:
    return not pattern.folder_regex or _compiled(pattern.folder_regex).fullmatch(folder) is not None


def _strip_trailing_blanks(line: str, blanks: str) -> str:
    """Strip trailing blanks, except one that a backslash protects."""
    trimmed = line.rstrip(blanks)
    backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
    return line[: len(trimmed) + backslashes % 2]


def _expand_braces(line: str) -> Iterator[str]:
    choices = [part.split(",") if position % 2 else [part] for position, part in enumerate(_BRACES.split(line))]
    return map("".join, islice(product(*choices), _MAX_ALTERNATIVES))


def _segments(glob: str, ignore_case: bool) -> list[list[str]] | None:
    """Split a glob into the tokens between its slashes. Return None for a malformed glob, which matches nothing."""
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
    """Parse the character set that follows a `[`. Return its token ("" if malformed) and the position after the set."""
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
    return _join_without_backtracking([re.escape(token) if len(token) == 1 else token for token in tokens], _STAR)


def _folder_regex(segments: list[list[str]]) -> str:
    pieces = [_ANY_FOLDERS if _crosses_folders(tokens) else _name_regex(tokens) + "/" for tokens in segments]
    return _join_without_backtracking(pieces, _ANY_FOLDERS)


def _join_without_backtracking(pieces: list[str], star: str) -> str:
    """Join regex pieces. The text between two stars is an atomic group, so many stars cause no backtracking."""
    runs = [""]
    for piece in pieces:
        if piece == star:
            runs.append("")
        else:
            runs[-1] += piece
    if len(runs) == 1:
        return runs[0]
    return runs[0] + "".join(f"(?>{star}?{run})" for run in runs[1:-1] if run) + star + runs[-1]
