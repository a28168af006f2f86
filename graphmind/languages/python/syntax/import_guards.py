"""Finds the imports that do not run when their module loads, because they are under `if TYPE_CHECKING` or the like."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.store.node_facts import ImportTiming
from graphmind.syntax.visitor import children

_TYPE_CHECKING_NAMES = (b"TYPE_CHECKING", b"MYPY")


def guarded_timing(source: bytes, statement: Node) -> str | None:
    """Returns the `ImportTiming` of an import under `if TYPE_CHECKING` or `if __name__ == ...`, and otherwise None."""
    is_indented = statement.start_point[1] > 0
    if not is_indented:
        return None
    node = statement
    while (parent := node.parent) is not None:
        condition = parent.child_by_field_name("condition")
        if condition is not None and node.type == "block":
            timing = _timing_if_true(source, condition)
        elif condition is not None and condition.type == "not_operator":
            # This is the `else` or `elif` of a negated condition, such as `if not TYPE_CHECKING`.
            timing = _timing_if_true(source, condition.children[-1])
        else:
            timing = None
        if timing:
            return timing
        node = parent
    return None


def _timing_if_true(source: bytes, condition: Node) -> str | None:
    """Returns the `ImportTiming` of code that runs only if a condition is true, or None for an ordinary condition."""
    pending = [condition]
    while pending:
        node = pending.pop()
        operator = node.child_by_field_name("operator")
        if node.type == "parenthesized_expression" or (operator is not None and operator.type == "and"):
            pending += children(node)
        elif node.type in ("identifier", "attribute"):
            if source[node.start_byte : node.end_byte].rpartition(b".")[2] in _TYPE_CHECKING_NAMES:
                return ImportTiming.TYPES
        elif node.type == "comparison_operator" and node.children[1].type == "==":
            sides = [source[side.start_byte : side.end_byte] for side in children(node)]
            if b"__name__" in sides:
                return ImportTiming.DEFERRED
    return None
