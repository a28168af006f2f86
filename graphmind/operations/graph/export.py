"""Declares `export`, which prints or writes a part of the graph for other tools to draw."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, NotRequired

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.palace.stashes import require_stash
from graphmind.operations.graph.arguments import Scope
from graphmind.operations.palace.arguments import PalaceName
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, as_json, pluralize, truncation_lines
from graphmind.reports.diagrams.formats import GENERATED_MARK, NOTATION_BY_SUFFIX, NOTATIONS, Arc, Vertex, safe_line
from graphmind.reports.diagrams.output import output_path, write_output
from graphmind.store.edge_kinds import EDGE_KINDS
from graphmind.store.schema import POSSIBLE, RESOLVED

if TYPE_CHECKING:
    from graphmind.reports.diagrams.subgraph import Subgraph

    EdgeKind = str
else:
    # A type checker cannot read a `Literal` that is computed.
    EdgeKind = Literal[*EDGE_KINDS]
Level = Literal["subsystems", "files", "symbols"]


class ExportRequest(Request):
    symbols: Annotated[list[str], about("Draw what is around these symbols.", max_length=1000)] = []  # noqa: RUF012
    scope: Scope | None = None
    from_stash: (
        Annotated[str, about("Draw the symbols in this stash (a saved result).", min_length=1, max_length=200)] | None
    ) = None
    palace: PalaceName | None = None
    level: Annotated[Level, about("What a node is. By default subsystems, or files for a scope.")] | None = None
    depth: Annotated[int, about("How many edges to follow: by default 1, or 0 for a stash.", ge=0, le=100)] | None = (
        None
    )
    direction: Annotated[
        Literal["both", "in", "out"], about("in draws what uses the symbols, and out what they use.")
    ] = "both"
    kinds: Annotated[list[EdgeKind], about("Only edges of these kinds.", "--kind")] = []  # noqa: RUF012
    resolution: Annotated[Literal["resolved", "possible", "any"], about("How certain an edge must be.")] = "resolved"
    everything: Annotated[bool, about("Include tests, examples, and vendored and generated code.")] = False
    out: (
        Annotated[str, about("Write the whole graph to this .graphml, .dot, .mmd or .md file.", "-o", min_length=1)]
        | None
    ) = None


class WrittenFile(Paged):
    path: str
    bytes: int
    nodes: int
    edges: int


class ExportResult(Paged):
    nodes: list[Vertex]
    edges: list[Arc]
    written: NotRequired[WrittenFile]  # When a file is written, `nodes` and `edges` are empty.


def _render(notation: str, result: ExportResult) -> str:
    if written := result.get("written"):
        sizes = f"{pluralize(written['nodes'], 'node')} and {pluralize(written['edges'], 'edge')}"
        return safe_line(f"wrote {written['path']}: {sizes}")
    comments = truncation_lines(result) if result["total"] else ["nothing to draw"]
    return NOTATIONS[notation](result["nodes"], result["edges"], comments)


_FORMATS = {name: partial(_render, name) for name in NOTATIONS}


@operation(
    "graph.export",
    ExportRequest,
    command="export",
    positional=("symbols",),
    text=lambda result: [],
    formats={"text": _FORMATS["mermaid"], "llm": _FORMATS["mermaid"], "json": as_json, **_FORMATS},
    writes="out",
)
def export(context: Context, request: ExportRequest) -> Items[ExportResult]:
    """Print a part of the graph as Mermaid, DOT or GraphML, or write it to a file.

    By default it draws the subsystems. It can also draw the files of a scope, or what is around symbols or a stash.
    """
    selects_code = request.symbols or request.scope or request.from_stash or request.level
    if (request.tenant_id or request.project_id) and not selects_code:
        # In the memory tool memd, `export` with a tenant or project backs up notes. Its users might not notice that
        # they got a diagram instead of a backup.
        raise UsageError("`export` draws the code, which has no tenant or project; for notes, run `memory export FILE`")
    path = output_path(context, request.out, NOTATION_BY_SUFFIX) if request.out else None
    if path and path.suffix.lower() not in NOTATION_BY_SUFFIX:
        suffixes = ", ".join(NOTATION_BY_SUFFIX)
        raise UsageError(f"the name of the file chooses its format, so it must end in one of {suffixes}")
    subgraph = _select_subgraph(context, request)

    def build(start: int, stop: int) -> ExportResult:
        nodes, edges = subgraph.page(start, stop)
        return {"nodes": nodes, "edges": edges}

    if path is None:
        return Items(len(subgraph.elements), build)
    nodes, edges = subgraph.page(0, len(subgraph.elements))
    notation = NOTATIONS[NOTATION_BY_SUFFIX[path.suffix.lower()]]
    shown_path, size = write_output(context, path, notation(nodes, edges, [GENERATED_MARK]) + "\n")
    written = WrittenFile(path=shown_path, bytes=size, nodes=len(nodes), edges=len(edges))
    return Items(0, lambda start, stop: {"nodes": [], "edges": [], "written": written}, exit_code=0)


def _select_subgraph(context: Context, request: ExportRequest) -> Subgraph:
    from graphmind.memory.anchors.nodes import node_at
    from graphmind.reports.diagrams.selection import SubgraphSelector, require_symbols
    from graphmind.reports.diagrams.subgraph import EdgeFilter

    resolutions = (RESOLVED, POSSIBLE) if request.resolution == "any" else (request.resolution,)
    edge_filter = EdgeFilter(set(request.kinds or EDGE_KINDS), resolutions)
    selector = SubgraphSelector(context, request.scope, edge_filter, everything=request.everything)
    if not request.symbols and not request.from_stash:
        return selector.whole_scope(request.level or ("files" if request.scope else "subsystems"))
    seeds = require_symbols(context, request.symbols)
    if request.from_stash:
        stash = require_stash(context, request.palace, request.from_stash)
        seeds += filter(None, (node_at(context.graph, location) for location in context.locator.locate_all(stash)))
    default_depth = 1 if request.symbols else 0
    depth = default_depth if request.depth is None else request.depth
    return selector.around(seeds, request.level or "symbols", depth, request.direction)
