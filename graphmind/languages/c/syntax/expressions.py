"""Walks the blocks, local variables, lambdas, names and member accesses of C and C++.

An event is a piece of text that was hidden from the parser, such as a directive. The walker processes each event when
it passes the event's offset. `special(name, ...)` makes an expression that the resolver's method `evaluate_<name>`
evaluates.
"""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.c.syntax.tokens import PRIMITIVES
from graphmind.languages.c.syntax.types import TypeWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import children

# `record_uses` skips these nodes, since they hold no names.
NAMELESS_NODES = frozenset(
    {
        "number_literal",
        "string_literal",
        "char_literal",
        "comment",
        "true",
        "false",
        "null",
        "break_statement",
        "continue_statement",
        "goto_statement",
        "statement_identifier",
    }
)
# `record_uses` goes straight to the children of these nodes, because they declare nothing and have no name.
_PASS_THROUGH_NODES = frozenset(
    {
        "expression_statement",
        "binary_expression",
        "unary_expression",
        "pointer_expression",
        "update_expression",
        "parenthesized_expression",
        "subscript_expression",
        "conditional_expression",
        "sizeof_expression",
        "concatenated_string",
        "else_clause",
        "labeled_statement",
        "case_statement",
        "do_statement",
    }
)
# C has more such nodes, because only C++ can declare a variable in a condition, or assign a braced list.
_PASS_THROUGH_NODES_IN_C = _PASS_THROUGH_NODES | {
    "if_statement",
    "while_statement",
    "switch_statement",
    "assignment_expression",
}
_BLOCKS = frozenset({"compound_statement", "for_statement", "if_statement", "while_statement", "switch_statement"})


class ExpressionWalker(TypeWalker):
    def walk_children(self, node: Node, *, needs_value: bool = True) -> Expr:
        """Walks a node's children and the directives between them.

        With `needs_value`, it returns the value of the last child.
        """
        value, has_error = UNKNOWN, node.has_error
        if not (needs_value or has_error) and self.next_event_offset >= node.end_byte:
            self.record_uses(node.named_children)
            return value
        parts = node.named_children if has_error else children(node)
        for child in parts:
            if self.next_event_offset < child.start_byte:
                self.process_events(child.start_byte)
            if has_error or self.next_event_offset < child.end_byte or (needs_value and child is parts[-1]):
                value = self.visit(child)
            else:
                self.record_uses([child])
        self.process_events(node.end_byte)
        return value

    def record_uses(self, nodes: list[Node]) -> None:
        """Records the uses in code whose value is not needed. For most code, this is faster than `visit`."""
        pass_through = _PASS_THROUGH_NODES_IN_C if self.repaired.grammar == "c" else _PASS_THROUGH_NODES
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in pass_through:
                pending += node.named_children[::-1]
            elif kind == "identifier":
                self.on_identifier(node)
            elif kind in NAMELESS_NODES:
                continue
            elif kind == "call_expression" and (arguments := self._record_plain_call(node)) is not None:
                pending += arguments[::-1]
            elif kind in _BLOCKS:
                self.within_depth(self.walk_body, node)
            elif kind == "return_statement" and self.scope.frame.expected:
                pending += node.named_children[::-1]
            else:
                self.visit(node)

    def walk_block(self, node: Node, *, needs_value: bool = True) -> Expr:
        outer = self.scope
        self.push()
        value = self.walk_children(node, needs_value=needs_value)
        self.scope = outer
        return value

    def walk_body(self, node: Node) -> Expr:
        return self.walk_block(node, needs_value=False)

    on_compound_statement = on_for_statement = on_if_statement = on_while_statement = walk_block
    on_switch_statement = on_catch_clause = walk_block
    on_ERROR = on_case_statement = on_expression_statement = on_comma_expression = walk_children
    on_parenthesized_expression = on_extension_expression = on_parameter_pack_expansion = TypeWalker.last_value

    def on_return_statement(self, node: Node) -> Expr:
        self.scope.frame.returns.append(self.last_value(node))
        return UNKNOWN

    def on_for_range_loop(self, node: Node) -> Expr:
        self.push()
        self.visit_field(node, "initializer")
        element = self.make(Op.ELEMENT, self.visit_field(node, "right"))
        self.declare_local(node, node.child_by_field_name("declarator"), self.type_of(node), element)
        self.visit_field(node, "body")
        self.pop()
        return UNKNOWN

    def declare_local(self, declaration: Node, node: Node | None, base: Expr, initial_value: Expr) -> None:
        """Declares a local variable. With `auto`, its type is deduced from the initial value."""
        name, value, function, indirection, _ = self.apply_declarator(node, base)
        if function is not None:
            value = self.make(Op.SIGNATURE, (), value)
        if name is not None and name.type == "structured_binding_declarator":
            for position, part in enumerate(children(name)):
                self.bind_typed(self.text(part), self.make(Op.ITEM, initial_value, position))
        elif name is not None:
            self.bind_typed(self.text(name), value or self.deduce_type(declaration, indirection, initial_value))

    def deduce_type(self, declaration: Node, indirection: str, initial_value: Expr) -> Expr:
        """Returns the type that `auto` deduces from an initial value."""
        value = initial_value if "&" in indirection or not initial_value else self.special("deduced", initial_value)
        return self.special("const", value) if value and self.has_specifier(declaration, "const") else value

    def bind_typed(self, name: str, value: Expr) -> None:
        """Declares a local variable with a fixed type."""
        self.bind(name, value).declared = value

    def on_parameter_declaration(self, node: Node) -> Expr:
        self.declare_local(node, node.child_by_field_name("declarator"), self.type_of(node), UNKNOWN)
        self.visit_field(node, "default_value")
        return UNKNOWN

    on_optional_parameter_declaration = on_variadic_parameter_declaration = on_parameter_declaration

    def on_lambda_expression(self, node: Node) -> Expr:
        captures = children(node.child_by_field_name("captures"))
        init_captures = {
            self.text(capture.child_by_field_name("left")): self.visit_field(capture, "right")
            for capture in captures
            if capture.child_count > 2
        }
        outer, frame = self.scope, Frame()
        self.push(frame)
        for name, value in init_captures.items():
            self.bind_typed(name, value)
        for parameter in children(node.child_by_field_name("template_parameters")):
            self.bind_typed(self.text(parameter).split()[-1], UNKNOWN)
        result = UNKNOWN
        for part in children(node.child_by_field_name("declarator")):
            is_return_type = part.type == "trailing_return_type"
            result = self.walk_type(part.named_children[-1]) if is_return_type else self.visit(part)
        self.visit_field(node, "body")
        self.scope = outer
        return self.make(Op.SIGNATURE, (), result or next(iter(frame.returns), UNKNOWN))

    # Names and members.

    def on_identifier(self, node: Node) -> Expr:
        start = node.start_byte
        name = self.source[start : node.end_byte].decode("utf-8", "ignore")
        local = self.find(name)
        # A `named` local is a definition, such as a local class, so its uses are recorded.
        if local and not local[0].is_definition:
            return self.read(*local)
        if local or self.macro_start is not None:
            return self.on_qualified_identifier(node)
        value = self.global_name(name, start)
        self.use_at("references", self.global_target(value, UNKNOWN, start), name, start)
        return value

    def on_qualified_identifier(self, node: Node) -> Expr:
        value, name, _ = self.resolve_name(node)
        if name is not None:
            self.use("references", self.use_target(value, UNKNOWN, node.start_byte), name)
        return value

    on_template_function = on_qualified_identifier

    def on_type_descriptor(self, node: Node) -> Expr:
        return self.walk_type(node)

    def on_this(self, node: Node) -> Expr:
        return self.special("this", self.reference(self.scope.lookup_scope))

    def on_field_expression(self, node: Node) -> Expr:
        parts = node.children
        # This is a fast path for a plain `a.b` or `a->b`.
        if len(parts) == 3 and self.macro_start is None and parts[2].type == "field_identifier":
            owner, operator, field = parts[0], parts[1].type, parts[2]
            if operator in ("->", "."):
                value, start = self.visit(owner), field.start_byte
                text = self.source[start : field.end_byte].decode("utf-8", "ignore")
                if value and operator == "->":
                    value = self.make(Op.SPECIAL, "arrow", (value,), "")
                value = self.make(Op.MEMBER, value, text)
                self.use_at("references", value, text, start)
                return value
        value, name, _ = self._walk_member_access(node)
        return value if name is None else self.use("references", value, name)

    def _walk_member_access(self, node: Node) -> tuple[Expr, Node | None, tuple[Expr, ...]]:
        """Returns the value of a member access, the node of the member's name, and its template arguments."""
        owner, name = self.visit_field(node, "argument"), node.child_by_field_name("field")
        operator = self.text(node.child_by_field_name("operator"))
        if name is None or "*" in operator:
            return UNKNOWN, None, ()
        if name.type == "qualified_identifier":
            return self.resolve_name(name)
        if name.type == "field_identifier" and self.macro_start is not None:
            # In a macro's body, the member's name may be a parameter of the macro.
            local = self.find(self.text(name))
            if local and self.read(*local) == self.special("parameter"):
                return self.special("parameter"), name, ()
        return self.resolve_name(name, self.special("arrow", owner) if operator == "->" and owner else owner)

    def _record_plain_call(self, node: Node) -> list[Node] | None:
        """Records a call of a global name in C, and returns the argument nodes, which the caller must still walk.

        For any other call, it records nothing and returns None.
        """
        if self.cpp or self.macro_start is not None:
            return None
        parts, start = node.children, node.start_byte
        if len(parts) != 2 or parts[0].type != "identifier":
            return None
        name = self.source[start : parts[0].end_byte].decode("utf-8", "ignore")
        if name in PRIMITIVES or self.find(name):
            return None
        callee = self.global_target(self.global_name(name, start, is_called=True), self._no_arguments, start)
        self.use_at("calls", callee, name, start, self._no_arguments)
        return parts[1].named_children

    @cached_property
    def _no_arguments(self) -> Expr:
        return self.arguments()
