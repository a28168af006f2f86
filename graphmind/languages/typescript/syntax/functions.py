"""Walks functions, methods and closures.

A function's body is walked later than its header, when every name that the body can capture has been declared.
"""

from __future__ import annotations

import re
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import FUNCTIONS
from graphmind.languages.typescript.syntax.jsdoc import JSDocWalker, Tag
from graphmind.languages.typescript.syntax.types import ParameterSyntax
from graphmind.store.node_facts import ParameterKind, format_parameter
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.scopes import Frame, Variable
from graphmind.syntax.visitor import child_of_type, children

# A closure inherits the narrowing of only this many variables, so that its cost stays constant.
_MAX_NARROWED = 12
# Each overload stores a list of the earlier overloads. The list is cut at this length to avoid quadratic cost.
_MAX_OVERLOADS = 32
# Only this many bytes before `.prototype` are searched for the constructor's name.
_MAX_CONSTRUCTOR_NAME = 60
_PROTOTYPE = re.compile(rb"\.prototype\b")
_INHERITS = re.compile(rb"inherits\(([\w$]+),")
_LAST_WORD = re.compile(rb"[\w$]*$")


class FunctionHeader(NamedTuple):
    """Holds what is needed to walk a function's body later."""

    node: Node
    parameters: list[ParameterSyntax]
    expected: Expr  # This is the function type that the context expects.
    result: Expr  # This is the declared return type.
    depth: int  # This is how deep the walker was in the syntax tree when it reached the function.


class FunctionWalker(JSDocWalker):
    @cached_property
    def narrowed_variables(self) -> dict[Frame, dict[str, Variable]]:
        """Maps each function's frame to the variables that its type tests have narrowed, by name."""
        return {}

    @cached_property
    def _constructor_names(self) -> set[str]:
        """Returns each name that appears as `name.prototype` or `inherits(name, ...)` in this file."""
        ends = (match.start() for match in _PROTOTYPE.finditer(self.source))
        words = (_LAST_WORD.search(self.source[max(0, end - _MAX_CONSTRUCTOR_NAME) : end]) for end in ends)
        names = [word[0] for word in words if word] + _INHERITS.findall(self.source)
        return {name.decode() for name in names}

    def walk_decorators(self, node: Node) -> None:
        raise NotImplementedError

    def on_function_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return UNKNOWN
        scope, text = self.scope, self.text(name)
        function = self.define_function(node, name, self.extent(node))
        group = [*self.overloads(scope, text)[:_MAX_OVERLOADS], function]
        self.group_overloads(scope, text, function, implemented=node.type != "function_signature")
        self.bind_definition(function)
        if len(group) > 1 and scope.container is None:
            self.bind_value(text, self.make(Op.MERGED, tuple([self.reference(overload) for overload in group])))
        elif not self.is_typescript:
            # Outside strict mode, a function that is declared in a block can also be called after the block.
            outer = self.function_scope()
            is_member = outer.container is not None and (outer.container, text) in self.member_definitions
            if not is_member and text not in outer.variables:
                self.bind_definition(function, outer)
        return UNKNOWN

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def define_function(
        self,
        node: Node,
        name: Node,
        extent: Node,
        *,
        kind: str = "function",
        flags: int = 0,
        parent: int | None = None,
        name_text: str | None = None,
        receiver: Expr = UNKNOWN,
        expected: Expr = UNKNOWN,
        is_annotated: bool = False,
        signature_start: Node | None = None,
    ) -> int:
        """Defines a function, and returns its position in `self.definitions`.

        `extent` is the whole declaration, and `name_text` overrides the text of `name`. `receiver` is the value of
        `this`. `expected` is the function type that the context expects, and `is_annotated` says that this type comes
        from an annotation. `signature_start` is the node at which the displayed signature starts. By default it is
        `node`.
        """
        body, tags = node.child_by_field_name("body"), self.jsdoc_tags(extent)
        if not self.is_typescript and self._is_constructor(node, name_text or self.text(name), tags):
            kind = "class"
        signature = self.header(signature_start or node, body).removesuffix(" =>")
        function = self.define(
            kind,
            name,
            extent,
            signature=signature,
            doc=self.doc_comment(extent),
            flags=flags,
            parent=parent,
            name_text=name_text,
        )
        definition = self.definitions[function]
        self.frames[function] = self.scope.frame
        self.push().owner = function
        if documented_type := self.find_tag_type(tags, "type"):
            expected, is_annotated = documented_type, True
        if node.type in FUNCTIONS and (own_name := node.child_by_field_name("name")):
            self.bind(self.text(own_name), self.reference(function), is_definition=True)
        self.declare_type_parameters(node, function)
        self.declare_template_tags(tags, function)
        header = self._walk_header(node, tags, self.make(Op.SELF, function) if kind == "class" else receiver, expected)

        for position, parameter in enumerate(_without_this(header.parameters)):
            if parameter.rest and self.op(parameter.type) == Op.TUPLE:
                definition.parameters += self._tuple_parameters(parameter)
                continue
            type_ = self.make(Op.ELEMENT, parameter.type) if parameter.rest and parameter.type else parameter.type
            if is_annotated and not type_:
                type_ = self.special("contextual_parameter", expected, text=str(position))
            definition.parameters.append(Parameter(parameter.name, type_, parameter.optional, parameter.rest))
        if header.parameters and header.parameters[0].name == "this" and header.parameters[0].type:
            self.add_member(function, "self", header.parameters[0].type)
        definition.type = header.result
        self.outlines[function].parameters = " ".join(map(_format_parameter, header.parameters))
        if body is not None:
            self.defer(partial(self._infer_result, function, header, is_annotated=is_annotated))
        self.pop()
        return function

    def _tuple_parameters(self, rest: ParameterSyntax) -> list[Parameter]:
        """Expands `...rest: [A, B?]` into one parameter per item, so that argument counts tell overloads apart."""
        tuple_type = rest.node.child_by_field_name("type")
        while tuple_type is not None and tuple_type.type != "tuple_type":
            tuple_type = next(reversed(children(tuple_type)), None)
        required = sum(item.type not in ("optional_type", "optional_parameter") for item in children(tuple_type))
        items = self.table[rest.type][1]
        return [Parameter(rest.name, item, optional=position >= required) for position, item in enumerate(items)]

    def _is_constructor(self, node: Node, name: str, tags: list[Tag]) -> bool:
        """Returns whether a JavaScript function is a constructor function, which is treated as a class."""
        if node.type not in ("function_declaration", "function_expression"):
            return False
        if name in self._constructor_names or any(tag.keyword in ("constructor", "class") for tag in tags):
            return True
        statements = children(node.child_by_field_name("body")) if name.lstrip("_")[:1].isupper() else ()
        return any(self.source.startswith(b"this.", statement.start_byte) for statement in statements)

    def on_arrow_function(self, node: Node) -> Expr:
        expected = self.expected_types.pop(node.id, UNKNOWN)
        if name := node.child_by_field_name("name"):
            return self.reference(self.define_function(node, name, node, expected=expected))
        tags = self.jsdoc_tags(node)
        self.push()
        self.declare_signature_type_parameters(node)
        self.declare_template_tags(tags, None, keys.SIGNATURE_TYPE_PARAMETER)
        header = self._walk_header(node, tags, UNKNOWN, expected)
        result = header.result or self.placeholder()

        def walk() -> None:
            value = self._walk_body(header)
            if not header.result:
                self.fill(result, value)

        self.defer(walk)
        self.pop()
        return self.function_type(header.parameters, result)

    on_function_expression = on_generator_function = on_arrow_function

    def _walk_header(self, node: Node, tags: list[Tag], receiver: Expr, expected: Expr) -> FunctionHeader:
        """Reads a function's parameters and return type, and sets `this` in the current scope."""
        parameters = self.parse_parameters(node)
        result = self.result_type(node, parameters)
        if not self.is_typescript:
            parameters = self.apply_parameter_tags(parameters, tags)
            tag = next((tag for tag in tags if tag.keyword in ("returns", "return") and tag.type), None)
            result = self.tag_type(tag, parameters=parameters) if tag else result
        if node.type != "arrow_function":
            declared_this = (
                parameters[0].type if parameters and parameters[0].name == "this" else self.find_tag_type(tags, "this")
            )
            receiver = declared_this or receiver
            if not receiver:
                contextual = self.special("contextual_this", expected) if expected else UNKNOWN
                receiver = self.first_known(contextual, self.receivers.get(node.id, UNKNOWN))
            self.scope.receiver = receiver
        # A variable stays narrowed inside a closure, unless it is reassigned.
        narrowed = self.narrowed_variables.get(self.scope.frame, {})
        for name, variable in islice(reversed(narrowed.items()), _MAX_NARROWED):
            local = self.find(name) if self.op(variable.current) in (Op.NARROW, Op.EXCLUDE) else None
            if local and local[0] is variable and len(variable.assigned) <= 1:
                self.constants.add(self.bind(name, variable.current))
        return FunctionHeader(node, parameters, expected, result, self.depth)

    def _infer_result(self, function: int, header: FunctionHeader, *, is_annotated: bool) -> None:
        value = self._walk_body(header)
        if not header.result:
            declared_result = self.make(Op.OUTPUT, header.expected) if is_annotated else UNKNOWN
            self.definitions[function].value = self.first_known(declared_result, value)

    def _walk_body(self, header: FunctionHeader) -> Expr:
        """Walks a function's body, and returns the function's inferred result."""
        node, expected, self.depth = header.node, header.expected, header.depth
        is_async, is_generator = child_of_type(node, "async"), child_of_type(node, "*")
        result_type = header.result or (self.make(Op.OUTPUT, expected) if expected else UNKNOWN)
        frame = Frame(self.make(Op.AWAIT, result_type) if is_async and result_type else result_type)
        self.push(frame)
        for position, parameter in enumerate(_without_this(header.parameters)):
            if self.is_typescript and parameter.node.children and parameter.node.children[0].type == "decorator":
                self.walk_decorators(parameter.node)
            contextual = self.special("contextual_parameter", expected, text=str(position)) if expected else UNKNOWN
            value = parameter.type or (self.builtin("Array", contextual) if parameter.rest else contextual)
            value = self.apply_default(value, parameter.default)
            if not parameter.type and parameter.node.id in self.parameter_properties:
                self.definitions[self.parameter_properties[parameter.node.id]].type = value
            if parameter.name:
                variable = self.bind(parameter.name, value)
                variable.declared = value if parameter.type else UNKNOWN
            else:
                self.store(parameter.pattern, value, "let")
        body = node.child_by_field_name("body")
        if body is not None and body.type != "statement_block":
            frame.returns.append(self.visit_expecting(body, frame.expected))
        else:
            self.visit(body)
        if is_generator:
            return self.builtin("Generator", self.union(frame.yields))
        result = self.union(frame.returns)
        return self.builtin("Promise", self.make(Op.AWAIT, result)) if is_async else result

    def apply_default(self, value: Expr, default: Node | None) -> Expr:
        """Returns the value of a parameter or pattern that has a default.

        In JavaScript a default reveals the type only if it is a `new` expression. Otherwise any value may be passed.
        """
        default_value = NULL if default is None else self.visit_expecting(default, value)
        if default_value == NULL:
            return value
        reveals_type = self.is_typescript or (default is not None and default.type == "new_expression")
        if reveals_type:
            return self.first_known(value, self.widen(default_value))
        return self.first_known(value, self.union((UNKNOWN, default_value)))

    def on_return_statement(self, node: Node) -> Expr:
        parts = children(node)
        return self.record_return(self.visit_expecting(parts[0], self.scope.frame.expected) if parts else NULL)

    def on_yield_expression(self, node: Node) -> Expr:
        value = self.last_value(node)
        self.scope.frame.yields.append(self.make(Op.ELEMENT, value) if child_of_type(node, "*") else value)
        return UNKNOWN


def _without_this(parameters: list[ParameterSyntax]) -> list[ParameterSyntax]:
    return [parameter for parameter in parameters if parameter.name != "this"]


def _format_parameter(parameter: ParameterSyntax) -> str:
    if parameter.name == "this":
        return format_parameter("this", ParameterKind.RECEIVER)
    kind = ParameterKind.REST if parameter.rest else ParameterKind.POSITIONAL
    return format_parameter(parameter.name, kind, optional=parameter.optional)
