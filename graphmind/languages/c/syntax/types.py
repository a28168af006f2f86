"""Types, names and declarators."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.preprocessor import Preprocessor
from graphmind.syntax.facts import EXTERNAL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

TEMPLATES = ("template_type", "template_function", "template_method")

_INDIRECT = ("pointer_declarator", "array_declarator", "pointer_type_declarator")
_WRAPPERS = ("reference_declarator", "parenthesized_declarator", "attributed_declarator", "variadic_declarator")
_TAGGED = ("struct_specifier", "union_specifier", "enum_specifier")
_SPECIFIERS = frozenset(
    {"type_qualifier", "storage_class_specifier", "virtual", "virtual_specifier", "explicit_function_specifier"}
)
_MAX_LAYERS = 32
_SYNONYMS = {"size_t": "unsigned long", "uint64_t": "unsigned long", "int64_t": "long", "ssize_t": "long"}
_SYNONYMS |= {"uint32_t": "unsigned", "int32_t": "int", "uint8_t": "unsigned char", "uint16_t": "unsigned short"}
_SYNONYMS |= {"int8_t": "signed char", "int16_t": "short", "ptrdiff_t": "long", "uintptr_t": "unsigned long"}


class Declarator(NamedTuple):
    name: Node | None
    type: Expr  # For a function, its result.
    function: Node | None  # The node with its parameters, if it declares a function.
    shape: str  # Its pointers and references, as written.
    value: Node | None


class Types(Preprocessor):
    def primitive(self, name: str) -> Expr:
        return self.special("primitive", text=name) if self.cpp else EXTERNAL

    def pointer(self, to: Expr) -> Expr:
        return self.make(Op.SPECIAL, "pointer", (to,), "")

    def type_of(self, declaration: Node) -> Expr:
        """A value of the type that a declaration starts with."""
        node = declaration.child_by_field_name("type")
        if node is None:
            return UNKNOWN
        kind = node.type
        if not self.cpp and kind in ("primitive_type", "sized_type_specifier"):
            return EXTERNAL
        if kind in _TAGGED and node.child_count == 2 and declaration.child_by_field_name("declarator"):
            # The general way has to look for the node's parent, which is slow.
            name = node.child_by_field_name("name")
            value = self.tag(name) if name else self.type(node)
        else:
            value = self.within_depth(self._type, node, "references")
        return self.special("const", value) if value and self.cpp and self.has(declaration, "const") else value

    def has(self, node: Node, word: str) -> bool:
        written = self.source.find(word.encode(), node.start_byte, node.end_byte) >= 0
        return written and word in self.specifiers(node)

    def specifiers(self, node: Node) -> list[str]:
        return [self.text(child) for child in node.children if child.type in _SPECIFIERS]

    def type(self, node: Node | None, kind: str = "references") -> Expr:
        return UNKNOWN if node is None else self.within_depth(self._type, node, kind)

    def _type(self, node: Node, kind: str) -> Expr:
        match node.type:
            case "primitive_type" | "sized_type_specifier":
                words = self.text(node).split()
                spelt = " ".join([word for word in words if word != "int"] or words)
                return self.primitive(_SYNONYMS.get(spelt, spelt))
            case "type_descriptor":
                return self.declarator(node.child_by_field_name("declarator"), self.type_of(node)).type
            case "dependent_type":
                return self.type(node.named_children[-1], kind)
            case "type_identifier" | "qualified_identifier" | "template_type" | "identifier":
                value, name, arguments = self.named(node)
                if (name is not None and self.op(value) != Op.DEFINITION) or kind != "references":
                    self.use(kind, value, name or node)
                return self.instance(value, arguments)
            case "placeholder_type_specifier":
                return UNKNOWN
            case "number_literal" | "true" | "false":
                return self.special("primitive", text=f"={self.text(node)}")
            case "decltype":
                return self.last_value(node)
            case "struct_specifier" | "union_specifier" | "class_specifier" | "enum_specifier":
                return self.visit(node)
        self.visit(node)
        return UNKNOWN

    def template_arguments(self, node: Node) -> tuple[Expr, ...]:
        return tuple([self.type(each) for each in children(node.child_by_field_name("arguments"))])

    def named(
        self, node: Node, owner: Expr | None = None, *, called: bool = False
    ) -> tuple[Expr, Node | None, tuple[Expr, ...]]:
        """A name, qualified or not: its meaning, the node of its last part, and that part's template arguments."""
        if owner is None and self.macro_start is None and node.type in ("identifier", "type_identifier"):
            name = self.text(node)
            found = self.find(name)
            return self.read(*found) if found else self.global_name(name, node.start_byte, called=called), node, ()
        if node.type == "qualified_identifier":
            owner, last = self.qualifier(node, owner)
            if last is None:
                return UNKNOWN, None, ()
            node = last
        if node.type == "dependent_name":
            node = node.named_children[-1]
        arguments: tuple[Expr, ...] = ()
        if node.type in TEMPLATES:
            arguments, node = self.template_arguments(node), node.named_children[0]
        name = self.spelling(node)
        if "$" in name and self.macro_start is not None:
            return self.special("parameter"), node, ()
        if owner is not None:
            return self.member(owner, name), node, arguments
        found = self.find(name)
        if node.type == "namespace_identifier" and not (found and (found[0].named or self.macro_start is not None)):
            return self.make(Op.NAME, self.scope.lookup_scope, marks.SCOPE + name), node, arguments
        return self.read(*found) if found else self.global_name(name, node.start_byte, called=called), node, arguments

    def qualifier(self, node: Node, owner: Expr | None = None) -> tuple[Expr | None, Node | None]:
        """What comes before the last `::`, and the node after it."""
        last: Node | None = node
        while last is not None and last.type == "qualified_identifier":
            scope = last.child_by_field_name("scope")
            if scope is None:
                owner = self.special("root")
            elif scope.type == "decltype":
                owner = self.make(Op.TYPE, self.last_value(scope))
            else:
                owner, name, arguments = self.named(scope, owner)
                if name is not None and self.op(owner) != Op.DEFINITION:
                    self.use("references", owner, name)
                if arguments:
                    owner = self.make(Op.TYPE, self.instance(owner, arguments))
            last = next((it for it in reversed(last.named_children) if it != scope and not it.is_extra), None)
        return owner, last

    def spelling(self, name: Node) -> str:
        kind = name.type
        if kind == "operator_cast":
            return f"operator {' '.join(self.text(name.child_by_field_name('type')).split())}"
        text = self.text(name)
        if kind in ("operator_name", "destructor_name"):
            text = "".join(text.split())
            return f"operator {text[8:]}" if text[8:9].isalpha() and kind == "operator_name" else text
        return text

    def declarator(self, node: Node | None, value: Expr) -> Declarator:
        """Apply a declarator to the type before it, from the outside in."""
        function, shape, initial = None, "", None
        for _ in range(_MAX_LAYERS):
            if node is None:
                break
            kind = node.type.removeprefix("abstract_")
            if kind in ("identifier", "field_identifier"):
                break
            if kind == "init_declarator":
                initial = node.child_by_field_name("value")
            elif kind in _INDIRECT or kind == "reference_declarator":
                if function is not None:
                    self.parameter_types(function)
                    value, function = self.make(Op.SIGNATURE, (), value), None
                elif kind != "reference_declarator":
                    value = self.pointer(value) if value else value
                shape += "*" if kind in _INDIRECT else node.children[0].type
                if kind == "array_declarator":
                    self.field(node, "size")
            elif kind == "function_declarator":
                function = node
                if trailing := child_of_type(node, "trailing_return_type"):
                    value = UNKNOWN if "decltype" in self.text(trailing) else self.type(trailing.named_children[-1])
            elif kind not in _WRAPPERS:
                break
            if kind in _WRAPPERS:
                node = next((it for it in children(node) if not it.type.startswith(("ms_", "attribute_d"))), None)
            else:
                node = node.child_by_field_name("declarator")
        return Declarator(node, value, function, shape, initial)

    def parameter_types(self, function: Node) -> None:
        for parameter in children(function.child_by_field_name("parameters")):
            self.within_depth(self.declarator_of, parameter)

    def declarator_of(self, parameter: Node) -> Expr:
        return self.declarator(parameter.child_by_field_name("declarator"), self.type_of(parameter)).type

    def tag(self, name: Node) -> Expr:
        """A value of the type that `struct name` means."""
        if name.type != "type_identifier":
            return self.type(name)
        text = self.text(name)
        found = self.find(marks.TAG + text) or (self.find(text) if self.macro_start is not None else None)
        value = self.read(*found) if found else self.make(Op.NAME, self.scope.lookup_scope, marks.TAG + text)
        self.use_at("references", value, text, name.start_byte + (self.macro_start or 0))
        return self.make(Op.INSTANCE, value, ())
