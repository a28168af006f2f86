"""Where a name stands in the file as it was written, and what it means there, given the `#if` and macros around it."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.directives import Conditions
from graphmind.languages.c.syntax.repairs import Repaired, repair
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op, Use
from graphmind.syntax.grammars import Language
from graphmind.syntax.walker import MAX_NAME, Walker

_ATTRIBUTE = re.compile(rb"(__attribute__|__declspec)|\[\[\s*([\w:]+)")
_ATTRIBUTE_LINE = re.compile(rb"[ \t]*(?:__attribute__|__declspec|\[\[)[^;{}]*")


class Places(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        repaired = source if isinstance(source, Repaired) else repair(b"", cpp=False)
        super().__init__(path, repaired.original or source, language, grammar)
        self.repaired, self.module_name = repaired, ""
        self.header_file = marks.is_header(path)
        self.cpp = repaired.grammar == "cpp" and not marks.is_plain_c(path)
        self.macro_start: int | None = None  # While a macro's body is walked, what turns its offsets into the file's.
        self._condition_starts = [start for start, _ in repaired.text.conditions]
        self._macros: dict[str, tuple[int | None, Conditions]] = {}  # The last #define or #undef of each name.
        self._condition_texts = ["\n".join(terms) for _, terms in repaired.text.conditions]
        self._conditional = any(self._condition_texts)
        self._line_starts = [0, *accumulate([len(line) + 1 for line in repaired.original.split(b"\n")])]
        self._byte_columns = repaired.original.isascii()

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        repaired = repair(source, cpp=language.name == "cpp")
        return repaired, repaired.grammar

    # Places.

    def place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        if self._byte_columns:
            return line, offset - start
        return line, len(self.repaired.original[start:offset].decode(errors="ignore"))

    def position(self, node: Node) -> tuple[int, int]:
        return self.place(node.start_byte + (self.macro_start or 0))

    def comment_above(self, node: Node) -> str:
        # Finding a node's sibling is slow, so first see whether the line above has a comment at all.
        end, source = node.start_byte, self.repaired.original
        start = self._line_starts[max(bisect_right(self._line_starts, end) - 2, 0)]
        return super().comment_above(node) if source.find(b"/", start, end) >= 0 else ""

    def read_attributes(self, definition: int, start: int, end: int) -> None:
        """Stores the attributes of a declaration. They are blanked before parsing, so only the text shows them."""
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

    def conditions(self, offset: int) -> Conditions:
        at = bisect_right(self._condition_starts, offset + (self.macro_start or 0))
        return self.repaired.text.conditions[at - 1][1]

    def condition_text(self, offset: int) -> str:
        return self._condition_texts[bisect_right(self._condition_starts, offset + (self.macro_start or 0)) - 1]

    def use_at(self, kind: str, value: Expr, name: str, offset: int, arguments: Expr = UNKNOWN) -> None:
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] if self._byte_columns else self.place(offset)[1]
        self.uses.append(Use(kind, value, name, line, column, self.scope.owner, arguments))

    def define_at(self, kind: str, name: str, at: int, span: tuple[int, int], parent: int, flags: int = 0) -> int:
        """Add a definition whose name the parser did not see."""
        outer = self.outlines[parent].label[-4 * MAX_NAME :]
        lines = (*self.place(at), self.place(span[0])[0], self.place(max(span[1] - 1, at))[0])
        name = name[:MAX_NAME]
        return self._add(name, f"{outer}.{name}" if outer else name, kind, parent, flags, lines, "", "")

    # Names.

    def offer(self, key: str, definition: int, *, linked: bool = False) -> None:
        """Make a definition visible to this file, and to those that include it or, if `linked`, link to it."""
        self.definitions[0].members.setdefault(key, []).append(self.reference(definition))
        if linked or self.header_file:
            self.published[key] = [NULL]

    def note_conditions(self, definition: int, offset: int) -> None:
        if terms := self.condition_text(offset):
            self.definitions[definition].flags |= marks.CONDITIONAL
            self.add_member(definition, marks.CONDITION, self.special("text", text=terms))

    def global_name(self, name: str, offset: int, *, called: bool = False) -> Expr:
        """A name that is not local. What this file has just defined or undefined decides whether it is a macro."""
        if name in self._macros and self.macro_start is None:
            macro, terms = self._macros[name]
            if not terms or terms == self.conditions(offset)[: len(terms)]:
                if macro is None:
                    name = marks.UNEXPANDED + name
                elif called == bool(self.definitions[macro].flags & marks.TAKES_ARGUMENTS):
                    return self.reference(macro)
        return self.make(Op.NAME, self.scope.lookup_scope, name)

    def free(self, name: Expr, arguments: Expr, offset: int) -> Expr:
        """The `target` of a name that is neither local nor a member."""
        text = self.condition_text(offset) if self._conditional else ""
        return self.make(Op.SPECIAL, "free", (name, arguments), text)

    def target(self, callee: Expr, arguments: Expr, offset: int) -> Expr:
        """The definition that a use stands for, which may depend on the `#if` that it is in."""
        it = self.table[callee]
        if it[0] in (Op.NAME, Op.DEFINITION) or (it[0] == Op.SPECIAL and it[1] == "associated"):
            return self.free(callee, arguments, offset)
        rule = "member" if it[0] == Op.MEMBER else "local"
        return self.make(Op.SPECIAL, rule, (callee, arguments), self.condition_text(offset))
