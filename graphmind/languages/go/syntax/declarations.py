"""Go files: the package clause, imports, and the declarations of types, functions, variables and constants."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.languages.go.syntax.statements import Statements
from graphmind.languages.go.syntax.types import LITERAL_KINDS
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import ALIAS, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children

# The grammar lets `new` take only a type. Without the word, the brackets have the same type as far as we care.
_NEW_OF_VALUE = re.compile(rb"(?<![\w.])new(?=\((?!func\b)(?:[\w.]+\(|[\"\d]))")
_CONSTRAINT = re.compile(r"^//(go:build| ?\+build) (.*)", re.MULTILINE)
_COMPILER_DIRECTIVE = re.compile(r"^(go:\w+|export(?= \w+$))", re.MULTILINE)
_DIRECTIVE = re.compile(r"^(?:go|nolint|lint):\S.*\n?", re.MULTILINE)


class Declarations(Statements):
    package = ""

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        source = _NEW_OF_VALUE.sub(b"   ", source) if b"new(" in source else source
        # The grammar wants a line end after the last declaration.
        return source if source.endswith(b"\n") else source + b"\n", language.grammar

    @cached_property
    def _folder(self) -> str:
        return posixpath.dirname(self.path)

    @cached_property
    def _types(self) -> dict[str, int]:
        """The file's own types, by name."""
        return {}

    def comment_above(self, node: Node) -> str:
        comment = super().comment_above(node)
        if directives := _COMPILER_DIRECTIVE.findall(comment):
            self._directives[node.start_byte] = " ".join(directives)
        return _DIRECTIVE.sub("", comment).strip()

    @cached_property
    def _directives(self) -> dict[int, str]:
        """Maps a declaration's start byte to the names of the compiler directives above it."""
        return {}

    def describe(self, definition: int, name: Node, extent: Node) -> None:
        outline = self.outlines[definition]
        outline.flags = NodeFlag.EXPORTED if outline.name[:1].isupper() else NodeFlag.PRIVATE
        outline.decorators = self._directives.get(extent.start_byte, "")

    def on_source_file(self, node: Node) -> Expr:
        parts = children(node)
        if clause := child_of_type(node, "package_clause"):
            self._package(clause)
        # A method may stand above its type.
        self.visit_all([part for part in parts if part.type == "type_declaration"])
        self.visit_all([part for part in node.named_children if part.type != "type_declaration"])
        return UNKNOWN

    on_package_clause = Statements.skip

    def _package(self, clause: Node) -> None:
        self.package = self.text(child_of_type(clause, "package_identifier"))
        self.outlines[0].doc = self.comment_above(clause)[:600]
        # Users know a package by its declared name, and a command by its folder.
        outer = self._folder if self.package == "main" else posixpath.dirname(self._folder)
        self.module_name = posixpath.join(outer, self.package).replace("/", ".")
        self.add_member(0, keys.PACKAGE, self.special("text", text=self.package))
        if constraint := _constraint(self.source[: clause.start_byte].decode()):
            self.add_member(0, keys.BUILD, self.special("text", text=constraint))
        if not self.path.endswith("_test.go"):
            self.publish(keys.files_key(self._folder), self.special("text", text=self.package))

    def on_import_spec(self, node: Node) -> Expr:
        written = node.child_by_field_name("path")
        path, alias = self.text(written).strip('"`'), self.text(node.child_by_field_name("name"))
        if written is None or not path:
            return UNKNOWN
        package = self.make(Op.IMPORT, path)
        file = self.use("imports", self.special("file", package), written, called=path)
        self.add_import(node, path, file, name="*" if alias == "." else None, alias=alias.strip(".") or None)
        if alias == ".":
            self.definitions[0].wildcards.append(package)
        elif alias != "_":
            self.add_member(0, alias or keys.IMPORTS, package)
        return UNKNOWN

    def _declare(self, definition: int) -> None:
        name, value = self.definitions[definition].name, self.reference(definition)
        if name != "_":
            self.declare_name(name, value)
            if self.scope.holder == 0:
                self.publish(keys.name_key(self._folder, self.package, name), value)

    def _extent(self, spec: Node) -> Node:
        """A declaration of one thing starts at its keyword, and its comment stands above that."""
        parent = spec.parent
        return spec if parent is None or parent.type.endswith("list") or parent.child(1) != spec else parent

    # Types.

    def on_type_spec(self, node: Node) -> Expr:
        name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
        if name is None or written is None:
            return UNKNOWN
        kind, extent = LITERAL_KINDS.get(written.type, ALIAS), self._extent(node)
        signature = "type " + self.header(node, None if kind == ALIAS else written.child(1))
        flags = keys.DEFINED if kind == ALIAS and node.type == "type_spec" else 0
        type_ = self.define(kind, name, extent, signature=signature, doc=self.comment_above(extent), flags=flags)
        self._declare(type_)
        if self.scope.holder == 0 and kind == ALIAS and not flags:
            key = keys.methods_key(self._folder, self.package, self.text(self.base_name(written)))
            self.publish(key, self.reference(type_))
        elif self.scope.holder == 0:
            self._types[self.text(name)] = type_

        outer = self.generics
        self.push().owner = type_
        self.type_parameters(node.child_by_field_name("type_parameters"), type_)
        if kind == ALIAS:
            self.definitions[type_].type = self.annotation(written)
        else:
            self.fill_type(type_, written)
        self.pop()
        self.generics = outer
        return UNKNOWN

    on_type_alias = on_type_spec

    # Functions.

    def on_function_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            function = self._define_function("function", name, node)
            if self.text(name) != "init":
                self._declare(function)
            self.push().owner = function
            self._function(function, node, [])
        return UNKNOWN

    def on_method_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        receiver = next(iter(children(node.child_by_field_name("receiver"))), None)
        written = receiver and receiver.child_by_field_name("type")
        type_name = self.base_name(written)
        if name is None or receiver is None or type_name is None:
            return self.last_value(node)
        holder = self._types.get(self.text(type_name), 0)
        method = self._define_function("method", name, node, holder, f"{self.text(type_name)}.{self.text(name)}")
        self.add_member(method, keys.RECEIVER, self.special("text", text=self.text(type_name)))
        if holder:
            self.add_member(holder, self.text(name), self.reference(method))
        else:
            self.publish(keys.methods_key(self._folder, self.package, self.text(type_name)), self.reference(method))

        self.push().owner = method
        # The receiver names its type's parameters anew.
        generic = type_name.parent if type_name.parent and type_name.parent.type == "generic_type" else None
        for at, argument in enumerate(children(generic and generic.child_by_field_name("type_arguments"))):
            self.type_parameter(argument, method)
            constraint = self.special(
                "constraint", self.reference(method), self.lookup(self.text(type_name)), text=str(at)
            )
            self.definitions[self.generics[-1]].type = constraint
        declared = self.annotation(written)
        self._function(method, node, [Parameter(self.text(each), declared) for each in self.names(receiver)])
        receiver_name = format_parameter(self.text(next(iter(self.names(receiver)), None)), ParameterKind.RECEIVER)
        self.outlines[method].parameters = f"{receiver_name} {self.formatted_parameters(method)}".strip()
        return UNKNOWN

    def _define_function(self, kind: str, name: Node, node: Node, parent: int = 0, label: str | None = None) -> int:
        signature, doc = self.header(node, node.child_by_field_name("body")), self.comment_above(node)
        return self.define(kind, name, node, signature=signature, doc=doc, parent=parent, label=label)

    def _function(self, function: int, node: Node, receiver: list[Parameter]) -> None:
        """Walk a function, and close the scope that was opened for it."""
        self.type_parameters(node.child_by_field_name("type_parameters"), function)
        self.body(node, receiver + self.sign(function, node))
        self.pop()
        self.generics = ()

    # Variables and constants.

    def on_const_declaration(self, node: Node) -> Expr:
        # A constant without a value repeats the one above it.
        above: list[tuple[Expr, Expr]] = []
        for spec in children(node):
            above = self._variables(spec, "constant", [] if spec.child_by_field_name("value") else above)
        return UNKNOWN

    def on_var_spec(self, node: Node) -> Expr:
        self._variables(node, "variable", [])
        return UNKNOWN

    def _variables(self, spec: Node, kind: str, repeated: list[tuple[Expr, Expr]]) -> list[tuple[Expr, Expr]]:
        """Declare the names, and return each one's declared type and value."""
        names, defined = self.names(spec), {}
        if self.scope.holder == 0:
            extent = self._extent(spec)
            signature, doc = self.first_line(extent), self.comment_above(extent)
            shown = [(at, name) for at, name in enumerate(names) if self.text(name) != "_"]
            defined = {at: self.define(kind, name, extent, signature=signature, doc=doc) for at, name in shown}
        self.push().owner = next(iter(defined.values()), self.scope.owner)
        declared = self.annotation(spec.child_by_field_name("type"))
        given = [(declared, value) for value in self.spread(spec.child_by_field_name("value"), len(names))]
        self.pop()
        for at, (name, (declared, value)) in enumerate(zip(names, repeated or given, strict=False)):
            if at in defined:
                definition = self.definitions[defined[at]]
                definition.type, definition.value = declared, UNKNOWN if declared else value
                self._declare(defined[at])
            elif self.scope.holder is None:
                self.local(self.text(name), declared or value)
        return repeated or given


def _constraint(header: str) -> str:
    """A file's build constraint, in the syntax of `//go:build`."""
    lines = _CONSTRAINT.findall(header)
    if modern := [text for form, text in lines if form == "go:build"]:
        return str(modern[0]).strip()
    return " && ".join(f"({' || '.join(text.split()).replace(',', ' && ')})" for _, text in lines)
