"""`memory search` and `memory list`."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import islice
from typing import Annotated, Literal, NotRequired

from msgspec import Struct, field

from graphmind.base.durations import time_bound_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import has_tags, parse_tags
from graphmind.memory.records import ARTIFACT, CHUNK, DOCUMENT, SEARCHED_KINDS, Record, now_ms
from graphmind.memory.repository_scope import anchored_elsewhere
from graphmind.memory.search.ranking import Mode, RankedRecord, proximity_to, rank, recordings_last, without_duplicates
from graphmind.memory.sessions.summaries import is_recording
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import artifact_view
from graphmind.memory.views.hits import (
    COMPACT_WIDTH,
    EXPLANATORY_FIELDS,
    LEAN_WIDTH,
    WIDTH,
    BudgetInfo,
    Hit,
    budget_info,
    hit_view,
)
from graphmind.memory.views.records import RecordList, record_lines, record_list_lines, record_view
from graphmind.navigate.symbols import find_symbols
from graphmind.operations.memory.arguments import Tags, VisibilityRequest
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged
from graphmind.render.results import shrinkable_items
from graphmind.reports.map.derived_notes import derived_notes

_SIBLINGS = 4


class TimeRange(Struct, forbid_unknown_fields=True):
    from_: int | str | None = field(default=None, name="from")
    to: int | str | None = None


class Filters(Struct, forbid_unknown_fields=True):
    types: list[str] | None = None
    episode_id: str | None = None
    time_range: TimeRange | None = None


class FilteredRequest(VisibilityRequest, kw_only=True):
    tags: Tags = field(default_factory=list)
    types: Annotated[list[str], about("Only these types.", "--type", rare=True)] = field(default_factory=list)
    filters: Annotated[Filters, about("types, episode_id, and time_range {from, to}.", rare=True)] | None = None
    include_proposed: Annotated[bool, about("Facts that nobody has confirmed too.", rare=True)] = False

    def test(self, status: str | None = None, *, without: Container[str] = ()) -> Callable[[Record], bool]:
        filters, now, tags = self.filters or Filters(), now_ms(), parse_tags(self.tags)
        types, times = (
            {it.lower() for it in parse_tags([*self.types, *(filters.types or ())])},
            filters.time_range or TimeRange(),
        )
        first = 0 if times.from_ is None else time_bound_ms(times.from_, upper=False)
        last = 2**62 if times.to is None else time_bound_ms(times.to, upper=True)
        withheld = ("rejected",) if self.include_proposed else ("rejected", "proposed")

        def admits(record: Record) -> bool:
            return (
                (
                    record.status_at(now) == status
                    if status
                    else not self.visibility.reason_hidden(record, now) and record.status not in withheld
                )
                and record.id not in without
                and self.project_id in (None, record.project)
                and (not types or record.type in types)
                and filters.episode_id in (None, record.fields.get("episode_id"))
                and first <= record.created_ms <= last
                and (not tags or has_tags(record, tags))
            )

        return admits


class Asked(FilteredRequest):
    query: Annotated[str, about("Words or a question. With tags, it may be left out.", max_length=10_000)] = ""


class Search(Asked, kw_only=True):
    near: Annotated[list[str], about("Favour notes on or around these symbols or files.", max_length=100)] = field(
        default_factory=list
    )
    k: Annotated[int, about("At most this many.", "--limit", rare=True, ge=1, le=MAX_COUNT)] = 20
    mode: Annotated[
        Mode, about("substring matches the exact text, in any case. The others favour some types.", rare=True)
    ] = "generic"
    exact: Annotated[bool, about("The same as --mode substring.", "--substring", "-F", rare=True)] = False
    expand_event_siblings: Annotated[bool, about("Attach chunks that share an event: tag.", rare=True)] = False
    compact: Annotated[bool, about("Cut each text to 300 characters, and drop repeats.", rare=True)] = False
    token_budget: (
        Annotated[int, about("The same as --max-tokens with --compact.", rare=True, ge=1, le=MAX_COUNT)] | None
    ) = None
    include_text: Annotated[bool, about("False leaves the texts out.", rare=True)] | None = None
    include_artifact: Annotated[bool, about("Attach the fields of each artifact found.", rare=True)] = False


class Results(Paged):
    results: list[Hit]
    budget_info: NotRequired[BudgetInfo]
    warning: NotRequired[str]


def _results_text(result: Results) -> list[str]:
    lines = []
    for hit in result["results"]:
        lines += record_lines(hit) + [
            f"  {line}" for it in hit.get("expanded_siblings", ()) for line in record_lines(it)
        ]
    return [
        *lines,
        *["nothing is remembered about that"] * (not result["total"]),
        *filter(None, [result.get("warning")]),
    ]


@operation("memory.search", Search, command="memory search", positional=("query",), tool="recall", text=_results_text)
def search(context: Context, request: Search) -> Items[Results]:
    """Search stored notes, confirmed facts and tasks, by words and by meaning."""
    mode, tags = "substring" if request.exact else request.mode, parse_tags(request.tags)
    admits = request.test(without=anchored_elsewhere(context))
    if not (request.query if mode == "substring" else request.query.strip()) and not tags:
        raise UsageError("memory.search needs a query, or tags")
    most, trust = MAX_COUNT if request.all else request.k, Trust(context.store, context.tenant)
    ranked, warning = rank(context, request.query, admits, most, mode=mode, near=request.near)
    answers = [found for found in ranked if not is_recording(found.record)]
    if mode != "substring" and len(answers) < most:
        # What is computed from the code takes only the places that stored notes leave.
        floor = min([1.0, *(it.score for it in answers)])
        derived = derived_notes(context, request.query, tags, request.project_id, admits)
        ranked += [RankedRecord(record, floor) for record in islice(derived, most - len(answers))]
        ranked = recordings_last(ranked)[:most]
    compact = request.compact or request.token_budget
    kept = without_duplicates(ranked) if compact else ranked

    def hit(found: RankedRecord, width: int) -> Hit:
        shown = hit_view(context, trust, found, width)
        if request.include_text is False:
            shown["text"] = ""
        if request.include_artifact and found.record.kind == ARTIFACT and width >= LEAN_WIDTH:
            shown["artifact"] = artifact_view(context, trust, found.record, width)
        if request.expand_event_siblings and (siblings := _siblings(context, request, found.record)) is not None:
            shown["expanded_siblings"] = [
                record_view(context, it, it.text[: min(width, COMPACT_WIDTH)]) for it in siblings
            ]
        return shown

    def build(start: int, stop: int, width: int) -> Results:
        result: Results = {"results": [hit(found, width) for found in kept[start:stop]]}
        if compact:
            omitted = [*EXPLANATORY_FIELDS, *["artifact"] * request.include_artifact] if width < LEAN_WIDTH else []
            omitted += ["text"] * (request.include_text is False)
            dropped, repeats = len(kept) - stop, len(ranked) - len(kept)
            result["budget_info"] = budget_info(result, request.token_budget, omitted, dropped, repeats)
        return {**result, "warning": warning} if warning else result

    width = COMPACT_WIDTH if compact else MAX_COUNT if request.all else WIDTH
    return shrinkable_items(len(kept), build, width, tokens=request.token_budget or DEFAULT_TOKENS)


def _siblings(context: Context, request: Search, record: Record) -> list[Record] | None:
    """None if the record belongs to no event."""
    if not (events := {tag for tag in record.tags if tag.startswith("event:")}):
        return None
    others = (it for it in context.store.of_kind(context.tenant, CHUNK) if not events.isdisjoint(it.tags))
    now = now_ms()
    visible = (
        it
        for it in others
        if it is not record and it.project == record.project and not request.visibility.reason_hidden(it, now)
    )
    return list(islice(visible, _SIBLINGS))


class List(FilteredRequest, kw_only=True):
    kind: (
        Annotated[Literal["chunk", "fact", "document", "artifact", "trail", "session"], about("Only this kind.")] | None
    ) = None
    status: (
        Annotated[
            Literal["final", "proposed", "confirmed", "rejected", "superseded", "expired", "deleted"],
            about("Only records with this status."),
        ]
        | None
    ) = None
    symbols: Annotated[list[str], about("Only notes on these symbols.", "--symbol", max_length=100)] = field(
        default_factory=list
    )
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


def listing(context: Context, records: list[Record], *, whole: bool, most: int | None = None) -> Items[RecordList]:
    def build(start: int, stop: int, width: int) -> RecordList:
        return {"results": [record_view(context, record, record.text[:width]) for record in records[start:stop]]}

    return shrinkable_items(len(records), build, MAX_COUNT if whole else 300, limit=most)


@operation("memory.list", List, command="memory list", text=record_list_lines)
def list_records(context: Context, request: List) -> Items[RecordList]:
    """The stored records, the newest first."""
    kinds = [request.kind] if request.kind else [*SEARCHED_KINDS, DOCUMENT]
    admits = request.test(request.status, without=anchored_elsewhere(context))
    records = sorted(filter(admits, context.store.of_kind(context.tenant, *kinds)), key=lambda it: it.created_ms)
    if request.symbols:
        if missing := [name for name in request.symbols if not find_symbols(context.graph, name, context.path)]:
            raise UsageError(f"nothing is named {missing[0][:100]}")
        near = proximity_to(context, request.symbols, certain=True)
        records = [record for record in records if near.get(record.id) == 1]
    return listing(context, records[::-1], whole=request.all, most=request.limit)
