"""Walks Python's expressions: names, attributes, calls, operators, literals and comprehensions.

`self.special("x", ...)` makes an expression that the resolver later evaluates with its method `evaluate_x`. To narrow a
variable is to give it a more specific type after a check such as `isinstance`.
"""

from __future__ import annotations

import re

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op, Use
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

# Each of these wrappers is treated as the type in its first argument, so `Optional[Cart]` is treated as `Cart`.
TYPE_WRAPPERS = {"Optional", "Annotated", "ClassVar", "Final", "Required", "NotRequired", "ReadOnly", "InitVar"}
TYPE_WRAPPERS |= {"TypeGuard", "TypeIs"}
_TYPING_FORMS = {*TYPE_WRAPPERS, "Union", "Callable", "Type", "type", "Tuple", "tuple", "Literal"}
# `on_call` handles calls of these built-in functions itself.
_SPECIAL_BUILTINS = {"super", "type", "isinstance", "issubclass"}
_COMPREHENSIONS = {"list_comprehension": "list", "set_comprehension": "set", "generator_expression": "Generator"}
_OPERATORS = {"+": "__add__", "-": "__sub__", "*": "__mul__", "/": "__truediv__", "%": "__mod__", "|": "__or__"}
_OPERATORS |= {"&": "__and__", "@": "__matmul__", "//": "__floordiv__", "**": "__pow__", "^": "__xor__"}
_OPERATORS |= {"<<": "__lshift__", ">>": "__rshift__"}
# This matches a class's name. It distinguishes `Rack[Saw]()`, which has type arguments, from `HANDLERS[kind]()`.
_CLASS_NAME = re.compile(r"_*[A-Z]\w*[a-z]")
# If the text before a dot is this long, it is unlikely to be a local variable, so the quick lookup is skipped.
_MAX_LOCAL_NAME = 40
# A tuple up to this length keeps a type for each position. A longer tuple has a single element type.
_MAX_TUPLE = 16


class ExpressionWalker(Walker):
    # This is the type that the current call expects of the lambda that is walked next.
    _expected_lambda_type: Expr = UNKNOWN
    has_annotations = False  # This becomes true at the file's first return annotation.

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        # Latin-1 gives one character for each byte, so ASCII names can be sliced out of this string by byte offset.
        self._characters = source.decode("latin-1")

    def assign_to(self, target: Node, value: Expr, *, shadows: bool = False) -> None:
        """Assigns to a name, an attribute or a target list.

        With `shadows`, each name becomes a new variable, as in a comprehension.
        """
        raise NotImplementedError

    def read_annotation(self, node: Node | None, kind: str = "references") -> Expr:
        """Returns a value of the type that an annotation names."""
        raise NotImplementedError

    def last_name(self, node: Node | None) -> str:
        """Returns the last part of a dotted name or of a callee, such as `Optional` for `typing.Optional`."""
        if node is not None and node.type == "call":
            node = node.child(0)
        if node is not None and node.type == "attribute":
            node = node.child_by_field_name("attribute")
        return self.text(node) if node is not None and node.type == "identifier" else ""

    def visit_use(self, node: Node | None, kind: str) -> Expr:
        """Visits an expression. If it is a name or an attribute, the use is recorded with the given kind."""
        if node is not None and node.type == "identifier":
            return self.read_name(node, kind)
        if node is not None and node.type == "attribute":
            return self.read_attribute(node, kind)
        return self.visit(node)

    # Names and attributes make up half of the walked nodes, so the next methods inline their usual cases for speed.

    def on_identifier(self, node: Node) -> Expr:
        name, scope = self.source[node.start_byte : node.end_byte].decode(), self.scope
        variable = scope.variables.get(name)
        if variable is not None and not variable.is_definition and variable.current != NULL:
            return variable.current
        local = self.find(name)
        value = self.read(*local) if local else self.make(Op.NAME, scope.lookup_scope, name)
        if local is None or local[0].is_definition:
            line, col = self.position(node)
            self.uses.append(Use("references", value, name, line, col, scope.owner))
        return value

    def on_attribute(self, node: Node) -> Expr:
        member = self.read_attribute(node, "references")
        return self.narrowed(member) if self.scope.frame.narrowed_members else member

    def read_attribute(self, node: Node, kind: str) -> Expr:
        """Returns the value of `owner.name`, and records a use of the given kind."""
        # `local.name` is read from the text, because creating its two child nodes is the slowest step.
        characters, start, end = self._characters, node.start_byte, node.end_byte
        dot = characters.rfind(".", start, end)
        name, (row, column) = characters[dot + 1 : end], node.end_point
        if name.isidentifier() and (self._ascii or characters[end - column : end].isascii()):
            variable = self.scope.variables.get(characters[start:dot]) if dot - start < _MAX_LOCAL_NAME else None
            if variable is not None and not variable.is_definition and variable.current != NULL:
                owner = variable.current
            else:
                owner = self.visit(node.child(0))
            line, col = row + 1, column - len(name)
        else:
            parts = node.named_children
            owner, name = self.visit(parts[0]), self.text(parts[-1])
            line, col = self.position(parts[-1])
        if name == "__class__":
            return self.make(Op.TYPE, owner)
        member = self.member(owner, name)
        self.uses.append(Use(kind, member, name, line, col, self.scope.owner))
        return member

    def on_call(self, node: Node) -> Expr:
        parts = node.children
        function, argument_list = parts[0], parts[-1]
        use_count = len(self.uses)
        callee_type = function.type
        if callee_type == "attribute":
            callee = self.read_attribute(function, "calls")
            name = self.uses[-1].name if len(self.uses) > use_count else ""
        elif callee_type == "subscript" and _CLASS_NAME.match(self.last_name(function.children[0])):
            callee, name = self.make(Op.TYPE, self.read_annotation(function, "calls")), ""
        else:
            callee = self.read_name(function, "calls") if callee_type == "identifier" else self.visit(function)
            name = self.uses[-1].name if len(self.uses) > use_count else ""
        nodes = children(argument_list) if argument_list.type == "argument_list" else [argument_list]
        if name == "cast" and len(nodes) == 2:
            cast = self.read_annotation(nodes[0])
            self.visit(nodes[1])
            return cast
        values, keywords = self._walk_arguments(callee, nodes)
        if name == "__new__" and values:
            return self.instance(values[0])
        if name in _SPECIAL_BUILTINS and callee_type == "identifier" and self.op(callee) == Op.NAME:
            if name == "super":
                return self._super_value(values)
            if name == "type" and len(values) == 1:
                return self.make(Op.TYPE, values[0])
            if name in ("isinstance", "issubclass") and len(values) == 2:
                tested = self.instance(values[1])
                self.record_type_test(
                    node, nodes[0], values[0], tested if name == "isinstance" else self.make(Op.TYPE, tested)
                )
        # A function whose name starts with `is` may be a type guard. The resolver checks its return type later.
        if len(values) == 1 and name.startswith(("is", "_is")) and nodes[0].type == "identifier":
            self.record_type_test(node, nodes[0], values[0], self.special("type_guard", callee))
        arguments = self.make(Op.ARGUMENTS, tuple(values), tuple(keywords) if any(keywords) else (), ())
        return self.make(Op.CALL, callee, arguments)

    def record_type_test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        if subject.type == "named_expression":
            subject = subject.children[0]
        while subject.type == "attribute" and self.op(value) in (Op.ASSIGNED, Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        super().record_type_test(condition, subject, value, tested)

    def _walk_arguments(self, callee: Expr, nodes: list[Node]) -> tuple[list[Expr], list[str]]:
        values: list[Expr] = []
        keywords: list[str] = []
        for node in nodes:
            kind, keyword = node.type, ""
            if kind == "keyword_argument":
                parts = node.children
                keyword, node = self.text(parts[0]), parts[-1]
                kind = node.type
            elif kind in ("list_splat", "dictionary_splat"):
                keyword = "*"
            if kind == "lambda":
                self._expected_lambda_type = self.make(
                    Op.EXPECTED, callee, self.arguments(values, keywords), keyword, len(nodes)
                )
            values.append(self.visit(node))
            keywords.append(keyword)
        return values, keywords

    def _super_value(self, values: list[Expr]) -> Expr:
        """Returns the value of a call of `super` with these arguments."""
        if values and self.op(values[0]) != Op.TYPE:
            return self.special("super", values[0])
        receiver = self.table[self.scope.receiver]
        return self.make(Op.SUPER, receiver[1]) if receiver[0] == Op.SELF else UNKNOWN

    def on_lambda(self, node: Node) -> Expr:
        expected, self._expected_lambda_type = self._expected_lambda_type, UNKNOWN
        parameters = []
        for parameter in children(node.child_by_field_name("parameters")):
            self.visit_field(parameter, "value")
            parameters.append(parameter if parameter.type == "identifier" else child_of_type(parameter, "identifier"))
        self.push()
        for position, name in enumerate(parameters):
            self.bind(self.text(name), self.make(Op.INPUT, expected, position) if expected else UNKNOWN)
        result = self.visit_field(node, "body")
        self.pop()
        return self.make(Op.SIGNATURE, (UNKNOWN,) * len(parameters), result)

    def on_subscript(self, node: Node) -> Expr:
        owner, *indexes = children(node)
        if self.last_name(owner) in _TYPING_FORMS:
            return self.make(Op.TYPE, self.read_annotation(node))
        container, values = self.visit(owner), self.visit_all(indexes)
        if len(indexes) == 1 and indexes[0].type == "slice":
            return self.special("slice", container)
        if len(indexes) == 1 and indexes[0].type == "integer" and (digits := self.text(indexes[0])[:6]).isdecimal():
            return self.special("integer_subscript", container, text=digits)
        # A string key matters only for a `TypedDict`, which needs an annotation. So keys are recorded only in a file
        # that has annotations.
        if len(indexes) == 1 and indexes[0].type == "string" and self.has_annotations:
            return self.special("string_subscript", container, text=self.text(indexes[0])[1:-1][:100])
        return self.make(Op.INDEX, container, self.arguments(values))

    def on_string(self, node: Node) -> Expr:
        start = node.start_byte
        if self.source[start] in b"'\"":
            return self.builtin("str")
        prefix = self.source[start : start + 2].lower()
        if b"f" in prefix or b"t" in prefix:
            self.visit_all(node.named_children)
        return self.builtin("bytes" if prefix[0] == ord("b") else "str")

    def on_integer(self, node: Node) -> Expr:
        return self.builtin("int")

    def on_float(self, node: Node) -> Expr:
        return self.builtin("float")

    def on_true(self, node: Node) -> Expr:
        return self.builtin("bool")

    def on_none(self, node: Node) -> Expr:
        return NULL

    def on_comparison_operator(self, node: Node) -> Expr:
        parts = node.named_children
        values = self.visit_all(parts)
        # A comparison such as `type(subject) is Class` narrows the subject.
        if len(values) == 2 and self.op(values[0]) == Op.TYPE and parts[0].type == "call":
            subject, operator = children(parts[0].children[-1]), node.children[1].type
            if subject and operator in ("is", "==", "is not", "!="):
                self.record_type_test(node, subject[0], self.table[values[0]][1], self.instance(values[1]))
                self.propagate_tests(node, node, negated=operator in ("is not", "!="))
        return self.builtin("bool")

    def on_not_operator(self, node: Node) -> Expr:
        argument = node.child_by_field_name("argument")
        self.visit(argument)
        self.propagate_tests(node, argument, negated=True)
        return self.builtin("bool")

    def on_boolean_operator(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        return self.short_circuit(node, left, right, conjunction=child_of_type(node, "and") is not None)

    def on_binary_operator(self, node: Node) -> Expr:
        left, right = self.visit_field(node, "left"), self.visit_field(node, "right")
        method = _OPERATORS.get(self.text(node.child_by_field_name("operator")), "")
        return self.special("binary_operator", left, right, text=method) if left else UNKNOWN

    def on_conditional_expression(self, node: Node) -> Expr:
        parts = children(node)
        if len(parts) != 3:
            return self.last_value(node)
        return self.walk_branches([(parts[1], parts[0]), (None, parts[2])], exhaustive=True)

    def on_named_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "value")
        self.assign_to(node.children[0], value)
        return value

    def on_await(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.last_value(node))

    def on_yield(self, node: Node) -> Expr:
        value = self.last_value(node)
        self.scope.frame.yields.append(self.make(Op.ELEMENT, value) if child_of_type(node, "from") else value)
        if self.scope.frame.expected and not child_of_type(node, "from"):
            return self.special("send_type", self.scope.frame.expected)
        return UNKNOWN

    def on_keyword_argument(self, node: Node) -> Expr:
        return self.visit_field(node, "value")

    def on_list_splat(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_list(self, node: Node) -> Expr:
        return self._container_value("list" if node.type == "list" else "set", self.visit_all(node.named_children))

    def on_tuple(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        if len(values) > _MAX_TUPLE or child_of_type(node, "list_splat"):
            return self._container_value("tuple", values)
        return self.make(Op.TUPLE, tuple(values))

    def _container_value(self, name: str, values: list[Expr]) -> Expr:
        return self.builtin(name, self.union(values)) if values else self.builtin(name)

    def on_dictionary(self, node: Node) -> Expr:
        keys, values = [], []
        for pair in children(node):
            parts = self.visit_all(pair.named_children)
            key, value = parts if len(parts) == 2 else (UNKNOWN, UNKNOWN)
            keys.append(key)
            values.append(value)
        return self.builtin("dict", self.union(keys), self.union(values)) if keys else self.builtin("dict")

    def on_list_comprehension(self, node: Node) -> Expr:
        body, *clauses = children(node)
        self.push()
        mark = self.begin_branch()
        for clause in clauses:
            if clause.type == "for_in_clause" and (target := clause.child_by_field_name("left")):
                self.assign_to(target, self.make(Op.ELEMENT, self.visit_field(clause, "right")), shadows=True)
            else:
                self.visit(clause)
                self.assume(next(iter(children(clause)), None), holds=True)
        parts = self.visit_all(body.named_children if body.type == "pair" else [body])
        self.end_branch(mark)
        self.pop()
        return self.builtin(_COMPREHENSIONS.get(node.type, "dict"), *parts)

    on_false = on_true
    on_set = on_list
    on_expression_list = on_tuple
    on_set_comprehension = on_generator_expression = on_dictionary_comprehension = on_list_comprehension
    on_concatenated_string = on_unary_operator = Walker.last_value
    on_parenthesized_expression = Walker.walk_brackets
