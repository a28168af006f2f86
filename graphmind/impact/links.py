"""What depends directly on a definition, and how surely."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphmind.impact.implicit_calls import ImplicitCalls
from graphmind.impact.owners import Owners
from graphmind.impact.region import Region
from graphmind.impact.suite import Suite, is_block
from graphmind.languages.toolchain import is_named_as_tests
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import CANDIDATE_KINDS, RESOLVED, UNSETTLED, Edge, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS


class How(NamedTuple):
    """How one definition leads to another. The less likely it is, the further it counts."""

    distance: int
    verb: str
    reason: str = ""  # Why it is only possible.


CALLS = How(1, "calls")
USES = How(1, "uses")
RUNS = How(1, "runs")
STILL_USES = How(1, "still uses")
REBOUND = How(1, "uses", "changed import")
SEVERAL = How(1, "may call", "several targets")
VALUE = How(1, "passes on", "passed as a value")
DISPATCH = How(2, "may dispatch to", "dispatch")
REFLECTION = How(3, "may look up", "named in a string")
NAME = How(3, "may call", "same name")
IMPLICIT = How(4, "may implicitly call", "implicit call")
LOADS = How(5, "loads", "runs at import")


class Namesakes(NamedTuple):
    """Stands between all definitions of a name and all uses that may mean one, which spares a link for each pair."""

    name: str
    kind: str
    family: str


class Dispatchers(NamedTuple):
    """Stands in the same way between a method's overrides and the calls that are made of it on one class."""

    name: str
    base: int  # The method, or 0 if it lies outside the workspace.
    receiver: int


Vertex = int | Namesakes | Dispatchers
# What depends, how, the place where it does, and the class of which an object must exist for it, or 0.
Link = tuple[Vertex, How, Edge | None, int]

_CALLABLE = frozenset({*FUNCTION_KINDS, "property"})
# Where only a call makes an object, a class that a signature names is just a type.
_MADE_BY_CALL = ("python", "typescript", "java", "csharp", "php")
_PARAMETER = re.compile(r"[(,] ?(\w+)")
_NOT_A_DEFAULT = re.compile(r"= ?[\w.]+|(\w+)")
_BODY_OPENS = re.compile(r"[:{]\s*(?:#.*)?$", re.MULTILINE)
_TYPE_TEST = re.compile(r"\b(?:isinstance|issubclass|instanceof|except|catch)\b|^\s*(?:self\.|let |const )\w+: [^=]*$")


class Links:
    def __init__(self, region: Region, suite: Suite) -> None:
        self._region, self._suite = region, suite
        self.changed: set[int] = set()  # A changed class matters even where it is only a type.
        self._unseen = ImplicitCalls(region, suite.outside_bases)
        self._by_target: dict[int, list[Edge]] = {}
        self._by_name: dict[str, list[Edge]] = {}  # Those with no target.
        self._by_receiver: dict[tuple[str, int], dict[int, list[Edge]]] = {}  # By a method's name and id.
        self._dispatchers: dict[Dispatchers, list[Link]] = {}
        self._holders = Owners(region, suite)
        self.known: dict[Vertex, list[Link]] = {}
        self.idle_calls: dict[int, list[Edge]] = {}  # By target, those that no import runs, as under `if __name__`.
        self.unmentioned: set[int] = set()  # Classes that something must make by a way that the graph cannot see.

    def fetch(self, vertices: Iterable[Vertex], *, certain: bool) -> None:
        """Add the links of these to `known`. What is certainly reached also leads to the modules that run it."""
        region, vertices = self._region, [it for it in vertices if it not in self.known]
        ids = [it for it in vertices if isinstance(it, int)]
        region.load_around(ids)
        nodes = [region.nodes[id_] for id_ in ids]
        inner = [node for node in nodes if node.kind not in SCOPE_KINDS and not is_block(node)]
        named = [node for node in inner if not self._suite.is_test(node)]
        owners = {*(node.parent for node in named), *(node.id for node in named if node.id in region.bases)}
        region.load_around([id_ for owner in owners for id_ in region.ancestors(owner)])
        overridden = [base for node in named for base, _ in region.overrides.get(node.id, ())]
        self._fetch_edges([*(node.id for node in inner), *overridden], [node.name for node in named])
        region.load(file for node in nodes if not node.parent for file in self._loaders(node))
        for vertex in vertices:
            if isinstance(vertex, Namesakes):
                region.load(edge.file for edge in self._guesses(vertex))
                self.known[vertex] = self.sites(self._guesses(vertex), NAME)
            elif isinstance(vertex, Dispatchers):
                self.known[vertex] = self._dispatchers[vertex]
        for node in nodes:
            self.known[node.id] = self._of(node, certain) if node.parent else self._of_module(node)

    def _fetch_edges(self, targets: list[int], names: list[str]) -> None:
        region = self._region
        by_target: dict[int, list[Edge]] = {id_: [] for id_ in targets if id_ not in self._by_target}
        by_name: dict[str, list[Edge]] = {name: [] for name in names if name not in self._by_name}
        aimed = region.edges("target", by_target)
        for edge in aimed:
            if edge.line:
                by_target[edge.target].append(edge)
        stray = [edge for edge in region.edges("name", by_name) if not edge.target]
        for edge in stray:
            by_name[edge.name].append(edge)
        region.load({edge.file for edges in (aimed, stray) for edge in edges})
        self._by_target |= by_target
        self._by_name |= by_name

    def _of_module(self, module: Node) -> list[Link]:
        modules = self._region.modules
        return [
            (modules[file].id, LOADS, Edge(file, line, 0, "imports", "", 0, 0, "", 0, 0) if line else None, 0)
            for file, line in self._loaders(module).items()
            if file in modules
        ]

    def _loaders(self, module: Node) -> dict[int, int]:
        """A module among tests that none imports, such as a table of routes, is loaded by name for those beside it."""
        region = self._region
        file, found = region.files[module.file], region.importers.get(module.file, {})
        if found or file.role != "test" or is_named_as_tests(file.path) or self._suite.blocks(module.file):
            return found
        beside = region.folders[posixpath.dirname(file.path)]
        return {other: 0 for other in beside if region.files[other].family == file.family}

    def _of(self, node: Node, certain: bool) -> list[Link]:
        edges = self._by_target.get(node.id, [])
        links = self._direct(node, edges, certain) if edges else []
        if node.kind in SCOPE_KINDS or is_block(node) or self._suite.is_test(node):
            return links
        parent = self._region.nodes.get(node.parent)
        family = self._region.files[node.file].family
        gate = node.parent if parent and parent.kind in CLASS_KINDS and "static " not in node.signature else 0
        if node.kind in ("method", "property"):
            links += self._dispatched(node)
        if node.kind == "method" and node.flags & NodeFlag.SETTER:
            # Uses of a property lead to its getter.
            getters = (it for it in self._region.by_file[node.file] if it.label == node.label and it.kind == "property")
            links += [(getter.id, SEVERAL, None, 0) for getter in getters]
        if node.kind == "method":
            made = (it for it in self._unseen.classes_set_up_by(node) if not self._region.nodes[it.parent].parent)
            links += [(class_.parent, LOADS, None, 0) for class_ in made]
        if any(self._guesses(namesakes := Namesakes(node.name, node.kind, family))):
            links.append((namesakes, NAME, None, gate))
        if node.kind in _CALLABLE and (sites := self._unseen.reflections(node.name, family)):
            self._region.load(edge.file for edge in sites)
            links += self.sites(sites, REFLECTION, gate)
        if node.kind in CLASS_KINDS and not edges and parent and parent.kind in SCOPE_KINDS:
            self.unmentioned.add(node.id)
        return links + list(self._enclosing(node, parent, family, used=bool(links))) if parent else links

    def _direct(self, node: Node, edges: Sequence[Edge], certain: bool) -> list[Link]:
        nodes = self._region.nodes
        links: list[Link] = []
        is_function = node.kind in FUNCTION_KINDS
        types_aside = node.kind in CLASS_KINDS and node.id not in self.changed
        for edge in edges:
            kind, holder = edge.kind, nodes.get(edge.source)
            if kind == "imports" or holder is None:
                continue
            if (holder.name, holder.line, holder.col) == (node.name, edge.line, edge.col):
                continue  # A prototype.
            how = CALLS if kind in ("calls", "constructs") else USES
            if how is USES and types_aside and kind == "references" and self._is_type(edge, holder):
                continue
            if how is USES and is_function and not self._is_fixture(edge, holder):
                how = VALUE
            elif edge.resolution != RESOLVED:
                how = SEVERAL
            id_ = holder.id if holder.kind in _CALLABLE else self._holders.of(edge)
            if id_:
                links.append((id_, how, edge, node.parent if how is SEVERAL and edge.receiver else 0))
            elif how is CALLS:
                self.idle_calls.setdefault(node.id, []).append(edge)
            if certain and how is CALLS and id_ and self._runs_on_loading(edge, holder):
                links.append((self._region.modules[edge.file].id, LOADS, edge, 0))
        return links

    def _is_type(self, edge: Edge, holder: Node) -> bool:
        region = self._region
        if region.files[edge.file].family not in _MADE_BY_CALL:
            return False
        declared = holder.signature if holder.kind in _CALLABLE else ""
        if edge.name in declared and edge.name in _NOT_A_DEFAULT.findall(declared):
            return not _BODY_OPENS.search(region.text(edge.file, holder.line, edge.line - 1))
        is_source = region.files[edge.file].role != "test"
        return is_source and bool(_TYPE_TEST.search(region.text(edge.file, edge.line, edge.line)[: edge.col]))

    def _is_fixture(self, edge: Edge, holder: Node) -> bool:
        is_python = self._region.files[edge.file].family == "python"
        return is_python and edge.name in holder.signature and edge.name in _PARAMETER.findall(holder.signature)

    def _runs_on_loading(self, edge: Edge, holder: Node) -> bool:
        """The graph gives a decorator's call to what it decorates."""
        if holder.kind in _CALLABLE:
            if edge.line >= holder.line:
                return False
            holder = self._region.nodes.get(holder.parent, holder)
        while holder.kind == "class":
            holder = self._region.nodes[holder.parent]
        return not holder.parent and self._region.files[edge.file].family == "python"

    def _dispatched(self, method: Node) -> list[Link]:
        region = self._region
        links: list[Link] = []
        # The method that it overrides may also lie outside the workspace.
        for base, class_ in (*region.overrides.get(method.id, ()), (0, method.parent)):
            name = "" if base else method.name
            calls = self._calls_by_receiver(name, base)
            # An override for a type outside the workspace, as Rust's `impl Trait for Vec<T>` is, has no class.
            for receiver in region.ancestors(class_) if class_ else calls:
                if receiver in calls:
                    if (vertex := Dispatchers(name, base, receiver)) not in self._dispatchers:
                        self._dispatchers[vertex] = self.sites(calls[receiver], DISPATCH)
                    links += [(vertex, DISPATCH, None, class_)] if self._dispatchers[vertex] else []
        return links

    def _calls_by_receiver(self, name: str, base: int) -> dict[int, list[Edge]]:
        if (name, base) not in self._by_receiver:
            calls = self._by_receiver[name, base] = {}
            for edge in self._by_target[base] if base else self._by_name[name]:
                if edge.receiver:
                    calls.setdefault(edge.receiver, []).append(edge)
        return self._by_receiver[name, base]

    def _guesses(self, namesakes: Namesakes) -> Iterator[Edge]:
        files, (name, kind, family) = self._region.files, namesakes
        for edge in self._by_name[name]:
            if (
                edge.resolution == UNSETTLED
                and kind in CANDIDATE_KINDS.get(edge.guess, ())
                and files[edge.file].family == family
            ):
                yield edge

    def _enclosing(self, node: Node, parent: Node, family: str, *, used: bool) -> Iterator[Link]:
        """What holds a definition stands for it, where the graph may not see all that runs it."""
        if node.kind in _CALLABLE and self._suite.is_hook(node):
            yield self._holders.block_at(node.file, node.line) or parent.id, RUNS, None, 0
        elif parent.kind in _CALLABLE:
            yield parent.id, VALUE, None, 0
        elif parent.kind not in SCOPE_KINDS and not self._suite.holds_tests(node):
            if not used or self._unseen.is_used_implicitly(node, family):
                yield parent.id, IMPLICIT, None, 0
        elif not used and self._is_registered(node, family):
            yield self._holders.block_at(node.file, node.line) or parent.id, IMPLICIT, None, 0

    def _is_registered(self, node: Node, family: str) -> bool:
        """Whether a top-level definition that nothing names is found by a decorator or a framework."""
        if self._suite.holds_tests(node):
            return False
        if node.line_start < node.line:
            return family in ("python", "typescript") and not node.flags & NodeFlag.FIXTURE
        in_tests = self._region.files[node.file].role == "test"
        is_entry = in_tests and node.kind not in _CALLABLE and not self._region.importers.get(node.file)
        return is_entry or (family, node.name) == ("go", "init")

    def sites(self, edges: Iterable[Edge], how: How, gate: int = 0) -> list[Link]:
        return [(id_, how, edge, gate) for edge in edges if (id_ := self._holders.of(edge))]
