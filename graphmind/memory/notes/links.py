"""Adds, removes and follows typed links between records. A link is stored on the record that it starts from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.memory.records import Link, Record
from graphmind.memory.store import Transaction


class Step(NamedTuple):
    """Holds one step of a traversal, which goes from the record `via` to `record`."""

    record: Record
    via: Record
    link: Link
    direction: str  # This is `outbound` or `inbound`, as seen from `via`.
    depth: int


def is_same_link_type(first: str, second: str) -> bool:
    """Return whether two link types differ only in spelling, as `BUILDS_ON` and `builds-on` do."""
    return first.casefold().replace("-", "_") == second.casefold().replace("-", "_")


def link(transaction: Transaction, source: Record, target: Record, link_type: str, note: str = "") -> None:
    """Link one record to another, replacing any link of the same type between them."""
    if source.id == target.id:
        raise UsageError("a record cannot be linked to itself")
    links = transaction.latest(source).links
    if any((old.to, old.type, old.note) == (target.id, link_type, note) for old in links):
        return
    other_links = [old for old in links if old.to != target.id or not is_same_link_type(old.type, link_type)]
    new = Link(target.id, link_type, transaction.now, note)
    transaction.update("link", source, f"{link_type} {target.id}", links=(*other_links, new))


def unlink(transaction: Transaction, source: Record, target: Record, link_type: str | None = None) -> int:
    """Remove the links of one type, or of all types, from one record to another. Return how many there were."""
    links = transaction.latest(source).links
    remaining = [
        old for old in links if old.to != target.id or (link_type and not is_same_link_type(old.type, link_type))
    ]
    if len(remaining) < len(links):
        transaction.update("unlink", source, target.id, links=tuple(remaining))
    return len(links) - len(remaining)


def supersede_record(transaction: Transaction, old: Record, new: Record) -> None:
    """Mark one record as superseded, and link its successor to it."""
    transaction.update("supersede", old, new.id, status="superseded", fields={**old.fields, "superseded_by": new.id})
    link(transaction, new, old, "SUPERSEDES")


def traverse(
    start: Record,
    among: Iterable[Record],
    depth: int,
    direction: str,
    link_type: str | None = None,
    *,
    onward: str = "",
) -> list[Step]:
    """Follow links breadth first from `start`, through the records in `among`, and return the steps taken.

    Every link of `start` gives a step, even if two links lead to the same record. At greater depths, each record is
    reached only once. If `onward` is given, it replaces `direction` after the first step.
    """
    steps_from = _steps_by_record({record.id: record for record in (*among, start)}, link_type)
    steps, visited, frontier = [], {start.id}, [start.id]
    for level in range(1, depth + 1):
        next_steps = [step for record_id in frontier for step in steps_from[record_id]]
        frontier = []
        for step in next_steps:
            if direction not in ("both", step.direction):
                continue
            is_new = step.record.id not in visited
            if is_new or level == 1:
                steps.append(step._replace(depth=level))
            if is_new:
                visited.add(step.record.id)
                frontier.append(step.record.id)
        if not frontier:
            break
        direction = onward or direction
    return steps


def _steps_by_record(records: dict[str, Record], link_type: str | None) -> dict[str, list[Step]]:
    """Return the outbound and inbound steps that can be taken from each record, by the record's id."""
    steps: dict[str, list[Step]] = defaultdict(list)
    for source in records.values():
        for source_link in source.links:
            target = records.get(source_link.to)
            if target and (not link_type or is_same_link_type(source_link.type, link_type)):
                steps[source.id].append(Step(target, source, source_link, "outbound", 0))
                steps[target.id].append(Step(source, target, source_link, "inbound", 0))
    return steps
