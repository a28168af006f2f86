"""Finds the callers of some definitions, then the callers of those callers, and so on, for `callers --depth`.

In code such as the visitor pattern, each of n calls may reach each of n methods, which makes n * n uses. So uses are
counted first, and are listed only when a page shows them. A call is also not repeated for every method it may reach.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from graphmind.navigate.uses import DefinitionUses, Doubt, EdgeFilter, IndirectUses, Use, Uses, sort_uses
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

# If a name has up to this many definitions, each is traced separately. If it has more, they are traced together,
# because they mostly have the same callers.
MAX_SEPARATE_CHAINS = 20
# One call through a base class, or matched only by name, may reach many definitions at one depth. The call is listed
# for only this many of them.
MAX_REPEATS = 5


class UseChain:
    """Holds the uses of one definition, and the deeper uses: those of its callers, of their callers, and so on."""

    def __init__(self, graph: Graph, own_uses: DefinitionUses, deeper: Sequence[Use]) -> None:
        self._graph, self._own_uses = graph, own_uses
        self._deeper = [use for use in deeper if use.edge.file in graph.files]
        self.counts = own_uses.counts() + Counter(use.doubt for use in self._deeper)

    @cached_property
    def uses(self) -> list[Use]:
        """Lists all the uses, the surest first."""
        return sort_uses(self._graph, self._own_uses.node, self._own_uses.to_list() + self._deeper)


def trace_uses(graph: Graph, nodes: Sequence[Node], is_wanted: EdgeFilter, depth: int) -> tuple[list[UseChain], int]:
    """Returns each definition's uses up to a depth.

    It also returns the number of unsettled uses, which have the name of one of the definitions but no known target.
    """
    uses = Uses(graph, nodes, is_wanted)
    deeper: dict[int, list[Use]] = {}
    if depth > 1:
        # A chain of calls may pass through another repository before it reaches the repository asked about.
        all_uses = uses if graph.whole is graph else Uses(graph.whole, nodes, is_wanted)
        groups = [[node] for node in nodes] if len(nodes) <= MAX_SEPARATE_CHAINS else [list(nodes)]
        for starts in groups:
            deeper |= _find_deeper_uses(graph.whole, starts, list(_uses_of_all(all_uses, starts)), is_wanted, depth)
    chains = [UseChain(graph, uses.find(node), deeper.get(node.id, ())) for node in nodes]
    return chains, uses.count_unsettled(nodes, graph.files)


def _uses_of_all(uses: Uses, nodes: Sequence[Node]) -> Iterator[Use]:
    """Yields the uses of some definitions. A use that several of them share is yielded at most `MAX_REPEATS` times."""
    repeats: Counter[IndirectUses] = Counter()
    for node in nodes:
        node_uses = uses.find(node)
        repeats[node_uses.indirect] += 1
        yield from node_uses.to_list() if repeats[node_uses.indirect] <= MAX_REPEATS else node_uses.direct.values()


def _find_deeper_uses(
    graph: Graph, starts: Sequence[Node], first_level: list[Use], is_wanted: EdgeFilter, depth: int
) -> dict[int, list[Use]]:
    """Returns the uses past the first level, grouped by the id of the definition in `starts` that they lead to.

    Certain calls are followed first. A caller is therefore marked as possible only if no certain chain reaches it.
    """
    uses_by_start: dict[int, list[Use]] = defaultdict(list)
    levels = {1: first_level}
    start_of = {node.id: node.id for node in starts}
    # A use that is matched only by name is never followed, because it is too uncertain.
    for max_doubt in (Doubt.NONE, Doubt.POSSIBLE_CHAIN):
        for level in range(1, depth):
            new_callers: dict[int, int] = {}
            for use in levels.get(level, ()):
                if use.doubt <= max_doubt and use.edge.source not in start_of:
                    new_callers.setdefault(use.edge.source, start_of[use.definition.id])
            start_of |= new_callers
            callers = sorted(
                graph.nodes(new_callers).values(), key=lambda node: (graph.files[node.file].path, node.line, node.id)
            )
            for use in _uses_of_all(Uses(graph, callers, is_wanted), callers):
                deeper = Use(use.edge, use.definition, max(use.doubt, max_doubt), level + 1)
                levels.setdefault(level + 1, []).append(deeper)
                uses_by_start[start_of[use.definition.id]].append(deeper)
    return uses_by_start
