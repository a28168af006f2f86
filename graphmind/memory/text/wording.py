"""Reduces a text to the words that carry its meaning, so that duplicates can be told from merely similar texts.

Without a language model, a synonym cannot be told from an opposite. So only differences that are known to be harmless
are ignored.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphmind.base.unicode import composed

_QUOTED = r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'(?!\w)"""
# `canonical` splits a text into pieces: fenced code blocks, quotations, indentations and runs of non-blank characters.
# The first three kinds keep their spacing and case.
_PIECE = re.compile(rf"(?s:```.*?```)|{_QUOTED}|\n[ \t]+(?=\S)|[^\s`\"]+|\S")
_PLAIN_WORD = re.compile(r"[(\[*]*[^\W\d_]+(?:[-'’][^\W\d_]+)*[)\]*.,;:!?]*")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_FINAL_STOP = re.compile(r"(?<=[^\s./\\])[.!。]\Z")

# The pattern's first line matches a word or some code. The second matches an operator, punctuation that stands alone,
# or punctuation before a blank. The third matches any other sign.
_TOKEN = re.compile(
    rf"{_QUOTED}|(?:(?<!\w)[-+./~]{{1,3}})?\w+(?:(?:::|[-./'’])\w+)*(?:\(\)|!(?= [a-z]))?"
    r"|[!=<>]=|(?<!\S)[-.,;:!]+(?!\S)|[.,;:!]\s"
    r"|(?<=\S)[.,;:!](?=[\w%])|(?<!\S)[.,;:!](?=\S)|[^\w\s.,;:!'\"‘’“”—–-]"
)
_CODE = re.compile(r"[_./:(!]|[a-z][A-Z]|\d|^\W")
# A word of up to this many letters after a number is taken as a unit. Its case counts, as in 5 Mb and 5 MB.
_LONGEST_UNIT = 3


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These words are ignored when texts are compared.
_FILLERS = _words("a an the please that is are be really")
_NEGATIONS = _words("no not never none nor neither nobody nothing without")
# These words are decisive: two texts that differ in one of them say different things, however alike they are otherwise.
_DECISIVE = _NEGATIONS | _words("""
    avoid except unless only rarely seldom stop stopped wrong false untrue obsolete deprecated
    nicht kein keine nie pas jamais não nunca non не нет niet geen ikke inte
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million once twice half
""")
_EQUIVALENTS = {"each": "every", "cannot": "can not", "can't": "can not", "won't": "will not"}

# Added to a sentence, one of these words can reverse it, hedge it, or change who does what and when.
_MEANING_CHANGERS = _words("""
    hardly barely scarcely almost nearly partly sometimes occasionally nowhere less least fewer few little too off
    formerly previously originally allegedly supposedly wrongly falsely mistakenly incorrectly accidentally
    was were had used would could may might maybe perhaps if when whenever while until whether or but instead rather
    before after by from to for in on at under over against outside above below during than versus vs just
    anti ex old former legacy fake mock bad broken risky dangerous harmful opposite reverse myth doubt
""")
# Each of these words weakens a negation, as in "do not run all the tests".
_WEAKENING = _words("all every both always very really a the")
# Words with these prefixes, suffixes or stems can also reverse a sentence.
_MEANING_CHANGER_FORM = re.compile(
    r"(?:un|non|dis|mis|anti|in(?!ternal|dex|put|stance)|im(?=p[oer](?!rt)|m)|ir(?=r)|il(?=l)).{3}|.*less$"
    r"|fail|refus|reject|den[yi]|forb[ia]d|prevent|prohibit|ban|block|skip|omit|ignor|forg[eo]t|lack|miss|ceas|quit"
    r"|remov|drop|revert|cancel|exclud|bypass|pretend|refrain|stop|avoid"
)
# The lists above are English, so an added word is taken to be harmless only in an English text.
_ENGLISH = re.compile(
    r"(?i)\b(?:the|and|are|with|that|this|when|before|after|should|must|always|uses?|from|to|for|of)\b"
)


class Wording(NamedTuple):
    """Holds the words of a text. Articles, punctuation, spacing and the case of prose are left out."""

    words: tuple[str, ...]
    decisive: tuple[str, ...]  # These are the numbers, negations, operators and code, which must match exactly.
    names: frozenset[str]  # These words are capitalised although they do not begin a sentence.


def canonical(text: str) -> str:
    """Return a form that is equal for texts that differ only in a final stop, or in the spacing and case of prose."""
    pieces = _PIECE.findall(composed(text).strip().replace("\r\n", "\n"))
    plain = [piece if _is_unit(piece, previous) else _lower_prose(piece) for previous, piece in pairwise(["", *pieces])]
    return _FINAL_STOP.sub("", " ".join(plain))


@lru_cache(2**16)
def _lower_prose(piece: str) -> str:
    """Lower the case of a plain word. Code keeps its case, since `-r` and `-R` mean different things."""
    return piece.lower() if _PLAIN_WORD.fullmatch(piece) and not _INNER_CAPITAL.search(piece) else piece


def _is_unit(word: str, previous: str) -> bool:
    return previous[-1:].isdigit() and len(word.rstrip(".,;:!?")) <= _LONGEST_UNIT


@lru_cache(2**16)
def _parse_token(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a token's words, and which of those words are decisive."""
    if token in "()":
        return (token,), ()
    if _CODE.search(token):
        code = token[1:-1] if len(token) > 2 and token[0] in "`\"“'" else token
        return (code,), (code,)
    word = token.lower().replace("’", "'")
    words = _EQUIVALENTS.get(word, word).replace("n't", " not").replace("-", " ").split()
    return tuple(word for word in words if word not in _FILLERS), tuple(word for word in words if word in _DECISIVE)


def parse_wording(text: str) -> Wording:
    words: list[str] = []
    decisive: list[str] = []
    names: list[str] = []
    token_words: tuple[str, ...]
    token_decisive: tuple[str, ...]
    starts_sentence, previous = True, ""
    for token in _TOKEN.findall(composed(text).strip().removesuffix("。")):
        negated = bool(words) and words[-1] in _NEGATIONS
        if token[-1].isspace():
            # Punctuation after a negation is kept, because "No, retry it" differs from "no retry".
            token_words = token_decisive = (",",) if negated else ()
        elif token == "the" and previous.lower() == "all" and _NEGATIONS.isdisjoint(decisive) and words:
            # Without a negation, "all the tests" says the same as "the tests".
            token_words = token_decisive = ()
            words.pop()
        elif (negated and token in ("a", "the", "really")) or (token.isalpha() and _is_unit(token, previous)):
            # Units are kept as written. So is a filler after a negation, because "not the only" differs from "not
            # only".
            token_words, token_decisive = (token,), _parse_token(token)[1]
        else:
            token_words, token_decisive = _parse_token(token)
        if token[0].isupper() and not starts_sentence:
            # A capital A inside a sentence is kept, because "Plan A" differs from "plan".
            if token == "A" and not token_words:
                token_words = ("a",)
            names += token_words
        words += token_words
        decisive += token_decisive
        starts_sentence, previous = token[-1].isspace() and token[0] in ".!", token
    return Wording(tuple(words), tuple(decisive), frozenset(names))


@lru_cache(2**16)
def singular(word: str) -> str:
    """Remove the final s of a plural or a verb. A stemmer is not used, because it would equate "failed" and "fails"."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")) or _CODE.search(word):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    # A word without a vowel is an abbreviation, such as https, and keeps its s.
    return word[:-1] if any(letter in "aeiouy" for letter in word) else word


def added_words(longer: Iterable[str], shorter: Iterable[str]) -> list[str] | None:
    """Return the words that must be inserted into `shorter` to make `longer`, or None if insertions are not enough."""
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
    """Return whether some added words of a text only add detail, and cannot change the meaning of the rest."""
    if not _WEAKENING.isdisjoint(added) and not _NEGATIONS.isdisjoint(parse_wording(text).decisive):
        return False
    return bool(_ENGLISH.search(text)) and not any(map(_may_change_meaning, added))


def _may_change_meaning(word: str) -> bool:
    if not (word.isascii() and word.isalpha()):
        return word not in "()"
    return word in _DECISIVE or word in _MEANING_CHANGERS or bool(_MEANING_CHANGER_FORM.match(word))
