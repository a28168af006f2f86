"""Declares `view`, which writes the project as one HTML file."""

from __future__ import annotations

from typing import Annotated

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.operations.graph.arguments import Scope
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.reports.diagrams.formats import safe_line
from graphmind.reports.diagrams.output import output_path, write_output
from graphmind.state.workspace_root import FOLDER


class View(Request):
    scope: Scope | None = None
    out: Annotated[str, about("The file to write; .graphmind/view.html by default.", "-o", min_length=1)] | None = None
    memory: Annotated[bool, about("Include notes, stashes and trails. This needs --out.")] = False
    values: Annotated[bool, about("Include the values of constants and defaults.")] = False


class ViewResult(Paged):
    path: str
    bytes: int
    files: int
    symbols: int
    records: int  # This counts notes, stashes (saved results) and trails (saved investigations).
    left_out: dict[str, int]  # This counts the files, symbols, links and records that did not fit the page.
    withheld: list[str]  # This lists which of `memory` and `values` the page leaves out.


_WITHHELD = {"memory": "notes (--memory adds them)", "values": "values of constants and defaults (--values)"}


def _text(result: ViewResult) -> list[str]:
    contents = f"{pluralize(result['files'], 'file')}, {pluralize(result['symbols'], 'symbol')}"
    if result["records"]:
        contents += f", {pluralize(result['records'], 'record')} of the memory"
    lines = [safe_line(f"wrote {result['path']} ({result['bytes'] / 1e6:.1f} MB): {contents}")]
    if result["left_out"]:
        counts = ", ".join(f"{count:,} {what}" for what, count in result["left_out"].items())
        lines.append(f"left out, tests first: {counts}; a narrower scope holds more")
    if result["withheld"]:
        lines.append(f"it holds no {' and no '.join(_WITHHELD[name] for name in result['withheld'])}")
    return lines


@operation("graph.view", View, command="view", positional=("scope",), text=_text, writes=True)
def view(context: Context, request: View) -> Items[ViewResult]:
    """Write one HTML file, which works offline, to explore subsystems, files and symbols.

    With --memory, the file also holds the notes.
    """
    from graphmind.reports.view.build import build_page

    path = output_path(context, request.out, (".html", ".htm")) if request.out else None
    if request.memory and (path is None or FOLDER in path.parts):
        # `memory forget` promises that no file in graphmind's own folder keeps a forgotten note's text.
        raise UsageError(f"a page with notes is yours to keep or share, so name a file outside {FOLDER} with --out")
    page = build_page(context, request.scope, memory=request.memory, values=request.values)
    shown_path, size = write_output(context, path or context.index_manager.database.home / "view.html", page.html)
    result: ViewResult = {
        "path": shown_path,
        "bytes": size,
        "files": page.files,
        "symbols": page.symbols,
        "records": page.records,
        "left_out": page.left_out,
        "withheld": [name for name in _WITHHELD if not getattr(request, name)],
    }
    if page.memory_problem:
        result["aside"] = page.memory_problem
    return Items(1, lambda start, stop: result)
