"""Walks the namespaces, classes, enums, type aliases and templates of C and C++.

The `container` of a scope is the definition that receives its declarations as members. It is None inside a function.
A definition with `Flag.HIDDEN` takes part in resolution, but is not a node of the graph.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.operators import OperatorWalker
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children

# If a class is directly inside one of these syntax nodes, the class's definition spans that whole node.
_ENCLOSING_DECLARATIONS = (
    "template_declaration",
    "type_definition",
    "declaration",
    "field_declaration",
    "friend_declaration",
)


class ClassWalker(OperatorWalker):
    template_parameters: tuple[int, ...] = ()  # These template parameters belong to the next definition that is added.
    template_node: Node | None = None  # This is the `template <...>` declaration around that definition.

    def on_translation_unit(self, node: Node) -> Expr:
        self.walk_children(node)
        return UNKNOWN

    def finish(self) -> None:
        # Macros that are defined after the last piece of code lie outside the syntax tree, so they are processed here.
        self.process_events(len(self.source) + 1)
        self.close_variables()

    on_declaration_list = on_field_declaration_list = on_translation_unit

    @property
    def current_class(self) -> int | None:
        """Returns the class whose body is being walked, if any."""
        container = self.scope.container
        return container if container is not None and self.definitions[container].kind in CLASS_KINDS else None

    def add_definition(
        self, kind: str, name: Node, node: Node, signature: str, flags: int = 0, name_text: str | None = None
    ) -> int:
        """Adds a definition with its template parameters, comment and `#if` conditions, and returns its index.

        `name_text`, if given, is used as the name instead of the text of the node `name`.
        """
        extent = self.template_node or node
        # A definition in a macro's body is hidden, because it really belongs to each place that uses the macro.
        flags |= Flag.HIDDEN if self.macro_start is not None else 0
        doc = "" if flags & Flag.HIDDEN else self.comment_above(extent)
        definition = self.define(kind, name, extent, signature=signature, doc=doc, flags=flags, name_text=name_text)
        self.definitions[definition].type_parameters = list(self.template_parameters)
        for parameter in self.template_parameters:
            self.definitions[parameter].parent = definition
        self.template_parameters, self.template_node = (), None
        self.store_conditions(definition, name.start_byte)
        return definition

    def declare_in_scope(self, key: str, definition: int) -> None:
        """Makes a definition visible in the current scope."""
        if self.scope.container is None:
            self.declare_name(key, self.reference(definition))
        elif (class_ := self.current_class) is not None:
            self.add_member(class_, key, self.reference(definition))
        else:
            self.export(key, definition)

    def record_qualifier(self, definition: int, owner: Expr, qualified: Node) -> str:
        """Records the class or namespace that qualifies an out-of-line definition, like `File` in `File::open`.

        It returns the key under which other files link to the definition, such as `=File::open`.
        """
        names: list[str] = []
        node: Node | None = qualified
        while node is not None and node.type == "qualified_identifier":
            names.append(self.text(node.child_by_field_name("scope")).partition("<")[0].strip())
            node = node.child_by_field_name("name")
        record, outline = self.definitions[definition], self.outlines[definition]
        record.flags |= constants.QUALIFIED
        self.add_member(definition, constants.QUALIFIER, owner)
        outline.label = ".".join(filter(None, (self.outlines[record.parent].label, *names, record.name)))
        return f"{constants.DEFINED}{names[-1]}::{record.name}" if names[-1] else constants.DEFINED + record.name

    # Namespaces.

    def on_namespace_definition(self, node: Node) -> Expr:
        outer, name = self.scope, node.child_by_field_name("name")
        names = [] if name is None else [name]
        while names and names[-1].type == "nested_namespace_specifier":
            names += children(names.pop())
        if not names:
            namespace = self.define(
                "namespace", node, node, flags=Flag.HIDDEN | constants.TRANSPARENT, name_text="unnamed"
            )
            self.outlines[namespace].label = self.outlines[outer.owner].label
            self.definitions[namespace].flags |= constants.INTERNAL
            self.enter(namespace)
        for part in names:
            flags = constants.TRANSPARENT if node.children[0].type == "inline" else 0
            namespace = self.add_definition("namespace", part, node, f"namespace {self.text(part)}", flags)
            self.export(self.text(part), namespace)
            self.enter(namespace)
        self.visit_field(node, "body")
        self.scope = outer
        return UNKNOWN

    def on_namespace_alias_definition(self, node: Node) -> Expr:
        name, *target = children(node)
        self._declare_using(self.text(name), name, self._resolve_namespace(target[-1]) if target else UNKNOWN)
        return UNKNOWN

    def _resolve_namespace(self, node: Node) -> Expr:
        """Returns the value of a possibly qualified namespace name."""
        first, *rest = "".join(self.text(node).split()).split("::")
        local = self.find(first)
        value = self.read(*local) if local else self.make(Op.NAME, self.scope.lookup_scope, constants.NAMESPACE + first)
        value = value if first else self.special("global_namespace")
        for name in rest:
            value = self.member(value, constants.NAMESPACE + name)
        return value

    def on_using_declaration(self, node: Node) -> Expr:
        for target in children(node):
            if child_of_type(node, "namespace") is None:
                value, name, _ = self.resolve_name(target)
                if name is not None:
                    self.use("imports", self.use_target(value, UNKNOWN, node.start_byte), name)
                    self._declare_using(self.name_text(name), name, value)
            elif self.scope.container is None and self.scope.lookup_scope:
                self.definitions[self.scope.lookup_scope].wildcards.append(self._resolve_namespace(target))
            else:
                self._declare_using(constants.USING_DIRECTIVES, target, self._resolve_namespace(target))
        return UNKNOWN

    def _declare_using(self, key: str, name: Node, value: Expr) -> None:
        """Declares the name that a using-declaration, using-directive or namespace alias brings into scope."""
        if self.scope.container is None:
            self.declare_name(key, value)
            return
        using = self.add_definition(constants.USING, name, name, "", Flag.HIDDEN, key)
        self.definitions[using].type = value
        self.declare_in_scope(key, using)

    # Templates.

    def on_template_declaration(self, node: Node) -> Expr:
        outer, parameters = self.scope, node.child_by_field_name("parameters")
        # The parameters get a scope of their own, but the class or function belongs to the enclosing scope.
        self.push().container = None
        definitions = tuple([self._define_template_parameter(parameter) for parameter in children(parameters)])
        self.push().container = outer.container
        self.template_parameters, self.template_node = definitions, self.template_node or node
        self.visit_all([child for child in node.named_children if child != parameters])
        self.template_parameters, self.template_node, self.scope = (), None, outer
        return UNKNOWN

    def _define_template_parameter(self, node: Node) -> int:
        if node.type == "template_template_parameter_declaration":
            node = node.named_children[-1]
        name = node.child_by_field_name("name") or child_of_type(node, "type_identifier")
        if "type_parameter" not in node.type:
            name = self.apply_declarator(node.child_by_field_name("declarator"), UNKNOWN).name
        parameter = self.define(TYPE_PARAMETER, name or node, node, flags=Flag.HIDDEN, name_text=self.text(name) or "_")
        self.definitions[parameter].value = self.walk_type(node.child_by_field_name("default_type"))
        if "type_parameter" in node.type:
            self.bind(self.text(name), self.reference(parameter), is_definition=True)
        else:
            self.bind_typed(self.text(name), self.type_of(node))
        return parameter

    on_template_instantiation = on_concept_definition = on_requires_clause = OperatorWalker.skip

    # Aliases.

    def on_alias_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            alias = self.add_definition(ALIAS, name, node, self.header(node))
            self.definitions[alias].type = self.walk_type(node.child_by_field_name("type"))
            self.declare_in_scope(self.text(name), alias)
        return UNKNOWN

    def on_type_definition(self, node: Node) -> Expr:
        specifier, declarators = node.child_by_field_name("type"), node.children_by_field_name("declarator")
        body = specifier.child_by_field_name("body") if specifier else None
        plain_name = next((candidate for candidate in declarators if candidate.type == "type_identifier"), None)
        tag = specifier.child_by_field_name("name") if specifier and body else None
        # In `typedef struct {...} Point` and `typedef struct Point {...} Point`, one definition serves for both.
        if specifier and body and plain_name and (tag is None or self.text(tag) == self.text(plain_name)):
            base = self._define_class(specifier, tag or plain_name, node)
            declarators.remove(plain_name)
        else:
            base = self.type_of(node)
        for declarator in declarators:
            name, value, function, _, _ = self.apply_declarator(declarator, base)
            if function is not None:
                self.walk_parameter_types(function)
                value = self.make(Op.SIGNATURE, (), value)
            if name is not None:
                signature = f"{self.header(node, body)} {self.text(declarator)}" if body else self.header(node)
                alias = self.add_definition(ALIAS, name, node, signature)
                self.definitions[alias].type = value
                self.declare_in_scope(self.text(name), alias)
        return UNKNOWN

    # Classes and enums.

    def on_struct_specifier(self, node: Node) -> Expr:
        name, parent = node.child_by_field_name("name"), node.parent
        if node.child_by_field_name("body") is not None:
            return self._define_class(node, name, parent if parent and parent.type in _ENCLOSING_DECLARATIONS else node)
        if name is None:
            return UNKNOWN
        has_no_declarator = parent is None or parent.child_by_field_name("declarator") is None
        if (
            has_no_declarator
            and name.type == "type_identifier"
            and parent
            and parent.type not in ("type_descriptor", "parameter_declaration")
        ):
            self.declare_in_scope(
                self.text(name), self.add_definition("class", name, node, "", Flag.HIDDEN | constants.DECLARATION_ONLY)
            )
            return UNKNOWN
        return self.walk_tag(name)

    on_class_specifier = on_union_specifier = on_enum_specifier = on_struct_specifier

    def _define_class(self, node: Node, full_name: Node | None, extent: Node) -> Expr:
        """Defines a class, struct, union or enum that has a body, and returns a value of its type."""
        body, outer = node.child_by_field_name("body"), self.scope
        kind = {"class_specifier": "class", "enum_specifier": "enum"}.get(node.type, "struct")
        if (
            full_name is None
            and kind != "enum"
            and self.current_class is not None
            and not extent.child_by_field_name("declarator")
        ):
            return self.visit(body)  # An anonymous struct or union adds its members to the enclosing class.
        if full_name is None:
            class_ = self.add_definition(kind, node, extent, "", Flag.HIDDEN, "unnamed")
            self.outlines[class_].label = self.outlines[outer.owner].label
        else:
            class_ = self._define_named_class(kind, full_name, extent, self.header(extent, body))
        self.push().owner = class_
        for base in children(child_of_type(node, "base_class_clause")):
            if base.type != "access_specifier":
                self.definitions[class_].bases.append(self.walk_type(base, "extends"))
        if kind == "enum":
            self.scope = outer
            self._define_enumerators(node, class_)
        else:
            self.enter(class_)
            self.visit(body)
        self.scope = outer
        return self.instance(self.reference(class_))

    def _define_named_class(self, kind: str, full_name: Node, extent: Node, signature: str) -> int:
        """Adds the definition of a named class or enum, makes it visible, and returns its index."""
        owner, name = self.split_qualifier(full_name)
        name, specialised_arguments = name or full_name, UNKNOWN
        if name.type == "template_type":
            specialised_arguments, name = self.make(Op.TUPLE, self.template_arguments(name)), name.named_children[0]
        class_ = self.add_definition(
            kind, name, extent, signature, constants.SPECIALISED if specialised_arguments else 0
        )
        text, self.definitions[class_].type = self.text(name), specialised_arguments
        key = constants.DEFINED + text if owner is None else self.record_qualifier(class_, owner, full_name)
        if specialised_arguments:
            self.export(text + constants.SPECIALISATIONS, class_)
            return class_
        if owner is None:
            self.declare_in_scope(text, class_)
        if self.scope.container is None:
            self.declare_in_scope(constants.TAG + text, class_)
        elif self.current_class is None or owner is not None:
            self.export(key, class_, linked=True)
        elif not self.repaired.cpp:
            # In C, a struct that is defined inside another belongs to the file.
            self.export(text, class_)
        return class_

    def _define_enumerators(self, node: Node, enum: int) -> None:
        is_scoped = child_of_type(node, "class", "struct") is not None
        # `EXPLICIT` marks an `enum class`, which has no implicit conversions.
        self.definitions[enum].flags |= constants.EXPLICIT if is_scoped else 0
        for enumerator in children(node.child_by_field_name("body")):
            if name := enumerator.child_by_field_name("name"):
                self.push().owner = enum
                constant = self.add_definition("constant", name, enumerator, self.first_line(enumerator))
                self.definitions[constant].type = self.instance(self.reference(enum))
                self.visit_field(enumerator, "value")
                self.pop()
                self.add_member(enum, self.text(name), self.reference(constant))
                if not is_scoped:
                    self.declare_in_scope(self.text(name), constant)
