"""Follows the uses of some definitions to the uses of their users, for `callers --depth` and `refs`.

In a visitor, each of n calls may reach each of n methods. So the uses are counted first and listed only when a page
shows them, and a chain does not repeat a call for every method that it may reach.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from graphmind.navigate.uses import Doubt, SharedUses, Use, Uses, UsesOf, Wanted, reading_order
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# Up to this many definitions, each has its own chain. Past it they share one, as they mostly reach the same callers.
MAX_SEPARATE_CHAINS = 20
# A call through a base, or by name alone, is listed for this many of the callers at one depth that it may reach.
MAX_REPEATS = 5


class Traced:
    """The uses of one definition, and the further uses that lead to them."""

    def __init__(self, graph: Graph, first: UsesOf, further: Sequence[Use]) -> None:
        self._graph, self._first = graph, first
        self._further = [use for use in further if use.edge.file in graph.files]
        self.counts = first.counts() + Counter(use.doubt for use in self._further)

    @cached_property
    def uses(self) -> list[Use]:
        """In reading order, which starts with the strongest reason."""
        uses = self._first.listed() + self._further
        return sorted(uses, key=reading_order(self._graph, self._first.node, uses))


def trace(graph: Graph, nodes: Sequence[Node], wanted: Wanted, depth: int = 1) -> tuple[list[Traced], int]:
    """The uses of each definition, to some depth; and the unsettled count."""
    uses, further = Uses(graph, nodes, wanted), dict[int, list[Use]]()
    if depth > 1:
        # A chain of calls may pass through another repository on its way to the one that is asked about.
        everywhere = uses if graph.whole is graph else Uses(graph.whole, nodes, wanted)
        for starts in [[node] for node in nodes] if len(nodes) <= MAX_SEPARATE_CHAINS else [nodes]:
            further |= _further(graph.whole, starts, list(_step(everywhere, starts)), wanted, depth)
    traced = [Traced(graph, uses.gather(node), further.get(node.id, ())) for node in nodes]
    return traced, uses.unsettled(nodes, graph.files)


def _step(uses: Uses, nodes: Sequence[Node]) -> Iterator[Use]:
    repeats: Counter[SharedUses] = Counter()
    for node in nodes:
        gathered = uses.gather(node)
        repeats[gathered.shared] += 1
        yield from gathered.listed() if repeats[gathered.shared] <= MAX_REPEATS else gathered.direct.values()


def _further(
    graph: Graph, starts: Sequence[Node], first: list[Use], wanted: Wanted, depth: int
) -> dict[int, list[Use]]:
    """The uses past the first, under the id of the definition that each leads to.

    Certain calls are followed first, so that a caller is only possible if no certain chain reaches it.
    """
    found: dict[int, list[Use]] = defaultdict(list)
    levels = {1: first}
    leads_to = {node.id: node.id for node in starts}
    for certain in (True, False):
        for level in range(1, depth):
            reached: dict[int, int] = {}
            for use in levels.get(level, ()):
                # A shared name is too weak to build on.
                if (not use.doubt if certain else use.doubt < Doubt.NAME) and use.edge.source not in leads_to:
                    reached.setdefault(use.edge.source, leads_to[use.used.id])
            leads_to |= reached
            callers = sorted(
                graph.nodes(reached).values(), key=lambda node: (graph.files[node.file].path, node.line, node.id)
            )
            floor = Doubt.NONE if certain else Doubt.INDIRECT
            for use in _step(Uses(graph, callers, wanted), callers):
                deeper = Use(use.edge, use.used, max(use.doubt, floor), level + 1)
                levels.setdefault(level + 1, []).append(deeper)
                found[leads_to[use.used.id]].append(deeper)
    return found
