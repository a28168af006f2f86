"""Builds `report panoramic`, an overview of risky modules, import cycles, subsystems and unused code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from graphmind.index.context import CodeContext
from graphmind.index.roles import SOURCE
from graphmind.render.budget import Items, pluralize
from graphmind.render.sections import in_sections
from graphmind.reports.health.churn import ChurnCache
from graphmind.reports.health.cycles import Cycle
from graphmind.reports.health.dead_code import Unused
from graphmind.reports.health.findings import FindingsCache
from graphmind.reports.health.panoramic_result import CycleRow, ImportStep, ModuleRow, Report, SubsystemRow, UnusedRow
from graphmind.reports.health.risk import Risk, rank_by_risk
from graphmind.reports.scope import files_in_scope, product_code
from graphmind.reports.structure import OTHER, Structure, is_code, structure_of
from graphmind.store.schema import File

# Within the token budget, the sections get rows in these proportions.
_SHARES = {"modules": 3, "cycles": 1, "subsystems": 1.5, "unused": 1.5}
# A section with this share gets all of its rows before any other section gets its second row.
_OVERRIDING_SHARE = 1e9
# These limits keep each row on one line. They bound a cycle's steps and the list of what a subsystem uses.
_MAX_CYCLE_STEPS = 12
_MAX_USED_SUBSYSTEMS = 3


def build_report(context: CodeContext, scope: str | None, top_n: int | None, only: Collection[str]) -> Items[Report]:
    """Builds the report for a scope. `only` names the sections to include; if it is empty, all are included."""
    churn = context.index_manager.cached(ChurnCache).churn(context.root, context.repo)
    graph = context.graph
    structure = structure_of(context.index_manager, graph)
    scope_files = files_in_scope(context, structure, scope)
    shown_ids = {file.file for file in product_code(structure, scope_files)}
    # The scope only chooses which files are shown. Their dependents are still counted across the whole project.
    measured_ids = shown_ids | {file.file for file in product_code(structure, files_in_scope(context, structure, None))}
    measured_files = sorted(graph.files[id_] for id_ in measured_ids)
    findings = context.index_manager.cached(FindingsCache).get(graph, structure, measured_files)

    risks = [risk for risk in rank_by_risk(findings.metrics, churn.commits) if risk.metrics.file.file in shown_ids]
    cycles = findings.imports.cycles(shown_ids)
    unused = [finding for finding in findings.unused if finding.node.file in shown_ids]
    subsystems = _subsystem_rows(structure, shown_ids or {file.file for file in scope_files})
    sections: dict[str, Sequence[Any]] = {
        "modules": risks[:top_n],
        "cycles": cycles,
        "subsystems": subsystems,
        "unused": unused,
    }
    totals = {
        "modules": {"all": len(risks), **Counter("critical" for risk in risks if risk.is_critical)},
        "cycles": {"all": len(cycles), **Counter(cycle.kind for cycle in cycles)},
        "subsystems": {"all": len(subsystems)},
        "unused": {"all": len(unused), **Counter(finding.certainty for finding in unused)},
    }
    if only:
        sections = {name: rows for name, rows in sections.items() if name in only}
    left_out_counts = Counter(_reason_left_out(structure, file) for file in scope_files if file.file not in shown_ids)

    def build_page(rows: dict[str, list[Any]]) -> Report:
        return {
            "modules": [_module_row(risk) for risk in rows.get("modules", ())],
            "cycles": [_cycle_row(cycle) for cycle in rows.get("cycles", ())],
            "subsystems": rows.get("subsystems", []),
            "unused": [_unused_row(graph.files, finding) for finding in rows.get("unused", ())],
            "total_modules": len(risks),
            "totals": {name: totals[name] for name in sections},
            "set_apart": dict(left_out_counts.most_common()),
            "history": churn.explanation,
        }

    shares = {**_SHARES, "modules": _OVERRIDING_SHARE} if top_n else _SHARES
    return in_sections(sections, build_page, shares, exit_code=0)


def _reason_left_out(structure: Structure, file: File) -> str:
    """Returns why a file is left out of the report, such as "test" or "not code"."""
    role = structure.subsystem_of[file.file].role
    if role not in (SOURCE, OTHER):
        return role
    return "example or script" if is_code(file) else "not code"


def _module_row(risk: Risk) -> ModuleRow:
    metrics = risk.metrics
    if metrics.dependents:
        users = f"used by {pluralize(metrics.dependents, 'file')}"
        if metrics.upstream > metrics.dependents:
            users += f" and {metrics.upstream - metrics.dependents:,} through them"
        reasons = [users, f"#{metrics.centrality_rank:,} in centrality"]
    else:
        reasons = ["used by no other file"]
    if risk.commits:
        reasons.append(f"changed in {pluralize(risk.commits, 'commit')}")
    return {
        "file_path": metrics.file.path,
        "combined_risk": risk.score,
        "is_critical": risk.is_critical,
        "blast_backward": metrics.upstream,
        "blast_forward": metrics.downstream,
        "centrality": round(metrics.centrality, 3),
        "churn": risk.commits,
        "reason": ", ".join(reasons),
    }


def _cycle_row(cycle: Cycle) -> CycleRow:
    steps = cycle.steps[:_MAX_CYCLE_STEPS]
    imports = [ImportStep(file_path=step.file.path, line=step.line, kind=step.kind) for step in steps]
    return {"kind": cycle.kind, "imports": imports, "length": len(cycle.steps), "tangled_files": len(cycle.tangle)}


def _unused_row(files: dict[int, File], unused: Unused) -> UnusedRow:
    node = unused.node
    return {
        "label": node.label,
        "kind": node.kind,
        "file_path": files[node.file].path,
        "line": node.line,
        "lines": node.line_end - node.line_start + 1,
        "certainty": unused.certainty,
        "reason": unused.reason,
    }


def _subsystem_rows(structure: Structure, file_ids: Collection[int]) -> list[SubsystemRow]:
    """Describes the subsystems that hold some files, counting only those files."""
    subsystem_of = structure.subsystem_of
    link_counts: dict[str, Counter[str]] = {subsystem.key: Counter() for subsystem in structure.subsystems}
    for source, target in zip(structure.links.sources.tolist(), structure.links.targets.tolist(), strict=True):
        if source in file_ids:
            user, used = subsystem_of[source], subsystem_of[target]
            if user is not used and used.role == SOURCE:
                link_counts[user.key][used.key] += 1
    rows = []
    for subsystem in structure.subsystems:
        if files := [file for file in subsystem.files if file.file in file_ids]:
            most_used = sorted((-count, key) for key, count in link_counts[subsystem.key].items())
            uses = [key for _, key in most_used[:_MAX_USED_SUBSYSTEMS]]
            lines = sum(file.lines for file in files)
            rows.append(SubsystemRow(key=subsystem.key, name=subsystem.name, files=len(files), lines=lines, uses=uses))
    return rows
