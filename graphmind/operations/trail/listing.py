"""Finding a trail and saying what it is, and `trail list`."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypedDict

from msgspec import field

from graphmind.base.errors import NotFoundError
from graphmind.base.unicode import folded
from graphmind.memory.anchors.code import CHANGED, GONE
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import SHORT_ID, TRAIL, Record, now_ms
from graphmind.memory.sessions.summaries import moment
from graphmind.memory.sessions.trails import Located, trail_of
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line


def current_trails(context: Context) -> list[Record]:
    """The latest first."""
    now = now_ms()
    return [it for it in reversed(context.store.of_kind(context.tenant, TRAIL)) if it.is_current(now)]


def find_trail(context: Context, named: str) -> Record:
    """By its id, or else the latest with that label."""
    if (record := context.store.find(context.tenant, named)) is not None:
        return context.store.require(context.tenant, record.id, TRAIL)
    for record in current_trails(context):
        if not named or folded(str(record.fields.get("label"))) == " ".join(folded(named).split()):
            return record
    raise NotFoundError(f"no trail has the id or label {named[:80]}" if named else "no trail has been saved")


def locate(context: Context, record: Record) -> Located:
    return Located(record, trail_of(record), context.locator.locate_all(record) if record.anchors else [])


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


def trail_view(located: Located) -> TrailView:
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


def trail_title(view: TrailView) -> str:
    changed = f"{view['changed_count']} changed or gone" if view["changed_count"] else "none changed"
    marks = [f"[{view['trail_id'][-SHORT_ID:]}]", view["label"], *(f"#{tag}" for tag in view["tags"])]
    details = f"{view['status']}, {moment(view['created_at_ms'])}; {pluralize(view['node_count'], 'symbol')}, {changed}"
    return one_line(f"{' '.join(marks)} ({details})", 600)


def conflict_text(it: dict[str, Any]) -> str:
    verdict = f"the {'first' if it['winner'] == it['hypothesis_a'] else 'second'} is more confident"
    return f'"{one_line(it["hypothesis_a"])}" against "{one_line(it["hypothesis_b"])}": ' + (
        verdict if it["winner"] else "unresolved"
    )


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
    text=lambda result: list(map(trail_title, result["trails"])) or ["no trails"] * (not result["total"]),
)
def list_trails(context: Context, request: List) -> Items[Trails]:
    """The saved trails, the latest first. One is stale if any of its symbols has changed."""
    tags = set(map(folded, parse_tags(request.filter_tags)))
    records = [
        it
        for it in current_trails(context)
        if request.filter_agent_id in (None, it.author)
        and request.project_id in (None, it.project)
        and (not tags or not tags.isdisjoint(map(folded, it.tags)))
    ]
    if request.filter_status:
        records = [it for it in records if trail_view(locate(context, it))["status"] == request.filter_status]
    return Items(
        len(records), lambda start, stop: {"trails": [trail_view(locate(context, it)) for it in records[start:stop]]}
    )
