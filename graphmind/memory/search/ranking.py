"""Orders records for a question. Every search of the memory comes through here."""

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
from graphmind.memory.anchors.proximity import NEIGHBOUR, ON_IT, SAME_FILE, nearness
from graphmind.memory.context import Context
from graphmind.memory.records import ARTIFACT, DOCUMENT, SEARCHED_KINDS, Record, now_ms
from graphmind.memory.sessions.summaries import is_recording, searched_text
from graphmind.memory.tasks import libraries
from graphmind.memory.tasks import model as tasks
from graphmind.memory.text.duplicates import duplicate_key
from graphmind.navigate.symbols import find_symbols

# What a match adds to a score, beside its words' and its meaning's share of about 1.
NEAR = 0.5
RECENT = 0.03
_FAVOUR = 0.2
_DAY_MS = 86_400_000
_HALF_LIFE_DAYS = 7
_NAME = re.compile(r"\w+")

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

# The modes that say what is wanted: the types and tags that then count for more, and what else does.
_FAVOURED: dict[str, tuple[set[str], Callable[[Record], object]]] = {
    "brief_project": ({"summary", "doc", tasks.START, tasks.FINISH}, tasks.decision_summary),
    "resume_task": ({"plan", "kind:progress", tasks.START, tasks.PROGRESS}, lambda it: it.fields.get("followups")),
    "find_failures": ({"fix", "trace"}, tasks.failure_summary),
    "find_decisions": (set(), tasks.decision_summary),
    "find_evidence": ({"research"}, libraries.evidence_summary),
    "find_highlights": (
        {"summary", "kind:consolidated"},
        lambda it: it.fields.get("what_worked") or tasks.decision_summary(it),
    ),
}


class RankedRecord(NamedTuple):
    record: Record
    score: float
    start: int = 0  # Where in its text the match is.


def proximity_to(context: Context, written: Iterable[str], *, certain: bool) -> dict[str, float]:
    """How close each note is to some code. A name that is only guessed from a question must be rare to count."""
    index, written = context.index_manager.kept(AnchorIndex), list(written)
    if not written or not index.follow():
        return {}
    found = {
        name: find_symbols(context.graph, name, context.path) if certain or ":" not in name.replace("::", "") else []
        for name in written
    }
    paths = [context.path(name) for name, nodes in found.items() if certain and not any(node.parent for node in nodes)]
    nodes = [node for each in found.values() if certain or len(each) <= 3 for node in each]
    return nearness(context.locator, index, context.tenant, nodes, paths)


def rank(
    context: Context,
    query: str,
    admits: Callable[[Record], bool],
    most: int,
    *,
    mode: Mode = "generic",
    near: Sequence[str] = (),
) -> tuple[list[RankedRecord], str | None]:
    """The best first, and a warning if the search was less than it could be. Without a query, all are matches."""
    store, now, warning = context.store, now_ms(), None
    closeness = proximity_to(context, near, certain=True)
    found: dict[str, tuple[float, int]] = {}
    if mode == "substring" or not query.strip():
        wanted = composed(query).lower() if mode == "substring" else ""
        places = (
            (it, composed(searched_text(it)).lower().find(wanted))
            for it in store.of_kind(context.tenant, *SEARCHED_KINDS)
        )
        found = {record.id: (1.0, max(0, at - 30)) for record, at in places if at >= 0 and admits(record)}
    elif store.records:
        from graphmind.memory.search.index import RecordIndex

        named = _anchored_by_name(context, query)
        closeness = named | proximity_to(context, find_mentions(query), certain=False) | closeness
        context.release()
        matches, warning = context.index_manager.kept(RecordIndex).matches(context.tenant, query)
        room = 4 * most + 200
        for match in matches:
            if admits(match.record):
                found.setdefault(match.record.id, (match.score, match.span[0]))
                # However many recordings match, they take no note's place.
                room -= 0 if is_recording(match.record) else 1
                if not room:
                    break
        on_it = (store.records[id_] for id_ in closeness if closeness[id_] == ON_IT or id_ in named)
        # Whoever asks for failures wants the latest ones, even where they share no word with the question.
        latest = reversed(store.of_kind(context.tenant, ARTIFACT) if mode in _FAVOURED else [])
        for record in (*on_it, *islice((it for it in latest if _is_favoured(it, mode) and admits(it)), most)):
            if record.kind != DOCUMENT and admits(record):
                found.setdefault(record.id, (0, 0))

    def scored(record: Record) -> RankedRecord:
        # In whole days, so that the same question gets the same answer.
        days = max(0, now - record.created_ms) // _DAY_MS
        score, start = found[record.id]
        score += NEAR * closeness.get(record.id, 0) + _FAVOUR * _is_favoured(record, mode)
        return RankedRecord(record, round(score + RECENT * math.exp2(-days / _HALF_LIFE_DAYS), 3), start)

    every = map(scored, map(store.records.__getitem__, found))
    ranked = sorted(every, key=lambda it: (it.score, it.record.created_ms, it.record.id), reverse=True)
    return recordings_last(ranked)[:most], warning


def recordings_last(ranked: Sequence[RankedRecord]) -> list[RankedRecord]:
    """What records a question matches it better than any answer does. It is put, and scored, below them all."""
    answers = [found for found in ranked if not is_recording(found.record)]
    ceiling = min((found.score for found in answers), default=math.inf)
    recordings = (found for found in ranked if is_recording(found.record))
    return [*answers, *(found._replace(score=min(found.score, ceiling)) for found in recordings)]


def _anchored_by_name(context: Context, query: str) -> dict[str, float]:
    """The notes on symbols that a query names in plain words. A name is surely meant only if it stands alone."""
    from graphmind.retrieval.tokenize import FILLERS

    index = context.index_manager.kept(AnchorIndex)
    if not index.follow():
        return {}
    words = _NAME.findall(folded(query))
    if len(words) != 1:
        return dict.fromkeys(index.named(set(words) - FILLERS), SAME_FILE)
    named = dict.fromkeys(index.named(set(words)), NEIGHBOUR)
    # Only the graph knows that a note's code has been given this name since.
    with suppress(UsageError):
        near = proximity_to(context, _NAME.findall(composed(query)), certain=True)
        named |= {id_: closeness for id_, closeness in near.items() if closeness == ON_IT}
    return named


def _is_favoured(record: Record, mode: Mode) -> bool:
    return mode in _FAVOURED and bool(tasks.has_type_or_tag(record, _FAVOURED[mode][0]) or _FAVOURED[mode][1](record))


def without_duplicates(ranked: Iterable[RankedRecord]) -> list[RankedRecord]:
    first: dict[object, RankedRecord] = {}
    for found in ranked:
        first.setdefault(duplicate_key(found.record), found)
    return list(first.values())
