"""Who imports a module."""

from __future__ import annotations

from graphmind.navigate.symbols import Locate, file_order, find_files, find_symbols, modules_of
from graphmind.store.graph import Graph
from graphmind.store.schema import ImportRow, Node
from graphmind.syntax.facts import SCOPE_KINDS

_SEPARATORS = (".", "/", "::", "\\")


def importers_of(graph: Graph, written: str, locate: Locate) -> list[tuple[str, ImportRow]]:
    """The imports of a module, a folder, a package or one name, each with what it was found as.

    Imports of the module itself come before those of the modules inside it.
    """
    inner = tuple(written + separator for separator in _SEPARATORS)
    spellings = [it for it in graph.distinct(ImportRow, "module") if it == written or it.startswith(inner)]
    spelled = graph.rows(ImportRow, "module", spellings)
    targets = _targets(graph.whole, written, locate, exact_only=any(not row.source for row in spelled))
    rows = {*spelled, *graph.rows(ImportRow, "source", targets), *graph.rows(ImportRow, "bound", targets)}
    sources = graph.nodes(row.source for row in rows)
    places = {id_: place for place, id_ in enumerate(targets)}

    def found_as(row: ImportRow) -> tuple[int, str]:
        if node := targets.get(row.bound) or targets.get(row.source):
            path = graph.files[node.file].path
            return places[node.id], f"{node.label} {path}:{node.line}" if node.parent else path
        name = graph.files[sources[row.source].file].path if row.source in sources else row.module
        return -1 if row.module == written else len(places), name

    found = [(found_as(row), file_order(graph.files[row.file]), row[1:], row) for row in rows]
    return [(name, row) for (_, name), _, _, row in sorted(found)]


def _targets(graph: Graph, written: str, locate: Locate, *, exact_only: bool) -> dict[int, Node]:
    """With `exact_only`: `json` means the library that is imported by that name, not some `formats/json.py`."""
    folder = locate(written) + "/"
    inside = [file for path, file in graph.catalog.by_path.items() if path.startswith(folder) and file.language]
    nodes = modules_of(graph, find_files(graph, written, locate)) or find_symbols(graph, written, locate)
    nodes = [node for node in nodes if node.kind in SCOPE_KINDS] or ([] if inside else nodes)
    exact = [node for node in nodes if written in (node.qualified_name, graph.files[node.file].path)]
    return {node.id: node for node in (*(exact if exact or exact_only else nodes), *modules_of(graph, inside))}
