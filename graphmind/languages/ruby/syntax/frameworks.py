"""Walks the calls with which Rails, RSpec and Minitest define methods and classes."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.expressions import CONSTANT_NODES, LiteralName
from graphmind.languages.ruby.syntax.signatures import constant_path
from graphmind.languages.ruby.syntax.visibility import VisibilityWalker
from graphmind.syntax.facts import UNKNOWN, Expr

_GROUP_MACROS = {"describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context"}
_EXAMPLES_AND_HOOKS = {"it", "specify", "scenario", "example", "before", "after", "around", "test", "setup", "teardown"}
_MEMOIZED_HELPERS = {"let", "let!", "subject", "subject!"}
_ASSOCIATIONS = {"belongs_to", "has_one", "has_many", "has_and_belongs_to_many"}


class FrameworkWalker(VisibilityWalker):
    @cached_property
    def _groups(self) -> set[int]:
        """Holds the anonymous classes that stand for example groups, such as `describe` blocks."""
        return set()

    def walk_macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        if name in _GROUP_MACROS and self.context.method is None and self.text(receiver) in ("", "RSpec", "::RSpec"):
            return self._walk_example_group(node, arguments)
        if receiver is None and self.context.target_class and self.context.method is None:
            if name in _EXAMPLES_AND_HOOKS or name in _MEMOIZED_HELPERS:
                return self._walk_example(name, node, arguments)
            if name in ("included", "class_methods"):
                return self._walk_concern_block(name, node)
            if name in _ASSOCIATIONS or (name == "scope" and len(arguments) == 2):
                self._define_model_method(name, node, arguments)
        return super().walk_macro(name, node, receiver, arguments)

    # Rails.

    def _walk_concern_block(self, name: str, node: Node) -> Expr | None:
        """Walks an `included` or `class_methods` block of an `ActiveSupport::Concern`.

        The block applies to the classes that include the concern.
        """
        target_class, block = self.context.target_class, node.child_by_field_name("block")
        if not target_class or block is None or self.definitions[target_class].kind != keys.MODULE:
            return None
        if name == "included":
            with self.in_context(self.context._replace(method_key="included")):
                return self.walk_block(block, self.receiver_in(target_class, keys.SINGLETON))
        methods = self.define_anonymous(node, keys.MODULE)
        self.add_member(target_class, keys.EXTEND_ON_INCLUDE, self.instance(self.reference(methods)))
        return self.walk_class_block(methods, block)

    def _define_model_method(self, macro: str, node: Node, arguments: list[Node]) -> None:
        """Defines the method that an Active Record association or `scope` generates."""
        if not arguments or not (literal := self.literal_name(arguments[0])):
            return
        method = self.add_method(*literal, node, self.context.target_class, keys.SINGLETON if macro == "scope" else "")
        options = self.keyword_arguments(arguments)
        if macro not in ("belongs_to", "has_one") or options.keys() & {"polymorphic", "through"}:
            return
        if "class_name" in options:
            option = self.literal_name(options["class_name"])
            class_name = option.text if option else ""
        else:
            class_name = literal.text.title().replace("_", "")
        if class_name.strip(":"):
            self.definitions[method].value = self.special("documented_type", constant_path(self, class_name))

    # RSpec and Minitest. A group is a subclass of the enclosing group, and an example is a method of its group.

    def _walk_example_group(self, node: Node, arguments: list[Node]) -> Expr | None:
        block, outer_class = node.child_by_field_name("block"), self.context.target_class
        if block is None or not (outer_class in self._groups or re.search(r"spec|test", self.path)):
            return None
        values, group = self.visit_all(arguments), self.define_anonymous(node)
        self._groups.add(group)
        is_nested = outer_class is not None and outer_class in self._groups
        superclass = self.instance(self.reference(outer_class)) if outer_class and is_nested else UNKNOWN
        self.add_member(group, keys.SUPERCLASS, superclass)
        if arguments and arguments[0].type in CONSTANT_NODES:
            implicit_methods = {"described_class": values[0]}
            if not is_nested:
                implicit_methods["subject"] = self.call(values[0])
            for key, value in implicit_methods.items():
                self.add_member(group, key, self.special("implicit_method", value))
        return self.walk_class_block(group, block)

    def _walk_example(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        """Walks an example, a hook, or a `let` or `subject`, whose block runs as a method of the group."""
        block = node.child_by_field_name("block")
        if block is None or not (self.context.target_class in self._groups or name in ("test", "setup", "teardown")):
            return None
        self.visit_all(arguments)
        literal = None
        if name in _MEMOIZED_HELPERS and self.context.target_class:
            literal = self.literal_name(arguments[0]) if arguments else LiteralName("subject", node.children[0])
        self.walk_method_block(node, block, "", literal, "function")
        if literal and name.startswith("subject") and self.context.target_class:
            members = self.definitions[self.context.target_class].members
            members["subject"] = list(members[literal.text])
        return UNKNOWN
