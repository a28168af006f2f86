"""`export`: a part of the graph, for other tools to draw."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.navigate.symbols import find_symbols, suggestions
from graphmind.operations.graph.output import Scope, destination, files_in, own_code, write
from graphmind.operations.palace.common import InPalace, require_stash
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, as_json, pluralize, truncation_lines
from graphmind.reports.diagrams import subgraph
from graphmind.reports.diagrams.formats import MARK, NOTATIONS, one_line
from graphmind.reports.diagrams.subgraph import Arc, Choice, Subgraph, Vertex
from graphmind.store.schema import POSSIBLE, RESOLVED, Node

if TYPE_CHECKING:
    from graphmind.reports.structure import Structure

_SUFFIXES = {".graphml": "graphml", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}
_SUFFIXES |= {".md": "markdown"}

EdgeKind = Literal["calls", "constructs", "references", "imports", "extends", "implements", "overrides"]
Level = Literal["subsystems", "files", "symbols"]


class Export(Request):
    symbols: Annotated[list[str], about("Draw what is around these symbols.", max_length=1000)] = []  # noqa: RUF012
    scope: Scope | None = None
    from_stash: Annotated[str, about("Draw the symbols in this stash.", min_length=1, max_length=200)] | None = None
    palace: InPalace | None = None
    level: Annotated[Level, about("What a node is. By default subsystems, or files for a scope.")] | None = None
    depth: Annotated[int, about("Steps from the symbols: 1 by default, 0 for a stash.", ge=0, le=100)] | None = None
    direction: Annotated[Literal["both", "in", "out"], about("What uses the symbols, or what they use.")] = "both"
    kinds: Annotated[list[EdgeKind], about("Only edges of these kinds.", "--kind")] = []  # noqa: RUF012
    resolution: Annotated[Literal["resolved", "possible", "any"], about("How certain an edge must be.")] = "resolved"
    everything: Annotated[bool, about("Include tests, examples, and vendored and generated code.")] = False
    out: (
        Annotated[str, about("Write it whole to this .graphml, .dot, .mmd or .md file.", "-o", min_length=1)] | None
    ) = None


class Written(Paged):
    path: str
    bytes: int
    nodes: int
    edges: int


class Exported(Paged):
    nodes: list[Vertex]
    edges: list[Arc]
    written: NotRequired[Written]  # In place of the nodes and edges.


def _render(notation: str, result: Exported) -> str:
    if written := result.get("written"):
        sizes = f"{pluralize(written['nodes'], 'node')} and {pluralize(written['edges'], 'edge')}"
        return one_line(f"wrote {written['path']}: {sizes}")
    return NOTATIONS[notation](
        result["nodes"], result["edges"], truncation_lines(result) if result["total"] else ["nothing to draw"]
    )


_FORMATS = {name: partial(_render, name) for name in NOTATIONS}


@operation(
    "graph.export",
    Export,
    command="export",
    positional=("symbols",),
    text=lambda result: [],
    formats={"text": _FORMATS["mermaid"], "llm": _FORMATS["mermaid"], "json": as_json, **_FORMATS},
    writes="out",
)
def export(context: Context, request: Export) -> Items[Exported]:
    """Print a part of the graph as Mermaid, DOT or GraphML, or write it to a file.

    Without arguments, the subsystems. With a scope, its files. With symbols or a stash, what is around them.
    """
    names_a_part = request.symbols or request.scope or request.from_stash or request.level
    if (request.tenant_id or request.project_id) and not names_a_part:
        # This is how memd's users back up, and a diagram in place of their notes would go unnoticed.
        raise UsageError("`export` draws the code, which has no tenant or project; for notes, run `memory export FILE`")
    path = destination(context, request.out, _SUFFIXES) if request.out else None
    if path and path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"the name of the file chooses its format, so it must end in one of {', '.join(_SUFFIXES)}")
    chosen = _subgraph(context, request)

    def build(start: int, stop: int) -> Exported:
        nodes, edges = chosen.page(start, stop)
        return {"nodes": nodes, "edges": edges}

    if path is None:
        return Items(len(chosen.parts), build)
    nodes, edges = chosen.page(0, len(chosen.parts))
    shown, size = write(context, path, NOTATIONS[_SUFFIXES[path.suffix.lower()]](nodes, edges, [MARK]) + "\n")
    written = Written(path=shown, bytes=size, nodes=len(nodes), edges=len(edges))
    return Items(0, lambda start, stop: {"nodes": [], "edges": [], "written": written}, exit_code=0)


def _subgraph(context: Context, request: Export) -> Subgraph:
    from graphmind.reports.structure import is_code, structure_of

    graph = context.graph
    structure = structure_of(context.index_manager, graph)
    resolutions = (RESOLVED, POSSIBLE) if request.resolution == "any" else (request.resolution,)
    choice = Choice(set(request.kinds or subgraph.EDGE_KINDS), resolutions)
    files = files_in(context, structure, request.scope)
    ids = {file.file for file in (filter(is_code, files) if request.everything else own_code(structure, files))}
    if request.symbols or request.from_stash:
        return _around(context, request, structure, choice, ids)
    level = request.level or ("files" if request.scope else "subsystems")
    links = subgraph.links_within(graph, ids, choice, symbols=level == "symbols")
    if level == "symbols":
        defined = [node.id for node in graph.rows(Node, "file", ids) if node.parent]
        return subgraph.of_symbols(graph, [*defined, *(end for link in links for end in link[:2])], [links], ())
    if level == "files":
        return subgraph.of_files(graph, ids, [links], ())
    return subgraph.of_subsystems(structure, ids, links)


def _around(context: Context, request: Export, structure: Structure, choice: Choice, files: set[int]) -> Subgraph:
    graph, seeds = context.graph, _seeds(context, request)
    depth = int(bool(request.symbols)) if request.depth is None else request.depth
    within = files | {node.file for node in seeds}
    ids, steps = subgraph.links_around(graph, seeds, within, choice, depth, request.direction)
    if request.level in (None, "symbols"):
        return subgraph.of_symbols(graph, ids, steps, [node.id for node in seeds])
    owners = {id_: node.file for id_, node in graph.nodes(ids).items()}
    links = subgraph.merged((link for step in steps for link in step), owners)
    if request.level == "files":
        return subgraph.of_files(graph, owners.values(), [links], [node.file for node in seeds])
    return subgraph.of_subsystems(structure, owners.values(), links)


def _seeds(context: Context, request: Export) -> Sequence[Node]:
    graph, seeds = context.graph, []
    for name in request.symbols:
        if not (found := find_symbols(graph, name, context.path)):
            near = suggestions(graph, name)
            raise UsageError(f"no definition of {name[:100]} is known" + f"; try {', '.join(near)}" * bool(near))
        seeds += found
    if request.from_stash:
        from graphmind.memory.anchors.nodes import node_at

        stash = require_stash(context, request.palace, request.from_stash)
        seeds += filter(None, (node_at(graph, location) for location in context.locator.locate_all(stash)))
    return list({node.id: node for node in seeds}.values())
