"""`report panoramic`: the riskiest modules, import cycles, subsystems and unused code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.operations.graph.output import Scope, files_in, own_code
from graphmind.operations.registry import MAX_COUNT, Request, about, operation
from graphmind.render.budget import Items, Paged, pluralize, truncation_lines
from graphmind.render.markdown import plain
from graphmind.render.sections import in_sections
from graphmind.reports.diagrams.formats import one_line

if TYPE_CHECKING:
    from graphmind.reports.health.cycles import Cycle
    from graphmind.reports.health.dead_code import Unused
    from graphmind.reports.health.risk import Risk
    from graphmind.reports.structure import Structure
    from graphmind.store.schema import File

Section = Literal["modules", "cycles", "subsystems", "unused"]

_SHARES = {"modules": 3, "cycles": 1, "subsystems": 1.5, "unused": 1.5}
_CYCLE_KINDS = {
    "load": "on loading",
    "deferred": "closed by an import that runs later",
    "types": "closed by an import for types only",
    "names": "of names only",
}
_STEP_KINDS = {"deferred": " (later)", "types": " (types)"}
_MAX_STEPS = 12
_USES = 3


class Panoramic(Request):
    scope: Scope | None = None
    top_n: (
        Annotated[int, about("At most this many modules, ahead of the other sections.", ge=1, le=MAX_COUNT)] | None
    ) = None
    sections: Annotated[list[Section], about("Only these sections.", "--section")] = []  # noqa: RUF012


class Module(TypedDict):
    file_path: str
    combined_risk: float
    is_critical: bool
    blast_backward: int  # Files that depend on it, directly or not.
    blast_forward: int  # Files that it depends on.
    centrality: float
    churn: int  # Commits.
    reason: str


class Import(TypedDict):
    file_path: str
    line: int
    kind: str


class ImportCycle(TypedDict):
    kind: str
    imports: list[Import]  # Each leads to the file of the next, and the last to the first.
    length: int  # More than are listed, for a very long one.
    tangled_files: int


class Part(TypedDict):
    key: str
    name: str
    files: int
    lines: int
    uses: list[str]  # The keys of those that it uses most.


class Unreferenced(TypedDict):
    label: str
    kind: str
    file_path: str
    line: int
    lines: int
    certainty: str
    reason: str


class Report(Paged):
    modules: list[Module]
    cycles: list[ImportCycle]
    subsystems: list[Part]
    unused: list[Unreferenced]
    total_modules: int
    totals: dict[str, dict[str, int]]  # For each section that was asked for, how many in all and of each sort.
    set_apart: dict[str, int]  # Files, by their role.
    history: str


def _cycle_row(cycle: ImportCycle) -> str:
    steps = [f"{it['file_path']}:{it['line']}{_STEP_KINDS.get(it['kind'], '')}" for it in cycle["imports"]]
    steps += [f"{cycle['length'] - len(steps)} more"] * (cycle["length"] > len(steps))
    tangle = f"; in a tangle of {cycle['tangled_files']:,} files" * (cycle["tangled_files"] > cycle["length"])
    return f"{_CYCLE_KINDS[cycle['kind']]}: {' -> '.join(steps)} -> back{tangle}"


def _part_row(part: Part) -> str:
    uses = f"; uses {', '.join(part['uses'])}" * bool(part["uses"])
    return (
        f"[{part['key']}] {part['name']}: {pluralize(part['files'], 'file')}, {pluralize(part['lines'], 'line')}{uses}"
    )


def _unused_row(it: Unreferenced) -> str:
    place = f"{it['file_path']}:{it['line']}"
    return f"{it['certainty']}: {it['label']} {place}, {pluralize(it['lines'], 'line')}: {it['reason']}"


_ROWS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "modules": ("Modules by risk", lambda it: f"{it['combined_risk']:.2f} {it['file_path']}: {it['reason']}"),
    "cycles": ("Import cycles", _cycle_row),
    "subsystems": ("Subsystems", _part_row),
    "unused": ("Unreferenced code", _unused_row),
}


def _written(result: Any, heading: Callable[[str], str], row: Callable[[str], str]) -> list[str]:
    lines = []
    for section, sorts in result["totals"].items() if result["total_modules"] else ():
        (title, text), shown, total = _ROWS[section], len(result[section]), sorts["all"]
        count = f"{shown:,} of {total:,}" if shown < total else f"{total:,}" if total else "none"
        named = ", ".join(f"{number:,} {sort}" for sort, number in sorts.items() if sort != "all")
        notes = "; ".join(filter(None, (named, result["history"] * (section == "modules"))))
        lines.append(heading(f"{title}: {count}{f' ({notes})' * bool(notes)}"))
        lines += [row(one_line(text(it))) for it in result[section]]
    if not result["total_modules"]:
        cause = "no file here is in a language that is parsed" if result["set_apart"] else "the workspace has no files"
        lines.append(heading(f"No modules to rank: {cause}"))
        lines += [row(one_line(_part_row(it))) for it in result["subsystems"]]
    if apart := ", ".join(f"{count:,} {role}" for role, count in result["set_apart"].items()):
        lines.append(heading(f"Files set apart: {apart}"))
    return lines


def _markdown(result: Report) -> str:
    lines = _written(result, lambda text: f"\n## {plain(text)}\n", lambda text: f"- {plain(text)}")
    return "\n".join([*lines, *(f"\n{it}" for it in truncation_lines(result))]).strip()


@operation(
    "report.panoramic",
    Panoramic,
    command="report panoramic",
    positional=("scope",),
    text=lambda result: _written(result, str, " {}".format),
    formats={"markdown": _markdown},
)
def panoramic(context: Context, request: Panoramic) -> Items[Report]:
    """The riskiest modules, import cycles, subsystems, and code that nothing refers to."""
    from graphmind.reports.health.churn import History
    from graphmind.reports.health.findings import Panoramas
    from graphmind.reports.health.risk import risks
    from graphmind.reports.structure import structure_of

    churn, graph = context.index_manager.kept(History).churn(context.root, context.repo), context.graph
    structure = structure_of(context.index_manager, graph)
    scoped = files_in(context, structure, request.scope)
    chosen = {file.file for file in own_code(structure, scoped)}
    # A scope chooses what is shown. What depends on its files is still counted in the whole project.
    whole = chosen | {file.file for file in own_code(structure, files_in(context, structure, None))}
    found = context.index_manager.kept(Panoramas).of(graph, structure, sorted(graph.files[id_] for id_ in whole))

    ranked = [it for it in risks(found.standings, churn.commits) if it.standing.file.file in chosen]
    cycles, unused = found.imports.cycles(chosen), [it for it in found.unused if it.node.file in chosen]
    parts = _parts(structure, [file for file in scoped if file.file in chosen or not chosen])
    sections: dict[str, Sequence[Any]] = {
        "modules": ranked[: request.top_n],
        "cycles": cycles,
        "subsystems": parts,
        "unused": unused,
    }
    totals = {
        "modules": (len(ranked), Counter("critical" for it in ranked if it.is_critical)),
        "cycles": (len(cycles), Counter(it.kind for it in cycles)),
        "subsystems": (len(parts), Counter()),
        "unused": (len(unused), Counter(it.certainty for it in unused)),
    }
    wanted = [section for section in sections if section in (request.sections or sections)]
    apart = Counter(_why_apart(structure, file) for file in scoped if file.file not in chosen)

    def build(rows: dict[str, list[Any]]) -> Report:
        return {
            "modules": [_module(it) for it in rows.get("modules", ())],
            "cycles": [_cycle(it) for it in rows.get("cycles", ())],
            "subsystems": rows.get("subsystems", []),
            "unused": [_unreferenced(graph.files, it) for it in rows.get("unused", ())],
            "total_modules": len(ranked),
            "totals": {section: {"all": totals[section][0], **totals[section][1]} for section in wanted},
            "set_apart": dict(apart.most_common()),
            "history": churn.basis,
        }

    shares = {**_SHARES, "modules": MAX_COUNT} if request.top_n else _SHARES
    return in_sections({section: sections[section] for section in wanted}, build, shares, exit_code=0)


def _why_apart(structure: Structure, file: File) -> str:
    from graphmind.reports.structure import OTHER, is_code

    role = structure.subsystem_of[file.file].role
    return role if role not in (SOURCE, OTHER) else "example or script" if is_code(file) else "not code"


def _module(risk: Risk) -> Module:
    it = risk.standing
    further = f" and {it.upstream - it.dependents:,} through them" * (it.upstream > it.dependents)
    reasons = [f"used by {pluralize(it.dependents, 'file')}{further}" if it.dependents else "used by no other file"]
    reasons += [f"#{it.place:,} in centrality"] * bool(it.dependents)
    reasons += [f"changed in {pluralize(risk.commits, 'commit')}"] * bool(risk.commits)
    return {
        "file_path": it.file.path,
        "combined_risk": risk.combined,
        "is_critical": risk.is_critical,
        "blast_backward": it.upstream,
        "blast_forward": it.downstream,
        "centrality": round(it.centrality, 3),
        "churn": risk.commits,
        "reason": ", ".join(reasons),
    }


def _cycle(cycle: Cycle) -> ImportCycle:
    imports = [Import(file_path=it.file.path, line=it.line, kind=it.kind) for it in cycle.steps[:_MAX_STEPS]]
    return {"kind": cycle.kind, "imports": imports, "length": len(cycle.steps), "tangled_files": len(cycle.tangle)}


def _unreferenced(files: dict[int, File], unused: Unused) -> Unreferenced:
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


def _parts(structure: Structure, files: Sequence[File]) -> list[Part]:
    """The subsystems that hold some files, as far as they consist of those."""
    owners, ids = structure.subsystem_of, {file.file for file in files}
    uses: dict[str, Counter[str]] = {it.key: Counter() for it in structure.subsystems}
    for source, target in zip(structure.links.sources.tolist(), structure.links.targets.tolist(), strict=True):
        if source in ids and owners[source] is not owners[target] and owners[target].role == SOURCE:
            uses[owners[source].key][owners[target].key] += 1
    return [
        Part(
            key=it.key,
            name=it.name,
            files=len(own),
            lines=sum(file.lines for file in own),
            uses=[key for key, _ in sorted(uses[it.key].items(), key=lambda use: (-use[1], use[0]))[:_USES]],
        )
        for it in structure.subsystems
        if (own := [file for file in it.files if file.file in ids])
    ]
