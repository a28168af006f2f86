"""Patterns mean what they do in ripgrep, and the index never changes an answer."""

import random
import re
import shutil
import subprocess
from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import UsageError, Workspace
from graphmind.index.postings import grams_of, slot_of, slots_in
from graphmind.search.regex import parse
from graphmind.search.text import matcher_for
from graphmind.search.trigram_query import query_for


def matches(pattern, text, **options):
    lines = matcher_for([pattern], **{"literal": False, **options}).lines(text)
    return [(number, [line[start:end] for start, end in spans]) for number, line, spans in lines]


@pytest.mark.parametrize(
    ("pattern", "plan"),
    [
        ("kiln", "iln kil"),
        ("(?i)KILN", "iln kil"),
        ("ki", "*"),
        ("ki.n", "*"),
        ("oak.*(ash|elm)", "oak (ash | elm)"),
        ("oak|e", "*"),
        ("gr[ae]y", "(gra ray) | (gre rey)"),
        ("oa+k", "*"),
        ("boa+ks", "aks boa"),
        ("oaks?", "oak | (aks oak)"),
        (r"\boak\w+$", "oak"),
        ("(oak)*", "*"),
    ],
)
def test_plans(pattern, plan):
    assert sorted(re.findall(r"[\w*|]+", str(query_for(parse(pattern))))) == sorted(re.findall(r"[\w*|]+", plan))


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\w+", "naïve 東京!", ["naïve", "東京"]),
        (r"\bété\b", "répété été", ["été"]),
        (r"t\B", "té t", ["t"]),
        (r"\d", "٣x", ["٣"]),
        (r"a\sb", "a\u00a0b", ["a\u00a0b"]),
        (r"[^\W\d]+", "é1ß_", ["é", "ß_"]),
        (r"[a-z&&[^aeiou]]+", "strength", ["str", "ngth"]),
        (r"[\w--\d]+", "ab12é", ["ab", "é"]),
        (r"\p{Greek}+", "x αβ", ["αβ"]),
        (r"[[:upper:]]\x{e9}", "Cé", ["Cé"]),
        (r"(?-u:\w)+", "aéb", ["a", "b"]),
        (r"(?i)STRAẞE|ſ", "straße s", ["straße", "s"]),
        (r"(?x) a \  b # both", "a b", ["a b"]),
        (r"[]a-]+", "]a-", ["]a-"]),
        (r"a{2,}?", "aaaa", ["aa", "aa"]),
        (r"(?P<x>a)(?<y>b)", "ab", ["ab"]),
        (r"\Aa|b\z", "ab", ["a", "b"]),
    ],
)
def test_syntax(pattern, text, found):
    assert matches(pattern, text) == [(1, found)]


def test_a_match_stays_within_its_line_unless_multiline():
    text = "open(\n  door)\nshut\n"
    assert matches(r"open\(\s+door", text) == []
    assert matches(r"open\(\s+door", text, multiline=True) == [(1, ["open("]), (2, ["  door"])]
    assert matches(r"\bé\n\bà\b", "xé\nà\né\nà\n", multiline=True) == [(3, ["é"]), (4, ["à"])]
    assert matches("^$", "a\n\nb\n") == [(2, [""])]


def test_words_and_case():
    assert matches("cat", "concat écat cat_ (cat)", word=True) == [(1, ["cat"])]
    assert matches("c.t", "concat écat cot", word=True) == [(1, ["cot"])]
    assert matches("-x", "a-x -x", word=True, literal=True) == [(1, ["-x"])]
    assert matches("cat", "Cat", smart_case=True) == [(1, ["Cat"])]
    assert matches("Cat", "cat", smart_case=True) == []


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("save(", "never closed"),
        ("a)", "closes no group"),
        ("[a", "never closed"),
        ("*a", "nothing to repeat"),
        ("a{", "count"),
        ("a{3,1}", "upwards"),
        ("[z-a]", "range"),
        (r"(a)\1", "back-references"),
        ("a(?=b)", "look-ahead"),
        ("a\\", "not an escape"),
        (r"\p{Nonsense}", "Nonsense"),
        (r"a\nb", "-U"),
        ("(" * 500, "nests"),
        ("((a{999}){999}){999}", "bad regex"),
    ],
)
def test_a_bad_pattern_names_its_cause(pattern, cause):
    with pytest.raises(UsageError, match=cause):
        matches(pattern, "")


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert matches("(a+)+$", "a" * 50_000 + "!") == []


@given(st.text(r"ab\[]()|*+?{}^$.-&~,1pxw:é", max_size=10), st.booleans())
@settings(max_examples=500)
def test_any_pattern_is_run_or_refused(pattern, multiline):
    try:
        found = list(matcher_for([pattern], literal=False, multiline=multiline).lines("ab é\n1-b\n"))
    except UsageError:
        return
    query_for(parse(pattern, multiline=multiline))
    assert all(0 <= start <= end <= len(line) for _, line, spans in found for start, end in spans)


WORDS = ["kiln", "Kiln", "KILN", "oak", "oaks", "été", "ÉTÉ", "Straße", "東京", "a_b", "x1", "ab", "(", ".", " ", "\n"]
ATOMS = [*(re.escape(word) for word in WORDS[:-2]), " ", ".", r"\w", r"\W", r"\d", r"\s", "[a-k]", "[^a]", "[éo]"]
PATTERNS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map("".join),
        st.tuples(inner, inner).map(lambda pair: f"(?:{pair[0]}|{pair[1]})"),
        st.tuples(inner, st.sampled_from(["?", "*", "+", "{2}"])).map(lambda pair: f"(?:{pair[0]}){pair[1]}"),
        st.tuples(st.sampled_from([r"\b", "^", ""]), inner, st.sampled_from([r"\b", "$", ""])).map("".join),
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root, chance = tmp_path_factory.mktemp("corpus"), random.Random(1)
    texts = {f"{number}.txt": "".join(chance.choices(WORDS, k=chance.randrange(14))) + "\n" for number in range(60)}
    with Workspace(root, watch=True) as workspace:
        # Some files come, and some change, after the postings are built.
        for name, text in list(texts.items())[:50]:
            (root / name).write_text(text[::-1] if name < "2" else text, encoding="utf-8")
        workspace.index()
        for name, text in texts.items():
            (root / name).write_text(text, encoding="utf-8")
        yield workspace, texts


def lines_found(workspace, pattern, **options):
    nodes = workspace.seek(pattern, all=True, effort="scan", **options)["nodes"]
    return sorted((node["path"], node["match_line"]) for node in nodes)


@given(PATTERNS, st.booleans())
@settings(max_examples=250)
def test_indexed_search_equals_a_plain_scan(corpus, pattern, ignore_case):
    workspace, texts = corpus
    plain = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    lines = [(name, at, line) for name, text in texts.items() for at, line in enumerate(text.split("\n")[:-1], 1)]
    expected = sorted((name, at) for name, at, line in lines if plain.search(line))
    assert lines_found(workspace, pattern, ignore_case=ignore_case) == expected


@pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")
@pytest.mark.parametrize("flag", ["word", "line_regexp", "invert_match", "smart_case"])
@pytest.mark.parametrize("pattern", ["oak", "été|kiln", r"\w{3}", r"\(", r"\w+"])
def test_flags_agree_with_ripgrep(corpus, pattern, flag):
    workspace, _ = corpus
    spelled = "--" + flag.replace("word", "word_regexp").replace("_", "-")
    printed = subprocess.run(
        ["rg", "-n", spelled, pattern, "."], cwd=workspace.path, capture_output=True
    ).stdout.decode()
    expected = sorted((line.split(":")[0][2:], int(line.split(":")[1])) for line in printed.splitlines())
    assert lines_found(workspace, pattern, **{flag: True}) == expected


def test_a_text_has_the_slots_of_its_trigrams_and_joints_and_no_others():
    chance = random.Random(0)
    for length in range(40):
        text = "".join(chance.choices("ab_é", k=length))
        expected = {slot_of(gram) for grams in grams_of(text.encode()) for gram in grams}
        assert set(array("H", slots_in(text))) == expected
    assert grams_of(b"ab_kiln_fire")[1] == [b"iln_fir"]
