"""Go's calls, conversions, containers and type inference."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.go.resolve.interfaces import Interfaces
from graphmind.languages.go.resolve.modules import is_standard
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


class Rules(Interfaces):
    statically_typed = True

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        if use.kind not in ("calls", keys.INDEXED_CALL):
            return use.kind
        callee = options(self.resolve_reference(unit, use.expr))[0]
        if use.kind == keys.INDEXED_CALL:
            return "calls" if isinstance(callee, Function) or _is_outside_name(callee) else "references"
        return "references" if denotes_type(callee) else "calls"

    def guess_kind(self, expression: Expression, name: str) -> int:
        return Guess.MEMBER if expression[0] == Op.SPECIAL and expression[1] == "select" else Guess.NONE

    def evaluate_local(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        first = self.evaluate(unit, exprs[0])
        return self.evaluate(unit, exprs[1]) if isinstance(first, Function) else first

    # Calls.

    def construct(self, made: Value, arguments: Arguments) -> Value:
        return made

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        if callee.name in ("append", "make", "new") and arguments.count:
            first = arguments.value(0)
            return self.instance_of_type(first) if denotes_type(first) else first
        if callee.name in ("min", "max"):
            return _typed([arguments.value(at) for at in range(arguments.count)])
        # Only a generic function can return a type of the workspace. Those of the standard library are described.
        if not _is_outside_name(callee) or is_standard(callee.name.rpartition(".")[0]):
            return EXTERNAL if is_fully_external(callee) else UNKNOWN
        return super().call_external(callee, arguments)

    def callable_of(self, value: Value) -> Function | Signature | None:
        value = self._core(value)
        return value if isinstance(value, Function | Signature) else None

    def _core(self, value: Value) -> Value:
        """The underlying type or, for a constraint such as `interface{ ~[]E }`, the one that it allows."""
        value = self.underlying(value)
        if isinstance(value, Instance) and is_interface(value):
            for each in self.embedded(value.symbol):
                if isinstance(each.value, Signature) or _is_container(each.value):
                    return substitute(each.value, self.type_arguments_of(value))
        return value

    # Type arguments.

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        values = [arguments.value(at) for at in range(arguments.count)]
        if len(values) == 1 and isinstance(values[0], Tuple):
            values = list(values[0].items)
        elif arguments.keywords:
            values[-1] = self.element_type(values[-1])
        inferred: TypeArguments = {
            **dict(function.bindings),
            **dict(zip(self.type_parameters(symbol), arguments.types, strict=False)),
        }
        # Binding by position in one pass keeps a recursive call's parameters apart from its caller's.
        for at, value in enumerate(values):
            if parameter := self.parameter_for_argument(symbol.definition.parameters, at, ""):
                self.unify(self.parameter_type(symbol, parameter), value, inferred)
        # In `[S ~[]E, E any]`, S gives E. In `[T any, P interface{ *T }]`, either gives the other.
        for each in self.type_parameters(symbol):
            constraint = self.type_of(each)
            bases = self.embedded(constraint.symbol) if isinstance(constraint, Instance) else ()
            bound = self.type_arguments_of(constraint) if isinstance(constraint, Instance) else {}
            for core in (constraint, *(substitute(it.value, bound) for it in bases[1:])):
                if each in inferred:
                    self.unify(core, inferred[each], inferred)
                elif isinstance(core, TypeParameter) and core.symbol in inferred:
                    inferred[each] = inferred[core.symbol]
        return inferred

    def unify(self, wanted: Value, given: Value, inferred: TypeArguments) -> None:
        if given in (UNKNOWN, NULL, NEVER) or not type_parameters_in(wanted):
            return
        if isinstance(given, Function):
            given = self.signature_of(given) or UNKNOWN
        if isinstance(wanted, TypeParameter):
            inferred[wanted.symbol] = _typed([inferred.get(wanted.symbol, EXTERNAL), given])
            return
        for inner, value in self.corresponding_parts(wanted, given):
            self.unify(inner, value, inferred)

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        if given == EXTERNAL:
            return [(TypeParameter(each), given) for each in type_parameters_in(wanted)]
        if isinstance(wanted, Instance) and isinstance(given, Instance) and wanted.symbol is given.symbol:
            return list(zip(wanted.arguments, given.arguments, strict=False))
        if isinstance(wanted, Instance) and isinstance(given, Instance) and is_interface(wanted):
            return self._aligned_methods(wanted, given)
        # A named type meets an unnamed one as its underlying type.
        wanted, given = self._core(wanted), self._core(given)
        if isinstance(wanted, Instance) or type(wanted) is not type(given):
            return []
        return list(zip(inner_values(wanted), inner_values(given), strict=False))

    def _aligned_methods(self, wanted: Instance, given: Instance) -> list[tuple[Value, Value]]:
        """An interface's type arguments follow from the methods of what implements it."""
        offered, found = self.method_set(given.symbol), []
        for name, methods in self.method_set(wanted.symbol).items():
            if name in offered:
                ours = substitute(self.method_type(methods[0]), self.type_arguments_of(wanted))
                theirs = substitute(self.method_type(offered[name][0]), self.type_arguments_of(given))
                found += _leaves(ours, theirs)
        return found

    def uninferred_type_argument(self, parameter: Symbol, function: Symbol) -> Value:
        return UNKNOWN if self.parent(parameter) is function else TypeParameter(parameter)

    # Containers.

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        if isinstance(container, Function) or denotes_type(container) or _is_outside_name(container):
            given = [arguments.value(at) for at in range(arguments.count)]
            types = tuple([self.instance_of_type(each) for each in given])
            if isinstance(container, Function):
                own = self.type_parameters(container.symbols[0])
                return replace(container, bindings=tuple(zip(own, types, strict=False)))
            if denotes_type(container):
                return Type(self.instance_of_type(container, types))
            if isinstance(container, External) and any(map(denotes_type, given)):
                return External(container.name, types)
        return self.element_type(container)

    def unpacked_item(self, container: Value, position: int) -> Value:
        return container if container == EXTERNAL else super().unpacked_item(container, position)

    def element_type(self, iterable: Value) -> Value:
        core = self._core(iterable)
        if isinstance(core, External) and _is_container(core):
            return core.arguments[-1]
        return EXTERNAL if is_fully_external(core) else UNKNOWN

    def evaluate_range(self, unit: SourceUnit, exprs: Sequence[Expr], part: str) -> Value:
        """The first or second variable of a loop, and likewise the key or value of an element in a literal."""

        def pick(source: Value) -> Value:
            core = self._core(source)
            if isinstance(core, Function | Signature):
                iterator = self.signature_of(core)
                step = self.signature_of(iterator.inputs[0]) if iterator and iterator.inputs else None
                return self.unpacked_item(Tuple(step.inputs), part == "value") if step else UNKNOWN
            if part == "key" and isinstance(core, External):
                if _is_container(core):
                    return EXTERNAL if core.name == keys.SLICE else core.arguments[0]
                if "int" in core.name and "." not in core.name:
                    return source
            return self.element_type(source)

        return self.map_options(unit, exprs[0], pick)

    def evaluate_key(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """A name before a colon in a literal is a field in a struct, and an ordinary value in anything else."""
        made = self.evaluate(unit, exprs[0])
        core = self._core(made)
        if _is_container(core):
            return self.resolve_reference(unit, exprs[1])
        return self.select(made, name, self.build_of(unit)) if isinstance(core, Instance) else EXTERNAL

    def evaluate_operator(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        left = self.evaluate(unit, exprs[0])
        return _typed([left, self.evaluate(unit, exprs[1])]) if left in (EXTERNAL, UNKNOWN) else left


def _typed(values: list[Value]) -> Value:
    """The type that operands share. An untyped constant takes that of the others."""
    return min(values, key=lambda each: 2 if each == EXTERNAL else each is UNKNOWN, default=UNKNOWN)


def _leaves(wanted: Value, given: Value) -> list[tuple[Value, Value]]:
    """The type parameters in one type with what stands in their places in another of its shape."""
    if isinstance(wanted, TypeParameter):
        return [(wanted, given)]
    pairs = zip(inner_values(wanted), inner_values(given), strict=False) if type(wanted) is type(given) else ()
    return [leaf for inner, value in pairs for leaf in _leaves(inner, value)]


def _is_container(value: Value) -> bool:
    return isinstance(value, External) and value.name in _CONTAINERS and bool(value.arguments)


def _is_outside_name(value: Value) -> bool:
    return isinstance(value, External) and "." in value.name
