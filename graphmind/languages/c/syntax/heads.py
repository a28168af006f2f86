"""The head of a declaration: the words up to its first name. Words beyond one type and one name are macros."""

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
ACCESS = frozenset({"public", "private", "protected", "signals", "Q_SIGNALS"})

_MAX_WORDS = 64
_MAX_OLD_PARAMETER_TOKENS = 400
_DECORATION = re.compile(
    r"API|EXPORT|IMPORT|EXTERN|CALL|INLINE|ATTR|DECL|PUBLIC|STATIC|CONST|UNUSED|FAR|^(?:IN|OUT)$|^__"
)


class Word(NamedTuple):
    """A name, qualified or not, or a macro with its arguments."""

    start: int
    stop: int
    macro_like: bool
    applied: bool = False


class Head:
    def __init__(self) -> None:
        self.words: list[Word] = []
        self.typed = False  # A keyword gives its type.
        self.tag = ""
        self.tag_name = ""
        self.typeless = False  # It names a constructor, a destructor or a conversion.
        self.stop = 0


class Heads(Tokens):
    def head(self, at: int, class_name: str = "", *, typed: bool = False) -> Head:
        head, tokens = Head(), self.tokens
        head.typed = typed
        while at < self.count and len(head.words) < _MAX_WORDS:
            token = tokens[at]
            if token in ("*", "&") or (token in SPECIFIERS and token in self.keywords and tokens[at + 1][:1] != '"'):
                at += 1
            elif token in PRIMITIVES or token == "auto":
                head.typed, at = True, at + 1
            elif token in ATTRIBUTES or (token == "[" == tokens[at + 1]):
                at = self.drop_attribute(at)
            elif token in TYPE_OPERATORS:
                head.typed, at = True, self._type_operator(at)
            elif token in TAGS and token in self.keywords and not head.tag:
                while head.words and head.words[-1].macro_like:
                    self.drop(*head.words.pop()[:2], "macro")
                at = self._tag(at, head)
            elif (self.is_name(at) or (self.cpp and token in ("::", "~"))) and not self.is_access(at):
                at = self._word(at, head, class_name)
            else:
                break
        head.stop = at
        return head

    def is_access(self, at: int) -> bool:
        return self.cpp and self.tokens[at] in ACCESS and ":" in (self.tokens[at + 1], self.tokens[at + 2])

    def drop_attribute(self, at: int) -> int:
        stop = (
            self.after(at) if self.tokens[at] == "[" else self.after(at + 1) if self.tokens[at + 1] == "(" else at + 1
        )
        self.drop(at, stop)
        return stop

    def _type_operator(self, at: int) -> int:
        stop = self.after(at + 1)
        if self.tokens[at] != "decltype":
            self.drop(at, stop, "loose")
            self.put(at, "int")
        return min(stop, self.count)

    def _tag(self, at: int, head: Head) -> int:
        tokens, names = self.tokens, list[Word]()
        head.typed, head.tag = True, tokens[at]
        at += 1 + (tokens[at] == "enum" and tokens[at + 1] in ("class", "struct"))
        while len(names) < 6:
            if tokens[at] in ATTRIBUTES or tokens[at] == "[" == tokens[at + 1]:
                at = self.drop_attribute(at)
            elif self.is_name(at) and not (names and tokens[at] == "final"):
                stop = self._after_name(at)
                macro_like = stop == at + 1 and is_macro_like(tokens[at])
                if macro_like and tokens[stop] == "(" and self.is_name(self.after(stop)):
                    stop = self.after(stop)
                names.append(Word(at, stop, macro_like))
                at = stop
            else:
                break
        if not names:
            return at
        defines = tokens[at] in ("{", ":", "final") or (head.tag == "class" and tokens[at] == ";")
        if not defines or (len(names) > 1 and not any(name.macro_like for name in names)):
            return names[0].stop
        kept = next((name for name in names if not name.macro_like), names[-1])
        for name in names:
            if name is not kept:
                self.drop(name.start, name.stop, "macro")
        head.tag_name = self._last_part(kept.start, kept.stop)
        return at + (tokens[at] == "final")

    def _last_part(self, at: int, stop: int) -> str:
        name = ""
        while at < stop:
            name, at = self.tokens[at], self.after_angles(at + 1)
        return name

    def _after_name(self, at: int) -> int:
        tokens = self.tokens
        while at < self.count:
            at += (tokens[at] == "::") + (tokens[at + 1] == "template" and tokens[at] == "::")
            if tokens[at] == "operator" and self.cpp:
                at += 3 if tokens[at + 1] == "(" else 1
                return next((it for it in range(at, at + _MAX_WORDS) if tokens[it] in ("(", ";", "")), at)
            at = self.after_angles(at + 1 + (tokens[at] == "~"))
            if tokens[at] != "::":
                break
        return min(at, self.count)

    def _word(self, at: int, head: Head, class_name: str) -> int:
        tokens, stop = self.tokens, self._after_name(at)
        macro_like = stop == at + 1 and is_macro_like(tokens[at]) and tokens[at] != class_name
        if tokens[stop] == "(":
            name = tokens[at:stop]
            if stop == at + 1 and tokens[at] != class_name and self._decorates(at, head, macro_like):
                if len(head.words) > 3 and head.words[0].applied:
                    self.drop(*head.words.pop(0)[:2], "macro")
                head.words.append(Word(at, self.after(stop), True, applied=True))
                return self.after(stop)
            converts = "operator" in name[:-1] and is_word(after := name[name.index("operator") + 1])
            constructs = name == [class_name] or (name[-2:-1] == ["::"] and name[-1] in name[:-2])
            converts = converts and after not in ("new", "delete")
            head.typeless = (converts or constructs or "~" in name[-2:-1]) and tokens[stop + 1] not in ("*", "&")
            head.typeless &= name[-2:] != ["operator", "~"] and not (name[0] == "~" and "operator" in name)
        head.words.append(Word(at, stop, macro_like))
        return stop

    def _decorates(self, at: int, head: Head, macro_like: bool) -> bool:
        """Whether `word(...)` is a macro that stands before a declaration, rather than the function declared."""
        after = self.after(at + 1)
        following = self.tokens[after]
        if following in AFTER_PARAMETERS and not (following == "const" and self.is_name(after + 1) and not head.typed):
            return False
        if self.old_style_body(at + 1):
            return False
        if head.typed or any(not word.macro_like for word in head.words):
            while is_macro_like(self.tokens[after]) and self.is_name(after + 1):
                after += 1
            return macro_like and self.is_name(after) and not is_macro_like(self.tokens[after])
        if head.words and not macro_like:
            return self.starts_line(after) and is_word(following) and not is_macro_like(following)
        return (is_word(following) or following in ("}", "", "~", "*")) and (macro_like or self.starts_line(after))

    def old_style_body(self, opening: int) -> int:
        """Where the body starts, if these are the parameters of a K&R definition. Otherwise 0."""
        tokens, after = self.tokens, self.after(opening)
        names = tokens[opening + 1 : after - 1 : 2]
        if not names or not is_word(tokens[after]) or any(each != "," for each in tokens[opening + 2 : after - 1 : 2]):
            return 0
        named = False
        for at in range(after, min(after + _MAX_OLD_PARAMETER_TOKENS, self.count)):
            if tokens[at] == "{":
                return at if tokens[at - 1] == ";" else 0
            if tokens[at] == ";" and not named:
                break
            named = tokens[at] != ";" and (named or tokens[at] in names)
        return 0

    def trim(self, head: Head) -> None:
        """Hide the macros among a head's words."""
        tokens, words = self.tokens, head.words
        # In `int (*hook)(void)` and `int (open)(void)`, the name is still to come.
        bracketed = tokens[head.stop] == "(" and tokens[self.after(head.stop)] in ("(", "[")
        bracketed = bracketed and "operator" not in tokens[head.stop - 3 : head.stop]
        unnamed = bracketed or bool(head.tag and tokens[head.stop] in ("{", ":"))
        unnamed |= tokens[head.stop - 1 : head.stop + 1] == ["*", ")"]
        room = (not (head.typed or head.typeless)) + (not unnamed)
        plain = [word for word in words if not word.applied]
        for word in reversed(words):
            if not word.applied:
                continue
            inner = tokens[word.start + 2 : word.stop - 1]
            if (
                0 < len(plain) + bracketed <= room
                and len(plain) < room
                and inner
                and all(is_word(it) or it in ("*", "&", "::", "<", ">") for it in inner)
            ):
                # `EXPORTED(char *) name(...)` wraps the type.
                self.drop(word.start, word.start + 2)
                self.drop(word.stop - 1, word.stop)
                self.trim(self.head(word.start + 2))
                room -= 1
            else:
                self.drop(word.start, word.stop, "macro")
        if len(plain) <= room:
            return
        last = plain[-1]
        if last.macro_like and tokens[head.stop] == "(" and not bracketed and not plain[-2].macro_like and room:
            if tokens[head.stop + 1] == "(":
                # `int open ARGS((char *path))`.
                self.drop(last.start, head.stop + 1)
                self.drop(self.after(head.stop) - 1, self.after(head.stop))
                head.stop += 1
                plain.pop()
            elif tokens[self.after(head.stop)] in (";", "=", ",") and plain[-2].stop == last.start:
                self.drop(last.start, self.after(head.stop), "macro")
                head.stop = self.after(head.stop)
                plain.pop()
        named = plain[-1] if not unnamed and (tokens[head.stop] == "(" or not plain[-1].macro_like) else None
        spare = sorted([word for word in plain if word is not named], key=self._plainness)
        for word in spare[: max(len(plain) - room, 0)]:
            self.drop(word.start, word.stop, "macro")

    def _plainness(self, word: Word) -> int:
        return 2 if not word.macro_like else 0 if _DECORATION.search(self.tokens[word.start]) else 1
