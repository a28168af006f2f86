"""Rust patterns, and the local variables that they start."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import FIELD, TYPE, VALUE
from graphmind.languages.rust.syntax.paths import Paths
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

_MAX_HINTS = 4


class Patterns(Paths):
    @cached_property
    def _hints(self) -> dict[Expr, list[Expr]]:
        """For each variable whose type its first value may leave open, what later lines say of it."""
        return {}

    def open_variable(self, value: Expr) -> Expr:
        variable = self.special("either", value, self.placeholder())
        if variable:
            self._hints[variable] = []
        return variable

    def takes_hint(self, variable: Expr) -> bool:
        return variable in self._hints and len(self._hints[variable]) < _MAX_HINTS

    def hint(self, variable: Expr, type_: Expr) -> None:
        if type_ and self.takes_hint(variable):
            self._hints[variable].append(type_)

    def finish(self) -> None:
        for variable, hints in self._hints.items():
            self.fill(self.table[variable][2][1], self.special("either", *hints))

    def either(self, values: list[Expr]) -> Expr:
        """The one type of several values, each of which may show only a part of it."""
        known = list(dict.fromkeys(filter(None, values)))[:8]
        return self.special("either", *known) if len(known) > 1 else next(iter(known), UNKNOWN)

    def pattern(self, node: Node | None, value: Expr) -> None:
        if node is not None and node.is_named:
            self.within_depth(self._pattern, node, value)

    def _pattern(self, node: Node, value: Expr) -> None:
        form = node.type
        if form in ("identifier", "self", "shorthand_field_identifier"):
            name = self.name_of(node)
            # Only its spelling tells a constant or a variant from a new variable.
            if name[:1].isupper() and form == "identifier":
                self.named(node, VALUE)
            else:
                self.bind(name + VALUE, value)
        elif form == "scoped_identifier":
            self.named(node, VALUE)
        elif form in ("tuple_pattern", "tuple_struct_pattern"):
            self._positional(node, value)
        elif form == "struct_pattern":
            self._fields(node, value)
        elif form == "slice_pattern":
            for part in children(node):
                rest = part.type == "captured_pattern" and part.children[-1].type == "remaining_field_pattern"
                self.pattern(part, value if rest else self.make(Op.ELEMENT, value))
        elif form != "macro_invocation":
            for part in children(node):
                self.pattern(part, value)

    def _positional(self, node: Node, value: Expr) -> None:
        head = node.child_by_field_name("type")
        constructor = self.named(head, VALUE)
        parts = [each for each in node.children if each.type == "_" or (each.is_named and not each.is_extra)]
        parts = parts[1:] if head else parts
        shift = 0
        for position, part in enumerate(parts):
            if part.type == "remaining_field_pattern":
                shift = len(parts)  # What follows `..` counts from the end.
            elif head is not None and part.is_named:
                self.pattern(part, self.special("part", value, constructor, text=f"{position - shift}{FIELD}"))
            elif part.is_named:
                bracketed = len(parts) == 1 and node.child_count == 3
                self.pattern(part, value if bracketed else self.make(Op.ITEM, value, position - shift))

    def _fields(self, node: Node, value: Expr) -> None:
        constructor = self.named(node.child_by_field_name("type"), TYPE)
        for field in children(node):
            if field.type == "field_pattern" and (name := field.child_by_field_name("name")):
                part = self.special("part", value, constructor, text=self.name_of(name) + FIELD)
                self.use("references", part, name)
                inner = field.children[-1]
                self.pattern(inner, self.special("either", part))
