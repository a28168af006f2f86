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

from graphmind.render.source_lines import split_lines
from graphmind.store.schema import File, Node
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

SAMPLE = 48

_TOKEN = re.compile(r"""\w+|[^\w\s"'`,;()]""")
_QUOTES = re.compile(r"""\\?["'`]""")
# What formatters add and remove. What these say about grouping is still there in the shape of the tree.
_LAYOUT = {",", ";", "(", ")", "\\", "empty_statement"}
_PREFIX = re.compile(r"""^[a-zA-Z]{1,2}(?=["'])""")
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

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The names under each owner, in the order of the file."""
        found: dict[str, dict[str, None]] = {}
        for node in self.nodes:
            if node.parent:
                found.setdefault(node.label.removesuffix(node.name), {})[node.name] = None
        return {owner: list(names) for owner, names in found.items()}

    def pairs(self, node: Node) -> frozenset[int]:
        """Hashes of its neighbouring tokens."""
        if node.id not in self._pairs:
            tokens = [_OWN_NAME if it == node.name else it for it in _TOKEN.findall(self.text_of(node))]
            self._pairs[node.id] = frozenset([crc32(" ".join(pair).encode()) >> 8 for pair in pairwise(["", *tokens])])
        return self._pairs[node.id]

    def likeness(self, node: Node, size: int, sample: tuple[int, ...]) -> float:
        """Dice's coefficient, with the common part estimated from the sample."""
        pairs = self.pairs(node)
        common = min(len(pairs), size * len(pairs.intersection(sample)) / max(len(sample), 1))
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
        from graphmind.languages.extract import parse_text

        tree, source = parse_text(self.text, languages()[self.file.language])
        return None if tree is None else (tree.root_node, source)

    def _point(self, node: Node) -> tuple[int, int]:
        """Where its name is, in bytes as the parser counts."""
        return node.line - 1, len("".join(self.lines[node.line - 1 : node.line])[: node.col].encode(errors="replace"))

    def _first_row(self, definition: Node, root: Syntax) -> int:
        """Attributes count, even where a grammar has them stand before the definition."""
        first, point = definition.line_start - 1, self._point(definition)
        name = root.descendant_for_point_range(point, point)
        before = name.parent.prev_named_sibling if name and name.parent else None
        while before and (before.type in ("attribute_item", "decorator") or before.is_extra):
            first = first if before.is_extra else min(first, before.start_point[0])
            before = before.prev_named_sibling
        return first

    def _own(self, definition: Node, root: Syntax, first: int) -> list[Syntax]:
        """Where to look for its tokens. Members of a list may share a line, until a formatter parts them."""
        point = self._point(definition)
        member = root.descendant_for_point_range(point, point) if definition.parent else None
        while member and member.parent and not _is_list(member.parent):
            member = member.parent
        if member is None or member.parent is None or member.parent.end_point[0] < definition.line_end - 1:
            return [root]
        others = [self._point(it) for it in self.nodes if it.parent == definition.parent]
        before = max((it for it in others if it < member.start_point), default=(-1, 0))
        after = min((it for it in others if it >= member.end_point), default=(len(self.lines), 0))
        return [
            it
            for it in member.parent.children[1:-1]
            if before < it.start_point and it.end_point <= after and it.type not in _LAYOUT
            if it.end_point[0] >= first and it.start_point[0] < definition.line_end
        ]

    def _syntax(self, definition: Node) -> Iterator[str]:
        """The tokens on a definition's lines, with brackets around each construct of several parts."""
        if self._root is None:
            return
        root, source = self._root
        first, last = self._first_row(definition, root), definition.line_end - 1
        pending: list[Syntax | str] = [*reversed(self._own(definition, root, first))]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                yield node
                continue
            end = node.end_point[0] - (node.end_point[1] == 0 and node.end_byte > node.start_byte)
            kind, children = node.type, node.children
            if node.start_point[0] < first or end > last or node is root:
                start = bisect_left(children, first, key=lambda child: child.end_point[0])
                stop = bisect_left(children, last + 1, key=lambda child: child.start_point[0])
                pending += [it for it in reversed(children[start:stop]) if it.type not in _LAYOUT]
            elif "string" in kind or "char" in kind or not children:
                if not node.is_extra or node.is_error:
                    yield from _leaf(kind, source[node.start_byte : node.end_byte].decode(errors="replace"))
            elif not node.is_extra or node.is_error:
                pending += reversed(_parts(node, children, source))


def _is_list(node: Syntax) -> bool:
    opening = node.child(0)
    if opening is None or "pattern" in node.type:
        return False
    return opening.type == "{" or (opening.type == "(" and "parameters" in node.type)


def _leaf(kind: str, text: str) -> list[str]:
    # A key is the same with or without quotes.
    if "string" not in kind and "char" not in kind and kind != "property_identifier":
        return (text.lower() if kind in ("integer", "float", "number") else text).split()
    text = _PREFIX.sub(lambda prefix: prefix[0].lower().removeprefix("u") if kind == "string" else prefix[0], text)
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
    if kind in ("union_type", "intersection_type", "or_pattern") and not children[0].is_named and len(parts) == 2:
        # The operator that leads a wrapped list of alternatives.
        del parts[0]
    return parts if len(parts) == 1 and kind != "tuple" else ["(", *parts, ")"]
