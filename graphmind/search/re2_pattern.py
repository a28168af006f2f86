"""Translates a parsed pattern into RE2's syntax.

In RE2, the word, digit and space classes and the word boundary cover only ASCII, whereas in ripgrep they cover all of
Unicode. The translation keeps ripgrep's meaning.
"""

from __future__ import annotations

import operator
import re
from array import array
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from graphmind.base.errors import UsageError
from graphmind.search.regex import (
    Alternation,
    Assertion,
    CharacterClass,
    ClassOperation,
    Concatenation,
    NamedClass,
    Range,
    Tree,
)

if TYPE_CHECKING:
    from pyroaring import BitMap

# A compiled pattern may take this much memory. RE2's default of 8 MB is too little for a repeated Unicode class.
MAX_PROGRAM_BYTES = 64 * 2**20

_SET_OPERATIONS = {"&&": operator.and_, "--": operator.sub, "~~": operator.xor}
_EVERYTHING = r"\x00-\x{10FFFF}"
_ASCII = {"w": "0-9A-Za-z_", "d": "0-9", "s": r"\t-\r "}
_UNICODE = {
    "w": r"\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}\x{24B6}-\x{24E9}\x{1F130}-\x{1F149}",
    "d": r"\p{Nd}",
    "s": r"\t-\r\x{85}\p{Z}",
}


def compile_re2(pattern: str, *, multiline: bool = True) -> Any:
    """Compile a pattern that runs on UTF-8 bytes. Unless it is `multiline`, no match includes a line break."""
    import re2

    options = re2.Options()
    options.max_mem, options.log_errors, options.never_nl = MAX_PROGRAM_BYTES, False, not multiline
    try:
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise UsageError(f"bad regex: {reason[:200]}") from None


def translate_for_text(tree: Tree, *, unicode: bool) -> str:
    """Translate a pattern for plain text.

    If `unicode` is false, the translation runs faster but is right only for ASCII text. If it is true, word boundaries
    are left out, so each match must be confirmed with the pattern from `translate_for_marked_text`.
    """
    return _translate(
        tree,
        lambda class_: _translate_class(class_, unicode),
        lambda assertion: "" if unicode and assertion.unicode else assertion.text,
    )


# RE2's `\b` knows only ASCII. To test for a Unicode word boundary, `add_word_marks` puts ASCII marks around each
# character: `é!` becomes `aéb<!>`. The marks are letters only around a word character, so `\b` holds in the right
# places. Opening and closing marks differ, so a match cannot start at a closing mark. Line breaks get no marks.


def translate_for_marked_text(tree: Tree) -> str:
    """Translate a pattern for text that has been passed through `add_word_marks`."""

    def marked_class(class_: CharacterClass) -> str:
        brackets = _translate_class(class_, True)
        matches_newline = class_.literal in (None, "\n") and compile_re2(brackets).fullmatch(b"\n")
        return f"(?:[a<]{brackets}[b>]" + (r"|\n)" if matches_newline else ")")

    return _translate(tree, marked_class, lambda assertion: assertion.text)


class _Marks(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character == "\n":
            self[code] = character
        else:
            self[code] = f"a{character}b" if is_word_character(character) else f"<{character}>"
        return self[code]


_MARKS = _Marks()


def add_word_marks(text: str) -> str:
    """Put each character between two marks: `a` and `b` if it belongs to a word, and `<` and `>` otherwise."""
    return text.translate(_MARKS)


@cache
def is_word_character(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    return bool(compile_re2(f"[{_UNICODE['w']}]").fullmatch(character.encode()))


def _translate(
    tree: Tree, translate_class: Callable[[CharacterClass], str], translate_assertion: Callable[[Assertion], str]
) -> str:
    if isinstance(tree, CharacterClass):
        return translate_class(tree)
    if isinstance(tree, Assertion):
        return translate_assertion(tree)
    if isinstance(tree, Concatenation):
        return "".join([_translate(part, translate_class, translate_assertion) for part in tree.parts])
    if isinstance(tree, Alternation):
        return f"(?:{'|'.join([_translate(option, translate_class, translate_assertion) for option in tree.options])})"
    count = f"{{{tree.min_count},{'' if tree.max_count is None else tree.max_count}}}"
    return f"(?:{_translate(tree.inner, translate_class, translate_assertion)}){count}{'' if tree.greedy else '?'}"


@lru_cache(4096)
def _translate_class(class_: CharacterClass, unicode: bool) -> str:
    contents = _bracket_items(class_, unicode)
    if contents is None:
        codes = _code_points(class_, unicode)
        starts, ends = codes - codes.shift(1), codes - codes.shift(-1)
        return _brackets("".join(rf"\x{{{start:X}}}-\x{{{end:X}}}" for start, end in zip(starts, ends, strict=True)))
    return f"(?i:{_brackets(contents, class_.negated)})" if class_.fold else _brackets(contents, class_.negated)


def _brackets(contents: str, negated: bool = False) -> str:
    if not contents:
        # RE2 has no empty class, so it is written as the complement of everything.
        contents, negated = _EVERYTHING, not negated
    return f"[^{contents}]" if negated else f"[{contents}]"


def _bracket_items(class_: CharacterClass, unicode: bool) -> str | None:
    """Return the text between RE2's brackets, or None if the class needs a set operation, which RE2 lacks."""
    contents = []
    for item in class_.items:
        if isinstance(item, Range):
            contents.append(rf"\x{{{ord(item.first):X}}}-\x{{{ord(item.last):X}}}")
        elif isinstance(item, NamedClass):
            contents.append((_UNICODE if unicode and not item.ascii_only else _ASCII).get(item.name, item.name))
        elif (
            isinstance(item, CharacterClass)
            and not item.negated
            and (inner := _bracket_items(item, unicode)) is not None
        ):
            contents.append(inner)
        else:
            return None
    return "".join(contents)


def _code_points(class_: CharacterClass, unicode: bool) -> BitMap:
    """Return the code points in a class. Each range or named class in it is expanded by matching all characters."""
    from pyroaring import BitMap

    codes = BitMap()
    for item in class_.items:
        if isinstance(item, CharacterClass):
            codes |= _code_points(item, unicode)
        elif isinstance(item, ClassOperation):
            left, right = _code_points(item.left, unicode), _code_points(item.right, unicode)
            codes |= _SET_OPERATIONS[item.operator](left, right)
        else:
            for run in compile_re2(_translate_class(CharacterClass((item,), fold=class_.fold), unicode) + "+").finditer(
                _all_characters(unicode)
            ):
                characters = run[0].decode()
                codes.add_range(ord(characters[0]), ord(characters[-1]) + 1)
    return codes.flip(0, 0x110000 if unicode else 0x80) if class_.negated else codes


@cache
def _all_characters(unicode: bool) -> bytes:
    codes = array("I", [*range(0xD800), *range(0xE000, 0x110000)] if unicode else range(0x80))
    return codes.tobytes().decode("utf-32").encode()


def escaped(text: str) -> str:
    """Escape text so that it matches literally in ripgrep's syntax."""
    return re.sub(r"[\\.+*?()|\[\]{}^$#&~-]", r"\\\g<0>", text)
