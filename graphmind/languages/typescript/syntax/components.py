"""Walks JSX, and the templates of Vue and Svelte components. An element counts as a call of its component."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.bindings import CONTEXTUALLY_TYPED
from graphmind.languages.typescript.syntax.preprocessing import preprocess
from graphmind.languages.typescript.syntax.statements import StatementWalker
from graphmind.syntax.facts import EXTERNAL, UNKNOWN, Expr, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import children


class ComponentWalker(StatementWalker):
    _in_template = False

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        return preprocess(source, language)

    def on_jsx_element(self, node: Node) -> Expr:
        parts = children(node)
        props = self._walk_opening_tag(parts[0]) if parts else UNKNOWN
        for part in parts[1:-1]:
            self._walk_prop(part, props, "children")
        return EXTERNAL

    def on_jsx_self_closing_element(self, node: Node) -> Expr:
        self._walk_opening_tag(node)
        return EXTERNAL

    def _walk_opening_tag(self, node: Node) -> Expr:
        """Walks an opening tag, and returns the type of its component's props."""
        name, props = node.child_by_field_name("name"), UNKNOWN
        # Only a dotted or capitalised name is a component. A lower-case one, such as `div`, is an intrinsic element.
        if name is not None and (name.type == "member_expression" or not self.text(name)[:1].islower()):
            props = self.special("props", self.visit_use(name, "calls"))
        elif name is not None:
            props = EXTERNAL
        self.visit_field(node, "type_arguments")
        for attribute in node.children_by_field_name("attribute"):
            if attribute.type != "jsx_attribute":
                self.visit(attribute)
            elif attribute.child_count > 1:
                self._walk_prop(attribute.children[-1], props, self.text(attribute.children[0]))
        return props

    def _walk_prop(self, node: Node, props: Expr, name: str) -> None:
        """Walks an attribute's value or an element's child, which is passed as the prop `name`."""
        for part in children(node) if node.type == "jsx_expression" else [node]:
            self.visit_expecting(
                part, self.member(props, name) if props and part.type in CONTEXTUALLY_TYPED else UNKNOWN
            )

    # Single-file components.

    @cached_property
    def _component(self) -> int:
        """Defines the class that stands for a Vue or Svelte file, and returns its position."""
        module = self.outlines[0]
        span = (1, 0, 1, module.line_end)
        return self._add(module.name, module.name, "class", 0, 0, span, f"component {module.name}", "")

    def on_program(self, node: Node) -> Expr:
        if self.is_component:
            self.definitions[0].flags |= keys.IS_MODULE
            super().export_default(self.reference(self._component))
        return super().on_program(node)

    def export_default(self, value: Expr) -> None:
        if not self.is_component:
            super().export_default(value)
            return
        if self.op(value) == Op.CALL:
            # In `defineComponent({...})`, the first argument holds the component's members.
            arguments = self.table[self.table[value][2]][1]
            value = arguments[0] if arguments else UNKNOWN
        self.definitions[self._component].bases.append(self.special("object_this", value, UNKNOWN))

    def on_expression_statement(self, node: Node) -> Expr:
        """Walks a statement, which may come from a Vue or Svelte template.

        `preprocess` has turned each component's tag into `;Name`, and each Vue expression into `;(expression)`.
        """
        start = node.start_byte
        if not self.is_component or self.scope.container != 0 or self.source[start - 1 : start] != b";":
            return super().on_expression_statement(node)
        inner = node.children[0]
        if inner.type == "identifier":
            tag = self.text(inner)
            name = "".join(word[:1].upper() + word[1:] for word in tag.split("_"))
            name_text = tag.replace("_", "-")
            return self.use("calls", self.make(Op.NAME, 0, name), inner, name_text=name_text)
        self._in_template = inner.type == "parenthesized_expression"
        self.visit_use(inner, "calls" if inner.type == "member_expression" else "references")
        self._in_template = False
        return UNKNOWN

    def read_name(self, name: Node, kind: str = "references") -> Expr:
        self.value_names.add(self.source[name.start_byte : name.end_byte])
        if not self._in_template or self.find(text := self.text(name)):
            return super().read_name(name, kind)
        member = self.member(self.instance(self.reference(self._component)), text)
        return self.use(kind, self.special("template_name", member, self.make(Op.NAME, 0, text)), name)
