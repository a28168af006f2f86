"""Describes a definition for an anchor, and finds the definition again after it is moved, renamed or edited.

An anchor ties a note to code, and a capture is the anchor's stored description of that code. Attaching a note to the
wrong code is worse than losing track of the code. So a capture also records look-alikes, which are the similar
definitions that exist at the time. A look-alike is not mistaken for the captured definition later. A label is a
definition's name within its file, such as `Cart.total`.
"""

from __future__ import annotations

import re

from msgspec.structs import replace

from graphmind.memory.anchors.candidates import (
    LOW,
    VERY_HIGH,
    find_candidates,
    is_lookalike,
    is_same_kind_family,
    lookalike_hash,
    neighbour_hashes,
    owner_prefix,
    sample_names,
    sibling_names,
    similarity_to,
)
from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, MOVED, Code, Location
from graphmind.memory.anchors.fingerprints import BIGRAM_SAMPLE_SIZE, Source
from graphmind.memory.anchors.moved import find_moved
from graphmind.memory.records import Anchor, CodeCapture
from graphmind.store.schema import Node

# A capture stores this many of the definition's longest words. Few files contain all of them. More words would raise
# the risk that an edit removes one of them.
_RARE_WORD_COUNT = 3
# If the words are too common, a capture stores up to this many characters of one line instead.
_MAX_FRAGMENT_CHARS = 60
_WORD = re.compile(r"\w{4,60}")


def capture_definition(code: Code, node: Node) -> CodeCapture:
    source = code.source_of(node)
    bigrams = source.bigrams(node)
    capture = CodeCapture(
        path=source.file.path,
        line=node.line,
        line_end=node.line_end,
        digest=source.file.digest,
        label=node.label,
        name=node.name,
        kind=node.kind,
        fingerprint=source.fingerprint(node),
        bigram_count=len(bigrams),
        bigram_sample=tuple(sorted(bigrams)[:BIGRAM_SAMPLE_SIZE]),
        siblings=tuple(sample_names(set(sibling_names(source, node)) - {node.name})),
        neighbours=neighbour_hashes(source, node),
    )
    rare_words, sources_with_words = _find_rare_words(code, source, node)
    capture = replace(capture, rare_words=rare_words)

    others = [
        other for other in find_candidates(code, capture, [capture.path], sources_with_words) if other.id != node.id
    ]
    # A definition with the same name is a look-alike whatever its body is, so its file need not be read.
    read_files = {source.file.file, *(other.file.file for other in sources_with_words)}
    similarities = {
        other: similarity_to(code, capture, other)
        for other in others
        if other.name != node.name or other.file in read_files
    }
    lookalikes = [other for other in others if other.name == node.name or similarities[other] > LOW]
    lookalikes += [
        other for other in source.nodes if other.label == node.label and not is_same_kind_family(other, node)
    ]
    return replace(
        capture,
        lookalikes=tuple(sorted({lookalike_hash(code, capture, other) for other in lookalikes})),
        same_label_count=1 + sum(other.label == node.label for other in others),
        copy_count=sum(similarity >= VERY_HIGH for similarity in similarities.values()),
    )


def _find_rare_words(code: Code, source: Source, node: Node) -> tuple[tuple[str, ...], list[Source]]:
    """Return some text of a definition that few files contain, and the files that contain it.

    The definition's longest words are tried first. If they are too common, its longest line is tried. A line that holds
    the definition's name is split there, so that the text survives a rename.
    """
    text = source.text_of(node)
    words = sorted(set(_WORD.findall(text)) - {node.name}, key=lambda word: (-len(word), word))
    fragments = re.sub(rf"\b{re.escape(node.name)}\b", "\n", text).split("\n")
    longest_fragment = max(map(str.strip, fragments), key=len)[:_MAX_FRAGMENT_CHARS]
    for rare_words in (tuple(words[:_RARE_WORD_COUNT]), (longest_fragment,)):
        sources = code.sources_containing(rare_words)
        if sources is not None:
            return rare_words, sources
    return (), []


def locate(code: Code, anchor: Anchor) -> Location:
    """Return where an anchor's definition is now, and whether it is intact, moved, changed or gone."""
    captures = anchor.newest_first
    newest, original = captures[0], anchor.original
    in_place = (_find_in_place(code, capture) for capture in captures)
    node = next(filter(None, in_place), None) or find_moved(code, captures) or _find_with_new_kind(code, newest)
    if node is None:
        return Location(GONE, newest.path, newest.line, newest.line_end, newest.label)
    source = code.source_of(node)
    is_same_place = (source.file.path, node.label, node.line) == (original.path, original.label, original.line)
    if is_same_place and source.file.digest == original.digest:
        state = INTACT
    elif source.fingerprint(node) != original.fingerprint:
        state = CHANGED
    else:
        state = INTACT if is_same_place else MOVED
    return Location(state, source.file.path, node.line, node.line_end, node.label, node)


def needs_new_capture(code: Code, anchor: Anchor, location: Location) -> bool:
    """Return whether a definition has drifted so far from its captures that it must be captured again to be found."""
    node = location.node
    assert node is not None
    file = code.graph.files[node.file]
    return not any(
        capture.digest == file.digest or similarity_to(code, capture, node) >= VERY_HIGH
        for capture in anchor.captures
        if (capture.path, capture.label) == (file.path, node.label)
    )


def _find_in_place(code: Code, capture: CodeCapture) -> Node | None:
    """Return the definition that still has the captured file and label. Among overloads, the most similar wins."""
    file = code.file(capture.path)
    if file is None:
        return None
    source = code.source(file)
    nodes = [node for node in source.nodes if node.label == capture.label and is_same_kind_family(node, capture)]
    if file.digest == capture.digest:
        nodes = [node for node in nodes if node.line == capture.line] or nodes
    elif capture.same_label_count > 1:
        identical = [node for node in nodes if source.fingerprint(node) == capture.fingerprint]
        nodes = identical or [
            node
            for node in nodes
            if not is_lookalike(code, capture, node) or similarity_to(code, capture, node) > VERY_HIGH
        ]
    if len(nodes) > 1:
        return max(
            nodes,
            key=lambda node: (source.fingerprint(node) == capture.fingerprint, similarity_to(code, capture, node)),
        )
    return nodes[0] if nodes else None


def _find_with_new_kind(code: Code, capture: CodeCapture) -> Node | None:
    """Return the definition that has the captured file and label but another kind, as when a class became an alias."""
    file = code.file(capture.path)
    if file is None:
        return None
    nodes = [
        node
        for node in code.source(file).nodes
        if node.label == capture.label
        and not is_same_kind_family(node, capture)
        and not is_lookalike(code, capture, node)
    ]
    if len(nodes) != 1:
        return None
    # A member may change its kind only to or from a property, because callers use a property like a field.
    is_member = bool(owner_prefix(capture))
    return nodes[0] if not is_member or "property" in (capture.kind, nodes[0].kind) else None
