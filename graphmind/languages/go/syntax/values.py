"""Go expressions."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.languages.go.syntax.types import Types
from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.visitor import children

_TESTS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||"}


class Values(Types):
    def on_int_literal(self, node: Node) -> Expr:
        return EXTERNAL

    on_float_literal = on_imaginary_literal = on_rune_literal = on_iota = on_true = on_false = on_int_literal
    on_interpreted_string_literal = on_raw_string_literal = on_int_literal
    on_parenthesized_expression = on_variadic_argument = Types.last_value

    def on_nil(self, node: Node) -> Expr:
        return NULL

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.field(node, "operand")
        return self.make(Op.ELEMENT, value) if node.children[0].type == "<-" else value

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = self.text(node.child_by_field_name("operator"))
        if operator in _TESTS:
            return EXTERNAL
        if operator in ("<<", ">>") or right in (EXTERNAL, left):
            return left
        return right if left == EXTERNAL else self.special("operator", left, right)

    def on_slice_expression(self, node: Node) -> Expr:
        return self.visit_all(node.named_children)[0]

    def on_index_expression(self, node: Node, kind: str = "references") -> Expr:
        container = self.named(node.child_by_field_name("operand"), kind)
        return self.make(Op.INDEX, container, self.arguments([self.field(node, "index")]))

    def on_type_instantiation_expression(self, node: Node, kind: str = "references") -> Expr:
        head, *given = children(node)
        if node.type == "generic_type":
            given = children(node.child_by_field_name("type_arguments"))
        # What the grammar takes for a type argument may be an index, as in `handlers[kind](event)`.
        values = [self.visit(each) for each in given]
        return self.make(Op.INDEX, self.named(head, kind), self.arguments(values))

    on_type_elem = Types.last_value

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.field(node, "operand")
        return self.annotation(node.child_by_field_name("type"))

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        callee = self.within_depth(self._callee, node.child_by_field_name("function"))
        types = self.type_arguments(node.child_by_field_name("type_arguments"))
        nodes = children(node.child_by_field_name("arguments"))
        spread = ["*" if each.type == "variadic_argument" else "" for each in nodes]
        return self.make(Op.CALL, callee, self.arguments([self.visit(each) for each in nodes], spread, types))

    def on_type_conversion_expression(self, node: Node) -> Expr:
        return self.call(self.within_depth(self._callee, node.child_by_field_name("type")), self.field(node, "operand"))

    def _callee(self, node: Node | None) -> Expr:
        while node is not None and node.type in ("parenthesized_expression", "parenthesized_type"):
            node = next(iter(children(node)), None)
        if node is not None and node.type == "index_expression":
            return self.on_index_expression(node, keys.INDEXED_CALL)
        if node is not None and node.type in ("generic_type", "type_instantiation_expression"):
            return self.on_type_instantiation_expression(node, keys.INDEXED_CALL)
        return self.named(node, "calls")

    def on_func_literal(self, node: Node) -> Expr:
        parameters = self.parameters(node.child_by_field_name("parameters"))
        results = self.parameters(node.child_by_field_name("result"))
        self.body(node, parameters + results)
        return self.function_type(parameters, results)

    def body(self, node: Node, variables: list[Parameter]) -> None:
        """Walk a function. All that it captures is declared above it, with a type that no assignment changes."""
        outer, self.in_body = self.in_body, True
        self.push()
        for each in variables:
            self.bind(each.name, self.builtin(keys.SLICE, each.type) if each.rest else each.type)
        # The parameters and the body are one block, so `:=` assigns to a named result rather than shadowing it.
        self.visit_all(children(node.child_by_field_name("body")))
        self.pop()
        self.in_body = outer

    # Composite literals.

    def on_composite_literal(self, node: Node) -> Expr:
        made = self.annotation(node.child_by_field_name("type"))
        self.within_depth(self._literal, node.child_by_field_name("body"), made)
        return made

    def _literal(self, body: Node | None, made: Expr) -> None:
        for element in children(body):
            parts = [next(iter(children(it)), it) for it in (children(element) if _is_keyed(element) else [element])]
            if len(parts) == 2 and parts[0].type == "identifier":
                name = self.text(parts[0])
                self.use("references", self.special("key", made, self.lookup(name), text=name), parts[0])
            elif len(parts) == 2:
                self._element(parts[0], made, "key")
            if parts:
                self._element(parts[-1], made, "value")

    def _element(self, node: Node, made: Expr, part: str) -> Expr:
        if node.type != "literal_value":
            return self.visit(node)
        self.within_depth(self._literal, node, self.special("range", made, text=part))
        return UNKNOWN


def _is_keyed(element: Node) -> bool:
    return element.type == "keyed_element"
