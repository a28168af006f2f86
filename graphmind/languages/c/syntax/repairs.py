"""Rewrites C and C++ declarations that use macros into code that parses. Every byte keeps its offset.

The head of a declaration is its specifiers, type and name, such as `static int count`.
"""

from __future__ import annotations

import re

from graphmind.languages.c.syntax.declaration_heads import Head
from graphmind.languages.c.syntax.directives import SourceText, remove_directives
from graphmind.languages.c.syntax.statement_repairs import StatementRepairer
from graphmind.languages.c.syntax.tokens import (
    ATTRIBUTES,
    PLAIN_TYPE,
    PRIMITIVES,
    SPECIFIERS,
    TAGS,
    is_macro_like,
)

# This text replaces the head of a function that has no return type or that a macro defines, as in `TEST(a, b) {`.
PLACEHOLDER = "_ _()"

# These patterns find C++-only syntax. Each word has its own pattern, since a search for a pattern that starts with
# plain text is many times faster.
_CPP_SYNTAX = [
    re.compile(r"::(?<=[\w>]::)[A-Za-z_~]"),
    re.compile(r"\nclass \w+;"),
    *(
        re.compile(rf"{word}(?<!\w{word})(?:{rest})")
        for word, rest in {
            "template": r"\s*<",
            "class": r"\s+\w[^;(){}=]{0,200}\{",
            "namespace": r"\s+\w[^;(){}=]{0,200}\{|\s*\{",
            "public": r"\s*:",
            "using": r"\s+\w",
            "operator": r"\s*[^\w\s,;)]+\s*\(",
            "virtual": r"\s+[\w~]",
            "const": r"\s+\w+\s*&\s*\w*\s*[,)]",
        }.items()
    ),
]
_CPP_KEYWORDS = [
    re.compile(rf"{word}(?<!\w{word})\b")
    for word in (
        "class",
        "new",
        "delete",
        "this",
        "template",
        "namespace",
        "private",
        "public",
        "try",
        "virtual",
        "friend",
        "operator",
    )
]
_INCLUDE_GUARD = re.compile(r"\s*+#\s*(?:pragma\s+once|if[^\n]*\n\s*#\s*define)")
# These tokens cannot continue a declaration, so any names directly before them must be macros.
_DECLARATION_BOUNDARIES = frozenset(
    {"template", "namespace", "using", "extern", "static_assert", "_Static_assert", "}", ""}
)

# These patterns match the common declarations that hold no macro. They are matched against `Tokens.kinds`, which has
# one character for each token (see tokens.py).
_PLAIN_HEAD = re.compile(rf"{PLAIN_TYPE}n(?=[;=,(]|\[(?!\[))")
_PLAIN_PARAMETERS = re.compile(rf"(?:{PLAIN_TYPE}n?[,)])++")


class RepairedSource(bytes):
    """Holds the text to parse. Its attributes hold the original text, and record what was hidden from the parser."""

    text: SourceText
    original: bytes
    placeholders: dict[int, int]  # This maps the offset of each placeholder to the end of the head that it replaces.
    cpp: bool  # This says that the file is certainly C++. A C header may also get the C++ grammar.
    grammar: str


def repair(source: bytes, *, cpp: bool) -> RepairedSource:
    """Hides the directives and macros that would break the parse, and chooses the C or the C++ grammar."""
    text = SourceText(source)
    cpp = cpp or any(pattern.search(text.masked) for pattern in _CPP_SYNTAX)
    # A header may be C++ even without C++-only syntax. So a header gets the C++ grammar, which also reads C, unless
    # the header uses C++ keywords as names.
    use_cpp_grammar = cpp or bool(
        _INCLUDE_GUARD.match(text.masked) and not any(word.search(text.masked) for word in _CPP_KEYWORDS)
    )
    remove_directives(text, plain_c=not use_cpp_grammar)
    repairer = DeclarationRepairer(text, cpp=use_cpp_grammar)
    repairer.repair_file()
    text.events.sort()
    # Trailing whitespace is cut, because it takes as long to parse as code. A header of macros is nearly all
    # whitespace once its directives are hidden.
    repaired = RepairedSource(text.parser_input[: len(text.parser_input.rstrip()) + 2])
    repaired.text, repaired.original, repaired.placeholders = text, source, repairer.placeholders
    repaired.cpp, repaired.grammar = cpp, "cpp" if use_cpp_grammar else "c"
    return repaired


class DeclarationRepairer(StatementRepairer):
    """Repairs the declarations of a file. A method that returns an `int` gives the token index to continue from."""

    def __init__(self, text: SourceText, *, cpp: bool) -> None:
        super().__init__(text, cpp=cpp)
        self.placeholders: dict[int, int] = {}

    def repair_file(self) -> None:
        self.repair_tokens()
        self._repair_declarations(0, self.count, "")
        while self._pending_bodies:
            opening, class_name = self._pending_bodies.pop()
            self._repair_declarations(opening + 1, self.closers[opening], class_name)

    def _repair_declarations(self, index: int, end: int, class_name: str) -> None:
        tokens = self.tokens
        while index < end:
            token = tokens[index]
            if token in (";", "}") or (token == "inline" and tokens[index + 1] == "namespace"):
                index += 1
            elif self.is_access_specifier(index):
                colon = index + 1 + (tokens[index + 1] != ":")
                self.hide(index, colon + 1)
                index = colon + 1
            elif token == "template" and self.cpp and tokens[index + 1] != "<":
                start = index - 1 if tokens[index - 1] == "extern" else index
                index = self._skip_to_semicolon(index, end, repair=False)
                self.hide(start, index + 1)
            elif token == "template" and self.cpp:
                index = self._repair_template_parameters(index + 1)
            elif token == "extern" and tokens[index + 1][:1] == '"':
                index = self._queue_body(index + 2, "") if tokens[index + 2] == "{" else index + 2
            elif token == "namespace" and self.cpp:
                index = self._repair_namespace(index + 1)
            elif token in ("using", "static_assert", "_Static_assert") and token in self.keywords:
                index = self._skip_to_semicolon(index, end)
            else:
                index = max(self._repair_declaration(index, end, class_name), index + 1)

    def _repair_template_parameters(self, opening: int) -> int:
        end = self.after_template_arguments(opening)
        for index in range(opening + 1, end):
            if (
                self.tokens[index - 1] in ("<", ",")
                and self.tokens[index + 1] == "("
                and is_macro_like(self.tokens[index])
            ):
                self.hide(index, self.after_brackets(index + 1), "unparsed")
                self.overwrite(index, "_")
        return end

    def _repair_namespace(self, index: int) -> int:
        tokens, start = self.tokens, index
        while tokens[index] not in ("{", ";", "=", ""):
            if index > start and self.is_name(index) and tokens[index - 1] not in ("::", "inline"):
                stop = self.after_brackets(index + 1) if tokens[index + 1] == "(" else index + 1
                self.hide(index, stop)
                index = stop
            else:
                index += 1
        return self._queue_body(index, "") if tokens[index] == "{" else self._skip_to_semicolon(index, self.count)

    def _repair_declaration(self, start: int, end: int, class_name: str) -> int:
        tokens = self.tokens
        if plain := _PLAIN_HEAD.match(self.kinds, start):
            index = plain.end()
            if tokens[index] != "(" or not (class_name or tokens[self.after_brackets(index)] in ("(", "[")):
                return self._repair_declarators(index, end)
        head = self.parse_head(start, class_name)
        index = head.stop
        if (
            not head.has_keyword_type
            and head.words
            and (tokens[index] in _DECLARATION_BOUNDARIES or self.is_access_specifier(index))
        ):
            for word in head.words:
                self.hide(word.start, word.stop, "macro")
            return index
        lacks_type = not (head.has_keyword_type or head.is_special_member) and head.words and tokens[index] == "("
        if lacks_type and (stop := self._repair_untyped(start, head, class_name)):
            return stop
        self.hide_head_macros(head)
        index = head.stop
        if head.tag and tokens[index] in ("{", ":", "final") and all(word.is_macro_like for word in head.words[-1:]):
            while tokens[index] not in ("{", ";", ""):
                index = self.after_brackets(index)
            if tokens[index] == "{":
                index = (
                    self._repair_enumerators(index)
                    if head.tag == "enum"
                    else self._queue_body(index, head.tag_name or "?")
                )
                return self._repair_after_body(index, end)
        return self._repair_declarators(index, end)

    def _repair_after_body(self, index: int, end: int) -> int:
        """Repairs the declarators that follow the body of a class or enum."""
        head = self.parse_head(index, has_keyword_type=True)
        if self.tokens[head.stop] == "(" and head.words and head.words[-1].is_macro_like:
            self.hide(head.words[-1].start, stop := self.after_brackets(head.stop), "macro")
            return self._repair_declarators(stop, end)
        if len(head.words) == 1 and self.tokens[index].startswith("__") and not self.tokens[index].endswith("_t"):
            self.hide(index, index + 1, "macro")
        self.hide_head_macros(head)
        return self._repair_declarators(head.stop, end)

    def _repair_untyped(self, start: int, head: Head, class_name: str) -> int:
        """Repairs a `name(...)` with no type before it, which is a macro invocation or a function without a type.

        Returns the token index to continue from, or 0 if this turns out to be an ordinary declaration.
        """
        tokens, name, opening = self.tokens, head.words[-1], head.stop
        after, earlier_words = self.after_brackets(opening), head.words[:-1]
        if name.stop != name.start + 1 or tokens[after] in ("(", "["):
            return 0
        if earlier_words and not (
            name.is_macro_like
            and all(earlier.has_arguments or self.starts_line(earlier.stop) for earlier in earlier_words)
        ):
            return 0
        if earlier_words and not all(earlier.is_macro_like for earlier in earlier_words):
            return 0
        body = after if tokens[after] == "{" else self.find_old_style_body(opening)
        for word in earlier_words:
            self.hide(word.start, word.stop, "macro")
        if (
            tokens[opening + 1] in SPECIFIERS | PRIMITIVES | TAGS
            and tokens[after - 2] == ")"
            and len(self.split_at_commas(opening)) == 1
        ):
            # `MAYBE_UNUSED(static int peek(void))` wraps a whole declaration.
            self.hide(name.start, opening + 1)
            self.hide(after - 1, after)
            self.tokens[after - 1] = "const"
            return opening + 1
        if not body:
            stop = (
                self._skip_to_semicolon(after, self.count, repair=False) if tokens[after] in ("=", "->", ".") else after
            )
            self.hide(start, name.start)
            self.hide(name.start, stop + (tokens[stop] == ";"), "macro")
            return stop
        offset = self.starts[name.start]
        if (
            self.end_offset(after - 1) - offset >= len(PLACEHOLDER)
            and "\n" not in self.text.masked[offset : offset + len(PLACEHOLDER)]
        ):
            self.hide(name.start, body)
            self.overwrite(name.start, PLACEHOLDER)
            self.placeholders[offset] = self.end_offset(after - 1)
        return self._repair_body(body)

    def _repair_declarators(self, index: int, end: int) -> int:
        tokens, is_function, in_member_initialisers = self.tokens, False, False
        while index < end and tokens[index] != ";":
            token = tokens[index]
            if token == "=":
                return self._skip_to_semicolon(index, end)
            if token == "{":
                if is_function and not (in_member_initialisers and tokens[index - 1] not in (")", "}", ".")):
                    return self._repair_body(index)
                index = self._repair_body(index)
            elif token == "(" and not in_member_initialisers:
                if body := self.find_old_style_body(index):
                    return self._repair_old_style(index, body)
                is_function = True
                self._repair_parameters(index)
                index = self._hide_trailing_macros(self.after_brackets(index))
            elif token in ATTRIBUTES:
                index = self.hide_attribute(index)
            else:
                in_member_initialisers |= token == ":" and is_function
                index = (
                    self._hide_trailing_macros(self.after_brackets(index))
                    if token == "["
                    else self.after_brackets(index)
                )
        return index

    def _repair_old_style(self, opening: int, body: int) -> int:
        """Turns the parameter declarations of an old-style (K&R) function into the first variables of its body.

        An example is `int twice(n) int n; { ... }`.
        """
        closing = self.after_brackets(opening) - 1
        if self.tokens[closing - 1] != "," and self.end_offset(closing - 1) > self.starts[opening] + 1:
            self.hide(opening + 1, closing)
            self.text.write(self.end_offset(closing - 1) - 1, ")")
            self.overwrite(closing, "{")
            self.hide(body, body + 1)
        return self._repair_body(body)

    def _repair_parameters(self, opening: int) -> None:
        tokens, index, end = self.tokens, opening + 1, self.after_brackets(opening) - 1
        if _PLAIN_PARAMETERS.fullmatch(self.kinds, index, end + 1):
            return
        while index < end:
            if tokens[index + 1] not in (",", ")"):
                head = self.parse_head(index)
                if len(head.words) + head.has_keyword_type > 2 or any(word.has_arguments for word in head.words):
                    self.hide_head_macros(head)
                index = head.stop
            while index < end and tokens[index] != ",":
                if tokens[index - 1 : index + 1] == ["=", "{"]:
                    self.hide(index, self.after_brackets(index))
                    self.overwrite(index, "0")
                index = self.after_brackets(index)
            index += 1

    def _skip_to_semicolon(self, start: int, end: int, *, repair: bool = True) -> int:
        """Returns the index of the semicolon that ends a declaration. `repair` also repairs the skipped code."""
        index = start
        while index < end and self.tokens[index] != ";":
            index = self.after_brackets(index)
        if repair:
            self.repair_statements(start, min(index, self.count))
        return index

    def _repair_body(self, opening: int) -> int:
        self.repair_statements(opening + 1, self.closers[opening])
        return self.after_brackets(opening)
