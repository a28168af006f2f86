"""`memory search` and `memory list`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated, Any, Literal, NotRequired, cast

from msgspec import Struct, field

from graphmind.errors import UsageError
from graphmind.memory import anchors
from graphmind.memory.durations import moment_ms
from graphmind.memory.nearness import nearness
from graphmind.memory.notes import AnchorIndex
from graphmind.memory.records import CHUNK, DOCUMENT, SEARCHED, Record, now_ms
from graphmind.navigate.symbols import find_symbols
from graphmind.operations.context import Context
from graphmind.operations.memory.chunks import Lifecycle
from graphmind.operations.memory.common import RecordView, Tags, has_tags, record_lines, shrinking, tags_of, viewed
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged

# What a match adds to a score, beside its words' and its meaning's share of about 1.
NEAR = 0.5
RECENT = 0.03
_HALF_LIFE_MS = 7 * 86_400_000
_SIBLINGS = 4
_WIDTH = 1200

# The modes that say what is wanted, and the types and tags that then count for more.
_FAVOURED = {
    "brief_project": ("summary", "decision", "doc"),
    "resume_task": ("plan", "kind:progress"),
    "find_failures": ("fix", "pitfall", "trace", "kind:failure"),
    "find_decisions": ("decision", "kind:decision"),
    "find_evidence": ("research", "kind:evidence"),
    "find_highlights": ("summary", "kind:consolidated"),
}
_FAVOUR = 0.2


class TimeRange(Struct, forbid_unknown_fields=True):
    from_: int | str | None = field(default=None, name="from")
    to: int | str | None = None


class Filters(Struct, forbid_unknown_fields=True):
    types: list[str] | None = None
    episode_id: str | None = None
    time_range: TimeRange | None = None


class Filtered(Lifecycle, kw_only=True):
    tags: Tags = field(default_factory=list)
    types: Annotated[list[str], about("Only these types.", "--type", rare=True)] = field(default_factory=list)
    filters: Annotated[Filters, about("types, episode_id, and time_range {from, to}.", rare=True)] | None = None
    include_proposed: Annotated[bool, about("Facts that nobody has confirmed too.", rare=True)] = False

    def test(self, status: str | None = None) -> Callable[[Record], bool]:
        filters, now, tags = self.filters or Filters(), now_ms(), tags_of(self.tags)
        types, times = (
            {it.lower() for it in tags_of([*self.types, *(filters.types or ())])},
            filters.time_range or TimeRange(),
        )
        first = 0 if times.from_ is None else moment_ms(times.from_)
        last = 2**62 if times.to is None else moment_ms(times.to, end_of_day=True)
        withheld = ("rejected",) if self.include_proposed else ("rejected", "proposed")

        def admits(record: Record) -> bool:
            return (
                (
                    record.status_at(now) == status
                    if status
                    else not self.hides(record, now) and record.status not in withheld
                )
                and self.project_id in (None, record.project)
                and (not types or record.type in types)
                and filters.episode_id in (None, record.fields.get("episode_id"))
                and first <= record.created_ms <= last
                and (not tags or has_tags(record, tags))
            )

        return admits


class Asked(Filtered):
    query: Annotated[str, about("Words or a question.", min_length=1, max_length=10_000)]


class Search(Asked, kw_only=True):
    near: Annotated[list[str], about("Favour notes on or around these symbols or files.", max_length=100)] = field(
        default_factory=list
    )
    k: Annotated[int, about("At most this many.", "--limit", rare=True, ge=1, le=MAX_COUNT)] = 20
    mode: Annotated[
        Literal[
            "generic",
            "substring",
            "brief_project",
            "resume_task",
            "find_failures",
            "find_decisions",
            "find_evidence",
            "find_highlights",
        ],
        about("substring matches the exact text, in any case. The others favour some types.", rare=True),
    ] = "generic"
    exact: Annotated[bool, about("The same as --mode substring.", "--substring", "-F", rare=True)] = False
    expand_event_siblings: Annotated[bool, about("Attach chunks that share an event: tag.", rare=True)] = False
    compact: Annotated[bool, about("Cut each text to 300 characters.", rare=True)] = False
    token_budget: (
        Annotated[int, about("The same as --max-tokens with --compact.", rare=True, ge=1, le=MAX_COUNT)] | None
    ) = None
    include_text: Annotated[bool, about("False leaves the texts out.", rare=True)] | None = None


class Hit(RecordView):
    score: float
    source: NotRequired[dict[str, str]]
    episode_id: NotRequired[str]
    expanded_siblings: NotRequired[list[RecordView]]


class Results(Paged):
    results: list[Hit]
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


def _near(context: Context, written: Iterable[str], *, certain: bool) -> dict[str, float]:
    """How close each note is to some code. A name that is only guessed from a question must be rare to count."""
    index, written = context.keeper.kept(AnchorIndex), list(written)
    if not written or not index.follow():
        return {}
    found = {
        name: find_symbols(context.graph, name, context.path) if certain or ":" not in name.replace("::", "") else []
        for name in written
    }
    paths = [context.path(name) for name, nodes in found.items() if certain and not any(node.parent for node in nodes)]
    nodes = [node for each in found.values() if certain or len(each) <= 3 for node in each]
    return nearness(context.locator, index, context.tenant, nodes, paths)


@operation("memory.search", Search, command="memory search", positional=("query",), tool="recall", text=_results_text)
def search(context: Context, request: Search) -> Items[Results]:
    """Search stored notes and confirmed facts, by words and by meaning."""
    book, admits, now, warning = context.book, request.test(), now_ms(), None
    most = len(book.records) if request.all else request.k
    found: dict[str, tuple[float, int]] = {}  # A score, and where in the text the match is.
    near = _near(context, request.near, certain=True)
    if request.exact or request.mode == "substring":
        wanted = request.query.lower()
        places = ((record, record.text.lower().find(wanted)) for record in book.shelf(context.tenant, *SEARCHED))
        found = {record.id: (1.0, max(0, at - 30)) for record, at in places if at >= 0 and admits(record)}
    elif book.records:
        from graphmind.memory.recall import Recall

        near = _near(context, anchors.mentions(request.query), certain=False) | near
        context.release()
        matches, warning = context.keeper.kept(Recall).matches(context.tenant, request.query)
        for match in islice((match for match in matches if admits(match.record)), 4 * most + 200):
            found.setdefault(match.record.id, (match.score, match.span[0]))
        for id_ in near:
            if near[id_] == 1 and book.records[id_].kind != DOCUMENT and admits(book.records[id_]):
                found.setdefault(id_, (0, 0))

    def score(record: Record) -> float:
        favoured = not {record.type, *record.tags}.isdisjoint(_FAVOURED.get(request.mode, ()))
        # In whole days, so that the same question gets the same answer.
        age = max(0, now - record.created_ms) // 86_400_000 * 86_400_000
        return round(
            found[record.id][0]
            + NEAR * near.get(record.id, 0)
            + _FAVOUR * favoured
            + RECENT * math.exp2(-age / _HALF_LIFE_MS),
            3,
        )

    ranked = sorted(
        ((score(it), it) for it in map(book.records.__getitem__, found)),
        key=lambda it: (it[0], it[1].created_ms, it[1].id),
        reverse=True,
    )[:most]

    def hit(score: float, record: Record, width: int) -> Hit:
        start = found[record.id][1] if len(record.text) > width else 0
        text = "" if request.include_text is False else record.text[start : start + width]
        own: Any = {name: record.fields[name] for name in ("source", "episode_id") if name in record.fields}
        shown = cast(Hit, {**viewed(context, record, text), "score": score, **own})
        if request.expand_event_siblings and (events := {tag for tag in record.tags if tag.startswith("event:")}):
            siblings = (
                it for it in book.shelf(context.tenant, CHUNK) if not events.isdisjoint(it.tags) and it is not record
            )
            visible = (it for it in siblings if it.project == record.project and not request.hides(it, now))
            shown["expanded_siblings"] = [
                viewed(context, it, it.text[: min(width, 300)]) for it in islice(visible, _SIBLINGS)
            ]
        return shown

    def build(start: int, stop: int, width: int) -> Results:
        result: Results = {"results": [hit(*each, width) for each in ranked[start:stop]]}
        return {**result, "warning": warning} if warning else result

    width = 300 if request.compact or request.token_budget else MAX_COUNT if request.all else _WIDTH
    return shrinking(len(ranked), build, width, tokens=request.token_budget or DEFAULT_TOKENS)


class List(Filtered, kw_only=True):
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


class Listed(Paged):
    results: list[RecordView]


def listed_text(result: Listed) -> list[str]:
    return [line for view in result["results"] for line in record_lines(view)] or ["none"] * (not result["total"])


def listing(context: Context, records: list[Record], *, whole: bool, most: int | None = None) -> Items[Listed]:
    def build(start: int, stop: int, width: int) -> Listed:
        return {"results": [viewed(context, record, record.text[:width]) for record in records[start:stop]]}

    return shrinking(len(records), build, MAX_COUNT if whole else 300, most=most)


@operation("memory.list", List, command="memory list", text=listed_text)
def list_records(context: Context, request: List) -> Items[Listed]:
    """The stored records, the newest first."""
    kinds = [request.kind] if request.kind else [*SEARCHED, DOCUMENT]
    records = sorted(
        filter(request.test(request.status), context.book.shelf(context.tenant, *kinds)), key=lambda it: it.created_ms
    )
    if request.symbols:
        if missing := [name for name in request.symbols if not find_symbols(context.graph, name, context.path)]:
            raise UsageError(f"nothing is named {missing[0][:100]}")
        near = _near(context, request.symbols, certain=True)
        records = [record for record in records if near.get(record.id) == 1]
    return listing(context, records[::-1], whole=request.all, most=request.limit)
