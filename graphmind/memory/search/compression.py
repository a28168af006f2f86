"""Shortens prose by fixed rules. Code, names, numbers, negations and anything in quotes are never touched."""

from __future__ import annotations

import re
from collections.abc import Iterable

# These mean the same wherever they stand.
_SHORTER = {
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
# These are padding only at the start of a sentence: "add a note that explains it" needs every word.
_OPENERS = {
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
_REPLACEMENTS = _SHORTER | _OPENERS
# No noun follows, so a word that is spelt like an article is a name here: "pick an over b".
_NOT_NOUNS = """and or is are was were has to in on of at by for from with over under if as not than then into
    instead before after when which that few little"""
_SENTENCE_START = r"(?:^|(?<=[.!?:] ))"


def _in_either_case(phrases: Iterable[str]) -> str:
    return "|".join(f"[{phrase[0]}{phrase[0].upper()}]{phrase[1:]}" for phrase in phrases)


# Only between words: `the` in `a = the` is a name. "a" is one too often to drop, and "The Hague" is one whole. After a
# negation nothing goes, since "not the only" and "not only" differ.
_WORDY = re.compile(
    r"(?<!\S)(?<!not )(?<!n't )(?<!no )(?<!never )"
    rf"({_in_either_case(_SHORTER)}|{_SENTENCE_START}(?:{_in_either_case(_OPENERS)})"
    rf"|(?:the|an|{_SENTENCE_START}(?:The|An)(?= [a-z\0]))(?! (?:{'|'.join(_NOT_NOUNS.split())})\b))"
    r" (?=[^\W\d]|\0)"
)
_KEPT = re.compile(r"""(`+)[^`]*\1|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)""")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_LIKE_CODE = re.compile(
    r"^(?:    |\t|\s*[$>|]|\s*(?:def|class|import|from|return|for|if|while|let|const|var|fn|func|git|npm|pip|SELECT)\b)"
    r"|[{};]\s*$|\s[-+*/|&<>!=]?=\s|\s--?\w|\w\([^)]*\)\s*:?\s*$|[`\"]"
)


def compress(text: str, *, fence: str = "") -> str:
    """`fence` is the code fence that is open where the text starts."""
    lines: list[str] = []
    for line in text.split("\n"):
        if fence or _FENCE.match(line):
            lines.append(line)
            fence = open_fence(line, fence)
        elif line.strip() or (lines and lines[-1].strip()):
            lines.append(_prose(line))
    return "\n".join(lines).strip("\n")


def open_fence(text: str, fence: str = "") -> str:
    """The code fence that is open after a text."""
    for mark in filter(None, map(_FENCE.match, text.split("\n"))):
        fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
    return fence


def _prose(line: str) -> str:
    kept = [match[0] for match in _KEPT.finditer(line)]
    bare = _KEPT.sub("\0", line)
    if "\0" in line or _LIKE_CODE.search(bare):
        return line
    indent = bare[: len(bare) - len(bare.lstrip())]
    short = _WORDY.sub(lambda found: (_REPLACEMENTS.get(found[1].lower(), "") + " ").lstrip(), " ".join(bare.split()))
    pieces = short.split("\0")
    return indent + "".join(piece + quoted for piece, quoted in zip(pieces, [*kept, ""], strict=True))
