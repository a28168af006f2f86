"""Finds the declarations that a C or C++ file can see through its includes.

A key is the text under which a definition is stored, such as `open` or `=File::open` (`constants` lists the prefixes).
A file publishes a key so that other files can find the definition. A unit is one source file.
"""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Sequence

from graphmind.languages.c.resolve.graph import IncludeClosure, IncludeGraph
from graphmind.languages.c.resolve.paths import is_header, prefer_nearest, prefer_same_platform
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import Project
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import External, Value, union

# A header may use a name that is declared only in its includer (a file that includes the header). The search for such
# a name goes up this many levels of includers, and tries this many includers at each level.
_MAX_INCLUDERS = 3
_EMPTY_CLOSURE = IncludeClosure(frozenset(), frozenset(), (), True)


class IncludeRules(Evaluator):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._graph = IncludeGraph(project)

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        modules = [
            module for path in self._graph.included_paths(unit.path, specifier) if (module := self.module_at(path))
        ]
        return union(modules) if modules else External(specifier[1:-1])

    def include_closure(self, unit: SourceUnit) -> IncludeClosure:
        if unit.external:
            return _EMPTY_CLOSURE._replace(paths=frozenset([unit.path]))
        return self.memoize(("include closure", unit), lambda: self._graph.include_closure(unit.path), _EMPTY_CLOSURE)

    def file_symbols(self, unit: SourceUnit | None, key: str) -> list[Symbol]:
        """Returns the definitions that a file declares under a key, in any namespace."""
        return self.symbols_in(unit.symbols[0], key) if unit else []

    def symbols_in(self, owner: Symbol, key: str) -> list[Symbol]:
        """Returns the definitions that a file or a class declares under a key."""
        unit = owner.unit
        self.consult(unit, key)
        exprs = owner.definition.members.get(key)
        if not exprs:
            return []

        def collect() -> list[Symbol]:
            return [self.symbol(unit, unit.expressions[expr][1]) for expr in exprs]

        return list(memoize_if_many_candidates(self.project, ("listed", owner, key), len(exprs), collect))

    def visible_symbols(self, from_unit: SourceUnit, key: str) -> Sequence[Symbol]:
        """Returns the definitions under a key, in any namespace, in a file and in all the files that it includes."""

        def compute() -> Sequence[Symbol]:
            symbols = self.symbols_in(from_unit.symbols[0], key)
            if from_unit.external:
                return symbols
            closure = self.include_closure(from_unit)
            for path in closure.sources:
                symbols += self.file_symbols(self.project.unit(path), key)
            paths = list(filter(closure.paths.__contains__, self.project.publishers(key)))
            if from_unit.path in paths:
                paths.remove(from_unit.path)
            return symbols + memoize_if_many_candidates(
                self.project, ("headers", key, *paths), len(paths), lambda: in_headers(paths)
            )

        def in_headers(paths: list[str]) -> list[Symbol]:
            headers = map(self.project.unit, filter(is_header, paths))
            symbols = [symbol for header in headers for symbol in self.file_symbols(header, key)]
            if len(paths) <= MAX_LINEAR_SCAN:
                return symbols
            # Many headers may have a block of the same namespace, and only the first block is needed.
            first_seen: dict[Hashable, Symbol] = {}
            return [
                symbol
                for symbol in symbols
                if first_seen.setdefault(self._namespace_identity(symbol), symbol) is symbol
            ]

        return self.memoize(("visible", from_unit, key), compute, ())

    def _namespace_identity(self, symbol: Symbol) -> Hashable:
        """Returns a value that is equal for two blocks of one namespace, and unique for any other definition."""
        definition = symbol.definition
        outer = self.parent(symbol)
        if outer is None:
            return ()
        # A name in capitals may be a macro, which can expand differently in another file.
        if definition.kind != "namespace" or definition.name.isupper():
            return symbol
        return self._namespace_identity(outer), definition.name, definition.flags

    def fallback_symbols(self, from_unit: SourceUnit, key: str) -> Sequence[Symbol]:
        """Returns the definitions under a key in files that a file is not known to include.

        The search is made only for a header, or for a file with an `#include` that was not found.
        """
        if from_unit.external or (not is_header(from_unit.path) and self.include_closure(from_unit).is_complete):
            return ()
        if symbols := self._search_includers(from_unit, key):
            return symbols
        paths = prefer_nearest(
            from_unit.path, prefer_same_platform(from_unit.path, self.project.publishers(key), str), str
        )
        return self.file_symbols(self.project.unit(paths[0]), key) if len(paths) == 1 else ()

    def _search_includers(self, header: SourceUnit, key: str) -> Sequence[Symbol]:
        """Returns the definitions under a key that are visible in a header's includers."""
        for _ in range(_MAX_INCLUDERS):
            includer = self._find_includer(header)
            if includer is None:
                break
            if symbols := self.visible_symbols(includer, key):
                return symbols
            header = includer
        return ()

    def _find_includer(self, header: SourceUnit) -> SourceUnit | None:
        """Returns a nearby file that includes a header, or None if none is found."""

        def compute() -> SourceUnit | None:
            paths = self.project.publishers(constants.INCLUDERS + posixpath.basename(header.path))
            paths = prefer_nearest(header.path, prefer_same_platform(header.path, paths, str), str)[:_MAX_INCLUDERS]
            units = filter(None, map(self.project.unit, paths))
            return next((unit for unit in units if header.path in self.include_closure(unit).paths), None)

        return self.memoize(("includer", header), compute, None) if is_header(header.path) else None
