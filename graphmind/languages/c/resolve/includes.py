"""What a file can see through its includes."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Sequence

from graphmind.languages.c.resolve.graph import IncludeGraph, Sight
from graphmind.languages.c.resolve.places import is_header, nearest, on_this_platform
from graphmind.languages.c.syntax import marks
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
)
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import Project
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import External, Value, union

_MAX_INCLUDERS = 3
_BLIND = Sight(frozenset(), frozenset(), (), True)


class Includes(Evaluator):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._graph = IncludeGraph(project)

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        modules = [module for path in self._graph.included(unit.path, written) if (module := self.module_at(path))]
        return union(modules) if modules else External(written[1:-1])

    def sight(self, unit: SourceUnit) -> Sight:
        if unit.external:
            return _BLIND._replace(paths=frozenset([unit.path]))
        return self.memoize(("sight", unit), lambda: self._graph.sight(unit.path), _BLIND)

    def offered_by(self, unit: SourceUnit | None, key: str) -> list[Symbol]:
        return self.listed(unit.symbols[0], key) if unit else []

    def listed(self, holder: Symbol, key: str) -> list[Symbol]:
        """The definitions that a file or a class holds under a key."""
        unit = holder.unit
        self.consult(unit, key)
        exprs = holder.definition.members.get(key)
        if not exprs:
            return []

        def collect() -> list[Symbol]:
            return [self.symbol(unit, unit.expressions[expr][1]) for expr in exprs]

        return list(memoize_if_many(self.project, ("listed", holder, key), len(exprs), collect))

    def visible(self, viewer: SourceUnit, key: str) -> Sequence[Symbol]:
        """What the file and its includes offer under a key, in any namespace."""

        def compute() -> Sequence[Symbol]:
            found = self.listed(viewer.symbols[0], key)
            if viewer.external:
                return found
            sight = self.sight(viewer)
            for path in sight.sources:
                found += self.offered_by(self.project.unit(path), key)
            paths = list(filter(sight.paths.__contains__, self.project.publishers(key)))
            if viewer.path in paths:
                paths.remove(viewer.path)
            return found + memoize_if_many(self.project, ("headers", key, *paths), len(paths), lambda: offered(paths))

        def offered(paths: list[str]) -> list[Symbol]:
            headers = map(self.project.unit, filter(is_header, paths))
            symbols = [symbol for header in headers for symbol in self.offered_by(header, key)]
            if len(paths) <= MAX_LINEAR_SCAN:
                return symbols
            # A namespace is the same one, however many headers open it.
            firsts: dict[Hashable, Symbol] = {}
            return [symbol for symbol in symbols if firsts.setdefault(self._opening(symbol), symbol) is symbol]

        return self.memoize(("visible", viewer, key), compute, ())

    def _opening(self, symbol: Symbol) -> Hashable:
        """Equal for two openings of a namespace that are written alike. Anything else stands for itself."""
        definition, outer = symbol.definition, self.parent(symbol)
        if outer is None:
            return ()
        # A name in capitals may be a macro's, and so mean something else in another file.
        if definition.kind != "namespace" or definition.name.isupper():
            return symbol
        return self._opening(outer), definition.name, definition.flags

    def within_reach(self, viewer: SourceUnit, key: str) -> Sequence[Symbol]:
        """What other headers offer, for a file that counts on more than the includes that can be followed."""
        if viewer.external or (not is_header(viewer.path) and self.sight(viewer).complete):
            return ()
        if found := self._from_includers(viewer, key):
            return found
        paths = nearest(viewer.path, on_this_platform(viewer.path, self.project.publishers(key), str), str)
        return self.offered_by(self.project.unit(paths[0]), key) if len(paths) == 1 else ()

    def _from_includers(self, header: SourceUnit, key: str) -> Sequence[Symbol]:
        """A header that does not stand alone sees what the files that include it see."""
        for _ in range(_MAX_INCLUDERS):
            includer = self._includer(header)
            if includer is None:
                break
            if found := self.visible(header := includer, key):
                return found
        return ()

    def _includer(self, header: SourceUnit) -> SourceUnit | None:
        def compute() -> SourceUnit | None:
            paths = self.project.publishers(marks.INCLUDERS + posixpath.basename(header.path))
            paths = nearest(header.path, on_this_platform(header.path, paths, str), str)[:_MAX_INCLUDERS]
            units = filter(None, map(self.project.unit, paths))
            return next((unit for unit in units if header.path in self.sight(unit).paths), None)

        return self.memoize(("includer", header), compute, None) if is_header(header.path) else None
