"""What makes two pieces of code the same, and how alike two others are.

Fingerprints are stored, so what they take in must not change without a migration.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from typing import TYPE_CHECKING
from zlib import crc32

from graphmind.render.lines import split_lines
from graphmind.store.schema import File, Node
from graphmind.syntax.catalog import languages

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

SAMPLE = 48

_TOKEN = re.compile(r"""\w+|[^\w\s"'`,;()]""")
_QUOTES = re.compile(r"""\\?["'`]""")
# What formatters add and remove. What these say about grouping is still there in the shape of the tree.
_LAYOUT = {",", ";", "(", ")", "\\"}
_OWN_NAME = "\0"


class Source:
    """One version of a file, with its definitions."""

    def __init__(self, file: File, text: str, nodes: list[Node]) -> None:
        self.file, self.text, self.nodes = file, text, nodes
        self.lines = split_lines(text)
        self._pairs: dict[int, frozenset[int]] = {}
        self._fingerprints: dict[int, str] = {}

    def text_of(self, node: Node) -> str:
        return "\n".join(self.lines[node.line_start - 1 : node.line_end])

    def pairs(self, node: Node) -> frozenset[int]:
        """Hashes of its neighbouring tokens."""
        if node.id not in self._pairs:
            tokens = [_OWN_NAME if it == node.name else it for it in _TOKEN.findall(self.text_of(node))]
            self._pairs[node.id] = frozenset([crc32(" ".join(pair).encode()) >> 8 for pair in pairwise(["", *tokens])])
        return self._pairs[node.id]

    def likeness(self, node: Node, size: int, sample: tuple[int, ...]) -> float:
        """Dice's coefficient, with the common part estimated from the sample."""
        pairs = self.pairs(node)
        common = min(len(pairs), size * sum(each in pairs for each in sample) / max(len(sample), 1))
        return 2 * common / max(size + len(pairs), 1)

    def fingerprint(self, node: Node) -> str:
        if node.id not in self._fingerprints:
            tokens = list(self._syntax(node)) or self.text_of(node).split()
            masked = " ".join([_OWN_NAME if token == node.name else token for token in tokens])
            self._fingerprints[node.id] = blake2b(masked.encode(), digest_size=8).hexdigest()
        return self._fingerprints[node.id]

    @cached_property
    def _root(self) -> tuple[Syntax, bytes] | None:
        if not self.file.language or "not parsed" in self.file.problem:
            return None
        from graphmind.syntax.extract import parse_text

        tree, source = parse_text(self.text, languages()[self.file.language])
        return None if tree is None else (tree.root_node, source)

    def _syntax(self, definition: Node) -> Iterator[str]:
        """The tokens on a definition's lines, with brackets around each construct of several parts."""
        if self._root is None:
            return
        (root, source), first, last = self._root, definition.line_start - 1, definition.line_end - 1
        pending: list[Syntax | str] = [root]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                yield node
                continue
            end = node.end_point[0] - (node.end_point[1] == 0 and node.end_byte > node.start_byte)
            kind, children = node.type, node.children
            if node.start_point[0] < first or end > last or node is root:
                start = bisect_left(children, first, key=lambda child: child.end_point[0])
                pending += reversed(
                    children[start : bisect_left(children, last + 1, key=lambda child: child.start_point[0])]
                )
            elif "string" in kind or "char" in kind or not children:
                if not node.is_extra or node.is_error:
                    yield from _leaf(kind, source[node.start_byte : node.end_byte].decode(errors="replace"))
            elif not node.is_extra or node.is_error:
                pending += reversed(_parts(node, children, source))


def _leaf(kind: str, text: str) -> list[str]:
    if "string" not in kind and "char" not in kind:
        return text.split()
    # A docstring is indented with its function, and a long string may be split in two.
    loose = "\n" in text or text.endswith(('"""', "'''")) or kind == "concatenated_string"
    return ['"', *_QUOTES.sub("", text).split(None if loose else " ")]


def _parts(node: Syntax, children: list[Syntax], source: bytes) -> list[Syntax | str]:
    kind, at = node.type, node.start_byte
    braces = ("{", "}") if "block" in kind or "compound" in kind else ()
    parts: list[Syntax | str] = []
    for child in children:
        # Some grammars keep text in no node at all.
        parts += [it for it in source[at : child.start_byte].decode(errors="replace").split() if it not in _LAYOUT]
        at = child.end_byte
        if child.type not in _LAYOUT and child.type not in braces and (not child.is_extra or child.is_error):
            parts.append(child)
    parts += [it for it in source[at : node.end_byte].decode(errors="replace").split() if it not in _LAYOUT]
    return parts if len(parts) == 1 and kind != "tuple" else ["(", *parts, ")"]
