"""Rewrites what only a preprocessor could make sense of into code that parses, leaving every byte in its place."""

from __future__ import annotations

import re

from graphmind.languages.c.syntax.directives import Text, take_directives
from graphmind.languages.c.syntax.heads import Head
from graphmind.languages.c.syntax.statements import Statements
from graphmind.languages.c.syntax.tokens import (
    ATTRIBUTES,
    PLAIN_TYPE,
    PRIMITIVES,
    SPECIFIERS,
    TAGS,
    is_macro_like,
)

# Stands in for the head of a function that has no type, or that a macro defines.
PLACEHOLDER = "_ _()"

# One pattern for each word, since a search for a pattern that starts with plain text is many times faster.
_CPP_SIGNS = [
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
_CPP_WORDS = [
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
_HEADER = re.compile(r"\s*+#\s*(?:pragma\s+once|if[^\n]*\n\s*#\s*define)")
_INTRODUCERS = frozenset({"template", "namespace", "using", "extern", "static_assert", "_Static_assert", "}", ""})

# Over `Tokens.kinds`: most declarations have no word to spare.
_PLAIN_HEAD = re.compile(rf"{PLAIN_TYPE}n(?=[;=,(]|\[(?!\[))")
_PLAIN_PARAMETERS = re.compile(rf"(?:{PLAIN_TYPE}n?[,)])++")


class Repaired(bytes):
    """The text to parse, with what was taken out of it."""

    text: Text
    original: bytes
    heads: dict[int, int]  # Where each placeholder starts, and where the head that it replaces ends.
    cpp: bool  # It is certainly C++.
    grammar: str


def repair(source: bytes, *, cpp: bool) -> Repaired:
    text = Text(source)
    cpp = cpp or any(sign.search(text.bare) for sign in _CPP_SIGNS)
    # A header may be C++ without showing it, and that grammar reads C too, unless its keywords are used as names.
    as_cpp = cpp or bool(_HEADER.match(text.bare) and not any(word.search(text.bare) for word in _CPP_WORDS))
    take_directives(text, plain_c=not as_cpp)
    repairs = Repairs(text, cpp=as_cpp)
    repairs.file()
    text.events.sort()
    # Blanks cost the parser as much as code, and a header of macros ends as little else.
    repaired = Repaired(text.parsed[: len(text.parsed.rstrip()) + 2])
    repaired.text, repaired.original, repaired.heads = text, source, repairs.heads
    repaired.cpp, repaired.grammar = cpp, "cpp" if as_cpp else "c"
    return repaired


class Repairs(Statements):
    def __init__(self, text: Text, *, cpp: bool) -> None:
        super().__init__(text, cpp=cpp)
        self.heads: dict[int, int] = {}

    def file(self) -> None:
        self.anywhere()
        self._declarations(0, self.count, "")
        while self._pending:
            opening, class_name = self._pending.pop()
            self._declarations(opening + 1, self.closers[opening], class_name)

    def _declarations(self, at: int, end: int, class_name: str) -> None:
        tokens = self.tokens
        while at < end:
            token = tokens[at]
            if token in (";", "}") or (token == "inline" and tokens[at + 1] == "namespace"):
                at += 1
            elif self.is_access(at):
                colon = at + 1 + (tokens[at + 1] != ":")
                self.drop(at, colon + 1)
                at = colon + 1
            elif token == "template" and self.cpp and tokens[at + 1] != "<":
                start, at = at - (tokens[at - 1] == "extern"), self._initialiser(at, end, repair=False)
                self.drop(start, at + 1)
            elif token == "template" and self.cpp:
                at = self._template_parameters(at + 1)
            elif token == "extern" and tokens[at + 1][:1] == '"':
                at = self._open(at + 2, "") if tokens[at + 2] == "{" else at + 2
            elif token == "namespace" and self.cpp:
                at = self._namespace(at + 1)
            elif token in ("using", "static_assert", "_Static_assert") and token in self.keywords:
                at = self._initialiser(at, end)
            else:
                at = max(self._declaration(at, end, class_name), at + 1)

    def _template_parameters(self, opening: int) -> int:
        end = self.after_angles(opening)
        for at in range(opening + 1, end):
            if self.tokens[at - 1] in ("<", ",") and self.tokens[at + 1] == "(" and is_macro_like(self.tokens[at]):
                self.drop(at, self.after(at + 1), "loose")
                self.put(at, "_")
        return end

    def _namespace(self, at: int) -> int:
        tokens, start = self.tokens, at
        while tokens[at] not in ("{", ";", "=", ""):
            if at > start and self.is_name(at) and tokens[at - 1] not in ("::", "inline"):
                self.drop(at, stop := self.after(at + 1) if tokens[at + 1] == "(" else at + 1)
                at = stop
            else:
                at += 1
        return self._open(at, "") if tokens[at] == "{" else self._initialiser(at, self.count)

    def _declaration(self, start: int, end: int, class_name: str) -> int:
        tokens = self.tokens
        if plain := _PLAIN_HEAD.match(self.kinds, start):
            at = plain.end()
            if tokens[at] != "(" or not (class_name or tokens[self.after(at)] in ("(", "[")):
                return self._declarators(at, end)
        head = self.head(start, class_name)
        at = head.stop
        if not head.typed and head.words and (tokens[at] in _INTRODUCERS or self.is_access(at)):
            for word in head.words:
                self.drop(word.start, word.stop, "macro")
            return at
        untyped = not (head.typed or head.typeless) and head.words and tokens[at] == "("
        if untyped and (stop := self._untyped(start, head, class_name)):
            return stop
        self.trim(head)
        at = head.stop
        if head.tag and tokens[at] in ("{", ":", "final") and not any(not it.macro_like for it in head.words[-1:]):
            while tokens[at] not in ("{", ";", ""):
                at = self.after(at)
            if tokens[at] == "{":
                at = self._enumerators(at) if head.tag == "enum" else self._open(at, head.tag_name or "?")
                return self._after_body(at, end)
        return self._declarators(at, end)

    def _after_body(self, at: int, end: int) -> int:
        head = self.head(at, typed=True)
        if self.tokens[head.stop] == "(" and head.words and head.words[-1].macro_like:
            self.drop(head.words[-1].start, stop := self.after(head.stop), "macro")
            return self._declarators(stop, end)
        if len(head.words) == 1 and self.tokens[at].startswith("__") and not self.tokens[at].endswith("_t"):
            self.drop(at, at + 1, "macro")
        self.trim(head)
        return self._declarators(head.stop, end)

    def _untyped(self, start: int, head: Head, class_name: str) -> int:
        """Deal with `name(...)` that no type comes before. Return where it ends, or 0 if it has a type after all."""
        tokens, name, opening = self.tokens, head.words[-1], head.stop
        after, others = self.after(opening), head.words[:-1]
        if name.stop != name.start + 1 or tokens[after] in ("(", "["):
            return 0
        if others and not (name.macro_like and all(it.applied or self.starts_line(it.stop) for it in others)):
            return 0
        if others and not all(it.macro_like for it in others):
            return 0
        body = after if tokens[after] == "{" else self.old_style_body(opening)
        for word in others:
            self.drop(word.start, word.stop, "macro")
        if (
            tokens[opening + 1] in SPECIFIERS | PRIMITIVES | TAGS
            and tokens[after - 2] == ")"
            and len(self.split(opening)) == 1
        ):
            # `MAYBE_UNUSED(static int peek(void))` wraps a whole declaration.
            self.drop(name.start, opening + 1)
            self.drop(after - 1, after)
            self.tokens[after - 1] = "const"
            return opening + 1
        if not body:
            stop = self._initialiser(after, self.count, repair=False) if tokens[after] in ("=", "->", ".") else after
            self.drop(start, name.start)
            self.drop(name.start, stop + (tokens[stop] == ";"), "macro")
            return stop
        offset = self.starts[name.start]
        if self.end(after - 1) - offset >= len(PLACEHOLDER) and "\n" not in self.text.bare[offset : offset + 5]:
            self.drop(name.start, body)
            self.put(name.start, PLACEHOLDER)
            self.heads[offset] = self.end(after - 1)
        return self._body(body)

    def _declarators(self, at: int, end: int) -> int:
        tokens, function, initialisers = self.tokens, False, False
        while at < end and tokens[at] != ";":
            token = tokens[at]
            if token == "=":
                return self._initialiser(at, end)
            if token == "{":
                if function and not (initialisers and tokens[at - 1] not in (")", "}", ".")):
                    return self._body(at)
                at = self._body(at)
            elif token == "(" and not initialisers:
                if body := self.old_style_body(at):
                    return self._old_style(at, body)
                function = True
                self._parameters(at)
                at = self._trailing(self.after(at))
            elif token in ATTRIBUTES:
                at = self.drop_attribute(at)
            else:
                initialisers |= token == ":" and function
                at = self._trailing(self.after(at)) if token == "[" else self.after(at)
        return at

    def _old_style(self, opening: int, body: int) -> int:
        """Make the parameters of a K&R definition the first variables of its body."""
        closing = self.after(opening) - 1
        if self.tokens[closing - 1] != "," and self.end(closing - 1) > self.starts[opening] + 1:
            self.drop(opening + 1, closing)
            self.text.write(self.end(closing - 1) - 1, ")")
            self.put(closing, "{")
            self.drop(body, body + 1)
        return self._body(body)

    def _parameters(self, opening: int) -> None:
        tokens, at, end = self.tokens, opening + 1, self.after(opening) - 1
        if _PLAIN_PARAMETERS.fullmatch(self.kinds, at, end + 1):
            return
        while at < end:
            if tokens[at + 1] not in (",", ")"):
                head = self.head(at)
                if len(head.words) + head.typed > 2 or any(word.applied for word in head.words):
                    self.trim(head)
                at = head.stop
            while at < end and tokens[at] != ",":
                if tokens[at - 1 : at + 1] == ["=", "{"]:
                    self.drop(at, self.after(at))
                    self.put(at, "0")
                at = self.after(at)
            at += 1

    def _initialiser(self, start: int, end: int, *, repair: bool = True) -> int:
        at = start
        while at < end and self.tokens[at] != ";":
            at = self.after(at)
        if repair:
            self.statements(start, min(at, self.count))
        return at

    def _body(self, opening: int) -> int:
        self.statements(opening + 1, self.closers[opening])
        return self.after(opening)
