"""Walks names, member accesses, calls and type assertions."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import CONTEXTUALLY_TYPED, FUNCTIONS
from graphmind.languages.typescript.syntax.operators import OperatorWalker
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

# Only this many arguments of a call get an expected type, because each expected type refers to all the arguments, which
# makes the cost quadratic.
_MAX_CONTEXTUAL_ARGUMENTS = 12
# A longer callee cannot be an assertion or a call such as `require`, so its text is not copied.
_MAX_CALLEE_BYTES = 40
# Each of these expressions has the value of its last child.
_VALUE_WRAPPERS = ("parenthesized_expression", "non_null_expression", "sequence_expression")
# A function whose name starts with one of these words is assumed to throw unless its first argument is true.
_ASSERTION_PREFIXES = ("assert", "invariant")


class ExpressionWalker(OperatorWalker):
    @cached_property
    def _misplaced_awaits(self) -> set[int]:
        """Holds the start byte of each chain of calls whose `await` the grammar has misplaced."""
        return set()

    def walk_declaring_call(self, callee: str, node: Node, arguments: list[Node]) -> Expr | None:
        """Returns the value of a call that acts as a declaration, such as `require`, or None for an ordinary call."""
        raise NotImplementedError

    def module_exports(self) -> Expr:
        """Returns the value of `module.exports`, and marks this file as a module."""
        self.definitions[0].flags |= keys.IS_MODULE
        return self.special("require", self.reference(0))

    # Names.

    def visit_use(self, node: Node, kind: str) -> Expr:
        node_type = node.type
        if node_type == "identifier":
            return self.read_name(node, kind)
        if node_type == "member_expression":
            return self.member_access(node, kind)
        if node_type in _VALUE_WRAPPERS and (parts := children(node)) and not self.jsdoc_tags(node):
            self.visit_all(parts[:-1])
            return self.within_depth(self.visit_use, parts[-1], kind)
        if node_type == "as_expression" and kind == "calls" and (parts := children(node)):
            # A type assertion does not change which function runs.
            value = self.within_depth(self.visit_use, parts[0], kind)
            return self.first_known(self.annotation(parts[-1]) if len(parts) > 1 else UNKNOWN, value)
        if node_type == "subscript_expression" and (index := self.member_name_index(node)):
            name = self.key_text(index)
            self.visit(index)
            return self.use(kind, self.member(self.visit_field(node, "object"), name), index, name_text=name)
        return self.visit(node)

    def on_identifier(self, node: Node) -> Expr:
        if node.end_byte - node.start_byte == len("exports") and self.text(node) == "exports":
            return self.read_name(node) if self.find("exports") or self.is_typescript else self.module_exports()
        return self.read_name(node)

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_super(self, node: Node) -> Expr:
        receiver = self.table[self.scope.receiver]
        if receiver[0] == Op.SELF:
            return self.make(Op.SUPER, receiver[1])
        if receiver[0] == Op.TYPE and (instance := self.table[receiver[1]])[0] == Op.SELF:
            return self.make(Op.TYPE, next(iter(self.definitions[instance[1]].bases), UNKNOWN))
        return UNKNOWN

    def on_member_expression(self, node: Node) -> Expr:
        return self.narrowed(self.member_access(node, "references"))

    def member_access(self, node: Node, kind: str) -> Expr:
        """Returns the value of `owner.name`, and records a use of the given kind."""
        parts = node.children
        name = self.text(parts[-1])
        if name == "exports" and self.text(parts[0]) == "module":
            value = self.module_exports()
            return value if kind == "references" else self.use(kind, value, parts[-1])
        owner = self.visit(parts[0])
        if name == "constructor":
            value = self.make(Op.TYPE, owner)
            if kind != "references":
                self.use(kind, self.union((value, UNKNOWN)), parts[-1])  # The constructor may be a subclass's.
            return value
        value = self.make(Op.MEMBER, owner, name)
        return value if name == "prototype" else self.use(kind, value, parts[-1], name_text=name)

    def on_subscript_expression(self, node: Node) -> Expr:
        index = node.child_by_field_name("index")
        if index is not None and index.type == "string":
            return self.visit_use(node, "references")
        owner = self.visit_field(node, "object")
        key = self.visit_keeping_literal(index) if index is not None else UNKNOWN
        value = self.make(Op.INDEX, owner, self.arguments([key])) if owner else UNKNOWN
        if owner and self.member_name_index(node):
            return self.first_known(self.member(owner, self.key_text(index)), value)
        return value

    def member_name_index(self, node: Node) -> Node | None:
        """Returns the index node of `owner[index]` if the index always names the same member, or else None.

        Such an index is a string, a symbol such as `Symbol.iterator`, or a name that is not a local variable.
        """
        index = node.child_by_field_name("index")
        if index is None or index.type == "string":
            return index
        if self.source.startswith(b"Symbol.", index.start_byte) or (
            index.type == "identifier" and not self.find(self.text(index))
        ):
            self.computed_keys.add(index.id)
            return index
        return None

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        parts = node.children
        function = parts[0]
        # The grammar misreads `await load<T>()` as `(await load)<T>()`, and does the same with `!`.
        while function.type in ("await_expression", "unary_expression"):
            if function.type == "await_expression":
                self._misplaced_awaits.add(node.start_byte)
            function = function.children[-1]
        value = self._walk_call(node, function, parts)
        if node.start_byte in self._misplaced_awaits:
            following = self.source[node.end_byte : node.end_byte + 80].lstrip()
            if not following.startswith(b"."):  # The `await` applies to the last call of the chain.
                return self.make(Op.AWAIT, value)
        return value

    def _walk_call(self, node: Node, function: Node, parts: list[Node]) -> Expr:
        argument_list = parts[-1]
        nodes = children(argument_list) if argument_list.type == "arguments" else [argument_list]
        callee_text = self.text(function) if function.end_byte - function.start_byte < _MAX_CALLEE_BYTES else ""
        if (value := self.walk_declaring_call(callee_text, node, nodes)) is not None:
            return value
        types = self.type_arguments(node.child_by_field_name("type_arguments")) if len(parts) > 2 else ()
        if self.unwrap(function).type in FUNCTIONS:
            # A function that is invoked immediately takes the types of its parameters from these arguments.
            values = tuple(self.visit_all(nodes))
            return self.call(self.visit_expecting(function, self.make(Op.SIGNATURE, values, UNKNOWN)), *values)
        if callee_text == "super":
            callee = self.use("calls", self.special("super_constructor", self.scope.receiver), function)
        else:
            callee = self.visit_use(function, "calls")
        is_assertion = callee_text.rpartition(".")[2].startswith(_ASSERTION_PREFIXES) or callee_text == "assert.ok"
        if is_assertion:
            self.mark_condition(node)
        expected_result = self.expected_types.pop(node.id, UNKNOWN)
        argument_values, keywords = self._walk_arguments(callee, nodes, types, expected_result)
        call = self.make(Op.CALL, callee, self.arguments(argument_values, keywords, types))
        if function.type == "member_expression":
            self._record_method_effects(function, callee, nodes, argument_values)
        if self.in_condition(node):
            self._record_type_guard(node, function, callee, call, nodes, argument_values)
            if is_assertion:
                self.assume(nodes[0] if nodes and nodes[0].type != "identifier" else node, holds=True)
        return call

    def _record_method_effects(self, function: Node, callee: Expr, nodes: list[Node], values: list[Expr]) -> None:
        """Records what `push` or `unshift` adds to an array, and the function that `call` or `apply` runs."""
        if self.op(callee) != Op.MEMBER:
            return
        _, owner, name = self.table[callee]
        if name in ("push", "unshift") and owner in self.empty_arrays:
            self.empty_arrays[owner][1].extend(values)
        elif name in ("call", "apply") and nodes and nodes[0].type in ("this", "null", "undefined"):
            # `spin.call(this)` runs `spin`.
            target = function.children[0]
            target = target.children[-1] if target.type == "member_expression" else target
            if target.type in ("identifier", "property_identifier"):
                self.use("calls", self.special("call_or_apply_target", owner), target)

    def _record_type_guard(
        self, node: Node, function: Node, callee: Expr, call: Expr, nodes: list[Node], values: list[Expr]
    ) -> None:
        """Records that a call in a condition may narrow a type.

        `isCart(value)` may narrow its first argument. A call without arguments, such as `value.isCart()`, may narrow
        its receiver.
        """
        if nodes:
            self.record_type_test(node, nodes[0], values[0], self.special("type_predicate", call, text="is 0"))
        elif function.type == "member_expression" and self.op(callee) == Op.MEMBER:
            self.record_type_test(
                node, function.children[0], self.table[callee][1], self.special("type_predicate", call, text="is this")
            )

    def _walk_arguments(
        self, callee: Expr, nodes: list[Node], types: list[Expr] | tuple[()], expected_result: Expr
    ) -> tuple[list[Expr], list[str]]:
        """Walks a call's arguments, and returns their values and their keywords.

        A keyword is `*` for a spread argument, and is otherwise empty. Closures are walked last, because the other
        arguments may determine the types of the closures' parameters.
        """
        contextual = [
            index for index, node in enumerate(nodes[:_MAX_CONTEXTUAL_ARGUMENTS]) if self._needs_context(node)
        ]
        values = [
            UNKNOWN if index in contextual else self.visit_keeping_literal(node) for index, node in enumerate(nodes)
        ]
        keywords = ["*" if node.type == "spread_element" else "" for node in nodes]
        for index in sorted(contextual, key=lambda index: nodes[index].type in FUNCTIONS):
            expected = self.special(
                "expected_argument", callee, self.arguments(values, keywords, types), expected_result, text=str(index)
            )
            values[index] = self.visit_expecting(nodes[index], expected)
        return values, keywords

    def _needs_context(self, node: Node) -> bool:
        if node.type == "call_expression":
            # In `pipe(map(item => ...))`, the type that `pipe` expects gives `item` its type.
            return self.is_typescript and child_of_type(node.children[-1], *FUNCTIONS) is not None
        return node.type in CONTEXTUALLY_TYPED

    def on_new_expression(self, node: Node) -> Expr:
        constructor = node.child_by_field_name("constructor")
        callee = self.visit_use(constructor, "calls") if constructor is not None else UNKNOWN
        types = self.type_arguments(node.child_by_field_name("type_arguments"))
        nodes = children(node.child_by_field_name("arguments"))
        values, keywords = self._walk_arguments(
            self.special("constructor", callee), nodes, types, self.expected_types.pop(node.id, UNKNOWN)
        )
        return self.special("new", callee, self.arguments(values, keywords, types))

    def on_spread_element(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.last_value(node))

    # Wrappers.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        documented_type, parts = self.jsdoc_type(node), children(node)
        if not parts:
            return UNKNOWN
        value = self.visit_expecting(parts[0], documented_type or self.expected_types.pop(node.id, UNKNOWN))
        self.propagate_tests(node, parts[0])
        return documented_type or value

    def on_as_expression(self, node: Node) -> Expr:
        """Returns the asserted type. With `as any` or `satisfies`, the expression keeps its own value."""
        parts = children(node)
        declared = self.annotation(parts[1]) if len(parts) > 1 else UNKNOWN
        if len(parts) == 1 and parts[0].type == "string":
            return self.literal_value(parts[0])
        value = self.visit_expecting(parts[0], declared) if parts else UNKNOWN
        return declared if declared > NULL and node.type == "as_expression" else value

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> Expr:
        declared = next(iter(self.type_arguments(node.children[0])), UNKNOWN)
        value = self.visit_expecting(node.children[-1], declared)
        return declared or value

    def on_instantiation_expression(self, node: Node) -> Expr:
        return next(iter(self.visit_all(node.named_children)), UNKNOWN)

    on_non_null_expression = on_sequence_expression = OperatorWalker.last_value
