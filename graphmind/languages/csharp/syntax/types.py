"""Walks C#'s types, literals and names.

`special("name", ...)` makes an expression that the resolution rule `evaluate_name` evaluates later.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.nominal.syntax.declarations import DeclarationWalker
from graphmind.languages.nominal.syntax.keys import INTEGER_LITERAL, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_KEYWORD_CLASSES = {"string": "String", "object": "Object"}
_TYPES_BY_SUFFIX = {"u": "uint", "l": "long", "ul": "ulong", "lu": "ulong", "f": "float", "m": "decimal"}
SIMPLE_NAMES = ("identifier", "generic_name")
_QUALIFIED_NAMES = ("qualified_name", "alias_qualified_name", "member_access_expression")
NAMES = (*SIMPLE_NAMES, *_QUALIFIED_NAMES)


class TypeWalker(DeclarationWalker):
    boolean_type = "bool"

    def name_of(self, node: Node | None) -> str:
        """Returns an identifier's text, without the `@` of a verbatim identifier."""
        return self.text(node).lstrip("@")

    def simple_name(self, node: Node) -> tuple[Node, list[Expr], int]:
        """Returns the identifier, type arguments and arity of `Name`, `Name<A, B>` or the unbound `Name<,>`."""
        if node.type != "generic_name":
            return node, [], 0
        argument_list = node.children[-1]
        arity = 1 + sum(child.type == "," for child in argument_list.children)
        return node.children[0], [self.walk_type(child) for child in children(argument_list)], arity

    def type_name(self, node: Node, suffix: str = "") -> tuple[Expr, Node, list[Expr]]:
        """Returns the type or namespace that a name refers to, the name's last identifier, and its type arguments.

        `suffix`, such as `Attribute`, is added to the last identifier for the lookup. The caller must record the use of
        that identifier.
        """
        is_qualified = node.type in _QUALIFIED_NAMES
        name, arguments, arity = self.simple_name(node.children[-1] if is_qualified else node)
        key = type_key(self.name_of(name) + suffix, arity)
        if not is_qualified:
            return self.lookup(key), name, arguments
        qualifier = node.children[0]
        if node.type == "alias_qualified_name" and self.text(qualifier) == "global":
            return self.member(self.make(Op.IMPORT, ""), key), name, arguments
        return self.member(self.within_depth(self.namespace_or_type, qualifier), key), name, arguments

    def namespace_or_type(self, node: Node, kind: str = "references") -> Expr:
        """Records the use of a name that may be a namespace or a type, and returns what it refers to."""
        if node.type not in NAMES:
            return self.make(Op.TYPE, self.walk_type(node))
        referenced, name, arguments = self.type_name(node)
        self.use(kind, referenced, name)
        return self.make(Op.TYPE, self.instance(referenced, arguments)) if arguments else referenced

    def walk_type(self, node: Node | None, kind: str = "references") -> Expr:
        """Records the names that a type uses, and returns a value of that type."""
        return UNKNOWN if node is None else self.within_depth(self._walk_type, node, kind)

    def _walk_type(self, node: Node, use_kind: str) -> Expr:
        kind = node.type
        if kind == "predefined_type":
            text = self.text(node)
            return self.builtin(_KEYWORD_CLASSES[text]) if text in _KEYWORD_CLASSES else self.structural_type(text)
        if kind in NAMES:
            if kind == "identifier" and self.text(node) in ("var", "dynamic"):
                return UNKNOWN
            class_, name, arguments = self.type_name(node)
            return self.instance(self.use(use_kind, class_, name), arguments)
        if kind == "tuple_type":
            elements = children(node)
            names = [self.name_of(element.child_by_field_name("name")) for element in elements]
            return self.tuple_of(names, [self.type_field(element) for element in elements])
        inner = self.type_field(node)
        if kind == "array_type":
            self.visit_field(node, "rank")
            return self.array_of(inner)
        if kind == "nullable_type":
            return self.special("nullable", inner)
        return self.structural_type("*", inner) if kind == "pointer_type" else inner

    def type_field(self, node: Node, name: str = "type") -> Expr:
        """Walks the type in a node's grammar field `name`, and returns a value of that type."""
        return self.walk_type(node.child_by_field_name(name))

    def tuple_of(self, names: list[str], values: list[Expr]) -> Expr:
        """Returns a tuple or an anonymous object with these field names and values."""
        return self.structural_type(f"({','.join(names)})", *values)

    def on_predefined_type(self, node: Node) -> Expr:
        return self.make(Op.TYPE, self.walk_type(node))

    on_array_type = on_nullable_type = on_tuple_type = on_predefined_type
    on_qualified_name = on_alias_qualified_name = namespace_or_type

    def on_attribute(self, node: Node) -> Expr:
        name_node = node.child_by_field_name("name")
        if name_node is not None:
            with_suffix, name, _ = self.type_name(name_node, "Attribute")
            without_suffix, _, _ = self.type_name(name_node)
            self.use("references", self.special("attribute", with_suffix, without_suffix), name)
        for argument in children(child_of_type(node, "attribute_argument_list")):
            self.visit(argument.children[-1])
        return UNKNOWN

    # Literals.

    def on_integer_literal(self, node: Node) -> Expr:
        text = self.text(node).lower()
        suffix = text[len(text.rstrip("ul")) :]
        return self.structural_type(_TYPES_BY_SUFFIX.get(suffix, INTEGER_LITERAL))

    def on_real_literal(self, node: Node) -> Expr:
        return self.structural_type(_TYPES_BY_SUFFIX.get(self.text(node)[-1:].lower(), "double"))

    def on_string_literal(self, node: Node) -> Expr:
        if self.source[node.end_byte - 1] == ord("8"):  # This is a UTF-8 literal, as in `"text"u8`.
            return self.builtin("ReadOnlySpan`1", self.structural_type("byte"))
        return self.string

    def on_interpolated_string_expression(self, node: Node) -> Expr:
        self.visit_all(child for child in node.named_children if child.type == "interpolation")
        return self.string

    def on_character_literal(self, node: Node) -> Expr:
        return self.structural_type("char")

    def on_boolean_literal(self, node: Node) -> Expr:
        return self.structural_type("bool")

    def on_null_literal(self, node: Node) -> Expr:
        return NULL

    def on_typeof_expression(self, node: Node) -> Expr:
        self.type_field(node)
        return self.builtin("Type")

    def on_sizeof_expression(self, node: Node) -> Expr:
        self.type_field(node)
        return self.structural_type("int")

    def on_default_expression(self, node: Node) -> Expr:
        return self.type_field(node)

    on_verbatim_string_literal = on_raw_string_literal = on_string_literal

    # Names.

    def on_identifier(self, node: Node) -> Expr:
        name = self.name_of(node)
        key = next((candidate for candidate in (name, method_key(name), type_key(name)) if self.find(candidate)), name)
        return self.read_key(node, key)

    def on_generic_name(self, node: Node) -> Expr:
        """Handles `Name<T>`, which is a generic type if a dot follows it, and otherwise a method group."""
        name, arguments, arity = self.simple_name(node)
        before_dot = node.next_sibling is not None and node.next_sibling.type == "."
        if not before_dot:
            return self.read_key(name, method_key(self.name_of(name)))
        return self.make(Op.TYPE, self.instance(self.read_key(name, type_key(self.name_of(name), arity)), arguments))
