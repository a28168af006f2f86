import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmind.retrieval import bm25
from graphmind.retrieval.bm25 import Bm25Index, Postings
from graphmind.retrieval.question import Question
from graphmind.retrieval.tokenize import terms_of, tokens_of, words_in
from graphmind.search.semantic.chunks import Symbol, cut_into_chunks


def scores(texts, terms):
    index = Bm25Index([Postings.of(texts)])
    return index.scores(index.match(terms))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("parseHTTPHeader", "parse http header"),
        ("__max_URLs2", "max urls 2"),
        ("fire-and.forget()", "fire and forget"),
        ("“Größe”—getSize", "grösse get size"),
        ("用户login", "用 户 login"),
        ("a" * 300, ""),
    ],
)
def test_words(text, words):
    assert " ".join(words_in(text)) == words


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("web socket", "websocket"),
        ("WebSocket", "websockets"),
        ("websocket", "WebSocketReader"),
        ("parsing", "parse_all"),
        ("登录", "用户登录失败"),
    ],
)
def test_spellings_meet(question, text):
    assert (scores(["something else", text], Question(question).terms) > 0).tolist() == [False, True]


@given(
    st.lists(st.lists(st.sampled_from(["owl", "owls", "barnOwl", "barn", "é", "\n", "_"])).map(" ".join), max_size=8)
)
def test_scores_are_those_of_bm25_in_batches_of_any_size(texts):
    counts = [Counter(term for token in tokens_of(text) for term in terms_of(token)) for text in texts]
    lengths = [count.total() for count in counts]
    mean, holders = sum(lengths) / max(1, sum(map(bool, lengths))), sum("owl" in count for count in counts)
    rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
    expected = [
        count["owl"] and rarity * count["owl"] / (count["owl"] + 1.2 * (0.25 + 0.75 * count.total() / mean))
        for count in counts
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bm25, "_TOKENS_PER_BATCH", 3)
        assert scores(texts, {"owl": 1}).tolist() == pytest.approx(expected)


_LINES = st.lists(st.sampled_from(["", "# note", "code", "long " * 150]), max_size=20)
_SPANS = st.lists(st.tuples(*[st.integers(1, 24)] * 3).map(sorted), max_size=5)


@given(_LINES, _SPANS)
def test_chunks_hold_each_line_once_whatever_the_symbols(lines, spans):
    symbols = sorted(Symbol(line, start, end, "f", "f", "function", "", 2, 1) for start, line, end in spans)
    held = [
        (chunk.start + offset, line)
        for chunk in cut_into_chunks("a.py", "\n".join(lines), symbols)
        for offset, line in enumerate(chunk.text.split("\n"))
        if line
    ]
    assert held == [(number, line) for number, line in enumerate(lines, 1) if line]
