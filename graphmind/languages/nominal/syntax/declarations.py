"""Defines namespaces, types, type parameters and compiler-generated members in Java and C#.

To publish a definition is to store it under a key by which other files can find it. A hidden definition is known to the
resolver, but is not a node of the graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.nominal.syntax.calls import CallWalker
from graphmind.languages.nominal.syntax.keys import ARRAY, declaring_namespaces_key, qualified, type_key
from graphmind.syntax.facts import TYPE_PARAMETER, Expr, Facts, Flag, Op, Outline, Parameter, Uses
from graphmind.syntax.scopes import Frame


class DeclarationWalker(CallWalker):
    @cached_property
    def _namespaces(self) -> dict[int, str]:
        """Maps the id of each definition to the name of its namespace."""
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        # The file's node is named `Cart.java` and not `Cart`, so that it cannot be mistaken for the class.
        outlines[0].name = outlines[0].label = outlines[0].qualified_name = self.path.rpartition("/")[2]
        for outline in outlines[1:]:
            outline.qualified_name = qualified(self._namespaces.get(outline.id, ""), outline.label)
        return facts, uses, outlines

    def finish(self) -> None:
        for definition in self.definitions[1:]:
            outer = self._namespaces.get(self.definitions[definition.parent].id, "")
            self._namespaces.setdefault(definition.id, definition.name if definition.kind == "namespace" else outer)

    def define_namespace(self, name: str, node: Node) -> int:
        """Defines the hidden scope that holds the imports of a package or namespace declaration.

        The types in the namespace are not added as members of this scope. They are published under qualified keys
        instead.
        """
        namespace = self.define("namespace", node, node, flags=Flag.HIDDEN, name_text=name or ".", label="")
        self.definitions[namespace].name = name
        return namespace

    def declare_type(self, class_: int, key: str) -> None:
        """Makes a top-level type visible to every file, or a nested or local type visible in the current scope."""
        container = self.scope.container
        if container is not None and self.definitions[container].kind == "namespace":
            self.publish_in(self.definitions[container].name, key, class_)
        else:
            self.declare_name(key, self.reference(class_))

    def publish_in(self, namespace: str, key: str, definition: int) -> None:
        """Publishes a definition under its qualified key, and records that its namespace declares the key."""
        self.publish(qualified(namespace, key), self.reference(definition))
        self.publish(declaring_namespaces_key(key), self.make(Op.IMPORT, namespace))

    def declare_type_parameters(self, names: Sequence[Node], owner: int) -> list[int]:
        """Defines type parameters in the current scope. Each has the bound `Object`, which the caller may replace."""
        declared = []
        for name in names:
            parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN, parent=owner)
            self.definitions[parameter].type = self.builtin("Object")
            self.bind(type_key(self.text(name)), self.reference(parameter), is_definition=True)
            declared.append(parameter)
        self.definitions[owner].type_parameters = declared
        return declared

    def own_type(self, class_: int) -> Expr:
        """Returns the type of `this` in a class: the class, applied to its own type parameters."""
        parameters = self.definitions[class_].type_parameters
        arguments = [self.instance(self.reference(parameter)) for parameter in parameters]
        return self.instance(self.reference(class_), arguments)

    def define_implicit_method(
        self, container: int, position_node: Node, key: str, result: Expr, parameters: Sequence[Parameter] = ()
    ) -> int:
        """Defines a hidden method or constructor that the compiler generates, located at `position_node`."""
        kind = "method" if key.endswith("()") else "constructor"
        method = self.define(
            kind, position_node, position_node, flags=Flag.HIDDEN, parent=container, name_text=key.removesuffix("()")
        )
        self.definitions[method].type = result
        self.definitions[method].parameters = list(parameters)
        self.add_member(container, key, self.reference(method))
        return method

    def open_body(self, parameters: Sequence[Parameter], expected: Expr) -> None:
        """Opens the scope of a function's body and declares its parameters. The caller closes it with `pop`."""
        self.push(Frame(expected))
        for parameter in parameters:
            self.declare_local(
                parameter.name, self.structural_type(ARRAY, parameter.type) if parameter.rest else parameter.type
            )
