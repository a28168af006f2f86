"""C# expressions."""

from __future__ import annotations

from itertools import pairwise

from tree_sitter import Node

from graphmind.languages.csharp.syntax.types import NAMES, Types
from graphmind.languages.nominal.syntax.keys import BY_REFERENCE, COLLECTION_LITERAL, WILDCARD, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_LAMBDAS = ("lambda_expression", "anonymous_method_expression")
_ACCESSES = ("member_access_expression", "member_binding_expression")


class Values(Types):
    statement_expressions = frozenset(
        f"{each}_expression"
        for each in ("invocation", "assignment", "object_creation", "await", "throw", "conditional_access")
    ) | {"prefix_unary_expression", "postfix_unary_expression"}

    _tested: Expr = UNKNOWN  # What stands before the `?.` in hand.

    def take_apart(self, pattern: Node, value: Expr) -> None:
        """Declare the variables of a pattern, a declaration or a tuple of them."""
        raise NotImplementedError

    # Members.

    def operand(self, node: Node | None) -> Expr:
        """Visit an expression that may be `this` or `base`, which the grammar leaves unnamed."""
        if node is not None and node.type == "this":
            return self.scope.receiver
        if node is not None and node.type == "base":
            return self.make(Op.SUPER, self.scope.lookup_scope) if self.scope.receiver else UNKNOWN
        return self.visit(node)

    def visit(self, node: Node | None) -> Expr:
        return self.scope.receiver if node is not None and node.type == "this" else super().visit(node)

    def _owner(self, access: Node) -> Expr:
        if access.type == "member_binding_expression":
            return self._tested
        owner = self.operand(access.children[0])
        return self.make(Op.ELEMENT, owner) if access.children[1].type == "->" else owner

    def on_member_access_expression(self, node: Node) -> Expr:
        owner, (name, arguments, count) = self._owner(node), self.simple_name(node.children[-1])
        text = self.name_of(name)
        if count and node.next_sibling is not None and node.next_sibling.type == ".":
            named = self.use("references", self.member(owner, type_key(text, count)), name)
            return self.make(Op.TYPE, self.instance(named, arguments))
        return self.use("references", self.member(owner, text), name)

    on_member_binding_expression = on_member_access_expression

    def on_conditional_access_expression(self, node: Node) -> Expr:
        outer, self._tested = self._tested, self.special("present", self.visit(node.children[0]))
        value = self.visit(node.children[-1])
        self._tested = outer
        return self.special("nullable", value)

    def on_element_access_expression(self, node: Node) -> Expr:
        return self._indexed(self.operand(node.children[0]), node.children[-1])

    def on_element_binding_expression(self, node: Node) -> Expr:
        return self._indexed(self._tested, node)

    def _indexed(self, container: Expr, listed: Node) -> Expr:
        nodes, keywords = self.listed_arguments(listed)
        return self.make(Op.INDEX, container, self.arguments(self.visit_all(nodes), keywords))

    # Calls.

    def listed_arguments(self, listed: Node | None) -> tuple[list[Node], list[str]]:
        """The arguments and their names. One passed by reference is given whole, with its keyword."""
        nodes, keywords = [], []
        for argument in children(listed):
            keywords.append(self.name_of(argument.child_by_field_name("name")))
            whole = argument.type != "argument" or child_of_type(argument, "ref", "out")
            nodes.append(argument if whole else argument.children[-1])
        return nodes, keywords

    def on_argument(self, node: Node) -> Expr:
        inner = node.children[-1]
        if inner.type == "declaration_expression":
            type_ = self.type_field(inner)
            self.local(self.name_of(inner.children[-1]), type_ or self.make(Op.ELEMENT, self.target(node)))
            return self.form(BY_REFERENCE, type_ or self.form(WILDCARD))
        discarded = self.text(inner) == "_" and not self.find("_")
        return self.form(BY_REFERENCE, self.form(WILDCARD) if discarded else self.visit(inner))

    def sketch(self, node: Node) -> Expr | None:
        kind = node.type
        if kind == "anonymous_method_expression" and node.child_by_field_name("parameters") is None:
            return UNKNOWN
        if kind in _LAMBDAS:
            return self.sketch_of_lambda(self._lambda_parameters(node))
        if kind == "argument" and self.text(node.children[-1].child_by_field_name("type")) == "var":
            return self.form(BY_REFERENCE, self.form(WILDCARD))
        if kind == "collection_expression":
            return self.form(COLLECTION_LITERAL)
        return UNKNOWN if kind == "implicit_object_creation_expression" else None

    def may_name_methods(self, node: Node) -> bool:
        return node.type in ("identifier", "generic_name", *_ACCESSES)

    def on_invocation_expression(self, node: Node) -> Expr:
        function, (nodes, keywords) = node.children[0], self.listed_arguments(node.children[-1])
        dotted = function.type in _ACCESSES
        if not dotted and function.type not in NAMES[:2]:
            callee = self.member(self.visit(function), method_key("Invoke"))
            return self.make(Op.CALL, *self.select("method", callee, nodes, keywords=keywords))
        owner = self._owner(function) if dotted else UNKNOWN
        name, types, _ = self.simple_name(function.children[-1] if dotted else function)
        text = self.name_of(name)
        if text == "nameof" and not dotted:
            self.visit_all(nodes)
            return self.string
        key = text if not dotted and self.find(text) else method_key(text)
        callee = self.member(owner, key) if dotted else self.lookup(key)
        method, arguments = self.select("method", callee, nodes, keywords=keywords, types=types, text="." * dotted)
        return self.result(self.use("calls", method, name), arguments)

    def on_object_creation_expression(self, node: Node) -> Expr:
        written = node.child_by_field_name("type")
        nodes, keywords = self.listed_arguments(child_of_type(node, "argument_list"))
        if written is None:
            made, name = self.special("present", self.target(node)), node.children[0]
        elif written.type in NAMES:
            named, name, arguments = self.type_name(written)
            made = self.instance(named, arguments)
        else:
            made, name = self.written_type(written), written
        self.construct(made, name, self.text(name), nodes, keywords)
        self.visit_as(child_of_type(node, "initializer_expression"), made)
        return made

    on_implicit_object_creation_expression = on_object_creation_expression

    def on_initializer_expression(self, node: Node) -> Expr:
        made = self.target(node)
        for item in children(node):
            left = item.children[0] if item.type == "assignment_expression" else None
            if left is not None and left.type == "identifier":
                self._initialise(made, left, item.children[-1])
            elif left is not None and left.type == "element_binding_expression":
                self.visit_as(item.children[-1], self._indexed(made, left))
            elif item.type == "initializer_expression":
                self.select("method", self.member(made, method_key("Add")), children(item))
            else:
                self.visit_as(item, self.make(Op.ELEMENT, made))
        return made

    def _initialise(self, made: Expr, name: Node, value: Node) -> None:
        self.visit_as(value, self.use("references", self.member(made, self.name_of(name)), name))

    def on_with_expression(self, node: Node) -> Expr:
        value = self.visit(node.children[0])
        for item in node.named_children:
            if item.type == "with_initializer":
                self._initialise(value, item.children[0], item.children[-1])
        return value

    def on_anonymous_object_creation_expression(self, node: Node) -> Expr:
        names, values, name = [], [], ""
        parts = [each for each in node.children if not each.is_extra]
        for part, after in pairwise(parts):
            if after.type == "=":
                name = self.name_of(part)
            elif part.is_named or part.type == "this":
                names.append(name or self._implied_name(part))
                values.append(self.visit(part))
                name = ""
        return self.tuple_of(names, values)

    def _implied_name(self, node: Node) -> str:
        last = node.children[-1] if node.type == "member_access_expression" else node
        return self.name_of(last) if last.type == "identifier" else ""

    def on_tuple_expression(self, node: Node) -> Expr:
        nodes, keywords = self.listed_arguments(node)
        names = [keyword or self._implied_name(each) for each, keyword in zip(nodes, keywords, strict=True)]
        target = self.target(node)
        values = [self.visit_as(each, target and self.make(Op.ITEM, target, at)) for at, each in enumerate(nodes)]
        return self.tuple_of(names, values)

    def on_array_creation_expression(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        self.visit_as(child_of_type(node, "initializer_expression"), type_)
        return type_

    def on_stackalloc_expression(self, node: Node) -> Expr:
        return self.builtin("Span`1", self.make(Op.ELEMENT, self.on_array_creation_expression(node)))

    def on_implicit_array_creation_expression(self, node: Node) -> Expr:
        return self.array(self.either(self.visit_all(children(node.children[-1]))))

    def on_collection_expression(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.target(node))
        values = []
        for item in children(node):
            inner = item.children[0] if item.type == "collection_element" else item
            if inner.type == "spread_element":
                values.append(self.make(Op.ELEMENT, self.last_value(inner)))
            else:
                values.append(
                    self.visit_as(inner.children[0] if inner.type == "expression_element" else inner, element)
                )
        return self.form(COLLECTION_LITERAL, *values[:1])

    # Lambdas.

    def _lambda_parameters(self, node: Node) -> list[tuple[str, Expr]]:
        listed = node.child_by_field_name("parameters")
        if listed is not None and listed.type == "implicit_parameter":
            return [(self.name_of(listed), UNKNOWN)]
        return [(self.name_of(each.child_by_field_name("name")), self.type_field(each)) for each in children(listed)]

    def on_lambda_expression(self, node: Node) -> Expr:
        asynchronous = any(each.type == "modifier" and self.text(each) == "async" for each in node.children[:2])
        value = self.closure(node, self._lambda_parameters(node), node.children[-1], asynchronous=asynchronous)
        # `delegate { }` takes whatever it is given.
        return value if node.child_by_field_name("parameters") else UNKNOWN

    on_anonymous_method_expression = on_lambda_expression

    # Operators.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        inner = (each for each in node.children if not each.is_extra and (each.is_named or each.type == "this"))
        return self.visit_as(next(inner, None), self.target(node))

    on_checked_expression = on_ref_expression = on_postfix_unary_expression = on_parenthesized_expression

    def on_cast_expression(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        self.visit_as(node.children[-1], type_)
        return type_

    def on_as_expression(self, node: Node) -> Expr:
        self.visit(node.children[0])
        return self.written_type(node.children[-1])

    def on_is_expression(self, node: Node) -> Expr:
        self.on_as_expression(node)
        return self.form("bool")

    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = node.children[0], node.children[-1]
        if left.type in ("declaration_expression", "tuple_expression"):
            self.take_apart(left, value := self.visit(right))
            return value
        if self.text(left) == "_" and not self.find("_"):
            return self.visit(right)
        type_ = self.visit(left)
        self.visit_as(right, type_)
        return type_

    def on_binary_expression(self, node: Node) -> Expr:
        operator, left = self.text(node.child_by_field_name("operator")), self.visit(node.children[0])
        if operator == "??":
            left = self.special("present", left)
            return self.special("coalesce", left, self.visit_as(node.children[-1], left))
        return self.operate(operator, left, self.visit(node.children[-1]))

    def on_prefix_unary_expression(self, node: Node) -> Expr:
        operator, value = node.children[0].type, self.visit(node.children[-1])
        if operator in ("*", "&"):
            return self.make(Op.ELEMENT, value) if operator == "*" else self.form("*", value)
        if operator == "^":
            return self.builtin("Index")
        literal = node.children[-1].type == "integer_literal"
        return value if operator in ("++", "--") or literal else self.operate(operator, value)

    def on_range_expression(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Range")

    def on_conditional_expression(self, node: Node) -> Expr:
        self.field(node, "condition")
        branches = (node.child_by_field_name(name) for name in ("consequence", "alternative"))
        return self.either([self.visit_as(branch, self.target(node)) for branch in branches])

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.visit(node.children[-1]))

    def on_throw_expression(self, node: Node) -> Expr:
        self.visit(node.children[-1])
        return NULL
