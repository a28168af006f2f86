"""`trail resume`: what has changed under a trail."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict, cast

import msgspec

from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.sessions.trails import Claim, Located
from graphmind.memory.views.records import AnchorView, anchor_text, anchor_view
from graphmind.operations.registry import Request, about, operation
from graphmind.operations.trail.listing import TrailView, conflict_text, find_trail, locate, trail_title, trail_view
from graphmind.render.budget import Items, Paged
from graphmind.render.positions import Position
from graphmind.render.sections import heading, in_sections
from graphmind.render.untrusted import one_line


class Resume(Request):
    trail_id: Annotated[str, about("A trail's id or label; by default the latest.", max_length=200)] = ""


class SymbolView(AnchorView):
    annotation: NotRequired[str]


class ClaimView(TypedDict):
    statement: str
    confidence: float
    rests_on: list[str]  # Empty if it names no symbol. Then it may rest on any.
    in_doubt: bool
    changed: list[str]  # Those of its symbols that have changed or gone.


class Resumed(Paged):
    trail: TrailView
    stale: bool
    changed: list[SymbolView]
    conclusions: list[ClaimView]
    hypotheses: list[ClaimView]
    conflicts: list[dict[str, Any]]
    open_questions: list[str]
    unchanged: list[SymbolView]
    counts: dict[str, int]  # Of each list, on all pages.


def claim_view(located: Located, claim: Claim, width: int) -> ClaimView:
    places = [located.places[at] for at in located.trail.rests_on(claim)]
    changed = [f"{at.label or at.path} {at.state}" for at in places or located.places if at.state in (CHANGED, GONE)]
    return {
        "statement": one_line(claim.statement, width),
        "confidence": claim.confidence,
        "rests_on": list(dict.fromkeys(at.label or at.path for at in places))[:10],
        "in_doubt": bool(changed),
        "changed": list(dict.fromkeys(changed))[:10],
    }


def doubt_text(view: ClaimView) -> str:
    why = ", ".join(view["changed"][:4])
    return f" (in doubt: {why if view['rests_on'] else f'it names no symbol, and {why}'})" * view["in_doubt"]


def _resumed_text(result: Resumed) -> list[str]:
    def symbol(it: SymbolView) -> str:
        return anchor_text(it) + f": {it.get('annotation')}" * ("annotation" in it)

    def claim(it: ClaimView) -> str:
        return it["statement"] + f" [{it['confidence']:g}]" * (it["confidence"] != 0.5) + doubt_text(it)

    parts = {
        "changed": ("Changed since", list(map(symbol, result["changed"]))),
        "conclusions": ("Conclusions", list(map(claim, result["conclusions"]))),
        "hypotheses": ("Hypotheses", list(map(claim, result["hypotheses"]))),
        "conflicts": ("Conflicts", list(map(conflict_text, result["conflicts"]))),
        "open_questions": ("Open questions", result["open_questions"]),
        "unchanged": ("Also visited", list(map(symbol, result["unchanged"]))),
    }
    lines = [trail_title(result["trail"]), *[f"  {result['trail']['summary']}"] * bool(result["trail"]["summary"])]
    for name, (title, items) in parts.items():
        lines += [heading(title, len(items), result["counts"][name]), *(f"- {it}" for it in items)] * bool(items)
    return lines


def _resumed_positions(result: Resumed) -> list[Position]:
    symbols = (*result["changed"], *result["unchanged"])
    return [Position(it["file_path"], it["line"], defines=True) for it in symbols if it["state"] != GONE]


@operation(
    "trail.resume",
    Resume,
    command="trail resume",
    positional=("trail_id",),
    text=_resumed_text,
    positions=_resumed_positions,
)
def resume(context: Context, request: Resume) -> Items[Resumed]:
    """Take up a trail: which of its symbols have changed since, and which of its conclusions rested on them."""
    record, trail, places = located = locate(context, find_trail(context, request.trail_id))
    width = 20_000 if request.all else 600
    cited = {at for it in (*trail.conclusions, *trail.hypotheses) for at in trail.rests_on(it)}
    symbols: list[SymbolView] = []
    for at in sorted(range(len(places)), key=lambda at: (at not in cited, -trail.visits[at].relevance, -at)):
        symbols.append(cast(SymbolView, anchor_view(record.anchors[at], places[at])))
        if trail.visits[at].annotation:
            symbols[-1]["annotation"] = one_line(trail.visits[at].annotation, width)

    def claims(given: Sequence[Claim]) -> list[ClaimView]:
        return sorted((claim_view(located, it, width) for it in given), key=lambda it: not it["in_doubt"])

    sections: dict[str, list[Any]] = {
        "changed": [it for it in symbols if it["state"] in (CHANGED, GONE)],
        "conclusions": claims(trail.conclusions),
        "hypotheses": claims(trail.hypotheses),
        "conflicts": [
            {name: one_line(it, width) if isinstance(it, str) else it for name, it in conflict.items()}
            for conflict in msgspec.to_builtins(trail.conflicts)
        ],
        "open_questions": [one_line(it, width) for it in trail.open_questions],
        "unchanged": [it for it in symbols if it["state"] not in (CHANGED, GONE)],
    }
    head = {"trail": trail_view(located), "stale": bool(sections["changed"])}
    counts = {name: len(items) for name, items in sections.items()}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**head, **shown, "counts": counts}

    return in_sections(sections, build, {"changed": 3, "conclusions": 3, "unchanged": 0.5}, exit_code=0)
