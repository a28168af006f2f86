"""Evaluates the expressions that were extracted from a file (its facts), with one method for each `Op`.

The result is an abstract value, such as "an instance of `Cart`" (see values.py). No code is run. A language's `Rules`
class extends `Evaluator`, and overrides only what differs in that language.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from graphmind.resolve.calls import NO_ARGUMENTS, Arguments, CallSiteArguments
from graphmind.resolve.inference import InferenceEvaluator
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


class Evaluator(InferenceEvaluator):
    # If true, a bare name that nothing declares may still be a function of some other file.
    has_cross_file_globals: ClassVar[bool] = False
    # If true, a class can have several functions of one name that differ by their parameters.
    overloading: ClassVar[bool] = False

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        names = {code: name.lower() for name, code in vars(Op).items() if name.isupper()}
        self._handlers: list[Callable[[SourceUnit, Expr, Expression], Value]] = [
            getattr(self, f"_{names[code]}") for code in range(len(names))
        ]

    def resolve_reference(self, unit: SourceUnit, expr: Expr) -> Value:
        scratch = self.memo.current.scratch
        value: Value | None = scratch.get(unit.offset + expr)
        if value is None:
            expression = unit.expressions[expr]
            value = scratch[unit.offset + expr] = self._handlers[expression[0]](unit, expr, expression)
        return value

    def evaluate_all(self, unit: SourceUnit, exprs: Sequence[Expr]) -> tuple[Value, ...]:
        return tuple([limit_nesting(self.evaluate(unit, expr)) for expr in exprs]) if exprs else ()

    def arguments(self, unit: SourceUnit, expr: Expr) -> Arguments:
        return CallSiteArguments(self, unit, expr) if expr else NO_ARGUMENTS

    # A language may override the methods below.

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        """Return an instance of the type that `type_` names, with `arguments` as its type arguments."""
        match type_:
            case Type():
                return self.apply_type_arguments(type_.of, arguments) if arguments else type_.of
            case Variable() if type_.symbol.definition.kind == ALIAS and type_.symbol.definition.type_parameters:
                bindings = self.type_arguments_of(Instance(type_.symbol, arguments))
                return substitute(self.type_of(type_.symbol), {**dict(type_.bindings), **bindings})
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
                # A type and a value may share a name, and only the type is meant here.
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
        """Return the value of `container[arguments]`."""
        return self.element_type(container)

    def unpacked_item(self, container: Value, position: int) -> Value:
        """Return the item at a position of a value that is destructured."""
        if isinstance(container, Tuple):
            return container.items[position] if position < len(container.items) else UNKNOWN
        return self.element_type(container)

    def element_type(self, iterable: Value) -> Value:
        """Return the type of the items that a loop over the value gets."""
        return self.type_argument_as(iterable, "Iterable") or UNKNOWN

    def awaited(self, value: Value) -> Value:
        return value

    def type_argument_as(self, value: Value, builtin: str, position: int = 0) -> Value | None:
        """Return the type argument that a value has when it is viewed as the standard-library class `builtin`.

        For example, a `list[str]` viewed as `Iterable` gives `str`. Return None if the value is not of that class.
        """
        class_ = self.builtin_instance(builtin)
        upcast = self.as_ancestor(value, class_.symbol) if isinstance(class_, Instance) else None
        if upcast is None:
            return None
        return upcast.arguments[position] if position < len(upcast.arguments) else UNKNOWN

    def narrow(self, value: Value, tested: Value) -> Value:
        """Return what a value can be after a test has shown that it is of the type `tested`."""
        matching = [option for option in options(value) if self.is_subtype(option, tested)]
        if matching and any(
            option is UNKNOWN or (option not in matching and self.is_subtype(tested, option))
            for option in options(value)
        ):
            matching.append(tested)
        if (
            not matching
            and isinstance(tested, Instance)
            and tested.symbol.unit.external
            and isinstance(value, Instance)
        ):
            return Merged((value, tested))
        return union(matching) if matching else tested

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """Return the value of a variable with a declared type, just after `value` is assigned to it."""
        return declared

    def overridden_methods(self, method: Symbol, class_: Symbol, key: str) -> Iterator[Symbol]:
        """Yield the members of the class's ancestors that a method overrides."""
        for ancestor in self.ancestors(class_)[1:]:
            inherited = self.own_member(class_, ancestor, key)
            if isinstance(inherited, Function):
                for symbol in inherited.symbols:
                    if not self.overloading or self.same_parameters(method, inherited, symbol):
                        yield symbol
            elif isinstance(inherited, Variable) and not self.overloading:
                yield inherited.symbol

    def same_parameters(self, method: Symbol, inherited: Function, symbol: Symbol) -> bool:
        """Say whether `method` has the same parameter types as `symbol`, which is one overload of `inherited`."""
        if (symbol.definition.flags | method.definition.flags) & (Flag.STATIC | Flag.PRIVATE):
            return False
        own_types, inherited_types = (
            self.parameter_types(Function((method,), (), inherited.receiver), method),
            self.parameter_types(inherited, symbol),
        )
        return len(own_types) == len(inherited_types) and all(map(_same_type, own_types, inherited_types))

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        """Yield the edges that no name in the file spells out, such as overrides.

        Each edge is (kind, source, target, class). The class is set only for an override, and says where it applies.
        """
        for class_ in unit.symbols:
            if class_.definition.kind in CLASS_KINDS and class_.definition.bases:
                yield from self._overrides(class_)

    def implicit_external_bases(self, unit: SourceUnit) -> Iterable[tuple[Symbol, External]]:
        """Return (class, interface) for each external interface that a class implements outside its declaration.

        Rust's `impl Trait for Type` is an example. An interface is left out if one of graphmind's bundled
        standard-library files declares it.
        """
        return ()

    def _overrides(self, class_: Symbol) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        # In a class with several bases, a method of one base can override a method of another, as a mixin does.
        declarers = [class_]
        if len(class_.definition.bases) > 1:
            declarers += [
                ancestor.symbol for ancestor in self.ancestors(class_)[1:-1] if isinstance(ancestor, Instance)
            ]
        seen = {self.constructor_name}
        for declarer in declarers:
            keys = [key for key in self.member_names(declarer) if key not in seen and not declarer.unit.external]
            seen.update(keys)
            for key in self.possibly_overriding_keys(class_, declarer, keys):
                member = self.declared_member(declarer, key)
                methods = member.symbols if isinstance(member, Function) else ()
                if isinstance(member, Variable) and member.symbol.definition.kind == "property":
                    methods = (member.symbol,)
                for method in methods:
                    for base in self.overridden_methods(method, class_, key):
                        owner = self.parent(base)
                        if declarer is class_ or not (owner and self.as_ancestor(Instance(declarer), owner)):
                            yield "overrides", method, base, class_

    def possibly_overriding_keys(self, class_: Symbol, declarer: Symbol, keys: list[str]) -> list[str]:
        """Return the member names among `keys` under which `declarer` may override a member that `class_` inherits.

        `declarer` is `class_` or one of its ancestors. A language filters the names only to save time.
        """
        return keys

    def aliased_target(self, variable: Variable) -> Value | None:
        """Return the function or class that a variable is an alias of, or None if it is not an alias."""
        definition = variable.symbol.definition
        if definition.type and definition.kind != ALIAS:
            return None
        value = self.dereference(variable)
        is_alias = all(
            isinstance(option, Function) or (isinstance(option, Type) and option.of is not UNKNOWN)
            for option in options(value)
        )
        return value if is_alias else None

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        """Return the kind of a use's edges. Syntax alone cannot always tell: a conversion is written like a call."""
        return use.kind

    def are_targets_certain(self, unit: SourceUnit, use: Use, symbols: Sequence[Symbol]) -> bool:
        """Say whether a use's several targets are all certain, as they are when the receiver is a declared union."""
        return False

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        """Return the definitions that replace this one in other builds, such as on another platform."""
        return ()

    def module_call_target(self, module: Module) -> Value | None:
        """Return what runs when a module itself is called."""
        return None

    def choose_declaration(self, declarations: Merged, kind: str) -> Value:
        """Choose which of several declarations with one name a use of this kind refers to."""
        values = [
            part for part in declarations.parts if isinstance(part, Function | Variable) and not denotes_type(part)
        ]
        return values[0] if values and kind == "calls" else declarations.parts[0]

    def guess_kind(self, expression: Expression, name: str) -> int:
        """Return the `Guess` for an unresolved use, which says what kinds of same-named definition it may mean."""
        if expression[0] == Op.MEMBER and expression[2].rstrip("()") == name:
            return Guess.MEMBER
        return Guess.FREE if expression[0] == Op.NAME and self.has_cross_file_globals else Guess.NONE

    # Each method below evaluates the `Op` that it is named after. syntax/facts.py lists the operands.

    def _unknown(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return UNKNOWN

    def _null(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return NULL

    def _external(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return EXTERNAL

    def _definition(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.symbol_value(self.symbol(unit, expression[1]))

    def _held(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        held = self.evaluate(unit, expression[2])
        return Variable(self.symbol(unit, expression[1]), (), None if held is NULL else held)

    def _name(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.memoize(
            unit.offset + expr, lambda: self.resolve_name(self.symbol(unit, expression[1]), expression[2]), NEVER
        )

    def _builtin(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.builtin(expression[1]) or External(expression[1])

    def _import(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.memoize(unit.offset + expr, lambda: self.import_module(unit, expression[1]), UNKNOWN)

    def _member(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        owner = self.resolve_reference(unit, expression[1])
        return self.member(owner if type(owner) in DEREFERENCED_TYPES else self.dereference(owner), expression[2])

    def _call(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        callee = self.evaluate(unit, expression[1])
        return UNKNOWN if callee is UNKNOWN else self.call(callee, self.arguments(unit, expression[2]))

    _arguments = _unknown

    def _instance(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.instance_of_type(
            self.resolve_reference(unit, expression[1]), self.evaluate_all(unit, expression[2])
        )

    def _type(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        value = self.evaluate(unit, expression[1])
        return UNKNOWN if value is UNKNOWN else Type(limit_nesting(value))

    def _self(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return TypeParameter(self.symbol(unit, expression[1]))

    def _super(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return Super(self.symbol(unit, expression[1]))

    def _union(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return union([self.resolve_reference(unit, operand) for operand in expression[1]])

    def _merged(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return merged([self.resolve_reference(unit, operand) for operand in expression[1]])

    def _tuple(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return Tuple(self.evaluate_all(unit, expression[1]))

    def _record(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return Record(unit, expr, closed=not expression[1])

    def _signature(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return Signature(self.evaluate_all(unit, expression[1]), limit_nesting(self.evaluate(unit, expression[2])))

    def _index(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        arguments = self.arguments(unit, expression[2])
        return self.map_options(unit, expression[1], lambda container: self.subscript(container, arguments))

    def _item(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.map_options(unit, expression[1], lambda container: self.unpacked_item(container, expression[2]))

    def _element(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.map_options(unit, expression[1], self.element_type)

    def _await(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.map_options(unit, expression[1], self.awaited)

    def map_options(self, unit: SourceUnit, expr: Expr, transform: Callable[[Value], Value]) -> Value:
        """Evaluate an expression and apply `transform` to its value, or to each option if the value is a union."""
        value = self.evaluate(unit, expr)
        return value if value is UNKNOWN or value is NEVER else union([transform(option) for option in options(value)])

    def _expected(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.expected_argument_type(
            self.evaluate(unit, expression[1]), self.arguments(unit, expression[2]), expression[3], expression[4]
        )

    def _input(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        signature = self.signature_of(self.evaluate(unit, expression[1]))
        return signature.inputs[expression[2]] if signature and expression[2] < len(signature.inputs) else UNKNOWN

    def _output(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        signature = self.signature_of(self.evaluate(unit, expression[1]))
        return signature.result if signature else UNKNOWN

    def _narrow(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        value, tested = self.evaluate(unit, expression[1]), self.evaluate(unit, expression[2])
        return value if tested is NEVER or tested is UNKNOWN else self.narrow(value, tested)

    def _exclude(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        value, tested = self.evaluate(unit, expression[1]), self.evaluate(unit, expression[2])
        return union([option for option in options(value) if not self.is_subtype(option, tested)] or [value])

    def _assigned(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.value_after_assignment(self.evaluate(unit, expression[1]), self.evaluate(unit, expression[2]))

    def _later(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        return self.memoize(unit.offset + expr, lambda: self.resolve_reference(unit, expression[1]), NEVER)

    def _special(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        rule: Callable[[SourceUnit, Sequence[Expr], str], Value] = getattr(self, f"evaluate_{expression[1]}")
        return rule(unit, expression[2], expression[3])


def denotes_type(value: Value) -> bool:
    return isinstance(value, Type) or (isinstance(value, Variable) and value.symbol.definition.kind == ALIAS)


def _same_type(first: Value, second: Value) -> bool:
    """Say whether two parameter types match for overriding. Type arguments are ignored, and an unknown type matches."""
    if isinstance(first, Instance) and isinstance(second, Instance):
        return first.symbol is second.symbol
    if isinstance(first, External) and isinstance(second, External):
        return first.name == second.name
    if any(value is UNKNOWN or isinstance(value, TypeParameter) for value in (first, second)):
        return True
    return type(first) is type(second)
