"""The items that a workspace's own `macro_rules!` write. Their definitions are those in the macro's body."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.rust.resolve.globs import Globs
from graphmind.languages.rust.resolve.modules import Modules
from graphmind.languages.rust.resolve.shapes import Named
from graphmind.languages.rust.resolve.templates import match
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import UNKNOWN, Function, Instance, Type, Value, Variable, merged
from graphmind.syntax.facts import Expr


class Expansion(Value, frozen=True):
    """One use of a macro."""

    scope: Symbol
    template: Symbol
    captures: tuple[tuple[str, str], ...]  # Each `$name`, with a name that it takes.


class Expansions(Globs):
    def evaluate_expansion(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        scope = self.scope_of(unit, exprs[0])
        return self.memoize(("expansion", scope, text), lambda: self._expand(scope, text), UNKNOWN)

    def _expand(self, scope: Symbol, text: str) -> Value:
        name, _, written = text.partition(" ")
        found = self.macro(scope.unit, name + keys.MACRO)
        if not isinstance(found, Function):
            return UNKNOWN
        macro = next((each for each in found.symbols if self.is_built(each)), found.symbols[0])
        for expr in self.entries(macro, keys.RULES):
            _, _, (template,), pattern = macro.unit.expressions[expr]
            if (captures := match(pattern, written)) is not None:
                pairs = dict.fromkeys((variable, each) for variable, names in captures.items() for each in names)
                return Expansion(scope, self.scope_of(macro.unit, template), tuple(pairs))
        return UNKNOWN

    def declared(self, scope: Symbol, key: str, *, private: bool = True) -> Value | None:
        found = super().declared(scope, key, private=private)
        if found is not None or key.endswith(keys.MACRO) or not self.entries(scope, keys.EXPANSIONS):
            return found
        places = self._written(scope).get(key, [])
        values = [it for template, name in places if (it := Modules.declared(self, template, name, private=private))]
        if values and isinstance(first := values[0], Type) and isinstance(first.of, Instance) and places[0][1] != key:
            return Type(Named(first.of.symbol, name=key))
        return merged(values) if values and all(isinstance(it, Function) for it in values) else next(iter(values), None)

    def stored_keys(self, scope: Symbol) -> list[str]:
        written = self._written(scope) if self.entries(scope, keys.EXPANSIONS) else {}
        return [*super().stored_keys(scope), *written]

    def _written(self, scope: Symbol) -> dict[str, list[tuple[Symbol, str]]]:
        nothing: dict[str, list[tuple[Symbol, str]]] = {}
        return self.memoize(("written", scope), lambda: self._written_in(scope), nothing)

    def _written_in(self, scope: Symbol) -> dict[str, list[tuple[Symbol, str]]]:
        """For each key that macros declare in a scope, the templates that do, and its key there."""
        written: dict[str, dict[tuple[Symbol, str], None]] = {}
        for expr in self.entries(scope, keys.EXPANSIONS):
            if isinstance(expansion := self.resolve_reference(scope.unit, expr), Expansion):
                for stored in self.member_names(expansion.template):
                    key = stored.removeprefix(keys.PRIVATE)
                    word = keys.bare(key)
                    names = [name for variable, name in expansion.captures if variable == word]
                    for name in names if word.startswith("$") else [word]:
                        written.setdefault(name + key[len(word) :], {})[expansion.template, key] = None
        return {key: list(places) for key, places in written.items()}

    def _uses(self, symbol: Symbol) -> list[Expansion]:
        """The uses of the macro in whose body a definition stands."""
        macros = [each.definition.name + keys.MACRO for each in self.scopes(symbol) if each.definition.kind == "macro"]
        found = [
            it for macro in macros for it in self.published_values(keys.EXPANDED + macro) if isinstance(it, Expansion)
        ]
        return [each for each in found if each.template in self.scopes(symbol)]

    def given_names(self, symbol: Symbol) -> list[str]:
        """All the names that a definition called `$name` is given."""
        return [name for use in self._uses(symbol) for it, name in use.captures if it == symbol.definition.name]

    def from_call_site(self, scope: Symbol, name: str) -> Value | None:
        places = dict.fromkeys(use.scope for use in self._uses(scope)) if not name.startswith("$") else ()
        found = {self.resolve_name(place, name) for place in places}
        return found.pop() if len(found) == 1 else None

    def written_impls(self, name: str) -> tuple[tuple[Symbol, Symbol], ...]:
        """The impls for `$type` that macros write for a name, each with the scope in which the name is given."""
        return self.memoize(("written impls", name), lambda: self._written_impls(name), ())

    def _written_impls(self, name: str) -> tuple[tuple[Symbol, Symbol], ...]:
        found = []
        for expansion in self.published_values(keys.EXPANDED + name):
            if isinstance(expansion, Expansion):
                template = expansion.template
                for variable in [each for each, given in expansion.captures if given == name]:
                    impls = [
                        self.resolve_reference(template.unit, it)
                        for it in self.entries(template, keys.IMPLS + variable)
                    ]
                    found += [(each.symbol, expansion.scope) for each in impls if isinstance(each, Variable)]
        return tuple(dict.fromkeys(found))
