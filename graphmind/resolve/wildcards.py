"""Finds which of a module's wildcard imports (`export *`, `from x import *`) may bring in a name, by using an index.

A module with many wildcard imports is called a barrel. Its index is built from every name that the imported modules
declare. If a lookup depended on all those names, a new function in one module would make every user of the barrel
stale. So looking up `parse` records only one dependency (an input, see inputs.py): whether any file gains or loses the
top-level name `parse`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from graphmind.resolve.inputs import PUBLISHED, input_of
from graphmind.resolve.memo import Memo
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import Module, Value
from graphmind.syntax.facts import Definition, Expr, Facts, Op


class WildcardIndex:
    def __init__(
        self,
        barrel: Symbol,
        source_of: Callable[[Symbol, Expr], Value],
        offers_unlisted_names: Callable[[Value], bool],
    ) -> None:
        self._wildcards = barrel.definition.wildcards
        # This maps each module to its importers. An importer is another module or, if the barrel imports the module
        # directly, the position of that import in `_wildcards`.
        self._importers: dict[Symbol, list[Symbol | int]] = defaultdict(list)
        self._modules_by_name: dict[str, list[Symbol]] = defaultdict(list)
        unindexed_importers: list[Symbol | int] = []
        pending: list[tuple[Symbol | int, Symbol, Expr]] = [
            (position, barrel, wildcard) for position, wildcard in enumerate(self._wildcards)
        ]
        for importer, importing_module, wildcard in pending:
            # Only plain imports are evaluated, because any other expression may itself need a name from the barrel.
            source = (
                source_of(importing_module, wildcard)
                if importing_module.unit.expressions[wildcard][0] == Op.IMPORT
                else None
            )
            if source is None or offers_unlisted_names(source):
                unindexed_importers.append(importer)
            elif isinstance(source, Module) and source.symbol is not barrel:
                module = source.symbol
                if module not in self._importers:
                    for name in _top_level_names(module.definition):
                        self._modules_by_name[name].append(module)
                    pending += [(module, module, inner) for inner in module.definition.wildcards]
                self._importers[module].append(importer)
        self._always_tried = self._positions_leading_to(unindexed_importers)

    def wildcards_for(self, name: str, memo: Memo) -> list[Expr]:
        """Return the barrel's wildcards that may bring in the name, in their order."""
        name = _without_prefix(name)
        memo.add_inputs([_dependency_on_name(name)])
        positions = self._always_tried | self._positions_leading_to(self._modules_by_name.get(name, ()))
        return [self._wildcards[position] for position in sorted(positions)]

    def _positions_leading_to(self, modules: Iterable[Symbol | int]) -> set[int]:
        """Return the positions of the barrel's wildcard imports that reach any of the modules, directly or not."""
        reached = set(modules)
        pending = list(reached)
        for importer in pending:
            if isinstance(importer, Symbol):
                importers = set(self._importers[importer]) - reached
                reached |= importers
                pending += importers
        return {importer for importer in reached if isinstance(importer, int)}


def changed_top_level_names(old: Facts | None, new: Facts | None) -> set[int]:
    """Return one input (dependency) for each top-level name that an edit adds to a file or removes from it."""
    before, after = (_top_level_names(facts.definitions[0]) if facts else set() for facts in (old, new))
    return set(map(_dependency_on_name, before ^ after))


def _top_level_names(module: Definition) -> set[str]:
    return set(map(_without_prefix, module.members))


def _without_prefix(key: str) -> str:
    """Return the name in a member's key. For example, `export parse` and `__all__ parse` both give `parse`."""
    return key.rpartition(" ")[2]


def _dependency_on_name(name: str) -> int:
    return input_of(f"top-level name {name}", PUBLISHED)
