"""Defines the members that JavaScript adds by assignment to prototypes, instances, functions and `exports`.

The container is the definition that receives a member. Definition 0 is the file itself.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import FUNCTIONS
from graphmind.languages.typescript.syntax.expressions import ExpressionWalker
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_GLOBAL_OBJECTS = ("window", "globalThis", "global", "self")

_FUNCTIONS_AND_CLASSES = FUNCTIONS | {"class", "method_definition"}


class MemberTarget(NamedTuple):
    """Names the definition that receives assigned members, and the prefix of their keys, such as `keys.STATIC`."""

    container: int
    key_prefix: str


class PrototypeWalker(ExpressionWalker):
    @cached_property
    def _assigned_definitions(self) -> dict[Expr, int]:
        """Maps a member expression, such as `shapes.Circle`, to the definition made by `shapes.Circle = ...`."""
        return {}

    @cached_property
    def aliases(self) -> dict[int, Expr]:
        """Maps each top-level variable that is an alias, as in `var proto = Wheel.prototype`, to its target."""
        return {}

    def is_object_literal(self, node: Node) -> bool:
        """Returns whether a node creates a plain object, as `{}`, `existing || {}` and `Object.create(...)` do."""
        node = node.children[-1] if node.type == "binary_expression" else node
        return node.type == "object" or self.source.startswith(b"Object.create(", node.start_byte)

    def initializer_value(self, right_side: Node | Expr | None, declared: Expr, definition: int | None) -> Expr:
        """Returns the value of an initializer, and walks the initializer first if it is still a node.

        `declared` is the annotated type. If `definition` is given, the uses in the initializer are attributed to that
        definition.
        """
        if not isinstance(right_side, Node):
            return NULL if right_side is None else right_side
        if definition is None:
            return self.visit_expecting(right_side, declared)
        self.push().owner = definition
        value = self.visit_expecting(right_side, declared)
        self.pop()
        # The `value` of a function's definition is what the function returns.
        return self.call(value) if self.definitions[definition].kind == "function" else value

    def member_target(self, owner: Expr) -> MemberTarget | None:
        """Returns the definition that receives `name` in `owner.name = value`, or None if it is not in this file."""
        op, *operands = self.table[owner]
        definition: int | None = None
        if op == Op.SELF:
            return MemberTarget(operands[0], "")
        if op == Op.TYPE and (inner := self.table[operands[0]])[0] == Op.SELF:
            return MemberTarget(inner[1], keys.STATIC)
        if op == Op.SPECIAL and operands[0] == "require" and operands[1] == (self.reference(0),):
            return MemberTarget(0, keys.EXPORT)
        if op == Op.MEMBER and operands[1] == "prototype":
            outer = self.member_target(operands[0])
            if outer and self.definitions[outer.container].kind in CLASS_KINDS:
                return MemberTarget(outer.container, "")
            return None
        if op == Op.MEMBER:
            definition = self._assigned_definitions.get(owner)
        elif op == Op.DEFINITION:
            definition = operands[0]
        elif op == Op.NAME:
            definition = self.find_top_level(*operands)
        if definition in self.aliases:
            alias = self.aliases.pop(definition)  # Removing the alias while following it ends any cycle.
            target, self.aliases[definition] = self.member_target(alias), alias
            return target
        return None if definition is None else MemberTarget(definition, keys.STATIC)

    def assign_member(self, owner: Expr, name: Node, right_side: Node | Expr | None, extent: Node) -> Expr:
        """Walks `owner.name = right_side`, defines the member if it is new, and returns the value."""
        key, target = self.key_text(name), self.member_target(owner)
        member = self.member(owner, key)
        is_function_or_class = isinstance(right_side, Node) and self.unwrap(right_side).type in _FUNCTIONS_AND_CLASSES
        if target is None:
            return self._assign_foreign_member(
                owner, name, right_side, extent, is_function_or_class=is_function_or_class
            )
        container, prefix = target
        definition, existing = self.definitions[container], self.member_definitions.get((container, prefix + key))
        if existing is not None and self.definitions[existing].kind in ("field", "variable"):
            field = self.definitions[existing]
            value = self.initializer_value(right_side, member if field.type else UNKNOWN, None)
            if not field.type:
                self.add_value(existing, value)
            return value
        on_instance = self.op(owner) == Op.SELF
        in_same_frame = self.frames.get(container) is self.scope.frame or container == 0
        # In TypeScript, a class or an object already declares all of its members.
        has_fixed_members = self.is_typescript and container != 0 and definition.kind not in FUNCTION_KINDS
        # Outside the function that defines the container, an assignment defines a member only if the member is new, and
        # is a function, a class or a field of `this`.
        is_new = prefix + key not in definition.members
        may_define = in_same_frame or (is_new and (is_function_or_class or on_instance))
        if has_fixed_members or not may_define:
            return self.initializer_value(right_side, member, None)
        if definition.kind not in FUNCTION_KINDS | CLASS_KINDS:
            definition.flags |= keys.HAS_ASSIGNED_MEMBERS
        receiver = self.make(Op.SELF, container) if not prefix else owner
        value, new_member = self._define_assigned_member(
            name, right_side, extent, container, receiver, may_be_alias=not on_instance
        )
        if new_member is not None:
            self.member_definitions.setdefault((container, prefix + key), new_member)
            self._assigned_definitions[member], self.frames[new_member] = new_member, self.scope.frame
        if new_member is not None or value != NULL:
            self.add_member(container, prefix + key, value if new_member is None else self.reference(new_member))
        return value

    def _define_assigned_member(
        self,
        name: Node,
        right_side: Node | Expr | None,
        extent: Node,
        container: int,
        receiver: Expr,
        *,
        may_be_alias: bool,
    ) -> tuple[Expr, int | None]:
        """Defines an assigned member, and returns the member's value and its definition.

        The definition is None if the member is only an alias of another name, as in `exports.add = add`.
        """
        key = self.key_text(name)
        inner = self.unwrap(right_side) if isinstance(right_side, Node) else None
        if inner is not None and inner.type == "class":
            new_member = self.define_class(inner, name, extent, parent=container, name_text=key)
            return self.reference(new_member), new_member
        if inner is not None and (inner.type in FUNCTIONS or inner.type == "method_definition"):
            if child_of_type(inner, "get", "set"):
                kind = "property"
            elif container:
                kind = "method"
            else:
                kind = "function"
            new_member = self.define_function(
                inner,
                name,
                extent,
                kind=kind,
                parent=container,
                name_text=key,
                receiver=receiver,
                signature_start=extent,
            )
            return self.reference(new_member), new_member
        declared = self.jsdoc_type(extent)
        if inner is None or inner.type in ("identifier", "member_expression", "assignment_expression") or not container:
            if inner is None or inner.type != "object":
                right_side = self.initializer_value(right_side, declared, None)
            if may_be_alias and isinstance(right_side, int) and not declared and self._is_alias(right_side, container):
                return right_side, None
        kind, signature = "field" if container else "variable", self.first_line(extent)
        new_member = self.define(
            kind, name, extent, signature=signature, doc=self.doc_comment(extent), parent=container, name_text=key
        )
        value = self.initializer_value(right_side, declared, new_member if may_be_alias else None)
        self.definitions[new_member].type, self.definitions[new_member].value = declared, value
        return value, new_member

    def _is_alias(self, value: Expr, container: int) -> bool:
        """Returns whether a value only refers to something that is defined elsewhere."""
        op, *operands = self.table[value]
        if op == Op.SPECIAL:
            return operands[0] in ("require", "import")
        return op in (Op.DEFINITION, Op.NAME, Op.MEMBER) or (op == Op.NULL and container == 0)

    def _assign_foreign_member(
        self, owner: Expr, name: Node, right_side: Node | Expr | None, extent: Node, *, is_function_or_class: bool
    ) -> Expr:
        """Assigns a member to an object that another file defines, and makes the member visible to all files."""
        key, root = self.key_text(name), owner
        while self.op(root) == Op.MEMBER:
            root = self.table[root][1]
        on_prototype = self.op(owner) == Op.MEMBER and self.table[owner][2] == "prototype"
        is_global = self.op(owner) == Op.NAME and self.table[owner][2] in _GLOBAL_OBJECTS
        is_object = isinstance(right_side, Node) and self.is_object_literal(right_side)
        is_global_variable = is_global and not key.startswith("on")  # `window.onload` is an event handler.
        is_shared = self.op(root) == Op.NAME and (is_function_or_class or is_object or is_global_variable)
        if self.is_typescript or not (is_shared or (on_prototype and is_function_or_class)):
            return self.initializer_value(right_side, self.member(owner, key), None)
        receiver = self.special("base_instance", self.table[owner][1]) if on_prototype else owner
        value, new_member = self._define_assigned_member(
            name, right_side, extent, self.scope.owner, receiver, may_be_alias=True
        )
        if new_member is not None:
            self._assigned_definitions[self.member(owner, key)], self.frames[new_member] = new_member, self.scope.frame
            if not is_global:
                self._label_with_owner(new_member, extent, name)
        member = value if new_member is None else self.reference(new_member)
        if is_global:
            self.publish(keys.GLOBAL + key, member)
        else:
            self.publish(keys.EXTENSION + key, self.special("foreign_member", receiver, member))
        return value

    def _label_with_owner(self, new_member: int, extent: Node, name: Node) -> None:
        """Qualifies a member name with its owner, such as `Wheel.spin` for `Wheel.prototype.spin = ...`."""
        path = self.source[extent.start_byte : name.end_byte][-200:].decode(errors="ignore")
        if path.replace(".", "").replace("$", "").isidentifier():
            self.outlines[new_member].label = path.replace(".prototype.", ".")
        if self.definitions[new_member].kind == "function":
            self.definitions[new_member].kind = self.outlines[new_member].kind = "method"

    def assign_prototype(self, prototype: Expr, right_side: Node | Expr | None) -> Expr:
        """Walks `Class.prototype = right_side`, which gives the class either its members or a base class."""
        target = self.member_target(prototype)
        if isinstance(right_side, Node) and right_side.type == "object":
            self.assign_properties(prototype, right_side)
        elif target is None or not isinstance(right_side, Node):
            self.initializer_value(right_side, UNKNOWN, None)
        else:
            self.push().owner = target.container
            self.definitions[target.container].bases.append(self.base_class_of(right_side))
            self.pop()
        return prototype

    def base_class_of(self, node: Node) -> Expr:
        """Returns the base class in `Base`, `Base.prototype`, `new Base()` or `Object.create(Base.prototype)`."""
        if node.type == "call_expression" and self.text(node.children[0]) == "Object.create":
            self.visit_use(node.children[0], "calls")
            node, *others = children(node.children[-1]) or [node.children[-1]]
            self.visit_all(others)
        if node.type == "member_expression" and self.text(node.children[-1]) == "prototype":
            node = node.children[0]
        elif node.type == "new_expression":
            self.visit_field(node, "arguments")
            node = node.child_by_field_name("constructor") or node
        return self.special("base_instance", self.visit_use(node, "extends"))

    def assign_properties(self, owner: Expr, literal: Node) -> None:
        """Makes each property of an object literal a member of `owner`."""
        for part in children(literal):
            if part.type == "pair":
                if self.key_text(part.children[0]) != "constructor":
                    self.assign_member(owner, part.children[0], part.children[-1], part)
            elif part.type == "method_definition" and (name := part.child_by_field_name("name")):
                self.assign_member(owner, name, part, part)
            elif part.type == "shorthand_property_identifier":
                self.assign_member(owner, part, self.visit(part), part)
            else:
                self.visit(part)

    def assign_module_exports(self, name: Node, right_side: Node | Expr | None, extent: Node) -> Expr:
        """Walks `module.exports = right_side` or `export = right_side`, and returns the value."""
        raise NotImplementedError
