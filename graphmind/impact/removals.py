"""Finds the uses and imports that are left behind when a diff removes a definition or a file.

What they referred to is no longer in the graph, so these uses and imports are found by name.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator

from graphmind.impact.diffs import FileDiff
from graphmind.impact.link_kinds import DISPATCH, NAME, STILL_USES, Link, import_site
from graphmind.impact.links import Links
from graphmind.impact.region import Region
from graphmind.languages.registry import conventions_of
from graphmind.store.edge_kinds import REACH_KINDS
from graphmind.store.graph import Graph
from graphmind.store.schema import UNSETTLED, Edge, Guess, ImportRow, Node
from graphmind.syntax.grammars import language_of

_WORD = re.compile(r"\w+")


def find_broken_imports(graph: Graph, path: str) -> Iterator[ImportRow]:
    """Yields the unresolved imports that may have meant the file that was at this path."""
    language = language_of(path)
    if language is None or path in graph.catalog.by_path:
        return
    conventions = conventions_of(language.family)
    folder, stem = posixpath.split(posixpath.splitext(path)[0])
    if stem in conventions.package_stems:
        stem = posixpath.basename(folder)
    # Every word of the import must be in the path: `os.path` cannot have meant `shop/path.py`.
    words = {*_WORD.findall(path), graph.root.name, *conventions.import_path_words}
    modules = {module for module in graph.distinct(ImportRow, "module") if words.issuperset(_WORD.findall(module))}
    for row in graph.rows(ImportRow, "module", modules):
        is_broken = not row.source if stem in row.module else (row.name == stem and not row.bound)
        if is_broken and graph.files[row.file].family == language.family:
            yield row


class LeftoverUses:
    """Fetches the unresolved uses of some removed names, and says which of them meant each removed definition."""

    def __init__(self, region: Region, links: Links, names: set[str], broken_importers: Collection[int]) -> None:
        self._region, self._links, self._broken_importers = region, links, broken_importers
        # An unsettled use is a use whose target could not be determined.
        self._edges: dict[str, list[Edge]] = {name: [] for name in names}
        for edge in region.edges("name", names):
            if not edge.target and edge.kind in REACH_KINDS and (edge.resolution == UNSETTLED or not edge.receiver):
                self._edges[edge.name].append(edge)
        self._imports = [row for row in region.graph.rows(ImportRow, "name", names) if not row.bound]
        files = [edge.file for edges in self._edges.values() for edge in edges]
        region.load(files + [row.file for row in self._imports])

    def links_of(self, diff: FileDiff, node: Node) -> list[Link]:
        """Returns links to a removed definition's uses. A link is certain if the use could have meant nothing else."""
        region, language = self._region, language_of(diff.old_path)
        family = language.family if language else None
        edges = [edge for edge in self._edges[node.name] if region.files[edge.file].family == family]
        defining_file = 0
        if file_row := region.graph.catalog.by_path.get(diff.path):
            defining_file = file_row.file
            region.load([defining_file])
        if node.kind in ("method", "property", "field", "constructor"):
            return self._member_links(node, edges, defining_file)
        return self._top_level_links(node, edges, defining_file, posixpath.dirname(diff.old_path))

    def _member_links(self, member: Node, edges: list[Edge], defining_file: int) -> list[Link]:
        links = self._links.from_edges([edge for edge in edges if edge.resolution == UNSETTLED and edge.guess], NAME)
        class_label = member.label.rpartition(".")[0]
        for class_ in self._region.by_file.get(defining_file, ()):
            if class_.label == class_label and self._has_fallback(class_, member.name):
                links.append((class_.id, DISPATCH, None, 0))
        return links

    def _has_fallback(self, class_: Node, name: str) -> bool:
        """Says whether an inherited member, or the language's default, now runs in place of a removed member."""
        region = self._region
        if conventions_of(region.files[class_.file].family).implicit_names.fullmatch(name):
            return True
        ancestors = region.hierarchy.ancestors(class_.id)
        region.load_files_of(ancestors)
        for ancestor in ancestors:
            in_file = region.by_file[region.nodes[ancestor].file]
            if any(node.parent == ancestor and node.name == name for node in in_file):
                return True
        return False

    def _top_level_links(self, node: Node, edges: list[Edge], defining_file: int, old_folder: str) -> list[Link]:
        region, broken = self._region, self._broken_importers
        ids_in_file = {other.id for other in region.by_file.get(defining_file, ())}
        imports = [row for row in self._imports if row.name == node.name]
        imports = [row for row in imports if row.source in ids_in_file or row.file in broken]
        files_with_name = {defining_file, *(row.file for row in imports)}
        nearby_files = {*region.importers.get(defining_file, ()), *broken, *region.folders.get(old_folder, ())}
        links: list[Link] = [
            (region.modules[row.file].id, STILL_USES, import_site(row.file, row.line), 0) for row in imports
        ]
        for edge in edges:
            if edge.file in files_with_name and edge.guess not in (Guess.MEMBER, Guess.METHOD):
                links += self._links.from_edges([edge], STILL_USES)
            elif edge.resolution == UNSETTLED and (edge.file in nearby_files or edge.guess in (Guess.FREE, Guess.ANY)):
                links += self._links.from_edges([edge], NAME)
        return links
