"""Variables and assignments, with their patterns."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.declarations import FUNCTIONS
from graphmind.languages.typescript.syntax.prototypes import Prototypes
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Scope
from graphmind.syntax.visitor import child_of_type, children

_EXPANDED = re.compile(rb"(?<![\w$.])([\w$]+)\.[\w$]+\s*=[^=]")
# Calls that give back the function in their first argument, more or less.
_DECORATORS = re.compile(r"(?:[\w$]+\.)?(?:useCallback|useEvent\w*|memo|memoize|forwardRef|debounce|throttle|once)")


class Assignments(Prototypes):
    @cached_property
    def _expanded(self) -> set[str]:
        """The names that this file assigns a property of."""
        return set() if self.typed else {name.decode() for name in _EXPANDED.findall(self.source)}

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
        value = self.initial(given, declared, definition)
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
        if self.text(name) in self._expanded and self.is_object_literal(given):
            return self.define("variable", name, extent, flags=Flag.HIDDEN)
        return None

    def _top_level_variable(
        self, name: Node, scope: Scope, keyword: str, extent: Node, declared: Expr, given: Node | Expr | None
    ) -> None:
        assert scope.holder is not None
        variable = self.declared.get((scope.holder, self.text(name)))
        if variable is None:
            kind = "constant" if keyword == "const" else "variable"
            signature = self.first_line(extent).removeprefix("export ")
            variable = self.define(kind, name, extent, signature=signature, doc=self.doc(extent), parent=scope.holder)
            self.definitions[variable].type, self.definitions[variable].value = declared, NULL
            self.name_definition(variable, scope)
        value = self.initial(given, declared, variable)
        if keyword == "const" and isinstance(given, Node) and given.type == "string":
            value = self.literal_value(given)
        if self.definitions[variable].kind in ("constant", "variable") and not declared:
            self.add_value(variable, value)
            if not self.typed and self.op(value) in (Op.MEMBER, Op.NAME, Op.SPECIAL) and self.place(value):
                self.aliases[variable] = value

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
        name = self.named_index(target) if target.type == "subscript_expression" else None
        if target.type == "member_expression":
            name, member = target.children[-1], self.attribute(target, "references")
        elif name is not None:
            member = self.named(target, "references")
        else:
            wanted = self.visit(target)
            if isinstance(given, Node) and self.op(wanted) == Op.INDEX:
                self.receivers[given.id] = self.table[wanted][1]
            return self.initial(given, wanted, None)
        self.forget_tests(member)
        if self.op(member) == Op.SPECIAL:
            return self.export_whole(name, given, extent)
        if self.op(member) != Op.MEMBER:
            return self.initial(given, UNKNOWN, None)
        _, owner, key = self.table[member]
        if key == "prototype":
            return self.assign_prototype(member, given)
        if isinstance(given, Node):
            self.receivers[given.id] = owner
        defined, recorded = len(self.definitions), len(self.uses)
        value = self.assign_member(owner, name, given, extent)
        # The name of a new member is its definition, and no use of it.
        if any((outline.line, outline.col) == self.position(name) for outline in self.outlines[defined : defined + 1]):
            del self.uses[recorded - 1]
        return value

    def _assign_name(self, target: Node, given: Node | Expr | None, extent: Node) -> Expr:
        name = self.text(target)
        found, top = self.find(name), self.top_level(self.scope.lookup_scope, name)
        if found is None and name == "exports":
            return self.initial(given, UNKNOWN, None)
        declared = found[0].declared if found else self.definitions[top].type if top is not None else UNKNOWN
        if found is None:
            self.read_name(target)
        if isinstance(given, Node) and given.type in FUNCTIONS and not self.typed and not declared:
            value = self.reference(self.function(given, target, extent, lead=extent))
        else:
            value = self.initial(given, declared, None)
        if found:
            self.assign(found[0], value)
        elif top is None:
            if self.op(value) == Op.DEFINITION and (self.scope.lookup_scope, name) not in self.declared:
                self.publish(keys.SCRIPT + name, value)
        elif self.definitions[top].kind == "variable":
            if not declared and not (self.typed and self.definitions[top].value != NULL):
                self.add_value(top, value)
        elif self.op(value) == Op.DEFINITION:
            self.add_member(self.definitions[top].parent, name, value)
        return value
