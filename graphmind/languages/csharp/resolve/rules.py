"""Evaluates the expressions that are specific to C#, such as extension calls, nullable types and `await`.

The walker records `special("name", ...)` for an expression that needs a rule of its own, and the method `evaluate_name`
evaluates it. Type names such as ``Nullable`1`` end in their number of type parameters.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from graphmind.languages.csharp.resolve.overloads import CSharpOverloadRules
from graphmind.languages.nominal.resolve.values import (
    VOID,
    BuiltinType,
    ExtensionMethod,
    Lambda,
    has_flag,
    is_unknown_type,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import is_method_key, method_key
from graphmind.resolve.calls import EXACT, MISMATCH, NO_ARGUMENTS, UNSURE, Arguments
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Package,
    Type,
    Union,
    Value,
    Variable,
    options,
    union,
)
from graphmind.syntax.facts import Expr, Op

_INVOKE = method_key("Invoke")


class Rules(CSharpOverloadRules):
    # Calls.

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves a call to a method or a delegate member. If neither applies, extension methods are tried."""
        member = self.resolve_reference(unit, exprs[0])
        arguments = self.arguments(unit, exprs[1])
        scope = self.scope_at(unit, exprs[2])
        callee = unit.expressions[exprs[0]]
        if isinstance(member, Variable) and not self._is_callable(member):
            chosen = None
        else:
            chosen = self.resolve_call(member, arguments, scope)
        if callee[0] == Op.MEMBER and is_method_key(callee[2]) and not self._is_known_member(chosen):
            receiver = self.evaluate(unit, callee[1])
            if not isinstance(receiver, Type | Package):
                extension = self._resolve_extension_call(receiver, callee[2], arguments, scope)
                if extension is not None:
                    return extension
        if isinstance(member, Variable):
            return member if chosen else ExternalMember()
        return chosen or self.resolve_inapplicable_call(member, arguments, str(callee[-1]))

    def _is_known_member(self, chosen: Value | None) -> bool:
        member = chosen.value if isinstance(chosen, ExternalMember) else chosen
        return isinstance(member, Function | Variable | Union)

    def _is_callable(self, variable: Variable) -> bool:
        value = self.dereference(variable)
        return is_unknown_type(value) or type(value) is External or self.signature_of(value) is not None

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        member = super().class_member(class_, key)
        return None if is_method_key(key) and isinstance(member, Variable) and not self._is_callable(member) else member

    def _resolve_extension_call(self, receiver: Value, key: str, arguments: Arguments, scope: Symbol) -> Value | None:
        """Resolves a call to an extension method. The nearest namespace with an applicable method wins."""
        groups = self.extension_method_groups(scope, key)
        for symbols in groups:
            if not (chosen := self._choose_extension_methods(receiver, symbols, arguments, scope)):
                continue
            function, is_certain = chosen
            if any(has_flag(symbol, keys.CONDITIONAL) for symbol in function.symbols):
                # A conditionally compiled method may be a polyfill of a standard method, which is then preferred.
                standard = tuple([symbol for symbol in chain(symbols, *groups) if symbol.unit.external])
                if standard_choice := self._choose_extension_methods(receiver, standard, arguments, scope):
                    function, is_certain = standard_choice
                else:
                    is_certain = is_certain and not self._may_have_unlisted_standard_method(receiver, key)
            if is_certain:
                return function
            # The choice is uncertain: the receiver may have another type, or its own method with this name.
            return None if all(symbol.unit.external for symbol in function.symbols) else Union((function, UNKNOWN))
        return None

    def _choose_extension_methods(
        self, receiver: Value, symbols: tuple[Symbol, ...], arguments: Arguments, scope: Symbol
    ) -> tuple[ExtensionMethod, bool] | None:
        """Returns the best of these extension methods, and whether the receiver certainly has the extended type."""
        candidates = self.best_candidates(ExtensionMethod(symbols, (), receiver), arguments, scope)
        matching = [candidate for candidate in candidates if self._can_extend(candidate.types[0], receiver)]
        is_certain = not is_unknown_type(receiver) and all(candidate.fits[0] != UNSURE for candidate in matching)
        chosen = tuple(dict.fromkeys([candidate.symbol for candidate in matching]))
        return (ExtensionMethod(chosen, (), receiver), is_certain) if matching else None

    def _can_extend(self, expected: Value, receiver: Value) -> bool:
        """Returns whether an extension method accepts the receiver.

        C# applies no numeric or user-defined conversion to a receiver.
        """
        if self.is_primitive(expected) or self.nullable_underlying(expected):
            return self.argument_fit(expected, receiver) in (EXACT, UNSURE)
        return type(expected) is not External or not (
            self.is_primitive(receiver) or self.is_builtin(receiver, "String")
        )

    def _may_have_unlisted_standard_method(self, receiver: Value, key: str) -> bool:
        """Returns whether the receiver's class is in the standard library and may have the method.

        This cannot be known for sure, because graphmind's bundled declarations of that library list only some methods.
        """
        return (
            isinstance(receiver, Instance)
            and receiver.symbol.unit.external
            and self.may_have_unlisted_member(receiver, key)
        )

    def _delegate_method(self, callee: Value) -> Value:
        """Returns the `Invoke` method of a delegate, or else the callee itself."""
        if isinstance(callee, Instance):
            return self.dereference(self.member(callee, _INVOKE))
        return callee

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return super().call(self._delegate_method(callee), arguments)

    def argument_target_type(self, callee: Value, arguments: Arguments, position: int, target: object) -> Value:
        # C# does not infer type arguments from the target type.
        return super().argument_target_type(self._delegate_method(callee), arguments, position, None)

    def _call_method(self, owner: Value, name: str, arguments: Arguments = NO_ARGUMENTS) -> Value:
        method = self.find_member(owner, method_key(name))
        return self.call(method, arguments) if isinstance(method, Function) else UNKNOWN

    # Types.

    def external_member(self, owner: External, name: str) -> Value | None:
        # The name of a tuple type lists its fields, as in `(x,y)`.
        if isinstance(owner, BuiltinType) and owner.name[0] == "(":
            names = owner.name[1:-1].split(",")
            for position, value in enumerate(owner.arguments):
                if name.removesuffix("()") in (names[position], f"Item{position + 1}"):
                    return ExternalMember(value)
        return super().external_member(owner, name)

    def evaluate_nullable(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates `T?`, which means `Nullable<T>` for a value type and plain `T` for any other type."""
        value = self.as_type_argument(self.evaluate(unit, exprs[0]))
        needs_wrapper = self.is_value_type(value) and not self.nullable_underlying(value)
        return self.builtin_instance("Nullable`1", value) if needs_wrapper else value

    def evaluate_non_null(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of a value that is known not to be null, as after `?.` or before `??`."""
        value = self.evaluate(unit, exprs[0])
        return self.nullable_underlying(value) or value

    def evaluate_inferred_var(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type that `var` infers from an initializer."""
        value = self.as_type_argument(self.evaluate(unit, exprs[0]))
        if isinstance(value, Lambda):
            name, types = ("Action", value.inputs) if value.result == VOID else ("Func", (*value.inputs, value.result))
            return self.builtin_instance(keys.type_key(name, len(types)), *types)
        # A namespace is not a value, so here the name must refer to something external.
        return EXTERNAL if isinstance(value, Package) else value

    def evaluate_coalesce(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        left, right = self.evaluate_all(unit, exprs)
        if right is not NULL and not is_unknown_type(right) and self.argument_fit(left, right) == MISMATCH:
            return right
        return left

    def evaluate_attribute(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves `[Name]` to the class `NameAttribute` if that class exists, and otherwise to `Name`."""
        with_suffix = self.resolve_reference(unit, exprs[0])
        return with_suffix if isinstance(with_suffix, Type) else self.resolve_reference(unit, exprs[1])

    def evaluate_task(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type that an `async` lambda returns, given the type of its body."""
        result = self.as_type_argument(self.evaluate(unit, exprs[0]))
        if result == VOID:
            return self.builtin_instance("System.Threading.Tasks.Task")
        return self.builtin_instance("System.Threading.Tasks.Task`1", result)

    def operator_result(self, operator: str, operands: Sequence[Value]) -> Value:
        operands = [self.replace_this_type(operand) for operand in operands]
        for operand in operands:
            if isinstance(operand, Instance):
                result = self._call_method(operand, f"operator {operator}", Arguments(operands))
                if result is not UNKNOWN:
                    return result
        first = operands[0]
        # Operators on enums, delegates, nullable values and pointers give the type of the first operand.
        if isinstance(first, Instance) and (first.symbol.definition.kind == "enum" or self.signature_of(first)):
            return first
        return first if self.nullable_underlying(first) or unwrap(first, "*") else UNKNOWN

    def awaited(self, value: Value) -> Value:
        return self._call_method(self._call_method(value, "GetAwaiter"), "GetResult")

    def iteration_type(self, iterable: Value) -> Value:
        if isinstance(iterable, BuiltinType):
            return unwrap(iterable, "*") or unwrap(iterable, keys.BY_REFERENCE) or UNKNOWN
        for interface in ("IEnumerable`1", "IAsyncEnumerable`1"):
            if element := self.type_argument_as(iterable, f"System.Collections.Generic.{interface}"):
                return element
        enumerator = self._call_method(iterable, "GetEnumerator")
        if enumerator is UNKNOWN:
            enumerator = self._call_method(iterable, "GetAsyncEnumerator")
        return self.dereference(self.member(enumerator, "Current"))

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        is_slice = arguments.count == 1 and self.is_builtin(arguments.value(0), "Range")
        if isinstance(container, BuiltinType):
            return container if is_slice else self.element_type(container)
        return container if is_slice else self._call_method(container, keys.INDEXER, arguments)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, BuiltinType):
            return container.arguments[position] if position < len(container.arguments) else UNKNOWN
        deconstruct = self.find_member(container, method_key("Deconstruct"))
        if not isinstance(deconstruct, Function) or not deconstruct.symbols:
            return UNKNOWN
        overloads = [self.parameter_types(deconstruct, symbol) for symbol in deconstruct.symbols]
        outputs = [types[position] for types in overloads if position < len(types)]
        item = union([unwrap(output, keys.BY_REFERENCE) or UNKNOWN for output in outputs])
        return item if len(options(item)) == 1 else UNKNOWN
