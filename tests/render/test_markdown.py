import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from graphmind.render.markdown import code, fenced, plain

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = st.lists(st.sampled_from([*"\\`*_[]()<>#|~&!=+-.: \na1", "```", "&amp;", "<b>", "1. ", "__"]), max_size=12)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS.map("".join).filter(str.strip))
def test_a_reader_gets_the_text_back(text):
    _, line, _ = READER.parse(plain(text))
    assert [(token.type, token.content) for token in line.children] == [("text", " ".join(text.split()))]
    _, line, _ = READER.parse(code(text))
    assert [(token.type, token.content.strip()) for token in line.children] == [
        ("code_inline", text.replace("\n", "\\n").strip())
    ]
    assert [(token.type, token.content) for token in READER.parse(fenced(text))] == [("fence", text.strip("\n") + "\n")]


@pytest.mark.parametrize("text", ["0.99 a/snake_case.py: used by 3 files (2 tests)", "version 1.2. Or later"])
def test_ordinary_text_costs_no_backslash(text):
    assert plain(text) == text
