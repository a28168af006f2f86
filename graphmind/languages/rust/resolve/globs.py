"""Follows Rust's `use module::*`, which may be re-exported, form cycles, and number thousands in one module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphmind.languages.rust.resolve.modules import FOREIGN_GLOBS, Modules
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import External, Instance, Module, Type, Value
from graphmind.syntax.facts import Expr, Op


class _Step(NamedTuple):
    importer: Symbol
    glob: Expr
    source: Value
    private: bool  # The source's private names come too.


class _Routes(NamedTuple):
    """Which of a module's globs lead to what, directly or through further globs."""

    order: dict[Expr, int]
    by_key: dict[str, set[Expr]]
    always: set[Expr]  # Those that may lead to any name.


class Globs(Modules):
    def globbed(self, scope: Symbol, key: str) -> Iterator[tuple[Value, bool]]:
        def towards_key(importer: Symbol, private: bool) -> Sequence[Expr]:
            count = len(self.entries(importer, keys.GLOBS))
            count += len(self.entries(importer, keys.PRIVATE + keys.GLOBS)) if private else 0
            if count <= MAX_LINEAR_SCAN:
                return self._globs(importer, private) if count else ()
            routes = memoize_if_many(
                self.project, ("routes", importer, private), count, lambda: self._routes(importer, private)
            )
            return sorted(routes.always.union(routes.by_key.get(key, ())), key=routes.order.__getitem__)

        return ((step.source, step.private) for step in self._follow(scope, True, towards_key))

    def _globs(self, importer: Symbol, private: bool) -> list[Expr]:
        globs = self.visible_entries(importer, keys.GLOBS, private=private)
        return sorted(globs, key=lambda glob: not self.is_built_entry(importer.unit, glob))

    def _follow(
        self, scope: Symbol, private: bool, globs_of: Callable[[Symbol, bool], Sequence[Expr]]
    ) -> Iterator[_Step]:
        """Globs commonly form cycles, so this is one breadth-first search rather than a question for each module."""
        queue, seen = [(scope, private)], {scope}
        for importer, sees_private in queue:
            for glob in globs_of(importer, sees_private):
                source = self.evaluate(importer.unit, glob)
                if not isinstance(source, Module):
                    yield _Step(importer, glob, source, False)
                elif source.symbol not in seen:
                    seen.add(source.symbol)
                    inside = sees_private and source.symbol in self.surroundings(importer)
                    queue.append((source.symbol, inside))
                    yield _Step(importer, glob, source, inside)

    def _routes(self, barrel: Symbol, private: bool) -> _Routes:
        routes = _Routes({glob: position for position, glob in enumerate(self._globs(barrel, private))}, {}, set())
        reached_by: dict[Symbol, Expr] = {}

        def independent_globs(importer: Symbol, sees_private: bool) -> list[Expr]:
            independent = []
            for glob in self._globs(importer, sees_private):
                if self._may_need_globs(importer, glob):
                    routes.always.add(reached_by.get(importer, glob))
                else:
                    independent.append(glob)
            return independent

        for step in self._follow(barrel, private, independent_globs):
            first = reached_by.get(step.importer, step.glob)
            if isinstance(step.source, Module):
                reached_by[step.source.symbol] = first
            offered = self._offered_keys(step)
            if offered is None:
                routes.always.add(first)
            for key in offered or ():
                routes.by_key.setdefault(key, set()).add(first)
        return routes

    def _may_need_globs(self, importer: Symbol, glob: Expr) -> bool:
        """Whether it is like `use Colour::*`, where only another glob may say what `Colour` is."""
        expression = importer.unit.expressions[glob]
        if expression[0] == Op.SPECIAL and expression[1] == "when":
            expression = importer.unit.expressions[expression[2][0]]
        name = expression[3] if expression[0] == Op.SPECIAL else ""
        return name[:1].isupper() and not self.visible_entries(importer, name, private=True)

    def _offered_keys(self, step: _Step) -> list[str] | None:
        """None if they cannot be listed."""
        match step.source:
            case Module(symbol=module):
                stored = [key for key in self.stored_keys(module) if step.private or not key.startswith(keys.PRIVATE)]
                return [key.removeprefix(keys.PRIVATE) for key in stored]
            case Type(of=Instance(symbol=enum)):
                return self.member_names(enum)
            case External():
                return [FOREIGN_GLOBS]
        return None

    def stored_keys(self, scope: Symbol) -> list[str]:
        """Every key under which a module or an impl declares something."""
        return self.member_names(scope)
