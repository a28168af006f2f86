"""Walks Java's types and expressions.

A target type is the type that the code around an expression expects. `special("name", ...)` makes an expression that
the resolver later evaluates with its method `evaluate_name`.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.nominal.syntax.declarations import DeclarationWalker
from graphmind.languages.nominal.syntax.keys import LOWER_BOUND, WILDCARD, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_CALLS = ("method_invocation", "object_creation_expression")
_PARENTHESES_AND_CONDITIONALS = ("parenthesized_expression", "ternary_expression")
# An argument is searched for lambdas through at most this many nested calls and conditionals, to keep the search cheap.
# An argument that contains a lambda is walked after the other arguments, because its type depends on theirs.
_MAX_NESTED_CALLS = 4


class ExpressionWalker(DeclarationWalker):
    boolean_type = "boolean"
    statement_expressions = frozenset({*_CALLS, "assignment_expression", "update_expression"})

    def define_anonymous_class(self, name: Node, extent: Node, base: Expr, body: Node) -> int:
        """Defines an anonymous class and walks its body."""
        raise NotImplementedError

    # Types.

    def type_name(self, node: Node) -> tuple[Expr, Node, list[Expr]]:
        """Returns the class that a type names, the node of its simple name, and its type arguments.

        The caller records the use of the simple name.
        """
        parts = children(node)
        if node.type == "generic_type":
            class_, name, _ = self.type_name(parts[0])
            return class_, name, self.visit_all(parts[-1].named_children)
        if node.type == "annotated_type":
            self.visit_all(parts[:-1])
            return self.type_name(parts[-1])
        if node.type in ("scoped_type_identifier", "scoped_identifier"):
            return self.member(self._qualifier(parts[0]), type_key(self.text(parts[-1]))), parts[-1], []
        return self.lookup(type_key(self.text(node))), node, []

    def _qualifier(self, node: Node) -> Expr:
        """Returns the package or type before the last dot of a qualified name."""
        return self.within_depth(self._package_or_type, node)

    def _package_or_type(self, node: Node) -> Expr:
        qualifier, name, _ = self.type_name(node)
        return self.use("references", qualifier, name)

    def class_type(self, node: Node, kind: str = "references") -> Expr:
        """Records the use of a class type, and returns a value of that type."""
        class_, name, arguments = self.type_name(node)
        return self.instance(self.use(kind, class_, name), arguments)

    def on_array_type(self, node: Node) -> Expr:
        return self.with_dimensions(self.visit_field(node, "element"), node)

    def with_dimensions(self, type_: Expr, node: Node) -> Expr:
        """Adds to a type the array dimensions that a node declares, as in `int[] a` or `int a[]`."""
        brackets = node.child_by_field_name("dimensions")
        return type_ if brackets is None else self.array_of(type_, self.text(brackets).count("["))

    def on_integral_type(self, node: Node) -> Expr:
        return self.structural_type(self.text(node))

    def on_wildcard(self, node: Node) -> Expr:
        if child_of_type(node, "extends", "super") is None:
            return self.structural_type(WILDCARD)
        bound = self.visit(node.children[-1])
        return self.structural_type(LOWER_BOUND, bound) if child_of_type(node, "super") else bound

    def declared_type(self, node: Node | None) -> Expr:
        """Returns a variable's declared type, which is unknown for `var`."""
        return UNKNOWN if self.text(node) == "var" else self.visit(node)

    def on_annotation(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            self.class_type(name)
        for argument in children(node.child_by_field_name("arguments")):
            self.visit(argument.child_by_field_name("value") if argument.type == "element_value_pair" else argument)
        return UNKNOWN

    on_type_identifier = on_scoped_type_identifier = on_generic_type = class_type
    on_floating_point_type = on_boolean_type = on_void_type = on_integral_type
    on_annotated_type = DeclarationWalker.last_value
    on_marker_annotation = on_annotation

    # Literals.

    def on_decimal_integer_literal(self, node: Node) -> Expr:
        return self.structural_type("long" if self.source[node.end_byte - 1] in b"lL" else "int")

    def on_decimal_floating_point_literal(self, node: Node) -> Expr:
        return self.structural_type("float" if self.source[node.end_byte - 1] in b"fF" else "double")

    def on_character_literal(self, node: Node) -> Expr:
        return self.structural_type("char")

    def on_string_literal(self, node: Node) -> Expr:
        return self.string

    def on_true(self, node: Node) -> Expr:
        return self.structural_type("boolean")

    def on_null_literal(self, node: Node) -> Expr:
        return NULL

    def on_class_literal(self, node: Node) -> Expr:
        return self.builtin("Class", self.special("boxed", self.last_value(node)))

    on_hex_integer_literal = on_octal_integer_literal = on_binary_integer_literal = on_decimal_integer_literal
    on_hex_floating_point_literal = on_decimal_floating_point_literal
    on_false = on_true

    # Names.

    def on_identifier(self, node: Node) -> Expr:
        name = self.text(node)
        if self.find(name) is None and self.find(type_key(name)):
            name = type_key(name)
        return self.read_key(node, name)

    def on_this(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_super(self, node: Node) -> Expr:
        return self.make(Op.SUPER, self.scope.lookup_scope) if self.scope.receiver else UNKNOWN

    def _receiver(self, node: Node) -> Expr:
        """Returns the value before the last dot of a field access or a call, such as `cart` or `Outer.super`."""
        parts = node.children
        owner = self.visit(parts[0])
        if len(parts) > 3 and parts[2].type == "super":
            return self.special("super", owner, self.scope.receiver)
        return owner

    def on_field_access(self, node: Node) -> Expr:
        owner, name = self._receiver(node), node.children[-1]
        if name.type in ("this", "super"):
            return self.special(name.type, owner, self.scope.receiver)
        return self.use("references", self.member(owner, self.text(name)), name)

    # Calls.

    def provisional_value(self, node: Node) -> Expr | None:
        if node.type == "lambda_expression":
            return self.unwalked_lambda(self._lambda_parameters(node))
        return UNKNOWN if _contains_lambda(node, _MAX_NESTED_CALLS) else None

    def may_be_method_group(self, node: Node) -> bool:
        return node.type == "method_reference"

    def on_method_invocation(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        key, has_receiver = method_key(self.text(name)), node.child_by_field_name("object") is not None
        callee = (
            self.member(self._receiver(node), key) if has_receiver else self.make(Op.NAME, self.scope.lookup_scope, key)
        )
        type_arguments = self.visit_all(children(node.child_by_field_name("type_arguments")))
        argument_nodes = children(node.child_by_field_name("arguments"))
        method, arguments = self.choose_overload(
            "method",
            callee,
            argument_nodes,
            types=type_arguments,
            target=self.target_type(node),
            text="." if has_receiver else "",
        )
        return self.call_result(self.use("calls", method, name), arguments)

    def on_object_creation_expression(self, node: Node) -> Expr:
        type_node = node.child_by_field_name("type")
        if type_node is None:
            return self.last_value(node)
        class_, name, type_arguments = self.type_name(type_node)
        if node.children[0].type != "new":
            class_ = self.member(self.visit(node.children[0]), type_key(self.text(name)))
        type_, argument_nodes = self.instance(class_, type_arguments), children(node.child_by_field_name("arguments"))
        inferred = self.call_constructor(type_, name, self.text(name), argument_nodes, target=self.target_type(node))
        is_diamond = type_node.type == "generic_type" and not type_arguments
        if body := child_of_type(node, "class_body"):
            base = self.special("diamond", inferred, self.target_type(node)) if is_diamond else type_
            return self.instance(self.reference(self.define_anonymous_class(name, node, base, body)))
        return inferred if is_diamond else type_

    def on_explicit_constructor_invocation(self, node: Node) -> Expr:
        keyword = node.child_by_field_name("constructor")
        self.visit_field(node, "object")
        if keyword is not None and self.scope.receiver:
            class_ = self.scope.lookup_scope
            type_ = self.own_type(class_) if keyword.type == "this" else self.make(Op.SUPER, class_)
            self.call_constructor(type_, keyword, keyword.type, children(node.child_by_field_name("arguments")))
        return UNKNOWN

    def on_method_reference(self, node: Node) -> Expr:
        qualifier, name = node.children[0], node.children[-1]
        owner = self.visit(qualifier)
        if qualifier.type.endswith(("_type", "type_identifier")):
            owner = self.make(Op.TYPE, owner)
        referenced = owner if name.type == "new" else self.member(owner, method_key(self.text(name)))
        return self.special("method_group", self.use("references", referenced, name))

    def _lambda_parameters(self, node: Node) -> list[tuple[str, Expr]]:
        parameter_list, parameters = node.child_by_field_name("parameters"), []
        if parameter_list is not None and parameter_list.type == "identifier":
            nodes = [parameter_list]
        else:
            nodes = list(children(parameter_list))
        for parameter in nodes:
            type_ = self.declared_type(parameter.child_by_field_name("type"))
            parameters.append(
                (self.text(parameter.child_by_field_name("name") or parameter), self.with_dimensions(type_, parameter))
            )
        return parameters

    def on_lambda_expression(self, node: Node) -> Expr:
        return self.walk_lambda(node, self._lambda_parameters(node), node.child_by_field_name("body"))

    # Operators.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit_with_target(next(iter(children(node)), None), self.target_type(node))

    def on_cast_expression(self, node: Node) -> Expr:
        types = self.visit_all(node.children_by_field_name("type"))
        type_ = types[0] if len(types) == 1 else self.make(Op.MERGED, tuple(types))
        self.visit_with_target(node.child_by_field_name("value"), type_)
        return type_

    def on_assignment_expression(self, node: Node) -> Expr:
        left = self.visit_field(node, "left")
        self.visit_with_target(node.child_by_field_name("right"), left)
        return left

    def on_binary_expression(self, node: Node) -> Expr:
        operator = self.text(node.child_by_field_name("operator"))
        return self.operator_result(operator, self.visit_field(node, "left"), self.visit_field(node, "right"))

    def on_unary_expression(self, node: Node) -> Expr:
        return self.operator_result(node.children[0].type, self.visit_field(node, "operand"))

    def on_ternary_expression(self, node: Node) -> Expr:
        return self.walk_conditional(node)

    def on_array_access(self, node: Node) -> Expr:
        array = self.visit_field(node, "array")
        self.visit_field(node, "index")
        return self.make(Op.ELEMENT, array)

    def on_array_creation_expression(self, node: Node) -> Expr:
        type_ = self.visit_field(node, "type")
        for brackets in node.children_by_field_name("dimensions"):
            self.visit(brackets)
            type_ = self.array_of(type_, 1 if brackets.type == "dimensions_expr" else self.text(brackets).count("["))
        self.visit_with_target(node.child_by_field_name("value"), type_)
        return type_

    def on_array_initializer(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.target_type(node))
        for item in children(node):
            self.visit_with_target(item, element)
        return self.target_type(node)

    on_update_expression = DeclarationWalker.last_value


def _contains_lambda(node: Node, depth: int) -> bool:
    """Returns whether an expression is a lambda, or has a lambda within `depth` levels of arguments or branches."""
    kind = node.type
    if kind == "lambda_expression":
        return True
    if not depth or (kind not in _CALLS and kind not in _PARENTHESES_AND_CONDITIONALS):
        return False
    inner = node.child_by_field_name("arguments") if kind in _CALLS else node
    return inner is not None and any(_contains_lambda(child, depth - 1) for child in inner.named_children)
