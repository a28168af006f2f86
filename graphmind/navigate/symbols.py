"""Finds the definitions that a user means by a name, a path or a location."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from graphmind.base.errors import UsageError
from graphmind.base.unicode import accent_forms, composed
from graphmind.index.roles import SOURCE
from graphmind.languages.registry import conventions_of
from graphmind.navigate.hierarchy import Hierarchy
from graphmind.navigate.ordering import file_order, sort_definitions
from graphmind.store.edge_kinds import CALL_KINDS, WRITTEN_CALL_KINDS
from graphmind.store.graph import Graph
from graphmind.store.schema import Edge, File, ImportRow, Node
from graphmind.syntax.facts import FUNCTION_KINDS

# A reader does not look at more suggestions than this.
MAX_SUGGESTIONS = 5
# A suggestion must be at least this similar to the name, on a scale on which 1 is equal.
_MIN_SIMILARITY = 0.6
# Names that contain the query are suggested only if the query is at least this long. Shorter text is in too many names.
_MIN_SUBSTRING_CHARS = 4
# Only this much of a name is compared, since the cost grows with its length.
_MAX_COMPARED_CHARS = 200
# To find the class in `a.b.Class.method`, only this many of the last parts are used. They are enough to tell classes
# apart, and the limit bounds the recursion.
_MAX_CLASS_PARTS = 7

_LOCATION = re.compile(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?:?")
_NAME_IN_FILE = re.compile(r"(.+?\.\w+)::?(\D.*)")
_SEPARATOR = re.compile(r"::|->|[.#\\/]")
_VARIABLE_KINDS = ("field", "variable")

NormalizePath = Callable[[str], str]
"""A function of this type turns a path as the user wrote it into the path that the index stores."""


def find_symbols(graph: Graph, query: str, normalize: NormalizePath) -> list[Node]:
    """Returns the definitions that a user means, with exact matches first, and source before tests.

    The query is tried as a location (`cart.py:12`), as a name in a file (`cart.py:total`), as a name, and as a path.
    """
    query = query.strip().strip("`").removesuffix("()") or query
    if not query.strip():
        raise UsageError("the name is empty")
    if location := _LOCATION.fullmatch(query):
        col = int(location[3]) if location[3] else None
        return _find_at_location(graph, require_file(graph, location[1], normalize), int(location[2]), col)
    name_in_file = _NAME_IN_FILE.fullmatch(query)
    if name_in_file and (files := find_files(graph, name_in_file[1], normalize)):
        ids = {file.file for file in files}
        return [node for node in _find_by_name(graph, name_in_file[2]) if node.file in ids]
    return _find_by_name(graph, query) or modules_of(graph, find_files(graph, query, normalize))


def find_symbols_across_repositories(graph: Graph, query: str, normalize: NormalizePath) -> list[Node]:
    """Returns the definitions that a name means in a question about uses, such as `callers`.

    If the question is limited to one repository, that repository's definitions come first. They are followed by the
    definitions that it uses from other repositories.
    """
    if not graph.folder:
        return find_symbols(graph, query, normalize)
    own: list[Node] = []
    with suppress(UsageError):
        own = find_symbols(graph, query, normalize)
    if own and _LOCATION.fullmatch(query.strip()):
        return own
    others = [node for node in find_symbols(graph.whole, query, normalize) if node.file not in graph.files]
    used_ids = {edge.target for edge in graph.rows(Edge, "target", [node.id for node in others])}
    own_and_used = own + [node for node in others if node.id in used_ids]
    return own_and_used or others


def find_files(graph: Graph, query: str, normalize: NormalizePath) -> list[File]:
    """Returns the file at a path or, if there is none, the files whose paths end with the query."""
    if file := graph.catalog.by_path.get(normalize(query)):
        return [file]
    ending = "/" + query.replace("\\", "/")
    if not ending.isascii():
        # Some file systems treat composed and decomposed accents as equal, and the index holds only one form.
        full_path, ending = composed(normalize(query)), composed(ending)
        paths = [(composed(path), file) for path, file in graph.catalog.by_path.items()]
        exact = [file for path, file in paths if path == full_path]
        return sorted(exact or (file for path, file in paths if path.endswith(ending)), key=file_order)
    return sorted((file for path, file in graph.catalog.by_path.items() if path.endswith(ending)), key=file_order)


def require_file(graph: Graph, query: str, normalize: NormalizePath) -> File:
    """Returns the one file that a path means, or raises an error that says why there is none."""
    files = find_files(graph, query, normalize)
    if not files:
        if find_files(graph.whole, query, normalize):
            raise UsageError(f"{query} is not in the repository {graph.folder}")
        exists = os.path.exists(graph.root / query)
        reason = "it is ignored, hidden or outside the workspace" if exists else "no such file"
        raise UsageError(f"{query} is not in the index: {reason}")
    if len(files) > 1:
        raise UsageError(f"{query} could be {len(files)} files, such as {files[0].path} and {files[1].path}")
    return files[0]


def modules_of(graph: Graph, files: Iterable[File]) -> list[Node]:
    nodes = graph.rows(Node, "file", [file.file for file in files])
    return sort_definitions(graph, [node for node in nodes if not node.parent])


def enclosing(nodes: Iterable[Node], line: int) -> Node | None:
    """Returns the innermost of one file's definitions that holds a line. That may be the module."""
    enclosing_nodes = (node for node in nodes if node.line_start <= line <= node.line_end)
    return min(
        enclosing_nodes,
        key=lambda node: (not node.parent, node.line_end - node.line_start, -node.line, node.col),
        default=None,
    )


def symbol_at(nodes: Iterable[Node], line: int) -> Node | None:
    """Returns the definition that a line belongs to, or None for a line of top-level code."""
    enclosing_nodes = [node for node in nodes if node.parent and node.line_start <= line <= node.line_end]
    # A field that a method assigns belongs to the class, but the line belongs to the method.
    if any(node.kind in (*FUNCTION_KINDS, "property") for node in enclosing_nodes):
        enclosing_nodes = [node for node in enclosing_nodes if node.kind not in _VARIABLE_KINDS]
    return enclosing(enclosing_nodes, line)


def _find_at_location(graph: Graph, file: File, line: int, col: int | None) -> list[Node]:
    """Returns the definitions that the name at a column refers to.

    Without such a name, it returns the first definition on the line, or else the definition that encloses the line.
    """
    if not 1 <= line <= max(file.lines, 1):
        raise UsageError(f"{file.path} has no line {line}: its lines are 1 to {file.lines}")
    nodes = graph.rows(Node, "file", [file.file])
    defined = sorted((node for node in nodes if node.line == line and node.parent), key=lambda node: node.col)
    if col is not None:
        if named := [node for node in defined if node.col <= col < node.col + len(node.name)]:
            return named
        if edges := _edges_at(graph, file, line, col):
            return sort_definitions(graph, graph.nodes(edge.target for edge in edges).values())
    if defined:
        return defined[:1]
    owner = enclosing([node for node in nodes if node.kind not in _VARIABLE_KINDS or node.line != line], line)
    return [owner] if owner else []


def _edges_at(graph: Graph, file: File, line: int, col: int) -> list[Edge]:
    """Returns the edges of the name at a column, without implied calls such as a class's call of its constructor."""
    on_line = [edge for edge in graph.rows(Edge, "file", [file.file]) if edge.line == line]
    edges = [edge for edge in on_line if edge.col <= col < edge.col + len(edge.name)]
    written_calls = [edge for edge in edges if edge.kind in WRITTEN_CALL_KINDS]
    return written_calls or [edge for edge in edges if edge.kind not in CALL_KINDS]


def _split_name(query: str) -> list[str]:
    return [part for part in _SEPARATOR.split(query) if part.strip()] or [query]


def _find_by_name(graph: Graph, query: str) -> list[Node]:
    """Returns the definitions of a name, trying each Unicode form of its accents. The query's own form comes first."""
    nodes = (node for spelling in accent_forms(query) for node in _find_by_spelling(graph, spelling))
    return list({node.id: node for node in nodes}.values())


def _find_by_spelling(graph: Graph, query: str) -> list[Node]:
    parts = _split_name(query)
    dotted, last = ".".join(parts), parts[-1]
    namesakes = graph.rows(Node, "name", [query, last, last.lstrip("$@") or last])
    # A prototype is dropped if the function has a body too. Calls resolve to the body, so the prototype looks unused.
    with_body = {node.label for node in namesakes if node.kind in FUNCTION_KINDS}
    namesakes = [node for node in namesakes if node.kind != "prototype" or node.label not in with_body]
    if len(parts) == 1:
        return _find_unqualified(graph, last, namesakes)

    def is_exact(node: Node) -> bool:
        return dotted in (node.qualified_name, node.label) or node.name == query

    matches = [node for node in namesakes if is_exact(node) or node.qualified_name.endswith("." + dotted)]
    matches = matches or _find_inherited(graph, parts, namesakes)
    # A name can be imported from a package that only re-exports it, as `django.db.models.Model` is.
    matches = matches or [node for node in namesakes if _has_parts_in_order(graph, node, parts)]
    return sort_definitions(graph, matches, is_exact)


def _find_unqualified(graph: Graph, name: str, namesakes: list[Node]) -> list[Node]:
    """Chooses among the definitions of a bare name. If there are none, the name may be an alias in an import."""
    if not namesakes:
        aliases = graph.rows(ImportRow, "alias", [name])
        return sort_definitions(graph, graph.nodes(row.bound for row in aliases).values())

    def is_preferred(node: Node) -> bool:
        # Test modules and headings are often named after a function, and the user means the function.
        is_definition = bool(node.parent) and node.kind != "heading"
        return is_definition or (node.qualified_name == name and graph.files[node.file].role == SOURCE)

    return sort_definitions(graph, list(filter(is_preferred, namesakes)) or namesakes)


def _has_parts_in_order(graph: Graph, node: Node, parts: Sequence[str]) -> bool:
    """Says whether the parts occur, in order, in the definition's path followed by its qualified name."""
    folders = graph.files[node.file].path.replace("-", "_").split("/")[:-1]
    remaining = iter([graph.root.name, *folders, *_split_name(node.qualified_name)])
    # People write `self.save` for a method, or copy an import's path with a word such as `crate`.
    ignored = {"self", *conventions_of(graph.files[node.file].family).import_path_words}
    return all(part in remaining for part in parts if part not in ignored)


def _find_inherited(graph: Graph, parts: Sequence[str], namesakes: Sequence[Node]) -> list[Node]:
    """Returns the members that a name such as `Subclass.method` means when a base class defines them."""
    if not namesakes:
        return []
    hierarchy, inherited = Hierarchy(graph), dict[int, Node]()
    for class_ in _find_by_name(graph, ".".join(parts[:-1][-_MAX_CLASS_PARTS:])):
        if class_.kind in FUNCTION_KINDS:
            continue
        for ancestor in hierarchy.ancestors(class_.id):
            if members := {node.id: node for node in namesakes if node.parent == ancestor}:
                inherited |= members
                break
    return list(inherited.values())


def suggestions(graph: Graph, query: str) -> list[str]:
    """Returns a few names that are similar to one that was not found."""
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    if _LOCATION.fullmatch(query):
        return []
    parts = _split_name(composed(query[:_MAX_COMPARED_CHARS]))
    last, names = parts[-1], sorted(graph.distinct(Node, "name"))
    scored = process.extract(
        last, names, scorer=OSA.normalized_similarity, processor=str.lower, score_cutoff=_MIN_SIMILARITY
    )
    similar = [name for name, _, _ in scored]
    if len(last) >= _MIN_SUBSTRING_CHARS:
        similar += sorted((name for name in names if last.lower() in name.lower()), key=len)[:MAX_SUGGESTIONS]
    if len(parts) > 1:
        nodes = sort_definitions(graph, graph.rows(Node, "name", similar))
        labels = list(dict.fromkeys(".".join(node.qualified_name.split(".")[-len(parts) :]) for node in nodes))
        scored = process.extract(".".join(parts), labels, scorer=fuzz.ratio, processor=str.lower)
        similar = [label for label, _, _ in scored]
    return list(dict.fromkeys(similar))[:MAX_SUGGESTIONS]
