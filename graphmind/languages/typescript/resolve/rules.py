"""Calls in TypeScript and JavaScript: overloads, type arguments, and the types that closures are given."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.typescript.resolve.modules import parts_of
from graphmind.languages.typescript.resolve.objects import Objects
from graphmind.languages.typescript.resolve.operators import Operator, is_function, is_operator, is_primitive, text_of
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import EXACT, FITS, MISFIT, UNSURE, Arguments, CallSiteArguments, TypeArguments
from graphmind.resolve.candidates import ANY_SHAPE, Shape, names_shape, union_shape
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import is_fully_external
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
    Tuple,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    inner_values,
    merged,
    options,
    substitute,
    type_parameters_in,
)
from graphmind.syntax.facts import ALIAS, Expr, Op, Parameter, Use

_MAX_FIELDS = 24
# The arguments whose types may come from the call that they are in: closures and object literals.
_TAKE_CONTEXT = (Op.SIGNATURE, Op.RECORD)
# In the shape of an argument, the head that every instance of a class has.
_ANY_OBJECT = "object"


class InContext(CallSiteArguments):
    """A call's arguments, and the type that is wanted of its result."""

    result: Value = UNKNOWN


class Rules(Objects):
    ordered_overloads = True

    def aliased_target(self, variable: Variable) -> Value | None:
        """A variable that is only another name for something stands for it. What a call made is its own thing."""
        symbol = variable.symbol
        definition = symbol.definition
        if definition.kind == ALIAS:
            return super().aliased_target(variable)
        if definition.type or definition.kind == "field" or self.type_of(symbol) in (UNKNOWN, NEVER):
            return None
        given = self.inferred_expression(symbol)
        op, value = symbol.unit.expressions[given][0], self.type_of(symbol)
        if op in (Op.NAME, Op.MEMBER):
            named = self.resolve_reference(symbol.unit, given)
            if isinstance(named, Variable | ExternalMember | External | Merged):
                return named
        named_all = all(isinstance(it, Function) or (isinstance(it, Type) and op != Op.CALL) for it in options(value))
        return value if named_all and op != Op.CALL else None

    def are_targets_certain(self, unit: SourceUnit, use: Use, symbols: Sequence[Symbol]) -> bool:
        """A method of a union is that of each of its options."""
        expression = unit.expressions[use.expr]
        owners = {self.parent(symbol) for symbol in symbols if symbol.definition.kind == "method"}
        on_union = expression[0] == Op.MEMBER and isinstance(
            self.upper_bound(self.evaluate(unit, expression[1])), Union
        )
        return on_union and len(owners) == len(symbols)

    def module_call_target(self, module: Module) -> Value | None:
        whole = self.required(module)
        return None if module in parts_of(whole) and len(parts_of(whole)) == 1 else whole

    def evaluate_invoked(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """What `call` or `apply` runs. On anything but a function, those are methods like any other."""
        named = self.resolve_reference(unit, exprs[0])
        value = self.dereference(named)
        return named if any(is_function(it) or type(it) is External for it in parts_of(value)) else UNKNOWN

    def evaluate_guard(self, unit: SourceUnit, exprs: Sequence[Expr], subject: str) -> Value:
        result = self.evaluate(unit, exprs[0])
        return (
            self.dereference(result.arguments[0])
            if isinstance(result, Operator) and result.name == subject
            else UNKNOWN
        )

    # Results.

    def _call(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        """Each closure in a chain of calls needs all the calls before it, so a call that takes one is kept."""
        evaluate = super()._call
        given = unit.expressions[expression[2]][1] if expression[2] else ()
        if not any(unit.expressions[argument][0] in _TAKE_CONTEXT for argument in given):
            return evaluate(unit, expr, expression)
        kept = self.memoize(unit.offset + expr, lambda: evaluate(unit, expr, expression), None, levels=0)
        return kept or evaluate(unit, expr, expression)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        callee = self.forced(callee)
        if isinstance(callee, Signature):
            return self._instantiated(callee.result, callee, arguments)
        if isinstance(callee, Operator):
            return UNKNOWN
        if isinstance(callee, Module):
            whole = self.required(callee)
            return self.call(
                self.dereference(merged([it for it in parts_of(whole) if not isinstance(it, Module)])), arguments
            )
        return super().call(callee, arguments)

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        value = super().instantiate(value, function, symbol, arguments)
        # A default may name the parameters before it.
        own = self.type_parameters(symbol)
        if (
            len(own) > 1
            and any(map(self.inferred_expression, own))
            and any(each in own for each in type_parameters_in(value))
        ):
            value = super().instantiate(value, function, symbol, arguments)
        return value

    def _instantiated(self, value: Value, signature: Signature, arguments: Arguments) -> Value:
        """Part of a function type, with the type's own parameters as a call gives them."""
        free = [it for it in type_parameters_in(signature) if it.definition.flags & keys.OF_SIGNATURE]
        owner = next((it for each in free if (it := self.parent(each)) and it.definition.name == "<signature>"), None)
        own = self.type_parameters(owner) if owner else free
        if not own:
            return value
        inferred: TypeArguments = {}
        for position in range(arguments.count):
            self.unify(self.input(signature, position), arguments.value(position), inferred)
        if not (inferred or arguments.types) and not any(type_parameters_in(each) for each in signature.inputs):
            return value
        bound = {each: inferred.get(each) or self.default_type_argument(each) for each in own}
        return substitute(value, {**bound, **dict(zip(own, arguments.types, strict=False))})

    def callable_of(self, value: Value) -> Function | Signature | None:
        value = self.forced(self.upper_bound(value))
        return super().callable_of(self.dereference(value) if isinstance(value, Union | Merged) else value)

    def evaluate_new(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        arguments = self.arguments(unit, exprs[1])
        return self.map_options(unit, exprs[0], lambda class_: self._new(class_, arguments))

    def _new(self, class_: Value, arguments: Arguments) -> Value:
        class_ = self.upper_bound(class_)
        if isinstance(class_, Merged):
            return merged([it for part in class_.parts if (it := self._new(part, arguments)) is not UNKNOWN])
        if isinstance(class_, Type):
            return self.construct(class_.of, arguments)
        if type(class_) is External:
            # Nothing says what it will be filled with.
            return External(class_.name, tuple(arguments.types) or (UNKNOWN,))
        result = self.call(
            class_ if is_function(class_) else self.dereference(self.member(class_, keys.NEW)), arguments
        )
        return UNKNOWN if result is NULL else result

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        parts = parts_of(self.evaluate(unit, exprs[0]))
        return next((it for it in parts if is_function(it)), None) or self.dereference(self.member(parts[0], keys.NEW))

    # Overloads.

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        return super().choose_overloads(function, arguments)[:1]

    def parameter_for_argument(self, parameters: Sequence[Parameter], position: int, keyword: str) -> Parameter | None:
        """There are no keywords, so one can carry the position of the argument that is asked about."""
        return super().parameter_for_argument(parameters, int(keyword) if keyword.isdecimal() else position, "")

    def is_structural(self, class_: Symbol) -> bool:
        return class_.definition.kind == "interface"

    def argument_fit(self, wanted: Value, given: Value) -> int:
        if isinstance(wanted, Union) or isinstance(given, Union):
            return super().argument_fit(wanted, given)
        wanted, given = self.boxed(self.dereference(wanted)), self.boxed(given)
        if isinstance(wanted, Union) or isinstance(given, Union):
            return super().argument_fit(wanted, given)
        if given is NULL:
            return EXACT if wanted is NULL else UNSURE
        if isinstance(wanted, Merged) and is_primitive(given) and any(map(_is_function_type, wanted.parts)):
            return MISFIT
        if is_operator(wanted, "keyof"):
            name = text_of(given)
            return MISFIT if name and self.find_member(inner_values(wanted)[0], name) is None else UNSURE
        if is_primitive(wanted) and text_of(wanted) is not None and is_primitive(given):
            return EXACT if wanted == given else MISFIT
        if is_primitive(wanted) and isinstance(given, Record | Type):
            return MISFIT
        if is_primitive(given) and (isinstance(wanted, Type) or self._has_fields(wanted)):
            return MISFIT
        if isinstance(wanted, Signature) and is_operator(wanted.result, "is "):
            signature = self.signature_of(given)
            return FITS if signature and is_operator(signature.result, "is ") else MISFIT
        if isinstance(given, Record) and isinstance(wanted, Instance | Signature) and not self.callable_of(given):
            return MISFIT if isinstance(wanted, Signature) or wanted.symbol.unit.external else UNSURE
        if isinstance(given, Function | Signature) and self._has_fields(wanted) and not self.callable_of(wanted):
            return MISFIT
        return super().argument_fit(wanted, given)

    def overload_parameter_shape(self, wanted: Value) -> Shape:
        """A literal rules out every other primitive, but no object."""
        if text_of(literal := self.upper_bound(wanted)) is not None:
            return names_shape([literal, _ANY_OBJECT])
        return super().overload_parameter_shape(wanted) if self._has_fields(wanted) else ANY_SHAPE

    def overload_argument_shape(self, given: Value) -> Shape:
        return (
            names_shape([given])
            if is_primitive(given)
            else union_shape([super().overload_argument_shape(given), names_shape([_ANY_OBJECT])])
        )

    def _has_fields(self, value: Value) -> bool:
        if isinstance(value, Record):
            return bool(value.unit.expressions[value.expr][1])
        return isinstance(value, Instance) and not value.symbol.unit.external and value.symbol.definition.kind != "enum"

    # Type arguments.

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        inferred = super().infer_type_arguments(function, symbol, arguments)
        parameters = self.parameters(function, symbol)
        for position, parameter in enumerate(parameters[: arguments.count]):
            for wanted in options(self.parameter_type(symbol, parameter)):
                if isinstance(wanted, Record):
                    self.unify(wanted, arguments.value(position), inferred)
        if isinstance(arguments, InContext) and arguments.result is not UNKNOWN:
            hinted: TypeArguments = {}
            made, needed = self.signature_of(self.type_of(symbol)), self.signature_of(arguments.result)
            for ours, theirs in zip(made.inputs, needed.inputs, strict=False) if made and needed else ():
                self.unify(ours, theirs, hinted)
            self.unify(self.type_of(symbol), arguments.result, hinted)
            return {**hinted, **inferred}
        return inferred

    def unify(self, wanted: Value, given: Value, inferred: TypeArguments) -> None:
        """In `string | T`, a string says nothing of `T`."""
        if not (is_primitive(given) and any(is_primitive(it) and self.is_subtype(given, it) for it in options(wanted))):
            super().unify(wanted, given, inferred)

    def corresponding_parts(self, wanted: Value, given: Value) -> list[tuple[Value, Value]]:
        if isinstance(wanted, Operator):
            if wanted.name == "map" and wanted.arguments[2] != wanted.arguments[1]:
                return [(wanted.arguments[2], self.subscript(given, Arguments([UNKNOWN])))]
            same = isinstance(given, Operator) and given.name == wanted.name
            return super().corresponding_parts(wanted, given) if same else []
        if isinstance(given, Merged):
            return next(filter(None, (self.corresponding_parts(wanted, part) for part in given.parts)), [])
        if isinstance(wanted, Instance) and wanted == self.builtin_instance("Iterable", *wanted.arguments):
            return [(each, self.element_type(given)) for each in wanted.arguments]
        if isinstance(given, Type) and isinstance(wanted, Instance | Record):
            made = self.signature_of(self.dereference(self.member(wanted, keys.NEW)))
            return [(made.result, given.of)] if made else []
        if isinstance(wanted, Instance | Record) and isinstance(given, Record):
            return self._fields(wanted, given, given)
        if isinstance(wanted, Record) and isinstance(given, Instance):
            return self._fields(wanted, given, wanted)
        if isinstance(wanted, Signature) and type_parameters_in(wanted.result):
            # The given function may be generic itself.
            inputs = [UNKNOWN if isinstance(each, TypeParameter) else each for each in wanted.inputs]
            return [(wanted.result, self.dereference(self.call(given, Arguments(inputs))))]
        return super().corresponding_parts(wanted, given)

    def _fields(self, wanted: Value, given: Value, listing: Record) -> list[tuple[Value, Value]]:
        """The fields that two structures share. Only the simple ones count, since a structure may be recursive."""
        pairs = []
        for name in listing.unit.expressions[listing.expr][1][:_MAX_FIELDS]:
            field = self.dereference(self.member(wanted, name))
            field = self.signature_of(field) or field if isinstance(field, Function) else field
            if type_parameters_in(field) and _is_simple(field):
                pairs.append((field, self.dereference(self.member(given, name))))
        return pairs

    # What a closure is given.

    def evaluate_wanted(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        def compute() -> Value:
            callee = self.evaluate(unit, exprs[0])
            if callee is UNKNOWN or type(callee) is External:
                return UNKNOWN
            arguments = InContext(self, unit, exprs[1])
            arguments.result = self.evaluate(unit, exprs[2])
            return self.expected_argument_type(callee, arguments, position, arguments.count)

        wanted: Value = self.memoize(("wanted", unit, *exprs, position), compute, UNKNOWN)
        return wanted

    def expected_argument_type(self, callee: Value, earlier: Arguments, keyword: str, count: int) -> Value:
        function = None if isinstance(callee, Type) else self.callable_of(callee)
        if isinstance(function, Signature):
            return self._instantiated(self.input(function, int(keyword)), function, earlier)
        return super().expected_argument_type(callee, earlier, keyword, count)

    def input(self, signature: Signature, position: int) -> Value:
        for at, value in enumerate(signature.inputs):
            if isinstance(value, Operator) and value.name == "...":
                rest = self.dereference(value.arguments[0])
                return self.unpacked_item(rest, position - at) if isinstance(rest, Tuple) else self.element_type(rest)
            if at == position and not is_operator(value, "this"):
                return value
        return UNKNOWN

    def evaluate_input(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        wanted = self.evaluate(unit, exprs[0])
        if type(wanted) is External:
            return EXTERNAL if is_fully_external(wanted) else UNKNOWN
        signatures = filter(None, [self.signature_of(option) for option in options(wanted)])
        inputs = (self.dereference(self.input(signature, int(position))) for signature in signatures)
        return next((it for it in inputs if it not in (UNKNOWN, NULL)), UNKNOWN)

    def evaluate_this(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        function = self.callable_of(self.evaluate(unit, exprs[0]))
        if isinstance(function, Function):
            return substitute(self.declared_member(function.symbols[0], "self") or UNKNOWN, dict(function.bindings))
        last = function.inputs[-1] if function and function.inputs else UNKNOWN
        return inner_values(last)[0] if is_operator(last, "this") else UNKNOWN

    def evaluate_props(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        component = self.evaluate(unit, exprs[0])
        if isinstance(component, Type):
            return self.dereference(self.member(component.of, "props"))
        signature = self.signature_of(component)
        return self.input(signature, 0) if signature else UNKNOWN


def _is_function_type(value: Value) -> bool:
    return all(isinstance(option, Signature) for option in options(value))


def _is_simple(value: Value) -> bool:
    """Whether a type is made of type parameters and classes alone."""
    if isinstance(value, Signature):
        return _is_simple(value.result)
    if isinstance(value, Instance):
        nominal = value.symbol.unit.external or value.symbol.definition.kind == "class"
        return nominal and all(map(_is_simple, value.arguments))
    return not isinstance(value, Record | Operator) and all(map(_is_simple, inner_values(value)))
