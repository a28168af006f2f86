"""Finds the functions, methods and types that nothing refers to, and says how sure it is that each is unused."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from graphmind.impact.outside_bases import OutsideBases
from graphmind.languages.conventions import Conventions, last_name
from graphmind.languages.registry import conventions_of
from graphmind.navigate.hierarchy import Hierarchy, closure
from graphmind.reports.health.mentions import OwnLines, TextSearch
from graphmind.store.edge_kinds import USE_KINDS, kinds_in_sql
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import UNSETTLED, File, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS
from graphmind.syntax.grammars import languages

if TYPE_CHECKING:
    from graphmind.reports.file_links import Links
    from graphmind.store.graph import Graph

CERTAINTIES = SURE, LIKELY, UNSURE = "sure", "likely", "unsure"
# To bound the time, the workspace's text is searched for the names of only this many definitions. The definitions with
# the most lines are chosen.
MAX_SEARCHED = 5000

# A definition with one of these flags may run although nothing references it.
_IMPLICITLY_USED_FLAGS = NodeFlag.IMPLICIT | NodeFlag.OVERRIDE | NodeFlag.TEST | NodeFlag.USED_AS_VALUE
# A test or benchmark inside a source file is recognised by one of these decorators.
_TEST_DECORATORS = ("test", "bench")
# This query finds the definitions that nothing uses, each with its count of unsettled uses: uses of its name that have
# no known target. Uses are matched by label, because overloads share a label, as do a property's getter and setter.
# A type counts as used if one of its members is used from outside it, or if it holds the program's entry point.
_UNREFERENCED = f"""
WITH
judged AS NOT MATERIALIZED (
    FROM graph.raw.nodes WHERE file IN (SELECT file FROM graph.raw.files WHERE role = 'source')
),
used AS (
    SELECT t.file, t.label, t.parent, e.file <> t.file OR e.line NOT BETWEEN p.line_start AND p.line_end AS outside
    FROM graph.raw.edges e JOIN judged t ON t.id = e.target JOIN graph.raw.nodes p ON p.id = t.parent
    WHERE e.kind IN {kinds_in_sql(USE_KINDS)}
    AND e.source <> e.target AND NOT (e.file = t.file AND e.line BETWEEN t.line_start AND t.line_end)
    GROUP BY ALL
),
unsettled AS (
    SELECT name, family, count(*) AS uses FROM graph.raw.edges JOIN graph.raw.files USING (file)
    WHERE target = 0 AND resolution = '{UNSETTLED}' GROUP BY ALL
)
SELECT n.*, coalesce(u.uses, 0) FROM graph.raw.nodes n JOIN graph.raw.files f USING (file)
LEFT JOIN unsettled u ON u.name = n.name AND u.family = f.family
WHERE f.role = 'source' AND n.kind IN {kinds_in_sql({"function", "method", "property", "type", *CLASS_KINDS})}
AND n.flags & {_IMPLICITLY_USED_FLAGS} = 0
AND NOT EXISTS (FROM used WHERE used.file = n.file AND used.label = n.label)
AND n.id NOT IN (SELECT parent FROM used WHERE outside)
AND n.id NOT IN (SELECT parent FROM graph.raw.nodes WHERE name IN ('main', 'Main'))
AND n.id NOT IN (SELECT source FROM graph.raw.edges WHERE kind = 'overrides')
"""


class Unused(NamedTuple):
    node: Node
    certainty: str
    reason: str


def find_unused(graph: Graph, files: Sequence[File], links: Links) -> list[Unused]:
    """Returns the unreferenced definitions in `files`, ordered by how certainly they are unused and then by size.

    A language is checked only if graphmind resolves its calls.
    """
    resolved_languages = {name for name, language in languages().items() if language.level == "resolved"}
    checked_files = {file.file for file in files if file.language in resolved_languages}
    unsettled_uses = {Node._make(row[:-1]): row[-1] for row in graph.query(_UNREFERENCED) if row[0] in checked_files}
    nodes = [node for node in unsettled_uses if not _is_inline_test(node, graph.files[node.file])]
    nodes.sort(key=lambda node: (node.file, node.line, node.col))
    checker = _UsageChecker(graph, nodes, links)

    # Both are keyed by file and label, so that overloads are reported once.
    with_doubt: dict[tuple[int, str], Unused] = {}
    without_doubt: dict[tuple[int, str], Node] = {}
    for node in nodes:
        if doubt := checker.find_doubt(node, unsettled_uses[node]):
            with_doubt.setdefault((node.file, node.label), Unused(node, UNSURE, doubt))
        else:
            without_doubt.setdefault((node.file, node.label), node)
    findings = [
        *with_doubt.values(),
        *checker.check_text([node for key, node in without_doubt.items() if key not in with_doubt]),
    ]

    # A member of an unused type is reported only if it is more certainly unused than the type.
    certainty_ranks = {unused.node.id: CERTAINTIES.index(unused.certainty) for unused in findings}
    findings = [
        unused
        for unused in findings
        if certainty_ranks[unused.node.id] < certainty_ranks.get(unused.node.parent, len(CERTAINTIES))
    ]
    return sorted(findings, key=lambda unused: (certainty_ranks[unused.node.id], *_longest_first(graph, unused.node)))


def _is_inline_test(node: Node, file: File) -> bool:
    """Returns whether a definition in a source file is a test, a benchmark, or code that supports them."""
    if any(last_name(decorator).lower() in _TEST_DECORATORS for decorator in node.decorators.split()):
        return True
    test_labels = conventions_of(file.family).inline_test_labels
    return test_labels is not None and test_labels.match(node.label) is not None


def _longest_first(graph: Graph, node: Node) -> tuple[int, str, int, int]:
    return node.line_start - node.line_end, graph.files[node.file].path, node.line, node.col


class _UsageChecker:
    """Looks for the ways in which an unreferenced definition may be used after all."""

    def __init__(self, graph: Graph, nodes: Sequence[Node], links: Links) -> None:
        self._graph, self._links = graph, links
        self._text_search = TextSearch(graph)
        self._hierarchy = Hierarchy(graph).load_all()
        self._outside_bases = OutsideBases(graph)
        related = [*self._hierarchy.bases, *self._hierarchy.subclasses, *(node.parent for node in nodes)]
        self._nodes = graph.nodes(related)
        self._reflection = cache(self._text_search.find_reflection)
        self._outside_caller = cache(self._find_outside_caller)

    def find_doubt(self, node: Node, unsettled_uses: int) -> str | None:
        """Returns a reason why a definition may be in use after all, or None.

        The reason comes from the graph, or from code that builds names at run time.
        """
        family = self._graph.files[node.file].family
        conventions = conventions_of(family)
        if unsettled_uses:
            noun = "use" if unsettled_uses == 1 else "uses"
            return f"{unsettled_uses:,} unsettled {noun} of the name"
        for decorator in node.decorators.split():
            if last_name(decorator) not in conventions.harmless_decorators:
                return f"{decorator} may register it"
        if doubt := self._find_inheritance_doubt(node) or self._find_member_doubt(node, conventions):
            return doubt
        if name_pattern := self._reflection(family).pattern_for(node.name):
            pattern, place = name_pattern
            return f"names are built from {max(pattern, key=len)!r} at {place}"
        return None

    def _find_inheritance_doubt(self, node: Node) -> str | None:
        if node.kind in CLASS_KINDS:
            workspace_bases = [self._nodes[base].name for base in self._hierarchy.bases.get(node.id, ())]
            if bases := sorted(workspace_bases) or self._outside_bases.bases_that_may_use(node):
                return f"may be found as a subtype of {bases[0]}"
            if node.flags & NodeFlag.HAS_METACLASS:
                return "its metaclass may register it"
        elif self._nodes[node.parent].kind in CLASS_KINDS and (caller := self._outside_caller(node.parent)):
            return f"may be called by {caller}"
        return None

    def _find_member_doubt(self, node: Node, conventions: Conventions) -> str | None:
        parent = self._nodes[node.parent]
        if (node.flags | parent.flags) & NodeFlag.PARTIAL:
            return "generated code may use it, in another part of the class"
        if node.kind not in ("method", "property"):
            return None
        if conventions.has_object_literal_methods and parent.kind not in CLASS_KINDS:
            return "may be called through the object that holds it"
        if conventions.implicit_interfaces and node.flags & NodeFlag.EXPORTED:
            return "may satisfy an interface from outside"
        return None

    def _related_classes(self, class_id: int) -> list[Node]:
        """Returns a class, its subclasses, and all their ancestors.

        For a mixin, the result thus includes the other bases of the classes that use the mixin.
        """
        class_ids = closure(self._hierarchy.bases, closure(self._hierarchy.subclasses, [class_id]))
        return [self._nodes[id_] for id_ in class_ids if id_ in self._nodes]

    def _find_outside_caller(self, class_id: int) -> str | None:
        """Returns the name of a base class from outside the workspace that may call a class's methods, or None."""
        # The bases of an anonymous class are recorded on the enclosing function or file, so non-classes are skipped.
        classes = [class_ for class_ in self._related_classes(class_id) if class_.kind in CLASS_KINDS]
        if bases := [name for class_ in classes for name in self._outside_bases.bases_that_may_use(class_)]:
            return min(bases)
        return "a metaclass" if any(class_.flags & NodeFlag.HAS_METACLASS for class_ in classes) else None

    def check_text(self, nodes: Sequence[Node]) -> Iterator[Unused]:
        """Searches the workspace's text for each definition's name, and yields the verdict on each."""
        files = self._graph.files
        searched = sorted(nodes, key=lambda node: _longest_first(self._graph, node))[:MAX_SEARCHED]
        own_lines: dict[str, dict[int, OwnLines]] = defaultdict(lambda: defaultdict(OwnLines))
        for namesake in self._graph.rows(Node, "name", [node.name for node in searched]):
            if namesake.parent and namesake.kind != "heading":
                own_lines[namesake.name][namesake.file].definitions.add(namesake.line)
        # A mention in a definition's own body or doc comment is ignored. But if another unreferenced definition has the
        # same name, the mention counts, because it may refer to that other definition.
        name_counts = Counter(node.name for node in nodes)
        for node in nodes:
            if node.name in own_lines and name_counts[node.name] == 1:
                own_lines[node.name][node.file].body = range(node.preamble_line, node.line_end + 1)
        any_case = {node.name for node in searched if conventions_of(files[node.file].family).case_insensitive_names}
        mentions = self._text_search.find_mentions(own_lines, any_case=any_case)
        for node in nodes:
            if node.name in mentions:
                yield Unused(node, UNSURE, f"named at {mentions[node.name]}")
            elif node.name not in own_lines or not self._text_search.is_complete:
                yield Unused(node, UNSURE, "the project is too large to search its text for every name")
            elif node.kind == "method" and node.name in conventions_of(files[node.file].family).protocol_methods:
                yield Unused(node, UNSURE, "the standard library or a framework may call a method of this name")
            elif not node.flags & NodeFlag.PRIVATE:
                yield Unused(node, LIKELY, "named nowhere else, but not private")
            elif files[node.file].problem:
                yield Unused(node, LIKELY, "private and named nowhere else, but its file was not fully parsed")
            elif path := self._find_reflective_neighbour(node):
                yield Unused(node, LIKELY, f"private and named nowhere else, but {path} computes names")
            else:
                yield Unused(node, SURE, "private, and named nowhere else")

    def _find_reflective_neighbour(self, node: Node) -> str | None:
        """Returns the path of a file that could reach a private definition by a computed name."""
        family, parent, links = self._graph.files[node.file].family, self._nodes[node.parent], self._links
        users = links.sources[links.targets == node.file].tolist()
        if parent.kind in CLASS_KINDS:
            neighbours = users + [class_.file for class_ in self._related_classes(parent.id)]
        elif parent.kind in FUNCTION_KINDS:
            neighbours = []
        elif conventions_of(family).pastes_tokens:
            # Only this file can use its private definitions. But it may do so through a macro that builds the name with
            # `##`, and such a macro may come from any header that the file uses.
            neighbours = links.targets[links.sources == node.file].tolist()
        else:
            neighbours = users
        reflective = self._reflection(family).files.intersection([node.file, *neighbours])
        return min((self._graph.files[file].path for file in reflective), default=None)
