"""The values of Rust's expressions, and the edges that its impls make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphmind.languages.rust.resolve.inference import Inference, common_type
from graphmind.languages.rust.resolve.shapes import (
    PRIMITIVES,
    binding,
    filled,
    has_holes,
    head,
    is_abstract,
    is_vague,
    trait_of,
)
from graphmind.languages.rust.syntax import keys
from graphmind.resolve.calls import Arguments, TypeArguments
from graphmind.resolve.candidates import (
    memoize_if_many,
)
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import is_fully_external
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

_FALLIBLE = ("Option", "Result")


class Rules(Inference):
    statically_typed = True
    overloading = True

    # Types.

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        if isinstance(type_, Package):
            # A primitive type shares its name with a module of the standard library.
            return self.external_instance(External(type_.name.rpartition(":")[2]), ())
        if isinstance(type_, Variable) and type_.symbol.definition.kind == "type":
            bound = self.type_arguments_of(Instance(type_.symbol, arguments))
            return self.normal(substitute(self.type_of(type_.symbol), bound)) if bound else self.type_of(type_.symbol)
        if isinstance(type_, Type) and not isinstance(type_.of, Instance):
            return type_.of
        return super().instance_of_type(type_, arguments)

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        name = head(type_)
        # Other crates' versions of these keep the methods that matter here.
        lookalikes = self.builtin("lookalikes")
        found = self.find_member(lookalikes, name) if lookalikes and not type_.name.startswith("std::") else None
        # Without arguments, a `Result` may be anything, while the others are being named for a constructor.
        if found is not None and (arguments or name != "Result"):
            return self.instance_of_type(found, arguments)
        return self.builtin_instance("Str") if name == "str" else External(type_.name, arguments)

    def evaluate_binding(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return binding(text, self.evaluate(unit, exprs[0]))

    def evaluate_derived(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A derive macro is named after its trait, which need not be in scope."""
        found = self.instance_of_type(self.resolve_name(self.scope_of(unit, exprs[0]), text))
        return found if trait_of(found) else self.instance_of_type(self.builtin(text) or External(text))

    def evaluate_either(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        found: Value = UNKNOWN
        for expr in exprs:
            value = self.evaluate(unit, expr)
            if unit.expressions[expr][0] == Op.LATER and is_vague(found) and not isinstance(value, Instance | Tuple):
                break
            found = filled(found, value)
            if not has_holes(found):
                break
        return limit_nesting(found)

    # Paths.

    def evaluate_path(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.select(self.resolve_reference(unit, exprs[0]), text, self.scope_of(unit, exprs[1])) or UNKNOWN

    def evaluate_through(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """`Name::function(first, ...)`, where the name may be that of a trait."""
        owner, scope = self.resolve_reference(unit, exprs[0]), self.scope_of(unit, exprs[1])
        found = self.select(owner, text, scope) or UNKNOWN
        trait = self.instance_of_type(owner) if isinstance(owner, Type | External) else UNKNOWN
        if isinstance(trait, External) and isinstance(found, ExternalMember):
            for expr in exprs[2:]:
                type_ = self.evaluate(unit, expr)
                if isinstance(type_, Instance) and isinstance(
                    it := self.qualified(type_, trait, text, scope), Function
                ):
                    return it
        if not isinstance(found, Function) or not isinstance(trait, Instance) or not trait_of(trait):
            return found
        symbol, inferred = found.symbols[0], TypeArguments()
        if self.parent(symbol) is not trait.symbol:
            return found  # It is declared in an `impl dyn Trait`.
        first = next((self.parameter_type(symbol, it) for it in self.parameters(Function((symbol,)), symbol)), UNKNOWN)
        for declared, expr in ((first, exprs[2]), (self.type_of(symbol), exprs[3])):
            if trait.symbol in type_parameters_in(declared) and is_vague(inferred.get(trait.symbol, UNKNOWN)):
                self.unify(declared, self.evaluate(unit, expr), inferred)
        return self.qualified(inferred.get(trait.symbol, UNKNOWN), trait, text, scope) or UNKNOWN

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.method(self.evaluate(unit, exprs[0]), text, self.scope_of(unit, exprs[1]))

    def evaluate_field(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.field(self.evaluate(unit, exprs[0]), text)

    def evaluate_expanded(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """The value of a macro, where its rules agree on one."""
        macro = self.resolve_reference(unit, exprs[0])
        if not isinstance(macro, Function):
            return UNKNOWN
        if macro.symbols[0].definition.flags & keys.UNWRAPS and len(exprs) > 1:
            return self.evaluate_tried(unit, exprs[1:], "")
        results = [each for each in options(self.type_of(macro.symbols[0])) if not is_vague(each)]
        return common_type(results) if results else UNKNOWN

    def evaluate_unhygienic(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A name in a macro's body means what it does where the macro is used, unless it starts with `$crate`."""
        found, it = self.resolve_reference(unit, exprs[0]), unit.expressions[exprs[0]]
        while it[0] == Op.SPECIAL and it[1] in ("under", "path", "through", "unhygienic"):
            it = unit.expressions[it[2][0]]
        anchored = it[0] == Op.SPECIAL and it[1] == "anchor" and it[3] == "crate"
        symbols = found.symbols if isinstance(found, Function) else ()
        outside = isinstance(found, External | ExternalMember) or any(each.unit.external for each in symbols)
        return found if anchored or outside else union((found, UNKNOWN))

    # Structs and variants.

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        found = self.resolve_reference(unit, exprs[0])
        made = found.of if isinstance(found, Type) else found
        if not isinstance(made, Instance | Variable):
            return UNKNOWN
        positional = made.symbol.definition.flags & keys.POSITIONAL
        bindings = tuple(self.type_arguments_of(made).items()) if isinstance(made, Instance) and made.arguments else ()
        return Function((made.symbol,), bindings) if positional else Variable(made.symbol, bindings)

    def read_variable(self, variable: Variable) -> Value:
        definition = variable.symbol.definition
        if definition.flags & keys.VARIANT or definition.kind in CLASS_KINDS:
            return self.without_parameters(variable.symbol, dict(variable.bindings))
        value = super().read_variable(variable)
        if definition.kind == "field" and (parent := self.parent(variable.symbol)):
            made = self.type_of(parent)
            unbound = set(type_parameters_in(made)) - set(dict(variable.bindings))
            return substitute(value, dict.fromkeys(unbound, UNKNOWN)) if unbound else value
        return value

    def _built_by(self, constructor: Value) -> tuple[Symbol, TypeArguments] | None:
        """The struct or variant that a pattern or literal names."""
        if isinstance(constructor, Function):
            return constructor.symbols[0], dict(constructor.bindings)
        if isinstance(constructor, Variable) and constructor.symbol.definition.flags & keys.VARIANT:
            return constructor.symbol, dict(constructor.bindings)
        made = self.instance_of_type(constructor)
        return (
            (made.symbol, self.type_arguments_of(made) if made.arguments else {})
            if isinstance(made, Instance)
            else None
        )

    def evaluate_part(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        constructor = self.resolve_reference(unit, exprs[1])
        built = self._built_by(constructor)
        if built is None:
            return ExternalMember() if isinstance(constructor, External | ExternalMember) else UNKNOWN
        symbol, bound = built
        if text.startswith("-"):
            text = f"{len(symbol.definition.parameters) + int(keys.bare(text))}{keys.FIELD}"
        field = self.declared_member(symbol, text)
        if not isinstance(field, Variable):
            return UNKNOWN
        made = self.type_of(symbol)
        if isinstance(made, Instance) and made.arguments:
            whole = self.evaluate(unit, exprs[0])
            if whole == EXTERNAL or whole is NEVER:
                return whole
            if isinstance(whole, Instance) and whole.symbol is made.symbol:
                bound = {
                    each: filled(it, bound.get(each, UNKNOWN)) for each, it in self.type_arguments_of(whole).items()
                }
        return replace(field, bindings=tuple(bound.items()))

    def evaluate_literal(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        constructor = self.resolve_reference(unit, exprs[0])
        built = self._built_by(constructor)
        if built is None:
            return self.instance_of_type(constructor)
        symbol, bound = built
        for key, expr in zip(text.split(), exprs[1:], strict=False):
            field = self.declared_member(symbol, key)
            declared = self.type_of(field.symbol) if isinstance(field, Variable) else UNKNOWN
            if any(has_holes(bound.get(each, UNKNOWN)) for each in type_parameters_in(declared)):
                self.unify(declared, self.evaluate(unit, expr), bound)
        return limit_nesting(self.without_parameters(symbol, bound))

    def evaluate_taught(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """What a call such as `list.push(item)` shows of its receiver's type."""
        first = self.evaluate(unit, unit.expressions[exprs[0]][2][0])
        if not isinstance(first, Instance) or trait_of(first):
            return UNKNOWN
        own, inferred = self.own_instance(first.symbol), TypeArguments()
        method, arguments = self.method(own, text, self.scope_of(unit, exprs[1])), self.arguments(unit, exprs[2])
        if not isinstance(method, Function) or len(method.symbols) > 1:
            return UNKNOWN
        for position, wanted in enumerate(self.parameter_types(method, method.symbols[0])[: arguments.count]):
            self.unify(wanted, arguments.value(position), inferred)
        return self.without_parameters(first.symbol, inferred)

    def evaluate_collected(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        target = self.evaluate(unit, exprs[0])
        return _gathered(target, self.element_type(self.evaluate(unit, exprs[1]))) if has_holes(target) else target

    # Operators.

    def evaluate_tried(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        value = self.evaluate(unit, exprs[0])
        if head(value) in (*_FALLIBLE, "Poll"):
            return next(iter(inner_values(value)), UNKNOWN)
        return value if value is NEVER or value == EXTERNAL else UNKNOWN

    def evaluate_star(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A first `*` may only undo a reference, which is not followed. A smart pointer is seldom behind one."""
        value = self.evaluate(unit, exprs[0])
        if isinstance(value, Instance) and value.symbol.unit.external:
            if head(value) == "Pointer":
                return next(iter(value.arguments), UNKNOWN)
            if head(value) in ("String", "Vec", "Array", "PathBuf") and not text:
                return value
        elif not text or is_vague(value):
            return value
        return self.dereferenced(value) or value

    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        left = self.evaluate(unit, exprs[0])
        if is_vague(left):
            return left if left is NEVER else UNKNOWN
        others = self.evaluate_all(unit, exprs[1:])
        if head(left) in PRIMITIVES and all(is_vague(it) or head(it) in PRIMITIVES for it in others):
            return left if text in ("shl", "shr") or not others else filled(left, others[0])
        result = self._overloaded(left, text, Arguments(others))
        return result or (left if is_fully_external(left) and text != "sub" else UNKNOWN)

    def _overloaded(self, owner: Value, name: str, arguments: Arguments) -> Value | None:
        """The result of the trait method that an operator stands for."""
        offers = self.offers(owner, name + keys.VALUE)

        def from_traits() -> Value:
            return self.merge_declarations([offer.member for offer in offers if offer.trait])

        found = memoize_if_many(self.project, ("operator", owner, name), len(offers), from_traits)
        return self.call(replace(found, receiver=owner), arguments) if isinstance(found, Function) else None

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        for step in self.derefs(container):
            if is_vague(step):
                return step
            if head(step) in ("Slice", "Str") and isinstance(step, Instance) and step.symbol.unit.external:
                return step if _is_ranged(arguments) or head(step) == "Str" else next(iter(step.arguments), UNKNOWN)
            if found := self._overloaded(step, "index", arguments):
                return found
        return UNKNOWN

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        receiver = function.receiver or UNKNOWN
        if symbol.definition.name.startswith("get") and head(receiver) == "Slice" and _is_ranged(arguments):
            # Given a range, these give a slice in the place of an item.
            function = replace(function, bindings=tuple([(each, receiver) for each, _ in function.bindings]))
        return super().call_result(function, symbol, arguments)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, Tuple) and -len(container.items) <= position < len(container.items):
            return container.items[position]
        return container if container == EXTERNAL else UNKNOWN

    def element_type(self, iterable: Value) -> Value:
        return self._through_derefs(iterable, "Item")

    def awaited(self, value: Value) -> Value:
        return self._through_derefs(value, "Output")

    def _through_derefs(self, value: Value, name: str) -> Value:
        if value == EXTERNAL:
            return value
        return next(filter(None, (self.associated_type(step, name) for step in self.derefs(value))), UNKNOWN)

    # Edges.

    def aliased_target(self, variable: Variable) -> Value | None:
        return None

    def choose_declaration(self, namesakes: Merged, kind: str) -> Value:
        return UNKNOWN

    def guess_kind(self, expression: Expression, name: str) -> int:
        member = expression[0] == Op.SPECIAL and expression[1] in ("method", "through", "under")
        return Guess.MEMBER if member else Guess.NONE

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for symbol in unit.symbols:
            kind = symbol.definition.kind
            if kind in ("struct", "enum"):
                derived = filter(None, map(trait_of, self.written_bounds(symbol)))
                yield from [("implements", symbol, trait, None) for trait in derived]
            elif kind == keys.IMPL and (trait := trait_of(self.implemented(symbol) or UNKNOWN)):
                yield from self._impl_relations(symbol, trait)

    def _impl_relations(self, impl: Symbol, trait: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        type_ = self.type_of(impl)
        ours = isinstance(type_, Instance) and not type_.symbol.unit.external and not is_abstract(type_)
        class_ = type_.symbol if ours and isinstance(type_, Instance) else None
        if class_:
            yield "implements", class_, trait, None
        for key in self.member_names(impl):
            method, base = self.declared_member(impl, key), self.declared_member(trait, key)
            if isinstance(method, Function) and isinstance(base, Function):
                yield from [("overrides", each, base.symbols[0], class_) for each in method.symbols]


def _is_ranged(arguments: Arguments) -> bool:
    return arguments.count == 1 and head(arguments.value(0)).startswith("Range")


def _gathered(target: Value, item: Value) -> Value:
    """A standard collection, as it is when made of these items."""
    if (
        not isinstance(target, Instance)
        or not target.symbol.unit.external
        or not target.symbol.definition.type_parameters
    ):
        return target
    if head(target) in _FALLIBLE:
        inner = _gathered(next(iter(target.arguments), UNKNOWN), next(iter(inner_values(item)), UNKNOWN))
        return replace(target, arguments=(inner, *target.arguments[1:]))
    parts = item.items if head(target).endswith("Map") and isinstance(item, Tuple) else (item,)
    return filled(target, replace(target, arguments=parts))
