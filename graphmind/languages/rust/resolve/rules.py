"""Works out the types of Rust's expressions, and the edges that `impl` blocks and derives create.

`evaluate_<name>` evaluates the expressions that the walker in `rust/syntax` makes with `special(name, ...)`.
A stub is a file of declarations that ships with graphmind and describes the standard library or a common crate.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.inference import common_type
from graphmind.languages.rust.resolve.operators import FALLIBLE_TYPES, OperatorRules
from graphmind.languages.rust.resolve.types import (
    contains_unknown,
    fill_unknown,
    head_name,
    is_abstract,
    is_unknown_type,
    make_binding,
    trait_of,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import TypeArguments
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Package,
    Tuple,
    Type,
    Value,
    Variable,
    inner_values,
    limit_nesting,
    options,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import CLASS_KINDS, Expr, Op


class Rules(OperatorRules):
    statically_typed = True
    overloading = True

    # Types.

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        if isinstance(type_, Package):
            # A name such as `i64` resolved to the module `std::i64`, but in a type it means the primitive.
            return self.external_instance(External(type_.name.rpartition(":")[2]), ())
        if isinstance(type_, Variable) and type_.symbol.definition.kind == "type":
            bindings = self.type_arguments_of(Instance(type_.symbol, arguments))
            if bindings:
                return self.normalize(substitute(self.type_of(type_.symbol), bindings))
            return self.type_of(type_.symbol)
        if isinstance(type_, Type) and not isinstance(type_.of, Instance):
            return type_.of
        return super().instance_of_type(type_, arguments)

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        name = head_name(type_)
        # The stubs' `lookalikes` module describes widely used containers of other crates, such as `BoxFuture`. They are
        # matched by name alone, whichever crate they come from.
        lookalikes = self.builtin("lookalikes")
        lookalike = self.find_member(lookalikes, name) if lookalikes and not type_.name.startswith("std::") else None
        # A `Result` without type arguments may be an unrelated type, so it is not replaced. The other lookalikes lack
        # type arguments only in a constructor call.
        if lookalike is not None and (arguments or name != "Result"):
            return self.instance_of_type(lookalike, arguments)
        return self.builtin_instance("Str") if name == "str" else External(type_.name, arguments)

    def evaluate_binding(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return make_binding(text, self.evaluate(unit, exprs[0]))

    def evaluate_derived(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a derive to the trait of the same name, which need not be in scope."""
        trait = self.instance_of_type(self.resolve_name(self.scope_of(unit, exprs[0]), text))
        return trait if trait_of(trait) else self.instance_of_type(self.builtin(text) or External(text))

    def evaluate_unify(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type that several expressions share. Each expression fills in parts that are still unknown."""
        type_: Value = UNKNOWN
        for expr in exprs:
            value = self.evaluate(unit, expr)
            is_from_later_use = unit.expressions[expr][0] == Op.LATER
            if is_from_later_use and is_unknown_type(type_) and not isinstance(value, Instance | Tuple):
                break
            type_ = fill_unknown(type_, value)
            if not contains_unknown(type_):
                break
        return limit_nesting(type_)

    # Paths.

    def evaluate_path(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.resolve_path(self.resolve_reference(unit, exprs[0]), text, self.scope_of(unit, exprs[1])) or UNKNOWN

    def evaluate_associated_call(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves `Name::function(first, ...)`. If `Name` is a trait, the argument or result type selects the impl."""
        owner = self.resolve_reference(unit, exprs[0])
        scope = self.scope_of(unit, exprs[1])
        member = self.resolve_path(owner, text, scope) or UNKNOWN
        trait = self.instance_of_type(owner) if isinstance(owner, Type | External) else UNKNOWN
        if isinstance(trait, External) and isinstance(member, ExternalMember):
            for expr in exprs[2:]:
                type_ = self.evaluate(unit, expr)
                if isinstance(type_, Instance):
                    method = self.resolve_qualified_path(type_, trait, text, scope)
                    if isinstance(method, Function):
                        return method
        if not isinstance(member, Function) or not isinstance(trait, Instance) or not trait_of(trait):
            return member
        symbol = member.symbols[0]
        inferred = TypeArguments()
        if self.parent(symbol) is not trait.symbol:
            return member  # The method is declared in an `impl dyn Trait`.
        first_parameter_type = next(
            (self.parameter_type(symbol, parameter) for parameter in self.parameters(Function((symbol,)), symbol)),
            UNKNOWN,
        )
        for declared, expr in ((first_parameter_type, exprs[2]), (self.type_of(symbol), exprs[3])):
            if trait.symbol in type_parameters_in(declared) and is_unknown_type(inferred.get(trait.symbol, UNKNOWN)):
                self.unify(declared, self.evaluate(unit, expr), inferred)
        return self.resolve_qualified_path(inferred.get(trait.symbol, UNKNOWN), trait, text, scope) or UNKNOWN

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.resolve_method(self.evaluate(unit, exprs[0]), text, self.scope_of(unit, exprs[1]))

    def evaluate_field(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.resolve_field(self.evaluate(unit, exprs[0]), text)

    def evaluate_macro_result(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of a macro invocation, if all the macro's rules agree on one."""
        macro = self.resolve_reference(unit, exprs[0])
        if not isinstance(macro, Function):
            return UNKNOWN
        if macro.symbols[0].definition.flags & keys.UNWRAPS and len(exprs) > 1:
            return self.evaluate_try(unit, exprs[1:], "")
        results = [result for result in options(self.type_of(macro.symbols[0])) if not is_unknown_type(result)]
        return common_type(results) if results else UNKNOWN

    def evaluate_unhygienic(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a name in a macro's body. Without `$crate`, the name may mean something else at a call site."""
        value = self.resolve_reference(unit, exprs[0])
        expression = unit.expressions[exprs[0]]
        while expression[0] == Op.SPECIAL and expression[1] in ("cfg_callee", "path", "associated_call", "unhygienic"):
            expression = unit.expressions[expression[2][0]]
        starts_at_crate = expression[0] == Op.SPECIAL and expression[1] == "path_root" and expression[3] == "crate"
        symbols = value.symbols if isinstance(value, Function) else ()
        is_external = isinstance(value, External | ExternalMember) or any(symbol.unit.external for symbol in symbols)
        return value if starts_at_crate or is_external else union((value, UNKNOWN))

    # Structs and variants.

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        value = self.resolve_reference(unit, exprs[0])
        target = value.of if isinstance(value, Type) else value
        if not isinstance(target, Instance | Variable):
            return UNKNOWN
        is_positional = target.symbol.definition.flags & keys.POSITIONAL
        if isinstance(target, Instance) and target.arguments:
            bindings = tuple(self.type_arguments_of(target).items())
        else:
            bindings = ()
        return Function((target.symbol,), bindings) if is_positional else Variable(target.symbol, bindings)

    def read_variable(self, variable: Variable) -> Value:
        definition = variable.symbol.definition
        if definition.flags & keys.VARIANT or definition.kind in CLASS_KINDS:
            return self.constructed_type(variable.symbol, dict(variable.bindings))
        value = super().read_variable(variable)
        if definition.kind == "field" and (parent := self.parent(variable.symbol)):
            parent_type = self.type_of(parent)
            unbound = set(type_parameters_in(parent_type)) - set(dict(variable.bindings))
            return substitute(value, dict.fromkeys(unbound, UNKNOWN)) if unbound else value
        return value

    def _constructor_target(self, constructor: Value) -> tuple[Symbol, TypeArguments] | None:
        """Returns the struct or variant that a pattern or a literal names, with its type arguments."""
        if isinstance(constructor, Function):
            return constructor.symbols[0], dict(constructor.bindings)
        if isinstance(constructor, Variable) and constructor.symbol.definition.flags & keys.VARIANT:
            return constructor.symbol, dict(constructor.bindings)
        instance = self.instance_of_type(constructor)
        if not isinstance(instance, Instance):
            return None
        return instance.symbol, self.type_arguments_of(instance) if instance.arguments else {}

    def evaluate_destructured_field(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a field in a struct or variant pattern. A field after `..` has a negative position."""
        constructor = self.resolve_reference(unit, exprs[1])
        target = self._constructor_target(constructor)
        if target is None:
            return ExternalMember() if isinstance(constructor, External | ExternalMember) else UNKNOWN
        symbol, bindings = target
        if text.startswith("-"):
            text = f"{len(symbol.definition.parameters) + int(keys.strip_suffix(text))}{keys.FIELD}"
        field = self.declared_member(symbol, text)
        if not isinstance(field, Variable):
            return UNKNOWN
        type_ = self.type_of(symbol)
        if isinstance(type_, Instance) and type_.arguments:
            matched = self.evaluate(unit, exprs[0])
            if matched == EXTERNAL or matched is NEVER:
                return matched
            if isinstance(matched, Instance) and matched.symbol is type_.symbol:
                bindings = {
                    parameter: fill_unknown(argument, bindings.get(parameter, UNKNOWN))
                    for parameter, argument in self.type_arguments_of(matched).items()
                }
        return replace(field, bindings=tuple(bindings.items()))

    def evaluate_struct_literal(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of a struct literal, inferring type arguments from the fields that `text` lists."""
        constructor = self.resolve_reference(unit, exprs[0])
        target = self._constructor_target(constructor)
        if target is None:
            return self.instance_of_type(constructor)
        symbol, bindings = target
        for key, expr in zip(text.split(), exprs[1:], strict=False):
            field = self.declared_member(symbol, key)
            declared = self.type_of(field.symbol) if isinstance(field, Variable) else UNKNOWN
            if any(contains_unknown(bindings.get(parameter, UNKNOWN)) for parameter in type_parameters_in(declared)):
                self.unify(declared, self.evaluate(unit, expr), bindings)
        return limit_nesting(self.constructed_type(symbol, bindings))

    def evaluate_inferred_receiver(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Infers a receiver's type arguments from a call such as `list.push(item)`."""
        receiver = self.evaluate(unit, unit.expressions[exprs[0]][2][0])
        if not isinstance(receiver, Instance) or trait_of(receiver):
            return UNKNOWN
        generic = self.self_instance(receiver.symbol)
        inferred = TypeArguments()
        method = self.resolve_method(generic, text, self.scope_of(unit, exprs[1]))
        arguments = self.arguments(unit, exprs[2])
        if not isinstance(method, Function) or len(method.symbols) > 1:
            return UNKNOWN
        for position, expected in enumerate(self.parameter_types(method, method.symbols[0])[: arguments.count]):
            self.unify(expected, arguments.value(position), inferred)
        return self.constructed_type(receiver.symbol, inferred)

    def evaluate_collected(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of `collect()`. An unknown element type, as in `Vec<_>`, is taken from the iterator."""
        target = self.evaluate(unit, exprs[0])
        if contains_unknown(target):
            return _collected_type(target, self.element_type(self.evaluate(unit, exprs[1])))
        return target

    # Edges.

    def aliased_target(self, variable: Variable) -> Value | None:
        return None

    def choose_declaration(self, declarations: Merged, kind: str) -> Value:
        return UNKNOWN

    def guess_kind(self, expression: Expression, name: str) -> int:
        is_method = expression[0] == Op.SPECIAL and expression[1] in ("method", "associated_call", "cfg_callee")
        return Guess.MEMBER if is_method else Guess.NONE

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for symbol in unit.symbols:
            kind = symbol.definition.kind
            if kind in ("struct", "enum"):
                derived = filter(None, map(trait_of, self.declared_bounds(symbol)))
                yield from [("implements", symbol, trait, None) for trait in derived]
            elif kind == keys.IMPL and (trait := trait_of(self.implemented_trait(symbol) or UNKNOWN)):
                yield from self._impl_edges(symbol, trait)

    def implicit_external_bases(self, unit: SourceUnit) -> Iterator[tuple[Symbol, External]]:
        for symbol in unit.symbols:
            kind = symbol.definition.kind
            if kind in ("struct", "enum"):
                yield from [(symbol, trait) for trait in self.declared_bounds(symbol) if isinstance(trait, External)]
            elif kind == keys.IMPL and isinstance(trait := self.implemented_trait(symbol), External):
                type_ = self._implementing_type(symbol)
                if type_ is not None:
                    yield type_, trait

    def _implementing_type(self, impl: Symbol) -> Symbol | None:
        """Returns the struct or enum that an impl is for, if the workspace defines it."""
        type_ = self.type_of(impl)
        if isinstance(type_, Instance) and not type_.symbol.unit.external and not is_abstract(type_):
            return type_.symbol
        return None

    def _impl_edges(self, impl: Symbol, trait: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        class_ = self._implementing_type(impl)
        if class_:
            yield "implements", class_, trait, None
        for key in self.member_names(impl):
            method, base = self.declared_member(impl, key), self.declared_member(trait, key)
            if isinstance(method, Function) and isinstance(base, Function):
                yield from [("overrides", symbol, base.symbols[0], class_) for symbol in method.symbols]


def _collected_type(target: Value, item: Value) -> Value:
    """Returns the type of a standard collection that is collected from items of the given type."""
    if (
        not isinstance(target, Instance)
        or not target.symbol.unit.external
        or not target.symbol.definition.type_parameters
    ):
        return target
    if head_name(target) in FALLIBLE_TYPES:
        inner = _collected_type(next(iter(target.arguments), UNKNOWN), next(iter(inner_values(item)), UNKNOWN))
        return replace(target, arguments=(inner, *target.arguments[1:]))
    parts = item.items if head_name(target).endswith("Map") and isinstance(item, Tuple) else (item,)
    return fill_unknown(target, replace(target, arguments=parts))
