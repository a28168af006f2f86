"""Builds and prints the trees of supertypes, subtypes and overrides that `hierarchy` and `implementations` show."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from graphmind.navigate.lookup import Definition, describe, label_with_place, or_empty_message
from graphmind.navigate.ordering import file_order
from graphmind.render.budget import Paged
from graphmind.store.edge_kinds import INHERITANCE_KINDS
from graphmind.store.graph import Graph
from graphmind.store.schema import POSSIBLE, RESOLVED, Edge, Node

# A deeper tree is indented no further, so that its text does not grow with the square of its depth.
_MAX_INDENT = 40


class Relative(Definition):
    of: str  # This is the definition that was asked about.
    relation: str  # This is supertype, subtype, overridden or override.
    depth: int
    resolution: str


class _Step(NamedTuple):
    """Leads from one definition to a relative. `start` and `end` are the ids of the two definitions."""

    start: int
    end: int
    depth: int
    is_certain: bool


def find_relatives(graph: Graph, node: Node, *, upwards: bool) -> list[Relative]:
    """Returns a definition's relatives in tree order.

    With `upwards`, they are a type's supertypes, or the members that a member overrides. Without it, they are a type's
    subtypes, or a member's overrides.
    """
    is_member = node.kind in ("method", "property", "field")
    if is_member:
        steps = _override_steps(graph.whole, node.id, upwards=upwards)
        relation = "overridden" if upwards else "override"
    else:
        steps = _inheritance_steps(graph.whole, node.id, upwards=upwards)
        relation = "supertype" if upwards else "subtype"
    nodes = graph.nodes(step.end for step in steps)
    if is_member or not upwards:
        steps.sort(key=lambda step: (file_order(graph.files[nodes[step.end].file]), nodes[step.end].line))
    steps_from: dict[int, list[_Step]] = {}
    for step in reversed(steps):
        steps_from.setdefault(step.start, []).append(step)
    relatives: list[Relative] = []
    subject, pending = label_with_place(describe(graph, node)), steps_from.pop(node.id, [])
    while pending:
        step = pending.pop()
        # A question about one repository still shows the supertypes that lie in another.
        if upwards or nodes[step.end].file in graph.files:
            definition, resolution = describe(graph, nodes[step.end]), RESOLVED if step.is_certain else POSSIBLE
            relatives.append(
                {**definition, "of": subject, "relation": relation, "depth": step.depth, "resolution": resolution}
            )
        pending += steps_from.pop(step.end, [])
    return relatives


def _inheritance_steps(graph: Graph, type_: int, *, upwards: bool) -> list[_Step]:
    """Returns the step that first reaches each supertype or subtype, the nearest first."""
    steps: list[_Step] = []
    is_certain, level, depth = {type_: True}, [type_], 0
    while level:
        depth += 1
        positions = {id_: position for position, id_ in enumerate(level)}
        ranked = []
        for edge in graph.rows(Edge, "source" if upwards else "target", level):
            if edge.kind in INHERITANCE_KINDS:
                start, end = (edge.source, edge.target) if upwards else (edge.target, edge.source)
                order = positions[start], graph.files[edge.file].path, edge.line, edge.col
                ranked.append((order, end, start, edge.resolution != RESOLVED))
        level = []
        for _, end, start, is_doubtful in sorted(ranked):
            if end and end not in is_certain:
                is_certain[end] = is_certain[start] and not is_doubtful
                level.append(end)
                steps.append(_Step(start, end, depth, is_certain[end]))
    return steps


def _override_steps(graph: Graph, method: int, *, upwards: bool) -> list[_Step]:
    """Returns a step to each base method of `method` if `upwards` is set, and otherwise to each of its overrides."""
    edges = graph.rows(Edge, "source" if upwards else "target", [method])
    ends = {edge.target if upwards else edge.source for edge in edges if edge.kind == "overrides"}
    return [_Step(method, end, 1, is_certain=True) for end in sorted(ends)]


def relatives_text(relatives: list[Relative], result: Paged) -> list[str]:
    lines = []
    for (subject, relation), group in groupby(relatives, lambda relative: (relative["of"], relative["relation"])):
        lines.append(f"overridden by {subject}" if relation == "overridden" else f"{relation}s of {subject}")
        for relative in group:
            indent = " " * min(relative["depth"], _MAX_INDENT)
            suffix = " (possible)" if relative["resolution"] == POSSIBLE else ""
            lines.append(f"{indent}{label_with_place(relative)}{suffix}")
    return or_empty_message(lines, result, "none in the workspace")
