"""Chooses the subgraph that `export` draws: everything in a scope, or the neighbourhood of some symbols."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.base.errors import UsageError
from graphmind.index.context import CodeContext
from graphmind.navigate.symbols import find_symbols, suggestions
from graphmind.reports.diagrams import subgraph
from graphmind.reports.diagrams.subgraph import EdgeFilter, Subgraph
from graphmind.reports.scope import files_in_scope, product_code
from graphmind.reports.structure import is_code, structure_of
from graphmind.store.schema import Node


class SubgraphSelector:
    """Selects subgraphs among the files of a scope, such as a folder.

    Tests, examples and vendored code are left out unless `everything` is set.
    """

    def __init__(self, context: CodeContext, scope: str | None, edge_filter: EdgeFilter, *, everything: bool) -> None:
        self._graph, self._edge_filter = context.graph, edge_filter
        self._structure = structure_of(context.index_manager, context.graph)
        files = files_in_scope(context, self._structure, scope)
        code = filter(is_code, files) if everything else product_code(self._structure, files)
        self._files = {file.file for file in code}

    def whole_scope(self, level: str) -> Subgraph:
        """Returns the graph of the whole scope. `level` is "symbols", "files" or "subsystems"."""
        graph, files = self._graph, self._files
        links = subgraph.links_within(graph, files, self._edge_filter, symbols=level == "symbols")
        if level == "symbols":
            definitions = [node.id for node in graph.rows(Node, "file", files) if node.parent]
            ends = (end for link in links for end in link.ends)
            return subgraph.symbol_graph(graph, [*definitions, *ends], [links], ())
        if level == "files":
            return subgraph.file_graph(graph, files, [links], ())
        return subgraph.subsystem_graph(self._structure, files, links)

    def around(self, seeds: Sequence[Node], level: str, depth: int, direction: str) -> Subgraph:
        """Returns the subgraph within `depth` steps of the `seeds`, which are the symbols to start from."""
        graph = self._graph
        seeds = list({node.id: node for node in seeds}.values())
        files = self._files | {node.file for node in seeds}
        ids, links_by_step = subgraph.links_around(graph, seeds, files, self._edge_filter, depth, direction)
        if level == "symbols":
            return subgraph.symbol_graph(graph, ids, links_by_step, [node.id for node in seeds])
        file_of = {id_: node.file for id_, node in graph.nodes(ids).items()}
        links = subgraph.merge_links((link for step in links_by_step for link in step), file_of)
        if level == "files":
            return subgraph.file_graph(graph, file_of.values(), [links], [node.file for node in seeds])
        return subgraph.subsystem_graph(self._structure, file_of.values(), links)


def require_symbols(context: CodeContext, names: Sequence[str]) -> list[Node]:
    """Returns the definitions of some names. Raises an error if a name has no definition."""
    nodes = []
    for name in names:
        definitions = find_symbols(context.graph, name, context.path)
        if not definitions:
            similar = suggestions(context.graph, name)
            hint = f"; try {', '.join(similar)}" if similar else ""
            raise UsageError(f"no definition of {name[:100]} is known{hint}")
        nodes += definitions
    return nodes
