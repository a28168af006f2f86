"""C# types, literals and names."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.nominal.syntax.declarations import Declarations
from graphmind.languages.nominal.syntax.keys import INTEGER_LITERAL, method_key, type_key
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_CLASSES = {"string": "String", "object": "Object"}
_SUFFIXES = {"u": "uint", "l": "long", "ul": "ulong", "lu": "ulong", "f": "float", "m": "decimal"}
NAMES = ("identifier", "generic_name", "qualified_name", "alias_qualified_name", "member_access_expression")


class Types(Declarations):
    truth = "bool"

    def name_of(self, node: Node | None) -> str:
        return self.text(node).lstrip("@")

    def simple_name(self, node: Node) -> tuple[Node, list[Expr], int]:
        """The name in `Name` or `Name<A, B>`, its type arguments, and their number, which `Name<,>` gives too."""
        if node.type != "generic_name":
            return node, [], 0
        listed = node.children[-1]
        count = 1 + sum(each.type == "," for each in listed.children)
        return node.children[0], [self.written_type(each) for each in children(listed)], count

    def type_name(self, node: Node, suffix: str = "") -> tuple[Expr, Node, list[Expr]]:
        """What a type's name means, its last word, and its type arguments. Recording that word is the caller's."""
        dotted = node.type in NAMES[2:]
        name, arguments, count = self.simple_name(node.children[-1] if dotted else node)
        key = type_key(self.name_of(name) + suffix, count)
        if not dotted:
            return self.lookup(key), name, arguments
        first = node.children[0]
        if node.type == "alias_qualified_name" and self.text(first) == "global":
            return self.member(self.make(Op.IMPORT, ""), key), name, arguments
        return self.member(self.within_depth(self.namespace_or_type, first), key), name, arguments

    def namespace_or_type(self, node: Node, kind: str = "references") -> Expr:
        if node.type not in NAMES:
            return self.make(Op.TYPE, self.written_type(node))
        named, name, arguments = self.type_name(node)
        self.use(kind, named, name)
        return self.make(Op.TYPE, self.instance(named, arguments)) if arguments else named

    def written_type(self, node: Node | None, kind: str = "references") -> Expr:
        return UNKNOWN if node is None else self.within_depth(self._written_type, node, kind)

    def _written_type(self, node: Node, use: str) -> Expr:
        kind = node.type
        if kind == "predefined_type":
            text = self.text(node)
            return self.builtin(_CLASSES[text]) if text in _CLASSES else self.form(text)
        if kind in NAMES:
            if kind == "identifier" and self.text(node) in ("var", "dynamic"):
                return UNKNOWN
            named, name, arguments = self.type_name(node)
            return self.instance(self.use(use, named, name), arguments)
        if kind == "tuple_type":
            items = children(node)
            names = [self.name_of(each.child_by_field_name("name")) for each in items]
            return self.tuple_of(names, [self.type_field(each) for each in items])
        inner = self.type_field(node)
        if kind == "array_type":
            self.field(node, "rank")
            return self.array(inner)
        if kind == "nullable_type":
            return self.special("nullable", inner)
        return self.form("*", inner) if kind == "pointer_type" else inner

    def type_field(self, node: Node, name: str = "type") -> Expr:
        return self.written_type(node.child_by_field_name(name))

    def tuple_of(self, names: list[str], values: list[Expr]) -> Expr:
        return self.form(f"({','.join(names)})", *values)

    def on_predefined_type(self, node: Node) -> Expr:
        return self.make(Op.TYPE, self.written_type(node))

    on_array_type = on_nullable_type = on_tuple_type = on_predefined_type
    on_qualified_name = on_alias_qualified_name = namespace_or_type

    def on_attribute(self, node: Node) -> Expr:
        written = node.child_by_field_name("name")
        if written is not None:
            (long, name, _), (short, _, _) = self.type_name(written, "Attribute"), self.type_name(written)
            self.use("references", self.special("attribute", long, short), name)
        for argument in children(child_of_type(node, "attribute_argument_list")):
            self.visit(argument.children[-1])
        return UNKNOWN

    # Literals.

    def on_integer_literal(self, node: Node) -> Expr:
        text = self.text(node).lower()
        return self.form(_SUFFIXES.get(text[len(text.rstrip("ul")) :], INTEGER_LITERAL))

    def on_real_literal(self, node: Node) -> Expr:
        return self.form(_SUFFIXES.get(self.text(node)[-1:].lower(), "double"))

    def on_string_literal(self, node: Node) -> Expr:
        if self.source[node.end_byte - 1] == ord("8"):
            return self.builtin("ReadOnlySpan`1", self.form("byte"))
        return self.string

    def on_interpolated_string_expression(self, node: Node) -> Expr:
        self.visit_all(each for each in node.named_children if each.type == "interpolation")
        return self.string

    def on_character_literal(self, node: Node) -> Expr:
        return self.form("char")

    def on_boolean_literal(self, node: Node) -> Expr:
        return self.form("bool")

    def on_null_literal(self, node: Node) -> Expr:
        return NULL

    def on_typeof_expression(self, node: Node) -> Expr:
        self.type_field(node)
        return self.builtin("Type")

    def on_sizeof_expression(self, node: Node) -> Expr:
        self.type_field(node)
        return self.form("int")

    def on_default_expression(self, node: Node) -> Expr:
        return self.type_field(node)

    on_verbatim_string_literal = on_raw_string_literal = on_string_literal

    # Names.

    def on_identifier(self, node: Node) -> Expr:
        name = self.name_of(node)
        key = next((each for each in (name, method_key(name), type_key(name)) if self.find(each)), name)
        return self.spelled(node, key)

    def on_generic_name(self, node: Node) -> Expr:
        """A generic type before a dot or, failing that, a generic method as a value."""
        name, arguments, count = self.simple_name(node)
        dotted = node.next_sibling is not None and node.next_sibling.type == "."
        if not dotted:
            return self.spelled(name, method_key(self.name_of(name)))
        return self.make(Op.TYPE, self.instance(self.spelled(name, type_key(self.name_of(name), count)), arguments))
