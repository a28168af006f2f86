"""Finds the calls that do not appear in the source.

Such calls are made by the language itself, by reflection, or by a base class from outside the workspace (an outside
base).
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from graphmind.impact.outside_bases import OutsideBases
from graphmind.impact.reflection import NamePattern, computed_names, quoted_names
from graphmind.impact.region import Region
from graphmind.languages.conventions import Conventions, last_name
from graphmind.languages.registry import conventions_of
from graphmind.navigate.hierarchy import closure
from graphmind.store.edge_kinds import WRITTEN_CALL_KINDS
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import Edge, Node

# A name is often put together just above the reflective call, so this many lines before the call are read too.
_LINES_ABOVE_CALL = 4


class _ReflectiveCalls(NamedTuple):
    """Holds the reflective calls of one family of languages."""

    by_name: dict[str, list[Edge]]
    by_pattern: dict[NamePattern, list[Edge]]


class ImplicitCalls:
    def __init__(self, region: Region, outside_bases: OutsideBases) -> None:
        self._region, self._outside_bases = region, outside_bases
        self._labels_by_file: dict[int, set[str]] = {}

    def is_used_implicitly(self, member: Node, family: str) -> bool:
        """Returns whether an operator, a protocol, an outside base or object construction may use a member."""
        conventions = conventions_of(family)
        if member.kind == "constructor" or member.flags & NodeFlag.IMPLICIT:
            return True
        if member.name in conventions.protocol_methods:
            return True
        classes = self._class_and_ancestors(member.parent)
        if member.kind in ("field", "constant"):
            if not conventions.fields_are_class_attributes:
                return True
            # If a class attribute overrides a base's attribute, any code that reads the base's attribute may read it.
            if any(f"{base.label}.{member.name}" in self._labels(base.file) for base in classes[1:]):
                return True
        if member.name.startswith("_"):
            return False
        bases = (name for class_ in classes for name in self._outside_bases.bases_that_may_use(class_))
        return any(not conventions.non_calling_bases.fullmatch(last_name(base)) for base in bases)

    def classes_set_up_by(self, method: Node) -> list[Node]:
        """Returns the classes that run this method when they are defined, through a subclass hook or a metaclass."""
        region = self._region
        conventions = conventions_of(region.files[method.file].family)
        if method.name in conventions.subclass_hooks:
            direct = region.hierarchy.subclasses.get(method.parent, [])
        elif method.name in conventions.metaclass_methods and self._is_metaclass(method.parent, conventions):
            uses = region.edges("target", closure(region.hierarchy.subclasses, [method.parent]))
            region.load(use.file for use in uses)
            direct = [use.source for use in uses if region.nodes[use.source].flags & NodeFlag.HAS_METACLASS]
        else:
            return []
        classes = closure(region.hierarchy.subclasses, direct)
        region.load_files_of(classes)
        return [region.nodes[class_id] for class_id in classes]

    def reflective_calls_to(self, name: str, family: str) -> list[Edge]:
        """Returns the reflective calls, such as `getattr`, that may look up this name."""
        calls = self._reflective_calls.get(family)
        if calls is None:
            return []
        computed = [call for pattern, sites in calls.by_pattern.items() if pattern.matches(name) for call in sites]
        return calls.by_name.get(name, []) + computed

    def _class_and_ancestors(self, class_id: int) -> list[Node]:
        nodes = self._region.nodes
        return [nodes[id_] for id_ in self._region.self_and_ancestors(class_id) if id_ in nodes]

    def _is_metaclass(self, class_id: int, conventions: Conventions) -> bool:
        bases = (name for id_ in self._region.self_and_ancestors(class_id) for name in self._outside_bases.names(id_))
        return any(last_name(base) in conventions.metaclass_bases for base in bases)

    def _labels(self, file: int) -> set[str]:
        if file not in self._labels_by_file:
            self._labels_by_file[file] = {node.label for node in self._region.by_file[file]}
        return self._labels_by_file[file]

    @cached_property
    def _reflective_calls(self) -> dict[str, _ReflectiveCalls]:
        region = self._region
        families = {file.family for file in region.files.values()}
        functions = {name for family in families for name in conventions_of(family).reflective_functions}
        by_family: dict[str, _ReflectiveCalls] = {}
        for call in region.edges("name", sorted(functions)):
            family = region.files[call.file].family
            conventions = conventions_of(family)
            if call.kind not in WRITTEN_CALL_KINDS or call.target or call.name not in conventions.reflective_functions:
                continue
            names, patterns = _names_in(region.text(call.file, call.line, call.line)[call.col :], conventions)
            if not names and not patterns:
                around = region.text(call.file, call.line - _LINES_ABOVE_CALL, call.line + 1)
                names, patterns = _names_in(around, conventions)
            calls = by_family.setdefault(family, _ReflectiveCalls(defaultdict(list), defaultdict(list)))
            for name in names:
                calls.by_name[name].append(call)
            for pattern in patterns:
                calls.by_pattern[pattern].append(call)
        return by_family


def _names_in(text: str, conventions: Conventions) -> tuple[list[str], list[NamePattern]]:
    return quoted_names(text), [pattern for pattern, _ in computed_names(text.encode(), conventions)]
