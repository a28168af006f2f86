"""Defines the Java members that are not written in the source, because a record or Lombok generates them.

A generated member takes its line and column from `position_node`, which is the name of its class.
"""

from __future__ import annotations

from collections.abc import Sequence

from tree_sitter import Node

from graphmind.languages.java.syntax.statements import StatementWalker
from graphmind.languages.nominal.syntax.keys import CONSTRUCTOR, method_key, type_key
from graphmind.syntax.facts import Expr, Flag, Parameter
from graphmind.syntax.visitor import child_of_type, children


class GeneratedMemberWalker(StatementWalker):
    def _declares(self, class_: int, key: str, types: Sequence[Expr]) -> bool:
        """Returns whether a class already has a member with this key and these parameter types."""
        for reference in self.definitions[class_].members.get(key, ()):
            member = self.definitions[self.table[reference][1]]
            if [parameter.type for parameter in member.parameters] == list(types):
                return True
        return False

    def _define_accessor(
        self, class_: int, position_node: Node, name: str, field: int, result: Expr, *parameter_types: Expr
    ) -> None:
        """Defines a getter or setter, unless the source declares it. Calling the accessor counts as using the field."""
        if not self._declares(class_, method_key(name), parameter_types):
            parameters = [Parameter("value", type_) for type_ in parameter_types]
            self.merge_overloads(
                [self.define_implicit_method(class_, position_node, method_key(name), result, parameters)], field
            )

    def complete_record(self, name: Node, record: int, components: list[int]) -> None:
        """Defines a record's accessors and its canonical constructor, where the source leaves them out."""
        for field in components:
            self._define_accessor(record, name, self.definitions[field].name, field, self.definitions[field].type)
        parameters = self.definitions[record].parameters
        if not self._declares(record, CONSTRUCTOR, [parameter.type for parameter in parameters]):
            self.define_implicit_method(record, name, CONSTRUCTOR, self.own_type(record), parameters)

    def _annotation_names(self, node: Node) -> set[str]:
        names = (child.child_by_field_name("name") for child in children(child_of_type(node, "modifiers")))
        return {self.text(name).removeprefix("lombok.") for name in names}

    def apply_lombok(self, node: Node, name: Node, class_: int) -> None:
        """Defines the members that the Lombok annotations on a class and on its fields generate."""
        body, class_annotations = node.child_by_field_name("body"), self._annotation_names(node)
        declarations = children(child_of_type(body, "enum_body_declarations") or body)
        builder = self._define_builder(name, class_) if "Builder" in class_annotations else None
        for declaration in (child for child in declarations if child.type == "field_declaration"):
            field_annotations = self._annotation_names(declaration)
            for declarator in declaration.children_by_field_name("declarator"):
                field_name = self.text(declarator.child_by_field_name("name"))
                for reference in self.definitions[class_].members.get(field_name, ())[:1]:
                    field = self.table[reference][1]
                    is_static = self.definitions[field].flags & Flag.STATIC
                    annotations = field_annotations if is_static else field_annotations | class_annotations
                    self._define_lombok_accessors(name, class_, field, annotations)
                    if builder is not None and not is_static:
                        self._define_accessor(
                            builder, name, field_name, field, self.own_type(builder), self.definitions[field].type
                        )

    def _define_lombok_accessors(self, position_node: Node, class_: int, field: int, annotations: set[str]) -> None:
        name, type_ = self.definitions[field].name, self.definitions[field].type
        is_boolean = type_ == self.structural_type("boolean")
        # The accessors of a boolean field `isOpen` are `isOpen` and `setOpen`.
        has_is_prefix = is_boolean and name.startswith("is") and name[2:3].isupper()
        name = name[2:] if has_is_prefix else name[:1].upper() + name[1:]
        if annotations & {"Getter", "Data", "Value"}:
            self._define_accessor(class_, position_node, f"is{name}" if is_boolean else f"get{name}", field, type_)
        if annotations & {"Setter", "Data"}:
            self._define_accessor(class_, position_node, f"set{name}", field, self.structural_type("void"), type_)
        if "With" in annotations:
            self._define_accessor(class_, position_node, f"with{name}", field, self.own_type(class_), type_)

    def _define_builder(self, position_node: Node, class_: int) -> int | None:
        """Defines and returns the class that `@Builder` generates. Returns None if the source has its own builder."""
        name = f"{self.definitions[class_].name}Builder"
        if type_key(name) in self.definitions[class_].members or self._declares(class_, "builder()", ()):
            return None
        builder = self.define("class", position_node, position_node, flags=Flag.HIDDEN, parent=class_, name_text=name)
        self.add_member(class_, type_key(name), self.reference(builder))
        self.define_implicit_method(builder, position_node, "build()", self.own_type(class_))
        self.define_implicit_method(class_, position_node, "builder()", self.own_type(builder))
        self.define_implicit_method(class_, position_node, "toBuilder()", self.own_type(builder))
        return builder
