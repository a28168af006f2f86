"""Follows the callers of some definitions on to their own callers, for `callers --depth`.

In a visitor, each of n calls may reach each of n methods. So the uses are counted first and listed only when a page
shows them, and a chain does not repeat a call for every method that it may reach.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from graphmind.navigate.uses import DefinitionUses, Doubt, EdgeFilter, IndirectUses, Use, Uses, sort_uses
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# Up to this many definitions are traced separately. More than that are traced together, because they mostly have the
# same callers.
MAX_SEPARATE_CHAINS = 20
# One call through a base class, or matched only by name, may reach many definitions at one depth. The call is listed
# for only this many of them.
MAX_REPEATS = 5


class UseChain:
    """Holds the uses of one definition, and the deeper uses that lead to them."""

    def __init__(self, graph: Graph, first: DefinitionUses, deeper: Sequence[Use]) -> None:
        self._graph, self._first = graph, first
        self._deeper = [use for use in deeper if use.edge.file in graph.files]
        self.counts = first.counts() + Counter(use.doubt for use in self._deeper)

    @cached_property
    def uses(self) -> list[Use]:
        """Lists all the uses, the surest first."""
        return sort_uses(self._graph, self._first.node, self._first.to_list() + self._deeper)


def trace_uses(graph: Graph, nodes: Sequence[Node], is_wanted: EdgeFilter, depth: int) -> tuple[list[UseChain], int]:
    """Returns each definition's uses up to a depth, and the number of uses of their names with no known target."""
    uses = Uses(graph, nodes, is_wanted)
    deeper: dict[int, list[Use]] = {}
    if depth > 1:
        # A chain of calls may pass through another repository on its way to the one that is asked about.
        all_uses = uses if graph.whole is graph else Uses(graph.whole, nodes, is_wanted)
        groups = [[node] for node in nodes] if len(nodes) <= MAX_SEPARATE_CHAINS else [list(nodes)]
        for starts in groups:
            deeper |= _find_deeper_uses(graph.whole, starts, list(_next_level(all_uses, starts)), is_wanted, depth)
    chains = [UseChain(graph, uses.find(node), deeper.get(node.id, ())) for node in nodes]
    return chains, uses.count_unsettled(nodes, graph.files)


def _next_level(uses: Uses, nodes: Sequence[Node]) -> Iterator[Use]:
    repeats: Counter[IndirectUses] = Counter()
    for node in nodes:
        node_uses = uses.find(node)
        repeats[node_uses.indirect] += 1
        yield from node_uses.to_list() if repeats[node_uses.indirect] <= MAX_REPEATS else node_uses.direct.values()


def _find_deeper_uses(
    graph: Graph, starts: Sequence[Node], first_level: list[Use], is_wanted: EdgeFilter, depth: int
) -> dict[int, list[Use]]:
    """Returns the uses past the first level, under the id of the start that each one leads to.

    Certain calls are followed first, so that a caller is only possible if no certain chain reaches it.
    """
    uses_by_start: dict[int, list[Use]] = defaultdict(list)
    levels = {1: first_level}
    start_of = {node.id: node.id for node in starts}
    # A use that is matched only by name is never followed, because it is too uncertain.
    for max_doubt in (Doubt.NONE, Doubt.INDIRECT):
        for level in range(1, depth):
            new_callers: dict[int, int] = {}
            for use in levels.get(level, ()):
                if use.doubt <= max_doubt and use.edge.source not in start_of:
                    new_callers.setdefault(use.edge.source, start_of[use.definition.id])
            start_of |= new_callers
            callers = sorted(
                graph.nodes(new_callers).values(), key=lambda node: (graph.files[node.file].path, node.line, node.id)
            )
            for use in _next_level(Uses(graph, callers, is_wanted), callers):
                deeper = Use(use.edge, use.definition, max(use.doubt, max_doubt), level + 1)
                levels.setdefault(level + 1, []).append(deeper)
                uses_by_start[start_of[use.definition.id]].append(deeper)
    return uses_by_start
