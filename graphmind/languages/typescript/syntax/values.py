"""Names, members and calls."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.conditions import Conditions
from graphmind.languages.typescript.syntax.declarations import CONTEXTUAL, FUNCTIONS
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

# Each argument's context holds all the other arguments, so only the first few have one.
_MAX_CONTEXTS = 12
_TRANSPARENT = ("parenthesized_expression", "non_null_expression", "sequence_expression")
_ASSERTIONS = ("assert", "invariant")


class Values(Conditions):
    @cached_property
    def _awaited(self) -> set[int]:
        """Where the chains of calls start whose `await` the grammar has misplaced."""
        return set()

    def idiom(self, callee: str, node: Node, arguments: list[Node]) -> Expr | None:
        """The value of a call that stands for a declaration, such as `require`."""
        raise NotImplementedError

    def exported(self) -> Expr:
        """What `module.exports` holds."""
        self.definitions[0].flags |= keys.IS_MODULE
        return self.special("required", self.reference(0))

    # Names.

    def named(self, node: Node, kind: str) -> Expr:
        form = node.type
        if form == "identifier":
            return self.read_name(node, kind)
        if form == "member_expression":
            return self.attribute(node, kind)
        if form in _TRANSPARENT and (parts := children(node)) and not self.tags(node):
            self.visit_all(parts[:-1])
            return self.within_depth(self.named, parts[-1], kind)
        if form == "as_expression" and kind == "calls" and (parts := children(node)):
            # Whatever it is cast to, the same function runs.
            value = self.within_depth(self.named, parts[0], kind)
            return self.first(self.annotation(parts[-1]) if len(parts) > 1 else UNKNOWN, value)
        if form == "subscript_expression" and (index := self.named_index(node)):
            name = self.key(index)
            self.visit(index)
            return self.use(kind, self.member(self.field(node, "object"), name), index, called=name)
        return self.visit(node)

    def on_identifier(self, node: Node) -> Expr:
        if node.end_byte - node.start_byte == len("exports") and self.text(node) == "exports":
            return self.read_name(node) if self.find("exports") or self.typed else self.exported()
        return self.read_name(node)

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_super(self, node: Node) -> Expr:
        receiver = self.table[self.scope.receiver]
        if receiver[0] == Op.SELF:
            return self.make(Op.SUPER, receiver[1])
        if receiver[0] == Op.TYPE and (own := self.table[receiver[1]])[0] == Op.SELF:
            return self.make(Op.TYPE, next(iter(self.definitions[own[1]].bases), UNKNOWN))
        return UNKNOWN

    def on_member_expression(self, node: Node) -> Expr:
        return self.narrowed(self.attribute(node, "references"))

    def attribute(self, node: Node, kind: str) -> Expr:
        parts = node.children
        name = self.text(parts[-1])
        if name == "exports" and self.text(parts[0]) == "module":
            value = self.exported()
            return value if kind == "references" else self.use(kind, value, parts[-1])
        owner = self.visit(parts[0])
        if name == "constructor":
            value = self.make(Op.TYPE, owner)
            if kind != "references":
                self.use(kind, self.union((value, UNKNOWN)), parts[-1])  # It may be any subclass.
            return value
        value = self.make(Op.MEMBER, owner, name)
        return value if name == "prototype" else self.use(kind, value, parts[-1], called=name)

    def on_subscript_expression(self, node: Node) -> Expr:
        index = node.child_by_field_name("index")
        if index is not None and index.type == "string":
            return self.named(node, "references")
        owner = self.field(node, "object")
        key = self.argument(index) if index is not None else UNKNOWN
        value = self.make(Op.INDEX, owner, self.arguments([key])) if owner else UNKNOWN
        return self.first(self.member(owner, self.key(index)), value) if owner and self.named_index(node) else value

    def named_index(self, node: Node) -> Node | None:
        """The index of `owner[index]`, if it names one member: a string, or a symbol that is not local."""
        index = node.child_by_field_name("index")
        if index is None or index.type == "string":
            return index
        if self.source.startswith(b"Symbol.", index.start_byte) or (
            index.type == "identifier" and not self.find(self.text(index))
        ):
            self.computed.add(index.id)
            return index
        return None

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        parts = node.children
        function = parts[0]
        # The grammar takes `await load<T>()` for `(await load)<T>()`, and does the same with `!`.
        while function.type in ("await_expression", "unary_expression"):
            if function.type == "await_expression":
                self._awaited.add(node.start_byte)
            function = function.children[-1]
        value = self._call(node, function, parts)
        if node.start_byte in self._awaited and not self.source[node.end_byte : node.end_byte + 80].lstrip().startswith(
            b"."
        ):
            return self.make(Op.AWAIT, value)
        return value

    def _call(self, node: Node, function: Node, parts: list[Node]) -> Expr:
        listed = parts[-1]
        nodes = children(listed) if listed.type == "arguments" else [listed]
        written = self.text(function) if function.end_byte - function.start_byte < 40 else ""
        if (value := self.idiom(written, node, nodes)) is not None:
            return value
        types = self.type_arguments(node.child_by_field_name("type_arguments")) if len(parts) > 2 else ()
        if self.unwrapped(function).type in FUNCTIONS:
            values = tuple(self.visit_all(nodes))
            return self.call(self.visit_as(function, self.make(Op.SIGNATURE, values, UNKNOWN)), *values)
        if written == "super":
            callee = self.use("calls", self.special("parent", self.scope.receiver), function)
        else:
            callee = self.named(function, "calls")
        asserts = written.rpartition(".")[2].startswith(_ASSERTIONS) or written == "assert.ok"
        if asserts:
            self.condition(node)
        values_, keywords = self._arguments(callee, nodes, types, self.wanted.pop(node.id, UNKNOWN))
        call = self.make(Op.CALL, callee, self.arguments(values_, keywords, types))
        if function.type == "member_expression":
            self._method_call(function, callee, nodes, values_)
        if self.in_condition(node):
            self._guard(node, function, callee, call, nodes, values_)
            if asserts:
                self.assume(nodes[0] if nodes and nodes[0].type != "identifier" else node, holds=True)
        return call

    def _method_call(self, function: Node, callee: Expr, nodes: list[Node], values: list[Expr]) -> None:
        if self.op(callee) != Op.MEMBER:
            return
        _, owner, name = self.table[callee]
        if name in ("push", "unshift") and owner in self.pushed:
            self.pushed[owner][1].extend(values)
        elif name in ("call", "apply") and nodes and nodes[0].type in ("this", "null", "undefined"):
            # `spin.call(this)` runs `spin`.
            target = function.children[0]
            target = target.children[-1] if target.type == "member_expression" else target
            if target.type in ("identifier", "property_identifier"):
                self.use("calls", self.special("invoked", owner), target)

    def _guard(
        self, node: Node, function: Node, callee: Expr, call: Expr, nodes: list[Node], given: list[Expr]
    ) -> None:
        if nodes:
            self.record_type_test(node, nodes[0], given[0], self.special("guard", call, text="is 0"))
        elif function.type == "member_expression" and self.op(callee) == Op.MEMBER:
            self.record_type_test(
                node, function.children[0], self.table[callee][1], self.special("guard", call, text="is this")
            )

    def _arguments(
        self, callee: Expr, nodes: list[Node], types: list[Expr] | tuple[()], result: Expr
    ) -> tuple[list[Expr], list[str]]:
        """Closures come last, since the other arguments may settle the types of their parameters."""
        waiting = [at for at, node in enumerate(nodes[:_MAX_CONTEXTS]) if self._needs_context(node)]
        values = [UNKNOWN if at in waiting else self.argument(node) for at, node in enumerate(nodes)]
        keywords = ["*" if node.type == "spread_element" else "" for node in nodes]
        for at in sorted(waiting, key=lambda at: nodes[at].type in FUNCTIONS):
            wanted = self.special("wanted", callee, self.arguments(values, keywords, types), result, text=str(at))
            values[at] = self.visit_as(nodes[at], wanted)
        return values, keywords

    def _needs_context(self, node: Node) -> bool:
        if node.type == "call_expression":
            # In `pipe(map(item => ...))`, what `pipe` wants gives `item` its type.
            return self.typed and child_of_type(node.children[-1], *FUNCTIONS) is not None
        return node.type in CONTEXTUAL

    def on_new_expression(self, node: Node) -> Expr:
        made = node.child_by_field_name("constructor")
        callee = self.named(made, "calls") if made is not None else UNKNOWN
        types = self.type_arguments(node.child_by_field_name("type_arguments"))
        nodes = children(node.child_by_field_name("arguments"))
        values, keywords = self._arguments(
            self.special("constructor", callee), nodes, types, self.wanted.pop(node.id, UNKNOWN)
        )
        return self.special("new", callee, self.arguments(values, keywords, types))

    def on_spread_element(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_await_expression(self, node: Node) -> Expr:
        return self.make(Op.AWAIT, self.last_value(node))

    # Wrappers.

    def on_parenthesized_expression(self, node: Node) -> Expr:
        stated, parts = self.stated(node), children(node)
        if not parts:
            return UNKNOWN
        value = self.visit_as(parts[0], stated or self.wanted.pop(node.id, UNKNOWN))
        self.propagate_tests(node, parts[0])
        return stated or value

    def on_as_expression(self, node: Node) -> Expr:
        """A cast to `any` changes nothing about the value."""
        parts = children(node)
        declared = self.annotation(parts[1]) if len(parts) > 1 else UNKNOWN
        if len(parts) == 1 and parts[0].type == "string":
            return self.literal_value(parts[0])
        value = self.visit_as(parts[0], declared) if parts else UNKNOWN
        return declared if declared > NULL and node.type == "as_expression" else value

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> Expr:
        declared = next(iter(self.type_arguments(node.children[0])), UNKNOWN)
        value = self.visit_as(node.children[-1], declared)
        return declared or value

    def on_instantiation_expression(self, node: Node) -> Expr:
        return next(iter(self.visit_all(node.named_children)), UNKNOWN)

    on_non_null_expression = on_sequence_expression = Conditions.last_value
