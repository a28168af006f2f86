"""Edits JSON with comments in place, and leaves every character outside the edit unchanged.

In this module, `text` is the file as written. `plain` is that text with its comments and trailing commas replaced by
spaces. So `plain` is valid JSON, and a position means the same in both.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphmind.base.jsonc import as_json, without_comments

Keys = Sequence[str | int]

_SPACE = re.compile(r"\s*")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A member of an object or an item of a list, with its positions in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def load(text: str) -> dict[str, Any]:
    """Parse a JSON object, or raise ValueError with the line at fault. A file with no JSON in it gives `{}`."""
    try:
        value = json.loads(as_json(text).rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON at line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it must hold a JSON object")
    return value


def get(value: Any, keys: Sequence[str], kind: type = dict) -> Any:
    """Return the value that the keys lead to, or None. Raise ValueError if a value on the way has the wrong type."""
    for depth, key in enumerate(keys, 1):
        value = value.get(key)
        expected_type = kind if depth == len(keys) else dict
        if value is None:
            return None
        if not isinstance(value, expected_type):
            raise ValueError(
                f"its {'.'.join(keys[:depth])} must be {'a list' if expected_type is list else 'an object'}"
            )
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, creating the containers that lead to it. An index past the end of a list appends."""
    if not without_comments(text).strip():
        newline = newline_of(text)
        if text and not text.endswith(("\n", "\ufeff")):
            text += newline
        text += "{}" + newline
    plain, members, depth = _descend(text, keys)
    member = members[-1]
    appending = depth < len(keys) and plain[member.value_start] in "[{"
    for key in reversed(keys[depth + 1 if appending else depth :]):
        value = [value] if isinstance(key, int) else {key: value}
    if appending:
        return _append_member(text, plain, member, keys[depth], value)
    return text[: member.value_start] + _dump(text, plain, value, _indent_at(plain, member.start)) + text[member.end :]


def delete(text: str, keys: Keys) -> str:
    """Delete a member, with its comma and its line break. The comments around the member are kept."""
    _, (*_, parent, member), _ = _descend(text, keys)
    uncommented = without_comments(text)
    before, after = len(uncommented[: member.start].rstrip()) - 1, _skip(_SPACE, uncommented, member.end)
    # One comma is deleted: the comma after the member, or else the comma before it.
    comma_spans = [(position, position + 1) for position in (after, before) if uncommented[position] == ","][:1]
    start = len(text[: member.start].rstrip())
    # The line break after a preceding comment is kept, so that the text after the member does not join that comment.
    keeps_line_break = start > before + 1 and text[member.end :].lstrip(" \t,")[:1] not in "\r\n"
    for first, last in sorted([(member.start if keeps_line_break else start, member.end), *comma_spans], reverse=True):
        text = text[:first] + text[last:]
    return text[: parent.value_start + 1] + re.sub(r"\A\s+(?=[]}])", "", text[parent.value_start + 1 :])


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def _members(plain: str, opening: int) -> list[_Member]:
    """Return the members of the object or list that starts at `opening`. Any other value has no members."""
    members: list[_Member] = []
    if plain[opening] not in "[{":
        return members
    start = _skip(_SEPARATORS, plain, opening + 1)
    while plain[start] not in "]}":
        key, key_end = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value_start = _skip(_SEPARATORS, plain, key_end)
        _, end = _DECODER.raw_decode(plain, value_start)
        members.append(_Member(key, start, value_start, end))
        start = _skip(_SEPARATORS, plain, end)
    return members


def _descend(text: str, keys: Keys) -> tuple[str, list[_Member], int]:
    """Follow the keys as far as they exist.

    Return `plain`, the members passed on the way from the root, and the number of keys that were found.
    """
    plain = as_json(text)
    start = _skip(_SPACE, plain, 0)
    path = [_Member("", start, start, len(plain.rstrip()))]
    for key in keys:
        # If two members have the same key, the last one counts.
        by_key = {member.key: member for member in _members(plain, path[-1].value_start)}
        if key not in by_key:
            break
        path.append(by_key[key])
    return plain, path, len(path) - 1


def _indent_at(plain: str, position: int) -> str:
    line = plain[plain.rfind("\n", 0, position) + 1 : position] if "\n" in plain[:position] else ""
    return line[: len(line) - len(line.lstrip())]


def _indent_unit(plain: str) -> str:
    return match[1] if (match := re.search(r'\n([ \t]{1,8})"', plain)) else "  "


def _dump(text: str, plain: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_indent_unit(plain), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def _append_member(text: str, plain: str, parent: _Member, key: str | int, value: object) -> str:
    """Add a member at the end of a container, in the layout that the container already has."""
    members, closing = _members(plain, parent.value_start), parent.end - 1
    newline, outer_indent = newline_of(text), _indent_at(plain, parent.start)
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    last_end = members[-1].end if members else parent.value_start + 1
    trailing_comma = "," if "," in without_comments(text[last_end:closing]) else ""
    # The new member goes after any comments, which belong to what is already there.
    insert_at = len(text[:closing].rstrip())
    if members and "\n" not in text[parent.value_start : closing]:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}{trailing_comma}"
    else:
        if members and "\n" in text[parent.value_start : members[-1].start]:
            indent = _indent_at(plain, members[-1].start)
        else:
            indent = outer_indent + _indent_unit(plain)
        added = f"{newline}{indent}{label}{_dump(text, plain, value, indent)}{trailing_comma}"
        if not members and "\n" not in text[insert_at:closing]:
            added += newline + outer_indent
    separator = "," if members and not trailing_comma else ""
    return text[:last_end] + separator + text[last_end:insert_at] + added + text[insert_at:]
