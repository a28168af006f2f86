"""Where a walk starts: at named symbols, or at what a diff changed or removed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphmind.impact.diffs import FileChange
from graphmind.impact.links import DISPATCH, LOADS, NAME, REBOUND, STILL_USES, Link, Links
from graphmind.impact.owners import Owners
from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.navigate.outline import descendants
from graphmind.navigate.symbols import symbol_at
from graphmind.store.schema import UNSETTLED, Edge, Guess, ImportRow, Node
from graphmind.syntax.facts import CLASS_KINDS, SCOPE_KINDS
from graphmind.syntax.grammars import language_of

# An import, or one line of a long one.
_IMPORT = re.compile(r"""(?:import|from|(?:pub )?use|using|\} from)\b.*|[\w."'/-]+(?: as \w+| "[^"]+")?,?|[)}];?""")
_NOT_BOUND = re.compile(r"\bfrom\s+\S+|[\w.]+ as |[\w.-]+(?:/|::)|\b(?:import|static|type|pub|use|using)\b")
# In the other languages an import only makes a name known, and others cannot take it from there.
_IMPORTS_RUN = ("python", "typescript", "rust")
_WORD = re.compile(r"\w+")
_PACKAGE_FILES = ("__init__", "index", "mod")


class Changed(NamedTuple):
    path: str
    node: Node | None  # None for a whole file.
    status: str  # named, added, modified, removed, deleted or renamed.


class Changes:
    def __init__(self, region: Region, suite: Suite, links: Links) -> None:
        self._region, self._suite, self._links = region, suite, links
        self.listed: list[Changed] = []
        self.starts: dict[int, None] = {}
        self.stranded: dict[int, int] = {}  # The files that import one that is gone, with the line.
        self.paths: list[str] = []  # Of all that is changed or named.
        self.gone: list[str] = []  # The paths that deleted and renamed files had.
        self.only_comments: list[str] = []  # The files of code in which nothing else changed.
        self.invented: dict[str, list[int]] = {}  # By path, the starts that stand for its removals and its imports.

    def add_named(self, nodes: Sequence[Node]) -> None:
        """A class or a file stands for all that is in it."""
        region = self._region
        region.load(node.file for node in nodes)
        for node in nodes:
            self.listed.append(Changed(region.files[node.file].path, node if node.parent else None, "named"))
            self.paths.append(region.files[node.file].path)
            inside = region.by_file[node.file]
            if node.parent:
                inside = (
                    [it for it, _ in descendants(inside, node)] if node.kind in {*CLASS_KINDS, *SCOPE_KINDS} else [node]
                )
            self._start(inside)

    def add_diff(self, changes: Sequence[FileChange]) -> None:
        region = self._region
        region.load(node.file for change in changes for node in change.symbols)
        for change in changes:
            diff = change.diff
            self.paths.append(diff.path)
            if not change.symbols and not change.removed and diff.path in region.graph.catalog.by_path:
                self.only_comments.append(diff.path)
            if not change.lines:
                self._start(change.symbols)
            if diff.status != "modified" or (not change.lines and (change.symbols or not language_of(diff.path))):
                self.listed.append(Changed(diff.path, None, diff.status))
            for node in change.symbols if change.lines else ():
                if node.parent:
                    self._changed(diff.path, node)
                elif change.top_level:
                    self._top_level(node, change)
            if diff.status in ("deleted", "renamed"):
                self.gone.append(diff.old_path)
                self._strand(diff.old_path)
        self._removed(changes)

    def _start(self, nodes: Iterable[Node]) -> None:
        self.starts |= dict.fromkeys(node.id for node in nodes)
        self._links.changed.update(self.starts)

    def _changed(self, path: str, node: Node) -> None:
        self.listed.append(Changed(path, node, "modified"))
        self._start([node])

    def _top_level(self, module: Node, change: FileChange) -> None:
        """A changed import matters only to what uses its names. Other top-level code matters to every importer."""
        region, path = self._region, change.diff.path
        holders = Owners(region, self._suite)
        blocks = {line: holders.block_at(module.file, line) for line in change.lines[module.id]}
        for id_ in dict.fromkeys(filter(None, blocks.values())):
            self._changed(path, region.nodes[id_])
        if all(blocks.values()):
            return
        self.listed.append(Changed(path, module, "modified"))
        if not all(map(_IMPORT.fullmatch, change.top_level)):
            self._start([module])
            return
        bound = {line: set(_WORD.findall(_NOT_BOUND.sub("", line))) for line in change.top_level}
        names = set().union(*bound.values())
        edges = self._mentions(module, names)
        links = self._links.sites(edges, REBOUND)
        # An import that the file does not use is there to be run, and one that others take from it to be passed on.
        used = {edge.name for edge in edges}
        unused = [line for line, words in bound.items() if words and used.isdisjoint(words)]
        is_run = any(region.files[module.file].family in _IMPORTS_RUN or '_ "' in line for line in unused)
        if is_run or any(row.name in names for row in region.graph.rows(ImportRow, "source", [module.id])):
            links.append((module.id, LOADS, None, 0))
        if links:
            self._invent(path, module._replace(label=f"imports of {path}"), links)
        elif len(change.symbols) == 1:
            self.invented.setdefault(path, [])

    def _mentions(self, module: Node, names: set[str]) -> list[Edge]:
        """By text, since a use of what lies outside the workspace leaves no edge."""
        region = self._region
        nodes, edges = region.by_file[module.file], []
        for number, line in enumerate(region.lines(module.file), 1):
            if found := names.intersection(_WORD.findall(line)):
                holder = symbol_at(nodes, number)
                if holder or not _IMPORT.fullmatch(line.strip()):
                    source = (holder or module).id
                    edges += [Edge(module.file, number, 0, "references", name, source, 0, "", 0, 0) for name in found]
        return edges

    def _invent(self, path: str, node: Node, links: list[Link]) -> None:
        """Start from something that the graph does not hold."""
        id_ = -1 - len(self.starts)
        self.invented.setdefault(path, []).append(id_)
        self._region.nodes[id_] = node._replace(id=id_, file=0)
        self._links.known[id_] = links
        self.starts[id_] = None

    def _strand(self, path: str) -> None:
        graph, language = self._region.graph, language_of(path)
        folder, stem = posixpath.split(posixpath.splitext(path)[0])
        stem = posixpath.basename(folder) if stem in _PACKAGE_FILES else stem
        if language is None or path in graph.catalog.by_path:
            return
        parts = {*_WORD.findall(path), graph.root.name, "crate", "super", "self", "js"}
        # Every part of the import must be in the path: `os.path` never meant some `path.py`.
        fitting = {it for it in graph.distinct(ImportRow, "module") if parts.issuperset(_WORD.findall(it))}
        for row in graph.rows(ImportRow, "module", fitting):
            is_gone = not row.source if stem in row.module else row.name == stem and not row.bound
            if is_gone and graph.files[row.file].family == language.family:
                self.stranded[row.file] = min(row.line, self.stranded.get(row.file, row.line))

    def _removed(self, changes: Sequence[FileChange]) -> None:
        region = self._region
        gone = [
            (change, node)
            for change in changes
            for node in change.removed
            # A patch that is not yet applied, or an old commit, removes what is still here.
            if node.parent and all(node.label != it.label for it in change.symbols)
        ]
        names = {node.name for _, node in gone}
        strays: dict[str, list[Edge]] = {name: [] for name in names}
        for edge in region.edges("name", names):
            if not edge.target and edge.kind != "imports" and (edge.resolution == UNSETTLED or not edge.receiver):
                strays[edge.name].append(edge)
        rows = [row for row in region.graph.rows(ImportRow, "name", names) if not row.bound]
        region.load([*(edge.file for each in strays.values() for edge in each), *(row.file for row in rows)])
        for change, node in gone:
            outer = any(it.id == node.parent and it.parent for it in change.removed)
            if change.diff.status != "deleted" and not outer:
                self.listed.append(Changed(change.diff.path, node, "removed"))
            if links := self._remaining(change, node, strays[node.name], [it for it in rows if it.name == node.name]):
                self._invent(change.diff.path, node, links)
            else:
                self.invented.setdefault(change.diff.path, [])
        if self.stranded:
            region.load(self.stranded)
            imports = [Edge(file, line, 0, "imports", "", 0, 0, "", 0, 0) for file, line in self.stranded.items()]
            stranded: list[Link] = [(region.modules[it.file].id, NAME, it, 0) for it in imports]
            self._invent("", region.modules[imports[0].file]._replace(label="a file that is gone"), stranded)

    def _remaining(self, change: FileChange, node: Node, strays: list[Edge], imports: list[ImportRow]) -> list[Link]:
        """The uses that a removed definition leaves behind: certain where they could have meant nothing else."""
        region, links = self._region, self._links
        home, language = region.graph.catalog.by_path.get(change.diff.path), language_of(change.diff.old_path)
        if home:
            region.load([home.file])
        strays = [it for it in strays if language and region.files[it.file].family == language.family]
        here = region.by_file[home.file] if home else []
        if node.kind in ("method", "property", "field", "constructor"):
            found = links.sites([it for it in strays if it.resolution == UNSETTLED and it.guess], NAME)
            for class_ in (it for it in here if it.label == node.label.rpartition(".")[0]):
                # What it overrode now runs in its place.
                region.load_around(lineage := region.ancestors(class_.id))
                members = (
                    it for id_ in lineage[1:] for it in region.by_file[region.nodes[id_].file] if it.parent == id_
                )
                if node.name.startswith("__") or any(it.name == node.name for it in members):
                    found.append((class_.id, DISPATCH, None, 0))
            return found
        ours = {it.id for it in here}
        imports = [row for row in imports if row.source in ours or row.file in self.stranded]
        sure = {*(row.file for row in imports), *([home.file] if home else [])}
        folder = posixpath.dirname(change.diff.old_path)
        near = {*region.importers.get(home.file if home else 0, ()), *self.stranded, *region.folders.get(folder, ())}
        found = [
            (region.modules[row.file].id, STILL_USES, Edge(row.file, row.line, 0, "imports", "", 0, 0, "", 0, 0), 0)
            for row in imports
        ]
        for edge in strays:
            if edge.file in sure and edge.guess not in (Guess.MEMBER, Guess.METHOD):
                found += links.sites([edge], STILL_USES)
            elif edge.resolution == UNSETTLED and (edge.file in near or edge.guess in (Guess.FREE, Guess.ANY)):
                found += links.sites([edge], NAME)
        return found
