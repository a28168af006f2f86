"""Marks the Ruby methods that `private` or `private_class_method` makes private.

The mark goes only on the method's outline, which is the record that becomes a node in the graph. Resolution ignores
visibility, because `send` and `method(:name)` can reach private methods.
"""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.macros import MacroWalker
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import Expr, Op
from graphmind.syntax.scopes import Scope
from graphmind.syntax.visitor import children

_VISIBILITY_MACROS = {
    "private",
    "protected",
    "public",
    "module_function",
    "private_class_method",
    "public_class_method",
}
# A `private` without arguments affects only the methods that `def` or one of these calls defines.
_METHOD_DEFINING_MACROS = {"attr", "attr_reader", "attr_writer", "attr_accessor", "define_method"}
_NAME_LISTS = ("array", "symbol_array", "string_array", "splat_argument")


class VisibilityWalker(MacroWalker):
    @cached_property
    def _private_scopes(self) -> set[Scope]:
        """Holds the bodies in which a `private` without arguments is in effect."""
        return set()

    @cached_property
    def _is_private_by_argument(self) -> dict[int, bool]:
        """Maps the node id of an argument, such as the `def` in `private def name`, to whether it is made private."""
        return {}

    def walk_macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        target_class = self.context.target_class
        if name in _VISIBILITY_MACROS and receiver is None and target_class and self.context.method is None:
            self._set_visibility(target_class, name, arguments)
        return super().walk_macro(name, node, receiver, arguments)

    def _set_visibility(self, target_class: int, macro: str, arguments: list[Node]) -> None:
        """Sets the visibility of the methods that a macro's arguments name or define.

        Without arguments, the macro sets the visibility of the methods that follow it.
        """
        is_private, is_class_method = macro.startswith("private"), macro.endswith("class_method")
        if not arguments and not is_class_method:
            if is_private:
                self._private_scopes.add(self.scope)
            else:
                self._private_scopes.discard(self.scope)
        key_prefix = keys.SINGLETON if is_class_method else self.context.key_prefix
        pending = list(arguments)
        while pending:
            argument = pending.pop()
            if argument.type in _NAME_LISTS:
                pending += children(argument)
            elif literal := self.literal_name(argument):
                self._mark_member(target_class, key_prefix, literal.text, is_private=is_private)
            else:
                self._is_private_by_argument[argument.id] = is_private
                # The definition may be wrapped in another macro, as in `private memoize def name`.
                inner = children(argument.child_by_field_name("arguments"))
                pending += [child for child in inner if child.type in ("call", "method", "singleton_method")]

    def _mark_member(self, target_class: int, key_prefix: str, name: str, *, is_private: bool) -> None:
        members = self.definitions[target_class].members
        counterparts = members.get(name if key_prefix else keys.SINGLETON + name, ())
        for member in members.get(key_prefix + name, ()):
            # A module function has one node for both its instance method and its singleton method. Making one of them
            # private leaves the other public, so the node is not marked.
            if self.op(member) == Op.DEFINITION and member not in counterparts:
                outline = self.outlines[self.table[member][1]]
                outline.flags = outline.flags | NodeFlag.PRIVATE if is_private else outline.flags & ~NodeFlag.PRIVATE

    def complete_outline(self, definition: int, name: Node, extent: Node) -> None:
        if self.definitions[definition].kind == "method" and self._is_defined_private(extent):
            self.outlines[definition].flags |= NodeFlag.PRIVATE

    def _is_defined_private(self, node: Node) -> bool:
        """Returns whether the methods that a `def` or a macro call defines start out private."""
        if node.id in self._is_private_by_argument:
            return self._is_private_by_argument[node.id]
        if self.scope not in self._private_scopes:
            return False
        return node.type == "method" or self.text(node.child_by_field_name("method")) in _METHOD_DEFINING_MACROS
