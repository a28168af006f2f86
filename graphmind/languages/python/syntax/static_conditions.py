"""Decides the conditions that are known before a program runs: `TYPE_CHECKING`, the platform and the version.

Code is read as a type checker reads it on Linux, for the Python version that runs graphmind.
"""

from __future__ import annotations

import operator
import re
import sys

from tree_sitter import Node

from graphmind.syntax.visitor import children

# A longer condition is not examined, which bounds the recursion.
_MAX_CONDITION_BYTES = 200
_STATIC_NAMES = re.compile(rb"TYPE_CHECKING|sys\.(?:platform|version_info)|os\.name")
_PLATFORM_VALUES = {"sys.platform": "linux", "os.name": "posix"}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_VERSION = re.compile(r"sys\.version_info(\[0\]|\.major|\[:2\])?([<>]=?|[=!]=)\(?(\d{1,4}(?:,\d{1,4})*),?\)?")
_PLATFORM = re.compile(r"(sys\.platform|os\.name)(==|!=|\.startswith\()[\"'](\w+)[\"']\)?")


def static_truth(source: bytes, condition: Node | None) -> bool | None:
    """Returns whether a condition holds, or None if only running the program would tell.

    An `else` is passed as the condition None, and always holds.
    """
    if condition is None:
        return True
    start, end = condition.start_byte, condition.end_byte
    if end - start > _MAX_CONDITION_BYTES or not _STATIC_NAMES.search(source, start, end):
        return None
    if condition.type in ("not_operator", "parenthesized_expression", "boolean_operator"):
        values = [static_truth(source, part) for part in children(condition)]
        if condition.type == "not_operator":
            return None if not values or values[0] is None else not values[0]
        # One true operand decides an `or`, and one false operand decides an `and`.
        deciding_value = any(part.type == "or" for part in condition.children)
        if deciding_value in values:
            return deciding_value
        return None if None in values else not deciding_value
    return _decide_comparison("".join(source[start:end].decode().split()))


def _decide_comparison(text: str) -> bool | None:
    if text.rpartition(".")[2] == "TYPE_CHECKING":
        return True
    if match := _PLATFORM.fullmatch(text):
        value = _PLATFORM_VALUES[match[1]]
        return bool(_COMPARISONS.get(match[2], str.startswith)(value, match[3]))
    if match := _VERSION.fullmatch(text):
        compared_parts = {None: 3, "[:2]": 2}.get(match[1], 1)
        running_version = sys.version_info[:compared_parts]
        return bool(_COMPARISONS[match[2]](running_version, tuple(map(int, match[3].split(",")))))
    return None
