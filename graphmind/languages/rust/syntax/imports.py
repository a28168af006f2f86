"""Walks Rust's `mod` declarations, `extern crate` declarations and `use` trees.

To publish a key is to store a value under it that other files can look up. `special(name, ...)` makes an expression
that the resolver's method `evaluate_<name>` evaluates.
"""

from __future__ import annotations

import posixpath
import re

from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.macros import MacroWalker
from graphmind.languages.rust.syntax.paths import PATH_ROOTS
from graphmind.syntax.facts import UNKNOWN, Expr, Flag
from graphmind.syntax.visitor import child_of_type, children

_PATH_ATTRIBUTE = re.compile(r'(?:cfg_attr\s*\((.*),\s*)?path\s*=\s*"([^"]*)"', re.DOTALL)
# A file with one of these names has its submodules in its own folder. Any other `foo.rs` has them in `foo/`.
_MOD_RS_FILES = ("mod.rs", "lib.rs", "main.rs")


class ImportWalker(MacroWalker):
    attributes: tuple[str, ...] = ()  # These are the attributes of the current item.
    inline_modules: tuple[str, ...] = ()  # Each enclosing `mod name { ... }` adds a folder to submodule paths.

    def declare_item(self, item: Node, key: str, value: Expr) -> None:
        """Makes an item visible in the current module or block."""
        if self.cfg_predicates:
            value = self.special("conditional", value, text="\n".join(self.cfg_predicates))
        is_private = child_of_type(item, "visibility_modifier") is None
        self.add_member(self.scope.lookup_scope, keys.PRIVATE + key if is_private else key, value)

    def store_cfg(self, definition: int) -> None:
        """Stores on a definition the `cfg` predicates that enclose it."""
        if self.cfg_predicates:
            self.add_member(
                definition, keys.CONDITION, self.special("conditional", UNKNOWN, text="\n".join(self.cfg_predicates))
            )

    def path_attributes(self) -> list[tuple[str, str]]:
        """Returns the `cfg` predicate and the path of each `#[path]` attribute on the current item."""
        return [
            (match[1] or "", match[2]) for attribute in self.attributes if (match := _PATH_ATTRIBUTE.match(attribute))
        ]

    def declare_file_module(self, node: Node, name: Node) -> None:
        """Declares a `mod name;`, and publishes the paths of the files that may hold its code."""
        outer_predicates, module_name = self.cfg_predicates, self.name_of(name)
        folder, file = posixpath.split(self.path)
        base_folders = [folder] if file in _MOD_RS_FILES else [posixpath.join(folder, file.removesuffix(".rs")), folder]
        path_attributes = self.path_attributes()
        # Unless some `#[path]` always applies, the default file is a candidate too.
        always_applies = any(not predicate for predicate, _ in path_attributes)
        for condition, path in path_attributes if always_applies else [*path_attributes, ("", "")]:
            negations = [f"not({predicate})" for predicate, _ in path_attributes if predicate and not condition]
            self.cfg_predicates = (*outer_predicates, *filter(None, [condition]), *negations)
            if path:
                path_groups = [
                    [posixpath.join(base_folder, *self.inline_modules, path)]
                    for base_folder in (base_folders if self.inline_modules else [folder])
                ]
            else:
                stems = [posixpath.join(base_folder, *self.inline_modules, module_name) for base_folder in base_folders]
                path_groups = [[f"{stem}.rs", f"{stem}/mod.rs"] for stem in stems]
            path_groups = [[posixpath.normpath(file_path) for file_path in group] for group in path_groups]
            module = self.special("module", text="\n".join("\t".join(group) for group in path_groups))
            declaration = self.define(keys.DECLARATION, name, node, flags=Flag.HIDDEN, name_text=module_name)
            self.definitions[declaration].type = module
            self.store_cfg(declaration)
            for rank, group in enumerate(path_groups):
                for candidate in group:
                    key = keys.OTHER_MODULES if path or rank else keys.MODULES
                    self.publish(key + candidate, self.reference(declaration))
            self.declare_item(node, module_name, self.use("imports", module, name, name_text=module_name))
            self.add_import(node, module_name, module)
        self.cfg_predicates = outer_predicates

    def on_extern_crate_declaration(self, node: Node) -> Expr:
        name, alias = self.text(node.child_by_field_name("name")), self.text(node.child_by_field_name("alias"))
        crate = (
            self.special("path_root", self.current_module(), text="crate")
            if name == "self"
            else self.special("crate", text=name)
        )
        self.declare_item(node, alias or name, crate)
        self.add_member(self.scope.lookup_scope, keys.EXTERN + (alias or name), crate)
        self.add_import(node, name, crate, alias=alias or None)
        return UNKNOWN

    def on_use_declaration(self, node: Node) -> Expr:
        self._walk_use_tree(node, node.child_by_field_name("argument"), [])
        return UNKNOWN

    def _walk_use_tree(self, item: Node, tree: Node | None, prefix: list[Node]) -> None:
        if tree is None:
            return
        node_type = tree.type
        if node_type == "use_list":
            for subtree in children(tree):
                self.within_depth(self._walk_use_tree, item, subtree, prefix)
        elif node_type == "scoped_use_list":
            longer_prefix = prefix + _segments(tree.child_by_field_name("path"))
            self.within_depth(self._walk_use_tree, item, tree.child_by_field_name("list"), longer_prefix)
        elif node_type == "use_wildcard":
            segments = prefix + _segments(next(iter(children(tree)), None))
            source = self._import_source(segments)
            self.declare_item(item, keys.GLOBS, source)
            self.add_import(tree, self._path_text(segments), source, "*")
        elif node_type == "use_as_clause":
            segments = prefix + _segments(tree.child_by_field_name("path"))
            self._record_import(item, segments, self.name_of(tree.child_by_field_name("alias")))
        else:
            self._record_import(item, prefix + _segments(tree), "")

    def _path_text(self, segments: list[Node]) -> str:
        return "::".join([self.name_of(segment) if segment.is_named else "" for segment in segments])

    def _import_source(self, segments: list[Node]) -> Expr:
        """Returns the module or type that the leading segments of an import name."""
        source = UNKNOWN
        for position, segment in enumerate(segments):
            source = self._segment_value(source if position else None, segment, keys.TYPE)
            if segment.type == "identifier":
                self.use("references", source, segment, name_text=self.name_of(segment))
        return source

    def _segment_value(self, source: Expr | None, segment: Node, namespace: str) -> Expr:
        """Returns the value of one segment of an import. `source` is None for the first segment."""
        name = self.name_of(segment).replace("$crate", "crate")
        if source is not None:
            return self.special("imported_member", source, text=name + namespace)
        if name in PATH_ROOTS or name == "::":
            return self.special("path_root", self.current_module(), text=name)
        return self.special("first_segment", self.current_module(), text=name + namespace)

    def _record_import(self, item: Node, segments: list[Node], alias: str) -> None:
        """Records one imported name, and declares it as a type, a value and a macro, because it may be any of them."""
        namespaces = [keys.TYPE, keys.VALUE, keys.MACRO]
        if len(segments) > 1 and segments[-1].type == "self":
            segments, namespaces = segments[:-1], [keys.TYPE]
        if not segments:
            return
        *leading, last = segments
        name, source = self.name_of(last), self._import_source(leading) if leading else None
        values = [self._segment_value(source, last, namespace) for namespace in namespaces]
        for namespace, value in zip(namespaces, values, strict=True):
            if alias == "_":
                continue
            if (alias or name) != self.name_of(segments[0]) or (leading and namespace != keys.TYPE):
                self.declare_item(item, (alias or name) + namespace, value)
            elif not leading:
                # `use name;` cannot refer to itself, so the name is a crate, or a macro that was defined earlier.
                self.declare_item(item, name + namespace, self.special("crate", text=name + namespace))
        if alias and name[:1].isupper():
            self.declare_item(item, keys.RENAMED_TRAITS, values[0])
            if alias != "_":
                self.publish(keys.ALIASES + name, self.special("alias_name", text=alias))
        imported = self.use("imports", self.special("imported", *values), last, name_text=name)
        self.add_import(
            last, self._path_text(leading) or name, source or imported, name if leading else None, alias, imported
        )


def _segments(path: Node | None) -> list[Node]:
    """Returns the segments of a path, preceded by its `::` if it starts with one."""
    segments = []
    while path is not None and path.type == "scoped_identifier":
        segments.append(path.children[-1])
        path = path.children[0]
    return [*filter(None, [path]), *reversed(segments)]
