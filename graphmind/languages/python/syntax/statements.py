"""Walks Python's import statements and its control flow, including `with` and `match`."""

from __future__ import annotations

from functools import partial

from tree_sitter import Node

from graphmind.languages.python.syntax.assignments import SEQUENCE_NODES, AssignmentWalker
from graphmind.languages.python.syntax.import_guards import guarded_timing
from graphmind.languages.python.syntax.static_conditions import static_truth
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Changes, Scope
from graphmind.syntax.visitor import child_of_type, children

_COLLECTION_NODES = {"list", "tuple", "set", "dictionary", "pair"}
_LITERAL_NODES = {"integer", "float", "true", "false", "none", "comment"}
# The fast walk of discarded values recurses only this deep, and then leaves the rest to `visit`.
_MAX_DISCARDED_DEPTH = 20


class StatementWalker(AssignmentWalker):
    # Blocks.

    def on_block(self, node: Node) -> Expr:
        for statement in node.named_children:
            if statement.type == "call":
                self._walk_discarded([statement], 0)
            else:
                self.visit(statement)
        return UNKNOWN

    def _walk_discarded(self, nodes: list[Node], depth: int) -> None:
        """Records the uses in expressions whose values are discarded, without building those values.

        This is faster than `visit`. It matters because a test file consists mostly of calls whose results are unused.
        """
        for node in nodes:
            kind = node.type
            if kind == "identifier":
                self.on_identifier(node)
            elif depth > _MAX_DISCARDED_DEPTH:
                self.visit(node)
            elif kind == "string":
                if self.source[node.start_byte] not in b"'\"":
                    self.visit(node)
            elif kind == "call":
                parts = node.named_children
                callee, argument_list = parts[0], parts[-1]
                if (
                    callee.type != "attribute"
                    or argument_list.type != "argument_list"
                    or self._needs_values(callee, argument_list)
                ):
                    self.visit(node)
                else:
                    self.read_attribute(callee, "calls")
                    self._walk_discarded(argument_list.named_children, depth + 1)
            elif kind == "keyword_argument":
                self._walk_discarded(node.named_children[1:], depth + 1)
            elif kind in _COLLECTION_NODES:
                self._walk_discarded(node.named_children, depth + 1)
            elif kind not in _LITERAL_NODES:
                self.visit(node)

    def _needs_values(self, callee: Node, argument_list: Node) -> bool:
        """Returns whether a call must be walked by `visit`, even though its result is unused.

        That is so if an argument is a lambda, because the lambda gets its types from the other arguments. It is also so
        for `cast`, because the first argument is a type.
        """
        if self.source.find(b"lambda", argument_list.start_byte, argument_list.end_byte) >= 0:
            return True
        return self.source.endswith(b"cast", 0, callee.end_byte)

    # Imports.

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
            text, alias_text = self.text(name), self.text(alias)
            value = self.special("from_import", module, text=text)
            self.add_import(node, path, module, text, alias_text or None, value, timing=timing)
            self.rebind(alias_text if alias else text, self.use("imports", value, name, name_text=text))
        return UNKNOWN

    on_future_import_statement = AssignmentWalker.skip

    # Control flow.

    def on_if_statement(self, node: Node) -> Expr:
        clauses = [node, *node.children_by_field_name("alternative")]
        arms = [(clause.child_by_field_name("condition"), child_of_type(clause, "block")) for clause in clauses]
        # An arm is a condition and its block. These arms can run on Linux, the platform that graphmind assumes. A
        # condition of None means that the arm runs whenever it is reached.
        reachable_arms: list[tuple[Node | None, Node | None]] = []
        # A platform condition is decided only in a module or class body. Inside a function, the code that follows may
        # run after either arm, so both arms are walked as usual.
        decide_statically = self.scope.container is not None or self.last_name(arms[0][0]) == "TYPE_CHECKING"
        for condition, body in arms:
            holds = static_truth(self.source, condition) if decide_statically or condition is None else None
            if holds is not None:
                self.visit(condition)
            if holds is False or (reachable_arms and reachable_arms[-1][0] is None):
                self._walk_other_platform(condition if holds is None else None, body)
            else:
                reachable_arms.append((None if holds else condition, body))
        if len(reachable_arms) == 1 and reachable_arms[0][0] is None:
            self.visit(reachable_arms[0][1])
        elif reachable_arms:
            self.walk_branches(reachable_arms, exhaustive=reachable_arms[-1][0] is None)
        return UNKNOWN

    def _walk_other_platform(self, condition: Node | None, body: Node | None) -> None:
        """Walks a branch that runs only on another platform.

        Inside the branch, a name refers to the branch's own definition. Outside the branch, the definition for Linux is
        preferred.
        """
        outer, was_unreachable, start = self.scope, self.unreachable, len(self.other_platform_members)
        mark = self.begin_branch()
        previous_container, self.other_platform_container = self.other_platform_container, outer.container
        branch_scope = Scope(outer.outer, outer.frame)
        if outer.container == 0:
            # A name lookup from inside a function skips the module's scope. So the branch's names go into an extra
            # scope outside the module's scope, where the functions of the branch can find them.
            self.scope = Scope(branch_scope, outer.frame)
            self.scope.container, self.scope.variables = 0, outer.variables
        self.visit(condition)
        self.visit(body)
        for container, name, value in self.other_platform_members[start:]:
            if container == 0:
                variable = self.find_or_declare(name, branch_scope)
                variable.is_definition = True
                variable.assigned.append(value)
        self.end_branch(mark)
        self.scope, self.unreachable, self.other_platform_container = outer, was_unreachable, previous_container

    def on_for_statement(self, node: Node) -> Expr:
        element = self.make(Op.ELEMENT, self.visit_field(node, "right"))
        if target := node.child_by_field_name("left"):
            self.assign_to(target, element)
        return self.on_while_statement(node)

    def on_while_statement(self, node: Node) -> Expr:
        condition, body = node.child_by_field_name("condition"), node.child_by_field_name("body")
        else_clause = node.child_by_field_name("alternative")
        if else_clause is None:
            return self.walk_loop(condition, body)
        # The `else` clause runs unless the loop ends with `break`.
        start, was_unreachable = self.begin_branch(), self.unreachable
        exits: list[Changes] = []
        self.scope.frame.loops.append((start, exits))
        self.walk_branches([(condition, body)])
        self.scope.frame.loops.pop()
        self.visit(else_clause)
        if not self.unreachable:
            exits.append(self.changes_since(start))
        self.end_branch(start)
        self.join(exits)
        self.unreachable = was_unreachable or not exits
        return UNKNOWN

    def on_try_statement(self, node: Node) -> Expr:
        parts = children(node)
        try_and_else = [part for part in parts if part.type in ("block", "else_clause")]
        handlers = [(None, part) for part in parts if part.type not in ("block", "else_clause", "finally_clause")]

        def walk_try_and_else() -> None:
            self.visit_all(try_and_else)

        self.walk_branches([(None, walk_try_and_else), *handlers], exhaustive=True)
        self.visit(child_of_type(node, "finally_clause"))
        return UNKNOWN

    def on_as_pattern(self, node: Node) -> Expr:
        value, parent = self.visit(node.children[0]), node.parent
        if parent is not None and parent.type.startswith("except"):
            value = self.instance(value)
        else:
            value = self.special("with_target", value)
        self.assign_to(node.children[-1], value)
        return UNKNOWN

    def on_match_statement(self, node: Node) -> Expr:
        subject = node.child_by_field_name("subject")
        value = self.visit(subject)
        cases = children(node.child_by_field_name("body"))
        self.walk_branches([(None, partial(self._walk_case, case, subject, value)) for case in cases])
        return UNKNOWN

    def _walk_case(self, case: Node, subject: Node | None, value: Expr) -> None:
        for part in children(case):
            if part.type != "case_pattern":
                self.visit(part)
                continue
            matched = self._walk_pattern(part, value)
            if matched != value and subject is not None and (local := self.find(self.text(subject))):
                self.set_current(local[0], matched)

    def _walk_pattern(self, node: Node, value: Expr) -> Expr:
        """Binds the names that a pattern captures, and returns the subject's value, narrowed to the matched type."""
        kind, parts = node.type, children(node)
        walk_subpattern = partial(self.within_depth, self._walk_pattern)
        if kind == "identifier" or (kind == "dotted_name" and len(parts) == 1):
            self.assign_to(parts[0] if parts else node, value)
        elif kind == "dotted_name":
            self._read_dotted_name(parts)
        elif kind == "class_pattern":
            value = self.make(Op.NARROW, value, self.instance(self._read_dotted_name(children(parts[0]))))
            for part in parts[1:]:
                keyword = children(child_of_type(part, "keyword_pattern"))
                if not keyword:
                    walk_subpattern(part, UNKNOWN)
                for subpattern in keyword[1:]:
                    walk_subpattern(subpattern, self.member(value, self.text(keyword[0])))
        elif kind in ("case_pattern", "as_pattern"):
            for part in parts:
                value = walk_subpattern(part, value)
        elif kind == "union_pattern":
            return self.union([walk_subpattern(part, value) for part in parts])
        else:
            for position, part in enumerate(parts):
                walk_subpattern(part, self.make(Op.ITEM, value, position) if kind in SEQUENCE_NODES else UNKNOWN)
        return value

    def _read_dotted_name(self, names: list[Node]) -> Expr:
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

    on_raise_statement = AssignmentWalker.walk_throw
    on_break_statement = on_continue_statement = AssignmentWalker.walk_jump
