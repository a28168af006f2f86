"""Finds the items that a workspace's `macro_rules!` macros generate.

Macros are not expanded. A generated item resolves to its definition in the body of a macro rule. Such a body is
called a template.

A key is a name with a suffix for its namespace, such as `len()` for a function.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.rust.resolve.globs import GlobRules
from graphmind.languages.rust.resolve.macro_matcher import match_rule
from graphmind.languages.rust.resolve.modules import ModuleRules
from graphmind.languages.rust.resolve.types import MacroNamedType
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, Function, Instance, Type, Value, Variable, merged
from graphmind.syntax.facts import Expr


class Expansion(Value, frozen=True):
    """This is one invocation of a macro, with the template of the rule that it matches."""

    scope: Symbol
    template: Symbol
    captures: tuple[tuple[str, str], ...]  # Each pair is a metavariable such as `$name` and a name that it captures.


class ExpansionRules(GlobRules):
    def evaluate_expansion(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        scope = self.scope_of(unit, exprs[0])
        return self.memoize(("expansion", scope, text), lambda: self._expand(scope, text), UNKNOWN)

    def _expand(self, scope: Symbol, text: str) -> Value:
        """Returns the `Expansion` for the first rule that matches an invocation, or `UNKNOWN` if none does.

        `text` is the macro's name, a space, and the arguments.
        """
        name, _, arguments = text.partition(" ")
        definitions = self.find_macro(scope.unit, name + keys.MACRO)
        if not isinstance(definitions, Function):
            return UNKNOWN
        macro = next((symbol for symbol in definitions.symbols if self.is_built(symbol)), definitions.symbols[0])
        for expr in self.entries(macro, keys.RULES):
            _, _, (template,), pattern = macro.unit.expressions[expr]
            if (captures := match_rule(pattern, arguments)) is not None:
                pairs = dict.fromkeys(
                    (variable, captured) for variable, names in captures.items() for captured in names
                )
                return Expansion(scope, self.scope_of(macro.unit, template), tuple(pairs))
        return UNKNOWN

    def declared_in_scope(self, scope: Symbol, key: str, *, private: bool = True) -> Value | None:
        value = super().declared_in_scope(scope, key, private=private)
        if value is not None or key.endswith(keys.MACRO) or not self.entries(scope, keys.EXPANSIONS):
            return value
        sources = self._generated_keys(scope).get(key, [])
        declared = [ModuleRules.declared_in_scope(self, template, name, private=private) for template, name in sources]
        values = list(filter(None, declared))
        if values and isinstance(first := values[0], Type) and isinstance(first.of, Instance) and sources[0][1] != key:
            return Type(MacroNamedType(first.of.symbol, name=key))
        if values and all(isinstance(value, Function) for value in values):
            return merged(values)
        return next(iter(values), None)

    def stored_keys(self, scope: Symbol) -> list[str]:
        generated = self._generated_keys(scope) if self.entries(scope, keys.EXPANSIONS) else {}
        return [*super().stored_keys(scope), *generated]

    def _generated_keys(self, scope: Symbol) -> dict[str, list[tuple[Symbol, str]]]:
        result_in_cycle: dict[str, list[tuple[Symbol, str]]] = {}
        return self.memoize(("generated keys", scope), lambda: self._collect_generated_keys(scope), result_in_cycle)

    def _collect_generated_keys(self, scope: Symbol) -> dict[str, list[tuple[Symbol, str]]]:
        """Maps each key that macros generate in a scope to pairs of a template and the key as written there.

        For example, `Point` may come from a template that declares `$name`.
        """
        generated: dict[str, dict[tuple[Symbol, str], None]] = {}
        for expr in self.entries(scope, keys.EXPANSIONS):
            if isinstance(expansion := self.resolve_reference(scope.unit, expr), Expansion):
                for stored_key in self.member_names(expansion.template):
                    key = stored_key.removeprefix(keys.PRIVATE)
                    template_name = keys.strip_suffix(key)
                    names = [name for variable, name in expansion.captures if variable == template_name]
                    for name in names if template_name.startswith("$") else [template_name]:
                        generated.setdefault(name + key[len(template_name) :], {})[expansion.template, key] = None
        return {key: list(sources) for key, sources in generated.items()}

    def _invocations(self, symbol: Symbol) -> list[Expansion]:
        """Returns the invocations of the macro rule whose body contains a definition."""
        scopes = list(self.lexical_scopes(symbol))
        invocations: list[Value] = []
        for scope in scopes:
            if scope.definition.kind == "macro":
                invocations += self.published_values(keys.INVOCATIONS_BY_NAME + scope.definition.name + keys.MACRO)
        return [value for value in invocations if isinstance(value, Expansion) and value.template in scopes]

    def captured_names(self, symbol: Symbol) -> list[str]:
        """Returns the real names that a macro's invocations give to an item such as `struct $name` in its body."""
        captures = [capture for invocation in self._invocations(symbol) for capture in invocation.captures]
        return [name for variable, name in captures if variable == symbol.definition.name]

    def resolve_at_call_sites(self, scope: Symbol, name: str) -> Value | None:
        if name.startswith("$"):
            return None
        call_sites = dict.fromkeys(invocation.scope for invocation in self._invocations(scope))
        values = {self.resolve_name(call_site, name) for call_site in call_sites}
        return values.pop() if len(values) == 1 else None

    def generated_impls(self, name: str) -> tuple[tuple[Symbol, Symbol], ...]:
        """Returns the `impl ... for $type` blocks that macros generate for a type name.

        Each impl is paired with the scope in which the macro is invoked.
        """
        return self.memoize(("generated impls", name), lambda: self._collect_generated_impls(name), ())

    def _collect_generated_impls(self, name: str) -> tuple[tuple[Symbol, Symbol], ...]:
        impls = []
        for expansion in self.published_values(keys.INVOCATIONS_BY_NAME + name):
            if not isinstance(expansion, Expansion):
                continue
            template = expansion.template
            variables = [variable for variable, captured in expansion.captures if captured == name]
            for variable in variables:
                for expr in self.entries(template, keys.IMPLS + variable):
                    if isinstance(impl := self.resolve_reference(template.unit, expr), Variable):
                        impls.append((impl.symbol, expansion.scope))
        return tuple(dict.fromkeys(impls))
