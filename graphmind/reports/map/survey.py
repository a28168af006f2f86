"""Gathers the facts about a project that `map` and the project summaries show, such as its manifests and commands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from graphmind.index.manager import IndexManager
from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import Command, EntryPoint, ManifestSummary
from graphmind.languages.registry import layout_pattern
from graphmind.reports.map.configuration import find_configuration
from graphmind.reports.map.entry_points import find_entry_points
from graphmind.reports.map.manifests import language_lines, order_commands, summarize_manifests
from graphmind.reports.map.readme import Readme, read_readme
from graphmind.reports.map.signatures import summary_of
from graphmind.reports.structure import Structure, Subsystem, is_code, structure_of
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

if TYPE_CHECKING:
    from graphmind.reports.map.ranking import Ranking

# These limit how many folders, and how many used subsystems, a subsystem's line in the map names.
MAX_SUBFOLDERS = 8
MAX_USED_SUBSYSTEMS = 3

_PACKAGE_DOCS = re.compile(layout_pattern(lambda layout: layout.package_docs))


class Identity(NamedTuple):
    name: str
    version: str
    description: str


class _RankingCache:
    def __init__(self, _: IndexManager) -> None:
        self.structure: Structure | None = None
        self.ranking: Ranking | None = None


class Survey:
    """Holds the facts about one project. Each fact is computed when it is first used."""

    def __init__(self, index_manager: IndexManager, graph: Graph) -> None:
        self.graph, self.structure, self._index_manager = graph, structure_of(index_manager, graph), index_manager
        self.source_subsystems = [subsystem for subsystem in self.structure.subsystems if subsystem.role == SOURCE]

    @cached_property
    def manifests(self) -> list[ManifestSummary]:
        return summarize_manifests(self.graph, self.structure)

    @cached_property
    def readme(self) -> Readme | None:
        return read_readme(self.graph)

    @cached_property
    def identity(self) -> Identity:
        """Names and describes the project, from the top-level manifests of its main language or from its README."""
        top_level = [manifest for manifest in self.manifests if manifest.folder == self.graph.folder]
        ecosystem = next((manifest.ecosystem for manifest in top_level if manifest.declares_package), "")
        name = version = description = ""
        for manifest in top_level:
            if manifest.ecosystem == ecosystem:
                name = name or manifest.name
                version = version or manifest.version
                description = description or manifest.description
        name = name or (self.graph.root / self.graph.folder).name
        if self.readme and self.readme.paragraphs and not description:
            description = self.readme.introduction(name) or self.readme.paragraphs[0]
        return Identity(name, version, description)

    @cached_property
    def commands(self) -> list[Command]:
        commands = list(self.readme.commands) if self.readme else []
        for manifest in self.manifests:
            # The commands that build an example or the documentation are left out.
            has_source = self.structure.has_source(manifest.folder)
            commands += [command for command in manifest.commands if has_source or self._runs_test_folder(command)]
        return order_commands(commands)

    def _runs_test_folder(self, command: Command) -> bool:
        """Says whether a command runs tests, and comes from a manifest that lies among the tests."""
        role = self.structure.subsystem_of[self.graph.catalog.by_path[command.path].file].role
        return command.purpose == "test" and role == "test"

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        return find_entry_points(self.graph, self.structure, self.manifests)

    @cached_property
    def configuration(self) -> list[str]:
        return find_configuration(self.graph, self.structure, self.manifests)

    @cached_property
    def languages(self) -> dict[str, int]:
        """Maps each language to its lines of source code, the largest first."""
        lines = language_lines(self.structure)
        return {name: lines[name] for name in sorted(lines, key=lambda name: (-lines[name], name))}

    @property
    def ranking(self) -> Ranking:
        from graphmind.reports.map.ranking import Ranking

        cache = self._index_manager.cached(_RankingCache)
        if cache.ranking is None or cache.structure is not self.structure:
            cache.structure, cache.ranking = self.structure, Ranking(self.graph, self.structure)
        return cache.ranking

    @cached_property
    def subsystems_by_weight(self) -> list[Subsystem]:
        """Lists the source subsystems by the total score of their definitions, the highest first."""
        weights = dict(zip(self.structure.subsystems, self.ranking.overview.subsystem_weights, strict=True))
        return sorted(self.source_subsystems, key=lambda subsystem: (-weights[subsystem], subsystem.name))

    def subfolders(self, subsystem: Subsystem) -> list[str]:
        """Lists a subsystem's folders, the largest first. Folders that the subsystem's name mentions are left out."""
        lines: Counter[str] = Counter()
        for file in sorted(filter(is_code, subsystem.files), key=lambda file: file.path):
            folder, slash, _ = file.path[len(subsystem.folder) :].partition("/")
            if slash:
                lines[folder] += file.lines
        in_name = re.split("[{},/]", subsystem.name) if _has_several_members(subsystem) else []
        folders = [f"{folder}/" for folder, count in lines.most_common() if count and folder not in in_name]
        return folders[:MAX_SUBFOLDERS]

    def summaries(self, subsystems: Iterable[Subsystem]) -> dict[Subsystem, str]:
        """Returns the first sentence of the package's documentation, for each subsystem that is one folder or file."""
        subsystem_by_doc_file: dict[int, Subsystem] = {}
        for subsystem in subsystems:
            if _has_several_members(subsystem):
                continue
            code, package = list(filter(is_code, subsystem.files)), subsystem.name.rpartition("/")[2]
            for file in code:
                name = file.path[len(subsystem.folder) :]
                if len(code) == 1 or ("/" not in name and _PACKAGE_DOCS.fullmatch(f"{package}/{name}")):
                    subsystem_by_doc_file[file.file] = subsystem
        modules = [node for node in self.graph.rows(Node, "file", subsystem_by_doc_file) if not node.parent]
        summaries: dict[Subsystem, str] = {}
        for module in sorted(modules, key=lambda module: self.graph.files[module.file].path):
            if summary := summary_of(module):
                summaries.setdefault(subsystem_by_doc_file[module.file], summary)
        return summaries

    @cached_property
    def used_subsystems(self) -> dict[Subsystem, list[Subsystem]]:
        """Maps each source subsystem to the other subsystems that it uses most."""
        import numpy as np

        links, subsystems = self.structure.links, self.source_subsystems
        number_of_file = np.full(max(self.graph.files, default=0) + 1, -1)
        for number, subsystem in enumerate(subsystems):
            number_of_file[[file.file for file in subsystem.files]] = number
        users, used = number_of_file[links.sources], number_of_file[links.targets]
        crosses = (users != used) & (users >= 0) & (used >= 0)
        pairs, counts = np.unique((users * len(subsystems) + used)[crosses], return_counts=True)
        link_counts: dict[Subsystem, dict[Subsystem, int]] = {subsystem: {} for subsystem in subsystems}
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            user_number, used_number = divmod(pair, len(subsystems))
            link_counts[subsystems[user_number]][subsystems[used_number]] = count
        return {user: _most_linked(counts_by_target) for user, counts_by_target in link_counts.items()}


def _most_linked(link_counts: dict[Subsystem, int]) -> list[Subsystem]:
    return sorted(link_counts, key=lambda subsystem: (-link_counts[subsystem], subsystem.name))[:MAX_USED_SUBSYSTEMS]


def _has_several_members(subsystem: Subsystem) -> bool:
    """Says whether a subsystem joins several folders or files, as its name shows: `src/{views,urls}`."""
    return subsystem.name.endswith("}")
