"""Walks PHP's assignments, includes and control flow. A variable's scope is its whole function.

To publish a value is to let other files find it by a key.
`self.special("x", ...)` makes an expression that the resolver later evaluates with its method `evaluate_x`.
"""

from __future__ import annotations

from functools import cached_property, partial

from tree_sitter import Node

from graphmind.languages.php.syntax.expressions import ExpressionWalker
from graphmind.languages.php.syntax.names import ARRAY
from graphmind.languages.php.syntax.phpdoc import TypeReader, parse_tags
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.flow import Body
from graphmind.syntax.visitor import child_of_type, children

_PROPERTY_NODES = ("member_access_expression", "scoped_property_access_expression")
# The path of an `include` is worked out recursively. To bound the recursion, an `include` longer than this many bytes
# is not followed.
_MAX_INCLUDE_BYTES = 300


class StatementWalker(ExpressionWalker):
    @cached_property
    def templates(self) -> dict[str, Expr]:
        """Maps the name of each `@template` parameter and type alias in scope to its type."""
        return {}

    @cached_property
    def fields(self) -> dict[tuple[int, str], int]:
        """Maps a class and a property's key, such as `$name`, to the property's definition."""
        return {}

    @cached_property
    def _var_comments(self) -> dict[str, tuple[Expr, int]]:
        """Maps a variable to the type that a `@var` comment gives it, and to the last row where that type applies.

        A comment that names no variable is stored under the empty string.
        """
        return {}

    def type_reader(self, text: str) -> TypeReader:
        return TypeReader(self, self.templates, text)

    def on_comment(self, node: Node) -> Expr:
        for tag in parse_tags(self.text(node)):
            if tag.name == "var":
                value, name = self.type_reader(tag.text).typed_variable()
                if value not in (UNKNOWN, NULL):
                    self._var_comments[name] = (value, node.end_point[0] + 1)
                    if name:
                        self.assign(self.scope.variables.get(name) or self.declare(name), value)
        return UNKNOWN

    # Assignments.

    def on_assignment_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "right")
        self.assign_to(node.children[0], value)
        return value

    on_reference_assignment_expression = on_assignment_expression

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        target, operator = node.children[0], self.text(node.child_by_field_name("operator"))
        before, assigned = self.visit(target), self.walk_branches([(None, node.child_by_field_name("right"))])
        if operator not in ("??=", "+="):
            return self.scalar
        value = self.union((before, assigned))
        self.assign_to(target, value if target.type == "variable_name" else assigned)
        return value

    def assign_to(self, target: Node, value: Expr) -> None:
        self.within_depth(self._assign_to, target, value)

    def _assign_to(self, target: Node, value: Expr) -> None:
        kind = target.type
        if kind == "variable_name":
            name = self.text(target)
            documented_type, last_row = self._var_comments.get(name, (UNKNOWN, -1))
            if last_row < target.start_point[0]:
                documented_type, last_row = self._var_comments.pop("", (UNKNOWN, -1))
            self._assign_variable(name, documented_type if last_row >= target.start_point[0] else value)
        elif kind in _PROPERTY_NODES:
            self.forget_tests(self._assign_property(target, value))
        elif kind == "subscript_expression":
            self.visit_all(target.named_children[1:])
            self.assign_element(target.children[0], value)
        elif kind == "list_literal":
            self._destructure(target, value)
        elif kind == "by_ref":
            self.assign_to(target.children[-1], value)
        else:
            self.visit(target)

    def _assign_variable(self, name: str, value: Expr) -> None:
        variable = self.scope.variables.get(name) or self.declare(name)
        self.assign(variable, value)
        # In PHP, only a `global` statement sets a variable's `named` flag. A top-level variable is global too.
        if variable.is_definition or self.scope.container == 0:
            self.publish(f"global {name}", value)

    def assign_element(self, container: Node, value: Expr) -> None:
        added = self.builtin(ARRAY, value)
        if container.type == "variable_name":
            variable = self.scope.variables.get(self.text(container))
            self._assign_variable(self.text(container), self.union((variable.current if variable else NULL, added)))
        else:
            self.assign_to(container, added)

    def _destructure(self, pattern: Node, value: Expr) -> None:
        position, key = 0, None
        parts = [part for part in pattern.children if not part.is_extra]
        for part, following in zip(parts, parts[1:], strict=False):  # noqa: RUF007
            if part.type == ",":
                position, key = position + 1, None
            elif following.type == "=>":
                self.visit(part)
                key = self.string_literal(part)
            elif part.is_named:
                self.assign_to(part, self.special("subscript", value, text=str(position) if key is None else key))

    def _assign_property(self, target: Node, value: Expr) -> Expr:
        """Records an assignment to a property, and returns the property."""
        member = self.read_property(target)
        is_own = self.text(target.children[0]).lower() in ("$this", "self", "static")
        if is_own and self.class_ is not None and self.op(member) == Op.MEMBER:
            key = self.table[member][2]
            if (self.class_, key) not in self.fields:
                # The class has not declared this property, but an ancestor may have. So the new property is hidden,
                # and only collects the assigned values.
                self.add_field(
                    self.define("field", target, target, flags=Flag.HIDDEN, parent=self.class_, name_text=key[1:])
                )
            self.add_value(self.fields[self.class_, key], value)
        elif self.op(member) == Op.MEMBER and value not in (NULL, self.scalar):
            _, owner, key = self.table[member]
            # The property belongs to another object, so the write is published under `->name` for its class to find.
            self.publish(f"->{key[1:]}", self.make(Op.TUPLE, (owner, value)))
        return member

    def add_field(self, field: int) -> None:
        """Adds a property to its class.

        A hidden property only collects assigned values. It gets the key `$name=`, so that it does not shadow an
        inherited property.
        """
        definition = self.definitions[field]
        key = f"${definition.name}"
        self.fields[definition.parent, key], definition.value = field, NULL
        self.add_member(definition.parent, f"{key}=" if definition.flags & Flag.HIDDEN else key, self.reference(field))
        if definition.flags & Flag.HIDDEN or not definition.flags & Flag.PRIVATE:
            self.publish(key, self.reference(field))

    def on_global_declaration(self, node: Node) -> Expr:
        for name in map(self.text, children(node)):
            documented_type, last_row = self._var_comments.get(name, (UNKNOWN, -1))
            self.bind(
                name,
                documented_type if last_row >= node.start_point[0] else self.special("global", text=name),
                is_definition=True,
            )
        return UNKNOWN

    def on_static_variable_declaration(self, node: Node) -> Expr:
        self.assign_to(node.children[0], self.visit_field(node, "value") if node.child_count > 1 else NULL)
        return UNKNOWN

    # Included files.

    def on_include_expression(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        path = self._constant_path(node.children[-1]) if node.end_byte - node.start_byte < _MAX_INCLUDE_BYTES else None
        if path:
            file = self.special("included_file", text=path)
            self.add_import(node, path, file)
            self.add_member(0, "include", file)
        return UNKNOWN

    on_include_once_expression = on_require_expression = on_require_once_expression = on_include_expression

    def _constant_path(self, node: Node) -> str | None:
        """Returns the path that a constant expression such as `__DIR__ . '/a.php'` gives, or else None.

        In the result, `.` stands for this file's folder.
        """
        parts, text = children(node), "".join(self.text(node).split()).lstrip("\\")
        if text in ("__DIR__", "dirname(__FILE__)"):
            return "."
        if node.type == "name":
            return "/" if text == "DIRECTORY_SEPARATOR" else None
        if node.type == "function_call_expression" and text.startswith("dirname("):
            arguments = children(parts[-1])
            inner = self._constant_path(arguments[0]) if arguments else None
            levels = self.text(arguments[1]) if len(arguments) > 1 else "1"
            return inner + "/.." * int(levels) if inner and levels in set("123456789") else None
        if node.type in ("parenthesized_expression", "argument") or child_of_type(node, "."):
            pieces = [self._constant_path(part) for part in parts]
            return "".join(filter(None, pieces)) if all(pieces) else None
        return self.string_literal(node) or None

    # Control flow.

    def on_if_statement(self, node: Node) -> Expr:
        clauses = [node, *node.children_by_field_name("alternative")]
        arms = [(clause.child_by_field_name("condition"), clause.child_by_field_name("body")) for clause in clauses]
        self.walk_branches(arms, exhaustive=arms[-1][0] is None)
        return UNKNOWN

    def _walk_statements(self, nodes: list[Node]) -> None:
        for node in nodes:
            self.visit(node)

    def on_foreach_statement(self, node: Node) -> Expr:
        parts = children(node)
        if len(parts) < 2:
            return self.last_value(node)
        element, target = self.make(Op.ELEMENT, self.visit(parts[0])), parts[1]
        if target.type == "pair":
            self.assign_to(target.children[0], UNKNOWN)
            target = target.children[-1]
        self.assign_to(target, element)
        return self.walk_loop(None, partial(self._walk_statements, parts[2:]))

    def on_while_statement(self, node: Node) -> Expr:
        return self.walk_loop(node.child_by_field_name("condition"), node.child_by_field_name("body"))

    def on_do_statement(self, node: Node) -> Expr:
        return self.walk_loop(None, partial(self._walk_statements, node.named_children))

    def on_for_statement(self, node: Node) -> Expr:
        self.visit_field(node, "initialize")
        steps = [*node.children_by_field_name("body"), *node.children_by_field_name("update")]
        return self.walk_loop(node.child_by_field_name("condition"), partial(self._walk_statements, steps))

    def on_switch_statement(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        arms: list[tuple[Node | None, Body]] = []
        falls_through = False
        for case in children(node.child_by_field_name("body")):
            value = case.child_by_field_name("value")
            body = [part for part in case.named_children if part != value]
            # If several `case` labels share one body, the last label's condition may be false inside that body.
            arms.append(
                (None, partial(self._walk_statements, case.named_children))
                if falls_through
                else (value, partial(self._walk_statements, body))
            )
            falls_through = not body
        return self.walk_loop(None, partial(self.walk_branches, arms))

    def on_match_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        arms = []
        for arm in children(node.child_by_field_name("body")):
            conditions = arm.child_by_field_name("conditional_expressions")
            is_single = conditions is not None and conditions.named_child_count == 1
            arms.append(
                (children(conditions)[0] if is_single else conditions, arm.child_by_field_name("return_expression"))
            )
        return self.walk_branches(arms, exhaustive=True) if arms else UNKNOWN

    def on_try_statement(self, node: Node) -> Expr:
        self.walk_branches([(None, part) for part in children(node) if part.type != "finally_clause"], exhaustive=True)
        return self.visit(child_of_type(node, "finally_clause"))

    def on_catch_clause(self, node: Node) -> Expr:
        caught = self.visit_field(node, "type")
        if name := node.child_by_field_name("name"):
            self.assign_to(name, caught)
        return self.visit_field(node, "body")

    def on_return_statement(self, node: Node) -> Expr:
        return self.record_return(self.last_value(node) if node.named_child_count else NULL)

    on_exit_statement = ExpressionWalker.walk_throw
    on_break_statement = on_continue_statement = ExpressionWalker.walk_jump
