"""Builds the pages of a memory search from its ranked records, and renders them as text."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple, NotRequired

from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, CHUNK, Record, now_ms
from graphmind.memory.search.filters import Visibility
from graphmind.memory.search.ranking import RankedRecord, without_duplicates
from graphmind.memory.tasks.trust import Trust
from graphmind.memory.views.artifacts import artifact_view
from graphmind.memory.views.hits import (
    COMPACT_WIDTH,
    EXPLANATORY_FIELDS,
    HIT_WIDTH,
    MIN_WIDTH_FOR_DETAILS,
    BudgetInfo,
    Hit,
    budget_info,
    hit_view,
)
from graphmind.memory.views.records import UNLIMITED_WIDTH, record_lines, record_view
from graphmind.render.budget import DEFAULT_TOKENS, Items, Paged
from graphmind.render.results import shrinkable_items

# A hit's siblings are the other chunks (plain notes) that have the same `event:` tag. At most this many are shown, so
# that they do not crowd out other hits.
_MAX_EVENT_SIBLINGS = 4


class SearchResults(Paged):
    results: list[Hit]
    budget_info: NotRequired[BudgetInfo]
    warning: NotRequired[str]


class HitOptions(NamedTuple):
    """Says how much of each hit to show."""

    whole: bool  # Texts are not cut.
    compact: bool  # Texts are cut short, and duplicate hits are dropped.
    token_budget: int | None
    include_text: bool
    include_artifact: bool
    include_event_siblings: bool
    visibility: Visibility  # This filters only the siblings, because the hits have been filtered already.


def search_results(
    context: Context, ranked: list[RankedRecord], warning: str | None, options: HitOptions
) -> Items[SearchResults]:
    trust = Trust(context.store, context.tenant)
    shown = without_duplicates(ranked) if options.compact else ranked

    def build(start: int, stop: int, width: int) -> SearchResults:
        result: SearchResults = {"results": [_hit(context, trust, item, width, options) for item in shown[start:stop]]}
        if options.compact:
            dropped, duplicates = len(shown) - stop, len(ranked) - len(shown)
            omitted = _omitted_fields(width, options)
            result["budget_info"] = budget_info(result, options.token_budget, omitted, dropped, duplicates)
        if warning:
            result["warning"] = warning
        return result

    full_width = UNLIMITED_WIDTH if options.whole else HIT_WIDTH
    width = COMPACT_WIDTH if options.compact else full_width
    return shrinkable_items(len(shown), build, width, tokens=options.token_budget or DEFAULT_TOKENS)


def _hit(context: Context, trust: Trust, ranked: RankedRecord, width: int, options: HitOptions) -> Hit:
    record, hit = ranked.record, hit_view(context, trust, ranked, width)
    if not options.include_text:
        hit["text"] = ""
    if options.include_artifact and record.kind == ARTIFACT and width >= MIN_WIDTH_FOR_DETAILS:
        hit["artifact"] = artifact_view(context, trust, record, width)
    event_tags = {tag for tag in record.tags if tag.startswith("event:")}
    if options.include_event_siblings and event_tags:
        siblings = _event_siblings(context, record, event_tags, options.visibility)
        sibling_width = min(width, COMPACT_WIDTH)
        hit["expanded_siblings"] = [record_view(context, chunk, chunk.text[:sibling_width]) for chunk in siblings]
    return hit


def _event_siblings(context: Context, record: Record, event_tags: set[str], visibility: Visibility) -> list[Record]:
    now = now_ms()
    siblings = (
        chunk
        for chunk in context.store.of_kind(context.tenant, CHUNK)
        if not event_tags.isdisjoint(chunk.tags)
        and chunk is not record
        and chunk.project == record.project
        and not visibility.reason_hidden(chunk, now)
    )
    return list(islice(siblings, _MAX_EVENT_SIBLINGS))


def _omitted_fields(width: int, options: HitOptions) -> list[str]:
    omitted: list[str] = []
    if width < MIN_WIDTH_FOR_DETAILS:
        omitted += EXPLANATORY_FIELDS
        if options.include_artifact:
            omitted.append("artifact")
    if not options.include_text:
        omitted.append("text")
    return omitted


def search_results_lines(result: SearchResults) -> list[str]:
    lines = []
    for hit in result["results"]:
        lines += record_lines(hit)
        for sibling in hit.get("expanded_siblings", ()):
            lines += [f"  {line}" for line in record_lines(sibling)]
    if not result["total"]:
        lines.append("nothing is remembered about that")
    if "warning" in result:
        lines.append(result["warning"])
    return lines
