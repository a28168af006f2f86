"""Edits JSON with comments in place, so that every character outside the edit stays."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphmind.base.jsonc import as_json, without_comments

Keys = Sequence[str | int]

_SPACE = re.compile(r"\s*")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # Where that starts.
    end: int


def load(text: str) -> dict[str, Any]:
    """Raises ValueError, with the line at fault. A file that is blank, or all comments, holds nothing yet."""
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
    """What the keys lead to, or None. Raises ValueError if that, or anything on the way, is of another kind."""
    for depth, key in enumerate(keys, 1):
        value, wanted = value.get(key), kind if depth == len(keys) else dict
        if value is None:
            return None
        if not isinstance(value, wanted):
            raise ValueError(f"its {'.'.join(keys[:depth])} must be {'a list' if wanted is list else 'an object'}")
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, and make what leads to it. An index past the end of a list appends."""
    if not without_comments(text).strip():
        text += newline_of(text) * (text[-1:] not in "\n\ufeff") + "{}" + newline_of(text)
    plain, members, depth = _descend(text, keys)
    member = members[-1]
    appending = depth < len(keys) and plain[member.value] in "[{"
    for key in reversed(keys[depth + appending :]):
        value = [value] if isinstance(key, int) else {key: value}
    if appending:
        return _appended(text, plain, member, keys[depth], value)
    return text[: member.value] + _dumped(text, plain, value, _indent_at(plain, member.start)) + text[member.end :]


def delete(text: str, keys: Keys) -> str:
    """Take out a member with its comma and its lines. Comments around it stay."""
    _, (*_, parent, member), _ = _descend(text, keys)
    code = without_comments(text)
    before, after = len(code[: member.start].rstrip()) - 1, _skip(_SPACE, code, member.end)
    cuts = [(at, at + 1) for at in (after, before) if code[at] == ","][:1]
    start = len(text[: member.start].rstrip())
    # What follows must not end up inside the comment before it.
    joins = start > before + 1 and text[member.end :].lstrip(" \t,")[:1] not in "\r\n"
    for first, last in sorted([(member.start if joins else start, member.end), *cuts], reverse=True):
        text = text[:first] + text[last:]
    return text[: parent.value + 1] + re.sub(r"\A\s+(?=[]}])", "", text[parent.value + 1 :])


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _members(plain: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    at = opening + 1
    while plain[opening] in "[{" and plain[start := _skip(_GAP, plain, at)] not in "]}":
        key, at = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value = _skip(_GAP, plain, at)
        members.append(_Member(key, start, value, at := _DECODER.raw_decode(plain, value)[1]))
    return members


def _descend(text: str, keys: Keys) -> tuple[str, list[_Member], int]:
    """The plain JSON, the members from the root down as far as they exist, and how many keys that took."""
    plain = as_json(text)
    start = _skip(_SPACE, plain, 0)
    path = [_Member("", start, start, len(plain.rstrip()))]
    for key in keys:
        # Of two with one name, the last counts.
        if (member := {it.key: it for it in _members(plain, path[-1].value)}.get(key)) is None:
            break
        path.append(member)
    return plain, path, len(path) - 1


def _indent_at(plain: str, at: int) -> str:
    line = plain[plain.rfind("\n", 0, at) + 1 : at] if "\n" in plain[:at] else ""
    return line[: len(line) - len(line.lstrip())]


def _step(plain: str) -> str:
    return found[1] if (found := re.search(r'\n([ \t]{1,8})"', plain)) else "  "


def _dumped(text: str, plain: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_step(plain), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def _appended(text: str, plain: str, parent: _Member, key: str | int, value: object) -> str:
    members, closing, outer = _members(plain, parent.value), parent.end - 1, _indent_at(plain, parent.start)
    name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    end = members[-1].end if members else parent.value + 1
    trailing = "," in without_comments(text[end:closing])
    # After the comments, which belong to what is already there.
    at = len(text[:closing].rstrip())
    if members and "\n" not in text[parent.value : closing]:
        added = f" {name}{json.dumps(value, ensure_ascii=False)}{',' * trailing}"
    else:
        own_line = members and "\n" in text[parent.value : members[-1].start]
        indent = _indent_at(plain, members[-1].start) if own_line else outer + _step(plain)
        added = f"{newline_of(text)}{indent}{name}{_dumped(text, plain, value, indent)}{',' * trailing}"
        added += (newline_of(text) + outer) * (not members and "\n" not in text[at:closing])
    return text[:end] + "," * bool(members and not trailing) + text[end:at] + added + text[at:]
