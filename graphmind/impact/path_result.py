"""Declares the result of the `path` operation, and prints the result as text."""

from __future__ import annotations

from typing import NotRequired, TypedDict

from graphmind.navigate.lookup import Definition, Lookup, label_with_place
from graphmind.render.budget import pluralize
from graphmind.store.schema import RESOLVED


class Step(TypedDict):
    caller: str
    file_path: str
    line: int  # This is the line of the call, or of the caller if the call is implicit.
    relation: str
    callee: str
    resolution: str
    reason: NotRequired[str]


class PathResult(Lookup):
    found: bool
    resolution: NotRequired[str]
    source: NotRequired[Definition]
    target: NotRequired[Definition]
    steps: list[Step]
    complete: bool  # This is false if the search stopped at its limit.
    reverse: NotRequired[bool]  # There is no path, but there is a certain path from the target to the source.


def path_text(result: PathResult) -> list[str]:
    source, target = label_with_place(result["source"]), label_with_place(result["target"])
    if not result["found"]:
        caveat = "" if result["complete"] else " among the nearest callers; --all searches further"
        lines = [f"no path from {source} to {target} was found{caveat}"]
        return [*lines, "there is a path in the opposite direction"] if "reverse" in result else lines
    if not result["total"]:
        return [f"{source} is, or is part of, the target"]
    title = "certain path" if result["resolution"] == RESOLVED else "no certain path; a possible one"
    lines = [f"{title} to {target}, in {pluralize(result['total'], 'step')}:"]
    for step in result["steps"]:
        reason = f" (possible: {step['reason']})" if "reason" in step else ""
        lines.append(f"{step['file_path']}:{step['line']} {step['caller']} {step['relation']} {step['callee']}{reason}")
    return lines
