"""PHP functions and closures: their parameters, doc comments and bodies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graphmind.languages.php.syntax.names import ARRAY
from graphmind.languages.php.syntax.phpdoc import Tag, tags
from graphmind.languages.php.syntax.statements import Statements
from graphmind.syntax.facts import NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import child_of_type, children


class Functions(Statements):
    def promote(self, parameter: Node, name: Node, value: Expr) -> None:
        """Make a constructor's parameter a property as well."""
        raise NotImplementedError

    def doc_comment(self, node: Node) -> Node | None:
        above = node.prev_sibling
        while above is not None and above.type == "comment":
            if self.source.startswith(b"/**", above.start_byte):
                return above
            above = above.prev_sibling if above.start_point[0] > node.start_point[0] - 4 else None
        return None

    def doc_tags(self, node: Node) -> list[Tag]:
        return tags(self.text(self.doc_comment(node)))

    def refined(self, declared: Expr, documented: Expr) -> Expr:
        if declared == self.scalar:
            return documented if self.op(documented) == Op.TYPE else declared  # A `class-string`.
        if declared and documented and declared != documented:
            return self.special("refined", declared, documented)
        return declared or documented

    @contextmanager
    def templated(self, owner: int, node: Node, found: list[Tag]) -> Iterator[None]:
        """Declare the `@template` parameters and type aliases of a class or function."""
        outer = dict(self.templates)
        for tag in found:
            if tag.name in ("template", "template-covariant", "template-contravariant", "type", "import-type"):
                reader = self.reader(tag.text)
                name = reader.take()
                if tag.name.endswith("type"):
                    reader.accept("=")
                    self.templates[name] = reader.read() if tag.name == "type" else UNKNOWN
                elif self.templates.get(name) == outer.get(name):
                    parameter = self.define(
                        TYPE_PARAMETER, node, node, flags=Flag.HIDDEN, parent=owner, called=name or "T"
                    )
                    self.definitions[parameter].type = reader.read() if reader.take() in ("of", "as") else UNKNOWN
                    self.definitions[owner].type_parameters.append(parameter)
                    self.templates[name] = self.instance(self.reference(parameter))
        yield
        self.templates.clear()
        self.templates.update(outer)

    @contextmanager
    def apart(self, owner: int) -> Iterator[Frame]:
        """Walk code that sees none of the variables around it."""
        outer, exited = self.scope, self.unreachable
        self.scope, self.unreachable = Scope(None, Frame()), False
        self.scope.owner = owner
        if self.class_ is not None:
            self.bind("$this", self.make(Op.SELF, self.class_))
        yield self.scope.frame
        self.scope, self.unreachable = outer, exited

    def function_body(self, node: Node, function: int) -> None:
        definition, found = self.definitions[function], self.doc_tags(node)
        with self.templated(function, node, found), self.apart(function) as frame:
            self.field(node, "attributes")
            definition.parameters = self._parameters(node, found)
            if self.class_ is not None and self.definitions[self.class_].bases and definition.name != "__construct":
                self._inherit_types(function)
            documented = [self.reader(tag.text).read() for tag in found if tag.name == "return"]
            definition.type = self.refined(self.field(node, "return_type"), documented[-1] if documented else UNKNOWN)
            self.field(node, "body")
            definition.value = self._result(frame)
        if self.op(definition.value) == Op.SELF:
            definition.type = definition.value  # It returns `$this`, whichever wider type it owns up to.

    def _inherit_types(self, method: int) -> None:
        for position, parameter in enumerate(self.definitions[method].parameters):
            if parameter.type in (UNKNOWN, self.builtin(ARRAY)) and not parameter.rest:
                value = self.special("inherited", self.reference(method), parameter.type, text=str(position))
                self.bind(f"${parameter.name}", value)

    def _result(self, frame: Frame) -> Expr:
        if frame.yields:
            return self.builtin("generator", self.union(frame.yields))
        return self.union(frame.returns) if frame.returns else UNKNOWN

    def _parameters(self, node: Node, found: list[Tag], expected: Expr = UNKNOWN) -> list[Parameter]:
        pairs = (self.reader(tag.text).typed_variable() for tag in found if tag.name == "param")
        documented = {name: value for value, name in pairs}
        parameters = []
        for position, written in enumerate(children(child_of_type(node, "formal_parameters"))):
            name = written.child_by_field_name("name")
            if name is None:
                continue
            name = name.children[-1] if name.type == "by_ref" else name
            self.field(written, "attributes")
            self.field(written, "default_value")
            text, rest = self.text(name), written.type == "variadic_parameter"
            given = self.make(Op.INPUT, expected, position) if expected else documented.get(text, UNKNOWN)
            declared = self.field(written, "type")
            if written.type == "property_promotion_parameter":
                given = self.documented_type(written) or given
                self.promote(written, name, self.refined(declared, given))
            value = declared or given if expected else self.refined(declared, given)
            parameters.append(Parameter(text[1:], value, child_of_type(written, "=") is not None, rest))
            self.bind(text, self.builtin(ARRAY, value) if rest else value if value != NULL else UNKNOWN)
        return parameters

    def documented_type(self, node: Node) -> Expr:
        found = [self.reader(tag.text).typed_variable()[0] for tag in self.doc_tags(node) if tag.name == "var"]
        return found[-1] if found else UNKNOWN

    def on_anonymous_function(self, node: Node) -> Expr:
        expected, self.expected = self.expected, UNKNOWN
        outer, arrow = self.scope, node.type == "arrow_function"
        captured = children(child_of_type(node, "anonymous_function_use_clause"))
        copies = [UNKNOWN if each.type == "by_ref" else self.visit(each) for each in captured]
        mark = self.begin_branch()
        with self.apart(outer.owner) as frame:
            if arrow:
                self.scope.variables.update(outer.variables)
            for each, copy in zip(captured, copies, strict=True):
                name = self.text(each).lstrip("& ")
                if each.type == "by_ref":
                    self.scope.variables[name] = outer.variables.get(name) or self.declare(name, scope=outer)
                else:
                    self.bind(name, copy)
            inputs = tuple([each.type for each in self._parameters(node, [], expected)])
            declared, value = self.field(node, "return_type"), self.field(node, "body")
            result = declared or (value if arrow and not frame.yields else self._result(frame))
        # What it assigns through a reference may or may not have happened afterwards.
        changes = self.changes_since(mark)
        self.end_branch(mark)
        self.join([changes, {}])
        return self.make(Op.SIGNATURE, inputs, result)

    on_arrow_function = on_anonymous_function

    def on_property_hook(self, node: Node) -> Expr:
        with self.apart(self.scope.owner):
            self._parameters(node, [])
            return self.field(node, "body")
