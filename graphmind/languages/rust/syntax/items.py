"""Walks Rust's items, such as functions, types, traits and impls, and the blocks that hold them.

The `container` of a scope is the module, impl or trait that receives its items as members. To publish a key is to store
a value under it that other files can look up. An outline is the record that becomes a definition's node in the graph.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.expressions import Expectation
from graphmind.languages.rust.syntax.imports import ImportWalker
from graphmind.store.node_facts import NodeFlag, ParameterKind
from graphmind.syntax.facts import ALIAS, CLASS_KINDS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import MAX_DOC, MAX_NAME

_CFG = re.compile(r"cfg\s*\((.*)\)", re.DOTALL)
_DERIVE = re.compile(r"\bderive\s*\(([^)]*)\)")
_INNER_DOC = re.compile(r"^//! ?(.*)", re.MULTILINE)
_OTHER_ITEMS = {"use_declaration", "extern_crate_declaration", "macro_definition", "associated_type"}
_ATTRIBUTE_NAME = re.compile(r"(?:unsafe\s*\(\s*)?([\w:]+)")
_IMPL_AND_TRAIT_KINDS = (keys.IMPL, "trait")
# A parameter's pattern serves as its name. A pattern may destructure a whole struct, so it is cut at this length.
_MAX_PARAMETER_NAME = 40


class ItemWalker(ImportWalker):
    decorator_node_types = ("attribute_item",)
    folder_modules = ("mod",)

    def on_source_file(self, node: Node) -> Expr:
        # Users name a module by its crate's folder and its path from the crate's root.
        parts = [part for part in self.module_name.split(".") if part != "src"]
        self.module_name = ".".join(parts[:-1] if parts[1:] and parts[-1] == "lib" else parts) or self.module_name
        file_start = self.source[: 4 * MAX_DOC].decode(errors="ignore")
        self.outlines[0].doc = "\n".join(_INNER_DOC.findall(file_start)).strip()[:MAX_DOC]
        return self.walk_statements(node.named_children)

    def finish(self) -> None:
        super().finish()
        # An impl's methods are shown under their type, if the type is declared in the same scope.
        types = {
            (declared.parent, declared.name): position
            for position, declared in enumerate(self.definitions)
            if declared.kind in CLASS_KINDS
        }
        for definition in self.definitions:
            if definition.kind == keys.IMPL:
                name = definition.name.removeprefix("impl ")
                definition.parent = types.get((definition.parent, name), definition.parent)

    def walk_statements(self, nodes: Sequence[Node], expectation: Expectation = None) -> Expr:
        """Walks items and statements, applying the attributes before each, and returns the last statement's value."""
        outer, value = self.cfg_predicates, UNKNOWN
        attributes: list[str] = []
        parts = [node for node in nodes if not node.is_extra or node.is_error]
        for node in parts:
            if node.type in ("attribute_item", "inner_attribute_item"):
                attributes += [self.text(node.named_child(0))] if node.type == "attribute_item" else []
                continue
            if attributes:
                self.cfg_predicates = (
                    *outer,
                    *(match[1] for attribute in attributes if (match := _CFG.match(attribute))),
                )
            self.attributes, attributes = tuple(attributes), []
            if node.type == "expression_statement" and node.child_count == 1:
                value = self.visit_expecting(node.children[0], expectation if node is parts[-1] else None)
            else:
                value = self.visit_expecting(node, expectation if node is parts[-1] else None)
            self.cfg_predicates = outer
        return value

    def on_block(self, node: Node) -> Expr:
        expectation, parts = self.expectation_of(node), node.named_children
        scope = self.push()
        if any(map(_is_item, parts)):
            label = self.outlines[scope.owner].label
            scope.owner = scope.lookup_scope = self.define(
                keys.BLOCK, node, node, flags=Flag.HIDDEN, name_text="{}", label=label
            )
        value = self.walk_statements(parts, expectation)
        self.pop()
        return value

    @contextmanager
    def _item_scope(self, definition: int) -> Iterator[Scope]:
        """Enters the scope of an item, which sees the generics of an enclosing impl or trait but no local variable."""
        outer = self.scope
        self.scope = Scope(outer if self._current_impl_or_trait() else None, Frame())
        self.scope.owner, self.scope.lookup_scope = definition, outer.lookup_scope
        yield self.scope
        self.scope = outer

    def _current_impl_or_trait(self) -> int | None:
        """Returns the impl or trait whose members are being walked, if any."""
        container = self.scope.container
        return container if container and self.definitions[container].kind in _IMPL_AND_TRAIT_KINDS else None

    def _define_item(
        self, kind: str, node: Node, namespace: str | None, signature: str = "", flags: int = 0
    ) -> int | None:
        """Defines an item, and returns its index in `definitions`. With a `namespace`, the name is declared too."""
        name = node.child_by_field_name("name")
        if name is None:
            return None
        text = self.name_of(name)
        signature = signature or self.header(node, node.child_by_field_name("body"))
        item = self.define(
            kind, name, node, signature=signature, doc=self.comment_above(node), flags=flags, name_text=text
        )
        self._describe_item(item, node)
        self.store_cfg(item)
        if namespace is not None and (impl_or_trait := self._current_impl_or_trait()):
            self.add_member(impl_or_trait, text + namespace, self.reference(item))
        elif namespace is not None:
            self.declare_item(node, text + namespace, self.reference(item))
        return item

    def _describe_item(self, item: int, node: Node) -> None:
        outline = self.outlines[item]
        impl_or_trait = self.definitions[self._current_impl_or_trait() or 0]
        # While a field or a variant is walked, `self.attributes` still holds the attributes of the struct or enum.
        if self.attributes and node.type not in ("field_declaration", "enum_variant"):
            names = (_ATTRIBUTE_NAME.match(attribute) for attribute in self.attributes)
            outline.decorators = " ".join(name[1] for name in names if name)
        is_public = self.text(child_of_type(node, "visibility_modifier")) == "pub"
        is_extern = child_of_type(child_of_type(node, "function_modifiers"), "extern_modifier")
        if impl_or_trait.kind == keys.IMPL and impl_or_trait.bases:
            outline.flags = NodeFlag.OVERRIDE
        elif is_public or "macro_export" in outline.decorators:
            outline.flags = NodeFlag.EXPORTED
        elif impl_or_trait.kind != "trait" and not is_extern and node.type != "enum_variant":
            outline.flags = NodeFlag.PRIVATE

    def on_mod_item(self, node: Node) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if body is None and name is not None:
            self.declare_file_module(node, name)
        elif body is not None and (module := self._define_item("namespace", node, keys.TYPE)):
            outer = self.inline_modules
            self.inline_modules = (*outer, next((path for _, path in self.path_attributes()), self.name_of(name)))
            with self._item_scope(module) as scope:
                scope.container = scope.lookup_scope = module
                self.walk_statements(body.named_children)
            self.inline_modules = outer
        return UNKNOWN

    def on_foreign_mod_item(self, node: Node) -> Expr:
        self.walk_statements(children(node.child_by_field_name("body")))
        return UNKNOWN

    def on_function_item(self, node: Node) -> Expr:
        impl_or_trait = self._current_impl_or_trait()
        is_method = impl_or_trait or child_of_type(node.child_by_field_name("parameters"), "self_parameter")
        function = self._define_item("method" if is_method else "function", node, keys.VALUE)
        if function is None:
            return UNKNOWN
        definition = self.definitions[function]
        if impl_or_trait and self.definitions[impl_or_trait].kind == "trait":
            self.publish(keys.TRAITS_BY_METHOD + definition.name, self.reference(impl_or_trait))
        elif (
            impl_or_trait
            and not self.definitions[impl_or_trait].bases
            and not child_of_type(node, "visibility_modifier")
        ):
            definition.flags |= Flag.PRIVATE
        with self._item_scope(function) as scope:
            self.declare_generics(node, function)
            for parameter in children(node.child_by_field_name("parameters")):
                self._declare_parameter(function, parameter)
            if definition.flags & Flag.RECEIVER:
                other_parameters = self.formatted_parameters(function)
                self.outlines[function].parameters = f"{ParameterKind.RECEIVER}self {other_parameters}".strip()
            definition.type = scope.frame.expected = self.result_type(node)
            if child_of_type(child_of_type(node, "function_modifiers"), "async"):
                definition.type = self.future(definition.type)
            self.visit_expecting(node.child_by_field_name("body"), self.return_expectation())
        return UNKNOWN

    def _declare_parameter(self, function: int, node: Node) -> None:
        definition, pattern = self.definitions[function], node.child_by_field_name("pattern")
        if node.type == "attribute_item":
            return
        if node.type == "self_parameter":
            name, declared = "self", self.scope.receiver
            definition.flags |= keys.BORROWED if node.children[0].type == "&" else 0
            self.bind("self" + keys.VALUE, declared)
        else:
            name, declared = (
                self.text(pattern)[:_MAX_PARAMETER_NAME],
                self.walk_type(node.child_by_field_name("type") or node),
            )
            self.bind_pattern(pattern, declared)
        if name == "self":
            definition.flags |= Flag.RECEIVER
            self.add_member(function, "self", declared)
        else:
            definition.parameters.append(Parameter(name, declared))

    def on_const_item(self, node: Node) -> Expr:
        kind = "constant" if node.type == "const_item" else "variable"
        if item := self._define_item(kind, node, keys.VALUE, self.first_line(node)):
            with self._item_scope(item):
                declared = self.definitions[item].type = self.walk_type(node.child_by_field_name("type"))
                self.visit_expecting(node.child_by_field_name("value"), lambda: declared)
        return UNKNOWN

    def on_type_item(self, node: Node) -> Expr:
        if alias := self._define_item(ALIAS, node, keys.TYPE):
            definition, target = self.definitions[alias], node.child_by_field_name("type")
            impl_or_trait = self._current_impl_or_trait()
            with self._item_scope(alias):
                self.declare_generics(node, alias)
                definition.type = self.walk_type(target)
                definition.bases = self.walk_bounds(node.child_by_field_name("bounds"))
            if impl_or_trait is None and (head := self.type_name(target)) != definition.name:
                self.publish(keys.ALIASES + head, self.special("alias_name", text=definition.name))
            elif impl_or_trait and self.definitions[impl_or_trait].kind == keys.IMPL:
                self.declare(f"Self::{definition.name}", self.reference(alias), self.scope.outer)
        return UNKNOWN

    def on_struct_item(self, node: Node) -> Expr:
        attributes, body = self.attributes, node.child_by_field_name("body")
        is_tuple_struct = body is not None and body.type == "ordered_field_declaration_list"
        kind = "enum" if node.type == "enum_item" else "struct"
        signature, flags = (self.header(node), keys.POSITIONAL) if is_tuple_struct else ("", 0)
        item = self._define_item(kind, node, keys.TYPE, signature, flags)
        if item is None:
            return UNKNOWN
        definition = self.definitions[item]
        if is_tuple_struct or body is None:
            self.declare_item(node, definition.name + keys.VALUE, self.special("constructor", self.reference(item)))
        names = _derived_traits(attributes)
        definition.bases = [self.special("derived", self.current_module(), text=name) for name in names]
        if self.macro_depth:
            definition.bases.append(UNKNOWN)  # The enclosing macro may derive more traits.
        with self._item_scope(item) as scope:
            self.declare_generics(node, item)
            type_arguments = [self.instance(self.reference(parameter)) for parameter in definition.type_parameters]
            definition.type = scope.receiver = self.instance(self.reference(item), type_arguments)
            self._define_fields_or_variants(item, body)
        return UNKNOWN

    def _define_fields_or_variants(self, owner: int, body: Node | None) -> None:
        """Defines the fields of a struct or variant, or the variants of an enum."""
        if body is not None and body.type == "ordered_field_declaration_list":
            for position, type_node in enumerate(body.children_by_field_name("type")):
                field = self.define("field", type_node, type_node, flags=Flag.HIDDEN, name_text=str(position))
                self.definitions[field].type = self.walk_type(type_node)
                self.definitions[owner].parameters.append(Parameter(str(position), self.definitions[field].type))
                self.add_member(owner, f"{position}{keys.FIELD}", self.reference(field))
            return
        for node in children(body):
            inner = node.child_by_field_name("body")
            if node.type == "field_declaration" and (member := self._define_item("field", node, None)):
                self.add_member(owner, self.definitions[member].name + keys.FIELD, self.reference(member))
                self.push().owner = member
                self.definitions[member].type = self.walk_type(node.child_by_field_name("type"))
                self.pop()
            elif node.type == "enum_variant" and (
                member := self._define_item("constant", node, None, self.first_line(node))
            ):
                variant = self.definitions[member]
                is_tuple_variant = inner is not None and inner.type == "ordered_field_declaration_list"
                variant.flags = keys.VARIANT | keys.POSITIONAL if is_tuple_variant else keys.VARIANT
                variant.type = self.scope.receiver
                self.add_member(owner, variant.name + keys.TYPE, self.reference(member))
                self.add_member(owner, variant.name + keys.VALUE, self.special("constructor", self.reference(member)))
                self.push().owner = member
                self._define_fields_or_variants(member, inner)
                self.visit_field(node, "value")
                self.pop()

    def on_trait_item(self, node: Node) -> Expr:
        if trait := self._define_item("trait", node, keys.TYPE):
            with self._item_scope(trait) as scope:
                scope.receiver = self.make(Op.SELF, trait)
                self.declare_generics(node, trait)
                self.definitions[trait].bases += self.walk_bounds(node.child_by_field_name("bounds"), "extends")
                self._walk_members(trait, node)
        return UNKNOWN

    def on_impl_item(self, node: Node) -> Expr:
        self_type, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        if self_type is None or child_of_type(node, "!"):
            return UNKNOWN
        type_name = self.type_name(self_type)
        flags = Flag.HIDDEN | keys.BORROWED if self_type.type == "reference_type" else Flag.HIDDEN
        display_name = "str" if type_name == "Str" and "Str" not in self.text(self_type) else type_name
        label = ".".join(filter(None, (self.outlines[self.scope.owner].label[-MAX_NAME:], display_name)))
        impl = self.define(keys.IMPL, self_type, node, flags=flags, name_text=f"impl {type_name}", label=label)
        definition = self.definitions[impl]
        self.store_cfg(impl)
        with self._item_scope(impl) as scope:
            if type_name.startswith("$"):
                self._declare_metavariable_type(impl, self_type, type_name)
            # The impl's bounds may mention `Self`, and the type of `Self` needs the impl's type parameters.
            # A placeholder breaks the cycle.
            scope.receiver = self.placeholder()
            self.declare_generics(node, impl)
            definition.type = self.walk_type(self_type)
            self.fill(scope.receiver, definition.type)
            scope.receiver = definition.type
            definition.bases = [self.walk_type(trait)] if trait else []
            if type_name.startswith("$"):
                self.add_member(scope.lookup_scope, keys.IMPLS + type_name, self.reference(impl))
            if not (type_name.startswith("$") and self.find(type_name)):
                self.publish(keys.IMPLS + (keys.ANY_TYPE if self.find(type_name) else type_name), self.reference(impl))
            self._walk_members(impl, node)
        return UNKNOWN

    def _declare_metavariable_type(self, impl: int, self_type: Node, name: str) -> None:
        """Treats `$type` in a macro's `impl $type` as a type parameter, unless the macro also defines that type."""
        members = self.definitions[self.scope.lookup_scope].members
        if name not in members and keys.PRIVATE + name not in members:
            parameter = self.define(TYPE_PARAMETER, self_type, self_type, flags=Flag.HIDDEN, name_text=name)
            self.definitions[impl].type_parameters.append(parameter)
            self.bind(name + keys.TYPE, self.reference(parameter))

    def _walk_members(self, impl_or_trait: int, node: Node) -> None:
        self.push().container = impl_or_trait
        self.walk_statements(children(node.child_by_field_name("body")))
        self.pop()

    def on_macro_definition(self, node: Node) -> Expr:
        name = self.name_of(node.child_by_field_name("name"))
        if macro := self._define_item("macro", node, keys.MACRO, f"macro_rules! {name}"):
            self.publish(keys.MACROS + name, self.reference(macro))
            with self._item_scope(macro):
                self.walk_macro_rules(node, macro)
        return UNKNOWN

    on_function_signature_item = on_function_item
    on_static_item = on_const_item
    on_associated_type = on_type_item
    on_enum_item = on_union_item = on_struct_item


def _derived_traits(attributes: Sequence[str]) -> Iterator[str]:
    """Yields each trait that the `derive` attributes list, without its path."""
    for attribute in attributes:
        for trait_list in _DERIVE.findall(attribute):
            for path in trait_list.split(","):
                if name := path.rpartition(":")[2].strip():
                    yield name


def _is_item(node: Node) -> bool:
    node_type = node.type
    if node_type.endswith("_item"):
        return "attribute" not in node_type
    return node_type in _OTHER_ITEMS
