"""Namespaces, classes and their members."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.nominal.syntax.calls import Calls
from graphmind.languages.nominal.syntax.keys import ARRAY, homes_key, qualified, type_key
from graphmind.syntax.facts import TYPE_PARAMETER, Expr, Facts, Flag, Op, Outline, Parameter, Uses
from graphmind.syntax.scopes import Frame


class Declarations(Calls):
    @cached_property
    def _namespaces(self) -> dict[int, str]:
        """The namespace of each definition, by id."""
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        # The file is not the class that it is named after.
        outlines[0].name = outlines[0].label = outlines[0].qualified_name = self.path.rpartition("/")[2]
        for outline in outlines[1:]:
            outline.qualified_name = qualified(self._namespaces.get(outline.id, ""), outline.label)
        return facts, uses, outlines

    def finish(self) -> None:
        for definition in self.definitions[1:]:
            outer = self._namespaces.get(self.definitions[definition.parent].id, "")
            self._namespaces.setdefault(definition.id, definition.name if definition.kind == "namespace" else outer)

    def namespace(self, name: str, node: Node) -> int:
        """Define what holds the imports of a stretch of the file. Its types are found by key, not through it."""
        namespace = self.define("namespace", node, node, flags=Flag.HIDDEN, called=name or ".", label="")
        self.definitions[namespace].name = name
        return namespace

    def declare_type(self, class_: int, key: str) -> None:
        holder = self.scope.holder
        if holder is not None and self.definitions[holder].kind == "namespace":
            self.publish_in(self.definitions[holder].name, key, class_)
        else:
            self.declare_name(key, self.reference(class_))

    def publish_in(self, namespace: str, key: str, definition: int) -> None:
        self.publish(qualified(namespace, key), self.reference(definition))
        self.publish(homes_key(key), self.make(Op.IMPORT, namespace))

    def declare_type_parameters(self, names: Sequence[Node], owner: int) -> list[int]:
        """Make them visible in the current scope. Their bounds are the caller's to fill in."""
        declared = []
        for name in names:
            parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN, parent=owner)
            self.definitions[parameter].type = self.builtin("Object")
            self.bind(type_key(self.text(name)), self.reference(parameter), named=True)
            declared.append(parameter)
        self.definitions[owner].type_parameters = declared
        return declared

    def own_type(self, class_: int) -> Expr:
        parameters = [self.instance(self.reference(each)) for each in self.definitions[class_].type_parameters]
        return self.instance(self.reference(class_), parameters)

    def implied_method(
        self, holder: int, at: Node, key: str, result: Expr, parameters: Sequence[Parameter] = ()
    ) -> int:
        """Define a member that the compiler writes."""
        kind = "method" if key.endswith("()") else "constructor"
        method = self.define(kind, at, at, flags=Flag.HIDDEN, parent=holder, called=key.removesuffix("()"))
        self.definitions[method].type = result
        self.definitions[method].parameters = list(parameters)
        self.add_member(holder, key, self.reference(method))
        return method

    def open_body(self, parameters: Sequence[Parameter], expected: Expr) -> None:
        """Open the scope of a function's body. Close it with `pop`."""
        self.push(Frame(expected))
        for parameter in parameters:
            self.local(parameter.name, self.form(ARRAY, parameter.type) if parameter.rest else parameter.type)
