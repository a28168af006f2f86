"""Finds the shortest chain of calls from one symbol to another, by searching outwards from the target."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from graphmind.impact.analysis import Analysis
from graphmind.impact.path_result import PathResult, Step
from graphmind.impact.walk import Limits, Reach, search_limits
from graphmind.index.context import CodeContext
from graphmind.navigate.lookup import describe, label_of, not_found
from graphmind.navigate.symbols import find_symbols, find_symbols_across_repositories
from graphmind.render.budget import Items
from graphmind.store.graph import Graph
from graphmind.store.schema import POSSIBLE, RESOLVED, Node


class _Chain(NamedTuple):
    nodes: list[Node]  # These are in order from a source to a target. The list is empty if no chain was found.
    reaches: list[Reach]  # `reaches[i]` says how `nodes[i]` leads to `nodes[i + 1]`.
    complete: bool  # This is false if the search stopped at its limit.


def answer_path(
    context: CodeContext, source: str, target: str, *, possible: bool, exhaustive: bool
) -> Items[PathResult]:
    graph = context.graph
    sources, targets = (
        find_symbols(graph, source, context.path),
        find_symbols_across_repositories(graph, target, context.path),
    )
    if not sources or not targets:
        empty: PathResult = {"found": False, "steps": [], "complete": True}
        return not_found(context, target if sources else source, empty)
    nodes, reaches, complete = _find_chain(
        graph, sources, targets, search_limits(possible=possible, exhaustive=exhaustive)
    )
    first, last = (nodes[0], nodes[-1]) if nodes else (sources[0], targets[0])
    result: PathResult = {
        "found": bool(nodes),
        "source": describe(graph, first),
        "target": describe(graph, last),
        "steps": [],
        "complete": complete,
    }
    if nodes:
        result["resolution"] = POSSIBLE if reaches[0].doubt else RESOLVED
    elif _find_chain(graph, targets, sources, search_limits(possible=False, exhaustive=exhaustive)).nodes:
        result["reverse"] = True
    steps = [_step(graph, *pair, reach) for pair, reach in zip(pairwise(nodes), reaches, strict=False)]
    return Items(len(steps), lambda start, stop: {**result, "steps": steps[start:stop]}, exit_code=0 if nodes else 1)


def _find_chain(graph: Graph, sources: Sequence[Node], targets: Sequence[Node], limits: Limits) -> _Chain:
    """Returns the shortest certain chain from any source to any target, or else the likeliest possible chain."""
    analysis = Analysis(graph, limits)
    region, walk, starts = analysis.region, analysis.walk, analysis.changes.starts
    analysis.changes.add_named(targets)
    source_side = analysis.for_another_change().changes
    source_side.add_named(sources)
    # A source that is also a target is used only if there is no other source.
    goals = (source_side.starts.keys() - starts.keys()) or source_side.starts.keys()
    walk.run(starts, goals)
    reached = [region.nodes[id_] for id_ in goals if id_ in walk.visited]
    chain = _Chain([], [], walk.complete)
    id_ = min(reached, key=region.place).id if reached else 0
    while id_:
        chain.nodes.append(region.nodes[id_])
        chain.reaches.append(walk.visited[id_])
        id_ = walk.visited[id_].via
    return chain


def _step(graph: Graph, caller: Node, callee: Node, reach: Reach) -> Step:
    site, reason = reach.edge or caller, reach.kind.reason
    step: Step = {
        "caller": label_of(caller),
        "file_path": graph.files[site.file].path,
        "line": site.line,
        "relation": reach.kind.verb,
        "callee": callee.label,
        "resolution": POSSIBLE if reason else RESOLVED,
    }
    if reason:
        step["reason"] = reason
    return step
