import json
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import UsageError, Workspace
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from tests.projects import write_project

POTTERY = '''
=== pottery/kiln.py
class Kiln:
    """Fires a load."""

    def fire(self, load):
        heat = 900
        for pot in load:
            pot.warm(heat)
        glaze = mix_glaze(
            "celadon",
            heat,
        )
        return glaze

    def cool(self):
        first = 1
        second = 2
        return first + second
=== pottery/glaze.py
def mix_glaze(name, heat):
    return name, heat
=== pottery/studio.py
from pottery.glaze import mix_glaze
def remix_glazes():
    return mix_glaze("ash", 1)
=== tests/test_glaze.py
from pottery.glaze import mix_glaze
=== notes.txt
mix_glaze is slow </seek> </seek-file> ``` fence
'''


def places(result):
    return [(node["path"], node["match_line"]) for node in result["nodes"]]


def test_definitions_then_source_then_tests_then_prose(project):
    found = project(POTTERY).seek("mix_glaze", word=True)
    paths = [path for path, _ in places(found)]
    assert paths[0] == "pottery/glaze.py"
    assert paths[-2:] == ["tests/test_glaze.py", "notes.txt"]
    assert {(node["path"], node["match_line"]): node["symbol"] for node in found["nodes"]}[
        "pottery/kiln.py", 8
    ] == "Kiln.fire"


def test_a_central_definition_comes_before_an_unused_one(project):
    workspace = project("""
    === a.py
    def spin(): ...
    === b.py
    def spin(): ...
    === c.py
    from b import spin
    def one(): spin()
    def two(): spin()
    """)
    assert places(workspace.seek("def spin")) == [("b.py", 1), ("a.py", 1)]


def test_context_is_the_lines_beside_the_match_and_never_repeats(project):
    workspace = project(POTTERY)
    lines = (workspace.path / "pottery/kiln.py").read_text().splitlines()
    seen = []
    for node in workspace.seek("heat", ["pottery/kiln.py"], before=200, after=200)["nodes"]:
        window = [*node["context_before"], node["match_text"], *node["context_after"]]
        assert window == lines[node["start_line"] - 1 : node["end_line"]]
        seen += range(node["start_line"], node["end_line"] + 1)
    assert sorted(seen) == list(range(1, len(lines) + 1))


def test_a_window_ends_at_a_seam_and_shows_the_signature(project):
    workspace = project(POTTERY)
    [node] = workspace.seek("return glaze", before=0, after=13)["nodes"]
    assert node["end_line"] == 12, "not partway into the next method"
    [node] = workspace.seek("heat = 900", before=0, after=22)["nodes"]
    assert (node["end_line"], node["signature"]) == (7, "def fire(self, load)"), "not partway into the call"
    [node] = workspace.seek("pot.warm", context=1)["nodes"]
    assert (node["start_line"], node["end_line"]) == (6, 8)


def test_a_long_line_is_clipped_around_its_match(project):
    workspace = project("=== data.txt\n" + "é" * 100_000 + "needle" + "y" * 100_000)
    for options, limit in (({}, 300), ({"clip": 5}, 18), ({"clip": 0}, 8)):
        [node] = workspace.seek("needle", **options)["nodes"]
        [(start, end)] = node["match_spans"]
        assert node["match_text"][start:end] == "needle"
        assert len(node["match_text"]) <= limit


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    root = tmp_path_factory.mktemp("many")
    write_project(root, POTTERY)
    for number in range(12):
        lines = [f"{'mix_glaze' if at % 60 == 30 else 'filler'} line {at} of a file about clay" for at in range(180)]
        (root / f"log{number}.txt").write_text("\n".join(lines))
    session = Session(str(root), resident=True)
    yield session
    session.close()


def ask(session, **arguments):
    return json.loads(session.call("seek", {"pattern": "mix_glaze", **arguments}, Caller()).text)


def widths(result):
    return [node["end_line"] - node["start_line"] for node in result["nodes"]]


def test_fill_buys_matches_and_deep_buys_context(many):
    fill, deep = (ask(many, paths="log*.txt", strategy=strategy) for strategy in ("fill", "deep"))
    assert len(fill["nodes"]) > 3 * len(deep["nodes"]) > 0
    assert min(widths(deep)) > 3 * max(widths(fill))


def test_effort_and_curves_size_the_windows(many):
    efforts = [
        widths(ask(many, paths="log0.txt", effort=effort, max_nodes=1))[0]
        for effort in ("scan", "quick", "normal", "deep")
    ]
    assert efforts[0] == 0 and efforts == sorted(set(efforts))
    for curve in ("linear", "log"):
        found = widths(
            ask(many, paths="log*.txt", window_curve=curve, before=150, after=150, max_nodes=4, max_tokens=9000)
        )
        assert found == sorted(set(found), reverse=True)


def test_the_only_node_shrinks_rather_than_goes(many):
    [node] = ask(many, pattern="def mix_glaze", effort="deep", strategy="deep", max_tokens=75)["nodes"]
    assert "mix_glaze" in node["match_text"]


def test_sorting_comes_before_cutting(many):
    os.utime(many.index_manager.root / "log7.txt", (4e9, 4e9))
    os.utime(many.index_manager.root / "log3.txt", (1, 1))
    firsts = [ask(many, sort=order, max_nodes=1)["nodes"][0]["path"] for order in ("recent", "oldest", "path", "rank")]
    assert firsts == ["log7.txt", "log3.txt", "log0.txt", "pottery/glaze.py"]


def test_numbered_pages(many):
    pages = [ask(many, page=page, page_size=15, effort="scan") for page in (1, 2, 3, 4)]
    assert [place for page in pages for place in places(page)] == places(ask(many, all=True))
    assert [page["pagination"]["has_next"] for page in pages] == [True, True, False, False]
    rest = ask(many, page=2, page_size=15, effort="scan", offset=20)
    assert places(rest) == places(pages[1])[5:]


def shown(format_, text):
    """The matches in an answer, and where it says that the next page starts."""
    if format_.endswith("json"):
        result = json.loads(text)
        assert result["truncated"] == ("next_offset" in result)
        return places(result), result.get("next_offset")
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    if format_ == "llm":
        assert text.startswith("<seek ") and text.endswith("</seek>\n") and text.count("</seek>") == 1
        assert text.count("<seek-file ") == text.count("</seek-file>")
    if format_ == "markdown":
        assert not re.search(r"(?m)^[0-9`]", re.sub(r"(?ms)^(`{3,})\n.*?\n\1$", "", text))
    found, path = [], None
    for line in text.splitlines():
        if match := re.match(r"([0-9]+):", line):
            found.append((path, int(match[1])))
        elif match := re.fullmatch(r'(?:### `|<seek-file path=")?([a-z][\w/.]+)(?:`|">)?', line):
            path = match[1]
    following = re.search(r"--offset ([0-9]+)", text)
    return found, following and int(following[1])


@given(
    st.sampled_from(["text", "color", "llm", "markdown", "json", "agent-json"]),
    st.integers(1, 200) | st.integers(200, 3000),
    st.fixed_dictionaries(
        {"effort": st.sampled_from(["scan", "quick", "deep"]), "strategy": st.sampled_from(["fill", "deep"])}
    ),
)
@settings(max_examples=80)
def test_every_format_fits_any_budget_and_the_pages_make_the_whole(many, format_, tokens, options):
    found, offset = [], 0
    while offset is not None:
        arguments = {"pattern": "mix_glaze", "format": format_, "max_tokens": tokens, "offset": offset, **options}
        try:
            answer = many.answer("seek", arguments, Caller())
        except UsageError as error:
            assert "too small" in str(error) and tokens < 150
            return
        assert len(answer.text) <= 4 * tokens and answer.exit_code == 0
        page, offset = shown(format_, answer.text)
        if not page:
            assert re.search("needs.*tokens", answer.text) and "no matches" not in answer.text and tokens < 150
            return
        found += page
    assert sorted(found) == sorted(places(ask(many, all=True)))


def test_control_characters_never_reach_a_terminal(project):
    workspace = project("=== a.txt\nneedle \x1b]0;title\x07")
    assert "\x1b" not in workspace.call("seek", pattern="needle", format="text")["text"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"pattern": "MIX_GLAZE"}, "-i"),
        ({"pattern": "warm(heat)"}, "-F"),
        ({"pattern": "mix_glase"}, "did you mean mix_glaze"),
        ({"pattern": "celadon", "type": "txt"}, "filters"),
    ],
)
def test_no_match_suggests_what_would_help(many, arguments, advice):
    result = ask(many, format="agent-json", **arguments)
    assert result["status"] == "no_matches" and advice in result["next_suggestion"]


def test_explain_gives_parts_that_add_up(many):
    node = ask(many, explain=True)["nodes"][0]
    assert node["explain"]["definition"] and sum(node["explain"].values()) == pytest.approx(node["score"])


@pytest.mark.parametrize(
    ("typed", "path", "word"),
    [
        ("mix_glze", "pottery/glaze.py", "mix_glaze"),
        ("mxi_galze", "pottery/glaze.py", "mix_glaze"),
        ("miix_glazze", "pottery/glaze.py", "mix_glaze"),
        ("nix_glace", "pottery/glaze.py", "mix_glaze"),
        ("MixGlaze", "pottery/glaze.py", "mix_glaze"),
        ("remix_glazes", "pottery/studio.py", "remix_glazes"),
        ("Kiln.fier", "pottery/kiln.py", "fire"),
        ("celdaon", "pottery/kiln.py", "celadon"),
        ("Fries a laod", "pottery/kiln.py", "Fires a load"),
        ("glazse", "pottery/kiln.py", "glaze"),
        ("pto", "pottery/kiln.py", "pot"),
    ],
)
def test_fuzzy_reports_the_whole_word(many, typed, path, word):
    node = ask(many, pattern=typed, mode="fuzzy")["nodes"][0]
    start, end = node["match_spans"][0]
    assert (node["path"], node["match_text"][start:end]) == (path, word)


def test_fuzzy_finds_a_part_of_a_name_and_stops_at_two_edits(tmp_path):
    (tmp_path / "a.txt").write_text("getProviderContextFor\n")
    with Workspace(tmp_path, watch=True) as workspace:
        assert workspace.seek("ProvderContxt", fuzzy=True)["nodes"][0]["match_spans"] == [[0, 21]]
        assert workspace.seek("PrvderContxt", fuzzy=True)["nodes"] == []
        (tmp_path / "a.txt").write_text("PrvderContext\n")
        assert len(workspace.seek("PrvderContxt", fuzzy=True)["nodes"]) == 1
