"""What only a large index does, tried on a small one."""

import shutil
from copy import deepcopy

from graphmind.index.manager import IndexManager
from graphmind.store import file_lookup as holders
from graphmind.store import mirror
from graphmind.store.graph import Catalog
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


def test_the_catalog_that_an_update_copies_equals_the_one_that_it_wrote(tmp_path):
    for number in range(100):
        (tmp_path / f"pot{number}.py").write_text(f"def fire{number}(): ...")
    index_manager = IndexManager(tmp_path, resident=True)
    index_manager.refresh()
    changes = [
        lambda: (tmp_path / "pot1.py").write_text("def glaze(): ..."),
        lambda: (tmp_path / "pot1.py").write_bytes(b"\0"),
        lambda: (tmp_path / "pot2.py").rename(tmp_path / "jug.py"),
        (tmp_path / "jug.py").unlink,
    ]
    for change in changes:
        with index_manager.graph() as graph:
            before, segments = graph.catalog, deepcopy(graph.catalog.segments)
        change()
        index_manager.refresh()
        with index_manager.graph() as graph, index_manager.database.reading() as connection:
            now, stored = graph.catalog, Catalog.read(connection)
        assert now.meta == stored.meta
        assert (now.by_id, now.by_path, now.segments) == (stored.by_id, stored.by_path, stored.segments)
        assert before.segments == segments and before.by_id != now.by_id
    index_manager.close()
