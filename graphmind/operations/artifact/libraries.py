"""Declares the `artifact.find_*` operations, which list the failures, decisions, evidence or highlights of all tasks.

Each of these four lists is called a library. An answer also carries the library's digest, which is a computed summary.
"""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.memory.tasks import digests
from graphmind.memory.tasks.relevance import sort_by_relevance
from graphmind.memory.views.hits import HIT_WIDTH
from graphmind.memory.views.tasks import DigestResult, EntryView, digest_result, entry_line, entry_view
from graphmind.operations.registry import MAX_COUNT, Request, operation
from graphmind.operations.task.arguments import MaxResults, Query
from graphmind.render.budget import Items
from graphmind.render.results import shrinkable_items


class FindInLibrary(Request):
    query: Query = ""
    k: MaxResults = 20


class LibraryResult(DigestResult):
    results: list[EntryView]


def _library_text(result: LibraryResult) -> list[str]:
    return list(map(entry_line, result["results"])) if result["total"] else ["none"]


def _find(context: Context, request: FindInLibrary, library_name: str) -> Items[LibraryResult]:
    project_digests = digests.Digests(context.store, context.tenant, request.project_id)
    entries, match_count = sort_by_relevance(
        project_digests.entries(library_name), lambda entry: f"{entry.summary} {entry.record.text}", request.query
    )
    if not request.all:
        entries = entries[: request.k]
    digest = project_digests.library(library_name)

    def build(start: int, stop: int, width: int) -> LibraryResult:
        items = [
            entry_view(context, project_digests.trust, entry.record, entry.summary, width, **entry.details)
            for entry in entries[start:stop]
        ]
        result: LibraryResult = {**digest_result(context, project_digests.trust, digest, width), "results": items}
        if request.query.strip() and match_count < stop:
            result["aside"] = (
                f"only the first {match_count} match the query" if match_count else "none matches the query"
            )
        return result

    return shrinkable_items(len(entries), build, MAX_COUNT if request.all else HIT_WIDTH)


@operation(
    "artifact.find_failures", FindInLibrary, command="artifact find-failures", positional=("query",), text=_library_text
)
def find_failures(context: Context, request: FindInLibrary) -> Items[LibraryResult]:
    """List failed attempts, failed runs and blockers, the newest first."""
    return _find(context, request, digests.FAILURES)


@operation(
    "artifact.find_decisions",
    FindInLibrary,
    command="artifact find-decisions",
    positional=("query",),
    text=_library_text,
)
def find_decisions(context: Context, request: FindInLibrary) -> Items[LibraryResult]:
    """List the decisions, the newest first. Decisions only implied by a finish, review or verification come last."""
    return _find(context, request, digests.DECISIONS)


@operation(
    "artifact.find_evidence", FindInLibrary, command="artifact find-evidence", positional=("query",), text=_library_text
)
def find_evidence(context: Context, request: FindInLibrary) -> Items[LibraryResult]:
    """List the recorded evidence, and the steps that say how their work was checked, the newest first."""
    return _find(context, request, digests.EVIDENCE)


@operation(
    "artifact.find_highlights",
    FindInLibrary,
    command="artifact find-highlights",
    positional=("query",),
    text=_library_text,
)
def find_highlights(context: Context, request: FindInLibrary) -> Items[LibraryResult]:
    """List decisions, tactics and warnings, the best supported first."""
    return _find(context, request, digests.HIGHLIGHTS)
