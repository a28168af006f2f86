"""`artifact.find_*`: the failures, decisions, evidence and highlights of all tasks."""

from __future__ import annotations

from graphmind.memory.context import Context
from graphmind.memory.tasks import digests
from graphmind.memory.views.hits import WIDTH
from graphmind.operations.artifact.digests import Digested, Item, K, Query, by_relevance, digested, item_line, item_of
from graphmind.operations.registry import MAX_COUNT, Request, operation
from graphmind.render.budget import Items
from graphmind.render.results import shrinkable_items


class Find(Request):
    query: Query = ""
    k: K = 20


class Found(Digested):
    results: list[Item]


def _found_text(result: Found) -> list[str]:
    return [*map(item_line, result["results"]), *["none"] * (not result["total"])]


def _find(context: Context, request: Find, role: str) -> Items[Found]:
    own = digests.Digests(context.store, context.tenant, request.project_id)
    entries, matching = by_relevance(own.entries(role), lambda it: f"{it.summary} {it.record.text}", request.query)
    entries, digest = entries[: None if request.all else request.k], own.library(role)

    def build(start: int, stop: int, width: int) -> Found:
        items = [item_of(context, own.trust, it.record, it.summary, width, **it.details) for it in entries[start:stop]]
        result: Found = {**digested(context, own.trust, digest, width), "results": items}
        if request.query.strip() and matching < stop:
            result["aside"] = f"only the first {matching} match the query" if matching else "none matches the query"
        return result

    return shrinkable_items(len(entries), build, MAX_COUNT if request.all else WIDTH)


@operation("artifact.find_failures", Find, command="artifact find-failures", positional=("query",), text=_found_text)
def find_failures(context: Context, request: Find) -> Items[Found]:
    """Failed attempts, failed runs and blockers, the newest first."""
    return _find(context, request, digests.FAILURES)


@operation("artifact.find_decisions", Find, command="artifact find-decisions", positional=("query",), text=_found_text)
def find_decisions(context: Context, request: Find) -> Items[Found]:
    """The decisions, the newest first; then those that finishes, reviews and verifications imply."""
    return _find(context, request, digests.DECISIONS)


@operation("artifact.find_evidence", Find, command="artifact find-evidence", positional=("query",), text=_found_text)
def find_evidence(context: Context, request: Find) -> Items[Found]:
    """Evidence, and whatever says how it was checked, the newest first."""
    return _find(context, request, digests.EVIDENCE)


@operation(
    "artifact.find_highlights", Find, command="artifact find-highlights", positional=("query",), text=_found_text
)
def find_highlights(context: Context, request: Find) -> Items[Found]:
    """Decisions, tactics and warnings, the best supported first."""
    return _find(context, request, digests.HIGHLIGHTS)
