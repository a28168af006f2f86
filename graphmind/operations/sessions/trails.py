"""`trail list`, `resume` and `merge`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

import msgspec
from msgspec import field

from graphmind.errors import NotFoundError, UsageError
from graphmind.memory.code import CHANGED, GONE
from graphmind.memory.records import SHORT_ID, TRAIL, Record, now_ms
from graphmind.memory.summaries import moment
from graphmind.memory.trails import Claim, Located, merge, trail_of
from graphmind.operations.context import Context
from graphmind.operations.memory.common import AnchorView, Write, anchor_text, anchor_view, once, tags_of
from graphmind.operations.registry import Request, Spot, about, operation
from graphmind.operations.sessions.trail_save import Label, store
from graphmind.render.budget import Items, Paged, counted
from graphmind.render.frames import one_line
from graphmind.render.sections import heading, in_sections
from graphmind.store.schema import RESOLVED, Edge

_SHOWN_CONNECTIONS = 20


def current_trails(context: Context) -> list[Record]:
    """The latest first."""
    now = now_ms()
    return [it for it in reversed(context.book.shelf(context.tenant, TRAIL)) if it.is_current(now)]


def _find(context: Context, named: str) -> Record:
    """By its id, or else the latest with that label."""
    if (record := context.book.find(context.tenant, named)) is not None:
        return context.book.require(context.tenant, record.id, TRAIL)
    for record in current_trails(context):
        if not named or str(record.fields.get("label")).casefold() == " ".join(named.casefold().split()):
            return record
    raise NotFoundError(f"no trail has the id or label {named[:80]}" if named else "no trail has been saved")


def _located(context: Context, record: Record) -> Located:
    return Located(record, trail_of(record), context.locator.all_of(record) if record.anchors else [])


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


def _view(located: Located) -> TrailView:
    record, trail, places = located
    changed = sum(at.state in (CHANGED, GONE) for at in places)
    return {
        "trail_id": record.id,
        "agent_id": record.author,
        "label": trail.label,
        "status": "merged" if trail.merged_into else "stale" if changed else "saved",
        "summary": one_line(trail.summary, 400),
        "tags": list(record.tags),
        "created_at_ms": record.created_ms,
        "last_modified_ms": record.updated_ms,
        "node_count": len(places),
        "changed_count": changed,
        "hypothesis_count": len(trail.hypotheses),
        "conclusion_count": len(trail.conclusions),
        "open_question_count": len(trail.open_questions),
    }


def _title(view: TrailView) -> str:
    changed = f"{view['changed_count']} changed or gone" if view["changed_count"] else "none changed"
    marks = [f"[{view['trail_id'][-SHORT_ID:]}]", view["label"], *(f"#{tag}" for tag in view["tags"])]
    details = f"{view['status']}, {moment(view['created_at_ms'])}; {counted(view['node_count'], 'symbol')}, {changed}"
    return one_line(f"{' '.join(marks)} ({details})", 600)


class List(Request):
    filter_agent_id: Annotated[str, about("Only this author's.", "--agent-id", "--author")] | None = None
    filter_status: (
        Annotated[Literal["saved", "stale", "merged"], about("Only with this status.", "--status")] | None
    ) = None
    filter_tags: Annotated[list[str], about("Only with any of these tags.", "--tag", "--tags")] = field(
        default_factory=list
    )


class Trails(Paged):
    trails: list[TrailView]


@operation(
    "trail.list",
    List,
    command="trail list",
    text=lambda result: list(map(_title, result["trails"])) or ["no trails"] * (not result["total"]),
)
def list_trails(context: Context, request: List) -> Items[Trails]:
    """The saved trails, the latest first. One is stale if any of its symbols has changed."""
    tags = {tag.casefold() for tag in tags_of(request.filter_tags)}
    records = [
        it
        for it in current_trails(context)
        if request.filter_agent_id in (None, it.author)
        and request.project_id in (None, it.project)
        and (not tags or not tags.isdisjoint(map(str.casefold, it.tags)))
    ]
    if request.filter_status:
        records = [it for it in records if _view(_located(context, it))["status"] == request.filter_status]
    return Items(
        len(records), lambda start, stop: {"trails": [_view(_located(context, it)) for it in records[start:stop]]}
    )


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


def _conflict_text(it: dict[str, Any]) -> str:
    verdict = f"the {'first' if it['winner'] == it['hypothesis_a'] else 'second'} is more confident"
    return f'"{one_line(it["hypothesis_a"])}" against "{one_line(it["hypothesis_b"])}": ' + (
        verdict if it["winner"] else "unresolved"
    )


def _resumed_text(result: Resumed) -> list[str]:
    def symbol(it: SymbolView) -> str:
        return anchor_text(it) + f": {it.get('annotation')}" * ("annotation" in it)

    def claim(it: ClaimView) -> str:
        return it["statement"] + f" [{it['confidence']:g}]" * (it["confidence"] != 0.5) + doubt_text(it)

    parts = {
        "changed": ("Changed since", list(map(symbol, result["changed"]))),
        "conclusions": ("Conclusions", list(map(claim, result["conclusions"]))),
        "hypotheses": ("Hypotheses", list(map(claim, result["hypotheses"]))),
        "conflicts": ("Conflicts", list(map(_conflict_text, result["conflicts"]))),
        "open_questions": ("Open questions", result["open_questions"]),
        "unchanged": ("Also visited", list(map(symbol, result["unchanged"]))),
    }
    lines = [_title(result["trail"]), *[f"  {result['trail']['summary']}"] * bool(result["trail"]["summary"])]
    for name, (title, items) in parts.items():
        lines += [heading(title, len(items), result["counts"][name]), *(f"- {it}" for it in items)] * bool(items)
    return lines


def _resumed_spots(result: Resumed) -> list[Spot]:
    symbols = (*result["changed"], *result["unchanged"])
    return [Spot(it["file_path"], it["line"], defines=True) for it in symbols if it["state"] != GONE]


@operation(
    "trail.resume", Resume, command="trail resume", positional=("trail_id",), text=_resumed_text, spots=_resumed_spots
)
def resume(context: Context, request: Resume) -> Items[Resumed]:
    """Take up a trail: which of its symbols have changed since, and which of its conclusions rested on them."""
    record, trail, places = located = _located(context, _find(context, request.trail_id))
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
    head = {"trail": _view(located), "stale": bool(sections["changed"])}
    counts = {name: len(items) for name, items in sections.items()}

    def build(shown: dict[str, list[Any]]) -> Any:
        return {**head, **shown, "counts": counts}

    return in_sections(sections, build, {"changed": 3, "conclusions": 3, "unchanged": 0.5}, code=0)


class Merge(Write):
    trail_ids: Annotated[list[str], about("The trails, by id or label.", min_length=2, max_length=20)]
    label: Label | None = None


class Connection(TypedDict):
    type: str  # shared_node or bridge_edge.
    from_node: str
    to_node: str


class Merged(Paged):
    merged_trail_id: str
    label: str
    source_trails: list[str]
    nodes_merged: int
    hypotheses_merged: int
    conflict_count: int
    conflicts: list[dict[str, Any]]  # The first few. `trail.resume` has them all.
    connections_discovered: list[Connection]


def _merged_text(result: Merged) -> list[str]:
    counts = f"{counted(result['nodes_merged'], 'symbol')}, {counted(result['conflict_count'], 'conflict')}"
    lines = [f"{result['merged_trail_id']} merged from {len(result['source_trails'])} trails: {counts}"]
    lines += [f"conflict: {_conflict_text(it)}" for it in result["conflicts"]]
    for it in result["connections_discovered"]:
        lines.append(
            f"both visited {it['from_node']}"
            if it["type"] == "shared_node"
            else f"{it['from_node']} uses {it['to_node']}"
        )
    return lines


def _connections(context: Context, sources: Sequence[Located]) -> list[Connection]:
    nodes = [{at.node.id: at.label for at in it.places if at.node} for it in sources]
    labels = {id_: label for each in nodes for id_, label in each.items()}
    edges = context.graph.rows(Edge, "source", labels) if labels else []
    uses = sorted({(it.source, it.target) for it in edges if it.resolution == RESOLVED and it.target in labels})
    found: dict[tuple[str, str, str], None] = {}
    for one, other in combinations(nodes, 2):
        found |= dict.fromkeys(("shared_node", labels[id_], labels[id_]) for id_ in one if id_ in other)
        for source, target in uses:
            if {(it in one, it in other) for it in (source, target)} == {(True, False), (False, True)}:
                found["bridge_edge", labels[source], labels[target]] = None
    return [Connection(type=type_, from_node=start, to_node=end) for type_, start, end in found]


@operation("trail.merge", Merge, command="trail merge", positional=("trail_ids",), text=_merged_text, writes=True)
def merge_trails(context: Context, request: Merge) -> Items[Merged]:
    """Join trails into a new one, and say where they conflict or connect. The sources are kept."""
    records = list({it.id: it for it in (_find(context, named) for named in request.trail_ids)}.values())
    if len(records) < 2:
        raise UsageError("a merge needs two different trails")
    sources = [_located(context, it) for it in records]
    label = one_line(request.label or "") or one_line(" + ".join(it.trail.label for it in sources))
    trail, tied = merge(label, sources)
    connections = _connections(context, sources)
    record = store(context, request, trail, tied, tags_of(tag for it in records for tag in it.tags), records)
    return once(
        {
            "merged_trail_id": record.id,
            "label": label,
            "source_trails": [it.id for it in records],
            "nodes_merged": len(tied),
            "hypotheses_merged": len(trail.hypotheses),
            "conflict_count": len(trail.conflicts),
            "conflicts": msgspec.to_builtins(trail.conflicts[:_SHOWN_CONNECTIONS]),
            "connections_discovered": connections[:_SHOWN_CONNECTIONS],
        }
    )
