"""Finds where a search for impact starts: at the definitions that the user named, or that a diff changed or removed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphmind.impact.changed_symbols import FileChange
from graphmind.impact.link_kinds import CHANGED_IMPORT, LOADS, NAME, Link, import_site
from graphmind.impact.links import Links
from graphmind.impact.owners import Owners
from graphmind.impact.region import Region
from graphmind.impact.removals import LeftoverUses, find_broken_imports
from graphmind.impact.suite import Suite
from graphmind.languages.conventions import Conventions
from graphmind.languages.registry import conventions_of
from graphmind.navigate.outline import descendants
from graphmind.navigate.symbols import symbol_at
from graphmind.store.schema import Edge, ImportRow, Node
from graphmind.syntax.facts import CLASS_KINDS, SCOPE_KINDS
from graphmind.syntax.grammars import language_of

_WORD = re.compile(r"\w+")


class ListedChange(NamedTuple):
    """A line of the answer's list of changes."""

    path: str
    node: Node | None  # This is None for a whole file.
    status: str  # This is named, added, modified, removed, deleted or renamed.


class Changes:
    """Collects the starts of a search, which are the ids of the changed definitions.

    A removed definition or an edited import is not in the graph. It is represented by a synthetic start, which has a
    negative id and no file.
    """

    def __init__(self, region: Region, suite: Suite, links: Links) -> None:
        self._region, self._suite, self._links = region, suite, links
        self.listed: list[ListedChange] = []
        self.starts: dict[int, None] = {}  # This is a set that keeps its order.
        self.synthetic_starts: dict[str, list[int]] = {}  # This groups the ids by the changed file's path.
        self.broken_imports: dict[int, int] = {}  # Maps each importer of a removed file to the import's line.
        self.paths: list[str] = []  # These files were changed, or were named by the user.
        self.removed_paths: list[str] = []  # Deleted and renamed files had these paths.
        self.comment_only_paths: list[str] = []  # In these files of code, only comments and blank lines changed.

    def add_named(self, nodes: Sequence[Node]) -> None:
        """Starts from definitions that the user named. A class or a file stands for all that is in it."""
        region = self._region
        region.load(node.file for node in nodes)
        for node in nodes:
            path, in_file = region.files[node.file].path, region.by_file[node.file]
            self.listed.append(ListedChange(path, node if node.parent else None, "named"))
            self.paths.append(path)
            if not node.parent:
                self._start_from(in_file)
            elif node.kind in CLASS_KINDS or node.kind in SCOPE_KINDS:
                self._start_from(member for member, _ in descendants(in_file, node))
            else:
                self._start_from([node])

    def add_diff(self, changes: Sequence[FileChange]) -> None:
        """Starts from what a diff changed, and from the uses of what it removed."""
        self._region.load(node.file for change in changes for node in change.symbols)
        for change in changes:
            self._add_file(change)
        self._add_removed_definitions(changes)
        self._add_broken_imports()

    def _add_file(self, change: FileChange) -> None:
        diff, graph = change.diff, self._region.graph
        self.paths.append(diff.path)
        if not change.symbols and not change.removed and diff.path in graph.catalog.by_path:
            self.comment_only_paths.append(diff.path)
        is_whole_file = not change.lines and (change.symbols or not language_of(diff.path))
        if diff.status != "modified" or is_whole_file:
            self.listed.append(ListedChange(diff.path, None, diff.status))
        if not change.lines:
            self._start_from(change.symbols)
        else:
            for node in change.symbols:
                if node.parent:
                    self._add_modified(diff.path, node)
                elif change.top_level:
                    self._add_top_level(node, change)
        if diff.status in ("deleted", "renamed"):
            self.removed_paths.append(diff.old_path)
            for row in find_broken_imports(graph, diff.old_path):
                self.broken_imports[row.file] = min(row.line, self.broken_imports.get(row.file, row.line))

    def _start_from(self, nodes: Iterable[Node]) -> None:
        ids = dict.fromkeys(node.id for node in nodes)
        self.starts |= ids
        self._links.changed.update(ids)

    def _add_modified(self, path: str, node: Node) -> None:
        self.listed.append(ListedChange(path, node, "modified"))
        self._start_from([node])

    def _add_top_level(self, module: Node, change: FileChange) -> None:
        """Starts from changed top-level code.

        Such a change affects every importer of the module, unless the changed lines are tests or imports.
        """
        region, path = self._region, change.diff.path
        owners = Owners(region, self._suite)
        test_blocks = [owners.block_at(module.file, line) for line in change.lines[module.id]]
        for id_ in dict.fromkeys(filter(None, test_blocks)):
            self._add_modified(path, region.nodes[id_])
        if all(test_blocks):
            return
        self.listed.append(ListedChange(path, module, "modified"))
        conventions = conventions_of(region.files[module.file].family)
        if not all(map(conventions.import_line.fullmatch, change.top_level)):
            self._start_from([module])
        elif links := self._changed_import_links(module, change.top_level, conventions):
            self._add_synthetic(path, module._replace(label=f"imports of {path}"), links)
        elif len(change.symbols) == 1:
            self.synthetic_starts.setdefault(path, [])

    def _changed_import_links(self, module: Node, lines: Sequence[str], conventions: Conventions) -> list[Link]:
        """Returns links to the code that uses the names bound by some changed import lines."""
        names_by_line = {line: set(_WORD.findall(conventions.import_syntax.sub("", line))) for line in lines}
        names = set().union(*names_by_line.values())
        edges = self._find_mentions(module, names, conventions)
        links = self._links.from_edges(edges, CHANGED_IMPORT)
        # An import that the file does not use may be there for its side effect, or to re-export a name.
        used = {edge.name for edge in edges}
        unused_lines = [line for line, bound in names_by_line.items() if bound and used.isdisjoint(bound)]
        has_effect = any(map(conventions.import_with_effect.search, unused_lines))
        if has_effect or any(row.name in names for row in self._region.graph.rows(ImportRow, "source", [module.id])):
            links.append((module.id, LOADS, None, 0))
        return links

    def _find_mentions(self, module: Node, names: set[str], conventions: Conventions) -> list[Edge]:
        """Finds the uses of some names by searching a module's text, because some uses of a library have no edge."""
        nodes, edges = self._region.by_file[module.file], []
        for number, line in enumerate(self._region.lines(module.file), 1):
            if on_line := names.intersection(_WORD.findall(line)):
                owner = symbol_at(nodes, number)
                if owner or not conventions.import_line.fullmatch(line.strip()):
                    source = (owner or module).id
                    edges += [Edge(module.file, number, 0, "references", name, source, 0, "", 0, 0) for name in on_line]
        return edges

    def _add_synthetic(self, path: str, node: Node, links: list[Link]) -> None:
        id_ = -1 - len(self.starts)
        self.synthetic_starts.setdefault(path, []).append(id_)
        self._region.nodes[id_] = node._replace(id=id_, file=0)
        self._links.by_vertex[id_] = links
        self.starts[id_] = None

    def _add_removed_definitions(self, changes: Sequence[FileChange]) -> None:
        removed = []
        for change in changes:
            # A removed definition may still be in the graph, if the diff is an old commit or an unapplied patch.
            present = {node.label for node in change.symbols}
            removed += [(change, node) for node in change.removed if node.parent and node.label not in present]
        leftovers = LeftoverUses(self._region, self._links, {node.name for _, node in removed}, self.broken_imports)
        for change, node in removed:
            path = change.diff.path
            is_in_removed_parent = any(other.id == node.parent and other.parent for other in change.removed)
            if change.diff.status != "deleted" and not is_in_removed_parent:
                self.listed.append(ListedChange(path, node, "removed"))
            self.synthetic_starts.setdefault(path, [])
            if links := leftovers.links_of(change.diff, node):
                self._add_synthetic(path, node, links)

    def _add_broken_imports(self) -> None:
        if not self.broken_imports:
            return
        self._region.load(self.broken_imports)
        modules = [self._region.modules[file] for file in self.broken_imports]
        links: list[Link] = [
            (module.id, NAME, import_site(module.file, self.broken_imports[module.file]), 0) for module in modules
        ]
        self._add_synthetic("", modules[0]._replace(label="a file that is gone"), links)
