"""PHP classes, their members, and global functions and constants."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.php.syntax.functions import Functions
from graphmind.languages.php.syntax.names import NAMES, key_of
from graphmind.languages.php.syntax.phpdoc import Tag, tags
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import UNKNOWN, Expr, Facts, Flag, Op, Outline, Uses
from graphmind.syntax.visitor import child_of_type, children

ABSTRACT = Flag.LANGUAGE
PUBLIC = Flag.LANGUAGE << 1
# PHPUnit reads these tags of a doc comment as it reads attributes, so they are stored as decorators.
_TEST_TAG = re.compile(r"@(?:test|depends|dataProvider|(?:before|after)(?:Class)?)\b")
_NODE_VISIBILITY = {"private": NodeFlag.PRIVATE, "public": NodeFlag.EXPORTED}
_VISIBILITY = {"private": Flag.PRIVATE, "protected": 0}
# The member that holds the class which a class extends.
PARENT = "parent::"

_BASE_TAGS = {"extends", "implements", "use", "template-extends", "template-implements", "template-use"}
_MAGIC_METHOD = re.compile(r"\s*(static\s+(?=\S+\s+\S*\w\s*\())?(.*?)\s+(\w+)\s*\(", re.DOTALL)


class Definitions(Functions):
    imports_run = True

    @cached_property
    def _namespaces(self) -> dict[int, str]:
        """The namespace of each definition, by id. One file may hold several."""
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        for outline in outlines[1:]:
            outline.qualified_name = self._namespaces[outline.id].replace("\\", ".") + outline.label
        return facts, uses, outlines

    def _declare(
        self, kind: str, name: Node, node: Node, *, called: str | None = None, parent: int | None = None
    ) -> int:
        """Define what a declaration names, with its signature, doc comment and visibility."""
        parts = [part for part in node.children if part.type not in ("attribute_list", "comment")]
        body = node.child_by_field_name("body")
        signature = self.first_line(node) if kind in ("field", "constant") else self.header(node, body)
        if node.child_by_field_name("attributes") and parts:
            end = body.start_byte if body else node.end_byte
            signature = " ".join(self.source[parts[0].start_byte : end].decode()[:300].split()).rstrip(";")
        visibility = self.text(child_of_type(node, "visibility_modifier")).lower()
        flags = _VISIBILITY.get(visibility, PUBLIC) | (ABSTRACT if kind == "method" and body is None else 0)
        doc = self.comment_above(node)
        made = self.define(kind, name, node, signature=signature, doc=doc, flags=flags, called=called, parent=parent)
        self._namespaces[self.definitions[made].id] = self.namespace
        outline = self.outlines[made]
        outline.flags = _NODE_VISIBILITY.get(visibility, 0)
        if child_of_type(node, "abstract_modifier"):
            outline.flags |= NodeFlag.ABSTRACT
        if child_of_type(node, "static_modifier"):
            outline.flags |= NodeFlag.STATIC
        if "@" in doc:
            outline.decorators = " ".join(_TEST_TAG.findall(doc))
        for group in children(node.child_by_field_name("attributes")):
            self.add_decorators(made, children(group))
        return made

    def _export(self, kind: str, definition: int, namespace: str) -> None:
        key = key_of(kind, namespace + self.definitions[definition].name)
        self.publish(key, self.reference(definition))
        self.add_member(0, key, self.reference(definition))

    def on_function_definition(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            function = self._declare("function", name, node, parent=0)
            self._export("function", function, self.namespace)
            class_, self.class_ = self.class_, None
            self.function_body(node, function)
            self.class_ = class_
        return UNKNOWN

    def on_const_declaration(self, node: Node) -> Expr:
        declared = self.field(node, "type")
        for element in children(node):
            if element.type == "const_element":
                name = element.children[0]
                constant = self._declare("constant", name, node)
                self.definitions[constant].type = declared
                self.definitions[constant].value = self.visit(element.children[-1])
                if self.class_ is None:
                    self._export("const", constant, self.namespace)
                else:
                    self.add_member(self.class_, self.text(name), self.reference(constant))
        return UNKNOWN

    def define_constant(self, name: Node, value: Expr) -> None:
        call = name.parent and name.parent.parent and name.parent.parent.parent
        if call and self.literal(name).isidentifier():
            constant = self._declare("constant", name.children[1], call, parent=0)
            self._namespaces[self.definitions[constant].id] = ""
            self.definitions[constant].value = value
            self._export("const", constant, "")

    # Classes.

    def on_class_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            class_ = self._declare(node.type.removesuffix("_declaration"), name, node, parent=0)
            self._export("class", class_, self.namespace)
            self._class_body(node, class_)
        return UNKNOWN

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def anonymous_class(self, node: Node) -> Expr:
        keyword = child_of_type(node, "class") or node
        class_ = self._declare("class", keyword, node, called="class@anonymous")
        made = self.use("calls", self.reference(class_), keyword)
        given = self.listed_arguments(made, child_of_type(node, "arguments"))
        self._class_body(node, class_)
        return self.make(Op.CALL, made, given)

    def _class_body(self, node: Node, class_: int) -> None:
        outer, comment = (self.class_, self.parent_class), self.doc_comment(node)
        self.class_, self.parent_class = class_, UNKNOWN
        members, found = children(node.child_by_field_name("body")), tags(self.text(comment))
        with self.templated(class_, node, found), self.apart(class_):
            self.field(node, "attributes")
            self._bases(node, class_, members, found)
            # Bodies assign to properties, so those are declared first. The constructor may promote more.
            methods = []
            for member in members:
                if member.type != "method_declaration":
                    self.visit(member)
                elif name := member.child_by_field_name("name"):
                    methods.append((member, method := self._declare("method", name, member)))
                    self.add_member(class_, f"{self.text(name).lower()}()", self.reference(method))
            for member, method in sorted(methods, key=lambda it: self.definitions[it[1]].name.lower() != "__construct"):
                self.function_body(member, method)
            for tag in found:
                if comment is not None and tag.name in ("method", "property", "property-read"):
                    self._magic_member(comment, tag, class_)
        self.class_, self.parent_class = outer

    def _bases(self, node: Node, class_: int, members: list[Node], found: list[Tag]) -> None:
        """List traits first, then the parent, then interfaces, which is the order in which methods are found."""
        traits = [member for member in members if member.type == "use_declaration"]
        found = [*found, *(tag for clause in traits for tag in self.doc_tags(clause))]
        documented = (self.reader(tag.text).read() for tag in found if tag.name in _BASE_TAGS)
        applied = {self.table[it][1]: it for it in documented if self.op(it) == Op.INSTANCE}
        bases = self.definitions[class_].bases
        for clause in (*traits, child_of_type(node, "base_clause"), child_of_type(node, "class_interface_clause")):
            for name in children(clause):
                if clause is not None and name.type in NAMES:
                    base = self.mention_class(name, "implements" if clause.type.startswith("class") else "extends")
                    bases.append(applied.get(base) or self.instance(base))
                    if clause.type == "use_declaration" and self.op(base) == Op.IMPORT:
                        self.publish("use " + self.table[base][1].rpartition("\\")[2], self.reference(class_))
                    elif clause.type == "base_clause":
                        self.parent_class = base
                        self.add_member(class_, PARENT, bases[-1])
        if node.type == "enum_declaration":
            bases.append(self.builtin("backedenum"))

    def on_use_declaration(self, node: Node) -> Expr:
        """`T::a insteadof U` settles a clash between traits, and `T::a as b` adds a name."""
        traits = [self.class_named(self.text(each)) for each in children(node) if each.type in NAMES]
        for clause in children(child_of_type(node, "use_list")):
            parts = children(clause)
            if self.class_ is None or len(parts) < 2:
                continue
            named = parts[0].type == "class_constant_access_expression"
            name = parts[0].children[-1] if named else parts[0]
            owner = self.class_of(parts[0].children[0]) if named else self.make(Op.MERGED, tuple(traits))
            method = self.use("references", self.member(owner, f"{self.text(name).lower()}()"), name)
            if clause.type == "use_instead_of_clause" or parts[-1].type == "name":
                key = self.text(name if clause.type == "use_instead_of_clause" else parts[-1]).lower()
                self.add_member(self.class_, f"as {key}()", method)
        return UNKNOWN

    def on_enum_case(self, node: Node) -> Expr:
        if self.class_ is not None and (name := node.child_by_field_name("name")):
            case = self._declare("constant", name, node)
            self.definitions[case].type = self.instance(self.reference(self.class_))
            self.add_member(self.class_, self.text(name), self.reference(case))
        return self.field(node, "value")

    def on_property_declaration(self, node: Node) -> Expr:
        declared = self.refined(self.field(node, "type"), self.documented_type(node))
        for part in children(node):
            if part.type == "property_element":
                field = self._field(node, part.children[0], declared)
                if default := part.child_by_field_name("default_value"):
                    self.add_value(field, self.visit(default))
            elif part.type in ("attribute_list", "property_hook_list"):
                self.visit(part)
        return UNKNOWN

    def promote(self, parameter: Node, name: Node, value: Expr) -> None:
        self.add_value(self._field(parameter, name, value), value)

    def _field(self, node: Node, name: Node, declared: Expr) -> int:
        field = self._declare("field", (name.children or [name])[-1], node, parent=self.class_)
        self.definitions[field].type = declared
        self.add_field(field)
        return field

    def _magic_member(self, comment: Node, tag: Tag, class_: int) -> None:
        """`@method` and `@property` declare what `__call` and `__get` answer to."""
        if tag.name != "method":
            value, key = self.reader(tag.text).typed_variable()
            name = key[1:]
        elif found := _MAGIC_METHOD.match(tag.text[:300]):
            value, name, key = self.reader(found[2]).read(), found[3], f"{found[3].lower()}()"
        else:
            return
        if not name or key in self.definitions[class_].members:
            return
        signature = f"@{tag.name} {' '.join(tag.text.split())[:200]}"
        member = self.define(
            "method" if tag.name == "method" else "field", comment, comment, signature=signature, called=name
        )
        self.definitions[member].type, self.definitions[member].flags = value, ABSTRACT
        self._namespaces[self.definitions[member].id] = self.namespace
        self.add_member(class_, key, self.reference(member))
        text, outline = self.text(comment), self.outlines[member]
        start = max(text.find(f"{name}(" if tag.name == "method" else key, tag.start), tag.start) + (key[0] == "$")
        outline.line = outline.line_start = outline.line_end = outline.line + text.count("\n", 0, start)
        outline.col = start - text.rfind("\n", 0, start) - 1 + (0 if "\n" in text[:start] else outline.col)
