"""C# namespaces, `using` directives and types."""

from __future__ import annotations

import re

from tree_sitter import Node

from graphmind.languages.csharp.syntax.members import Members
from graphmind.languages.csharp.syntax.preprocessor import without_rival_branches
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, method_key, qualified, type_key
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children

_IMPLIED_BASES = {"enum": "Enum", "struct": "ValueType"}
# A base list does not say which of its types are interfaces, but their names do.
_INTERFACE = re.compile(r"(?:[\w:]+\.)*I[A-Z]")
# The grammar cannot read a variable of this name.
_ASYNC_VARIABLE = re.compile(rb"async(?<![\w@]async)(?=\s*[,);:?.=&|!])")


class Definitions(Members):
    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        return _ASYNC_VARIABLE.sub(b"Async", without_rival_branches(source)), language.grammar

    # Namespaces.

    def on_compilation_unit(self, node: Node) -> Expr:
        self._open_namespace("", node)
        parts = children(node)
        statements = [inner for each in parts if each.type == "global_statement" for inner in children(each)]
        self.visit_all(each for each in parts if each.type != "global_statement")
        self.push()
        self.hoist(statements)
        self.visit_all(statements)
        return UNKNOWN

    def _open_namespace(self, name: str, node: Node) -> None:
        # The directives of a namespace do not see each other, so they are read in its twin, which has none.
        twin = self.namespace(name, node)
        namespace = self.namespace(name, node)
        self.definitions[namespace].value = self.reference(twin)
        self.enter(namespace)
        while name and keys.namespace_key(name) not in self.published:
            self.publish(keys.namespace_key(name), UNKNOWN)
            name = name.rpartition(".")[0]

    def on_namespace_declaration(self, node: Node) -> Expr:
        written = "".join(self.text(node.child_by_field_name("name")).replace("@", "").split())
        self._open_namespace(qualified(self.definitions[self.scope.lookup_scope].name, written), node)
        self.visit_all(each for each in children(node) if each != node.child_by_field_name("name"))
        if node.type == "namespace_declaration":
            self.pop()
        return UNKNOWN

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_using_directive(self, node: Node) -> Expr:
        holder, parts = self.scope.lookup_scope, children(node)
        if not parts or self.definitions[holder].kind != "namespace":
            return UNKNOWN
        self.push().lookup_scope = twin = self.table[self.definitions[holder].value][1]
        source = self.namespace_or_type(parts[-1], "imports")
        self.pop()
        if child_of_type(node, "global"):
            holder = self._global_usings(node, twin)
        alias = self.name_of(parts[0]) if child_of_type(node, "=") else None
        if alias:
            self.add_member(holder, type_key(alias), source)
        else:
            self.definitions[holder].wildcards.append(source)
        self.add_import(node, self.text(parts[-1]), source, None if alias else "*", alias)
        return UNKNOWN

    def _global_usings(self, node: Node, parent: int) -> int:
        if keys.GLOBAL_USINGS not in self.published:
            holder = self.define("namespace", node, node, flags=Flag.HIDDEN, parent=parent, called=keys.GLOBAL_USINGS)
            self.publish(keys.GLOBAL_USINGS, self.reference(holder))
        position: int = self.table[self.published[keys.GLOBAL_USINGS][0]][1]
        return position

    # Types.

    def _open_type(self, kind: str, name: Node, node: Node) -> int:
        class_ = self.declaration(kind, name, node, node.child_by_field_name("body"))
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
        if implied := _IMPLIED_BASES.get(definition.kind):
            definition.bases.append(self.builtin(implied))
            definition.flags |= keys.FINAL
        passed = self._bases(node, class_) if definition.kind != "enum" else None
        self.enter(class_).receiver = self.make(Op.SELF, class_)
        if listed := child_of_type(node, "parameter_list"):
            self._primary_constructor(node, listed, class_, passed)
        self.field(node, "body")
        self.pop()
        self.pop()
        return UNKNOWN

    on_struct_declaration = on_interface_declaration = on_record_declaration = on_class_declaration
    on_enum_declaration = on_class_declaration

    def _bases(self, node: Node, class_: int) -> Node | None:
        """Record the bases, and return the arguments that the first is given."""
        definition, listed = self.definitions[class_], child_of_type(node, "base_list")
        passed = child_of_type(listed, "argument_list")
        for at, base in enumerate(each for each in children(listed) if each != passed):
            if base.type == "primary_constructor_base_type":
                base, passed = base.children[0], base.children[-1]
            extends = definition.kind == "interface" or not (at or _INTERFACE.match(self.text(base)))
            definition.bases.append(self.written_type(base, "extends" if extends else "implements"))
        return passed

    def _primary_constructor(self, node: Node, listed: Node, class_: int, passed: Node | None) -> None:
        parameters, record = self.parameters(listed), node.type == "record_declaration"
        self.implied_method(class_, listed, CONSTRUCTOR, self.own_type(class_), parameters)
        types = [self.array(each.type, each.rest) for each in parameters]
        written = [each for each in children(listed) if each.type == "parameter"]
        for at, parameter in enumerate(parameters):
            whole = written[at] if at < len(written) else listed
            name = whole.child_by_field_name("name") or whole
            kind, flags = ("property", 0) if record else ("field", Flag.PRIVATE)
            member = self.define(kind, name, whole, signature=self.header(whole), flags=flags, called=parameter.name)
            self.definitions[member].type = types[at]
            self.add_member(class_, parameter.name, self.reference(member))
        if record:
            outputs = [Parameter(each.name, self.form(keys.BY_REFERENCE, each.type)) for each in parameters]
            self.implied_method(class_, listed, method_key("Deconstruct"), self.form("void"), outputs)
        if passed is not None:
            nodes, keywords = self.listed_arguments(passed)
            constructor, _ = self.select("constructor", self.make(Op.SUPER, class_), nodes, keywords=keywords)
            self.use("constructs", constructor, passed, called="base")

    def on_delegate_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return UNKNOWN
        delegate = self._open_type("class", name, node)
        self.definitions[delegate].flags |= keys.DELEGATE | keys.FINAL
        self.definitions[delegate].bases.append(self.builtin("Delegate"))
        parameters = self.parameters(node.child_by_field_name("parameters"))
        self.implied_method(delegate, name, method_key("Invoke"), self.type_field(node), parameters)
        self.implied_method(
            delegate, name, CONSTRUCTOR, self.own_type(delegate), [Parameter("", self.own_type(delegate))]
        )
        self.pop()
        return UNKNOWN

    def on_extension_declaration(self, node: Node) -> Expr:
        outer, self.extended = self.extended, node
        self.visit(child_of_type(node, "extension_body"))
        self.extended = outer
        return UNKNOWN
