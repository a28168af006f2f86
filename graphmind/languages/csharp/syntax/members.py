"""Walks C#'s methods, constructors, properties, fields and local functions."""

from __future__ import annotations

import re
from bisect import bisect
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.csharp.syntax.preprocessor import conditional_bounds
from graphmind.languages.csharp.syntax.statements import StatementWalker
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import BY_REFERENCE, CONSTRUCTOR, method_key
from graphmind.store.node_facts import NodeFlag, ParameterKind
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.visitor import child_of_type, children

_NODE_FLAGS = {
    "public": NodeFlag.EXPORTED,
    "abstract": NodeFlag.ABSTRACT,
    "override": NodeFlag.OVERRIDE,
    "partial": NodeFlag.PARTIAL,
}
_DEFINITION_FLAGS = {"static": Flag.STATIC, "const": Flag.STATIC, "sealed": keys.FINAL, "protected": keys.PROTECTED}
_DEFINITION_FLAGS |= {"partial": keys.PARTIAL, "override": keys.OVERRIDE}
_NON_PRIVATE_MODIFIERS = {"public", "internal", "protected"}
# These two patterns reduce an XML doc comment to plain text.
_CROSS_REFERENCE = re.compile(r'<(?:see|paramref|typeparamref) \w+="(?:\w:)?([^"<>]*)"\s*/>')
_XML_TAG = re.compile(r"</?\w[^<>]*>")


class MemberWalker(StatementWalker):
    # This is the `extension` block that is being walked, if any. The block declares the receiver for all its members.
    extension_block: Node | None = None

    @cached_property
    def _hoisted(self) -> dict[int, int]:
        """Maps the node id of each local function that is declared but not yet walked to its definition."""
        return {}

    @cached_property
    def _if_boundaries(self) -> list[int]:
        return conditional_bounds(self.source)

    def modifiers(self, node: Node) -> set[str]:
        return {self.text(child) for child in node.children if child.type == "modifier"}

    def define_declaration(
        self, kind: str, name: Node, node: Node, end: Node | None, name_text: str | None = None
    ) -> int:
        """Adds the definition for a declaration that may have modifiers, and returns its index.

        The signature stops at `end`. `name_text`, if given, replaces the text of `name` as the definition's name.
        """
        modifiers, container = self.modifiers(node), self.definitions[self.scope.lookup_scope]
        flags = sum({_DEFINITION_FLAGS.get(word, 0) for word in modifiers})
        # The bundled declarations of the standard library have paths that start with a slash. They list only public
        # members, and omit the keyword.
        is_public_by_default = container.kind in ("interface", "enum", "namespace") or self.path.startswith("/")
        if bisect(self._if_boundaries, name.start_byte) % 2:  # An odd count means that an `#if` is still open.
            flags |= keys.CONDITIONAL
        if "internal" in modifiers:
            flags &= ~keys.PROTECTED
        if not (
            modifiers & _NON_PRIVATE_MODIFIERS
            or is_public_by_default
            or child_of_type(node, "explicit_interface_specifier")
        ):
            flags |= Flag.PRIVATE
        start = next((child for child in node.children if child.type != "attribute_list" and not child.is_extra), node)
        signature = self.header(start, end or node.children[-1]).removesuffix("=>").rstrip()
        doc = _XML_TAG.sub("", _CROSS_REFERENCE.sub(r"\1", self.comment_above(node))).strip()
        definition = self.define(
            kind, name, node, signature=signature, doc=doc, flags=flags, name_text=name_text or self.name_of(name)
        )
        self._fill_in_outline(definition, node, modifiers)
        return definition

    def _fill_in_outline(self, definition: int, node: Node, modifiers: set[str]) -> None:
        """Sets the flags and attributes of a declaration's outline, and notes whether it is an extension method."""
        outline = self.outlines[definition]
        outline.flags = sum(_NODE_FLAGS.get(modifier, 0) for modifier in modifiers)
        # A member without an access modifier is private. `private protected` counts as private too, because
        # other assemblies cannot use such a member.
        if "private" in modifiers or self.definitions[definition].flags & Flag.PRIVATE:
            outline.flags |= NodeFlag.PRIVATE
        for child in node.children:
            if child.type == "attribute_list":
                self.add_decorators(definition, [item for item in child.named_children if item.type == "attribute"])
            elif child.type == "explicit_interface_specifier":
                outline.flags |= NodeFlag.OVERRIDE
            elif child.type == "parameter_list" and "static" in modifiers:
                first = child_of_type(child, "parameter")
                if first is not None and "this" in self.modifiers(first):
                    self._extension_methods.append(definition)

    @cached_property
    def _extension_methods(self) -> list[int]:
        return []

    def finish(self) -> None:
        super().finish()
        for method in self._extension_methods:
            self.outlines[method].parameters = ParameterKind.RECEIVER + self.formatted_parameters(method)

    def open_declaration(self, definition: int, node: Node) -> None:
        """Opens a declaration's scope, and walks its attributes and type parameters. The caller must call `pop`."""
        self.push().owner = definition
        self.visit_all(child for child in node.children if child.type == "attribute_list")
        # A member of an `extension` block also has the block's type parameters.
        declarations = (
            [self.extension_block, node]
            if self.extension_block and node.parent in self.extension_block.children
            else [node]
        )
        parameter_nodes = []
        for declaration in declarations:
            parameter_nodes += children(child_of_type(declaration, "type_parameter_list"))
        if not parameter_nodes:
            return
        parameters = self.declare_type_parameters(
            [parameter_node.children[-1] for parameter_node in parameter_nodes], definition
        )
        for parameter, parameter_node in zip(parameters, parameter_nodes, strict=True):
            self.definitions[parameter].flags |= keys.CONTRAVARIANT if child_of_type(parameter_node, "in") else 0
        for declaration in declarations:
            self._walk_constraints(declaration, parameters)

    def _walk_constraints(self, declaration: Node, type_parameters: list[int]) -> None:
        """Gives type parameters the bounds that a declaration's `where` clauses state."""
        by_name = {self.definitions[parameter].name: self.definitions[parameter] for parameter in type_parameters}
        for clause in declaration.children:
            if clause.type == "type_parameter_constraints_clause" and (parts := children(clause)):
                bounds = [bound for bound in map(self._constraint_bound, parts[1:]) if bound]
                if bounds and (constrained := by_name.get(self.name_of(parts[0]))):
                    constrained.type = self.make(Op.MERGED, tuple(bounds)) if len(bounds) > 1 else bounds[0]

    def _constraint_bound(self, node: Node) -> Expr:
        return self.builtin("ValueType") if self.text(node) in ("struct", "unmanaged") else self.type_field(node)

    def parameters(self, parameter_list: Node | None) -> list[Parameter]:
        parameters = [self._parameter(child) for child in children(parameter_list) if child.type == "parameter"]
        # The grammar has no node for a `params` parameter: its type and name are fields of the list itself.
        if parameter_list is not None and (name := parameter_list.child_by_field_name("name")):
            parameters.append(
                Parameter(self.name_of(name), self.make(Op.ELEMENT, self.type_field(parameter_list)), rest=True)
            )
        return parameters

    def _parameter(self, node: Node) -> Parameter:
        self.visit_all(child for child in node.children if child.type == "attribute_list")
        type_, default, modifiers = self.type_field(node), self.initial_value(node), self.modifiers(node)
        self.visit(default)
        by_reference = modifiers & {"ref", "out"} and not modifiers & {"this", "readonly"}
        name = self.name_of(node.child_by_field_name("name"))
        return Parameter(
            name, self.structural_type(BY_REFERENCE, type_) if by_reference else type_, default is not None
        )

    def declare_local(self, name: str, type_: Expr) -> None:
        """Declares a local variable. A `ref int` or `out int` parameter is declared as a plain `int`."""
        expression = self.table[type_]
        by_reference = expression[0] == Op.SPECIAL and expression[3] == BY_REFERENCE
        super().declare_local(name, expression[2][0] if by_reference else type_)

    def _add_member(self, node: Node, key: str, member: int) -> None:
        if specifier := child_of_type(node, "explicit_interface_specifier"):
            self.definitions[member].bases.append(self.walk_type(specifier.children[0]))
            key = keys.explicit_implementation_key(key)
        self.add_member(self.scope.lookup_scope, key, self.reference(member))

    # Functions.

    def _walk_function(self, function: int, node: Node, result: Expr | None = None) -> None:
        """Walks a function's signature and body. `result`, if given, replaces the declared return type."""
        definition = self.definitions[function]
        self.open_declaration(function, node)
        return_type = node.child_by_field_name("returns") or node.child_by_field_name("type")
        definition.type = self.walk_type(return_type) if result is None else result
        definition.parameters = self.parameters(node.child_by_field_name("parameters"))
        if self.extension_block is not None and definition.flags & keys.EXTENSION:
            receiver = child_of_type(self.extension_block, "receiver_parameter") or node
            definition.parameters.insert(0, self._parameter(receiver))
        returned_type = self.make(Op.AWAIT, definition.type) if "async" in self.modifiers(node) else definition.type
        self.open_body(definition.parameters, returned_type)
        self.visit(child_of_type(node, "constructor_initializer"))
        self._walk_bodies(node)
        self.pop()
        self.pop()

    def _walk_bodies(self, node: Node) -> None:
        """Walks a member's block or expression body, or the body of each of its accessors."""
        for part in node.named_children:
            if part.type == "arrow_expression_clause":
                self.walk_returned(part.children[-1])
            elif part.type == "block":
                self.visit(part)
            elif part.type == "accessor_list":
                for accessor in children(part):
                    self.push()
                    if self.text(accessor.child_by_field_name("name")) != "get":
                        self.declare_local("value", self.scope.frame.expected)
                    self._walk_bodies(accessor)
                    self.pop()

    def _start_of_body(self, node: Node) -> Node | None:
        return child_of_type(node, "constructor_initializer", "block", "arrow_expression_clause", "accessor_list")

    def on_method_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        method = self.define_declaration("method", name, node, self._start_of_body(node))
        key = method_key(self.name_of(name))
        definition = self.definitions[method]
        if definition.flags & keys.PARTIAL and self._start_of_body(node):
            definition.flags &= ~keys.PARTIAL
        self._add_member(node, key, method)
        first_parameter = next(iter(children(node.child_by_field_name("parameters"))), None)
        in_extension_block = self.extension_block is not None and not definition.flags & Flag.STATIC
        if in_extension_block or (first_parameter is not None and "this" in self.modifiers(first_parameter)):
            definition.flags |= keys.EXTENSION | Flag.STATIC
            namespace = self.definitions[max(self.definitions[self.scope.lookup_scope].parent, 0)]
            self.publish_in(namespace.name, key, method)
        self._walk_function(method, node)
        return UNKNOWN

    def on_constructor_declaration(self, node: Node) -> Expr:
        name, container = node.child_by_field_name("name") or node, self.scope.lookup_scope
        constructor = self.define_declaration("constructor", name, node, self._start_of_body(node))
        if not self.definitions[constructor].flags & Flag.STATIC:
            self.add_member(container, CONSTRUCTOR, self.reference(constructor))
        self._walk_function(constructor, node, self.own_type(container))
        return UNKNOWN

    def on_constructor_initializer(self, node: Node) -> Expr:
        if (keyword := child_of_type(node, "base", "this")) and self.scope.receiver:
            type_ = self.own_type(self.scope.lookup_scope) if keyword.type == "this" else self.visit_receiver(keyword)
            self.call_constructor(type_, keyword, keyword.type, *self.split_arguments(node.children[-1]))
        return UNKNOWN

    def on_operator_declaration(self, node: Node) -> Expr:
        """Handles the members that have no name of their own: operators, conversions, indexers and finalizers."""
        keyword = child_of_type(node, "operator", "this", "~") or node
        if node.type == "operator_declaration":
            name = f"operator {self.text(node.child_by_field_name('operator'))}"
        elif node.type == "conversion_operator_declaration":
            name = keys.CONVERSION if child_of_type(node, "implicit") else "explicit operator"
        else:
            name = keys.INDEXER if keyword.type == "this" else f"~{self.name_of(node.child_by_field_name('name'))}"
        method = self.define_declaration("method", keyword, node, self._start_of_body(node), name)
        self._add_member(node, method_key(name), method)
        self._walk_function(method, node)
        return UNKNOWN

    on_conversion_operator_declaration = on_indexer_declaration = on_destructor_declaration = on_operator_declaration

    def hoist_local_functions(self, statements: list[Node]) -> None:
        """Declares the local functions among these statements early, because a call may precede the declaration."""
        for node in statements:
            if node.type == "local_function_statement" and (name := node.child_by_field_name("name")):
                function = self._hoisted[node.id] = self.define_declaration(
                    "function", name, node, self._start_of_body(node)
                )
                self.bind(method_key(self.name_of(name)), self.reference(function), is_definition=True)

    def on_block(self, node: Node) -> Expr:
        self.push()
        self.hoist_local_functions(statements := node.named_children)
        self.visit_all(statements)
        self.pop()
        return UNKNOWN

    def on_local_function_statement(self, node: Node) -> Expr:
        if node.id not in self._hoisted:
            self.hoist_local_functions([node])
        if node.id in self._hoisted:
            self._walk_function(self._hoisted.pop(node.id), node)
        return UNKNOWN

    # Properties and fields.

    def on_property_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        member = self.define_declaration("property", name, node, self._start_of_body(node))
        self._add_member(node, self.name_of(name), member)
        self.open_declaration(member, node)
        type_ = self.definitions[member].type = self.type_field(node)
        receiver = child_of_type(self.extension_block, "receiver_parameter")
        self.open_body([self._parameter(receiver)] if receiver else [], type_)
        self._walk_bodies(node)
        if child_of_type(node, "="):
            self.walk_returned(node.child_by_field_name("value"))
        self.pop()
        self.pop()
        return UNKNOWN

    on_event_declaration = on_property_declaration

    def on_field_declaration(self, node: Node) -> Expr:
        variables, type_ = child_of_type(node, "variable_declaration") or node, None
        kind = "constant" if "const" in self.modifiers(node) else "field"
        for declarator in variables.named_children:
            if declarator.type == "variable_declarator":
                name = declarator.children[0]
                field = self.define_declaration(kind, name, node, child_of_type(declarator, "="))
                self.add_member(self.scope.lookup_scope, self.name_of(name), self.reference(field))
                self.open_declaration(field, node)
                type_ = self.definitions[field].type = self.type_field(variables) if type_ is None else type_
                self.visit_with_target(self.initial_value(declarator), type_)
                self.pop()
        return UNKNOWN

    on_event_field_declaration = on_field_declaration

    def on_enum_member_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name") or node
        constant = self.define_declaration("constant", name, node, node.next_sibling)
        self.definitions[constant].type = self.own_type(self.scope.lookup_scope)
        self.add_member(self.scope.lookup_scope, self.name_of(name), self.reference(constant))
        self.open_declaration(constant, node)
        self.visit_field(node, "value")
        self.pop()
        return UNKNOWN
