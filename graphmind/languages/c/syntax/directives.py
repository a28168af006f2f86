"""Takes the preprocessor's directives out of a file, so that the parser sees plain code.

All the branches of an `#if` are kept if they are valid code when read one after another. Otherwise only one is kept.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from graphmind.languages.c.syntax.conditions import PREDEFINED, evaluate

# At most this many enclosing `#if`s are recorded, and this many branches of each. That keeps long chains linear.
_MAX_CONDITIONS = 12
# A condition is cut at this length, since it is stored with all the code that it guards.
_MAX_CONDITION_CHARS = 2000

# Each alternative starts with a plain character, so the regex engine can skip quickly to the next such character.
_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|//(?:[^\n\\]++|\\\r?\n|\\)*+"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?<![0-9A-Fa-f]')(?:\\.|[^'\\\n]){1,8}+'"""
_RAW_STRING = r'"(?<=R")(?P<mark>[^\s()\\"]{0,16})\(.*?(?:\)(?P=mark)"|\Z)'
_COMMENT_OR_STRING = re.compile(f"{_COMMENT}|{_RAW_STRING}|{_STRING}", re.DOTALL)
# This matches a macro that is defined as a number. Most macros are numbers, and they come in long runs. For speed,
# `_DIRECTIVE_LINE` matches a whole run together with the `#define` before the run.
NUMBER_MACRO = (
    r"\n[ \t]*+#[ \t]*+define[ \t]++([A-Za-z_]\w{0,150}+)[ \t]++([-(~]{0,4}+\d\w{0,60}+\){0,4}+)[ \t\r]*+(?=\n)"
)
_DIRECTIVE_LINE = (
    r"[ \t\f]*+(?P<hash>#)[ \t]*(?P<name>(?P<define>define\b)|\w*)(?P<rest>(?:[^\n\\\v]++|\\[ \t\r]*\n|\v\n|.)*+)"
    rf"(?(define)(?a:(?:\n[ \t\r\v]*+(?=\n))*+{NUMBER_MACRO})*+)"
)
_FIRST_DIRECTIVE, _DIRECTIVE = re.compile(_DIRECTIVE_LINE), re.compile(rf"\n{_DIRECTIVE_LINE}")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_GUARD = re.compile(r"! ?defined ?\(? ?(\w+) ?\)?")
_NAME = re.compile(r"\s*([\w$]+)")
_IF_OR_ELSE = re.compile(r"(?:else|if)\b")

Conditions = tuple[str, ...]


class Event(NamedTuple):
    """Marks text that was hidden from the parser. The walker processes the text when it passes the text's offset."""

    start: int
    end: int
    # The kind is `include`, `define`, `undef`, `numbers` (a run of `NUMBER_MACRO`), `unparsed` (code to scan for names)
    # or `macro` (a macro used among declarations).
    kind: str


class Branch(NamedTuple):
    """Holds the extent and the condition of one branch of an `#if`. The condition of an `#else` is empty."""

    start: int
    end: int
    condition: str


def to_blanks(text: str) -> str:
    """Returns the text with every character except line breaks replaced by a space."""
    return text.encode("latin-1").translate(_BLANKS).decode() if "\n" in text else " " * len(text)


class SourceText:
    """Holds a file in three forms with the same offsets. In each form, one byte counts as one character."""

    def __init__(self, source: bytes) -> None:
        self.parser_input = bytearray(source)  # The parser gets this form.
        # This is the original, with comments and the contents of strings blanked.
        self.masked = _COMMENT_OR_STRING.sub(_mask, source.decode("latin-1"))
        # This is `parser_input`, with comments and the contents of strings blanked.
        self.code = bytearray(self.masked, "latin-1")
        self.events: list[Event] = []
        # Each entry is an offset and the `#if` conditions that hold from there to the next entry.
        self.conditions: list[tuple[int, Conditions]] = [(0, ())]

    def blank(self, start: int, end: int) -> None:
        self.parser_input[start:end] = self.code[start:end] = self.code[start:end].translate(_BLANKS)

    def write(self, start: int, text: str) -> None:
        self.parser_input[start : start + len(text)] = self.code[start : start + len(text)] = text.encode()


def _mask(match: re.Match[str]) -> str:
    """Returns a comment as blanks, or a string literal as quotes around blanks."""
    text = match[0]
    if text[0] != "/":
        return f'"{to_blanks(text[1:-1])}"'
    # A directive continues past a line break inside a block comment. Such line breaks are marked with `\v`.
    return to_blanks(text).replace(" \n", "\v\n") if text[1] == "*" else to_blanks(text)


def remove_directives(text: SourceText, *, plain_c: bool) -> None:
    """Blanks the directives in a text, and records their events and the conditions that hold at each offset."""
    first = _FIRST_DIRECTIVE.match(text.masked)
    directives = [first] if first else []
    directives += _DIRECTIVE.finditer(text.masked, first.end() if first else 0)
    open_groups: list[list[Branch]] = []
    dead: list[tuple[int, int]] = []
    for index, directive in enumerate(directives):
        name, (rest_start, end) = directive["name"], directive.span("rest")
        text.blank(directive.start("hash"), directive.end())
        if name in ("include", "include_next", "import", "define", "undef"):
            text.events.append(Event(rest_start, end, name if name in ("define", "undef") else "include"))
            if directive.end() > end:
                text.events.append(Event(end, directive.end(), "numbers"))
            continue
        if name in ("if", "ifdef", "ifndef"):
            condition = _condition_of(directive)
            open_groups.append([Branch(end, end, _simplify_guard(condition, directives[index + 1 : index + 2]))])
        elif open_groups and name in ("elif", "elifdef", "elifndef", "else", "endif"):
            open_groups[-1][-1] = open_groups[-1][-1]._replace(end=directive.start() + 1)
            if name == "endif":
                dead += _select_branches(text, open_groups.pop(), plain_c)
            else:
                open_groups[-1].append(Branch(end, end, _condition_of(directive)))
        if name.startswith(("if", "el", "endif")):
            text.conditions.append((end, _active_conditions(open_groups)))
    if dead:
        is_dead = bytearray(len(text.masked) + 1)
        for start, end in dead:
            is_dead[start:end] = b"\1" * (end - start)
        text.events = [event for event in text.events if not is_dead[event.start]]


def _condition_of(directive: re.Match[str]) -> str:
    """Returns the condition of a directive, with `#ifdef` and `#ifndef` rewritten to use `defined`."""
    name, rest = directive["name"], " ".join(directive["rest"][:_MAX_CONDITION_CHARS].replace("\\", " ").split())
    if name.endswith("ndef"):
        return f"!defined({rest})"
    return f"defined({rest})" if name.endswith("def") else rest


def _simplify_guard(condition: str, next_directives: list[re.Match[str]]) -> str:
    """Returns a condition, simplified if it is `#ifndef X` right before `#define X`.

    Such a pair is an include guard or sets a default value. An include guard becomes the empty condition, and a default
    value becomes the condition `true`.
    """
    guard = _GUARD.fullmatch(condition)
    defined = (
        _NAME.match(next_directives[0]["rest"]) if next_directives and next_directives[0]["name"] == "define" else None
    )
    if not (guard and defined and guard[1] == defined[1]):
        return condition
    return "" if next_directives[0]["rest"][defined.end() :].strip() in ("", "1") else "true"


def _active_conditions(open_groups: list[list[Branch]]) -> Conditions:
    """Returns the conditions that hold inside the last branch of every open `#if`."""
    terms: list[str] = []
    for group in open_groups[-_MAX_CONDITIONS:]:
        terms += [f"!({branch.condition or 1})" for branch in group[-_MAX_CONDITIONS:-1]]
        terms += [group[-1].condition] if group[-1].condition else []
    return tuple(terms)


def _select_branches(text: SourceText, branches: list[Branch], plain_c: bool) -> list[tuple[int, int]]:
    """Blanks the branches that the parser must not see.

    It returns the extents of the branches that no build compiles, such as `#if 0`.
    """
    always_false = ("0", "(0)", "false", "defined(__cplusplus)") if plain_c else ("0", "(0)", "false")
    dead, live = [], list[Branch]()
    for branch in branches:
        if branch.condition in always_false or (live and live[-1].condition == "1"):
            text.blank(branch.start, branch.end)
            dead.append((branch.start, branch.end))
        else:
            live.append(branch)
    if len(live) > 1 and not all(
        _is_self_contained(text.code[branch.start : branch.end].decode("latin-1")) for branch in live
    ):
        chosen = next(
            (
                candidate
                for candidate in live
                if not candidate.condition or evaluate(candidate.condition, PREDEFINED.get)
            ),
            live[0],
        )
        for branch in live:
            if branch is not chosen:
                text.events.append(Event(branch.start, branch.end, "unparsed"))
                text.blank(branch.start, branch.end)
    return dead


def _is_self_contained(code: str) -> bool:
    """Returns whether a branch holds whole statements or items, so that another branch can follow it."""
    code = code.strip()
    if code.count("{") != code.count("}") or code.count("(") != code.count(")"):
        return False
    return not code or code[-1] in ";},:" or bool(_IF_OR_ELSE.match(code))
