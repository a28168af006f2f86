"""Walks a Go file's package clause, its imports, and its declarations of types, functions and variables."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.languages.go.syntax.statements import StatementWalker
from graphmind.languages.go.syntax.types import TYPE_LITERAL_KINDS
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import ALIAS, UNKNOWN, Expr, Op, Parameter
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import MAX_DOC

# Go allows `new(value)`, but the grammar accepts only `new(Type)`. Blanking out the word `new` leaves `(value)`, which
# has the same fields and methods as a pointer to the value.
_NEW_OF_VALUE = re.compile(rb"(?<![\w.])new(?=\((?!func\b)(?:[\w.]+\(|[\"\d]))")
_CONSTRAINT = re.compile(r"^//(go:build| ?\+build) (.*)", re.MULTILINE)
_COMPILER_DIRECTIVE = re.compile(r"^(go:\w+|export(?= \w+$))", re.MULTILINE)
_DIRECTIVE_LINE = re.compile(r"^(?:go|nolint|lint):\S.*\n?", re.MULTILINE)


class DeclarationWalker(StatementWalker):
    package = ""

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        source = _NEW_OF_VALUE.sub(b"   ", source) if b"new(" in source else source
        # The grammar wants a line end after the last declaration.
        if not source.endswith(b"\n"):
            source += b"\n"
        return source, language.grammar

    @cached_property
    def _folder(self) -> str:
        return posixpath.dirname(self.path)

    @cached_property
    def _top_level_types(self) -> dict[str, int]:
        """Maps the name of each top-level type in this file to its definition."""
        return {}

    def comment_above(self, node: Node) -> str:
        comment = super().comment_above(node)
        if directives := _COMPILER_DIRECTIVE.findall(comment):
            self._directives[node.start_byte] = " ".join(directives)
        return _DIRECTIVE_LINE.sub("", comment).strip()

    @cached_property
    def _directives(self) -> dict[int, str]:
        """Maps a declaration's start byte to the names of the compiler directives above it."""
        return {}

    def complete_outline(self, definition: int, name: Node, extent: Node) -> None:
        outline = self.outlines[definition]
        outline.flags = NodeFlag.EXPORTED if outline.name[:1].isupper() else NodeFlag.PRIVATE
        outline.decorators = self._directives.get(extent.start_byte, "")

    def on_source_file(self, node: Node) -> Expr:
        parts = children(node)
        if clause := child_of_type(node, "package_clause"):
            self._walk_package_clause(clause)
        # Types are walked first, since a method may be declared above its type.
        self.visit_all([part for part in parts if part.type == "type_declaration"])
        self.visit_all([part for part in node.named_children if part.type != "type_declaration"])
        return UNKNOWN

    on_package_clause = StatementWalker.skip

    def _walk_package_clause(self, clause: Node) -> None:
        self.package = self.text(child_of_type(clause, "package_identifier"))
        self.outlines[0].doc = self.comment_above(clause)[:MAX_DOC]
        # Users know a library by its package name. Every program is `package main`, so its folder's name is kept too.
        outer = self._folder if self.package == "main" else posixpath.dirname(self._folder)
        self.module_name = posixpath.join(outer, self.package).replace("/", ".")
        self.add_member(0, keys.PACKAGE, self.special("stored_text", text=self.package))
        if constraint := _build_constraint(self.source[: clause.start_byte].decode()):
            self.add_member(0, keys.BUILD, self.special("stored_text", text=constraint))
        if not self.path.endswith("_test.go"):
            self.publish(keys.package_files_key(self._folder), self.special("stored_text", text=self.package))

    def on_import_spec(self, node: Node) -> Expr:
        path_node = node.child_by_field_name("path")
        path, alias = self.text(path_node).strip('"`'), self.text(node.child_by_field_name("name"))
        if path_node is None or not path:
            return UNKNOWN
        package = self.make(Op.IMPORT, path)
        file = self.use("imports", self.special("imported_file", package), path_node, name_text=path)
        self.add_import(node, path, file, name="*" if alias == "." else None, alias=alias.strip(".") or None)
        if alias == ".":
            self.definitions[0].wildcards.append(package)
        elif alias != "_":
            self.add_member(0, alias or keys.IMPORTS, package)
        return UNKNOWN

    def _declare(self, definition: int) -> None:
        """Binds a definition's name. A package-level name is also published, so that other files can look it up."""
        name, value = self.definitions[definition].name, self.reference(definition)
        if name != "_":
            self.declare_name(name, value)
            if self.scope.container == 0:
                self.publish(keys.name_key(self._folder, self.package, name), value)

    def _extent(self, spec: Node) -> Node:
        """Returns the node that spans a spec, which is one entry of a `type`, `var` or `const` declaration.

        If the spec is not in a parenthesized group, the node is the whole declaration with its keyword.
        """
        parent = spec.parent
        return spec if parent is None or parent.type.endswith("list") or parent.child(1) != spec else parent

    # Types.

    def on_type_spec(self, node: Node) -> Expr:
        name, type_node = node.child_by_field_name("name"), node.child_by_field_name("type")
        if name is None or type_node is None:
            return UNKNOWN
        kind, extent = TYPE_LITERAL_KINDS.get(type_node.type, ALIAS), self._extent(node)
        signature = "type " + self.header(node, None if kind == ALIAS else type_node.child(1))
        flags = keys.DEFINED_TYPE if kind == ALIAS and node.type == "type_spec" else 0
        type_ = self.define(kind, name, extent, signature=signature, doc=self.comment_above(extent), flags=flags)
        self._declare(type_)
        if self.scope.container == 0 and kind == ALIAS and not flags:
            # A method that is declared on an alias belongs to the aliased type.
            key = keys.methods_key(self._folder, self.package, self.text(self.base_name(type_node)))
            self.publish(key, self.reference(type_))
        elif self.scope.container == 0:
            self._top_level_types[self.text(name)] = type_

        outer = self.type_parameters_in_scope
        self.push().owner = type_
        self.declare_type_parameters(node.child_by_field_name("type_parameters"), type_)
        if kind == ALIAS:
            self.definitions[type_].type = self.annotation(type_node)
        else:
            self.define_members(type_, type_node)
        self.pop()
        self.type_parameters_in_scope = outer
        return UNKNOWN

    on_type_alias = on_type_spec

    # Functions.

    def on_function_declaration(self, node: Node) -> Expr:
        if name := node.child_by_field_name("name"):
            function = self._define_function("function", name, node)
            if self.text(name) != "init":
                self._declare(function)
            self.push().owner = function
            self._walk_function(function, node, [])
        return UNKNOWN

    def on_method_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        receiver = next(iter(children(node.child_by_field_name("receiver"))), None)
        receiver_type = receiver.child_by_field_name("type") if receiver else None
        type_name = self.base_name(receiver_type)
        if name is None or receiver is None or type_name is None:
            return self.last_value(node)
        same_file_type = self._top_level_types.get(self.text(type_name), 0)
        method = self._define_function(
            "method", name, node, same_file_type, f"{self.text(type_name)}.{self.text(name)}"
        )
        self.add_member(method, keys.RECEIVER, self.special("stored_text", text=self.text(type_name)))
        if same_file_type:
            self.add_member(same_file_type, self.text(name), self.reference(method))
        else:
            self.publish(keys.methods_key(self._folder, self.package, self.text(type_name)), self.reference(method))

        self.push().owner = method
        # A receiver declares its own names for the type parameters of its base type.
        parent = type_name.parent
        arguments = parent.child_by_field_name("type_arguments") if parent and parent.type == "generic_type" else None
        for index, argument in enumerate(children(arguments)):
            self.declare_type_parameter(argument, method)
            constraint = self.special(
                "receiver_constraint", self.reference(method), self.lookup(self.text(type_name)), text=str(index)
            )
            self.definitions[self.type_parameters_in_scope[-1]].type = constraint
        declared = self.annotation(receiver_type)
        self._walk_function(
            method, node, [Parameter(self.text(identifier), declared) for identifier in self.declared_names(receiver)]
        )
        receiver_name = format_parameter(
            self.text(next(iter(self.declared_names(receiver)), None)), ParameterKind.RECEIVER
        )
        self.outlines[method].parameters = f"{receiver_name} {self.formatted_parameters(method)}".strip()
        return UNKNOWN

    def _define_function(self, kind: str, name: Node, node: Node, parent: int = 0, label: str | None = None) -> int:
        signature, doc = self.header(node, node.child_by_field_name("body")), self.comment_above(node)
        return self.define(kind, name, node, signature=signature, doc=doc, parent=parent, label=label)

    def _walk_function(self, function: int, node: Node, receiver: list[Parameter]) -> None:
        """Walks a function, and closes the scope that the caller opened for it."""
        self.declare_type_parameters(node.child_by_field_name("type_parameters"), function)
        self.walk_body(node, receiver + self.record_signature(function, node))
        self.pop()
        self.type_parameters_in_scope = ()

    # Variables and constants.

    def on_const_declaration(self, node: Node) -> Expr:
        # A constant without a value repeats the type and value of the spec above it.
        previous_values: list[tuple[Expr, Expr]] = []
        for spec in children(node):
            previous_values = self._declare_variables(
                spec, "constant", [] if spec.child_by_field_name("value") else previous_values
            )
        return UNKNOWN

    def on_var_spec(self, node: Node) -> Expr:
        self._declare_variables(node, "variable", [])
        return UNKNOWN

    def _declare_variables(self, spec: Node, kind: str, repeated: list[tuple[Expr, Expr]]) -> list[tuple[Expr, Expr]]:
        """Declares the names in a `var` or `const` spec, and returns the declared type and the value of each name.

        `repeated` holds the types and values of the previous spec, for a constant that has no value of its own.
        """
        names, defined = self.declared_names(spec), {}
        if self.scope.container == 0:
            extent = self._extent(spec)
            signature, doc = self.first_line(extent), self.comment_above(extent)
            non_blank = [(index, name) for index, name in enumerate(names) if self.text(name) != "_"]
            defined = {
                index: self.define(kind, name, extent, signature=signature, doc=doc) for index, name in non_blank
            }
        self.push().owner = next(iter(defined.values()), self.scope.owner)
        declared = self.annotation(spec.child_by_field_name("type"))
        initializers = [
            (declared, value) for value in self.assigned_values(spec.child_by_field_name("value"), len(names))
        ]
        self.pop()
        for index, (name, (declared, value)) in enumerate(zip(names, repeated or initializers, strict=False)):
            if index in defined:
                definition = self.definitions[defined[index]]
                definition.type, definition.value = declared, UNKNOWN if declared else value
                self._declare(defined[index])
            elif self.scope.container is None:
                self.declare_local(self.text(name), declared or value)
        return repeated or initializers


def _build_constraint(header: str) -> str:
    """Returns a file's build constraint in the syntax of `//go:build`, converting any older `// +build` lines."""
    lines = _CONSTRAINT.findall(header)
    if modern := [text for form, text in lines if form == "go:build"]:
        return str(modern[0]).strip()
    # In the older syntax a space means "or", and a comma or a further line means "and".
    clauses = [" || ".join(text.split()).replace(",", " && ") for _, text in lines]
    return " && ".join(f"({clause})" for clause in clauses)
