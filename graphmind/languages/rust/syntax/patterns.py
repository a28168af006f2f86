"""Walks Rust's patterns, declares the variables that they bind, and collects hints about those variables' types."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import FIELD, TYPE, VALUE
from graphmind.languages.rust.syntax.paths import PathWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

# A hint is a type that a later use suggests for a variable, as `list.push(item)` does for `list`. Only this many are
# kept, because the first few nearly always determine the type, and each hint takes time to evaluate.
_MAX_HINTS = 4
# A common type is computed from only this many branches or items, because each of them must be evaluated.
_MAX_UNIFIED = 8


class PatternWalker(PathWalker):
    @cached_property
    def _hints(self) -> dict[Expr, list[Expr]]:
        """Maps each variable whose initial value may not determine its type to the hints for that variable."""
        return {}

    def inference_variable(self, value: Expr) -> Expr:
        """Returns a value whose type later uses can refine through `add_hint`."""
        variable = self.special("unify", value, self.placeholder())
        if variable:
            self._hints[variable] = []
        return variable

    def accepts_hint(self, variable: Expr) -> bool:
        return variable in self._hints and len(self._hints[variable]) < _MAX_HINTS

    def add_hint(self, variable: Expr, type_: Expr) -> None:
        if type_ and self.accepts_hint(variable):
            self._hints[variable].append(type_)

    def finish(self) -> None:
        for variable, hints in self._hints.items():
            placeholder = self.table[variable][2][1]  # `inference_variable` made it the second operand.
            self.fill(placeholder, self.special("unify", *hints))

    def unify(self, values: list[Expr]) -> Expr:
        """Returns the common type of several values. Each value may reveal only a part of the type."""
        known = list(dict.fromkeys(filter(None, values)))[:_MAX_UNIFIED]
        return self.special("unify", *known) if len(known) > 1 else next(iter(known), UNKNOWN)

    def bind_pattern(self, node: Node | None, value: Expr) -> None:
        """Binds the variables in a pattern that is matched against a value."""
        if node is not None and node.is_named:
            self.within_depth(self._bind_pattern, node, value)

    def _bind_pattern(self, node: Node, value: Expr) -> None:
        node_type = node.type
        if node_type in ("identifier", "self", "shorthand_field_identifier"):
            name = self.name_of(node)
            # A constant or a variant looks like a new variable here, except that it starts with a capital letter.
            if name[:1].isupper() and node_type == "identifier":
                self.walk_path(node, VALUE)
            else:
                self.bind(name + VALUE, value)
        elif node_type == "scoped_identifier":
            self.walk_path(node, VALUE)
        elif node_type in ("tuple_pattern", "tuple_struct_pattern"):
            self._bind_tuple_pattern(node, value)
        elif node_type == "struct_pattern":
            self._bind_struct_pattern(node, value)
        elif node_type == "slice_pattern":
            for part in children(node):
                is_rest = part.type == "captured_pattern" and part.children[-1].type == "remaining_field_pattern"
                self.bind_pattern(part, value if is_rest else self.make(Op.ELEMENT, value))
        elif node_type != "macro_invocation":
            for part in children(node):
                self.bind_pattern(part, value)

    def _bind_tuple_pattern(self, node: Node, value: Expr) -> None:
        path = node.child_by_field_name("type")
        constructor = self.walk_path(path, VALUE)
        parts = [child for child in node.children if child.type == "_" or (child.is_named and not child.is_extra)]
        parts = parts[1:] if path else parts
        negative_offset = 0
        for position, part in enumerate(parts):
            if part.type == "remaining_field_pattern":
                negative_offset = len(parts)  # Items after `..` get negative positions, counted from the end.
            elif path is not None and part.is_named:
                self.bind_pattern(
                    part,
                    self.special("destructured_field", value, constructor, text=f"{position - negative_offset}{FIELD}"),
                )
            elif part.is_named:
                is_parenthesized = len(parts) == 1 and node.child_count == 3
                self.bind_pattern(
                    part, value if is_parenthesized else self.make(Op.ITEM, value, position - negative_offset)
                )

    def _bind_struct_pattern(self, node: Node, value: Expr) -> None:
        constructor = self.walk_path(node.child_by_field_name("type"), TYPE)
        for field in children(node):
            if field.type == "field_pattern" and (name := field.child_by_field_name("name")):
                part = self.special("destructured_field", value, constructor, text=self.name_of(name) + FIELD)
                self.use("references", part, name)
                inner = field.children[-1]
                self.bind_pattern(inner, self.special("unify", part))
