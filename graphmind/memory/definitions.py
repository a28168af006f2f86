"""Knows a definition again after it has moved, been renamed or been edited.

Attaching a note to the wrong code is worse than losing track of it. So a sighting records the look-alikes that existed
beside the definition, and none of those is ever taken for it; and of the rest, one must clearly be the best.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from zlib import crc32

from msgspec.structs import replace

from graphmind.memory.code import CHANGED, GONE, INTACT, MOVED, Code, Location
from graphmind.memory.fingerprints import SAMPLE
from graphmind.memory.records import Anchor, Sighting
from graphmind.store.schema import Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS

# How alike a definition must be to be taken for the one that was seen.
_SAME_LABEL = 0.3
_SAME_NAME = 0.6
_RENAMED = 0.65
_RENAMED_ELSEWHERE = 0.8
_MARGIN = 0.1
# Below so many pairs of tokens, different definitions have the same body by chance.
_TELLING = 16
_TELLING_IF_EQUAL = 6
# A definition that has become less like its last sighting than this is seen afresh.
_DRIFTED = 0.8

_MAX_NAMESAKES = 300
_PROBES = 3
_WORD = re.compile(r"\w{4,60}")


def family(kind: str) -> str:
    """A function may become a method, but not a class."""
    if kind in FUNCTION_KINDS or kind == "property":
        return "function"
    return "type" if kind in CLASS_KINDS or kind == "type" else "module" if kind in SCOPE_KINDS else "data"


def sight(code: Code, node: Node) -> Sighting:
    source = code.source_of(node)
    pairs, words = source.pairs(node), set(_WORD.findall(source.text_of(node))) - {node.name}
    seen = Sighting(
        source.file.path,
        node.line,
        node.line_end,
        source.file.digest,
        node.label,
        node.name,
        node.kind,
        source.fingerprint(node),
        len(pairs),
        tuple(sorted(pairs)[:SAMPLE]),
        tuple(sorted(words, key=lambda word: (-len(word), word))[:_PROBES]),
    )
    if code.holding(seen.probes) is None:
        seen = replace(seen, probes=())
    others = [it for it in _candidates(code, seen, [seen.path]) if it.id != node.id]
    rivals = {_mark(code, seen, it) for it in others if it.name == node.name or _likeness(code, seen, it) > _SAME_LABEL}
    return replace(seen, rivals=tuple(sorted(rivals)), namesakes=1 + sum(it.label == node.label for it in others))


def _mark(code: Code, seen: Sighting, node: Node) -> int:
    """What tells a rival from the definition: its label, or else its file, or else, for an overload, its header."""
    path = code.graph.files[node.file].path
    mark = node.label if node.label != seen.label else f"\0{path}" if path != seen.path else f"\1{node.signature}"
    return crc32(mark.encode())


def _likeness(code: Code, seen: Sighting, node: Node) -> float:
    return code.source_of(node).likeness(node, seen.size, seen.sample)


def _candidates(code: Code, seen: Sighting, paths: Sequence[str]) -> list[Node]:
    """Its namesakes, its neighbours, and whatever else holds its rare words."""
    namesakes = code.graph.rows(Node, "name", [seen.name])
    found = [it for it in namesakes if len(namesakes) <= _MAX_NAMESAKES or it.label == seen.label]
    found += [node for path in paths if (file := code.file(path)) for node in code.source(file).nodes]
    for source in code.holding(seen.probes) or ():
        rows = [[at for at, line in enumerate(source.lines, 1) if word in line] for word in seen.probes]
        found += [
            it for it in source.nodes if all(any(it.line_start <= at <= it.line_end for at in row) for row in rows)
        ]
    unique = {node.id: node for node in found if family(node.kind) == family(seen.kind)}
    return sorted(unique.values(), key=lambda node: (code.graph.files[node.file].path, node.line, node.col))


def locate(code: Code, anchor: Anchor) -> Location:
    sightings = [*reversed(anchor.later), anchor.seen]
    node = next(filter(None, (_in_place(code, seen) for seen in sightings)), None) or _elsewhere(code, sightings)
    if node is None:
        return Location(GONE, sightings[0].path, sightings[0].line, sightings[0].line_end, sightings[0].label)
    source, first = code.source_of(node), anchor.seen
    place = (source.file.path, node.label, node.line)
    if (*place, source.file.digest) == (first.path, first.label, first.line, first.digest):
        state = INTACT
    elif source.fingerprint(node) != first.fingerprint:
        state = CHANGED
    else:
        state = INTACT if place == (first.path, first.label, first.line) else MOVED
    return Location(state, source.file.path, node.line, node.line_end, node.label, node)


def needs_sighting(code: Code, anchor: Anchor, node: Node) -> bool:
    """Whether a later search would do better to start from where the definition is now."""
    file = code.graph.files[node.file]
    here = [seen for seen in (anchor.seen, *anchor.later) if (seen.path, seen.label) == (file.path, node.label)]
    return not any(seen.digest == file.digest or _likeness(code, seen, node) >= _DRIFTED for seen in here)


def _in_place(code: Code, seen: Sighting) -> Node | None:
    if (file := code.file(seen.path)) is None:
        return None
    source = code.source(file)
    same = [it for it in source.nodes if it.label == seen.label and family(it.kind) == family(seen.kind)]
    if file.digest == seen.digest:
        same = [it for it in same if it.line == seen.line] or same
    elif seen.namesakes > 1:
        equal = [it for it in same if source.fingerprint(it) == seen.fingerprint]
        same = equal or [
            it for it in same if _mark(code, seen, it) not in seen.rivals or _likeness(code, seen, it) > _DRIFTED
        ]
    if len(same) > 1:
        same.sort(key=lambda it: (source.fingerprint(it) != seen.fingerprint, -_likeness(code, seen, it)))
    return same[0] if same else None


def _elsewhere(code: Code, sightings: Sequence[Sighting]) -> Node | None:
    paths = list(dict.fromkeys(seen.path for seen in sightings))
    for seen in sightings:
        candidates = _candidates(code, seen, paths)
        # If fewer now have its label, a rival that has moved could pass for it.
        outnumbered = sum(node.label == seen.label for node in candidates) < seen.namesakes
        rated = []
        for node in candidates:
            if not any(_mark(code, it, node) in it.rivals for it in sightings) and not (
                outnumbered and node.label == seen.label
            ):
                rated.append((_rating(code, seen, node), node))
        rated.sort(key=lambda pair: -pair[0])
        if rated and rated[0][0] and (len(rated) == 1 or rated[0][0] - rated[1][0] >= _MARGIN):
            return rated[0][1]
    return None


def _rating(code: Code, seen: Sighting, node: Node) -> float:
    """0 if the definition cannot be the one that was seen."""
    source, likeness = code.source_of(node), _likeness(code, seen, node)
    equal = likeness > _SAME_LABEL and source.fingerprint(node) == seen.fingerprint
    same_file = source.file.path == seen.path
    if node.label == seen.label:
        needed = _SAME_LABEL if seen.size >= _TELLING or code.file(seen.path) is None else _SAME_NAME
    elif node.name == seen.name:
        needed = _SAME_NAME if seen.size >= _TELLING or _owner_is_gone(code, seen) else 2
    elif same_file and node.label.rpartition(".")[0] == seen.label.rpartition(".")[0]:
        needed = _RENAMED if seen.size >= _TELLING else _RENAMED_ELSEWHERE if seen.size >= _TELLING_IF_EQUAL else 1
    else:
        needed = _RENAMED_ELSEWHERE if seen.size >= _TELLING else 1 if seen.size >= _TELLING_IF_EQUAL else 2
    likeness = 1 if equal else min(likeness, 0.99)
    if likeness < needed:
        return 0
    same_file_name = source.file.path.rpartition("/")[2] == seen.path.rpartition("/")[2]
    kept = (equal, node.name == seen.name, node.label == seen.label, same_file, same_file_name)
    return likeness + sum(kept) * 0.15


def _owner_is_gone(code: Code, seen: Sighting) -> bool:
    """Then its members have gone along with it, under a new name."""
    owner, file = seen.label.rpartition(".")[0], code.file(seen.path)
    return file is None or not any(node.label == owner for node in code.source(file).nodes)
