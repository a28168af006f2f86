"""Text to search terms: identifiers are split into words, and words are cut to their stems."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from operator import add

from snowballstemmer import stemmer

# A longer run of letters is a hash or encoded data.
MAX_TOKEN_BYTES = 200

_BLANKED = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256))
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Kana, Han and Hangul, which are taken a character at a time.
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_FOREIGN_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

# Words that say how a question is put, and nothing about its subject.
_FILLERS = """
    a about an and are as at be been between by can do does done during for from happen happens how i if in into is it
    its me my of on or that the their them then there these this to via was we what when where which while who why
    will with within you
"""
FILLERS = frozenset(_FILLERS.split())

# The markup of doc comments, addresses, and keywords that say nothing of what code does.
_NOISE = re.compile(
    r"</?(?:[a-z]|[uo]l|li|em|tt|br|code|pre|span|img|strong)\b[^<>\n]{0,80}>|@(?:code|link|param|returns?|api|see)\b"
    r"|:[a-z]{1,9}:(?=`)|https?://\S+"
    r"|\b(?:self|def|func|fn|pub|final|const|var|void|(?:public|private|protected) static)\b(?!-)"
)

_local = threading.local()


def tokens_of(text: str) -> list[bytes]:
    """The identifiers and words of a text, as written."""
    return text.encode(errors="replace").translate(_BLANKED).split()


def words_of(token: str) -> list[str]:
    """`parseHTTPHeader` gives `parse`, `http` and `header`."""
    if token.isascii():
        return " ".join(_WORD.findall(token)).lower().split()
    runs = _FOREIGN_WORD.findall(token)
    return [word for run in runs for word in (words_of(run) if run.isascii() else [run.casefold()])]


def words_in(text: str) -> Iterator[str]:
    for token in tokens_of(text):
        if len(token) <= MAX_TOKEN_BYTES:
            yield from words_of(token.decode())


def spoken(text: str) -> str:
    """A text for a model, which knows `parse header` better than `def parseHeader(self`, and reads it faster."""
    return " ".join(words_in(_NOISE.sub(" ", text)))


def stems(words: list[str]) -> list[str]:
    if not hasattr(_local, "stemmer"):
        # This is PyStemmer's where that is installed, and its cache is slower than stemming again.
        _local.stemmer = stemmer("english")
        _local.stemmer.maxCacheSize = 0
    stemmed: list[str] = _local.stemmer.stemWords(words)
    return stemmed


@lru_cache(2**14)
def stem(word: str) -> str:
    return stems([word])[0]


def forms_of(token: bytes) -> list[str]:
    """A token's words, then each two neighbours run together, then all of them: so `WebSocket` meets `websocket`."""
    if len(token) > MAX_TOKEN_BYTES:
        return []
    if token.isalpha() and (token.islower() or token.istitle()):
        return [token.decode().lower()]
    words = words_of(token.decode())
    if len(words) > 2:
        return [*words, *map(add, words, words[1:]), "".join(words)]
    return [*words, "".join(words)] if len(words) == 2 else words


def terms_of(token: bytes) -> list[str]:
    return stems(forms_of(token))
