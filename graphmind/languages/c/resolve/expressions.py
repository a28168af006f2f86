"""Works out the types of C and C++ expressions, such as member access, calls, operators and `this`.

Each method `evaluate_<name>` evaluates the expressions that the walker made with `special(name, *operands, text=...)`.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.c.resolve.linking import LinkRules
from graphmind.languages.c.resolve.types import (
    ARITHMETIC_TYPES,
    add_const,
    arithmetic_name,
    is_const,
    pointee,
    pointer_to,
    remove_const,
)
from graphmind.languages.c.syntax import constants
from graphmind.resolve.calls import Arguments
from graphmind.resolve.evaluator import denotes_type
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Package,
    Signature,
    Type,
    Union,
    Value,
    Variable,
    inner_values,
    merged,
    options,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Expr

# A chain of overloaded `operator->` is followed for at most this many steps, because the chain may be a cycle.
_MAX_ARROWS = 4
Operands = Sequence[Expr]


class ExpressionRules(LinkRules):
    # Members.

    def member(self, owner: Value, name: str) -> Value:
        class_ = remove_const(owner)
        if isinstance(class_, Instance) and not class_.arguments and not class_.symbol.definition.bases:
            # A struct without bases or template arguments looks the same from every file, so the answer is cached.
            return self.memoize(("member", owner, name), lambda: self.find_member(owner, name) or UNKNOWN, UNKNOWN)
        return super().member(owner, name)

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        if is_const(owner):
            members = [
                self.find_member(option, name, receiver or add_const(option)) for option in options(remove_const(owner))
            ]
        elif isinstance(owner, Instance):
            members = [
                super(ExpressionRules, self).find_member(option, name, receiver)
                for option in options(self.specialize(owner))
            ]
        else:
            return super().find_member(owner, name, receiver)
        return union(filter(None, members)) if any(members) else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        """Finds a method that a class does not appear to declare, by its out-of-line definition.

        The declaration may be hidden in a macro.
        """
        class_ = instance.symbol
        key = f"{constants.DEFINED}{class_.definition.name}::{name}"
        if not class_.unit.external and self.project.publishers(key):
            methods = [
                symbol for symbol in self.linkable_definitions(class_.unit, key) if symbol.definition.kind == "method"
            ]
            methods = [symbol for symbol in methods if (owner := self.class_of(symbol)) and owner.symbol is class_]
            if methods:
                return Function(tuple(methods), (), receiver)
        return super().missing_member(instance, name, receiver)

    def static_member(self, type_: Type, name: str) -> Value | None:
        member = self.find_member(remove_const(type_.of), name)
        # A qualified call like `Base::draw()` is not virtual, and does not show whether the object is const.
        return replace(member, direct=True) if isinstance(member, Function) else member

    def upper_bound(self, value: Value) -> Value:
        return super().upper_bound(remove_const(value))

    def read_variable(self, variable: Variable) -> Value:
        value = super().read_variable(variable)
        definition = variable.symbol.definition
        inherits_const = (
            is_const(variable.receiver) and definition.kind == "field" and not definition.flags & constants.MUTABLE
        )
        return add_const(value) if inherits_const else value

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        if isinstance(type_, Function) and type_.symbols[0].definition.kind == "macro":
            macro = type_.symbols[0]
            expansion = self.memoize(
                ("names", macro), lambda: self.resolve_reference(macro.unit, self.inferred_expression(macro)), UNKNOWN
            )
            return super().instance_of_type(expansion, arguments) if denotes_type(expansion) else UNKNOWN
        if isinstance(type_, Variable) and not denotes_type(type_):
            return UNKNOWN
        return super().instance_of_type(type_, arguments)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if is_const(callee):
            if isinstance(remove_const(callee), Instance):
                callee = self.member(callee, self.call_name)
            else:
                callee = remove_const(callee)
        return super().call(remove_const(pointee(callee) or callee), arguments)

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        chosen = super().choose_overloads(function, arguments)
        class_ = self.class_of(chosen[0])
        is_constructor = class_ is not None and class_.symbol.definition.name == chosen[0].definition.name
        return [self.definition(symbol) for symbol in chosen] if is_constructor else chosen

    def construct(self, type_: Value, arguments: Arguments) -> Value:
        type_ = super().construct(type_, arguments)
        return replace(type_, exact=False) if isinstance(type_, Instance) else type_

    def element_type(self, iterable: Value) -> Value:
        if (item := pointee(iterable)) is not None:
            return item
        return self.operator_result("*", self.invoke(iterable, "begin"))

    def unpacked_item(self, container: Value, position: int) -> Value:
        """Returns the type of one name in a structured binding, such as `b` in `auto [a, b] = pair`."""
        type_ = remove_const(container)
        if not isinstance(type_, Instance):
            return pointee(type_) or UNKNOWN
        if type_.symbol.unit.external:
            return type_.arguments[position] if position < len(type_.arguments) else UNKNOWN
        members = [self.member(container, name) for name in self.member_names(type_.symbol)]
        fields = [
            member for member in members if isinstance(member, Variable) and member.symbol.definition.kind == "field"
        ]
        return self.dereference(fields[position]) if position < len(fields) else UNKNOWN

    def operator_result(self, operator: str, value: Value, *other_operands: Value) -> Value:
        """Returns the result type of an operator, which may be built in or overloaded as a member."""
        type_ = remove_const(value)
        if isinstance(type_, Union):
            return union([self.operator_result(operator, option, *other_operands) for option in type_.options])
        if (target := pointee(type_)) is not None:
            if operator == "[]" or (operator == "*" and not other_operands):
                return target
            return External("long") if operator == "-" and pointee(other_operands[0]) else type_
        if isinstance(type_, Instance) and type_.symbol.definition.kind != "enum":
            method = self.find_member(value, f"operator{operator}")
            return self.call(method, Arguments(other_operands)) if isinstance(method, Function) else UNKNOWN
        if other_operands and arithmetic_name(type_):
            other = arithmetic_name(type_) if operator in ("<<", ">>") else arithmetic_name(other_operands[0])
            if other:
                return External(max("int", arithmetic_name(type_), other, key=ARITHMETIC_TYPES.index))
            return remove_const(other_operands[0]) if pointee(other_operands[0]) else UNKNOWN
        return type_ if isinstance(type_, Signature) or type_ == EXTERNAL else UNKNOWN

    # Expressions.

    def evaluate_primitive(self, unit: SourceUnit, operands: Operands, name: str) -> Value:
        return External(name)

    def evaluate_pointer(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        value = self.evaluate(unit, operands[0])
        return value if isinstance(value, Function | Signature) else pointer_to(value)

    def evaluate_const(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return add_const(self.evaluate(unit, operands[0]))

    def evaluate_deduced(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Returns the type that `auto` deduces.

        If the initial value is a function, the type is only its signature, because the variable can later be assigned
        another function.
        """
        value = remove_const(self.evaluate(unit, operands[0]))
        if isinstance(value, Function):
            return self.signature_of(value) or UNKNOWN
        return External("int") if arithmetic_name(value) == "zero" else value

    def evaluate_temporary(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return self.evaluate(unit, operands[0])

    def evaluate_parameter(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Evaluates an expression that has no known type, such as a macro's parameter."""
        return UNKNOWN

    evaluate_pack = evaluate_text = evaluate_parameter

    def evaluate_conditional(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Returns the type of a conditional expression, from the branch whose type is more specific."""
        first, second = (self.evaluate(unit, operand) for operand in operands)
        if first is NULL or arithmetic_name(first) == "zero" or first is UNKNOWN:
            return second if second is not NULL and arithmetic_name(second) != "zero" else first
        if isinstance(remove_const(second), Instance) and not isinstance(remove_const(first), Instance):
            return second
        return first

    def evaluate_operator(self, unit: SourceUnit, operands: Operands, operator: str) -> Value:
        value = self.evaluate(unit, operands[0])
        if value is UNKNOWN:
            return value
        return self.operator_result(operator, value, *self.evaluate_all(unit, operands[1:]))

    def evaluate_array_element(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Returns an array's element type, which is the expected type of each item in its initializer list."""
        return pointee(self.evaluate(unit, operands[0])) or UNKNOWN

    def evaluate_arrow(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return union([self._arrow_target(option) for option in options(self.evaluate(unit, operands[0]))])

    def _arrow_target(self, value: Value) -> Value:
        """Returns the type whose members `value->` reaches, following any overloaded `operator->`."""
        for _ in range(_MAX_ARROWS):
            type_ = remove_const(value)
            if (target := pointee(type_)) is not None:
                return target
            if isinstance(type_, External):
                # An external template with one argument is assumed to be a smart pointer to that argument.
                return type_.arguments[0] if len(type_.arguments) == 1 else type_
            if not isinstance(type_, Instance):
                break
            value = self.invoke(value, "operator->")
        return UNKNOWN

    def evaluate_this(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        scope = self.symbol(unit, unit.expressions[operands[0]][1])
        class_ = self.self_instance(scope) if scope.definition.kind in CLASS_KINDS else self.class_of(scope)
        if class_ is None:
            return UNKNOWN
        return pointer_to(add_const(class_) if scope.definition.flags & constants.CONST else class_)

    def evaluate_global_namespace(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Evaluates the leading `::` of a name to the global namespace."""
        return Package("", unit.path)

    def evaluate_argument_dependent(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Adds the overloads that argument-dependent lookup finds for an unqualified call."""
        callee = self.resolve_reference(unit, operands[0])
        name = unit.expressions[operands[0]][2]
        if isinstance(callee, Function):
            if callee.receiver is not None or callee.symbols[0].definition.kind == "macro":
                return callee
        elif callee is not UNKNOWN and not isinstance(callee, External):
            return callee
        ordinary_overloads = callee.symbols if isinstance(callee, Function) else ()
        if set(ordinary_overloads).issuperset(self.visible_symbols(unit, name)):
            return callee
        # The list grows during the loop, so that the types inside an argument's type are searched too.
        values = list(self.evaluate_all(unit, unit.expressions[operands[1]][1]))
        namespaces = list[str]()
        for value in values:
            values += inner_values(value)
            if isinstance(value, Instance):
                classes = [ancestor for ancestor in self.ancestors(value.symbol) if isinstance(ancestor, Instance)]
                namespaces += [self.namespace_of(class_.symbol) for class_ in classes]
        associated = self.declared_in(unit, list(dict.fromkeys(namespaces)), name)
        if not isinstance(associated, Function):
            return callee
        return merged([callee, associated]) if ordinary_overloads else associated
