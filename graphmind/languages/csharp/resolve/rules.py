"""Evaluates the expressions that are particular to C#."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.csharp.resolve.overloads import Overloads
from graphmind.languages.nominal.resolve.forms import VOID, Extension, Form, Lambda, has_flag, inside, is_vague
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import is_method_key, method_key
from graphmind.resolve.calls import EXACT, MISFIT, NO_ARGUMENTS, UNSURE, Arguments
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


class Rules(Overloads):
    # Calls.

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        found, arguments = self.resolve_reference(unit, exprs[0]), self.arguments(unit, exprs[1])
        scope, callee = self.scope_at(unit, exprs[2]), unit.expressions[exprs[0]]
        picked = (
            None if isinstance(found, Variable) and not self._is_callable(found) else self.pick(found, arguments, scope)
        )
        if callee[0] == Op.MEMBER and is_method_key(callee[2]) and not self._is_settled(picked):
            receiver = self.evaluate(unit, callee[1])
            if not isinstance(receiver, Type | Package) and (
                extension := self._extension(receiver, callee[2], arguments, scope)
            ):
                return extension
        if isinstance(found, Variable):
            return found if picked else ExternalMember()
        return picked or self.last_resort(found, arguments, str(callee[-1]))

    def _is_settled(self, picked: Value | None) -> bool:
        return picked is not None and isinstance(
            picked.value if isinstance(picked, ExternalMember) else picked, Function | Variable | Union
        )

    def _is_callable(self, variable: Variable) -> bool:
        value = self.dereference(variable)
        return is_vague(value) or type(value) is External or self.signature_of(value) is not None

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        found = super().class_member(class_, key)
        return None if is_method_key(key) and isinstance(found, Variable) and not self._is_callable(found) else found

    def _extension(self, receiver: Value, key: str, arguments: Arguments, scope: Symbol) -> Value | None:
        groups = self.extensions(scope, key)
        for symbols in groups:
            if not (chosen := self._extend(receiver, symbols, arguments, scope)):
                continue
            function, sure = chosen
            if any(has_flag(each, keys.CONDITIONAL) for each in function.symbols):
                # What only some builds have may stand in, on old platforms, for a standard method.
                standard = tuple([each for group in (symbols, *groups) for each in group if each.unit.external])
                function, sure = self._extend(receiver, standard, arguments, scope) or (
                    function,
                    sure and not self._is_standard(receiver, key),
                )
            if sure:
                return function
            # The receiver may be of another type, or have a method of that name itself.
            return None if all(each.unit.external for each in function.symbols) else Union((function, UNKNOWN))
        return None

    def _extend(
        self, receiver: Value, symbols: tuple[Symbol, ...], arguments: Arguments, scope: Symbol
    ) -> tuple[Extension, bool] | None:
        """The best of some extension methods, and whether the receiver is certainly of the type that they extend."""
        candidates = self.applicable(Extension(symbols, (), receiver), arguments, scope)
        found = [each for each in candidates if self._extends(each.types[0], receiver)]
        sure = not is_vague(receiver) and all(each.fits[0] != UNSURE for each in found)
        chosen = tuple(dict.fromkeys([each.symbol for each in found]))
        return (Extension(chosen, (), receiver), sure) if found else None

    def _extends(self, wanted: Value, receiver: Value) -> bool:
        """A receiver is not widened or converted, as an argument is."""
        if self.is_primitive(wanted) or self.underlying(wanted):
            return self.argument_fit(wanted, receiver) in (EXACT, UNSURE)
        return type(wanted) is not External or not (self.is_primitive(receiver) or self.is_builtin(receiver, "String"))

    def _is_standard(self, receiver: Value, key: str) -> bool:
        """Whether the receiver is of a standard class, whose description lists only some of its methods."""
        return (
            isinstance(receiver, Instance)
            and receiver.symbol.unit.external
            and self.may_have_unlisted_member(receiver, key)
        )

    def _invoker(self, callee: Value) -> Value:
        """A delegate's `Invoke`."""
        if isinstance(callee, Instance):
            return self.dereference(self.member(callee, _INVOKE))
        return callee

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return super().call(self._invoker(callee), arguments)

    def wanted(self, callee: Value, arguments: Arguments, position: int, target: object) -> Value:
        return super().wanted(self._invoker(callee), arguments, position, None)

    def _call_on(self, owner: Value, name: str, arguments: Arguments = NO_ARGUMENTS) -> Value:
        found = self.find_member(owner, method_key(name))
        return self.call(found, arguments) if isinstance(found, Function) else UNKNOWN

    # Types.

    def external_member(self, owner: External, name: str) -> Value | None:
        if isinstance(owner, Form) and owner.name[0] == "(":
            names = owner.name[1:-1].split(",")
            for at, value in enumerate(owner.arguments):
                if name.removesuffix("()") in (names[at], f"Item{at + 1}"):
                    return ExternalMember(value)
        return super().external_member(owner, name)

    def evaluate_nullable(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        value = self.as_type_argument(self.evaluate(unit, exprs[0]))
        lifted = self.is_value_type(value) and not self.underlying(value)
        return self.builtin_instance("Nullable`1", value) if lifted else value

    def evaluate_present(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        value = self.evaluate(unit, exprs[0])
        return self.underlying(value) or value

    def evaluate_stored(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """The type that `var` takes."""
        value = self.as_type_argument(self.evaluate(unit, exprs[0]))
        if isinstance(value, Lambda):
            name, types = ("Action", value.inputs) if value.result == VOID else ("Func", (*value.inputs, value.result))
            return self.builtin_instance(keys.type_key(name, len(types)), *types)
        # A name out of sight is taken for a type's only before a dot.
        return EXTERNAL if isinstance(value, Package) else value

    def evaluate_coalesce(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        left, right = self.evaluate_all(unit, exprs)
        return right if right is not NULL and not is_vague(right) and self.argument_fit(left, right) == MISFIT else left

    def evaluate_attribute(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        long = self.resolve_reference(unit, exprs[0])
        return long if isinstance(long, Type) else self.resolve_reference(unit, exprs[1])

    def evaluate_task(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        result = self.as_type_argument(self.evaluate(unit, exprs[0]))
        if result == VOID:
            return self.builtin_instance("System.Threading.Tasks.Task")
        return self.builtin_instance("System.Threading.Tasks.Task`1", result)

    def operated(self, operator: str, operands: Sequence[Value]) -> Value:
        operands = [self.plain(each) for each in operands]
        for operand in operands:
            found = (
                self._call_on(operand, f"operator {operator}", Arguments(operands))
                if isinstance(operand, Instance)
                else UNKNOWN
            )
            if found is not UNKNOWN:
                return found
        first = operands[0]
        closed = isinstance(first, Instance) and (first.symbol.definition.kind == "enum" or self.signature_of(first))
        return first if closed or self.underlying(first) or inside(first, "*") else UNKNOWN

    def awaited(self, value: Value) -> Value:
        return self._call_on(self._call_on(value, "GetAwaiter"), "GetResult")

    def iterated(self, iterable: Value) -> Value:
        if isinstance(iterable, Form):
            return inside(iterable, "*") or inside(iterable, keys.BY_REFERENCE) or UNKNOWN
        for interface in ("IEnumerable`1", "IAsyncEnumerable`1"):
            if element := self.type_argument_as(iterable, f"System.Collections.Generic.{interface}"):
                return element
        enumerator = self._call_on(iterable, "GetEnumerator")
        enumerator = self._call_on(iterable, "GetAsyncEnumerator") if enumerator is UNKNOWN else enumerator
        return self.dereference(self.member(enumerator, "Current"))

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        sliced = arguments.count == 1 and self.is_builtin(arguments.value(0), "Range")
        if isinstance(container, Form):
            return container if sliced else self.element_type(container)
        return container if sliced else self._call_on(container, keys.INDEXER, arguments)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, Form):
            return container.arguments[position] if position < len(container.arguments) else UNKNOWN
        found = self.find_member(container, method_key("Deconstruct"))
        shapes = [self.parameter_types(found, each) for each in found.symbols] if isinstance(found, Function) else []
        items = union([inside(each[position], keys.BY_REFERENCE) or UNKNOWN for each in shapes if position < len(each)])
        return items if shapes and len(options(items)) == 1 else UNKNOWN
