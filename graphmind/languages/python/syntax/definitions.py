"""Python classes and functions."""

from __future__ import annotations

import re
import textwrap
from functools import cached_property, partial

from tree_sitter import Node

from graphmind.languages.python.syntax.assignments import FIXTURE
from graphmind.languages.python.syntax.statements import Statements
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import MAX_DOC

_FIXTURE_NAME = re.compile(r"""\bname\s*=\s*["'](\w+)""")
_AUTOUSE = re.compile(r"\bautouse\s*=\s*True")
_FUNCTION_KINDS = frozenset({"function", "method", "property"})
_REST_KINDS = {"list_splat_pattern": ParameterKind.REST, "dictionary_splat_pattern": ParameterKind.KEYWORD_REST}
_IMPLICIT_CLASS_METHODS = {"__new__", "__init_subclass__", "__class_getitem__"}
# Each further overload would list all those before it again, so past this many they are listed once, at the end.
_MAX_LISTED_OVERLOADS = 16


class Definitions(Statements):
    folder_modules = ("__init__",)
    imports_run = True

    @cached_property
    def _overloads(self) -> dict[tuple[int, str], list[int]]:
        """Signatures that still wait for their implementation."""
        return {}

    @cached_property
    def _long_groups(self) -> dict[int, tuple[Expr, list[int]]]:
        """By its first signature, each long run of overloads and the expression that will list them all."""
        return {}

    def on_module(self, node: Node) -> Expr:
        self.outlines[0].doc = self._docstring(node)
        self.visit_all(node.named_children)
        if b"__all__" in self.source:
            self._mark_exported(node)
        return UNKNOWN

    def _mark_exported(self, module: Node) -> None:
        """Flags the definitions that the module lists in `__all__`."""
        names: set[str] = set()
        for statement in module.named_children:
            listed = statement.child_by_field_name("right")
            if listed is not None and self.text(statement.child_by_field_name("left")) == "__all__":
                names.update(self.text(child_of_type(item, "string_content")) for item in listed.named_children)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.parent == 0 and definition.name in names:
                outline.flags = outline.flags & ~NodeFlag.PRIVATE | NodeFlag.EXPORTED

    def describe(self, definition: int, name: Node, extent: Node) -> None:
        outline = self.outlines[definition]
        is_underscored = outline.name.startswith("_") and not outline.name.endswith("__")
        if is_underscored or self.definitions[self.definitions[definition].parent].kind in _FUNCTION_KINDS:
            outline.flags = NodeFlag.PRIVATE

    def finish(self) -> None:
        self.add_spare_members()
        for signatures in self._overloads.values():
            self.merge_overloads(signatures, signatures[0])
        for group, functions in self._long_groups.values():
            self.fill(group, self.make(Op.MERGED, tuple(map(self.reference, functions))))

    def _docstring(self, body: Node | None) -> str:
        first = body.named_child(0) if body is not None and body.named_child_count else None
        while first is not None and first.is_extra:
            first = first.next_named_sibling
        if first is None or first.type != "string":
            return ""
        head, _, rest = self.text(child_of_type(first, "string_content"))[: 2 * MAX_DOC].partition("\n")
        return (f"{head}\n{textwrap.dedent(rest)}" if rest else head).strip()[:MAX_DOC]

    def on_decorated_definition(self, node: Node) -> Expr:
        definition = node.children[-1]
        decorators = [each.named_children[0] for each in node.children[:-1] if each.type == "decorator"]
        if definition.type == "class_definition":
            return self.on_class_definition(definition, node, decorators)
        if definition.type == "function_definition":
            return self.on_function_definition(definition, node, decorators)
        return self.last_value(node)

    def _decorate(self, definition: int, decorators: list[Node] | None) -> None:
        if decorators:
            self.add_decorators(definition, decorators)
            for decorator in decorators:
                self.named(decorator, "calls")

    def on_class_definition(self, node: Node, extent: Node | None = None, decorators: list[Node] | None = None) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return UNKNOWN
        class_ = self.define("class", name, extent or node, signature=self._header(node), doc=self._docstring(body))
        self.push().owner = class_
        self._decorate(class_, decorators)
        self.type_parameters(node.child_by_field_name("type_parameters"), class_)
        for base in children(node.child_by_field_name("superclasses")):
            if base.type != "keyword_argument":
                self.definitions[class_].bases.append(self.annotation(base, "extends"))
                if base.type in ("call", "list_splat"):
                    self.outlines[class_].flags |= NodeFlag.HAS_COMPUTED_BASE
                if self.last_name(base).endswith(("Enum", "Flag", "Choices")):
                    self.enums.add(class_)
            elif (value := self.visit(base)) and self.text(base.children[0]) == "metaclass":
                self.add_member(class_, "__class__", self.instance(value))
                if self.last_name(base.children[-1]) != "ABCMeta":
                    self.outlines[class_].flags |= NodeFlag.HAS_METACLASS
        scope = self.enter(class_)
        scope.lookup_scope, scope.receiver = 0, self.make(Op.SELF, class_)
        self.visit(body)
        self.pop()
        self.pop()
        self.rebind(self.text(name), self.reference(class_))
        return UNKNOWN

    def _header(self, node: Node) -> str:
        return self.header(node, child_of_type(node, ":"))

    def on_function_definition(
        self, node: Node, extent: Node | None = None, decorators: list[Node] | None = None
    ) -> Expr:
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name_node is None:
            return UNKNOWN
        name, holder = self.text(name_node), self.scope.holder
        marks = set(map(self.last_name, decorators or ()))
        kind, flags, receiver = self._role(name, marks) if holder else ("function", 0, UNKNOWN)
        # The class's name is made part of such a name, so no subclass overrides it.
        flags |= Flag.PRIVATE if holder and name.startswith("__") and not name.endswith("__") else 0
        flags |= FIXTURE if "fixture" in marks else 0
        signature, doc = self._header(node), self._docstring(body)
        function = self.define(kind, name_node, extent or node, signature=signature, doc=doc, flags=flags)
        if "abstractmethod" in marks:
            self.outlines[function].flags |= NodeFlag.ABSTRACT
        if "setter" in marks:
            self.outlines[function].flags |= NodeFlag.SETTER
        if flags & FIXTURE:
            is_autouse = _AUTOUSE.search(" ".join(map(self.text, decorators or ())))
            self.outlines[function].flags |= NodeFlag.FIXTURE | (NodeFlag.TEST_HOOK if is_autouse else 0)

        self.push().owner = function
        self._decorate(function, decorators)
        self.type_parameters(node.child_by_field_name("type_parameters"), function)
        injected = bool(flags & FIXTURE) or (name.startswith("test") and "test" in self.path)
        given = self._parametrised(decorators) if injected else None
        inputs = self._parameters(node, function, receiver, holder, given)
        if written := node.child_by_field_name("return_type"):
            self._declare_result(function, written)
        self.defer(partial(self._body, node, function, inputs, marks))
        self.pop()

        if flags & FIXTURE and (renamed := _FIXTURE_NAME.search(" ".join(map(self.text, decorators or ())))):
            self.add_member(holder or 0, f"fixture {renamed[1]}", self.reference(function))
        if not marks & {"setter", "deleter"} and not (name == "_" and "register" in marks):
            self._bind_function(function, overload="overload" in marks)
        return UNKNOWN

    def _declare_result(self, function: int, written: Node) -> None:
        self.annotated = True
        result = self.annotation(written)
        if "TypeGuard[" in self.text(written) or "TypeIs[" in self.text(written):
            self.add_member(function, "guards", result)
            result = self.builtin("bool")
        self.definitions[function].type = result

    def _role(self, name: str, marks: set[str]) -> tuple[str, int, Expr]:
        """A class member's kind and flags, and the value of its first parameter."""
        receiver = self.scope.receiver
        if "staticmethod" in marks:
            return "method", Flag.STATIC, UNKNOWN
        computed = marks and any(mark.lower().endswith(("property", "_attr", "reify")) for mark in marks)
        kind = "property" if computed else "method"
        if "classmethod" in marks or "classproperty" in marks or name in _IMPLICIT_CLASS_METHODS:
            return kind, 0, self.make(Op.TYPE, receiver)
        return kind, Flag.RECEIVER, receiver

    def _bind_function(self, function: int, *, overload: bool) -> None:
        definition = self.definitions[function]
        if not overload and not self._overloads:
            self.rebind(definition.name, self.reference(function))
            return
        signatures = self._overloads.setdefault((definition.parent, definition.name), [])
        if overload:
            definition.flags |= Flag.OVERLOAD
        if not signatures:
            group = self.reference(function)
        elif len(signatures) < _MAX_LISTED_OVERLOADS:
            group = self.make(Op.MERGED, tuple(map(self.reference, (*signatures, function))))
        else:
            if signatures[0] not in self._long_groups:
                self._long_groups[signatures[0]] = self.placeholder(), signatures
            group = self._long_groups[signatures[0]][0]
        self.rebind(definition.name, group)
        signatures.append(function)
        if not overload:
            self.merge_overloads(signatures, function)
            del self._overloads[definition.parent, definition.name]

    def _parametrised(self, decorators: list[Node] | None) -> set[str]:
        """The words with which decorators may name the parameters that they supply, which are then no fixtures."""
        if not decorators:
            return set()
        calls = [each for each in decorators if self.last_name(each) in ("parametrize", "given")]
        return {word for each in calls for word in re.findall(r"\w+", self.text(each)[:300])}

    def _parameters(
        self, node: Node, function: int, receiver: Expr, holder: int | None, given: set[str] | None
    ) -> list[tuple[str, Expr, Expr]]:
        """Record the parameters, and return each one's name, declared type and first value."""
        inputs: list[tuple[str, Expr, Expr]] = []
        stored: list[str] = []
        kind = ParameterKind.POSITIONAL  # It becomes keyword-only after a star.
        for parameter in children(node.child_by_field_name("parameters")):
            name, declared, default = parameter, UNKNOWN, None
            if parameter.type not in ("identifier", "list_splat_pattern", "dictionary_splat_pattern"):
                if not parameter.named_child_count:
                    if parameter.type == "keyword_separator":
                        kind = ParameterKind.KEYWORD_ONLY
                    continue
                name, default = parameter.named_children[0], parameter.child_by_field_name("value")
                declared = self.annotation(parameter.child_by_field_name("type"))
            text, value = self.text(name).lstrip("* "), self.visit(default)
            if receiver and not inputs and name.type == "identifier":
                inputs.append((text, UNKNOWN, receiver))
                stored.append(ParameterKind.RECEIVER + text)
                if declared:
                    self.add_member(function, "self", declared)
                continue
            rest_kind = _REST_KINDS.get(name.type)
            rest = rest_kind is not None
            stored.append(format_parameter(text, rest_kind or kind, optional=default is not None))
            self.definitions[function].parameters.append(Parameter(text, declared, default is not None, rest))
            if rest_kind == ParameterKind.REST:
                kind = ParameterKind.KEYWORD_ONLY
                declared = self.builtin("tuple", declared)
            elif rest:
                declared = self.builtin("dict", self.builtin("str"), declared)
            if given is not None and default is None and not rest and text not in given:
                fixture = self.special("fixture", self.reference(holder or 0), self.reference(function), text=text)
                value = self.special("provided", self.use("references", fixture, name))
            else:
                # A default is only one of the things that a caller may pass.
                value = self.union((UNKNOWN, value))
            inputs.append((text, declared, value))
        self.outlines[function].parameters = " ".join(stored)
        return inputs

    def _body(self, node: Node, function: int, inputs: list[tuple[str, Expr, Expr]], marks: set[str]) -> None:
        frame = Frame(self.definitions[function].type)
        self.push(frame)
        for name, declared, value in inputs:
            self.bind(name, declared or value).declared = declared
        self.field(node, "body")

        definition = self.definitions[function]
        definition.value = self.union(frame.returns) if frame.returns else UNKNOWN
        if frame.yields:
            definition.value = self.builtin("Generator", self.union(frame.yields))
        result = definition.type or definition.value
        if marks & {"contextmanager", "asynccontextmanager"}:
            result = self.builtin("ContextManager", self.make(Op.ELEMENT, result))
        elif definition.flags & FIXTURE:
            result = self.make(Op.ELEMENT, result) if frame.yields else result
        elif node.children[0].type == "async" and not frame.yields:
            result = self.builtin("Awaitable", result)
        if definition.type:
            definition.type, definition.value = result, UNKNOWN
        else:
            definition.value = result
