"""A question, as the terms to look for."""

from __future__ import annotations

import re
from itertools import pairwise

from graphmind.errors import UsageError
from graphmind.search.semantic.words import FILLERS, stem, words_in

MAX_CHARACTERS = 10_000

_NAME = re.compile(r"\w+(?:(?:\.|::|#|->)\w+)*")
_SEPARATOR = re.compile(r"\.|::|#|->")
# Prose has no underscore or dot inside a word, and no capital after its first letter unless all are capitals.
_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w(?:\.|::|->)\w{2}")
_PAIR_WEIGHT = 0.5


class Question:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise UsageError(f"a question may have {MAX_CHARACTERS:,} characters, and this one has {len(text):,}")
        self.text = text
        said = list(words_in(text))
        self.words = list(dict.fromkeys([word for word in said if word not in FILLERS] or said))
        self.stems = list(dict.fromkeys(map(stem, self.words)))
        pairs = [first + second for first, second in pairwise(said) if not {first, second} <= FILLERS]
        self.terms = dict.fromkeys(map(stem, pairs), _PAIR_WEIGHT) | dict.fromkeys(self.stems, 1.0)

        written = _NAME.findall(text)
        self.is_name = len(written) == 1
        # The names that are written as code, each split at its dots.
        self.names = [_SEPARATOR.split(name) for name in dict.fromkeys(written) if self.is_name or _CODE.search(name)]
        self.capitalised = [name for name in written[1:] if name.istitle()]
