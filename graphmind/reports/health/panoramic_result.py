"""Defines the result of `report panoramic`, and writes it as text and as Markdown."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypedDict

from graphmind.render.budget import Paged, pluralize, truncation_lines
from graphmind.render.markdown import plain
from graphmind.reports.diagrams.formats import safe_line

_CYCLE_KINDS = {
    "load": "on loading",
    "deferred": "closed by an import that runs later",
    "types": "closed by an import for types only",
    "names": "of names only",
}
_IMPORT_REMARKS = {"deferred": " (later)", "types": " (types)"}


class ModuleRow(TypedDict):
    file_path: str
    combined_risk: float
    is_critical: bool
    blast_backward: int  # The number of files that depend on it, directly or not.
    blast_forward: int  # The number of files that it depends on, directly or not.
    centrality: float
    churn: int  # The number of commits that changed it.
    reason: str


class ImportStep(TypedDict):
    file_path: str
    line: int
    kind: str


class CycleRow(TypedDict):
    kind: str
    imports: list[ImportStep]  # Each import leads to the next step's file, and the last leads back to the first.
    length: int  # For a very long cycle, this is more than the number of imports that are listed.
    tangled_files: int  # The number of files that can all reach each other through imports, this cycle's included.


class SubsystemRow(TypedDict):
    key: str
    name: str
    files: int
    lines: int
    uses: list[str]  # The keys of the subsystems that it uses most.


class UnusedRow(TypedDict):
    label: str
    kind: str
    file_path: str
    line: int
    lines: int
    certainty: str
    reason: str


class Report(Paged):
    modules: list[ModuleRow]
    cycles: list[CycleRow]
    subsystems: list[SubsystemRow]
    unused: list[UnusedRow]
    total_modules: int
    # This maps each requested section to its counts: the total under `all`, and a count for each category, such as
    # `critical`.
    totals: dict[str, dict[str, int]]
    set_apart: dict[str, int]  # The number of files that were left out, by their role.
    history: str  # This says which commits the churn was counted from, or why there is no churn.


def report_text(result: Report) -> list[str]:
    return _report_lines(result, heading=str, row=" {}".format)


def report_markdown(result: Report) -> str:
    lines = _report_lines(result, heading=lambda text: f"\n## {plain(text)}\n", row=lambda text: f"- {plain(text)}")
    return "\n".join([*lines, *(f"\n{line}" for line in truncation_lines(result))]).strip()


def _module_line(module: ModuleRow) -> str:
    return f"{module['combined_risk']:.2f} {module['file_path']}: {module['reason']}"


def _cycle_line(cycle: CycleRow) -> str:
    steps = [f"{step['file_path']}:{step['line']}{_IMPORT_REMARKS.get(step['kind'], '')}" for step in cycle["imports"]]
    if cycle["length"] > len(steps):
        steps.append(f"{cycle['length'] - len(steps)} more")
    line = f"{_CYCLE_KINDS[cycle['kind']]}: {' -> '.join(steps)} -> back"
    if cycle["tangled_files"] > cycle["length"]:
        line += f"; in a tangle of {cycle['tangled_files']:,} files"
    return line


def _subsystem_line(subsystem: SubsystemRow) -> str:
    size = f"{pluralize(subsystem['files'], 'file')}, {pluralize(subsystem['lines'], 'line')}"
    uses = f"; uses {', '.join(subsystem['uses'])}" if subsystem["uses"] else ""
    return f"[{subsystem['key']}] {subsystem['name']}: {size}{uses}"


def _unused_line(unused: UnusedRow) -> str:
    place = f"{unused['file_path']}:{unused['line']}"
    return f"{unused['certainty']}: {unused['label']} {place}, {pluralize(unused['lines'], 'line')}: {unused['reason']}"


# Maps each section to its title, and to the function that writes one of its rows.
_SECTIONS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "modules": ("Modules by risk", _module_line),
    "cycles": ("Import cycles", _cycle_line),
    "subsystems": ("Subsystems", _subsystem_line),
    "unused": ("Unreferenced code", _unused_line),
}


def _report_lines(result: Any, heading: Callable[[str], str], row: Callable[[str], str]) -> list[str]:
    lines = []
    if result["total_modules"]:
        for section in result["totals"]:
            title, write_row = _SECTIONS[section]
            lines.append(heading(f"{title}: {_section_counts(result, section)}"))
            lines += [row(safe_line(write_row(item))) for item in result[section]]
    else:
        cause = "no file here is in a language that is parsed" if result["set_apart"] else "the workspace has no files"
        lines.append(heading(f"No modules to rank: {cause}"))
        lines += [row(safe_line(_subsystem_line(subsystem))) for subsystem in result["subsystems"]]
    if set_apart := ", ".join(f"{count:,} {role}" for role, count in result["set_apart"].items()):
        lines.append(heading(f"Files set apart: {set_apart}"))
    return lines


def _section_counts(result: Any, section: str) -> str:
    totals, shown = result["totals"][section], len(result[section])
    count = f"{totals['all']:,}" if totals["all"] else "none"
    if shown < totals["all"]:
        count = f"{shown:,} of {count}"
    categories = ", ".join(f"{number:,} {category}" for category, number in totals.items() if category != "all")
    history = result["history"] if section == "modules" else ""
    remarks = "; ".join(filter(None, (categories, history)))
    return f"{count} ({remarks})" if remarks else count
