"""Names, calls and lambdas where every variable has one type, and an expression can take its type from its place."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from tree_sitter import Node

from graphmind.languages.nominal.syntax.keys import ARRAY
from graphmind.syntax.expressions import MAX_HEIGHT
from graphmind.syntax.facts import UNKNOWN, Expr, Op, Use
from graphmind.syntax.scopes import Frame
from graphmind.syntax.walker import Walker

# Each lambda is typed with the help of those before it. Past this many in one call, the rest do without.
_MAX_LAMBDAS = 8
_LOGICAL = {"==", "!=", "<", ">", "<=", ">=", "&&", "||", "!"}


class Calls(Walker):
    truth: ClassVar[str]  # The name of the boolean type.
    # Expressions that may stand as a statement, and so as the body of a lambda that returns nothing.
    statement_expressions: ClassVar[frozenset[str]]

    @cached_property
    def _targets(self) -> dict[int, Expr]:
        return {}

    def sketch(self, node: Node) -> Expr | None:
        """What is known of an argument before its parameter is. None if it does not depend on the parameter."""
        raise NotImplementedError

    def may_name_methods(self, node: Node) -> bool:
        raise NotImplementedError

    # Types.

    def form(self, name: str, *arguments: Expr) -> Expr:
        return self.special("form", *arguments, text=name)

    def array(self, element: Expr, dimensions: int = 1) -> Expr:
        for _ in range(dimensions):
            element = self.form(ARRAY, element)
        return element

    @cached_property
    def string(self) -> Expr:
        return self.builtin("String")

    def operate(self, operator: str, *operands: Expr) -> Expr:
        if operator in _LOGICAL:
            return self.form(self.truth)
        if operator == "+" and self.string in operands:
            return self.string
        return self.special("operator", *operands, text=operator)

    def either(self, values: Sequence[Expr]) -> Expr:
        """The type of a conditional with these branches."""
        distinct = list(dict.fromkeys(values))
        return self.special("either", *distinct) if len(distinct) > 1 else next(iter(distinct), UNKNOWN)

    # Names.

    def local(self, name: str, type_: Expr) -> None:
        self.bind(name, type_).declared = type_

    def spelled(self, name: Node, key: str, kind: str = "references") -> Expr:
        """Read a bare name under a key."""
        found = self.find(key)
        value = self.read(*found) if found else self.make(Op.NAME, self.scope.lookup_scope, key)
        return self.use(kind, value, name) if found is None or found[0].named else value

    def block(self, node: Node) -> Expr:
        """The handler for anything whose variables end with it."""
        self.push()
        self.visit_all(node.named_children)
        self.pop()
        return UNKNOWN

    def returned(self, node: Node | None) -> Expr:
        if node is not None:
            self.scope.frame.returns.append(self.visit_as(node, self.scope.frame.expected))
        return UNKNOWN

    # Targets.

    def visit_as(self, node: Node | None, target: Expr) -> Expr:
        """Visit an expression in a place that calls for a type."""
        if node is None or not target:
            return self.visit(node)
        self._targets[node.id] = target
        count = len(self.uses)
        value = self.visit(node)
        self._targets.pop(node.id, None)
        if use := self._method_group(node, count):
            use.expr = self.special("overload", use.expr, target)
        return value

    def target(self, node: Node) -> Expr:
        return self._targets.get(node.id, UNKNOWN)

    def _method_group(self, node: Node, count: int) -> Use | None:
        return self.uses[-1] if len(self.uses) > count and self.may_name_methods(node) else None

    # Calls.

    def select(
        self,
        rule: str,
        callee: Expr,
        nodes: Sequence[Node],
        *,
        keywords: Sequence[str] = (),
        types: Sequence[Expr] = (),
        target: Expr = UNKNOWN,
        text: str = "",
    ) -> tuple[Expr, Expr]:
        """Walk a call's arguments. Return the overload that a rule picks for them, and the arguments."""
        values: list[Expr] = []
        waiting: list[int] = []
        groups: list[tuple[int, Use]] = []
        for at, node in enumerate(nodes):
            value, count = self.sketch(node), len(self.uses)
            if value is not None:
                waiting.append(at)
            else:
                value = self.visit(node)
                if use := self._method_group(node, count):
                    groups.append((at, use))
            values.append(value)

        def picked() -> tuple[Expr, Expr]:
            arguments = self.arguments(values, keywords, types)
            return self.special(rule, callee, arguments, self.reference(self.scope.lookup_scope), text=text), arguments

        call = picked()
        for number, at in enumerate(waiting, 1):
            values[at] = self.visit_as(nodes[at], self.special("wanted", *call, target, text=str(at)))
            if number <= _MAX_LAMBDAS or number == len(waiting):
                call = picked()
        for at, use in groups:
            use.expr = self.special("overload", use.expr, self.special("wanted", *call, target, text=str(at)))
        return call

    def result(self, method: Expr, arguments: Expr) -> Expr:
        value = self.make(Op.CALL, method, arguments)
        if self._heights[value] < MAX_HEIGHT // 2:
            return value
        # A builder's chain may be longer than an expression may be high, so it goes on from a fresh one.
        self.fill(link := self.placeholder(), value)
        return link

    def construct(
        self, made: Expr, at: Node, name: str, nodes: Sequence[Node], keywords: Sequence[str] = (), target: Expr = 0
    ) -> Expr:
        """Call a constructor of a type. The result has the type arguments that the call implies."""
        constructor, arguments = self.select("constructor", made, nodes, keywords=keywords, target=target)
        self.use("calls", self.special("class", made), at, called=name)
        self.use("constructs", constructor, at, called=name)
        return self.make(Op.CALL, constructor, arguments)

    # Lambdas.

    def sketch_of_lambda(self, parameters: Sequence[tuple[str, Expr]]) -> Expr:
        return self.special("lambda", UNKNOWN, *[type_ for _, type_ in parameters])

    def closure(
        self, node: Node, parameters: Sequence[tuple[str, Expr]], body: Node | None, *, asynchronous: bool = False
    ) -> Expr:
        """Walk a lambda, given each parameter's name and its type if that is written."""
        target = self.target(node)
        expected = target and self.make(Op.OUTPUT, target)
        frame = Frame(self.make(Op.AWAIT, expected) if asynchronous else expected)
        self.push(frame)
        inputs = [it or (target and self.make(Op.INPUT, target, at)) for at, (_, it) in enumerate(parameters)]
        for (name, _), type_ in zip(parameters, inputs, strict=True):
            self.local(name, type_)
        if body is not None and body.type == "block":
            self.visit(body)
            last = body.named_child(body.named_child_count - 1) if body.named_child_count else None
            never_ends = last is not None and last.type in ("throw_statement", "while_statement")
            result = self.either(frame.returns) if frame.returns or never_ends else self.form("void")
            valued = bool(frame.returns)
        else:
            result = self.visit_as(body, frame.expected)
            valued = body is not None and body.type not in self.statement_expressions
        self.pop()
        if asynchronous:
            result = self.special("task", result)
        return self.special("lambda", result, *inputs, text="valued" if valued else "")
