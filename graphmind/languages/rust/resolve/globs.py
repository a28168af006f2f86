"""Follows Rust's glob imports, such as `use module::*`.

Globs may be re-exported or form cycles, and one module may have thousands of them. A key is a name with a suffix for
its namespace, such as `len()` for a function.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphmind.languages.rust.resolve.modules import EXTERNAL_GLOBS, ModuleRules
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import External, Instance, Module, Type, Value
from graphmind.syntax.facts import Expr, Op


class _GlobStep(NamedTuple):
    """This is one glob import that a search followed, and what it imports from."""

    importer: Symbol
    glob: Expr
    source: Value
    private: bool  # This is true if the source's private names are imported too.


class _GlobIndex(NamedTuple):
    """This index tells which of a module's globs can provide a name, directly or through further globs."""

    order: dict[Expr, int]  # This gives each glob's position in the search order.
    by_key: dict[str, set[Expr]]
    for_any_key: set[Expr]  # These globs may provide any name.


class GlobRules(ModuleRules):
    def glob_sources(self, scope: Symbol, key: str) -> Iterator[tuple[Value, bool]]:
        def globs_for_key(importer: Symbol, private: bool) -> Sequence[Expr]:
            count = len(self.entries(importer, keys.GLOBS))
            count += len(self.entries(importer, keys.PRIVATE + keys.GLOBS)) if private else 0
            if count <= MAX_LINEAR_SCAN:
                return self._globs(importer, private) if count else ()
            glob_index = memoize_if_many_candidates(
                self.project,
                ("glob index", importer, private),
                count,
                lambda: self._build_glob_index(importer, private),
            )
            return sorted(
                glob_index.for_any_key.union(glob_index.by_key.get(key, ())), key=glob_index.order.__getitem__
            )

        return ((step.source, step.private) for step in self._follow_globs(scope, True, globs_for_key))

    def _globs(self, importer: Symbol, private: bool) -> list[Expr]:
        """Returns a module's globs. The globs that the default build compiles come first."""
        globs = self.visible_entries(importer, keys.GLOBS, private=private)
        return sorted(globs, key=lambda glob: not self.is_built_entry(importer.unit, glob))

    def _follow_globs(
        self, scope: Symbol, private: bool, globs_of: Callable[[Symbol, bool], Sequence[Expr]]
    ) -> Iterator[_GlobStep]:
        """Yields the globs that are reachable from a scope, the nearest first.

        Globs often form cycles, so this is a single breadth-first search instead of a memoized lookup for each module.
        """
        queue = [(scope, private)]
        visited = {scope}
        for importer, sees_private in queue:
            for glob in globs_of(importer, sees_private):
                source = self.evaluate(importer.unit, glob)
                if not isinstance(source, Module):
                    yield _GlobStep(importer, glob, source, False)
                elif source.symbol not in visited:
                    visited.add(source.symbol)
                    is_descendant = sees_private and source.symbol in self.enclosing_definitions(importer)
                    queue.append((source.symbol, is_descendant))
                    yield _GlobStep(importer, glob, source, is_descendant)

    def _build_glob_index(self, module: Symbol, private: bool) -> _GlobIndex:
        """Indexes a module's globs by the keys that each of them provides."""
        glob_index = _GlobIndex(
            {glob: position for position, glob in enumerate(self._globs(module, private))}, {}, set()
        )
        reached_by: dict[Symbol, Expr] = {}  # This maps each module that is reached to the first glob on the way.

        def independent_globs(importer: Symbol, sees_private: bool) -> list[Expr]:
            independent = []
            for glob in self._globs(importer, sees_private):
                if self._may_depend_on_other_globs(importer, glob):
                    glob_index.for_any_key.add(reached_by.get(importer, glob))
                else:
                    independent.append(glob)
            return independent

        for step in self._follow_globs(module, private, independent_globs):
            first_glob = reached_by.get(step.importer, step.glob)
            if isinstance(step.source, Module):
                reached_by[step.source.symbol] = first_glob
            provided = self._imported_keys(step)
            if provided is None:
                glob_index.for_any_key.add(first_glob)
            for key in provided or ():
                glob_index.by_key.setdefault(key, set()).add(first_glob)
        return glob_index

    def _may_depend_on_other_globs(self, importer: Symbol, glob: Expr) -> bool:
        """Returns whether a glob's path may come from another glob, as the name `Colour` in `use Colour::*` may."""
        expression = importer.unit.expressions[glob]
        if expression[0] == Op.SPECIAL and expression[1] == "conditional":
            expression = importer.unit.expressions[expression[2][0]]
        name = expression[3] if expression[0] == Op.SPECIAL else ""
        return name[:1].isupper() and not self.visible_entries(importer, name, private=True)

    def _imported_keys(self, step: _GlobStep) -> list[str] | None:
        """Returns the keys that a glob imports, or None if they cannot be listed."""
        match step.source:
            case Module(symbol=module):
                stored = [key for key in self.stored_keys(module) if step.private or not key.startswith(keys.PRIVATE)]
                return [key.removeprefix(keys.PRIVATE) for key in stored]
            case Type(of=Instance(symbol=enum)):
                return self.member_names(enum)
            case External():
                return [EXTERNAL_GLOBS]
        return None

    def stored_keys(self, scope: Symbol) -> list[str]:
        """Returns every key under which a module or an impl declares something."""
        return self.member_names(scope)
