"""`trail save`: from the session's log and the caller's claims to a trail."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Annotated, NotRequired, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from graphmind.base.errors import UsageError
from graphmind.memory.anchors import definitions
from graphmind.memory.anchors.create import anchors_for_mentions, anchors_for_symbol, find_mentions
from graphmind.memory.context import Context
from graphmind.memory.notes.retries import RecentWrites
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import SHORT_ID, TRAIL, Anchor, Record, require_text
from graphmind.memory.sessions.summaries import events_of, latest
from graphmind.memory.sessions.trails import Claim, Trail, Visit, wording
from graphmind.operations.memory.arguments import Tags, WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result

# Of the symbols that the session looked at, the latest so many are kept.
MAX_VISITED = 60
MAX_NAMED = 200
MAX_LABEL = 200

Statement = Annotated[str, Meta(min_length=1, max_length=10_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Symbols = Annotated[list[str], Meta(max_length=MAX_NAMED)]
Label = Annotated[str, about("What was investigated.", max_length=MAX_LABEL)]
SessionId = Annotated[str, about("A session; by default the current one.", "--session", rare=True, max_length=200)]


class Visited(Struct, forbid_unknown_fields=True):
    node_external_id: str
    annotation: Annotated[str, Meta(max_length=10_000)] = ""
    relevance: Share = 0.5


class Stated(Struct, forbid_unknown_fields=True):
    statement: Statement
    confidence: Share = 0.5
    supporting_nodes: Symbols = []
    contradicting_nodes: Symbols = []
    from_hypotheses: list[int | str] = []  # By position from 0, or by statement.


T = TypeVar("T", Visited, Stated)
_CLAIM = "Each a sentence, or {statement, confidence, supporting_nodes, contradicting_nodes, from_hypotheses}."


class Save(WriteRequest):
    label: Label
    summary: Annotated[str, about("What was found.", max_length=20_000)] = ""
    hypotheses: Annotated[list[str | Stated], about(_CLAIM, "--hypothesis", max_length=100)] = field(
        default_factory=list
    )
    conclusions: Annotated[list[str | Stated], about("As for hypotheses.", "--conclusion", max_length=100)] = field(
        default_factory=list
    )
    open_questions: Annotated[list[Statement], about("What is not yet known.", "--question", max_length=100)] = field(
        default_factory=list
    )
    visited_nodes: Annotated[
        list[str | Visited],
        about(
            "More symbols: each a name, or {node_external_id, annotation, relevance}.",
            "--symbol",
            "--symbols",
            max_length=MAX_NAMED,
        ),
    ] = field(default_factory=list)
    tags: Tags = field(default_factory=list)
    explicit_only: Annotated[bool, about("Leave out the symbols that the session looked at.", rare=True)] = False
    session_id: SessionId | None = None


class Saved(Paged):
    trail_id: str
    label: str
    nodes_saved: int
    hypotheses_saved: int
    conclusions_saved: int
    open_questions_saved: int
    created_at_ms: int
    warning: NotRequired[str]


def _saved_text(result: Saved) -> list[str]:
    hypotheses = f"{result['hypotheses_saved']} hypothes{'i' if result['hypotheses_saved'] == 1 else 'e'}s"
    parts = [
        pluralize(result["nodes_saved"], "symbol"),
        hypotheses,
        pluralize(result["conclusions_saved"], "conclusion"),
    ]
    parts.append(pluralize(result["open_questions_saved"], "open question"))
    return [f"{result['trail_id']} saved: {', '.join(parts)}", *filter(None, [result.get("warning")])]


def _structured(given: Iterable[str | T], type_: type[T]) -> list[T]:
    """A command line can give a structure only as JSON in a string."""
    items: list[T] = []
    for each in given:
        if not isinstance(each, str):
            items.append(each)
        elif not re.match(r'\s*(\[\s*)?\{\s*"', each):
            items.append(type_(require_text(each)))
        else:
            try:
                found = msgspec.json.decode(each, type=list[type_] | type_)  # type: ignore[valid-type]
            except msgspec.DecodeError as error:
                raise UsageError(f"trail.save: {each[:60]} looks like JSON, but: {error}") from None
            items += found if isinstance(found, list) else [found]
    return items


class _Places:
    """The trail's symbols as they are gathered."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._positions: dict[tuple[str, int, int, str], int] = {}
        self.anchors: list[Anchor] = []
        self.visits: list[Visit] = []

    def add(self, found: Iterable[Anchor], visit: Visit | None = None) -> list[int]:
        positions = []
        for anchor in found:
            seen = anchor.original
            at = self._positions.setdefault((seen.path, seen.line, seen.line_end, seen.kind), len(self.anchors))
            if at == len(self.anchors):
                self.anchors.append(anchor)
                self.visits.append(Visit())
            self.visits[at] = visit or self.visits[at]
            positions.append(at)
        return positions

    def named(self, written: str, visit: Visit | None = None) -> list[int]:
        """Of several definitions with the name, the one that was visited is meant."""
        try:
            return self.add(anchors_for_symbol(self._context.locator.code, written, self._context.path), visit)
        except UsageError:
            if len({it.original.path for it in self._called(written)}) != 1:
                raise
            return self.add(self._called(written), visit)

    def _called(self, name: str) -> list[Anchor]:
        return [it for it in self.anchors if name in (it.original.name, it.original.label)]

    def looked_at(self, path: str, label: str) -> None:
        """One that the session has since renamed or removed is left out."""
        code = self._context.locator.code
        if file := code.file(path):
            nodes = [it for it in code.source(file).nodes if (it.label == label if label else not it.parent)]
            self.add(Anchor(definitions.capture_definition(code, node)) for node in nodes[:3])

    def mentioned(self, text: str) -> list[int]:
        """What a sentence writes as code, and any visited symbol that it names even as a plain word."""
        found = self.add(anchors_for_mentions(self._context.locator.code, find_mentions(text), self._context.path))
        words = set(re.findall(r"\w+", text)) - {self.anchors[at].original.name for at in found}
        return found + [
            at for at, it in enumerate(self.anchors) if it.original.name in words and it.original.kind != "module"
        ]

    def claim(self, stated: Stated, hypotheses: Sequence[Claim]) -> Claim:
        against = [at for name in stated.contradicting_nodes for at in self.named(name)]
        support = [at for name in stated.supporting_nodes for at in self.named(name)]
        if not stated.supporting_nodes:
            with suppress(UsageError):
                support = [at for at in self.mentioned(stated.statement) if at not in against]
        drawn = [_hypothesis(each, hypotheses) for each in stated.from_hypotheses]
        parts = (tuple(dict.fromkeys(each)) for each in (support, against, drawn))
        return Claim(require_text(stated.statement).strip(), stated.confidence, *parts)


def _hypothesis(named: int | str, hypotheses: Sequence[Claim]) -> int:
    for at, each in enumerate(hypotheses):
        if str(named) == str(at) or wording(Claim(str(named))) == wording(each):
            return at
    raise UsageError(f"from_hypotheses: {named!r:.80} is neither a hypothesis's statement nor its position from 0")


def _since_another_trail(context: Context, request: Save) -> list[tuple[str, str]]:
    """What the session looked at. What went into a trail with another label belongs to that one."""
    session = request.session_id or context.activity.current()
    events = events_of(context.activity, session, context.tenant) if session else []
    if request.session_id and not events:
        raise UsageError(f"no session is named {request.session_id[:80]}; `report efficiency` lists them")

    def is_other(record: Record | None) -> bool:
        return record is not None and record.kind == TRAIL and record.fields.get("label") != request.label.strip()

    records = context.store.records
    cuts = [
        at for at, it in enumerate(events) if it.op == "trail.save" and any(map(is_other, map(records.get, it.wrote)))
    ]
    return latest((place for it in events[max(cuts, default=0) :] for place in it.seen), MAX_VISITED)[::-1]


@operation("trail.save", Save, command="trail save", positional=("label",), text=_saved_text, writes=True)
def save(context: Context, request: Save) -> Items[Saved]:
    """Keep the symbols that this session looked at, with its hypotheses, conclusions and open questions."""
    label, places = " ".join(require_text(request.label).split()), _Places(context)
    for path, name in [] if request.explicit_only else _since_another_trail(context, request):
        places.looked_at(path, name)
    for each in _structured(request.visited_nodes, Visited):
        places.named(each.node_external_id, Visit(each.annotation, each.relevance))
    hypotheses = tuple(places.claim(it, ()) for it in _structured(request.hypotheses, Stated))
    conclusions = tuple(places.claim(it, hypotheses) for it in _structured(request.conclusions, Stated))
    questions = tuple(dict.fromkeys(filter(None, map(str.strip, request.open_questions))))
    trail = Trail(label, request.summary.strip(), "", tuple(places.visits), hypotheses, conclusions, questions)
    record = store(context, request, trail, tuple(places.anchors), parse_tags(request.tags))
    result: Saved = {
        "trail_id": record.id,
        "label": label,
        "nodes_saved": len(record.anchors),
        "hypotheses_saved": len(hypotheses),
        "conclusions_saved": len(conclusions),
        "open_questions_saved": len(questions),
        "created_at_ms": record.created_ms,
    }
    if loose := sum(not trail.rests_on(it) for it in conclusions):
        result["warning"] = (
            f"no symbol is named in {pluralize(loose, 'conclusion')}, so any change here will cast doubt"
        )
    return single_result(result)


def store(
    context: Context,
    request: WriteRequest,
    trail: Trail,
    tied: tuple[Anchor, ...],
    tags: tuple[str, ...],
    merged: Sequence[Record] = (),
) -> Record:
    with context.transaction(request.author) as transaction:
        values = {"text": trail.text, "type": "trail", "project": context.project, "tags": tags, "anchors": tied}
        draft = transaction.draft(TRAIL, "final", fields=msgspec.to_builtins(trail), **values)
        if earlier := RecentWrites(context.store, transaction, TRAIL, {draft.text}).take(draft):
            return earlier
        record = transaction.put("save", draft)
        for source in (context.store.require(context.tenant, it.id) for it in merged):
            transaction.update(
                "merge", source, record.id[-SHORT_ID:], fields={**source.fields, "merged_into": record.id}
            )
    return record
