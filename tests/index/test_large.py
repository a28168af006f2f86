"""What only a large index does, tried on a small one."""

from graphmind.store import holders, mirror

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
