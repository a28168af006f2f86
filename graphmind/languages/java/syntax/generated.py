"""Members that the source does not spell out: a record's, and those that Lombok's annotations ask for."""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from graphmind.languages.java.syntax.statements import Statements
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, method_key, type_key
from graphmind.syntax.facts import Expr, Flag, Parameter
from graphmind.syntax.visitor import child_of_type, children


class Generated(Statements):
    def _declares(self, holder: int, key: str, types: Sequence[Expr]) -> bool:
        found = (self.definitions[self.table[each][1]] for each in self.definitions[holder].members.get(key, ()))
        return any([parameter.type for parameter in each.parameters] == list(types) for each in found)

    def _accessor(self, holder: int, at: Node, name: str, field: int, result: Expr, *inputs: Expr) -> None:
        """A call of a generated method is a use of the field that it stands for."""
        if not self._declares(holder, method_key(name), inputs):
            parameters = [Parameter("value", each) for each in inputs]
            self.merge_overloads([self.implied_method(holder, at, method_key(name), result, parameters)], field)

    def complete_record(self, name: Node, record: int, components: list[int]) -> None:
        for field in components:
            self._accessor(record, name, self.definitions[field].name, field, self.definitions[field].type)
        parameters = self.definitions[record].parameters
        if not self._declares(record, CONSTRUCTOR, [each.type for each in parameters]):
            self.implied_method(record, name, CONSTRUCTOR, self.own_type(record), parameters)

    def _annotations(self, node: Node) -> set[str]:
        names = (each.child_by_field_name("name") for each in children(child_of_type(node, "modifiers")))
        return {self.text(each).removeprefix("lombok.") for each in names}

    def apply_lombok(self, node: Node, name: Node, class_: int) -> None:
        body, shared = node.child_by_field_name("body"), self._annotations(node)
        declarations = children(child_of_type(body, "enum_body_declarations") or body)
        builder = self._builder(name, class_) if "Builder" in shared else None
        for declaration in (each for each in declarations if each.type == "field_declaration"):
            own = self._annotations(declaration)
            for declarator in declaration.children_by_field_name("declarator"):
                word = self.text(declarator.child_by_field_name("name"))
                for reference in self.definitions[class_].members.get(word, ())[:1]:
                    field = self.table[reference][1]
                    static = self.definitions[field].flags & Flag.STATIC
                    self._accessors(name, class_, field, own if static else own | shared)
                    if builder is not None and not static:
                        self._accessor(builder, name, word, field, self.own_type(builder), self.definitions[field].type)

    def _accessors(self, at: Node, class_: int, field: int, marks: set[str]) -> None:
        word, type_ = self.definitions[field].name, self.definitions[field].type
        is_flag = type_ == self.form("boolean")
        word = word[2:] if is_flag and word.startswith("is") and word[2:3].isupper() else word[:1].upper() + word[1:]
        if marks & {"Getter", "Data", "Value"}:
            self._accessor(class_, at, f"is{word}" if is_flag else f"get{word}", field, type_)
        if marks & {"Setter", "Data"}:
            self._accessor(class_, at, f"set{word}", field, self.form("void"), type_)
        if "With" in marks:
            self._accessor(class_, at, f"with{word}", field, self.own_type(class_), type_)

    def _builder(self, at: Node, class_: int) -> int | None:
        name = f"{self.definitions[class_].name}Builder"
        if type_key(name) in self.definitions[class_].members or self._declares(class_, "builder()", ()):
            return None
        builder = self.define("class", at, at, flags=Flag.HIDDEN, parent=class_, called=name)
        self.add_member(class_, type_key(name), self.reference(builder))
        self.implied_method(builder, at, "build()", self.own_type(class_))
        self.implied_method(class_, at, "builder()", self.own_type(builder))
        self.implied_method(class_, at, "toBuilder()", self.own_type(builder))
        return builder
