"""Declares `palace import`, which imports the saved results (stashes) from a file that the search tool mpg wrote."""

from __future__ import annotations

from typing import Annotated

from graphmind.memory.context import Context
from graphmind.memory.palace.views import PalaceImportResult, palace_import_lines
from graphmind.operations.palace.arguments import PalaceWriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items
from graphmind.render.results import single_result

OriginalRoot = Annotated[str, about("The workspace's folder when the file was written, if it cannot be detected.")]


class ImportPalaceRequest(PalaceWriteRequest):
    file: Annotated[str, about("An mpg palace file.", "--path", min_length=1)] = ".mpg/mind-palace.json"
    root: OriginalRoot | None = None
    dry_run: Annotated[bool, about("Only say what would be imported.")] = False


@operation(
    "palace.import",
    ImportPalaceRequest,
    command="palace import",
    positional=("file",),
    text=palace_import_lines,
    writes=True,
)
def import_palace(context: Context, request: ImportPalaceRequest) -> Items[PalaceImportResult]:
    """Import the stashes of an mpg palace file, and link them to the code. Stashes of the same name are merged."""
    from graphmind.memory.palace.mpg_import import import_palace_file

    result = import_palace_file(
        context, request.file, author=request.author, palace=request.palace, root=request.root, dry_run=request.dry_run
    )
    return single_result(result)
