"""The values of C and C++ expressions, and what each use targets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from graphmind.languages.c.resolve.linking import Linking
from graphmind.languages.c.resolve.overloads import MAX_OVERLOADS
from graphmind.languages.c.resolve.places import is_header
from graphmind.languages.c.resolve.shapes import NUMBERS, constant, is_const, number, plain, pointee, pointer
from graphmind.languages.c.syntax import marks
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import (
    shortlist,
)
from graphmind.resolve.evaluator import Expression, denotes_type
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
    Signature,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    inner_values,
    merged,
    options,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import CLASS_KINDS, VARIABLE_KINDS, Expr, Op, Use

_MAX_ARROWS = 4
_UNNAMED = (marks.CONSTRUCTOR, marks.CONVERSION, marks.CONDITION, marks.QUALIFIER)

Operands = Sequence[Expr]


class Rules(Linking):
    statically_typed = True
    overloading = True
    call_name = "operator()"

    # Members.

    def member(self, owner: Value, name: str) -> Value:
        class_ = plain(owner)
        if isinstance(class_, Instance) and not class_.arguments and not class_.symbol.definition.bases:
            # The fields of a struct are the same from every file.
            return self.memoize(("member", owner, name), lambda: self.find_member(owner, name) or UNKNOWN, UNKNOWN)
        return super().member(owner, name)

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        if is_const(owner):
            found = [self.find_member(each, name, receiver or constant(each)) for each in options(plain(owner))]
        elif isinstance(owner, Instance):
            found = [super(Rules, self).find_member(each, name, receiver) for each in options(self.specialised(owner))]
        else:
            return super().find_member(owner, name, receiver)
        return union(filter(None, found)) if any(found) else None

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        """A method that a macro declares may still be defined in plain sight."""
        class_ = instance.symbol
        key = f"{marks.DEFINED}{class_.definition.name}::{name}"
        if not class_.unit.external and self.project.publishers(key):
            methods = [it for it in self.defined(class_.unit, key) if it.definition.kind == "method"]
            methods = [it for it in methods if (owner := self.class_of(it)) and owner.symbol is class_]
            if methods:
                return Function(tuple(methods), (), receiver)
        return super().missing_member(instance, name, receiver)

    def static_member(self, type_: Type, name: str) -> Value | None:
        found = self.find_member(plain(type_.of), name)
        # `Base::draw()` is never dispatched, and says nothing of whether the object is const.
        return replace(found, direct=True) if isinstance(found, Function) else found

    def upper_bound(self, value: Value) -> Value:
        return super().upper_bound(plain(value))

    def read_variable(self, variable: Variable) -> Value:
        value, it = super().read_variable(variable), variable.symbol.definition
        inherits = is_const(variable.receiver) and it.kind == "field" and not it.flags & marks.MUTABLE
        return constant(value) if inherits else value

    def instance_of_type(self, type_: Value, arguments: tuple[Value, ...] = ()) -> Value:
        if isinstance(type_, Function) and type_.symbols[0].definition.kind == "macro":
            macro = type_.symbols[0]
            named = self.memoize(
                ("names", macro), lambda: self.resolve_reference(macro.unit, self.inferred_expression(macro)), UNKNOWN
            )
            return super().instance_of_type(named, arguments) if denotes_type(named) else UNKNOWN
        if isinstance(type_, Variable) and not denotes_type(type_):
            return UNKNOWN
        return super().instance_of_type(type_, arguments)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if is_const(callee):
            callee = self.member(callee, self.call_name) if isinstance(plain(callee), Instance) else plain(callee)
        return super().call(plain(pointee(callee) or callee), arguments)

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        chosen = super().choose_overloads(function, arguments)
        constructs = (it := self.class_of(chosen[0])) and it.symbol.definition.name == chosen[0].definition.name
        return [self.definition(each) for each in chosen] if constructs else chosen

    def construct(self, made: Value, arguments: Arguments) -> Value:
        made = super().construct(made, arguments)
        return replace(made, exact=False) if isinstance(made, Instance) else made

    def element_type(self, iterable: Value) -> Value:
        if (item := pointee(iterable)) is not None:
            return item
        return self.operate("*", self.invoke(iterable, "begin"))

    def unpacked_item(self, container: Value, position: int) -> Value:
        it = plain(container)
        if not isinstance(it, Instance):
            return pointee(it) or UNKNOWN
        if it.symbol.unit.external:
            return it.arguments[position] if position < len(it.arguments) else UNKNOWN
        members = [self.member(container, name) for name in self.member_names(it.symbol)]
        fields = [each for each in members if isinstance(each, Variable) and each.symbol.definition.kind == "field"]
        return self.dereference(fields[position]) if position < len(fields) else UNKNOWN

    def operate(self, sign: str, value: Value, *others: Value) -> Value:
        it = plain(value)
        if isinstance(it, Union):
            return union([self.operate(sign, option, *others) for option in it.options])
        if (target := pointee(it)) is not None:
            if sign == "[]" or (sign == "*" and not others):
                return target
            return External("long") if sign == "-" and pointee(others[0]) else it
        if isinstance(it, Instance) and it.symbol.definition.kind != "enum":
            found = self.find_member(value, f"operator{sign}")
            return self.call(found, Arguments(others)) if isinstance(found, Function) else UNKNOWN
        if others and number(it):
            other = number(it) if sign in ("<<", ">>") else number(others[0])
            if other:
                return External(max("int", number(it), other, key=NUMBERS.index))
            return plain(others[0]) if pointee(others[0]) else UNKNOWN
        return it if isinstance(it, Signature) or it == EXTERNAL else UNKNOWN

    # Expressions.

    def evaluate_primitive(self, unit: SourceUnit, operands: Operands, name: str) -> Value:
        return External(name)

    def evaluate_pointer(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        value = self.evaluate(unit, operands[0])
        return value if isinstance(value, Function | Signature) else pointer(value)

    def evaluate_const(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return constant(self.evaluate(unit, operands[0]))

    def evaluate_copy(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """What `auto` makes of a value. A variable that starts with one function may be given another."""
        value = plain(self.evaluate(unit, operands[0]))
        if isinstance(value, Function):
            return self.signature_of(value) or UNKNOWN
        return External("int") if number(value) == "zero" else value

    def evaluate_temporary(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return self.evaluate(unit, operands[0])

    def evaluate_parameter(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return UNKNOWN

    evaluate_pack = evaluate_text = evaluate_parameter

    def evaluate_either(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        first, second = (self.evaluate(unit, each) for each in operands)
        if first is NULL or number(first) == "zero" or first is UNKNOWN:
            return second if second is not NULL and number(second) != "zero" else first
        return second if isinstance(plain(second), Instance) and not isinstance(plain(first), Instance) else first

    def evaluate_operator(self, unit: SourceUnit, operands: Operands, sign: str) -> Value:
        value = self.evaluate(unit, operands[0])
        return value if value is UNKNOWN else self.operate(sign, value, *self.evaluate_all(unit, operands[1:]))

    def evaluate_listed(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return pointee(self.evaluate(unit, operands[0])) or UNKNOWN

    def evaluate_arrow(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return union([self._arrow(option) for option in options(self.evaluate(unit, operands[0]))])

    def _arrow(self, value: Value) -> Value:
        for _ in range(_MAX_ARROWS):
            it = plain(value)
            if (target := pointee(it)) is not None:
                return target
            if isinstance(it, External):
                # Whatever library it is from, a template of one argument that has `->` points to that argument.
                return it.arguments[0] if len(it.arguments) == 1 else it
            if not isinstance(it, Instance):
                break
            value = self.invoke(value, "operator->")
        return UNKNOWN

    def evaluate_this(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        scope = self.symbol(unit, unit.expressions[operands[0]][1])
        class_ = self.own_instance(scope) if scope.definition.kind in CLASS_KINDS else self.class_of(scope)
        return pointer(constant(class_) if scope.definition.flags & marks.CONST else class_) if class_ else UNKNOWN

    def evaluate_root(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return Package("", unit.path)

    def evaluate_associated(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """An unqualified call also looks in the namespaces of its arguments' types."""
        found, name = self.resolve_reference(unit, operands[0]), unit.expressions[operands[0]][2]
        if isinstance(found, Function):
            if found.receiver is not None or found.symbols[0].definition.kind == "macro":
                return found
        elif found is not UNKNOWN and not isinstance(found, External):
            return found
        known = found.symbols if isinstance(found, Function) else ()
        if set(known).issuperset(self.visible(unit, name)):
            return found
        values, namespaces = list(self.evaluate_all(unit, unit.expressions[operands[1]][1])), list[str]()
        for value in values:
            values += inner_values(value)
            for each in self.ancestors(value.symbol) if isinstance(value, Instance) else ():
                namespaces += [self.namespace_of(each.symbol)] if isinstance(each, Instance) else []
        more = self.declared_in(unit, list(dict.fromkeys(namespaces)), name)
        return found if not isinstance(more, Function) else merged([found, more]) if known else more

    # Targets.

    def evaluate_free(self, unit: SourceUnit, operands: Operands, site: str) -> Value:
        found = self.resolve_reference(unit, operands[0])
        if isinstance(found, Function) and not found.bindings and found.receiver is None:
            if len(found.symbols) == 1 and self.needs_no_linking(found.symbols[0], unit):
                return found
            if not operands[1]:
                return self.memoize(("target", found, unit, site), lambda: self._target(found, unit, 0, site), UNKNOWN)
        if not isinstance(found, Union):
            return self._target(found, unit, operands[1], site)
        return union([self._target(option, unit, operands[1], site) for option in found.options])

    evaluate_member = evaluate_local = evaluate_free

    def _target(self, value: Value, unit: SourceUnit, arguments: Expr, site: str) -> Value:
        if arguments and isinstance(called := plain(self.dereference(value)), Instance):
            operator = (
                self.find_member(self.dereference(value), self.call_name) if not called.symbol.unit.external else None
            )
            value = operator if isinstance(operator, Function) else value
        if isinstance(value, Function):
            groups = self.best(value, self.arguments(unit, arguments)) if arguments else self.overloads(value.symbols)
            if len(groups) > MAX_OVERLOADS:
                return UNKNOWN
            targets: list[Value] = []
            for group in groups:
                link = partial(self.link, group, unit, site)
                symbols, sure = self.memoize(("link", unit, site, *group), link, None) or link()
                # Only a call declares a function by itself.
                sure = sure and bool(arguments or not self._is_undeclared(group, unit))
                targets += [replace(value, symbols=(symbol,), bindings=()) for symbol in symbols]
                # What the project declares and never defines may be generated, or written in assembly.
                if not sure or (not symbols and self.is_standard(group[0].definition.name)):
                    targets.append(EXTERNAL)
            return union(targets or [NULL])
        if isinstance(value, Variable) and value.symbol.definition.flags & marks.DECLARED:
            return union([Variable(it) for it in self.link([value.symbol], unit, site).symbols] or [value])
        if isinstance(value, Type) and marks.is_plain_c(unit.path) and arguments:
            return EXTERNAL
        return value

    def _is_undeclared(self, symbols: Sequence[Symbol], viewer: SourceUnit) -> bool:
        seen = self.sight(viewer).paths
        return not any(
            it.unit.path in seen or it.unit.external or is_header(it.unit.path) or self.class_of(it) for it in symbols
        )

    def evaluate_loose(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """A name in code that was not parsed. If it names a variable, a local one may well hide that."""
        found = self.resolve_reference(unit, operands[0])
        kind = found.symbol.definition.kind if isinstance(found, Variable) else ""
        return NULL if kind in VARIABLE_KINDS - {"constant"} else found

    def evaluate_definition(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        declaration = self.symbol(unit, unit.expressions[operands[0]][1])
        found = [it for it in self.link([declaration], unit).symbols if it is not declaration]
        return union([Function((symbol,), direct=True) for symbol in found] or [NULL])

    def evaluate_class(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        return self.resolve_reference(unit, operands[0])

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        """`count(3)` may call a function or a constructor, give a field its value, or convert to a type."""
        it = unit.expressions[use.expr]
        if use.kind != "calls" or it[0] != Op.SPECIAL or it[1] not in ("class", "free", "member"):
            return use.kind
        found = self.resolve_reference(unit, it[2][0])
        if not denotes_type(found):
            return "references" if it[1] == "class" and not isinstance(found, External) else use.kind
        made = plain(self.instance_of_type(found))
        constructs = isinstance(made, Instance) and made.symbol.definition.kind != "enum"
        if marks.is_plain_c(unit.path):
            return "references" if isinstance(found, Variable) else use.kind
        return use.kind if constructs or isinstance(made, TypeParameter) else "references"

    def aliased_target(self, variable: Variable) -> Value | None:
        value = self.dereference(variable) if denotes_type(variable) else None
        return Type(plain(value.of)) if isinstance(value, Type) and value.of is not UNKNOWN else None

    def guess_kind(self, expression: Expression, name: str) -> int:
        if expression[0] == Op.SPECIAL:
            return {"free": Guess.ANY, "member": Guess.MEMBER}.get(expression[1], Guess.NONE)
        return super().guess_kind(expression, name)

    def external_member(self, owner: External, name: str) -> Value | None:
        return ExternalMember(UNKNOWN) if pointee(owner) else super().external_member(owner, name)

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        for class_ in unit.symbols:
            if class_.definition.kind not in CLASS_KINDS or not class_.definition.bases:
                continue
            for name in self.member_names(class_):
                found = self.declared_member(class_, name) if name not in _UNNAMED else None
                for method in found.symbols if isinstance(found, Function) else ():
                    for base in self._overridden(method, class_) if self.parent(method) is class_ else ():
                        yield "overrides", self.definition(method), self.definition(base), class_

    def _overridden(self, method: Symbol, class_: Symbol) -> list[Symbol]:
        found = []
        for ancestor in self.ancestors(class_)[1:]:
            inherited = self.own_member(class_, ancestor, method.definition.name)
            if not isinstance(inherited, Function):
                continue
            symbols, in_template = inherited.symbols, bool(inherited.bindings[:-1])
            shape_of_method = partial(self.signature_shape, method)
            likely = shortlist(self.project, ("overridable", symbols), symbols, self.signature_shape, shape_of_method)
            for symbol in likely:
                constness = (symbol.definition.flags ^ method.definition.flags) & marks.CONST
                generic = in_template and self.same_parameters(method, inherited, symbol)
                if not constness and (generic or self.same_function(method, symbol)):
                    found.append(symbol)
        # A function that overrides a virtual one is virtual without saying so.
        virtual = [at for at, symbol in enumerate(found) if symbol.definition.flags & marks.VIRTUAL]
        return found[: virtual[-1] + 1] if virtual else []
