"""Rust items: functions, types, traits, impls and the blocks that hold them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.imports import Imports
from graphmind.languages.rust.syntax.values import Wanted
from graphmind.store.node_facts import NodeFlag, ParameterKind
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import MAX_DOC

_CFG = re.compile(r"cfg\s*\((.*)\)", re.DOTALL)
_DERIVE = re.compile(r"\bderive\s*\(([^)]*)\)")
_INNER_DOC = re.compile(r"^//! ?(.*)", re.MULTILINE)
_NAMING = {"use_declaration", "extern_crate_declaration", "macro_definition", "associated_type"}
_ATTRIBUTE_NAME = re.compile(r"(?:unsafe\s*\(\s*)?([\w:]+)")
_MEMBER_HOLDERS = (keys.IMPL, "trait")


class Items(Imports):
    annotations = ("attribute_item",)
    folder_modules = ("mod",)

    def on_source_file(self, node: Node) -> Expr:
        # Users name a module by its crate's folder and its path from the crate's root.
        parts = [part for part in self.module_name.split(".") if part != "src"]
        self.module_name = ".".join(parts[:-1] if parts[1:] and parts[-1] == "lib" else parts) or self.module_name
        opening = self.source[: 4 * MAX_DOC].decode(errors="ignore")
        self.outlines[0].doc = "\n".join(_INNER_DOC.findall(opening)).strip()[:MAX_DOC]
        return self.statements(node.named_children)

    def finish(self) -> None:
        super().finish()
        # An impl's methods are shown under their type, where that is declared beside it.
        types = {(it.parent, it.name): at for at, it in enumerate(self.definitions) if it.kind in CLASS_KINDS}
        for definition in self.definitions:
            if definition.kind == keys.IMPL:
                name = definition.name.removeprefix("impl ")
                definition.parent = types.get((definition.parent, name), definition.parent)

    def statements(self, nodes: Sequence[Node], wanted: Wanted = None) -> Expr:
        outer, value = self.condition, UNKNOWN
        attributes: list[str] = []
        parts = [node for node in nodes if not node.is_extra or node.is_error]
        for node in parts:
            if node.type in ("attribute_item", "inner_attribute_item"):
                attributes += [self.text(node.named_child(0))] if node.type == "attribute_item" else []
                continue
            if attributes:
                self.condition = (*outer, *(found[1] for each in attributes if (found := _CFG.match(each))))
            self.attributes, attributes = tuple(attributes), []
            if node.type == "expression_statement" and node.child_count == 1:
                value = self.expect(node.children[0], wanted if node is parts[-1] else None)
            else:
                value = self.expect(node, wanted if node is parts[-1] else None)
            self.condition = outer
        return value

    def on_block(self, node: Node) -> Expr:
        wanted, parts = self.wanted(node), node.named_children
        scope = self.push()
        if any(map(_is_item, parts)):
            label = self.outlines[scope.owner].label
            scope.owner = scope.lookup_scope = self.define(
                keys.BLOCK, node, node, flags=Flag.HIDDEN, called="{}", label=label
            )
        value = self.statements(parts, wanted)
        self.pop()
        return value

    @contextmanager
    def _inside(self, definition: int) -> Iterator[Scope]:
        """The scope of an item. It sees the generics of an impl or trait around it, but never a local variable."""
        outer = self.scope
        self.scope = Scope(outer if self._holder() else None, Frame())
        self.scope.owner, self.scope.lookup_scope = definition, outer.lookup_scope
        yield self.scope
        self.scope = outer

    def _holder(self) -> int | None:
        """The impl or trait whose members are being walked."""
        holder = self.scope.holder
        return holder if holder and self.definitions[holder].kind in _MEMBER_HOLDERS else None

    def _item(self, kind: str, node: Node, space: str | None, signature: str = "", flags: int = 0) -> int | None:
        name = node.child_by_field_name("name")
        if name is None:
            return None
        text = self.name_of(name)
        signature = signature or self.header(node, node.child_by_field_name("body"))
        item = self.define(
            kind, name, node, signature=signature, doc=self.comment_above(node), flags=flags, called=text
        )
        self._describe_item(item, node)
        self.mark_condition(item)
        if space is not None and (holder := self._holder()):
            self.add_member(holder, text + space, self.reference(item))
        elif space is not None:
            self.offer(node, text + space, self.reference(item))
        return item

    def _describe_item(self, item: int, node: Node) -> None:
        outline = self.outlines[item]
        holder = self.definitions[self._holder() or 0]
        # While a field or a variant is walked, `attributes` still holds those of its type.
        if self.attributes and node.type not in ("field_declaration", "enum_variant"):
            names = (_ATTRIBUTE_NAME.match(attribute) for attribute in self.attributes)
            outline.decorators = " ".join(name[1] for name in names if name)
        is_public = self.text(child_of_type(node, "visibility_modifier")) == "pub"
        is_extern = child_of_type(child_of_type(node, "function_modifiers"), "extern_modifier")
        if holder.kind == keys.IMPL and holder.bases:
            outline.flags = NodeFlag.OVERRIDE
        elif is_public or "macro_export" in outline.decorators:
            outline.flags = NodeFlag.EXPORTED
        elif holder.kind != "trait" and not is_extern and node.type != "enum_variant":
            outline.flags = NodeFlag.PRIVATE

    def on_mod_item(self, node: Node) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if body is None and name is not None:
            self.module_declaration(node, name)
        elif body is not None and (module := self._item("namespace", node, keys.TYPE)):
            outer = self.inline
            self.inline = (*outer, next((path for _, path in self.written_paths()), self.name_of(name)))
            with self._inside(module) as scope:
                scope.holder = scope.lookup_scope = module
                self.statements(body.named_children)
            self.inline = outer
        return UNKNOWN

    def on_foreign_mod_item(self, node: Node) -> Expr:
        self.statements(children(node.child_by_field_name("body")))
        return UNKNOWN

    def on_function_item(self, node: Node) -> Expr:
        holder = self._holder()
        method = holder or child_of_type(node.child_by_field_name("parameters"), "self_parameter")
        function = self._item("method" if method else "function", node, keys.VALUE)
        if function is None:
            return UNKNOWN
        definition = self.definitions[function]
        if holder and self.definitions[holder].kind == "trait":
            self.publish(keys.EXTENSIONS + definition.name, self.reference(holder))
        elif holder and not self.definitions[holder].bases and not child_of_type(node, "visibility_modifier"):
            definition.flags |= Flag.PRIVATE
        with self._inside(function) as scope:
            self.generics(node, function)
            for parameter in children(node.child_by_field_name("parameters")):
                self._parameter(function, parameter)
            if definition.flags & Flag.RECEIVER:
                others = self.formatted_parameters(function)
                self.outlines[function].parameters = f"{ParameterKind.RECEIVER}self {others}".strip()
            definition.type = scope.frame.expected = self.result_type(node)
            if child_of_type(child_of_type(node, "function_modifiers"), "async"):
                definition.type = self.future(definition.type)
            self.expect(node.child_by_field_name("body"), self.returned())
        return UNKNOWN

    def _parameter(self, function: int, node: Node) -> None:
        definition, pattern = self.definitions[function], node.child_by_field_name("pattern")
        if node.type == "attribute_item":
            return
        if node.type == "self_parameter":
            name, declared = "self", self.scope.receiver
            definition.flags |= keys.BORROWED if node.children[0].type == "&" else 0
            self.bind("self" + keys.VALUE, declared)
        else:
            name, declared = self.text(pattern)[:40], self.annotation(node.child_by_field_name("type") or node)
            self.pattern(pattern, declared)
        if name == "self":
            definition.flags |= Flag.RECEIVER
            self.add_member(function, "self", declared)
        else:
            definition.parameters.append(Parameter(name, declared))

    def on_const_item(self, node: Node) -> Expr:
        kind = "constant" if node.type == "const_item" else "variable"
        if item := self._item(kind, node, keys.VALUE, self.first_line(node)):
            with self._inside(item):
                declared = self.definitions[item].type = self.annotation(node.child_by_field_name("type"))
                self.expect(node.child_by_field_name("value"), lambda: declared)
        return UNKNOWN

    def on_type_item(self, node: Node) -> Expr:
        if alias := self._item(ALIAS, node, keys.TYPE):
            definition, target = self.definitions[alias], node.child_by_field_name("type")
            holder = self._holder()
            with self._inside(alias):
                self.generics(node, alias)
                definition.type = self.annotation(target)
                definition.bases = self.bounds(node.child_by_field_name("bounds"))
            if holder is None and (head := self.head(target)) != definition.name:
                self.publish(keys.ALIASES + head, self.special("word", text=definition.name))
            elif holder and self.definitions[holder].kind == keys.IMPL:
                self.declare(f"Self::{definition.name}", self.reference(alias), self.scope.outer)
        return UNKNOWN

    def on_struct_item(self, node: Node) -> Expr:
        attributes, body = self.attributes, node.child_by_field_name("body")
        positional = body is not None and body.type == "ordered_field_declaration_list"
        kind = "enum" if node.type == "enum_item" else "struct"
        item = self._item(kind, node, keys.TYPE, self.header(node) if positional else "", keys.POSITIONAL * positional)
        if item is None:
            return UNKNOWN
        definition = self.definitions[item]
        if positional or body is None:
            self.offer(node, definition.name + keys.VALUE, self.special("constructor", self.reference(item)))
        derived = [name for each in attributes for listed in _DERIVE.findall(each) for name in listed.split(",")]
        names = filter(None, [name.rpartition(":")[2].strip() for name in derived])
        definition.bases = [self.special("derived", self.home(), text=name) for name in names]
        if self.macro_depth:
            definition.bases.append(UNKNOWN)  # The macro around it may derive more.
        with self._inside(item) as scope:
            self.generics(node, item)
            own = [self.instance(self.reference(each)) for each in definition.type_parameters]
            definition.type = scope.receiver = self.instance(self.reference(item), own)
            self._body_of(item, body)
        return UNKNOWN

    def _body_of(self, owner: int, body: Node | None) -> None:
        """The fields of a struct or variant, or the variants of an enum."""
        if body is not None and body.type == "ordered_field_declaration_list":
            for position, written in enumerate(body.children_by_field_name("type")):
                field = self.define("field", written, written, flags=Flag.HIDDEN, called=str(position))
                self.definitions[field].type = self.annotation(written)
                self.definitions[owner].parameters.append(Parameter(str(position), self.definitions[field].type))
                self.add_member(owner, f"{position}{keys.FIELD}", self.reference(field))
            return
        for node in children(body):
            inner = node.child_by_field_name("body")
            if node.type == "field_declaration" and (member := self._item("field", node, None)):
                self.add_member(owner, self.definitions[member].name + keys.FIELD, self.reference(member))
                self.push().owner = member
                self.definitions[member].type = self.annotation(node.child_by_field_name("type"))
                self.pop()
            elif node.type == "enum_variant" and (member := self._item("constant", node, None, self.first_line(node))):
                variant = self.definitions[member]
                positional = inner is not None and inner.type == "ordered_field_declaration_list"
                variant.flags, variant.type = keys.VARIANT | keys.POSITIONAL * positional, self.scope.receiver
                self.add_member(owner, variant.name + keys.TYPE, self.reference(member))
                self.add_member(owner, variant.name + keys.VALUE, self.special("constructor", self.reference(member)))
                self.push().owner = member
                self._body_of(member, inner)
                self.field(node, "value")
                self.pop()

    def on_trait_item(self, node: Node) -> Expr:
        if trait := self._item("trait", node, keys.TYPE):
            with self._inside(trait) as scope:
                scope.receiver = self.make(Op.SELF, trait)
                self.generics(node, trait)
                self.definitions[trait].bases += self.bounds(node.child_by_field_name("bounds"), "extends")
                self._members(trait, node)
        return UNKNOWN

    def on_impl_item(self, node: Node) -> Expr:
        written, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        if written is None or child_of_type(node, "!"):
            return UNKNOWN
        head, flags = self.head(written), Flag.HIDDEN | keys.BORROWED * (written.type == "reference_type")
        shown = "str" if head == "Str" and "Str" not in self.text(written) else head
        label = ".".join(filter(None, (self.outlines[self.scope.owner].label[-200:], shown)))
        impl = self.define(keys.IMPL, written, node, flags=flags, called=f"impl {head}", label=label)
        definition = self.definitions[impl]
        self.mark_condition(impl)
        with self._inside(impl) as scope:
            if head.startswith("$"):
                self._given_type(impl, written, head)
            # Its bounds may speak of `Self`, which in turn needs its parameters.
            scope.receiver = self.placeholder()
            self.generics(node, impl)
            definition.type = self.annotation(written)
            self.fill(scope.receiver, definition.type)
            scope.receiver = definition.type
            definition.bases = [self.annotation(trait)] if trait else []
            if head.startswith("$"):
                self.add_member(scope.lookup_scope, keys.IMPLS + head, self.reference(impl))
            if not (head.startswith("$") and self.find(head)):
                self.publish(keys.IMPLS + (keys.ANY_TYPE if self.find(head) else head), self.reference(impl))
            self._members(impl, node)
        return UNKNOWN

    def _given_type(self, impl: int, written: Node, name: str) -> None:
        """In a macro's body, `impl $type` is generic in whatever the macro is given, unless the body declares it."""
        members = self.definitions[self.scope.lookup_scope].members
        if name not in members and keys.PRIVATE + name not in members:
            parameter = self.define(TYPE_PARAMETER, written, written, flags=Flag.HIDDEN, called=name)
            self.definitions[impl].type_parameters.append(parameter)
            self.bind(name + keys.TYPE, self.reference(parameter))

    def _members(self, holder: int, node: Node) -> None:
        self.push().holder = holder
        self.statements(children(node.child_by_field_name("body")))
        self.pop()

    def on_macro_definition(self, node: Node) -> Expr:
        name = self.name_of(node.child_by_field_name("name"))
        if macro := self._item("macro", node, keys.MACRO, f"macro_rules! {name}"):
            self.publish(keys.MACROS + name, self.reference(macro))
            with self._inside(macro):
                self.rules(node, macro)
        return UNKNOWN

    on_function_signature_item = on_function_item
    on_static_item = on_const_item
    on_associated_type = on_type_item
    on_enum_item = on_union_item = on_struct_item


def _is_item(node: Node) -> bool:
    form = node.type
    return form in _NAMING if not form.endswith("_item") else "attribute" not in form
