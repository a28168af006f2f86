"""Members that JavaScript adds by assignment: to prototypes, instances, functions, objects and `exports`."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.declarations import FUNCTIONS
from graphmind.languages.typescript.syntax.values import Values
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_GLOBAL_OBJECTS = ("window", "globalThis", "global", "self")

Place = tuple[int, str]
"""A definition that can be given members, and the prefix of their keys."""


class Prototypes(Values):
    @cached_property
    def _paths(self) -> dict[Expr, int]:
        """The definitions that assignments such as `shapes.Circle = ...` have made."""
        return {}

    @cached_property
    def aliases(self) -> dict[int, Expr]:
        """Top-level variables that are another name for something, as in `var proto = Wheel.prototype`."""
        return {}

    def is_object_literal(self, node: Node) -> bool:
        node = node.children[-1] if node.type == "binary_expression" else node
        return node.type == "object" or self.source.startswith(b"Object.create(", node.start_byte)

    def initial(self, given: Node | Expr | None, declared: Expr, definition: int | None) -> Expr:
        if not isinstance(given, Node):
            return NULL if given is None else given
        if definition is None:
            return self.visit_as(given, declared)
        self.push().owner = definition
        value = self.visit_as(given, declared)
        self.pop()
        # A function's value is its result.
        return self.call(value) if self.definitions[definition].kind == "function" else value

    def place(self, owner: Expr) -> Place | None:
        """Where the members go that are assigned to a value."""
        op, *operands = self.table[owner]
        found: int | None = None
        if op == Op.SELF:
            return operands[0], ""
        if op == Op.TYPE and (inner := self.table[operands[0]])[0] == Op.SELF:
            return inner[1], keys.STATIC
        if op == Op.SPECIAL and operands[0] == "required" and operands[1] == (self.reference(0),):
            return 0, keys.EXPORT
        if op == Op.MEMBER and operands[1] == "prototype":
            outer = self.place(operands[0])
            return (outer[0], "") if outer and self.definitions[outer[0]].kind in CLASS_KINDS else None
        if op == Op.MEMBER:
            found = self._paths.get(owner)
        elif op == Op.DEFINITION:
            found = operands[0]
        elif op == Op.NAME:
            found = self.top_level(*operands)
        if found in self.aliases:
            alias = self.aliases.pop(found)  # While it is followed, so that a cycle ends.
            place, self.aliases[found] = self.place(alias), alias
            return place
        return None if found is None else (found, keys.STATIC)

    def assign_member(self, owner: Expr, name: Node, given: Node | Expr | None, extent: Node) -> Expr:
        key, place = self.key(name), self.place(owner)
        member = self.member(owner, key)
        makes = isinstance(given, Node) and self.unwrapped(given).type in (*FUNCTIONS, "class", "method_definition")
        if place is None:
            return self._extend(owner, name, given, extent, makes=makes)
        holder, prefix = place
        definition, existing = self.definitions[holder], self.declared.get((holder, prefix + key))
        if existing is not None and self.definitions[existing].kind in ("field", "variable"):
            field = self.definitions[existing]
            value = self.initial(given, member if field.type else UNKNOWN, None)
            if not field.type:
                self.add_value(existing, value)
            return value
        on_instance = self.op(owner) == Op.SELF
        in_place = self.frames.get(holder) is self.scope.frame or holder == 0
        if (
            (self.typed and holder and definition.kind not in FUNCTION_KINDS)
            or (prefix + key in definition.members and not in_place)
            or not (in_place or makes or on_instance)
        ):
            return self.initial(given, member, None)
        if definition.kind not in FUNCTION_KINDS | CLASS_KINDS:
            definition.flags |= keys.EXPANDED
        receiver = self.make(Op.SELF, holder) if not prefix else owner
        value, made = self._member_value(name, given, extent, holder, receiver, alias=not on_instance)
        if made is not None:
            self.declared.setdefault((holder, prefix + key), made)
            self._paths[member], self.frames[made] = made, self.scope.frame
        if made is not None or value != NULL:
            self.add_member(holder, prefix + key, value if made is None else self.reference(made))
        return value

    def _member_value(
        self, name: Node, given: Node | Expr | None, extent: Node, holder: int, receiver: Expr, *, alias: bool
    ) -> tuple[Expr, int | None]:
        """The value that is assigned to a new member, and its definition unless it only renames another."""
        key, inner = self.key(name), self.unwrapped(given) if isinstance(given, Node) else None
        if inner is not None and inner.type == "class":
            made = self.class_(inner, name, extent, parent=holder, called=key)
            return self.reference(made), made
        if inner is not None and (inner.type in FUNCTIONS or inner.type == "method_definition"):
            kind = "property" if child_of_type(inner, "get", "set") else "method" if holder else "function"
            made = self.function(
                inner, name, extent, kind=kind, parent=holder, called=key, receiver=receiver, lead=extent
            )
            return self.reference(made), made
        declared = self.stated(extent)
        if inner is None or inner.type in ("identifier", "member_expression", "assignment_expression") or not holder:
            given = self.initial(given, declared, None) if inner is None or inner.type != "object" else given
            if alias and isinstance(given, int) and not declared and self._renames(given, holder):
                return given, None
        kind, signature = "field" if holder else "variable", self.first_line(extent)
        made = self.define(kind, name, extent, signature=signature, doc=self.doc(extent), parent=holder, called=key)
        value = self.initial(given, declared, made if alias else None)
        self.definitions[made].type, self.definitions[made].value = declared, value
        return value, made

    def _renames(self, value: Expr, holder: int) -> bool:
        op, *operands = self.table[value]
        if op == Op.SPECIAL:
            return operands[0] in ("required", "import")
        return op in (Op.DEFINITION, Op.NAME, Op.MEMBER) or (op == Op.NULL and holder == 0)

    def _extend(self, owner: Expr, name: Node, given: Node | Expr | None, extent: Node, *, makes: bool) -> Expr:
        """Assign a member to something that another file defines."""
        key, root = self.key(name), owner
        while self.op(root) == Op.MEMBER:
            root = self.table[root][1]
        on_prototype = self.op(owner) == Op.MEMBER and self.table[owner][2] == "prototype"
        is_global = self.op(owner) == Op.NAME and self.table[owner][2] in _GLOBAL_OBJECTS
        is_object = isinstance(given, Node) and self.is_object_literal(given)
        shared = self.op(root) == Op.NAME and (makes or is_object or (is_global and key[:2] != "on"))
        if self.typed or not (shared or (on_prototype and makes)):
            return self.initial(given, self.member(owner, key), None)
        receiver = self.special("base", self.table[owner][1]) if on_prototype else owner
        value, made = self._member_value(name, given, extent, self.scope.owner, receiver, alias=True)
        if made is not None:
            self._paths[self.member(owner, key)], self.frames[made] = made, self.scope.frame
            if not is_global:
                self._label(made, extent, name)
        member = value if made is None else self.reference(made)
        if is_global:
            self.publish(keys.GLOBAL + key, member)
        else:
            self.publish(keys.EXTENSION + key, self.special("extension", receiver, member))
        return value

    def _label(self, made: int, extent: Node, name: Node) -> None:
        """Name a member after the owner that is written before it."""
        path = self.source[extent.start_byte : name.end_byte][-200:].decode(errors="ignore")
        if path.replace(".", "").replace("$", "").isidentifier():
            self.outlines[made].label = path.replace(".prototype.", ".")
        if self.definitions[made].kind == "function":
            self.definitions[made].kind = self.outlines[made].kind = "method"

    def assign_prototype(self, prototype: Expr, given: Node | Expr | None) -> Expr:
        place = self.place(prototype)
        if isinstance(given, Node) and given.type == "object":
            self.assign_all(prototype, given)
        elif place is None or not isinstance(given, Node):
            self.initial(given, UNKNOWN, None)
        else:
            self.push().owner = place[0]
            self.definitions[place[0]].bases.append(self.inherited_from(given))
            self.pop()
        return prototype

    def inherited_from(self, node: Node) -> Expr:
        """The base in `Base`, `Base.prototype`, `new Base()` or `Object.create(Base.prototype)`."""
        if node.type == "call_expression" and self.text(node.children[0]) == "Object.create":
            self.named(node.children[0], "calls")
            node, *others = children(node.children[-1]) or [node.children[-1]]
            self.visit_all(others)
        if node.type == "member_expression" and self.text(node.children[-1]) == "prototype":
            node = node.children[0]
        elif node.type == "new_expression":
            self.field(node, "arguments")
            node = node.child_by_field_name("constructor") or node
        return self.special("base", self.named(node, "extends"))

    def assign_all(self, owner: Expr, literal: Node) -> None:
        """Assign each property of an object literal to a value."""
        for part in children(literal):
            if part.type == "pair":
                if self.key(part.children[0]) != "constructor":
                    self.assign_member(owner, part.children[0], part.children[-1], part)
            elif part.type == "method_definition" and (name := part.child_by_field_name("name")):
                self.assign_member(owner, name, part, part)
            elif part.type == "shorthand_property_identifier":
                self.assign_member(owner, part, self.visit(part), part)
            else:
                self.visit(part)

    def export_whole(self, name: Node, given: Node | Expr | None, extent: Node) -> Expr:
        raise NotImplementedError
