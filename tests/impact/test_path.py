import pytest

from graphmind import Workspace
from tests.impact.test_impact import printed
from tests.projects import write_project

CODE = """
=== a.py
def start(thing):
    thing.finish()
    middle()

def middle():
    last()

def last():
    Task().finish()
    middle()

def guess(thing):
    thing.finish()

class Task:
    def finish(self):
        pass
=== b.py
import a

def outer():
    a.start(1)
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    write_project(root := tmp_path_factory.mktemp("path"), CODE)
    with Workspace(root) as workspace:
        yield workspace


def test_a_certain_chain_is_preferred_to_a_shorter_guess(workspace):
    assert printed(workspace.path, "code.path", source="b.py", target="Task.finish").splitlines() == [
        "certain path to Task.finish a.py:16, in 4 steps:",
        "b.py:4 outer calls start",
        "a.py:3 start calls middle",
        "a.py:6 middle calls last",
        "a.py:9 last calls Task.finish",
    ]


def test_a_possible_chain_says_so(workspace):
    assert printed(workspace.path, "code.path", source="guess", target="finish").splitlines() == [
        "no certain path; a possible one to Task.finish a.py:16, in 1 step:",
        "a.py:13 guess may call Task.finish (possible: same name)",
    ]
    assert not workspace.call("code.path", source="guess", target="finish", certain=True)["found"]


def test_no_chain(workspace):
    result = workspace.call("code.path", source="last", target="start")
    assert (result["found"], result["complete"], result["reverse"]) == (False, True, True)
    assert "reverse" not in workspace.call("code.path", source="guess", target="start")
    assert workspace.call("code.path", source="strat", target="last")["suggestions"] == ["start"]
    assert workspace.call("code.path", source="last", target="last")["steps"] == []
