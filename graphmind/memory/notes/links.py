"""Typed links between records. Each is stored on the record that it leaves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.memory.records import Link, Record
from graphmind.memory.store import Transaction


class Step(NamedTuple):
    record: Record
    via: Record
    link: Link
    direction: str  # outbound or inbound, as seen from `via`.
    depth: int


def same_type(first: str, second: str) -> bool:
    """`BUILDS_ON` and `builds-on` are one type."""
    return first.casefold().replace("-", "_") == second.casefold().replace("-", "_")


def link(transaction: Transaction, source: Record, target: Record, type_: str, note: str = "") -> None:
    """A second link of the same type takes the place of the first."""
    if source.id == target.id:
        raise UsageError("a record cannot be linked to itself")
    links = transaction.latest(source).links
    if any((old.to, old.type, old.note) == (target.id, type_, note) for old in links):
        return
    kept = [old for old in links if old.to != target.id or not same_type(old.type, type_)]
    transaction.update(
        "link", source, f"{type_} {target.id}", links=(*kept, Link(target.id, type_, transaction.now, note))
    )


def unlink(transaction: Transaction, source: Record, target: Record, type_: str | None = None) -> int:
    links = transaction.latest(source).links
    kept = [it for it in links if it.to != target.id or (type_ and not same_type(it.type, type_))]
    if len(kept) < len(links):
        transaction.update("unlink", source, target.id, links=tuple(kept))
    return len(links) - len(kept)


def traverse(
    start: Record, among: Iterable[Record], depth: int, direction: str, type_: str | None = None, *, onward: str = ""
) -> list[Step]:
    """Breadth first, with every link between the start and a neighbour, and beyond that each record once.

    `onward` is the direction after the first step, if it differs.
    """
    records = {record.id: record for record in (*among, start)}
    steps: dict[str, list[Step]] = defaultdict(list)
    for record in records.values():
        for each in record.links:
            if each.to in records and (not type_ or same_type(each.type, type_)):
                steps[record.id].append(Step(records[each.to], record, each, "outbound", 0))
                steps[each.to].append(Step(record, records[each.to], each, "inbound", 0))
    found, seen, frontier = [], {start.id}, [start.id]
    for level in range(1, depth + 1):
        reached = [step for id_ in frontier for step in steps[id_] if direction in ("both", step.direction)]
        if not reached:
            break
        frontier, direction = [], onward or direction
        for step in reached:
            if step.record.id not in seen or level == 1:
                found.append(step._replace(depth=level))
            if step.record.id not in seen:
                seen.add(step.record.id)
                frontier.append(step.record.id)
    return found
