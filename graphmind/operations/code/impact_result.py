"""The answer of `impact`, and its forms as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NotRequired, TypedDict

from graphmind.navigate.lookup import Lookup, or_not_found
from graphmind.render.budget import as_text, pluralize, printable
from graphmind.render.positions import Position
from graphmind.render.untrusted import one_line
from graphmind.store.schema import POSSIBLE, RESOLVED

_STOPPED = "the reach is wide, so the search stopped early; --all searches further"


class Place(TypedDict):
    file_path: str
    line: int
    label: str  # Empty for a whole file.


class Change(Place):
    kind: str
    status: str  # named, added, modified, removed, deleted or renamed.


class Reached(TypedDict):
    file_path: str
    resolution: str
    depth: int
    reason: NotRequired[str]  # The least likely step on the way.


class Caller(Reached):
    label: str
    line: int  # Of the call or other use.
    via: str  # What it uses there.
    lines: NotRequired[list[int]]  # Of all its uses of what changed, if it is a direct caller and has several.
    also_via: NotRequired[list[str]]  # What else it uses on those lines.


class Test(Reached):
    id: str  # The arguments that make its runner run it alone.
    name: str
    line: int
    runner: str


class TestFile(Reached):
    tests: int  # 0 if they cannot be told apart.
    id: NotRequired[str]  # If so, the arguments that make its runner run it whole.


class Importer(Reached):
    line: int


class Count(TypedDict):
    resolved: int
    possible: int


class Impact(Lookup):
    subject: str
    totals: dict[str, Count]  # Of each list, before it was cut.
    complete: bool  # False if the walk stopped at its limit.
    changed: list[Change]
    callers: list[Caller]
    tests: list[Test]
    test_files: list[TestFile]
    importers: list[Importer]
    noted: list[Place]  # What is changed or certainly reached, and has notes.
    # With `only`: why the tests that are listed may not be all, or the shell commands that run all that must run.
    doubts: NotRequired[list[str]]
    commands: NotRequired[list[str]]


def positions(result: Impact) -> list[Position]:
    there = (it for it in (*result["changed"], *result["noted"]) if it.get("status") not in ("removed", "deleted"))
    certain = (it for it in result["callers"] if it["resolution"] == RESOLVED)
    return [
        *(Position(it["file_path"], it["line"], defines=True) for it in there),
        *(Position(it["file_path"], it["line"]) for it in certain),
    ]


def text(result: Impact) -> list[str]:
    totals = result["totals"]
    if "commands" in result:
        return result["commands"]
    if not totals["changed"]["resolved"]:
        return [f"no code is changed in {result['subject']}"]
    lines = [f"changed in {result['subject']}" if result["subject"] else "changed"]
    lines[0] += _shown(len(result["changed"]), totals["changed"]["resolved"])
    lines += _by_file(result["changed"], _change)
    sections: list[tuple[str, Sequence[Any], Callable[[Sequence[Any]], list[str]]]] = [
        ("callers", result["callers"], lambda rows: _by_file(rows, _caller)),
        ("tests", result["tests"], lambda rows: [f" {it['id']}" for it in rows]),
        (
            "test_files",
            result["test_files"],
            lambda rows: [f" {it['file_path']} ({it['tests'] or 'whole'})" for it in rows],
        ),
        ("importers", result["importers"], lambda rows: _by_file(rows, lambda it: "")),
    ]
    for name, rows, show in sections:
        if name in totals:
            lines += _section(
                name.replace("_", " "), totals[name], rows, show, result["complete"] or name == "importers"
            )
    if "noted" in totals and (noted := totals["noted"]["resolved"]):
        lines.append(f"notes are anchored to {pluralize(noted, 'symbol')} changed or certainly reached")
    if not result["complete"]:
        lines.append(_STOPPED)
    return [*lines, *result.get("doubts", ())]


def _section(
    title: str, total: Count, rows: Sequence[Any], show: Callable[[Sequence[Any]], list[str]], complete: bool
) -> list[str]:
    lines = []
    for resolution, word, count in (
        (RESOLVED, "certain", total["resolved"]),
        (POSSIBLE, "possible", total["possible"]),
    ):
        alike = [it for it in rows if it["resolution"] == resolution]
        lines += [f"{word} {title}{_shown(len(alike), count, complete or resolution == RESOLVED)}"] * bool(count)
        if title == "test files":
            lines += show(alike)
            continue
        for (depth, reason), group in groupby(alike, lambda it: (it["depth"], it.get("reason"))):
            lines += [f"depth {depth}{f', {reason}' if reason else ''}" if depth else "changed", *show(list(group))]
    return lines or ([] if title == "test files" else [f"{title}: none found"])


def _shown(shown: int, total: int, complete: bool = True) -> str:
    return f" ({'' if shown == total else f'{shown:,} of '}{total:,}{'' if complete else ' or more'}):"


def _change(it: Change) -> str:
    status = "" if it["status"] in ("named", "modified") else f" ({it['status']})"
    return (
        f" {one_line(it['label'])}{status}"
        if it["label"]
        else status + " (not indexed as code, so its reach is not known)" * (not it["kind"])
    )


def _caller(it: Caller) -> str:
    return f" {it['label']} -> {', '.join([it['via'], *it.get('also_via', ())])}"


def _by_file(rows: Iterable[Any], rest: Callable[[Any], str]) -> list[str]:
    """A row that starts with a colon is in the file above."""
    lines, last = [], None
    for it in rows:
        number = f":{','.join(map(str, it.get('lines', [it['line']])))}" if it.get("label") != "" else ""
        lines.append(f" {' ' if it['file_path'] == last and number else it['file_path']}{number}{rest(it)}")
        last = it["file_path"]
    return lines


def as_test_ids(result: Impact) -> str:
    whole = {file["file_path"]: file["id"] for file in result["test_files"] if "id" in file}
    ids = [test["id"] for test in result["tests"] if test["file_path"] not in whole]
    return _listing(result, [*ids, *whole.values()])


def as_files(result: Impact) -> str:
    return _listing(result, [file["file_path"] for file in result["test_files"]])


def _listing(result: Impact, rows: list[str]) -> str:
    """One on each line, for a runner. A list that may lack some ends in a line that starts with an ellipsis."""
    if "not_found" in result:
        return as_text(or_not_found(text))(result)
    shown = len(result["tests"]) + len(result["test_files"])
    counts = (result["totals"].get(section) for section in ("tests", "test_files"))
    total = sum(count["resolved"] + count["possible"] for count in counts if count)
    if shown < total:
        doubts = [f"{shown:,} of {total:,} shown: --all gives every one"]
    else:
        doubts = [] if result["complete"] else [_STOPPED]
    doubts += result.get("doubts", ())
    return printable("\n".join([*dict.fromkeys(rows), *([f"… {'; '.join(doubts)}"] if doubts else [])]))


def as_commands(result: Impact) -> str:
    """A shell runs every line of this, so whatever went wrong must be a command that fails."""
    from graphmind.impact.commands import failure

    if "not_found" in result:
        return failure(or_not_found(text)(result)[0])
    if "commands" not in result:
        return failure("the commands do not fit the budget: add --all")
    return "\n".join(result["commands"]) or "# no test is affected"
