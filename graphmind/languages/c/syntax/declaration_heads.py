"""Parses the head of a declaration, and hides the macros in it from the parser.

The head is the specifiers, the type and the declared name. It has at most one type and one name, so any further word
must be a macro, like `API` in `API Status open()`. To hide tokens is to blank them in the parser's input.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from graphmind.languages.c.syntax.tokens import (
    ATTRIBUTES,
    PRIMITIVES,
    SPECIFIERS,
    TAGS,
    TYPE_OPERATORS,
    Tokens,
    is_macro_like,
    is_word,
)

AFTER_PARAMETERS = frozenset({"const", "volatile", "noexcept", "override", "final", "throw", "try", "requires"})
ACCESS_SPECIFIERS = frozenset({"public", "private", "protected", "signals", "Q_SIGNALS"})

# These limits on looking ahead are far above real declarations, and keep the time linear on broken code.
_MAX_WORDS = 64
_MAX_WORDS_AFTER_TAG = 6
_MAX_OLD_STYLE_PARAMETER_TOKENS = 400
# A macro whose name matches this pattern is more likely an attribute than a type.
_ATTRIBUTE_MACRO = re.compile(
    r"API|EXPORT|IMPORT|EXTERN|CALL|INLINE|ATTR|DECL|PUBLIC|STATIC|CONST|UNUSED|FAR|^(?:IN|OUT)$|^__"
)


class Word(NamedTuple):
    """Holds the token range of a name, which may be qualified, or of a macro with its arguments."""

    start: int
    stop: int
    is_macro_like: bool
    has_arguments: bool = False


class Head:
    """Holds the words of a declaration's head, and what its keywords reveal about the type."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.has_keyword_type = False  # A keyword such as `int` or `struct` gives the type.
        # This is the keyword `struct`, `union`, `enum` or `class`, if the head has one.
        self.tag = ""
        self.tag_name = ""
        self.is_special_member = False  # The head declares a constructor, a destructor or a conversion operator.
        # This is the index of the first token after the head.
        self.stop = 0


class HeadRepairer(Tokens):
    """Parses and repairs the heads of declarations."""

    def parse_head(self, index: int, class_name: str = "", *, has_keyword_type: bool = False) -> Head:
        """Parses the head that starts at a token.

        `class_name` is the name of the enclosing class, which is needed to recognize constructors.
        """
        head, tokens = Head(), self.tokens
        head.has_keyword_type = has_keyword_type
        while index < self.count and len(head.words) < _MAX_WORDS:
            token = tokens[index]
            if token in ("*", "&") or (token in SPECIFIERS and token in self.keywords and tokens[index + 1][:1] != '"'):
                index += 1
            elif token in PRIMITIVES or token == "auto":
                head.has_keyword_type, index = True, index + 1
            elif token in ATTRIBUTES or (token == "[" == tokens[index + 1]):
                index = self.hide_attribute(index)
            elif token in TYPE_OPERATORS:
                head.has_keyword_type, index = True, self._repair_type_operator(index)
            elif token in TAGS and token in self.keywords and not head.tag:
                while head.words and head.words[-1].is_macro_like:
                    self.hide(*head.words.pop()[:2], "macro")
                index = self._parse_tag(index, head)
            elif (self.is_name(index) or (self.cpp and token in ("::", "~"))) and not self.is_access_specifier(index):
                index = self._parse_word(index, head, class_name)
            else:
                break
        head.stop = index
        return head

    def is_access_specifier(self, index: int) -> bool:
        """Returns whether an access specifier such as `public:` starts at a token."""
        return (
            self.cpp
            and self.tokens[index] in ACCESS_SPECIFIERS
            and ":" in (self.tokens[index + 1], self.tokens[index + 2])
        )

    def hide_attribute(self, index: int) -> int:
        """Hides an attribute, and returns the index after it."""
        if self.tokens[index] == "[":
            stop = self.after_brackets(index)
        else:
            stop = self.after_brackets(index + 1) if self.tokens[index + 1] == "(" else index + 1
        self.hide(index, stop)
        return stop

    def _repair_type_operator(self, index: int) -> int:
        """Replaces `typeof(...)` with `int`, leaves `decltype(...)` as it is, and returns the index after it."""
        stop = self.after_brackets(index + 1)
        if self.tokens[index] != "decltype":
            self.hide(index, stop, "unparsed")
            self.overwrite(index, "int")
        return min(stop, self.count)

    def _parse_tag(self, index: int, head: Head) -> int:
        """Reads `struct Name` or the like into a head, hides any macros in it, and returns the index after it."""
        tokens, names = self.tokens, list[Word]()
        head.has_keyword_type, head.tag = True, tokens[index]
        index += 1 + (tokens[index] == "enum" and tokens[index + 1] in ("class", "struct"))
        while len(names) < _MAX_WORDS_AFTER_TAG:
            if tokens[index] in ATTRIBUTES or tokens[index] == "[" == tokens[index + 1]:
                index = self.hide_attribute(index)
            elif self.is_name(index) and not (names and tokens[index] == "final"):
                stop = self._after_name(index)
                macro_like = stop == index + 1 and is_macro_like(tokens[index])
                if macro_like and tokens[stop] == "(" and self.is_name(self.after_brackets(stop)):
                    stop = self.after_brackets(stop)
                names.append(Word(index, stop, macro_like))
                index = stop
            else:
                break
        if not names:
            return index
        is_definition = tokens[index] in ("{", ":", "final") or (head.tag == "class" and tokens[index] == ";")
        if not is_definition or (len(names) > 1 and not any(name.is_macro_like for name in names)):
            return names[0].stop
        real_name = next((name for name in names if not name.is_macro_like), names[-1])
        for name in names:
            if name is not real_name:
                self.hide(name.start, name.stop, "macro")
        head.tag_name = self._last_identifier(real_name.start, real_name.stop)
        return index + (tokens[index] == "final")

    def _last_identifier(self, index: int, stop: int) -> str:
        """Returns the last identifier of a qualified name, without template arguments."""
        name = ""
        while index < stop:
            name, index = self.tokens[index], self.after_template_arguments(index + 1)
        return name

    def _after_name(self, index: int) -> int:
        """Returns the index after a name, with its qualifiers and template arguments."""
        tokens = self.tokens
        while index < self.count:
            index += (tokens[index] == "::") + (tokens[index + 1] == "template" and tokens[index] == "::")
            if tokens[index] == "operator" and self.cpp:
                index += 3 if tokens[index + 1] == "(" else 1  # The name `operator()` holds parentheses of its own.
                lookahead = range(index, index + _MAX_WORDS)
                return next((ahead for ahead in lookahead if tokens[ahead] in ("(", ";", "")), index)
            index = self.after_template_arguments(index + 1 + (tokens[index] == "~"))
            if tokens[index] != "::":
                break
        return min(index, self.count)

    def _parse_word(self, index: int, head: Head, class_name: str) -> int:
        """Adds the word at a token to a head, and returns the index after it."""
        tokens, stop = self.tokens, self._after_name(index)
        macro_like = stop == index + 1 and is_macro_like(tokens[index]) and tokens[index] != class_name
        if tokens[stop] == "(":
            name = tokens[index:stop]
            if stop == index + 1 and tokens[index] != class_name and self._is_attribute_macro(index, head, macro_like):
                # In a long run of macro calls, only the last few can belong to the declaration.
                if len(head.words) > 3 and head.words[0].has_arguments:
                    self.hide(*head.words.pop(0)[:2], "macro")
                head.words.append(Word(index, self.after_brackets(stop), True, has_arguments=True))
                return self.after_brackets(stop)
            is_pointer_declarator = tokens[stop + 1] in ("*", "&")
            head.is_special_member = not is_pointer_declarator and _is_special_member(name, class_name)
        head.words.append(Word(index, stop, macro_like))
        return stop

    def _is_attribute_macro(self, index: int, head: Head, macro_like: bool) -> bool:
        """Returns whether `word(...)` is a macro before a declaration, rather than the function that is declared."""
        after = self.after_brackets(index + 1)
        following = self.tokens[after]
        if following in AFTER_PARAMETERS and not (
            following == "const" and self.is_name(after + 1) and not head.has_keyword_type
        ):
            return False
        if self.find_old_style_body(index + 1):
            return False
        if head.has_keyword_type or any(not word.is_macro_like for word in head.words):
            while is_macro_like(self.tokens[after]) and self.is_name(after + 1):
                after += 1
            return macro_like and self.is_name(after) and not is_macro_like(self.tokens[after])
        if head.words and not macro_like:
            return self.starts_line(after) and is_word(following) and not is_macro_like(following)
        return (is_word(following) or following in ("}", "", "~", "*")) and (macro_like or self.starts_line(after))

    def find_old_style_body(self, opening: int) -> int:
        """Returns the index of the `{` of an old-style (K&R) definition, such as `f(a) int a; {`, or 0 if there is
        none.

        `opening` is the index of the `(` before the parameters.
        """
        tokens, after = self.tokens, self.after_brackets(opening)
        names = tokens[opening + 1 : after - 1 : 2]
        if (
            not names
            or not is_word(tokens[after])
            or any(token != "," for token in tokens[opening + 2 : after - 1 : 2])
        ):
            return 0
        declares_parameter = False
        for index in range(after, min(after + _MAX_OLD_STYLE_PARAMETER_TOKENS, self.count)):
            if tokens[index] == "{":
                return index if tokens[index - 1] == ";" else 0
            if tokens[index] == ";" and not declares_parameter:
                break
            declares_parameter = tokens[index] != ";" and (declares_parameter or tokens[index] in names)
        return 0

    def hide_head_macros(self, head: Head) -> None:
        """Hides the macros among a head's words, so that at most one type and one name remain."""
        tokens, words = self.tokens, head.words
        # In `int (*hook)(void)` and `int (open)(void)`, the name comes after the head.
        has_bracketed_name = tokens[head.stop] == "(" and tokens[self.after_brackets(head.stop)] in ("(", "[")
        has_bracketed_name = has_bracketed_name and "operator" not in tokens[head.stop - 3 : head.stop]
        lacks_name = has_bracketed_name or bool(head.tag and tokens[head.stop] in ("{", ":"))
        lacks_name |= tokens[head.stop - 1 : head.stop + 1] == ["*", ")"]
        needs_type = not (head.has_keyword_type or head.is_special_member)
        # A head has room for one word as its type and one as its name.
        allowed_words = int(needs_type) + int(not lacks_name)
        bare_words = [word for word in words if not word.has_arguments]
        for word in reversed(words):
            if not word.has_arguments:
                continue
            inner = tokens[word.start + 2 : word.stop - 1]
            if (
                0 < len(bare_words) + has_bracketed_name <= allowed_words
                and len(bare_words) < allowed_words
                and inner
                and all(is_word(token) or token in ("*", "&", "::", "<", ">") for token in inner)
            ):
                # In `EXPORTED(char *) name(...)`, a macro wraps the type.
                self.hide(word.start, word.start + 2)
                self.hide(word.stop - 1, word.stop)
                self.hide_head_macros(self.parse_head(word.start + 2))
                allowed_words -= 1
            else:
                self.hide(word.start, word.stop, "macro")
        if len(bare_words) <= allowed_words:
            return
        last = bare_words[-1]
        if (
            last.is_macro_like
            and tokens[head.stop] == "("
            and not has_bracketed_name
            and not bare_words[-2].is_macro_like
            and allowed_words
        ):
            if tokens[head.stop + 1] == "(":
                # In `int open ARGS((char *path))`, a macro wraps the parameters.
                self.hide(last.start, head.stop + 1)
                self.hide(self.after_brackets(head.stop) - 1, self.after_brackets(head.stop))
                head.stop += 1
                bare_words.pop()
            elif tokens[self.after_brackets(head.stop)] in (";", "=", ",") and bare_words[-2].stop == last.start:
                # In `int count ALIGNED(8);`, a macro follows the name.
                self.hide(last.start, self.after_brackets(head.stop), "macro")
                head.stop = self.after_brackets(head.stop)
                bare_words.pop()
        ends_with_name = not lacks_name and (tokens[head.stop] == "(" or not bare_words[-1].is_macro_like)
        name_word = bare_words[-1] if ends_with_name else None
        candidates = sorted([word for word in bare_words if word is not name_word], key=self._macro_sort_key)
        for word in candidates[: max(len(bare_words) - allowed_words, 0)]:
            self.hide(word.start, word.stop, "macro")

    def _macro_sort_key(self, word: Word) -> int:
        """Returns a sort key that is lowest for the words that are most likely macros."""
        if not word.is_macro_like:
            return 2
        return 0 if _ATTRIBUTE_MACRO.search(self.tokens[word.start]) else 1


def _is_special_member(name: list[str], class_name: str) -> bool:
    """Returns whether the tokens of a function's name make it a constructor, a destructor or a conversion."""
    if name[-2:] == ["operator", "~"] or (name[0] == "~" and "operator" in name):
        return False
    operator_word = name[name.index("operator") + 1] if "operator" in name[:-1] else ""
    is_conversion = is_word(operator_word) and operator_word not in ("new", "delete")
    is_constructor = name == [class_name] or (name[-2:-1] == ["::"] and name[-1] in name[:-2])
    return is_conversion or is_constructor or "~" in name[-2:-1]
