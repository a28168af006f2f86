"""Lists the definitions that could be mistaken for an anchored definition, and measures how alike they are.

An anchor ties a note to code, and a capture is the anchor's stored description of that code. When a capture is made,
this module finds the look-alikes: the similar definitions that exist at that time. Later it finds the candidates for a
definition that has moved. A label is a definition's name within its file, such as `Cart.total`, and siblings are the
definitions in the same class or file.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from zlib import crc32

from graphmind.memory.anchors.code import Code
from graphmind.memory.anchors.fingerprints import Source
from graphmind.memory.records import CodeCapture
from graphmind.store.schema import Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS

# These are levels of similarity between two definitions' tokens, from 0 to 1. `IMPOSSIBLE` is a threshold that is never
# met.
LOW, MEDIUM, HIGH, VERY_HIGH, IDENTICAL, IMPOSSIBLE = 0.3, 0.5, 0.65, 0.8, 1, 2

# If more definitions than this share a name, only those that also share the label are considered, to bound the work.
_MAX_SAME_NAME = 300
# At most this many of the classes or files that hold a definition's former siblings are searched, to bound the work.
_MAX_SIBLING_SCOPES = 2
# A capture stores this many names of siblings, which is enough to estimate the overlap of two scopes.
_SIBLING_SAMPLE_SIZE = 8


def kind_family(kind: str) -> str:
    """Return the group that a kind belongs to.

    An edit may change a definition's kind within its group. A function may become a method, but not a class.
    """
    if kind in FUNCTION_KINDS or kind == "property":
        return "function"
    if kind in CLASS_KINDS or kind == "type":
        return "type"
    return "module" if kind in SCOPE_KINDS else "data"


def is_same_kind_family(node: Node, other: Node | CodeCapture) -> bool:
    return kind_family(node.kind) == kind_family(other.kind)


def owner_prefix(definition: Node | CodeCapture) -> str:
    """Return a label without its last name, such as `Cart.` for `Cart.total`. It is empty at the top level."""
    return definition.label.removesuffix(definition.name)


def sibling_names(source: Source, node: Node) -> list[str]:
    """Return the names that are defined in a definition's class or file, including the definition's own name."""
    return source.members[owner_prefix(node)] if node.parent else []


def sample_names(names: Iterable[str]) -> list[str]:
    """Return the names with the smallest hashes. Comparing two such samples estimates the overlap of the full sets."""
    return nsmallest(_SIBLING_SAMPLE_SIZE, names, key=lambda name: (crc32(name.encode()), name))


def neighbour_hashes(source: Source, node: Node) -> tuple[int, int]:
    """Return hashes of the names of the siblings just above and below a definition."""
    if not node.parent:
        return 0, 0
    names = ["", *sibling_names(source, node), ""]
    index = names.index(node.name, 1)
    return crc32(names[index - 1].encode()), crc32(names[index + 1].encode())


def lookalike_hash(code: Code, capture: CodeCapture, node: Node) -> int:
    """Return a hash that identifies a look-alike by how it differs from the captured definition.

    The hash covers the first of these that differs: the group of kinds, the label, the file, or else the signature.
    """
    path = code.graph.files[node.file].path
    if not is_same_kind_family(node, capture):
        difference = f"\2{kind_family(node.kind)}"
    elif node.label != capture.label:
        difference = node.label
    elif path != capture.path:
        difference = f"\0{path}"
    else:
        difference = f"\1{node.signature}"
    return crc32(difference.encode())


def is_lookalike(code: Code, capture: CodeCapture, node: Node) -> bool:
    """Return whether a node was already a look-alike when the capture was made, and so is a different definition."""
    return lookalike_hash(code, capture, node) in capture.lookalikes


def similarity_to(code: Code, capture: CodeCapture, node: Node) -> float:
    return code.source_of(node).similarity(node, capture.bigram_count, capture.bigram_sample)


def find_candidates(
    code: Code, capture: CodeCapture, paths: Sequence[str], sources_with_words: Sequence[Source]
) -> list[Node]:
    """Return the definitions that could be the captured definition, ordered by path and line.

    A candidate has the captured name, lies in one of `paths`, lies beside the captured siblings, or contains the
    capture's rare words. `sources_with_words` are the files in which those words occur.
    """
    siblings = [name for name in capture.siblings if not name.startswith("__")]
    named = code.graph.rows(Node, "name", [capture.name, *siblings])
    candidates = [node for node in named if node.name == capture.name]
    if len(candidates) > _MAX_SAME_NAME:
        candidates = [node for node in candidates if node.label == capture.label]
    for file in filter(None, map(code.file, paths)):
        candidates += code.source(file).nodes
    if siblings:
        candidates += _nodes_beside_siblings(code, named, len(siblings))
    for source in sources_with_words:
        candidates += _containing_words(source, capture.rare_words)
    by_id = {node.id: node for node in candidates if is_same_kind_family(node, capture)}
    return sorted(by_id.values(), key=lambda node: (code.graph.files[node.file].path, node.line, node.col))


def _nodes_beside_siblings(code: Code, named: Sequence[Node], sibling_count: int) -> list[Node]:
    """Return the members of the classes or files that hold more than half of the siblings' names."""
    members = {(node.file, owner_prefix(node), node.name) for node in named}
    counts = Counter((code.graph.files[file_id].path, owner) for file_id, owner, _ in members)
    nodes = []
    for path, owner in nsmallest(_MAX_SIBLING_SCOPES, counts, key=lambda scope: (-counts[scope], scope)):
        if 2 * counts[path, owner] > sibling_count and (file := code.file(path)):
            nodes += [node for node in code.source(file).nodes if owner_prefix(node) == owner]
    return nodes


def _containing_words(source: Source, words: Sequence[str]) -> list[Node]:
    """Return the definitions of a file whose lines contain all of the words."""
    nodes = source.nodes
    for word in words:
        numbers = [number for number, line in enumerate(source.lines, 1) if word in line]
        nodes = [node for node in nodes if bisect_left(numbers, node.line_start) < bisect_right(numbers, node.line_end)]
    return nodes
