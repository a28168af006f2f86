"""Walks C#'s namespaces, `using` directives and type declarations."""

from __future__ import annotations

import re

from tree_sitter import Node

from graphmind.languages.csharp.syntax.members import MemberWalker
from graphmind.languages.csharp.syntax.preprocessor import remove_directives
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, method_key, qualified, type_key
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children

_IMPLICIT_BASES = {"enum": "Enum", "struct": "ValueType"}
# A base list does not say which of its types are interfaces, so they are recognized by names such as `IDisposable`.
_INTERFACE_NAME = re.compile(r"(?:[\w:]+\.)*I[A-Z]")
# The grammar cannot parse a variable named `async`, so `prepare` capitalizes the name.
_ASYNC_VARIABLE = re.compile(rb"async(?<![\w@]async)(?=\s*[,);:?.=&|!])")


class DefinitionWalker(MemberWalker):
    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        return _ASYNC_VARIABLE.sub(b"Async", remove_directives(source)), language.grammar

    # Namespaces.

    def on_compilation_unit(self, node: Node) -> Expr:
        self._open_namespace("", node)
        parts = children(node)
        statements = []
        for part in parts:
            if part.type == "global_statement":
                statements += children(part)
        self.visit_all(part for part in parts if part.type != "global_statement")
        self.push()
        self.hoist_local_functions(statements)
        self.visit_all(statements)
        return UNKNOWN

    def _open_namespace(self, name: str, node: Node) -> None:
        # The `using` directives of a namespace do not see each other. So they are resolved in a copy of the namespace
        # that has no directives.
        without_usings = self.define_namespace(name, node)
        namespace = self.define_namespace(name, node)
        self.definitions[namespace].value = self.reference(without_usings)
        self.enter(namespace)
        # Publishing the namespace and its parents lets other files find out that these namespaces exist.
        while name and keys.namespace_key(name) not in self.published:
            self.publish(keys.namespace_key(name), UNKNOWN)
            name = name.rpartition(".")[0]

    def on_namespace_declaration(self, node: Node) -> Expr:
        name = "".join(self.text(node.child_by_field_name("name")).replace("@", "").split())
        self._open_namespace(qualified(self.definitions[self.scope.lookup_scope].name, name), node)
        self.visit_all(child for child in children(node) if child != node.child_by_field_name("name"))
        if node.type == "namespace_declaration":
            self.pop()
        return UNKNOWN

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_using_directive(self, node: Node) -> Expr:
        namespace, parts = self.scope.lookup_scope, children(node)
        if not parts or self.definitions[namespace].kind != "namespace":
            return UNKNOWN
        # `_open_namespace` stored the copy without directives as the namespace's value.
        without_usings = self.table[self.definitions[namespace].value][1]
        self.push().lookup_scope = without_usings
        source = self.namespace_or_type(parts[-1], "imports")
        self.pop()
        if child_of_type(node, "global"):
            namespace = self._global_usings_scope(node, without_usings)
        alias = self.name_of(parts[0]) if child_of_type(node, "=") else None
        if alias:
            self.add_member(namespace, type_key(alias), source)
        else:
            self.definitions[namespace].wildcards.append(source)
        self.add_import(node, self.text(parts[-1]), source, None if alias else "*", alias)
        return UNKNOWN

    def _global_usings_scope(self, node: Node, parent: int) -> int:
        """Returns the hidden scope that holds this file's `global using` directives, and defines it on first use."""
        if keys.GLOBAL_USINGS not in self.published:
            namespace = self.define(
                "namespace", node, node, flags=Flag.HIDDEN, parent=parent, name_text=keys.GLOBAL_USINGS
            )
            self.publish(keys.GLOBAL_USINGS, self.reference(namespace))
        position: int = self.table[self.published[keys.GLOBAL_USINGS][0]][1]
        return position

    # Types.

    def _open_type(self, kind: str, name: Node, node: Node) -> int:
        """Defines a type, and opens the scope of its attributes and type parameters."""
        class_ = self.define_declaration(kind, name, node, node.child_by_field_name("body"))
        definition = self.definitions[class_]
        key = type_key(definition.name, len(children(child_of_type(node, "type_parameter_list"))))
        self.declare_type(class_, key)
        if definition.flags & keys.PARTIAL and self.definitions[definition.parent].kind != "namespace":
            self.publish(keys.nested_part_key(key), self.reference(class_))
        self.open_declaration(class_, node)
        return class_

    def on_class_declaration(self, node: Node) -> Expr:
        name, keyword = node.child_by_field_name("name"), child_of_type(node, "struct", "interface", "enum")
        if name is None:
            return self.last_value(node)
        class_ = self._open_type(keyword.type if keyword else "class", name, node)
        definition = self.definitions[class_]
        if implicit_base := _IMPLICIT_BASES.get(definition.kind):
            definition.bases.append(self.builtin(implicit_base))
            definition.flags |= keys.FINAL
        base_arguments = self._walk_base_list(node, class_) if definition.kind != "enum" else None
        self.enter(class_).receiver = self.make(Op.SELF, class_)
        if parameter_list := child_of_type(node, "parameter_list"):
            self._define_primary_constructor(node, parameter_list, class_, base_arguments)
        self.visit_field(node, "body")
        self.pop()
        self.pop()
        return UNKNOWN

    on_struct_declaration = on_interface_declaration = on_record_declaration = on_class_declaration
    on_enum_declaration = on_class_declaration

    def _walk_base_list(self, node: Node, class_: int) -> Node | None:
        """Records a type's bases, and returns the arguments that its primary constructor passes to the base class."""
        definition, base_list = self.definitions[class_], child_of_type(node, "base_list")
        base_arguments = child_of_type(base_list, "argument_list")
        for position, base in enumerate(child for child in children(base_list) if child != base_arguments):
            if base.type == "primary_constructor_base_type":
                base, base_arguments = base.children[0], base.children[-1]
            extends = definition.kind == "interface" or (position == 0 and not _INTERFACE_NAME.match(self.text(base)))
            definition.bases.append(self.walk_type(base, "extends" if extends else "implements"))
        return base_arguments

    def _define_primary_constructor(
        self, node: Node, parameter_list: Node, class_: int, base_arguments: Node | None
    ) -> None:
        """Defines a primary constructor, with a property (in a record) or a private field for each parameter."""
        parameters, is_record = self.parameters(parameter_list), node.type == "record_declaration"
        self.define_implicit_method(class_, parameter_list, CONSTRUCTOR, self.own_type(class_), parameters)
        types = [self.array_of(parameter.type) if parameter.rest else parameter.type for parameter in parameters]
        parameter_nodes = [child for child in children(parameter_list) if child.type == "parameter"]
        for position, parameter in enumerate(parameters):
            declaration = parameter_nodes[position] if position < len(parameter_nodes) else parameter_list
            name = declaration.child_by_field_name("name") or declaration
            kind, flags = ("property", 0) if is_record else ("field", Flag.PRIVATE)
            member = self.define(
                kind, name, declaration, signature=self.header(declaration), flags=flags, name_text=parameter.name
            )
            self.definitions[member].type = types[position]
            self.add_member(class_, parameter.name, self.reference(member))
        if is_record:
            out_parameters = [
                Parameter(parameter.name, self.structural_type(keys.BY_REFERENCE, parameter.type))
                for parameter in parameters
            ]
            self.define_implicit_method(
                class_, parameter_list, method_key("Deconstruct"), self.structural_type("void"), out_parameters
            )
        if base_arguments is not None:
            nodes, keywords = self.split_arguments(base_arguments)
            constructor, _ = self.choose_overload("constructor", self.make(Op.SUPER, class_), nodes, keywords=keywords)
            self.use("constructs", constructor, base_arguments, name_text="base")

    def on_delegate_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return UNKNOWN
        delegate = self._open_type("class", name, node)
        self.definitions[delegate].flags |= keys.DELEGATE | keys.FINAL
        self.definitions[delegate].bases.append(self.builtin("Delegate"))
        parameters = self.parameters(node.child_by_field_name("parameters"))
        self.define_implicit_method(delegate, name, method_key("Invoke"), self.type_field(node), parameters)
        self.define_implicit_method(
            delegate, name, CONSTRUCTOR, self.own_type(delegate), [Parameter("", self.own_type(delegate))]
        )
        self.pop()
        return UNKNOWN

    def on_extension_declaration(self, node: Node) -> Expr:
        outer, self.extension_block = self.extension_block, node
        self.visit(child_of_type(node, "extension_body"))
        self.extension_block = outer
        return UNKNOWN
