"""Finds which of many wildcard imports, or `using` directives, may bring in a name."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from graphmind.languages.nominal.resolve.classes import Classes
from graphmind.languages.nominal.syntax.keys import bare, homes_key, is_method_key, is_type_key, type_key
from graphmind.resolve.candidates import ANY_SHAPE, MAX_SCANNED_PARTS, Shape, memoize_if_many, names_shape, shortlist
from graphmind.resolve.values import Instance, Package, Type, Value


class Imports(Classes):
    def offering(self, importer: Hashable, sources: Sequence[Value], key: str) -> Sequence[Value]:
        """Those of the namespaces and classes that an importer opens which may have something under a key."""
        if len(sources) <= MAX_SCANNED_PARTS:
            return sources

        def of_name() -> Shape:
            published = key if is_type_key(key) or is_method_key(key) else type_key(key)
            return {"namespace": (self._homes(published),), "class": (names_shape([bare(key)]),)}

        return shortlist(self.project, ("imports", importer), sources, self._source_shape, of_name)

    def _homes(self, key: str) -> Shape:
        homes = self.published_values(homes_key(key))

        def collect() -> Shape:
            return names_shape(home.name for home in homes if isinstance(home, Package))

        return memoize_if_many(self.project, ("homes", key), len(homes), collect)

    def _source_shape(self, source: Value) -> Shape:
        if isinstance(source, Package):
            language, extension = self.library
            is_described = self.project.library(language, source.name + extension) is not None
            return ANY_SHAPE if is_described else {"namespace": (names_shape([source.name]),)}
        if not (isinstance(source, Type) and isinstance(source.of, Instance)):
            return ANY_SHAPE
        parts = self.class_parts(source.of.symbol)
        if source.of.symbol.unit.external:
            return ANY_SHAPE  # Its description lists only some members.
        # Its bases cannot be looked at here, since their own names may come through these very imports.
        if source.of.symbol.definition.kind != "enum" and any(part.definition.bases for part in parts):
            return ANY_SHAPE
        return {"class": (names_shape(bare(key) for part in parts for key in self.member_names(part)),)}
