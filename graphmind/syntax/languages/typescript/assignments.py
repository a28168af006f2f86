"""Variables and assignments, including those by which JavaScript builds classes, objects and exports."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.languages.typescript import keys
from graphmind.syntax.languages.typescript.declarations import FUNCTIONS
from graphmind.syntax.languages.typescript.values import Values
from graphmind.syntax.scopes import Scope
from graphmind.syntax.visitor import child_of_type, children

_EXPANDED = re.compile(rb"(?<![\w$.])([\w$]+)\.[\w$]+\s*=[^=]")
# Calls that give back the function in their first argument, more or less.
_DECORATORS = re.compile(r"(?:[\w$]+\.)?(?:useCallback|useEvent\w*|memo|memoize|forwardRef|debounce|throttle|once)")
_GLOBAL_OBJECTS = ("window", "globalThis", "global", "self")

Place = tuple[int, str]
"""A definition that can be given members, and the prefix of their keys."""


class Assignments(Values):
    @cached_property
    def _expanded(self) -> set[str]:
        """The names that this file assigns a property of."""
        return set() if self.typed else {name.decode() for name in _EXPANDED.findall(self.source)}

    @cached_property
    def _paths(self) -> dict[Expr, int]:
        """The definitions that assignments such as `shapes.Circle = ...` have made."""
        return {}

    @cached_property
    def _aliases(self) -> dict[int, Expr]:
        """Top-level variables that are another name for something, as in `var proto = Wheel.prototype`."""
        return {}

    def imported(self, target: Node, node: Node) -> bool:
        """Declare the names of `target = require(...)`, if it is that."""
        raise NotImplementedError

    # Declarations.

    def on_lexical_declaration(self, node: Node) -> Expr:
        declarators = [each for each in node.named_children if each.type == "variable_declarator"]
        for position, each in enumerate(declarators):
            extent = self.extent(node) if position == 0 else each
            self._declarator(each, node.children[0].type, extent)
        return UNKNOWN

    on_variable_declaration = on_lexical_declaration

    def _declarator(self, node: Node, keyword: str, extent: Node) -> None:
        name, written = node.children[0], node.child_by_field_name("value")
        if written is not None and self.imported(name, written):
            return
        inner = self.unwrapped(written) if written is not None else None
        is_function = inner is not None and inner.type in FUNCTIONS and name.type == "identifier"
        declared = self.type_field(node, "type") or (UNKNOWN if is_function else self.stated(extent))
        if name.type != "identifier":
            value = self.visit_as(written, declared)
            self.store(name, declared or value, keyword, extent)
            return
        targets = []
        while inner is not None and inner.type == "assignment_expression":
            targets.append(inner.children[0])
            written = inner = inner.children[-1]
        if prototype := next((each for each in targets if self.text(each).endswith(".prototype")), None):
            self.assign_to(prototype, inner, node)
            self._variable(name, keyword, extent, declared, self.visit(prototype))
            return
        scope = self.function_scope() if keyword == "var" else self.scope
        if inner is not None and inner.type in FUNCTIONS:
            if written is not None and written.type == "satisfies_expression":
                declared = declared or self.annotation(written.children[-1])
            function = self.function(inner, name, extent, wanted=declared, declared=bool(declared), lead=node)
            self.name_definition(function, scope)
        elif inner is not None and inner.type == "class":
            self.name_definition(self.class_(inner, name, extent), scope)
        else:
            self._variable(name, keyword, extent, declared, written)
        for target in targets:
            self.assign_to(target, self.lookup(self.text(name)), node)

    def _variable(self, name: Node, keyword: str, extent: Node, declared: Expr, given: Node | Expr | None) -> None:
        text, scope = self.text(name), self.function_scope() if keyword == "var" else self.scope
        if scope.holder is not None:
            self._top_level_variable(name, scope, keyword, extent, declared, given)
            return
        definition = self._local_definition(name, extent, given) if isinstance(given, Node) else None
        value = self._initial(given, declared, definition)
        if definition is not None:
            self.definitions[definition].type, self.definitions[definition].value = declared, value
            self.name_definition(definition, scope)
            return
        variable = scope.variables.get(text) if keyword == "var" else None
        if variable is not None and given is None:
            return
        if self.typed and keyword != "const" and not declared and value > NULL:
            declared, value = self.loosened(value), NULL
        variable = variable or self.declare(text, declared, scope)
        variable.named = False
        if given is not None:
            self.assign(variable, value)
        if keyword == "const" and given is not None:
            self.constants.add(variable)

    def _local_definition(self, name: Node, extent: Node, given: Node) -> int | None:
        """A local variable needs a definition if it is a wrapped function, or an object that is filled later."""
        if given.type == "call_expression" and _DECORATORS.fullmatch(self.text(given.children[0])[:60]):
            return self.define("function", name, extent, signature=self.first_line(extent), doc=self.doc(extent))
        if self.text(name) in self._expanded and self._is_object(given):
            return self.define("variable", name, extent, flags=Flag.HIDDEN)
        return None

    def _is_object(self, node: Node) -> bool:
        node = node.children[-1] if node.type == "binary_expression" else node
        return node.type == "object" or self.source.startswith(b"Object.create(", node.start_byte)

    def _initial(self, given: Node | Expr | None, declared: Expr, definition: int | None) -> Expr:
        if not isinstance(given, Node):
            return NULL if given is None else given
        if definition is None:
            return self.visit_as(given, declared)
        self.push().owner = definition
        value = self.visit_as(given, declared)
        self.pop()
        # A function's value is its result.
        return self.call(value) if self.definitions[definition].kind == "function" else value

    def _top_level_variable(
        self, name: Node, scope: Scope, keyword: str, extent: Node, declared: Expr, given: Node | Expr | None
    ) -> None:
        assert scope.holder is not None
        variable = self.declared.get((scope.holder, self.text(name)))
        if variable is None:
            kind, flags = ("constant", keys.CONSTANT) if keyword == "const" else ("variable", 0)
            signature = self.first_line(extent).removeprefix("export ")
            variable = self.define(
                kind, name, extent, signature=signature, doc=self.doc(extent), flags=flags, parent=scope.holder
            )
            self.definitions[variable].type, self.definitions[variable].value = declared, NULL
            self.name_definition(variable, scope)
        value = self._initial(given, declared, variable)
        if keyword == "const" and isinstance(given, Node) and given.type == "string":
            value = self.literal_value(given)
        if self.definitions[variable].kind in ("constant", "variable") and not declared:
            self.give(variable, value)
            if not self.typed and self.op(value) in (Op.MEMBER, Op.NAME, Op.SPECIAL) and self.place(value):
                self._aliases[variable] = value

    def store(self, target: Node, value: Expr, keyword: str = "", extent: Node | None = None) -> None:
        self.within_depth(self._store, target, value, keyword, extent or target)

    def _store(self, target: Node, value: Expr, keyword: str, extent: Node) -> None:
        kind = target.type
        if kind in ("identifier", "shorthand_property_identifier_pattern") and keyword:
            self._variable(target, keyword, extent, UNKNOWN, value)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.store(target.children[0], self.defaulted(value, target.children[-1]), keyword, extent)
        elif kind == "object_pattern":
            for part in children(target):
                self._store_property(part, value, keyword, extent)
        elif kind == "array_pattern":
            position = 0
            for part in target.children:
                position += part.type == ","
                if part.type == "rest_pattern":
                    self.store(part.children[-1], self.builtin("Array", self.make(Op.ELEMENT, value)), keyword, extent)
                elif part.is_named and not part.is_extra:
                    self.store(part, self.make(Op.ITEM, value, position), keyword, extent)
        else:
            self.assign_to(target, value, extent)

    def _store_property(self, part: Node, whole: Expr, keyword: str, extent: Node) -> None:
        if part.type == "rest_pattern":
            self.store(part.children[-1], whole, keyword, extent)
            return
        name = part.children[0] if part.child_count else part
        if name.type == "computed_property_name":
            self.visit(name)
        value = self.use("references", self.member(whole, self.key(name)), name, called=self.key(name))
        self.store(part.children[-1] if part.type == "pair_pattern" else part, value, keyword, extent)

    # Assignments.

    def on_assignment_expression(self, node: Node) -> Expr:
        target, given = node.children[0], node.children[-1]
        if target.type in ("using", "await"):
            if (name := node.child_by_field_name("left")) is not None:
                self.store(name, self.visit(given), "const", node)
            return UNKNOWN
        if target.type in ("object_pattern", "array_pattern"):
            value = self.visit(given)
            self.store(target, value)
            return value
        return self.assign_to(target, given, self.extent(node))

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        target, given = node.children[0], node.children[-1]
        if child_of_type(node, "??=", "||=", "&&=") is None:
            return self.visit_all([target, given])[0]
        before = self.visit(target)
        value = self.union((before, self.visit_as(given, before)))
        return self.assign_to(target, value, node)

    def assign_to(self, target: Node, given: Node | Expr | None, extent: Node) -> Expr:
        """Assign a value, or an expression that is not walked yet since it may be a definition."""
        target = self.unwrapped(target)
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            return self._assign_name(target, given, extent)
        if target.type != "member_expression":
            return self._initial(given, self.visit(target), None)
        count = len(self.uses)
        member = self.attribute(target, "references")
        self.forget_tests(member)
        name = target.children[-1]
        if self.op(member) == Op.SPECIAL:
            return self.export_whole(name, given, extent)
        if self.op(member) != Op.MEMBER:
            return self._initial(given, UNKNOWN, None)
        _, owner, key = self.table[member]
        if key == "prototype":
            return self._assign_prototype(member, given)
        defined, recorded = len(self.definitions), len(self.uses)
        value = self.assign_member(owner, name, given, extent)
        if recorded > count and any(
            (outline.line, outline.col) == self.position(name) for outline in self.outlines[defined : defined + 1]
        ):
            del self.uses[recorded - 1]
        return value

    def _assign_name(self, target: Node, given: Node | Expr | None, extent: Node) -> Expr:
        name = self.text(target)
        found, top = self.find(name), self.top_level(self.scope.home, name)
        if found is None and name == "exports":
            return self._initial(given, UNKNOWN, None)
        declared = found[0].declared if found else self.definitions[top].type if top is not None else UNKNOWN
        if found is None:
            self.mention(target)
        if isinstance(given, Node) and given.type in FUNCTIONS and not self.typed and not declared:
            value = self.reference(self.function(given, target, extent, lead=extent))
        else:
            value = self._initial(given, declared, None)
        if found:
            self.assign(found[0], value)
        elif top is None:
            if self.op(value) == Op.DEFINITION and (self.scope.home, name) not in self.declared:
                self.publish(keys.SCRIPT + name, value)
        elif self.definitions[top].kind == "variable":
            if not declared and not (self.typed and self.definitions[top].value != NULL):
                self.give(top, value)
        elif self.op(value) == Op.DEFINITION:
            self.add_member(self.definitions[top].parent, name, value)
        return value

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
        if found in self._aliases:
            alias = self._aliases.pop(found)  # While it is followed, so that a cycle ends.
            place, self._aliases[found] = self.place(alias), alias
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
            value = self._initial(given, member if field.type else UNKNOWN, None)
            if not field.type:
                self.give(existing, value)
            return value
        on_instance = self.op(owner) == Op.SELF
        in_place = self.frames.get(holder) is self.scope.frame or holder == 0
        if (
            (self.typed and holder and definition.kind not in FUNCTION_KINDS)
            or (prefix + key in definition.members and not in_place)
            or not (in_place or makes or on_instance)
        ):
            return self._initial(given, member, None)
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
            given = self._initial(given, declared, None) if inner is None or inner.type != "object" else given
            if alias and isinstance(given, int) and not declared and self._renames(given, holder):
                return given, None
        kind, signature = "field" if holder else "variable", self.first_line(extent)
        made = self.define(kind, name, extent, signature=signature, doc=self.doc(extent), parent=holder, called=key)
        value = self._initial(given, declared, made if alias else None)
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
        is_object = isinstance(given, Node) and self._is_object(given)
        shared = self.op(root) == Op.NAME and (makes or is_object or (is_global and key[:2] != "on"))
        if self.typed or not (shared or (on_prototype and makes)):
            return self._initial(given, self.member(owner, key), None)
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

    def _assign_prototype(self, prototype: Expr, given: Node | Expr | None) -> Expr:
        place = self.place(prototype)
        if isinstance(given, Node) and given.type == "object":
            self.assign_all(prototype, given)
        elif place is None or not isinstance(given, Node):
            self._initial(given, UNKNOWN, None)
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
