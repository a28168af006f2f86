"""Turns text into search terms.

A text is split into tokens, such as `parseHeaders`, and each token into words. A term is the stem of a word.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from operator import add

from snowballstemmer import stemmer

# A longer token is ignored, because it is probably a hash or encoded data.
MAX_TOKEN_BYTES = 200

# This table turns every ASCII character that cannot be part of an identifier into a space.
_PUNCTUATION_TO_SPACE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256)
)
# Kana, Han and Hangul are split into single characters, since spaces do not reliably separate their words.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_NON_ASCII_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

# Stop words are common words that say nothing about a question's subject.
_STOP_WORDS = """
    a about an and are as at be been between by can do does done during for from happen happens how i if in into is it
    its me my of on or that the their them then there these this to via was we what when where which while who why
    will with within you
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# This matches text that does not help to tell what code does: the markup of doc comments, URLs and common keywords.
_NOISE = re.compile(
    r"</?(?:[a-z]|[uo]l|li|em|tt|br|code|pre|span|img|strong)\b[^<>\n]{0,80}>|@(?:code|link|param|returns?|api|see)\b"
    r"|:[a-z]{1,9}:(?=`)|https?://\S+"
    r"|\b(?:self|def|func|fn|pub|final|const|var|void|(?:public|private|protected) static)\b(?!-)"
)

_thread_state = threading.local()


def tokens_of(text: str) -> list[bytes]:
    """Return the identifiers and words of a text, as they are written."""
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


def split_token(token: str) -> list[str]:
    """Split a token into lower-case words. `parseHTTPHeader` gives `parse`, `http` and `header`."""
    if token.isascii():
        return " ".join(_WORD.findall(token)).lower().split()
    words: list[str] = []
    for run in _NON_ASCII_WORD.findall(token):
        words += split_token(run) if run.isascii() else [run.casefold()]
    return words


def words_in(text: str) -> Iterator[str]:
    for token in tokens_of(text):
        if len(token) <= MAX_TOKEN_BYTES:
            yield from split_token(token.decode())


def model_input(text: str) -> str:
    """Reduce a text to its words. A model understands `parse header` better and faster than `def parseHeader(self`."""
    return " ".join(words_in(_NOISE.sub(" ", text)))


def stems(words: list[str]) -> list[str]:
    if not hasattr(_thread_state, "stemmer"):
        # snowballstemmer uses PyStemmer if it is installed. Its cache is turned off, because stemming again is faster.
        _thread_state.stemmer = stemmer("english")
        _thread_state.stemmer.maxCacheSize = 0
    stemmed: list[str] = _thread_state.stemmer.stemWords(words)
    return stemmed


@lru_cache(2**14)
def stem(word: str) -> str:
    return stems([word])[0]


def forms_of(token: bytes) -> list[str]:
    """Return a token's words, each adjacent pair joined, and all the words joined.

    For example, `WebSocket` gives `web`, `socket` and `websocket`.
    """
    if len(token) > MAX_TOKEN_BYTES:
        return []
    if token.isalpha() and (token.islower() or token.istitle()):
        return [token.decode().lower()]
    words = split_token(token.decode())
    if len(words) > 2:
        return [*words, *map(add, words, words[1:]), "".join(words)]
    return [*words, "".join(words)] if len(words) == 2 else words


def terms_of(token: bytes) -> list[str]:
    return stems(forms_of(token))
