"""Java types and expressions."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.nominal.syntax.declarations import Declarations
from graphmind.languages.nominal.syntax.keys import LOWER_BOUND, WILDCARD, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_CALLS = ("method_invocation", "object_creation_expression")
_WRAPPERS = ("parenthesized_expression", "ternary_expression")
# How deep in calls and conditionals a lambda may lie and still be typed by the outermost call.
_MAX_NESTED_CALLS = 4


class Values(Declarations):
    truth = "boolean"
    statement_expressions = frozenset({*_CALLS, "assignment_expression", "update_expression"})

    def anonymous_class(self, name: Node, extent: Node, base: Expr, body: Node) -> int:
        raise NotImplementedError

    # Types.

    def type_name(self, node: Node) -> tuple[Expr, Node, list[Expr]]:
        """What a class type names, its last name, and its type arguments. Recording that name is the caller's."""
        parts = children(node)
        if node.type == "generic_type":
            named, name, _ = self.type_name(parts[0])
            return named, name, self.visit_all(parts[-1].named_children)
        if node.type == "annotated_type":
            self.visit_all(parts[:-1])
            return self.type_name(parts[-1])
        if node.type in ("scoped_type_identifier", "scoped_identifier"):
            return self.member(self._qualifier(parts[0]), type_key(self.text(parts[-1]))), parts[-1], []
        return self.lookup(type_key(self.text(node))), node, []

    def _qualifier(self, node: Node) -> Expr:
        """A package or a type."""
        return self.within_depth(self._package_or_type, node)

    def _package_or_type(self, node: Node) -> Expr:
        named, name, _ = self.type_name(node)
        return self.use("references", named, name)

    def class_type(self, node: Node, kind: str = "references") -> Expr:
        named, name, arguments = self.type_name(node)
        return self.instance(self.use(kind, named, name), arguments)

    def on_array_type(self, node: Node) -> Expr:
        return self.dimensioned(self.field(node, "element"), node)

    def dimensioned(self, type_: Expr, node: Node) -> Expr:
        """A type with the brackets that follow it, or that follow the name declared with it."""
        brackets = node.child_by_field_name("dimensions")
        return type_ if brackets is None else self.array(type_, self.text(brackets).count("["))

    def on_integral_type(self, node: Node) -> Expr:
        return self.form(self.text(node))

    def on_wildcard(self, node: Node) -> Expr:
        if child_of_type(node, "extends", "super") is None:
            return self.form(WILDCARD)
        bound = self.visit(node.children[-1])
        return self.form(LOWER_BOUND, bound) if child_of_type(node, "super") else bound

    def declared_type(self, node: Node | None) -> Expr:
        return UNKNOWN if self.text(node) == "var" else self.visit(node)

    def on_annotation(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            self.class_type(name)
        for argument in children(node.child_by_field_name("arguments")):
            self.visit(argument.child_by_field_name("value") if argument.type == "element_value_pair" else argument)
        return UNKNOWN

    on_type_identifier = on_scoped_type_identifier = on_generic_type = class_type
    on_floating_point_type = on_boolean_type = on_void_type = on_integral_type
    on_annotated_type = Declarations.last_value
    on_marker_annotation = on_annotation

    # Literals.

    def on_decimal_integer_literal(self, node: Node) -> Expr:
        return self.form("long" if self.source[node.end_byte - 1] in b"lL" else "int")

    def on_decimal_floating_point_literal(self, node: Node) -> Expr:
        return self.form("float" if self.source[node.end_byte - 1] in b"fF" else "double")

    def on_character_literal(self, node: Node) -> Expr:
        return self.form("char")

    def on_string_literal(self, node: Node) -> Expr:
        return self.string

    def on_true(self, node: Node) -> Expr:
        return self.form("boolean")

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
        return self.spelled(node, name)

    def on_this(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_super(self, node: Node) -> Expr:
        return self.make(Op.SUPER, self.scope.lookup_scope) if self.scope.receiver else UNKNOWN

    def _receiver(self, node: Node) -> Expr:
        """What stands before the last dot, `Outer.super` included."""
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

    def sketch(self, node: Node) -> Expr | None:
        if node.type == "lambda_expression":
            return self.sketch_of_lambda(self._lambda_parameters(node))
        return UNKNOWN if _holds_lambda(node, _MAX_NESTED_CALLS) else None

    def may_name_methods(self, node: Node) -> bool:
        return node.type == "method_reference"

    def on_method_invocation(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        key, dotted = method_key(self.text(name)), node.child_by_field_name("object") is not None
        callee = self.member(self._receiver(node), key) if dotted else self.make(Op.NAME, self.scope.lookup_scope, key)
        types = self.visit_all(children(node.child_by_field_name("type_arguments")))
        nodes = children(node.child_by_field_name("arguments"))
        method, arguments = self.select(
            "method", callee, nodes, types=types, target=self.target(node), text="." * dotted
        )
        return self.result(self.use("calls", method, name), arguments)

    def on_object_creation_expression(self, node: Node) -> Expr:
        written = node.child_by_field_name("type")
        if written is None:
            return self.last_value(node)
        named, name, arguments = self.type_name(written)
        if node.children[0].type != "new":
            named = self.member(self.visit(node.children[0]), type_key(self.text(name)))
        made, nodes = self.instance(named, arguments), children(node.child_by_field_name("arguments"))
        inferred = self.construct(made, name, self.text(name), nodes, target=self.target(node))
        diamond = written.type == "generic_type" and not arguments
        if body := child_of_type(node, "class_body"):
            base = self.special("diamond", inferred, self.target(node)) if diamond else made
            return self.instance(self.reference(self.anonymous_class(name, node, base, body)))
        return inferred if diamond else made

    def on_explicit_constructor_invocation(self, node: Node) -> Expr:
        keyword = node.child_by_field_name("constructor")
        self.field(node, "object")
        if keyword is not None and self.scope.receiver:
            made = (
                self.own_type(self.scope.lookup_scope)
                if keyword.type == "this"
                else self.make(Op.SUPER, self.scope.lookup_scope)
            )
            self.construct(made, keyword, keyword.type, children(node.child_by_field_name("arguments")))
        return UNKNOWN

    def on_method_reference(self, node: Node) -> Expr:
        first, name = node.children[0], node.children[-1]
        owner = self.visit(first)
        if first.type.endswith(("_type", "type_identifier")):
            owner = self.make(Op.TYPE, owner)
        named = owner if name.type == "new" else self.member(owner, method_key(self.text(name)))
        return self.special("group", self.use("references", named, name))

    def _lambda_parameters(self, node: Node) -> list[tuple[str, Expr]]:
        listed, parameters = node.child_by_field_name("parameters"), []
        for each in [listed] if listed is not None and listed.type == "identifier" else children(listed):
            type_ = self.declared_type(each.child_by_field_name("type"))
            parameters.append((self.text(each.child_by_field_name("name") or each), self.dimensioned(type_, each)))
        return parameters

    def on_lambda_expression(self, node: Node) -> Expr:
        return self.closure(node, self._lambda_parameters(node), node.child_by_field_name("body"))

    # Operators.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit_as(next(iter(children(node)), None), self.target(node))

    def on_cast_expression(self, node: Node) -> Expr:
        types = self.visit_all(node.children_by_field_name("type"))
        type_ = types[0] if len(types) == 1 else self.make(Op.MERGED, tuple(types))
        self.visit_as(node.child_by_field_name("value"), type_)
        return type_

    def on_assignment_expression(self, node: Node) -> Expr:
        left = self.field(node, "left")
        self.visit_as(node.child_by_field_name("right"), left)
        return left

    def on_binary_expression(self, node: Node) -> Expr:
        operator = self.text(node.child_by_field_name("operator"))
        return self.operate(operator, self.field(node, "left"), self.field(node, "right"))

    def on_unary_expression(self, node: Node) -> Expr:
        return self.operate(node.children[0].type, self.field(node, "operand"))

    def on_ternary_expression(self, node: Node) -> Expr:
        self.field(node, "condition")
        branches = (node.child_by_field_name(name) for name in ("consequence", "alternative"))
        return self.either([self.visit_as(branch, self.target(node)) for branch in branches])

    def on_array_access(self, node: Node) -> Expr:
        array = self.field(node, "array")
        self.field(node, "index")
        return self.make(Op.ELEMENT, array)

    def on_array_creation_expression(self, node: Node) -> Expr:
        type_ = self.field(node, "type")
        for brackets in node.children_by_field_name("dimensions"):
            self.visit(brackets)
            type_ = self.array(type_, 1 if brackets.type == "dimensions_expr" else self.text(brackets).count("["))
        self.visit_as(node.child_by_field_name("value"), type_)
        return type_

    def on_array_initializer(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.target(node))
        for item in children(node):
            self.visit_as(item, element)
        return self.target(node)

    on_update_expression = Declarations.last_value


def _holds_lambda(node: Node, depth: int) -> bool:
    kind = node.type
    if kind == "lambda_expression":
        return True
    if not depth or (kind not in _CALLS and kind not in _WRAPPERS):
        return False
    inner = node.child_by_field_name("arguments") if kind in _CALLS else node
    return inner is not None and any(_holds_lambda(each, depth - 1) for each in inner.named_children)
