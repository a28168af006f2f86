"""Maps offsets to lines and columns of the original file, and looks up the names that are not local.

A lookup takes account of the `#if` conditions and the macros that apply at the name's offset.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.directives import Conditions
from graphmind.languages.c.syntax.repairs import RepairedSource, repair
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op, Use
from graphmind.syntax.grammars import Language
from graphmind.syntax.walker import MAX_NAME, Walker

_ATTRIBUTE = re.compile(rb"(__attribute__|__declspec)|\[\[\s*([\w:]+)")
_ATTRIBUTE_LINE = re.compile(rb"[ \t]*(?:__attribute__|__declspec|\[\[)[^;{}]*")


class PositionWalker(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        repaired = source if isinstance(source, RepairedSource) else repair(b"", cpp=False)
        super().__init__(path, repaired.original or source, language, grammar)
        self.repaired, self.module_name = repaired, ""
        self.is_header = constants.is_header(path)
        # This is true if the code is treated as C++. A `.c` file never is, even if the C++ grammar parsed it.
        self.cpp = repaired.grammar == "cpp" and not constants.is_plain_c(path)
        # This is None except while a macro's body is walked. Adding it to a node's offset gives the file offset.
        self.macro_start: int | None = None
        self._condition_starts = [start for start, _ in repaired.text.conditions]
        # This maps a macro's name to its latest definition (None after an `#undef`) and that directive's conditions.
        self._macros: dict[str, tuple[int | None, Conditions]] = {}
        self._condition_texts = ["\n".join(conditions) for _, conditions in repaired.text.conditions]
        self._has_conditions = any(self._condition_texts)
        self._line_starts = [0, *accumulate([len(line) + 1 for line in repaired.original.split(b"\n")])]
        self._columns_are_bytes = repaired.original.isascii()

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        repaired = repair(source, cpp=language.name == "cpp")
        return repaired, repaired.grammar

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Returns the line, counted from 1, and the column in characters of a byte offset."""
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        if self._columns_are_bytes:
            return line, offset - start
        return line, len(self.repaired.original[start:offset].decode(errors="ignore"))

    def position(self, node: Node) -> tuple[int, int]:
        return self.line_and_column(node.start_byte + (self.macro_start or 0))

    def comment_above(self, node: Node) -> str:
        # Finding a node's sibling is slow, so this first checks that the line above has a comment at all.
        end, source = node.start_byte, self.repaired.original
        start = self._line_starts[max(bisect_right(self._line_starts, end) - 2, 0)]
        return super().comment_above(node) if source.find(b"/", start, end) >= 0 else ""

    def read_attributes(self, definition: int, start: int, end: int) -> None:
        """Stores a declaration's attributes. They are read from the text, because they are blanked before parsing."""
        line = bisect_right(self._line_starts, start) - 1
        while line > 0 and _ATTRIBUTE_LINE.fullmatch(self.source, *self._line_starts[line - 1 : line + 1]):
            line -= 1
        line_start = self._line_starts[line]
        first = max(line_start, *(self.source.rfind(mark, line_start, start) + 1 for mark in (b";", b"}")))
        if attributes := _ATTRIBUTE.findall(self.source, first, end):
            outline = self.outlines[definition]
            outline.decorators = b" ".join(keyword or name for keyword, name in attributes).decode()
            outline.preamble_line = min(outline.preamble_line or line + 1, line + 1)

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode("utf-8", "ignore")

    def conditions_at(self, offset: int) -> Conditions:
        """Returns the `#if` conditions that hold at an offset."""
        index = bisect_right(self._condition_starts, offset + (self.macro_start or 0))
        return self.repaired.text.conditions[index - 1][1]

    def condition_text(self, offset: int) -> str:
        """Returns the `#if` conditions that hold at an offset, one on each line."""
        return self._condition_texts[bisect_right(self._condition_starts, offset + (self.macro_start or 0)) - 1]

    def use_at(self, kind: str, value: Expr, name: str, offset: int, arguments: Expr = UNKNOWN) -> None:
        """Records a use of a name at an offset in the file."""
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] if self._columns_are_bytes else self.line_and_column(offset)[1]
        self.uses.append(Use(kind, value, name, line, column, self.scope.owner, arguments))

    def define_at(
        self, kind: str, name: str, name_offset: int, span: tuple[int, int], parent: int, flags: int = 0
    ) -> int:
        """Adds a definition whose name the parser did not see, and returns its index."""
        outer = self.outlines[parent].label[-4 * MAX_NAME :]
        lines = (
            *self.line_and_column(name_offset),
            self.line_and_column(span[0])[0],
            self.line_and_column(max(span[1] - 1, name_offset))[0],
        )
        name = name[:MAX_NAME]
        return self._add(name, f"{outer}.{name}" if outer else name, kind, parent, flags, lines, "", "")

    # Names.

    def export(self, key: str, definition: int, *, linked: bool = False) -> None:
        """Makes a definition visible to this file and to the files that include this file.

        With `linked`, any other file can link to the definition too.
        """
        self.definitions[0].members.setdefault(key, []).append(self.reference(definition))
        if linked or self.is_header:
            self.published[key] = [NULL]

    def store_conditions(self, definition: int, offset: int) -> None:
        """Stores on a definition the `#if` conditions that hold at an offset."""
        if conditions := self.condition_text(offset):
            self.definitions[definition].flags |= constants.CONDITIONAL
            self.add_member(definition, constants.CONDITION, self.special("text", text=conditions))

    def global_name(self, name: str, offset: int, *, is_called: bool = False) -> Expr:
        """Returns the value of a name that is not local. `is_called` says that the name is followed by arguments.

        The value may be a macro that this file has defined earlier, unless an `#undef` has removed the macro since.
        """
        if name in self._macros and self.macro_start is None:
            macro, conditions = self._macros[name]
            if not conditions or conditions == self.conditions_at(offset)[: len(conditions)]:
                if macro is None:
                    name = constants.UNEXPANDED + name
                elif is_called == bool(self.definitions[macro].flags & constants.TAKES_ARGUMENTS):
                    return self.reference(macro)
        return self.make(Op.NAME, self.scope.lookup_scope, name)

    def global_target(self, name: Expr, arguments: Expr, offset: int) -> Expr:
        """Returns an expression for the definition that a global name refers to, under the `#if` conditions at
        `offset`.
        """
        text = self.condition_text(offset) if self._has_conditions else ""
        return self.make(Op.SPECIAL, "global_name", (name, arguments), text)

    def use_target(self, callee: Expr, arguments: Expr, offset: int) -> Expr:
        """Returns an expression for the definition that a use refers to, which may depend on the enclosing `#if`."""
        expression = self.table[callee]
        if expression[0] in (Op.NAME, Op.DEFINITION) or (
            expression[0] == Op.SPECIAL and expression[1] == "argument_dependent"
        ):
            return self.global_target(callee, arguments, offset)
        evaluator_name = "member" if expression[0] == Op.MEMBER else "local"
        return self.make(Op.SPECIAL, evaluator_name, (callee, arguments), self.condition_text(offset))
