"""Rust paths, types and generics. A reference is read as the type that it refers to."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.rust.syntax.keys import TYPE, VALUE, WHERE
from graphmind.syntax.facts import EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

NAMES = {"identifier", "type_identifier"}
SCOPED = {"scoped_identifier", "scoped_type_identifier"}
GENERIC = {"generic_type", "generic_type_with_turbofish"}
ANCHORS = {"crate", "self", "super"}

# The described types that stand for those which have only a syntax.
_BUILT_IN = {"pointer_type": "Pointer", "tuple_type": "Tuple", "unit_type": "Tuple", "function_type": "Fn"}
_NO_TYPES = {"lifetime", "removed_trait_bound", "use_bounds", "for_lifetimes"}


class Paths(Walker):
    def name_of(self, node: Node | None) -> str:
        return self.text(node).removeprefix("r#")

    def home(self) -> Expr:
        return self.reference(self.scope.lookup_scope)

    def named(self, node: Node | None, space: str, kind: str = "references") -> Expr:
        """What a path names in one namespace. Each of its names is recorded, the last as that kind of use."""
        return UNKNOWN if node is None else self.within_depth(self._path, node, space, kind)

    def _path(self, node: Node, space: str, kind: str) -> Expr:
        form = node.type
        if form in NAMES and self.text(node) != "$crate":
            return self._single(node, space, kind)
        if form in SCOPED:
            last = node.children[-1]
            owner, name = self.prefix(node), self.name_of(last)
            value = self.special("path", owner, self.reference(self.scope.owner), text=name + space)
            if name[:1].isupper() and space == TYPE and self.text(node.children[0]) == "Self":
                found = self.find(f"Self::{name}")
                value = found[0].current if found else value
            return value if name == "super" or name.startswith("$") else self.use(kind, value, last, called=name)
        if form in ANCHORS or form in NAMES:
            return self.special("anchor", self.home(), text=self.text(node).lstrip("$"))
        if form == "bracketed_type" and (inner := child_of_type(node, "qualified_type")):
            seen = [self.annotation(inner.child_by_field_name(field)) for field in ("type", "alias")]
            return self.make(Op.TUPLE, tuple(seen))
        return self.make(Op.TYPE, self.annotation(node, kind))

    def prefix(self, node: Node) -> Expr:
        """What stands before the last `::` of a path."""
        path = node.child_by_field_name("path")
        return self.special("anchor", self.home(), text="::") if path is None else self.named(path, TYPE)

    def _single(self, node: Node, space: str, kind: str) -> Expr:
        name = self.name_of(node)
        if name == "Self":
            value = self.make(Op.TYPE, self.scope.receiver)
            return value if space == TYPE else self.use(kind, self.special("constructor", value), node)
        if name == "_":
            return UNKNOWN
        if found := self.find(name + space):
            value = found[0].current
            return self.use(kind, value, node) if space == VALUE and (kind == "calls" or found[0].named) else value
        value = self.make(Op.NAME, self.scope.lookup_scope, name + space)
        return value if name.startswith("$") else self.use(kind, value, node, called=name)

    def annotation(self, node: Node | None, kind: str = "references") -> Expr:
        """A value of the type that a node names. A trait stands for any type that implements it."""
        return UNKNOWN if node is None else self.within_depth(self._type, node, kind)

    def _type(self, node: Node, kind: str) -> Expr:
        form = node.type
        if form in NAMES and self.text(node) == "Self":
            return self.scope.receiver
        if form in NAMES or form in SCOPED:
            return self.instance(self.named(node, TYPE, kind))
        if form in GENERIC:
            head = self.named(node.child_by_field_name("type"), TYPE, kind)
            return self.instance(head, self.type_arguments(node))
        if form == "primitive_type":
            return self.builtin(self.head(node))
        if form in ("reference_type", "abstract_type", "dynamic_type", "higher_ranked_trait_bound"):
            return self.annotation(node.children[-1], kind)
        if form == "pointer_type":
            return self.builtin("Pointer", self.annotation(node.children[-1]))
        if form == "array_type":
            self.field(node, "length")
            return self.builtin(self.head(node), self.annotation(node.child_by_field_name("element")))
        if form in ("tuple_type", "unit_type", "bracketed_type"):
            items = [self.annotation(each) for each in children(node)]
            return items[0] if len(items) == 1 and not child_of_type(node, ",") else self.make(Op.TUPLE, tuple(items))
        if form == "bounded_type":
            return self.make(Op.MERGED, tuple(self.bounds(node, kind)))
        if form == "function_type":
            parameters = children(node.child_by_field_name("parameters"))
            inputs = [self.annotation(each.child_by_field_name("type") or each) for each in parameters]
            return self.make(Op.SIGNATURE, tuple(inputs), self.result_type(node))
        if form == "type_binding":
            bound = self.annotation(node.child_by_field_name("type"))
            return self.special("binding", bound, text=self.text(node.children[0]))
        if form == "never_type":
            return NULL
        if form == "trait_bounds":
            self.bounds(node)
        elif form != "macro_invocation":
            self.visit(node)
        return EXTERNAL if form.endswith("literal") else UNKNOWN

    def result_type(self, node: Node) -> Expr:
        written = node.child_by_field_name("return_type")
        return self.make(Op.TUPLE, ()) if written is None else self.annotation(written)

    def type_arguments(self, node: Node) -> list[Expr]:
        listed = children(node.child_by_field_name("type_arguments"))
        return [self.annotation(each) for each in listed if each.type != "lifetime"]

    def bounds(self, node: Node | None, kind: str = "references") -> list[Expr]:
        return [self.annotation(each, kind) for each in children(node) if each.type not in _NO_TYPES]

    def head(self, node: Node | None) -> str:
        """The last name of a type, without its arguments."""
        while node is not None:
            form = node.type
            if form in NAMES or form == "primitive_type":
                return "Str" if form == "primitive_type" and self.text(node) == "str" else self.name_of(node)
            if form == "array_type":
                return "Array" if node.child_by_field_name("length") else "Slice"
            if form in _BUILT_IN and not (form == "tuple_type" and node.child_count == 3):
                return _BUILT_IN[form]
            parts = children(node)
            first = form in GENERIC or form == "bounded_type"
            node = parts[0 if first else -1] if parts else None
        return ""

    def generics(self, node: Node, owner: int) -> None:
        """Declare an item's type parameters in the current scope, with their bounds."""
        listed = [each for each in children(node.child_by_field_name("type_parameters")) if "lifetime" not in each.type]
        named = [(each, name) for each in listed if (name := each.child_by_field_name("name"))]
        own: dict[str, int] = {}
        for each, name in named:
            parameter = own[self.text(name)] = self.define(TYPE_PARAMETER, name, each, flags=Flag.HIDDEN, parent=owner)
            self.definitions[owner].type_parameters.append(parameter)
            self.bind(self.text(name) + TYPE, self.reference(parameter))
            if each.type == "const_parameter":
                self.bind(self.text(name) + VALUE, EXTERNAL)
        for each, name in named:
            definition = self.definitions[own[self.text(name)]]
            definition.bases += self.bounds(each.child_by_field_name("bounds"))
            definition.type = self.annotation(each.child_by_field_name("default_type"))
        for predicate in children(child_of_type(node, "where_clause")):
            left = predicate.child_by_field_name("left")
            if left is not None and left.type == "higher_ranked_trait_bound":
                left = left.children[-1]
            bounds = self.bounds(predicate.child_by_field_name("bounds"))
            if self.text(left) in own:
                self.definitions[own[self.text(left)]].bases += bounds
            elif self.text(left) == "Self" and node.type == "trait_item":
                self.definitions[owner].bases += bounds
            elif bounds:
                subject = self.annotation(left)
                for bound in bounds:
                    self.add_member(owner, WHERE, self.make(Op.TUPLE, (subject, bound)))
