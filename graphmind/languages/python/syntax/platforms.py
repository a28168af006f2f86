"""Conditions that are settled before a program runs: `TYPE_CHECKING`, the platform and the version.

Code is read as a type checker reads it on Linux, for the Python that runs graphmind.
"""

from __future__ import annotations

import operator
import re
import sys

from tree_sitter import Node

from graphmind.syntax.visitor import children

_MAX_BYTES = 200
_SETTLING = re.compile(rb"TYPE_CHECKING|sys\.(?:platform|version_info)|os\.name")
_VALUES = {"sys.platform": "linux", "os.name": "posix"}
_ORDERS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_VERSION = re.compile(r"sys\.version_info(\[0\]|\.major|\[:2\])?([<>]=?|[=!]=)\(?(\d{1,4}(?:,\d{1,4})*),?\)?")
_PLATFORM = re.compile(r"(sys\.platform|os\.name)(==|!=|\.startswith\()[\"'](\w+)[\"']\)?")


def settled(source: bytes, condition: Node | None) -> bool | None:
    """Whether a condition holds, or None if only running the program would tell."""
    if condition is None:
        return True
    start, end = condition.start_byte, condition.end_byte
    if end - start > _MAX_BYTES or not _SETTLING.search(source, start, end):
        return None
    if condition.type in ("not_operator", "parenthesized_expression", "boolean_operator"):
        values = [settled(source, part) for part in children(condition)]
        if condition.type == "not_operator":
            return None if not values or values[0] is None else not values[0]
        decisive = any(part.type == "or" for part in condition.children)
        return decisive if decisive in values else None if None in values else not decisive
    return _comparison("".join(source[start:end].decode().split()))


def _comparison(text: str) -> bool | None:
    if text.rpartition(".")[2] == "TYPE_CHECKING":
        return True
    if found := _PLATFORM.fullmatch(text):
        value = _VALUES[found[1]]
        return bool(_ORDERS.get(found[2], str.startswith)(value, found[3]))
    if found := _VERSION.fullmatch(text):
        running = sys.version_info[: {None: 3, "[:2]": 2}.get(found[1], 1)]
        return bool(_ORDERS[found[2]](running, tuple(map(int, found[3].split(",")))))
    return None
