"""Includes, macros and conditions, which the parser does not see. Each is taken up as the walk passes its place."""

from __future__ import annotations

import re
import sys
from functools import lru_cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.conditions import is_for_another_platform
from graphmind.languages.c.syntax.directives import NUMBER_MACRO, Event, Text, blanked
from graphmind.languages.c.syntax.generated import generated_functions
from graphmind.languages.c.syntax.places import Places
from graphmind.languages.c.syntax.repairs import Repairs
from graphmind.languages.c.syntax.tokens import CPP_ONLY, KEYWORDS
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import NULL, SCOPE_KINDS, UNKNOWN, Flag, Import, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import MAX_SIGNATURE
from graphmind.syntax.walker import MAX_DOC

# A header with more is a generated table of registers. The rest are shown, but other files do not link to them.
MAX_SHARED_NUMBERS = 5000
_MAX_PARSED_BODY = 4000
_MAX_SHORT_BODY = 40
_NEVER = sys.maxsize

_INCLUDED = re.compile(rb'\s*("[^"\n]+"|<[^>\n]+>)')
_DEFINE = re.compile(r"[\s\\]*([A-Za-z_$][\w$]*)(\([^)]*\))?", re.ASCII)
_NUMBER = re.compile(r"[-(~ ]*\d\w*[) ]*|")
_NUMBER_MACRO = re.compile(NUMBER_MACRO, re.ASCII)
_NAMESPACE_OPENING = re.compile(r"(inline\s+)?namespace\s+([\w:]+)[^{;]*\{")
_NAMESPACE_MACRO = re.compile(r"NAMESPACE|(?:^|_)NS(?:_|$)")
_QUALIFIED_NAME = re.compile(r"[A-Za-z_][\w:]*")
_PASTED = re.compile(r"[ \t]*##[ \t]*")
_STRINGIFIED = re.compile(r"#[ \t]*\w+")
_LOOSE_WORD = re.compile(r"(\.|->|::|\bstruct|\bunion|\benum)?\s*+\b([A-Za-z_]\w*+)(\s*\(|::)?", re.ASCII)
_COMMENT_BESIDE = re.compile(rb"/[/*][*/!<]*(.*?)(?:\*/|$)")


class Preprocessor(Places):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self._events = self.repaired.text.events[::-1]
        self.due = self._events[-1].start if self._events else _NEVER  # Where the next event starts.
        self._writers: dict[str, tuple[tuple[str, ...], str]] = {}  # The parameters and body of macros with braces.
        self._numbers = 0

    # Events.

    def catch_up(self, offset: int) -> None:
        while self.due < offset and self.macro_start is None:
            event = self._events.pop()
            self.due = self._events[-1].start if self._events else _NEVER
            if event.kind == "include":
                self._include(event)
            elif event.kind == "numbers":
                self._define_numbers(event)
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
                value = self.make(Op.NAME, self.scope.lookup_scope, (marks.TAG if before else "") + name)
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
            self.outlines[function].decorators = name.strip()
            if static and not self.header_file:
                self.outlines[function].flags = NodeFlag.PRIVATE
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
        self._describe(macro, named.start(1), event.end, named.end() if parameters else 0)
        if parameters:
            self.outlines[macro].parameters = " ".join(
                format_parameter(word.rstrip("."), ParameterKind.REST if word.endswith(".") else "")
                for word in re.findall(r"\w*\.\.\.|\w+", parameters)
            )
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

    def _define_numbers(self, event: Event) -> None:
        """What `_define` would do for each macro of a run. Headers of registers hold them by the million."""
        terms, text = self.conditions(event.start), self.condition_text(event.start)
        flags, condition = (marks.CONDITIONAL, self.special("text", text=text)) if text else (0, UNKNOWN)
        previous = 0
        for line in _NUMBER_MACRO.finditer(self.repaired.text.bare, event.start, event.end + 1):
            (name, body), start, end = line.groups(), line.start(1), line.end()
            row, column = self.place(start)
            macro = self._add(name, name, "macro", 0, flags, (row, column, row, row), f"#define {name} {body}", "")
            if not previous or self.source.find(b"/", previous, end) >= 0:
                self._describe(macro, start, end)
            members, previous = self.definitions[macro].members, end
            if condition:
                members[marks.CONDITION] = [condition]
            members[marks.BODY] = [self.make(Op.SPECIAL, "text", (), body)]
            self._macros[name] = (macro, terms)
            self._numbers += 1
            if self._numbers <= MAX_SHARED_NUMBERS:
                self.offer(name, macro)

    def _describe(self, macro: int, start: int, end: int, parameters_end: int = 0) -> None:
        outline, source = self.outlines[macro], self.source
        line = source[start:end].partition(b"\n")[0]
        beside = _COMMENT_BESIDE.search(line)
        shown = source[start:parameters_end] if parameters_end else line[: beside.start() if beside else None]
        words = shown.decode(errors="ignore").replace("\\\n", " ").rstrip("\\ \r").split()
        outline.signature = " ".join(["#define", *words])[:MAX_SIGNATURE]
        comments = [beside[1]] if beside else self._comment_lines_above(start)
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
        code = self.repaired.text.bare[start:end].rstrip(" \t")
        start, code = start + len(code) - len(code.lstrip(" \t")), code.lstrip(" \t")
        parse = _parse_short_body if len(code) <= _MAX_SHORT_BODY else _parse_body
        is_code = "(" in code or ">" in code or "." in code
        parsed = parse(code, self.grammar, self.repaired.grammar == "cpp") if is_code else None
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


def _parse_body(code: str, grammar: Grammar, cpp: bool) -> tuple[Node, Text] | None:
    """A macro's body as a block, if it is an expression or statements."""
    if len(code) > _MAX_PARSED_BODY:
        return None
    code = _PASTED.sub(lambda it: "$" * len(it[0]), code.replace("\\", " ").replace("\v", " "))
    code = _STRINGIFIED.sub(lambda it: f'"{blanked(it[0][2:])}"', code)
    text = Text(f"{{{code};}}".encode("latin-1"))
    repairs = Repairs(text, cpp=cpp)
    repairs.statements(1, repairs.count)
    root = Parser(grammar).parse(bytes(text.parsed)).root_node
    return None if root.has_error or root.child_count != 1 else (root.children[0], text)


# Such as `BIT(3)`, which thousands of macros share.
_parse_short_body = lru_cache(maxsize=1024)(_parse_body)
