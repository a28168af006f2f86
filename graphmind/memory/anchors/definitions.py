"""Knows a definition again after it has moved, been renamed or been edited.

Attaching a note to the wrong code is worse than losing track of it. So a sighting records the look-alikes that existed
beside the definition, and none of those is ever taken for it; and of the rest, one must clearly be the best.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import islice, product
from pathlib import PurePosixPath
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from graphmind.memory.anchors.code import CHANGED, GONE, INTACT, MOVED, Code, Location
from graphmind.memory.anchors.fingerprints import SAMPLE, Source
from graphmind.memory.records import Anchor, CodeCapture
from graphmind.store.schema import Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS

# How alike a definition must be to be taken for the one that was seen. The more else it has kept, the less.
_LITTLE, _SOMEWHAT, _FAIRLY, _VERY, _EQUAL, _NEVER = 0.3, 0.5, 0.65, 0.8, 1, 2
_MARGIN = 0.1
# Below so many pairs of tokens, different definitions have the same body by chance.
_TELLING = 16
_TELLING_IF_EQUAL = 6

_MAX_NAMESAKES = 300
_MAX_HOMES = 2
_PROBES = 3
_SIBLINGS = 8
_WORD = re.compile(r"\w{4,60}")
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


def family(kind: str) -> str:
    """A function may become a method, but not a class."""
    if kind in FUNCTION_KINDS or kind == "property":
        return "function"
    return "type" if kind in CLASS_KINDS or kind == "type" else "module" if kind in SCOPE_KINDS else "data"


def capture_definition(code: Code, node: Node) -> CodeCapture:
    source = code.source_of(node)
    pairs = source.pairs(node)
    seen = CodeCapture(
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
        siblings=tuple(_some(set(_siblings(source, node)) - {node.name})),
        around=_around(source, node),
    )
    holders: list[Source] = []
    for probes in _probes(source, node):
        if (found := code.holding(probes)) is not None:
            seen, holders = replace(seen, probes=probes), found
            break
    others = [it for it in _candidates(code, seen, [seen.path], holders) if it.id != node.id]
    # Namesakes are rivals whatever they hold, so their files need not be read.
    read = {source.file.file, *(it.file.file for it in holders)}
    alike = {it: _likeness(code, seen, it) for it in others if it.name != node.name or it.file in read}
    rivals = [it for it in others if it.name == node.name or alike[it] > _LITTLE]
    rivals += [it for it in source.nodes if it.label == node.label and family(it.kind) != family(node.kind)]
    return replace(
        seen,
        rivals=tuple(sorted({_mark(code, seen, it) for it in rivals})),
        namesakes=1 + sum(it.label == node.label for it in others),
        twins=sum(likeness >= _VERY for likeness in alike.values()),
    )


def _probes(source: Source, node: Node) -> list[tuple[str, ...]]:
    """Its longest words or, should those be too common, the longest piece of a line."""
    text = source.text_of(node)
    words = sorted(set(_WORD.findall(text)) - {node.name}, key=lambda word: (-len(word), word))
    pieces = re.sub(rf"\b{re.escape(node.name)}\b", "\n", text).split("\n")
    return [tuple(words[:_PROBES]), (max(map(str.strip, pieces), key=len)[:60],)]


def _owner(it: Node | CodeCapture) -> str:
    return it.label.removesuffix(it.name)


def _siblings(source: Source, node: Node) -> list[str]:
    return source.members[_owner(node)] if node.parent else []


def _some(names: Iterable[str]) -> list[str]:
    """Chosen by hash, so that two such samples show how much their sets have in common."""
    return nsmallest(_SIBLINGS, names, key=lambda name: (crc32(name.encode()), name))


def _around(source: Source, node: Node) -> tuple[int, int]:
    if not node.parent:
        return 0, 0
    names = ["", *_siblings(source, node), ""]
    at = names.index(node.name, 1)
    return crc32(names[at - 1].encode()), crc32(names[at + 1].encode())


def _mark(code: Code, seen: CodeCapture, node: Node) -> int:
    """What tells a rival from the definition: its kind, or else its label, its file or, for an overload, its header."""
    path = code.graph.files[node.file].path
    if family(node.kind) != family(seen.kind):
        return crc32(f"\2{family(node.kind)}".encode())
    mark = node.label if node.label != seen.label else f"\0{path}" if path != seen.path else f"\1{node.signature}"
    return crc32(mark.encode())


def _likeness(code: Code, seen: CodeCapture, node: Node) -> float:
    return code.source_of(node).likeness(node, seen.size, seen.sample)


def _candidates(code: Code, seen: CodeCapture, paths: Sequence[str], holders: Sequence[Source]) -> list[Node]:
    """Its namesakes, whatever shares a file with it or a class or file with its siblings, or holds its rare words."""
    siblings = [name for name in seen.siblings if not name.startswith("__")]
    named = code.graph.rows(Node, "name", [seen.name, *siblings])
    namesakes = [it for it in named if it.name == seen.name]
    found = [it for it in namesakes if len(namesakes) <= _MAX_NAMESAKES or it.label == seen.label]
    found += [node for path in paths if (file := code.file(path)) for node in code.source(file).nodes]
    homes = Counter((code.graph.files[file].path, owner) for file, owner, _ in {_home(it) for it in named})
    for path, owner in nsmallest(_MAX_HOMES, homes, key=lambda home: (-homes[home], home)):
        if 2 * homes[path, owner] > len(siblings) > 0 and (file := code.file(path)):
            found += [it for it in code.source(file).nodes if _owner(it) == owner]
    for source in holders:
        holding = source.nodes
        for word in seen.probes:
            rows = [at for at, line in enumerate(source.lines, 1) if word in line]
            holding = [it for it in holding if bisect_left(rows, it.line_start) < bisect_right(rows, it.line_end)]
        found += holding
    unique = {node.id: node for node in found if family(node.kind) == family(seen.kind)}
    return sorted(unique.values(), key=lambda node: (code.graph.files[node.file].path, node.line, node.col))


def _home(node: Node) -> tuple[int, str, str]:
    return node.file, _owner(node), node.name


def locate(code: Code, anchor: Anchor) -> Location:
    sightings = [*reversed(anchor.later), anchor.original]
    node = next(filter(None, (_in_place(code, seen) for seen in sightings)), None) or _elsewhere(code, sightings)
    node = node or _of_another_kind(code, sightings[0])
    if node is None:
        return Location(GONE, sightings[0].path, sightings[0].line, sightings[0].line_end, sightings[0].label)
    source, first = code.source_of(node), anchor.original
    place = (source.file.path, node.label, node.line)
    if (*place, source.file.digest) == (first.path, first.label, first.line, first.digest):
        state = INTACT
    elif source.fingerprint(node) != first.fingerprint:
        state = CHANGED
    else:
        state = INTACT if place == (first.path, first.label, first.line) else MOVED
    return Location(state, source.file.path, node.line, node.line_end, node.label, node)


def needs_new_capture(code: Code, anchor: Anchor, location: Location) -> bool:
    """Whether a later search would do better to start from where the definition is now."""
    node = location.node
    assert node is not None
    file = code.graph.files[node.file]
    here = [seen for seen in (anchor.original, *anchor.later) if (seen.path, seen.label) == (file.path, node.label)]
    return not any(seen.digest == file.digest or _likeness(code, seen, node) >= _VERY for seen in here)


def _in_place(code: Code, seen: CodeCapture) -> Node | None:
    if (file := code.file(seen.path)) is None:
        return None
    source = code.source(file)
    same = [it for it in source.nodes if it.label == seen.label and family(it.kind) == family(seen.kind)]
    if file.digest == seen.digest:
        same = [it for it in same if it.line == seen.line] or same
    elif seen.namesakes > 1:
        equal = [it for it in same if source.fingerprint(it) == seen.fingerprint]
        same = equal or [
            it for it in same if _mark(code, seen, it) not in seen.rivals or _likeness(code, seen, it) > _VERY
        ]
    if len(same) > 1:
        same.sort(key=lambda it: (source.fingerprint(it) != seen.fingerprint, -_likeness(code, seen, it)))
    return same[0] if same else None


def _of_another_kind(code: Code, seen: CodeCapture) -> Node | None:
    """A class that has become an alias, say, or a property a field. A method cannot be used as a field is."""
    file = code.file(seen.path)
    same = [it for it in code.source(file).nodes if it.label == seen.label] if file else []
    same = [it for it in same if family(it.kind) != family(seen.kind) and _mark(code, seen, it) not in seen.rivals]
    return same[0] if len(same) == 1 and (not _owner(seen) or "property" in (seen.kind, same[0].kind)) else None


def _elsewhere(code: Code, sightings: Sequence[CodeCapture]) -> Node | None:
    paths = list(dict.fromkeys(seen.path for seen in sightings))
    for seen in sightings:
        candidates = _candidates(code, seen, paths, code.holding(seen.probes) or ())
        rivals = {node for node in candidates if any(_mark(code, it, node) in it.rivals for it in sightings)}
        search = _Search(code, seen, candidates, rivals)
        claims = [search.claim(node) for node in candidates if node not in rivals]
        # One that just falls short still casts doubt.
        claims = sorted((it for it in claims if it.likeness + _MARGIN >= it.needed), key=lambda it: -it.rating)
        if claims and claims[0].likeness >= claims[0].needed and all(map(claims[0].beats, claims[1:])):
            return claims[0].node
    return None


class _Claim(NamedTuple):
    node: Node
    likeness: float
    needed: float
    rating: float  # Its likeness, and what it has kept of its name and place.

    def beats(self, other: _Claim) -> bool:
        """A name does not decide between edited bodies that are about as alike: the code may have been split."""
        lead = self.likeness - other.likeness
        ahead = self.likeness == _EQUAL or lead >= _MARGIN or (lead > 0 and self.likeness >= _VERY)
        return ahead and self.rating - other.rating >= _MARGIN


class _Search:
    """Weighs the definitions that could be the one that has left its place."""

    def __init__(self, code: Code, seen: CodeCapture, candidates: list[Node], rivals: set[Node]) -> None:
        self.code, self.seen, self.small = code, seen, seen.size < _TELLING
        file, self.owner = code.file(seen.path), _owner(seen)
        # Then its siblings have gone too, perhaps along with it.
        self.homeless = file is None or not (self.owner == "" or self.owner in code.source(file).members)
        self.rare_name = sum(it.name == seen.name for it in candidates) == 1
        # If there are fewer of a kind than there were, a rival that has moved or been renamed could pass for it.
        self.namesake_left = sum(it.label == seen.label for it in candidates) < seen.namesakes
        twins = (it for it in rivals if _likeness(code, seen, it) >= _VERY)
        self.common_body = bool(seen.twins) and (self.small or len(list(islice(twins, seen.twins))) < seen.twins)

    def claim(self, node: Node) -> _Claim:
        seen, source, likeness = self.seen, self.code.source_of(node), _likeness(self.code, self.seen, node)
        equal = likeness > _LITTLE and source.fingerprint(node) == seen.fingerprint
        likeness = _EQUAL if equal else min(likeness, 0.99)
        same_file, same_stem = source.file.path == seen.path, _stem(source.file.path) == _stem(seen.path)
        among_siblings = self._kinship(source, node) >= _SOMEWHAT
        if _owner(node) == self.owner and (same_file or (self.owner and self.homeless and seen.namesakes == 1)):
            at_home = True
        else:
            alone = not seen.siblings and same_stem and len(_siblings(source, node)) == 1
            at_home = self.homeless and (among_siblings or alone) and bool(_owner(node)) == bool(self.owner)
        if node.name != seen.name:
            needed = self._needed_if_renamed(source, node, at_home)
        elif node.label == seen.label and self.namesake_left:
            needed = _LITTLE if at_home and among_siblings and same_stem else _NEVER
        elif at_home or self._is_relative(source, node):
            needed = 0 if node.label == seen.label and among_siblings else _LITTLE
        else:
            needed = self._needed_if_rehoused(node, same_file)
        same_name = _spelling(node.name) == _spelling(seen.name)
        kept = (equal, same_name, node.label == seen.label, same_file, same_stem, at_home)
        return _Claim(node, likeness, needed, likeness + sum(kept) * 0.15)

    def _kinship(self, source: Source, node: Node) -> float:
        ours, theirs = set(self.seen.siblings), set(_siblings(source, node)) - {node.name}
        either = _some(ours | theirs)
        return sum(it in ours and it in theirs for it in either) / max(len(either), 1)

    def _is_relative(self, source: Source, node: Node) -> bool:
        """Whether its class and the old one name each other in their headers, as a base and a subclass do."""
        file = self.code.file(self.seen.path)
        old = [it for it in self.code.source(file).nodes if it.label == self.owner[:-1]] if file else []
        new = [it for it in source.nodes if it.id == node.parent and it.parent]
        return any(
            one.name != other.name and one.name in re.findall(r"\w+", other.signature)
            for pair in product(old, new)
            for one, other in (pair, pair[::-1])
        )

    def _needed_if_rehoused(self, node: Node, same_file: bool) -> float:
        seen = self.seen
        if node.label == seen.label:
            # Every other file may have its `logger`.
            return _LITTLE if not self.small else _SOMEWHAT if seen.namesakes == 1 or self.owner else _NEVER
        if self.small:
            return _EQUAL if (self.rare_name or same_file) and not self.common_body else _NEVER
        return _SOMEWHAT if self.rare_name and self.owner else _LITTLE if self.rare_name else _FAIRLY

    def _needed_if_renamed(self, source: Source, node: Node, at_home: bool) -> float:
        seen = self.seen
        if not at_home:
            if self.common_body or seen.size < _TELLING_IF_EQUAL:
                return _NEVER
            return _VERY if not self.small else _EQUAL if _owner(node) == self.owner or not node.parent else _NEVER
        if node.name in seen.siblings or seen.name in _siblings(source, node):
            return _NEVER
        if _spelling(node.name) == _spelling(seen.name):
            return _LITTLE
        neighbours = sum(ours == theirs for ours, theirs in zip(_around(source, node), seen.around, strict=True))
        if self.common_body or seen.size < _TELLING_IF_EQUAL:
            return _EQUAL if neighbours == 2 else _NEVER
        if self.small:
            return _VERY if neighbours else _EQUAL
        related = bool(_parts(node.name) & _parts(seen.name))
        if seen.size < 2 * _TELLING:
            # Much of it may be a header that any wrapper or setter has.
            return _FAIRLY if related else _VERY
        return _SOMEWHAT if related and neighbours else _FAIRLY


def _stem(path: str) -> str:
    return PurePosixPath(path).stem.strip("_")


def _spelling(name: str) -> str:
    """What stays when a name is made private or given another case."""
    return re.sub("[_#]", "", name).lower()


def _parts(name: str) -> set[str]:
    return {part.lower() for part in _NAME_PART.findall(name)}
