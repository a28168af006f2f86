"""What a file's path says: what the file is about, and whether it is the code that questions usually mean."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from graphmind.retrieval.bm25 import Floats
from graphmind.retrieval.tokenize import stem, words_in
from graphmind.search.semantic.question import Question
from graphmind.store.schema import File

# For each purpose: the share of its score that a file keeps, unless the question has one of these words.
_PURPOSES = {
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
_PATHS = re.compile(
    r"(?P<prose>\.(?:md|mdx|markdown|rst|txt|adoc)$)"
    r"|(?P<example>(?:^|/)_?(?:examples|samples|demos?|benchmarks?|benches|docs_src)/|^_?(?:example|sample|bench)/)"
    r"|(?P<outdated>(?:^|/)_?(?:legacy|deprecated|compat)/)"
    r"|(?P<declarations>\.(?:d\.[cm]?ts|pyi)$)"
)
_DATA = re.compile(r"\.(?:jsonl?|ya?ml|toml|xml|html?|css|svg|csv|tsv|pot?|lock|map|log|ini|cfg)$|(?:^|/)[^/.]+$")
# A file of such a name stands for its folder.
_FOLDER_FILES = ("__init__", "index", "mod")
_PART = 0.7


class Purposes:
    def __init__(self, files: Sequence[File]) -> None:
        numbers = {purpose: number for number, purpose in enumerate(_PURPOSES)}
        self._numbers = np.array([numbers[_purpose(it.path, it.role, it.language)] for it in files], np.intp)

    def shares(self, question: Question) -> Floats:
        """How much of its score each file keeps. The files that keep most keep all."""
        stems = set(question.stems)
        kept = [share if stems.isdisjoint(map(stem, words.split())) else 1.0 for share, words in _PURPOSES.values()]
        shares: Floats = np.array(kept)[self._numbers]
        return shares / float(shares.max())


@lru_cache(2**16)
def _purpose(path: str, role: str, language: str) -> str:
    if role != "source":
        return role
    if found := _PATHS.search(path):
        return str(found.lastgroup)
    return "data" if not language and _DATA.search(path) else "source"


class NameMatcher:
    """Says how much of a file's name a question spells out."""

    def __init__(self, question: Question) -> None:
        self._stems = question.stems
        self._whole = question.terms
        self._known: dict[str, float] = {}

    def share(self, path: str) -> float:
        words = _name_words(path)
        for word in words:
            if word not in self._known:
                self._known[word] = 1.0 if word in self._whole else _PART * any(_akin(it, word) for it in self._stems)
        return sum(self._known[word] for word in words) / max(1, len(words))


@lru_cache(2**14)
def _name_words(path: str) -> tuple[str, ...]:
    folder, name = posixpath.split(path)
    name = posixpath.splitext(name)[0]
    return tuple(map(stem, words_in(posixpath.basename(folder) if name in _FOLDER_FILES else name)))


def _akin(asked: str, named: str) -> bool:
    """As `auth` is to `authentication`, `urldispatcher` to `dispatch`, and `ctx` to `context`."""
    if len(asked) < 3 or len(named) < 3:
        return False
    if asked.startswith(named) or named.startswith(asked) or (len(asked) > 3 and asked in named):
        return True
    letters = iter(asked)
    return asked[0] == named[0] and set("aeiou").isdisjoint(named[1:]) and all(it in letters for it in named)
