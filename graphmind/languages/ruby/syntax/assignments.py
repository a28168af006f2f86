"""Walks Ruby's assignments, and tracks the values of local and instance variables.

A field is an instance variable or a class variable. A member's key is the name under which its class stores it (see
keys.py). A container is an array, a hash or another collection.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.ruby.syntax.expressions import CONSTANT_NODES, FIELD_NODES, ExpressionWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children

_PATTERN_NODES = ("left_assignment_list", "destructured_left_assignment", "destructured_parameter")
_SPLAT_NODES = ("rest_assignment", "splat_parameter")
# In `(@groups[key] ||= []) << value`, the variable is nested inside the receiver. It is searched for to this depth.
_MAX_RECEIVER_DEPTH = 8


class AssignmentWalker(ExpressionWalker):
    def assign_constant(self, target: Node, extent: Node, right: Node | None, value: Expr = UNKNOWN) -> Expr:
        """Defines a constant with the value of the node `right`, or with `value` if `right` is None."""
        raise NotImplementedError

    def on_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        if target.type in CONSTANT_NODES:
            return self.assign_constant(target, node, right)
        if target.type == "identifier" and not self.find(self.text(target)):
            self.declare(self.text(target))  # The name is already a variable on the right side, as in `a = a`.
        value = self.visit(right)
        self.assign_to(target, value, node)
        return value

    def on_operator_assignment(self, node: Node) -> Expr:
        target, operator_node, right = (node.child_by_field_name(name) for name in ("left", "operator", "right"))
        if target is None or operator_node is None:
            return self.last_value(node)
        if target.type in CONSTANT_NODES:
            return self.assign_constant(target, node, right)
        uses_before, operator = len(self.uses), self.text(operator_node)[:-1]
        if target.type == "identifier":
            local = self.find(self.text(target))
            before = local[0].current if local else NULL
        else:
            before = self.visit(target)
        uses_after_target = len(self.uses)
        assigned = self.walk_branches([(None, right)])
        if operator not in ("||", "&&"):
            assigned = self.call_operator(before, operator, operator_node, assigned)
        value = self.union((before, assigned)) if operator == "||" else assigned
        if target.type in FIELD_NODES:
            # `assign_to` records the use again, unless this assignment defines the variable.
            del self.uses[uses_before:uses_after_target]
        self.assign_to(target, value if target.type == "identifier" else assigned, node)
        return value

    def assign_to(self, target: Node, value: Expr, extent: Node | None = None, *, shadows: bool = False) -> None:
        """Assigns to a name, an attribute, an element or a pattern. With `shadows`, each name is a new variable."""
        self.within_depth(self._assign_to, target, value, extent or target, shadows)

    def _assign_to(self, target: Node, value: Expr, extent: Node, shadows: bool) -> None:
        kind, name = target.type, target.child_by_field_name("method")
        if kind in ("identifier", "hash_key_symbol"):
            local = None if shadows else self.find(self.text(target))
            self.assign(local[0] if local else self.declare(self.text(target)), value)
        elif kind in FIELD_NODES:
            self._assign_instance_variable(target, value, extent)
        elif kind in CONSTANT_NODES:
            self.assign_constant(target, extent, None, value)
        elif kind == "call" and name is not None:
            setter = f"{self.text(name)}="
            self.use("calls", self.send(self.visit_field(target, "receiver"), setter), name, name_text=setter)
        elif kind == "element_reference":
            self.call_operator(self.visit_all(children(target))[0], "[]=", child_of_type(target, "[") or target)
            self.add_to_container(target.children[0], value)
        elif kind in _PATTERN_NODES:
            self._destructure(children(target), value, shadows=shadows)
        else:
            self.visit(target)

    def _destructure(self, targets: list[Node], value: Expr, *, shadows: bool) -> None:
        """Assigns the items of a value to the targets of a multiple assignment."""
        after_splat = False
        for position, target in enumerate(targets):
            after_splat |= target.type in _SPLAT_NODES
            item = self.make(Op.ELEMENT, value) if after_splat else self.make(Op.ITEM, value, position)
            if target.type in _SPLAT_NODES:
                for inner in children(target):
                    self.assign_to(inner, self.builtin("Array", item), shadows=shadows)
            else:
                self.assign_to(target, item, shadows=shadows)

    def _assign_instance_variable(self, target: Node, value: Expr, extent: Node) -> None:
        name = self.text(target)
        member = self.member(self.scope.receiver, name)
        self.forget_tests(member)
        if not self.add_field_value(name, self._field_prefix(name), value, target, extent):
            self.use("references", member, target)

    def _field_prefix(self, name: str) -> str:
        """Returns the prefix of a field's key.

        A class variable has no prefix, because the class and its instances share the variable.
        """
        return "" if name.startswith("@@") else self.context.field_prefix

    def add_field_value(
        self, name: str, key_prefix: str, value: Expr, name_node: Node, extent: Node, flags: int = 0
    ) -> bool:
        """Adds a value to a field, and returns whether this call defined the field.

        `Flag.HIDDEN` marks an indirect write, such as one through `attr_writer`. Its value goes to a hidden member with
        the key `@name=`.
        """
        target_class = self.context.target_class
        if not target_class:
            return False
        key = key_prefix + name + ("=" if flags else "")
        field = self.fields.get((target_class, key))
        is_new = field is None
        if field is None:
            signature = self.first_line(extent)
            field = self.define(
                "field", name_node, extent, signature=signature, parent=target_class, name_text=name, flags=flags
            )
            self.fields[target_class, key], self.definitions[field].value = field, NULL
            self.add_member(target_class, key, self.reference(field))
            self.publish(key_prefix + name, self.reference(field))
        self.add_value(field, value)
        return is_new

    def add_to_container(self, container: Node, value: Expr) -> None:
        added = self.special("added_element", value)
        # This loop finds the variable inside the receiver. Each subscript on the way means one more level of container.
        for _ in range(_MAX_RECEIVER_DEPTH):
            if container.type == "element_reference":
                added = self.special("added_element", added)
            elif container.type not in ("parenthesized_statements", "operator_assignment", "binary"):
                break
            if container.named_child_count:
                container = container.named_child(0) or container
        name = self.text(container) if container.type in ("identifier", *FIELD_NODES) else ""
        if name.startswith("@"):
            self.add_field_value(name, self._field_prefix(name), added, container, container, Flag.HIDDEN)
        elif local := self.find(name):
            self.assign(local[0], self.special("extended_container", self.read(*local), added))
        elif name:
            # The receiver is a method, which most likely returns the instance variable of the same name.
            self.add_field_value(f"@{name}", self.context.field_prefix, added, container, container, Flag.HIDDEN)
