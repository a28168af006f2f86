"""PHP's namespaces and `use`. A file alone settles what each name in it stands for, so names become keys here.

A key is a full name: `a\\b` for a class, `a\\b()` for a function and `a\\#B` for a constant. Only a constant's own name
keeps its letter case. Members follow suit: `name()`, `$name` and `NAME`.
"""

from __future__ import annotations

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.store.node_facts import ImportTiming
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

# Classes of the library description that stand for what is no object.
ARRAY, SCALAR = "__array", "__scalar"
NAMES = ("name", "qualified_name", "relative_name", "relative_scope")

_SCALARS = {"string", "int", "integer", "float", "double", "bool", "boolean", "resource", "scalar", "numeric", "number"}
_NOTHING = {"null", "void", "never", "false", "true"}
_ANYTHING = {"mixed", "object", "callable", "callback"}


def key_of(kind: str, full_name: str) -> str:
    if kind == "const":
        namespace, separator, name = full_name.rpartition("\\")
        return f"{namespace.lower()}{separator}#{name}"
    return full_name.lower() + ("()" if kind == "function" else "")


class Names(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self.namespace = ""  # With its last backslash.
        self.aliases: dict[str, str] = {}  # From the key of a short name to the full name.
        self.class_: int | None = None
        self.parent_class: Expr = UNKNOWN
        self.scalar = self.builtin(SCALAR)

    def on_namespace_definition(self, node: Node) -> Expr:
        name = self.text(node.child_by_field_name("name"))
        self.namespace, self.aliases = name and f"{name}\\", {}
        return self.field(node, "body")

    def on_namespace_use_declaration(self, node: Node) -> Expr:
        group = node.child_by_field_name("body")
        prefix = f"{self.text(child_of_type(node, 'namespace_name'))}\\" if group else ""
        shared = self.text(node.child_by_field_name("type"))
        for clause in children(group or node):
            name = child_of_type(clause, *NAMES) if clause.type == "namespace_use_clause" else None
            if name is None:
                continue
            written = self.text(clause.child_by_field_name("type")) or shared
            shared = shared if group else written
            kind, alias = written.lower() or "class", self.text(clause.child_by_field_name("alias"))
            full_name = (prefix + self.text(name)).lstrip("\\")
            short = full_name.rpartition("\\")[2]
            self.aliases[key_of(kind, alias or short)] = full_name
            value = self.use("imports", self.make(Op.IMPORT, key_of(kind, full_name)), last_name(name))
            self.add_import(clause, full_name, value, short, alias or None, timing=ImportTiming.NAMES)
        return UNKNOWN

    def _full_name(self, written: str) -> str:
        head, separator, rest = written.partition("\\")
        if not head:
            return rest
        if separator and head.lower() == "namespace":
            return self.namespace + rest
        return self.aliases.get(head.lower(), self.namespace + head) + separator + rest

    def global_named(self, kind: str, written: str) -> Expr:
        """A function or a constant. An unqualified one falls back on the global namespace."""
        full_name = self._full_name(written) if "\\" in written else self.aliases.get(key_of(kind, written))
        names = [full_name] if full_name else dict.fromkeys([self.namespace + written, written])
        return self.make(Op.IMPORT, " ".join(key_of(kind, name) for name in names))

    def class_named(self, written: str) -> Expr:
        match written.lower():
            case "self":
                return UNKNOWN if self.class_ is None else self.reference(self.class_)
            case "static":
                return UNKNOWN if self.class_ is None else self.make(Op.TYPE, self.make(Op.SELF, self.class_))
            case "parent":
                return self.parent_class
        return self.make(Op.IMPORT, self._full_name(written).lower())

    def mention_class(self, node: Node, kind: str = "references") -> Expr:
        written = self.text(node)
        value = self.class_named(written)
        if kind != "references" or written.lower() not in ("self", "static", "parent"):
            self.use(kind, value, last_name(node))
        return value

    def primitive(self, name: str) -> Expr | None:
        """A value of a type that is no class, or None for any other name."""
        name = name.lower()
        if name in ("array", "iterable"):
            return self.builtin(ARRAY if name == "array" else "traversable")
        return self.scalar if name in _SCALARS else NULL if name in _NOTHING else UNKNOWN if name in _ANYTHING else None

    def on_named_type(self, node: Node) -> Expr:
        if self.text(node).lower() in ("mixed", "never"):
            return self.on_primitive_type(node)
        return self.instance(self.mention_class(node.children[0]))

    def on_primitive_type(self, node: Node) -> Expr:
        return self.primitive(self.text(node)) or UNKNOWN

    def on_union_type(self, node: Node) -> Expr:
        return self.union(self.visit_all(node.named_children))

    def on_intersection_type(self, node: Node) -> Expr:
        return self.make(Op.MERGED, tuple(self.visit_all(node.named_children)))

    on_optional_type = on_type_list = on_disjunctive_normal_form_type = on_union_type
    on_bottom_type = on_primitive_type


def last_name(node: Node) -> Node:
    return node.children[-1] if node.type in ("qualified_name", "relative_name") else node
