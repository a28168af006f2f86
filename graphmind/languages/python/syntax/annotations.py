"""Walks Python's type annotations, forward references and `# type:` comments.

An annotation is recorded as a value of the type that it names. For example, `Cart` becomes an instance of `Cart`.
"""

from __future__ import annotations

import re

from tree_sitter import Node, Parser, Range

from graphmind.languages.python.syntax.expressions import TYPE_WRAPPERS, ExpressionWalker
from graphmind.syntax.facts import UNKNOWN, Expr, Op
from graphmind.syntax.visitor import child_of_type, children

_TYPE_COMMENT = re.compile(rb" +# type: (?!ignore)([^#\r\n]+)")
# A longer string is unlikely to be a type, and is not parsed.
_MAX_TYPE_BYTES = 1000


class AnnotationWalker(ExpressionWalker):
    def read_annotation(self, node: Node | None, kind: str = "references") -> Expr:
        return UNKNOWN if node is None else self.within_depth(self._walk_annotation, node, kind)

    def _walk_annotation(self, node: Node, kind: str) -> Expr:
        node_type = node.type
        parts = [] if node_type in ("identifier", "attribute") else children(node)
        if node_type in ("type", "parenthesized_expression") and parts:
            return self.read_annotation(parts[0], kind)
        if node_type in ("identifier", "attribute"):
            value, name = self.visit_use(node, kind), self.last_name(node)
            if name == "Self" and self.scope.receiver:
                return self.scope.receiver
            return UNKNOWN if name in ("Any", "Final", "TypeAlias", "ClassVar") else self.instance(value)
        if node_type in ("union_type", "binary_operator"):
            return self.union([self.read_annotation(part) for part in parts])
        if node_type in ("generic_type", "subscript") and len(parts) > 1:
            return self._subscripted_type(
                parts[0], children(parts[1]) if node_type == "generic_type" else parts[1:], kind
            )
        if node_type == "string":
            return self._forward_reference(child_of_type(node, "string_content"))
        value = self.visit(node)
        return value if node_type == "none" else self.instance(value)

    def _subscripted_type(self, head: Node, nodes: list[Node], kind: str) -> Expr:
        """Returns a value of a type such as `list[int]`, where `head` is `list` and `nodes` are the type arguments."""
        name, generic = self.last_name(head), self.visit_use(head, kind)
        nodes = [node.children[0] if node.type == "type" else node for node in nodes]
        if name == "Literal":
            return self.union(self.visit_all(nodes))
        if name in TYPE_WRAPPERS and nodes:
            self.visit_all(nodes[1:])
            return self.read_annotation(nodes[0])
        if name == "Callable" and len(nodes) == 2:
            parameter_types = tuple([self.read_annotation(parameter) for parameter in children(nodes[0])])
            return self.make(Op.SIGNATURE, parameter_types, self.read_annotation(nodes[1]))
        values = [self.read_annotation(node) for node in nodes]
        if name == "Union":
            return self.union(values)
        if name in ("Type", "type") and values:
            return self.make(Op.TYPE, values[0])
        if name in ("Tuple", "tuple") and values:
            return self.builtin("tuple", values[0]) if nodes[-1].type == "ellipsis" else self.make(Op.TUPLE, (*values,))
        return self.instance(generic, values)

    def _forward_reference(self, content: Node | None) -> Expr:
        """Returns the type in a forward reference such as `"Cart"`.

        The string is parsed where it lies in the file, so that the names in it keep their positions.
        """
        return UNKNOWN if content is None else self._parse_type(content.range)

    def type_comment(self, statement: Node) -> Expr:
        """Returns the type that a `# type:` comment gives an assignment."""
        match = _TYPE_COMMENT.match(self.source, statement.end_byte)
        if match is None:
            return UNKNOWN
        row, column = statement.end_point
        start, end = ((row, column + offset - statement.end_byte) for offset in match.span(1))
        return self._parse_type(Range(start, end, *match.span(1)))

    def _parse_type(self, span: Range) -> Expr:
        if span.end_byte - span.start_byte > _MAX_TYPE_BYTES:
            return UNKNOWN
        root = Parser(self.grammar, included_ranges=[span]).parse(self.source).root_node
        return UNKNOWN if root.has_error or root.child_count != 1 else self.read_annotation(root.children[0])
