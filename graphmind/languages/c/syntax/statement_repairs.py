"""Rewrites C and C++ statements and expressions so that they parse, even if macros stand for loops, types or strings.

Tokens are addressed by index. `hide` blanks a range of tokens, and its last argument tells the walker how to process
the hidden text (see `Event`).
"""

from __future__ import annotations

import re
from bisect import bisect_left

from graphmind.languages.c.syntax.declaration_heads import AFTER_PARAMETERS, HeadRepairer
from graphmind.languages.c.syntax.directives import Event, SourceText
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
_STATEMENT_BOUNDARIES = frozenset(";{}")

# These patterns are matched against `Tokens.kinds`, which has one character for each token (see tokens.py). Each
# pattern finds every token that may need repair, and few other tokens.
_CANDIDATE_TOKEN = re.compile(r'[*c0"](?:(?<=[QAM]\*)|(?<=\*)(?=[\[=])|(?<=kc)|(?<=[0"])(?=[nMo]))')
_CANDIDATE_ARGUMENT = re.compile(r"[(,](?=[ptc])|[-+*&<=](?=[,)])")
_CANDIDATE_IN_STATEMENTS = re.compile(
    # This finds a call, unless it has only simple arguments and `;`, `,` or `)` follows it.
    r"[(awtnMopsc](?:(?<=[nMo]\()(?![nM0,.A]*+\)[;,)])"
    r"|(?<=[aw])|(?<=t)(?=.?[{:o])"  # This finds an attribute, a `throw` or a local class.
    r"|(?<=[;{}].)(?=[a-zM{}*&<Q~]|\[\[))"  # This finds a statement that may be a declaration.
)
_PLAIN_LOCAL = re.compile(rf"{PLAIN_TYPE}n(?:[;=,]|\[(?!\[))")


class StatementRepairer(HeadRepairer):
    """Repairs the statements and expressions in function bodies and initialisers."""

    def __init__(self, text: SourceText, *, cpp: bool) -> None:
        super().__init__(text, cpp=cpp)
        # These bodies hold declarations that are still to be repaired. Each entry is the index of the opening brace,
        # and the name of the class if the body belongs to a class.
        self._pending_bodies: list[tuple[int, str]] = []
        self._candidate_arguments = [*map(re.Match.start, _CANDIDATE_ARGUMENT.finditer(self.kinds)), len(self.kinds)]

    def repair_tokens(self) -> None:
        """Makes the repairs that depend only on a token and its neighbours, throughout the file."""
        tokens = self.tokens
        for index in map(re.Match.start, _CANDIDATE_TOKEN.finditer(self.kinds)):
            token = tokens[index]
            if token == "*":
                self._repair_star(index)
            elif token == "const" and tokens[index - 1] == "new":
                self.hide(index, index + 1)
            elif token[0] == '"' or token[0].isdigit():
                self._repair_literal(index)

    def _repair_literal(self, index: int) -> None:
        """Hides a macro that continues a literal, as in `"%" WIDTH "d"` and `64 KB`."""
        tokens = self.tokens
        if (
            not self.is_name(index + 1)
            or self.starts[index + 1] == self.end_offset(index)
            or tokens[index - 1] in ("extern", "operator")
        ):
            return
        is_encoding_prefix = (
            tokens[index + 2][:1] == '"'
            and self.starts[index + 2] == self.end_offset(index + 1)
            and len(tokens[index + 1]) < 3
        )
        if not is_encoding_prefix:
            self.hide(index + 1, self.after_brackets(index + 2) if tokens[index + 2] == "(" else index + 2, "unparsed")

    def _repair_star(self, index: int) -> None:
        """Repairs the uses of `*` that the grammar cannot parse."""
        tokens = self.tokens
        if tokens[index - 1] == "::":
            # A pointer to a member becomes a plain pointer.
            self.hide(index - 2 if self.is_name(index - 2) else index, index)
        elif (
            tokens[index - 2] == "("
            and tokens[index + 2] == ")"
            and tokens[index + 3] == "("
            and is_macro_like(tokens[index - 1])
        ):
            self.hide(index - 1, index, "unparsed")  # The macro is a calling convention.
        elif tokens[index + 1] == "[" and self.cpp and "new" in tokens[max(index - 8, 0) : index]:
            self.hide(index, index + 1)
        elif (
            tokens[index + 1] == ")"
            and is_macro_like(tokens[index - 1])
            and (tokens[index - 2] in PRIMITIVES or self.is_name(index - 2))
        ):
            self.hide(index - 1, index, "unparsed")  # The macro is a qualifier, as in `(char FAR *)`.
        elif tokens[index - 1] == "->":
            self.overwrite(index - 1, "+ ")
        elif tokens[index + 1] == "=" and self.text.parser_input[self.end_offset(index)] == ord(" "):
            self.text.write(self.end_offset(index), "_")  # An unnamed parameter, as in `int * = 0`, gets a name.

    def _queue_body(self, opening: int, class_name: str) -> int:
        """Queues the declarations inside braces for repair, and returns the index after the braces."""
        self._pending_bodies.append((opening, class_name))
        return self.after_brackets(opening)

    def _repair_enumerators(self, opening: int) -> int:
        """Hides the macros in an enum's body, and returns the index after the body."""
        for index, stop in self.split_at_commas(opening):
            while index < stop and self.tokens[index + 1] == "(":
                macro_start, index = index, self.after_brackets(index + 1)
                self.hide(macro_start, index, "unparsed")
            if index >= stop:
                self.hide(stop, stop + (self.tokens[stop] == ","))
            elif self.is_name(index + 1):
                self._hide_trailing_macros(index + 1)
        return self.after_brackets(opening)

    def _hide_trailing_macros(self, index: int) -> int:
        """Hides the macros and attributes that follow a declarator, and returns the index after them."""
        tokens = self.tokens
        while True:
            token = tokens[index]
            stop = self.after_brackets(index + 1) if tokens[index + 1] == "(" else index + 1
            if token in AFTER_PARAMETERS or token == "&":
                if token == "requires":
                    return index
            elif token in ATTRIBUTES or token in ("asm", "__asm", "__asm__"):
                self.hide(index, stop)
            elif self.is_name(index) and (is_macro_like(token) or tokens[stop] in (";", "{")):
                self.hide(index, stop, "macro")
            else:
                return index
            index = stop

    def repair_statements(self, start: int, end: int) -> None:
        """Repairs the statements in a range of tokens."""
        tokens = self.tokens
        resume_index = start
        for index in map(re.Match.start, _CANDIDATE_IN_STATEMENTS.finditer(self.kinds, start, end + 2)):
            token = tokens[index]
            if index >= end:
                break
            if index < resume_index:
                continue
            if token in TAGS and token in self.keywords and (body := self._repair_local_class(index)):
                resume_index = body
            elif token == "throw" and tokens[index - 1] in ("(", ",", "?") and self.cpp:
                self.hide(index, index + 1)
            elif token == "(":
                if self.is_name(index - 1):
                    self._repair_call(index)
            elif token in ATTRIBUTES:
                self.hide_attribute(index)
            elif token in TYPE_OPERATORS:
                self._repair_type_operator(index)
            elif (
                tokens[index - 1] in _STATEMENT_BOUNDARIES
                and is_word(token)
                and tokens[index + 1] not in ("(", "=", "->", ".")
            ):
                self._repair_statement(index)

    def _repair_local_class(self, index: int) -> int:
        """Repairs a class or enum that is defined among statements, and returns the index after its body.

        Returns 0 if no such definition starts at this token.
        """
        tokens, has_name = self.tokens, self.is_name(index + 1)
        opening = index + 1 + has_name
        if has_name and tokens[opening] in (":", "final") and tokens[index - 1] in _STATEMENT_BOUNDARIES:
            opening = next(
                (ahead for ahead in range(opening, self.count) if tokens[ahead] in _STATEMENT_BOUNDARIES), opening
            )
        if tokens[opening] != "{":
            return 0
        return (
            self._repair_enumerators(opening)
            if "enum" in tokens[index - 1 : index + 1]
            else self._queue_body(opening, tokens[index + 1])
        )

    def _is_lone_macro(self, index: int) -> bool:
        """Returns whether a token is a macro that stands alone as a statement, or before a block as in `FOREVER {`.

        Such a macro has neither arguments nor a semicolon.
        """
        before, word, after = self.tokens[index - 1], self.tokens[index], self.tokens[index + 1]
        if not (self.is_name(index) and is_macro_like(word)):
            return False
        if after == "{":
            return before != "{" or self.starts_line(index)
        return self.starts_line(index + 1) and (is_word(after) or (after == "}" and before != "{"))

    def _repair_statement(self, index: int) -> None:
        tokens = self.tokens
        if _PLAIN_LOCAL.match(self.kinds, index):
            return
        if self._is_lone_macro(index):
            self.hide(index, index + 1, "macro")
            return
        head = self.parse_head(index)
        word_count = len(head.words) + head.has_keyword_type
        if word_count > 2 and any(is_word(tokens[word.stop]) for word in head.words):
            self.hide_head_macros(head)
        elif (
            word_count == 2
            and self.cpp
            and tokens[head.stop] == "("
            and head.words
            and head.words[-1].stop == head.stop
        ):
            # `Lock guard(mutex);` would parse as a function's declaration, so it becomes `Lock guard{mutex};`.
            first, after = head.stop + 1, self.after_brackets(head.stop)
            declares_function = tokens[first] in _TYPE_STARTS and tokens[first + 1] != "("
            declares_function |= tokens[first] == ")" or (self.is_name(first) and self.is_name(first + 1))
            if not declares_function and tokens[after] in (";", ","):
                self.overwrite(head.stop, "{")
                self.overwrite(after - 1, "}")

    def _repair_call(self, opening: int) -> None:
        """Repairs a call that may invoke a macro. `opening` is the index of its opening parenthesis."""
        tokens, before, after = self.tokens, self.tokens[opening - 2], self.after_brackets(opening)
        starts_statement = before in _STATEMENT_BOUNDARIES or before in ("else", ")", ":")
        following = tokens[after]
        if starts_statement and (following in ("{", "}") or (is_word(following) and following not in AFTER_PARAMETERS)):
            # No semicolon follows, so this is a macro that opens a loop or whose expansion ends with a semicolon.
            in_initialiser_list = following == "}" and before == "{" and tokens[opening - 3] != ")"
            if not in_initialiser_list and (before != ":" or following != "{") and following not in ("and", "or"):
                self._insert_semicolon(after)
        elif following in (";", "{", "const", ":") and (
            (is_word(before) and before not in ("return", "case", "else")) or before in ("*", "&", ">", "::", "~")
        ):
            return  # These may be a declaration's parameters.
        if self._candidate_arguments[bisect_left(self._candidate_arguments, opening)] < after:
            for start, stop in self.split_at_commas(opening):
                self._repair_argument(start, stop)

    def _insert_semicolon(self, next_index: int) -> None:
        """Writes a semicolon into the space before a token, if there is any space."""
        gap = bytes(self.text.parser_input[self.end_offset(next_index - 1) : self.starts[next_index]])
        if gap[-1:] in (b" ", b"\t"):
            self.text.write(self.starts[next_index] - 1, ";")
        elif gap[:1] in (b" ", b"\t"):
            self.text.write(self.end_offset(next_index - 1), ";")

    def _repair_argument(self, start: int, stop: int) -> None:
        """Replaces a macro argument that is a type or an operator with `0`, so that it parses as an expression."""
        tokens = self.tokens
        if start == stop or (
            tokens[start] not in _TYPE_STARTS and tokens[stop - 1] not in ("*", "&", "+", "-", "<", "=")
        ):
            return
        if tokens[start - 1 : stop + 1] != ["(", "*", ")"] and all(
            is_word(token) or token in ("*", "&", "+", "-", "<", "=", "::") for token in tokens[start:stop]
        ):
            self.hide(start, stop)
            self.overwrite(start, "0")
            self.text.events.append(Event(self.starts[start], self.end_offset(stop - 1), "unparsed"))
