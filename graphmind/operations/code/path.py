"""`path`: how one symbol reaches another."""

from __future__ import annotations

from itertools import pairwise
from typing import Annotated, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.navigate.lookup import (
    Definition,
    Lookup,
    definition_positions,
    describe,
    label_with_place,
    not_found,
    or_not_found,
)
from graphmind.navigate.symbols import find_symbols, find_used
from graphmind.operations.code.impact import label_of, limits
from graphmind.operations.registry import Request, about, operation
from graphmind.render.budget import Items, pluralize
from graphmind.render.positions import Position
from graphmind.store.schema import POSSIBLE, RESOLVED


class FindPath(Request):
    source: Annotated[str, about("The symbol or file to start from.", max_length=4096)]
    target: Annotated[str, about("The symbol or file to reach.", max_length=4096)]
    certain: Annotated[bool, about("Leave out what is only possible.", rare=True)] = False


class Step(TypedDict):
    caller: str
    file_path: str
    line: int  # Of the call, or of the caller if no name spells the call out.
    relation: str
    callee: str
    resolution: str
    reason: NotRequired[str]


class Path(Lookup):
    found: bool
    resolution: NotRequired[str]
    source: NotRequired[Definition]
    target: NotRequired[Definition]
    steps: list[Step]
    complete: bool  # False if the search stopped at its limit.
    reverse: NotRequired[bool]  # There is no path, but a certain one leads the other way.


def _positions(result: Path) -> list[Position]:
    ends = [result["source"], result["target"]] if result["found"] else []
    return [*(Position(it["file_path"], it["line"]) for it in result["steps"]), *definition_positions(ends)]


def _text(result: Path) -> list[str]:
    source, target = label_with_place(result["source"]), label_with_place(result["target"])
    if not result["found"]:
        why = "" if result["complete"] else " among the nearest callers; --all searches further"
        return [
            f"no path from {source} to {target} was found{why}",
            *["one leads the other way"] * ("reverse" in result),
        ]
    if not result["total"]:
        return [f"{source} is, or is part of, the target"]
    sure = "certain path" if result["resolution"] == RESOLVED else "no certain path; a possible one"
    lines = [f"{sure} to {target}, in {pluralize(result['total'], 'step')}:"]
    for it in result["steps"]:
        reason = f" (possible: {it['reason']})" if "reason" in it else ""
        lines.append(f"{it['file_path']}:{it['line']} {it['caller']} {it['relation']} {it['callee']}{reason}")
    return lines


@operation(
    "code.path",
    FindPath,
    command="path",
    positional=("source", "target"),
    text=or_not_found(_text),
    positions=_positions,
)
def find_path(context: Context, request: FindPath) -> Items[Path]:
    """The shortest chain of calls from one symbol to another: a certain one if there is any."""
    from graphmind.impact.analysis import chain

    graph = context.graph
    sources, targets = ends = (
        find_symbols(graph, request.source, context.path),
        find_used(graph, request.target, context.path),
    )
    if not all(ends):
        empty: Path = {"found": False, "steps": [], "complete": True}
        return not_found(context, request.target if sources else request.source, empty)
    found, complete = chain(graph, sources, targets, limits(request, possible=not request.certain))
    first, last = (found[0][0], found[-1][0]) if found else (sources[0], targets[0])
    result: Path = {
        "found": bool(found),
        "source": describe(graph, first),
        "target": describe(graph, last),
        "steps": [],
        "complete": complete,
    }
    if found:
        result["resolution"] = POSSIBLE if found[0][1].doubt else RESOLVED
    elif chain(graph, targets, sources, limits(request, possible=False)).steps:
        result["reverse"] = True
    steps: list[Step] = []
    for (node, reach), (callee, _) in pairwise(found):
        place = reach.edge or node
        step: Step = {
            "caller": label_of(node),
            "file_path": graph.files[place.file].path,
            "line": place.line,
            "relation": reach.how.verb,
            "callee": callee.label,
            "resolution": POSSIBLE if reach.how.reason else RESOLVED,
        }
        steps.append({**step, "reason": reach.how.reason} if reach.how.reason else step)
    return Items(len(steps), lambda start, stop: {**result, "steps": steps[start:stop]}, exit_code=int(not found))
