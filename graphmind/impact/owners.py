"""Decides which definition a use belongs to (its owner), when `impact` looks for dependents.

The graph assigns all code outside functions to the enclosing module or class, which is too coarse. Here such code
belongs to the variable that it initialises, or to the enclosing test block, such as `it(...)`.
"""

from __future__ import annotations

import re

from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.languages.registry import conventions_of
from graphmind.store.schema import Edge

_ATTRIBUTE_ASSIGNMENT = re.compile(r"\w+\.[\w.]+ = ")
# A line that is empty or starts with one of these does not start a top-level statement.
_CONTINUATION_STARTS = ("", " ", "\t", "}", "#")


class Owners:
    def __init__(self, region: Region, suite: Suite) -> None:
        self._region, self._suite = region, suite
        self._variables_by_file: dict[int, dict[tuple[int, int], int]] = {}

    def of(self, edge: Edge) -> int:
        """Returns the id of the variable, test block or definition that owns a use, or 0 if the use runs no code."""
        source = self._region.nodes.get(edge.source)
        if source is None:
            return 0
        if source.kind in ("class", "module") and edge.kind == "references" and self._only_sets_attribute(edge):
            return 0
        if source.kind == "class":
            # A call in a class body, such as `name = CharField()`, belongs to the class. A mere reference, such as
            # `handlers = [save]`, belongs to the variable.
            is_table_entry = edge.kind == "references" and self._region.files[edge.file].role != "test"
            return (self._variable_at(edge) or source.id) if is_table_entry else source.id
        if source.parent and source.kind != "namespace":
            return source.id
        if owner := self.block_at(edge.file, edge.line) or self._variable_at(edge):
            return owner
        statement_without_effect = conventions_of(self._region.files[edge.file].family).statement_without_effect
        return 0 if statement_without_effect.match(self._statement_start(edge)) else source.id

    def block_at(self, file: int, line: int) -> int:
        """Returns the id of the innermost callback test or group around a line, such as `it` or `describe`, or 0."""
        for block in reversed(self._suite.blocks(file)):
            if block.line_start <= line <= block.line_end:
                return block.id
        return 0

    def _only_sets_attribute(self, edge: Edge) -> bool:
        """Returns whether a use only gives its target an attribute, as in `save.alters_data = True`."""
        line = self._region.text(edge.file, edge.line, edge.line)
        return not line[: edge.col].strip() and bool(_ATTRIBUTE_ASSIGNMENT.match(line, edge.col))

    def _variable_at(self, edge: Edge) -> int:
        """Returns the id of the variable whose declaration holds a use, or 0."""
        if edge.file not in self._variables_by_file:
            nodes = self._region.by_file[edge.file]
            variables = [node for node in nodes if node.kind in ("variable", "constant", "field")]
            self._variables_by_file[edge.file] = {
                (variable.parent, line): variable.id
                for variable in sorted(variables, key=self._region.place)
                for line in range(variable.line_start, variable.line_end + 1)
            }
        return self._variables_by_file[edge.file].get((edge.source, edge.line), 0)

    def _statement_start(self, edge: Edge) -> str:
        """Returns the first line of the top-level statement that holds a use."""
        lines, line = self._region.lines(edge.file), edge.line
        while 1 < line <= len(lines) and lines[line - 1][:1] in _CONTINUATION_STARTS:
            line -= 1
        return self._region.text(edge.file, line, line)
