"""Walks Go's expressions: literals, operators, calls and composite literals."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.languages.go.syntax.types import TypeWalker
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.visitor import children

_BOOLEAN_OPERATORS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||"}


class ExpressionWalker(TypeWalker):
    def on_int_literal(self, node: Node) -> Expr:
        return EXTERNAL

    on_float_literal = on_imaginary_literal = on_rune_literal = on_iota = on_true = on_false = on_int_literal
    on_interpreted_string_literal = on_raw_string_literal = on_int_literal
    on_parenthesized_expression = on_variadic_argument = TypeWalker.last_value

    def on_nil(self, node: Node) -> Expr:
        return NULL

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "operand")
        return self.make(Op.ELEMENT, value) if node.children[0].type == "<-" else value

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.visit_field(node, "left"), self.visit_field(node, "right")
        operator = self.text(node.child_by_field_name("operator"))
        if operator in _BOOLEAN_OPERATORS:
            return EXTERNAL
        # A literal is an untyped constant, so the result has the type of the other operand.
        if operator in ("<<", ">>") or right in (EXTERNAL, left):
            return left
        return right if left == EXTERNAL else self.special("binary_operator", left, right)

    def on_slice_expression(self, node: Node) -> Expr:
        return self.visit_all(node.named_children)[0]

    def on_index_expression(self, node: Node, kind: str = "references") -> Expr:
        container = self.visit_use(node.child_by_field_name("operand"), kind)
        return self.make(Op.INDEX, container, self.arguments([self.visit_field(node, "index")]))

    def on_type_instantiation_expression(self, node: Node, kind: str = "references") -> Expr:
        head, *arguments = children(node)
        if node.type == "generic_type":
            arguments = children(node.child_by_field_name("type_arguments"))
        # What the grammar takes for a type argument may be an index, as in `handlers[kind](event)`.
        values = [self.visit(argument) for argument in arguments]
        return self.make(Op.INDEX, self.visit_use(head, kind), self.arguments(values))

    on_type_elem = TypeWalker.last_value

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.visit_field(node, "operand")
        return self.annotation(node.child_by_field_name("type"))

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        callee = self.within_depth(self._walk_callee, node.child_by_field_name("function"))
        types = self.type_arguments(node.child_by_field_name("type_arguments"))
        nodes = children(node.child_by_field_name("arguments"))
        spread_marks = ["*" if argument.type == "variadic_argument" else "" for argument in nodes]
        return self.make(
            Op.CALL, callee, self.arguments([self.visit(argument) for argument in nodes], spread_marks, types)
        )

    def on_type_conversion_expression(self, node: Node) -> Expr:
        return self.call(
            self.within_depth(self._walk_callee, node.child_by_field_name("type")), self.visit_field(node, "operand")
        )

    def _walk_callee(self, node: Node | None) -> Expr:
        while node is not None and node.type in ("parenthesized_expression", "parenthesized_type"):
            node = next(iter(children(node)), None)
        if node is not None and node.type == "index_expression":
            return self.on_index_expression(node, keys.INDEXED_CALL)
        if node is not None and node.type in ("generic_type", "type_instantiation_expression"):
            return self.on_type_instantiation_expression(node, keys.INDEXED_CALL)
        return self.visit_use(node, "calls")

    def on_func_literal(self, node: Node) -> Expr:
        parameters = self.parse_parameters(node.child_by_field_name("parameters"))
        results = self.parse_parameters(node.child_by_field_name("result"))
        self.walk_body(node, parameters + results)
        return self.function_type(parameters, results)

    def walk_body(self, node: Node, variables: list[Parameter]) -> None:
        """Walks a function's body, with `variables` (its receiver, parameters and named results) in scope.

        The walk need not be deferred. In Go, every variable that a body can capture is declared above the body, and its
        type never changes.
        """
        outer, self.in_body = self.in_body, True
        self.push()
        for variable in variables:
            self.bind(variable.name, self.builtin(keys.SLICE, variable.type) if variable.rest else variable.type)
        # The parameters and the body are one block, so `:=` assigns to a named result rather than shadowing it.
        self.visit_all(children(node.child_by_field_name("body")))
        self.pop()
        self.in_body = outer

    # Composite literals.

    def on_composite_literal(self, node: Node) -> Expr:
        literal_type = self.annotation(node.child_by_field_name("type"))
        self.within_depth(self._walk_literal_value, node.child_by_field_name("body"), literal_type)
        return literal_type

    def _walk_literal_value(self, body: Node | None, literal_type: Expr) -> None:
        for element in children(body):
            # The grammar wraps each key and each value in a node of its own.
            wrappers = children(element) if element.type == "keyed_element" else [element]
            parts = [next(iter(children(wrapper)), wrapper) for wrapper in wrappers]
            if len(parts) == 2 and parts[0].type == "identifier":
                name = self.text(parts[0])
                self.use(
                    "references", self.special("literal_key", literal_type, self.lookup(name), text=name), parts[0]
                )
            elif len(parts) == 2:
                self._walk_element(parts[0], literal_type, "key")
            if parts:
                self._walk_element(parts[-1], literal_type, "value")

    def _walk_element(self, node: Node, literal_type: Expr, part: str) -> Expr:
        """Walks a key or a value of a composite literal.

        A nested literal may omit its type. That type is then the key or value type of `literal_type`.
        """
        if node.type != "literal_value":
            return self.visit(node)
        self.within_depth(self._walk_literal_value, node, self.special("key_or_value", literal_type, text=part))
        return UNKNOWN
