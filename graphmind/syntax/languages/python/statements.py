"""Python statements: assignments, imports and control flow."""

from __future__ import annotations

from functools import cached_property, partial

from tree_sitter import Node

from graphmind.syntax.facts import ALIAS, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.languages.python.values import Values
from graphmind.syntax.scopes import Frame, Scope, Variable
from graphmind.syntax.visitor import child_of_type, children

_SEQUENCES = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"}
_SPLATS = {"list_splat_pattern", "list_splat"}


class Statements(Values):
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
        if scope.holder is not None:
            if not self.open_branches:
                self.definitions[scope.holder].members.pop(name, None)
            self.add_member(scope.holder, name, member or value)

    # Assignments.

    def on_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        written = node.child_by_field_name("type")
        if target.type == "identifier" and right is not None:
            if right.type == "call" and self.last_name(right) in ("TypeVar", "ParamSpec", "TypeVarTuple"):
                return self._type_variable(target, right)
            if written is not None and self.text(written).endswith("TypeAlias"):
                self.annotation(written)
                return self._alias(target, node, right)
            if self.scope.holder == 0 and self.text(target) == "__all__":
                self._export(right, replace=True)
        declared = self.annotation(written)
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
        items = children(listed) if listed.type in _SEQUENCES else [listed]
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
        elif kind in _SEQUENCES:
            after_splat = False
            for position, part in enumerate(children(target)):
                after_splat |= part.type in _SPLATS
                item = self.make(Op.ELEMENT, value) if after_splat else self.make(Op.ITEM, value, position)
                self.store(part, item, fresh=fresh)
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
        self.give(definition, value)
        self.definitions[definition].type = self.definitions[definition].type or declared
        return definition

    def _store_attribute(self, target: Node, value: Expr, declared: Expr, extent: Node) -> None:
        name, count = target.children[-1], len(self.uses)
        member = self.attribute(target, "references")
        self.forget_tests(member)
        if self.op(member) != Op.MEMBER:
            return
        owner = self.table[self.table[member][1]]
        if owner[0] == Op.TYPE:
            owner = self.table[owner[1]]
        if owner[0] != Op.SELF:
            return
        holder, text = owner[1], self.text(name)
        if (holder, text) not in self.variables:
            if text in self.definitions[holder].members:
                return  # It is a property or a method.
            del self.uses[max(count, len(self.uses) - 1) :]
        self.add_member(holder, text, self.reference(self._hold(holder, name, value, declared, extent)))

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

    # Imports.

    def on_import_statement(self, node: Node) -> Expr:
        for item in children(node):
            path, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            names = [self.text(part) for part in children(path)]
            if not names:
                continue
            module = self.make(Op.IMPORT, ".".join(names))
            self.add_import(item, ".".join(names), module, alias=self.text(alias) or None)
            self.use("imports", module, children(path)[-1])
            self.rebind(self.text(alias) or names[0], module if alias else self.make(Op.IMPORT, names[0]))
        return UNKNOWN

    def on_import_from_statement(self, node: Node) -> Expr:
        path = "".join(self.text(node.child_by_field_name("module_name")).replace("\\", "").split())
        module = self.make(Op.IMPORT, path)
        if child_of_type(node, "wildcard_import"):
            self.add_import(node, path, module, name="*")
            self.definitions[0].wildcards.append(module)
        for item in node.children_by_field_name("name"):
            name, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            value = self.special("from", module, text=self.text(name))
            self.add_import(node, path, module, self.text(name), self.text(alias) or None, value)
            self.rebind(self.text(alias or name), self.use("imports", value, name))
        return UNKNOWN

    on_future_import_statement = Values.skip

    # Control flow.

    def on_if_statement(self, node: Node) -> Expr:
        clauses = [node, *node.children_by_field_name("alternative")]
        arms = [(clause.child_by_field_name("condition"), child_of_type(clause, "block")) for clause in clauses]
        if self.last_name(arms[0][0]) == "TYPE_CHECKING":
            # The checked branch says what the names mean, so it has the last word.
            for condition, body in reversed(arms):
                self.visit(condition)
                self.visit(body)
            return UNKNOWN
        self.choose(arms, exhaustive=arms[-1][0] is None)
        return UNKNOWN

    def on_for_statement(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.field(node, "right"))
        if target := node.child_by_field_name("left"):
            self.store(target, element)
        return self.on_while_statement(node)

    def on_while_statement(self, node: Node) -> Expr:
        self.loop(node.child_by_field_name("condition"), node.child_by_field_name("body"))
        if otherwise := node.child_by_field_name("alternative"):
            self.choose([(None, otherwise)])
        return UNKNOWN

    def on_try_statement(self, node: Node) -> Expr:
        parts = children(node)
        attempt = [part for part in parts if part.type in ("block", "else_clause")]
        handlers = [(None, part) for part in parts if part.type not in ("block", "else_clause", "finally_clause")]

        def run() -> None:
            self.visit_all(attempt)

        self.choose([(None, run), *handlers], exhaustive=True)
        self.visit(child_of_type(node, "finally_clause"))
        return UNKNOWN

    def on_as_pattern(self, node: Node) -> Expr:
        value, parent = self.visit(node.children[0]), node.parent
        if parent is not None and parent.type.startswith("except"):
            value = self.instance(value)
        else:
            value = self.special("enter", value)
        self.store(node.children[-1], value)
        return UNKNOWN

    def on_match_statement(self, node: Node) -> Expr:
        subject = node.child_by_field_name("subject")
        value = self.visit(subject)
        cases = children(node.child_by_field_name("body"))
        self.choose([(None, partial(self._case, case, subject, value)) for case in cases])
        return UNKNOWN

    def _case(self, case: Node, subject: Node | None, value: Expr) -> None:
        for part in children(case):
            if part.type != "case_pattern":
                self.visit(part)
                continue
            matched = self._pattern(part, value)
            if matched != value and subject is not None and (found := self.find(self.text(subject))):
                self.set_current(found[0], matched)

    def _pattern(self, node: Node, value: Expr) -> Expr:
        """Bind what a pattern captures, and return the value as far as the pattern narrows it."""
        kind, parts = node.type, children(node)
        inner = partial(self.within_depth, self._pattern)
        if kind == "identifier" or (kind == "dotted_name" and len(parts) == 1):
            self.store(parts[0] if parts else node, value)
        elif kind == "dotted_name":
            self._dotted(parts)
        elif kind == "class_pattern":
            value = self.make(Op.NARROW, value, self.instance(self._dotted(children(parts[0]))))
            for part in parts[1:]:
                keyword = children(child_of_type(part, "keyword_pattern"))
                for each in keyword[1:] if keyword else [part]:
                    inner(each, self.member(value, self.text(keyword[0])) if keyword else UNKNOWN)
        elif kind in ("case_pattern", "as_pattern"):
            for part in parts:
                value = inner(part, value)
        elif kind == "union_pattern":
            return self.union([inner(part, value) for part in parts])
        else:
            for position, part in enumerate(parts):
                inner(part, self.make(Op.ITEM, value, position) if kind in _SEQUENCES else UNKNOWN)
        return value

    def _dotted(self, names: list[Node]) -> Expr:
        value = self.mention(names[0]) if names else UNKNOWN
        for name in names[1:]:
            value = self.use("references", self.member(value, self.text(name)), name)
        return value

    def on_assert_statement(self, node: Node) -> Expr:
        parts = children(node)
        self.visit_all(parts)
        self.assume(parts[0] if parts else None, holds=True)
        return UNKNOWN

    def on_return_statement(self, node: Node) -> Expr:
        return self.give_back(self.last_value(node) if node.named_child_count else NULL)

    on_raise_statement = Values.leave
    on_break_statement = on_continue_statement = Values.jump
