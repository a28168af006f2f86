"""Takes the preprocessor's directives out of a file, so that the parser sees plain code.

All branches of an `#if` stay where they read as code one after another. Where they would not, one stays.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from graphmind.languages.c.syntax.conditions import PREDEFINED, evaluate

_MAX_CONDITIONS = 12

# Each alternative starts with a plain character, which lets a search skip to the next of them.
_COMMENT = r"/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|//(?:[^\n\\]++|\\\r?\n|\\)*+"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?<![0-9A-Fa-f]')(?:\\.|[^'\\\n]){1,8}+'"""
_RAW_STRING = r'"(?<=R")(?P<mark>[^\s()\\"]{0,16})\(.*?(?:\)(?P=mark)"|\Z)'
_PROSE = re.compile(f"{_COMMENT}|{_RAW_STRING}|{_STRING}", re.DOTALL)
# Most macros are one of these, and they come in runs, so a run is taken as part of the `#define` before it.
NUMBER_MACRO = (
    r"\n[ \t]*+#[ \t]*+define[ \t]++([A-Za-z_]\w{0,150}+)[ \t]++([-(~]{0,4}+\d\w{0,60}+\){0,4}+)[ \t\r]*+(?=\n)"
)
_LINE = (
    r"[ \t\f]*+(?P<hash>#)[ \t]*(?P<name>(?P<define>define\b)|\w*)(?P<rest>(?:[^\n\\\v]++|\\[ \t\r]*\n|\v\n|.)*+)"
    rf"(?(define)(?a:(?:\n[ \t\r\v]*+(?=\n))*+{NUMBER_MACRO})*+)"
)
_FIRST_DIRECTIVE, _DIRECTIVE = re.compile(_LINE), re.compile(rf"\n{_LINE}")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_GUARD = re.compile(r"! ?defined ?\(? ?(\w+) ?\)?")
_NAME = re.compile(r"\s*([\w$]+)")
_BARE_IF = re.compile(r"(?:else|if)\b")

Conditions = tuple[str, ...]


class Event(NamedTuple):
    """Something that the parser does not see, and the walker takes up when it passes that place."""

    start: int
    end: int
    # include, define, numbers (a run of `NUMBER_MACRO`), undef, loose (code to read word by word), or macro (one
    # used among declarations).
    kind: str


class Branch(NamedTuple):
    start: int
    end: int
    test: str


def blanked(text: str) -> str:
    return text.encode("latin-1").translate(_BLANKS).decode() if "\n" in text else " " * len(text)


class Text:
    """A file in three forms whose offsets agree. Each byte is one character."""

    def __init__(self, source: bytes) -> None:
        self.parsed = bytearray(source)  # What the parser will get.
        self.bare = _PROSE.sub(_masked, source.decode("latin-1"))  # Without comments and the insides of strings.
        self.code = bytearray(self.bare, "latin-1")  # What the parser will get, likewise.
        self.events: list[Event] = []
        self.conditions: list[tuple[int, Conditions]] = [(0, ())]  # From which offset each holds.

    def blank(self, start: int, end: int) -> None:
        self.parsed[start:end] = self.code[start:end] = self.code[start:end].translate(_BLANKS)

    def write(self, start: int, text: str) -> None:
        self.parsed[start : start + len(text)] = self.code[start : start + len(text)] = text.encode()


def _masked(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] != "/":
        return f'"{blanked(text[1:-1])}"'
    # A comment over several lines continues a directive, as a backslash does.
    return blanked(text).replace(" \n", "\v\n") if text[1] == "*" else blanked(text)


def take_directives(text: Text, *, plain_c: bool) -> None:
    first = _FIRST_DIRECTIVE.match(text.bare)
    directives = [first] if first else []
    directives += _DIRECTIVE.finditer(text.bare, first.end() if first else 0)
    groups: list[list[Branch]] = []
    dead: list[tuple[int, int]] = []
    for at, directive in enumerate(directives):
        name, (rest, end) = directive["name"], directive.span("rest")
        text.blank(directive.start("hash"), directive.end())
        if name in ("include", "include_next", "import", "define", "undef"):
            text.events.append(Event(rest, end, name if name in ("define", "undef") else "include"))
            if directive.end() > end:
                text.events.append(Event(end, directive.end(), "numbers"))
            continue
        if name in ("if", "ifdef", "ifndef"):
            test = _test(directive)
            groups.append([Branch(end, end, _unguarded(test, directives[at + 1 : at + 2]))])
        elif groups and name in ("elif", "elifdef", "elifndef", "else", "endif"):
            groups[-1][-1] = groups[-1][-1]._replace(end=directive.start() + 1)
            if name == "endif":
                dead += _settle(text, groups.pop(), plain_c)
            else:
                groups[-1].append(Branch(end, end, _test(directive)))
        if name.startswith(("if", "el", "endif")):
            text.conditions.append((end, _conditions(groups)))
    if dead:
        gone = bytearray(len(text.bare) + 1)
        for start, end in dead:
            gone[start:end] = b"\1" * (end - start)
        text.events = [event for event in text.events if not gone[event.start]]


def _test(directive: re.Match[str]) -> str:
    name, rest = directive["name"], " ".join(directive["rest"][:2000].replace("\\", " ").split())
    return f"!defined({rest})" if name.endswith("ndef") else f"defined({rest})" if name.endswith("def") else rest


def _unguarded(test: str, following: list[re.Match[str]]) -> str:
    """`#ifndef X` before `#define X` guards a header, which is no condition, or gives a default, which holds."""
    guard = _GUARD.fullmatch(test)
    defined = _NAME.match(following[0]["rest"]) if following and following[0]["name"] == "define" else None
    if not (guard and defined and guard[1] == defined[1]):
        return test
    return "" if following[0]["rest"][defined.end() :].strip() in ("", "1") else "true"


def _conditions(groups: list[list[Branch]]) -> Conditions:
    terms: list[str] = []
    for group in groups[-_MAX_CONDITIONS:]:
        terms += [f"!({branch.test or 1})" for branch in group[-_MAX_CONDITIONS:-1]]
        terms += [group[-1].test] if group[-1].test else []
    return tuple(terms)


def _settle(text: Text, branches: list[Branch], plain_c: bool) -> list[tuple[int, int]]:
    """Blank the branches that cannot stay, and return those that no build has."""
    never = ("0", "(0)", "false", "defined(__cplusplus)") if plain_c else ("0", "(0)", "false")
    dead, live = [], list[Branch]()
    for branch in branches:
        if branch.test in never or (live and live[-1].test == "1"):
            text.blank(branch.start, branch.end)
            dead.append((branch.start, branch.end))
        else:
            live.append(branch)
    if len(live) > 1 and not all(_stands_alone(text.code[it.start : it.end].decode("latin-1")) for it in live):
        kept = next((it for it in live if not it.test or evaluate(it.test, PREDEFINED.get)), live[0])
        for branch in live:
            if branch is not kept:
                text.events.append(Event(branch.start, branch.end, "loose"))
                text.blank(branch.start, branch.end)
    return dead


def _stands_alone(code: str) -> bool:
    code = code.strip()
    if code.count("{") != code.count("}") or code.count("(") != code.count(")"):
        return False
    return not code or code[-1] in ";},:" or bool(_BARE_IF.match(code))
