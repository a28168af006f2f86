import pytest

from graphmind.base import jsonc


def test_comments_and_trailing_commas_go_and_strings_stay():
    text = '\ufeff{ // one\r\n"paths": {"@/*": ["./a/*", "//b,]",], /* two */},\n}'
    assert jsonc.loads(text) == {"paths": {"@/*": ["./a/*", "//b,]"]}}


@pytest.mark.parametrize("text", ["", "{ /* open", '{"a": }', "[" * 33 + "]" * 33, "[" * 100_000], ids=len)
def test_what_is_broken_or_too_deep_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)
