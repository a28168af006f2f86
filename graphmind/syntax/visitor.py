"""Visits a syntax tree by calling the method `on_<node type>` for each node, and reads names and comments from it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, ClassVar

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import UNKNOWN, Expr
from graphmind.syntax.scopes import VariableTracker

# The walk recurses, so code that is nested deeper than this is skipped and reported.
MAX_DEPTH = 1000
# A signature is cut at this many characters, because long ones cost the reader tokens.
MAX_SIGNATURE = 300
# A variable's signature is cut at this many characters, since most of it is the assigned data.
_MAX_FIRST_LINE = 100
# Finding a node's sibling is slow, so only this many comments above a definition are read.
_MAX_COMMENTS = 100
_MAX_BYTES_PER_CHAR = 4

_COMMENT_MARKS = re.compile(r"^[ \t]*(?:/\*+!?|//[/!]?|\*(?!/)|#+|--+|;+|%+)[ \t]?|\*/[ \t]*$", re.MULTILINE)
_BRACKET_PADDING = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")
_DECORATOR_NAME = re.compile(rb"[\w$\\\x80-\xff][\w$\\\x80-\xff.:]*")

Handler = Callable[[Any, Node], Expr]


class Visitor(VariableTracker):
    # Nodes of these types, such as decorators, may stand between a definition and its doc comment.
    decorator_node_types: ClassVar[tuple[str, ...]] = ()

    def __init__(self, source: bytes, grammar: Grammar) -> None:
        super().__init__()
        self.source, self.grammar = source, grammar
        self.too_deep = False
        self.depth = 0
        # For a node's start byte, this holds the first line of the comments and annotations above the node.
        self.preamble_lines: dict[int, int] = {}
        self._ascii = source.isascii()
        self._handlers = _handlers(type(self), grammar)  # type: ignore[arg-type]

    def visit(self, node: Node | None) -> Expr:
        if node is None:
            return UNKNOWN
        depth = self.depth
        if depth >= MAX_DEPTH:
            self.too_deep = True
            return UNKNOWN
        self.depth = depth + 1
        handler = self._handlers.get(node.kind_id)
        if handler is None:
            value = UNKNOWN
            for child in node.named_children:
                self.visit(child)
        else:
            value = handler(self, node)
        self.depth = depth
        return value

    def within_depth(self, handler: Callable[..., Expr | None], *arguments: Any) -> Expr:
        """Calls a handler that recurses without `visit`, say into a type or a pattern, and enforces `MAX_DEPTH`."""
        if self.depth >= MAX_DEPTH:
            self.too_deep = True
            return UNKNOWN
        self.depth += 1
        value = handler(*arguments)
        self.depth -= 1
        return value or UNKNOWN

    def visit_field(self, node: Node, name: str) -> Expr:
        """Visits the child of `node` in the tree-sitter field `name`, such as `body`, and returns the child's value."""
        return self.visit(node.child_by_field_name(name))

    def visit_all(self, nodes: Iterable[Node]) -> list[Expr]:
        return [self.visit(node) for node in nodes if not node.is_extra or node.is_error]

    def skip(self, node: Node) -> Expr:
        return UNKNOWN

    def last_value(self, node: Node) -> Expr:
        """Visits a node's children and returns the last child's value. Use this for a node that only wraps another."""
        value = UNKNOWN
        for child in node.named_children:
            if not child.is_extra or child.is_error:
                value = self.visit(child)
        return value

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode()

    def decorator_name(self, node: Node) -> str:
        """Returns the name of a decorator, annotation or attribute as written: `app.route` for `@app.route("/")`."""
        start = node.start_byte
        match = _DECORATOR_NAME.search(self.source, start, min(node.end_byte, start + MAX_SIGNATURE))
        return match[0].decode(errors="ignore") if match else ""

    def position(self, node: Node) -> tuple[int, int]:
        """Returns a node's line, counted from 1, and its column in characters, counted from 0."""
        row, column = node.start_point
        if not self._ascii:
            column = len(self.source[node.start_byte - column : node.start_byte].decode())
        return row + 1, column

    def header(self, node: Node, body: Node | None = None) -> str:
        """Returns a definition's text up to its body, on one line."""
        end = min(body.start_byte if body else node.end_byte, node.start_byte + _MAX_BYTES_PER_CHAR * MAX_SIGNATURE)
        words = " ".join(self.source[node.start_byte : end].decode("utf-8", "ignore").split())
        if "( " in words or "[ " in words:
            words = _BRACKET_PADDING.sub("", words)
        words = words.rstrip(" :;{=,")
        return words if len(words) <= MAX_SIGNATURE else words[: MAX_SIGNATURE - 1] + "…"

    def first_line(self, node: Node) -> str:
        """Returns a node's first line, which serves as the signature of a variable."""
        start = node.start_byte
        text = self.source[start : min(node.end_byte, start + _MAX_BYTES_PER_CHAR * _MAX_FIRST_LINE)].decode(
            errors="ignore"
        )
        line = text.partition("\n")[0][:_MAX_FIRST_LINE]
        return line.rstrip(";, ") + ("…" if len(line) < len(text) else "")

    def comment_above(self, node: Node) -> str:
        """Returns the comments right above a node, without markers, and records their start in `preamble_lines`."""
        comments: list[str] = []
        row, above = node.start_point[0], node.prev_named_sibling
        while above is not None and above.end_point[0] >= row - 1 and len(comments) < _MAX_COMMENTS:
            if "comment" in above.type:
                if self.source[above.start_byte - above.start_point[1] : above.start_byte].strip():
                    break  # This comment follows code on its line, and so belongs to that code.
                comments.append(self.text(above).rstrip("\n"))
            elif above.type not in self.decorator_node_types:
                break
            row, above = above.start_point[0], above.prev_named_sibling
        self.preamble_lines[node.start_byte] = row + 1
        return _COMMENT_MARKS.sub("", "\n".join(reversed(comments))).strip(" \t\n*") if comments else ""


def children(node: Node | None) -> list[Node]:
    """Returns a node's named children, without comments."""
    return [] if node is None else [child for child in node.named_children if not child.is_extra]


def child_of_type(node: Node | None, *types: str) -> Node | None:
    for child in () if node is None else node.children:
        if child.type in types:
            return child
    return None


@cache
def _handlers(walker: type[Visitor], grammar: Grammar) -> dict[int, Handler]:
    """Maps the id of each named node type to the walker's method for it, if it has one."""
    handlers = {}
    for kind in range(grammar.node_kind_count):
        handler = getattr(walker, f"on_{grammar.node_kind_for_id(kind)}", None)
        if handler and grammar.node_kind_is_named(kind):
            handlers[kind] = handler
    return handlers
