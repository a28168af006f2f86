"""Walks TypeScript's type annotations, type parameters and type aliases.

A type is represented by a value of that type, so the annotation `Cart` gives an instance of `Cart`. Each kind of type
node has a method named after it: `type_union_type` handles a `union_type` node.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import BindingWalker
from graphmind.syntax.facts import ALIAS, EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children

# A union of more literal types than this is treated as `string`, to stay below the size limit of a union.
_MAX_LITERALS = 10
# A number's literal type keeps only this much of its text, which is enough to tell numbers apart.
_MAX_NUMBER_CHARS = 20
_PRIMITIVES = {"string": "String", "number": "Number", "bigint": "Number", "boolean": "Boolean"}
_KEYWORD_TYPES = {
    "void": NULL,
    "never": NULL,
    "undefined": NULL,
    "null": NULL,
    "symbol": EXTERNAL,
    "unique symbol": EXTERNAL,
}


class ParameterSyntax(NamedTuple):
    """Describes a parameter as it is written in the source."""

    node: Node
    pattern: Node
    name: str
    type: Expr
    default: Node | None
    optional: bool
    rest: bool


class TypeWalker(BindingWalker):
    def object_type_members(self, body: Node, container: int | None) -> list[tuple[str, Expr]]:
        """Returns the members of an object type.

        `container` is the type alias or interface that names the type, or None. The properties become definitions only
        if there is a container.
        """
        raise NotImplementedError

    def annotation(self, node: Node | None, kind: str = "references") -> Expr:
        """Returns a value of the type that a node names, and records the name as a use of the given kind."""
        if node is None:
            return UNKNOWN
        handler: Callable[[Node], Expr] | None = getattr(self, f"type_{node.type}", None)
        if handler is None:
            return self.within_depth(self._type_reference, node, kind)
        return self.within_depth(handler, node)

    def field_annotation(self, node: Node, name: str) -> Expr:
        """Returns the type that is written in one field of a syntax node, such as its `type` field."""
        return self.annotation(node.child_by_field_name(name))

    def type_arguments(self, node: Node | None) -> list[Expr]:
        return [self.annotation(argument) for argument in children(node)]

    def _type_reference(self, node: Node, kind: str) -> Expr:
        """Returns a value of a named type, such as `Map<Key, Value>` or `Namespace.Type`."""
        arguments = None
        if node.type == "generic_type":
            node, arguments = node.children[0], node.child_by_field_name("type_arguments")
        if node.type == "type_identifier":
            name = self.text(node)
            if name in _KEYWORD_TYPES or name in _PRIMITIVES:
                return self.type_predefined_type(node)
            local = self.find(f":{name}")
            if local is None and not self.is_typescript:
                local = self.find(name)  # In JSDoc, a local value such as a constructor function can name a type.
            elif local is not None and self._is_type_parameter(local[0].current):
                return self.instance(local[0].current)
            generic = local[0].current if local else self.make(Op.NAME, self.scope.lookup_scope, name)
        elif node.type in ("nested_type_identifier", "member_expression"):
            owner, node = self.dotted_name_value(node.children[0]), node.children[-1]
            generic = self.special("qualified_type_name", owner, text=self.text(node))
        else:
            return UNKNOWN
        return self.instance(self.use(kind, self.special("type_name", generic), node), self.type_arguments(arguments))

    def _is_type_parameter(self, value: Expr) -> bool:
        return self.op(value) == Op.DEFINITION and self.definitions[self.table[value][1]].kind == TYPE_PARAMETER

    def dotted_name_value(self, node: Node) -> Expr:
        """Returns the value of a dotted name or an `import("module")` that is written inside a type."""
        path = []
        while node.type in ("member_expression", "nested_identifier"):
            path.append(node.children[-1])
            node = node.children[0]
        if node.type == "call_expression":
            specifier = child_of_type(node.child_by_field_name("arguments"), "string")
            value = self.special("import_type", text=self.key_text(specifier)) if specifier else UNKNOWN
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
        return self.builtin(_PRIMITIVES[name]) if name in _PRIMITIVES else _KEYWORD_TYPES.get(name, UNKNOWN)

    def type_literal_type(self, node: Node) -> Expr:
        return _KEYWORD_TYPES.get(self.text(node)) or self.literal_value(node.children[0])

    def literal_value(self, node: Node) -> Expr:
        """Returns the literal type of a string, boolean or number, which keeps its text."""
        if node.type == "string":
            return self.string_literal_type(self.key_text(node))
        form = "boolean_literal" if node.type in ("true", "false") else "number_literal"
        return self.special(form, text=self.text(node)[:_MAX_NUMBER_CHARS])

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
        """Returns the operands of `A | B | C` as a flat list. The grammar nests them to the left."""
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
        has_many_literals = sum(part.type == "literal_type" for part in parts) > _MAX_LITERALS
        values = [
            self.builtin("String") if has_many_literals and part.type == "literal_type" else self.annotation(part)
            for part in parts
        ]
        return self.union(values)

    def type_intersection_type(self, node: Node) -> Expr:
        return self.computed_type("&", *[self.annotation(part) for part in self._operands(node)])

    def type_type_query(self, node: Node) -> Expr:
        parts = children(node)
        if parts and parts[0].type == "instantiation_expression":
            parts = children(parts[0])
        return self.special("typeof", self.dotted_name_value(parts[0])) if parts else UNKNOWN

    def type_index_type_query(self, node: Node) -> Expr:
        return self.computed_type("keyof", self._inner_type(node))

    def type_lookup_type(self, node: Node) -> Expr:
        parts = self.type_arguments(node)
        return self.computed_type("index", *parts) if len(parts) == 2 else UNKNOWN

    def type_conditional_type(self, node: Node) -> Expr:
        check_type = self.field_annotation(node, "left")
        self.push()
        extends_type, true_type = self.field_annotation(node, "right"), self.field_annotation(node, "consequence")
        self.pop()
        return self.computed_type("if", check_type, extends_type, true_type, self.field_annotation(node, "alternative"))

    def type_infer_type(self, node: Node) -> Expr:
        name, *bounds = children(node) or [node]
        parameter = self._declare_type_parameter(name, self.scope.owner, keys.SIGNATURE_TYPE_PARAMETER)
        self.definitions[parameter].type = self.annotation(bounds[0]) if bounds else UNKNOWN
        return self.instance(self.reference(parameter))

    def type_object_type(self, node: Node, container: int | None = None) -> Expr:
        """Returns the value of an object type, or of a mapped type such as `{ [Key in Keys]: Value }`."""
        signature = child_of_type(node, "index_signature")
        clause = child_of_type(signature, "mapped_type_clause")
        if signature is None or clause is None:
            return self.record(self.object_type_members(node, container))
        names = self.field_annotation(clause, "type")
        self.push()
        key = self._declare_type_parameter(clause.children[0], self.scope.owner, keys.SIGNATURE_TYPE_PARAMETER)
        self.field_annotation(clause, "alias")
        value = self.field_annotation(signature, "type")
        self.pop()
        return self.computed_type("map", names, self.instance(self.reference(key)), value)

    def type_function_type(self, node: Node) -> Expr:
        self.push()
        self.declare_signature_type_parameters(node)
        parameters = self.parse_parameters(node)
        value = self.function_type(parameters, self.result_type(node, parameters))
        self.pop()
        return value

    def type_constructor_type(self, node: Node) -> Expr:
        self.push()
        self.declare_signature_type_parameters(node)
        self.parse_parameters(node)
        instance_type = self.field_annotation(node, "type")
        self.pop()
        return self.make(Op.TYPE, instance_type)

    # Signatures.

    def parse_parameters(self, node: Node) -> list[ParameterSyntax]:
        """Returns the parameters of a function or a function type."""
        if single := node.child_by_field_name("parameter"):
            return [ParameterSyntax(single, single, self.text(single), UNKNOWN, None, optional=False, rest=False)]
        return [self._parse_parameter(parameter) for parameter in children(node.child_by_field_name("parameters"))]

    def _parse_parameter(self, node: Node) -> ParameterSyntax:
        kind, pattern, declared, default = node.type, node, UNKNOWN, None
        if kind in ("required_parameter", "optional_parameter"):
            pattern, default = node.child_by_field_name("pattern") or node, node.child_by_field_name("value")
            declared = self.field_annotation(node, "type")
            if self.op(declared) == Op.SPECIAL and self.table[declared][1] == "typeof":
                declared = self.widen(declared)
        elif kind == "assignment_pattern":
            pattern, default = node.children[0], node.child_by_field_name("right")
        rest = pattern.type == "rest_pattern"
        if rest:
            pattern = pattern.children[-1]
        name = self.text(pattern) if pattern.type in ("identifier", "this") else ""
        optional = kind == "optional_parameter" or default is not None
        return ParameterSyntax(node, pattern, name, declared, default, optional, rest)

    def function_type(self, parameters: list[ParameterSyntax], result: Expr) -> Expr:
        """Returns a function type. A `this` parameter is moved to the end, so that the others keep their positions."""
        positional = [parameter for parameter in parameters if parameter.name != "this"]
        values = [
            self.computed_type("...", parameter.type) if parameter.rest else parameter.type for parameter in positional
        ]
        values += [self.computed_type("this", parameter.type) for parameter in parameters if parameter.name == "this"]
        return self.make(Op.SIGNATURE, tuple(values), result)

    def result_type(self, node: Node, parameters: list[ParameterSyntax]) -> Expr:
        """Returns a function's declared return type.

        A predicate such as `value is Cart` becomes a computed type named `is 0`, where 0 is the position of `value`
        among the parameters.
        """
        annotation = node.child_by_field_name("return_type") or node.child_by_field_name("type")
        inner = annotation
        while inner is not None and inner.type in ("type_predicate_annotation", "asserts_annotation", "asserts"):
            inner = inner.children[-1]
        if inner is None or inner.type != "type_predicate":
            return self.annotation(annotation)
        names = [parameter.name for parameter in parameters if parameter.name != "this"]
        subject = self.text(inner.children[0])
        position = names.index(subject) if subject in names else "this"
        return self.computed_type(f"is {position}", self._inner_type(inner))

    def declare_type_parameters(self, node: Node, owner: int, flags: int = 0) -> None:
        """Declares the type parameters of a definition, with their constraints and defaults."""
        declarations = [
            declaration
            for declaration in children(node.child_by_field_name("type_parameters"))
            if declaration.child_count
        ]
        parameters = [
            self._declare_type_parameter(declaration.child_by_field_name("name") or declaration, owner, flags)
            for declaration in declarations
        ]
        self.definitions[owner].type_parameters = parameters
        for declaration, parameter in zip(declarations, parameters, strict=True):
            self.definitions[parameter].type = self.field_annotation(declaration, "constraint")
            self.definitions[parameter].value = self.field_annotation(declaration, "value")

    def declare_signature_type_parameters(self, node: Node) -> None:
        """Declares the type parameters of a function type or closure. A hidden definition records their order."""
        if parameter_list := node.child_by_field_name("type_parameters"):
            owner = self.define(ALIAS, parameter_list, parameter_list, flags=Flag.HIDDEN, name_text="<signature>")
            self.declare_type_parameters(node, owner, keys.SIGNATURE_TYPE_PARAMETER)

    def _declare_type_parameter(self, name: Node, owner: int, flags: int = 0) -> int:
        parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN | flags, parent=owner)
        # The parameter is always bound as a local name. `bind_type` would make it a member of the module if a malformed
        # `infer` stood at the top level.
        self.bind(f":{self.text(name)}", self.reference(parameter), is_definition=True)
        return parameter

    def on_type_alias_declaration(self, node: Node) -> Expr:
        name, value, extent = node.children[1], node.child_by_field_name("value"), self.extent(node)
        alias = self.define(ALIAS, name, extent, signature=self.first_line(node), doc=self.doc_comment(extent))
        self.bind_type(alias)
        self.push().owner = alias
        self.declare_type_parameters(node, alias)
        definition = self.definitions[alias]
        if value is not None and value.type == "type_identifier" and self.text(value) == "intrinsic":
            # An alias such as `type Uppercase<S> = intrinsic` is built in, so the resolver computes it by its name.
            operands = [self.instance(self.reference(parameter)) for parameter in definition.type_parameters]
            definition.type = self.computed_type(definition.name, *operands)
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
