"""Writes a parsed pattern for RE2, whose `\\w`, `\\d`, `\\s` and `\\b` know only ASCII where ripgrep's know Unicode."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from graphmind.base.errors import UsageError
from graphmind.search.regex import Chain, Choice, Class, Combined, Look, Named, Range, Tree

if TYPE_CHECKING:
    from pyroaring import BitMap

MAX_PROGRAM_BYTES = 64 * 2**20

_EVERYTHING = r"\x00-\x{10FFFF}"
_ASCII = {"w": "0-9A-Za-z_", "d": "0-9", "s": r"\t-\r "}
_UNICODE = {
    "w": r"\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}\x{24B6}-\x{24E9}\x{1F130}-\x{1F149}",
    "d": r"\p{Nd}",
    "s": r"\t-\r\x{85}\p{Z}",
}


def compile_re2(pattern: str, *, multiline: bool = True) -> Any:
    """A pattern over UTF-8 bytes. Unless it is multiline, no match holds a line break."""
    import re2

    options = re2.Options()
    options.max_mem, options.log_errors, options.never_nl = MAX_PROGRAM_BYTES, False, not multiline
    try:
        return re2.compile(b"(?m)" + pattern.encode(), options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise UsageError(f"bad regex: {why[:200]}") from None


def for_text(tree: Tree, *, unicode: bool) -> str:
    """Without `unicode`, a cheaper pattern that holds for ASCII text. With it, word boundaries are left out."""
    return _written(tree, lambda it: _class(it, unicode), lambda look: "" if unicode and look.unicode else look.text)


# RE2 can test for a Unicode word boundary if every character stands between two ASCII marks that say whether it
# belongs to a word. Opening and closing marks differ, so a match cannot start between them. Line breaks stay bare.


def for_marked(tree: Tree) -> str:
    def cell(class_: Class) -> str:
        written = _class(class_, True)
        breaks = class_.literal in (None, "\n") and compile_re2(written).fullmatch(b"\n")
        return f"(?:[a<]{written}[b>]" + (r"|\n)" if breaks else ")")

    return _written(tree, cell, lambda look: look.text)


class _Marks(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = character if code == 10 else f"a{character}b" if is_word(character) else f"<{character}>"
        return self[code]


_MARKS = _Marks()


def marked(text: str) -> str:
    return text.translate(_MARKS)


@cache
def is_word(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    return bool(compile_re2(f"[{_UNICODE['w']}]").fullmatch(character.encode()))


def _written(tree: Tree, class_: Callable[[Class], str], look: Callable[[Look], str]) -> str:
    if isinstance(tree, Class):
        return class_(tree)
    if isinstance(tree, Look):
        return look(tree)
    if isinstance(tree, Chain):
        return "".join([_written(part, class_, look) for part in tree.parts])
    if isinstance(tree, Choice):
        return f"(?:{'|'.join([_written(option, class_, look) for option in tree.options])})"
    count = f"{{{tree.least},{'' if tree.most is None else tree.most}}}"
    return f"(?:{_written(tree.inner, class_, look)}){count}{'' if tree.greedy else '?'}"


@lru_cache(4096)
def _class(class_: Class, unicode: bool) -> str:
    listed = _listed(class_, unicode)
    if listed is None:
        codes = _members(class_, unicode)
        starts, ends = codes - codes.shift(1), codes - codes.shift(-1)
        return _brackets("".join(rf"\x{{{start:X}}}-\x{{{end:X}}}" for start, end in zip(starts, ends, strict=True)))
    return f"(?i:{_brackets(listed, class_.negated)})" if class_.fold else _brackets(listed, class_.negated)


def _brackets(listed: str, negated: bool = False) -> str:
    return f"[{'^' * (negated == bool(listed))}{listed or _EVERYTHING}]"


def _listed(class_: Class, unicode: bool) -> str | None:
    """The items as they stand between RE2's brackets, or None if they need set operations that it lacks."""
    listed = []
    for item in class_.items:
        if isinstance(item, Range):
            listed.append(rf"\x{{{ord(item.first):X}}}-\x{{{ord(item.last):X}}}")
        elif isinstance(item, Named):
            listed.append((_UNICODE if unicode and not item.ascii_only else _ASCII).get(item.name, item.name))
        elif isinstance(item, Class) and not item.negated and (inner := _listed(item, unicode)) is not None:
            listed.append(inner)
        else:
            return None
    return "".join(listed)


def _members(class_: Class, unicode: bool) -> BitMap:
    """The code points in a class. RE2 itself says which belong to each plain part."""
    from pyroaring import BitMap

    codes = BitMap()
    for item in class_.items:
        if isinstance(item, Class):
            codes |= _members(item, unicode)
        elif isinstance(item, Combined):
            left, right = _members(item.left, unicode), _members(item.right, unicode)
            codes |= left & right if item.operator == "&&" else left - right if item.operator == "--" else left ^ right
        else:
            for run in compile_re2(_class(Class((item,), fold=class_.fold), unicode) + "+").finditer(
                _alphabet(unicode)
            ):
                characters = run[0].decode()
                codes.add_range(ord(characters[0]), ord(characters[-1]) + 1)
    return codes.flip(0, 0x110000 if unicode else 0x80) if class_.negated else codes


@cache
def _alphabet(unicode: bool) -> bytes:
    codes = array("I", [*range(0xD800), *range(0xE000, 0x110000)] if unicode else range(0x80))
    return codes.tobytes().decode("utf-32").encode()


def escaped(text: str) -> str:
    """Text as a pattern in ripgrep's syntax."""
    return re.sub(r"[\\.+*?()|\[\]{}^$#&~-]", r"\\\g<0>", text)
