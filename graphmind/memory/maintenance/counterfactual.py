"""Measures whether lessons change what searches find, by running each search with and without them.

A lesson is one record that merges several similar notes.
"""

from __future__ import annotations

from statistics import fmean
from typing import Annotated, NotRequired, TypedDict

import msgspec

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.formats import files
from graphmind.memory.maintenance.lessons import LESSON
from graphmind.memory.maintenance.report_output import bracketed_id
from graphmind.memory.records import now_ms
from graphmind.memory.search.filters import RecordFilter
from graphmind.memory.search.ranking import rank
from graphmind.render.budget import Items, Paged
from graphmind.render.untrusted import one_line

DEFAULT_QUERIES = "evals/bench/queries/counterfactual_queries.jsonl"
# The file of queries may have at most this many queries and bytes, because each query runs a full search.
MAX_QUERIES, MAX_BYTES = 10_000, 2**24
# Up to this many extra results are ranked, so that enough results remain once the lessons are removed.
_MAX_EXTRA_RESULTS = 200


class _Query(msgspec.Struct):
    query: Annotated[str, msgspec.Meta(max_length=10_000)]
    label: str | int | None = None


class Comparison(TypedDict):
    query: str
    label: str | None
    full: list[str]  # These are the ids of the results, with the lessons included.
    filtered: list[str]  # These are the ids of the results without the lessons.
    overlap_at_k: int
    avg_rank_shift: float


class Evaluation(Paged):
    queries: int
    k: int
    queries_with_lessons: int
    mean_overlap_loss_at_k: float
    mean_rank_shift: float
    results: list[Comparison]
    warning: NotRequired[str]


def evaluate_lessons(context: Context, queries_file: str, k: int, project: str | None) -> Items[Evaluation]:
    """Compare the first `k` results of each query in a file, with and without the lessons."""
    accepts = RecordFilter(now_ms(), project=project).accepts
    lesson_ids = {record.id for record in context.store.records.values() if LESSON in record.tags}
    rows, warning = [], None
    for query in _read_queries(context, queries_file):
        ranked, warning = rank(context, query.query, accepts, k + min(len(lesson_ids), _MAX_EXTRA_RESULTS))
        rows.append(_compare(query, [match.record.id for match in ranked], lesson_ids, k))
    losses = [len(row["full"]) - row["overlap_at_k"] for row in rows]
    summary: Evaluation = {
        "queries": len(rows),
        "k": k,
        "queries_with_lessons": sum(map(bool, losses)),
        "mean_overlap_loss_at_k": round(fmean(losses), 3),
        "mean_rank_shift": round(fmean(row["avg_rank_shift"] for row in rows), 3),
        "results": [],
    }
    if warning:
        summary["warning"] = warning
    return Items(len(rows), lambda start, stop: {**summary, "results": rows[start:stop]})


def _compare(query: _Query, ranked_ids: list[str], lesson_ids: set[str], k: int) -> Comparison:
    full, filtered = ranked_ids[:k], [id_ for id_ in ranked_ids if id_ not in lesson_ids][:k]
    shifts = [position - filtered.index(id_) for position, id_ in enumerate(full) if id_ in filtered]
    return {
        "query": query.query[:200],
        "label": None if query.label is None else str(query.label)[:80],
        "full": full,
        "filtered": filtered,
        "overlap_at_k": len(shifts),
        "avg_rank_shift": round(fmean(shifts or [0]), 3),
    }


def evaluation_text(result: Evaluation) -> list[str]:
    def row(comparison: Comparison) -> str:
        query, label = comparison["query"], comparison["label"]
        title = one_line(f"{label}: {query}" if label else query).replace("|", "\\|")
        gained = " ".join(bracketed_id(id_) for id_ in comparison["full"] if id_ not in comparison["filtered"])
        overlap = f"{comparison['overlap_at_k']}/{len(comparison['full'])}"
        return f"| {title} | {overlap} | {comparison['avg_rank_shift']:g} | {gained} |"

    return [
        f"lessons are in the top {result['k']} for {result['queries_with_lessons']} of {result['queries']} queries; "
        f"mean overlap loss {result['mean_overlap_loss_at_k']:g}, mean rank shift {result['mean_rank_shift']:g}",
        *filter(None, [result.get("warning")]),
        "",
        "| Query | Overlap | Rank shift | Lessons |",
        "| --- | --- | --- | --- |",
        *map(row, result["results"]),
    ]


def _read_queries(context: Context, file_name: str) -> list[_Query]:
    from graphmind.memory.formats.json_input import parse_lines

    def parse(line: str) -> _Query | None:
        return None if line.startswith("#") else msgspec.json.decode(line, type=_Query)

    try:
        with files.open_input(context, file_name, MAX_BYTES) as file:
            queries = [query for query in parse_lines(file, file_name, parse) if query and query.query.strip()]
    except UsageError as error:
        raise UsageError(f'{error}; --queries takes a file of lines like {{"query": "..."}}') from None
    if not 0 < len(queries) <= MAX_QUERIES:
        raise UsageError(f"{file_name} has {len(queries):,} queries; it must have from 1 to {MAX_QUERIES:,}")
    return queries
