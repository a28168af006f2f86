"""Expressions: names, calls, literals and the conditions that narrow types."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.syntax.facts import EXTERNAL, NULL, UNKNOWN, Expr, Op
from graphmind.syntax.languages.typescript import keys
from graphmind.syntax.languages.typescript.classes import Classes
from graphmind.syntax.languages.typescript.declarations import CONTEXTUAL, FUNCTIONS
from graphmind.syntax.visitor import child_of_type, children

_MAX_TUPLE = 8
# Each argument's context holds all the other arguments, so only the first few have one.
_MAX_CONTEXTS = 12
_TYPEOF = {"string": "String", "number": "Number", "bigint": "Number", "boolean": "Boolean"}
_EQUALITY = {"===": False, "==": False, "!==": True, "!=": True}
_ASSERTIONS = ("assert", "invariant")
_LITERALS = ("string", "true", "false", "number")


class Values(Classes):
    # The bytes of the condition being walked, outside which a call cannot be a type test.
    _condition = (0, 0)

    @cached_property
    def pushed(self) -> dict[Expr, tuple[Expr, list[Expr]]]:
        """For each `[]`, the expression that stands for its elements, and what has been pushed onto it."""
        return {}

    def finish(self) -> None:
        super().finish()
        for element, values in self.pushed.values():
            self.fill(element, self.union(values) if values else UNKNOWN)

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
            return self.mention(node, kind)
        if form == "member_expression":
            return self.attribute(node, kind)
        if form in ("parenthesized_expression", "non_null_expression", "sequence_expression") and (
            parts := children(node)
        ):
            if form != "parenthesized_expression" or not self.tags(node):
                self.visit_all(parts[:-1])
                return self.within_depth(self.named, parts[-1], kind)
        if form == "subscript_expression" and (index := node.child_by_field_name("index")) and index.type == "string":
            name = self.key(index)
            return self.use(kind, self.member(self.field(node, "object"), name), index, called=name)
        return self.visit(node)

    def on_identifier(self, node: Node) -> Expr:
        if node.end_byte - node.start_byte == len("exports") and self.text(node) == "exports":
            return self.mention(node) if self.find("exports") or self.typed else self.exported()
        return self.mention(node)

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
            return value if kind == "references" else self.use(kind, value, parts[-1])
        value = self.make(Op.MEMBER, owner, name)
        return value if name == "prototype" else self.use(kind, value, parts[-1], called=name)

    def on_subscript_expression(self, node: Node) -> Expr:
        index = node.child_by_field_name("index")
        if index is not None and index.type == "string":
            return self.named(node, "references")
        owner = self.field(node, "object")
        if index is not None and self.source.startswith(b"Symbol.", index.start_byte):
            return self.member(owner, f"[{self.text(index)}]")
        key = self.argument(index) if index is not None else UNKNOWN
        return self.make(Op.INDEX, owner, self.arguments([key])) if owner else UNKNOWN

    # Calls.

    def on_call_expression(self, node: Node) -> Expr:
        parts = node.children
        function, listed = parts[0], parts[-1]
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
        if self._condition[0] <= node.start_byte < self._condition[1]:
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
            self.test(node, nodes[0], given[0], self.special("guard", call, text="is 0"))
        elif function.type == "member_expression" and self.op(callee) == Op.MEMBER:
            self.test(node, function.children[0], self.table[callee][1], self.special("guard", call, text="is this"))

    def argument(self, node: Node) -> Expr:
        return self.literal_value(node) if node.type in _LITERALS else self.visit(node)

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
        values, keywords = self._arguments(self.special("constructor", callee), nodes, types, UNKNOWN)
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
        self.imply(node, parts[0])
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

    on_non_null_expression = on_sequence_expression = Classes.last_value

    # Literals.

    def on_string(self, node: Node) -> Expr:
        return self.builtin("String")

    def on_template_string(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("String")

    def on_number(self, node: Node) -> Expr:
        return self.builtin("Number")

    def on_true(self, node: Node) -> Expr:
        return self.builtin("Boolean")

    def on_regex(self, node: Node) -> Expr:
        return self.builtin("RegExp")

    def on_null(self, node: Node) -> Expr:
        return NULL

    def on_meta_property(self, node: Node) -> Expr:
        return EXTERNAL

    on_false = on_true
    on_undefined = on_null
    on_comment = on_jsx_text = Classes.skip

    def on_array(self, node: Node) -> Expr:
        wanted, parts = self.wanted.pop(node.id, UNKNOWN), children(node)
        if not parts:
            element = self.later()
            array = self.builtin("Array", element)
            self.pushed[array] = (element, [])
            return array
        short = len(parts) <= _MAX_TUPLE and not child_of_type(node, "spread_element")
        values = []
        for position, part in enumerate(parts):
            contextual = wanted and part.type in CONTEXTUAL
            values.append(self.visit_as(part, self.make(Op.ITEM, wanted, position * short) if contextual else UNKNOWN))
        return self.make(Op.TUPLE, tuple(values)) if short else self.builtin("Array", self.union(values))

    def on_object(self, node: Node) -> Expr:
        wanted, itself = self.wanted.pop(node.id, UNKNOWN), self.later()
        fields: list[tuple[str, Expr]] = []
        receiver = self.special("object", itself, wanted)
        for part in children(node):
            kind = part.type
            if kind == "shorthand_property_identifier":
                fields.append((self.text(part), self.visit(part)))
            elif kind == "spread_element":
                fields.append(("...", self.last_value(part)))
            elif kind in ("pair", "method_definition"):
                if field := self._property_of(part, wanted, receiver):
                    fields.append(field)
            else:
                self.visit(part)
        value = self.record(fields)
        self.fill(itself, value)
        return value

    def _property_of(self, part: Node, wanted: Expr, receiver: Expr) -> tuple[str, Expr] | None:
        is_pair = part.type == "pair"
        name = part.child_by_field_name("key" if is_pair else "name")
        node = part.child_by_field_name("value") if is_pair else part
        if name is None or node is None:
            return None
        key = self.key(name)
        if name.type == "computed_property_name":
            self.visit(name)
        if is_pair and node.type not in CONTEXTUAL:
            value = self.literal_value(node) if node.type == "string" and key in ("type", "kind") else self.visit(node)
            return key, self.stated(part) or value
        wanted = self.member(wanted, key) if wanted else UNKNOWN
        if is_pair and node.type not in FUNCTIONS:
            return key, self.visit_as(node, wanted)
        accessor = None if is_pair else child_of_type(part, "get", "set")
        kind = "property" if accessor else "method"
        method = self.function(node, name, part, kind=kind, called=key, receiver=receiver, wanted=wanted, lead=part)
        return None if accessor and accessor.type == "set" else (key, self.reference(method))

    # Operators and conditions.

    def condition(self, node: Node | None) -> Node | None:
        """Mark the node that is visited next as one whose truth matters."""
        if node is not None and not self._condition[0] <= node.start_byte < node.end_byte <= self._condition[1]:
            self._condition = (node.start_byte, node.end_byte)
        return node

    def test(self, condition: Node, subject: Node, value: Expr, tested: Expr) -> None:
        subject = self.unwrapped(subject)
        if subject.type == "member_expression":
            if subject.end_byte - subject.start_byte < 200:
                super().test(condition, subject, value, tested)
        elif subject.type == "identifier" and self.find(name := self.text(subject)):
            super().test(condition, subject, value, tested)
            if found := self.find(name):
                self.tested.setdefault(self.scope.frame, {})[name] = found[0]

    def on_ternary_expression(self, node: Node) -> Expr:
        arms = [node.child_by_field_name("consequence"), node.child_by_field_name("alternative")]
        if wanted := self.wanted.pop(node.id, UNKNOWN):
            self.wanted.update({arm.id: wanted for arm in arms if arm is not None})
        condition = self.condition(node.child_by_field_name("condition"))
        return self.choose([(condition, arms[0]), (None, arms[1])], exhaustive=True)

    def on_unary_expression(self, node: Node) -> Expr:
        operator, argument = node.children[0].type, node.children[-1]
        self.visit(argument)
        if operator == "!":
            self.imply(node, argument, negated=True)
        return (
            NULL if operator == "void" else self.builtin({"!": "Boolean", "typeof": "String"}.get(operator, "Number"))
        )

    def on_binary_expression(self, node: Node) -> Expr:
        parts = node.children
        left, right = parts[0], parts[-1]
        operator = parts[1].type if len(parts) == 3 else self.text(node.child_by_field_name("operator"))
        if operator in ("&&", "||", "??"):
            if wanted := self.wanted.pop(node.id, UNKNOWN):
                self.wanted[right.id] = wanted
            return self.short_circuit(node, self.condition(left), right, conjunction=operator == "&&")
        if operator in _EQUALITY:
            self._compare(node, left, right, negated=_EQUALITY[operator])
            return self.builtin("Boolean")
        first, second = self.visit(left), self.visit(right)
        if operator == "instanceof":
            self.test(node, left, first, self.special("base", second))
        elif operator == "in" and left.type == "string":
            self.test(node, right, second, self.operator(f"has {self.key(left)}"))
        if operator == "+" and (first != second or not first):
            return self.builtin("String")
        return first if operator == "+" else self.builtin("Boolean" if operator[:1] in "i<>" else "Number")

    def _compare(self, node: Node, left: Node, right: Node, *, negated: bool) -> None:
        if left.type == "string":
            left, right = right, left
        subject, value = self.compared(left)
        self.test_equal(right, left, subject, value, right)
        self.imply(node, right, negated=negated)

    def compared(self, node: Node) -> tuple[Node | None, Expr]:
        """Visit one side of a comparison. Return what it could tell the type of, and the value that it reads."""
        node = self.unwrapped(node)
        if node.type == "unary_expression" and node.children[0].type == "typeof":
            return node.children[-1], self.visit(node.children[-1])
        value = self.visit(node)
        while self.op(value) in (Op.NARROW, Op.EXCLUDE):
            value = self.table[value][1]
        if node.type == "member_expression" and self.op(value) == Op.MEMBER:
            return node.children[0], self.table[value][1]
        return None, UNKNOWN

    def test_equal(self, condition: Node, left: Node, subject: Node | None, value: Expr, right: Node) -> None:
        """Visit what `typeof subject` or `subject.tag` is compared with."""
        other, left = self.argument(right), self.unwrapped(left)
        if subject is None:
            return
        if left.type == "unary_expression":
            word = self.key(right) if right.type == "string" else ""
            if word in _TYPEOF or word == "function":
                tested = self.builtin(_TYPEOF[word]) if word in _TYPEOF else self.operator("callable")
                self.test(condition, subject, value, tested)
        elif (
            right.type in ("string", "true", "false") or self.source[right.start_byte : right.start_byte + 1].isupper()
        ):
            self.test(condition, subject, value, self.operator(f"where {self.text(left.children[-1])}", other))
