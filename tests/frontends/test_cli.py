import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from graphmind import UsageError, Workspace
from graphmind.operations.catalog import all_operations
from graphmind.state.workspace_root import find_workspace
from tests.processes import PROGRAM, command, result, run, write_many

KILN = "=== pottery/kiln.py\ndef fire(): ...\ndef bake():\n    fire()"


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["callers", "fire"], 0, "pottery/kiln.py:3 bake"),
        (["seek", "-iF", "-e", "FIRE(", "-g", "*.py", "-A0", "pottery"], 0, "3:fire()"),
        (["code", "find_callers", "--name", "fire"], 0, "pottery/kiln.py:3 bake"),
        (["seek", "--pattern", "bake", "pottery"], 0, "2:def bake"),
        (["def", "fire", "--name", "bake"], 2, "'fire' is one argument too many"),
        (["def"], 2, "it needs `name`"),
        (["def", "fyre"], 1, "did you mean fire?"),
        (["seek", "absent"], 1, "no matches"),
        (["seek", "fire("], 2, "never closed"),
        (["seek", "fire", "--color", "never", "--sort", "PATH"], 0, "3:"),
        (["seek", "fire", "--sort", "modified"], 2, "rank, recent, not"),
        (["refs", "fire", "--offset", "9"], 2, "past the last"),
        (["outline", "x" * 300], 1, "no definition"),
        (["def", "fire", "--bogus"], 2, "--bogus"),
        (["callers", "fire", "--depth", "0"], 2, "depth"),
        (["def", "fire", "--format", "xml"], 2, "no format 'xml'"),
        (["call", "code.find_caller"], 2, "code.find_callers"),
        (["call", "code.find_callers", "--json", '{"name": "fire", "dept": 2}'], 2, "no argument 'dept'"),
        (["call", "code.find_callers", "--json", "{name}"], 2, "not valid JSON"),
        (["-C", "absent", "status"], 2, "absent is not a folder"),
    ],
)
def test_exit_codes_and_streams(project, words, code, said):
    done = run(project(KILN).path, *words)
    assert done.returncode == code
    assert said in (done.stderr if code > 1 else done.stdout)
    assert (done.stdout if code > 1 else done.stderr) == ""


def test_the_workspace_is_found_in_order(project, tmp_path, monkeypatch):
    root = project(KILN).path
    monkeypatch.chdir(root / "pottery")
    assert find_workspace() == str(root / "pottery")
    (root / ".git").mkdir()
    assert find_workspace() == str(root)
    for name in ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "GRAPHMIND_WORKSPACE"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
        assert find_workspace() == str(tmp_path / name)
    assert find_workspace("..") == str(root)


def test_a_path_may_start_from_the_current_folder(project):
    root = project(KILN + "\n=== top.py\nfire = 1").path
    assert {node["path"] for node in result(root, "seek", "fire", ".", cwd=root / "pottery")["nodes"]} == {
        "pottery/kiln.py"
    }


def test_a_closed_pipe_is_silent(project):
    root = project(KILN).path
    with subprocess.Popen(command(root, "seek", "fire"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_a_terminal_gets_progress_and_colour(project):
    root = project(KILN).path
    write_many(root, 600)
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(command(root, "seek", "bake"), stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        seen = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                seen += data
    os.close(ours)
    assert b"Indexing" in seen and b"\x1b[1;31mbake" in seen


def test_completion_offers_commands_and_symbols(project):
    root = project(KILN).path
    result(root, "index")

    def completions(line):
        asked = {"_GRAPHMIND_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return subprocess.run(PROGRAM, env=os.environ | asked, cwd=root, capture_output=True, text=True).stdout.split()

    assert completions("graphmind calle") == ["callers", "callees"]
    assert completions("graphmind callers fi") == ["fire"]


def test_doctor(project):
    checked = project(KILN).doctor()
    assert checked["ok"] and len(checked["checks"]) >= 5, checked


def test_every_operation_has_a_typed_method():
    documented = {getattr(Workspace, name).__doc__ for name in dir(Workspace) if not name.startswith("_")}
    assert [operation.name for operation in all_operations().values() if operation.description not in documented] == []


def test_the_python_api_refuses_what_the_others_do(project):
    workspace = project(KILN)
    assert json.dumps(workspace.find_callers("fire", 2)) == json.dumps(
        workspace.call("code.find_callers", name="fire", depth=2)
    )
    for arguments in ({"name": 3}, {"name": "a", "nonsense": 1}, {}, {"name": "\ud800"}, {"name": object()}):
        with pytest.raises(UsageError):
            workspace.call("code.find_callers", **arguments)
