"""From a declaration to the definition that a linker would bind it to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from graphmind.languages.c.resolve.lookup import path_of
from graphmind.languages.c.resolve.overloads import Overloads
from graphmind.languages.c.resolve.places import is_elsewhere, nearest, on_this_platform, preferred
from graphmind.languages.c.syntax import marks
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    memoize_if_many,
)
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import Instance
from graphmind.syntax.facts import CLASS_KINDS, VARIABLE_KINDS

_BESIDE_THE_PRODUCT = re.compile(
    r"(?:^|[/_.-])(?:test|mock|stub|fake|fuzz|example|sample|demo|bench|docs?/)", re.IGNORECASE
)


class Linked(NamedTuple):
    symbols: Sequence[Symbol]
    sure: bool = True  # If not, the definition may just as well be outside the workspace.


class Linking(Overloads):
    def link(self, declarations: Sequence[Symbol], viewer: SourceUnit, site: str = "") -> Linked:
        """The definitions of one function, variable or macro, as a use in a file, under some conditions, has them."""
        first = declarations[0]
        if first.unit.external or (len(declarations) == 1 and self.needs_no_linking(first, viewer)):
            return Linked([first])
        declared = [it for it in declarations if it.definition.flags & marks.DECLARED]
        found: Sequence[Symbol] = [it for it in declarations if it not in declared]
        seen = self.sight(viewer).paths
        if declared and not any(self.holds(it, viewer, site) for it in found):
            # A function that was declared `static` is defined in the same translation unit.
            internal = any(it.definition.flags & marks.INTERNAL and it.unit is viewer for it in declared)
            more = [it for it in self._definitions(declared[0], viewer) if not internal or it.unit.path in seen]
            found = list(dict.fromkeys([*found, *more]))
        if not all(it.unit.path in seen for it in found):
            found = self._in_program(found, declared, viewer, site)
        found = preferred(self.compiled(found, viewer, site), lambda it: it.unit is viewer)
        if len(found) > 1 and all(it.unit is found[0].unit for it in found):
            found = preferred(found, lambda it: "true" not in self.terms(it))[:1]
        if not found:
            return Linked([it for it in declared if self.class_of(it) and it.definition.is_node][:1])
        return Linked(found, self._is_sure(found[0], declared, viewer, site))

    def needs_no_linking(self, symbol: Symbol, viewer: SourceUnit) -> bool:
        """Whether it is a definition that every build compiles into the file."""
        if symbol.definition.flags & (marks.DECLARED | marks.CONDITIONAL):
            return False
        if symbol.unit is viewer:
            return True
        sight = self.sight(viewer)
        return symbol.unit.path in sight.paths and symbol.unit.path not in sight.elsewhere

    def _definitions(self, declaration: Symbol, viewer: SourceUnit) -> list[Symbol]:
        name, class_ = declaration.definition.name, self.class_of(declaration)
        namespace = self.namespace_of(declaration)
        # A friend that a class declares belongs to the namespace.
        class_ = None if declaration.definition.flags & marks.FRIEND else class_
        outer = class_.symbol.definition.name if class_ else namespace.rpartition("::")[2]
        keys = [f"{marks.DEFINED}{outer}::{name}"] * bool(outer) + [marks.DEFINED + name] * (class_ is None)
        variable = bool(declaration.definition.flags & marks.OBJECT)
        narrow = None if variable else partial(self.redeclarations, declaration)
        if any(len(self.project.publishers(key)) > MAX_LINEAR_SCAN for key in keys):
            # Many programs may each define the name. A file that defines it itself needs none of the others.
            own = [symbol for key in keys for symbol in self.offered_by(viewer, key)]
            found = self._defining(declaration, class_, narrow(own) if narrow else own)
            if any(not self.terms(symbol) for symbol in found):
                return found
        return self._defining(declaration, class_, [it for key in keys for it in self.defined(viewer, key, narrow)])

    def _defining(self, declaration: Symbol, class_: Instance | None, symbols: Sequence[Symbol]) -> list[Symbol]:
        """Those of some namesakes that define what is declared, in a class or in none."""
        namespace, variable = self.namespace_of(declaration), bool(declaration.definition.flags & marks.OBJECT)
        found = []
        for symbol in symbols:
            kind, owner = symbol.definition.kind, self.class_of(symbol)
            if kind in CLASS_KINDS or (kind in VARIABLE_KINDS) != variable:
                continue
            owner = None if symbol.definition.flags & marks.FRIEND else owner
            if class_ is not None:
                together = owner is not None and owner.symbol is class_.symbol
            else:
                in_c = (symbol.definition.flags | declaration.definition.flags) & marks.UNTYPED
                together = owner is None and (bool(in_c) or self.namespace_of(symbol) == namespace)
            if together and (variable or self.same_function(declaration, symbol)):
                found.append(symbol)
        if len(found) < 2:
            return found
        shape = self.shape(declaration)[2:]
        return [*preferred(found, lambda it: self.shape(it)[2:] == shape or it.definition.flags & marks.UNTYPED)]

    def _in_program(
        self, found: Sequence[Symbol], declared: Sequence[Symbol], viewer: SourceUnit, site: str
    ) -> Sequence[Symbol]:
        """Of the definitions that several programs give a name, those that this file would be linked with."""
        seen = self.sight(viewer).paths
        if self._has_main(viewer):
            found = [it for it in found if it.unit.path in seen or not self._has_main(it.unit)]
        if len(found) < 2:
            return found
        found = preferred(self.compiled(found, viewer, site), lambda it: it.unit.path in seen)
        headers = [it.unit.path for it in declared if it.unit is not viewer]
        found = on_this_platform(viewer.path, found, path_of)
        found = preferred(found, lambda it: not self.sight(it.unit).paths.isdisjoint(headers))
        found = preferred(found, lambda it: _stem(it.unit.path) in map(_stem, headers))
        found = preferred(found, lambda it: not _strays(it, viewer))
        return preferred(nearest(viewer.path, found, path_of), lambda it: not self._has_main(it.unit))

    def _has_main(self, unit: SourceUnit) -> bool:
        return any(not it.definition.flags & marks.CONDITIONAL for it in self.offered_by(unit, marks.DEFINED + "main"))

    def _is_sure(self, symbol: Symbol, declared: Sequence[Symbol], viewer: SourceUnit, site: str) -> bool:
        it = symbol.definition
        seen, holds = symbol.unit.path in self.sight(viewer).paths, self.holds(symbol, viewer, site)
        if (seen and holds and not self.terms(symbol)) or self.class_of(symbol) or self.namespace_of(symbol):
            return True
        if self.is_standard(it.name):
            # A stand-in for a function of the C library is built only where that is missing.
            if seen:
                return holds and set(self.terms(symbol)) <= set(site.split("\n"))
            return holds and any(not self.terms(each) and self.holds(each, viewer, site) for each in declared)
        if any(self.holds(each, viewer, site) for each in declared):
            return True
        if seen or (not it.flags & marks.UNTYPED and it.kind == "macro"):
            return holds or self.is_optional(symbol, viewer) or (bool(site) and symbol.unit is viewer)
        return holds and not _strays(symbol, viewer) and is_elsewhere(symbol.unit.path) <= is_elsewhere(viewer.path)

    def definition(self, declaration: Symbol) -> Symbol:
        """The node that stands for a member function."""
        if not declaration.definition.flags & marks.DECLARED:
            return declaration
        found = self.memoize(
            ("definition", declaration), lambda: self.link([declaration], declaration.unit), Linked(())
        ).symbols
        return found[0] if found else declaration

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        it = symbol.definition
        if it.kind not in ("function", "method", "macro"):
            return ()
        if not it.flags & marks.CONDITIONAL and (it.kind == "macro" or it.flags & marks.INTERNAL):
            return ()

        def compute() -> Sequence[Symbol]:
            owner, parent = self.class_of(symbol), self.parent(symbol)
            if it.kind == "macro":
                found = self.offered_by(symbol.unit, it.name) if it.flags & marks.CONDITIONAL else []
            elif owner and parent is owner.symbol:
                found = self.listed(parent, it.name) if it.flags & marks.CONDITIONAL else []
            else:
                key = marks.DEFINED + (f"{owner.symbol.definition.name}::" if owner else "") + it.name
                paths = () if it.flags & marks.INTERNAL else self._published_elsewhere(key)
                others = [path for path in paths if path != symbol.unit.path]
                found = self.offered_by(symbol.unit, key) if it.flags & marks.CONDITIONAL else []
                found += [each for path in others for each in self.offered_by(self.project.unit(path), key)]
            return [each for each in found if self._is_twin(symbol, each)]

        return self.memoize(("twins", symbol), compute, ())

    def _published_elsewhere(self, key: str) -> list[str]:
        """The files for other platforms that publish a key."""
        count = len(self.project.publishers(key))
        return memoize_if_many(
            self.project, ("elsewhere", key), count, lambda: list(filter(is_elsewhere, self.project.publishers(key)))
        )

    def _is_twin(self, symbol: Symbol, other: Symbol) -> bool:
        it = other.definition
        if it.kind != symbol.definition.kind or not it.is_node or self.namespace_of(other) != self.namespace_of(symbol):
            return False
        apart = self.terms(other) != self.terms(symbol) if other.unit is symbol.unit else not it.flags & marks.INTERNAL
        return apart and self.same_function(symbol, other)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _strays(symbol: Symbol, viewer: SourceUnit) -> bool:
    """Whether the product's code would be calling into its tests or examples."""
    return bool(_BESIDE_THE_PRODUCT.search(symbol.unit.path)) and not _BESIDE_THE_PRODUCT.search(viewer.path)
