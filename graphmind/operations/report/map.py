"""`map`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, cast

from msgspec import field

from graphmind.index.roles import SOURCE
from graphmind.memory.context import Context
from graphmind.operations.registry import Request, about, operation
from graphmind.operations.report.map_result import (
    ManifestView,
    Map,
    SubsystemView,
    SymbolView,
    map_markdown,
    map_text,
)
from graphmind.render.budget import DEFAULT_TOKENS, Items
from graphmind.render.positions import Position
from graphmind.render.sections import in_sections
from graphmind.render.untrusted import one_line
from graphmind.store.schema import Node

if TYPE_CHECKING:
    from graphmind.languages.manifest import Dependency, ManifestSummary
    from graphmind.reports.map.focus import Focus
    from graphmind.reports.map.survey import Survey
    from graphmind.reports.structure import Subsystem

# How many items of each section are added in a turn. A dependency costs a sixth of what a signature does.
_SHARES = {
    "about": 0.4,
    "subsystems": 5,
    "symbols": 3,
    "commands": 0.5,
    "entry_points": 0.25,
    "dependencies": 1.2,
    "details": 0.8,
    "manifests": 0.2,
    "configuration": 0.5,
    "set_apart": 0.4,
    "extras": 0.4,  # Dependencies that are optional or for developers.
    "uses": 0.3,
}
_COUNTED = ("symbols", "subsystems", "dependencies", "manifests", "commands", "entry_points", "configuration")
_MAIN_LANGUAGES = 4
_DESCRIPTION = 200
_SAME_WORDS = 12
_SOME = 12
# No signature takes fewer tokens, so more than a budget's worth of them need never be looked at.
_LEAST_TOKENS = 2


class MapRequest(Request):
    focus: Annotated[list[str], about("Files, folders, symbols or a question to centre on.", max_length=100)] = field(
        default_factory=list
    )
    on: Annotated[list[str], about("The same as --focus.", rare=True, max_length=100)] = field(default_factory=list)


class _Pages:
    """The items of each section, the best first, and the map that some of them make."""

    def __init__(self, survey: Survey, request: MapRequest, focus: Focus | None) -> None:
        self._survey, self._request, self._focus = survey, request, focus
        ranking, subsystems = survey.ranking, survey.structure.subsystems
        if focus and focus.weights:
            order = ranking.around(focus.weights)
            sections: dict[str, list[Any]] = {"about": self._about()[:1]}
            self._order = [subsystems[at] for at in dict.fromkeys(ranking.subsystems[order].tolist())]
        else:
            order, self._order = ranking.plain[0], survey.by_weight
            sections = self._whole_project()
        most = None if request.all else request.offset + (request.max_tokens or DEFAULT_TOKENS) // _LEAST_TOKENS + 1
        sections["symbols"] = ranking.ids[order[:most]].tolist()
        self.sections: dict[str, Sequence[Any]] = {name: sections.get(name, []) for name in _SHARES}
        self.totals = {name: len(items) for name, items in self.sections.items()} | {"symbols": len(order)}
        self._places = {id_: at for at, id_ in enumerate(sections["symbols"])}

    def _about(self) -> list[dict[str, Any]]:
        from graphmind.reports.map.overview_files import first_sentences

        survey = self._survey
        name, version, description = survey.identity
        readme = survey.readme.about(name) if survey.readme else ""
        whole = sum(survey.languages.values())
        main = {name: lines for name, lines in survey.languages.items() if lines * 100 >= whole}
        # A README often opens with the very words of the manifest.
        words, said = set(readme.lower().split()), set(description.lower().split())
        adds = len(words - said) > 8 and len(words & said) < _SAME_WORDS
        first = {
            "name": name,
            "version": version,
            "description": first_sentences(description, _DESCRIPTION),
        }
        languages = {"languages": dict(list(main.items())[:_MAIN_LANGUAGES])}
        more = [{"readme": readme}] if adds else []
        return [{key: it for key, it in first.items() if it} | languages, *more]

    def _whole_project(self) -> dict[str, list[Any]]:
        survey = self._survey
        manifests = [it for it in survey.manifests if it.declares_package]
        needs = [
            (it, need)
            for it in manifests
            if survey.structure.has_source(it.folder)
            for need in it.dependencies.values()
        ]
        summaries = survey.summaries(self._order)
        said = [(it, "summary", summaries.get(it)) for it in self._order]
        held = [(it, "folders", parts if len(parts := survey.parts_of(it)) > 1 else None) for it in self._order]
        used = [(it, "uses", [each.name for each in survey.uses[it]]) for it in self._order]
        apart = (it for it in survey.structure.subsystems if it.role != SOURCE)
        return {
            "about": self._about(),
            "subsystems": self._order,
            "commands": survey.commands,
            "entry_points": survey.entries,
            "dependencies": [it for it in needs if it[1].scope == "runtime"],
            "extras": [it for it in needs if it[1].scope != "runtime"],
            "details": [it for pair in zip(said, held, strict=True) for it in pair if it[2]],
            "uses": [it for it in used if it[2]],
            "manifests": manifests,
            "configuration": survey.configuration,
            "set_apart": sorted(apart, key=lambda it: (-len(it.files), it.name)),
        }

    def build(self, shown: dict[str, list[Any]]) -> Map:
        result: dict[str, Any] = {key: value for part in shown["about"] for key, value in part.items()}
        subsystems = self._subsystems(shown)
        manifests = _manifests(shown["manifests"], shown["dependencies"] + shown["extras"], self.sections["manifests"])
        parts: dict[str, Any] = {
            "focus": self._focus and self._focus.weights and _some(self._request.focus),
            "warning": self._focus and self._focus.warning,
            "manifests": manifests,
            "commands": [
                {"purpose": it.purpose, "command": it.command, "file_path": it.path} for it in shown["commands"]
            ],
            "entry_points": [{key: it for key, it in entry._asdict().items() if it} for entry in shown["entry_points"]],
            "configuration": shown["configuration"],
            "above": subsystems and self._survey.structure.above,
            "subsystems": subsystems,
            "set_apart": [{"name": it.name, "role": it.role, "files": len(it.files)} for it in shown["set_apart"]],
        }
        counts = {name: self.totals[name] - len(parts.get(name, shown[name]) or ()) for name in _COUNTED}
        counts["dependencies"] += self.totals["extras"] - len(shown["extras"])
        parts["left_out"] = {name: count for name, count in counts.items() if count > 0}
        return cast(Map, result | {key: value for key, value in parts.items() if value})

    def _subsystems(self, shown: dict[str, list[Any]]) -> list[SubsystemView]:
        """Each is shown as soon as anything in it is."""
        from graphmind.reports.structure import is_code

        graph, structure = self._survey.graph, self._survey.structure
        extras: dict[Subsystem, dict[str, Any]] = {it: {} for it in shown["subsystems"]}
        for subsystem, key, value in shown["details"] + shown["uses"]:
            extras.setdefault(subsystem, {})[key] = value
        nodes = graph.nodes(shown["symbols"])
        for node in _in_reading_order([nodes[id_] for id_ in shown["symbols"]]):
            # The leading few say what they are for.
            view = _symbol(node, graph.files[node.file].path, described=self._is_described(node, len(nodes)))
            extras.setdefault(structure.subsystem_of[node.file], {}).setdefault("symbols", []).append(view)
        return [
            cast(SubsystemView, {"name": it.name, "files": sum(map(is_code, it.files)), **extras[it]})
            for it in self._order
            if it in extras
        ]

    def _is_described(self, node: Node, count: int) -> bool:
        return self._places[node.id] < (count // 4 if self._focus else (count - 60) // 4)


def _in_reading_order(nodes: list[Node]) -> Iterator[Node]:
    """The best file first. In it the best definition first, followed by its members."""
    files: dict[int, dict[int, list[Node]]] = {}
    for node in nodes:
        tops = files.setdefault(node.file, {})
        tops.setdefault(node.parent if node.parent in tops else node.id, []).append(node)
    for tops in files.values():
        for top, *members in tops.values():
            yield from (top, *sorted(members, key=lambda node: node.line))


def _symbol(node: Node, path: str, *, described: bool) -> SymbolView:
    from graphmind.reports.map.signatures import signature_of
    from graphmind.reports.map.survey import summary_of

    view: SymbolView = {"name": node.label, "file_path": path, "line": node.line, "signature": signature_of(node)}
    return {**view, "summary": summary} if described and (summary := summary_of(node)) else view


def _manifests(
    shown: list[ManifestSummary], needs: list[tuple[ManifestSummary, Dependency]], every: Sequence[ManifestSummary]
) -> list[ManifestView]:
    views: dict[str, dict[str, Any]] = {}
    for it in shown:
        named = {"name": it.name, "version": it.version} if it.folder else {}
        views[it.path] = {
            key: value for key, value in {**named, "problem": it.problem, "members": _some(it.members)}.items() if value
        }
    for manifest, (name, version, scope) in needs:
        key = "dependencies" if scope == "runtime" else f"{scope}_dependencies"
        views.setdefault(manifest.path, {}).setdefault(key, {})[name] = version
    return [cast(ManifestView, {"file_path": it.path, **views[it.path]}) for it in every if it.path in views]


def _some(texts: list[str]) -> list[str]:
    return [one_line(text, 100) for text in texts[:_SOME]] + ["…"] * (len(texts) > _SOME)


def _positions(result: Map) -> Iterator[Position]:
    for subsystem in result.get("subsystems", ()):
        yield from (Position(it["file_path"], it["line"], defines=True) for it in subsystem.get("symbols", ()))


@operation(
    "report.map",
    MapRequest,
    command="map",
    tool="map",
    positional=("on",),
    text=lambda result: [],
    formats={"text": map_text, "llm": map_text, "markdown": map_markdown},
    positions=_positions,
)
def project_map(context: Context, request: MapRequest) -> Items[Map]:
    """The project at a glance: manifests, commands, entry points, subsystems and key signatures."""
    from graphmind.reports.map.focus import focus_on
    from graphmind.reports.map.survey import Survey

    request.focus = [it.strip() for it in (*request.on, *request.focus) if it.strip()]
    focus = focus_on(context, request.focus) if request.focus else None
    pages = _Pages(Survey(context.index_manager, context.graph), request, focus)
    return replace(in_sections(pages.sections, pages.build, _SHARES), total=sum(pages.totals.values()))
