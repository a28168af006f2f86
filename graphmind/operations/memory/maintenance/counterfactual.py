"""Whether lessons make a difference to what searches find."""

from __future__ import annotations

from statistics import fmean
from typing import Annotated, NotRequired, TypedDict

import msgspec

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats import files
from graphmind.memory.maintenance.lessons import LESSON
from graphmind.memory.records import now_ms
from graphmind.memory.search.filters import RecordFilter
from graphmind.memory.search.ranking import rank
from graphmind.operations.memory.maintenance.common import (
    Output,
    ProjectDir,
    check_project_dir,
    markdown,
    marked,
    saved,
)
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged
from graphmind.render.untrusted import one_line

QUERIES = "evals/bench/queries/counterfactual_queries.jsonl"
MAX_QUERIES, MAX_BYTES = 10_000, 2**24
# How many lessons may rank above the last of the other results.
_MAX_LESSONS = 200


class Counterfactual(Request, kw_only=True):
    queries: Annotated[str, about('A file of lines like {"query": "...", "label": "..."}.', min_length=1)] = QUERIES
    k: Annotated[int, about("How many results of each search to compare.", ge=1, le=100)] = 5
    output: Output | None = None
    project_dir: ProjectDir | None = None


class _Query(msgspec.Struct):
    query: Annotated[str, msgspec.Meta(max_length=10_000)]
    label: str | int | None = None


class Compared(TypedDict):
    query: str
    label: str | None
    full: list[str]
    filtered: list[str]  # Without the lessons.
    overlap_at_k: int
    avg_rank_shift: float


class Evaluation(Paged):
    queries: int
    k: int
    queries_with_lessons: int
    mean_overlap_loss_at_k: float
    mean_rank_shift: float
    results: list[Compared]
    warning: NotRequired[str]


def _queries(context: Context, written: str) -> list[_Query]:
    from graphmind.memory.formats.json_input import parse_lines

    def parse(line: str) -> _Query | None:
        return None if line.startswith("#") else msgspec.json.decode(line, type=_Query)

    try:
        with files.open_input(context, written, MAX_BYTES) as file:
            queries = [it for it in parse_lines(file, written, parse) if it and it.query.strip()]
    except UsageError as error:
        raise UsageError(f'{error}; --queries takes a file of lines like {{"query": "..."}}') from None
    if not 0 < len(queries) <= MAX_QUERIES:
        raise UsageError(f"{written} has {len(queries):,} queries; it must have from 1 to {MAX_QUERIES:,}")
    return queries


def _text(result: Evaluation) -> list[str]:
    def row(it: Compared) -> str:
        query = one_line(f"{it['label']}: {it['query']}" if it["label"] else it["query"]).replace("|", "\\|")
        gained = " ".join(marked(id_) for id_ in it["full"] if id_ not in it["filtered"])
        return f"| {query} | {it['overlap_at_k']}/{len(it['full'])} | {it['avg_rank_shift']:g} | {gained} |"

    return [
        f"lessons are in the top {result['k']} for {result['queries_with_lessons']} of {result['queries']} queries; "
        f"mean overlap loss {result['mean_overlap_loss_at_k']:g}, mean rank shift {result['mean_rank_shift']:g}",
        *filter(None, [result.get("warning")]),
        "",
        "| Query | Overlap | Rank shift | Lessons |",
        "| --- | --- | --- | --- |",
        *map(row, result["results"]),
    ]


@operation(
    "memory.eval_counterfactual",
    Counterfactual,
    command="memory eval-counterfactual",
    positional=("queries",),
    text=_text,
    formats=markdown(_text),
)
def eval_counterfactual(context: Context, request: Counterfactual) -> Items[Evaluation]:
    """Run a file of searches with and without the consolidated lessons, and compare the results."""
    check_project_dir(context, request.project_dir)
    k, rows, warning = request.k, [], None
    admits = RecordFilter(now_ms(), project=request.project_id).accepts
    lessons = {it.id for it in context.store.records.values() if LESSON in it.tags}
    for each in _queries(context, request.queries):
        found, warning = rank(context, each.query, admits, k + min(len(lessons), _MAX_LESSONS))
        ranked = [it.record.id for it in found]
        full, filtered = ranked[:k], [it for it in ranked if it not in lessons][:k]
        shifts = [at - filtered.index(it) for at, it in enumerate(full) if it in filtered]
        row: Compared = {
            "query": each.query[:200],
            "label": None if each.label is None else str(each.label)[:80],
            "full": full,
            "filtered": filtered,
            "overlap_at_k": len(shifts),
            "avg_rank_shift": round(fmean(shifts or [0]), 3),
        }
        rows.append(row)
    losses = [len(it["full"]) - it["overlap_at_k"] for it in rows]
    summary: Evaluation = {
        "queries": len(rows),
        "k": k,
        "queries_with_lessons": sum(map(bool, losses)),
        "mean_overlap_loss_at_k": round(fmean(losses), 3),
        "mean_rank_shift": round(fmean(it["avg_rank_shift"] for it in rows), 3),
        "results": [],
    }
    if warning:
        summary["warning"] = warning
    items: Items[Evaluation] = Items(len(rows), lambda start, stop: {**summary, "results": rows[start:stop]})
    return saved(context, request.output, items, _text)
