"""Questions about one clone of several."""

import json
import subprocess

import pytest

from graphmind.base.errors import UsageError
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from tests.projects import write_project

CLONES = """
    === team/Lib/pyproject.toml
    [project]
    name = "wheels"
    === team/Lib/wheels/__init__.py
    class Wheel:
        def turn(self): ...
    def spin():
        return Wheel().turn()
    def roll():
        return spin()
    def lent(): ...
    === it's/pyproject.toml
    [project]
    name = "other"
    === it's/other.py
    def spin(): ...
    spin()
    === app/.gitignore
    made.py
    === app/made.py
    === app/private.py
    === app/pyproject.toml
    [project]
    name = "car"
    === app/car/__init__.py
    from wheels import Wheel, spin, roll, lent
    class Spare(Wheel):
        def turn(self): ...
    def drive():
        spin()
    def coast():
        roll(), lent()
"""


def git(folder, *words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], cwd=folder, check=True)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("clones").resolve()
    write_project(root, CLONES)
    for clone in ("team/Lib", "app", "it's"):
        git(root / clone, "init", "-q")
        (root / clone / ".git/info").mkdir(exist_ok=True)
        (root / clone / ".git/info/exclude").write_text("private.py\n")
        git(root / clone, "add", ".")
        git(root / clone, "commit", "-qm", "Start")
    with (root / "app/car/__init__.py").open("a") as file:
        file.write("    return 1\n")
    git(root / "app", "commit", "-qam", "Return")
    library = root / "team/Lib/wheels/__init__.py"
    library.write_text(library.read_text().replace("turn()\n", "turn() or 0\n"))
    return root


@pytest.fixture(scope="module")
def session(root):
    session = Session(str(root), resident=True)
    yield session
    session.close()


@pytest.fixture
def ask(session):
    return lambda name, /, **arguments: json.loads(session.call(name, arguments, Caller()).text)


def files(rows, key="file_path"):
    return {row[key] for row in rows}


APP, LIB = "app/car/__init__.py", "team/Lib/wheels/__init__.py"


def test_status_lists_the_clones_by_their_own_ignore_rules(ask):
    listed = [{"path": path, "files": 2} for path in ("app", "it's", "team/Lib")]
    assert ask("status")["repositories"] == listed
    limited = ask("status", repo="it's")
    assert (limited["repositories"], limited["files"], limited["symbols"]) == ([listed[1]], 2, 2)


def test_a_rule_that_a_clone_drops_is_noticed(ask, root):
    ask("status")
    (rules := root / "app/.git/info/exclude").write_text("")
    assert ask("status", repo="app")["files"] == 3
    rules.write_text("private.py\n")
    assert ask("status", repo="app")["files"] == 2


def test_spellings(ask, root):
    for name in ("team/Lib", "lib", "./team/Lib/", "team\\Lib", " Lib.git", str(root / "team/Lib")):
        assert files(ask("def", name="spin", repo=name)["definitions"]) == {LIB}
    for name in ("nope", "", "..", "team"):
        with pytest.raises(UsageError, match="choose from app, it's, team/Lib"):
            ask("def", name="spin", repo=name)


def test_what_cannot_be_limited_is_refused(ask):
    with pytest.raises(UsageError, match="cannot be limited"):
        ask("memory.add", text="A note.", repo="app")
    with pytest.raises(UsageError, match="not in the repository app"):
        ask("seek", pattern="spin", paths=["team"], repo="app")


def test_uses_of_a_siblings_definition(ask):
    assert ask("def", name="spin", repo="app")["definitions"] == []
    found = ask("callers", name="spin", repo="app")
    assert (files(found["definitions"]), files(found["callers"], "caller_name"), found["total"]) == (
        {LIB},
        {"drive"},
        1,
    )
    assert files(ask("callers", name=f"{LIB}:3", depth=2, repo="app")["callers"], "caller_name") == {"drive", "coast"}
    assert files(ask("refs", name="spin", repo="app")["references"]) == {APP}
    assert files(ask("imports", module="wheels", repo="app")["imports"], "target") == {LIB}
    assert ask("imports", module="wheels", repo="lib")["imports"] == []
    assert files(ask("implementations", name="Wheel", repo="app")["implementations"]) == {APP}
    assert ask("implementations", name="Wheel", repo="lib")["implementations"] == []
    assert files(ask("impact", targets=["Wheel.turn"], repo="app")["callers"]) == {APP}
    assert ask("path", source="drive", target="spin", repo="app")["found"]


@pytest.mark.parametrize("options", [{}, {"mode": "fuzzy"}, {"mode": "semantic"}, {"hidden": True}, {"paths": ["car"]}])
def test_seek(ask, options):
    assert files(ask("seek", pattern="spin", repo="app", **options)["nodes"], "path") == {APP}


def test_overviews_do_not_mix(ask):
    for name, arguments in {"map": {}, "report.panoramic": {}, "graph.export": {}, "outline": {"path": "."}}.items():
        whole, limited = ask(name, **arguments), json.dumps(ask(name, repo="app", **arguments))
        assert "car" in limited and "Lib" not in limited and "it's" not in limited, name
        assert ask(name, **arguments) == whole and "Lib" in json.dumps(whole), name
    assert "lent" not in json.dumps(ask("report.panoramic", repo="lib")["unused"])


def test_view(ask, root):
    ask("graph.view", repo="app")
    page = (root / ".graphmind/view.html").read_text()
    assert "Spare" in page and "team/Lib" not in page
    around = json.dumps(ask("graph.export", symbols=["drive"], repo="app"))
    assert "drive" in around and "team/Lib" not in around


def test_sql(ask):
    for view, column in {"files": "path", **dict.fromkeys(("symbols", "edges", "calls"), "file")}.items():
        rows = ask("sql", query=f"SELECT DISTINCT split_part({column}, '/', 1) AS top FROM {view}", repo="it's")["rows"]
        assert rows == [{"top": "it's"}]


def test_a_stash_keeps_the_limit(ask):
    ask("palace.stash", name="spins", operation="seek", arguments={"pattern": "spin", "repo": "app"})
    kept = json.dumps(ask("palace.get", name="spins"))
    assert APP in kept and LIB not in kept


def test_git_is_asked_in_each_clone(ask):
    found = ask("impact")
    assert (files(found["changed"]), files(found["callers"])) == ({LIB}, {APP, LIB})
    assert files(ask("impact", repo="lib")["callers"]) == {LIB}
    assert ask("impact", repo="app")["changed"] == []
    assert files(ask("impact", commit="HEAD~1..HEAD")["changed"]) == {APP}
    assert "churn from 1 of 3 repositories" in json.dumps(ask("report.panoramic"))


def test_notes_that_are_anchored_only_elsewhere_are_left_out(ask):
    for text, symbols in {"Tyres here": ["drive"], "Tyres there": ["roll"], "Tyres everywhere": []}.items():
        ask("memory.add", text=text, symbols=symbols)
    wanted = {"Tyres here", "Tyres everywhere"}
    assert files(ask("memory.list", repo="app")["results"], "text") == wanted
    assert files(ask("memory.search", query="tyres", exact=True, repo="app")["results"], "text") == wanted
    assert (
        files(ask("sql", query="SELECT text FROM records WHERE kind <> 'stash'", repo="app")["rows"], "text") == wanted
    )
