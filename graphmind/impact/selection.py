"""Chooses the tests that reach a change, from among the tests that the search (the walk) visited.

A virtual call such as `shape.area()` may run the method of many classes, so following every such call selects almost
every test. But the call can run `Circle.area` only in a test that also creates a `Circle`. So each definition gets the
set of tests that can run it, stored as a bit set. A test reaches a method through a virtual call only if the test is
also in the set of the method's class, which is called the link's required class.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from graphmind.impact.link_kinds import Link, Vertex
from graphmind.impact.links import Links
from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.impact.walk import Limits, Reach, Walk
from graphmind.languages.toolchain import Test
from graphmind.navigate.dispatch import VirtualCall

# With more tests than this, the sets would take too much memory. The tests are then not filtered.
MAX_FILTERED_TESTS = 30_000
_ALL_TESTS = -1  # Every bit of this number is set.


def select_tests(region: Region, suite: Suite, links: Links, walk: Walk, limits: Limits) -> dict[Test, Reach]:
    """Returns the tests that can reach the change, each with its most certain and shortest route."""
    nodes = (region.nodes[vertex] for vertex in walk.visited if isinstance(vertex, int))
    reached = [node for node in nodes if node.file]
    tests = suite.candidate_tests(reached)
    tests_by_definition = suite.tests_by_definition(tests, reached)
    reaches: dict[int, Reach] = {}
    # The walk visits certain results first, and nearer before further, so the first route found to a test is its best.
    for node in reached:
        for position in tests_by_definition.get(node.id, ()):
            reaches.setdefault(position, walk.visited[node.id])
    has_all_links = walk.complete and walk.visited.keys() <= links.by_vertex.keys()
    can_filter = has_all_links and len(tests) <= MAX_FILTERED_TESTS
    has_doubts = any(reach.doubt for reach in reaches.values())
    if has_doubts and can_filter and _fetch_required_classes(region, links, limits):
        feasible = _tests_that_can_run_change(region, links, walk, tests_by_definition)
        reaches = {
            position: reach for position, reach in reaches.items() if not reach.doubt or feasible >> position & 1
        }
    return {tests[position]: reach for position, reach in reaches.items()}


def _fetch_required_classes(region: Region, links: Links, limits: Limits) -> bool:
    """Fetches the links of the required classes, and of everything that depends on those classes.

    Returns False if no link requires a class, or if the limit on rows is reached.
    """
    by_vertex = links.by_vertex
    pending: set[Vertex] = {class_ for vertex_links in by_vertex.values() for _, _, _, class_ in vertex_links if class_}
    if not pending:
        return False
    while batch := pending - by_vertex.keys():
        if region.rows_read > limits.rows:
            return False
        links.fetch(batch, certain=False)
        pending = set()
        for vertex in batch:
            for dependent, _, _, required_class in by_vertex[vertex]:
                pending.update((dependent, required_class))
        pending.discard(0)
    return True


def _tests_that_can_run_change(
    region: Region, links: Links, walk: Walk, tests_by_definition: Mapping[int, list[int]]
) -> int:
    """Returns the bit set of the tests that can run any changed definition."""
    unreferenced = [id_ for id_ in links.unreferenced_classes if region.files[region.nodes[id_].file].role != "test"]
    test_sets, tests = _solve_test_sets(links.by_vertex, tests_by_definition, unreferenced), 0
    for vertex, reach in walk.visited.items():
        if not reach.depth and not isinstance(vertex, VirtualCall):
            tests |= test_sets[vertex]
    return tests


def _solve_test_sets(
    by_vertex: Mapping[Vertex, Sequence[Link]],
    tests_by_definition: Mapping[int, list[int]],
    unreferenced: Collection[int],
) -> dict[Vertex, int]:
    """Returns, for each vertex, the set of tests that can run it. Sets grow along the links until none changes.

    A class that nothing references is assumed to be created by every test.
    """
    sets: dict[Vertex, int] = dict.fromkeys(by_vertex, 0)
    for id_, positions in tests_by_definition.items():
        sets[id_] = sum(1 << position for position in set(positions))
    sets |= dict.fromkeys(unreferenced, _ALL_TESTS)
    sets[0] = _ALL_TESTS
    constraints = []
    # The furthest vertices were fetched last. Most of them are tests, which have no dependents, so their sets
    # are final.
    for vertex, links in reversed(list(by_vertex.items())):
        inputs = {(dependent, class_) for dependent, _, _, class_ in links}
        for dependent, class_ in inputs:
            sets[vertex] |= sets[dependent] & sets[class_] if class_ else sets[dependent]
        if may_grow := {(dependent, class_) for dependent, class_ in inputs if class_ or by_vertex[dependent]}:
            constraints.append((vertex, may_grow))
    changed = set(sets)
    while changed:
        # A set is read again if it grew in the last round or in this one.
        stale, changed = changed, set()
        for vertex, inputs in constraints:
            tests = sets[vertex]
            for dependent, class_ in inputs:
                if dependent in stale or (class_ and class_ in stale):
                    tests |= sets[dependent] & sets[class_] if class_ else sets[dependent]
            if tests != sets[vertex]:
                sets[vertex] = tests
                changed.add(vertex)
                stale.add(vertex)
    return sets
