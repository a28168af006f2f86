"""Python imports and control flow."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from graphmind.languages.python.syntax.assignments import SEQUENCES, Assignments
from graphmind.languages.python.syntax.import_guards import guarded_timing
from graphmind.languages.python.syntax.platforms import settled
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Changes, Scope
from graphmind.syntax.visitor import child_of_type, children

_CONTAINERS = {"list", "tuple", "set", "dictionary", "pair"}
_LITERALS = {"integer", "float", "true", "false", "none", "comment"}
_MAX_DISCARDED = 20


class Statements(Assignments):
    # Imports.

    def on_block(self, node: Node) -> Expr:
        for statement in node.named_children:
            if statement.type == "call":
                self._discarded([statement], 0)
            else:
                self.visit(statement)
        return UNKNOWN

    def _discarded(self, nodes: list[Node], depth: int) -> None:
        """Record the uses in values that nothing keeps. That is most of a test, and building a value is the cost."""
        for node in nodes:
            kind = node.type
            if kind == "identifier":
                self.on_identifier(node)
            elif depth > _MAX_DISCARDED:
                self.visit(node)
            elif kind == "string":
                if self.source[node.start_byte] not in b"'\"":
                    self.visit(node)
            elif kind == "call":
                parts = node.named_children
                callee, listed = parts[0], parts[-1]
                if callee.type != "attribute" or listed.type != "argument_list" or self._needs_values(callee, listed):
                    self.visit(node)
                else:
                    self.attribute(callee, "calls")
                    self._discarded(listed.named_children, depth + 1)
            elif kind == "keyword_argument":
                self._discarded(node.named_children[1:], depth + 1)
            elif kind in _CONTAINERS:
                self._discarded(node.named_children, depth + 1)
            elif kind not in _LITERALS:
                self.visit(node)

    def _needs_values(self, callee: Node, listed: Node) -> bool:
        """A lambda takes its types from the other arguments, and `cast` takes a type."""
        if self.source.find(b"lambda", listed.start_byte, listed.end_byte) >= 0:
            return True
        return self.source.endswith(b"cast", 0, callee.end_byte)

    def on_import_statement(self, node: Node) -> Expr:
        timing = guarded_timing(self.source, node)
        for item in children(node):
            path, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            names = [self.text(part) for part in children(path)]
            if not names:
                continue
            module = self.make(Op.IMPORT, ".".join(names))
            self.add_import(item, ".".join(names), module, alias=self.text(alias) or None, timing=timing)
            self.use("imports", module, children(path)[-1])
            self.rebind(self.text(alias) or names[0], module if alias else self.make(Op.IMPORT, names[0]))
        return UNKNOWN

    def on_import_from_statement(self, node: Node) -> Expr:
        path = "".join(self.text(node.child_by_field_name("module_name")).replace("\\", "").split())
        module, timing = self.make(Op.IMPORT, path), guarded_timing(self.source, node)
        if child_of_type(node, "wildcard_import"):
            self.add_import(node, path, module, name="*", timing=timing)
            self.definitions[0].wildcards.append(module)
        for item in node.children_by_field_name("name"):
            name, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            text, renamed = self.text(name), self.text(alias)
            value = self.special("from", module, text=text)
            self.add_import(node, path, module, text, renamed or None, value, timing=timing)
            self.rebind(renamed if alias else text, self.use("imports", value, name, called=text))
        return UNKNOWN

    on_future_import_statement = Assignments.skip

    # Control flow.

    def on_if_statement(self, node: Node) -> Expr:
        clauses = [node, *node.children_by_field_name("alternative")]
        arms = [(clause.child_by_field_name("condition"), child_of_type(clause, "block")) for clause in clauses]
        live: list[tuple[Node | None, Node | None]] = []
        # Inside a function, both sides of a platform test go on to the same code, so neither is set aside.
        static = self.scope.holder is not None or self.last_name(arms[0][0]) == "TYPE_CHECKING"
        for condition, body in arms:
            holds = settled(self.source, condition) if static else None if condition else True
            if holds is not None:
                self.visit(condition)
            if holds is False or (live and live[-1][0] is None):
                self._set_aside(condition if holds is None else None, body)
            else:
                live.append((None if holds else condition, body))
        if len(live) == 1 and live[0][0] is None:
            self.visit(live[0][1])
        elif live:
            self.walk_branches(live, exhaustive=live[-1][0] is None)
        return UNKNOWN

    def _set_aside(self, condition: Node | None, body: Node | None) -> None:
        """Walk a branch for another platform. Its names mean its own definitions inside it, and give way outside."""
        outer, exited, start = self.scope, self.unreachable, len(self.spare)
        mark, was_aside, self.aside = self.begin_branch(), self.aside, outer.holder
        own = Scope(outer.outer, outer.frame)
        if outer.holder == 0:
            # Functions look past the module's scope, and so find the one that is put around it here.
            self.scope = Scope(own, outer.frame)
            self.scope.holder, self.scope.variables = 0, outer.variables
        self.visit(condition)
        self.visit(body)
        for holder, name, value in self.spare[start:]:
            if holder == 0:
                variable = self.variable(name, own)
                variable.named = True
                variable.assigned.append(value)
        self.end_branch(mark)
        self.scope, self.unreachable, self.aside = outer, exited, was_aside

    def on_for_statement(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.field(node, "right"))
        if target := node.child_by_field_name("left"):
            self.store(target, element)
        return self.on_while_statement(node)

    def on_while_statement(self, node: Node) -> Expr:
        condition, body = node.child_by_field_name("condition"), node.child_by_field_name("body")
        otherwise = node.child_by_field_name("alternative")
        if otherwise is None:
            return self.walk_loop(condition, body)
        # Every way out of the loop but `break` passes through `else`.
        start, exited = self.begin_branch(), self.unreachable
        ends: list[Changes] = []
        self.scope.frame.loops.append((start, ends))
        self.walk_branches([(condition, body)])
        self.scope.frame.loops.pop()
        self.visit(otherwise)
        if not self.unreachable:
            ends.append(self.changes_since(start))
        self.end_branch(start)
        self.join(ends)
        self.unreachable = exited or not ends
        return UNKNOWN

    def on_try_statement(self, node: Node) -> Expr:
        parts = children(node)
        attempt = [part for part in parts if part.type in ("block", "else_clause")]
        handlers = [(None, part) for part in parts if part.type not in ("block", "else_clause", "finally_clause")]

        def run() -> None:
            self.visit_all(attempt)

        self.walk_branches([(None, run), *handlers], exhaustive=True)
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
        self.walk_branches([(None, partial(self._case, case, subject, value)) for case in cases])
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
                inner(part, self.make(Op.ITEM, value, position) if kind in SEQUENCES else UNKNOWN)
        return value

    def _dotted(self, names: list[Node]) -> Expr:
        value = self.read_name(names[0]) if names else UNKNOWN
        for name in names[1:]:
            value = self.use("references", self.member(value, self.text(name)), name)
        return value

    def on_assert_statement(self, node: Node) -> Expr:
        parts = children(node)
        self.visit_all(parts)
        self.assume(parts[0] if parts else None, holds=True)
        return UNKNOWN

    def on_return_statement(self, node: Node) -> Expr:
        return self.record_return(self.last_value(node) if node.named_child_count else NULL)

    on_raise_statement = Assignments.walk_throw
    on_break_statement = on_continue_statement = Assignments.walk_jump
