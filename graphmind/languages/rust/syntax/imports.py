"""Rust modules and `use` trees."""

from __future__ import annotations

import posixpath
import re

from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.macros import Macros
from graphmind.languages.rust.syntax.paths import ANCHORS
from graphmind.syntax.facts import UNKNOWN, Expr, Flag
from graphmind.syntax.visitor import child_of_type, children

_PATH = re.compile(r'(?:cfg_attr\s*\((.*),\s*)?path\s*=\s*"([^"]*)"', re.DOTALL)
_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")


class Imports(Macros):
    attributes: tuple[str, ...] = ()  # Those of the item in hand.
    inline: tuple[str, ...] = ()  # The folders that the enclosing `mod` blocks stand for.

    def offer(self, item: Node, key: str, value: Expr) -> None:
        """Make an item visible in the module or block in hand."""
        if self.condition:
            value = self.special("when", value, text="\n".join(self.condition))
        private = child_of_type(item, "visibility_modifier") is None
        self.add_member(self.scope.lookup_scope, keys.PRIVATE * private + key, value)

    def mark_condition(self, definition: int) -> None:
        if self.condition:
            self.add_member(definition, keys.CONDITION, self.special("when", UNKNOWN, text="\n".join(self.condition)))

    def written_paths(self) -> list[tuple[str, str]]:
        """What `#[path]` attributes say, each with its condition."""
        return [(found[1] or "", found[2]) for each in self.attributes if (found := _PATH.match(each))]

    def module_declaration(self, node: Node, name: Node) -> None:
        """A `mod name;`, whose code is in another file."""
        outer, text = self.condition, self.name_of(name)
        folder, file = posixpath.split(self.path)
        roots = [folder] if file in _FOLDER_OWNERS else [posixpath.join(folder, file.removesuffix(".rs")), folder]
        written = self.written_paths()
        for condition, path in written if any(not each for each, _ in written) else [*written, ("", "")]:
            others = [f"not({each})" for each, _ in written if each and not condition]
            self.condition = (*outer, *filter(None, [condition]), *others)
            if path:
                places = [[posixpath.join(root, *self.inline, path)] for root in (roots if self.inline else [folder])]
            else:
                stems = [posixpath.join(root, *self.inline, text) for root in roots]
                places = [[f"{stem}.rs", f"{stem}/mod.rs"] for stem in stems]
            places = [[posixpath.normpath(each) for each in group] for group in places]
            module = self.special("module", text="\n".join("\t".join(group) for group in places))
            declaration = self.define(keys.DECLARATION, name, node, flags=Flag.HIDDEN, called=text)
            self.definitions[declaration].type = module
            self.mark_condition(declaration)
            for rank, group in enumerate(places):
                for place in group:
                    key = keys.OTHER_MODULES if path or rank else keys.MODULES
                    self.publish(key + place, self.reference(declaration))
            self.offer(node, text, self.use("imports", module, name, called=text))
            self.add_import(node, text, module)
        self.condition = outer

    def on_extern_crate_declaration(self, node: Node) -> Expr:
        name, alias = self.text(node.child_by_field_name("name")), self.text(node.child_by_field_name("alias"))
        crate = (
            self.special("anchor", self.home(), text="crate") if name == "self" else self.special("crate", text=name)
        )
        self.offer(node, alias or name, crate)
        self.add_member(self.scope.lookup_scope, keys.EXTERN + (alias or name), crate)
        self.add_import(node, name, crate, alias=alias or None)
        return UNKNOWN

    def on_use_declaration(self, node: Node) -> Expr:
        self._use_tree(node, node.child_by_field_name("argument"), [])
        return UNKNOWN

    def _use_tree(self, item: Node, tree: Node | None, prefix: list[Node]) -> None:
        if tree is None:
            return
        form = tree.type
        if form == "use_list":
            for each in children(tree):
                self.within_depth(self._use_tree, item, each, prefix)
        elif form == "scoped_use_list":
            longer = prefix + _segments(tree.child_by_field_name("path"))
            self.within_depth(self._use_tree, item, tree.child_by_field_name("list"), longer)
        elif form == "use_wildcard":
            segments = prefix + _segments(next(iter(children(tree)), None))
            source = self._source(segments)
            self.offer(item, keys.GLOBS, source)
            self.add_import(tree, self._written(segments), source, "*")
        elif form == "use_as_clause":
            segments = prefix + _segments(tree.child_by_field_name("path"))
            self._import(item, segments, self.name_of(tree.child_by_field_name("alias")))
        else:
            self._import(item, prefix + _segments(tree), "")

    def _written(self, segments: list[Node]) -> str:
        return "::".join([self.name_of(each) if each.is_named else "" for each in segments])

    def _source(self, segments: list[Node]) -> Expr:
        """The module or type that the leading names of an import lead to."""
        source = UNKNOWN
        for position, segment in enumerate(segments):
            source = self._step(source if position else None, segment, keys.TYPE)
            if segment.type == "identifier":
                self.use("references", source, segment, called=self.name_of(segment))
        return source

    def _step(self, source: Expr | None, segment: Node, space: str) -> Expr:
        name = self.name_of(segment).replace("$crate", "crate")
        if source is not None:
            return self.special("used", source, text=name + space)
        if name in ANCHORS or name == "::":
            return self.special("anchor", self.home(), text=name)
        return self.special("first", self.home(), text=name + space)

    def _import(self, item: Node, segments: list[Node], alias: str) -> None:
        spaces = [keys.TYPE, keys.VALUE, keys.MACRO]
        if len(segments) > 1 and segments[-1].type == "self":
            segments, spaces = segments[:-1], [keys.TYPE]
        if not segments:
            return
        *leading, last = segments
        name, source = self.name_of(last), self._source(leading) if leading else None
        values = [self._step(source, last, space) for space in spaces]
        for space, value in zip(spaces, values, strict=True):
            if alias == "_":
                continue
            if (alias or name) != self.name_of(segments[0]) or (leading and space != keys.TYPE):
                self.offer(item, (alias or name) + space, value)
            elif not leading:
                # The import cannot be its own source, so this is a crate, or a macro in textual scope.
                self.offer(item, name + space, self.special("crate", text=name + space))
        if alias and name[:1].isupper():
            self.offer(item, keys.UNNAMED, values[0])
            if alias != "_":
                self.publish(keys.ALIASES + name, self.special("word", text=alias))
        bound = self.use("imports", self.special("imported", *values), last, called=name)
        self.add_import(last, self._written(leading) or name, source or bound, name if leading else None, alias, bound)


def _segments(path: Node | None) -> list[Node]:
    """The names of a path, led by its `::` if it starts with one."""
    segments = []
    while path is not None and path.type == "scoped_identifier":
        segments.append(path.children[-1])
        path = path.children[0]
    return [*filter(None, [path]), *reversed(segments)]
