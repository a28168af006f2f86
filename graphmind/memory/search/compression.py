"""Shortens prose by fixed rules. Code, names, numbers, negations and anything in quotes are never touched."""

from __future__ import annotations

import re
from collections.abc import Iterable

# Each of these phrases can be replaced wherever it stands.
_SHORTER_PHRASES = {
    "due to the fact that": "because",
    "in spite of the fact that": "although",
    "at this point in time": "now",
    "for the purpose of": "for",
    "with regard to": "about",
    "in order to": "to",
    "is able to": "can",
    "are able to": "can",
    "prior to": "before",
}
# These phrases are padding only at the start of a sentence: "add a note that explains it" needs every word.
_SENTENCE_OPENERS = {
    "in the event that": "if",
    "for example,": "e.g.",
    "it is important to note that": "",
    "it should be noted that": "",
    "it is worth noting that": "",
    "keep in mind that": "",
    "as you can see,": "",
    "please note that": "",
    "note that": "",
    "of course,": "",
    "basically,": "",
    "actually,": "",
    "please": "",
}
_REPLACEMENTS = _SHORTER_PHRASES | _SENTENCE_OPENERS
# If "the" or "an" comes before one of these words, it is a name and not an article, as in "pick an over b".
_NOT_NOUNS = """and or is are was were has to in on of at by for from with over under if as not than then into
    instead before after when which that few little"""
_SENTENCE_START = r"(?:^|(?<=[.!?:] ))"


def _in_either_case(phrases: Iterable[str]) -> str:
    """Return a pattern that matches any of the phrases, with a small or a capital first letter."""
    return "|".join(f"[{phrase[0]}{phrase[0].upper()}]{phrase[1:]}" for phrase in phrases)


# This matches a wordy phrase or an article that can be shortened or dropped, with these exceptions:
# - A word must follow, because `the` in `a = the` is a name. A NUL, which stands for quoted text, counts as a word.
# - "a" never matches, because it is often a name.
# - "The" does not match before a capital letter, as in "The Hague".
# - Nothing matches after a negation, because "not the only" and "not only" differ.
_WORDY = re.compile(
    r"(?<!\S)(?<!not )(?<!n't )(?<!no )(?<!never )"
    rf"({_in_either_case(_SHORTER_PHRASES)}|{_SENTENCE_START}(?:{_in_either_case(_SENTENCE_OPENERS)})"
    rf"|(?:the|an|{_SENTENCE_START}(?:The|An)(?= [a-z\0]))(?! (?:{'|'.join(_NOT_NOUNS.split())})\b))"
    r" (?=[^\W\d]|\0)"
)
_QUOTED = re.compile(r"""(`+)[^`]*\1|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_LOOKS_LIKE_CODE = re.compile(
    r"^(?:    |\t|\s*[$>|]|\s*(?:def|class|import|from|return|for|if|while|let|const|var|fn|func|git|npm|pip|SELECT)\b)"
    r"|[{};]\s*$|\s[-+*/|&<>!=]?=\s|\s--?\w|\w\([^)]*\)\s*:?\s*$|[`\"]"
)


def compress(text: str, *, fence: str = "") -> str:
    """Return the shortened text. `fence` is the Markdown code fence that is open where the text starts, if any."""
    lines: list[str] = []
    for line in text.split("\n"):
        if fence or _FENCE.match(line):
            lines.append(line)
            fence = open_fence(line, fence)
        elif line.strip() or (lines and lines[-1].strip()):
            lines.append(_compress_line(line))
    return "\n".join(lines).strip("\n")


def open_fence(text: str, fence: str = "") -> str:
    """Return the code fence that is still open at the end of a text, or an empty string."""
    for mark in filter(None, map(_FENCE.match, text.split("\n"))):
        if not fence:
            fence = mark[1]
        elif mark[1].startswith(fence):
            fence = ""
    return fence


def _replacement(match: re.Match[str]) -> str:
    shorter = _REPLACEMENTS.get(match[1].lower())
    return f"{shorter} " if shorter else ""


def _compress_line(line: str) -> str:
    quotations = [match[0] for match in _QUOTED.finditer(line)]
    unquoted = _QUOTED.sub("\0", line)
    if "\0" in line or _LOOKS_LIKE_CODE.search(unquoted):
        return line
    indent = unquoted[: len(unquoted) - len(unquoted.lstrip())]
    pieces = _WORDY.sub(_replacement, " ".join(unquoted.split())).split("\0")
    return indent + "".join(piece + quoted for piece, quoted in zip(pieces, [*quotations, ""], strict=True))
