"""The tests that reach a change.

A call that may be of many classes' methods leads almost anywhere. But it can only be of this class's method in a test
that also makes an object of the class. So each definition gets the set of tests that can run it, as the bits of a
number, and such a call passes on only the tests that the class has too.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from graphmind.impact.links import Dispatchers, Link, Links, Vertex
from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.impact.walk import Limits, Reach, Walk
from graphmind.languages.toolchain import Test

# The sets of more tests than this would take too much memory, so every one that may reach the change is kept.
MAX_SIFTED = 30_000
_EVERY = -1


def select(region: Region, suite: Suite, links: Links, walk: Walk, limits: Limits) -> dict[Test, Reach]:
    reached = [node for id_ in walk.found if isinstance(id_, int) and (node := region.nodes[id_]).file]
    tests = suite.tests_near(reached)
    runners = suite.runners(tests, reached)
    best: dict[int, Reach] = {}
    # What is certain was found first, and then the nearest.
    for node in reached:
        for position in runners.get(node.id, ()):
            best.setdefault(position, walk.found[node.id])
    is_whole = walk.complete and walk.found.keys() <= links.known.keys()
    doubted = any(reach.doubt for reach in best.values())
    if doubted and is_whole and len(tests) <= MAX_SIFTED and _find_makers(region, links, limits):
        unseen = [id_ for id_ in links.unmentioned if region.files[region.nodes[id_].file].role != "test"]
        able, chosen = _tests_of(links.known, runners, unseen), 0
        for vertex, reach in walk.found.items():
            chosen |= 0 if reach.depth or isinstance(vertex, Dispatchers) else able[vertex]
        best = {position: reach for position, reach in best.items() if not reach.doubt or chosen >> position & 1}
    return {tests[position]: reach for position, reach in best.items()}


def _find_makers(region: Region, links: Links, limits: Limits) -> bool:
    """Fetch all that leads to the classes that matter. Return whether there are any, and that could be done."""
    known = links.known
    wanted: set[Vertex] = {gate for each in known.values() for _, _, _, gate in each if gate}
    if not wanted:
        return False
    while wanted := wanted - known.keys():
        if region.rows > limits.rows:
            return False
        links.fetch(wanted, certain=False)
        wanted = {it for vertex in wanted for link in known[vertex] for it in (link[0], link[3]) if it}
    return True


def _tests_of(
    known: Mapping[Vertex, Sequence[Link]], runners: Mapping[int, list[int]], open_: Collection[int]
) -> dict[Vertex, int]:
    """The least sets that agree with the links. Any test may make one of the `open_` classes."""
    sets: dict[Vertex, int] = dict.fromkeys(known, 0)
    for id_, positions in runners.items():
        sets[id_] = sum(1 << position for position in set(positions))
    sets |= dict.fromkeys(open_, _EVERY)
    sets[0] = _EVERY
    rules = []
    # The furthest were fetched last. Most are tests, on which nothing depends, so their sets are final.
    for vertex, links in reversed(list(known.items())):
        pairs = {(dependent, gate) for dependent, _, _, gate in links}
        for dependent, gate in pairs:
            sets[vertex] |= sets[dependent] & sets[gate] if gate else sets[dependent]
        if pairs := {pair for pair in pairs if pair[1] or known[pair[0]]}:
            rules.append((vertex, pairs))
    changed = set(sets)
    while changed:
        before, changed = changed, set()
        for vertex, pairs in rules:
            bits = old = sets[vertex]
            for dependent, gate in pairs:
                if dependent in before or dependent in changed or (gate and (gate in before or gate in changed)):
                    bits |= sets[dependent] & sets[gate] if gate else sets[dependent]
            if bits != old:
                sets[vertex] = bits
                changed.add(vertex)
    return sets
