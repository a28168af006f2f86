"""Java packages, imports, classes and members."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.java.syntax.generated import Generated
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, imported_key, method_key, type_key
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.visitor import child_of_type, children

_KINDS = {"interface_declaration": "interface", "annotation_type_declaration": "interface", "enum_declaration": "enum"}
_NODE_FLAGS = {"private": NodeFlag.PRIVATE, "public": NodeFlag.EXPORTED, "abstract": NodeFlag.ABSTRACT}
_FLAGS = {"static": Flag.STATIC, "private": Flag.PRIVATE, "abstract": keys.ABSTRACT, "final": keys.FINAL}
_FLAGS |= {"protected": keys.PROTECTED}
_CLAUSES = {"superclass": "extends", "super_interfaces": "implements", "extends_interfaces": "extends"}
_IMPLIED_BASES = {"enum_declaration": "Enum", "record_declaration": "Record"}
_IMPLIED_BASES |= {"annotation_type_declaration": "java.lang.annotation.Annotation"}


class Definitions(Generated):
    _uses_lombok = False

    def on_program(self, node: Node) -> Expr:
        package = child_of_type(node, "package_declaration")
        names = _dotted(child_of_type(package, "identifier", "scoped_identifier"))
        self.outlines[0].doc = self.comment_above(package) if package and "package-info" in self.path else ""
        self.enter(self.namespace(".".join(map(self.text, names)), node))
        self.visit_all(node.named_children)
        return UNKNOWN

    on_package_declaration = on_module_declaration = Generated.skip

    def on_import_declaration(self, node: Node) -> Expr:
        names, home = _dotted(child_of_type(node, "identifier", "scoped_identifier")), self.scope.lookup_scope
        if not names:
            return UNKNOWN
        static, wildcard = child_of_type(node, "static"), child_of_type(node, "asterisk")
        path, last = (names, "*") if wildcard else (names[:-1], self.text(names[-1]))
        self._uses_lombok |= self.text(names[0]) == "lombok"
        owner = self.make(Op.IMPORT, "")
        for name in path:
            owner = self.member(owner, type_key(self.text(name)))
        if path and (static or wildcard):
            self.use("imports", owner, path[-1])
        bound = owner
        if wildcard:
            self.definitions[home].wildcards.append(owner)
        elif static:
            self.add_member(home, imported_key(last), owner)
            bound = self.use("imports", self.special("imported", owner, text=last), names[-1])
        else:
            bound = self.use("imports", self.member(owner, type_key(last)), names[-1])
            self.add_member(home, type_key(last), bound)
        self.add_import(node, ".".join(map(self.text, path)), owner if static else bound, last, bound=bound)
        return UNKNOWN

    def _define(self, kind: str, name: Node, node: Node, end: Node | None = None) -> int:
        """Define what a declaration with modifiers declares, and open a scope that it owns."""
        modifiers = child_of_type(node, "modifiers")
        words = [each for each in modifiers.children if not each.is_named] if modifiers else []
        flags = sum({_FLAGS.get(word.type, 0) for word in words})
        # Descriptions of the standard library list only what is public, without saying so.
        public = self.definitions[self.scope.lookup_scope].kind == "interface" or self.path.startswith("/")
        if not (public or flags & (Flag.PRIVATE | keys.PROTECTED) or any(word.type == "public" for word in words)):
            flags |= keys.PACKAGE_PRIVATE
        start = words[0] if words else (modifiers and modifiers.next_sibling) or node
        signature = self.header(start, end or node.child_by_field_name("body") or node.children[-1])
        defined = self.define(kind, name, node, signature=signature, doc=self.comment_above(node), flags=flags)
        keywords = {word.type for word in words}
        outline = self.outlines[defined]
        outline.flags = sum(_NODE_FLAGS.get(keyword, 0) for keyword in keywords)
        if "native" in keywords:
            outline.flags &= ~NodeFlag.PRIVATE  # Its body is outside the workspace, and may call back.
        if modifiers is not None and len(words) < modifiers.child_count:
            self.add_decorators(defined, [child for child in children(modifiers) if child.type.endswith("annotation")])
        self.push().owner = defined
        self.visit(modifiers)
        return defined

    def _type_parameters(self, node: Node, owner: int) -> None:
        listed = [each for each in children(node.child_by_field_name("type_parameters")) if each.named_child_count]
        names = [child_of_type(each, "type_identifier") or each for each in listed]
        for parameter, written in zip(self.declare_type_parameters(names, owner), listed, strict=True):
            if bounds := self.visit_all(children(child_of_type(written, "type_bound"))):
                self.definitions[parameter].type = self.make(Op.MERGED, tuple(bounds)) if bounds[1:] else bounds[0]

    # Classes.

    def on_class_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        outer = self.scope
        class_ = self._define(_KINDS.get(node.type, "class"), name, node)
        inner, self.scope = self.scope, outer
        self.declare_type(class_, type_key(self.text(name)))
        self.scope = inner
        self._type_parameters(node, class_)
        self._bases(node, class_)
        self._open_class(class_)
        if node.type == "enum_declaration":
            own = self.own_type(class_)
            self.implied_method(class_, name, "values()", self.array(own))
            self.implied_method(class_, name, "valueOf()", own, [Parameter("name", self.string)])
        components = self._components(node, class_) if node.type == "record_declaration" else []
        self.field(node, "body")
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

    def _bases(self, node: Node, class_: int) -> None:
        definition = self.definitions[class_]
        if implied := _IMPLIED_BASES.get(node.type):
            definition.bases.append(self.builtin(implied, self.own_type(class_)))
        for clause in node.named_children:
            if kind := _CLAUSES.get(clause.type):
                listed = children(child_of_type(clause, "type_list") or clause)
                definition.bases += [self.class_type(base, kind) for base in listed]
            elif clause.type == "permits":
                self.visit(clause)

    def anonymous_class(self, name: Node, extent: Node, base: Expr, body: Node) -> int:
        signature = self.header(extent, body)
        class_ = self.define("class", name, extent, signature=signature, called=f"<anonymous {self.text(name)}>")
        self._subclass(class_, name, base, body)
        return class_

    def _subclass(self, class_: int, name: Node, base: Expr, body: Node) -> None:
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
        own, signature, doc = self.own_type(enum), self.first_line(node), self.comment_above(node)
        constant = shown = self.define("constant", name, node, signature=signature, doc=doc, flags=Flag.STATIC)
        self.definitions[constant].type = own
        self.add_member(enum, self.text(name), self.reference(constant))
        if body is not None:
            # A constant with a body is also the class of that body, and one node stands for both.
            shown = self.define("class", name, node, signature=self.header(name, body), doc=doc)
            self.merge_overloads([constant], shown)
        self.push().owner = shown
        self.visit(child_of_type(node, "modifiers"))
        constructor, _ = self.select("constructor", own, children(node.child_by_field_name("arguments")))
        self.use("constructs", constructor, name)
        self.pop()
        if body is not None:
            self._subclass(shown, name, own, body)
        return UNKNOWN

    def _components(self, node: Node, record: int) -> list[int]:
        fields = []
        for name, written, parameter in self._parameters(node):
            field = self.define("field", name, written, signature=self.header(written), flags=Flag.PRIVATE)
            self.definitions[field].type = self.array(parameter.type, parameter.rest)
            self.definitions[record].parameters.append(parameter)
            self.add_member(record, parameter.name, self.reference(field))
            fields.append(field)
        return fields

    # Members.

    def on_field_declaration(self, node: Node) -> Expr:
        holder, scope, type_ = self.scope.lookup_scope, self.scope, None
        words = {each.type for each in (child_of_type(node, "modifiers") or node).children}
        constant = node.type == "constant_declaration" or {"static", "final"} <= words
        for declarator in node.children_by_field_name("declarator"):
            name = declarator.child_by_field_name("name") or declarator
            field = self._define("constant" if constant else "field", name, node, child_of_type(declarator, "="))
            type_ = self.field(node, "type") if type_ is None else type_
            self.definitions[field].type = self.dimensioned(type_, declarator)
            self.add_member(holder, self.text(name), self.reference(field))
            # In a local class, a field hides the variable of its name in the method around it.
            if scope.outer is not None and self.find(self.text(name)):
                scope.outer.variables[self.text(name)] = self.bind(self.text(name), self.reference(field), named=True)
            self.visit_as(declarator.child_by_field_name("value"), self.definitions[field].type)
            self.pop()
        return UNKNOWN

    on_constant_declaration = on_field_declaration

    def _parameters(self, node: Node) -> list[tuple[Node, Node, Parameter]]:
        """Each parameter's name, its whole text, and what it declares."""
        found = []
        for each in children(node.child_by_field_name("parameters")):
            self.visit(child_of_type(each, "modifiers"))
            if each.type == "spread_parameter":
                parts = [part for part in children(each) if part.type != "modifiers"]
                name = parts[-1].child_by_field_name("name") or parts[-1]
                found.append((name, each, Parameter(self.text(name), self.visit(parts[0]), rest=True)))
            elif named := each.child_by_field_name("name"):
                found.append(
                    (named, each, Parameter(self.text(named), self.dimensioned(self.field(each, "type"), each)))
                )
        return found

    def on_method_declaration(self, node: Node) -> Expr:
        name, body, holder = node.child_by_field_name("name"), node.child_by_field_name("body"), self.scope.lookup_scope
        if name is None:
            return self.last_value(node)
        constructs = node.type.endswith("constructor_declaration")
        method = self._define("constructor" if constructs else "method", name, node)
        definition = self.definitions[method]
        self.add_member(holder, CONSTRUCTOR if constructs else method_key(self.text(name)), self.reference(method))
        self._type_parameters(node, method)
        definition.type = self.own_type(holder) if constructs else self.dimensioned(self.field(node, "type"), node)
        definition.parameters = [parameter for _, _, parameter in self._parameters(node)]
        if node.type == "compact_constructor_declaration":
            definition.parameters = self.definitions[holder].parameters
        if body is None and self.definitions[holder].kind == "interface" and not definition.flags & Flag.STATIC:
            definition.flags |= 0 if child_of_type(child_of_type(node, "modifiers"), "default") else keys.ABSTRACT
        self.visit(child_of_type(node, "throws"))
        self.field(node, "value")
        self.open_body(definition.parameters, definition.type)
        self.visit(body)
        self.pop()
        self.pop()
        return UNKNOWN

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration


def _dotted(node: Node | None) -> list[Node]:
    """The names of `a.b.c`."""
    names = []
    while node is not None:
        names.append(node.child_by_field_name("name") or node)
        node = node.child_by_field_name("scope")
    return names[::-1]
