"""Lists the definitions that could be mistaken for a captured one, and measures how alike they are.

A capture is an anchor's stored description of some code. Capturing uses this module to record a definition's
look-alikes, and locating uses it to search for a definition that has moved.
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

# These are levels of similarity between two definitions' tokens, from 0 to 1. No definition reaches `IMPOSSIBLE`.
LOW, MEDIUM, HIGH, VERY_HIGH, IDENTICAL, IMPOSSIBLE = 0.3, 0.5, 0.65, 0.8, 1, 2

# If more definitions than this share a name, only those that also share the label are considered, to bound the work.
_MAX_SAME_NAME = 300
# This many classes or files are searched because they hold a definition's former siblings.
_MAX_SIBLING_SCOPES = 2
# A capture stores this many names of siblings, which is enough to estimate the overlap of two scopes.
_SIBLING_SAMPLE_SIZE = 8


def kind_family(kind: str) -> str:
    """Return the group of kinds within which a definition can change. A function may become a method, not a class."""
    if kind in FUNCTION_KINDS or kind == "property":
        return "function"
    if kind in CLASS_KINDS or kind == "type":
        return "type"
    return "module" if kind in SCOPE_KINDS else "data"


def same_family(node: Node, other: Node | CodeCapture) -> bool:
    return kind_family(node.kind) == kind_family(other.kind)


def owner_prefix(definition: Node | CodeCapture) -> str:
    """Return a label without its last name, such as `Cart.` for `Cart.total`. It is empty at the top level."""
    return definition.label.removesuffix(definition.name)


def sibling_names(source: Source, node: Node) -> list[str]:
    """Return the names in a definition's class or file, its own included."""
    return source.members[owner_prefix(node)] if node.parent else []


def sample_names(names: Iterable[str]) -> list[str]:
    """Return the names with the smallest hashes. Two such samples show how much their sets overlap."""
    return nsmallest(_SIBLING_SAMPLE_SIZE, names, key=lambda name: (crc32(name.encode()), name))


def neighbour_hashes(source: Source, node: Node) -> tuple[int, int]:
    """Return hashes of the names of the siblings just above and below a definition."""
    if not node.parent:
        return 0, 0
    names = ["", *sibling_names(source, node), ""]
    index = names.index(node.name, 1)
    return crc32(names[index - 1].encode()), crc32(names[index + 1].encode())


def lookalike_hash(code: Code, capture: CodeCapture, node: Node) -> int:
    """Return a hash of the first thing in which a node differs from the capture: kind, label, file or signature."""
    path = code.graph.files[node.file].path
    if not same_family(node, capture):
        difference = f"\2{kind_family(node.kind)}"
    elif node.label != capture.label:
        difference = node.label
    elif path != capture.path:
        difference = f"\0{path}"
    else:
        difference = f"\1{node.signature}"
    return crc32(difference.encode())


def is_lookalike(code: Code, capture: CodeCapture, node: Node) -> bool:
    """Return whether a node already existed beside the captured definition, and so cannot be it."""
    return lookalike_hash(code, capture, node) in capture.lookalikes


def similarity_to(code: Code, capture: CodeCapture, node: Node) -> float:
    return code.source_of(node).similarity(node, capture.bigram_count, capture.bigram_sample)


def find_candidates(
    code: Code, capture: CodeCapture, paths: Sequence[str], sources_with_words: Sequence[Source]
) -> list[Node]:
    """Return the definitions that could be the captured one, in the order of their files.

    They have its name, lie in one of `paths`, lie beside its former siblings, or hold its rare words.
    `sources_with_words` are the files in which those words occur.
    """
    siblings = [name for name in capture.siblings if not name.startswith("__")]
    named = code.graph.rows(Node, "name", [capture.name, *siblings])
    candidates = [node for node in named if node.name == capture.name]
    if len(candidates) > _MAX_SAME_NAME:
        candidates = [node for node in candidates if node.label == capture.label]
    for file in filter(None, map(code.file, paths)):
        candidates += code.source(file).nodes
    if siblings:
        candidates += _beside_siblings(code, named, len(siblings))
    for source in sources_with_words:
        candidates += _holding_words(source, capture.rare_words)
    by_id = {node.id: node for node in candidates if same_family(node, capture)}
    return sorted(by_id.values(), key=lambda node: (code.graph.files[node.file].path, node.line, node.col))


def _beside_siblings(code: Code, named: Sequence[Node], sibling_count: int) -> list[Node]:
    """Return the members of the classes or files that hold more than half of the siblings' names."""
    members = {(node.file, owner_prefix(node), node.name) for node in named}
    counts = Counter((code.graph.files[file_id].path, owner) for file_id, owner, _ in members)
    nodes = []
    for path, owner in nsmallest(_MAX_SIBLING_SCOPES, counts, key=lambda scope: (-counts[scope], scope)):
        if 2 * counts[path, owner] > sibling_count and (file := code.file(path)):
            nodes += [node for node in code.source(file).nodes if owner_prefix(node) == owner]
    return nodes


def _holding_words(source: Source, words: Sequence[str]) -> list[Node]:
    """Return the definitions of a file whose lines contain all of the words."""
    nodes = source.nodes
    for word in words:
        numbers = [number for number, line in enumerate(source.lines, 1) if word in line]
        nodes = [node for node in nodes if bisect_left(numbers, node.line_start) < bisect_right(numbers, node.line_end)]
    return nodes
