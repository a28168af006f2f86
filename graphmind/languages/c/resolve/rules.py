"""Resolves each C or C++ use to the definitions that it targets, and finds the overrides of virtual functions.

Each method `evaluate_<name>` evaluates the expressions that the walker made with `special(name, *operands, text=...)`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from graphmind.languages.c.resolve.expressions import ExpressionRules, Operands
from graphmind.languages.c.resolve.overloads import MAX_OVERLOADS
from graphmind.languages.c.resolve.paths import is_header
from graphmind.languages.c.resolve.types import pointee, remove_const
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import shortlist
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
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import CLASS_KINDS, VARIABLE_KINDS, Expr, Op, Use

# These member names are not checked for overrides. They hold constructors, conversion operators, or the walker's data.
_SPECIAL_MEMBERS = (constants.CONSTRUCTOR, constants.CONVERSION, constants.CONDITION, constants.QUALIFIER)


class Rules(ExpressionRules):
    statically_typed = True
    overloading = True
    call_name = "operator()"

    def evaluate_global_name(self, unit: SourceUnit, operands: Operands, use_conditions: str) -> Value:
        """Resolves a use of a name to definitions.

        The operands are the name and, for a call, its arguments. `use_conditions` holds the `#if` conditions around the
        use.
        """
        value = self.resolve_reference(unit, operands[0])
        if isinstance(value, Function) and not value.bindings and value.receiver is None:
            if len(value.symbols) == 1 and self.needs_no_linking(value.symbols[0], unit):
                return value
            if not operands[1]:
                return self.memoize(
                    ("target", value, unit, use_conditions),
                    lambda: self._resolve_target(value, unit, 0, use_conditions),
                    UNKNOWN,
                )
        if not isinstance(value, Union):
            return self._resolve_target(value, unit, operands[1], use_conditions)
        return union([self._resolve_target(option, unit, operands[1], use_conditions) for option in value.options])

    evaluate_member = evaluate_local = evaluate_global_name

    def _resolve_target(self, value: Value, unit: SourceUnit, arguments: Expr, use_conditions: str) -> Value:
        """Follows a value to its definitions, by overload resolution and then linking."""
        called = remove_const(self.dereference(value)) if arguments else None
        if isinstance(called, Instance) and not called.symbol.unit.external:
            call_operator = self.find_member(self.dereference(value), self.call_name)
            if isinstance(call_operator, Function):
                value = call_operator
        if isinstance(value, Function):
            if arguments:
                groups = self.best_overloads(value, self.arguments(unit, arguments))
            else:
                groups = self.group_overloads(value.symbols)
            if len(groups) > MAX_OVERLOADS:
                return UNKNOWN
            targets: list[Value] = []
            for group in groups:
                link = partial(self.link, group, unit, use_conditions)
                symbols, is_certain = self.memoize(("link", unit, use_conditions, *group), link, None) or link()
                # C allows a call to an undeclared function. Any other use of such a function is uncertain.
                is_certain = is_certain and bool(arguments or not self._is_undeclared(group, unit))
                targets += [replace(value, symbols=(symbol,), bindings=()) for symbol in symbols]
                # A function that is declared but never defined may be generated or written in assembly, so it is not
                # external.
                if not is_certain or (not symbols and self.is_libc_function(group[0].definition.name)):
                    targets.append(EXTERNAL)
            return union(targets or [NULL])
        if isinstance(value, Variable) and value.symbol.definition.flags & constants.DECLARATION_ONLY:
            return union(
                [Variable(symbol) for symbol in self.link([value.symbol], unit, use_conditions).symbols] or [value]
            )
        if isinstance(value, Type) and constants.is_plain_c(unit.path) and arguments:
            return EXTERNAL
        return value

    def _is_undeclared(self, symbols: Sequence[Symbol], from_unit: SourceUnit) -> bool:
        included = self.include_closure(from_unit).paths
        for symbol in symbols:
            unit = symbol.unit
            if unit.path in included or unit.external or is_header(unit.path) or self.class_of(symbol):
                return False
        return True

    def evaluate_unparsed_name(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Resolves a name in code that could not be parsed.

        A name that resolves to a variable is ignored, because that code may declare a local with the same name.
        """
        value = self.resolve_reference(unit, operands[0])
        kind = value.symbol.definition.kind if isinstance(value, Variable) else ""
        return NULL if kind in VARIABLE_KINDS - {"constant"} else value

    def evaluate_definition(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Resolves a function's declaration to its definition."""
        declaration = self.symbol(unit, unit.expressions[operands[0]][1])
        definitions = [symbol for symbol in self.link([declaration], unit).symbols if symbol is not declaration]
        return union([Function((symbol,), direct=True) for symbol in definitions] or [NULL])

    def evaluate_class(self, unit: SourceUnit, operands: Operands, text: str) -> Value:
        """Resolves the name in a possible constructor call. `edge_kind` then decides whether it is a call."""
        return self.resolve_reference(unit, operands[0])

    def edge_kind(self, unit: SourceUnit, use: Use) -> str:
        """Decides whether code like `count(3)` is a call or only a reference. A field initializer or a cast is not a
        call.
        """
        expression = unit.expressions[use.expr]
        if (
            use.kind != "calls"
            or expression[0] != Op.SPECIAL
            or expression[1] not in ("class", "global_name", "member")
        ):
            return use.kind
        callee = self.resolve_reference(unit, expression[2][0])
        if not denotes_type(callee):
            return "references" if expression[1] == "class" and not isinstance(callee, External) else use.kind
        type_ = remove_const(self.instance_of_type(callee))
        is_class = isinstance(type_, Instance) and type_.symbol.definition.kind != "enum"
        if constants.is_plain_c(unit.path):
            return "references" if isinstance(callee, Variable) else use.kind
        return use.kind if is_class or isinstance(type_, TypeParameter) else "references"

    def aliased_target(self, variable: Variable) -> Value | None:
        """Returns the type that a type alias stands for, or None if the variable is not an alias of a known type."""
        value = self.dereference(variable) if denotes_type(variable) else None
        return Type(remove_const(value.of)) if isinstance(value, Type) and value.of is not UNKNOWN else None

    def guess_kind(self, expression: Expression, name: str) -> int:
        """Returns which definitions of the same name to offer as guesses if a use cannot be resolved."""
        if expression[0] == Op.SPECIAL:
            return {"global_name": Guess.ANY, "member": Guess.MEMBER}.get(expression[1], Guess.NONE)
        return super().guess_kind(expression, name)

    def external_member(self, owner: External, name: str) -> Value | None:
        return ExternalMember(UNKNOWN) if pointee(owner) else super().external_member(owner, name)

    def implicit_edges(self, unit: SourceUnit) -> Iterator[tuple[str, Symbol, Symbol, Symbol | None]]:
        """Yields an `overrides` edge for each method in a file that overrides a virtual function."""
        for class_ in unit.symbols:
            if class_.definition.kind not in CLASS_KINDS or not class_.definition.bases:
                continue
            for name in self.member_names(class_):
                member = self.declared_member(class_, name) if name not in _SPECIAL_MEMBERS else None
                if not isinstance(member, Function):
                    continue
                for method in member.symbols:
                    if self.parent(method) is class_:
                        for base in self._overridden_virtuals(method, class_):
                            yield "overrides", self.definition(method), self.definition(base), class_

    def _overridden_virtuals(self, method: Symbol, class_: Symbol) -> list[Symbol]:
        """Returns the virtual functions in a class's ancestors that a method overrides."""
        matches = []
        for ancestor in self.ancestors(class_)[1:]:
            inherited = self.own_member(class_, ancestor, method.definition.name)
            if not isinstance(inherited, Function):
                continue
            symbols = inherited.symbols
            in_template = bool(inherited.bindings[:-1])
            shape_of_method = partial(self.signature_shape, method)
            candidates = shortlist(
                self.project, ("overridable", symbols), symbols, self.signature_shape, shape_of_method
            )
            for symbol in candidates:
                differs_in_const = (symbol.definition.flags ^ method.definition.flags) & constants.CONST
                matches_in_template = in_template and self.same_parameters(method, inherited, symbol)
                if not differs_in_const and (matches_in_template or self.same_function(method, symbol)):
                    matches.append(symbol)
        # A function that overrides a virtual function is virtual too, even without the keyword.
        virtual_positions = [
            position for position, symbol in enumerate(matches) if symbol.definition.flags & constants.VIRTUAL
        ]
        return matches[: virtual_positions[-1] + 1] if virtual_positions else []
