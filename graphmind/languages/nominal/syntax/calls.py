"""Walks names, calls and lambdas in Java and C#.

In these languages, every variable has one fixed type. Some expressions, such as lambdas, take their type from a target
type: the type that the code around them expects.

`special("name", ...)` makes an expression that the resolution rule `evaluate_name` evaluates later.
"""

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

# After a lambda argument is walked, overload resolution is repeated, because the lambda's result helps to infer the
# types of later lambdas. To bound the cost, this is done for only this many lambdas in one call.
_MAX_LAMBDAS_USED_FOR_INFERENCE = 8
_BOOLEAN_OPERATORS = {"==", "!=", "<", ">", "<=", ">=", "&&", "||", "!"}


class CallWalker(Walker):
    boolean_type: ClassVar[str]  # This is the language's name for the boolean type.
    # Expressions of these node types are valid as statements, so they can be the body of a `void` lambda.
    statement_expressions: ClassVar[frozenset[str]]

    @cached_property
    def _targets(self) -> dict[int, Expr]:
        """Maps the node id of each expression that is being visited to its target type."""
        return {}

    def provisional_value(self, node: Node) -> Expr | None:
        """Returns a provisional value for an argument, such as a lambda, that cannot be walked without a target type.

        Returns None if the argument can be walked at once.
        """
        raise NotImplementedError

    def may_be_method_group(self, node: Node) -> bool:
        """Returns whether an expression could be a method reference in Java, or a method group in C#."""
        raise NotImplementedError

    # Types.

    def structural_type(self, name: str, *arguments: Expr) -> Expr:
        """Returns a value of a type that no class declares, such as a primitive, an array or a tuple."""
        return self.special("structural_type", *arguments, text=name)

    def array_of(self, element: Expr, dimensions: int = 1) -> Expr:
        for _ in range(dimensions):
            element = self.structural_type(ARRAY, element)
        return element

    @cached_property
    def string(self) -> Expr:
        return self.builtin("String")

    def operator_result(self, operator: str, *operands: Expr) -> Expr:
        """Returns the result of a unary or binary operator."""
        if operator in _BOOLEAN_OPERATORS:
            return self.structural_type(self.boolean_type)
        if operator == "+" and self.string in operands:
            return self.string
        return self.special("operator", *operands, text=operator)

    def walk_conditional(self, node: Node) -> Expr:
        """Walks `a ? b : c` and returns its type."""
        self.visit_field(node, "condition")
        branches = (node.child_by_field_name(name) for name in ("consequence", "alternative"))
        return self.conditional_type([self.visit_with_target(branch, self.target_type(node)) for branch in branches])

    def conditional_type(self, values: Sequence[Expr]) -> Expr:
        """Returns the type of a conditional expression whose branches have these values."""
        distinct = list(dict.fromkeys(values))
        if len(distinct) > 1:
            return self.special("conditional", *distinct)
        return distinct[0] if distinct else UNKNOWN

    # Names.

    def declare_local(self, name: str, type_: Expr) -> None:
        self.bind(name, type_).declared = type_

    def read_key(self, name: Node, key: str, kind: str = "references") -> Expr:
        """Looks up a simple name by its key, and records the use unless it only reads a plain local variable."""
        local = self.find(key)
        value = self.read(*local) if local else self.make(Op.NAME, self.scope.lookup_scope, key)
        return self.use(kind, value, name) if local is None or local[0].is_definition else value

    def walk_block(self, node: Node) -> Expr:
        """Handles a block, or any statement whose variables go out of scope when it ends."""
        self.push()
        self.visit_all(node.named_children)
        self.pop()
        return UNKNOWN

    def walk_returned(self, node: Node | None) -> Expr:
        """Visits an expression that the current function returns, and records its value."""
        if node is not None:
            self.scope.frame.returns.append(self.visit_with_target(node, self.scope.frame.expected))
        return UNKNOWN

    # Target types.

    def visit_with_target(self, node: Node | None, target: Expr) -> Expr:
        """Visits an expression that has a target type."""
        if node is None or not target:
            return self.visit(node)
        self._targets[node.id] = target
        use_count = len(self.uses)
        value = self.visit(node)
        self._targets.pop(node.id, None)
        if use := self._method_group_use(node, use_count):
            use.expr = self.special("overload", use.expr, target)
        return value

    def target_type(self, node: Node) -> Expr:
        return self._targets.get(node.id, UNKNOWN)

    def _method_group_use(self, node: Node, use_count: int) -> Use | None:
        """Returns the use that visiting a node has just recorded, or None if the node cannot be a method group.

        `use_count` is the number of uses that had been recorded before the visit.
        """
        return self.uses[-1] if len(self.uses) > use_count and self.may_be_method_group(node) else None

    # Calls.

    def choose_overload(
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
        """Walks a call's arguments, and returns the chosen overload and the arguments.

        `rule` names the resolution rule that chooses the overload. Arguments that need a target type are walked last,
        once the other arguments have narrowed the choice.
        """
        values: list[Expr] = []
        deferred: list[int] = []
        method_groups: list[tuple[int, Use]] = []
        for position, node in enumerate(nodes):
            value, use_count = self.provisional_value(node), len(self.uses)
            if value is not None:
                deferred.append(position)
            else:
                value = self.visit(node)
                if use := self._method_group_use(node, use_count):
                    method_groups.append((position, use))
            values.append(value)

        def resolve_overload() -> tuple[Expr, Expr]:
            arguments = self.arguments(values, keywords, types)
            return self.special(rule, callee, arguments, self.reference(self.scope.lookup_scope), text=text), arguments

        call = resolve_overload()
        for number, position in enumerate(deferred, 1):
            argument_target = self.special("argument_target", *call, target, text=str(position))
            values[position] = self.visit_with_target(nodes[position], argument_target)
            if number <= _MAX_LAMBDAS_USED_FOR_INFERENCE or number == len(deferred):
                call = resolve_overload()
        for position, use in method_groups:
            argument_target = self.special("argument_target", *call, target, text=str(position))
            use.expr = self.special("overload", use.expr, argument_target)
        return call

    def call_result(self, method: Expr, arguments: Expr) -> Expr:
        """Returns the value of a call."""
        value = self.make(Op.CALL, method, arguments)
        if self._heights[value] < MAX_HEIGHT // 2:
            return value
        # A long chain of calls would nest deeper than `MAX_HEIGHT`, the limit for one expression. Wrapping the value in
        # a placeholder resets its height.
        placeholder = self.placeholder()
        self.fill(placeholder, value)
        return placeholder

    def call_constructor(
        self,
        type_: Expr,
        name_node: Node,
        name: str,
        nodes: Sequence[Node],
        keywords: Sequence[str] = (),
        target: Expr = UNKNOWN,
    ) -> Expr:
        """Records a constructor call, and returns the new instance with the type arguments that the call implies."""
        constructor, arguments = self.choose_overload("constructor", type_, nodes, keywords=keywords, target=target)
        self.use("calls", self.special("class", type_), name_node, name_text=name)
        self.use("constructs", constructor, name_node, name_text=name)
        return self.make(Op.CALL, constructor, arguments)

    # Lambdas.

    def unwalked_lambda(self, parameters: Sequence[tuple[str, Expr]]) -> Expr:
        """Returns a provisional value for a lambda whose body has not been walked. Only the parameters are known."""
        return self.special("lambda", UNKNOWN, *[type_ for _, type_ in parameters])

    def walk_lambda(
        self, node: Node, parameters: Sequence[tuple[str, Expr]], body: Node | None, *, asynchronous: bool = False
    ) -> Expr:
        """Walks a lambda. `parameters` holds each parameter's name and type, which is `UNKNOWN` if not written."""
        target = self.target_type(node)
        expected = self.make(Op.OUTPUT, target) if target else UNKNOWN
        frame = Frame(self.make(Op.AWAIT, expected) if asynchronous else expected)
        self.push(frame)
        inputs = [
            self.make(Op.INPUT, target, position) if target and not declared else declared
            for position, (_, declared) in enumerate(parameters)
        ]
        for (name, _), type_ in zip(parameters, inputs, strict=True):
            self.declare_local(name, type_)
        if body is not None and body.type == "block":
            self.visit(body)
            last = body.named_child(body.named_child_count - 1) if body.named_child_count else None
            may_never_return = last is not None and last.type in ("throw_statement", "while_statement")
            result = (
                self.conditional_type(frame.returns)
                if frame.returns or may_never_return
                else self.structural_type("void")
            )
            returns_value = bool(frame.returns)
        else:
            result = self.visit_with_target(body, frame.expected)
            returns_value = body is not None and body.type not in self.statement_expressions
        self.pop()
        if asynchronous:
            result = self.special("task", result)
        return self.special("lambda", result, *inputs, text="returns a value" if returns_value else "")
