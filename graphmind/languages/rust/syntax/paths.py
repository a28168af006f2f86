"""Walks Rust's paths, types and generics. `&T` is treated as `T`.

`special(name, ...)` makes an expression that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import TYPE, VALUE, WHERE
from graphmind.syntax.facts import EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

IDENTIFIERS = {"identifier", "type_identifier"}
SCOPED = {"scoped_identifier", "scoped_type_identifier"}
GENERIC = {"generic_type", "generic_type_with_turbofish"}
PATH_ROOTS = {"crate", "self", "super"}

# Rust has no names for these types, so this maps each node type to the name that the resolver uses.
_UNNAMED_TYPES = {"pointer_type": "Pointer", "tuple_type": "Tuple", "unit_type": "Tuple", "function_type": "Fn"}
_NON_TYPE_BOUNDS = {"lifetime", "removed_trait_bound", "use_bounds", "for_lifetimes"}


class PathWalker(Walker):
    def name_of(self, node: Node | None) -> str:
        """Returns an identifier's text, without the `r#` of a raw identifier."""
        return self.text(node).removeprefix("r#")

    def current_module(self) -> Expr:
        """Returns the module or block in which names are now looked up."""
        return self.reference(self.scope.lookup_scope)

    def walk_path(self, node: Node | None, namespace: str, kind: str = "references") -> Expr:
        """Returns the item that a path names, and records a use of each segment.

        `namespace` is a suffix from `keys`, such as `TYPE` or `VALUE`. The last segment's use has the edge kind `kind`.
        """
        return UNKNOWN if node is None else self.within_depth(self._walk_path, node, namespace, kind)

    def _walk_path(self, node: Node, namespace: str, kind: str) -> Expr:
        node_type = node.type
        if node_type in IDENTIFIERS and self.text(node) != "$crate":
            return self._walk_single_segment(node, namespace, kind)
        if node_type in SCOPED:
            last = node.children[-1]
            owner, name = self.walk_path_prefix(node), self.name_of(last)
            value = self.special("path", owner, self.reference(self.scope.owner), text=name + namespace)
            if name[:1].isupper() and namespace == TYPE and self.text(node.children[0]) == "Self":
                local = self.find(f"Self::{name}")
                value = local[0].current if local else value
            return value if name == "super" or name.startswith("$") else self.use(kind, value, last, name_text=name)
        if node_type in PATH_ROOTS or node_type in IDENTIFIERS:
            return self.special("path_root", self.current_module(), text=self.text(node).lstrip("$"))
        if node_type == "bracketed_type" and (inner := child_of_type(node, "qualified_type")):
            type_and_trait = [self.walk_type(inner.child_by_field_name(field)) for field in ("type", "alias")]
            return self.make(Op.TUPLE, tuple(type_and_trait))
        return self.make(Op.TYPE, self.walk_type(node, kind))

    def walk_path_prefix(self, node: Node) -> Expr:
        """Returns the value of what comes before the last `::` of a path."""
        path = node.child_by_field_name("path")
        return (
            self.special("path_root", self.current_module(), text="::") if path is None else self.walk_path(path, TYPE)
        )

    def _walk_single_segment(self, node: Node, namespace: str, kind: str) -> Expr:
        """Returns the value of a path that has only one segment, and records its use."""
        name = self.name_of(node)
        if name == "Self":
            value = self.make(Op.TYPE, self.scope.receiver)
            return value if namespace == TYPE else self.use(kind, self.special("constructor", value), node)
        if name == "_":
            return UNKNOWN
        if local := self.find(name + namespace):
            value = local[0].current
            return (
                self.use(kind, value, node)
                if namespace == VALUE and (kind == "calls" or local[0].is_definition)
                else value
            )
        value = self.make(Op.NAME, self.scope.lookup_scope, name + namespace)
        return value if name.startswith("$") else self.use(kind, value, node, name_text=name)

    def walk_type(self, node: Node | None, kind: str = "references") -> Expr:
        """Returns a value of the type that a node names. A trait stands for any type that implements it."""
        return UNKNOWN if node is None else self.within_depth(self._walk_type, node, kind)

    def _walk_type(self, node: Node, kind: str) -> Expr:
        node_type = node.type
        if node_type in IDENTIFIERS and self.text(node) == "Self":
            return self.scope.receiver
        if node_type in IDENTIFIERS or node_type in SCOPED:
            return self.instance(self.walk_path(node, TYPE, kind))
        if node_type in GENERIC:
            head = self.walk_path(node.child_by_field_name("type"), TYPE, kind)
            return self.instance(head, self.type_arguments(node))
        if node_type == "primitive_type":
            return self.builtin(self.type_name(node))
        if node_type in ("reference_type", "abstract_type", "dynamic_type", "higher_ranked_trait_bound"):
            return self.walk_type(node.children[-1], kind)
        if node_type == "pointer_type":
            return self.builtin("Pointer", self.walk_type(node.children[-1]))
        if node_type == "array_type":
            self.visit_field(node, "length")
            return self.builtin(self.type_name(node), self.walk_type(node.child_by_field_name("element")))
        if node_type in ("tuple_type", "unit_type", "bracketed_type"):
            items = [self.walk_type(child) for child in children(node)]
            return items[0] if len(items) == 1 and not child_of_type(node, ",") else self.make(Op.TUPLE, tuple(items))
        if node_type == "bounded_type":
            return self.make(Op.MERGED, tuple(self.walk_bounds(node, kind)))
        if node_type == "function_type":
            parameters = children(node.child_by_field_name("parameters"))
            inputs = [self.walk_type(child.child_by_field_name("type") or child) for child in parameters]
            return self.make(Op.SIGNATURE, tuple(inputs), self.result_type(node))
        if node_type == "type_binding":
            bound = self.walk_type(node.child_by_field_name("type"))
            return self.special("binding", bound, text=self.text(node.children[0]))
        if node_type == "never_type":
            return NULL
        if node_type == "trait_bounds":
            self.walk_bounds(node)
        elif node_type != "macro_invocation":
            self.visit(node)
        return EXTERNAL if node_type.endswith("literal") else UNKNOWN

    def result_type(self, node: Node) -> Expr:
        return_type = node.child_by_field_name("return_type")
        return self.make(Op.TUPLE, ()) if return_type is None else self.walk_type(return_type)

    def type_arguments(self, node: Node) -> list[Expr]:
        arguments = children(node.child_by_field_name("type_arguments"))
        return [self.walk_type(argument) for argument in arguments if argument.type != "lifetime"]

    def walk_bounds(self, node: Node | None, kind: str = "references") -> list[Expr]:
        return [self.walk_type(bound, kind) for bound in children(node) if bound.type not in _NON_TYPE_BOUNDS]

    def type_name(self, node: Node | None) -> str:
        """Returns a type's name without its path or generic arguments, such as `Vec` for `std::vec::Vec<T>`."""
        while node is not None:
            node_type = node.type
            if node_type in IDENTIFIERS or node_type == "primitive_type":
                return "Str" if node_type == "primitive_type" and self.text(node) == "str" else self.name_of(node)
            if node_type == "array_type":
                return "Array" if node.child_by_field_name("length") else "Slice"
            if node_type in _UNNAMED_TYPES and not (node_type == "tuple_type" and node.child_count == 3):
                return _UNNAMED_TYPES[node_type]
            parts = children(node)
            name_is_first = node_type in GENERIC or node_type == "bounded_type"
            if not parts:
                break
            node = parts[0] if name_is_first else parts[-1]
        return ""

    def declare_generics(self, node: Node, owner: int) -> None:
        """Declares an item's type parameters in the current scope, with their bounds."""
        parameters = [
            child for child in children(node.child_by_field_name("type_parameters")) if "lifetime" not in child.type
        ]
        named_parameters = [(child, name) for child in parameters if (name := child.child_by_field_name("name"))]
        positions: dict[str, int] = {}
        for child, name in named_parameters:
            parameter = positions[self.text(name)] = self.define(
                TYPE_PARAMETER, name, child, flags=Flag.HIDDEN, parent=owner
            )
            self.definitions[owner].type_parameters.append(parameter)
            self.bind(self.text(name) + TYPE, self.reference(parameter))
            if child.type == "const_parameter":
                self.bind(self.text(name) + VALUE, EXTERNAL)
        for child, name in named_parameters:
            definition = self.definitions[positions[self.text(name)]]
            definition.bases += self.walk_bounds(child.child_by_field_name("bounds"))
            definition.type = self.walk_type(child.child_by_field_name("default_type"))
        for predicate in children(child_of_type(node, "where_clause")):
            left = predicate.child_by_field_name("left")
            if left is not None and left.type == "higher_ranked_trait_bound":
                left = left.children[-1]
            bounds = self.walk_bounds(predicate.child_by_field_name("bounds"))
            if self.text(left) in positions:
                self.definitions[positions[self.text(left)]].bases += bounds
            elif self.text(left) == "Self" and node.type == "trait_item":
                self.definitions[owner].bases += bounds
            elif bounds:
                subject = self.walk_type(left)
                for bound in bounds:
                    self.add_member(owner, WHERE, self.make(Op.TUPLE, (subject, bound)))
