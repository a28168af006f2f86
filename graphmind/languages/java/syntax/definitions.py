"""Walks Java's packages, imports, classes and members."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.java.syntax.generated_members import GeneratedMemberWalker
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, method_key, static_import_key, type_key
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.visitor import child_of_type, children

_CLASS_KINDS_BY_NODE_TYPE = {
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
# Node flags are stored in the graph. Definition flags are read by the resolver.
_NODE_FLAGS = {"private": NodeFlag.PRIVATE, "public": NodeFlag.EXPORTED, "abstract": NodeFlag.ABSTRACT}
_DEFINITION_FLAGS = {"static": Flag.STATIC, "private": Flag.PRIVATE, "abstract": keys.ABSTRACT, "final": keys.FINAL}
_DEFINITION_FLAGS |= {"protected": keys.PROTECTED}
# This maps each clause that lists supertypes to the kind of edge that it makes.
_SUPERTYPE_CLAUSES = {"superclass": "extends", "super_interfaces": "implements", "extends_interfaces": "extends"}
_IMPLICIT_BASES = {"enum_declaration": "Enum", "record_declaration": "Record"}
_IMPLICIT_BASES |= {"annotation_type_declaration": "java.lang.annotation.Annotation"}


class DefinitionWalker(GeneratedMemberWalker):
    _uses_lombok = False

    def on_program(self, node: Node) -> Expr:
        package = child_of_type(node, "package_declaration")
        names = _split_qualified_name(child_of_type(package, "identifier", "scoped_identifier"))
        self.outlines[0].doc = self.comment_above(package) if package and "package-info" in self.path else ""
        self.enter(self.define_namespace(".".join(map(self.text, names)), node))
        self.visit_all(node.named_children)
        return UNKNOWN

    on_package_declaration = on_module_declaration = GeneratedMemberWalker.skip

    def on_import_declaration(self, node: Node) -> Expr:
        names = _split_qualified_name(child_of_type(node, "identifier", "scoped_identifier"))
        package = self.scope.lookup_scope
        if not names:
            return UNKNOWN
        static, wildcard = child_of_type(node, "static"), child_of_type(node, "asterisk")
        path = names if wildcard else names[:-1]
        imported_name = "*" if wildcard else self.text(names[-1])
        self._uses_lombok |= self.text(names[0]) == "lombok"
        owner = self.make(Op.IMPORT, "")
        for name in path:
            owner = self.member(owner, type_key(self.text(name)))
        if path and (static or wildcard):
            self.use("imports", owner, path[-1])
        imported = owner
        if wildcard:
            self.definitions[package].wildcards.append(owner)
        elif static:
            self.add_member(package, static_import_key(imported_name), owner)
            imported = self.use("imports", self.special("static_import", owner, text=imported_name), names[-1])
        else:
            imported = self.use("imports", self.member(owner, type_key(imported_name)), names[-1])
            self.add_member(package, type_key(imported_name), imported)
        self.add_import(
            node, ".".join(map(self.text, path)), owner if static else imported, imported_name, bound=imported
        )
        return UNKNOWN

    def _define(self, kind: str, name: Node, node: Node, end: Node | None = None) -> int:
        """Adds the definition for a declaration, and opens the definition's scope. The caller closes it with `pop`."""
        modifiers = child_of_type(node, "modifiers")
        keyword_nodes = [child for child in modifiers.children if not child.is_named] if modifiers else []
        keywords = {keyword.type for keyword in keyword_nodes}
        flags = sum({_DEFINITION_FLAGS.get(keyword, 0) for keyword in keywords})
        # The bundled files that declare the standard library have paths that start with a slash. These files list only
        # public members, and omit the `public` keyword.
        in_interface = self.definitions[self.scope.lookup_scope].kind == "interface"
        is_public = in_interface or self.path.startswith("/") or "public" in keywords
        if not (is_public or flags & (Flag.PRIVATE | keys.PROTECTED)):
            flags |= keys.PACKAGE_PRIVATE
        # The signature starts after the leading annotations.
        after_modifiers = modifiers.next_sibling if modifiers else None
        start = keyword_nodes[0] if keyword_nodes else after_modifiers or node
        signature = self.header(start, end or node.child_by_field_name("body") or node.children[-1])
        definition = self.define(kind, name, node, signature=signature, doc=self.comment_above(node), flags=flags)
        outline = self.outlines[definition]
        outline.flags = sum(_NODE_FLAGS.get(keyword, 0) for keyword in keywords)
        if "native" in keywords:
            outline.flags &= ~NodeFlag.PRIVATE  # The method's body is outside the workspace, and may call back in.
        if modifiers is not None and len(keyword_nodes) < modifiers.child_count:
            self.add_decorators(
                definition, [child for child in children(modifiers) if child.type.endswith("annotation")]
            )
        self.push().owner = definition
        self.visit(modifiers)
        return definition

    def _walk_type_parameters(self, node: Node, owner: int) -> None:
        nodes = [child for child in children(node.child_by_field_name("type_parameters")) if child.named_child_count]
        names = [child_of_type(child, "type_identifier") or child for child in nodes]
        for parameter, parameter_node in zip(self.declare_type_parameters(names, owner), nodes, strict=True):
            if bounds := self.visit_all(children(child_of_type(parameter_node, "type_bound"))):
                self.definitions[parameter].type = self.make(Op.MERGED, tuple(bounds)) if len(bounds) > 1 else bounds[0]

    # Classes.

    def on_class_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        outer = self.scope
        class_ = self._define(_CLASS_KINDS_BY_NODE_TYPE.get(node.type, "class"), name, node)
        inner, self.scope = self.scope, outer
        self.declare_type(class_, type_key(self.text(name)))
        self.scope = inner
        self._walk_type_parameters(node, class_)
        self._walk_supertypes(node, class_)
        self._open_class(class_)
        if node.type == "enum_declaration":
            enum_type = self.own_type(class_)
            self.define_implicit_method(class_, name, "values()", self.array_of(enum_type))
            self.define_implicit_method(class_, name, "valueOf()", enum_type, [Parameter("name", self.string)])
        components = self._define_components(node, class_) if node.type == "record_declaration" else []
        self.visit_field(node, "body")
        if node.type == "record_declaration":
            self.complete_record(name, class_, components)
        elif self._uses_lombok:
            self.apply_lombok(node, name, class_)
        self.pop()
        self.pop()
        return UNKNOWN

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def _open_class(self, class_: int) -> None:
        self.enter(class_).receiver = self.make(Op.SELF, class_)

    def _walk_supertypes(self, node: Node, class_: int) -> None:
        definition = self.definitions[class_]
        if implicit_base := _IMPLICIT_BASES.get(node.type):
            definition.bases.append(self.builtin(implicit_base, self.own_type(class_)))
        for clause in node.named_children:
            if kind := _SUPERTYPE_CLAUSES.get(clause.type):
                supertypes = children(child_of_type(clause, "type_list") or clause)
                definition.bases += [self.class_type(base, kind) for base in supertypes]
            elif clause.type == "permits":
                self.visit(clause)

    def define_anonymous_class(self, name: Node, extent: Node, base: Expr, body: Node) -> int:
        signature = self.header(extent, body)
        class_ = self.define("class", name, extent, signature=signature, name_text=f"<anonymous {self.text(name)}>")
        self._walk_subclass_body(class_, name, base, body)
        return class_

    def _walk_subclass_body(self, class_: int, name: Node, base: Expr, body: Node) -> None:
        """Walks the body of an anonymous class or of an enum constant, as a subclass of `base`."""
        self.definitions[class_].bases.append(base)
        self.push()
        self._open_class(class_)
        self.use("extends", self.special("class", base), name)
        self.visit(body)
        self.pop()
        self.pop()

    def on_enum_constant(self, node: Node) -> Expr:
        name, body, enum = node.child_by_field_name("name"), node.child_by_field_name("body"), self.scope.lookup_scope
        if name is None:
            return UNKNOWN
        enum_type, signature, doc = self.own_type(enum), self.first_line(node), self.comment_above(node)
        constant = graph_node = self.define("constant", name, node, signature=signature, doc=doc, flags=Flag.STATIC)
        self.definitions[constant].type = enum_type
        self.add_member(enum, self.text(name), self.reference(constant))
        if body is not None:
            # An enum constant with a body also defines a subclass. One node of the graph stands for both.
            graph_node = self.define("class", name, node, signature=self.header(name, body), doc=doc)
            self.merge_overloads([constant], graph_node)
        self.push().owner = graph_node
        self.visit(child_of_type(node, "modifiers"))
        constructor, _ = self.choose_overload("constructor", enum_type, children(node.child_by_field_name("arguments")))
        self.use("constructs", constructor, name)
        self.pop()
        if body is not None:
            self._walk_subclass_body(graph_node, name, enum_type, body)
        return UNKNOWN

    def _define_components(self, node: Node, record: int) -> list[int]:
        """Defines a private field for each component of a record, and returns the fields."""
        fields = []
        for name, component, parameter in self._walk_parameters(node):
            field = self.define("field", name, component, signature=self.header(component), flags=Flag.PRIVATE)
            self.definitions[field].type = self.array_of(parameter.type) if parameter.rest else parameter.type
            self.definitions[record].parameters.append(parameter)
            self.add_member(record, parameter.name, self.reference(field))
            fields.append(field)
        return fields

    # Members.

    def on_field_declaration(self, node: Node) -> Expr:
        class_, scope, type_ = self.scope.lookup_scope, self.scope, None
        modifiers = {child.type for child in (child_of_type(node, "modifiers") or node).children}
        is_constant = node.type == "constant_declaration" or {"static", "final"} <= modifiers
        for declarator in node.children_by_field_name("declarator"):
            name = declarator.child_by_field_name("name") or declarator
            field = self._define("constant" if is_constant else "field", name, node, child_of_type(declarator, "="))
            type_ = self.visit_field(node, "type") if type_ is None else type_
            self.definitions[field].type = self.with_dimensions(type_, declarator)
            self.add_member(class_, self.text(name), self.reference(field))
            # In a local class, a field hides a variable with the same name in the enclosing method.
            if scope.outer is not None and self.find(self.text(name)):
                scope.outer.variables[self.text(name)] = self.bind(
                    self.text(name), self.reference(field), is_definition=True
                )
            self.visit_with_target(declarator.child_by_field_name("value"), self.definitions[field].type)
            self.pop()
        return UNKNOWN

    on_constant_declaration = on_field_declaration

    def _walk_parameters(self, node: Node) -> list[tuple[Node, Node, Parameter]]:
        """Returns the name node, the declaration node and the `Parameter` for each formal parameter."""
        parameters = []
        for declaration in children(node.child_by_field_name("parameters")):
            self.visit(child_of_type(declaration, "modifiers"))
            if declaration.type == "spread_parameter":
                parts = [part for part in children(declaration) if part.type != "modifiers"]
                name = parts[-1].child_by_field_name("name") or parts[-1]
                parameters.append((name, declaration, Parameter(self.text(name), self.visit(parts[0]), rest=True)))
            elif identifier := declaration.child_by_field_name("name"):
                type_ = self.with_dimensions(self.visit_field(declaration, "type"), declaration)
                parameters.append((identifier, declaration, Parameter(self.text(identifier), type_)))
        return parameters

    def on_method_declaration(self, node: Node) -> Expr:
        name, body, class_ = node.child_by_field_name("name"), node.child_by_field_name("body"), self.scope.lookup_scope
        if name is None:
            return self.last_value(node)
        is_constructor = node.type.endswith("constructor_declaration")
        method = self._define("constructor" if is_constructor else "method", name, node)
        definition = self.definitions[method]
        self.add_member(class_, CONSTRUCTOR if is_constructor else method_key(self.text(name)), self.reference(method))
        self._walk_type_parameters(node, method)
        definition.type = (
            self.own_type(class_) if is_constructor else self.with_dimensions(self.visit_field(node, "type"), node)
        )
        definition.parameters = [parameter for _, _, parameter in self._walk_parameters(node)]
        if node.type == "compact_constructor_declaration":
            definition.parameters = self.definitions[class_].parameters
        if body is None and self.definitions[class_].kind == "interface" and not definition.flags & Flag.STATIC:
            is_default = child_of_type(child_of_type(node, "modifiers"), "default") is not None
            definition.flags |= 0 if is_default else keys.ABSTRACT
        self.visit(child_of_type(node, "throws"))
        self.visit_field(node, "value")
        self.open_body(definition.parameters, definition.type)
        self.visit(body)
        self.pop()
        self.pop()
        return UNKNOWN

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration


def _split_qualified_name(node: Node | None) -> list[Node]:
    """Returns the identifiers of a qualified name such as `a.b.c`, in order."""
    names = []
    while node is not None:
        names.append(node.child_by_field_name("name") or node)
        node = node.child_by_field_name("scope")
    return names[::-1]
