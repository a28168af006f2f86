"""From a symbol as someone wrote it to the definitions that it means."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from graphmind.base.errors import UsageError
from graphmind.base.unicode import accent_forms, composed
from graphmind.index.roles import ROLE_ORDER, SOURCE
from graphmind.navigate.hierarchy import ancestors
from graphmind.store.graph import Graph
from graphmind.store.schema import Edge, File, ImportRow, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS

MAX_SUGGESTIONS = 5

_LOCATION = re.compile(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?:?")
_IN_FILE = re.compile(r"(.+?\.\w+)::?(\D.*)")
_SEPARATOR = re.compile(r"::|->|[.#\\/]")
_KIND_ORDER = {
    **dict.fromkeys((*CLASS_KINDS, *FUNCTION_KINDS, "property", "type"), 0),
    "module": 2,
    "prototype": 3,
    "heading": 4,
}

Locate = Callable[[str], str]
"""Turns a path as written into the index's spelling."""


def find_symbols(graph: Graph, written: str, locate: Locate) -> list[Node]:
    """The best reading that finds anything wins. Exact matches come first, and source before tests."""
    written = written.strip().strip("`").removesuffix("()") or written
    if not written.strip():
        raise UsageError("the name is empty")
    if location := _LOCATION.fullmatch(written):
        line, col = int(location[2]), location[3] and int(location[3])
        return _at(graph, require_file(graph, location[1], locate), line, col)
    in_file = _IN_FILE.fullmatch(written)
    if in_file and (files := find_files(graph, in_file[1], locate)):
        ids = {file.file for file in files}
        return [node for node in _named(graph, in_file[2]) if node.file in ids]
    return _named(graph, written) or modules_of(graph, find_files(graph, written, locate))


def find_used(graph: Graph, written: str, locate: Locate) -> list[Node]:
    """For a question about uses. A repository also uses its siblings' definitions, which come after its own."""
    if not graph.folder:
        return find_symbols(graph, written, locate)
    own: list[Node] = []
    with suppress(UsageError):
        own = find_symbols(graph, written, locate)
    if own and _LOCATION.fullmatch(written.strip()):
        return own
    others = [node for node in find_symbols(graph.whole, written, locate) if node.file not in graph.files]
    used = {edge.target for edge in graph.rows(Edge, "target", [node.id for node in others])}
    return own + [node for node in others if node.id in used] or others


def find_files(graph: Graph, written: str, locate: Locate) -> list[File]:
    """The file at a path or, failing that, those whose paths end with it."""
    if file := graph.catalog.by_path.get(locate(written)):
        return [file]
    ending = "/" + written.replace("\\", "/")
    if not ending.isascii():
        # Where the file system takes either form of an accent for the other, the index holds only one.
        whole, ending = composed(locate(written)), composed(ending)
        paths = [(composed(path), file) for path, file in graph.catalog.by_path.items()]
        exact = [file for path, file in paths if path == whole]
        return sorted(exact or (file for path, file in paths if path.endswith(ending)), key=file_order)
    return sorted((file for path, file in graph.catalog.by_path.items() if path.endswith(ending)), key=file_order)


def require_file(graph: Graph, written: str, locate: Locate) -> File:
    files = find_files(graph, written, locate)
    if not files:
        why = (
            "it is ignored, hidden or outside the workspace" if os.path.exists(graph.root / written) else "no such file"
        )
        if find_files(graph.whole, written, locate):
            raise UsageError(f"{written} is not in the repository {graph.folder}")
        raise UsageError(f"{written} is not in the index: {why}")
    if len(files) > 1:
        raise UsageError(f"{written} could be {len(files)} files, such as {files[0].path} and {files[1].path}")
    return files[0]


def modules_of(graph: Graph, files: Iterable[File]) -> list[Node]:
    return ordered(graph, [node for node in graph.rows(Node, "file", [it.file for it in files]) if not node.parent])


def file_order(file: File) -> tuple[int, str]:
    return ROLE_ORDER[file.role], file.path


def ordered(graph: Graph, nodes: Iterable[Node], exact: Callable[[Node], int] = lambda node: 0) -> list[Node]:
    def order(node: Node) -> tuple[object, ...]:
        file = graph.files[node.file]
        kind = _KIND_ORDER.get(node.kind, 1)
        return -exact(node), ROLE_ORDER[file.role], kind, -round(node.rank, 2), file.path, node.line, node.col

    return sorted(nodes, key=order)


def enclosing(nodes: Iterable[Node], line: int) -> Node | None:
    """The innermost of one file's definitions that holds a line."""
    around = (node for node in nodes if node.line_start <= line <= node.line_end)
    return min(around, key=lambda it: (not it.parent, it.line_end - it.line_start, -it.line, it.col), default=None)


def symbol_at(nodes: Iterable[Node], line: int) -> Node | None:
    """The definition that a line belongs to, if it is in any but the file itself."""
    around = [node for node in nodes if node.parent and node.line_start <= line <= node.line_end]
    # A field that a method assigns belongs to the class, but the line belongs to the method.
    if any(node.kind in (*FUNCTION_KINDS, "property") for node in around):
        around = [node for node in around if node.kind not in ("field", "variable")]
    return enclosing(around, line)


def _at(graph: Graph, file: File, line: int, col: int | str | None) -> list[Node]:
    """With a column, whatever is named there. Otherwise what is defined on the line, or else around it."""
    if not 1 <= line <= max(file.lines, 1):
        raise UsageError(f"{file.path} has no line {line}: its lines are 1 to {file.lines}")
    nodes = graph.rows(Node, "file", [file.file])
    defined = sorted((node for node in nodes if node.line == line and node.parent), key=lambda node: node.col)
    if isinstance(col, int):
        if named := [node for node in defined if node.col <= col < node.col + len(node.name)]:
            return named
        edges = [edge for edge in graph.rows(Edge, "file", [file.file]) if edge.line == line]
        if uses := [it for it in edges if it.col <= col < it.col + len(it.name) and it.kind != "constructs"]:
            uses = [edge for edge in uses if edge.kind == "calls"] or uses
            return ordered(graph, graph.nodes(edge.target for edge in uses).values())
    around = enclosing([node for node in nodes if node.kind not in ("field", "variable") or node.line != line], line)
    return defined[:1] or ([around] if around else [])


def parts_of(written: str) -> list[str]:
    return [part for part in _SEPARATOR.split(written) if part.strip()] or [written]


def _named(graph: Graph, written: str) -> list[Node]:
    """With its accents in either form. Those as written come first."""
    return list({node.id: node for form in accent_forms(written) for node in _spelt(graph, form)}.values())


def _spelt(graph: Graph, written: str) -> list[Node]:
    parts = parts_of(written)
    dotted, last = ".".join(parts), parts[-1]
    namesakes = graph.rows(Node, "name", [written, last, last.lstrip("$@") or last])
    # Calls lead to a function's body, so its prototype would only ever look unused.
    bodies = {node.label for node in namesakes if node.kind in FUNCTION_KINDS}
    namesakes = [node for node in namesakes if node.kind != "prototype" or node.label not in bodies]
    if len(parts) == 1:
        # A folder of tests is often named for the function that it tests.
        namesakes = [
            node
            for node in namesakes
            if (node.parent and node.kind != "heading")
            or (node.qualified_name == last and graph.files[node.file].role == SOURCE)
        ] or namesakes
        aliased = () if namesakes else graph.rows(ImportRow, "alias", [last])
        return ordered(graph, namesakes or graph.nodes(row.bound for row in aliased).values())

    def exact(node: Node) -> bool:
        return dotted in (node.qualified_name, node.label) or node.name == written

    matches = [node for node in namesakes if exact(node) or node.qualified_name.endswith("." + dotted)]
    # A name can be imported from a package that only passes it on, as `django.db.models.Model` is.
    found = matches or _inherited(graph, parts, namesakes) or [it for it in namesakes if _spells(graph, it, parts)]
    return ordered(graph, found, exact)


def _spells(graph: Graph, node: Node, parts: Sequence[str]) -> bool:
    """Whether the parts occur, in order, in the definition's path or its qualified name."""
    folders = graph.files[node.file].path.replace("-", "_").split("/")[:-1]
    whole = iter([graph.root.name, *folders, *parts_of(node.qualified_name)])
    return all(part in whole for part in parts if part not in ("crate", "self"))


def _inherited(graph: Graph, parts: Sequence[str], namesakes: Sequence[Node]) -> list[Node]:
    found: dict[int, Node] = {}
    # Only the last few parts can still tell classes apart.
    for class_ in _named(graph, ".".join(parts[-8:-1])) if namesakes else ():
        for ancestor in ancestors(graph, class_.id) if class_.kind not in FUNCTION_KINDS else ():
            if members := {node.id: node for node in namesakes if node.parent == ancestor}:
                found |= members
                break
    return list(found.values())


def suggestions(graph: Graph, written: str) -> list[str]:
    """Names near one that was not found."""
    from rapidfuzz import fuzz, process
    from rapidfuzz.distance import OSA

    if _LOCATION.fullmatch(written):
        return []
    parts = parts_of(composed(written[:200]))
    names = sorted(graph.distinct(Node, "name"))
    near = process.extract(parts[-1], names, scorer=OSA.normalized_similarity, processor=str.lower, score_cutoff=0.6)
    longer = [name for name in names if parts[-1].lower() in name.lower()] if len(parts[-1]) > 3 else []
    close = [name for name, _, _ in near] + sorted(longer, key=len)[:MAX_SUGGESTIONS]
    if len(parts) > 1:
        nodes = ordered(graph, graph.rows(Node, "name", close))
        labels = list(dict.fromkeys(".".join(node.qualified_name.split(".")[-len(parts) :]) for node in nodes))
        close = [
            label for label, _, _ in process.extract(".".join(parts), labels, scorer=fuzz.ratio, processor=str.lower)
        ]
    return list(dict.fromkeys(close))[:MAX_SUGGESTIONS]
