"""`view`: the project as one HTML file."""

from __future__ import annotations

from typing import Annotated

from graphmind.base.errors import BusyError, MemoryFileError, UsageError
from graphmind.memory.context import Context
from graphmind.operations.graph.output import Scope
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.source_lines import shorten
from graphmind.reports.diagrams.formats import one_line
from graphmind.reports.diagrams.output import destination, write
from graphmind.state.workspace_root import FOLDER


class View(Request):
    scope: Scope | None = None
    out: Annotated[str, about("The file to write; .graphmind/view.html by default.", "-o", min_length=1)] | None = None
    memory: Annotated[bool, about("Include notes, stashes and trails. It needs --out.")] = False
    values: Annotated[bool, about("Include the values of constants and defaults.")] = False


class Viewed(Paged):
    path: str
    bytes: int
    files: int
    symbols: int
    records: int  # Notes, stashes and trails.
    left_out: dict[str, int]  # How many files, symbols, links or records are past the limits.
    withheld: list[str]  # Of `memory` and `values`, those that were not asked for.


_WITHHELD = {"memory": "notes (--memory adds them)", "values": "values of constants and defaults (--values)"}


def _text(result: Viewed) -> list[str]:
    held = f"{pluralize(result['files'], 'file')}, {pluralize(result['symbols'], 'symbol')}"
    held += f", {pluralize(result['records'], 'record')} of the memory" * bool(result["records"])
    lines = [one_line(f"wrote {result['path']} ({result['bytes'] / 1e6:.1f} MB): {held}")]
    if result["left_out"]:
        counts = ", ".join(f"{count:,} {what}" for what, count in result["left_out"].items())
        lines.append(f"left out, tests first: {counts}; a narrower scope holds more")
    if result["withheld"]:
        lines.append(f"it holds no {' and no '.join(_WITHHELD[name] for name in result['withheld'])}")
    return lines


@operation("graph.view", View, command="view", positional=("scope",), text=_text, writes=True)
def view(context: Context, request: View) -> Items[Viewed]:
    """Write one HTML file, which works offline, to explore subsystems, files and symbols, and if asked the memory."""
    from graphmind.reports.map.survey import Survey
    from graphmind.reports.scope import files_in, own_code
    from graphmind.reports.view.assemble import assemble
    from graphmind.reports.view.contents import Contents
    from graphmind.reports.view.memory_contents import remembered

    path = destination(context, request.out, (".html", ".htm")) if request.out else None
    if request.memory and (path is None or FOLDER in path.parts):
        # `memory forget` promises that no file in graphmind's own folder keeps the text.
        raise UsageError(f"a page with notes is yours to keep or share, so name a file outside {FOLDER} with --out")
    graph = context.graph
    survey = Survey(context.index_manager, graph)
    structure, (name, _, description) = survey.structure, survey.identity
    files = files_in(context, structure, request.scope)
    contents = Contents(
        graph, structure, files, {file.file for file in own_code(structure, files)}, values=request.values
    )
    records, aside = [], ""
    try:
        if request.memory:
            records = remembered(
                context.store, context.locator, context.tenant, contents, scoped=bool(request.scope or context.repo)
            )
    except (MemoryFileError, BusyError) as error:
        aside = f"no notes, stashes or trails: {error}"
    project = {"project": name, "description": shorten(description), "scope": request.scope or ""}
    data = {**project, "records": records, **contents.tables()}
    shown, size = write(context, path or context.index_manager.database.home / "view.html", assemble(name, data))
    result: Viewed = {
        "path": shown,
        "bytes": size,
        "files": len(contents.files),
        "symbols": len(contents.symbols),
        "records": len(records),
        "left_out": {what: count for what, count in contents.left_out.items() if count},
        "withheld": [name for name in _WITHHELD if not getattr(request, name)],
    }
    if aside:
        result["aside"] = aside
    return Items(1, lambda start, stop: result)
