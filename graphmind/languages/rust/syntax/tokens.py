"""The grammar leaves a macro's arguments and bodies as tokens, so they are parsed again where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import count

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Range

GROUPS = ("token_tree", "token_repetition", "token_tree_pattern", "token_repetition_pattern")

_NAME_TOKENS = {"identifier", "self", "super", "crate", "metavariable", "primitive_type", "default", "union"}
_DECLARING = {"fn", "struct", "enum", "#", ".", "::", "'"}
# Recovery from errors can be quadratic. The parser reports every hundred steps or so.
_MAX_RECOVERY_REPORTS = 500
_MARKER = re.compile(rb"^[ \t]*@[\w ]+$", re.MULTILINE)  # A line that speaks only to the macro.
_CHUNK = 2**16


class Reparser:
    def __init__(self, source: bytes, grammar: Grammar) -> None:
        self._text = bytearray(source)
        self._parser = Parser(grammar)

    def blank(self, start: int, end: int) -> None:
        self._text[start:end] = bytes(byte if byte == ord("\n") else ord(" ") for byte in self._text[start:end])

    def make_plain(self, template: Node) -> None:
        """Let a macro's body read as code: `$name` as a name, and `$(a),*` as one `a`."""
        pending = [template]
        for node in pending:
            if node.type == "metavariable":
                self._text[node.start_byte] = ord("_")
                if self._text[node.start_byte + 1 : node.end_byte].startswith(b"vis"):
                    self.blank(node.start_byte, node.end_byte)
            elif node.type in GROUPS:
                pending += (tokens := inside(node))
                if node.type == "token_repetition" and tokens:
                    self.blank(node.start_byte, tokens[0].start_byte)
                    self.blank(tokens[-1].end_byte, node.end_byte)

    def parse(self, tokens: Sequence[Node], before: bytes, after: bytes, *, lenient: bool = False) -> Node | None:
        """Parse tokens as if some text stood around them, and return the one expression that they then make."""
        if not tokens:
            return None
        row, column = tokens[0].start_point
        if column < len(before):
            # The line has no room, so the text goes on the one above.
            before, row, column = before + b"\n", row - 1, len(before) + 1
        start = tokens[0].start_byte - len(before)
        if start < 0 or row < 0:
            return None
        text = before + self._text[tokens[0].start_byte : tokens[-1].end_byte] + after
        text = _MARKER.sub(lambda line: b" " * len(line[0]), text) if lenient else text
        end = (tokens[-1].end_point[0] + 1, 0)
        self._parser.included_ranges = [Range((row, column - len(before)), end, start, start + len(text))]
        reports, limit = count(), _MAX_RECOVERY_REPORTS if lenient else 0
        try:
            root = self._parser.parse(
                lambda offset, _: text[max(offset - start, 0) :][:_CHUNK],
                progress_callback=lambda _, recovering: recovering and next(reports) >= limit,
            ).root_node
        except ValueError:
            self._parser.reset()
            return None
        if root.child_count != 1 or root.children[0].type != "expression_statement" or (root.has_error and not lenient):
            return None
        return root.children[0].named_child(0)

    def expressions(self, tokens: Sequence[Node]) -> Node | None:
        return self.parse(tokens, b"[", b"];")

    def block(self, tokens: Sequence[Node], *, lenient: bool = False) -> Node | None:
        return self.parse(tokens, b"{", b"}", lenient=lenient)


def inside(tree: Node | None) -> list[Node]:
    """The tokens between a pair of brackets."""
    tokens = [] if tree is None else [token for token in tree.children if not token.is_extra]
    if tree is not None and "repetition" in tree.type:
        return tokens[2 : max((at for at, token in enumerate(tokens) if token.type == ")"), default=0)]
    return tokens[1:-1]


def opening(token: Node | None) -> str:
    first = token.child(0) if token is not None and token.type in GROUPS else None
    return "" if first is None else first.type


def split(tokens: Sequence[Node], *separators: str) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for token in tokens:
        if token.type in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def chains(tokens: Sequence[Node]) -> Iterator[list[Node]]:
    """The runs such as `a::b(c).d()`, and the groups in brackets that belong to none."""
    run: list[Node] = []
    previous = ""
    for token in tokens:
        form = token.type
        called = form == "token_tree" and (opening(token) != "{" or previous == "!")
        if run and (called or form in (".", "::", "?", "!") or (form in _NAME_TOKENS and previous in (".", "::"))):
            run.append(token)
        else:
            if any(each.type == "token_tree" for each in run):
                yield run
            run = [token] if form in _NAME_TOKENS and previous not in _DECLARING else []
            if form in GROUPS and previous != "#":
                yield [token]
        previous = form
    if any(each.type == "token_tree" for each in run):
        yield run
