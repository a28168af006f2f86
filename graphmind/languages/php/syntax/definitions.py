"""Walks the definitions of PHP's classes and their members, and of global functions and constants."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.php.syntax.functions import FunctionWalker
from graphmind.languages.php.syntax.names import NAMES, key_of
from graphmind.languages.php.syntax.phpdoc import Tag, parse_tags
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import UNKNOWN, Expr, Facts, Flag, Op, Outline, Uses
from graphmind.syntax.visitor import MAX_SIGNATURE, child_of_type, children
from graphmind.syntax.walker import MAX_NAME

ABSTRACT = Flag.CUSTOM
PUBLIC = Flag.CUSTOM << 1
# PHPUnit treats these doc-comment tags like attributes such as `#[Test]`, so they are stored as decorators.
_TEST_TAG = re.compile(r"@(?:test|depends|dataProvider|(?:before|after)(?:Class)?)\b")
# A node's flags are stored in the graph. A definition's flags are read by the resolver.
_NODE_VISIBILITY = {"private": NodeFlag.PRIVATE, "public": NodeFlag.EXPORTED}
_DEFINITION_VISIBILITY = {"private": Flag.PRIVATE, "protected": 0}
# A class's parent class is stored as a member of the class, under this key.
PARENT = "parent::"

# These tags give type arguments to a parent class, an interface or a trait.
_BASE_TAGS = {"extends", "implements", "use", "template-extends", "template-implements", "template-use"}
# This matches a `@method` tag. Its groups are `static`, the return type and the name.
_MAGIC_METHOD = re.compile(r"\s*(static\s+(?=\S+\s+\S*\w\s*\())?(.*?)\s+(\w+)\s*\(", re.DOTALL)


class DefinitionWalker(FunctionWalker):
    imports_execute_code = True

    @cached_property
    def _namespaces(self) -> dict[int, str]:
        """Maps the id of each definition to its namespace, since one file may hold several namespaces."""
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        for outline in outlines[1:]:
            outline.qualified_name = self._namespaces[outline.id].replace("\\", ".") + outline.label
        return facts, uses, outlines

    def _define_declaration(
        self, kind: str, name: Node, node: Node, *, name_text: str | None = None, parent: int | None = None
    ) -> int:
        """Adds the definition for a declaration, with its signature, doc comment and visibility."""
        parts = [part for part in node.children if part.type not in ("attribute_list", "comment")]
        body = node.child_by_field_name("body")
        signature = self.first_line(node) if kind in ("field", "constant") else self.header(node, body)
        if node.child_by_field_name("attributes") and parts:
            end = body.start_byte if body else node.end_byte
            signature = " ".join(self.source[parts[0].start_byte : end].decode()[:MAX_SIGNATURE].split()).rstrip(";")
        visibility = self.text(child_of_type(node, "visibility_modifier")).lower()
        flags = _DEFINITION_VISIBILITY.get(visibility, PUBLIC) | (ABSTRACT if kind == "method" and body is None else 0)
        doc = self.comment_above(node)
        definition = self.define(
            kind, name, node, signature=signature, doc=doc, flags=flags, name_text=name_text, parent=parent
        )
        self._namespaces[self.definitions[definition].id] = self.namespace
        outline = self.outlines[definition]
        outline.flags = _NODE_VISIBILITY.get(visibility, 0)
        if child_of_type(node, "abstract_modifier"):
            outline.flags |= NodeFlag.ABSTRACT
        if child_of_type(node, "static_modifier"):
            outline.flags |= NodeFlag.STATIC
        if "@" in doc:
            outline.decorators = " ".join(_TEST_TAG.findall(doc))
        for group in children(node.child_by_field_name("attributes")):
            self.add_decorators(definition, children(group))
        return definition

    def _publish_global(self, kind: str, definition: int, namespace: str) -> None:
        """Makes a class, function or constant visible to every file, under its fully qualified key."""
        key = key_of(kind, namespace + self.definitions[definition].name)
        self.publish(key, self.reference(definition))
        self.add_member(0, key, self.reference(definition))

    def on_function_definition(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            function = self._define_declaration("function", name, node, parent=0)
            self._publish_global("function", function, self.namespace)
            outer_class, self.class_ = self.class_, None
            self.walk_function(node, function)
            self.class_ = outer_class
        return UNKNOWN

    def on_const_declaration(self, node: Node) -> Expr:
        declared = self.visit_field(node, "type")
        for element in children(node):
            if element.type == "const_element":
                name = element.children[0]
                constant = self._define_declaration("constant", name, node)
                self.definitions[constant].type = declared
                self.definitions[constant].value = self.visit(element.children[-1])
                if self.class_ is None:
                    self._publish_global("const", constant, self.namespace)
                else:
                    self.add_member(self.class_, self.text(name), self.reference(constant))
        return UNKNOWN

    def define_constant(self, name: Node, value: Expr) -> None:
        arguments = name.parent.parent if name.parent else None
        call = arguments.parent if arguments else None
        if call and self.string_literal(name).isidentifier():
            constant = self._define_declaration("constant", name.children[1], call, parent=0)
            self._namespaces[self.definitions[constant].id] = ""
            self.definitions[constant].value = value
            self._publish_global("const", constant, "")

    # Classes.

    def on_class_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            class_ = self._define_declaration(node.type.removesuffix("_declaration"), name, node, parent=0)
            self._publish_global("class", class_, self.namespace)
            self._walk_class_body(node, class_)
        return UNKNOWN

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def walk_anonymous_class(self, node: Node) -> Expr:
        keyword = child_of_type(node, "class") or node
        class_ = self._define_declaration("class", keyword, node, name_text="class@anonymous")
        callee = self.use("calls", self.reference(class_), keyword)
        arguments = self.walk_arguments(callee, child_of_type(node, "arguments"))
        self._walk_class_body(node, class_)
        return self.make(Op.CALL, callee, arguments)

    def _walk_class_body(self, node: Node, class_: int) -> None:
        outer, comment = (self.class_, self.parent_class), self.doc_comment(node)
        self.class_, self.parent_class = class_, UNKNOWN
        members, doc_tags = children(node.child_by_field_name("body")), parse_tags(self.text(comment))
        with self.with_templates(class_, node, doc_tags), self.in_new_scope(class_):
            self.visit_field(node, "attributes")
            self._walk_bases(node, class_, members, doc_tags)
            # Method bodies assign to properties, so the properties are declared first. The constructor is walked before
            # the other methods, since it may promote parameters to properties.
            methods = []
            for member in members:
                if member.type != "method_declaration":
                    self.visit(member)
                elif name := member.child_by_field_name("name"):
                    method = self._define_declaration("method", name, member)
                    methods.append((member, method))
                    self.add_member(class_, f"{self.text(name).lower()}()", self.reference(method))
            methods.sort(key=lambda pair: self.definitions[pair[1]].name.lower() != "__construct")
            for member, method in methods:
                self.walk_function(member, method)
            for tag in doc_tags:
                if comment is not None and tag.name in ("method", "property", "property-read"):
                    self._define_magic_member(comment, tag, class_)
        self.class_, self.parent_class = outer

    def _walk_bases(self, node: Node, class_: int, members: list[Node], doc_tags: list[Tag]) -> None:
        """Records a class's bases in the order in which PHP looks for methods: traits, the parent, then interfaces."""
        traits = [member for member in members if member.type == "use_declaration"]
        doc_tags = [*doc_tags, *(tag for clause in traits for tag in self.doc_tags(clause))]
        documented = (self.type_reader(tag.text).read() for tag in doc_tags if tag.name in _BASE_TAGS)
        documented_bases = {self.table[type_][1]: type_ for type_ in documented if self.op(type_) == Op.INSTANCE}
        bases = self.definitions[class_].bases
        for clause in (*traits, child_of_type(node, "base_clause"), child_of_type(node, "class_interface_clause")):
            for name in children(clause):
                if clause is not None and name.type in NAMES:
                    base = self.read_class_name(name, "implements" if clause.type.startswith("class") else "extends")
                    bases.append(documented_bases.get(base) or self.instance(base))
                    if clause.type == "use_declaration" and self.op(base) == Op.IMPORT:
                        # The resolver finds the classes that use a trait under this key.
                        self.publish("use " + self.table[base][1].rpartition("\\")[2], self.reference(class_))
                    elif clause.type == "base_clause":
                        self.parent_class = base
                        self.add_member(class_, PARENT, bases[-1])
        if node.type == "enum_declaration":
            bases.append(self.builtin("backedenum"))

    def on_use_declaration(self, node: Node) -> Expr:
        """Handles a `use` of traits, where `T::a insteadof U` picks a method and `T::a as b` adds an alias."""
        traits = [self.class_by_name(self.text(child)) for child in children(node) if child.type in NAMES]
        for clause in children(child_of_type(node, "use_list")):
            parts = children(clause)
            if self.class_ is None or len(parts) < 2:
                continue
            has_trait_prefix = parts[0].type == "class_constant_access_expression"
            name = parts[0].children[-1] if has_trait_prefix else parts[0]
            owner = self.class_of(parts[0].children[0]) if has_trait_prefix else self.make(Op.MERGED, tuple(traits))
            method = self.use("references", self.member(owner, f"{self.text(name).lower()}()"), name)
            if clause.type == "use_instead_of_clause" or parts[-1].type == "name":
                key = self.text(name if clause.type == "use_instead_of_clause" else parts[-1]).lower()
                self.add_member(self.class_, f"as {key}()", method)
        return UNKNOWN

    def on_enum_case(self, node: Node) -> Expr:
        if self.class_ is not None and (name := node.child_by_field_name("name")):
            case = self._define_declaration("constant", name, node)
            self.definitions[case].type = self.instance(self.reference(self.class_))
            self.add_member(self.class_, self.text(name), self.reference(case))
        return self.visit_field(node, "value")

    def on_property_declaration(self, node: Node) -> Expr:
        declared = self.refine_type(self.visit_field(node, "type"), self.documented_type(node))
        for part in children(node):
            if part.type == "property_element":
                field = self._define_property(node, part.children[0], declared)
                if default := part.child_by_field_name("default_value"):
                    self.add_value(field, self.visit(default))
            elif part.type in ("attribute_list", "property_hook_list"):
                self.visit(part)
        return UNKNOWN

    def promote_parameter(self, parameter: Node, name: Node, value: Expr) -> None:
        self.add_value(self._define_property(parameter, name, value), value)

    def _define_property(self, node: Node, name: Node, declared: Expr) -> int:
        field = self._define_declaration("field", (name.children or [name])[-1], node, parent=self.class_)
        self.definitions[field].type = declared
        self.add_field(field)
        return field

    def _define_magic_member(self, comment: Node, tag: Tag, class_: int) -> None:
        """Defines the member that a `@method` or `@property` tag declares, which `__call` or `__get` implements."""
        if tag.name != "method":
            value, key = self.type_reader(tag.text).typed_variable()
            name = key[1:]
        elif match := _MAGIC_METHOD.match(tag.text[:MAX_SIGNATURE]):
            value, name, key = self.type_reader(match[2]).read(), match[3], f"{match[3].lower()}()"
        else:
            return
        if not name or key in self.definitions[class_].members:
            return
        signature = f"@{tag.name} {' '.join(tag.text.split())[:MAX_NAME]}"
        member = self.define(
            "method" if tag.name == "method" else "field", comment, comment, signature=signature, name_text=name
        )
        self.definitions[member].type, self.definitions[member].flags = value, ABSTRACT
        self._namespaces[self.definitions[member].id] = self.namespace
        self.add_member(class_, key, self.reference(member))
        self._move_to_tag(self.outlines[member], comment, tag, f"{name}(" if tag.name == "method" else key)

    def _move_to_tag(self, outline: Outline, comment: Node, tag: Tag, written_name: str) -> None:
        """Moves a member's recorded position from the start of the doc comment to the member's name in the tag."""
        text = self.text(comment)
        start = max(text.find(written_name, tag.start), tag.start)
        if written_name.startswith("$"):
            start += 1
        line_breaks = text.count("\n", 0, start)
        outline.line = outline.line_start = outline.line_end = outline.line + line_breaks
        outline.col = start - text.rfind("\n", 0, start) - 1 if line_breaks else outline.col + start
