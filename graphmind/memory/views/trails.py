"""Builds the views of a trail: its line in a list, and the full account of how its code has changed.

A trail is the saved record of an investigation: the symbols that it visited, and its claims about them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, cast

import msgspec

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.records import SHORT_ID
from graphmind.memory.sessions.summaries import local_time
from graphmind.memory.sessions.trails import Claim, LocatedTrail
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_view
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.positions import Position
from graphmind.render.sections import heading, in_sections
from graphmind.render.untrusted import one_line

# A claim lists at most this many symbols, since the trail lists them all anyway.
_MAX_SYMBOLS = 10
# A claim has this confidence unless its author gives another, so the text does not print it.
_DEFAULT_CONFIDENCE = 0.5
# When a trail does not fit the token budget, its sections share the budget by these weights. Other sections weigh 1.
_BUDGET_SHARES = {"changed": 3, "conclusions": 3, "unchanged": 0.5}


class TrailView(TypedDict):
    trail_id: str
    agent_id: str
    label: str
    status: str
    summary: str
    tags: list[str]
    created_at_ms: int
    last_modified_ms: int
    node_count: int
    changed_count: int
    hypothesis_count: int
    conclusion_count: int
    open_question_count: int


def trail_view(located: LocatedTrail) -> TrailView:
    record, trail, locations = located
    changed = sum(location.state in (CHANGED, GONE) for location in locations)
    status = "stale" if changed else "saved"
    return {
        "trail_id": record.id,
        "agent_id": record.author,
        "label": trail.label,
        "status": "merged" if trail.merged_into else status,
        "summary": one_line(trail.summary, 400),
        "tags": list(record.tags),
        "created_at_ms": record.created_ms,
        "last_modified_ms": record.updated_ms,
        "node_count": len(locations),
        "changed_count": changed,
        "hypothesis_count": len(trail.hypotheses),
        "conclusion_count": len(trail.conclusions),
        "open_question_count": len(trail.open_questions),
    }


def trail_title(view: TrailView) -> str:
    changed = f"{view['changed_count']} changed or gone" if view["changed_count"] else "none changed"
    labels = [f"[{view['trail_id'][-SHORT_ID:]}]", view["label"], *(f"#{tag}" for tag in view["tags"])]
    details = (
        f"{view['status']}, {local_time(view['created_at_ms'])}; {pluralize(view['node_count'], 'symbol')}, {changed}"
    )
    return one_line(f"{' '.join(labels)} ({details})", 600)


def conflict_text(conflict: dict[str, Any]) -> str:
    """Render two conflicting hypotheses, and say which has the higher confidence, if either does."""
    verdict = "unresolved"
    if conflict["winner"]:
        side = "first" if conflict["winner"] == conflict["hypothesis_a"] else "second"
        verdict = f"the {side} is more confident"
    return f'"{one_line(conflict["hypothesis_a"])}" against "{one_line(conflict["hypothesis_b"])}": {verdict}'


class SymbolView(AnchorView):
    annotation: NotRequired[str]


class ClaimView(TypedDict):
    statement: str
    confidence: float
    rests_on: list[str]  # These are the symbols that the claim cites. If it cites none, any symbol may affect it.
    in_doubt: bool  # Code that the claim depends on has changed or gone.
    changed: list[str]  # These are the claim's symbols that have changed or gone.


class ResumedTrail(Paged):
    trail: TrailView
    stale: bool
    changed: list[SymbolView]
    conclusions: list[ClaimView]
    hypotheses: list[ClaimView]
    conflicts: list[dict[str, Any]]
    open_questions: list[str]
    unchanged: list[SymbolView]
    counts: dict[str, int]  # These are the lengths of the lists, over all pages.


def claim_view(located: LocatedTrail, claim: Claim, width: int) -> ClaimView:
    evidence = [located.locations[index] for index in located.trail.evidence_indexes(claim)]
    changed = [
        f"{location.label or location.path} {location.state}"
        for location in evidence or located.locations
        if location.state in (CHANGED, GONE)
    ]
    return {
        "statement": one_line(claim.statement, width),
        "confidence": claim.confidence,
        "rests_on": list(dict.fromkeys(location.label or location.path for location in evidence))[:_MAX_SYMBOLS],
        "in_doubt": bool(changed),
        "changed": list(dict.fromkeys(changed))[:_MAX_SYMBOLS],
    }


def claim_views(located: LocatedTrail, claims: Sequence[Claim], width: int) -> list[ClaimView]:
    """Return the views of some claims. Claims whose code has changed come first."""
    return sorted((claim_view(located, claim, width) for claim in claims), key=lambda view: not view["in_doubt"])


def resume_trail(located: LocatedTrail, width: int) -> Items[ResumedTrail]:
    """Return a whole trail, with what has changed first. Each text is cut to `width` characters."""
    trail, symbols = located.trail, _symbol_views(located, width)
    sections: dict[str, list[Any]] = {
        "changed": [symbol for symbol in symbols if symbol["state"] in (CHANGED, GONE)],
        "conclusions": claim_views(located, trail.conclusions, width),
        "hypotheses": claim_views(located, trail.hypotheses, width),
        "conflicts": [
            {name: one_line(value, width) if isinstance(value, str) else value for name, value in conflict.items()}
            for conflict in msgspec.to_builtins(trail.conflicts)
        ],
        "open_questions": [one_line(question, width) for question in trail.open_questions],
        "unchanged": [symbol for symbol in symbols if symbol["state"] not in (CHANGED, GONE)],
    }
    summary_fields = {"trail": trail_view(located), "stale": bool(sections["changed"])}
    counts = {name: len(items) for name, items in sections.items()}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**summary_fields, **shown, "counts": counts}

    return in_sections(sections, build, _BUDGET_SHARES, exit_code=0)


def _symbol_views(located: LocatedTrail, width: int) -> list[SymbolView]:
    """Return a trail's symbols, with the cited ones first. Ties go to the more relevant, then to the later visit."""
    record, trail, locations = located
    cited = {index for claim in (*trail.conclusions, *trail.hypotheses) for index in trail.evidence_indexes(claim)}
    order = sorted(
        range(len(locations)), key=lambda index: (index not in cited, -trail.visits[index].relevance, -index)
    )
    views = []
    for index in order:
        view = cast(SymbolView, anchor_view(record.anchors[index], locations[index]))
        if annotation := trail.visits[index].annotation:
            view["annotation"] = one_line(annotation, width)
        views.append(view)
    return views


def doubt_text(view: ClaimView) -> str:
    if not view["in_doubt"]:
        return ""
    changes = ", ".join(view["changed"][:4])
    return f" (in doubt: {changes})" if view["rests_on"] else f" (in doubt: it names no symbol, and {changes})"


def resumed_trail_text(result: ResumedTrail) -> list[str]:
    def symbol_text(view: SymbolView) -> str:
        return f"{anchor_text(view)}: {view['annotation']}" if "annotation" in view else anchor_text(view)

    def claim_text(view: ClaimView) -> str:
        confidence = "" if view["confidence"] == _DEFAULT_CONFIDENCE else f" [{view['confidence']:g}]"
        return view["statement"] + confidence + doubt_text(view)

    parts = {
        "changed": ("Changed since", list(map(symbol_text, result["changed"]))),
        "conclusions": ("Conclusions", list(map(claim_text, result["conclusions"]))),
        "hypotheses": ("Hypotheses", list(map(claim_text, result["hypotheses"]))),
        "conflicts": ("Conflicts", list(map(conflict_text, result["conflicts"]))),
        "open_questions": ("Open questions", result["open_questions"]),
        "unchanged": ("Also visited", list(map(symbol_text, result["unchanged"]))),
    }
    lines = [trail_title(result["trail"])]
    if result["trail"]["summary"]:
        lines.append(f"  {result['trail']['summary']}")
    for name, (title, items) in parts.items():
        lines += section_lines(title, items, result["counts"][name])
    return lines


def resumed_positions(result: ResumedTrail) -> list[Position]:
    symbols = (*result["changed"], *result["unchanged"])
    return [
        Position(symbol["file_path"], symbol["line"], defines=True) for symbol in symbols if symbol["state"] != GONE
    ]


def section_lines(title: str, items: Sequence[str], total: int) -> list[str]:
    """Return a heading with its items as bullets, or nothing if there are no items."""
    return [heading(title, len(items), total), *(f"- {item}" for item in items)] if items else []
