"""The parsers that are graphmind's own take any text: they answer, or refuse it as a mistake of the caller's."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import UsageError, Workspace
from graphmind.base.durations import duration_ms, time_bound_ms, timestamp_ms
from graphmind.search.regex import parse
from graphmind.search.trigram_query import query_for
from tests.projects import write_project


def joined(*pieces):
    return st.lists(st.one_of(st.sampled_from(pieces), st.characters()), max_size=7).map("".join)


SYMBOLS = joined(
    *(
        "Kiln",
        "fire",
        "pot/kiln.py",
        "kiln.py",
        "pot",
        ".",
        "::",
        ":",
        "#",
        "->",
        "/",
        "\\",
        "(",
        ")",
        "()",
        "`",
        "<T>",
    ),
    *("0", "1", "3", "-", "L", "9" * 30, "٣", " ", "\0", "\n", "..", "~", "~nobody", "C:", "*", "'", "x" * 5000),
)
PATTERNS = joined(
    *("kiln", "(?i)", "(?:", "(?P<a>", "(?x)", "(?-u)", ")", "[", "[^", "]", "[:alpha:]", "&&", "--", "|", "*", "+?"),
    *(
        "{2}",
        "{2,",
        "{0}",
        "{999}",
        "}",
        r"\p{Greek}",
        r"\P",
        r"\x{110000}",
        r"\u00e9",
        r"\b",
        r"\b{start}",
        "\\",
        "ß",
        "İ",
    ),
)
TIMES = joined(
    "1",
    "0",
    ".",
    "5",
    "9" * 20,
    "e9",
    "d",
    "ms",
    "h",
    "weeks",
    " ",
    "-",
    "2026-02-30",
    "0001-01-01",
    "T",
    "+23:59",
    "Z",
    "٣",
    "²",
)


@pytest.fixture(scope="module")
def pottery(tmp_path_factory):
    root = tmp_path_factory.mktemp("fuzz")
    write_project(root, "=== pot/kiln.py\nclass Kiln:\n    def fire(self):\n        self.fire()")
    with Workspace(root, watch=True) as workspace:
        yield workspace


@given(st.sampled_from(["def", "callers", "refs", "show", "outline", "imports", "callees", "hierarchy"]), SYMBOLS)
@settings(max_examples=200)
def test_any_symbol_is_looked_up_or_refused(pottery, command, written):
    from graphmind.operations.catalog import find_operation

    with suppress(UsageError):
        assert pottery.call(command, **{find_operation(command).positional[0]: written})["total"] >= 0


@given(PATTERNS)
@settings(max_examples=200)
def test_any_pattern_is_planned_and_run_or_refused(pottery, pattern):
    with suppress(UsageError):
        assert len(str(query_for(parse(pattern)))) < 10_000
    with suppress(UsageError):
        assert pottery.seek(pattern)["total"] <= 3


@given(TIMES)
@settings(max_examples=300)
def test_any_time_is_read_or_refused(written):
    with suppress(UsageError):
        assert 0 <= duration_ms(written) < 2**53
    with suppress(UsageError):
        assert abs(timestamp_ms(written)) < 2**53
    with suppress(UsageError):
        assert abs(time_bound_ms(written, upper=True)) < 2**53


def test_a_duration_is_never_cut_short():
    with pytest.raises(UsageError):
        duration_ms("1d" + " " * 100 + "nonsense")
