"""Walks Ruby's names, literals and operators.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates later.
"""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

CONSTANT_NODES = ("constant", "scope_resolution")
FIELD_NODES = ("instance_variable", "class_variable")

# An array literal of at most this many mixed values is treated as a tuple, so that `a, b = [x, y]` keeps both types.
_MAX_TUPLE_LENGTH = 8


class DefinitionContext(NamedTuple):
    """Says where the code that is being walked puts the methods and instance variables that it defines."""

    # `def` adds methods to this class. The value is 0 at the top level, and None where the class is not known.
    target_class: int | None = 0
    # A class stores each member under a key, which is the member's name with one of these prefixes.
    key_prefix: str = ""  # The prefix for methods is `SINGLETON` inside `class << self`.
    field_prefix: str = ""  # The prefix for `@name` is `SINGLETON` where `self` is the class itself.
    method: int | None = None  # This is the enclosing method, if any.
    method_key: str = ""  # This is the enclosing method's key, which `super` looks up.


class LiteralName(NamedTuple):
    """Holds a name that is written as a symbol or a plain string, as in `attr_reader :name`."""

    text: str
    node: Node


class ExpressionWalker(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self.context = DefinitionContext()
        self.fields: dict[tuple[int, str], int] = {}  # This maps (class, key) to an instance variable's definition.
        self.scope.container, self.scope.receiver = None, self.builtin("Object")
        self.boolean = self.builtin("TrueClass")

    # Subclasses implement these methods.

    def walk_bare_call(self, node: Node) -> Expr:
        """Walks an identifier that is not a local variable, and so calls a method."""
        raise NotImplementedError

    def add_to_container(self, container: Node, value: Expr) -> None:
        """Records that a value is added to the container that a variable holds, as in `items << value`."""
        raise NotImplementedError

    def record_block_read(self, node: Node) -> None:
        """Records a read of the current method's block parameter."""
        raise NotImplementedError

    # Names.

    def on_identifier(self, node: Node) -> Expr:
        local = self.find(self.text(node))
        if local is None:
            return self.walk_bare_call(node)
        if local[0].is_definition:
            self.record_block_read(node)
        return self.read(*local)

    def on_constant(self, node: Node) -> Expr:
        return self.read_constant(node, "references")

    on_scope_resolution = on_constant

    def read_constant(self, node: Node, kind: str, head_rule: str = "") -> Expr:
        """Records the use of a constant or a path such as `A::B`, and returns its value.

        `head_rule`, if given, names the `special` expression that looks up the path's first name.
        """
        scope, name = node.child_by_field_name("scope"), node.child_by_field_name("name") or node
        if scope is not None:
            is_constant = scope.type in CONSTANT_NODES
            owner = (
                self.within_depth(self.read_constant, scope, "references", head_rule)
                if is_constant
                else self.visit(scope)
            )
            value = self.member(owner, f"::{self.text(name)}")
        elif head_rule and node.type == "constant":
            value = self.special(head_rule, self.reference(self.scope.owner), text=self.text(name))
        else:
            value = self.make(Op.NAME, self.scope.lookup_scope if node.type == "constant" else 0, self.text(name))
        return self.use(kind, value, name)

    def on_self(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_instance_variable(self, node: Node) -> Expr:
        return self.narrowed(self.use("references", self.member(self.scope.receiver, self.text(node)), node))

    on_class_variable = on_instance_variable

    def send(self, receiver: Expr, name: str) -> Expr:
        """Returns the method that a call with this receiver and name reaches."""
        return self.special("send", receiver, text=name)

    def literal_name(self, node: Node | None) -> LiteralName | None:
        """Returns the name in a symbol or a string without interpolation, or None for any other node."""
        if node is None:
            return None
        if node.type == "simple_symbol":
            return LiteralName(self.text(node)[1:], node)
        is_quoted = node.type in ("string", "delimited_symbol", "bare_symbol", "bare_string")
        content = child_of_type(node, "string_content") if is_quoted and node.named_child_count == 1 else None
        return LiteralName(self.text(content), content) if content else None

    def position(self, node: Node) -> tuple[int, int]:
        """Returns where a name starts, which in a symbol is after the colon."""
        line, col = super().position(node)
        return line, col + 1 if node.type == "simple_symbol" else col

    # Literals.

    def on_string(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("String")

    def on_regex(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Regexp")

    def on_simple_symbol(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Symbol")

    def on_integer(self, node: Node) -> Expr:
        return self.builtin("Integer" if node.type == "integer" else "Float")

    def on_true(self, node: Node) -> Expr:
        return self.boolean

    def on_nil(self, node: Node) -> Expr:
        return NULL

    def on_range(self, node: Node) -> Expr:
        return self.builtin("Range", self.union(self.visit_all(node.named_children)))

    def on_string_array(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Array", self.builtin("String" if node.type == "string_array" else "Symbol"))

    def on_array(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        if 1 < len(values) <= _MAX_TUPLE_LENGTH and len(set(values)) > 1 and not child_of_type(node, "splat_argument"):
            return self.make(Op.TUPLE, tuple(values))
        return self.builtin("Array", self.union(values))

    def on_splat_argument(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_hash(self, node: Node) -> Expr:
        keys, values = [], []
        for pair in children(node):
            is_pair = pair.type == "pair"
            keys.append(self.visit(pair.children[0]) if is_pair else UNKNOWN)
            values.append(self._pair_value(pair) if is_pair else self.visit(pair))
        return self.builtin("Hash", self.union(keys), self.union(values))

    def on_pair(self, node: Node) -> Expr:
        self.visit(node.children[0])
        self._pair_value(node)
        return self.builtin("Hash")

    def _pair_value(self, pair: Node) -> Expr:
        """Returns the value of a hash pair. The shorthand `name:` takes the variable or method called `name`."""
        value = pair.child_by_field_name("value")
        return self.on_identifier(pair.children[0]) if value is None else self.visit(value)

    on_chained_string = on_subshell = on_heredoc_beginning = on_character = on_string
    on_delimited_symbol = on_hash_key_symbol = on_simple_symbol
    on_float = on_integer
    on_false = on_nil
    on_symbol_array = on_string_array
    on_right_assignment_list = on_array

    # Operators.

    def call_operator(self, receiver: Expr, name: str, operator: Node, *values: Expr) -> Expr:
        """Records an operator as a use of the receiver's method, and returns the result.

        Most operators act on numbers and strings, which are of no interest. So the use is recorded as a reference, not
        as a call, because a reference becomes an edge only if the method is in the workspace.
        """
        if not receiver:
            return UNKNOWN
        return self.call(self.use("references", self.send(receiver, name), operator, name_text=name), *values)

    def on_binary(self, node: Node) -> Expr:
        left, operator_node, right = (node.child_by_field_name(name) for name in ("left", "operator", "right"))
        operator = self.text(operator_node)
        if operator in ("&&", "and", "||", "or"):
            return self._walk_logical_operator(node, left, right, conjunction=operator in ("&&", "and"))
        left_value, right_value = self.visit(left), self.visit(right)
        if left is None or right is None or operator_node is None:
            return UNKNOWN
        if operator == "<<":
            self.add_to_container(left, right_value)
        elif operator == "===" and left.type in CONSTANT_NODES:
            self.record_type_test(node, right, right_value, self.instance(left_value))
        result = self.call_operator(left_value, operator, operator_node, right_value)
        return self.boolean if operator in ("==", "!=", "===") else result

    def _walk_logical_operator(self, node: Node, left: Node | None, right: Node | None, *, conjunction: bool) -> Expr:
        was_unreachable, self.unreachable = self.unreachable, False
        value = self.short_circuit(node, left, right, conjunction=conjunction)
        if self.unreachable:
            self.assume(left, holds=not conjunction)  # The right side raises or returns, as in `valid or raise`.
        self.unreachable = was_unreachable
        return value

    def on_unary(self, node: Node) -> Expr:
        operator, operand = node.children[0], node.child_by_field_name("operand")
        if operator.type == "defined?":
            use_count = len(self.uses)
            self.visit(operand)
            if len(self.uses) > use_count:
                self.uses[-1].kind = "references"  # `defined?` does not call the method that it tests for.
            return self.builtin("String")
        value = self.visit(operand)
        if operator.type not in ("!", "not"):
            return self.call_operator(value, f"{operator.type}@".replace("~@", "~"), operator)
        self.propagate_tests(node, operand, negated=True)
        return self.boolean

    def on_element_reference(self, node: Node) -> Expr:
        parts = children(node)
        container, *values = self.visit_all(parts)
        result = self.call_operator(container, "[]", child_of_type(node, "[") or node, *values)
        if container and len(parts) == 2 and parts[1].type == "integer":
            return self.special("item", container, result, text=self.text(parts[1])[:4])
        return result
