"""Finds which of many wildcard imports, or `using` directives, may bring in a name.

A shape is a rough summary of a type or a name, used to rule out candidates cheaply (see `resolve/candidates.py`). A
stub is a bundled file that declares part of the standard library, without bodies.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.nominal.resolve.classes import ClassRules
from graphmind.languages.nominal.syntax.keys import (
    declaring_namespaces_key,
    is_method_key,
    is_type_key,
    name_in_key,
    type_key,
)
from graphmind.resolve.candidates import (
    ANY_SHAPE,
    MAX_SCANNED_PARTS,
    Shape,
    memoize_if_many_candidates,
    names_shape,
    shortlist,
)
from graphmind.resolve.values import Instance, Package, Type, Value


class ImportRules(ClassRules):
    def shortlist_imports(self, importer: Hashable, sources: Sequence[Value], key: str) -> Sequence[Value]:
        """Returns the imported namespaces and classes in `sources` that may declare a key, such as `spin()`.

        `importer` identifies the importing scope, and is used only for caching.
        """
        if len(sources) <= MAX_SCANNED_PARTS:
            return sources

        def name_shape() -> Shape:
            published_key = key if is_type_key(key) or is_method_key(key) else type_key(key)
            return {
                "namespace": (self._declaring_namespaces_shape(published_key),),
                "class": (names_shape([name_in_key(key)]),),
            }

        return shortlist(self.project, ("imports", importer), sources, self._source_shape, name_shape)

    def _declaring_namespaces_shape(self, key: str) -> Shape:
        namespaces = self.published_values(declaring_namespaces_key(key))

        def collect() -> Shape:
            return names_shape(namespace.name for namespace in namespaces if isinstance(namespace, Package))

        return memoize_if_many_candidates(self.project, ("declaring namespaces", key), len(namespaces), collect)

    def _source_shape(self, source: Value) -> Shape:
        """Returns a shape that describes the names which an imported namespace or class may provide."""
        if isinstance(source, Package):
            language, extension = self.library
            has_stub = self.project.library(language, source.name + extension) is not None
            return ANY_SHAPE if has_stub else {"namespace": (names_shape([source.name]),)}
        if not (isinstance(source, Type) and isinstance(source.of, Instance)):
            return ANY_SHAPE
        parts = self.class_parts(source.of.symbol)
        if source.of.symbol.unit.external:
            return ANY_SHAPE  # A stub lists only some of the class's members.
        # A class with bases may inherit any name. The bases cannot be resolved here to check, because resolving their
        # names may need these same imports.
        if source.of.symbol.definition.kind != "enum" and any(part.definition.bases for part in parts):
            return ANY_SHAPE
        return {"class": (names_shape(name_in_key(key) for part in parts for key in self.member_names(part)),)}
