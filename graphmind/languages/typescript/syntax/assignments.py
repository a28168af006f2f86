"""Walks variable declarations and assignments, including destructuring patterns."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import FUNCTIONS
from graphmind.languages.typescript.syntax.prototypes import PrototypeWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Scope
from graphmind.syntax.visitor import child_of_type, children

_PROPERTY_ASSIGNMENT = re.compile(rb"(?<![\w$.])([\w$]+)\.[\w$]+\s*=[^=]")
# Each of these functions returns a wrapper that behaves like the function in its first argument.
_FUNCTION_WRAPPERS = re.compile(
    r"(?:[\w$]+\.)?(?:useCallback|useEvent\w*|memo|memoize|forwardRef|debounce|throttle|once)"
)


class AssignmentWalker(PrototypeWalker):
    @cached_property
    def _names_with_assigned_properties(self) -> set[str]:
        """Returns each name that appears as `name.property = ...` in a JavaScript file."""
        return set() if self.is_typescript else {name.decode() for name in _PROPERTY_ASSIGNMENT.findall(self.source)}

    def declare_required(self, target: Node, node: Node) -> bool:
        """Declares the names in `target = require(...)` as imports, and returns whether it had that form."""
        raise NotImplementedError

    # Declarations.

    def on_lexical_declaration(self, node: Node) -> Expr:
        declarators = [declarator for declarator in node.named_children if declarator.type == "variable_declarator"]
        for position, declarator in enumerate(declarators):
            extent = self.extent(node) if position == 0 else declarator
            self._walk_declarator(declarator, node.children[0].type, extent)
        return UNKNOWN

    on_variable_declaration = on_lexical_declaration

    def _walk_declarator(self, node: Node, keyword: str, extent: Node) -> None:
        name, initializer = node.children[0], node.child_by_field_name("value")
        if initializer is not None and self.declare_required(name, initializer):
            return
        inner = self.unwrap(initializer) if initializer is not None else None
        is_function = inner is not None and inner.type in FUNCTIONS and name.type == "identifier"
        declared = self.field_annotation(node, "type") or (UNKNOWN if is_function else self.jsdoc_type(extent))
        if name.type != "identifier":
            value = self.visit_expecting(initializer, declared)
            self.store(name, declared or value, keyword, extent)
            return
        # In `var name = other = value`, `targets` collects `other`, and `inner` ends up as `value`.
        targets = []
        while inner is not None and inner.type == "assignment_expression":
            targets.append(inner.children[0])
            initializer = inner = inner.children[-1]
        if prototype := next((target for target in targets if self.text(target).endswith(".prototype")), None):
            self.assign_to(prototype, inner, node)
            self._declare_variable(name, keyword, extent, declared, self.visit(prototype))
            return
        scope = self.function_scope() if keyword == "var" else self.scope
        if inner is not None and inner.type in FUNCTIONS:
            if initializer is not None and initializer.type == "satisfies_expression":
                declared = declared or self.annotation(initializer.children[-1])
            function = self.define_function(
                inner, name, extent, expected=declared, is_annotated=bool(declared), signature_start=node
            )
            self.bind_definition(function, scope)
        elif inner is not None and inner.type == "class":
            self.bind_definition(self.define_class(inner, name, extent), scope)
        else:
            self._declare_variable(name, keyword, extent, declared, initializer)
        for target in targets:
            self.assign_to(target, self.lookup(self.text(name)), node)

    def _declare_variable(
        self, name: Node, keyword: str, extent: Node, declared: Expr, right_side: Node | Expr | None
    ) -> None:
        """Declares a variable.

        `extent` is the whole declaration, and `declared` is the annotated type. `right_side` is the initializer, either
        as a node or as the value of a node that has been walked.
        """
        text = self.text(name)
        scope = self.function_scope() if keyword == "var" else self.scope
        if scope.container is not None:
            self._declare_top_level_variable(name, scope, keyword, extent, declared, right_side)
            return
        definition = self._define_local(name, extent, right_side) if isinstance(right_side, Node) else None
        value = self.initializer_value(right_side, declared, definition)
        if definition is not None:
            self.definitions[definition].type, self.definitions[definition].value = declared, value
            self.bind_definition(definition, scope)
            return
        variable = scope.variables.get(text) if keyword == "var" else None
        if variable is not None and right_side is None:
            return
        if self.is_typescript and keyword != "const" and not declared and value > NULL:
            # TypeScript fixes the type of a mutable variable to the widened type of its initializer.
            declared, value = self.widen(value), NULL
        variable = variable or self.declare(text, declared, scope)
        variable.is_definition = False
        if right_side is not None:
            self.assign(variable, value)
        if keyword == "const" and right_side is not None:
            self.constants.add(variable)

    def _define_local(self, name: Node, extent: Node, right_side: Node) -> int | None:
        """Makes a definition for a local variable, and returns its position, or None if the variable needs none.

        A variable needs a definition if it holds a wrapped function, as in `const save = useCallback(...)`, or an
        object that is given properties later.
        """
        if right_side.type == "call_expression" and _FUNCTION_WRAPPERS.fullmatch(
            self.text(right_side.children[0])[:60]
        ):
            return self.define(
                "function", name, extent, signature=self.first_line(extent), doc=self.doc_comment(extent)
            )
        if self.text(name) in self._names_with_assigned_properties and self.is_object_literal(right_side):
            return self.define("variable", name, extent, flags=Flag.HIDDEN)
        return None

    def _declare_top_level_variable(
        self, name: Node, scope: Scope, keyword: str, extent: Node, declared: Expr, right_side: Node | Expr | None
    ) -> None:
        assert scope.container is not None
        variable = self.member_definitions.get((scope.container, self.text(name)))
        if variable is None:
            kind = "constant" if keyword == "const" else "variable"
            signature = self.first_line(extent).removeprefix("export ")
            variable = self.define(
                kind, name, extent, signature=signature, doc=self.doc_comment(extent), parent=scope.container
            )
            self.definitions[variable].type, self.definitions[variable].value = declared, NULL
            self.bind_definition(variable, scope)
        value = self.initializer_value(right_side, declared, variable)
        if keyword == "const" and isinstance(right_side, Node) and right_side.type == "string":
            value = self.literal_value(right_side)
        if self.definitions[variable].kind in ("constant", "variable") and not declared:
            self.add_value(variable, value)
            may_be_alias = not self.is_typescript and self.op(value) in (Op.MEMBER, Op.NAME, Op.SPECIAL)
            if may_be_alias and self.member_target(value):
                self.aliases[variable] = value

    def store(self, target: Node, value: Expr, keyword: str = "", extent: Node | None = None) -> None:
        self.within_depth(self._store, target, value, keyword, extent or target)

    def _store(self, target: Node, value: Expr, keyword: str, extent: Node) -> None:
        kind = target.type
        if kind in ("identifier", "shorthand_property_identifier_pattern") and keyword:
            self._declare_variable(target, keyword, extent, UNKNOWN, value)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.store(target.children[0], self.apply_default(value, target.children[-1]), keyword, extent)
        elif kind == "object_pattern":
            for part in children(target):
                self._store_property(part, value, keyword, extent)
        elif kind == "array_pattern":
            position = 0
            for part in target.children:
                if part.type == ",":
                    position += 1
                elif part.type == "rest_pattern":
                    self.store(part.children[-1], self.builtin("Array", self.make(Op.ELEMENT, value)), keyword, extent)
                elif part.is_named and not part.is_extra:
                    self.store(part, self.make(Op.ITEM, value, position), keyword, extent)
        else:
            self.assign_to(target, value, extent)

    def _store_property(self, part: Node, owner: Expr, keyword: str, extent: Node) -> None:
        if part.type == "rest_pattern":
            self.store(part.children[-1], owner, keyword, extent)
            return
        name = part.children[0] if part.child_count else part
        if name.type == "computed_property_name":
            self.visit(name)
        value = self.use("references", self.member(owner, self.key_text(name)), name, name_text=self.key_text(name))
        self.store(part.children[-1] if part.type == "pair_pattern" else part, value, keyword, extent)

    # Assignments.

    def on_assignment_expression(self, node: Node) -> Expr:
        target, right_side = node.children[0], node.children[-1]
        if target.type in ("using", "await"):  # The grammar parses a `using` declaration as an assignment.
            if (name := node.child_by_field_name("left")) is not None:
                self.store(name, self.visit(right_side), "const", node)
            return UNKNOWN
        if target.type in ("object_pattern", "array_pattern"):
            value = self.visit(right_side)
            self.store(target, value)
            return value
        return self.assign_to(target, right_side, self.extent(node))

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        target, right_side = node.children[0], node.children[-1]
        if child_of_type(node, "??=", "||=", "&&=") is None:
            return self.visit_all([target, right_side])[0]
        before = self.visit(target)
        value = self.union((before, self.visit_expecting(right_side, before)))
        return self.assign_to(target, value, node)

    def assign_to(self, target: Node, right_side: Node | Expr | None, extent: Node) -> Expr:
        """Assigns to a name, member or element, and returns the value.

        `right_side` may be a node that has not been walked yet. That lets a function or class on the right take its
        name from the target.
        """
        target = self.unwrap(target)
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            return self._assign_name(target, right_side, extent)
        name = self.member_name_index(target) if target.type == "subscript_expression" else None
        if target.type == "member_expression":
            name, member = target.children[-1], self.member_access(target, "references")
        elif name is not None:
            member = self.visit_use(target, "references")
        else:
            expected = self.visit(target)
            if isinstance(right_side, Node) and self.op(expected) == Op.INDEX:
                self.receivers[right_side.id] = self.table[expected][1]
            return self.initializer_value(right_side, expected, None)
        self.forget_tests(member)
        if self.op(member) == Op.SPECIAL:  # The target is `module.exports`.
            return self.assign_module_exports(name, right_side, extent)
        if self.op(member) != Op.MEMBER:
            return self.initializer_value(right_side, UNKNOWN, None)
        _, owner, key = self.table[member]
        if key == "prototype":
            return self.assign_prototype(member, right_side)
        if isinstance(right_side, Node):
            self.receivers[right_side.id] = owner
        definition_count, use_count = len(self.definitions), len(self.uses)
        value = self.assign_member(owner, name, right_side, extent)
        # If the assignment defined a new member, its name is a definition and must not also count as a use.
        outline = self.outlines[definition_count] if len(self.outlines) > definition_count else None
        if outline is not None and (outline.line, outline.col) == self.position(name):
            del self.uses[use_count - 1]
        return value

    def _assign_name(self, target: Node, right_side: Node | Expr | None, extent: Node) -> Expr:
        name = self.text(target)
        local, top_level = self.find(name), self.find_top_level(self.scope.lookup_scope, name)
        if local is None and name == "exports":  # Rebinding `exports` does not change what the module exports.
            return self.initializer_value(right_side, UNKNOWN, None)
        if local:
            declared = local[0].declared
        else:
            declared = UNKNOWN if top_level is None else self.definitions[top_level].type
            self.read_name(target)
        if isinstance(right_side, Node) and right_side.type in FUNCTIONS and not self.is_typescript and not declared:
            value = self.reference(self.define_function(right_side, target, extent, signature_start=extent))
        else:
            value = self.initializer_value(right_side, declared, None)
        if local:
            self.assign(local[0], value)
        elif top_level is None:  # Assigning to an undeclared name creates a global.
            if self.op(value) == Op.DEFINITION and (self.scope.lookup_scope, name) not in self.member_definitions:
                self.publish(keys.SCRIPT + name, value)
        elif self.definitions[top_level].kind == "variable":
            if not declared and not (self.is_typescript and self.definitions[top_level].value != NULL):
                self.add_value(top_level, value)
        elif self.op(value) == Op.DEFINITION:
            self.add_member(self.definitions[top_level].parent, name, value)
        return value
