"""Repairs to statements and expressions, where macros stand for loops, types and strings."""

from __future__ import annotations

import re
from bisect import bisect_left

from graphmind.languages.c.syntax.directives import Event, Text
from graphmind.languages.c.syntax.heads import AFTER_PARAMETERS, Heads
from graphmind.languages.c.syntax.tokens import (
    ATTRIBUTES,
    PLAIN_TYPE,
    PRIMITIVES,
    TAGS,
    TYPE_OPERATORS,
    is_macro_like,
    is_word,
)

_TYPE_STARTS = (PRIMITIVES | TAGS) - {"class"} | {"const", "volatile", "typename"}
_BOUNDARIES = frozenset(";{}")

# Patterns over `Tokens.kinds`. Each finds all the tokens that a repair could apply to, and few others.
_ODD_ANYWHERE = re.compile(r'[*c0"](?:(?<=[QAM]\*)|(?<=\*)(?=[\[=])|(?<=kc)|(?<=[0"])(?=[nMo]))')
_ODD_ARGUMENT = re.compile(r"[(,](?=[ptc])|[-+*&<=](?=[,)])")
_ODD_IN_STATEMENTS = re.compile(
    r"[(awtnMopsc](?:(?<=[nMo]\()(?![nM0,.A]*+\)[;,)])"  # A call, unless it is plainly only that.
    r"|(?<=[aw])|(?<=t)(?=.?[{:o])"  # An attribute, a `throw` or a local class.
    r"|(?<=[;{}].)(?=[a-zM{}*&<Q~]|\[\[))"  # A statement that may start with a head.
)
_PLAIN_LOCAL = re.compile(rf"{PLAIN_TYPE}n(?:[;=,]|\[(?!\[))")


class Statements(Heads):
    def __init__(self, text: Text, *, cpp: bool) -> None:
        super().__init__(text, cpp=cpp)
        self._pending: list[tuple[int, str]] = []  # Braces that hold declarations, each with its class's name.
        self._odd_arguments = [*map(re.Match.start, _ODD_ARGUMENT.finditer(self.kinds)), len(self.kinds)]

    def anywhere(self) -> None:
        """Repair what can be told from its neighbours alone."""
        tokens = self.tokens
        for at in map(re.Match.start, _ODD_ANYWHERE.finditer(self.kinds)):
            token = tokens[at]
            if token == "*":
                self._star(at)
            elif token == "const" and tokens[at - 1] == "new":
                self.drop(at, at + 1)
            elif token[0] == '"' or token[0].isdigit():
                self._literal(at)

    def _literal(self, at: int) -> None:
        """A macro after a literal is more of it, as in `"%" WIDTH "d"` and `64 KB`."""
        tokens = self.tokens
        if not self.is_name(at + 1) or self.starts[at + 1] == self.end(at) or tokens[at - 1] in ("extern", "operator"):
            return
        prefix = tokens[at + 2][:1] == '"' and self.starts[at + 2] == self.end(at + 1) and len(tokens[at + 1]) < 3
        if not prefix:
            self.drop(at + 1, self.after(at + 2) if tokens[at + 2] == "(" else at + 2, "loose")

    def _star(self, at: int) -> None:
        tokens = self.tokens
        if tokens[at - 1] == "::":
            # A pointer to a member becomes a plain pointer.
            self.drop(at - 2 if self.is_name(at - 2) else at, at)
        elif (
            tokens[at - 2] == "(" and tokens[at + 2] == ")" and tokens[at + 3] == "(" and is_macro_like(tokens[at - 1])
        ):
            self.drop(at - 1, at, "loose")  # A calling convention.
        elif tokens[at + 1] == "[" and self.cpp and "new" in tokens[max(at - 8, 0) : at]:
            self.drop(at, at + 1)
        elif (
            tokens[at + 1] == ")"
            and is_macro_like(tokens[at - 1])
            and (tokens[at - 2] in PRIMITIVES or self.is_name(at - 2))
        ):
            self.drop(at - 1, at, "loose")  # As in `(char FAR *)`.
        elif tokens[at - 1] == "->":
            self.put(at - 1, "+ ")
        elif tokens[at + 1] == "=" and self.text.parsed[self.end(at)] == ord(" "):
            self.text.write(self.end(at), "_")  # A parameter with a default and no name.

    def _open(self, opening: int, class_name: str) -> int:
        self._pending.append((opening, class_name))
        return self.after(opening)

    def _enumerators(self, opening: int) -> int:
        for at, stop in self.split(opening):
            while at < stop and self.tokens[at + 1] == "(":
                self.drop(at, at := self.after(at + 1), "loose")
            if at >= stop:
                self.drop(stop, stop + (self.tokens[stop] == ","))
            elif self.is_name(at + 1):
                self._trailing(at + 1)
        return self.after(opening)

    def _trailing(self, at: int) -> int:
        """Hide the macros that follow a declarator."""
        tokens = self.tokens
        while True:
            token = tokens[at]
            stop = self.after(at + 1) if tokens[at + 1] == "(" else at + 1
            if token in AFTER_PARAMETERS or token == "&":
                if token == "requires":
                    return at
            elif token in ATTRIBUTES or token in ("asm", "__asm", "__asm__"):
                self.drop(at, stop)
            elif self.is_name(at) and (is_macro_like(token) or tokens[stop] in (";", "{")):
                self.drop(at, stop, "macro")
            else:
                return at
            at = stop

    def statements(self, start: int, end: int) -> None:
        tokens = self.tokens
        resume = start
        for at in map(re.Match.start, _ODD_IN_STATEMENTS.finditer(self.kinds, start, end + 2)):
            token = tokens[at]
            if at >= end:
                break
            if at < resume:
                continue
            if token in TAGS and token in self.keywords and (body := self._local_class(at)):
                resume = body
            elif token == "throw" and tokens[at - 1] in ("(", ",", "?") and self.cpp:
                self.drop(at, at + 1)
            elif token == "(":
                if self.is_name(at - 1):
                    self._call(at)
            elif token in ATTRIBUTES:
                self.drop_attribute(at)
            elif token in TYPE_OPERATORS:
                self._type_operator(at)
            elif tokens[at - 1] in _BOUNDARIES and is_word(token) and tokens[at + 1] not in ("(", "=", "->", "."):
                self._statement(at)

    def _local_class(self, at: int) -> int:
        """Where a class that is defined among statements ends, or 0 if none starts here."""
        tokens, name = self.tokens, self.is_name(at + 1)
        opening = at + 1 + name
        if name and tokens[opening] in (":", "final") and tokens[at - 1] in _BOUNDARIES:
            opening = next((it for it in range(opening, self.count) if tokens[it] in _BOUNDARIES), opening)
        if tokens[opening] != "{":
            return 0
        return self._enumerators(opening) if "enum" in tokens[at - 1 : at + 1] else self._open(opening, tokens[at + 1])

    def _is_lone_macro(self, at: int) -> bool:
        """Whether a statement is a macro with neither arguments nor a semicolon, or one that opens a block."""
        before, word, after = self.tokens[at - 1], self.tokens[at], self.tokens[at + 1]
        if not (self.is_name(at) and is_macro_like(word)):
            return False
        if after == "{":
            return before != "{" or self.starts_line(at)
        return self.starts_line(at + 1) and (is_word(after) or (after == "}" and before != "{"))

    def _statement(self, at: int) -> None:
        tokens = self.tokens
        if _PLAIN_LOCAL.match(self.kinds, at):
            return
        if self._is_lone_macro(at):
            self.drop(at, at + 1, "macro")
            return
        head = self.head(at)
        words = len(head.words) + head.typed
        if words > 2 and any(is_word(tokens[word.stop]) for word in head.words):
            self.trim(head)
        elif words == 2 and self.cpp and tokens[head.stop] == "(" and head.words and head.words[-1].stop == head.stop:
            # `Lock held(mutex);` would parse as a function's declaration.
            first, after = head.stop + 1, self.after(head.stop)
            declares = tokens[first] in _TYPE_STARTS and tokens[first + 1] != "("
            declares |= tokens[first] == ")" or (self.is_name(first) and self.is_name(first + 1))
            if not declares and tokens[after] in (";", ","):
                self.put(head.stop, "{")
                self.put(after - 1, "}")

    def _call(self, opening: int) -> None:
        tokens, before, after = self.tokens, self.tokens[opening - 2], self.after(opening)
        starts_statement = before in _BOUNDARIES or before in ("else", ")", ":")
        following = tokens[after]
        if starts_statement and (following in ("{", "}") or (is_word(following) and following not in AFTER_PARAMETERS)):
            # A macro that opens a loop, or brings its own semicolon.
            in_list = following == "}" and before == "{" and tokens[opening - 3] != ")"
            if not in_list and (before != ":" or following != "{") and following not in ("and", "or"):
                self._end_statement(after)
        elif following in (";", "{", "const", ":") and (
            (is_word(before) and before not in ("return", "case", "else")) or before in ("*", "&", ">", "::", "~")
        ):
            return  # These may be a declaration's parameters.
        if self._odd_arguments[bisect_left(self._odd_arguments, opening)] < after:
            for start, stop in self.split(opening):
                self._argument(start, stop)

    def _end_statement(self, before: int) -> None:
        gap = bytes(self.text.parsed[self.end(before - 1) : self.starts[before]])
        if gap[-1:] in (b" ", b"\t"):
            self.text.write(self.starts[before] - 1, ";")
        elif gap[:1] in (b" ", b"\t"):
            self.text.write(self.end(before - 1), ";")

    def _argument(self, start: int, stop: int) -> None:
        """Make an expression of a type or an operator that is passed to a macro."""
        tokens = self.tokens
        if start == stop or (
            tokens[start] not in _TYPE_STARTS and tokens[stop - 1] not in ("*", "&", "+", "-", "<", "=")
        ):
            return
        if tokens[start - 1 : stop + 1] != ["(", "*", ")"] and all(
            is_word(it) or it in ("*", "&", "+", "-", "<", "=", "::") for it in tokens[start:stop]
        ):
            self.drop(start, stop)
            self.put(start, "0")
            self.text.events.append(Event(self.starts[start], self.end(stop - 1), "loose"))
