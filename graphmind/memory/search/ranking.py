"""Ranks records for a question. Every search of notes, facts and tasks goes through `rank`.

A record's score starts with how well its text matches, from 0 to about 1. It gains bonuses for being anchored near the
code that the question is about, for being of a type that the search mode favours, and for being recent.

A query record is a record that quotes earlier questions, such as a session summary. Query records always rank last.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from graphmind.base.errors import UsageError
from graphmind.base.unicode import composed, folded
from graphmind.memory.anchors.create import find_mentions
from graphmind.memory.anchors.index import AnchorIndex
from graphmind.memory.anchors.proximity import NEIGHBOUR, SAME_FILE, SAME_SYMBOL, proximity_by_note
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, DOCUMENT, SEARCHED_KINDS, Record, now_ms
from graphmind.memory.sessions.summaries import is_query_record, searchable_text
from graphmind.memory.tasks import libraries
from graphmind.memory.tasks import model as tasks
from graphmind.memory.text.duplicates import duplicate_key
from graphmind.navigate.symbols import find_symbols
from graphmind.store.schema import Node

# A note anchored to the symbol that the question is about gains this much, which is half of a perfect text match.
_PROXIMITY_BONUS = 0.5
# A record of a type that the mode favours gains this much, enough to overtake only slightly better matches.
_MODE_BONUS = 0.2
# Recency only breaks near ties. The bonus halves every week.
_RECENCY_BONUS = 0.03
_HALF_LIFE_DAYS = 7
_DAY_MS = 86_400_000
# If more definitions than this share a name that the question mentions, the name is ignored as too common.
_MAX_DEFINITIONS_PER_MENTION = 3
# The excerpt for a substring match starts this many characters before the match.
_LEADING_CHARS = 30

_WORD = re.compile(r"\w+")

Mode = Literal[
    "generic",
    "substring",
    "brief_project",
    "resume_task",
    "find_failures",
    "find_decisions",
    "find_evidence",
    "find_highlights",
]
Predicate = Callable[[Record], bool]


class _Preference(NamedTuple):
    """Describes the records that a search mode favours."""

    types_and_tags: set[str]
    has_content: Callable[[Record], object]  # A record is also favoured if this returns a true value for it.


_PREFERENCES = {
    "brief_project": _Preference({"summary", "doc", tasks.START, tasks.FINISH}, tasks.decision_summary),
    "resume_task": _Preference(
        {"plan", "kind:progress", tasks.START, tasks.PROGRESS}, lambda record: record.fields.get("followups")
    ),
    "find_failures": _Preference({"fix", "trace"}, tasks.failure_summary),
    "find_decisions": _Preference(set(), tasks.decision_summary),
    "find_evidence": _Preference({"research"}, libraries.evidence_summary),
    "find_highlights": _Preference(
        {"summary", "kind:consolidated"},
        lambda record: record.fields.get("what_worked") or tasks.decision_summary(record),
    ),
}


class RankedRecord(NamedTuple):
    record: Record
    score: float
    start: int = 0  # This is the offset of the match in the record's text.


def rank(
    context: Context, query: str, accepts: Predicate, limit: int, *, mode: Mode = "generic", near: Sequence[str] = ()
) -> tuple[list[RankedRecord], str | None]:
    """Return the best records first, and a warning if the search by meaning was incomplete.

    An empty query matches every record. `near` names symbols or files whose notes get a bonus.
    """
    store, now, warning = context.store, now_ms(), None
    proximity = _proximity_to_symbols(context, near)
    matches: dict[str, RankedRecord] = {}
    if mode == "substring" or not query.strip():
        matches = _substring_matches(context, query if mode == "substring" else "", accepts)
    elif store.records:
        proximity_by_name = _proximity_to_words(context, query)
        proximity = proximity_by_name | _proximity_to_mentions(context, query) | proximity
        # Embedding can take a while, and other processes should not wait for the index meanwhile.
        context.unlock_index()
        matches, warning = _text_matches(context, query, accepts, limit)
        # Two groups of records are included even if their text does not match: the notes on the code that the question
        # is about, and the latest task steps of a type that the mode favours.
        anchored = [
            store.records[note_id]
            for note_id in proximity
            if proximity[note_id] == SAME_SYMBOL or note_id in proximity_by_name
        ]
        for record in (*anchored, *_latest_favoured(context, mode, accepts, limit)):
            if record.kind != DOCUMENT and accepts(record):
                matches.setdefault(record.id, RankedRecord(record, 0))

    ranked = [_with_bonuses(match, proximity.get(record_id, 0), mode, now) for record_id, match in matches.items()]
    ranked.sort(key=lambda match: (match.score, match.record.created_ms, match.record.id), reverse=True)
    return _query_records_last(ranked)[:limit], warning


def _substring_matches(context: Context, substring: str, accepts: Predicate) -> dict[str, RankedRecord]:
    substring = composed(substring).lower()
    matches = {}
    for record in context.store.of_kind(context.tenant, *SEARCHED_KINDS):
        offset = composed(searchable_text(record)).lower().find(substring)
        if offset >= 0 and accepts(record):
            matches[record.id] = RankedRecord(record, 1.0, max(0, offset - _LEADING_CHARS))
    return matches


def _text_matches(
    context: Context, query: str, accepts: Predicate, limit: int
) -> tuple[dict[str, RankedRecord], str | None]:
    """Return the records whose passages match best by words and meaning, and a warning if there is one."""
    from graphmind.memory.search.index import RecordIndex

    passages, warning = context.index_manager.cached(RecordIndex).matches(context.tenant, query)
    # The bonuses reorder the matches, so many more than the limit are collected.
    remaining = 4 * limit + 200
    matches: dict[str, RankedRecord] = {}
    for passage in passages:
        if not accepts(passage.record):
            continue
        matches.setdefault(passage.record.id, RankedRecord(passage.record, passage.score, passage.span[0]))
        # Query records are not counted, so that they never push a note out.
        if not is_query_record(passage.record):
            remaining -= 1
        if not remaining:
            break
    return matches, warning


def _latest_favoured(context: Context, mode: Mode, accepts: Predicate, limit: int) -> list[Record]:
    if mode not in _PREFERENCES:
        return []
    artifacts = context.store.newest_first(context.tenant, ARTIFACT)
    return list(islice((record for record in artifacts if _is_favoured(record, mode) and accepts(record)), limit))


def _is_favoured(record: Record, mode: Mode) -> bool:
    preference = _PREFERENCES.get(mode)
    if preference is None:
        return False
    return bool(tasks.has_type_or_tag(record, preference.types_and_tags) or preference.has_content(record))


def _with_bonuses(match: RankedRecord, proximity: float, mode: Mode, now: int) -> RankedRecord:
    # Age counts in whole days, so that the same question gets the same answer for a while.
    age_days = max(0, now - match.record.created_ms) // _DAY_MS
    mode_bonus = _MODE_BONUS if _is_favoured(match.record, mode) else 0
    score = match.score + (_PROXIMITY_BONUS * proximity + mode_bonus)
    return match._replace(score=round(score + _RECENCY_BONUS * math.exp2(-age_days / _HALF_LIFE_DAYS), 3))


def _query_records_last(ranked: Sequence[RankedRecord]) -> list[RankedRecord]:
    """Move the query records below all others, and lower their scores to agree with that order.

    A query record quotes earlier questions, so it would otherwise match a question better than the answer does.
    """
    answers = [match for match in ranked if not is_query_record(match.record)]
    ceiling = min((match.score for match in answers), default=math.inf)
    query_records = [match for match in ranked if is_query_record(match.record)]
    return [*answers, *(match._replace(score=min(match.score, ceiling)) for match in query_records)]


def pad_results(ranked: list[RankedRecord], extras: Iterable[Record], limit: int) -> list[RankedRecord]:
    """Add records from `extras` until there are `limit` results, not counting query records.

    The extras rank below the matches, but above the query records.
    """
    answers = [match for match in ranked if not is_query_record(match.record)]
    if len(answers) >= limit:
        return ranked
    lowest_score = min([1.0, *(match.score for match in answers)])
    additions = [RankedRecord(record, lowest_score) for record in islice(extras, limit - len(answers))]
    return _query_records_last([*ranked, *additions])[:limit]


def without_duplicates(ranked: Iterable[RankedRecord]) -> list[RankedRecord]:
    """Drop each record that says the same thing about the same code as an earlier record in the list."""
    first_by_key: dict[object, RankedRecord] = {}
    for match in ranked:
        first_by_key.setdefault(duplicate_key(match.record), match)
    return list(first_by_key.values())


def notes_on_symbols(context: Context, symbols: Sequence[str]) -> set[str]:
    """Return the ids of the notes that are anchored to these symbols. Raise if one of them does not exist."""
    for symbol in symbols:
        if not find_symbols(context.graph, symbol, context.path):
            raise UsageError(f"nothing is named {symbol[:100]}")
    proximity = _proximity_to_symbols(context, symbols)
    return {note_id for note_id in proximity if proximity[note_id] == SAME_SYMBOL}


def _proximity_to_symbols(context: Context, names: Sequence[str]) -> dict[str, float]:
    """Return how close each note is to the symbols or files that a caller named."""
    index = context.index_manager.cached(AnchorIndex)
    if not names or not index.refresh():
        return {}
    nodes: list[Node] = []
    paths = []
    for name in dict.fromkeys(names):
        definitions = find_symbols(context.graph, name, context.path)
        nodes += definitions
        if not any(node.parent for node in definitions):
            paths.append(context.path(name))
    return proximity_by_note(context.locator, index, context.tenant, nodes, paths)


def _proximity_to_mentions(context: Context, query: str) -> dict[str, float]:
    """Return how close each note is to the symbols that a query writes as code. Common names are ignored."""
    index, mentions = context.index_manager.cached(AnchorIndex), find_mentions(query)
    if not mentions or not index.refresh():
        return {}
    nodes: list[Node] = []
    for mention in mentions:
        has_line_number = ":" in mention.replace("::", "")
        definitions = [] if has_line_number else find_symbols(context.graph, mention, context.path)
        if len(definitions) <= _MAX_DEFINITIONS_PER_MENTION:
            nodes += definitions
    return proximity_by_note(context.locator, index, context.tenant, nodes, [])


def _proximity_to_words(context: Context, query: str) -> dict[str, float]:
    """Return how close each note is to the symbols whose name is a plain word of the query.

    A query of a single word is probably meant as a name, so it gives a higher proximity than a longer query does.
    """
    from graphmind.retrieval.tokenize import STOP_WORDS

    index = context.index_manager.cached(AnchorIndex)
    if not index.refresh():
        return {}
    words = _WORD.findall(folded(query))
    if len(words) != 1:
        return dict.fromkeys(index.notes_named(set(words) - STOP_WORDS), SAME_FILE)
    proximity = dict.fromkeys(index.notes_named(set(words)), NEIGHBOUR)
    # The code of a note may have been renamed to this word, which only the graph knows.
    with suppress(UsageError):
        in_graph = _proximity_to_symbols(context, _WORD.findall(composed(query)))
        proximity |= {note_id: value for note_id, value in in_graph.items() if value == SAME_SYMBOL}
    return proximity
