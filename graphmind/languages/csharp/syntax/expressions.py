"""Walks C#'s member accesses, calls, object creations, lambdas and operators.

`special("name", ...)` makes an expression that the resolution rule `evaluate_name` evaluates later.
"""

from __future__ import annotations

from itertools import pairwise

from tree_sitter import Node

from graphmind.languages.csharp.syntax.types import NAMES, SIMPLE_NAMES, TypeWalker
from graphmind.languages.nominal.syntax.keys import BY_REFERENCE, COLLECTION_LITERAL, WILDCARD, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_LAMBDAS = ("lambda_expression", "anonymous_method_expression")
_MEMBER_ACCESSES = ("member_access_expression", "member_binding_expression")


class ExpressionWalker(TypeWalker):
    statement_expressions = frozenset(
        f"{kind}_expression"
        for kind in ("invocation", "assignment", "object_creation", "await", "throw", "conditional_access")
    ) | {"prefix_unary_expression", "postfix_unary_expression"}

    _conditional_receiver: Expr = UNKNOWN  # This is the value before the `?.` or `?[` that is being walked.

    def bind_pattern(self, pattern: Node, value: Expr) -> None:
        """Declares the variables of a pattern, a declaration or a tuple, with types that are taken from `value`."""
        raise NotImplementedError

    # Members.

    def visit_receiver(self, node: Node | None) -> Expr:
        """Visits an expression that may be `this` or `base`, for which the grammar has no named nodes."""
        if node is not None and node.type == "this":
            return self.scope.receiver
        if node is not None and node.type == "base":
            return self.make(Op.SUPER, self.scope.lookup_scope) if self.scope.receiver else UNKNOWN
        return self.visit(node)

    def visit(self, node: Node | None) -> Expr:
        return self.scope.receiver if node is not None and node.type == "this" else super().visit(node)

    def _receiver_of(self, access: Node) -> Expr:
        if access.type == "member_binding_expression":
            return self._conditional_receiver
        owner = self.visit_receiver(access.children[0])
        return self.make(Op.ELEMENT, owner) if access.children[1].type == "->" else owner

    def on_member_access_expression(self, node: Node) -> Expr:
        owner = self._receiver_of(node)
        name, arguments, arity = self.simple_name(node.children[-1])
        text = self.name_of(name)
        if arity and node.next_sibling is not None and node.next_sibling.type == ".":
            generic_type = self.use("references", self.member(owner, type_key(text, arity)), name)
            return self.make(Op.TYPE, self.instance(generic_type, arguments))
        return self.use("references", self.member(owner, text), name)

    on_member_binding_expression = on_member_access_expression

    def on_conditional_access_expression(self, node: Node) -> Expr:
        outer = self._conditional_receiver
        self._conditional_receiver = self.special("non_null", self.visit(node.children[0]))
        value = self.visit(node.children[-1])
        self._conditional_receiver = outer
        return self.special("nullable", value)

    def on_element_access_expression(self, node: Node) -> Expr:
        return self._index_into(self.visit_receiver(node.children[0]), node.children[-1])

    def on_element_binding_expression(self, node: Node) -> Expr:
        return self._index_into(self._conditional_receiver, node)

    def _index_into(self, container: Expr, argument_list: Node) -> Expr:
        nodes, keywords = self.split_arguments(argument_list)
        return self.make(Op.INDEX, container, self.arguments(self.visit_all(nodes), keywords))

    # Calls.

    def split_arguments(self, argument_list: Node | None) -> tuple[list[Node], list[str]]:
        """Returns the node of each argument, and the name of each argument (empty unless it is a named argument).

        The node is the argument's expression. For a `ref` or `out` argument, the node also includes the keyword.
        """
        nodes, keywords = [], []
        for argument in children(argument_list):
            keywords.append(self.name_of(argument.child_by_field_name("name")))
            keep_whole = argument.type != "argument" or child_of_type(argument, "ref", "out")
            nodes.append(argument if keep_whole else argument.children[-1])
        return nodes, keywords

    def on_argument(self, node: Node) -> Expr:
        inner = node.children[-1]
        if inner.type == "declaration_expression":
            type_ = self.type_field(inner)
            self.declare_local(self.name_of(inner.children[-1]), type_ or self.make(Op.ELEMENT, self.target_type(node)))
            return self.structural_type(BY_REFERENCE, type_ or self.structural_type(WILDCARD))
        discarded = self.text(inner) == "_" and not self.find("_")
        return self.structural_type(BY_REFERENCE, self.structural_type(WILDCARD) if discarded else self.visit(inner))

    def provisional_value(self, node: Node) -> Expr | None:
        """Returns a stand-in for an argument whose type depends on the chosen overload, or None for any other."""
        kind = node.type
        if kind == "anonymous_method_expression" and node.child_by_field_name("parameters") is None:
            return UNKNOWN
        if kind in _LAMBDAS:
            return self.unwalked_lambda(self._lambda_parameters(node))
        if kind == "argument" and self.text(node.children[-1].child_by_field_name("type")) == "var":
            return self.structural_type(BY_REFERENCE, self.structural_type(WILDCARD))
        if kind == "collection_expression":
            return self.structural_type(COLLECTION_LITERAL)
        return UNKNOWN if kind == "implicit_object_creation_expression" else None

    def may_be_method_group(self, node: Node) -> bool:
        return node.type in ("identifier", "generic_name", *_MEMBER_ACCESSES)

    def on_invocation_expression(self, node: Node) -> Expr:
        function = node.children[0]
        argument_nodes, keywords = self.split_arguments(node.children[-1])
        has_receiver = function.type in _MEMBER_ACCESSES
        if not has_receiver and function.type not in SIMPLE_NAMES:
            callee = self.member(self.visit(function), method_key("Invoke"))
            return self.make(Op.CALL, *self.choose_overload("method", callee, argument_nodes, keywords=keywords))
        owner = self._receiver_of(function) if has_receiver else UNKNOWN
        name, type_arguments, _ = self.simple_name(function.children[-1] if has_receiver else function)
        text = self.name_of(name)
        if text == "nameof" and not has_receiver:
            self.visit_all(argument_nodes)
            return self.string
        key = text if not has_receiver and self.find(text) else method_key(text)
        callee = self.member(owner, key) if has_receiver else self.lookup(key)
        method, arguments = self.choose_overload(
            "method", callee, argument_nodes, keywords=keywords, types=type_arguments, text="." if has_receiver else ""
        )
        return self.call_result(self.use("calls", method, name), arguments)

    def on_object_creation_expression(self, node: Node) -> Expr:
        type_node = node.child_by_field_name("type")
        argument_nodes, keywords = self.split_arguments(child_of_type(node, "argument_list"))
        if type_node is None:
            type_, name = self.special("non_null", self.target_type(node)), node.children[0]
        elif type_node.type in NAMES:
            class_, name, type_arguments = self.type_name(type_node)
            type_ = self.instance(class_, type_arguments)
        else:
            type_, name = self.walk_type(type_node), type_node
        self.call_constructor(type_, name, self.text(name), argument_nodes, keywords)
        self.visit_with_target(child_of_type(node, "initializer_expression"), type_)
        return type_

    on_implicit_object_creation_expression = on_object_creation_expression

    def on_initializer_expression(self, node: Node) -> Expr:
        instance = self.target_type(node)
        for item in children(node):
            left = item.children[0] if item.type == "assignment_expression" else None
            if left is not None and left.type == "identifier":
                self._initialize_member(instance, left, item.children[-1])
            elif left is not None and left.type == "element_binding_expression":
                self.visit_with_target(item.children[-1], self._index_into(instance, left))
            elif item.type == "initializer_expression":
                self.choose_overload("method", self.member(instance, method_key("Add")), children(item))
            else:
                self.visit_with_target(item, self.make(Op.ELEMENT, instance))
        return instance

    def _initialize_member(self, instance: Expr, name: Node, value: Node) -> None:
        self.visit_with_target(value, self.use("references", self.member(instance, self.name_of(name)), name))

    def on_with_expression(self, node: Node) -> Expr:
        value = self.visit(node.children[0])
        for item in node.named_children:
            if item.type == "with_initializer":
                self._initialize_member(value, item.children[0], item.children[-1])
        return value

    def on_anonymous_object_creation_expression(self, node: Node) -> Expr:
        names, values, name = [], [], ""
        parts = [child for child in node.children if not child.is_extra]
        for part, following in pairwise(parts):
            if following.type == "=":
                name = self.name_of(part)
            elif part.is_named or part.type == "this":
                names.append(name or self._inferred_field_name(part))
                values.append(self.visit(part))
                name = ""
        return self.tuple_of(names, values)

    def _inferred_field_name(self, node: Node) -> str:
        """Returns the field name that C# infers from an expression, such as `Name` for `user.Name`, or else ""."""
        last = node.children[-1] if node.type == "member_access_expression" else node
        return self.name_of(last) if last.type == "identifier" else ""

    def on_tuple_expression(self, node: Node) -> Expr:
        nodes, keywords = self.split_arguments(node)
        names = [keyword or self._inferred_field_name(item) for item, keyword in zip(nodes, keywords, strict=True)]
        target = self.target_type(node)
        values = [
            self.visit_with_target(item, self.make(Op.ITEM, target, position) if target else UNKNOWN)
            for position, item in enumerate(nodes)
        ]
        return self.tuple_of(names, values)

    def on_array_creation_expression(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        self.visit_with_target(child_of_type(node, "initializer_expression"), type_)
        return type_

    def on_stackalloc_expression(self, node: Node) -> Expr:
        return self.builtin("Span`1", self.make(Op.ELEMENT, self.on_array_creation_expression(node)))

    def on_implicit_array_creation_expression(self, node: Node) -> Expr:
        return self.array_of(self.conditional_type(self.visit_all(children(node.children[-1]))))

    def on_collection_expression(self, node: Node) -> Expr:
        element_type = self.make(Op.ELEMENT, self.target_type(node))
        values = []
        for item in children(node):
            inner = item.children[0] if item.type == "collection_element" else item
            if inner.type == "spread_element":
                values.append(self.make(Op.ELEMENT, self.last_value(inner)))
            else:
                expression = inner.children[0] if inner.type == "expression_element" else inner
                values.append(self.visit_with_target(expression, element_type))
        return self.structural_type(COLLECTION_LITERAL, *values[:1])

    # Lambdas.

    def _lambda_parameters(self, node: Node) -> list[tuple[str, Expr]]:
        parameter_list = node.child_by_field_name("parameters")
        if parameter_list is not None and parameter_list.type == "implicit_parameter":
            return [(self.name_of(parameter_list), UNKNOWN)]
        return [
            (self.name_of(parameter.child_by_field_name("name")), self.type_field(parameter))
            for parameter in children(parameter_list)
        ]

    def on_lambda_expression(self, node: Node) -> Expr:
        asynchronous = any(child.type == "modifier" and self.text(child) == "async" for child in node.children[:2])
        value = self.walk_lambda(node, self._lambda_parameters(node), node.children[-1], asynchronous=asynchronous)
        # `delegate { }` without a parameter list converts to a delegate with any parameters.
        return value if node.child_by_field_name("parameters") else UNKNOWN

    on_anonymous_method_expression = on_lambda_expression

    # Operators.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        inner = (child for child in node.children if not child.is_extra and (child.is_named or child.type == "this"))
        return self.visit_with_target(next(inner, None), self.target_type(node))

    on_checked_expression = on_ref_expression = on_postfix_unary_expression = on_parenthesized_expression

    def on_cast_expression(self, node: Node) -> Expr:
        type_ = self.type_field(node)
        self.visit_with_target(node.children[-1], type_)
        return type_

    def on_as_expression(self, node: Node) -> Expr:
        self.visit(node.children[0])
        return self.walk_type(node.children[-1])

    def on_is_expression(self, node: Node) -> Expr:
        self.on_as_expression(node)
        return self.structural_type("bool")

    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = node.children[0], node.children[-1]
        if left.type in ("declaration_expression", "tuple_expression"):
            self.bind_pattern(left, value := self.visit(right))
            return value
        if self.text(left) == "_" and not self.find("_"):
            return self.visit(right)
        type_ = self.visit(left)
        self.visit_with_target(right, type_)
        return type_

    def on_binary_expression(self, node: Node) -> Expr:
        operator, left = self.text(node.child_by_field_name("operator")), self.visit(node.children[0])
        if operator == "??":
            left = self.special("non_null", left)
            return self.special("coalesce", left, self.visit_with_target(node.children[-1], left))
        return self.operator_result(operator, left, self.visit(node.children[-1]))

    def on_prefix_unary_expression(self, node: Node) -> Expr:
        operator, value = node.children[0].type, self.visit(node.children[-1])
        if operator in ("*", "&"):
            return self.make(Op.ELEMENT, value) if operator == "*" else self.structural_type("*", value)
        if operator == "^":
            return self.builtin("Index")
        is_literal = node.children[-1].type == "integer_literal"
        return value if operator in ("++", "--") or is_literal else self.operator_result(operator, value)

    def on_range_expression(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Range")

    def on_conditional_expression(self, node: Node) -> Expr:
        return self.walk_conditional(node)

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.visit(node.children[-1]))

    def on_throw_expression(self, node: Node) -> Expr:
        self.visit(node.children[-1])
        return NULL
