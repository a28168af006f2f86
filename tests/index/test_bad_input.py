import os
import random
import shutil
import signal
import subprocess

import psutil
import pytest

from graphmind import UsageError, Workspace
from graphmind.index.pool import Pool
from tests.processes import command, is_gone, result, run, wait_until, write_many

SOURCE = 'note = "café 😀"; größe = len\ndef wärme():\n    return "é😀", wärme()\n'


def sites(workspace):
    return [tuple(row.values()) for row in workspace.sql("SELECT line, col, name, target_line FROM calls")["rows"]]


def problems(workspace):
    return {problem["file_path"]: problem["reason"] for problem in workspace.status(all=True)["problems"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_positions(project, encoding, newline):
    workspace = project()
    text = ("\ufeff" if encoding == "utf-16-be" else "") + SOURCE.replace("\n", newline)
    (workspace.path / "öfen 東.PY").write_bytes(text.encode(encoding))
    assert sites(workspace) == [(3, 17, "wärme", 2)]
    assert workspace.seek(r"wärme\(\)$")["nodes"][0]["match_spans"] == [[17, 24]]
    assert problems(workspace) == {}


def test_latin_1_bytes_cost_only_themselves(project):
    workspace = project()
    (workspace.path / "old.py").write_bytes('def heat():\n    return "é", heat()\n'.encode("latin-1"))
    assert sites(workspace) == [(2, 16, "heat", 1)]


def test_hard_files_are_listed_and_stay_searchable(project):
    workspace = project("=== fine.py\ndef fine(): fine()")
    hard = {
        "broken.py": ("def needle(:\n  )(\ndef after(): ...\n", "syntax error"),
        "huge.py": ("x = 1\n" * 8_500_000 + "needle\n", "larger than"),
        "line.js": ("var a = [" + "1," * 2_500_000 + "needle];\n", "over 20,000 bytes"),
        "nested.py": ("needle = " + "[\n" * 10_000 + "]\n" * 10_000, "nested"),
    }
    for name, (text, _) in hard.items():
        (workspace.path / name).write_text(text)
    (workspace.path / "empty.py").touch()
    (workspace.path / "binary.py").write_bytes(b"needle\0")
    found = problems(workspace)
    assert {name: cause in found[name] for name, (_, cause) in hard.items()} == dict.fromkeys(hard, True), found
    assert "binary" in found["binary.py"] and "empty.py" not in found
    assert sorted(node["path"] for node in workspace.seek("needle", effort="scan")["nodes"]) == sorted(hard)
    assert sites(workspace) == [(1, 12, "fine", 1)]


def test_links_pipes_and_odd_names_never_stop_a_walk(project, tmp_path):
    workspace = project("=== a/fine.py\nneedle = 1")
    (tmp_path / "secret.py").write_text("needle = 2")
    (workspace.path / "a/loop").symlink_to(workspace.path)
    (workspace.path / "link.py").symlink_to(tmp_path / "secret.py")
    os.mkfifo(workspace.path / "pipe.py")
    (workspace.path / os.fsdecode(b"bad\xff.py")).touch()
    assert [node["path"] for node in workspace.seek("needle")["nodes"]] == ["a/fine.py"]
    assert problems(workspace) == {"bad\ufffd.py": "not read: its name is not UTF-8"}


def test_unreadable_and_vanishing_files(project, monkeypatch):
    from graphmind.index import extraction as reading

    workspace = project("=== locked.py\nx = 1\n=== brief.py\ny = 1\n=== fine.py\nz = 1")
    real = reading.open_regular

    def hinder(path):
        if path.endswith("locked.py"):
            raise PermissionError(13, "Permission denied")
        if path.endswith("brief.py"):
            os.unlink(path)
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(reading, "open_regular", hinder)
        assert problems(workspace) == {"locked.py": "not read: Permission denied"}
    assert problems(workspace) == {} and workspace.find_definition("x")["total"] == 1


@pytest.mark.parametrize("repository", [True, False])
@pytest.mark.parametrize("name", [".gitignore", ".ignore", ".graphmindignore"])
def test_ignore_files(project, name, repository):
    workspace = project(
        "=== keep.py\n=== sub/skip.py\n=== sub/not.gen.py\n=== sub/but.gen.py\n=== .hidden.py", watch=True
    )
    if repository:
        (workspace.path / ".git").mkdir()
    assert workspace.index()["files"] == 4
    (workspace.path / "sub" / name).write_bytes(b"\xef\xbb\xbfskip.py\r\n*.gen.py\r\n!but.gen.py\r\n")
    assert [file["path"] for file in workspace.seek(ls=True)["files"]] == ["keep.py", "sub/but.gen.py"]
    (workspace.path / "sub" / name).write_bytes("skip.py\n".encode("utf-16"))
    assert "UTF-8" in problems(workspace)[f"sub/{name}"]


@pytest.mark.parametrize("damage", ["garbage", "empty", "cut", "middle", "missing", "folder", "log", "lock"])
def test_a_damaged_index_is_rebuilt(project, damage):
    root = project("=== a.py\ndef heat(): heat()").path
    with Workspace(root) as workspace:
        workspace.index()
    path = root / ".graphmind/index.duckdb"
    data, noise = path.read_bytes(), random.Random(0).randbytes
    if damage == "missing":
        path.unlink()
    elif damage == "folder":
        shutil.rmtree(path.parent)
    elif damage in ("log", "lock"):
        path.with_name("index.duckdb.wal" if damage == "log" else "index.lock").write_bytes(noise(5000))
    else:
        middle = data[:20_000] + noise(len(data) - 20_000)
        path.write_bytes(
            {"garbage": noise(50_000), "empty": b"", "cut": data[: len(data) // 2], "middle": middle}[damage]
        )
    with Workspace(root) as workspace:
        assert workspace.find_callers("heat")["total"] == 1
        assert sites(workspace) == [(1, 12, "heat", 1)]


def test_a_killed_index_leaves_the_previous_one_and_no_process(project):
    workspace = project()
    write_many(workspace.path, 300)
    assert result(workspace.path, "index")["resolved"] == 300
    with subprocess.Popen(command(workspace.path, "index", "--rebuild")) as indexing:
        children = wait_until(psutil.Process(indexing.pid).children)
        indexing.send_signal(signal.SIGKILL)
    wait_until(lambda: all(is_gone(child.pid) for child in children))
    assert workspace.index()["parsed"] == 0
    assert workspace.find_callers("f298_3")["callers"][0]["caller_file"] == "m299.py"


def test_a_job_that_kills_its_worker_costs_only_itself():
    pool = Pool(2)
    try:
        signals = [signal.SIGCHLD, signal.SIGKILL, signal.SIGCHLD, signal.SIGCHLD]
        assert list(pool.map(signal.raise_signal, signals, lambda job: "crashed")) == [None, "crashed", None, None]
    finally:
        pool.close()


def test_indexed_code_is_never_run(project):
    workspace = project()
    write_many(workspace.path, 110)
    for name in ("numpy", "msgspec", "pickle", "sitecustomize", "graphmind", "setup", "conftest"):
        (workspace.path / f"{name}.py").write_text("open('ran', 'w')\n")
    assert run(workspace.path, "index", cwd=workspace.path).returncode == 0
    assert not (workspace.path / "ran").exists()


def test_a_home_folder_is_refused_unless_forced(project, monkeypatch):
    workspace = project("=== a.py\nx = 1")
    monkeypatch.setenv("HOME", str(workspace.path))
    with pytest.raises(UsageError, match="home folder"):
        workspace.find_definition("x")
    assert not (workspace.path / ".graphmind").exists()
    workspace.index(force=True)
    assert workspace.find_definition("x")["total"] == 1


def test_git_sees_nothing_of_the_index(project):
    workspace = project("=== a.py\nx = 1")
    subprocess.run(["git", "init", "-q"], cwd=workspace.path, check=True)
    workspace.index()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=workspace.path) == b"?? a.py\n"
