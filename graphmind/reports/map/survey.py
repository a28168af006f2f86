"""All that is known of one state of a project. Each part is worked out when it is first asked for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from graphmind.index.manager import IndexManager
from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import Command, EntryPoint, ManifestSummary
from graphmind.reports.map.manifests import language_lines, manifests_of, order_commands
from graphmind.reports.map.overview_files import Readme, configuration_of, entries_of, first_sentences, readme_of
from graphmind.reports.structure import Subsystem, is_code, structure_of
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

if TYPE_CHECKING:
    from graphmind.reports.map.signatures import Ranking

MAX_PARTS = 8
MAX_USED = 3

_FRONT_FILE = re.compile(r"__init__\.py|(?:mod|lib)\.rs|doc\.go|package-info\.java|index\.[jt]sx?")
_BOILERPLATE = re.compile(r"(?i)copyright|licen[sc]e|spdx|all rights|^\W*(?:@|eslint|todo|go:|\+build)")


class _Ranked:
    def __init__(self, _: IndexManager) -> None:
        self.latest: tuple[object, Ranking] | None = None


class Survey:
    def __init__(self, index_manager: IndexManager, graph: Graph) -> None:
        self.graph, self.structure, self._index_manager = graph, structure_of(index_manager, graph), index_manager
        self.source = [it for it in self.structure.subsystems if it.role == SOURCE]

    @cached_property
    def manifests(self) -> list[ManifestSummary]:
        return manifests_of(self.graph, self.structure)

    @cached_property
    def readme(self) -> Readme | None:
        return readme_of(self.graph)

    @cached_property
    def identity(self) -> tuple[str, str, str]:
        """The name, version and description. A manifest that serves a little of the code does not speak for it all."""
        top = [it for it in self.manifests if it.folder == self.graph.folder]
        leading = [it for it in top if it.ecosystem == next((it.ecosystem for it in top if it.declares_package), "")]
        name, version, description = (
            next(filter(None, (getattr(it, key) for it in leading)), "") for key in ("name", "version", "description")
        )
        name = name or (self.graph.root / self.graph.folder).name
        if self.readme and not description:
            description = self.readme.about(name) or "".join(self.readme.paragraphs[:1])
        return name, version, description

    @cached_property
    def commands(self) -> list[Command]:
        stated = self.readme.commands if self.readme else []
        offered = [
            command
            for manifest in self.manifests
            for command in manifest.commands
            # How an example or the documentation is built is beside the point.
            if self.structure.has_source(manifest.folder) or self._tests(command)
        ]
        return order_commands([*stated, *offered])

    def _tests(self, command: Command) -> bool:
        role = self.structure.subsystem_of[self.graph.catalog.by_path[command.path].file].role
        return command.purpose == role == "test"

    @cached_property
    def entries(self) -> list[EntryPoint]:
        return entries_of(self.graph, self.structure, self.manifests)

    @cached_property
    def configuration(self) -> list[str]:
        return configuration_of(self.graph, self.structure, self.manifests)

    @cached_property
    def languages(self) -> dict[str, int]:
        """Lines of source code, the most first."""
        return dict(sorted(language_lines(self.structure).items(), key=lambda it: (-it[1], it[0])))

    @property
    def ranking(self) -> Ranking:
        from graphmind.reports.map.signatures import Ranking

        kept = self._index_manager.kept(_Ranked)
        if kept.latest is None or kept.latest[0] is not self.structure:
            kept.latest = self.structure, Ranking(self.graph, self.structure)
        return kept.latest[1]

    @cached_property
    def by_weight(self) -> list[Subsystem]:
        """The subsystems of the source, by how much their definitions matter."""
        weights = dict(zip(self.structure.subsystems, self.ranking.plain[1], strict=True))
        return sorted(self.source, key=lambda it: (-weights[it], it.name))

    def parts_of(self, subsystem: Subsystem) -> list[str]:
        """The folders in it that its name does not give, those with the most code first."""
        lines: Counter[str] = Counter()
        for file in sorted(filter(is_code, subsystem.files), key=lambda file: file.path):
            part, slash, _ = file.path[len(subsystem.folder) :].partition("/")
            lines[part] += file.lines * bool(slash)
        said = re.split("[{},/]", subsystem.name) if subsystem.name.endswith("}") else []
        return [f"{part}/" for part, count in lines.most_common() if count and part not in said][:MAX_PARTS]

    def summaries(self, subsystems: Iterable[Subsystem]) -> dict[Subsystem, str]:
        """What the package's own documentation says, for a subsystem that is one folder or one file."""
        fronts: dict[int, Subsystem] = {}
        for subsystem in subsystems:
            code, package = list(filter(is_code, subsystem.files)), subsystem.name.rpartition("/")[2]
            for file in code if not subsystem.name.endswith("}") else ():
                name = file.path[len(subsystem.folder) :]
                if _FRONT_FILE.fullmatch(name) or name == f"{package}.go" or len(code) == 1:
                    fronts[file.file] = subsystem
        modules = (node for node in self.graph.rows(Node, "file", fronts) if not node.parent)
        docs = {self.graph.files[it.file].path: (fronts[it.file], doc) for it in modules if (doc := summary_of(it))}
        return dict(docs[path] for path in sorted(docs, reverse=True))

    @cached_property
    def uses(self) -> dict[Subsystem, list[Subsystem]]:
        """For each subsystem of the source, the others that the most of its files' links lead to."""
        import numpy as np

        links, count = self.structure.links, len(self.source)
        number = np.full(max(self.graph.files, default=0) + 1, -1)
        for at, subsystem in enumerate(self.source):
            number[[file.file for file in subsystem.files]] = at
        users, used = number[links.sources], number[links.targets]
        pairs, times = np.unique(
            (users * count + used)[(users != used) & (users >= 0) & (used >= 0)], return_counts=True
        )
        tallies: dict[Subsystem, list[tuple[int, str, int]]] = {it: [] for it in self.source}
        for pair, files in zip(pairs.tolist(), times.tolist(), strict=True):
            tallies[self.source[pair // count]].append((-files, self.source[pair % count].name, pair % count))
        return {user: [self.source[at] for *_, at in sorted(tally)[:MAX_USED]] for user, tally in tallies.items()}


def summary_of(node: Node, most: int = 120) -> str:
    """The first sentence of a definition's documentation, unless that is a licence or meant for a tool."""
    text = first_sentences(re.sub(r"(?m)^[=~-]{3,}$", "", node.doc), 1000)
    sentence = re.split(r"(?<=[a-z)`]{2}\.) (?=[A-Z@{<])", text)[0]
    return "" if _BOILERPLATE.search(sentence) else first_sentences(sentence, most)
