"""Finds the files that import a module, or what a file imports, and builds and prints the answer of `imports`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TypedDict

from graphmind.navigate.lookup import or_empty_message
from graphmind.navigate.ordering import file_order
from graphmind.navigate.symbols import NormalizePath, find_files, find_symbols, modules_of, require_file
from graphmind.render.budget import Items, Paged
from graphmind.store.graph import Graph
from graphmind.store.schema import ImportRow, Node
from graphmind.syntax.facts import SCOPE_KINDS

_SEPARATORS = (".", "/", "::", "\\")


class Import(TypedDict):
    importing_file: str
    import_line: int
    module: str  # This is the module's name as it is spelled in the import.
    name: str | None
    alias: str | None
    target: str  # This is the imported file or definition. If that is not in the workspace, it repeats `module`.


class Imports(Paged):
    imports: list[Import]


def list_file_imports(graph: Graph, path: str, normalize: NormalizePath) -> Items[Imports]:
    """Lists what one file imports."""
    rows = sorted(graph.rows(ImportRow, "file", [require_file(graph, path, normalize).file]))
    paths = _source_paths(graph, rows)
    return _items(graph, [(paths.get(row.source, row.module), row) for row in rows])


def list_importers(graph: Graph, query: str, normalize: NormalizePath) -> Items[Imports]:
    """Lists the imports of a module, a folder, a package or one name.

    Imports of the module itself come before those of the modules inside it.
    """
    prefixes = tuple(query + separator for separator in _SEPARATORS)
    modules = [name for name in graph.distinct(ImportRow, "module") if name == query or name.startswith(prefixes)]
    by_spelling = graph.rows(ImportRow, "module", modules)
    names_a_library = any(not row.source for row in by_spelling)
    targets = _find_targets(graph.whole, query, normalize, exact_only=names_a_library)
    # An import's `source` is the module that it imports from, and `bound` is the definition that it imports.
    rows = list({*by_spelling, *graph.rows(ImportRow, "source", targets), *graph.rows(ImportRow, "bound", targets)})
    paths = _source_paths(graph, rows)
    positions = {id_: position for position, id_ in enumerate(targets)}

    def heading(row: ImportRow) -> tuple[int, str]:
        """Returns the sort position and the text of the heading under which an import is listed."""
        if node := targets.get(row.bound) or targets.get(row.source):
            path = graph.files[node.file].path
            return positions[node.id], f"{node.label} {path}:{node.line}" if node.parent else path
        position = -1 if row.module == query else len(positions)
        return position, paths.get(row.source, row.module)

    ordered = sorted((heading(row), file_order(graph.files[row.file]), row) for row in rows)
    return _items(graph, [(target, row) for (_, target), _, row in ordered])


def _source_paths(graph: Graph, rows: Sequence[ImportRow]) -> dict[int, str]:
    return {id_: graph.files[node.file].path for id_, node in graph.nodes(row.source for row in rows).items()}


def _find_targets(graph: Graph, query: str, normalize: NormalizePath, *, exact_only: bool) -> dict[int, Node]:
    """Returns the modules or definitions that a name means, by id.

    With `exact_only`, the name must be a whole qualified name or path. Then a query for the library `log` does not
    also find the workspace's module `tools/log`.
    """
    folder = normalize(query) + "/"
    in_folder = [file for path, file in graph.catalog.by_path.items() if path.startswith(folder) and file.language]
    nodes = modules_of(graph, find_files(graph, query, normalize)) or find_symbols(graph, query, normalize)
    scopes = [node for node in nodes if node.kind in SCOPE_KINDS]
    if scopes or in_folder:
        nodes = scopes
    exact = [node for node in nodes if query in (node.qualified_name, graph.files[node.file].path)]
    if exact or exact_only:
        nodes = exact
    return {node.id: node for node in (*nodes, *modules_of(graph, in_folder))}


def _items(graph: Graph, rows: Sequence[tuple[str, ImportRow]]) -> Items[Imports]:
    def describe(target: str, row: ImportRow) -> Import:
        return {
            "importing_file": graph.files[row.file].path,
            "import_line": row.line,
            "module": row.module,
            "name": row.name or None,
            "alias": row.alias or None,
            "target": target,
        }

    return Items(len(rows), lambda start, stop: {"imports": [describe(*pair) for pair in rows[start:stop]]})


def imports_text(result: Imports) -> list[str]:
    lines = []
    for target, imports in groupby(result["imports"], lambda row: row["target"]):
        lines.append(f"{target} is imported by")
        for (path, line), rows in groupby(imports, lambda row: (row["importing_file"], row["import_line"])):
            lines.append(f" {path}:{line} {', '.join(filter(None, map(_imported_name, rows)))}".rstrip())
    return or_empty_message(lines, result, "no imports")


def _imported_name(row: Import) -> str:
    alias = f" as {row['alias']}" if row["alias"] else ""
    return f"{row['name'] or ''}{alias}".strip()
