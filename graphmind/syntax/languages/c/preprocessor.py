"""Includes, macros and conditions, which the parser does not see. Each is taken up as the walk passes its place."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from graphmind.syntax.catalog import Language
from graphmind.syntax.facts import NULL, SCOPE_KINDS, UNKNOWN, Expr, Flag, Import, Op, Use
from graphmind.syntax.languages.c import marks
from graphmind.syntax.languages.c.conditions import is_for_another_platform
from graphmind.syntax.languages.c.directives import Conditions, Event, Text, blanked
from graphmind.syntax.languages.c.generated import generated_functions
from graphmind.syntax.languages.c.repairs import Repaired, Repairs, repair
from graphmind.syntax.languages.c.tokens import CPP_ONLY, KEYWORDS
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import MAX_SIGNATURE
from graphmind.syntax.walker import MAX_DOC, MAX_NAME, Walker

# A header with more is a generated table of registers. The rest are shown, but other files do not link to them.
MAX_SHARED_NUMBERS = 5000
_MAX_PARSED_BODY = 4000

_INCLUDED = re.compile(rb'\s*("[^"\n]+"|<[^>\n]+>)')
_DEFINE = re.compile(r"[\s\\]*([A-Za-z_$][\w$]*)(\([^)]*\))?", re.ASCII)
_NUMBER = re.compile(r"[-(~ ]*\d\w*[) ]*|")
_NAMESPACE_OPENING = re.compile(r"(inline\s+)?namespace\s+([\w:]+)[^{;]*\{")
_NAMESPACE_MACRO = re.compile(r"NAMESPACE|(?:^|_)NS(?:_|$)")
_QUALIFIED_NAME = re.compile(r"[A-Za-z_][\w:]*")
_PASTED = re.compile(r"[ \t]*##[ \t]*")
_STRINGIFIED = re.compile(r"#[ \t]*\w+")
_LOOSE_WORD = re.compile(r"(\.|->|::|\bstruct|\bunion|\benum)?\s*+\b([A-Za-z_]\w*+)(\s*\(|::)?", re.ASCII)
_COMMENT_BESIDE = re.compile(rb"/[/*][*/!<]*(.*?)(?:\*/|$)")


class Preprocessor(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        repaired = source if isinstance(source, Repaired) else repair(b"", cpp=False)
        super().__init__(path, repaired.original or source, language, grammar)
        self.repaired, self.module_name = repaired, ""
        self.header_file = marks.is_header(path)
        self.cpp = repaired.grammar == "cpp" and not marks.is_plain_c(path)
        self.macro_start: int | None = None  # While a macro's body is walked, what turns its offsets into the file's.
        self._events = repaired.text.events[::-1]
        self._condition_starts = [start for start, _ in repaired.text.conditions]
        self._macros: dict[str, tuple[int | None, Conditions]] = {}  # The last #define or #undef of each name.
        self._writers: dict[str, tuple[tuple[str, ...], str]] = {}  # The parameters and body of macros with braces.
        self._numbers = 0

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        repaired = repair(source, cpp=language.name == "cpp")
        return repaired, repaired.grammar

    # Places.

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.repaired.original))]

    def place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, len(self.repaired.original[self._line_starts[line - 1] : offset].decode(errors="ignore"))

    def position(self, node: Node) -> tuple[int, int]:
        return super().position(node) if self.macro_start is None else self.place(self.macro_start + node.start_byte)

    def text(self, node: Node | None) -> str:
        return "" if node is None else self.source[node.start_byte : node.end_byte].decode(errors="ignore")

    def conditions(self, offset: int) -> Conditions:
        at = bisect_right(self._condition_starts, offset + (self.macro_start or 0))
        return self.repaired.text.conditions[at - 1][1]

    def use_at(self, kind: str, value: Expr, name: str, offset: int) -> None:
        self.uses.append(Use(kind, value, name, *self.place(offset), self.scope.owner))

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
        if terms := self.conditions(offset):
            self.definitions[definition].flags |= marks.CONDITIONAL
            self.add_member(definition, marks.CONDITION, self.special("text", text="\n".join(terms)))

    def global_name(self, name: str, offset: int, *, called: bool = False) -> Expr:
        """A name that is not local. What this file has just defined or undefined decides whether it is a macro."""
        if name in self._macros and self.macro_start is None:
            macro, terms = self._macros[name]
            if terms == self.conditions(offset)[: len(terms)]:
                if macro is None:
                    name = marks.UNEXPANDED + name
                elif called == bool(self.definitions[macro].flags & marks.TAKES_ARGUMENTS):
                    return self.reference(macro)
        return self.make(Op.NAME, self.scope.home, name)

    def target(self, callee: Expr, arguments: Expr, offset: int) -> Expr:
        """The definition that a use stands for, which may depend on the `#if` that it is in."""
        it = self.table[callee]
        free = it[0] in (Op.NAME, Op.DEFINITION) or (it[0] == Op.SPECIAL and it[1] == "associated")
        rule = "free" if free else "member" if it[0] == Op.MEMBER else "local"
        return self.special(rule, callee, arguments, text="\n".join(self.conditions(offset)))

    # Events.

    def catch_up(self, offset: int) -> None:
        while self._events and self._events[-1].start < offset and self.macro_start is None:
            event = self._events.pop()
            if event.kind == "include":
                self._include(event)
            elif event.kind == "loose":
                self.read_loosely(event.start, event.end)
            elif event.kind == "macro":
                self.read_loosely(event.start, event.end)
                self._generate(event)
                self._macro_among_declarations(event)
            elif named := _DEFINE.match(self.repaired.text.bare, event.start, event.end):
                macro = self._define(event, named) if event.kind == "define" else None
                self._macros[named[1]] = (macro, self.conditions(event.start))

    def _include(self, event: Event) -> None:
        if included := _INCLUDED.match(self.source, event.start, event.end):
            written = included[1].decode(errors="ignore")
            module = self.make(Op.IMPORT, written)
            self.published[marks.INCLUDERS + written[1:-1].rpartition("/")[2]] = [NULL]
            foreign = any(map(is_for_another_platform, self.conditions(event.start)))
            self.definitions[0].wildcards.append(self.special("elsewhere", text=written) if foreign else module)
            self.imports.append(Import(self.place(event.start)[0], written[1:-1], None, None, module, module))
            self.use_at("imports", module, written[1:-1], included.start(1) + 1)

    def read_loosely(self, start: int, end: int, hidden: tuple[str, ...] = ()) -> None:
        """Record the names in code that is not parsed. Which of them it declares is not known."""
        bare = self.repaired.text.bare
        for word in _LOOSE_WORD.finditer(bare, start, end):
            before, name, after = word.groups("")
            if name in hidden or (name in KEYWORDS and (self.cpp or name not in CPP_ONLY)) or after == "::":
                continue
            if "#" in bare[word.start(2) - 2 : word.start(2)] + bare[word.end(2) : word.end(2) + 2]:
                continue
            if before in (".", "->", "::"):
                value = self.member(UNKNOWN, name)
            elif self.find(name):
                continue
            else:
                value = self.make(Op.NAME, self.scope.home, (marks.TAG if before else "") + name)
                value = self.special("loose", self.target(value, UNKNOWN, word.start(2)))
            if after or before not in (".", "->", "::"):
                self.use_at("calls" if after else "references", value, name, word.start(2))

    def _generate(self, event: Event) -> None:
        name, _, arguments = self.repaired.text.bare[event.start : event.end].partition("(")
        holder, writer = self.scope.holder, self._writers.get(name.strip())
        if holder is None or writer is None or self.definitions[holder].kind not in SCOPE_KINDS:
            return
        for called, static in generated_functions(*writer, arguments.rpartition(")")[0]):
            flags = marks.UNTYPED | (marks.INTERNAL if static else 0)
            function = self.define_at("function", called, event.start, event[:2], holder, flags)
            written = self.source[event.start : event.end].decode(errors="ignore")
            self.outlines[function].signature = " ".join(written.split())[:MAX_SIGNATURE]
            self.note_conditions(function, event.start)
            self.offer(called, function)
            self.offer(marks.DEFINED + called, function, linked=not static)

    def _macro_among_declarations(self, event: Event) -> None:
        """Follow a macro that opens or closes a namespace."""
        name, _, argument = self.repaired.text.bare[event.start : event.end].partition("(")
        holder = self.scope.holder
        if holder is None or not self.cpp or not _NAMESPACE_MACRO.search(name):
            return
        if re.search("END|CLOSE", name):
            if self.in_macro_namespace():
                self.pop()
        elif re.search("BEGIN|START|OPEN", name) and self.definitions[holder].kind in ("module", "namespace"):
            given = _QUALIFIED_NAME.match(argument.strip())
            name = given[0] if given else name.strip()
            namespace = self.define_at("namespace", name, event.start, event[:2], holder, Flag.HIDDEN)
            self.outlines[namespace].label = self.outlines[holder].label
            if given:
                self.offer(name, namespace)
            self.enter(namespace)

    def in_macro_namespace(self) -> bool:
        it = self.definitions[self.scope.holder or 0]
        return it.kind == "namespace" and it.flags & (Flag.HIDDEN | marks.TRANSPARENT) == Flag.HIDDEN

    # Macros.

    def _define(self, event: Event, named: re.Match[str]) -> int | None:
        name, parameters = named[1], named[2]
        body = " ".join(self.repaired.text.bare[named.end() : event.end].replace("\\", " ").split())
        if body == name:
            return None
        flags = marks.TAKES_ARGUMENTS if parameters else 0
        macro = self.define_at("macro", name, named.start(1), (event.start, event.end), 0, flags)
        self._describe(macro, event, named)
        self.note_conditions(macro, event.start)
        number = not parameters and _NUMBER.fullmatch(body)
        self._numbers += bool(number)
        if not number or self._numbers <= MAX_SHARED_NUMBERS:
            self.offer(name, macro)
        if not parameters and body and len(body) < 200 and '"' not in body:
            self.add_member(macro, marks.BODY, self.special("text", text=body))
        if not number and not self._names_namespace(macro, body, event):
            hidden = (*re.findall(r"\w+", parameters or ""), "__VA_ARGS__", "__VA_OPT__")
            self._body(macro, named.end(), event.end, hidden)
            if parameters and "{" in body:
                self._writers[name] = (hidden, body)
        return macro

    def _describe(self, macro: int, event: Event, named: re.Match[str]) -> None:
        outline, source = self.outlines[macro], self.source
        line = source[named.start(1) : event.end].partition(b"\n")[0]
        beside = _COMMENT_BESIDE.search(line)
        shown = source[named.start(1) : named.end()] if named[2] else line[: beside.start() if beside else None]
        words = shown.decode(errors="ignore").replace("\\\n", " ").rstrip("\\ \r").split()
        outline.signature = " ".join(["#define", *words])[:MAX_SIGNATURE]
        comments = [beside[1]] if beside else self._comment_lines_above(event.start)
        outline.doc = "\n".join(it.decode(errors="ignore").strip("/*! \t\r") for it in comments).strip()[:MAX_DOC]

    def _comment_lines_above(self, offset: int) -> list[bytes]:
        lines: list[bytes] = []
        end = self.source.rfind(b"\n", 0, offset)
        while end > 0 and len(lines) < 100:
            start = self.source.rfind(b"\n", 0, end) + 1
            if self.repaired.text.bare[start:end].strip() or not self.source[start:end].strip():
                break
            lines.append(self.source[start:end])
            end = start - 1
        return lines[::-1]

    def _names_namespace(self, macro: int, body: str, event: Event) -> bool:
        """Note the namespaces that a macro opens or stands for. Its type is the innermost."""
        if not _NAMESPACE_MACRO.search(self.definitions[macro].name):
            return False
        opened = [("", body)] if _QUALIFIED_NAME.fullmatch(body) else _NAMESPACE_OPENING.findall(body)
        parent = 0
        for inline, path in opened:
            for name in filter(None, path.split("::")):
                flags = Flag.HIDDEN | (marks.TRANSPARENT if inline else 0)
                parent = self.define_at("namespace", name, event.start, event[:2], parent, flags)
                self.offer(name, parent)
                self.definitions[macro].type = self.reference(parent)
        return bool(opened)

    def _body(self, macro: int, start: int, end: int, parameters: tuple[str, ...]) -> None:
        outer, source = self.scope, self.source
        while self.scope.outer is not None:
            self.scope = self.scope.outer
        self.push(Frame()).owner = macro
        code = self.repaired.text.bare[start:end]
        parsed = self._parse_body(code) if "(" in code or ">" in code or "." in code else None
        if parsed is None:
            self.read_loosely(start, end, parameters)
            if _QUALIFIED_NAME.fullmatch(code.strip()) and code.strip() not in parameters:
                self.definitions[macro].value = self.make(Op.NAME, 0, code.strip())
        else:
            block, text = parsed
            for event in text.events:
                self.read_loosely(start - 1 + event.start, start - 1 + event.end, parameters)
            own = self.definitions[macro].name
            self.bind(own, self.make(Op.NAME, 0, marks.UNEXPANDED + own), named=True)
            for name in parameters:
                self.bind(name, self.special("parameter"))
            self.source, self.macro_start = bytes(text.parsed), start - 1
            self.definitions[macro].value = self.visit(block)
            self.source, self.macro_start = source, None
        self.scope = outer

    def _parse_body(self, code: str) -> tuple[Node, Text] | None:
        """A macro's body as a block, if it is an expression or statements."""
        if len(code) > _MAX_PARSED_BODY:
            return None
        code = _PASTED.sub(lambda it: "$" * len(it[0]), code.replace("\\", " ").replace("\v", " "))
        code = _STRINGIFIED.sub(lambda it: f'"{blanked(it[0][2:])}"', code)
        text = Text(f"{{{code};}}".encode("latin-1"))
        repairs = Repairs(text, cpp=self.repaired.grammar == "cpp")
        repairs.statements(1, repairs.count)
        root = self._parser.parse(bytes(text.parsed)).root_node
        return None if root.has_error or root.child_count != 1 else (root.children[0], text)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.grammar)
