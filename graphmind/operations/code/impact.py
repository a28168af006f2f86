"""Declares `impact`, which shows what a change can reach."""

from __future__ import annotations

from typing import Annotated, Literal

from graphmind.impact.result import Impact
from graphmind.impact.text import as_commands, as_files, as_test_ids, impact_text
from graphmind.memory.context import Context
from graphmind.navigate.lookup import or_not_found
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items
from graphmind.render.formats import Format
from graphmind.render.positions import Position
from graphmind.store.schema import RESOLVED


class FindImpact(Request):
    targets: Annotated[
        tuple[str, ...],
        about("Symbols, files or folders. With none, the uncommitted changes.", "--name", max_length=1000),
    ] = ()
    staged: Annotated[bool, about("The staged changes.", "--cached", advanced=True)] = False
    commit: Annotated[str, about("A commit, or a range such as main..HEAD.", min_length=1, max_length=500)] | None = (
        None
    )
    base: (
        Annotated[
            str, about("All changes since forking from this branch, committed or not.", min_length=1, max_length=500)
        ]
        | None
    ) = None
    patch: Annotated[str, about("A unified diff: its text, its file, or - for stdin.", advanced=True)] | None = None
    depth: Annotated[int, about("Follow callers and importers only this far.", ge=1, le=1000, advanced=True)] | None = (
        None
    )
    certain: Annotated[bool, about("Leave out what is only possible.", advanced=True)] = False
    only: (
        Annotated[Literal["callers", "tests", "test_files", "importers", "commands"], about("Show one section.")] | None
    ) = None


def _positions(result: Impact) -> list[Position]:
    existing = [change for change in result["changed"] if change["status"] not in ("removed", "deleted")]
    callers = [caller for caller in result["callers"] if caller["resolution"] == RESOLVED]
    return [
        *(Position(place["file_path"], place["line"], defines=True) for place in (*existing, *result["noted"])),
        *(Position(caller["file_path"], caller["line"]) for caller in callers),
    ]


@operation(
    "code.impact",
    FindImpact,
    command="impact",
    positional=("targets",),
    text=or_not_found(impact_text),
    formats={
        "tests": Format(as_test_ids, {"only": "tests"}),
        "files": Format(as_files, {"only": "test_files"}),
        "commands": Format(as_commands, {"only": "commands"}),
    },
    positions=_positions,
)
def impact(context: Context, request: FindImpact) -> Items[Impact]:
    """Show what a change to symbols, files or a git diff reaches: callers, importers, tests and notes.

    Certain results are listed apart from possible ones, each with the nearest first.
    """
    from graphmind.impact.report import ImpactOptions, answer_impact
    from graphmind.impact.subject import ChangeSelection
    from graphmind.reports.impact_notes import find_definitions_with_notes

    subject = ChangeSelection(request.targets, request.staged, request.commit, request.base, request.patch)
    options = ImpactOptions(
        only=request.only,
        depth=request.depth,
        possible=not request.certain,
        exhaustive=request.all,
        has_own_budget=bool(request.max_tokens or request.offset),
    )
    return answer_impact(context, subject, options, lambda nodes: find_definitions_with_notes(context, nodes))
