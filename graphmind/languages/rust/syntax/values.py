"""Rust expressions and statements. A variable has one type all its life, so branches need not be followed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import FIELD, TYPE, VALUE
from graphmind.languages.rust.syntax.paths import SCOPED
from graphmind.languages.rust.syntax.patterns import Patterns
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import child_of_type, children

Wanted = Callable[[], Expr] | None
"""Gives the type that the place of an expression calls for. Few expressions ask, so it is built on demand."""

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "rem", "&": "bitand", "|": "bitor", "^": "bitxor"}
_OPERATORS |= {"<<": "shl", ">>": "shr"}
_NUMBER_SUFFIX = re.compile(r"(?:[iu](?:8|16|32|64|128|size)|f32|f64)$")
_HOLE = re.compile(r"\b_\b")
# Calls whose type commonly comes from how the result is used.
_OPEN_CALLS = {"default", "new", "with_capacity", "into", "collect", "channel", "sync_channel"}
_MAX_EARLIER = 12


class Values(Patterns):
    _wanted: tuple[Node, Callable[[], Expr]] | None = None
    _breaks: list[Expr] | None = None
    _called = ""  # The name in the call that was walked last.
    condition: tuple[str, ...] = ()  # The `cfg` predicates around the code in hand.

    def expect(self, node: Node | None, wanted: Wanted) -> Expr:
        self._wanted = (node, wanted) if node is not None and wanted else None
        return self.visit(node)

    def wanted(self, node: Node) -> Wanted:
        return self._wanted[1] if self._wanted and self._wanted[0] == node else None

    def on_identifier(self, node: Node) -> Expr:
        value = self.named(node, VALUE)
        if self.takes_hint(value) and (wanted := self.wanted(node)):
            self.hint(value, wanted())
        return value

    def on_self(self, node: Node) -> Expr:
        found = self.find("self" + VALUE)
        return found[0].current if found else UNKNOWN

    def on_scoped_identifier(self, node: Node) -> Expr:
        return self.named(node, VALUE)

    def on_generic_function(self, node: Node) -> Expr:
        self.type_arguments(node)
        return self.field(node, "function")

    def on_field_expression(self, node: Node) -> Expr:
        parts = node.children
        name = self.name_of(parts[-1])
        value = self.special("field", self.visit(parts[0]), text=name + FIELD)
        return value if name.isdigit() else self.use("references", value, parts[-1], called=name)

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        wanted, parts = self.wanted(node), node.children
        function, types = parts[0], []
        if function.type == "generic_function":
            function, types = function.children[0], self.type_arguments(function)
        nodes = [each for each in children(parts[-1]) if each.type != "attribute_item"]
        form = function.type
        if form == "field_expression" and function.children[-1].type != "integer_literal":
            return self._method_call(function, nodes, types, wanted)
        if form in SCOPED:
            return self._path_call(function, nodes, types, wanted)
        if form != "identifier":
            callee = self.visit(function)
            return self.make(Op.CALL, callee, self.arguments(self._arguments(callee, nodes, types), (), types))
        name = self.name_of(function)
        found = self.find(name + VALUE)
        callee = found[0].current if found else self.make(Op.NAME, self.scope.lookup_scope, name + VALUE)
        if name == "Self":
            callee = self.special("constructor", self.named(function, TYPE))
        if name in ("Some", "Ok") and wanted and len(nodes) == 1:
            values = [self.expect(nodes[0], lambda: self.special("tried", wanted()))]
        else:
            values = self._arguments(callee, nodes, types)
        return self._call(callee, function, self.arguments(values, (), types))

    def _call(self, callee: Expr, name: Node, arguments: Expr) -> Expr:
        if self.condition:
            callee = self.special("under", callee, text="\n".join(self.condition))
        self._called = self.name_of(name)
        if not self._called.startswith("$"):
            self.use("calls", callee, name, arguments, self._called)
        return self.make(Op.CALL, callee, arguments)

    def _method_call(self, function: Node, nodes: list[Node], types: list[Expr], wanted: Wanted) -> Expr:
        parts = function.children
        receiver, name = self.visit(parts[0]), self.name_of(parts[-1])
        scope = self.reference(self.scope.owner)
        callee = self.special("method", receiver, scope, text=name + VALUE)
        values = self._arguments(callee, nodes, types)
        arguments = self.arguments(values, (), types)
        if values and self.takes_hint(receiver):
            self.hint(receiver, self.special("taught", receiver, scope, arguments, text=name + VALUE))
        value = self._call(callee, parts[-1], arguments)
        if name == "collect" and (types or wanted):
            target = wanted() if wanted and not types else types[0]
            return self.either([self.special("collected", target, receiver), value])
        return value

    def _path_call(self, function: Node, nodes: list[Node], types: list[Expr], wanted: Wanted) -> Expr:
        last, owner = function.children[-1], self.prefix(function)
        key, scope = self.name_of(last) + VALUE, self.reference(self.scope.owner)
        callee = self.special("path", owner, scope, text=key)
        values = self._arguments(callee, nodes, types)
        written = self.head(function.child_by_field_name("path"))
        if written[:1].isupper() and written != "Self" and not key[:1].isupper():
            # If the path names a trait, the first argument or the wanted result picks the impl.
            first = values[0] if values else UNKNOWN
            callee = self.special("through", owner, scope, first, wanted() if wanted else UNKNOWN, text=key)
        return self._call(callee, last, self.arguments(values, (), types))

    def _arguments(self, callee: Expr, nodes: list[Node], types: list[Expr]) -> list[Expr]:
        values: list[Expr] = []

        def wanted() -> Expr:
            return self.make(Op.EXPECTED, callee, self.arguments(values, (), types), "", len(nodes))

        for node in nodes:
            values.append(self.expect(node, wanted if len(values) < _MAX_EARLIER else None))
        return values

    def on_closure_expression(self, node: Node) -> Expr:
        wanted = self.wanted(node)
        expected = wanted() if wanted else UNKNOWN
        declared = self.annotation(node.child_by_field_name("return_type"))
        frame = Frame(declared or (expected and self.make(Op.OUTPUT, expected)))
        self.push(frame)
        listed = node.child_by_field_name("parameters")
        parts = [it for it in (listed.children if listed else ()) if it.type not in ("|", ",") and not it.is_extra]
        inputs = []
        for position, part in enumerate(parts):
            typed = part.type == "parameter"
            inputs.append(self.annotation(part.child_by_field_name("type")) if typed else UNKNOWN)
            given = self.either([inputs[-1], expected and self.make(Op.INPUT, expected, position)])
            self.pattern(part.child_by_field_name("pattern") if typed else part, given)
        result = self.expect(node.child_by_field_name("body"), self.returned())
        self.pop()
        return self.make(Op.SIGNATURE, tuple(inputs), self.either([declared, result, *frame.returns]))

    def returned(self) -> Wanted:
        expected = self.scope.frame.expected
        return (lambda: expected) if expected else None

    def on_struct_expression(self, node: Node) -> Expr:
        constructor = self.named(node.child_by_field_name("name"), TYPE)
        made = self.special("literal", constructor)
        names, values = [], []
        for field in children(node.child_by_field_name("body")):
            parts = [each for each in children(field) if each.type != "attribute_item"]
            if field.type == "base_field_initializer" and parts:
                self.expect(parts[0], lambda: made)
            elif parts:
                names.append(self.name_of(parts[0]) + FIELD)
                part = self.special("part", UNKNOWN, constructor, text=names[-1])
                if len(parts) > 1:
                    self.use("references", part, parts[0])
                values.append(self.expect(parts[-1], partial(self.special, "either", part)))
        return self.special("literal", constructor, *values, text=" ".join(names))

    # Statements and control flow.

    def on_let_declaration(self, node: Node) -> Expr:
        written, given = node.child_by_field_name("type"), node.child_by_field_name("value")
        declared = self.annotation(written)
        self._called = ""
        name = node.child_by_field_name("pattern")
        if given and name and (given.type, name.type) == ("closure_expression", "identifier"):
            return self._named_closure(node, name, given, declared)
        value = self.expect(given, (lambda: declared) if declared else None)
        if written is not None:
            value = self.either([declared, value]) if _HOLE.search(self.text(written)) else declared
        elif given is None or self._called in _OPEN_CALLS or given.type in ("identifier", "macro_invocation"):
            value = self.open_variable(value)
        self.field(node, "alternative")
        self.pattern(name, value)
        return UNKNOWN

    def _named_closure(self, node: Node, name: Node, closure: Node, declared: Expr) -> Expr:
        signature = self.header(node, closure.child_by_field_name("body"))
        function = self.define("function", name, node, signature=signature, doc=self.comment_above(node))
        self.push().owner = function
        value = self.expect(closure, (lambda: declared) if declared else None)
        self.pop()
        self.bind(self.name_of(name) + VALUE, self.make(Op.HELD, function, value), named=True)
        return UNKNOWN

    def on_let_condition(self, node: Node) -> Expr:
        self.pattern(node.child_by_field_name("pattern"), self.field(node, "value"))
        return UNKNOWN

    def on_assignment_expression(self, node: Node) -> Expr:
        target = self.field(node, "left")
        self.hint(target, self.expect(node.child_by_field_name("right"), lambda: target))
        return UNKNOWN

    def on_if_expression(self, node: Node) -> Expr:
        wanted = self.wanted(node)
        self.push()
        self.field(node, "condition")
        value = self.expect(node.child_by_field_name("consequence"), wanted)
        self.pop()
        return self.either([value, self.expect(node.child_by_field_name("alternative"), wanted)])

    def on_match_expression(self, node: Node) -> Expr:
        wanted = self.wanted(node)
        return self.arms(node.child_by_field_name("body"), self.field(node, "value"), wanted)

    def arms(self, body: Node | None, subject: Expr, wanted: Wanted = None) -> Expr:
        values = []
        for arm in children(body):
            if (pattern := arm.child_by_field_name("pattern")) and pattern.child_count:
                self.push()
                self.pattern(pattern.children[0], subject)
                self.field(pattern, "condition")
                values.append(self.expect(arm.child_by_field_name("value"), wanted))
                self.pop()
        return self.either(values)

    def on_for_expression(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.field(node, "value"))
        self.push()
        self.pattern(node.child_by_field_name("pattern"), element)
        self._loop([node.child_by_field_name("body")])
        self.pop()
        return UNKNOWN

    def on_loop_expression(self, node: Node) -> Expr:
        return self._loop([node.child_by_field_name("condition"), node.child_by_field_name("body")])

    def _loop(self, nodes: Sequence[Node | None]) -> Expr:
        breaks: list[Expr] = []
        outer, self._breaks = self._breaks, breaks
        self.push()
        self.visit_all(filter(None, nodes))
        self.pop()
        self._breaks = outer
        return self.either(breaks)

    def on_break_expression(self, node: Node) -> Expr:
        value = self.last_value(node)
        if self._breaks is not None and not child_of_type(node, "label"):
            self._breaks.append(value)
        return NULL

    def on_return_expression(self, node: Node) -> Expr:
        return self.record_return(self.expect(next(iter(children(node)), None), self.returned()))

    def on_async_block(self, node: Node) -> Expr:
        frame = Frame()
        self.push(frame)
        value = self.last_value(node)
        self.pop()
        return self.future(self.either([value, *frame.returns]))

    def future(self, output: Expr) -> Expr:
        return self.builtin("Future", self.special("binding", output, text="Output"))

    def _wrapper(self, node: Node) -> Expr:
        parts = children(node)
        return self.expect(parts[-1], self.wanted(node)) if parts else UNKNOWN

    # Operators and literals.

    def on_try_expression(self, node: Node) -> Expr:
        wanted = self.wanted(node)
        outer: Wanted = (lambda: self.builtin("Result", wanted())) if wanted else None
        return self.special("tried", self.expect(node.children[0], outer))

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.visit(node.children[0]))

    def on_unary_expression(self, node: Node) -> Expr:
        operator, operand = node.children[0].type, node.children[-1]
        value = self.visit(operand)
        if operator != "*":
            return self.special("operator", value, text="neg" if operator == "-" else "not")
        if operand.type == "self":
            return value
        return self.special("star", value, text="again" if self.source[operand.start_byte] == ord("*") else "")

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        method = _OPERATORS.get(self.text(node.child_by_field_name("operator")))
        return self.special("operator", left, right, text=method) if method else self.builtin("bool")

    def on_type_cast_expression(self, node: Node) -> Expr:
        self.field(node, "value")
        return self.annotation(node.child_by_field_name("type"))

    def on_index_expression(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        return self.make(Op.INDEX, values[0], self.arguments(values[1:])) if values else UNKNOWN

    def on_range_expression(self, node: Node) -> Expr:
        return self.builtin("Range", self.either(self.visit_all(node.named_children)))

    def on_tuple_expression(self, node: Node) -> Expr:
        return self.make(Op.TUPLE, tuple(self.visit_all(node.named_children)))

    def on_array_expression(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        return self.builtin("Array", self.either(values[:1] if node.child_by_field_name("length") else values))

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
    on_parenthesized_expression = on_reference_expression = on_else_clause = _wrapper
    on_unsafe_block = on_const_block = _wrapper
    on_label = on_lifetime = on_attribute_item = on_inner_attribute_item = Patterns.skip
    on_line_comment = on_block_comment = on_token_tree = Patterns.skip
