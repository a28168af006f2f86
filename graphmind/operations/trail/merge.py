"""`trail merge`: one trail from several, with their conflicts and connections."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated, Any, TypedDict

import msgspec

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.sessions.trails import Located, merge
from graphmind.operations.memory.arguments import WriteRequest
from graphmind.operations.registry import about, operation
from graphmind.operations.trail.listing import conflict_text, find_trail, locate
from graphmind.operations.trail.save import MAX_LABEL, Label, store
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.results import single_result
from graphmind.render.untrusted import one_line
from graphmind.store.schema import RESOLVED, Edge

_SHOWN = 20


class Merge(WriteRequest):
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
    counts = f"{pluralize(result['nodes_merged'], 'symbol')}, {pluralize(result['conflict_count'], 'conflict')}"
    lines = [f"{result['merged_trail_id']} merged from {len(result['source_trails'])} trails: {counts}"]
    lines += [f"conflict: {conflict_text(it)}" for it in result["conflicts"]]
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
    records = list({it.id: it for it in (find_trail(context, named) for named in request.trail_ids)}.values())
    if len(records) < 2:
        raise UsageError("a merge needs two different trails")
    sources = [locate(context, it) for it in records]
    label = one_line(request.label or "") or one_line(" + ".join(it.trail.label for it in sources), MAX_LABEL)
    trail, tied = merge(label, sources)
    connections = _connections(context, sources)
    record = store(context, request, trail, tied, parse_tags(tag for it in records for tag in it.tags), records)
    return single_result(
        {
            "merged_trail_id": record.id,
            "label": label,
            "source_trails": [it.id for it in records],
            "nodes_merged": len(tied),
            "hypotheses_merged": len(trail.hypotheses),
            "conflict_count": len(trail.conflicts),
            "conflicts": msgspec.to_builtins(trail.conflicts[:_SHOWN]),
            "connections_discovered": connections[:_SHOWN],
        }
    )
