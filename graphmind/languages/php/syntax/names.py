"""Walks PHP's namespaces, `use` declarations and type declarations, and turns each name into a key.

A key is the string by which the resolver looks up a definition, and can be worked out without reading any other file.
It is the fully qualified name: `a\\b` for a class, `a\\b()` for a function and `a\\#B` for a constant. These keys are
in lower case, except for the last part of a constant's key. Within a class, a method has the key `name()`, a property
`$name`, and a constant `NAME`.
"""

from __future__ import annotations

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.store.node_facts import ImportTiming
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

# PHP's arrays and scalars are not objects. graphmind's declarations of the standard library model them as instances
# of these two classes.
ARRAY, SCALAR = "__array", "__scalar"
# These node types hold the name of a class, a function or a constant.
NAMES = ("name", "qualified_name", "relative_name", "relative_scope")

_SCALARS = {"string", "int", "integer", "float", "double", "bool", "boolean", "resource", "scalar", "numeric", "number"}
# These types have no members, so they are all treated as null, which adds nothing to a union.
_NULL_TYPES = {"null", "void", "never", "false", "true"}
# These types are too general to say which members a value has.
_GENERAL_TYPES = {"mixed", "object", "callable", "callback"}


def key_of(kind: str, full_name: str) -> str:
    """Returns the key of a fully qualified name. `kind` is `class`, `function` or `const`."""
    if kind == "const":
        namespace, separator, name = full_name.rpartition("\\")
        return f"{namespace.lower()}{separator}#{name}"
    return full_name.lower() + ("()" if kind == "function" else "")


class NameWalker(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self.namespace = ""  # This ends in a backslash, or is empty for the global namespace.
        self.aliases: dict[str, str] = {}  # This maps the key of an imported short name to the fully qualified name.
        self.class_: int | None = None  # This is the class that is being walked.
        self.parent_class: Expr = UNKNOWN
        self.scalar = self.builtin(SCALAR)

    def on_namespace_definition(self, node: Node) -> Expr:
        name = self.text(node.child_by_field_name("name"))
        self.namespace, self.aliases = f"{name}\\" if name else "", {}
        return self.visit_field(node, "body")

    def on_namespace_use_declaration(self, node: Node) -> Expr:
        group = node.child_by_field_name("body")
        prefix = f"{self.text(child_of_type(node, 'namespace_name'))}\\" if group else ""
        default_kind = self.text(node.child_by_field_name("type"))
        for clause in children(group or node):
            name = child_of_type(clause, *NAMES) if clause.type == "namespace_use_clause" else None
            if name is None:
                continue
            clause_kind = self.text(clause.child_by_field_name("type")) or default_kind
            default_kind = default_kind if group else clause_kind
            kind, alias = clause_kind.lower() or "class", self.text(clause.child_by_field_name("alias"))
            full_name = (prefix + self.text(name)).lstrip("\\")
            short_name = full_name.rpartition("\\")[2]
            self.aliases[key_of(kind, alias or short_name)] = full_name
            value = self.use("imports", self.make(Op.IMPORT, key_of(kind, full_name)), last_name(name))
            self.add_import(clause, full_name, value, short_name, alias or None, timing=ImportTiming.NAMES)
        return UNKNOWN

    def _full_name(self, source_name: str) -> str:
        """Returns the fully qualified form of a name, given the current namespace and imports."""
        head, separator, rest = source_name.partition("\\")
        if not head:
            return rest
        if separator and head.lower() == "namespace":
            return self.namespace + rest
        return self.aliases.get(head.lower(), self.namespace + head) + separator + rest

    def function_or_constant(self, kind: str, source_name: str) -> Expr:
        """Returns the function or constant with this name. An unqualified name falls back to the global namespace."""
        full_name = self._full_name(source_name) if "\\" in source_name else self.aliases.get(key_of(kind, source_name))
        names = [full_name] if full_name else dict.fromkeys([self.namespace + source_name, source_name])
        return self.make(Op.IMPORT, " ".join(key_of(kind, name) for name in names))

    def class_by_name(self, source_name: str) -> Expr:
        """Returns the class that a name refers to, without recording a use."""
        match source_name.lower():
            case "self":
                return UNKNOWN if self.class_ is None else self.reference(self.class_)
            case "static":
                return UNKNOWN if self.class_ is None else self.make(Op.TYPE, self.make(Op.SELF, self.class_))
            case "parent":
                return self.parent_class
        return self.make(Op.IMPORT, self._full_name(source_name).lower())

    def read_class_name(self, node: Node, kind: str = "references") -> Expr:
        """Returns the class that a name refers to, and records the use.

        A plain reference to `self`, `static` or `parent` is not recorded.
        """
        source_name = self.text(node)
        value = self.class_by_name(source_name)
        if kind != "references" or source_name.lower() not in ("self", "static", "parent"):
            self.use(kind, value, last_name(node))
        return value

    def primitive(self, name: str) -> Expr | None:
        """Returns a value of a built-in type such as `int` or `array`, or None for any other name."""
        name = name.lower()
        if name in ("array", "iterable"):
            return self.builtin(ARRAY if name == "array" else "traversable")
        if name in _SCALARS:
            return self.scalar
        if name in _NULL_TYPES:
            return NULL
        return UNKNOWN if name in _GENERAL_TYPES else None

    def on_named_type(self, node: Node) -> Expr:
        if self.text(node).lower() in ("mixed", "never"):
            return self.on_primitive_type(node)
        return self.instance(self.read_class_name(node.children[0]))

    def on_primitive_type(self, node: Node) -> Expr:
        return self.primitive(self.text(node)) or UNKNOWN

    def on_union_type(self, node: Node) -> Expr:
        return self.union(self.visit_all(node.named_children))

    def on_intersection_type(self, node: Node) -> Expr:
        return self.make(Op.MERGED, tuple(self.visit_all(node.named_children)))

    on_optional_type = on_type_list = on_disjunctive_normal_form_type = on_union_type
    on_bottom_type = on_primitive_type


def last_name(node: Node) -> Node:
    """Returns the part of a name after its last backslash."""
    return node.children[-1] if node.type in ("qualified_name", "relative_name") else node
