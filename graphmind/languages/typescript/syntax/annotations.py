"""TypeScript's types. Each becomes a value of that type."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.declarations import Declarations
from graphmind.syntax.facts import ALIAS, EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children

# Past this many, a union of literals is just a string.
_MAX_LITERALS = 10
_PRIMITIVES = {"string": "String", "number": "Number", "bigint": "Number", "boolean": "Boolean"}
_WORDS = {"void": NULL, "never": NULL, "undefined": NULL, "null": NULL, "symbol": EXTERNAL, "unique symbol": EXTERNAL}


class Input(NamedTuple):
    """A parameter as it is written."""

    node: Node
    pattern: Node
    name: str
    type: Expr
    default: Node | None
    optional: bool
    rest: bool


class Annotations(Declarations):
    def members(self, body: Node, holder: int | None) -> list[tuple[str, Expr]]:
        """The members of an interface or an object type. Without a holder, its properties are no nodes."""
        raise NotImplementedError

    def annotation(self, node: Node | None, kind: str = "references") -> Expr:
        if node is None:
            return UNKNOWN
        handler: Callable[[Node], Expr] | None = getattr(self, f"type_{node.type}", None)
        if handler is None:
            return self.within_depth(self._named_type, node, kind)
        return self.within_depth(handler, node)

    def type_field(self, node: Node, name: str) -> Expr:
        return self.annotation(node.child_by_field_name(name))

    def type_arguments(self, node: Node | None) -> list[Expr]:
        return [self.annotation(each) for each in children(node)]

    def _named_type(self, node: Node, kind: str) -> Expr:
        arguments = None
        if node.type == "generic_type":
            node, arguments = node.children[0], node.child_by_field_name("type_arguments")
        if node.type == "type_identifier":
            name = self.text(node)
            if name in _WORDS or name in _PRIMITIVES:
                return self.type_predefined_type(node)
            found = self.find(f":{name}")
            if found and found[0].current != NULL and self.op(found[0].current) == Op.DEFINITION:
                definition = self.table[found[0].current][1]
                if self.definitions[definition].kind == TYPE_PARAMETER:
                    return self.instance(found[0].current)
            found = found or (None if self.typed else self.find(name))
            generic = found[0].current if found else self.make(Op.NAME, self.scope.lookup_scope, name)
        elif node.type in ("nested_type_identifier", "member_expression"):
            owner, node = self.path_value(node.children[0]), node.children[-1]
            generic = self.special("qualified", owner, text=self.text(node))
        else:
            return UNKNOWN
        return self.instance(self.use(kind, self.special("type", generic), node), self.type_arguments(arguments))

    def path_value(self, node: Node) -> Expr:
        """A dotted name, or `import("module")`, inside a type."""
        path = []
        while node.type in ("member_expression", "nested_identifier"):
            path.append(node.children[-1])
            node = node.children[0]
        if node.type == "call_expression":
            written = child_of_type(node.child_by_field_name("arguments"), "string")
            value = self.special("typings", text=self.key(written)) if written else UNKNOWN
        elif node.type == "identifier":
            value = self.read_name(node)
        else:
            value = self.scope.receiver if node.type == "this" else UNKNOWN
        for name in reversed(path):
            value = self.use("references", self.member(value, self.text(name)), name)
        return value

    def _inner_type(self, node: Node) -> Expr:
        parts = children(node)
        return self.annotation(parts[-1]) if parts else UNKNOWN

    type_type_annotation = type_opting_type_annotation = type_omitting_type_annotation = _inner_type
    type_adding_type_annotation = type_type_predicate_annotation = type_asserts_annotation = _inner_type
    type_parenthesized_type = type_readonly_type = type_optional_type = type_flow_maybe_type = _inner_type
    type_constraint = type_default_type = type_required_parameter = type_optional_parameter = _inner_type

    def type_predefined_type(self, node: Node) -> Expr:
        name = self.text(node)
        return self.builtin(_PRIMITIVES[name]) if name in _PRIMITIVES else _WORDS.get(name, UNKNOWN)

    def type_literal_type(self, node: Node) -> Expr:
        return _WORDS.get(self.text(node)) or self.literal_value(node.children[0])

    def literal_value(self, node: Node) -> Expr:
        if node.type == "string":
            return self.literal(self.key(node))
        return self.special("flag" if node.type in ("true", "false") else "number", text=self.text(node)[:20])

    def type_template_literal_type(self, node: Node) -> Expr:
        return self.builtin("String")

    def type_this_type(self, node: Node) -> Expr:
        return self.scope.receiver

    def type_array_type(self, node: Node) -> Expr:
        return self.builtin("Array", self.annotation(node.children[0]))

    def type_rest_type(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self._inner_type(node))

    def type_tuple_type(self, node: Node) -> Expr:
        parts = children(node)
        values = [self.annotation(part) for part in parts]
        if any(self.text(part).startswith("...") for part in parts):
            return self.builtin("Array", self.union(values))
        return self.make(Op.TUPLE, tuple(values))

    def _operands(self, node: Node) -> list[Node]:
        """The parts of `A | B | C`, which the grammar nests to the left."""
        operands, pending = [], [node]
        while pending:
            part = pending.pop()
            if part.type == node.type:
                pending += reversed(children(part))
            else:
                operands.append(part)
        return operands

    def type_union_type(self, node: Node) -> Expr:
        parts = self._operands(node)
        many = sum(part.type == "literal_type" for part in parts) > _MAX_LITERALS
        values = [self.builtin("String") if many and it.type == "literal_type" else self.annotation(it) for it in parts]
        return self.union(values)

    def type_intersection_type(self, node: Node) -> Expr:
        return self.operator("&", *[self.annotation(part) for part in self._operands(node)])

    def type_type_query(self, node: Node) -> Expr:
        parts = children(node)
        if parts and parts[0].type == "instantiation_expression":
            parts = children(parts[0])
        return self.special("typeof", self.path_value(parts[0])) if parts else UNKNOWN

    def type_index_type_query(self, node: Node) -> Expr:
        return self.operator("keyof", self._inner_type(node))

    def type_lookup_type(self, node: Node) -> Expr:
        parts = self.type_arguments(node)
        return self.operator("index", *parts) if len(parts) == 2 else UNKNOWN

    def type_conditional_type(self, node: Node) -> Expr:
        tested = self.type_field(node, "left")
        self.push()
        wanted, result = self.type_field(node, "right"), self.type_field(node, "consequence")
        self.pop()
        return self.operator("if", tested, wanted, result, self.type_field(node, "alternative"))

    def type_infer_type(self, node: Node) -> Expr:
        name, *bounds = children(node) or [node]
        parameter = self._type_parameter(name, self.scope.owner, keys.OF_SIGNATURE)
        self.definitions[parameter].type = self.annotation(bounds[0]) if bounds else UNKNOWN
        return self.instance(self.reference(parameter))

    def type_object_type(self, node: Node, holder: int | None = None) -> Expr:
        signature = child_of_type(node, "index_signature")
        clause = child_of_type(signature, "mapped_type_clause")
        if signature is None or clause is None:
            return self.record(self.members(node, holder))
        names = self.type_field(clause, "type")
        self.push()
        key = self._type_parameter(clause.children[0], self.scope.owner, keys.OF_SIGNATURE)
        self.type_field(clause, "alias")
        value = self.type_field(signature, "type")
        self.pop()
        return self.operator("map", names, self.instance(self.reference(key)), value)

    def type_function_type(self, node: Node) -> Expr:
        self.push()
        self.signature_parameters(node)
        inputs = self.inputs(node)
        value = self.signature(inputs, self.result_type(node, inputs))
        self.pop()
        return value

    def type_constructor_type(self, node: Node) -> Expr:
        self.push()
        self.signature_parameters(node)
        self.inputs(node)
        made = self.type_field(node, "type")
        self.pop()
        return self.make(Op.TYPE, made)

    # Signatures.

    def inputs(self, node: Node) -> list[Input]:
        if single := node.child_by_field_name("parameter"):
            return [Input(single, single, self.text(single), UNKNOWN, None, False, False)]
        return [self._input(each) for each in children(node.child_by_field_name("parameters"))]

    def _input(self, node: Node) -> Input:
        kind, pattern, declared, default = node.type, node, UNKNOWN, None
        if kind in ("required_parameter", "optional_parameter"):
            pattern, default = node.child_by_field_name("pattern") or node, node.child_by_field_name("value")
            declared = self.type_field(node, "type")
            if self.op(declared) == Op.SPECIAL and self.table[declared][1] == "typeof":
                declared = self.loosened(declared)
        elif kind == "assignment_pattern":
            pattern, default = node.children[0], node.child_by_field_name("right")
        if rest := pattern.type == "rest_pattern":
            pattern = pattern.children[-1]
        name = self.text(pattern) if pattern.type in ("identifier", "this") else ""
        return Input(node, pattern, name, declared, default, kind == "optional_parameter" or bool(default), rest)

    def signature(self, inputs: list[Input], result: Expr) -> Expr:
        values = [self.operator("...", it.type) if it.rest else it.type for it in inputs if it.name != "this"]
        values += [self.operator("this", it.type) for it in inputs if it.name == "this"]
        return self.make(Op.SIGNATURE, tuple(values), result)

    def result_type(self, node: Node, inputs: list[Input]) -> Expr:
        written = node.child_by_field_name("return_type") or node.child_by_field_name("type")
        inner = written
        while inner is not None and inner.type in ("type_predicate_annotation", "asserts_annotation", "asserts"):
            inner = inner.children[-1]
        if inner is None or inner.type != "type_predicate":
            return self.annotation(written)
        names, subject = [it.name for it in inputs if it.name != "this"], self.text(inner.children[0])
        return self.operator(f"is {names.index(subject) if subject in names else 'this'}", self._inner_type(inner))

    def type_parameters(self, node: Node, owner: int, flags: int = 0) -> None:
        written = [each for each in children(node.child_by_field_name("type_parameters")) if each.child_count]
        parameters = [self._type_parameter(it.child_by_field_name("name") or it, owner, flags) for it in written]
        self.definitions[owner].type_parameters = parameters
        for each, parameter in zip(written, parameters, strict=True):
            self.definitions[parameter].type = self.type_field(each, "constraint")
            self.definitions[parameter].value = self.type_field(each, "value")

    def signature_parameters(self, node: Node) -> None:
        """The type parameters of something that has no definition. A hidden one keeps their order."""
        if written := node.child_by_field_name("type_parameters"):
            owner = self.define(ALIAS, written, written, flags=Flag.HIDDEN, called="<signature>")
            self.type_parameters(node, owner, keys.OF_SIGNATURE)

    def _type_parameter(self, name: Node, owner: int, flags: int = 0) -> int:
        parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN | flags, parent=owner)
        # A malformed `infer` can stand outside any scope of its own.
        self.bind(f":{self.text(name)}", self.reference(parameter), named=True)
        return parameter

    def on_type_alias_declaration(self, node: Node) -> Expr:
        name, value, extent = node.children[1], node.child_by_field_name("value"), self.extent(node)
        alias = self.define(ALIAS, name, extent, signature=self.first_line(node), doc=self.doc(extent))
        self.name_type(alias)
        self.push().owner = alias
        self.type_parameters(node, alias)
        definition = self.definitions[alias]
        if value is not None and value.type == "type_identifier" and self.text(value) == "intrinsic":
            operands = [self.instance(self.reference(each)) for each in definition.type_parameters]
            definition.type = self.operator(definition.name, *operands)
        elif value is not None and value.type == "object_type":
            definition.type = self.type_object_type(value, alias)
        else:
            definition.type = self.annotation(value)
        self.pop()
        return UNKNOWN

    def on_type_annotation(self, node: Node) -> Expr:
        self.annotation(node)
        return UNKNOWN

    def on_type_arguments(self, node: Node) -> Expr:
        self.type_arguments(node)
        return UNKNOWN
