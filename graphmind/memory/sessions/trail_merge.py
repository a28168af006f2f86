"""Merges several trails into a new one, and finds where their claims conflict and their symbols connect.

A trail is the saved record of an investigation: the symbols that it visited, and its claims about them. A claim is
a hypothesis or a conclusion, and its evidence is the symbols that support or contradict it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TypedDict

import msgspec
from msgspec.structs import replace

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.memory.notes.tags import parse_tags
from graphmind.memory.records import Anchor
from graphmind.memory.sessions.trails import (
    MAX_LABEL_CHARS,
    Claim,
    Conflict,
    LocatedTrail,
    Trail,
    Visit,
    claim_key,
    find_trail,
    locate_trail,
    store_trail,
)
from graphmind.memory.views.trails import conflict_text
from graphmind.render.budget import Paged, pluralize
from graphmind.render.untrusted import one_line
from graphmind.store.schema import RESOLVED, Edge

# Two claims conflict if they say different things and at least this share of their evidence is the same.
_MIN_SHARED_EVIDENCE = 0.3
# A claim wins a conflict if its confidence exceeds the other claim's by at least this much.
_MIN_WINNING_MARGIN = 0.2
# The result lists at most this many conflicts and connections, because a merge's result cannot be paged.
_MAX_LISTED = 20


class Connection(TypedDict):
    # This is `shared_node` if both trails visited a symbol, or `bridge_edge` if one's symbol uses the other's.
    type: str
    from_node: str
    to_node: str


class MergeResult(Paged):
    merged_trail_id: str
    label: str
    source_trails: list[str]
    nodes_merged: int
    hypotheses_merged: int
    conflict_count: int
    conflicts: list[dict[str, Any]]  # These are the first few conflicts. `trail.resume` shows them all.
    connections_discovered: list[Connection]


def merge_text(result: MergeResult) -> list[str]:
    counts = f"{pluralize(result['nodes_merged'], 'symbol')}, {pluralize(result['conflict_count'], 'conflict')}"
    lines = [f"{result['merged_trail_id']} merged from {len(result['source_trails'])} trails: {counts}"]
    lines += [f"conflict: {conflict_text(conflict)}" for conflict in result["conflicts"]]
    for connection in result["connections_discovered"]:
        lines.append(
            f"both visited {connection['from_node']}"
            if connection["type"] == "shared_node"
            else f"{connection['from_node']} uses {connection['to_node']}"
        )
    return lines


def merge_and_store(context: Context, names: Sequence[str], label: str, author: str | None) -> MergeResult:
    """Merge the trails with these ids or labels, and store the result. An empty `label` joins the trails' labels."""
    records = list({record.id: record for record in (find_trail(context, name) for name in names)}.values())
    if len(records) < 2:
        raise UsageError("a merge needs two different trails")
    sources = [locate_trail(context, record) for record in records]
    label = one_line(label) or one_line(" + ".join(source.trail.label for source in sources), MAX_LABEL_CHARS)
    trail, anchors = combine_trails(label, sources)
    connections = _find_connections(context, sources)
    tags = parse_tags(tag for record in records for tag in record.tags)
    merged = store_trail(context, author, trail, anchors, tags, records)
    return {
        "merged_trail_id": merged.id,
        "label": label,
        "source_trails": [record.id for record in records],
        "nodes_merged": len(anchors),
        "hypotheses_merged": len(trail.hypotheses),
        "conflict_count": len(trail.conflicts),
        "conflicts": msgspec.to_builtins(trail.conflicts[:_MAX_LISTED]),
        "connections_discovered": connections[:_MAX_LISTED],
    }


def combine_trails(label: str, sources: Sequence[LocatedTrail]) -> tuple[Trail, tuple[Anchor, ...]]:
    """Return one trail with all the symbols and claims of the source trails, and its anchors.

    If two trails saw different versions of a symbol, both versions are kept, because the claims were about different
    code.
    """
    anchors: dict[tuple[str, str, str], tuple[Anchor, Visit]] = {}
    hypotheses: list[Claim] = []
    conclusions: list[Claim] = []
    for record, trail, locations in sources:
        keys = [
            (location.path, location.label, anchor.original.fingerprint or anchor.original.text)
            for anchor, location in zip(record.anchors, locations, strict=True)
        ]
        for key, anchor, visit in zip(keys, record.anchors, trail.visits, strict=True):
            anchor, old = anchors.get(key, (anchor, visit))
            annotation = "; ".join(dict.fromkeys(filter(None, (old.annotation, visit.annotation))))
            anchors[key] = anchor, Visit(annotation, max(old.relevance, visit.relevance))
        positions = {key: index for index, key in enumerate(anchors)}
        symbol_indexes = [positions[key] for key in keys]
        hypothesis_indexes = [
            _add_claim(hypotheses, _renumber(claim, symbol_indexes, [])) for claim in trail.hypotheses
        ]
        for claim in trail.conclusions:
            _add_claim(conclusions, _renumber(claim, symbol_indexes, hypothesis_indexes))
    trails = [source.trail for source in sources]
    earlier_conflicts = [conflict for trail in trails for conflict in trail.conflicts]
    merged = Trail(
        label,
        "\n".join(dict.fromkeys(trail.summary for trail in trails if trail.summary)),
        "",
        tuple(visit for _, visit in anchors.values()),
        tuple(hypotheses),
        tuple(conclusions),
        tuple(dict.fromkeys(question for trail in trails for question in trail.open_questions)),
        tuple(dict.fromkeys([*earlier_conflicts, *_find_conflicts(sources)])),
    )
    return merged, tuple(anchor for anchor, _ in anchors.values())


def _renumber(claim: Claim, symbols: Sequence[int], hypotheses: Sequence[int]) -> Claim:
    """Return a claim whose indexes are those of the merged trail."""
    return replace(
        claim,
        supporting=tuple(symbols[index] for index in claim.supporting),
        contradicting=tuple(symbols[index] for index in claim.contradicting),
        from_hypotheses=tuple(hypotheses[index] for index in claim.from_hypotheses if index < len(hypotheses)),
    )


def _add_claim(claims: list[Claim], new: Claim) -> int:
    """Add a claim to a list, and return its index. If the list has an equal claim, the two are merged."""
    for index, old in enumerate(claims):
        if claim_key(old) == claim_key(new):
            names = ("supporting", "contradicting", "from_hypotheses")
            evidence = {name: tuple(dict.fromkeys((*getattr(old, name), *getattr(new, name)))) for name in names}
            claims[index] = replace(old, confidence=max(old.confidence, new.confidence), **evidence)
            return index
    claims.append(new)
    return len(claims) - 1


def _find_conflicts(sources: Sequence[LocatedTrail]) -> Iterator[Conflict]:
    """Compare hypotheses with hypotheses and conclusions with conclusions, for each pair of trails."""
    for left, right in combinations(sources, 2):
        yield from _conflicts_between(left, left.trail.hypotheses, right, right.trail.hypotheses)
        yield from _conflicts_between(left, left.trail.conclusions, right, right.trail.conclusions)


def _conflicts_between(
    left: LocatedTrail, left_claims: Sequence[Claim], right: LocatedTrail, right_claims: Sequence[Claim]
) -> Iterator[Conflict]:
    right_evidence = [right.symbols(right.trail.evidence_indexes(claim)) for claim in right_claims]
    for first in left_claims:
        first_evidence = left.symbols(left.trail.evidence_indexes(first))
        for second, second_evidence in zip(right_claims, right_evidence, strict=True):
            opposed = left.symbols(first.supporting) & right.symbols(second.contradicting)
            opposed |= left.symbols(first.contradicting) & right.symbols(second.supporting)
            share = len(first_evidence & second_evidence) / max(len(first_evidence), len(second_evidence), 1)
            if opposed or (share >= _MIN_SHARED_EVIDENCE and claim_key(first) != claim_key(second)):
                margin = round(abs(first.confidence - second.confidence), 6)
                stronger = max(first, second, key=lambda claim: claim.confidence)
                winner = stronger.statement if margin >= _MIN_WINNING_MARGIN else None
                yield Conflict(
                    first.statement, second.statement, "resolved" if winner else "unresolved", winner, margin
                )


def _find_connections(context: Context, sources: Sequence[LocatedTrail]) -> list[Connection]:
    """Return the symbols that two trails both visited, and each use of one trail's symbol by another trail's symbol."""
    nodes = [{location.node.id: location.label for location in source.locations if location.node} for source in sources]
    labels = {id_: label for visited in nodes for id_, label in visited.items()}
    edges = context.graph.rows(Edge, "source", labels) if labels else []
    uses = sorted(
        {(edge.source, edge.target) for edge in edges if edge.resolution == RESOLVED and edge.target in labels}
    )
    connections: dict[tuple[str, str, str], None] = {}
    for left, right in combinations(nodes, 2):
        connections |= dict.fromkeys(("shared_node", labels[id_], labels[id_]) for id_ in left if id_ in right)
        only_left, only_right = left.keys() - right.keys(), right.keys() - left.keys()
        for source, target in uses:
            if (source in only_left and target in only_right) or (source in only_right and target in only_left):
                connections["bridge_edge", labels[source], labels[target]] = None
    return [Connection(type=type_, from_node=start, to_node=end) for type_, start, end in connections]
