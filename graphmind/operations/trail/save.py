"""Declares `trail save`, which stores an investigation (a trail): what a session looked at and what it concluded."""

from __future__ import annotations

from typing import Annotated, NotRequired

from msgspec import field

from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import require_text
from graphmind.memory.sessions.trail_builder import (
    MAX_NAMED_SYMBOLS,
    ClaimInput,
    Statement,
    TrailBuilder,
    VisitInput,
    parse_inputs,
    viewed_symbols,
)
from graphmind.memory.sessions.trails import MAX_LABEL_CHARS, Visit, store_trail
from graphmind.operations.memory.arguments import Tags, WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result

Label = Annotated[str, about("What was investigated.", max_length=MAX_LABEL_CHARS)]
SessionId = Annotated[str, about("A session; by default the current one.", "--session", advanced=True, max_length=200)]


_CLAIM_HELP = "Each a sentence, or {statement, confidence, supporting_nodes, contradicting_nodes, from_hypotheses}."


class SaveTrailRequest(WriteRequest):
    label: Label
    summary: Annotated[str, about("What was found.", max_length=20_000)] = ""
    hypotheses: Annotated[list[str | ClaimInput], about(_CLAIM_HELP, "--hypothesis", max_length=100)] = field(
        default_factory=list
    )
    conclusions: Annotated[list[str | ClaimInput], about("As for hypotheses.", "--conclusion", max_length=100)] = field(
        default_factory=list
    )
    open_questions: Annotated[list[Statement], about("What is not yet known.", "--question", max_length=100)] = field(
        default_factory=list
    )
    visited_nodes: Annotated[
        list[str | VisitInput],
        about(
            "More symbols: each a name, or {node_external_id, annotation, relevance}.",
            "--symbol",
            "--symbols",
            max_length=MAX_NAMED_SYMBOLS,
        ),
    ] = field(default_factory=list)
    tags: Tags = field(default_factory=list)
    explicit_only: Annotated[bool, about("Leave out the symbols that the session looked at.", advanced=True)] = False
    session_id: SessionId | None = None


class SaveResult(Paged):
    trail_id: str
    label: str
    nodes_saved: int
    hypotheses_saved: int
    conclusions_saved: int
    open_questions_saved: int
    created_at_ms: int
    warning: NotRequired[str]


def _saved_text(result: SaveResult) -> list[str]:
    count = result["hypotheses_saved"]
    hypotheses = "1 hypothesis" if count == 1 else f"{count} hypotheses"
    parts = [
        pluralize(result["nodes_saved"], "symbol"),
        hypotheses,
        pluralize(result["conclusions_saved"], "conclusion"),
    ]
    parts.append(pluralize(result["open_questions_saved"], "open question"))
    return [f"{result['trail_id']} saved: {', '.join(parts)}", *filter(None, [result.get("warning")])]


@operation("trail.save", SaveTrailRequest, command="trail save", positional=("label",), text=_saved_text, writes=True)
def save(context: Context, request: SaveTrailRequest) -> Items[SaveResult]:
    """Save the symbols that this session looked at, with its hypotheses, conclusions and open questions."""
    label, builder = " ".join(require_text(request.label).split()), TrailBuilder(context)
    if not request.explicit_only:
        for path, symbol in viewed_symbols(context, request.session_id, request.label):
            builder.add_viewed(path, symbol)
    for visit in parse_inputs(request.visited_nodes, VisitInput):
        builder.add_named(visit.node_external_id, Visit(visit.annotation, visit.relevance))
    hypotheses, conclusions = (
        parse_inputs(request.hypotheses, ClaimInput),
        parse_inputs(request.conclusions, ClaimInput),
    )
    trail = builder.build(label, request.summary, hypotheses, conclusions, request.open_questions)
    record = store_trail(context, request.author, trail, tuple(builder.anchors), parse_tags(request.tags))
    result: SaveResult = {
        "trail_id": record.id,
        "label": label,
        "nodes_saved": len(record.anchors),
        "hypotheses_saved": len(trail.hypotheses),
        "conclusions_saved": len(trail.conclusions),
        "open_questions_saved": len(trail.open_questions),
        "created_at_ms": record.created_ms,
    }
    if without_evidence := sum(not trail.evidence_indexes(conclusion) for conclusion in trail.conclusions):
        result["warning"] = (
            f"no symbol is named in {pluralize(without_evidence, 'conclusion')}, "
            "so a change to any symbol of the trail will put such a conclusion in doubt"
        )
    return single_result(result)
