"""Walks PHP's functions and closures: their parameters, doc comments and bodies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graphmind.languages.php.syntax.names import ARRAY
from graphmind.languages.php.syntax.phpdoc import Tag, parse_tags
from graphmind.languages.php.syntax.statements import StatementWalker
from graphmind.syntax.facts import NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import child_of_type, children

# Ordinary comments may lie between a doc comment and its declaration, if they start within this many lines of the
# declaration.
_MAX_LINES_AFTER_DOC = 4


class FunctionWalker(StatementWalker):
    def promote_parameter(self, parameter: Node, name: Node, value: Expr) -> None:
        """Declares a promoted constructor parameter as a property of the class."""
        raise NotImplementedError

    def doc_comment(self, node: Node) -> Node | None:
        """Returns the `/** */` comment above a declaration, if it has one."""
        above = node.prev_sibling
        while above is not None and above.type == "comment":
            if self.source.startswith(b"/**", above.start_byte):
                return above
            above = above.prev_sibling if above.start_point[0] > node.start_point[0] - _MAX_LINES_AFTER_DOC else None
        return None

    def doc_tags(self, node: Node) -> list[Tag]:
        return parse_tags(self.text(self.doc_comment(node)))

    def refine_type(self, declared: Expr, documented: Expr) -> Expr:
        """Combines a type declaration with the PHPDoc type, which may be more specific."""
        if declared == self.scalar:
            # The only PHPDoc type that makes a scalar more specific is `class-string<T>`.
            return documented if self.op(documented) == Op.TYPE else declared
        if declared and documented and declared != documented:
            return self.special("refined_type", declared, documented)
        return declared or documented

    @contextmanager
    def with_templates(self, owner: int, node: Node, doc_tags: list[Tag]) -> Iterator[None]:
        """Declares the `@template` parameters and type aliases of a class or function, until the `with` block ends."""
        outer = dict(self.templates)
        for tag in doc_tags:
            if tag.name in ("template", "template-covariant", "template-contravariant", "type", "import-type"):
                reader = self.type_reader(tag.text)
                name = reader.take()
                if tag.name.endswith("type"):
                    reader.accept("=")
                    self.templates[name] = reader.read() if tag.name == "type" else UNKNOWN
                elif self.templates.get(name) == outer.get(name):
                    parameter = self.define(
                        TYPE_PARAMETER, node, node, flags=Flag.HIDDEN, parent=owner, name_text=name or "T"
                    )
                    self.definitions[parameter].type = reader.read() if reader.take() in ("of", "as") else UNKNOWN
                    self.definitions[owner].type_parameters.append(parameter)
                    self.templates[name] = self.instance(self.reference(parameter))
        yield
        self.templates.clear()
        self.templates.update(outer)

    @contextmanager
    def in_new_scope(self, owner: int) -> Iterator[Frame]:
        """Opens a scope that sees none of the variables around it, as every function body in PHP does."""
        outer, was_unreachable = self.scope, self.unreachable
        self.scope, self.unreachable = Scope(None, Frame()), False
        self.scope.owner = owner
        if self.class_ is not None:
            self.bind("$this", self.make(Op.SELF, self.class_))
        yield self.scope.frame
        self.scope, self.unreachable = outer, was_unreachable

    def walk_function(self, node: Node, function: int) -> None:
        """Walks a function or a method, and records its parameters and its result."""
        definition, doc_tags = self.definitions[function], self.doc_tags(node)
        with self.with_templates(function, node, doc_tags), self.in_new_scope(function) as frame:
            self.visit_field(node, "attributes")
            definition.parameters = self._bind_parameters(node, doc_tags)
            if self.class_ is not None and self.definitions[self.class_].bases and definition.name != "__construct":
                self._inherit_parameter_types(function)
            documented = [self.type_reader(tag.text).read() for tag in doc_tags if tag.name == "return"]
            definition.type = self.refine_type(
                self.visit_field(node, "return_type"), documented[-1] if documented else UNKNOWN
            )
            self.visit_field(node, "body")
            definition.value = self._inferred_result(frame)
        if self.op(definition.value) == Op.SELF:
            definition.type = definition.value  # Returning `$this` is more precise than the declared type.

    def _inherit_parameter_types(self, method: int) -> None:
        """Gives a parameter its type from the overridden method, if its own type is missing or is just `array`."""
        for position, parameter in enumerate(self.definitions[method].parameters):
            if parameter.type in (UNKNOWN, self.builtin(ARRAY)) and not parameter.rest:
                value = self.special(
                    "inherited_parameter_type", self.reference(method), parameter.type, text=str(position)
                )
                self.bind(f"${parameter.name}", value)

    def _inferred_result(self, frame: Frame) -> Expr:
        """Returns the result of a function whose body has been walked. The result is a generator if the body yields."""
        if frame.yields:
            return self.builtin("generator", self.union(frame.yields))
        return self.union(frame.returns) if frame.returns else UNKNOWN

    def _bind_parameters(self, node: Node, doc_tags: list[Tag], expected: Expr = UNKNOWN) -> list[Parameter]:
        """Declares a function's parameters and returns them.

        For a closure, `expected` is the callable type that the enclosing call expects, which supplies parameter types.
        """
        typed_names = (self.type_reader(tag.text).typed_variable() for tag in doc_tags if tag.name == "param")
        documented = {name: value for value, name in typed_names}
        parameters = []
        for position, parameter_node in enumerate(children(child_of_type(node, "formal_parameters"))):
            name = parameter_node.child_by_field_name("name")
            if name is None:
                continue
            name = name.children[-1] if name.type == "by_ref" else name
            self.visit_field(parameter_node, "attributes")
            self.visit_field(parameter_node, "default_value")
            text, rest = self.text(name), parameter_node.type == "variadic_parameter"
            inferred = self.make(Op.INPUT, expected, position) if expected else documented.get(text, UNKNOWN)
            declared = self.visit_field(parameter_node, "type")
            if parameter_node.type == "property_promotion_parameter":
                inferred = self.documented_type(parameter_node) or inferred
                self.promote_parameter(parameter_node, name, self.refine_type(declared, inferred))
            value = (declared or inferred) if expected else self.refine_type(declared, inferred)
            parameters.append(Parameter(text[1:], value, child_of_type(parameter_node, "=") is not None, rest))
            if rest:
                self.bind(text, self.builtin(ARRAY, value))
            else:
                self.bind(text, UNKNOWN if value == NULL else value)
        return parameters

    def documented_type(self, node: Node) -> Expr:
        """Returns the type in the `@var` tag above a declaration."""
        types = [self.type_reader(tag.text).typed_variable()[0] for tag in self.doc_tags(node) if tag.name == "var"]
        return types[-1] if types else UNKNOWN

    def on_anonymous_function(self, node: Node) -> Expr:
        expected, self.expected_closure_type = self.expected_closure_type, UNKNOWN
        outer, is_arrow = self.scope, node.type == "arrow_function"
        captures = children(child_of_type(node, "anonymous_function_use_clause"))
        captured_values = [UNKNOWN if capture.type == "by_ref" else self.visit(capture) for capture in captures]
        mark = self.begin_branch()
        with self.in_new_scope(outer.owner) as frame:
            if is_arrow:
                self.scope.variables.update(outer.variables)
            for capture, captured_value in zip(captures, captured_values, strict=True):
                name = self.text(capture).lstrip("& ")
                if capture.type == "by_ref":
                    self.scope.variables[name] = outer.variables.get(name) or self.declare(name, scope=outer)
                else:
                    self.bind(name, captured_value)
            inputs = tuple([parameter.type for parameter in self._bind_parameters(node, [], expected)])
            declared, value = self.visit_field(node, "return_type"), self.visit_field(node, "body")
            result = declared or (value if is_arrow and not frame.yields else self._inferred_result(frame))
        # The closure may never run. So a variable that is captured by reference may afterwards hold either its old
        # value or the value that the closure assigns.
        changes = self.changes_since(mark)
        self.end_branch(mark)
        self.join([changes, {}])
        return self.make(Op.SIGNATURE, inputs, result)

    on_arrow_function = on_anonymous_function

    def on_property_hook(self, node: Node) -> Expr:
        with self.in_new_scope(self.scope.owner):
            self._bind_parameters(node, [])
            return self.visit_field(node, "body")
