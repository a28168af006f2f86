"""Finds the direct dependents of a definition. Each dependency is a link, which is either certain or only possible."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from graphmind.impact.implicit_calls import ImplicitCalls
from graphmind.impact.link_kinds import (
    CALLS,
    DISPATCH,
    IMPLICIT,
    LOADS,
    NAME,
    REFLECTION,
    RUNS,
    SEVERAL,
    USES,
    VALUE,
    Link,
    LinkKind,
    SameNameUses,
    Vertex,
    import_site,
)
from graphmind.impact.owners import Owners
from graphmind.impact.region import Region
from graphmind.impact.suite import Suite, is_block
from graphmind.languages.conventions import Conventions
from graphmind.languages.registry import conventions_of
from graphmind.languages.toolchain import has_test_file_name
from graphmind.navigate.dispatch import Method, VirtualCall, may_mean, method_of, virtual_calls_reaching
from graphmind.store.edge_kinds import CALL_KINDS, REACH_KINDS, counts_as_call
from graphmind.store.node_facts import NodeFlag, parse_parameters
from graphmind.store.schema import RESOLVED, Edge, Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS

_CALLABLE_KINDS = frozenset({*FUNCTION_KINDS, "property"})
# This captures the words of a signature, and skips the default values of parameters.
_WORDS_BUT_DEFAULTS = re.compile(r"= ?[\w.]+|(\w+)")


class Links:
    """Computes links on demand, and keeps them in `by_vertex`. A vertex is a definition's id or a group of uses."""

    def __init__(self, region: Region, suite: Suite) -> None:
        self._region, self._suite = region, suite
        self._implicit_calls = ImplicitCalls(region, suite.outside_bases)
        self._owners = Owners(region, suite)
        self._edges_by_target: dict[int, list[Edge]] = {}
        self._untargeted_by_name: dict[str, list[Edge]] = {}
        self._edges_by_receiver: dict[Method, dict[int, list[Edge]]] = {}
        self._virtual_call_links: dict[VirtualCall, list[Link]] = {}
        self.by_vertex: dict[Vertex, list[Link]] = {}
        self.changed: set[int] = set()  # These definitions changed. A changed class also affects type annotations.
        # This maps a definition to its calls from top-level code that no import runs, such as a script's main block.
        self.script_calls: dict[int, list[Edge]] = {}
        # Nothing refers to these classes, so their objects must be created in a way that the graph does not record.
        self.unreferenced_classes: set[int] = set()

    def fetch(self, vertices: Iterable[Vertex], *, certain: bool) -> None:
        """Computes the links of some vertices. With `certain`, modules that call a vertex on import are linked too."""
        vertices = [vertex for vertex in vertices if vertex not in self.by_vertex]
        nodes = self._load([vertex for vertex in vertices if isinstance(vertex, int)])
        for vertex in vertices:
            if isinstance(vertex, SameNameUses):
                edges = list(self._same_name_edges(vertex))
                self._region.load(edge.file for edge in edges)
                self.by_vertex[vertex] = self.from_edges(edges, NAME)
            elif isinstance(vertex, VirtualCall):
                self.by_vertex[vertex] = self._virtual_call_links[vertex]
        for node in nodes:
            self.by_vertex[node.id] = self._definition_links(node, certain) if node.parent else self._module_links(node)

    def from_edges(self, edges: Iterable[Edge], kind: LinkKind, required_class: int = 0) -> list[Link]:
        """Returns one link of the given kind for each edge. The link leads to the definition that contains the edge."""
        return [(owner, kind, edge, required_class) for edge in edges if (owner := self._owners.of(edge))]

    def _load(self, ids: list[int]) -> list[Node]:
        """Loads, in a few batches, the rows needed to compute these definitions' links. Returns the definitions."""
        region, hierarchy = self._region, self._region.hierarchy
        region.load_files_of(ids)
        nodes = [region.nodes[id_] for id_ in ids]
        usable = [node for node in nodes if node.kind not in SCOPE_KINDS and not is_block(node)]
        non_tests = [node for node in usable if not self._suite.is_test(node)]
        classes = {*(node.parent for node in non_tests), *(node.id for node in non_tests if node.id in hierarchy.bases)}
        region.load_files_of([id_ for class_ in classes for id_ in region.self_and_ancestors(class_)])
        base_methods = [base for node in non_tests for base, _ in hierarchy.overrides.get(node.id, ())]
        self._load_edges([*(node.id for node in usable), *base_methods], [node.name for node in non_tests])
        region.load(file for node in nodes if not node.parent for file in self._loaders(node))
        return nodes

    def _load_edges(self, targets: list[int], names: list[str]) -> None:
        region = self._region
        by_target: dict[int, list[Edge]] = {id_: [] for id_ in targets if id_ not in self._edges_by_target}
        by_name: dict[str, list[Edge]] = {name: [] for name in names if name not in self._untargeted_by_name}
        edges = region.edges("target", by_target) + [edge for edge in region.edges("name", by_name) if not edge.target]
        for edge in edges:
            if not edge.line:
                continue
            if edge.target:
                by_target[edge.target].append(edge)
            else:
                by_name[edge.name].append(edge)
            if edge.receiver:
                self._edges_by_receiver.setdefault(method_of(edge), {}).setdefault(edge.receiver, []).append(edge)
        region.load({edge.file for edge in edges})
        self._edges_by_target |= by_target
        self._untargeted_by_name |= by_name

    def _conventions(self, file: int) -> Conventions:
        return conventions_of(self._region.files[file].family)

    def _module_links(self, module: Node) -> list[Link]:
        modules = self._region.modules
        return [
            (modules[file].id, LOADS, import_site(file, line) if line else None, 0)
            for file, line in self._loaders(module).items()
            if file in modules
        ]

    def _loaders(self, module: Node) -> dict[int, int]:
        """Maps each file that loads a module to the line of its import, or to 0 if the file has no import statement."""
        region = self._region
        file, importers = region.files[module.file], region.importers.get(module.file, {})
        if importers or file.role != "test" or has_test_file_name(file.path) or self._suite.blocks(module.file):
            return importers
        # A test folder may hold a module that nothing imports, such as a table of routes. The other files in
        # the folder are assumed to load that module by name.
        siblings = region.folders[posixpath.dirname(file.path)]
        return {sibling: 0 for sibling in siblings if region.files[sibling].family == file.family}

    def _definition_links(self, node: Node, certain: bool) -> list[Link]:
        edges = self._edges_by_target.get(node.id, [])
        links = self._direct_links(node, edges, certain) if edges else []
        if node.kind in SCOPE_KINDS or is_block(node) or self._suite.is_test(node):
            return links
        region = self._region
        parent, family = region.nodes.get(node.parent), region.files[node.file].family
        needs_object = parent and parent.kind in CLASS_KINDS and not node.flags & NodeFlag.STATIC
        required_class = node.parent if needs_object else 0
        links += self._dispatch_links(node)
        if node.kind == "method":
            links += self._implicit_method_links(node)
        same_name = SameNameUses(node.name, node.kind, family)
        if any(self._same_name_edges(same_name)):
            links.append((same_name, NAME, None, required_class))
        if node.kind in _CALLABLE_KINDS and (
            reflective_calls := self._implicit_calls.reflective_calls_to(node.name, family)
        ):
            region.load(edge.file for edge in reflective_calls)
            links += self.from_edges(reflective_calls, REFLECTION, required_class)
        if parent is None:
            return links
        if node.kind in CLASS_KINDS and not edges and parent.kind in SCOPE_KINDS:
            self.unreferenced_classes.add(node.id)
        return links + list(self._enclosing_links(node, parent, family, is_used=bool(links)))

    def _direct_links(self, node: Node, edges: Sequence[Edge], certain: bool) -> list[Link]:
        links: list[Link] = []
        skips_annotations = node.kind in CLASS_KINDS and node.id not in self.changed
        for edge in edges:
            source = self._region.nodes.get(edge.source)
            if edge.kind not in REACH_KINDS or source is None:
                continue
            if (source.name, source.line, source.col) == (node.name, edge.line, edge.col):
                continue  # The source is the function's own prototype.
            if skips_annotations and edge.kind == "references" and self._names_only_a_type(edge, source):
                continue
            kind = _link_kind(edge, source, node)
            owner = source.id if source.kind in _CALLABLE_KINDS else self._owners.of(edge)
            if owner:
                links.append((owner, kind, edge, node.parent if kind is SEVERAL and edge.receiver else 0))
                if certain and kind is CALLS and self._runs_on_import(edge, source):
                    links.append((self._region.modules[edge.file].id, LOADS, edge, 0))
            elif kind is CALLS:
                self.script_calls.setdefault(node.id, []).append(edge)
        return links

    def _names_only_a_type(self, edge: Edge, source: Node) -> bool:
        """Says whether a use of a class is only an annotation or a type check, and so creates no object."""
        region, conventions = self._region, self._conventions(edge.file)
        if not conventions.only_calls_create_objects:
            return False
        signature = source.signature if source.kind in _CALLABLE_KINDS else ""
        if edge.name in signature and edge.name in _WORDS_BUT_DEFAULTS.findall(signature):
            return not conventions.body_start.search(region.text(edge.file, source.line, edge.line - 1))
        if region.files[edge.file].role == "test":
            return False
        return bool(conventions.before_type_name.search(region.text(edge.file, edge.line, edge.line)[: edge.col]))

    def _runs_on_import(self, edge: Edge, source: Node) -> bool:
        """Says whether a call runs when its module is imported, like a call in a class body or a decorator."""
        if edge.kind not in CALL_KINDS:
            return False  # A decorator such as `@size.setter` names a property without running it.
        if source.kind in _CALLABLE_KINDS:
            # The graph records a decorator's call as made by the decorated function.
            if edge.line >= source.line:
                return False
            source = self._region.nodes.get(source.parent, source)
        while source.kind == "class":
            source = self._region.nodes[source.parent]
        return not source.parent and self._conventions(edge.file).definitions_run_on_import

    def _dispatch_links(self, node: Node) -> Iterator[Link]:
        for call, class_ in virtual_calls_reaching(self._region.hierarchy, node, self._edges_by_receiver):
            if call not in self._virtual_call_links:
                edges = self._edges_by_receiver[call.method][call.receiver]
                self._virtual_call_links[call] = self.from_edges(edges, DISPATCH)
            if self._virtual_call_links[call]:
                yield call, DISPATCH, None, class_

    def _implicit_method_links(self, method: Node) -> Iterator[Link]:
        region = self._region
        if method.flags & NodeFlag.SETTER:
            # The graph records every use of a property as a use of its getter.
            for node in region.by_file[method.file]:
                if node.label == method.label and node.kind == "property":
                    yield node.id, SEVERAL, None, 0
        for class_ in self._implicit_calls.classes_set_up_by(method):
            is_top_level = not region.nodes[class_.parent].parent
            if is_top_level:
                yield class_.parent, LOADS, None, 0

    def _same_name_edges(self, uses: SameNameUses) -> Iterator[Edge]:
        graph, (name, kind, family) = self._region.graph, uses
        return (edge for edge in self._untargeted_by_name[name] if may_mean(graph, edge, kind, family))

    def _enclosing_links(self, node: Node, parent: Node, family: str, *, is_used: bool) -> Iterator[Link]:
        """Links a definition to its enclosing code, if that code may run the definition without a recorded call."""
        if node.kind in _CALLABLE_KINDS and self._suite.is_hook(node):
            yield self._owners.block_at(node.file, node.line) or parent.id, RUNS, None, 0
        elif parent.kind in _CALLABLE_KINDS:
            yield parent.id, VALUE, None, 0
        elif parent.kind not in SCOPE_KINDS and not self._suite.holds_tests(node):
            if not is_used or self._implicit_calls.is_used_implicitly(node, family):
                yield parent.id, IMPLICIT, None, 0
        elif not is_used and self._is_registered(node):
            yield self._owners.block_at(node.file, node.line) or parent.id, IMPLICIT, None, 0

    def _is_registered(self, node: Node) -> bool:
        """Says whether a decorator, a framework or the language may run an unreferenced top-level definition."""
        if self._suite.holds_tests(node):
            return False
        region, conventions = self._region, self._conventions(node.file)
        if node.line_start < node.line:
            return conventions.decorators_may_register and not node.flags & NodeFlag.FIXTURE
        is_in_unimported_tests = region.files[node.file].role == "test" and not region.importers.get(node.file)
        return (is_in_unimported_tests and node.kind not in _CALLABLE_KINDS) or node.name in conventions.load_hooks


def _link_kind(edge: Edge, source: Node, target: Node) -> LinkKind:
    is_call = counts_as_call(edge.kind, target.kind)
    if not is_call and target.kind in FUNCTION_KINDS and not _requests_fixture(edge, source, target):
        return VALUE
    if edge.resolution != RESOLVED:
        return SEVERAL
    return CALLS if is_call else USES


def _requests_fixture(edge: Edge, source: Node, target: Node) -> bool:
    """Says whether an edge is a parameter that makes the test runner call the target."""
    if not target.flags & NodeFlag.FIXTURE:
        return False
    return any(parameter.name == edge.name for parameter in parse_parameters(source.parameters))
