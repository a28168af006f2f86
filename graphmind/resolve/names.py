"""Looks names up in scopes and modules, and reads the values of definitions.

`NameEvaluator` is the first in a chain of subclasses that make up the evaluator. The others are in members.py,
calls.py, inference.py and evaluator.py.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar
from zlib import crc32

from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.inputs import INFERRED, MEMBER_NAMES
from graphmind.resolve.project import Project
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Package,
    Record,
    Sentinel,
    Signature,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    limit_nesting,
    merged,
    substitute,
    union,
)
from graphmind.resolve.wildcards import WildcardIndex
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, FUNCTION_KINDS, SCOPE_KINDS, TYPE_PARAMETER, Expr

# `dereference` returns these common types of value unchanged in every language, so hot code skips the call for them.
DEREFERENCED_TYPES = frozenset({Sentinel, Instance, Function, Type, TypeParameter, Module, External, Record, Signature})


class NameEvaluator:
    # The prelude is the stub (a bundled file of standard-library declarations) whose names need no import. It is given
    # as (language, file), for `grammars/<language>/stdlib/<file>`.
    prelude: ClassVar[tuple[str, str] | None] = None
    # If true, a bare name inside a class can mean one of its members.
    implicit_receiver: ClassVar[bool] = False
    # A scope's wildcard imports are tried in turn if there are at most this many, and are indexed otherwise. Indexing
    # every file that has only two or three wildcard imports would take quadratic time.
    max_scanned_wildcards: ClassVar[int] = MAX_LINEAR_SCAN

    def __init__(self, project: Project) -> None:
        self.project = project
        self.memo = project.memo
        self.memoize = project.memo.memoize

    # Subclasses implement these.

    def resolve_reference(self, unit: SourceUnit, expr: Expr) -> Value:
        """Return what an expression refers to. A variable stays a `Variable`, and is not replaced by its value."""
        raise NotImplementedError

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        raise NotImplementedError

    # Read definitions only through the methods below. They record each definition as an input (a dependency) of the
    # result that is being computed, so that an update knows when that result is stale.

    def consult(self, unit: SourceUnit, name: str) -> None:
        """Record that the result being computed depends on what a file declares under a name."""
        if not unit.external:
            self.memo.current.consulted.add(crc32(name.encode(), unit.scope))

    def symbol(self, unit: SourceUnit, position: int) -> Symbol:
        """Return a file's definition by its position, and record it as an input."""
        symbol = unit.symbols[position]
        if not unit.external:  # This inlines `consult`, because a call costs too much here.
            self.memo.current.consulted.add(crc32(symbol.definition.name.encode(), unit.scope))
        return symbol

    def parent(self, symbol: Symbol) -> Symbol | None:
        return self.symbol(symbol.unit, symbol.definition.parent) if symbol.definition.parent >= 0 else None

    def declared_member(self, container: Symbol, name: str) -> Value | None:
        """Return what a definition itself declares under a name, ignoring what it inherits."""
        self.consult(container.unit, name)
        exprs = container.definition.members.get(name)
        if not exprs:
            return None
        if len(exprs) == 1:
            return self.resolve_reference(container.unit, exprs[0])
        return self._merged_declarations(container, name, exprs)

    def _merged_declarations(self, container: Symbol, name: str, exprs: Sequence[Expr]) -> Value:
        def compute() -> Value:
            return self.merge_declarations([self.resolve_reference(container.unit, expr) for expr in exprs])

        return memoize_if_many_candidates(self.project, ("namesakes", container, name), len(exprs), compute)

    def declares(self, container: Symbol, name: str) -> bool:
        self.consult(container.unit, name)
        return name in container.definition.members

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        """Return what a name means when one scope declares it several times."""
        return merged(values)

    def member_names(self, container: Symbol) -> list[str]:
        self.consult(container.unit, container.definition.name + MEMBER_NAMES)
        return list(container.definition.members)

    def published_values(self, key: str) -> tuple[Value, ...]:
        """Return the values that files have published under a key, in the order of their paths.

        A file publishes a value so that other files can find it without an import, say by its qualified name.
        """

        def collect() -> tuple[Value, ...]:
            units = filter(None, [self.project.unit(path) for path in self.project.publishers(key)])
            return tuple([self.resolve_reference(unit, expr) for unit in units for expr in unit.published(key)])

        return self.memoize(("published", key), collect, ())

    def symbol_value(self, symbol: Symbol) -> Value:
        """Return the value that a definition's name stands for."""
        kind = symbol.definition.kind
        if kind in FUNCTION_KINDS:
            return Function((symbol,))
        if kind in CLASS_KINDS:
            return Type(Instance(symbol))
        if kind in SCOPE_KINDS:
            return Module(symbol)
        return Type(TypeParameter(symbol)) if kind == TYPE_PARAMETER else Variable(symbol)

    def evaluate(self, unit: SourceUnit, expr: Expr) -> Value:
        """Return the value of an expression. Unlike `resolve_reference`, this replaces a variable by its value."""
        value = self.resolve_reference(unit, expr)
        return value if type(value) in DEREFERENCED_TYPES else self.dereference(value)

    def dereference(self, value: Value) -> Value:
        """Replace a variable or an external member by the value that it holds."""
        if type(value) is Variable:
            return self.read_variable(value)
        if type(value) is ExternalMember:
            return value.value
        if type(value) is Union:
            return union([self.dereference(option) for option in value.options])
        if type(value) is Merged:
            return merged([self.dereference(part) for part in value.parts])
        return value

    def read_variable(self, variable: Variable) -> Value:
        value = variable.held or self.type_of(variable.symbol)
        if variable.bindings:
            value = substitute(value, dict(variable.bindings))
        return Type(value) if variable.symbol.definition.kind == ALIAS else value

    def type_of(self, symbol: Symbol) -> Value:
        """Return a variable's type or a function's result type: the declared one, or else the inferred one."""
        unit, definition = symbol.unit, symbol.definition
        expr = definition.type or self.inferred_expression(symbol)
        return self.memoize(symbol, lambda: limit_nesting(self.evaluate(unit, expr)), NEVER) if expr else UNKNOWN

    def inferred_expression(self, symbol: Symbol) -> Expr:
        """Return the expression for what a variable is assigned or a function returns, and record it as an input."""
        self.consult(symbol.unit, symbol.definition.name + INFERRED)
        return symbol.definition.value

    # Names.

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        """Look a name up in a scope, and then in each scope around it."""
        current: Symbol | None = scope
        while current is not None:
            if (value := self.scope_member(current, name)) is not None:
                return value
            current = self.parent(current)
        return self.global_name(scope.unit, name)

    def scope_member(self, scope: Symbol, name: str) -> Value | None:
        """Return what a bare name means in one scope, ignoring the scopes around it."""
        kind = scope.definition.kind
        if kind in SCOPE_KINDS:
            return self.declared_member(scope, name) or self.wildcard_member(scope, name)
        if self.implicit_receiver and kind in CLASS_KINDS:
            member = self.find_member(TypeParameter(scope), name)
            return None if type(member) is ExternalMember else member
        return None

    def wildcard_member(self, scope: Symbol, name: str) -> Value | None:
        """Return what a scope's wildcard imports bring in under a name. A later import wins."""
        for expr in reversed(self.wildcards_for(scope, name)):
            source = self.evaluate(scope.unit, expr)
            if not isinstance(source, External) and (member := self.wildcard_export(source, name)) not in (None, NEVER):
                return member
        return None

    def wildcards_for(self, scope: Symbol, name: str) -> Sequence[Expr]:
        """Return the wildcard imports of a scope that may bring in a name, in their order."""
        if len(scope.definition.wildcards) <= self.max_scanned_wildcards:
            return scope.definition.wildcards

        def build() -> WildcardIndex:
            self.project.keep_cache()
            return WildcardIndex(
                scope, lambda container, expr: self.evaluate(container.unit, expr), self.offers_unlisted_names
            )

        index = self.memoize(("wildcards", scope), build, None)
        return index.wildcards_for(name, self.memo) if index else scope.definition.wildcards

    def offers_unlisted_names(self, source: Value) -> bool:
        """Say whether a wildcard import of `source` may bring in names that no file declares at its top level."""
        return False

    def wildcard_export(self, source: Value, name: str) -> Value | None:
        """Return what a wildcard import of `source` brings in under a name."""
        return self.find_member(source, name)

    def global_name(self, unit: SourceUnit, name: str) -> Value:
        """Resolve a name that nothing in the file declares or imports."""
        return self.builtin(name) or UNKNOWN

    def builtin(self, name: str) -> Value | None:
        unit = self.project.library(*self.prelude) if self.prelude else None
        return self.declared_member(unit.symbols[0], name) if unit else None

    # Modules.

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        """Return the module that an import in `unit` refers to. `specifier` is the module's name as written."""
        return External(specifier)

    def module_at(self, path: str) -> Module | None:
        unit = self.project.unit(path)
        return Module(self.symbol(unit, 0)) if unit else None

    def module_member(self, module: Symbol, name: str) -> Value | None:
        """Return what a module exports under a name."""
        return self.scope_member(module, name)

    def package_member(self, package: Package, name: str) -> Value | None:
        return None
