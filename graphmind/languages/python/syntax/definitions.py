"""Walks Python's modules, class definitions and function definitions."""

from __future__ import annotations

import re
import textwrap
from functools import cached_property, partial

from tree_sitter import Node

from graphmind.languages.python.syntax.assignments import FIXTURE
from graphmind.languages.python.syntax.statements import StatementWalker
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
# Each overload of a function stores a list of the earlier overloads, which takes quadratic space. So the overloads
# beyond this number share one list, which is filled in at the end of the file.
_MAX_LISTED_OVERLOADS = 16


class DefinitionWalker(StatementWalker):
    folder_modules = ("__init__",)
    imports_execute_code = True

    @cached_property
    def _overloads(self) -> dict[tuple[int, str], list[int]]:
        """Maps a parent definition and a function name to the `@overload` signatures that await an implementation."""
        return {}

    @cached_property
    def _long_overload_lists(self) -> dict[int, tuple[Expr, list[int]]]:
        """Tracks the functions that have more than `_MAX_LISTED_OVERLOADS` overloads.

        Each key is a function's first signature. Its value is a placeholder expression and the list of all the
        signatures. `finish` fills the placeholder with the merged signatures.
        """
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
            value = statement.child_by_field_name("right")
            if value is not None and self.text(statement.child_by_field_name("left")) == "__all__":
                names.update(self.text(child_of_type(item, "string_content")) for item in value.named_children)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.parent == 0 and definition.name in names:
                outline.flags = outline.flags & ~NodeFlag.PRIVATE | NodeFlag.EXPORTED

    def complete_outline(self, definition: int, name: Node, extent: Node) -> None:
        outline = self.outlines[definition]
        is_underscored = outline.name.startswith("_") and not outline.name.endswith("__")
        if is_underscored or self.definitions[self.definitions[definition].parent].kind in _FUNCTION_KINDS:
            outline.flags = NodeFlag.PRIVATE

    def finish(self) -> None:
        self.add_other_platform_members()
        for signatures in self._overloads.values():
            self.merge_overloads(signatures, signatures[0])
        for group, functions in self._long_overload_lists.values():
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
        decorators = [child.named_children[0] for child in node.children[:-1] if child.type == "decorator"]
        if definition.type == "class_definition":
            return self.on_class_definition(definition, node, decorators)
        if definition.type == "function_definition":
            return self.on_function_definition(definition, node, decorators)
        return self.last_value(node)

    def _walk_decorators(self, definition: int, decorators: list[Node] | None) -> None:
        if decorators:
            self.add_decorators(definition, decorators)
            for decorator in decorators:
                self.visit_use(decorator, "calls")

    def on_class_definition(self, node: Node, extent: Node | None = None, decorators: list[Node] | None = None) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return UNKNOWN
        class_ = self.define(
            "class", name, extent or node, signature=self._signature_text(node), doc=self._docstring(body)
        )
        self.push().owner = class_
        self._walk_decorators(class_, decorators)
        self.declare_type_parameters(node.child_by_field_name("type_parameters"), class_)
        for base in children(node.child_by_field_name("superclasses")):
            if base.type != "keyword_argument":
                self.definitions[class_].bases.append(self.read_annotation(base, "extends"))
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

    def _signature_text(self, node: Node) -> str:
        return self.header(node, child_of_type(node, ":"))

    def on_function_definition(
        self, node: Node, extent: Node | None = None, decorators: list[Node] | None = None
    ) -> Expr:
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name_node is None:
            return UNKNOWN
        name, container = self.text(name_node), self.scope.container
        decorator_names = set(map(self.last_name, decorators or ()))
        kind, flags, receiver = self._classify_method(name, decorator_names) if container else ("function", 0, UNKNOWN)
        if container and name.startswith("__") and not name.endswith("__"):
            flags |= Flag.PRIVATE  # Python mangles a name like `__load`, so no subclass can override it.
        if "fixture" in decorator_names:
            flags |= FIXTURE
        signature, doc = self._signature_text(node), self._docstring(body)
        function = self.define(kind, name_node, extent or node, signature=signature, doc=doc, flags=flags)
        if "abstractmethod" in decorator_names:
            self.outlines[function].flags |= NodeFlag.ABSTRACT
        if "setter" in decorator_names:
            self.outlines[function].flags |= NodeFlag.SETTER
        if flags & FIXTURE:
            is_autouse = _AUTOUSE.search(" ".join(map(self.text, decorators or ())))
            self.outlines[function].flags |= NodeFlag.FIXTURE | (NodeFlag.TEST_HOOK if is_autouse else 0)

        self.push().owner = function
        self._walk_decorators(function, decorators)
        self.declare_type_parameters(node.child_by_field_name("type_parameters"), function)
        takes_fixtures = bool(flags & FIXTURE) or (name.startswith("test") and "test" in self.path)
        parametrized = self._parametrized_names(decorators) if takes_fixtures else None
        parameters = self._walk_parameters(node, function, receiver, container, parametrized)
        if return_type := node.child_by_field_name("return_type"):
            self._declare_return_type(function, return_type)
        self.defer(partial(self._walk_body, node, function, parameters, decorator_names))
        self.pop()

        if flags & FIXTURE and (renamed := _FIXTURE_NAME.search(" ".join(map(self.text, decorators or ())))):
            # `@fixture(name="x")` is stored as the member `fixture x`, where the resolver looks for it.
            self.add_member(container or 0, f"fixture {renamed[1]}", self.reference(function))
        # After a setter, a deleter or a `singledispatch` implementation, the name still refers to the earlier function.
        if not decorator_names & {"setter", "deleter"} and not (name == "_" and "register" in decorator_names):
            self._bind_function(function, overload="overload" in decorator_names)
        return UNKNOWN

    def _declare_return_type(self, function: int, return_type: Node) -> None:
        """Records a function's return type. For `TypeGuard[T]`, `T` is stored as the function's member `guards`."""
        self.has_annotations = True
        result = self.read_annotation(return_type)
        if "TypeGuard[" in self.text(return_type) or "TypeIs[" in self.text(return_type):
            self.add_member(function, "guards", result)
            result = self.builtin("bool")
        self.definitions[function].type = result

    def _classify_method(self, name: str, decorator_names: set[str]) -> tuple[str, int, Expr]:
        """Returns a method's kind and flags, and the value of its first parameter."""
        receiver = self.scope.receiver
        if "staticmethod" in decorator_names:
            return "method", Flag.STATIC, UNKNOWN
        is_property = any(word.lower().endswith(("property", "_attr", "reify")) for word in decorator_names)
        kind = "property" if is_property else "method"
        if "classmethod" in decorator_names or "classproperty" in decorator_names or name in _IMPLICIT_CLASS_METHODS:
            return kind, 0, self.make(Op.TYPE, receiver)
        return kind, Flag.RECEIVER, receiver

    def _bind_function(self, function: int, *, overload: bool) -> None:
        """Binds a name to a function, merged with the `@overload` signatures that precede the function."""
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
            if signatures[0] not in self._long_overload_lists:
                self._long_overload_lists[signatures[0]] = self.placeholder(), signatures
            group = self._long_overload_lists[signatures[0]][0]
        self.rebind(definition.name, group)
        signatures.append(function)
        if not overload:
            self.merge_overloads(signatures, function)
            del self._overloads[definition.parent, definition.name]

    def _parametrized_names(self, decorators: list[Node] | None) -> set[str]:
        """Returns every word in the `parametrize` and `given` decorators.

        A parameter with such a name gets its value from the decorator, and so is not a fixture.
        """
        if not decorators:
            return set()
        calls = [decorator for decorator in decorators if self.last_name(decorator) in ("parametrize", "given")]
        return {word for decorator in calls for word in re.findall(r"\w+", self.text(decorator)[:300])}

    def _walk_parameters(
        self, node: Node, function: int, receiver: Expr, container: int | None, parametrized: set[str] | None
    ) -> list[tuple[str, Expr, Expr]]:
        """Records a function's parameters, and returns the name, declared type and initial value of each.

        For a pytest test or fixture, `parametrized` holds the names that decorators supply, and any other required
        parameter is a fixture. For all other functions, `parametrized` is None.
        """
        parameters: list[tuple[str, Expr, Expr]] = []
        formatted: list[str] = []
        kind = ParameterKind.POSITIONAL  # It becomes keyword-only after a star.
        for parameter in children(node.child_by_field_name("parameters")):
            name, declared, default = parameter, UNKNOWN, None
            if parameter.type not in ("identifier", "list_splat_pattern", "dictionary_splat_pattern"):
                if not parameter.named_child_count:
                    if parameter.type == "keyword_separator":
                        kind = ParameterKind.KEYWORD_ONLY
                    continue
                name, default = parameter.named_children[0], parameter.child_by_field_name("value")
                declared = self.read_annotation(parameter.child_by_field_name("type"))
            text, value = self.text(name).lstrip("* "), self.visit(default)
            if receiver and not parameters and name.type == "identifier":
                parameters.append((text, UNKNOWN, receiver))
                formatted.append(ParameterKind.RECEIVER + text)
                if declared:
                    self.add_member(function, "self", declared)
                continue
            rest_kind = _REST_KINDS.get(name.type)
            rest = rest_kind is not None
            formatted.append(format_parameter(text, rest_kind or kind, optional=default is not None))
            self.definitions[function].parameters.append(Parameter(text, declared, default is not None, rest))
            if rest_kind == ParameterKind.REST:
                kind = ParameterKind.KEYWORD_ONLY
                declared = self.builtin("tuple", declared)
            elif rest:
                declared = self.builtin("dict", self.builtin("str"), declared)
            if parametrized is not None and default is None and not rest and text not in parametrized:
                fixture = self.special("fixture", self.reference(container or 0), self.reference(function), text=text)
                value = self.special("fixture_value", self.use("references", fixture, name))
            else:
                # A caller may pass something other than the default, so the value is partly unknown.
                value = self.union((UNKNOWN, value))
            parameters.append((text, declared, value))
        self.outlines[function].parameters = " ".join(formatted)
        return parameters

    def _walk_body(
        self, node: Node, function: int, parameters: list[tuple[str, Expr, Expr]], decorator_names: set[str]
    ) -> None:
        """Walks a function's body, and records the type or the inferred value that a call of the function returns."""
        frame = Frame(self.definitions[function].type)
        self.push(frame)
        for name, declared, value in parameters:
            self.bind(name, declared or value).declared = declared
        self.visit_field(node, "body")

        definition = self.definitions[function]
        definition.value = self.union(frame.returns) if frame.returns else UNKNOWN
        if frame.yields:
            definition.value = self.builtin("Generator", self.union(frame.yields))
        result = definition.type or definition.value
        if decorator_names & {"contextmanager", "asynccontextmanager"}:
            result = self.builtin("ContextManager", self.make(Op.ELEMENT, result))
        elif definition.flags & FIXTURE:
            result = self.make(Op.ELEMENT, result) if frame.yields else result
        elif node.children[0].type == "async" and not frame.yields:
            result = self.builtin("Awaitable", result)
        if definition.type:
            definition.type, definition.value = result, UNKNOWN
        else:
            definition.value = result
