"""Records the includes and macros of a C or C++ file.

Directives and some macro invocations are hidden from the parser, so they are missing from the syntax tree. Each hidden
piece of text is an `Event`, which the walker processes when it passes the event's offset.
"""

from __future__ import annotations

import re
import sys
from functools import lru_cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.conditions import is_for_another_platform
from graphmind.languages.c.syntax.directives import NUMBER_MACRO, Event, SourceText, to_blanks
from graphmind.languages.c.syntax.generated_functions import find_generated_functions
from graphmind.languages.c.syntax.positions import PositionWalker
from graphmind.languages.c.syntax.repairs import DeclarationRepairer
from graphmind.languages.c.syntax.tokens import CPP_ONLY, KEYWORDS
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import NULL, SCOPE_KINDS, UNKNOWN, Flag, Import, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import MAX_SIGNATURE
from graphmind.syntax.walker import MAX_DOC

# A header exports at most this many numeric macros to the files that include it. A header with more is a generated
# table of hardware registers. The remaining macros are still indexed.
MAX_SHARED_NUMBERS = 5000
# A macro body longer than this is scanned for names instead of being parsed, which bounds the cost of one macro.
_MAX_PARSED_BODY = 4000
# The syntax tree of a body up to this length is cached, because short bodies repeat.
_MAX_SHORT_BODY = 40
# A body shorter than this is stored as text, so that the resolver can evaluate an `#if` that uses the macro.
_MAX_STORED_BODY = 200
# Only this many comment lines above a macro are read, because a doc comment is cut at `MAX_DOC` anyway.
_MAX_COMMENT_LINES = 100
_NO_EVENT = sys.maxsize

_HEADER_NAME = re.compile(rb'\s*("[^"\n]+"|<[^>\n]+>)')
_DEFINE = re.compile(r"[\s\\]*([A-Za-z_$][\w$]*)(\([^)]*\))?", re.ASCII)
_NUMBER = re.compile(r"[-(~ ]*\d\w*[) ]*|")
_NUMBER_MACRO = re.compile(NUMBER_MACRO, re.ASCII)
_NAMESPACE_OPENING = re.compile(r"(inline\s+)?namespace\s+([\w:]+)[^{;]*\{")
_NAMESPACE_MACRO = re.compile(r"NAMESPACE|(?:^|_)NS(?:_|$)")
_QUALIFIED_NAME = re.compile(r"[A-Za-z_][\w:]*")
_PASTED = re.compile(r"[ \t]*##[ \t]*")
_STRINGIFIED = re.compile(r"#[ \t]*\w+")
_UNPARSED_NAME = re.compile(r"(\.|->|::|\bstruct|\bunion|\benum)?\s*+\b([A-Za-z_]\w*+)(\s*\(|::)?", re.ASCII)
_TRAILING_COMMENT = re.compile(rb"/[/*][*/!<]*(.*?)(?:\*/|$)")


class PreprocessorWalker(PositionWalker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self._events = self.repaired.text.events[::-1]
        self.next_event_offset = self._events[-1].start if self._events else _NO_EVENT
        # A macro with braces in its body may define functions. This maps its name to its parameters and body.
        self._generator_macros: dict[str, tuple[tuple[str, ...], str]] = {}
        self._number_macro_count = 0

    def process_events(self, offset: int) -> None:
        """Processes the events that start before an offset."""
        while self.next_event_offset < offset and self.macro_start is None:
            event = self._events.pop()
            self.next_event_offset = self._events[-1].start if self._events else _NO_EVENT
            if event.kind == "include":
                self._record_include(event)
            elif event.kind == "numbers":
                self._define_numbers(event)
            elif event.kind == "unparsed":
                self.scan_unparsed(event.start, event.end)
            elif event.kind == "macro":
                self.scan_unparsed(event.start, event.end)
                self._define_generated_functions(event)
                self._open_or_close_namespace(event)
            elif match := _DEFINE.match(self.repaired.text.masked, event.start, event.end):
                macro = self._define_macro(event, match) if event.kind == "define" else None
                self._macros[match[1]] = (macro, self.conditions_at(event.start))

    def _record_include(self, event: Event) -> None:
        if included := _HEADER_NAME.match(self.source, event.start, event.end):
            header_name = included[1].decode(errors="ignore")
            module = self.make(Op.IMPORT, header_name)
            self.published[constants.INCLUDERS + header_name[1:-1].rpartition("/")[2]] = [NULL]
            is_other_platform = any(map(is_for_another_platform, self.conditions_at(event.start)))
            self.definitions[0].wildcards.append(
                self.special("other_platform_include", text=header_name) if is_other_platform else module
            )
            self.imports.append(
                Import(self.line_and_column(event.start)[0], header_name[1:-1], None, None, module, module)
            )
            self.use_at("imports", module, header_name[1:-1], included.start(1) + 1)

    def scan_unparsed(self, start: int, end: int, ignored_names: tuple[str, ...] = ()) -> None:
        """Records every name in unparsed code as a use, because declarations and uses look alike without a parse."""
        masked = self.repaired.text.masked
        for word in _UNPARSED_NAME.finditer(masked, start, end):
            before, name, after = word.groups("")
            if name in ignored_names or (name in KEYWORDS and (self.cpp or name not in CPP_ONLY)) or after == "::":
                continue
            if "#" in masked[word.start(2) - 2 : word.start(2)] + masked[word.end(2) : word.end(2) + 2]:
                continue
            if before in (".", "->", "::"):
                value = self.member(UNKNOWN, name)
            elif self.find(name):
                continue
            else:
                value = self.make(Op.NAME, self.scope.lookup_scope, (constants.TAG if before else "") + name)
                value = self.special("unparsed_name", self.use_target(value, UNKNOWN, word.start(2)))
            if after or before not in (".", "->", "::"):
                self.use_at("calls" if after else "references", value, name, word.start(2))

    def _define_generated_functions(self, event: Event) -> None:
        """Defines the functions that the expansion of a macro would define."""
        name, _, arguments = self.repaired.text.masked[event.start : event.end].partition("(")
        parent, macro = self.scope.container, self._generator_macros.get(name.strip())
        if parent is None or macro is None or self.definitions[parent].kind not in SCOPE_KINDS:
            return
        for function_name, is_static in find_generated_functions(*macro, arguments.rpartition(")")[0]):
            flags = constants.C_FUNCTION | (constants.INTERNAL if is_static else 0)
            function = self.define_at("function", function_name, event.start, event[:2], parent, flags)
            invocation = self.source[event.start : event.end].decode(errors="ignore")
            self.outlines[function].signature = " ".join(invocation.split())[:MAX_SIGNATURE]
            self.outlines[function].decorators = name.strip()
            if is_static and not self.is_header:
                self.outlines[function].flags = NodeFlag.PRIVATE
            self.store_conditions(function, event.start)
            self.export(function_name, function)
            self.export(constants.DEFINED + function_name, function, linked=not is_static)

    def _open_or_close_namespace(self, event: Event) -> None:
        """Opens or closes a namespace, if the name of a macro suggests that the macro does so."""
        name, _, argument = self.repaired.text.masked[event.start : event.end].partition("(")
        parent = self.scope.container
        if parent is None or not self.cpp or not _NAMESPACE_MACRO.search(name):
            return
        if re.search("END|CLOSE", name):
            if self.in_macro_namespace():
                self.pop()
        elif re.search("BEGIN|START|OPEN", name) and self.definitions[parent].kind in ("module", "namespace"):
            explicit_name = _QUALIFIED_NAME.match(argument.strip())
            name = explicit_name[0] if explicit_name else name.strip()
            namespace = self.define_at("namespace", name, event.start, event[:2], parent, Flag.HIDDEN)
            self.outlines[namespace].label = self.outlines[parent].label
            if explicit_name:
                self.export(name, namespace)
            self.enter(namespace)

    def in_macro_namespace(self) -> bool:
        """Returns whether the current scope is a namespace that a macro opened."""
        parent = self.definitions[self.scope.container or 0]
        return parent.kind == "namespace" and parent.flags & (Flag.HIDDEN | constants.TRANSPARENT) == Flag.HIDDEN

    # Macros.

    def _define_macro(self, event: Event, match: re.Match[str]) -> int | None:
        """Defines the macro of a `#define`, and returns its index in `definitions`.

        A macro that expands to its own name, as in `#define stdin stdin`, is skipped, and the result is None.
        """
        name, parameters = match[1], match[2]
        body = " ".join(self.repaired.text.masked[match.end() : event.end].replace("\\", " ").split())
        if body == name:
            return None
        flags = constants.TAKES_ARGUMENTS if parameters else 0
        macro = self.define_at("macro", name, match.start(1), (event.start, event.end), 0, flags)
        self._set_macro_signature_and_doc(macro, match.start(1), event.end, match.end() if parameters else 0)
        if parameters:
            self.outlines[macro].parameters = " ".join(
                format_parameter(word.rstrip("."), ParameterKind.REST if word.endswith(".") else "")
                for word in re.findall(r"\w*\.\.\.|\w+", parameters)
            )
        self.store_conditions(macro, event.start)
        is_number = not parameters and _NUMBER.fullmatch(body)
        self._number_macro_count += bool(is_number)
        if not is_number or self._number_macro_count <= MAX_SHARED_NUMBERS:
            self.export(name, macro)
        if not parameters and body and len(body) < _MAX_STORED_BODY and '"' not in body:
            self.add_member(macro, constants.BODY, self.special("text", text=body))
        if not is_number and not self._define_macro_namespaces(macro, body, event):
            parameter_names = (*re.findall(r"\w+", parameters or ""), "__VA_ARGS__", "__VA_OPT__")
            self._walk_macro_body(macro, match.end(), event.end, parameter_names)
            if parameters and "{" in body:
                self._generator_macros[name] = (parameter_names, body)
        return macro

    def _define_numbers(self, event: Event) -> None:
        """Defines consecutive macros whose bodies are numbers, such as `#define PORT 0x40`.

        This is a faster form of `_define_macro`, because headers of hardware registers hold millions of such macros.
        """
        conditions, text = self.conditions_at(event.start), self.condition_text(event.start)
        flags, condition = (constants.CONDITIONAL, self.special("text", text=text)) if text else (0, UNKNOWN)
        previous_end = 0
        for line in _NUMBER_MACRO.finditer(self.repaired.text.masked, event.start, event.end + 1):
            (name, body), start, end = line.groups(), line.start(1), line.end()
            row, column = self.line_and_column(start)
            macro = self._add(name, name, "macro", 0, flags, (row, column, row, row), f"#define {name} {body}", "")
            if not previous_end or self.source.find(b"/", previous_end, end) >= 0:
                self._set_macro_signature_and_doc(macro, start, end)
            members, previous_end = self.definitions[macro].members, end
            if condition:
                members[constants.CONDITION] = [condition]
            members[constants.BODY] = [self.make(Op.SPECIAL, "text", (), body)]
            self._macros[name] = (macro, conditions)
            self._number_macro_count += 1
            if self._number_macro_count <= MAX_SHARED_NUMBERS:
                self.export(name, macro)

    def _set_macro_signature_and_doc(self, macro: int, start: int, end: int, parameters_end: int = 0) -> None:
        """Sets a macro's signature and doc comment."""
        outline, source = self.outlines[macro], self.source
        line = source[start:end].partition(b"\n")[0]
        trailing_comment = _TRAILING_COMMENT.search(line)
        signature = (
            source[start:parameters_end]
            if parameters_end
            else line[: trailing_comment.start() if trailing_comment else None]
        )
        words = signature.decode(errors="ignore").replace("\\\n", " ").rstrip("\\ \r").split()
        outline.signature = " ".join(["#define", *words])[:MAX_SIGNATURE]
        comments = [trailing_comment[1]] if trailing_comment else self._comment_lines_above(start)
        doc = "\n".join(comment.decode(errors="ignore").strip("/*! \t\r") for comment in comments)
        outline.doc = doc.strip()[:MAX_DOC]

    def _comment_lines_above(self, offset: int) -> list[bytes]:
        lines: list[bytes] = []
        end = self.source.rfind(b"\n", 0, offset)
        while end > 0 and len(lines) < _MAX_COMMENT_LINES:
            start = self.source.rfind(b"\n", 0, end) + 1
            if self.repaired.text.masked[start:end].strip() or not self.source[start:end].strip():
                break
            lines.append(self.source[start:end])
            end = start - 1
        return lines[::-1]

    def _define_macro_namespaces(self, macro: int, body: str, event: Event) -> bool:
        """Defines the namespaces that a macro opens or names, and returns whether there are any.

        The innermost namespace is stored as the macro's `type`.
        """
        if not _NAMESPACE_MACRO.search(self.definitions[macro].name):
            return False
        opened = [("", body)] if _QUALIFIED_NAME.fullmatch(body) else _NAMESPACE_OPENING.findall(body)
        parent = 0
        for inline, path in opened:
            for name in filter(None, path.split("::")):
                flags = Flag.HIDDEN | (constants.TRANSPARENT if inline else 0)
                parent = self.define_at("namespace", name, event.start, event[:2], parent, flags)
                self.export(name, parent)
                self.definitions[macro].type = self.reference(parent)
        return bool(opened)

    def _walk_macro_body(self, macro: int, start: int, end: int, parameters: tuple[str, ...]) -> None:
        """Records the uses in a macro's body. A body that cannot be parsed is scanned for names instead."""
        outer, source = self.scope, self.source
        while self.scope.outer is not None:
            self.scope = self.scope.outer
        self.push(Frame()).owner = macro
        code = self.repaired.text.masked[start:end].rstrip(" \t")
        start, code = start + len(code) - len(code.lstrip(" \t")), code.lstrip(" \t")
        parse = _parse_short_body if len(code) <= _MAX_SHORT_BODY else _parse_body
        needs_parsing = "(" in code or ">" in code or "." in code
        parsed = parse(code, self.grammar, self.repaired.grammar == "cpp") if needs_parsing else None
        if parsed is None:
            self.scan_unparsed(start, end, parameters)
            if _QUALIFIED_NAME.fullmatch(code.strip()) and code.strip() not in parameters:
                self.definitions[macro].value = self.make(Op.NAME, 0, code.strip())
        else:
            block, text = parsed
            for event in text.events:
                self.scan_unparsed(start - 1 + event.start, start - 1 + event.end, parameters)
            macro_name = self.definitions[macro].name
            self.bind(macro_name, self.make(Op.NAME, 0, constants.UNEXPANDED + macro_name), is_definition=True)
            for name in parameters:
                self.bind(name, self.special("parameter"))
            self.source, self.macro_start = bytes(text.parser_input), start - 1
            self.definitions[macro].value = self.visit(block)
            self.source, self.macro_start = source, None
        self.scope = outer


def _parse_body(code: str, grammar: Grammar, cpp: bool) -> tuple[Node, SourceText] | None:
    """Returns a macro's body parsed as a block, with its text, or None if it is not an expression or statements."""
    if len(code) > _MAX_PARSED_BODY:
        return None
    code = _PASTED.sub(lambda match: "$" * len(match[0]), code.replace("\\", " ").replace("\v", " "))
    code = _STRINGIFIED.sub(lambda match: f'"{to_blanks(match[0][2:])}"', code)
    text = SourceText(f"{{{code};}}".encode("latin-1"))
    repairer = DeclarationRepairer(text, cpp=cpp)
    repairer.repair_statements(1, repairer.count)
    root = Parser(grammar).parse(bytes(text.parser_input)).root_node
    return None if root.has_error or root.child_count != 1 else (root.children[0], text)


# Thousands of macros share a short body such as `BIT(3)`.
_parse_short_body = lru_cache(maxsize=1024)(_parse_body)
