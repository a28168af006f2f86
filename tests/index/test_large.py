"""What only a large index does, tried on a small one."""

import shutil

from graphmind.store import holders, mirror
from tests.processes import run

KILN = """
=== kiln.py
class Kiln:
    def fire(self): ...
=== shop.py
from kiln import Kiln
def bake(x): Kiln().fire(); x.fire()
"""
QUESTIONS = [("callers", "fire"), ("refs", "Kiln"), ("callees", "bake"), ("def", "glaze"), ("def", "wärme")]


def answers(workspace):
    return [workspace.call(command, name=name) for command, name in QUESTIONS] + [workspace.seek("fire")]


def test_a_large_index_gives_the_same_answers_before_and_after_an_edit(project, monkeypatch):
    workspace = project(KILN)
    before = answers(workspace)
    with monkeypatch.context() as patch:
        patch.setattr(holders, "MIN_EDGES", 0)
        patch.setattr(mirror, "MAX_EDGES", -1)
        server = project(watch=True)
        server.index(rebuild=True)
        assert server.sql("SELECT count(*) > 5 AS held FROM raw.holders")["rows"] == [{"held": True}]
        assert answers(server) == before
        (server.path / "more.py").write_text("from kiln import Kiln\ndef glaze(): Kiln().fire()\ndef wärme(): ...")
        after = answers(server)
    workspace.index(rebuild=True)
    assert answers(workspace) == after != before


def test_a_server_that_keeps_a_large_index_open_lets_other_processes_write(project, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_EDGES", -1)
    server = project(KILN, watch=True)
    assert [server.find_callers("Kiln.fire")["total"] for _ in range(3)] == [2] * 3
    (server.path / "more.py").write_text("from kiln import Kiln\nKiln().fire()")
    assert "1 parsed" in run(server.path, "index").stdout
    assert [server.find_callers("Kiln.fire")["total"] for _ in range(2)] == [3] * 2
    shutil.rmtree(server.path / ".graphmind")
    assert server.find_callers("Kiln.fire")["total"] == 3
