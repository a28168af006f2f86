"""Builds the answer of `map`, an overview of a project.

Each section's items are listed in order of importance, and a page shows as many of them as fit the budget.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import Dependency, ManifestSummary
from graphmind.memory.context import Context
from graphmind.render.budget import Items
from graphmind.render.sections import in_sections
from graphmind.render.untrusted import one_line
from graphmind.reports.map.focus import Focus, resolve_focus
from graphmind.reports.map.readme import first_sentences
from graphmind.reports.map.result import ManifestView, Map, SubsystemView, SymbolView
from graphmind.reports.map.signatures import signature_of, summary_of
from graphmind.reports.map.survey import Survey
from graphmind.reports.structure import Subsystem, is_code
from graphmind.store.schema import Node

# Within the token budget, the sections get items in these proportions. A dependency takes about a sixth of the tokens
# of a signature.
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
    "set_apart": 0.4,  # These are the groups of files outside the product, such as tests and vendored code.
    "extras": 0.4,  # These are the optional and the development dependencies.
    "uses": 0.3,
}
# A page says how many items it leaves out of these sections.
_COUNTED_SECTIONS = ("symbols", "subsystems", "dependencies", "manifests", "commands", "entry_points", "configuration")
# These limits keep the top of the map to a few lines.
_MAX_LANGUAGES = 4
_MAX_DESCRIPTION_CHARS = 200
_MAX_LIST_ITEMS = 12
# A README often repeats the manifest's description. So the README's introduction is shown only if it has many new
# words, and shares few words with the description.
_MIN_NEW_WORDS = 9
_MAX_SHARED_WORDS = 11
# Every signature takes at least this many tokens, which bounds the number of symbols that fit a budget.
_MIN_SIGNATURE_TOKENS = 2
# The top quarter of a page's symbols are shown with a summary. If the map has no focus, this number is subtracted from
# the symbol count first, so that a small map spends its budget on more symbols rather than on summaries.
_SYMBOLS_BEFORE_SUMMARIES = 60


def build_map(context: Context, focus_terms: list[str], offset: int, max_tokens: int | None) -> Items[Map]:
    """Builds the map of the whole project, or around a focus: some files, symbols or questions.

    `max_tokens` is None if there is no budget.
    """
    focus = resolve_focus(context, focus_terms) if focus_terms else None
    max_symbols = None if max_tokens is None else offset + max_tokens // _MIN_SIGNATURE_TOKENS + 1
    builder = _MapBuilder(Survey(context.index_manager, context.graph), focus_terms, focus, max_symbols)
    return replace(in_sections(builder.sections, builder.build_page, _SHARES), total=sum(builder.totals.values()))


class _MapBuilder:
    def __init__(self, survey: Survey, focus_terms: list[str], focus: Focus | None, max_symbols: int | None) -> None:
        self._survey, self._focus_terms, self._focus = survey, focus_terms, focus
        ranking, subsystems = survey.ranking, survey.structure.subsystems
        if focus and focus.weights:
            order = ranking.around(focus.weights)
            self._subsystems = [subsystems[number] for number in dict.fromkeys(ranking.subsystems[order].tolist())]
            sections: dict[str, list[Any]] = {"about": self._about_items()[:1]}
        else:
            order, self._subsystems = ranking.overview.order, survey.subsystems_by_weight
            sections = self._project_sections()
        sections["symbols"] = ranking.ids[order[:max_symbols]].tolist()
        self.sections: dict[str, Sequence[Any]] = {name: sections.get(name, []) for name in _SHARES}
        self.totals = {name: len(items) for name, items in self.sections.items()} | {"symbols": len(order)}
        self._symbol_ranks = {id_: rank for rank, id_ in enumerate(sections["symbols"])}

    def _about_items(self) -> list[dict[str, Any]]:
        """Returns the project's identity and languages as one item, and the README's introduction as another."""
        survey = self._survey
        name, version, description = survey.identity
        about = _without_empty(
            {"name": name, "version": version, "description": first_sentences(description, _MAX_DESCRIPTION_CHARS)}
        )
        # A language with less than one percent of the code is left out.
        total_lines = sum(survey.languages.values())
        languages = [(language, lines) for language, lines in survey.languages.items() if lines * 100 >= total_lines]
        about["languages"] = dict(languages[:_MAX_LANGUAGES])

        readme = survey.readme.introduction(name) if survey.readme else ""
        readme_words, known_words = set(readme.lower().split()), set(description.lower().split())
        if len(readme_words - known_words) >= _MIN_NEW_WORDS and len(readme_words & known_words) <= _MAX_SHARED_WORDS:
            return [about, {"readme": readme}]
        return [about]

    def _project_sections(self) -> dict[str, list[Any]]:
        survey = self._survey
        manifests = [manifest for manifest in survey.manifests if manifest.declares_package]
        dependencies, extras = [], []
        for manifest in manifests:
            if survey.structure.has_source(manifest.folder):
                for dependency in manifest.dependencies.values():
                    if dependency.scope == "runtime":
                        dependencies.append((manifest, dependency))
                    else:
                        extras.append((manifest, dependency))
        # Each item of `details` and `uses` holds a subsystem, a key of `SubsystemView`, and the value for that key.
        details: list[tuple[Subsystem, str, object]] = []
        uses = []
        summaries = survey.summaries(self._subsystems)
        for subsystem in self._subsystems:
            if subsystem in summaries:
                details.append((subsystem, "summary", summaries[subsystem]))
            if len(folders := survey.subfolders(subsystem)) > 1:
                details.append((subsystem, "folders", folders))
            if used := survey.used_subsystems[subsystem]:
                uses.append((subsystem, "uses", [other.name for other in used]))
        set_apart = (subsystem for subsystem in survey.structure.subsystems if subsystem.role != SOURCE)
        return {
            "about": self._about_items(),
            "subsystems": self._subsystems,
            "commands": survey.commands,
            "entry_points": survey.entry_points,
            "dependencies": dependencies,
            "extras": extras,
            "details": details,
            "uses": uses,
            "manifests": manifests,
            "configuration": survey.configuration,
            "set_apart": sorted(set_apart, key=lambda subsystem: (-len(subsystem.files), subsystem.name)),
        }

    def build_page(self, shown: dict[str, list[Any]]) -> Map:
        """Assembles a map from the items of each section that fit on one page."""
        about = {key: value for item in shown["about"] for key, value in item.items()}
        page: dict[str, Any] = {}
        if self._focus:
            page["focus"] = _first_items(self._focus_terms) if self._focus.weights else []
            page["warning"] = self._focus.warning
        subsystems = self._subsystem_views(shown)
        page |= {
            "manifests": self._manifest_views(shown["manifests"], shown["dependencies"] + shown["extras"]),
            "commands": [
                {"purpose": purpose, "command": command, "file_path": path}
                for purpose, command, path in shown["commands"]
            ],
            "entry_points": [_without_empty(entry._asdict()) for entry in shown["entry_points"]],
            "configuration": shown["configuration"],
            "above": self._survey.structure.common_prefix if subsystems else "",
            "subsystems": subsystems,
            "set_apart": [
                {"name": group.name, "role": group.role, "files": len(group.files)} for group in shown["set_apart"]
            ],
        }
        left_out = {name: self.totals[name] - len(page.get(name, shown[name])) for name in _COUNTED_SECTIONS}
        left_out["dependencies"] += self.totals["extras"] - len(shown["extras"])
        page["left_out"] = {name: count for name, count in left_out.items() if count > 0}
        return cast(Map, about | _without_empty(page))

    def _subsystem_views(self, shown: dict[str, list[Any]]) -> list[SubsystemView]:
        """Describes each subsystem that is on the page, or one of whose details or symbols is on the page."""
        graph, structure = self._survey.graph, self._survey.structure
        fields: dict[Subsystem, dict[str, Any]] = {subsystem: {} for subsystem in shown["subsystems"]}
        for subsystem, key, value in shown["details"] + shown["uses"]:
            fields.setdefault(subsystem, {})[key] = value
        nodes = graph.nodes(shown["symbols"])
        summary_count = (len(nodes) if self._focus else len(nodes) - _SYMBOLS_BEFORE_SUMMARIES) // 4
        for node in _in_reading_order([nodes[id_] for id_ in shown["symbols"]]):
            file = graph.files[node.file]
            signature = signature_of(node, file.family)
            view = SymbolView(name=node.label, file_path=file.path, line=node.line, signature=signature)
            if self._symbol_ranks[node.id] < summary_count and (summary := summary_of(node)):
                view["summary"] = summary
            fields.setdefault(structure.subsystem_of[node.file], {}).setdefault("symbols", []).append(view)
        views = []
        for subsystem in self._subsystems:
            if subsystem in fields:
                file_count = sum(map(is_code, subsystem.files))
                views.append(cast(SubsystemView, {"name": subsystem.name, "files": file_count, **fields[subsystem]}))
        return views

    def _manifest_views(
        self, manifests: list[ManifestSummary], dependencies: list[tuple[ManifestSummary, Dependency]]
    ) -> list[ManifestView]:
        """Describes each manifest that is on the page, or one of whose dependencies is on the page."""
        fields: dict[str, dict[str, Any]] = {}
        for manifest in manifests:
            # The name and version of a top-level manifest are already in the map's title.
            identity = {"name": manifest.name, "version": manifest.version} if manifest.folder else {}
            members = _first_items(manifest.members)
            fields[manifest.path] = _without_empty({**identity, "problem": manifest.problem, "members": members})
        for manifest, (name, version, scope) in dependencies:
            key = "dependencies" if scope == "runtime" else f"{scope}_dependencies"
            fields.setdefault(manifest.path, {}).setdefault(key, {})[name] = version
        paths = (manifest.path for manifest in self.sections["manifests"])
        return [cast(ManifestView, {"file_path": path, **fields[path]}) for path in paths if path in fields]


def _in_reading_order(nodes: list[Node]) -> Iterator[Node]:
    """Groups ranked definitions by file, with each class followed by its members in source order."""
    by_file: dict[int, dict[int, list[Node]]] = {}
    for node in nodes:
        groups = by_file.setdefault(node.file, {})
        groups.setdefault(node.parent if node.parent in groups else node.id, []).append(node)
    for groups in by_file.values():
        for top_level, *members in groups.values():
            yield top_level
            yield from sorted(members, key=lambda node: node.line)


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _first_items(texts: list[str]) -> list[str]:
    items = [one_line(text, 100) for text in texts[:_MAX_LIST_ITEMS]]
    return [*items, "…"] if len(texts) > _MAX_LIST_ITEMS else items
