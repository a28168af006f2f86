"""Reduces a text to what it says, so that a repeat can be told from a text that only looks like one.

Without a model a synonym cannot be told from an opposite, so only differences known to be harmless are ignored.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphmind.base.unicode import composed

_QUOTED = r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)"""
# A fenced block, a quotation or an indentation, in which spacing and case count; or else a run of non-blanks.
_PIECE = re.compile(rf"(?s:```.*?```)|{_QUOTED}|\n[ \t]+(?=\S)|[^\s`\"]+|\S")
_PLAIN_WORD = re.compile(r"[(\[*]*[^\W\d_]+(?:[-'’][^\W\d_]+)*[)\]*.,;:!?]*")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_FINAL_STOP = re.compile(r"(?<=[^\s./\\])[.!。]\Z")

_TOKEN = re.compile(
    rf"{_QUOTED}|(?:(?<!\w)[-+./~]{{1,3}})?\w+(?:(?:::|[-./'’])\w+)*(?:\(\)|!(?= [a-z]))?"  # Code, or a word.
    r"|[!=<>]=|(?<!\S)[-.,;:!]+(?!\S)|[.,;:!]\s"  # An operator, a sign that stands alone, or a pause.
    r"|(?<=\S)[.,;:!](?=[\w%])|(?<!\S)[.,;:!](?=\S)|[^\w\s.,;:!'\"‘’“”—–-]"  # Any other sign.
)
_CODE = re.compile(r"[_./:(!]|[a-z][A-Z]|\d|^\W")
# A unit's case counts, as in 5 Mb and 5 MB. None is longer than this.
_LONGEST_UNIT = 3


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLERS = _words("a an the please that is are be really")
_NEGATIONS = _words("no not never none nor neither nobody nothing without")
# However alike the rest is, texts that differ in one of these say different things.
_DECISIVE = _NEGATIONS | _words("""
    avoid except unless only rarely seldom stop stopped wrong false untrue obsolete deprecated
    nicht kein keine nie pas jamais não nunca non не нет niet geen ikke inte
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million once twice half
""")
_SAME = {"each": "every", "cannot": "can not", "can't": "can not", "won't": "will not"}

# Put into a sentence, one of these can reverse it, hedge it, or change who does what and when.
_TURNING = _words("""
    hardly barely scarcely almost nearly partly sometimes occasionally nowhere less least fewer few little too off
    formerly previously originally allegedly supposedly wrongly falsely mistakenly incorrectly accidentally
    was were had used would could may might maybe perhaps if when whenever while until whether or but instead rather
    before after by from to for in on at under over against outside above below during than versus vs just
    anti ex old former legacy fake mock bad broken risky dangerous harmful opposite reverse myth doubt
""")
# With one of these a negation denies less: "do not run all the tests".
_WEAKENING = _words("all every both always very really a the")
_TURNING_FORM = re.compile(
    r"(?:un|non|dis|mis|anti|in(?!ternal|dex|put|stance)|im(?=p[oer](?!rt)|m)|ir(?=r)|il(?=l)).{3}|.*less$"
    r"|fail|refus|reject|den[yi]|forb[ia]d|prevent|prohibit|ban|block|skip|omit|ignor|forg[eo]t|lack|miss|ceas|quit"
    r"|remov|drop|revert|cancel|exclud|bypass|pretend|refrain|stop|avoid"
)
# Those lists are English, so a word more is only ever harmless in a text that is too.
_ENGLISH = re.compile(
    r"(?i)\b(?:the|and|are|with|that|this|when|before|after|should|must|always|uses?|from|to|for|of)\b"
)


class Wording(NamedTuple):
    """A text without what changes nothing: articles, punctuation, spacing, and letter case outside code."""

    words: tuple[str, ...]
    decisive: tuple[str, ...]  # Its numbers, negations, operators and code.
    names: frozenset[str]  # The words that it gives a capital, other than to begin a sentence.


def canonical(text: str) -> str:
    """Equal for texts that differ only in the spacing and letter case of their prose, or in a final stop."""
    pieces = _PIECE.findall(composed(text).strip().replace("\r\n", "\n"))
    plain = [piece if _is_unit(piece, before) else _lowered(piece) for before, piece in pairwise(["", *pieces])]
    return _FINAL_STOP.sub("", " ".join(plain))


@lru_cache(2**16)
def _lowered(piece: str) -> str:
    """Code keeps its case: `-r` is not `-R`, nor `MAX_SIZE` `max_size`."""
    return piece.lower() if _PLAIN_WORD.fullmatch(piece) and not _INNER_CAPITAL.search(piece) else piece


def _is_unit(word: str, before: str) -> bool:
    return before[-1:].isdigit() and len(word.rstrip(".,;:!?")) <= _LONGEST_UNIT


@lru_cache(2**16)
def _read(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A token's words, and those of them that are decisive."""
    if token in "()":
        return (token,), ()
    if _CODE.search(token):
        code = token[1:-1] if len(token) > 2 and token[0] in "`\"“'" else token
        return (code,), (code,)
    word = token.lower().replace("’", "'")
    words = _SAME.get(word, word).replace("n't", " not").replace("-", " ").split()
    return tuple(word for word in words if word not in _FILLERS), tuple(word for word in words if word in _DECISIVE)


def parse_wording(text: str) -> Wording:
    words: list[str] = []
    decisive: list[str] = []
    names: list[str] = []
    plain: tuple[str, ...]
    marked: tuple[str, ...]
    begins, before = True, ""
    for token in _TOKEN.findall(composed(text).strip().removesuffix("。")):
        negated = bool(words) and words[-1] in _NEGATIONS
        if token[-1].isspace():
            # "No, retry it" is not "no retry".
            plain = marked = (",",) if negated else ()
        elif token == "the" and before.lower() == "all" and _NEGATIONS.isdisjoint(decisive) and words:
            plain = marked = ()
            words.pop()
        elif (negated and token in ("a", "the", "really")) or (token.isalpha() and _is_unit(token, before)):
            # "Not the only" is not "not only".
            plain, marked = (token,), _read(token)[1]
        else:
            plain, marked = _read(token)
        if token[0].isupper() and not begins:
            # "Plan A" is not "plan".
            plain = plain if plain or token != "A" else ("a",)
            names += plain
        words += plain
        decisive += marked
        begins, before = token[-1].isspace() and token[0] in ".!", token
    return Wording(tuple(words), tuple(decisive), frozenset(names))


@lru_cache(2**16)
def singular(word: str) -> str:
    """Without the s of a plural or a verb. A stemmer would also take "failed" for "fails", and "user" for "used"."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")) or _CODE.search(word):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    # Without a vowel it is an abbreviation, such as https.
    return word[:-1] if any(letter in "aeiouy" for letter in word) else word


def added_words(longer: Iterable[str], shorter: Iterable[str]) -> list[str] | None:
    """What must be put into one run of words to make another. None if that cannot be done."""
    added, remaining = [], iter(longer)
    for wanted in shorter:
        for word in remaining:
            if word == wanted:
                break
            added.append(word)
        else:
            return None
    return [*added, *remaining]


def only_add_detail(added: list[str], text: str) -> bool:
    """Whether some words of a text can be taken to say more about the rest, rather than to turn it."""
    if not _WEAKENING.isdisjoint(added) and not _NEGATIONS.isdisjoint(parse_wording(text).decisive):
        return False
    return bool(_ENGLISH.search(text)) and not any(map(_may_turn, added))


def _may_turn(word: str) -> bool:
    if not (word.isascii() and word.isalpha()):
        return word not in "()"
    return word in _DECISIVE or word in _TURNING or bool(_TURNING_FORM.match(word))
