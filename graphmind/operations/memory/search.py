"""Declares `memory search` and `memory list`, with the filters that both take."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Struct, field

from graphmind.base.durations import time_bound_ms
from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import DOCUMENT, SEARCHED_KINDS, now_ms
from graphmind.memory.search.filters import END_OF_TIME_MS, RecordFilter
from graphmind.memory.search.ranking import Mode, notes_on_symbols, pad_results, rank
from graphmind.memory.search.repository_scope import anchored_elsewhere
from graphmind.memory.views.records import RecordList, record_list, record_list_lines
from graphmind.memory.views.search_results import HitOptions, SearchResults, search_results, search_results_lines
from graphmind.operations.memory.arguments import Tags, VisibilityRequest
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items
from graphmind.reports.map.derived_notes import derived_notes

Kind = Literal["chunk", "fact", "document", "artifact", "trail", "session"]
Status = Literal["final", "proposed", "confirmed", "rejected", "superseded", "expired", "deleted"]
NearSymbols = Annotated[list[str], about("Favour notes on or around these symbols or files.", max_length=100)]
OnlySymbols = Annotated[list[str], about("Only notes on these symbols.", "--symbol", max_length=100)]
SearchMode = Annotated[
    Mode,
    about("substring matches the exact text, ignoring case. Other modes favour some types of record.", advanced=True),
]
TokenBudget = Annotated[int, about("The same as --max-tokens with --compact.", advanced=True, ge=1, le=MAX_COUNT)]


class TimeRange(Struct, forbid_unknown_fields=True):
    from_: int | str | None = field(default=None, name="from")
    to: int | str | None = None


class Filters(Struct, forbid_unknown_fields=True):
    types: list[str] | None = None
    episode_id: str | None = None
    time_range: TimeRange | None = None


class FilteredRequest(VisibilityRequest, kw_only=True):
    tags: Tags = field(default_factory=list)
    types: Annotated[list[str], about("Only these types.", "--type", advanced=True)] = field(default_factory=list)
    filters: Annotated[Filters, about("types, episode_id, and time_range {from, to}.", advanced=True)] | None = None
    include_proposed: Annotated[bool, about("Facts that nobody has confirmed too.", advanced=True)] = False

    def record_filter(self, context: Context, status: str | None = None) -> RecordFilter:
        filters = self.filters or Filters()
        times = filters.time_range or TimeRange()
        return RecordFilter(
            now=now_ms(),
            visibility=self.visibility,
            include_proposed=self.include_proposed,
            status=status,
            project=self.project_id,
            types=frozenset(map(str.lower, parse_tags([*self.types, *(filters.types or ())]))),
            tags=parse_tags(self.tags),
            episode_id=filters.episode_id,
            first_ms=0 if times.from_ is None else time_bound_ms(times.from_, upper=False),
            last_ms=END_OF_TIME_MS if times.to is None else time_bound_ms(times.to, upper=True),
            excluded_ids=anchored_elsewhere(context),
        )


class _QueryRequest(FilteredRequest):
    """Declares `query` apart from the keyword-only arguments, so that Python callers can pass it by position."""

    query: Annotated[str, about("Words or a question. With tags, it may be left out.", max_length=10_000)] = ""


class SearchRequest(_QueryRequest, kw_only=True):
    near: NearSymbols = field(default_factory=list)
    k: Annotated[int, about("At most this many.", "--limit", advanced=True, ge=1, le=MAX_COUNT)] = 20
    mode: SearchMode = "generic"
    exact: Annotated[bool, about("The same as --mode substring.", "--substring", "-F", advanced=True)] = False
    expand_event_siblings: Annotated[bool, about("Add the notes that share a hit's event: tag.", advanced=True)] = False
    compact: Annotated[bool, about("Cut each text to 300 characters, and drop repeats.", advanced=True)] = False
    token_budget: TokenBudget | None = None
    include_text: Annotated[bool, about("False leaves the texts out.", advanced=True)] | None = None
    include_artifact: Annotated[bool, about("Include the fields of each artifact found.", advanced=True)] = False


@operation(
    "memory.search",
    SearchRequest,
    command="memory search",
    positional=("query",),
    text=search_results_lines,
)
def search(context: Context, request: SearchRequest) -> Items[SearchResults]:
    """Search stored notes, confirmed facts and tasks, by words and by meaning."""
    if request.exact and request.mode not in ("generic", "substring"):
        raise UsageError(f"exact selects the mode substring, so it cannot be combined with the mode {request.mode}")
    mode = "substring" if request.exact else request.mode
    selection = request.record_filter(context)
    has_query = bool(request.query if mode == "substring" else request.query.strip())
    if not has_query and not selection.tags:
        raise UsageError("memory.search needs a query, or tags")
    limit = MAX_COUNT if request.all else request.k
    ranked, warning = rank(context, request.query, selection.accepts, limit, mode=mode, near=request.near)
    if mode != "substring":
        # Derived notes are summaries computed from the code. They fill the places that stored records leave free.
        derived = derived_notes(context, request.query, selection.tags, request.project_id, selection.accepts)
        ranked = pad_results(ranked, derived, limit)
    options = HitOptions(
        whole=request.all,
        compact=request.compact or request.token_budget is not None,
        token_budget=request.token_budget,
        include_text=request.include_text is not False,
        include_artifact=request.include_artifact,
        include_event_siblings=request.expand_event_siblings,
        visibility=request.visibility,
    )
    return search_results(context, ranked, warning, options)


class ListRequest(FilteredRequest, kw_only=True):
    kind: Annotated[Kind, about("Only this kind.")] | None = None
    status: Annotated[Status, about("Only records with this status.")] | None = None
    symbols: OnlySymbols = field(default_factory=list)
    limit: Annotated[int, about("At most this many on a page.", ge=1, le=MAX_COUNT)] | None = None


@operation("memory.list", ListRequest, command="memory list", text=record_list_lines)
def list_records(context: Context, request: ListRequest) -> Items[RecordList]:
    """List the stored records, the newest first."""
    kinds = [request.kind] if request.kind else [*SEARCHED_KINDS, DOCUMENT]
    selection = request.record_filter(context, request.status)
    records = list(filter(selection.accepts, context.store.of_kind(context.tenant, *kinds)))
    if request.symbols:
        note_ids = notes_on_symbols(context, request.symbols)
        records = [record for record in records if record.id in note_ids]
    records.sort(key=lambda record: record.created_ms)
    return record_list(context, records[::-1], whole=request.all, page_size=request.limit)
