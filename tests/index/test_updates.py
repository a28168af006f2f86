"""An updated index equals a rebuilt one. `EDIT_ROUNDS=200` makes the random edits go on for longer."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from tests.projects import write_project

CASES = sorted((Path(__file__).parents[1] / "resolve" / "cases").iterdir())
ROUNDS = int(os.environ.get("EDIT_ROUNDS", "5"))

_CONTENTS = {
    "files": "SELECT * EXCLUDE (file, stamp, segment, generation, rank) FROM graph.raw.files",
    **{
        table: f"SELECT path, t.* EXCLUDE (file{ranked}) FROM graph.raw.{table} t "
        "LEFT JOIN graph.raw.files USING (file)"
        for table, ranked in (("nodes", ", rank"), ("edges", ""), ("imports", ""), ("published", ""))
    },
}


def contents(index_manager):
    index_manager.refresh()
    with index_manager.database.reading() as connection:
        return {table: sorted(connection.execute(query).fetchall()) for table, query in _CONTENTS.items()}


def rebuilt(root, scratch):
    shutil.rmtree(scratch, ignore_errors=True)
    index_manager = IndexManager(
        shutil.copytree(root, scratch / root.name, ignore=shutil.ignore_patterns(".graphmind"))
    )
    try:
        return contents(index_manager)
    finally:
        index_manager.close()


def edit(root, originals, chance):
    """Make one random change, and describe it."""
    files = sorted(path for path in root.rglob("*") if path.is_file() and ".graphmind" not in path.parts)
    how = chance.choice(["word", "word", "twin", "drop", "swap", "cut", "borrow", "delete", "move", "copy", "folder"])
    if not files or chance.random() < 0.3:
        differing = [path for path, text in originals.items() if not path.is_file() or path.read_text() != text]
        for path in chance.sample(differing, min(len(differing), 3)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(originals[path])
        return "restore"
    path, other = chance.choice(files), chance.choice(files)
    text, before = path.read_text(), path.stat()
    lines, words = text.splitlines(keepends=True) or [""], re.findall(r"[A-Za-z_]\w+", text) or ["none"]
    at, word = chance.randrange(len(lines)), chance.choice(words)
    if how in ("word", "twin"):
        same_size = [other for other in words if len(other) == len(word) and other != word] or [word[:-1] + "q"]
        new = chance.choice(same_size if how == "twin" else words)
        path.write_text(re.sub(rf"\b{word}\b", new, text, count=chance.choice([0, 1])))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif how == "drop":
        path.write_text("".join(lines[:at] + lines[at + 1 :]))
    elif how == "swap":
        path.write_text("".join(lines[:at] + lines[at + 1 : at + 2] + lines[at : at + 1] + lines[at + 2 :]))
    elif how == "cut":
        path.write_text("".join(lines[:at]))
    elif how == "borrow":
        path.write_text(text + other.read_text())
    elif how == "delete":
        path.unlink()
    elif how == "move":
        path.replace(other.with_name(path.name) if other.parent != path.parent else path.with_stem("moved"))
    elif how == "copy":
        (other.with_name(path.name) if other.parent != path.parent else path.with_stem("copied")).write_text(text)
    elif path.parent != root and not (renamed := path.parent.with_name(path.parent.name + "2")).exists():
        path.parent.rename(renamed)
    return f"{how} {path.relative_to(root)}"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_random_edits_leave_what_a_rebuild_would(case, tmp_path):
    root = shutil.copytree(case, tmp_path / case.name, ignore=shutil.ignore_patterns("expect.json"))
    originals = {path: path.read_text() for path in sorted(root.rglob("*")) if path.is_file()}
    chance, history = random.Random(case.name), []
    index_manager = IndexManager(root, resident=chance.random() < 0.5)
    assert contents(index_manager)["edges"]
    for _ in range(ROUNDS):
        for _ in range(2):
            history.append(edit(root, originals, chance))
            index_manager.refresh()
        assert contents(index_manager) == rebuilt(root, tmp_path / "rebuilt"), history
    index_manager.close()


SHOP = """
=== till.py
class Till:
    def open(self):
        return 1
class Safe:
    def open(self):
        return 2
def make():
    print("making")
    return Till()
=== main.py
from till import make
make().open()
=== other.py
print("unrelated")
"""


def opened(workspace):
    return workspace.sql("SELECT target_line FROM calls WHERE name = 'open'")["rows"]


def test_an_edit_inside_a_function_redoes_that_file_alone(tmp_path):
    write_project(tmp_path, SHOP)
    with Workspace(tmp_path) as workspace:
        workspace.index()
        path = tmp_path / "till.py"
        path.write_text("\n\n" + path.read_text().replace('print("making")', "len([])"))
        done = workspace.index()
        assert (done["parsed"], done["resolved"]) == (1, 1)
        assert opened(workspace) == [{"target_line": 4}]


def test_a_changed_result_redoes_only_the_files_that_used_it(tmp_path):
    write_project(tmp_path, SHOP)
    with Workspace(tmp_path) as workspace:
        workspace.index()
        path = tmp_path / "till.py"
        path.write_text(path.read_text().replace("return Till()", "return Safe()"))
        done = workspace.index()
        assert (done["parsed"], done["resolved"]) == (1, 2)
        assert opened(workspace) == [{"target_line": 5}]


def test_a_same_size_edit_within_one_clock_tick_is_seen(tmp_path, monkeypatch):
    # A clock that stands still: every time of every file is the present moment.
    monkeypatch.setattr("graphmind.index.stamps.time.time_ns", lambda: 0)
    for module in ("walk", "extraction"):
        monkeypatch.setattr(f"graphmind.index.{module}.stamp_of", lambda status: status.st_size + 1)
    write_project(tmp_path, SHOP)
    with Workspace(tmp_path) as workspace:
        assert opened(workspace) == [{"target_line": 2}]
        path = tmp_path / "till.py"
        path.write_text(path.read_text().replace("return Till()", "return Safe()"))
        assert opened(workspace) == [{"target_line": 5}]


def test_touching_a_file_parses_nothing(tmp_path):
    write_project(tmp_path, SHOP)
    with Workspace(tmp_path) as workspace:
        workspace.index()
        (tmp_path / "till.py").touch()
        assert workspace.index()["parsed"] == 0
