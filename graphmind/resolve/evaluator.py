"""The resolver's top layer: evaluates expressions. A language subclasses it, and overrides only what differs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from graphmind.resolve.calls import NO_ARGUMENTS, Arguments, CallEvaluator, CallSiteArguments
from graphmind.resolve.names import DEREFERENCED_TYPES
from graphmind.resolve.project import Project
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Record,
    Signature,
    Super,
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    limit_nesting,
    merged,
    options,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, Expr, Flag, Op, Use

Expression = Sequence[Any]


class Evaluator(CallEvaluator):
    # Whether a bare name that nothing declares may still be a function of some other file.
    open_globals: ClassVar[bool] = False
    # Whether functions of one name in one class differ by their parameters.
    overloading: ClassVar[bool] = False

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        names = {code: name.lower() for name, code in vars(Op).items() if name.isupper()}
        self._steps: list[Callable[[SourceUnit, Expr, Expression], Value]] = [
            getattr(self, f"_{names[code]}") for code in range(len(names))
        ]

    def resolve_reference(self, unit: SourceUnit, expr: Expr) -> Value:
        scratch = self.memo.current.scratch
        value: Value | None = scratch.get(unit.offset + expr)
        if value is None:
            expression = unit.expressions[expr]
            value = scratch[unit.offset + expr] = self._steps[expression[0]](unit, expr, expression)
        return value

    def evaluate_all(self, unit: SourceUnit, exprs: Sequence[Expr]) -> tuple[Value, ...]:
        return tuple([limit_nesting(self.evaluate(unit, expr)) for expr in exprs]) if exprs else ()

    def arguments(self, unit: SourceUnit, expr: Expr) -> Arguments:
        return CallSiteArguments(self, unit, expr) if expr else NO_ARGUMENTS

    # What a language may refine.

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        """A value of the type that `type_` names."""
        match type_:
            case Type():
                return self.apply_type_arguments(type_.of, arguments) if arguments else type_.of
            case Variable() if type_.symbol.definition.kind == ALIAS and type_.symbol.definition.type_parameters:
                bound = self.type_arguments_of(Instance(type_.symbol, arguments))
                return substitute(self.type_of(type_.symbol), {**dict(type_.bindings), **bound})
            case Variable():
                return self.instance_of_type(self.dereference(type_), arguments)
            case External():
                return self.external_instance(type_, arguments)
            case ExternalMember():
                return External("", arguments)
            case Union():
                return union([self.instance_of_type(option, arguments) for option in type_.options])
            case Tuple():
                return union([self.instance_of_type(item) for item in type_.items])
            case Merged():
                # A type and a value may share a name.
                types = [part for part in type_.parts if denotes_type(part)]
                return merged([self.instance_of_type(part, arguments) for part in types])
        return type_ if type_ is NULL or type_ is NEVER else UNKNOWN

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        return External(type_.name, arguments)

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        if isinstance(generic, Instance | External) and not generic.arguments:
            return replace(generic, arguments=arguments)
        return substitute(generic, dict(zip(type_parameters_in(generic), arguments, strict=False)))

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        return self.element_type(container)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, Tuple):
            return container.items[position] if position < len(container.items) else UNKNOWN
        return self.element_type(container)

    def element_type(self, iterable: Value) -> Value:
        """What a loop over the value gives."""
        return self.type_argument_as(iterable, "Iterable") or UNKNOWN

    def awaited(self, value: Value) -> Value:
        return value

    def type_argument_as(self, value: Value, builtin: str, position: int = 0) -> Value | None:
        """A type argument of the value seen as a standard-library class, or None if it is no such thing."""
        class_ = self.builtin_instance(builtin)
        seen = self.as_ancestor(value, class_.symbol) if isinstance(class_, Instance) else None
        return seen and (seen.arguments[position] if position < len(seen.arguments) else UNKNOWN)

    def narrow(self, value: Value, tested: Value) -> Value:
        kept = [option for option in options(value) if self.is_subtype(option, tested)]
        if kept and any(it is UNKNOWN or (it not in kept and self.is_subtype(tested, it)) for it in options(value)):
            kept.append(tested)
        if not kept and isinstance(tested, Instance) and tested.symbol.unit.external and isinstance(value, Instance):
            return Merged((value, tested))
        return union(kept) if kept else tested

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """A variable with a declared type, just after an assignment."""
        return declared

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        """The methods of the class's ancestors that this one takes the place of."""
        for ancestor in self.ancestors(class_)[1:]:
            found = self.own_member(class_, ancestor, key)
            for symbol in found.symbols if isinstance(found, Function) else ():
                assert isinstance(found, Function)
                if not self.overloading or self.same_parameters(method, found, symbol):
                    yield symbol
            if isinstance(found, Variable) and not self.overloading:
                yield found.symbol

    def same_parameters(self, method: Symbol, inherited: Function, symbol: Symbol) -> bool:
        if (symbol.definition.flags | method.definition.flags) & (Flag.STATIC | Flag.PRIVATE):
            return False
        ours, theirs = (
            self.parameter_types(Function((method,), (), inherited.receiver), method),
            self.parameter_types(inherited, symbol),
        )
        return len(ours) == len(theirs) and all(map(_same_type, ours, theirs))

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        """Edges that no name in the file spells out: (kind, source, target, the class in which an override holds)."""
        for class_ in unit.symbols:
            if class_.definition.kind in CLASS_KINDS and class_.definition.bases:
                yield from self._overrides(class_)

    def implicit_external_bases(self, unit: SourceUnit) -> Iterable[tuple[Symbol, External]]:
        """Return each class with an interface that no stub describes, where its declaration does not list that."""
        return ()

    def _overrides(self, class_: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        # With several bases, a method of one can take the place of another's, as a mixin's does.
        holders = [class_]
        if len(class_.definition.bases) > 1:
            holders += [each.symbol for each in self.ancestors(class_)[1:-1] if isinstance(each, Instance)]
        seen = {self.constructor_name}
        for holder in holders:
            keys = [key for key in self.member_names(holder) if key not in seen and not holder.unit.external]
            seen.update(keys)
            for key in self.possibly_overriding_keys(class_, holder, keys):
                found = self.declared_member(holder, key)
                methods = found.symbols if isinstance(found, Function) else ()
                if isinstance(found, Variable) and found.symbol.definition.kind == "property":
                    methods = (found.symbol,)
                for method in methods:
                    for base in self.overridden_methods(method, class_, key):
                        owner = self.parent(base)
                        if holder is class_ or not (owner and self.as_ancestor(Instance(holder), owner)):
                            yield "overrides", method, base, class_

    def possibly_overriding_keys(self, class_: Symbol, holder: Symbol, keys: list[str]) -> list[str]:
        """Those of a holder's member keys that it may override within the class. Leaving some out only saves time."""
        return keys

    def aliased_target(self, variable: Variable) -> Value | None:
        """What a call of a variable is a call of, if not of the variable itself."""
        definition = variable.symbol.definition
        if definition.type and definition.kind != ALIAS:
            return None
        value = self.dereference(variable)
        named = all(
            isinstance(it, Function) or (isinstance(it, Type) and it.of is not UNKNOWN) for it in options(value)
        )
        return value if named else None

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        """The kind of a use's edges, where syntax alone cannot tell: a conversion is written like a call."""
        return use.kind

    def are_targets_certain(self, unit: SourceUnit, use: Use, symbols: Sequence[Symbol]) -> bool:
        """Whether several targets all follow from the types, as a method's do on a receiver declared as a union."""
        return False

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        """Definitions that stand in this one's place in other builds."""
        return ()

    def module_call_target(self, module: Module) -> Value | None:
        """What runs when a module itself is called."""
        return None

    def choose_declaration(self, namesakes: Merged, kind: str) -> Value:
        """Which of the declarations that share a name a use of this kind is about."""
        values = [part for part in namesakes.parts if isinstance(part, Function | Variable) and not denotes_type(part)]
        return values[0] if values and kind == "calls" else namesakes.parts[0]

    def guess_kind(self, expression: Expression, name: str) -> int:
        """Which same-named definitions an unsettled use may mean. A local variable means none of them."""
        if expression[0] == Op.MEMBER and expression[2].rstrip("()") == name:
            return Guess.MEMBER
        return Guess.FREE if expression[0] == Op.NAME and self.open_globals else Guess.NONE

    # One step for each operation.

    def _unknown(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return UNKNOWN

    def _null(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return NULL

    def _external(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return EXTERNAL

    def _definition(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.symbol_value(self.symbol(unit, it[1]))

    def _held(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        held = self.evaluate(unit, it[2])
        return Variable(self.symbol(unit, it[1]), (), None if held is NULL else held)

    def _name(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.memoize(unit.offset + expr, lambda: self.resolve_name(self.symbol(unit, it[1]), it[2]), NEVER)

    def _builtin(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.builtin(it[1]) or External(it[1])

    def _import(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.memoize(unit.offset + expr, lambda: self.import_module(unit, it[1]), UNKNOWN)

    def _member(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        owner = self.resolve_reference(unit, it[1])
        return self.member(owner if type(owner) in DEREFERENCED_TYPES else self.dereference(owner), it[2])

    def _call(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        callee = self.evaluate(unit, it[1])
        return UNKNOWN if callee is UNKNOWN else self.call(callee, self.arguments(unit, it[2]))

    _arguments = _unknown

    def _instance(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.instance_of_type(self.resolve_reference(unit, it[1]), self.evaluate_all(unit, it[2]))

    def _type(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        value = self.evaluate(unit, it[1])
        return UNKNOWN if value is UNKNOWN else Type(limit_nesting(value))

    def _self(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return TypeParameter(self.symbol(unit, it[1]))

    def _super(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return Super(self.symbol(unit, it[1]))

    def _union(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return union([self.resolve_reference(unit, each) for each in it[1]])

    def _merged(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return merged([self.resolve_reference(unit, each) for each in it[1]])

    def _tuple(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return Tuple(self.evaluate_all(unit, it[1]))

    def _record(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return Record(unit, expr, closed=not it[1])

    def _signature(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return Signature(self.evaluate_all(unit, it[1]), limit_nesting(self.evaluate(unit, it[2])))

    def _index(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        arguments = self.arguments(unit, it[2])
        return self.map_options(unit, it[1], lambda container: self.subscript(container, arguments))

    def _item(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.map_options(unit, it[1], lambda container: self.unpacked_item(container, it[2]))

    def _element(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.map_options(unit, it[1], self.element_type)

    def _await(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.map_options(unit, it[1], self.awaited)

    def map_options(self, unit: SourceUnit, expr: Expr, step: Callable[[Value], Value]) -> Value:
        value = self.evaluate(unit, expr)
        return value if value is UNKNOWN or value is NEVER else union([step(option) for option in options(value)])

    def _expected(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.expected_argument_type(self.evaluate(unit, it[1]), self.arguments(unit, it[2]), it[3], it[4])

    def _input(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        signature = self.signature_of(self.evaluate(unit, it[1]))
        return signature.inputs[it[2]] if signature and it[2] < len(signature.inputs) else UNKNOWN

    def _output(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        signature = self.signature_of(self.evaluate(unit, it[1]))
        return signature.result if signature else UNKNOWN

    def _narrow(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        value, tested = self.evaluate(unit, it[1]), self.evaluate(unit, it[2])
        return value if tested is NEVER or tested is UNKNOWN else self.narrow(value, tested)

    def _exclude(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        value, tested = self.evaluate(unit, it[1]), self.evaluate(unit, it[2])
        return union([option for option in options(value) if not self.is_subtype(option, tested)] or [value])

    def _assigned(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.value_after_assignment(self.evaluate(unit, it[1]), self.evaluate(unit, it[2]))

    def _later(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        return self.memoize(unit.offset + expr, lambda: self.resolve_reference(unit, it[1]), NEVER)

    def _special(self, unit: SourceUnit, expr: Expr, it: Expression) -> Value:
        rule: Callable[[SourceUnit, Sequence[Expr], str], Value] = getattr(self, f"evaluate_{it[1]}")
        return rule(unit, it[2], it[3])


def denotes_type(value: Value) -> bool:
    return isinstance(value, Type) or (isinstance(value, Variable) and value.symbol.definition.kind == ALIAS)


def _same_type(first: Value, second: Value) -> bool:
    """Equal as far as overriding goes: type arguments aside, and giving the unknown the benefit of the doubt."""
    if isinstance(first, Instance) and isinstance(second, Instance):
        return first.symbol is second.symbol
    if isinstance(first, External) and isinstance(second, External):
        return first.name == second.name
    vague = (
        first is UNKNOWN or isinstance(first, TypeParameter),
        second is UNKNOWN or isinstance(second, TypeParameter),
    )
    return any(vague) or type(first) is type(second)
