"""Whose code a use is. The graph gives all that lies outside a function to its module or class, which is too coarse."""

from __future__ import annotations

import re

from graphmind.impact.region import Region
from graphmind.impact.suite import Suite
from graphmind.store.schema import Edge

# Top-level statements that do nothing when their module is imported.
_IDLE = re.compile(
    r"if __name__ ?==|\w+ = [\w.]*(?:TypeVar|NewType)\(|impl\b|export (?:default |type )?(?:\{|\w+;?$)"
    r"|(?:module\.)?exports\b[\w.]* = [^(]*$"
)
_MARK = re.compile(r"\w+\.[\w.]+ = ")


class Holders:
    def __init__(self, region: Region, suite: Suite) -> None:
        self._region, self._suite = region, suite
        self._by_line: dict[int, dict[tuple[int, int], int]] = {}

    def of(self, edge: Edge) -> int:
        """The variable that it gives a value, the test that it is in, or its source. 0 for code that nothing runs."""
        source = self._region.nodes.get(edge.source)
        if source is None:
            return 0
        if source.kind in ("class", "module") and edge.kind == "references" and self._is_marked(edge):
            return 0
        if source.kind == "class":
            # An object that the body makes is the class's own affair, as a model's fields are. A table is not.
            is_entry = edge.kind == "references" and self._region.files[edge.file].role != "test"
            return self._variables(edge.file).get((source.id, edge.line), source.id) if is_entry else source.id
        if source.parent and source.kind != "namespace":
            return source.id
        found = self.block_at(edge.file, edge.line) or self._variables(edge.file).get((source.id, edge.line))
        return found or (0 if _IDLE.match(self._statement(edge)) else source.id)

    def block_at(self, file: int, line: int) -> int:
        """The innermost test, or group of tests, that is written as a callback."""
        around = (it.id for it in reversed(self._suite.blocks(file)) if it.line_start <= line <= it.line_end)
        return next(around, 0)

    def _is_marked(self, edge: Edge) -> bool:
        """As `save` is by `save.alters_data = True`."""
        line = self._region.text(edge.file, edge.line, edge.line)
        return not line[: edge.col].strip() and bool(_MARK.match(line, edge.col))

    def _variables(self, file: int) -> dict[tuple[int, int], int]:
        if file not in self._by_line:
            variables = [it for it in self._region.by_file[file] if it.kind in ("variable", "constant", "field")]
            self._by_line[file] = {
                (node.parent, line): node.id
                for node in sorted(variables, key=self._region.place)
                for line in range(node.line_start, node.line_end + 1)
            }
        return self._by_line[file]

    def _statement(self, edge: Edge) -> str:
        """The first line of the top-level statement that holds a use."""
        lines, line = self._region.lines(edge.file), edge.line
        while 1 < line <= len(lines) and lines[line - 1][:1] in ("", " ", "\t", "}", "#"):
            line -= 1
        return self._region.text(edge.file, line, line)
