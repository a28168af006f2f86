"""Walks the definitions of Ruby's classes, modules, constants and methods.

To publish a definition is to let other files find it by a key (keys.py lists the keys). A label is a definition's name
within its file, such as `Shop.Cart.total`. RBS, Sorbet and YARD are three notations for types in Ruby code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.calls import CallWalker
from graphmind.languages.ruby.syntax.expressions import CONSTANT_NODES, DefinitionContext
from graphmind.languages.ruby.syntax.signatures import DeclaredTypes, TypeReader, parse_yard
from graphmind.store.node_facts import ParameterKind, format_parameter
from graphmind.syntax.facts import (
    NULL,
    TYPE_PARAMETER,
    UNKNOWN,
    Expr,
    Facts,
    Flag,
    Op,
    Outline,
    Parameter,
    Uses,
)
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import MAX_SIGNATURE, children
from graphmind.syntax.walker import MAX_NAME

# A class is published under at most this many possible full names, so that deep nesting stays cheap.
_MAX_FULL_NAMES = 12
# This gives the kind of each type of parameter node. `&block` is left out, because a block is not an ordinary argument.
_PARAMETER_KINDS = {
    "identifier": ParameterKind.POSITIONAL,
    "optional_parameter": ParameterKind.POSITIONAL,
    "destructured_parameter": ParameterKind.POSITIONAL,
    "splat_parameter": ParameterKind.REST,
    "forward_parameter": ParameterKind.REST,
    "keyword_parameter": ParameterKind.KEYWORD_ONLY,
    "hash_splat_parameter": ParameterKind.KEYWORD_REST,
}
# Only this many lines above a definition are searched for its comment.
_MAX_COMMENT_LINES = 200
# A constant's path and label are cut at this many characters, so that deep nesting cannot bloat the index.
_MAX_PATH_LENGTH = 500
_CONSTANT_PATH = re.compile(r"(?:::)?[^\W\d]\w*(?:::\w+)*")


class DefinitionWalker(CallWalker):
    imports_execute_code = True

    # This holds the text and the first row of a Sorbet `sig`, until the method that follows the `sig` is walked.
    sig: tuple[str, int] | None = None
    module_function = False  # This is true after a `module_function` without arguments.

    def formatted_parameters(self, definition: int) -> str:
        """Returns an empty string, because `_bind_parameters` formats the parameters from the source instead.

        The default formats the parameters of the `Definition`, which include the block and lack the keyword parameters.
        """
        return ""

    @cached_property
    def _full_names(self) -> dict[int, list[str]]:
        """Maps each class or constant to the full names that it may have.

        There may be several, because other files decide which `A` is meant in `class A::B`.
        """
        return {0: [""]}

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.source.split(b"\n")

    @cached_property
    def _type_parameters(self) -> dict[int, dict[str, Expr]]:
        """Maps each class or method to its RBS type parameters, by name."""
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        for outline in outlines[1:]:
            outline.qualified_name = outline.label  # In Ruby, a file is not a namespace.
        return facts, uses, outlines

    def finish(self) -> None:
        """Publishes each class or module body that has members, under the key `<full name>#`."""
        for class_, names in self._full_names.items():
            if class_ and self.definitions[class_].members.keys() - {keys.PATH}:
                for name in names:
                    self.publish(f"{name}#", self.reference(class_))

    @contextmanager
    def in_body(
        self, context: DefinitionContext, receiver: Expr, owner: int, lookup_scope: int | None = None
    ) -> Iterator[Frame]:
        """Opens the body of a class or a method, which sees none of the local variables around it."""
        outer = (self.scope, self.unreachable, self.module_function, self.block_values, self._implicit_parameter_call)
        lookup_scope = self.scope.lookup_scope if lookup_scope is None else lookup_scope
        self.scope = Scope(None, Frame())
        self.scope.receiver, self.scope.owner, self.scope.lookup_scope = receiver, owner, lookup_scope
        self.unreachable = self.module_function = False
        self.block_values = self._implicit_parameter_call = None
        with self.in_context(context):
            yield self.scope.frame
        self.scope, self.unreachable, self.module_function, self.block_values, self._implicit_parameter_call = outer

    def comments_of(self, node: Node) -> tuple[str, str]:
        """Returns a definition's doc comment and its RBS comment.

        The RBS comment may be above the definition or at the end of its first line.
        """
        row = node.start_point[0]
        lines: list[str] = []
        end = self.sig[1] if self.sig else row
        for line in reversed(self._lines[max(0, end - _MAX_COMMENT_LINES) : end]):
            if not (line := line.strip()).startswith(b"#"):
                break
            lines.append(line.decode())
        self.preamble_lines[node.start_byte] = end - len(lines) + 1
        rbs = [line[2:] for line in lines if line.startswith("#: ")]
        doc = "\n".join(line.lstrip("#").removeprefix(" ") for line in reversed(lines) if not line.startswith("#:"))
        trailing = self._lines[row].partition(b" #: ")[2].decode()
        return doc.strip(), trailing or (rbs[0] if len(rbs) == 1 else "")

    # Constants.

    def define_constant(self, kind: str, path: Node, extent: Node, signature: str, flags: int = 0) -> int:
        """Defines a class or a constant, and publishes it under each full name that it may have."""
        path_text, parent = self.text(path)[:_MAX_PATH_LENGTH], self.scope.lookup_scope
        name = path.child_by_field_name("name") or path
        if (scope := path.child_by_field_name("scope")) is not None and not flags & keys.REOPENED:
            if scope.type in CONSTANT_NODES:
                self.read_constant(scope, "references")
            else:
                self.visit(scope)
        path_text = path_text.removeprefix("self::")
        outer = "" if path_text.startswith("::") else self.outlines[parent].label[-_MAX_PATH_LENGTH:]
        label = ".".join(filter(None, (outer, *path_text.split("::"))))
        doc = self.comments_of(extent)[0]
        constant = self.define(
            kind, name, extent, signature=signature, doc=doc, parent=parent, label=label, flags=flags
        )
        self._publish_constant(constant, path_text, is_reopened=bool(flags & keys.REOPENED))
        return constant

    def _publish_constant(self, constant: int, path: str, *, is_reopened: bool) -> None:
        """Records the full names that a constant may have, and publishes the constant under each of those names.

        A definition that only reopens a class, as `Foo.class_eval` does, is not published here.
        """
        scopes = [self.definitions[constant].parent]
        # In a path such as `A::B`, the `A` may belong to any of the enclosing scopes.
        needs_lookup = "::" in path or is_reopened
        if needs_lookup:
            self.add_member(constant, keys.PATH, self.special("path", text=path))
            while scopes[-1] and len(scopes) < _MAX_FULL_NAMES:
                scopes.append(self.definitions[scopes[-1]].parent)
        if path.startswith("::"):
            names = [path.removeprefix("::")]
        else:
            names = [f"{outer}::{path}" if outer else path for scope in scopes for outer in self._full_names[scope]]
        self._full_names[constant] = (
            list(dict.fromkeys(names))[:_MAX_FULL_NAMES] if _CONSTANT_PATH.fullmatch(path) else []
        )
        if is_reopened:
            return
        for full_name in self._full_names[constant]:
            self.publish(full_name, self.reference(constant))
            if needs_lookup:
                self.publish(f"{full_name.rpartition('::')[0]}::", self.reference(constant))
            if self.path.startswith("/"):
                # A path that starts with `/` belongs to graphmind's own declarations of the standard library. The keys
                # that such a file publishes are not indexed, so the constant also becomes a member of the file.
                self.add_member(0, full_name, self.reference(constant))

    def on_class(self, node: Node) -> Expr:
        path, superclass = node.child_by_field_name("name"), node.child_by_field_name("superclass")
        if path is None:
            return self.last_value(node)
        signature = " ".join(self.source[node.start_byte : (superclass or path).end_byte].decode()[:MAX_NAME].split())
        class_ = self.define_class("class" if node.type == "class" else keys.MODULE, path, node, signature)
        self._declare_type_parameters(class_, node, TypeReader(self, {}, self.comments_of(node)[1]))
        self.set_superclass(class_, next(iter(children(superclass)), None))
        with self.in_body(
            DefinitionContext(class_, field_prefix=keys.SINGLETON), self.reference(class_), class_, class_
        ):
            self.visit_field(node, "body")
        return UNKNOWN

    on_module = on_class

    def define_class(self, kind: str, path: Node, extent: Node, signature: str) -> int:
        class_ = self.define_constant(kind, path, extent, signature)
        self.outlines[class_].kind = "module" if kind == keys.MODULE else kind
        return class_

    def define_anonymous(self, node: Node, kind: str = "class") -> int:
        """Defines a hidden class or module that has no name."""
        label = self.outlines[self.scope.owner].label
        return self.define(kind, node, node, flags=Flag.HIDDEN | keys.ANONYMOUS, name_text="<anonymous>", label=label)

    def reopen_class(self, path: Node) -> int:
        """Defines a hidden extra body for an existing class, to hold what `Foo.class_eval` or `def Foo.bar` adds."""
        return self.define_constant("class", path, path, "", Flag.HIDDEN | keys.REOPENED)

    def set_superclass(self, class_: int, superclass: Node | None) -> None:
        """Records a class's superclass."""
        raise NotImplementedError

    def target_class_of(self, node: Node | None) -> int | None:
        """Returns the class that `self` or a constant stands for in `class << self` or `def Foo.bar`, if known."""
        target_class = self.context.target_class
        if node is None or node.type not in ("self", *CONSTANT_NODES):
            self.visit(node)
            return None
        if node.type == "self":
            return target_class if target_class and self.context.field_prefix else None
        self.visit(node)
        if target_class and self.text(node) == self.definitions[target_class].name:
            return target_class
        return self.reopen_class(node)

    def on_singleton_class(self, node: Node) -> Expr:
        target_class = self.target_class_of(node.child_by_field_name("value"))
        with self.in_body(
            DefinitionContext(target_class, keys.SINGLETON), self.builtin("Class"), target_class or self.scope.owner
        ):
            self.visit_field(node, "body")
        return UNKNOWN

    # Methods.

    def on_method(self, node: Node) -> Expr:
        name, context = node.child_by_field_name("name"), self.context
        if name is None:
            return self.last_value(node)
        target_class, key_prefix = context.target_class, context.key_prefix
        if node.type == "singleton_method":
            target_class, key_prefix = self.target_class_of(node.child_by_field_name("object")), keys.SINGLETON
        elif target_class and self.op(self.scope.receiver) == Op.SPECIAL:
            target_class = None  # This `def` is in a block, which may be run on any class.
        parameters = node.child_by_field_name("parameters")
        signature = " ".join(
            self.source[node.start_byte : (parameters or name).end_byte].decode()[:MAX_SIGNATURE].split()
        )
        method = self.add_method(self.text(name), name, node, target_class, key_prefix, signature)
        receiver = self.receiver_in(target_class, key_prefix)
        with self.in_body(
            DefinitionContext(target_class, key_prefix, key_prefix, method, key_prefix + self.text(name)),
            receiver,
            method,
        ) as frame:
            declared = self.declared_types(node, method)
            self._bind_parameters(method, parameters, declared)
            body = node.child_by_field_name("body")
            last_value_of_body = NULL if body is None else self.visit(body)
            self.set_result(
                method, self.union([*frame.returns, NULL if self.unreachable else last_value_of_body]), declared
            )
            self._add_block_parameter(method, declared)
        return self.builtin("Symbol")

    on_singleton_method = on_method

    def receiver_in(self, target_class: int | None, key_prefix: str) -> Expr:
        """Returns `self` inside a method of a class. `key_prefix` is empty except for a class method."""
        if not target_class:
            return UNKNOWN if target_class is None else self.builtin("Object")
        return self.make(Op.TYPE, self.make(Op.SELF, target_class)) if key_prefix else self.make(Op.SELF, target_class)

    def add_method(
        self,
        name: str,
        name_node: Node,
        extent: Node,
        target_class: int | None,
        key_prefix: str,
        signature: str = "",
        kind: str = "",
    ) -> int:
        """Defines a method and adds it to its class. A top-level method is published instead."""
        kind, doc = kind or ("function" if target_class == 0 else "method"), self.comments_of(extent)[0]
        signature = signature or self.first_line(extent)
        method = self.define(kind, name_node, extent, signature=signature, doc=doc, parent=target_class, name_text=name)
        if target_class == 0:
            self.publish(f"#{name}", self.reference(method))
        elif target_class is not None:
            is_module_function = self.module_function and not key_prefix
            for key in (name, keys.SINGLETON + name) if is_module_function else (key_prefix + name,):
                if not self.open_branches and not self.path.startswith("/"):
                    self.definitions[target_class].members.pop(key, None)  # A later definition replaces an earlier one.
                self.add_member(target_class, key, self.reference(method))
        return method

    def declared_types(self, node: Node, method: int) -> DeclaredTypes:
        """Returns a method's types from its Sorbet `sig`, or else its RBS comment, or else its YARD tags."""
        doc, rbs = self.comments_of(node)
        sig, self.sig = self.sig, None
        if sig:
            return TypeReader(self, {}, sig[0]).parse_sorbet()
        if not rbs:
            return parse_yard(self, doc)
        reader = self.type_reader(rbs)
        self._declare_type_parameters(method, node, reader)
        return reader.parse_rbs()

    def type_reader(self, text: str) -> TypeReader:
        return TypeReader(self, dict(self._type_parameters.get(self.context.target_class or 0, {})), text)

    def _declare_type_parameters(self, owner: int, node: Node, reader: TypeReader) -> None:
        for name in reader.type_parameter_names():
            reader.parameters[name] = self._type_parameter(owner, node, name)
        self._type_parameters[owner] = reader.parameters

    def _type_parameter(self, owner: int, node: Node, name: str) -> Expr:
        parameter = self.define(TYPE_PARAMETER, node, node, flags=Flag.HIDDEN, parent=owner, name_text=name)
        self.definitions[owner].type_parameters.append(parameter)
        return self.instance(self.reference(parameter))

    def set_result(self, method: int, inferred: Expr, declared: DeclaredTypes) -> None:
        # A method that returns only nil is usually meant to be overridden, so its result is unknown.
        """Records a method's result, from the value inferred from its body and from its declared types."""
        inferred = UNKNOWN if inferred == NULL else inferred
        if declared.result not in (UNKNOWN, NULL):
            inferred = self.special("method_result", inferred, declared.result) if inferred else declared.result
        self.definitions[method].value = inferred

    def _format_parameter(self, node: Node) -> str:
        name = self.text(node.child_by_field_name("name") or node)
        optional = node.child_by_field_name("value") is not None
        return format_parameter(name, _PARAMETER_KINDS[node.type], optional=optional)

    def _bind_parameters(self, method: int, node: Node | None, declared: DeclaredTypes) -> None:
        positional = iter(declared.positional)
        self.outlines[method].parameters = " ".join(
            [
                self._format_parameter(parameter_node)
                for parameter_node in children(node)
                if parameter_node.type in _PARAMETER_KINDS
            ]
        )
        for parameter_node in children(node):
            kind, name = parameter_node.type, self.text(parameter_node.child_by_field_name("name") or parameter_node)
            default = self.visit_field(parameter_node, "value")
            if kind == "block_parameter":
                self.bind(name, UNKNOWN, is_definition=True)
                continue
            is_positional = kind in ("identifier", "optional_parameter", "splat_parameter")
            value = (next(positional, UNKNOWN) if is_positional else UNKNOWN) or declared.named.get(name, UNKNOWN)
            if is_positional:
                parameter = Parameter(name, value, kind == "optional_parameter", kind == "splat_parameter")
                self.definitions[method].parameters.append(parameter)
            if kind == "destructured_parameter":
                self.assign_to(parameter_node, UNKNOWN, shadows=True)
            elif kind.endswith("splat_parameter"):
                self.bind(name, self.builtin("Array" if is_positional else "Hash"))
            else:
                # A caller may pass something other than the default, so the value is partly unknown.
                self.bind(name, value if value not in (UNKNOWN, NULL) else self.union((UNKNOWN, default)))

    def block_result(self, node: Node) -> Expr:
        method = self.context.method
        if method is None:
            return UNKNOWN
        parameters = self._type_parameters.setdefault(method, {})
        if keys.BLOCK not in parameters:
            parameters[keys.BLOCK] = self._type_parameter(method, node, keys.BLOCK)
        return parameters[keys.BLOCK]

    def _add_block_parameter(self, method: int, declared: DeclaredTypes) -> None:
        """Adds the block to a method's parameters. An undeclared block gets its type from the method's `yield`s."""
        block = declared.block
        if not block and (yields := self.yields.get(method)):
            inputs = tuple([self.union(values) for values in zip_longest(*yields, fillvalue=UNKNOWN)])
            block = self.make(Op.SIGNATURE, inputs, self._type_parameters.get(method, {}).get(keys.BLOCK, UNKNOWN))
        if block:
            self.definitions[method].parameters.append(Parameter(keys.BLOCK, block, not declared.block_required))
