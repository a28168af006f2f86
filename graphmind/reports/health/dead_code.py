"""Functions, methods and types that nothing refers to, and how sure that is."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from graphmind.render.source_lines import read_text, split_lines
from graphmind.reports.health import conventions
from graphmind.reports.health.mentions import Own, Text
from graphmind.store.schema import File, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from graphmind.reports.structure import Links
    from graphmind.store.graph import Graph

CERTAINTIES = SURE, LIKELY, UNSURE = "sure", "likely", "unsure"
# The text is searched for the names of this many, the largest first.
MAX_SEARCHED = 5000

_KINDS = ", ".join(f"'{kind}'" for kind in ("function", "method", "property", "type", *sorted(CLASS_KINDS)))
# Overloads, and a property's getter and setter, share a label. A use of a member from outside is a use of its type.
_UNREFERENCED = f"""
WITH
judged AS NOT MATERIALIZED (
    FROM graph.raw.nodes WHERE file IN (SELECT file FROM graph.raw.files WHERE role = 'source')
),
used AS (
    SELECT t.file, t.label, t.parent, e.file <> t.file OR e.line NOT BETWEEN p.line_start AND p.line_end AS outside
    FROM graph.raw.edges e JOIN judged t ON t.id = e.target JOIN graph.raw.nodes p ON p.id = t.parent
    WHERE e.source <> e.target AND NOT (e.file = t.file AND e.line BETWEEN t.line_start AND t.line_end)
    GROUP BY ALL
),
unsettled AS (
    SELECT name, family, count(*) AS uses FROM graph.raw.edges JOIN graph.raw.files USING (file)
    WHERE target = 0 AND resolution = 'unknown' GROUP BY ALL
)
SELECT n.*, coalesce(u.uses, 0) FROM graph.raw.nodes n JOIN graph.raw.files f USING (file)
LEFT JOIN unsettled u ON u.name = n.name AND u.family = f.family
WHERE f.role = 'source' AND n.kind IN ({_KINDS})
AND NOT EXISTS (FROM used WHERE used.file = n.file AND used.label = n.label)
AND n.id NOT IN (SELECT parent FROM used WHERE outside)
AND n.id NOT IN (SELECT parent FROM graph.raw.nodes WHERE name IN ('main', 'Main'))
AND n.id NOT IN (SELECT source FROM graph.raw.edges WHERE kind = 'overrides')
"""
_BASES = (
    "SELECT DISTINCT source, target, name FROM graph.raw.edges WHERE kind IN ('extends', 'implements') AND target <> 0"
)


class Unused(NamedTuple):
    node: Node
    certainty: str
    reason: str


def find_unused(graph: Graph, files: Sequence[File], links: Links) -> list[Unused]:
    """The surest first, and the longest among those. Only languages whose calls are resolved are judged."""
    judged = {it.file for it in files if it.language in languages() and languages()[it.language].level == "resolved"}
    rows = [(Node._make(row[:-1]), row[-1]) for row in graph.query(_UNREFERENCED) if row[0] in judged]
    rows.sort(key=lambda it: (it[0].file, it[0].line, it[0].col))
    judge = _Judge(graph, [node for node, _ in rows], links)
    found: dict[tuple[int, str], Unused] = {}
    unnamed: dict[tuple[int, str], Node] = {}
    for node, unsettled in rows:
        if not conventions.is_implicit(node, graph.files[node.file], judge.lines(node.file)):
            if doubt := judge.doubt(node, unsettled):
                found.setdefault((node.file, node.label), Unused(node, UNSURE, doubt))
            else:
                unnamed.setdefault((node.file, node.label), node)
    every = [*found.values(), *judge.by_text([node for key, node in unnamed.items() if key not in found])]
    # The members of an unused type go without saying.
    certainty = {it.node.id: CERTAINTIES.index(it.certainty) for it in every}
    every = [it for it in every if certainty.get(it.node.parent, len(CERTAINTIES)) > certainty[it.node.id]]
    return sorted(every, key=lambda it: (certainty[it.node.id], *_longest_first(graph, it.node)))


def _longest_first(graph: Graph, node: Node) -> tuple[int, str, int, int]:
    return node.line_start - node.line_end, graph.files[node.file].path, node.line, node.col


class _Judge:
    def __init__(self, graph: Graph, nodes: Sequence[Node], links: Links) -> None:
        self._graph, self._links, self._text = graph, links, Text(graph)
        self._reflection = cache(self._text.reflection)
        self._parents = graph.nodes(node.parent for node in nodes)
        self._lines: tuple[int, list[str]] = (-1, [])
        self._bases = nx.DiGraph()
        self._names: dict[int, set[str]] = defaultdict(set)  # Of each class's bases.
        for source, target, name in graph.query(_BASES):
            self._bases.add_edge(source, target)
            self._names[source].add(name)
        self._classes = graph.nodes([*self._bases, *self._parents])
        self._outside, self._own_outside = cache(self._outside_base), cache(self._own_outside_base)

    def lines(self, file: int) -> list[str]:
        """Only the last file is kept, so ask in the order of files."""
        if self._lines[0] != file:
            self._lines = file, split_lines(read_text(self._graph.root, self._graph.files[file].path))
        return self._lines[1]

    def _lineage(self, class_: int) -> list[Node]:
        """Every class that can share an object with this one: a mixin meets its subclasses' other bases."""
        if class_ not in self._bases:
            return [self._classes[class_]]
        ids, pending = set(), [class_, *nx.ancestors(self._bases, class_)]
        while pending:
            if (id_ := pending.pop()) not in ids:
                ids.add(id_)
                pending += self._bases.succ[id_]
        return [self._classes[id_] for id_ in ids if id_ in self._classes]

    def _outside_base(self, class_: int) -> str | None:
        bases = (self._own_outside(it) for it in self._lineage(class_))
        return min(filter(None, bases), default=None)

    def _own_outside_base(self, class_: Node) -> str | None:
        return conventions.outside_base(class_, self._graph.files[class_.file], self._names.get(class_.id, ()))

    def doubt(self, node: Node, unsettled: int) -> str | None:
        """Why it may be in use after all, as far as its own file and the graph can say."""
        file, parent = self._graph.files[node.file], self._parents[node.parent]
        if unsettled:
            return f"{unsettled:,} unsettled use{'s' * (unsettled > 1)} of the name"
        if mark := conventions.registered_by(node, self.lines(node.file)):
            return f"{mark} may register it"
        if node.kind in CLASS_KINDS:
            if base := min(self._names.get(node.id, ()), default=None) or self._own_outside(node):
                return f"may be found as a subtype of {base}"
        elif parent.kind in CLASS_KINDS and (base := self._outside(parent.id)):
            return f"may be called by {base}"
        if "partial" in f"{node.signature} {parent.signature}".split() and file.family == "csharp":
            return "generated code may use it, in another part of the class"
        if file.family == "typescript" and node.kind in ("method", "property") and parent.kind not in CLASS_KINDS:
            return "may be called through the object that holds it"
        if file.family == "go" and node.kind == "method" and node.name[0].isupper():
            return "may satisfy an interface from outside"
        if built := self._reflection(file.family).piece_of(node.name):
            piece, (where, line) = built
            return f"names are built from {piece!r} at {where.path}:{line}"
        return None

    def by_text(self, nodes: Sequence[Node]) -> Iterable[Unused]:
        files = self._graph.files
        searched = sorted(nodes, key=lambda node: _longest_first(self._graph, node))[:MAX_SEARCHED]
        defined: dict[str, dict[int, Own]] = defaultdict(lambda: defaultdict(Own))
        for namesake in self._graph.rows(Node, "name", [node.name for node in searched]):
            if namesake.parent and namesake.kind != "heading":
                defined[namesake.name][namesake.file].heads.add(namesake.line)
        # What a definition says of itself cannot make it run, but it could be said of a namesake.
        namesakes = Counter(node.name for node in nodes)
        for node in nodes:
            if node.name in defined and namesakes[node.name] == 1:
                defined[node.name][node.file].body = conventions.own_lines(node, self.lines(node.file))
        mentions = self._text.mentions(defined, fold={it.name for it in searched if files[it.file].family == "php"})
        for node in nodes:
            file, parent = files[node.file], self._parents[node.parent]
            if node.name in mentions:
                yield Unused(node, UNSURE, f"named at {mentions[node.name][0].path}:{mentions[node.name][1]}")
            elif node.name not in defined or not self._text.complete:
                yield Unused(node, UNSURE, "the project is too large to search its text for every name")
            elif not conventions.is_private(node, parent, file, self.lines(node.file)):
                yield Unused(node, LIKELY, "named nowhere else, but not private")
            elif file.problem:
                yield Unused(node, LIKELY, "private and named nowhere else, but its file was not fully parsed")
            elif near := self._reflective_neighbour(file, parent):
                yield Unused(node, LIKELY, f"private and named nowhere else, but {near} computes names")
            else:
                yield Unused(node, SURE, "private, and named nowhere else")

    def _reflective_neighbour(self, file: File, parent: Node) -> str | None:
        """A file that could reach into this one by a computed name."""
        near = {file.file, *self._links.sources[self._links.targets == file.file].tolist()}
        if parent.kind in CLASS_KINDS:
            near.update(it.file for it in self._lineage(parent.id))
        elif parent.kind in FUNCTION_KINDS:
            near = {file.file}
        elif file.family == "c":
            # A macro that pastes names may come from any header, and only this file can use what is static in it.
            near = {file.file, *self._links.targets[self._links.sources == file.file].tolist()}
        return min((self._graph.files[it].path for it in near & self._reflection(file.family).files), default=None)
