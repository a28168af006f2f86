"""Works out the qualified name of something outside the workspace, such as `django.db.models.ForeignKey`.

The name is read off values that the evaluator has already computed, so naming a use never changes how it resolves.
A stub is a file bundled under `grammars/` that declares part of a language's standard library.
"""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from msgspec import Struct

from graphmind.resolve.values import (
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Package,
    Super,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
)
from graphmind.syntax.facts import CLASS_KINDS, SCOPE_KINDS, Expr, Op

if TYPE_CHECKING:
    from graphmind.resolve.evaluator import Evaluator
    from graphmind.resolve.units import SourceUnit, Symbol


class NamingScheme(Struct, frozen=True, forbid_unknown_fields=True):
    """Says how a language writes qualified names. It is read from `grammars/<language>/external_names.toml`."""

    # `separator` stands between an owner and its member. `nesting_separator`, if set, stands between nested types.
    separator: str = "."
    nesting_separator: str = ""
    # If true, the language ignores the letter case of names, and they are stored in lower case.
    ignore_case: bool = False
    # If true, a stub in `stdlib/` describes the module that it is named after, as `pathlib.pyi` does.
    stubs_are_modules: bool = False
    # This maps a stub's file name to its module's name, where the two names differ.
    modules: dict[str, str] = {}
    # This maps a definition's name in the stubs to its real name, or to "" if it exists only in the stubs.
    renamed: dict[str, str] = {}
    # An `External` value with one of these names only wraps its first type argument, as `const` does.
    wrappers: frozenset[str] = frozenset()


class ExternalNamer:
    """Names the external uses of one file. Each method returns "" if the code does not show a name."""

    def __init__(self, rules: Evaluator, unit: SourceUnit, scheme: NamingScheme) -> None:
        self._rules, self._unit, self._scheme = rules, unit, scheme

    def name_of_use(self, expr: Expr, spelling: str) -> str:
        """Return the qualified name of what an expression refers to. `spelling` is its last name: `b` in `a.b`."""
        name = self._name_of_expression(expr, spelling)
        return name.lower() if self._scheme.ignore_case else name

    def _name_of_expression(self, expr: Expr, spelling: str) -> str:
        value = self._rules.resolve_reference(self._unit, expr)
        if type(value) is External and value.name:
            return self.name_of_value(value)
        if _may_be_member(value) and (access := self._member_access(expr, spelling)):
            owner_expr, member = access
            if owner := self._name_of_owner(owner_expr, member, value):
                return owner + self._scheme.separator + member
        return self.name_of_value(value)

    def name_of_value(self, value: Value) -> str:
        """Return the name that a value itself carries. An instance has the name of its class."""
        if isinstance(value, External):
            if value.name in self._scheme.wrappers and value.arguments:
                return self.name_of_value(value.arguments[0])
            return self._scheme.renamed.get(value.name, _name_in_key(value.name))
        if type(value) is Type:
            return self.name_of_value(value.of)
        if type(value) is ExternalMember:
            return self.name_of_value(value.value) if type(value.value) is Function else ""
        if isinstance(value, Function):
            return self._name_of_symbol(value.symbols[0])
        if isinstance(value, (Instance, Variable, Module)):
            return self._name_of_symbol(value.symbol)
        if type(value) is Merged:
            # Declarations that merge share one name, while an intersection of types has none.
            return _single_name({self.name_of_value(part) for part in value.parts})
        if type(value) is Union:
            return _single_name({self.name_of_value(option) for option in value.options})
        return ""

    def _member_access(self, expr: Expr, spelling: str) -> tuple[Expr, str] | None:
        """Split `owner.member` into the owner and the member's name. Return None for any other expression."""
        expression = self._unit.expressions[expr]
        if expression[0] == Op.MEMBER:
            return expression[1], _name_in_key(expression[2])
        if expression[0] != Op.SPECIAL or not expression[2] or not spelling:
            return None
        # `Op.SPECIAL` is a language-specific expression. Either it is a member access, in which `text` names a member
        # of the first operand, or its first operand may be the member access.
        _, _, operands, text = expression
        if _name_in_key(text) == spelling:
            return operands[0], spelling
        access = self._member_access(operands[0], spelling)
        return access if access and access[1] == spelling else None

    def _name_of_owner(self, expr: Expr, member: str, member_value: Value) -> str:
        rules = self._rules
        reference = rules.resolve_reference(self._unit, expr)
        owner = rules.dereference(reference)
        if isinstance(owner, Package):
            return owner.name
        if type(owner) is Type:
            owner = owner.of
        if type(owner) is TypeParameter and owner.symbol.definition.kind not in CLASS_KINDS:
            return ""  # A type parameter may have several bounds, so the owner has no single name.
        if isinstance(owner, Super):
            owner = TypeParameter(owner.symbol)
        owner = rules.boxed(owner)
        if isinstance(owner, Instance) and not owner.symbol.unit.external:
            # If a stub declares the member, return "". The caller then uses the stub's name, which is more reliable.
            return "" if self.name_of_value(member_value) else self._name_of_external_base(owner.symbol, member)
        if name := self.name_of_value(owner):
            return name
        # An owner of unknown type may itself be an external member, as `out` is in `System.out.println`.
        if type(reference) is ExternalMember:
            return self._name_of_expression(expr, "")
        return self.name_of_value(reference) if type(reference) is Variable else ""

    def _name_of_external_base(self, class_: Symbol, member: str) -> str:
        """Return the name of the external base from which a class inherits `member`, if there is only one candidate."""
        rules = self._rules
        bases = [base for base in rules.ancestors(class_) if rules.may_have_unlisted_member(base, member)]
        without_stub = [base for base in bases if isinstance(base, External)]
        if not all(base.name for base in without_stub):
            return rules.memoize(("external base", class_), lambda: self._name_of_declared_base(class_), "")
        if without_stub:
            return _single_name({self.name_of_value(base) for base in without_stub})
        # Every base has a stub. The first class is chosen, because the remaining bases are mostly its ancestors.
        classes = [base for base in bases if isinstance(base, Instance) and base.symbol.definition.kind == "class"]
        return self.name_of_value(classes[0]) if classes else ""

    def _name_of_declared_base(self, class_: Symbol) -> str:
        """Name the only external base of a class by reading its declaration.

        This serves languages in which an external instance does not carry the name of its class.
        """
        rules, names = self._rules, set()
        for symbol in [ancestor.symbol for ancestor in rules.ancestors(class_) if isinstance(ancestor, Instance)]:
            for base in symbol.definition.bases:
                expression = symbol.unit.expressions[base]
                if expression[0] == Op.INSTANCE and isinstance(rules.evaluate(symbol.unit, base), External):
                    names.add(self.name_of_value(rules.evaluate(symbol.unit, expression[1])))
        return _single_name(names)

    def _name_of_symbol(self, symbol: Symbol) -> str:
        """Return the qualified name of a definition in a stub. Stubs never change, so no dependency is recorded."""
        unit, definition, scheme = symbol.unit, symbol.definition, self._scheme
        if not unit.external:
            return ""
        if definition.parent < 0:
            stem = posixpath.splitext(posixpath.basename(unit.path))[0]
            return scheme.modules.get(stem, stem if scheme.stubs_are_modules else "")
        parent = unit.symbols[definition.parent]
        if parent.definition.kind not in SCOPE_KINDS and parent.definition.kind not in CLASS_KINDS:
            return ""
        owner = self._name_of_symbol(parent)
        if not owner:
            is_global = parent.definition.kind in SCOPE_KINDS
            return scheme.renamed.get(definition.name, definition.name) if is_global else ""
        is_nested_type = definition.kind in CLASS_KINDS or definition.kind in SCOPE_KINDS
        separator = scheme.nesting_separator if is_nested_type and scheme.nesting_separator else scheme.separator
        name = owner + separator + definition.name
        return scheme.renamed.get(name, name)


def _may_be_member(value: Value) -> bool:
    """Say whether the name of a value may depend on the owner through which it was reached."""
    return isinstance(value, (ExternalMember, Function, Variable, Union, Merged))


def _single_name(names: set[str]) -> str:
    return names.pop() if len(names) == 1 else ""


def _name_in_key(key: str) -> str:
    """Return the name in a lookup key, such as `static name`, `name()`, or name`2 for two type arguments."""
    return key.rpartition(" ")[2].removesuffix("()").partition("`")[0]
