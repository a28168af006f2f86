"""Scores files by their paths: whether the name matches the question, and whether it is source, a test or a doc."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from graphmind.languages.registry import layout_pattern
from graphmind.retrieval.bm25 import Floats
from graphmind.retrieval.question import Question
from graphmind.retrieval.tokenize import stem, words_in
from graphmind.store.schema import File

# This maps each role of a file to a factor and some words. A file's score is multiplied by the factor, unless the
# question contains one of the words.
_ROLES = {
    "source": (1.0, ""),
    "test": (0.5, "test spec fixture"),
    "generated": (0.4, "generated"),
    "vendored": (0.4, "vendor vendored"),
    "prose": (0.6, "documentation docs readme changelog guide tutorial license notes"),
    "data": (0.6, "json yaml toml html css template translation"),
    "example": (0.6, "example sample demo benchmark"),
    "outdated": (0.7, "legacy deprecated compat compatibility v1"),
    "declarations": (0.8, "type typing declaration stub"),
}
_ROLE_PATTERNS = re.compile(
    r"(?P<prose>\.(?:md|mdx|markdown|rst|txt|adoc)$)"
    r"|(?P<example>(?:^|/)_?(?:examples|samples|demos?|benchmarks?|benches|docs_src)/|^_?(?:example|sample|bench)/)"
    r"|(?P<outdated>(?:^|/)_?(?:legacy|deprecated|compat)/)"
    rf"|(?P<declarations>{layout_pattern(lambda layout: layout.declaration_files)})"
)
_DATA_FILE = re.compile(r"\.(?:jsonl?|ya?ml|toml|xml|html?|css|svg|csv|tsv|pot?|lock|map|log|ini|cfg)$|(?:^|/)[^/.]+$")
# A file with one of these names is matched by its folder's name instead.
_FOLDER_MODULE_NAMES = ("__init__", "index", "mod")
# A word of a file's name gets this score if it matches a word of the question only as a prefix or an abbreviation.
_PARTIAL_MATCH = 0.7


class FileRoles:
    """Classifies each file as source, test, prose and so on."""

    def __init__(self, files: Sequence[File]) -> None:
        numbers = {role: number for number, role in enumerate(_ROLES)}
        self._numbers = np.array(
            [numbers[_detailed_role(file.path, file.role, file.language)] for file in files], np.intp
        )

    def factors_for(self, question: Question) -> Floats:
        """Return the factor for each file's score, scaled so that the largest is 1."""
        stems = set(question.stems)
        factors = [factor if stems.isdisjoint(map(stem, words.split())) else 1.0 for factor, words in _ROLES.values()]
        file_factors: Floats = np.array(factors)[self._numbers]
        return file_factors / float(file_factors.max())


@lru_cache(2**16)
def _detailed_role(path: str, role: str, language: str) -> str:
    if role != "source":
        return role
    if match := _ROLE_PATTERNS.search(path):
        return str(match.lastgroup)
    return "data" if not language and _DATA_FILE.search(path) else "source"


class NameMatcher:
    """Measures what fraction of a file name's words the question contains."""

    def __init__(self, question: Question) -> None:
        self._stems = question.stems
        self._terms = question.terms
        self._word_scores: dict[str, float] = {}

    def matched_fraction(self, path: str) -> float:
        words = _name_words(path)
        for word in words:
            if word not in self._word_scores:
                self._word_scores[word] = self._word_score(word)
        return sum(self._word_scores[word] for word in words) / max(1, len(words))

    def _word_score(self, word: str) -> float:
        if word in self._terms:
            return 1.0
        return (
            _PARTIAL_MATCH
            if any(_is_prefix_or_abbreviation(question_word, word) for question_word in self._stems)
            else 0.0
        )


@lru_cache(2**14)
def _name_words(path: str) -> tuple[str, ...]:
    folder, name = posixpath.split(path)
    name = posixpath.splitext(name)[0]
    return tuple(map(stem, words_in(posixpath.basename(folder) if name in _FOLDER_MODULE_NAMES else name)))


def _is_prefix_or_abbreviation(question_word: str, name_word: str) -> bool:
    """Return whether two words match loosely, as `auth` matches `authentication` and `ctx` matches `context`.

    A word of the question also matches a longer word that contains it, as `dispatch` matches `urldispatcher`.
    """
    if len(question_word) < 3 or len(name_word) < 3:
        return False
    if (
        question_word.startswith(name_word)
        or name_word.startswith(question_word)
        or (len(question_word) > 3 and question_word in name_word)
    ):
        return True
    letters = iter(question_word)
    return (
        question_word[0] == name_word[0]
        and set("aeiou").isdisjoint(name_word[1:])
        and all(letter in letters for letter in name_word)
    )
