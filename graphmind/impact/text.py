"""Prints the answer of `impact`: as text for a reader, or as test ids, files or commands for a shell."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from graphmind.impact.result import CallerRow, Change, Count, Impact, TestFileRow
from graphmind.navigate.lookup import or_not_found
from graphmind.render.budget import as_text, pluralize, printable
from graphmind.render.untrusted import one_line
from graphmind.store.schema import POSSIBLE, RESOLVED

_STOPPED_EARLY = "the reach is wide, so the search stopped early; --all searches further"

_PrintRows = Callable[[Sequence[Any]], list[str]]


def impact_text(result: Impact) -> list[str]:
    totals, complete = result["totals"], result["complete"]
    if "commands" in result:
        return result["commands"]
    if not totals["changed"]["resolved"]:
        return [f"no code is changed in {result['subject']}"]
    title = f"changed in {result['subject']}" if result["subject"] else "changed"
    lines = [_heading(title, len(result["changed"]), totals["changed"]["resolved"])]
    lines += _lines_by_file(result["changed"], _describe_change)
    if "callers" in totals:
        lines += _section("callers", totals["callers"], result["callers"], _caller_lines, complete=complete)
    if "tests" in totals:
        lines += _section("tests", totals["tests"], result["tests"], _test_lines, complete=complete)
    if "test_files" in totals:
        lines += _by_certainty("test files", totals["test_files"], result["test_files"], _test_file_lines, complete)
    if "importers" in totals:
        lines += _section("importers", totals["importers"], result["importers"], _lines_by_file, complete=True)
    if "noted" in totals and (noted := totals["noted"]["resolved"]):
        lines.append(f"notes are anchored to {pluralize(noted, 'symbol')} changed or certainly reached")
    if not complete:
        lines.append(_STOPPED_EARLY)
    return [*lines, *result.get("doubts", ())]


def _section(title: str, total: Count, rows: Sequence[Any], print_rows: _PrintRows, *, complete: bool) -> list[str]:
    """Prints rows under a heading for their certainty, with a subheading for each depth and reason."""

    def by_depth(rows: Sequence[Any]) -> list[str]:
        lines = []
        for (depth, reason), group in groupby(rows, lambda row: (row["depth"], row.get("reason"))):
            heading = f"depth {depth}, {reason}" if reason else f"depth {depth}"
            lines += [heading if depth else "changed", *print_rows(list(group))]
        return lines

    return _by_certainty(title, total, rows, by_depth, complete) or [f"{title}: none found"]


def _by_certainty(title: str, total: Count, rows: Sequence[Any], print_rows: _PrintRows, complete: bool) -> list[str]:
    lines = []
    if total["resolved"]:
        certain = [row for row in rows if row["resolution"] == RESOLVED]
        lines += [_heading(f"certain {title}", len(certain), total["resolved"]), *print_rows(certain)]
    if total["possible"]:
        possible = [row for row in rows if row["resolution"] == POSSIBLE]
        lines += [_heading(f"possible {title}", len(possible), total["possible"], complete), *print_rows(possible)]
    return lines


def _heading(title: str, shown: int, total: int, complete: bool = True) -> str:
    count = f"{total:,}" if shown == total else f"{shown:,} of {total:,}"
    return f"{title} ({count}):" if complete else f"{title} ({count} or more):"


def _describe_change(change: Change) -> str:
    status = "" if change["status"] in ("named", "modified") else f" ({change['status']})"
    if change["label"]:
        return f" {one_line(change['label'])}{status}"
    return status if change["kind"] else f"{status} (not indexed as code, so its dependents are unknown)"


def _caller_lines(callers: Sequence[CallerRow]) -> list[str]:
    return _lines_by_file(
        callers, lambda row: f" {row['label']} -> {', '.join([row['via'], *row.get('also_via', ())])}"
    )


def _test_lines(tests: Sequence[Any]) -> list[str]:
    return [f" {test['id']}" for test in tests]


def _test_file_lines(files: Sequence[TestFileRow]) -> list[str]:
    return [f" {file['file_path']} ({file['tests'] or 'whole'})" for file in files]


def _lines_by_file(rows: Iterable[Any], describe: Callable[[Any], str] = lambda row: "") -> list[str]:
    """Prints each row with its location. The path is left out if the previous row has the same path."""
    lines, last_path = [], None
    for row in rows:
        path = row["file_path"]
        is_whole_file = row.get("label") == ""
        if is_whole_file:
            place = path
        else:
            numbers = ",".join(map(str, row.get("lines", [row["line"]])))
            place = f" :{numbers}" if path == last_path else f"{path}:{numbers}"
        lines.append(f" {place}{describe(row)}")
        last_path = path
    return lines


def as_test_ids(result: Impact) -> str:
    whole_files = {file["file_path"]: file["id"] for file in result["test_files"] if "id" in file}
    ids = [test["id"] for test in result["tests"] if test["file_path"] not in whole_files]
    return _list_for_runner(result, [*ids, *whole_files.values()])


def as_files(result: Impact) -> str:
    return _list_for_runner(result, [file["file_path"] for file in result["test_files"]])


def _list_for_runner(result: Impact, rows: list[str]) -> str:
    """Prints one row on each line. If the list may be incomplete, a last line starts with `…` and says why."""
    if "not_found" in result:
        return as_text(or_not_found(impact_text))(result)
    shown = len(result["tests"]) + len(result["test_files"])
    counts = (result["totals"].get(section) for section in ("tests", "test_files"))
    total = sum(count["resolved"] + count["possible"] for count in counts if count)
    doubts = []
    if shown < total:
        doubts.append(f"{shown:,} of {total:,} shown: --all lists them all")
    elif not result["complete"]:
        doubts.append(_STOPPED_EARLY)
    doubts += result.get("doubts", ())
    lines = list(dict.fromkeys(rows))
    if doubts:
        lines.append(f"… {'; '.join(doubts)}")
    return printable("\n".join(lines))


def as_commands(result: Impact) -> str:
    """Prints shell commands. A shell runs every line of them, so an error is printed as a command that fails."""
    from graphmind.impact.commands import failure_line

    if "not_found" in result:
        return failure_line(or_not_found(impact_text)(result)[0])
    if "commands" not in result:
        return failure_line("the commands do not fit the budget: add --all")
    return "\n".join(result["commands"]) or "# no test is affected"
