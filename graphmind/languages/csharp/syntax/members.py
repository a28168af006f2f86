"""C# methods, properties, fields and local functions."""

from __future__ import annotations

import re
from bisect import bisect
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.csharp.syntax.preprocessor import conditional_bounds
from graphmind.languages.csharp.syntax.statements import Statements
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
_FLAGS = {"static": Flag.STATIC, "const": Flag.STATIC, "sealed": keys.FINAL, "protected": keys.PROTECTED}
_FLAGS |= {"partial": keys.PARTIAL, "override": keys.OVERRIDE}
_ACCESS = {"public", "internal", "protected"}
_CROSS_REFERENCE = re.compile(r'<(?:see|paramref|typeparamref) \w+="(?:\w:)?([^"<>]*)"\s*/>')
_TAG = re.compile(r"</?\w[^<>]*>")


class Members(Statements):
    # The receiver that an `extension` block declares for the methods in it.
    extended: Node | None = None

    @cached_property
    def _hoisted(self) -> dict[int, int]:
        """The local functions of the open blocks, by node."""
        return {}

    @cached_property
    def _conditional_bounds(self) -> list[int]:
        return conditional_bounds(self.source)

    def modifiers(self, node: Node) -> set[str]:
        return {self.text(each) for each in node.children if each.type == "modifier"}

    def declaration(self, kind: str, name: Node, node: Node, end: Node | None, called: str | None = None) -> int:
        """Define what a declaration with modifiers declares."""
        words, holder = self.modifiers(node), self.definitions[self.scope.lookup_scope]
        flags = sum({_FLAGS.get(word, 0) for word in words})
        # Descriptions of the standard library list only what is public, without saying so.
        public = holder.kind in ("interface", "enum", "namespace") or self.path.startswith("/")
        if bisect(self._conditional_bounds, name.start_byte) % 2:
            flags |= keys.CONDITIONAL
        if "internal" in words:
            flags &= ~keys.PROTECTED
        if not (words & _ACCESS or public or child_of_type(node, "explicit_interface_specifier")):
            flags |= Flag.PRIVATE
        start = next((each for each in node.children if each.type != "attribute_list" and not each.is_extra), node)
        signature = self.header(start, end or node.children[-1]).removesuffix("=>").rstrip()
        doc = _TAG.sub("", _CROSS_REFERENCE.sub(r"\1", self.comment_above(node))).strip()
        defined = self.define(
            kind, name, node, signature=signature, doc=doc, flags=flags, called=called or self.name_of(name)
        )
        self._describe_declaration(defined, node, words)
        return defined

    def _describe_declaration(self, defined: int, node: Node, modifiers: set[str]) -> None:
        outline = self.outlines[defined]
        outline.flags = sum(_NODE_FLAGS.get(modifier, 0) for modifier in modifiers)
        # A member without an access modifier is private. `private protected` is open only to its own assembly.
        if "private" in modifiers or self.definitions[defined].flags & Flag.PRIVATE:
            outline.flags |= NodeFlag.PRIVATE
        for child in node.children:
            if child.type == "attribute_list":
                self.add_decorators(defined, [item for item in child.named_children if item.type == "attribute"])
            elif child.type == "explicit_interface_specifier":
                outline.flags |= NodeFlag.OVERRIDE
            elif child.type == "parameter_list" and "static" in modifiers:
                first = child_of_type(child, "parameter")
                if first is not None and "this" in self.modifiers(first):
                    self._extension_methods.append(defined)

    @cached_property
    def _extension_methods(self) -> list[int]:
        return []

    def finish(self) -> None:
        super().finish()
        for method in self._extension_methods:
            self.outlines[method].parameters = ParameterKind.RECEIVER + self.formatted_parameters(method)

    def open_declaration(self, defined: int, node: Node) -> None:
        """Open the scope of a declaration's attributes and type parameters. Close it with `pop`."""
        self.push().owner = defined
        self.visit_all(each for each in node.children if each.type == "attribute_list")
        holders = [self.extended, node] if self.extended and node.parent in self.extended.children else [node]
        written = [each for it in holders for each in children(child_of_type(it, "type_parameter_list"))]
        if not written:
            return
        declared = self.declare_type_parameters([each.children[-1] for each in written], defined)
        by_name = {self.definitions[each].name: self.definitions[each] for each in declared}
        for parameter, each in zip(declared, written, strict=True):
            self.definitions[parameter].flags |= keys.CONTRAVARIANT if child_of_type(each, "in") else 0
        for clause in (each for it in holders for each in it.children):
            if clause.type == "type_parameter_constraints_clause" and (parts := children(clause)):
                bounds = [bound for each in parts[1:] if (bound := self._constraint(each))]
                if bounds and (constrained := by_name.get(self.name_of(parts[0]))):
                    constrained.type = self.make(Op.MERGED, tuple(bounds)) if bounds[1:] else bounds[0]

    def _constraint(self, node: Node) -> Expr:
        return self.builtin("ValueType") if self.text(node) in ("struct", "unmanaged") else self.type_field(node)

    def parameters(self, listed: Node | None) -> list[Parameter]:
        found = [self._parameter(each) for each in children(listed) if each.type == "parameter"]
        # The grammar leaves the parts of a `params` parameter loose in the list.
        if listed is not None and (name := listed.child_by_field_name("name")):
            found.append(Parameter(self.name_of(name), self.make(Op.ELEMENT, self.type_field(listed)), rest=True))
        return found

    def _parameter(self, node: Node) -> Parameter:
        self.visit_all(each for each in node.children if each.type == "attribute_list")
        type_, default, words = self.type_field(node), self.initial_value(node), self.modifiers(node)
        self.visit(default)
        by_reference = words & {"ref", "out"} and not words & {"this", "readonly"}
        name = self.name_of(node.child_by_field_name("name"))
        return Parameter(name, self.form(BY_REFERENCE, type_) if by_reference else type_, default is not None)

    def local(self, name: str, type_: Expr) -> None:
        expression = self.table[type_]
        by_reference = expression[0] == Op.SPECIAL and expression[3] == BY_REFERENCE
        super().local(name, expression[2][0] if by_reference else type_)

    def _add_member(self, node: Node, key: str, member: int) -> None:
        if specifier := child_of_type(node, "explicit_interface_specifier"):
            self.definitions[member].bases.append(self.written_type(specifier.children[0]))
            key = keys.explicit_key(key)
        self.add_member(self.scope.lookup_scope, key, self.reference(member))

    # Functions.

    def _function(self, function: int, node: Node, result: Expr | None = None) -> None:
        definition = self.definitions[function]
        self.open_declaration(function, node)
        returns = node.child_by_field_name("returns") or node.child_by_field_name("type")
        definition.type = self.written_type(returns) if result is None else result
        definition.parameters = inputs = self.parameters(node.child_by_field_name("parameters"))
        if self.extended is not None and definition.flags & keys.EXTENSION:
            inputs.insert(0, self._parameter(child_of_type(self.extended, "receiver_parameter") or node))
        self.open_body(
            inputs, self.make(Op.AWAIT, definition.type) if "async" in self.modifiers(node) else definition.type
        )
        self.visit(child_of_type(node, "constructor_initializer"))
        self._bodies(node)
        self.pop()
        self.pop()

    def _bodies(self, node: Node) -> None:
        for part in node.named_children:
            if part.type == "arrow_expression_clause":
                self.returned(part.children[-1])
            elif part.type == "block":
                self.visit(part)
            elif part.type == "accessor_list":
                for accessor in children(part):
                    self.push()
                    if self.text(accessor.child_by_field_name("name")) != "get":
                        self.local("value", self.scope.frame.expected)
                    self._bodies(accessor)
                    self.pop()

    def _start_of_body(self, node: Node) -> Node | None:
        return child_of_type(node, "constructor_initializer", "block", "arrow_expression_clause", "accessor_list")

    def on_method_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        method, key = self.declaration("method", name, node, self._start_of_body(node)), method_key(self.name_of(name))
        definition = self.definitions[method]
        if definition.flags & keys.PARTIAL and self._start_of_body(node):
            definition.flags &= ~keys.PARTIAL
        self._add_member(node, key, method)
        first = next(iter(children(node.child_by_field_name("parameters"))), None)
        in_block = self.extended is not None and not definition.flags & Flag.STATIC
        if in_block or (first is not None and "this" in self.modifiers(first)):
            definition.flags |= keys.EXTENSION | Flag.STATIC
            outer = self.definitions[max(self.definitions[self.scope.lookup_scope].parent, 0)]
            self.publish_in(outer.name, key, method)
        self._function(method, node)
        return UNKNOWN

    def on_constructor_declaration(self, node: Node) -> Expr:
        name, holder = node.child_by_field_name("name") or node, self.scope.lookup_scope
        constructor = self.declaration("constructor", name, node, self._start_of_body(node))
        if not self.definitions[constructor].flags & Flag.STATIC:
            self.add_member(holder, CONSTRUCTOR, self.reference(constructor))
        self._function(constructor, node, self.own_type(holder))
        return UNKNOWN

    def on_constructor_initializer(self, node: Node) -> Expr:
        if (keyword := child_of_type(node, "base", "this")) and self.scope.receiver:
            made = self.own_type(self.scope.lookup_scope) if keyword.type == "this" else self.operand(keyword)
            self.construct(made, keyword, keyword.type, *self.listed_arguments(node.children[-1]))
        return UNKNOWN

    def on_operator_declaration(self, node: Node) -> Expr:
        """A member that has no name of its own."""
        at = child_of_type(node, "operator", "this", "~") or node
        if node.type == "operator_declaration":
            called = f"operator {self.text(node.child_by_field_name('operator'))}"
        elif node.type == "conversion_operator_declaration":
            called = keys.CONVERSION if child_of_type(node, "implicit") else "explicit operator"
        else:
            called = keys.INDEXER if at.type == "this" else f"~{self.name_of(node.child_by_field_name('name'))}"
        method = self.declaration("method", at, node, self._start_of_body(node), called)
        self._add_member(node, method_key(called), method)
        self._function(method, node)
        return UNKNOWN

    on_conversion_operator_declaration = on_indexer_declaration = on_destructor_declaration = on_operator_declaration

    def hoist(self, statements: list[Node]) -> None:
        """A local function may be called above its declaration."""
        for node in statements:
            if node.type == "local_function_statement" and (name := node.child_by_field_name("name")):
                function = self._hoisted[node.id] = self.declaration("function", name, node, self._start_of_body(node))
                self.bind(method_key(self.name_of(name)), self.reference(function), named=True)

    def on_block(self, node: Node) -> Expr:
        self.push()
        self.hoist(statements := node.named_children)
        self.visit_all(statements)
        self.pop()
        return UNKNOWN

    def on_local_function_statement(self, node: Node) -> Expr:
        if node.id not in self._hoisted:
            self.hoist([node])
        if node.id in self._hoisted:
            self._function(self._hoisted.pop(node.id), node)
        return UNKNOWN

    # Variables.

    def on_property_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is None:
            return self.last_value(node)
        member = self.declaration("property", name, node, self._start_of_body(node))
        self._add_member(node, self.name_of(name), member)
        self.open_declaration(member, node)
        type_ = self.definitions[member].type = self.type_field(node)
        receiver = child_of_type(self.extended, "receiver_parameter")
        self.open_body([self._parameter(receiver)] if receiver else [], type_)
        self._bodies(node)
        if child_of_type(node, "="):
            self.returned(node.child_by_field_name("value"))
        self.pop()
        self.pop()
        return UNKNOWN

    on_event_declaration = on_property_declaration

    def on_field_declaration(self, node: Node) -> Expr:
        listed, type_ = child_of_type(node, "variable_declaration") or node, None
        kind = "constant" if "const" in self.modifiers(node) else "field"
        for declarator in listed.named_children:
            if declarator.type == "variable_declarator":
                name = declarator.children[0]
                field = self.declaration(kind, name, node, child_of_type(declarator, "="))
                self.add_member(self.scope.lookup_scope, self.name_of(name), self.reference(field))
                self.open_declaration(field, node)
                type_ = self.definitions[field].type = self.type_field(listed) if type_ is None else type_
                self.visit_as(self.initial_value(declarator), type_)
                self.pop()
        return UNKNOWN

    on_event_field_declaration = on_field_declaration

    def on_enum_member_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name") or node
        constant = self.declaration("constant", name, node, node.next_sibling)
        self.definitions[constant].type = self.own_type(self.scope.lookup_scope)
        self.add_member(self.scope.lookup_scope, self.name_of(name), self.reference(constant))
        self.open_declaration(constant, node)
        self.field(node, "value")
        self.pop()
        return UNKNOWN
