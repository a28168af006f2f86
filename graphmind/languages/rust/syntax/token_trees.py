"""Parses the arguments and bodies of Rust macros, which the grammar leaves as unparsed token trees."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import count

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Range

TOKEN_TREES = ("token_tree", "token_repetition", "token_tree_pattern", "token_repetition_pattern")

_NAME_TOKENS = {"identifier", "self", "super", "crate", "metavariable", "primitive_type", "default", "union"}
# A name after one of these tokens cannot start a call, because it is being declared or is part of a longer construct.
_NOT_BEFORE_CALL = {"fn", "struct", "enum", "#", ".", "::", "'"}
# Error recovery can take quadratic time, so a parse is abandoned after this many progress reports during recovery. The
# parser reports about every hundred steps.
_MAX_RECOVERY_REPORTS = 500
# This matches a line such as `@internal`. Such a line is not Rust code, and only selects one of the macro's rules.
_RULE_SELECTOR = re.compile(rb"^[ \t]*@[\w ]+$", re.MULTILINE)
# The parser is given this many bytes at a time.
_CHUNK_BYTES = 2**16


class Reparser:
    """Parses ranges of a file's tokens as code. The new nodes keep the tokens' positions in the file."""

    def __init__(self, source: bytes, grammar: Grammar) -> None:
        self._text = bytearray(source)
        self._parser = Parser(grammar)

    def blank(self, start: int, end: int) -> None:
        """Replaces a range of bytes with spaces, keeping the line breaks."""
        self._text[start:end] = bytes(byte if byte == ord("\n") else ord(" ") for byte in self._text[start:end])

    def rewrite_metavariables(self, body: Node) -> None:
        """Rewrites a macro's body so that it parses: `$name` becomes a name, and `$(a),*` becomes one `a`."""
        pending = [body]
        for node in pending:
            if node.type == "metavariable":
                self._text[node.start_byte] = ord("_")
                if self._text[node.start_byte + 1 : node.end_byte].startswith(b"vis"):
                    self.blank(node.start_byte, node.end_byte)
            elif node.type in TOKEN_TREES:
                pending += (tokens := inner_tokens(node))
                if node.type == "token_repetition" and tokens:
                    self.blank(node.start_byte, tokens[0].start_byte)
                    self.blank(tokens[-1].end_byte, node.end_byte)

    def parse(self, tokens: Sequence[Node], prefix: bytes, suffix: bytes, *, lenient: bool = False) -> Node | None:
        """Parses tokens as if they stood between a prefix and a suffix, and returns the one expression that results.

        The result is None if there is a syntax error, unless `lenient` is set.
        """
        if not tokens:
            return None
        row, column = tokens[0].start_point
        if column < len(prefix):
            # The line has no room for the prefix, so the prefix goes on the line above.
            prefix, row, column = prefix + b"\n", row - 1, len(prefix) + 1
        start = tokens[0].start_byte - len(prefix)
        if start < 0 or row < 0:
            return None
        text = prefix + self._text[tokens[0].start_byte : tokens[-1].end_byte] + suffix
        text = _RULE_SELECTOR.sub(lambda line: b" " * len(line[0]), text) if lenient else text
        end = (tokens[-1].end_point[0] + 1, 0)
        self._parser.included_ranges = [Range((row, column - len(prefix)), end, start, start + len(text))]
        reports, limit = count(), _MAX_RECOVERY_REPORTS if lenient else 0
        try:
            root = self._parser.parse(
                lambda offset, _: text[max(offset - start, 0) :][:_CHUNK_BYTES],
                progress_callback=lambda _, recovering: recovering and next(reports) >= limit,
            ).root_node
        except ValueError:
            self._parser.reset()
            return None
        if root.child_count != 1 or root.children[0].type != "expression_statement" or (root.has_error and not lenient):
            return None
        return root.children[0].named_child(0)

    def parse_expressions(self, tokens: Sequence[Node]) -> Node | None:
        """Parses tokens as a list of expressions, and returns the array expression that holds them."""
        return self.parse(tokens, b"[", b"];")

    def parse_block(self, tokens: Sequence[Node], *, lenient: bool = False) -> Node | None:
        return self.parse(tokens, b"{", b"}", lenient=lenient)


def inner_tokens(tree: Node | None) -> list[Node]:
    """Returns the tokens between the delimiters of a token tree."""
    tokens = [] if tree is None else [token for token in tree.children if not token.is_extra]
    if tree is not None and "repetition" in tree.type:
        return tokens[2 : max((index for index, token in enumerate(tokens) if token.type == ")"), default=0)]
    return tokens[1:-1]


def opening_delimiter(token: Node | None) -> str:
    """Returns the opening delimiter of a token tree, or an empty string for any other token."""
    first = token.child(0) if token is not None and token.type in TOKEN_TREES else None
    return "" if first is None else first.type


def split_tokens(tokens: Sequence[Node], *separators: str) -> list[list[Node]]:
    pieces: list[list[Node]] = [[]]
    for token in tokens:
        if token.type in separators:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def call_chains(tokens: Sequence[Node]) -> Iterator[list[Node]]:
    """Yields the chains of calls, such as `a::b(c).d()`, and the token trees that belong to no chain."""
    chain: list[Node] = []
    previous = ""
    for token in tokens:
        node_type = token.type
        is_argument_list = node_type == "token_tree" and (opening_delimiter(token) != "{" or previous == "!")
        if chain and (
            is_argument_list
            or node_type in (".", "::", "?", "!")
            or (node_type in _NAME_TOKENS and previous in (".", "::"))
        ):
            chain.append(token)
        else:
            if any(link.type == "token_tree" for link in chain):
                yield chain
            chain = [token] if node_type in _NAME_TOKENS and previous not in _NOT_BEFORE_CALL else []
            if node_type in TOKEN_TREES and previous != "#":
                yield [token]
        previous = node_type
    if any(link.type == "token_tree" for link in chain):
        yield chain
