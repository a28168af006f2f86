"""Python assignments, and the names and fields that they bind."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.python.syntax.values import Values
from graphmind.syntax.facts import ALIAS, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Frame, Scope, Variable
from graphmind.syntax.visitor import child_of_type, children

SEQUENCES = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"}
_SPLATS = {"list_splat_pattern", "list_splat"}


# Bits of a definition's flags.
FIXTURE = Flag.LANGUAGE
TWINNED = Flag.LANGUAGE << 1  # Another platform defines its name too, as the member `twin <name>`.
OF_INSTANCE = Flag.LANGUAGE << 2  # A field that the class itself does not hold, so it is never a descriptor.
_TYPING_CALL = re.compile(rb"(?:\w+\.)?(?:TypeVar|ParamSpec|TypeVarTuple|NewType)\s*\(")


class Assignments(Values):
    aside: int | None = None  # The module or class whose branch for another platform is being walked.

    @cached_property
    def spare(self) -> list[tuple[int, str, Expr]]:
        """The holder, name and value of each member that is bound only for another platform."""
        return []

    @cached_property
    def variables(self) -> dict[tuple[int, str], int]:
        """The definition of each module variable and field, by holder and name."""
        return {}

    @cached_property
    def globals(self) -> set[tuple[Frame, str]]:
        return set()

    @cached_property
    def enums(self) -> set[int]:
        return set()

    def binding_scope(self) -> Scope:
        """Python binds names in the function, class or module, whichever block the statement is in."""
        scope = self.scope
        while scope.holder is None and scope.outer is not None and scope.outer.frame is scope.frame:
            scope = scope.outer
        return scope

    def variable(self, name: str, scope: Scope) -> Variable:
        return scope.variables.get(name) or self.declare(name, scope=scope)

    def rebind(self, name: str, value: Expr, member: Expr = UNKNOWN) -> None:
        """Bind a name to a definition or an import. Outside any branch, that replaces what the name meant."""
        scope = self.binding_scope()
        variable = self.variable(name, scope)
        variable.named = True
        variable.assigned.append(value)
        self.set_current(variable, value)
        if scope.holder is None:
            return
        if scope.holder == self.aside:
            self.spare.append((scope.holder, name, member or value))
            return
        if not self.open_branches:
            self.definitions[scope.holder].members.pop(name, None)
        self.add_member(scope.holder, name, member or value)

    def add_spare_members(self) -> None:
        taken = {(holder, name) for holder, name, _ in self.spare if name in self.definitions[holder].members}
        for holder, name, value in self.spare:
            self.add_member(holder, f"twin {name}" if (holder, name) in taken else name, value)
            for member in self.definitions[holder].members[name] if (holder, name) in taken else ():
                if self.op(member) == Op.DEFINITION:
                    self.definitions[self.table[member][1]].flags |= TWINNED

    def on_assignment(self, node: Node) -> Expr:
        parts = node.children
        target, right, written = parts[0], parts[-1] if len(parts) == 3 and parts[1].type == "=" else None, None
        if right is None:
            right, written = node.child_by_field_name("right"), node.child_by_field_name("type")
        if target.type == "identifier" and right is not None:
            called = (
                self.last_name(right)
                if _TYPING_CALL.match(self.source, right.start_byte) and right.type == "call"
                else ""
            )
            if called in ("TypeVar", "ParamSpec", "TypeVarTuple"):
                return self._type_variable(target, right)
            if called == "NewType":
                return self._new_type(target, node, right)
            if written is not None and self.text(written).endswith("TypeAlias"):
                self.annotation(written)
                return self._alias(target, node, right)
            if self.scope.holder == 0 and self.text(target) == "__all__":
                self._export(right, replace=True)
        declared = self.annotation(written) if written else self.type_comment(node)
        value = NULL if right is None else self.visit(right)
        self._store(target, value, declared, node)
        return value

    def on_augmented_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        if self.scope.holder == 0 and right is not None and self.text(target) == "__all__":
            self._export(right, replace=False)
        before, added = self.visit(target), self.visit(right)
        if target.type == "identifier" and self.scope.holder is None:
            self._store(target, self.special("augmented", before, added), UNKNOWN, node)
        return UNKNOWN

    def _export(self, listed: Node, *, replace: bool) -> None:
        """Keep `__all__` as members that no name can reach. One that is computed marks itself with `*`."""
        members = self.definitions[0].members
        if replace and not self.open_branches:
            for key in [key for key in members if key.startswith("__all__ ")]:
                del members[key]
        items = children(listed) if listed.type in SEQUENCES else [listed]
        for item in items:
            name = self.text(child_of_type(item, "string_content")) if item.type == "string" else "*"
            members[f"__all__ {name}"] = [NULL]

    def store(self, target: Node, value: Expr, *, fresh: bool = False) -> None:
        self.within_depth(self._store, target, value, UNKNOWN, target, fresh)

    def _store(self, target: Node, value: Expr, declared: Expr, extent: Node, fresh: bool = False) -> None:
        kind = target.type
        if kind == "identifier":
            if fresh:
                self.bind(self.text(target), value)
            else:
                self._store_name(target, value, declared, extent)
        elif kind == "attribute":
            self._store_attribute(target, value, declared, extent)
        elif kind in SEQUENCES:
            after_splat = False
            for position, part in enumerate(children(target)):
                after_splat |= part.type in _SPLATS
                item = self.make(Op.ELEMENT, value) if after_splat else self.make(Op.ITEM, value, position)
                self.within_depth(self._store, part, item, UNKNOWN, extent, fresh)
        elif kind in (*_SPLATS, "parenthesized_expression", "as_pattern_target"):
            for part in children(target):
                self.store(part, self.builtin("list", value) if kind in _SPLATS else value, fresh=fresh)
        else:
            self.visit(target)

    def _store_name(self, target: Node, value: Expr, declared: Expr, extent: Node) -> None:
        name, scope = self.text(target), self.binding_scope()
        if (scope.frame, name) in self.globals:
            self.add_member(0, name, self.reference(self._hold(0, target, value, declared, extent)))
            self.use("references", self.make(Op.NAME, 0, name), target)
        elif scope.holder is None:
            variable = self.variable(name, scope)
            variable.declared, variable.named = declared or variable.declared, False
            self.assign(variable, value)
        elif not self._rewraps(scope.variables.get(name), value):
            if scope.holder in self.enums and not name.startswith("_"):
                declared, value = self.instance(self.reference(scope.holder)), UNKNOWN
            definition = self._hold(scope.holder, target, value, declared, extent)
            declared = self.definitions[definition].type
            held = self.make(Op.ASSIGNED, declared, value) if declared else value
            self.rebind(name, self.make(Op.HELD, definition, held), self.reference(definition))

    def _rewraps(self, variable: Variable | None, value: Expr) -> bool:
        """`view = login_required(view)` decorates by hand, so the name still stands for the function."""
        if variable is None or self.op(variable.current) != Op.DEFINITION or self.op(value) != Op.CALL:
            return False
        return variable.current in self.table[self.table[value][2]][1]

    def _hold(self, holder: int, name: Node, value: Expr, declared: Expr, extent: Node) -> int:
        key = (holder, self.text(name))
        definition = self.variables.get(key)
        if definition is None:
            kind = "field" if holder else "variable"
            definition = self.define(kind, name, extent, signature=self.first_line(extent), parent=holder)
            self.variables[key] = definition
            self.definitions[definition].value = NULL
        elif self.scope.holder is not None:
            self.use("references", self.reference(definition), name)
        self.add_value(definition, value)
        self.definitions[definition].type = self.definitions[definition].type or declared
        return definition

    def _store_attribute(self, target: Node, value: Expr, declared: Expr, extent: Node) -> None:
        name, count = target.children[-1], len(self.uses)
        member = self.attribute(target, "references")
        self.forget_tests(member)
        if self.op(member) != Op.MEMBER:
            return
        if value > NULL and self.scope.holder is None:
            self.set_current(
                self.scope.frame.narrowed_members.setdefault(member, Variable(member)),
                self.make(Op.ASSIGNED, member, value),
            )
        owner = self.table[self.table[member][1]]
        if of_class := owner[0] == Op.TYPE:
            owner = self.table[owner[1]]
        if owner[0] != Op.SELF:
            return
        holder, text = owner[1], self.text(name)
        if first := (holder, text) not in self.variables:
            if text in self.definitions[holder].members:
                return  # It is a property or a method.
            del self.uses[max(count, len(self.uses) - 1) :]
        field = self._hold(holder, name, value, declared, extent)
        if first and not of_class:
            self.definitions[field].flags |= OF_INSTANCE
        self.add_member(holder, text, self.reference(field))

    def _type_variable(self, name: Node, call: Node) -> Expr:
        flags = Flag.HIDDEN if self.scope.holder is None else 0
        definition = self.define(TYPE_PARAMETER, name, call, signature=self.first_line(call), flags=flags)
        self.named(call.children[0], "calls")
        for argument in children(call.child_by_field_name("arguments"))[1:]:
            if self.text(argument.child_by_field_name("name")) == "bound":
                self.definitions[definition].type = self.annotation(argument.child_by_field_name("value"))
            else:
                self.visit(argument)
        self.rebind(self.text(name), self.reference(definition))
        return UNKNOWN

    def _new_type(self, name: Node, extent: Node, call: Node) -> Expr:
        class_ = self.define("class", name, extent, signature=self.first_line(extent))
        self.push().owner = class_
        self.named(call.children[0], "calls")
        bases = children(call.child_by_field_name("arguments"))[1:]
        self.definitions[class_].bases = [self.annotation(base, "extends") for base in bases]
        self.pop()
        self.rebind(self.text(name), self.reference(class_))
        return UNKNOWN

    def _alias(self, name: Node, extent: Node, target: Node | None, parameters: Node | None = None) -> Expr:
        definition = self.define(ALIAS, name, extent, signature=self.first_line(extent))
        self.rebind(self.text(name), self.reference(definition))
        self.push().owner = definition
        self.type_parameters(parameters, definition)
        self.definitions[definition].type = self.annotation(target)
        self.pop()
        return UNKNOWN

    def on_type_alias_statement(self, node: Node) -> Expr:
        left = node.children[1].children[0]
        name = child_of_type(left, "identifier") or left
        return self._alias(name, node, node.child_by_field_name("right"), child_of_type(left, "type_parameter"))

    def type_parameters(self, node: Node | None, owner: int) -> None:
        for written in children(node):
            name, bound = written, None
            while name.type != "identifier" and (parts := children(name)):
                name, bound = parts[0], parts[1] if len(parts) > 1 else bound
            parameter = self.define(TYPE_PARAMETER, name, written, flags=Flag.HIDDEN, parent=owner)
            self.definitions[parameter].type = self.annotation(bound)
            self.definitions[owner].type_parameters.append(parameter)
            self.bind(self.text(name), self.reference(parameter), named=True)

    def on_global_statement(self, node: Node) -> Expr:
        if self.scope.holder is None:
            self.globals.update((self.scope.frame, self.text(name)) for name in children(node))
        return UNKNOWN

    def on_nonlocal_statement(self, node: Node) -> Expr:
        for name in map(self.text, children(node)):
            if found := self.find(name):
                shared = self.declare(name, found[0].declared)
                shared.current, shared.assigned = self.read(*found), found[0].assigned
        return UNKNOWN
