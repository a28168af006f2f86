"""Resolves calls in TypeScript and JavaScript: overloads, type arguments, and the types of closures' parameters."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.typescript.resolve.modules import parts_of
from graphmind.languages.typescript.resolve.narrowing import NarrowingRules
from graphmind.languages.typescript.resolve.operators import (
    Operator,
    is_function,
    is_operator,
    is_primitive,
    literal_text,
)
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.calls import EXACT, FITS, MISMATCH, UNSURE, Arguments, CallSiteArguments, TypeArguments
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

# Type arguments are inferred from this many fields of an object, which bounds the work on a large literal.
_MAX_COMPARED_FIELDS = 24
# These expressions are closures and object literals. As arguments, they may take their types from the callee.
_CONTEXTUAL_OPS = (Op.SIGNATURE, Op.RECORD)
# Overloads are first filtered by shape, which is a summary of the member names that a type may have. This marker is
# added to the shape of every argument that is not a primitive.
_ANY_OBJECT = "object"


class ArgumentsWithContext(CallSiteArguments):
    """Holds a call's arguments, and the type that the surrounding code expects of its result."""

    result: Value = UNKNOWN


class Rules(NarrowingRules):
    ordered_overloads = True

    def aliased_target(self, variable: Variable) -> Value | None:
        """Return the definition that a variable is an alias of, or None. A variable set by a call is not an alias."""
        symbol = variable.symbol
        definition = symbol.definition
        if definition.kind == ALIAS:
            return super().aliased_target(variable)
        if definition.type or definition.kind == "field" or self.type_of(symbol) in (UNKNOWN, NEVER):
            return None
        initializer = self.inferred_expression(symbol)
        op, value = symbol.unit.expressions[initializer][0], self.type_of(symbol)
        if op in (Op.NAME, Op.MEMBER):
            reference = self.resolve_reference(symbol.unit, initializer)
            if isinstance(reference, Variable | ExternalMember | External | Merged):
                return reference
        is_alias = op != Op.CALL and all(isinstance(option, Function | Type) for option in options(value))
        return value if is_alias else None

    def are_targets_certain(self, unit: SourceUnit, use: Use, symbols: Sequence[Symbol]) -> bool:
        """Say whether all targets are certain. They are if a method is called on a union and each option has one
        target.
        """
        expression = unit.expressions[use.expr]
        owners = {self.parent(symbol) for symbol in symbols if symbol.definition.kind == "method"}
        on_union = expression[0] == Op.MEMBER and isinstance(
            self.upper_bound(self.evaluate(unit, expression[1])), Union
        )
        return on_union and len(owners) == len(symbols)

    def module_call_target(self, module: Module) -> Value | None:
        exports = self.required_value(module)
        return None if module in parts_of(exports) and len(parts_of(exports)) == 1 else exports

    def evaluate_call_or_apply_target(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the function that `function.call()` or `function.apply()` runs, or UNKNOWN if the owner is no
        function.
        """
        reference = self.resolve_reference(unit, exprs[0])
        value = self.dereference(reference)
        return reference if any(is_function(part) or type(part) is External for part in parts_of(value)) else UNKNOWN

    def evaluate_type_predicate(self, unit: SourceUnit, exprs: Sequence[Expr], subject: str) -> Value:
        """Return the type that a type predicate, such as `value is Type`, asserts of its subject."""
        result = self.evaluate(unit, exprs[0])
        return (
            self.dereference(result.arguments[0])
            if isinstance(result, Operator) and result.name == subject
            else UNKNOWN
        )

    # Results.

    def _call(self, unit: SourceUnit, expr: Expr, expression: Expression) -> Value:
        """Evaluate a call. The result is memoised if the call takes a closure or an object literal.

        In a chain of calls, the type of each closure depends on all the earlier calls, which would otherwise be
        evaluated again for each closure.
        """
        evaluate = super()._call
        argument_exprs = unit.expressions[expression[2]][1] if expression[2] else ()
        if not any(unit.expressions[argument][0] in _CONTEXTUAL_OPS for argument in argument_exprs):
            return evaluate(unit, expr, expression)
        result = self.memoize(unit.offset + expr, lambda: evaluate(unit, expr, expression), None, levels=0)
        return result or evaluate(unit, expr, expression)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        callee = self.reduce_with_bounds(callee)
        if isinstance(callee, Signature):
            return self._instantiate_signature(callee.result, callee, arguments)
        if isinstance(callee, Operator):
            return UNKNOWN
        if isinstance(callee, Module):
            exports = self.required_value(callee)
            return self.call(
                self.dereference(merged([part for part in parts_of(exports) if not isinstance(part, Module)])),
                arguments,
            )
        return super().call(callee, arguments)

    def instantiate(self, value: Value, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        value = super().instantiate(value, function, symbol, arguments)
        # A type parameter's default may refer to the type parameters before it, so a second pass fills those in.
        type_parameters = self.type_parameters(symbol)
        if (
            len(type_parameters) > 1
            and any(map(self.inferred_expression, type_parameters))
            and any(parameter in type_parameters for parameter in type_parameters_in(value))
        ):
            value = super().instantiate(value, function, symbol, arguments)
        return value

    def _instantiate_signature(self, value: Value, signature: Signature, arguments: Arguments) -> Value:
        """Return a function type's parameter or result type, with the type arguments of a call substituted in."""
        free = [
            symbol
            for symbol in type_parameters_in(signature)
            if symbol.definition.flags & keys.SIGNATURE_TYPE_PARAMETER
        ]
        parents = (self.parent(symbol) for symbol in free)
        owner = next((parent for parent in parents if parent and parent.definition.name == "<signature>"), None)
        type_parameters = self.type_parameters(owner) if owner else free
        if not type_parameters:
            return value
        inferred: TypeArguments = {}
        for position in range(arguments.count):
            self.unify(self.parameter_type_at(signature, position), arguments.value(position), inferred)
        if not (inferred or arguments.types) and not any(map(type_parameters_in, signature.inputs)):
            return value
        bindings = {symbol: inferred.get(symbol) or self.default_type_argument(symbol) for symbol in type_parameters}
        return substitute(value, {**bindings, **dict(zip(type_parameters, arguments.types, strict=False))})

    def callable_of(self, value: Value) -> Function | Signature | None:
        value = self.reduce_with_bounds(self.upper_bound(value))
        return super().callable_of(self.dereference(value) if isinstance(value, Union | Merged) else value)

    def evaluate_new(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        arguments = self.arguments(unit, exprs[1])
        return self.map_options(unit, exprs[0], lambda class_: self._new(class_, arguments))

    def _new(self, class_: Value, arguments: Arguments) -> Value:
        class_ = self.upper_bound(class_)
        if isinstance(class_, Merged):
            instances = [self._new(part, arguments) for part in class_.parts]
            return merged([instance for instance in instances if instance is not UNKNOWN])
        if isinstance(class_, Type):
            return self.construct(class_.of, arguments)
        if type(class_) is External:
            # Without type arguments, the contents of the new object are unknown.
            return External(class_.name, tuple(arguments.types) or (UNKNOWN,))
        result = self.call(
            class_ if is_function(class_) else self.dereference(self.member(class_, keys.NEW)), arguments
        )
        return UNKNOWN if result is NULL else result

    def evaluate_constructor(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        parts = parts_of(self.evaluate(unit, exprs[0]))
        function = next((part for part in parts if is_function(part)), None)
        return function or self.dereference(self.member(parts[0], keys.NEW))

    # Overloads.

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        return super().choose_overloads(function, arguments)[:1]

    def parameter_for_argument(self, parameters: Sequence[Parameter], position: int, keyword: str) -> Parameter | None:
        """Return the parameter that receives an argument.

        JavaScript has no named arguments, so `keyword` is used to pass a position, such as `"2"`, which overrides
        `position`.
        """
        return super().parameter_for_argument(parameters, int(keyword) if keyword.isdecimal() else position, "")

    def is_structural(self, class_: Symbol) -> bool:
        return class_.definition.kind == "interface"

    def argument_fit(self, expected: Value, actual: Value) -> int:
        if isinstance(expected, Union) or isinstance(actual, Union):
            return super().argument_fit(expected, actual)
        expected, actual = self.boxed(self.dereference(expected)), self.boxed(actual)
        if isinstance(expected, Union) or isinstance(actual, Union):
            return super().argument_fit(expected, actual)
        if actual is NULL:
            return EXACT if expected is NULL else UNSURE
        if isinstance(expected, Merged) and is_primitive(actual) and any(map(_is_function_type, expected.parts)):
            return MISMATCH
        if is_operator(expected, "keyof"):
            name = literal_text(actual)
            return MISMATCH if name and self.find_member(inner_values(expected)[0], name) is None else UNSURE
        if is_primitive(expected) and literal_text(expected) is not None and is_primitive(actual):
            return EXACT if expected == actual else MISMATCH
        if is_primitive(expected) and isinstance(actual, Record | Type):
            return MISMATCH
        if is_primitive(actual) and (isinstance(expected, Type) or self._has_fields(expected)):
            return MISMATCH
        if isinstance(expected, Signature) and is_operator(expected.result, "is "):
            signature = self.signature_of(actual)
            return FITS if signature and is_operator(signature.result, "is ") else MISMATCH
        if isinstance(actual, Record) and isinstance(expected, Instance | Signature) and not self.callable_of(actual):
            return MISMATCH if isinstance(expected, Signature) or expected.symbol.unit.external else UNSURE
        if isinstance(actual, Function | Signature) and self._has_fields(expected) and not self.callable_of(expected):
            return MISMATCH
        return super().argument_fit(expected, actual)

    def overload_parameter_shape(self, expected: Value) -> Shape:
        """Return the shape of the arguments that a parameter may accept.

        A parameter with a literal type, such as `"click"`, matches that literal and any argument that is not a
        primitive.
        """
        if literal_text(literal := self.upper_bound(expected)) is not None:
            return names_shape([literal, _ANY_OBJECT])
        return super().overload_parameter_shape(expected) if self._has_fields(expected) else ANY_SHAPE

    def overload_argument_shape(self, actual: Value) -> Shape:
        if is_primitive(actual):
            return names_shape([actual])
        return union_shape([super().overload_argument_shape(actual), names_shape([_ANY_OBJECT])])

    def _has_fields(self, value: Value) -> bool:
        if isinstance(value, Record):
            return bool(value.unit.expressions[value.expr][1])
        return isinstance(value, Instance) and not value.symbol.unit.external and value.symbol.definition.kind != "enum"

    # Type arguments.

    def infer_type_arguments(self, function: Function, symbol: Symbol, arguments: Arguments) -> TypeArguments:
        inferred = super().infer_type_arguments(function, symbol, arguments)
        parameters = self.parameters(function, symbol)
        for position, parameter in enumerate(parameters[: arguments.count]):
            for expected in options(self.parameter_type(symbol, parameter)):
                if isinstance(expected, Record):
                    self.unify(expected, arguments.value(position), inferred)
        if isinstance(arguments, ArgumentsWithContext) and arguments.result is not UNKNOWN:
            from_context: TypeArguments = {}
            returned, expected_signature = self.signature_of(self.type_of(symbol)), self.signature_of(arguments.result)
            if returned and expected_signature:
                for returned_input, expected_input in zip(returned.inputs, expected_signature.inputs, strict=False):
                    self.unify(returned_input, expected_input, from_context)
            self.unify(self.type_of(symbol), arguments.result, from_context)
            return {**from_context, **inferred}
        return inferred

    def unify(self, expected: Value, actual: Value, inferred: TypeArguments) -> None:
        """Infer type arguments from a value. A string that is passed for `string | T` says nothing about `T`."""
        if not (
            is_primitive(actual)
            and any(is_primitive(option) and self.is_subtype(actual, option) for option in options(expected))
        ):
            super().unify(expected, actual, inferred)

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        if isinstance(expected, Operator):
            if expected.name == "map" and expected.arguments[2] != expected.arguments[1]:
                return [(expected.arguments[2], self.subscript(actual, Arguments([UNKNOWN])))]
            is_same_operator = isinstance(actual, Operator) and actual.name == expected.name
            return super().corresponding_parts(expected, actual) if is_same_operator else []
        if isinstance(actual, Merged):
            return next(filter(None, (self.corresponding_parts(expected, part) for part in actual.parts)), [])
        if isinstance(expected, Instance) and expected == self.builtin_instance("Iterable", *expected.arguments):
            return [(argument, self.element_type(actual)) for argument in expected.arguments]
        if isinstance(actual, Type) and isinstance(expected, Instance | Record):
            constructor = self.signature_of(self.dereference(self.member(expected, keys.NEW)))
            return [(constructor.result, actual.of)] if constructor else []
        if isinstance(expected, Instance | Record) and isinstance(actual, Record):
            return self._corresponding_fields(expected, actual, actual)
        if isinstance(expected, Record) and isinstance(actual, Instance):
            return self._corresponding_fields(expected, actual, expected)
        if isinstance(expected, Signature) and type_parameters_in(expected.result):
            # The argument may itself be a generic function, so its result is found by calling it.
            inputs = [UNKNOWN if isinstance(type_, TypeParameter) else type_ for type_ in expected.inputs]
            return [(expected.result, self.dereference(self.call(actual, Arguments(inputs))))]
        return super().corresponding_parts(expected, actual)

    def _corresponding_fields(self, expected: Value, actual: Value, record: Record) -> list[tuple[Value, Value]]:
        """Pair the types of same-named fields in two object types. `record` is the one that supplies the names.

        A field is skipped if its type contains another object type, because object types may be recursive.
        """
        pairs = []
        for name in record.unit.expressions[record.expr][1][:_MAX_COMPARED_FIELDS]:
            field = self.dereference(self.member(expected, name))
            if isinstance(field, Function):
                field = self.signature_of(field) or field
            if type_parameters_in(field) and _is_safe_to_unify(field):
                pairs.append((field, self.dereference(self.member(actual, name))))
        return pairs

    # Contextual types, which a closure takes from the call that it is passed to.

    def evaluate_expected_argument(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """Return the type that a call expects of the argument at a position."""

        def compute() -> Value:
            callee = self.evaluate(unit, exprs[0])
            if callee is UNKNOWN or type(callee) is External:
                return UNKNOWN
            arguments = ArgumentsWithContext(self, unit, exprs[1])
            arguments.result = self.evaluate(unit, exprs[2])
            return self.expected_argument_type(callee, arguments, position, arguments.count)

        expected: Value = self.memoize(("expected argument", unit, *exprs, position), compute, UNKNOWN)
        return expected

    def expected_argument_type(self, callee: Value, earlier: Arguments, keyword: str, count: int) -> Value:
        function = None if isinstance(callee, Type) else self.callable_of(callee)
        if isinstance(function, Signature):
            return self._instantiate_signature(self.parameter_type_at(function, int(keyword)), function, earlier)
        return super().expected_argument_type(callee, earlier, keyword, count)

    def parameter_type_at(self, signature: Signature, position: int) -> Value:
        """Return the type that a function type expects at a position. The type may come from a rest parameter."""
        for index, value in enumerate(signature.inputs):
            if isinstance(value, Operator) and value.name == "...":
                rest = self.dereference(value.arguments[0])
                return (
                    self.unpacked_item(rest, position - index) if isinstance(rest, Tuple) else self.element_type(rest)
                )
            if index == position and not is_operator(value, "this"):
                return value
        return UNKNOWN

    def evaluate_contextual_parameter(self, unit: SourceUnit, exprs: Sequence[Expr], position: str) -> Value:
        """Return the type of a closure's parameter, from the function type that is expected of the closure."""
        expected = self.evaluate(unit, exprs[0])
        if type(expected) is External:
            return EXTERNAL if is_fully_external(expected) else UNKNOWN
        signatures = filter(None, [self.signature_of(option) for option in options(expected)])
        inputs = (self.dereference(self.parameter_type_at(signature, int(position))) for signature in signatures)
        return next((type_ for type_ in inputs if type_ not in (UNKNOWN, NULL)), UNKNOWN)

    def evaluate_contextual_this(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the type of `this` that a function or function type declares."""
        function = self.callable_of(self.evaluate(unit, exprs[0]))
        if isinstance(function, Function):
            return substitute(self.declared_member(function.symbols[0], "self") or UNKNOWN, dict(function.bindings))
        last = function.inputs[-1] if function and function.inputs else UNKNOWN
        return inner_values(last)[0] if is_operator(last, "this") else UNKNOWN

    def evaluate_props(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the type of a JSX component's props."""
        component = self.evaluate(unit, exprs[0])
        if isinstance(component, Type):
            return self.dereference(self.member(component.of, "props"))
        signature = self.signature_of(component)
        return self.parameter_type_at(signature, 0) if signature else UNKNOWN


def _is_function_type(value: Value) -> bool:
    return all(isinstance(option, Signature) for option in options(value))


def _is_safe_to_unify(value: Value) -> bool:
    """Say whether a type is free of object types, workspace interfaces and computed types, which may be recursive."""
    if isinstance(value, Signature):
        return _is_safe_to_unify(value.result)
    if isinstance(value, Instance):
        nominal = value.symbol.unit.external or value.symbol.definition.kind == "class"
        return nominal and all(map(_is_safe_to_unify, value.arguments))
    return not isinstance(value, Record | Operator) and all(map(_is_safe_to_unify, inner_values(value)))
