"""Walks Rust's expressions and statements. A variable's type never changes, so control flow is not tracked.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import FIELD, TYPE, VALUE
from graphmind.languages.rust.syntax.paths import SCOPED
from graphmind.languages.rust.syntax.patterns import PatternWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import child_of_type, children

Expectation = Callable[[], Expr] | None
"""An `Expectation` returns the type that an expression's context expects. It is lazy, because few nodes need it."""

_OPERATOR_METHODS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "div",
    "%": "rem",
    "&": "bitand",
    "|": "bitor",
    "^": "bitxor",
}
_OPERATOR_METHODS |= {"<<": "shl", ">>": "shr"}
_NUMBER_SUFFIX = re.compile(r"(?:[iu](?:8|16|32|64|128|size)|f32|f64)$")
_INFERRED_TYPE = re.compile(r"\b_\b")
# The result type of these calls is often inferred from later uses of the result.
_CONTEXT_TYPED_CALLS = {"default", "new", "with_capacity", "into", "collect", "channel", "sync_channel"}
# Only this many arguments of a call get an expected type. Each expected type stores all the earlier arguments, so
# the cost is quadratic.
_MAX_ARGUMENTS_WITH_EXPECTATION = 12


class ExpressionWalker(PatternWalker):
    _expectation: tuple[Node, Callable[[], Expr]] | None = None
    _break_values: list[Expr] | None = None  # These are the `break` values of the innermost loop.
    _last_called_name = ""  # This is the function name of the most recently walked call.
    cfg_predicates: tuple[str, ...] = ()  # These `cfg` predicates enclose the current code.

    def visit_expecting(self, node: Node | None, expectation: Expectation) -> Expr:
        """Visits an expression, and tells it which type its context expects."""
        self._expectation = (node, expectation) if node is not None and expectation else None
        return self.visit(node)

    def expectation_of(self, node: Node) -> Expectation:
        """Returns the expectation that `visit_expecting` set for a node, if any."""
        return self._expectation[1] if self._expectation and self._expectation[0] == node else None

    def on_identifier(self, node: Node) -> Expr:
        value = self.walk_path(node, VALUE)
        if self.accepts_hint(value) and (expectation := self.expectation_of(node)):
            self.add_hint(value, expectation())
        return value

    def on_self(self, node: Node) -> Expr:
        local = self.find("self" + VALUE)
        return local[0].current if local else UNKNOWN

    def on_scoped_identifier(self, node: Node) -> Expr:
        return self.walk_path(node, VALUE)

    def on_generic_function(self, node: Node) -> Expr:
        self.type_arguments(node)
        return self.visit_field(node, "function")

    def on_field_expression(self, node: Node) -> Expr:
        parts = node.children
        name = self.name_of(parts[-1])
        value = self.special("field", self.visit(parts[0]), text=name + FIELD)
        return value if name.isdigit() else self.use("references", value, parts[-1], name_text=name)

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        expectation, parts = self.expectation_of(node), node.children
        function, type_arguments = parts[0], []
        if function.type == "generic_function":
            function, type_arguments = function.children[0], self.type_arguments(function)
        nodes = [child for child in children(parts[-1]) if child.type != "attribute_item"]
        node_type = function.type
        if node_type == "field_expression" and function.children[-1].type != "integer_literal":
            return self._walk_method_call(function, nodes, type_arguments, expectation)
        if node_type in SCOPED:
            return self._walk_path_call(function, nodes, type_arguments, expectation)
        if node_type != "identifier":
            callee = self.visit(function)
            return self.make(
                Op.CALL, callee, self.arguments(self._walk_arguments(callee, nodes, type_arguments), (), type_arguments)
            )
        name = self.name_of(function)
        local = self.find(name + VALUE)
        callee = local[0].current if local else self.make(Op.NAME, self.scope.lookup_scope, name + VALUE)
        if name == "Self":
            callee = self.special("constructor", self.walk_path(function, TYPE))
        if name in ("Some", "Ok") and expectation and len(nodes) == 1:
            values = [self.visit_expecting(nodes[0], lambda: self.special("try", expectation()))]
        else:
            values = self._walk_arguments(callee, nodes, type_arguments)
        return self._record_call(callee, function, self.arguments(values, (), type_arguments))

    def _record_call(self, callee: Expr, name: Node, arguments: Expr) -> Expr:
        """Records a call, and returns its result."""
        if self.cfg_predicates:
            callee = self.special("cfg_callee", callee, text="\n".join(self.cfg_predicates))
        self._last_called_name = self.name_of(name)
        if not self._last_called_name.startswith("$"):
            self.use("calls", callee, name, arguments, self._last_called_name)
        return self.make(Op.CALL, callee, arguments)

    def _walk_method_call(
        self, function: Node, nodes: list[Node], type_arguments: list[Expr], expectation: Expectation
    ) -> Expr:
        parts = function.children
        receiver, name = self.visit(parts[0]), self.name_of(parts[-1])
        scope = self.reference(self.scope.owner)
        callee = self.special("method", receiver, scope, text=name + VALUE)
        values = self._walk_arguments(callee, nodes, type_arguments)
        arguments = self.arguments(values, (), type_arguments)
        if values and self.accepts_hint(receiver):
            self.add_hint(receiver, self.special("inferred_receiver", receiver, scope, arguments, text=name + VALUE))
        value = self._record_call(callee, parts[-1], arguments)
        if name == "collect" and (type_arguments or expectation):
            target = expectation() if expectation and not type_arguments else type_arguments[0]
            return self.unify([self.special("collected", target, receiver), value])
        return value

    def _walk_path_call(
        self, function: Node, nodes: list[Node], type_arguments: list[Expr], expectation: Expectation
    ) -> Expr:
        last, owner = function.children[-1], self.walk_path_prefix(function)
        key, scope = self.name_of(last) + VALUE, self.reference(self.scope.owner)
        callee = self.special("path", owner, scope, text=key)
        values = self._walk_arguments(callee, nodes, type_arguments)
        owner_name = self.type_name(function.child_by_field_name("path"))
        if owner_name[:1].isupper() and owner_name != "Self" and not key[:1].isupper():
            # If the path names a trait, the first argument or the expected result selects the impl.
            first_argument = values[0] if values else UNKNOWN
            callee = self.special(
                "associated_call", owner, scope, first_argument, expectation() if expectation else UNKNOWN, text=key
            )
        return self._record_call(callee, last, self.arguments(values, (), type_arguments))

    def _walk_arguments(self, callee: Expr, nodes: list[Node], type_arguments: list[Expr]) -> list[Expr]:
        """Walks a call's arguments, and expects each argument to have the type of its parameter."""
        values: list[Expr] = []

        def expectation() -> Expr:
            return self.make(Op.EXPECTED, callee, self.arguments(values, (), type_arguments), "", len(nodes))

        for node in nodes:
            values.append(
                self.visit_expecting(node, expectation if len(values) < _MAX_ARGUMENTS_WITH_EXPECTATION else None)
            )
        return values

    def on_closure_expression(self, node: Node) -> Expr:
        expectation = self.expectation_of(node)
        expected = expectation() if expectation else UNKNOWN
        declared = self.walk_type(node.child_by_field_name("return_type"))
        frame = Frame(self.make(Op.OUTPUT, expected) if expected and not declared else declared)
        self.push(frame)
        parameter_list = node.child_by_field_name("parameters")
        parts = [
            child
            for child in (parameter_list.children if parameter_list else ())
            if child.type not in ("|", ",") and not child.is_extra
        ]
        inputs = []
        for position, part in enumerate(parts):
            has_type = part.type == "parameter"
            inputs.append(self.walk_type(part.child_by_field_name("type")) if has_type else UNKNOWN)
            expected_input = self.make(Op.INPUT, expected, position) if expected else UNKNOWN
            parameter_type = self.unify([inputs[-1], expected_input])
            self.bind_pattern(part.child_by_field_name("pattern") if has_type else part, parameter_type)
        result = self.visit_expecting(node.child_by_field_name("body"), self.return_expectation())
        self.pop()
        return self.make(Op.SIGNATURE, tuple(inputs), self.unify([declared, result, *frame.returns]))

    def return_expectation(self) -> Expectation:
        """Returns the expectation for a value that the current function returns."""
        expected = self.scope.frame.expected
        return (lambda: expected) if expected else None

    def on_struct_expression(self, node: Node) -> Expr:
        constructor = self.walk_path(node.child_by_field_name("name"), TYPE)
        struct_type = self.special("struct_literal", constructor)
        names, values = [], []
        for field in children(node.child_by_field_name("body")):
            parts = [child for child in children(field) if child.type != "attribute_item"]
            if field.type == "base_field_initializer" and parts:
                self.visit_expecting(parts[0], lambda: struct_type)
            elif parts:
                names.append(self.name_of(parts[0]) + FIELD)
                field_type = self.special("destructured_field", UNKNOWN, constructor, text=names[-1])
                if len(parts) > 1:
                    self.use("references", field_type, parts[0])
                values.append(self.visit_expecting(parts[-1], partial(self.special, "unify", field_type)))
        return self.special("struct_literal", constructor, *values, text=" ".join(names))

    # Statements and control flow.

    def on_let_declaration(self, node: Node) -> Expr:
        type_node, initializer = node.child_by_field_name("type"), node.child_by_field_name("value")
        declared = self.walk_type(type_node)
        self._last_called_name = ""
        name = node.child_by_field_name("pattern")
        if initializer and name and (initializer.type, name.type) == ("closure_expression", "identifier"):
            return self._define_closure(node, name, initializer, declared)
        value = self.visit_expecting(initializer, (lambda: declared) if declared else None)
        if type_node is not None:
            value = self.unify([declared, value]) if _INFERRED_TYPE.search(self.text(type_node)) else declared
        elif (
            initializer is None
            or self._last_called_name in _CONTEXT_TYPED_CALLS
            or initializer.type in ("identifier", "macro_invocation")
        ):
            value = self.inference_variable(value)
        self.visit_field(node, "alternative")
        self.bind_pattern(name, value)
        return UNKNOWN

    def _define_closure(self, node: Node, name: Node, closure: Node, declared: Expr) -> Expr:
        """Defines a closure that is bound with `let` as a function of that name."""
        signature = self.header(node, closure.child_by_field_name("body"))
        function = self.define("function", name, node, signature=signature, doc=self.comment_above(node))
        self.push().owner = function
        value = self.visit_expecting(closure, (lambda: declared) if declared else None)
        self.pop()
        self.bind(self.name_of(name) + VALUE, self.make(Op.HELD, function, value), is_definition=True)
        return UNKNOWN

    def on_let_condition(self, node: Node) -> Expr:
        self.bind_pattern(node.child_by_field_name("pattern"), self.visit_field(node, "value"))
        return UNKNOWN

    def on_assignment_expression(self, node: Node) -> Expr:
        target = self.visit_field(node, "left")
        self.add_hint(target, self.visit_expecting(node.child_by_field_name("right"), lambda: target))
        return UNKNOWN

    def on_if_expression(self, node: Node) -> Expr:
        expectation = self.expectation_of(node)
        self.push()
        self.visit_field(node, "condition")
        value = self.visit_expecting(node.child_by_field_name("consequence"), expectation)
        self.pop()
        return self.unify([value, self.visit_expecting(node.child_by_field_name("alternative"), expectation)])

    def on_match_expression(self, node: Node) -> Expr:
        expectation = self.expectation_of(node)
        return self.walk_match_arms(node.child_by_field_name("body"), self.visit_field(node, "value"), expectation)

    def walk_match_arms(self, body: Node | None, scrutinee: Expr, expectation: Expectation = None) -> Expr:
        """Walks the arms of a `match`, and returns their common type."""
        values = []
        for arm in children(body):
            if (pattern := arm.child_by_field_name("pattern")) and pattern.child_count:
                self.push()
                self.bind_pattern(pattern.children[0], scrutinee)
                self.visit_field(pattern, "condition")
                values.append(self.visit_expecting(arm.child_by_field_name("value"), expectation))
                self.pop()
        return self.unify(values)

    def on_for_expression(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.visit_field(node, "value"))
        self.push()
        self.bind_pattern(node.child_by_field_name("pattern"), element)
        self._walk_loop_parts([node.child_by_field_name("body")])
        self.pop()
        return UNKNOWN

    def on_loop_expression(self, node: Node) -> Expr:
        return self._walk_loop_parts([node.child_by_field_name("condition"), node.child_by_field_name("body")])

    def _walk_loop_parts(self, nodes: Sequence[Node | None]) -> Expr:
        """Walks a loop's condition and body, and returns the common type of its `break` values."""
        break_values: list[Expr] = []
        outer, self._break_values = self._break_values, break_values
        self.push()
        self.visit_all(filter(None, nodes))
        self.pop()
        self._break_values = outer
        return self.unify(break_values)

    def on_break_expression(self, node: Node) -> Expr:
        value = self.last_value(node)
        if self._break_values is not None and not child_of_type(node, "label"):
            self._break_values.append(value)
        return NULL

    def on_return_expression(self, node: Node) -> Expr:
        return self.record_return(self.visit_expecting(next(iter(children(node)), None), self.return_expectation()))

    def on_async_block(self, node: Node) -> Expr:
        frame = Frame()
        self.push(frame)
        value = self.last_value(node)
        self.pop()
        return self.future(self.unify([value, *frame.returns]))

    def future(self, output: Expr) -> Expr:
        """Returns a value of the type `Future<Output = output>`."""
        return self.builtin("Future", self.special("binding", output, text="Output"))

    def _walk_wrapper(self, node: Node) -> Expr:
        """Walks a node such as `(x)` or `&x`, which has the type of its last child. The child gets the expectation."""
        parts = children(node)
        return self.visit_expecting(parts[-1], self.expectation_of(node)) if parts else UNKNOWN

    # Operators and literals.

    def on_try_expression(self, node: Node) -> Expr:
        expectation = self.expectation_of(node)
        operand_expectation: Expectation = (lambda: self.builtin("Result", expectation())) if expectation else None
        return self.special("try", self.visit_expecting(node.children[0], operand_expectation))

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.visit(node.children[0]))

    def on_unary_expression(self, node: Node) -> Expr:
        operator, operand = node.children[0].type, node.children[-1]
        value = self.visit(operand)
        if operator != "*":
            return self.special("operator", value, text="neg" if operator == "-" else "not")
        if operand.type == "self":
            return value
        return self.special("dereference", value, text="nested" if self.source[operand.start_byte] == ord("*") else "")

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.visit_field(node, "left"), self.visit_field(node, "right")
        method = _OPERATOR_METHODS.get(self.text(node.child_by_field_name("operator")))
        return self.special("operator", left, right, text=method) if method else self.builtin("bool")

    def on_type_cast_expression(self, node: Node) -> Expr:
        self.visit_field(node, "value")
        return self.walk_type(node.child_by_field_name("type"))

    def on_index_expression(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        return self.make(Op.INDEX, values[0], self.arguments(values[1:])) if values else UNKNOWN

    def on_range_expression(self, node: Node) -> Expr:
        return self.builtin("Range", self.unify(self.visit_all(node.named_children)))

    def on_tuple_expression(self, node: Node) -> Expr:
        return self.make(Op.TUPLE, tuple(self.visit_all(node.named_children)))

    def on_array_expression(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        return self.builtin("Array", self.unify(values[:1] if node.child_by_field_name("length") else values))

    def on_string_literal(self, node: Node) -> Expr:
        first = self.source[node.start_byte]
        if first == ord("b"):
            return self.builtin("Array", self.builtin("u8"))
        return self.builtin("CStr" if first == ord("c") else "Str")

    def on_char_literal(self, node: Node) -> Expr:
        return self.builtin("u8" if self.source[node.start_byte] == ord("b") else "char")

    def on_integer_literal(self, node: Node) -> Expr:
        text = self.text(node)
        suffix = None if text.isdigit() else _NUMBER_SUFFIX.search(text)
        if suffix and not (text.startswith("0x") and suffix[0][0] == "f"):
            return self.builtin(suffix[0])
        return self.builtin("{integer}" if node.type == "integer_literal" else "{float}")

    def on_boolean_literal(self, node: Node) -> Expr:
        return self.builtin("bool")

    on_float_literal = on_integer_literal
    on_raw_string_literal = on_string_literal
    on_unit_expression = on_tuple_expression
    on_while_expression = on_loop_expression
    on_parenthesized_expression = on_reference_expression = on_else_clause = _walk_wrapper
    on_unsafe_block = on_const_block = _walk_wrapper
    on_label = on_lifetime = on_attribute_item = on_inner_attribute_item = PatternWalker.skip
    on_line_comment = on_block_comment = on_token_tree = PatternWalker.skip
