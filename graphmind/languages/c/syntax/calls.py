"""Walks the function calls, constructor calls and initialisers of C and C++.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

import re

from tree_sitter import Node

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.expressions import NAMELESS_NODES, ExpressionWalker
from graphmind.languages.c.syntax.tokens import PRIMITIVES
from graphmind.languages.c.syntax.types import TEMPLATES
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")
_NAMES = ("identifier", "qualified_identifier", "template_function", "type_identifier", "template_type")
_TEMPORARIES = ("call_expression", "string_literal", "number_literal", "compound_literal_expression", "new_expression")
_WORD_START = re.compile(r"[A-Za-z_$\x80-\xff](?<!\w.)", re.ASCII)


class CallWalker(ExpressionWalker):
    def on_call_expression(self, node: Node) -> Expr:
        function, argument_list = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        is_parenthesized = False  # Parentheses matter because a function-like macro does not expand in `(name)(...)`.
        while function is not None and function.type in ("parenthesized_expression", "pointer_expression"):
            inner = children(function)
            if function.type == "pointer_expression" and (
                not inner or inner[-1].type not in (*_NAMES, "field_expression")
            ):
                break
            function = inner[-1] if inner else None
            is_parenthesized = True
        if function is None:
            return self.last_value(node)
        if function.type == "primitive_type":
            self.visit(argument_list)
            return self.walk_type(function)
        if function.type == "identifier" and self.text(function) in PRIMITIVES:
            self.visit(argument_list)
            return self.primitive(self.text(function))
        if function.type in TEMPLATES and self.text(function.named_children[0]) in _CASTS:
            self.visit(argument_list)
            return next(iter(self.template_arguments(function)), UNKNOWN)
        if function.type == "field_expression":
            callee, name, type_arguments = self._walk_member_access(function)
        elif function.type in _NAMES:
            callee, name, type_arguments = self.resolve_name(function, is_called=not is_parenthesized)
        else:
            callee, name, type_arguments = self.visit(function), None, ()
        arguments = self.walk_arguments(argument_list, type_arguments)
        if self.op(callee) == Op.NAME and is_parenthesized:
            callee = self.make(Op.NAME, self.scope.lookup_scope, constants.UNEXPANDED + self.text(name))
        elif self.op(callee) == Op.NAME and self.cpp and len(self.table[arguments][1]):
            callee = self.special("argument_dependent", callee, arguments)
        # A call of a macro's own parameter refers to no definition.
        if name is not None and callee != self.special("parameter"):
            target = self.use_target(callee, arguments, node.start_byte)
            self.use("calls", target, name, arguments, self.name_text(name))
        return self.make(Op.CALL, callee, arguments)

    def walk_arguments(self, node: Node | None, type_arguments: tuple[Expr, ...] = ()) -> Expr:
        """Walks a call's arguments and returns them as one expression.

        In C the expression holds no values, because C has no overloads to choose among.
        """
        if not self.cpp:
            self.record_uses(node.named_children if node else [])
            return self.make(Op.ARGUMENTS, (), (), type_arguments)
        values = []
        for argument in children(node) if node is None or not node.has_error else node.named_children:
            value = self.visit(argument)
            if argument.type != "comment":
                is_pack = argument.type == "parameter_pack_expansion" or self.text(argument).startswith("__VA_ARGS__")
                if is_pack:
                    value = self.special("pack", value)
                elif argument.type in _TEMPORARIES:
                    value = self.special("temporary", value)
                values.append(value)
        return self.arguments(values, types=type_arguments)

    def walk_constructor_call(self, type_: Node | None, argument_list: Node | None) -> Expr:
        """Records the call of a constructor, and returns the value that it constructs."""
        if type_ is None or type_.type not in _NAMES or not self.cpp:
            self.visit(argument_list)
            return self.walk_type(type_)
        class_, name, type_arguments = self.resolve_name(type_)
        arguments = self.walk_arguments(argument_list, type_arguments)
        if name is not None:
            self.use("calls", self.special("class", class_), name, arguments)
        return self.instance(class_, type_arguments)

    def on_new_expression(self, node: Node) -> Expr:
        self.visit_field(node, "placement")
        self.visit_field(node, "declarator")
        return self.pointer(
            self.walk_constructor_call(node.child_by_field_name("type"), node.child_by_field_name("arguments"))
        )

    def on_compound_literal_expression(self, node: Node) -> Expr:
        type_, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if type_ is not None and type_.type != "type_descriptor":
            return self.walk_constructor_call(type_, value)
        literal_type = self.walk_type(type_)
        self.walk_initialiser(value, literal_type)
        return literal_type

    def walk_initialiser(self, node: Node | None, type_: Expr) -> Expr:
        """Walks an initialiser and returns its value. In a braced list, `.name =` refers to a field of `type_`."""
        if node is None or node.type != "initializer_list":
            return self.visit(node)
        macro_offset = self.macro_start or 0  # Inside a macro's body, this turns node offsets into file offsets.
        if not _WORD_START.search(
            self.repaired.text.masked, node.start_byte + macro_offset, node.end_byte + macro_offset
        ):
            self.process_events(node.end_byte)  # Events are the directives and macros hidden from the parser.
            return UNKNOWN  # The list holds only literals.
        for item in node.named_children:
            kind = item.type
            if self.next_event_offset < item.start_byte:
                self.process_events(item.start_byte)
            if kind in NAMELESS_NODES:
                continue
            if kind == "initializer_list":
                self.within_depth(self.walk_initialiser, item, self.make(Op.SPECIAL, "array_element", (type_,), ""))
                continue
            if kind != "initializer_pair":
                self.record_uses([item])
                continue
            designated = type_
            for designator in item.children_by_field_name("designator"):
                if designator.type == "field_designator":
                    name = designator.named_children[-1]
                    designated = self.make(Op.MEMBER, designated, text := self.text(name))
                    self.use_at("references", designated, text, name.start_byte + macro_offset)
                else:
                    self.visit(designator)
                    designated = self.special("array_element", designated)
            self.record_initialiser_uses(item.child_by_field_name("value"), designated)
        return UNKNOWN

    def record_initialiser_uses(self, node: Node | None, type_: Expr) -> None:
        """Records the uses in an initialiser whose value is not needed."""
        if node is not None and node.type == "initializer_list":
            self.within_depth(self.walk_initialiser, node, type_)
        elif node is not None:
            self.record_uses([node])

    def on_initializer_list(self, node: Node) -> Expr:
        return self.walk_initialiser(node, UNKNOWN)
