"""Walks Go's types and signatures.

A pointer `*T` is treated as `T`, because both have the same fields and methods. A hidden definition is known to the
resolver, but is not a node of the graph.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.syntax.facts import EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

TYPE_LITERAL_KINDS = {"struct_type": "struct", "interface_type": "interface"}

_TYPE_WRAPPERS = {"pointer_type", "parenthesized_type", "negated_type", "type_elem", "type_constraint"}
_SLICES_AND_ARRAYS = {"slice_type", "array_type", "implicit_length_array_type"}


class TypeWalker(Walker):
    # An anonymous struct or interface is treated as generic over all the type parameters that are in scope.
    type_parameters_in_scope: tuple[int, ...] = ()
    in_body = False  # This is true while a function's body is being walked.

    def visit_use(self, node: Node | None, kind: str) -> Expr:
        """Visits an expression. A name or a selector such as `a.b` is recorded as a use of the given kind."""
        if node is None:
            return UNKNOWN
        node_type = node.type
        if node_type in ("identifier", "type_identifier", "package_identifier"):
            return self.read_name(node, kind)
        if node_type in ("selector_expression", "qualified_type"):
            parts = node.children
            owner, name = self.visit(parts[0]), self.text(parts[-1])
            return self.use(kind, self.special("selector", owner, text=name), parts[-1], name_text=name)
        return self.visit(node)

    def on_identifier(self, node: Node) -> Expr:
        return UNKNOWN if self.text(node) == "_" else self.read_name(node)

    def on_selector_expression(self, node: Node) -> Expr:
        return self.visit_use(node, "references")

    on_type_identifier = on_package_identifier = on_identifier
    on_qualified_type = on_selector_expression

    def on_slice_type(self, node: Node) -> Expr:
        """Returns a type that is written where a value could stand, as in `make([]Tile, 4)`."""
        return self.make(Op.TYPE, self.annotation(node))

    on_array_type = on_map_type = on_channel_type = on_function_type = on_pointer_type = on_slice_type
    on_struct_type = on_interface_type = on_generic_type = on_parenthesized_type = on_slice_type

    def annotation(self, node: Node | None, kind: str = "references") -> Expr:
        """Visits a type, and returns an expression that stands for a value of that type."""
        return UNKNOWN if node is None else self.within_depth(self._walk_type, node, kind)

    def _walk_type(self, node: Node, kind: str) -> Expr:
        node_type, child = node.type, node.child_by_field_name
        if node_type in _TYPE_WRAPPERS:
            terms = children(node)
            if len(terms) == 1:
                return self.annotation(terms[0], kind)
            for term in terms:
                self.annotation(term)
            return EXTERNAL  # A union of types offers no members.
        if node_type in _SLICES_AND_ARRAYS:
            self.visit_field(node, "length")
            return self.builtin(keys.SLICE, self.annotation(child("element")))
        if node_type == "map_type":
            return self.builtin(keys.MAP, self.annotation(child("key")), self.annotation(child("value")))
        if node_type == "channel_type":
            return self.builtin(keys.CHANNEL, self.annotation(child("value")))
        if node_type == "function_type":
            return self.function_type(
                self.parse_parameters(child("parameters")), self.parse_parameters(child("result"))
            )
        if node_type == "generic_type":
            return self.instance(self.visit_use(child("type"), kind), self.type_arguments(child("type_arguments")))
        if node_type in TYPE_LITERAL_KINDS:
            return self._define_anonymous_type(node)
        return self.instance(self.visit_use(node, kind))

    def type_arguments(self, node: Node | None) -> list[Expr]:
        return [self.annotation(argument) for argument in children(node)]

    def base_name(self, node: Node | None) -> Node | None:
        """Returns the name of a type without its pointer, package and arguments: `Tile` in `*floor.Tile[T]`."""
        while node is not None and node.type != "type_identifier":
            if node.type in _TYPE_WRAPPERS or node.type == "generic_type":
                node = next(iter(children(node)), None)
            else:
                return node.child_by_field_name("name") if node.type == "qualified_type" else None
        return node

    # Signatures.

    def parse_parameters(self, node: Node | None) -> list[Parameter]:
        """Returns the parameters in a parameter list. A function's results are parsed as parameters too."""
        if node is not None and node.type != "parameter_list":
            return [Parameter("", self.annotation(node))]
        parameters = []
        for group in children(node):
            declared, rest = self.annotation(group.child_by_field_name("type")), group.type.startswith("variadic")
            names = [self.text(name) for name in self.declared_names(group)] or [""]
            parameters += [Parameter(name, declared, rest=rest) for name in names]
        return parameters

    def declared_names(self, node: Node) -> list[Node]:
        return [name for name in node.children_by_field_name("name") if name.is_named]

    def result_type(self, results: list[Parameter]) -> Expr:
        """Returns the type of a call that has these results. Several results form a tuple."""
        types = tuple([result.type for result in results])
        if len(types) > 1:
            return self.make(Op.TUPLE, types)
        return types[0] if types else NULL

    def function_type(self, parameters: list[Parameter], results: list[Parameter]) -> Expr:
        return self.make(Op.SIGNATURE, tuple([parameter.type for parameter in parameters]), self.result_type(results))

    def record_signature(self, function: int, node: Node) -> list[Parameter]:
        """Records a function's parameters and results, and returns them in one list."""
        definition = self.definitions[function]
        definition.parameters = self.parse_parameters(node.child_by_field_name("parameters"))
        results = self.parse_parameters(node.child_by_field_name("result"))
        definition.type = self.result_type(results)
        return definition.parameters + results

    def declare_type_parameter(self, name: Node, owner: int) -> int:
        parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN, parent=owner)
        self.definitions[owner].type_parameters.append(parameter)
        self.bind(self.text(name), self.reference(parameter), is_definition=True)
        self.type_parameters_in_scope += (parameter,)
        return parameter

    def declare_type_parameters(self, node: Node | None, owner: int) -> None:
        # A constraint may mention a later parameter, so all are declared first.
        groups = []
        for group in children(node):
            groups.append((group, [self.declare_type_parameter(name, owner) for name in self.declared_names(group)]))
        for group, parameters in groups:
            constraint = self.annotation(group.child_by_field_name("type"))
            for parameter in parameters:
                self.definitions[parameter].type = constraint

    # Structs and interfaces.

    def _define_anonymous_type(self, node: Node) -> Expr:
        """Defines a struct or interface that has no name, and returns a value of that type."""
        kind = TYPE_LITERAL_KINDS[node.type]
        if not children(child_of_type(node, "field_declaration_list") or node):
            return self.builtin("any") if kind == "interface" else EXTERNAL
        # An anonymous interface with methods becomes a node of the graph, because calls are dispatched on it.
        if child_of_type(node, "method_elem"):
            type_ = self.define(
                kind, node, node, signature=self.header(node), flags=keys.ANONYMOUS, name_text="interface"
            )
        else:
            label = self.outlines[self.scope.owner].label
            type_ = self.define(kind, node, node, flags=keys.ANONYMOUS | Flag.HIDDEN, name_text=kind, label=label)
        self.definitions[type_].type_parameters = list(self.type_parameters_in_scope)
        self.push().owner = type_
        self.define_members(type_, node)
        self.pop()
        return self.instance(
            self.reference(type_),
            [self.instance(self.reference(parameter)) for parameter in self.type_parameters_in_scope],
        )

    def define_members(self, type_: int, node: Node) -> None:
        """Defines the fields of a struct type, or the methods of an interface type."""
        if node.type == "interface_type":
            self._define_interface_elements(type_, node)
        else:
            for declaration in children(child_of_type(node, "field_declaration_list")):
                self._define_fields(type_, declaration)

    def _define_fields(self, type_: int, node: Node) -> None:
        type_node, names = node.child_by_field_name("type"), self.declared_names(node)
        is_hidden_struct = self.definitions[type_].flags & Flag.HIDDEN
        embedded = None if names else self.base_name(type_node)
        # The fields of an anonymous struct in a function, such as a table of test cases, are hidden like local
        # variables.
        is_local = is_hidden_struct and self.in_body and type_node is not None and type_node.type != "function_type"
        signature, doc = self.first_line(node), self.comment_above(node)
        fields = [
            self.define("field", name, node, signature=signature, doc=doc, flags=Flag.HIDDEN if is_local else 0)
            for name in names
            if self.text(name) != "_"
        ]
        if embedded is not None:
            # An embedded field has its type's name. The field is hidden, so that a search for the name finds the type.
            fields = [self.define("field", embedded, node, flags=Flag.HIDDEN)]
            declared = self.annotation(type_node, "references" if is_hidden_struct else "extends")
            self.definitions[type_].bases.append(declared)
        else:
            self.push().owner = fields[0] if fields else type_
            declared = self.annotation(type_node)
            self.pop()
        for field in fields:
            self.definitions[field].type = declared
            self.add_member(type_, self.definitions[field].name, self.reference(field))

    def _define_interface_elements(self, type_: int, node: Node) -> None:
        definition, embedded = self.definitions[type_], []
        for element in children(node):
            if element.type == "method_elem" and (name := element.child_by_field_name("name")):
                signature, doc = self.header(element), self.comment_above(element)
                method = self.define("method", name, element, signature=signature, doc=doc)
                self.add_member(type_, self.text(name), self.reference(method))
                self.push().owner = method
                self.record_signature(method, element)
                self.pop()
                continue
            terms = [term.type for term in children(element)]
            is_embedding = terms in (["type_identifier"], ["qualified_type"], ["generic_type"]) and definition.is_node
            definition.bases.append(self.annotation(element, "extends" if is_embedding else "references"))
            if is_embedding:
                embedded.append(self.text(self.base_name(element)))
        if definition.members:
            # To find the interfaces that a type may implement, the resolver looks up each of the type's method names.
            # The interface is published under its longest method name, which is likely the rarest, so that few types
            # have to be checked against the interface.
            self.publish(keys.interfaces_by_method_key(max(definition.members, key=len)), self.reference(type_))
        else:
            for base in embedded:
                self.publish(keys.embedding_interfaces_key(base), self.reference(type_))
