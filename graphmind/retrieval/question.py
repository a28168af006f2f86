"""Parses a question into the terms to search for, and the identifiers that may name a definition."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from graphmind.base.errors import UsageError
from graphmind.retrieval.tokenize import STOP_WORDS, stem, terms_of, tokens_of, words_in

MAX_CHARACTERS = 10_000

_SEPARATOR = re.compile(r"\.|::|#|->")
_NAME = re.compile(rf"\w+(?:(?:{_SEPARATOR.pattern})\w+)*")
# A word counts as code if it has an underscore, a dot or an inner capital. An acronym such as HTTP does not count.
_LOOKS_LIKE_CODE = re.compile(rf"_|[a-z0-9][A-Z]|[A-Z]{{2}}[a-z]{{2}}|\w(?:{_SEPARATOR.pattern})\w\w")
# Joined words (`websocket` for "web socket") and acronyms are guesses at a name in the code, so they count for less.
_COMPOUND_WEIGHT = 0.5
# A question with fewer words than this is short, so an identifier in it is more likely to be its subject.
_SHORT_QUESTION_WORDS = 5


class Name(NamedTuple):
    """Holds an identifier from the question that may name a definition."""

    owner: str  # This is `Model` in `Model.save`.
    name: str
    weight: float  # This says how likely it is that the name's definition is the whole answer.
    is_code: bool  # This is false if the name could also be an English word.


class Question:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise UsageError(f"a question may have {MAX_CHARACTERS:,} characters, and this one has {len(text):,}")
        self.text = text
        all_words = list(words_in(text))
        self.words = [word for word in all_words if word not in STOP_WORDS] or all_words
        self.stems = list(dict.fromkeys(map(stem, self.words)))
        compounds = [stem(first + second) for first, second in pairwise(all_words) if not {first, second} <= STOP_WORDS]
        # The last term of a token with several words is all of its words joined.
        compounds += [terms_of(token)[-1] for token in tokens_of(text) if len(terms_of(token)) > 3]
        compounds += map(stem, _acronyms(all_words))
        self.terms = dict.fromkeys(compounds, _COMPOUND_WEIGHT) | dict.fromkeys(self.stems, 1.0)

        identifiers = list(dict.fromkeys(_NAME.findall(text)))
        self.names = []
        for identifier in identifiers:
            *_, owner, name = "", *_SEPARATOR.split(identifier)
            is_code = bool(_LOOKS_LIKE_CODE.search(identifier))
            if len(identifiers) == 1:
                self.names.append(Name(owner, name, 0.4 if identifier.islower() and not is_code else 1.0, is_code))
            elif is_code:
                self.names.append(Name(owner, name, 0.5 if len(self.words) < _SHORT_QUESTION_WORDS else 0.2, is_code))


def _acronyms(words: list[str]) -> list[str]:
    """Return the acronym of every three or four adjacent words, so `cross-site request forgery` finds `csrf`."""
    letters = "".join(" " if word in STOP_WORDS else word[0] for word in words)
    runs = [letters[start : start + size] for size in (3, 4) for start in range(len(letters) - size + 1)]
    return [run for run in runs if run.isalpha()]
