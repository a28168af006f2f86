"""Walks PHP's expressions: variables, member accesses, calls, literals and operators.

`self.special("x", ...)` makes an expression that the resolver later evaluates with its method `evaluate_x`.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.php.syntax.names import ARRAY, NAMES, NameWalker, last_name
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_CLOSURES = ("anonymous_function", "arrow_function")
_STRINGS = ("string", "encapsed_string")
# An array literal whose values differ keeps a type for each position if it has at most this many values.
# Destructuring needs those types.
_MAX_TUPLE = 8
# An array key is cut at this many characters, because it only has to match a key in a type like `array{id: int}`.
_MAX_KEY = 50
# A closure gets its parameter types from the callee only if it is within this many arguments of the start. The
# limit saves time, because finding those types means evaluating all the other arguments.
_MAX_CLOSURE_POSITION = 8
# This gives the position at which a built-in function takes a callback, which may be a function's name in a string.
_CALLBACK_POSITIONS = dict.fromkeys(("array_map", "call_user_func", "call_user_func_array", "spl_autoload_register"), 0)
_CALLBACK_POSITIONS |= dict.fromkeys(
    ("set_error_handler", "set_exception_handler", "register_shutdown_function", "ob_start"), 0
)
_CALLBACK_POSITIONS |= dict.fromkeys(
    ("usort", "uasort", "uksort", "array_filter", "array_walk", "array_walk_recursive"), 1
)
_CALLBACK_POSITIONS |= dict.fromkeys(("array_reduce", "preg_replace_callback"), 1)


class ExpressionWalker(NameWalker):
    # This is the type that the current call expects for the closure that is about to be walked.
    expected_closure_type: Expr = UNKNOWN

    def assign_to(self, target: Node, value: Expr) -> None:
        """Assigns to a variable, a property, an array element or a destructuring pattern."""
        raise NotImplementedError

    def walk_anonymous_class(self, node: Node) -> Expr:
        """Defines the class in `new class { ... }`, and returns the new instance."""
        raise NotImplementedError

    def string_literal(self, node: Node | None) -> str:
        """Returns the text of a string literal without interpolation, or an empty string for any other node."""
        is_plain = node is not None and node.type in _STRINGS and node.named_child_count == 1
        return self.text(child_of_type(node, "string_content")) if is_plain else ""

    # Names.

    def on_variable_name(self, node: Node) -> Expr:
        variable = self.scope.variables.get(self.text(node))
        return self.read(variable, self.scope) if variable else UNKNOWN

    def on_name(self, node: Node) -> Expr:
        return self.use("references", self.function_or_constant("const", self.text(node)), last_name(node))

    on_qualified_name = on_relative_name = on_name
    on_named_label_statement = on_goto_statement = on_declare_directive = NameWalker.skip

    def class_of(self, node: Node, kind: str = "references") -> Expr:
        """Returns the class that a node stands for, and records a use of the given kind if the node is a class name.

        The node may also be an object, or a string that holds a class name.
        """
        return self.read_class_name(node, kind) if node.type in NAMES else self.special("class", self.visit(node))

    # Members.

    def on_member_access_expression(self, node: Node) -> Expr:
        return self.narrowed(self.read_property(node))

    def read_property(self, node: Node) -> Expr:
        """Records the use of `$object->name` or `Class::$name`, and returns the property."""
        name = node.child_by_field_name("name")
        is_static = node.type == "scoped_property_access_expression"
        owner = self.class_of(node.children[0]) if is_static else self.visit_field(node, "object")
        if name is None or name.has_error or name.type != ("variable_name" if is_static else "name"):
            self.visit(name)
            return UNKNOWN
        name = name.children[-1] if is_static else name
        return self.use("references", self.member(owner, f"${self.text(name)}"), name)

    on_nullsafe_member_access_expression = on_scoped_property_access_expression = on_member_access_expression

    def on_class_constant_access_expression(self, node: Node) -> Expr:
        owner, name = self.class_of(node.children[0]), node.children[-1]
        if self.text(name).lower() == "class":
            return owner
        return self.use("references", self.member(owner, self.text(name)), name)

    def on_subscript_expression(self, node: Node) -> Expr:
        parts = children(node)
        container, *_ = self.visit_all(parts) or [UNKNOWN]
        key = ""
        if len(parts) > 1:
            key = self.text(parts[1]) if parts[1].type == "integer" else self.string_literal(parts[1])
        return self.special("subscript", container, text=key[:_MAX_KEY]) if container else UNKNOWN

    # Calls.

    def on_function_call_expression(self, node: Node) -> Expr:
        function, argument_list = node.children[0], node.child_by_field_name("arguments")
        if function.type not in NAMES:
            callee = self.special("callable", self.visit(function))
            return self._record_call(
                callee, function.children[-1] if function.type == "variable_name" else None, argument_list
            )
        name = self.text(function).lstrip("\\").lower()
        nodes = [argument.children[-1] for argument in children(argument_list) if argument.type == "argument"]
        if name in ("isset", "empty"):
            self.visit_all(nodes)
            return self.scalar
        result = self._record_call(
            self.function_or_constant("function", self.text(function)), last_name(function), argument_list
        )
        if nodes and self.op(result) == Op.CALL:
            _, _, arguments = self.table[result]
            self._apply_builtin_effects(name, nodes, self.table[arguments][1])
        return result

    def _apply_builtin_effects(self, name: str, nodes: list[Node], values: tuple[Expr, ...]) -> None:
        """Applies the effect of calling a built-in function such as `assert`, `array_push` or `define`."""
        if name == "assert":
            self.assume(nodes[0], holds=True)
        elif name in ("array_push", "array_unshift"):
            self.assign_element(nodes[0], self.union(values[1:]))
        elif name == "define":
            self.define_constant(nodes[0], values[-1])
        elif name in _CALLBACK_POSITIONS and _CALLBACK_POSITIONS[name] < len(nodes):
            callback = nodes[_CALLBACK_POSITIONS[name]]
            if self.string_literal(callback).isidentifier():
                self.use(
                    "references",
                    self.function_or_constant("function", f"\\{self.string_literal(callback)}"),
                    callback.children[1],
                )

    def assign_element(self, container: Node, value: Expr) -> None:
        """Records that a value is added to an array."""
        raise NotImplementedError

    def define_constant(self, name: Node, value: Expr) -> None:
        """Defines the global constant of a call `define('NAME', value)`."""
        raise NotImplementedError

    def on_member_call_expression(self, node: Node) -> Expr:
        return self._record_method_call(self.visit_field(node, "object"), node)

    on_nullsafe_member_call_expression = on_member_call_expression

    def on_scoped_call_expression(self, node: Node) -> Expr:
        scope = node.children[0]
        if self.class_ is not None and self.text(scope).lower() == "parent":
            return self._record_method_call(self.make(Op.SUPER, self.class_), node)
        return self._record_method_call(self.class_of(scope), node)

    def _record_method_call(self, owner: Expr, node: Node) -> Expr:
        name, argument_list = node.child_by_field_name("name"), node.child_by_field_name("arguments")
        if name is None or name.type != "name":
            self.visit(name)
            return self._record_call(UNKNOWN, None, argument_list)
        return self._record_call(self.member(owner, f"{self.text(name).lower()}()"), name, argument_list)

    def _record_call(self, callee: Expr, name: Node | None, argument_list: Node | None) -> Expr:
        """Records a call and returns its result. For the first-class callable `f(...)`, it returns the callee."""
        is_first_class_callable = child_of_type(argument_list, "variadic_placeholder") is not None
        if name is not None:
            self.use("references" if is_first_class_callable else "calls", callee, name)
        return (
            callee
            if is_first_class_callable
            else self.make(Op.CALL, callee, self.walk_arguments(callee, argument_list))
        )

    def walk_arguments(self, callee: Expr, argument_list: Node | None) -> Expr:
        """Walks the arguments of a call, and returns them as one expression."""
        values: list[Expr] = []
        keywords: list[str] = []
        closures = []
        for argument in children(argument_list):
            node = argument.children[-1] if argument.type == "argument" else argument
            if node.type in _CLOSURES and len(values) < _MAX_CLOSURE_POSITION:
                closures.append((len(values), node))
            values.append(NULL if closures and closures[-1][1] is node else self.visit(node))
            keywords.append(self.text(argument.child_by_field_name("name")))
        # Closures are walked last, because a later argument may give the types of their parameters, as in `array_map`.
        other_arguments = self.arguments(values, keywords) if closures else UNKNOWN
        for position, node in closures:
            self.expected_closure_type = self.special(
                "expected_closure_type", callee, other_arguments, text=str(position)
            )
            values[position] = self.visit(node)
        return self.arguments(values, keywords)

    def on_object_creation_expression(self, node: Node) -> Expr:
        parts = children(node)
        if not parts:
            return UNKNOWN
        if parts[0].type == "anonymous_class":
            return self.walk_anonymous_class(parts[0])
        class_ = self.class_of(parts[0], "calls")
        if parts[0].type == "variable_name":
            self.use("calls", class_, parts[0].children[-1])
        return self.make(Op.CALL, class_, self.walk_arguments(class_, child_of_type(node, "arguments")))

    on_attribute = on_object_creation_expression

    # Literals and operators.

    def on_string(self, node: Node) -> Expr:
        return self.scalar

    def on_encapsed_string(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.scalar

    def on_null(self, node: Node) -> Expr:
        return NULL

    on_integer = on_float = on_nowdoc = on_string
    on_heredoc = on_update_expression = on_encapsed_string
    on_boolean = on_null

    def on_array_creation_expression(self, node: Node) -> Expr:
        items = [child for child in children(node) if child.child_count]
        values = [self.last_value(item) for item in items]
        is_list = all(item.child_count == 1 and item.children[0].type != "variadic_unpacking" for item in items)
        # A pair such as `[$this, 'save']` may be a callable, so it counts as a reference to that method.
        if is_list and len(items) == 2 and (method := self.string_literal(items[1].children[0])).isidentifier():
            owner = self.class_by_name("self") if self.text(items[0]) == "__CLASS__" else values[0]
            if owner not in (UNKNOWN, self.scalar):
                callback = self.special("callback", self.member(owner, f"{method.lower()}()"))
                self.use("references", callback, items[1].children[0].children[1])
        if is_list and 1 < len(values) <= _MAX_TUPLE and len(set(values)) > 1:
            return self.make(Op.TUPLE, tuple(values))
        return self.builtin(ARRAY, self.union(values))

    def on_variadic_unpacking(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_cast_expression(self, node: Node) -> Expr:
        value, type_ = self.visit_field(node, "value"), self.text(node.child_by_field_name("type")).lower()
        if type_ == "array":
            return self.special("array_cast", value)
        return UNKNOWN if type_ == "object" else self.scalar

    def on_unary_op_expression(self, node: Node) -> Expr:
        argument = node.child_by_field_name("argument")
        self.visit(argument)
        if node.children[0].type == "!":
            self.propagate_tests(node, argument, negated=True)
        return self.scalar

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = self.text(node.child_by_field_name("operator")).lower()
        if operator in ("&&", "and", "||", "or"):
            was_unreachable = self.unreachable
            self.short_circuit(node, left, right, conjunction=operator in ("&&", "and"))
            self.unreachable = was_unreachable
            return self.scalar
        if operator == "??":
            return self.union((self.visit(left), self.walk_branches([(None, right)])))
        left_value = self.visit(left)
        if operator == "instanceof" and left is not None and right is not None:
            self._record_instanceof(node, left, left_value, self.class_of(right))
            return self.scalar
        right_value = self.visit(right)
        return self.union((left_value, right_value)) if operator == "+" else self.scalar

    def _record_instanceof(self, condition: Node, subject: Node, value: Expr, class_: Expr) -> None:
        """Records the type test of an `instanceof` expression."""
        while subject.type in ("parenthesized_expression", "assignment_expression") and subject.named_child_count:
            subject = subject.named_children[0]
        if subject.type == "variable_name" and self.text(subject) not in self.scope.variables:
            self.bind(self.text(subject), UNKNOWN)
        self.record_type_test(condition, subject, value, self.instance(class_))

    def on_conditional_expression(self, node: Node) -> Expr:
        condition, body, alternative = (node.child_by_field_name(name) for name in ("condition", "body", "alternative"))
        if body is None:
            return self.union((self.visit(condition), self.walk_branches([(None, alternative)])))
        return self.walk_branches([(condition, body), (None, alternative)], exhaustive=True)

    def on_yield_expression(self, node: Node) -> Expr:
        value = self.last_value(node)
        is_yield_from = node.named_child_count and node.named_children[0].type != "array_element_initializer"
        self.scope.frame.yields.append(self.make(Op.ELEMENT, value) if is_yield_from else value)
        return UNKNOWN

    on_clone_expression = on_error_suppression_expression = on_by_ref = on_array_element_initializer = (
        NameWalker.last_value
    )
    on_parenthesized_expression = NameWalker.walk_brackets
    on_throw_expression = NameWalker.walk_throw
