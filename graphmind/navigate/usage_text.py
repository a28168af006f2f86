"""Prints the answers of `callers` and `refs` as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from graphmind.navigate.lookup import label_with_place
from graphmind.navigate.usage import Callers, References, Site, Usage, UsedDefinition
from graphmind.render.budget import pluralize


class _Row(NamedTuple):
    site: Site
    depth: int
    path: str
    line: int
    label: str


def callers_text(result: Callers) -> list[str]:
    rows = []
    for caller in result["callers"]:
        label = caller["caller_label"] + (f" -> {caller['calls']}" if "calls" in caller else "")
        rows.append(_Row(caller, caller["depth"], caller["caller_file"], caller["call_line"], label))
    return _usage_text(result, rows, "call")


def references_text(result: References) -> list[str]:
    rows = [
        _Row(reference, 1, reference["file_path"], reference["line"], f"{reference['symbol']} {reference['kind']}")
        for reference in result["references"]
    ]
    return _usage_text(result, rows, "use")


def _usage_text(result: Usage, rows: Sequence[_Row], noun: str) -> list[str]:
    definitions = result["definitions"]
    lines = [f"{result['matches']} definitions match"] if result["matches"] > 1 else []
    for position, definition_rows in groupby(rows, lambda row: row.site["definition"]):
        lines.append(_heading(definitions[position], noun))
        for (reason, depth), group in groupby(definition_rows, lambda row: (row.site.get("reason"), row.depth)):
            qualifiers = [f"possible ({reason})"] if reason else []
            if depth > 1:
                qualifiers.append(f"depth {depth}")
            if qualifiers:
                lines.append(", ".join(qualifiers) + ":")
            lines += _site_lines(group)
    shown = {row.site["definition"] for row in rows}
    lines += [_heading(definition, noun) for position, definition in enumerate(definitions) if position not in shown]
    return [*lines, f"unsettled: {pluralize(result['unsettled'], noun)} of this name with no certain target"]


def _heading(definition: UsedDefinition, noun: str) -> str:
    resolved, possible = definition["resolved"], definition["possible"]
    counts = f"{resolved:,} resolved, {possible:,} possible" if resolved or possible else f"no {noun}s"
    return f"{label_with_place(definition)}: {counts}"


def _site_lines(rows: Iterable[_Row]) -> list[str]:
    """Prints one line for the uses in each caller. The path is left out if the line above has the same path."""
    lines, last_path = [], None
    for (path, label, text), group in groupby(rows, lambda row: (row.path, row.label, row.site.get("text"))):
        numbers = ",".join(dict.fromkeys(str(row.line) for row in group))
        shown_path = " " if path == last_path else path
        source = f": {text}" if text else ""
        lines.append(f"{shown_path}:{numbers} {label}{source}".rstrip())
        last_path = path
    return lines
