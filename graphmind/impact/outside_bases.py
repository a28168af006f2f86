"""Finds a class's base classes from outside the workspace. Their unindexed code may call the class's methods."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from graphmind.languages.conventions import last_name
from graphmind.languages.registry import conventions_of
from graphmind.store.edge_kinds import INHERITANCE_KINDS, kinds_in_sql
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import EXTERNAL

if TYPE_CHECKING:
    from graphmind.store.graph import Graph
    from graphmind.store.schema import Node

# A base that could not be resolved at all counts as outside too.
_OUTSIDE_BASES = f"""
WITH bases AS (FROM graph.raw.edges WHERE kind IN {kinds_in_sql(INHERITANCE_KINDS)})
SELECT source, name, external_name FROM bases b
WHERE target = 0 AND (
    resolution = '{EXTERNAL}'
    OR NOT EXISTS (FROM bases o WHERE o.source = b.source AND o.line = b.line AND o.col = b.col AND o.target <> 0)
)
ORDER BY source, line, col, name, external_name
"""


class OutsideBases:
    """Lists a class's direct bases from outside the workspace. It does not look at the class's ancestors."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph.whole

    @cached_property
    def _names_by_class(self) -> dict[int, list[str]]:
        names = defaultdict(list)
        for class_id, name, qualified in self._graph.query(_OUTSIDE_BASES):
            # Where a language ignores letter case, the qualified name is in lower case. This restores the written case.
            if qualified.lower().endswith(name.lower()):
                qualified = qualified[: len(qualified) - len(name)] + name
            names[class_id].append(qualified or name)
        return dict(names)

    def names(self, class_id: int) -> list[str]:
        """Returns the names of a class's outside bases, qualified where the code shows where they come from."""
        return self._names_by_class.get(class_id, [])

    def bases_that_may_use(self, class_: Node) -> list[str]:
        """Returns the outside bases that may use the class, by calling its methods or by listing their subclasses."""
        passive = conventions_of(self._graph.files[class_.file].family).passive_bases
        names = [name for name in self.names(class_.id) if not passive.fullmatch(last_name(name))]
        if class_.flags & NodeFlag.HAS_COMPUTED_BASE:
            names.append("a computed base")
        return names
