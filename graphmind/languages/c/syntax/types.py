"""Walks the types, qualified names and declarators of C and C++.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.preprocessor import PreprocessorWalker
from graphmind.syntax.facts import EXTERNAL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

TEMPLATES = ("template_type", "template_function", "template_method")

_POINTER_DECLARATORS = ("pointer_declarator", "array_declarator", "pointer_type_declarator")
_WRAPPING_DECLARATORS = (
    "reference_declarator",
    "parenthesized_declarator",
    "attributed_declarator",
    "variadic_declarator",
)
_TAG_SPECIFIERS = ("struct_specifier", "union_specifier", "enum_specifier")
_SPECIFIERS = frozenset(
    {"type_qualifier", "storage_class_specifier", "virtual", "virtual_specifier", "explicit_function_specifier"}
)
# A declarator is followed through this many levels of nesting, far more than real code has.
_MAX_DECLARATOR_DEPTH = 32
# This maps each standard typedef to its type on 64-bit Linux, so that overloads can be matched.
_STANDARD_TYPEDEFS = {"size_t": "unsigned long", "uint64_t": "unsigned long", "int64_t": "long", "ssize_t": "long"}
_STANDARD_TYPEDEFS |= {
    "uint32_t": "unsigned",
    "int32_t": "int",
    "uint8_t": "unsigned char",
    "uint16_t": "unsigned short",
}
_STANDARD_TYPEDEFS |= {"int8_t": "signed char", "int16_t": "short", "ptrdiff_t": "long", "uintptr_t": "unsigned long"}


class Declarator(NamedTuple):
    """Holds what a declarator such as `*items[3] = {...}` declares."""

    name: Node | None
    type: Expr  # For a function, this is the return type.
    function: Node | None  # For a function, this is the node with the parameters.
    indirection: str  # These are the pointer and reference operators, such as `*&`.
    value: Node | None


class TypeWalker(PreprocessorWalker):
    def primitive(self, name: str) -> Expr:
        return self.special("primitive", text=name) if self.cpp else EXTERNAL

    def pointer(self, pointee: Expr) -> Expr:
        return self.make(Op.SPECIAL, "pointer", (pointee,), "")

    def type_of(self, declaration: Node) -> Expr:
        """Returns a value of the type that a declaration starts with, such as `const int` in `const int *p`."""
        node = declaration.child_by_field_name("type")
        if node is None:
            return UNKNOWN
        kind = node.type
        if not self.cpp and kind in ("primitive_type", "sized_type_specifier"):
            return EXTERNAL
        if kind in _TAG_SPECIFIERS and node.child_count == 2 and declaration.child_by_field_name("declarator"):
            # Visiting the specifier would look up the node's parent, which is slow.
            name = node.child_by_field_name("name")
            value = self.walk_tag(name) if name else self.walk_type(node)
        else:
            value = self.within_depth(self._walk_type, node, "references")
        return (
            self.special("const", value) if value and self.cpp and self.has_specifier(declaration, "const") else value
        )

    def has_specifier(self, node: Node, word: str) -> bool:
        """Returns whether a declaration has a specifier such as `const`."""
        is_in_text = self.source.find(word.encode(), node.start_byte, node.end_byte) >= 0
        return is_in_text and word in self.specifiers(node)

    def specifiers(self, node: Node) -> list[str]:
        return [self.text(child) for child in node.children if child.type in _SPECIFIERS]

    def walk_type(self, node: Node | None, kind: str = "references") -> Expr:
        """Records the uses in a type, and returns a value of that type. `kind` is the edge kind for the type's name."""
        return UNKNOWN if node is None else self.within_depth(self._walk_type, node, kind)

    def _walk_type(self, node: Node, kind: str) -> Expr:
        match node.type:
            case "primitive_type" | "sized_type_specifier":
                words = self.text(node).split()
                type_name = " ".join([word for word in words if word != "int"] or words)
                return self.primitive(_STANDARD_TYPEDEFS.get(type_name, type_name))
            case "type_descriptor":
                return self.apply_declarator(node.child_by_field_name("declarator"), self.type_of(node)).type
            case "dependent_type":
                return self.walk_type(node.named_children[-1], kind)
            case "type_identifier" | "qualified_identifier" | "template_type" | "identifier":
                value, name, arguments = self.resolve_name(node)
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
        return tuple([self.walk_type(argument) for argument in children(node.child_by_field_name("arguments"))])

    def resolve_name(
        self, node: Node, owner: Expr | None = None, *, is_called: bool = False
    ) -> tuple[Expr, Node | None, tuple[Expr, ...]]:
        """Returns the value of a name, the node of its last part, and the template arguments of that part.

        For `ns::Box<int>`, the node is `Box` and the argument is `int`.
        """
        if owner is None and self.macro_start is None and node.type in ("identifier", "type_identifier"):
            name = self.text(node)
            local = self.find(name)
            return (
                self.read(*local) if local else self.global_name(name, node.start_byte, is_called=is_called),
                node,
                (),
            )
        if node.type == "qualified_identifier":
            owner, last = self.split_qualifier(node, owner)
            if last is None:
                return UNKNOWN, None, ()
            node = last
        if node.type == "dependent_name":
            node = node.named_children[-1]
        arguments: tuple[Expr, ...] = ()
        if node.type in TEMPLATES:
            arguments, node = self.template_arguments(node), node.named_children[0]
        name = self.name_text(node)
        if "$" in name and self.macro_start is not None:
            return self.special("parameter"), node, ()
        if owner is not None:
            return self.member(owner, name), node, arguments
        local = self.find(name)
        if node.type == "namespace_identifier" and not (
            local and (local[0].is_definition or self.macro_start is not None)
        ):
            return self.make(Op.NAME, self.scope.lookup_scope, constants.SCOPE + name), node, arguments
        return (
            self.read(*local) if local else self.global_name(name, node.start_byte, is_called=is_called),
            node,
            arguments,
        )

    def split_qualifier(self, node: Node, owner: Expr | None = None) -> tuple[Expr | None, Node | None]:
        """Splits a name such as `a::b::c` into the value of `a::b` and the node of `c`."""
        last: Node | None = node
        while last is not None and last.type == "qualified_identifier":
            scope = last.child_by_field_name("scope")
            if scope is None:
                owner = self.special("global_namespace")
            elif scope.type == "decltype":
                owner = self.make(Op.TYPE, self.last_value(scope))
            else:
                owner, name, arguments = self.resolve_name(scope, owner)
                if name is not None and self.op(owner) != Op.DEFINITION:
                    self.use("references", owner, name)
                if arguments:
                    owner = self.make(Op.TYPE, self.instance(owner, arguments))
            last = next(
                (child for child in reversed(last.named_children) if child != scope and not child.is_extra), None
            )
        return owner, last

    def name_text(self, name: Node) -> str:
        """Returns the text of a name, with the spacing of an operator or destructor normalized."""
        kind = name.type
        if kind == "operator_cast":
            return f"operator {' '.join(self.text(name.child_by_field_name('type')).split())}"
        text = self.text(name)
        if kind in ("operator_name", "destructor_name"):
            text = "".join(text.split())
            return f"operator {text[8:]}" if text[8:9].isalpha() and kind == "operator_name" else text
        return text

    def apply_declarator(self, node: Node | None, value: Expr) -> Declarator:
        """Combines a declarator such as `*items[3]` with `value`, the type that the declaration starts with.

        Nested declarators are applied from the outside in.
        """
        function, indirection, initialiser = None, "", None
        for _ in range(_MAX_DECLARATOR_DEPTH):
            if node is None:
                break
            kind = node.type.removeprefix("abstract_")
            if kind in ("identifier", "field_identifier"):
                break
            if kind == "init_declarator":
                initialiser = node.child_by_field_name("value")
            elif kind in _POINTER_DECLARATORS or kind == "reference_declarator":
                if function is not None:
                    self.walk_parameter_types(function)
                    value, function = self.make(Op.SIGNATURE, (), value), None
                elif kind != "reference_declarator":
                    value = self.pointer(value) if value else value
                indirection += "*" if kind in _POINTER_DECLARATORS else node.children[0].type
                if kind == "array_declarator":
                    self.visit_field(node, "size")
            elif kind == "function_declarator":
                function = node
                if trailing_return_type := child_of_type(node, "trailing_return_type"):
                    value = (
                        UNKNOWN
                        if "decltype" in self.text(trailing_return_type)
                        else self.walk_type(trailing_return_type.named_children[-1])
                    )
            elif kind not in _WRAPPING_DECLARATORS:
                break
            if kind in _WRAPPING_DECLARATORS:
                node = next(
                    (child for child in children(node) if not child.type.startswith(("ms_", "attribute_d"))), None
                )
            else:
                node = node.child_by_field_name("declarator")
        return Declarator(node, value, function, indirection, initialiser)

    def walk_parameter_types(self, function: Node) -> None:
        """Records the uses in the types of a function declarator's parameters."""
        for parameter in children(function.child_by_field_name("parameters")):
            self.within_depth(self.parameter_type, parameter)

    def parameter_type(self, parameter: Node) -> Expr:
        return self.apply_declarator(parameter.child_by_field_name("declarator"), self.type_of(parameter)).type

    def walk_tag(self, name: Node) -> Expr:
        """Records the use of the name in `struct name`, and returns a value of that type."""
        if name.type != "type_identifier":
            return self.walk_type(name)
        text = self.text(name)
        local = self.find(constants.TAG + text) or (self.find(text) if self.macro_start is not None else None)
        value = self.read(*local) if local else self.make(Op.NAME, self.scope.lookup_scope, constants.TAG + text)
        self.use_at("references", value, text, name.start_byte + (self.macro_start or 0))
        return self.make(Op.INSTANCE, value, ())
