"""The macros of Rails, RSpec and Minitest."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.macros import Macros
from graphmind.languages.ruby.syntax.signatures import constant_path
from graphmind.languages.ruby.syntax.values import CONSTANTS
from graphmind.syntax.facts import UNKNOWN, Expr

_GROUPS = {"describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context"}
_EXAMPLES = {"it", "specify", "scenario", "example", "before", "after", "around", "test", "setup", "teardown"}
_MEMOS = {"let", "let!", "subject", "subject!"}
_ASSOCIATIONS = {"belongs_to", "has_one", "has_many", "has_and_belongs_to_many"}


class Frameworks(Macros):
    @cached_property
    def _groups(self) -> set[int]:
        """The classes that stand for groups of examples in a test."""
        return set()

    def macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        if name in _GROUPS and self.place.method is None and self.text(receiver) in ("", "RSpec", "::RSpec"):
            return self._group(name, node, arguments)
        if receiver is None and self.place.holder and self.place.method is None:
            if name in _EXAMPLES or name in _MEMOS:
                return self._example(name, node, arguments)
            if name in ("included", "class_methods"):
                return self._concern(name, node, arguments)
            if name in _ASSOCIATIONS or (name == "scope" and len(arguments) == 2):
                self._model_method(name, node, arguments)
        return super().macro(name, node, receiver, arguments)

    # Rails.

    def _concern(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        """The blocks of an `ActiveSupport::Concern`, which are about the classes that include it."""
        holder, block = self.place.holder, node.child_by_field_name("block")
        if not holder or block is None or self.definitions[holder].kind != keys.MODULE:
            return None
        if name == "included":
            with self.placed(self.place._replace(key="included")):
                return self.block(block, self.receiver_in(holder, keys.SINGLETON))
        methods = self.anonymous_class(node, keys.MODULE)
        self.add_member(holder, keys.EXTEND_INCLUDERS, self.instance(self.reference(methods)))
        return self.class_block(methods, block)

    def _model_method(self, macro: str, node: Node, arguments: list[Node]) -> None:
        if not arguments or not (word := self.word(arguments[0])):
            return
        method = self.add_method(*word, node, self.place.holder, keys.SINGLETON if macro == "scope" else "")
        given = self.keywords(arguments)
        if macro in ("belongs_to", "has_one") and not given.keys() & {"polymorphic", "through"}:
            named = self.word(given["class_name"]) if "class_name" in given else (word[0].title().replace("_", ""),)
            if named and named[0].strip(":"):
                self.definitions[method].value = self.special("documented", constant_path(self, named[0]))

    # RSpec and Minitest: a group is a subclass of the group around it, and an example is one of its methods.

    def _group(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        block, outer = node.child_by_field_name("block"), self.place.holder
        if block is None or not (outer in self._groups or re.search(r"spec|test", self.path)):
            return None
        values, group = self.visit_all(arguments), self.anonymous_class(node)
        self._groups.add(group)
        nested = outer is not None and outer in self._groups
        self.add_member(group, keys.SUPERCLASS, self.instance(self.reference(outer)) if outer and nested else UNKNOWN)
        if arguments and arguments[0].type in CONSTANTS:
            implied = {"described_class": values[0]} | ({} if nested else {"subject": self.call(values[0])})
            for key, value in implied.items():
                self.add_member(group, key, self.special("implied", value))
        return self.class_block(group, block)

    def _example(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        block = node.child_by_field_name("block")
        if block is None or not (self.place.holder in self._groups or name in ("test", "setup", "teardown")):
            return None
        self.visit_all(arguments)
        word = None
        if name in _MEMOS and self.place.holder:
            word = self.word(arguments[0]) if arguments else ("subject", node.children[0])
        self.method_block(node, block, "", word, "function")
        if word and name.startswith("s") and self.place.holder:
            members = self.definitions[self.place.holder].members
            members["subject"] = list(members[word[0]])
        return UNKNOWN
