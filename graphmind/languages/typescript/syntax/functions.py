"""Functions, methods and closures."""

from __future__ import annotations

import re
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.annotations import Input
from graphmind.languages.typescript.syntax.declarations import FUNCTIONS
from graphmind.languages.typescript.syntax.jsdoc import Comments, Tag
from graphmind.store.node_facts import ParameterKind, format_parameter
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.scopes import Frame, Variable
from graphmind.syntax.visitor import child_of_type, children

_MAX_NARROWED = 12
_MAX_OVERLOADS = 32
_PROTOTYPE = re.compile(rb"\.prototype\b")
_INHERITS = re.compile(rb"inherits\(([\w$]+),")
_LAST_WORD = re.compile(rb"[\w$]*$")


class Body(NamedTuple):
    """What a function's body needs when its turn comes."""

    node: Node
    inputs: list[Input]
    wanted: Expr  # The function type that its surroundings call for.
    result: Expr  # As declared.
    depth: int


class Functions(Comments):
    @cached_property
    def tested(self) -> dict[Frame, dict[str, Variable]]:
        """The variables that type tests have been about, by function."""
        return {}

    @cached_property
    def _prototyped(self) -> set[str]:
        """The names that this file gives a `prototype` or a base."""
        ends = (match.start() for match in _PROTOTYPE.finditer(self.source))
        words = (_LAST_WORD.search(self.source[max(0, end - 60) : end]) for end in ends)
        return {name.decode() for name in (*(word[0] for word in words if word), *_INHERITS.findall(self.source))}

    def decorate(self, node: Node) -> None:
        raise NotImplementedError

    def on_function_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return UNKNOWN
        place, text = self.scope, self.text(name)
        function = self.function(node, name, self.extent(node))
        group = [*self.overloads(place, text)[:_MAX_OVERLOADS], function]
        self.group_overloads(place, text, function, implemented=node.type != "function_signature")
        self.name_definition(function)
        if len(group) > 1 and place.holder is None:
            self.name_value(text, self.make(Op.MERGED, tuple([self.reference(each) for each in group])))
        elif not self.typed:
            # Outside strict mode, a function that is declared in a block can be called after it.
            outer = self.function_scope()
            taken = text in outer.variables or (outer.holder is not None and (outer.holder, text) in self.declared)
            if not taken:
                self.name_definition(function, outer)
        return UNKNOWN

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def function(
        self,
        node: Node,
        name: Node,
        extent: Node,
        *,
        kind: str = "function",
        flags: int = 0,
        parent: int | None = None,
        called: str | None = None,
        receiver: Expr = UNKNOWN,
        wanted: Expr = UNKNOWN,
        declared: bool = False,
        lead: Node | None = None,
    ) -> int:
        """Define a function. `declared` says that `wanted` is its own type, and `lead` starts its signature."""
        body, tags = node.child_by_field_name("body"), self.tags(extent)
        if not self.typed and self._is_constructor(node, called or self.text(name), tags):
            kind = "class"
        signature = self.header(lead or node, body).removesuffix(" =>")
        function = self.define(
            kind, name, extent, signature=signature, doc=self.doc(extent), flags=flags, parent=parent, called=called
        )
        definition = self.definitions[function]
        self.frames[function] = self.scope.frame
        self.push().owner = function
        if stated := self.tagged(tags, "type"):
            wanted, declared = stated, True
        if node.type in FUNCTIONS and (own_name := node.child_by_field_name("name")):
            self.bind(self.text(own_name), self.reference(function), named=True)
        self.type_parameters(node, function)
        self.templates(tags, function)
        header = self._header(node, tags, self.make(Op.SELF, function) if kind == "class" else receiver, wanted)

        for position, each in enumerate([it for it in header.inputs if it.name != "this"]):
            if each.rest and self.op(each.type) == Op.TUPLE:
                definition.parameters += self._tuple_parameters(each)
                continue
            type_ = self.make(Op.ELEMENT, each.type) if each.rest and each.type else each.type
            type_ = type_ or (self.special("input", wanted, text=str(position)) if declared else UNKNOWN)
            definition.parameters.append(Parameter(each.name, type_, each.optional, each.rest))
        if header.inputs and header.inputs[0].name == "this" and header.inputs[0].type:
            self.add_member(function, "self", header.inputs[0].type)
        definition.type = header.result
        self.outlines[function].parameters = " ".join(map(_format_input, header.inputs))
        if body is not None:
            self.defer(partial(self._infer, function, header, declared=declared))
        self.pop()
        return function

    def _tuple_parameters(self, rest: Input) -> list[Parameter]:
        """`...rest: [A, B?]` declares one parameter for each item, so the count of arguments tells overloads apart."""
        written = rest.node.child_by_field_name("type")
        while written is not None and written.type != "tuple_type":
            written = next(reversed(children(written)), None)
        required = sum(item.type not in ("optional_type", "optional_parameter") for item in children(written))
        items = self.table[rest.type][1]
        return [Parameter(rest.name, item, optional=position >= required) for position, item in enumerate(items)]

    def _is_constructor(self, node: Node, name: str, tags: list[Tag]) -> bool:
        """Whether a function is a class written the old way."""
        if node.type not in ("function_declaration", "function_expression"):
            return False
        if name in self._prototyped or any(tag.word in ("constructor", "class") for tag in tags):
            return True
        statements = children(node.child_by_field_name("body")) if name.lstrip("_")[:1].isupper() else ()
        return any(self.source.startswith(b"this.", each.start_byte) for each in statements)

    def on_arrow_function(self, node: Node) -> Expr:
        wanted = self.wanted.pop(node.id, UNKNOWN)
        if name := node.child_by_field_name("name"):
            return self.reference(self.function(node, name, node, wanted=wanted))
        tags = self.tags(node)
        self.push()
        self.signature_parameters(node)
        self.templates(tags, None, keys.OF_SIGNATURE)
        header = self._header(node, tags, UNKNOWN, wanted)
        result = header.result or self.placeholder()

        def walk() -> None:
            value = self._body(header)
            if not header.result:
                self.fill(result, value)

        self.defer(walk)
        self.pop()
        return self.signature(header.inputs, result)

    on_function_expression = on_generator_function = on_arrow_function

    def _header(self, node: Node, tags: list[Tag], receiver: Expr, wanted: Expr) -> Body:
        inputs = self.inputs(node)
        result = self.result_type(node, inputs)
        if not self.typed:
            inputs = self.documented(inputs, tags)
            tag = next((each for each in tags if each.word in ("returns", "return") and each.type), None)
            result = self.tag_type(tag, inputs=inputs) if tag else result
        if node.type != "arrow_function":
            stated = inputs[0].type if inputs and inputs[0].name == "this" else self.tagged(tags, "this")
            self.scope.receiver = (
                stated
                or receiver
                or self.first(self.special("this", wanted) if wanted else UNKNOWN, self.receivers.get(node.id, UNKNOWN))
            )
        # What a test has shown of a variable still holds inside a closure, unless the variable changes.
        for name, variable in islice(reversed(self.tested.get(self.scope.frame, {}).items()), _MAX_NARROWED):
            found = self.find(name) if self.op(variable.current) in (Op.NARROW, Op.EXCLUDE) else None
            if found and found[0] is variable and len(variable.assigned) <= 1:
                self.constants.add(self.bind(name, variable.current))
        return Body(node, inputs, wanted, result, self.depth)

    def _infer(self, function: int, header: Body, *, declared: bool) -> None:
        value = self._body(header)
        if not header.result:
            promised = self.make(Op.OUTPUT, header.wanted) if declared else UNKNOWN
            self.definitions[function].value = self.first(promised, value)

    def _body(self, header: Body) -> Expr:
        """Walk a function's body, and return its result."""
        node, wanted, self.depth = header.node, header.wanted, header.depth
        is_async, is_generator = child_of_type(node, "async"), child_of_type(node, "*")
        expected = header.result or (self.make(Op.OUTPUT, wanted) if wanted else UNKNOWN)
        frame = Frame(self.make(Op.AWAIT, expected) if is_async and expected else expected)
        self.push(frame)
        for position, each in enumerate([it for it in header.inputs if it.name != "this"]):
            if self.typed and each.node.children and each.node.children[0].type == "decorator":
                self.decorate(each.node)
            given = self.special("input", wanted, text=str(position)) if wanted else UNKNOWN
            value = each.type or (self.builtin("Array", given) if each.rest else given)
            value = self.defaulted(value, each.default)
            if not each.type and each.node.id in self.properties:
                self.definitions[self.properties[each.node.id]].type = value
            if each.name:
                variable = self.bind(each.name, value)
                variable.declared = value if each.type else UNKNOWN
            else:
                self.store(each.pattern, value, "let")
        body = node.child_by_field_name("body")
        if body is not None and body.type != "statement_block":
            frame.returns.append(self.visit_as(body, frame.expected))
        else:
            self.visit(body)
        if is_generator:
            return self.builtin("Generator", self.union(frame.yields))
        result = self.union(frame.returns)
        return self.builtin("Promise", self.make(Op.AWAIT, result)) if is_async else result

    def defaulted(self, value: Expr, default: Node | None) -> Expr:
        """A value that has a default. In JavaScript, only `new` says what else may come."""
        given = NULL if default is None else self.visit_as(default, value)
        if given == NULL:
            return value
        telling = self.typed or (default is not None and default.type == "new_expression")
        return self.first(value, self.loosened(given) if telling else self.union((UNKNOWN, given)))

    def on_return_statement(self, node: Node) -> Expr:
        parts = children(node)
        return self.record_return(self.visit_as(parts[0], self.scope.frame.expected) if parts else NULL)

    def on_yield_expression(self, node: Node) -> Expr:
        value = self.last_value(node)
        self.scope.frame.yields.append(self.make(Op.ELEMENT, value) if child_of_type(node, "*") else value)
        return UNKNOWN


def _format_input(parameter: Input) -> str:
    if parameter.name == "this":
        return format_parameter("this", ParameterKind.RECEIVER)
    kind = ParameterKind.REST if parameter.rest else ParameterKind.POSITIONAL
    return format_parameter(parameter.name, kind, optional=parameter.optional)
