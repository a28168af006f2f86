"""Evaluates Go's calls, conversions, index expressions and `range` clauses, and infers type arguments."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.go.resolve.interfaces import InterfaceRules
from graphmind.languages.go.resolve.modules import is_standard_library
from graphmind.languages.go.resolve.selectors import is_interface
from graphmind.languages.go.syntax import keys
from graphmind.resolve.calls import Arguments, TypeArguments
from graphmind.resolve.evaluator import Expression, denotes_type
from graphmind.resolve.members import is_fully_external
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Value,
    inner_values,
    options,
    substitute,
    type_parameters_in,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Op, Use

_CONTAINERS = (keys.SLICE, keys.MAP, keys.CHANNEL)


class Rules(InterfaceRules):
    statically_typed = True

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        if use.kind not in ("calls", keys.INDEXED_CALL):
            return use.kind
        callee = options(self.resolve_reference(unit, use.expr))[0]
        if use.kind == keys.INDEXED_CALL:
            return "calls" if isinstance(callee, Function) or _is_external_package_member(callee) else "references"
        return "references" if denotes_type(callee) else "calls"

    def guess_kind(self, expression: Expression, name: str) -> int:
        return Guess.MEMBER if expression[0] == Op.SPECIAL and expression[1] == "selector" else Guess.NONE

    def evaluate_local_variable(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a local variable.

        If the variable holds a function, the result is every function that is ever assigned to the variable.
        """
        current = self.evaluate(unit, exprs[0])
        return self.evaluate(unit, exprs[1]) if isinstance(current, Function) else current

    # Calls.

    def construct(self, type_: Value, arguments: Arguments) -> Value:
        return type_

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        if callee.name in ("append", "make", "new") and arguments.count:
            first = arguments.value(0)
            return self.instance_of_type(first) if denotes_type(first) else first
        if callee.name in ("min", "max"):
            return _common_type([arguments.value(position) for position in range(arguments.count)])
        # An external function can return a workspace type only if it is generic. The standard library's generic
        # functions never reach this method, because graphmind bundles their declarations.
        if not _is_external_package_member(callee) or is_standard_library(callee.name.rpartition(".")[0]):
            return EXTERNAL if is_fully_external(callee) else UNKNOWN
        return super().call_external(callee, arguments)

    def callable_of(self, value: Value) -> Function | Signature | None:
        value = self._core_type(value)
        return value if isinstance(value, Function | Signature) else None

    def _core_type(self, value: Value) -> Value:
        """Returns a value's underlying type. For a constraint such as `interface{ ~[]E }`, it returns `[]E`."""
        value = self.underlying_type(value)
        if isinstance(value, Instance) and is_interface(value):
            for embedded in self.embedded_types(value.symbol):
                if isinstance(embedded.value, Signature) or _is_container(embedded.value):
                    return substitute(embedded.value, self.type_arguments_of(value))
        return value

    # Type arguments.

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        """Infers a call's type arguments from its arguments, and then from the type parameters' constraints."""
        values = [arguments.value(position) for position in range(arguments.count)]
        if len(values) == 1 and isinstance(values[0], Tuple):
            # A call with several results supplies all the arguments, as in `f(g())`.
            values = list(values[0].items)
        elif arguments.keywords:
            # The last argument is a slice that is spread, as in `f(items...)`.
            values[-1] = self.element_type(values[-1])
        inferred: TypeArguments = {
            **dict(function.bindings),
            **dict(zip(self.type_parameters(symbol), arguments.types, strict=False)),
        }
        # Each argument is unified only once. In a recursive call, caller and callee have the same type parameters, and
        # a second pass would confuse them.
        for position, value in enumerate(values):
            if parameter := self.parameter_for_argument(symbol.definition.parameters, position, ""):
                self.unify(self.parameter_type(symbol, parameter), value, inferred)
        # Constraints are unified next. In `[S ~[]E, E any]`, S determines E. In `[T any, P interface{ *T }]`, each
        # determines the other.
        for type_parameter in self.type_parameters(symbol):
            constraint = self.type_of(type_parameter)
            bases = self.embedded_types(constraint.symbol) if isinstance(constraint, Instance) else ()
            bindings = self.type_arguments_of(constraint) if isinstance(constraint, Instance) else {}
            for core in (constraint, *(substitute(base.value, bindings) for base in bases[1:])):
                if type_parameter in inferred:
                    self.unify(core, inferred[type_parameter], inferred)
                elif isinstance(core, TypeParameter) and core.symbol in inferred:
                    inferred[type_parameter] = inferred[core.symbol]
        return inferred

    def unify(self, expected: Value, actual: Value, inferred: TypeArguments) -> None:
        """Matches a parameter type (`expected`) with an argument type (`actual`).

        The type arguments that follow from the match are added to `inferred`.
        """
        if actual in (UNKNOWN, NULL, NEVER) or not type_parameters_in(expected):
            return
        if isinstance(actual, Function):
            actual = self.signature_of(actual) or UNKNOWN
        if isinstance(expected, TypeParameter):
            inferred[expected.symbol] = _common_type([inferred.get(expected.symbol, EXTERNAL), actual])
            return
        for inner, value in self.corresponding_parts(expected, actual):
            self.unify(inner, value, inferred)

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        if actual == EXTERNAL:
            return [(TypeParameter(parameter), actual) for parameter in type_parameters_in(expected)]
        if isinstance(expected, Instance) and isinstance(actual, Instance) and expected.symbol is actual.symbol:
            return list(zip(expected.arguments, actual.arguments, strict=False))
        if isinstance(expected, Instance) and isinstance(actual, Instance) and is_interface(expected):
            return self._corresponding_method_parts(expected, actual)
        # A named type unifies with an unnamed type through its underlying type.
        expected, actual = self._core_type(expected), self._core_type(actual)
        if isinstance(expected, Instance) or type(expected) is not type(actual):
            return []
        return list(zip(inner_values(expected), inner_values(actual), strict=False))

    def _corresponding_method_parts(self, expected: Instance, actual: Instance) -> list[tuple[Value, Value]]:
        """Pairs the type parameters of the interface `expected` with types from the methods of `actual`."""
        actual_methods = self.method_set(actual.symbol)
        pairs = []
        for name, methods in self.method_set(expected.symbol).items():
            if name in actual_methods:
                expected_signature = substitute(self.method_type(methods[0]), self.type_arguments_of(expected))
                actual_signature = substitute(self.method_type(actual_methods[name][0]), self.type_arguments_of(actual))
                pairs += _type_parameter_pairs(expected_signature, actual_signature)
        return pairs

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        return UNKNOWN if self.parent(parameter) is function else TypeParameter(parameter)

    # Containers.

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        """Evaluates `x[y]`, which instantiates a generic function or type, or else indexes a container."""
        if isinstance(container, Function) or denotes_type(container) or _is_external_package_member(container):
            indices = [arguments.value(position) for position in range(arguments.count)]
            types = tuple([self.instance_of_type(value) for value in indices])
            if isinstance(container, Function):
                parameters = self.type_parameters(container.symbols[0])
                return replace(container, bindings=tuple(zip(parameters, types, strict=False)))
            if denotes_type(container):
                return Type(self.instance_of_type(container, types))
            if isinstance(container, External) and any(map(denotes_type, indices)):
                return External(container.name, types)
        return self.element_type(container)

    def unpacked_item(self, container: Value, position: int) -> Value:
        return container if container == EXTERNAL else super().unpacked_item(container, position)

    def element_type(self, iterable: Value) -> Value:
        core = self._core_type(iterable)
        if isinstance(core, External) and _is_container(core):
            return core.arguments[-1]
        return EXTERNAL if is_fully_external(core) else UNKNOWN

    def evaluate_key_or_value(self, unit: SourceUnit, exprs: Sequence[Expr], part: str) -> Value:
        """Evaluates the key or value of a `range` clause, or the expected key or value in a composite literal."""

        def key_or_value(source: Value) -> Value:
            core = self._core_type(source)
            if isinstance(core, Function | Signature):
                iterator = self.signature_of(core)
                yield_function = self.signature_of(iterator.inputs[0]) if iterator and iterator.inputs else None
                if yield_function is None:
                    return UNKNOWN
                return self.unpacked_item(Tuple(yield_function.inputs), 1 if part == "value" else 0)
            if part == "key" and isinstance(core, External):
                if _is_container(core):
                    return EXTERNAL if core.name == keys.SLICE else core.arguments[0]
                if "int" in core.name and "." not in core.name:
                    return source
            return self.element_type(source)

        return self.map_options(unit, exprs[0], key_or_value)

    def evaluate_literal_key(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Resolves a key in a composite literal, which is a field name in a struct and an expression elsewhere."""
        literal_type = self.evaluate(unit, exprs[0])
        core = self._core_type(literal_type)
        if _is_container(core):
            return self.resolve_reference(unit, exprs[1])
        return self.select(literal_type, name, self.build_of(unit)) if isinstance(core, Instance) else EXTERNAL

    def evaluate_binary_operator(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        left = self.evaluate(unit, exprs[0])
        return _common_type([left, self.evaluate(unit, exprs[1])]) if left in (EXTERNAL, UNKNOWN) else left


def _common_type(values: list[Value]) -> Value:
    """Returns the type that the operands share.

    An untyped constant evaluates to `EXTERNAL`, and takes the type of the other operands.
    """
    for value in values:
        if value is not UNKNOWN and value != EXTERNAL:
            return value
    return EXTERNAL if values and all(value == EXTERNAL for value in values) else UNKNOWN


def _type_parameter_pairs(expected: Value, actual: Value) -> list[tuple[Value, Value]]:
    """Pairs each type parameter in `expected` with the type at the same position in `actual`."""
    if isinstance(expected, TypeParameter):
        return [(expected, actual)]
    pairs = zip(inner_values(expected), inner_values(actual), strict=False) if type(expected) is type(actual) else ()
    return [pair for inner, value in pairs for pair in _type_parameter_pairs(inner, value)]


def _is_container(value: Value) -> bool:
    return isinstance(value, External) and value.name in _CONTAINERS and bool(value.arguments)


def _is_external_package_member(value: Value) -> bool:
    return isinstance(value, External) and "." in value.name
