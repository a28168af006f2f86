"""Fingerprints a definition, to tell whether it has changed, and measures how similar two definitions are.

A fingerprint is a hash of a definition's tokens that ignores layout, comments and the definition's own name. Similarity
compares bigrams, which are pairs of adjacent tokens. Anchors, which tie notes to code, store fingerprints and bigrams,
so the rules for computing them must not change without a migration.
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
    from tree_sitter import Node as SyntaxNode

# An anchor stores this many of its definition's bigrams. That is enough to estimate an overlap to within about 0.1.
BIGRAM_SAMPLE_SIZE = 48

_TOKEN = re.compile(r"""\w+|[^\w\s"'`,;()]""")
_QUOTES = re.compile(r"""\\?["'`]""")
# Formatters add and remove these tokens. The syntax tree still shows the grouping that they express.
_LAYOUT = {",", ";", "(", ")", "\\", "empty_statement"}
_STRING_PREFIX = re.compile(r"""^[a-zA-Z]{1,2}(?=["'])""")
# This token replaces the definition's name, so that a rename changes neither the fingerprint nor the bigrams.
_OWN_NAME = "\0"


class Source:
    """Holds one version of a file, with its definitions."""

    def __init__(self, file: File, text: str, nodes: list[Node]) -> None:
        self.file, self.text, self.nodes = file, text, nodes
        self.lines = split_lines(text)
        self._bigrams: dict[int, frozenset[int]] = {}
        self._fingerprints: dict[int, str] = {}

    def text_of(self, node: Node) -> str:
        return "\n".join(self.lines[node.line_start - 1 : node.line_end])

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """Map each label prefix, such as `Cart.`, to the names defined under it, in the order of the file."""
        names_by_owner: dict[str, dict[str, None]] = {}
        for node in self.nodes:
            if node.parent:
                names_by_owner.setdefault(node.label.removesuffix(node.name), {})[node.name] = None
        return {owner: list(names) for owner, names in names_by_owner.items()}

    def bigrams(self, node: Node) -> frozenset[int]:
        """Return the hashes of a definition's pairs of adjacent tokens."""
        if node.id not in self._bigrams:
            tokens = [_OWN_NAME if token == node.name else token for token in _TOKEN.findall(self.text_of(node))]
            self._bigrams[node.id] = frozenset(
                [crc32(" ".join(pair).encode()) >> 8 for pair in pairwise(["", *tokens])]
            )
        return self._bigrams[node.id]

    def similarity(self, node: Node, size: int, sample: tuple[int, ...]) -> float:
        """Estimate how similar a node is to a stored definition, as the Dice coefficient of their bigrams.

        `size` is the number of bigrams that the stored definition had, and `sample` holds some of those bigrams.
        """
        bigrams = self.bigrams(node)
        common = min(len(bigrams), size * len(bigrams.intersection(sample)) / max(len(sample), 1))
        return 2 * common / max(size + len(bigrams), 1)

    def fingerprint(self, node: Node) -> str:
        if node.id not in self._fingerprints:
            tokens = list(self._tokens(node)) or self.text_of(node).split()
            masked = " ".join([_OWN_NAME if token == node.name else token for token in tokens])
            self._fingerprints[node.id] = blake2b(masked.encode(), digest_size=8).hexdigest()
        return self._fingerprints[node.id]

    @cached_property
    def _parsed_tree(self) -> tuple[SyntaxNode, bytes] | None:
        if not self.file.language or "not parsed" in self.file.problem:
            return None
        from graphmind.languages.extract import parse_text

        tree, source = parse_text(self.text, languages()[self.file.language])
        return None if tree is None else (tree.root_node, source)

    def _name_point(self, node: Node) -> tuple[int, int]:
        """Return the row and the byte column of a definition's name, as the parser counts them."""
        return node.line - 1, len("".join(self.lines[node.line - 1 : node.line])[: node.col].encode(errors="replace"))

    def _first_row(self, definition: Node, root: SyntaxNode) -> int:
        """Return the first row of a definition, including attributes that the grammar puts before its node."""
        first, point = definition.line_start - 1, self._name_point(definition)
        name = root.descendant_for_point_range(point, point)
        before = name.parent.prev_named_sibling if name and name.parent else None
        while before and (before.type in ("attribute_item", "decorator") or before.is_extra):
            if not before.is_extra:
                first = min(first, before.start_point[0])
            before = before.prev_named_sibling
        return first

    def _search_roots(self, definition: Node, root: SyntaxNode, first: int) -> list[SyntaxNode]:
        """Return the syntax nodes in which to look for a definition's tokens. `first` is its first row.

        Usually the result is just the root, and the caller selects by row. For a member of a list, such as an enum
        variant, the result leaves out the other members on the same rows, because a formatter may move them to rows of
        their own.
        """
        point = self._name_point(definition)
        member = root.descendant_for_point_range(point, point) if definition.parent else None
        while member and member.parent and not _is_list(member.parent):
            member = member.parent
        if member is None or member.parent is None or member.parent.end_point[0] < definition.line_end - 1:
            return [root]
        sibling_points = [self._name_point(node) for node in self.nodes if node.parent == definition.parent]
        before = max((other for other in sibling_points if other < member.start_point), default=(-1, 0))
        after = min((other for other in sibling_points if other >= member.end_point), default=(len(self.lines), 0))
        return [
            child
            for child in member.parent.children[1:-1]
            if before < child.start_point
            and child.end_point <= after
            and child.type not in _LAYOUT
            and child.end_point[0] >= first
            and child.start_point[0] < definition.line_end
        ]

    def _tokens(self, definition: Node) -> Iterator[str]:
        """Yield the tokens on a definition's lines, with brackets around each construct of several parts."""
        if self._parsed_tree is None:
            return
        root, source = self._parsed_tree
        first, last = self._first_row(definition, root), definition.line_end - 1
        pending: list[SyntaxNode | str] = [*reversed(self._search_roots(definition, root, first))]
        while pending:
            node = pending.pop()
            if isinstance(node, str):
                yield node
                continue
            end, end_column = node.end_point
            if end_column == 0 and node.end_byte > node.start_byte:
                # The node ends with a line break, so it has no text on its last row.
                end -= 1
            kind, children = node.type, node.children
            if node.start_point[0] < first or end > last or node is root:
                start = bisect_left(children, first, key=lambda child: child.end_point[0])
                stop = bisect_left(children, last + 1, key=lambda child: child.start_point[0])
                pending += [child for child in reversed(children[start:stop]) if child.type not in _LAYOUT]
            elif "string" in kind or "char" in kind or not children:
                if not node.is_extra or node.is_error:
                    yield from _leaf_tokens(kind, source[node.start_byte : node.end_byte].decode(errors="replace"))
            elif not node.is_extra or node.is_error:
                pending += reversed(_parts(node, children, source))


def _is_list(node: SyntaxNode) -> bool:
    """Return whether a node lists members in braces, or parameters in parentheses."""
    opening = node.child(0)
    if opening is None or "pattern" in node.type:
        return False
    return opening.type == "{" or (opening.type == "(" and "parameters" in node.type)


def _leaf_tokens(kind: str, text: str) -> list[str]:
    """Return the tokens of a leaf or a string, without the differences in spelling that formatters remove."""
    # A property's name is treated as a string, so that a key is the same with or without quotes.
    if "string" not in kind and "char" not in kind and kind != "property_identifier":
        return (text.lower() if kind in ("integer", "float", "number") else text).split()
    if kind == "string":
        text = _STRING_PREFIX.sub(lambda prefix: prefix[0].lower().removeprefix("u"), text)
    # Spacing is ignored in these strings, because a formatter may indent a docstring or split a long string in two.
    ignore_spacing = "\n" in text or text.endswith(('"""', "'''")) or kind == "concatenated_string"
    return ['"', *_QUOTES.sub("", text).split(None if ignore_spacing else " ")]


def _words(text: bytes) -> list[str]:
    return [word for word in text.decode(errors="replace").split() if word not in _LAYOUT]


def _parts(node: SyntaxNode, children: list[SyntaxNode], source: bytes) -> list[SyntaxNode | str]:
    """Return a node's children and any words between them. Several parts are enclosed in brackets."""
    kind, offset = node.type, node.start_byte
    braces = ("{", "}") if "block" in kind or "compound" in kind else ()
    parts: list[SyntaxNode | str] = []
    for child in children:
        # Some grammars leave text between children that belongs to no child.
        parts += _words(source[offset : child.start_byte])
        offset = child.end_byte
        if child.type not in _LAYOUT and child.type not in braces and (not child.is_extra or child.is_error):
            parts.append(child)
    parts += _words(source[offset : node.end_byte])
    if kind in ("union_type", "intersection_type", "or_pattern") and not children[0].is_named and len(parts) == 2:
        # When a formatter wraps a list of alternatives, it may add an operator before the first one.
        del parts[0]
    return parts if len(parts) == 1 and kind != "tuple" else ["(", *parts, ")"]
