"""`KILLS=100` kills that many writers."""

import gzip
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from graphmind import MemoryFileError, Workspace
from graphmind.store import journal
from tests.projects import write_project

KILLS = int(os.environ.get("KILLS", "18"))
FIXTURES = Path(__file__).parent / "formats"

_WRITER = """
import itertools, sys, graphmind
workspace = graphmind.Workspace(sys.argv[1])
for number in itertools.count():
    chunks = [{"text": f"{sys.argv[2]} {number} {half}"} for half in "ab"]
    print(*workspace.call("memory.add_batch", chunks=chunks)["chunk_ids"], flush=True)
"""


def test_killed_writers_lose_nothing_that_was_acknowledged(project):
    workspace = project()

    def write_and_die(life):
        with subprocess.Popen(
            [sys.executable, "-Pc", _WRITER, workspace.path, str(life)], stdout=subprocess.PIPE, text=True
        ) as writer:
            first = writer.stdout.readline()
            time.sleep(random.Random(life).uniform(0, 0.3))
            assert writer.poll() is None
            writer.kill()
            return [id_ for line in (first, *writer.stdout) if line.endswith("\n") for id_ in line.split()]

    with ThreadPoolExecutor(6) as writers:
        acknowledged = {id_ for ids in writers.map(write_and_die, range(KILLS)) for id_ in ids}
    stored = {row["id"]: row["text"] for row in workspace.sql("SELECT id, text FROM records", all=True)["rows"]}
    assert len(acknowledged) >= 2 * KILLS and acknowledged <= stored.keys()
    halves = [{text[:-1] for text in stored.values() if text.endswith(half)} for half in "ab"]
    assert halves[0] == halves[1], "a batch is whole or absent"
    audit = workspace.sql("SELECT seq, record_id FROM audit ORDER BY seq", all=True)["rows"]
    assert [row["seq"] for row in audit] == list(range(1, len(stored) + 1))
    assert {row["record_id"] for row in audit} == stored.keys()
    print(f"{KILLS} kills, {len(acknowledged)} records acknowledged")


def remembered(project):
    workspace = project("=== a.py\ndef fire(): ...")
    workspace.memory_add("Hot.", symbols=["fire"])
    return workspace, workspace.path / ".graphmind/memory.duckdb"


@pytest.mark.parametrize("damage", ["garbage", "empty", "middle", "newer", "foreign"])
def test_an_unreadable_file_is_left_untouched_and_code_commands_go_on(project, damage):
    workspace, path = remembered(project)
    data, noise = path.read_bytes(), random.Random(0).randbytes
    if damage in ("newer", "foreign"):
        with duckdb.connect(path) as connection:
            connection.execute("UPDATE format SET version = 999" if damage == "newer" else "DROP TABLE format")
    else:
        path.write_bytes(
            {"garbage": noise(9999), "empty": b"", "middle": data[:20_000] + noise(len(data) - 20_000)}[damage]
        )
    before = path.read_bytes()
    for attempt in (lambda: workspace.memory_add("More."), workspace.memory_list):
        with pytest.raises(MemoryFileError, match="newer graphmind" if damage == "newer" else "damaged"):
            attempt()
    found = workspace.find_definition("fire")
    assert found["total"] == 1 and "memory cannot be read" in found["aside"]
    assert workspace.sql("SELECT 1")["total"] == 1 and not workspace.doctor()["ok"]
    assert path.read_bytes() == before
    path.write_bytes(data)
    assert workspace.memory_list()["total"] == 1


def test_a_file_put_back_from_a_copy_is_noticed(project):
    workspace, path = remembered(project)
    copy = path.read_bytes()
    workspace.memory_add("Later.")
    path.write_bytes(copy)
    with Workspace(workspace.path) as other:
        other.memory_add("Instead.")
    assert [result["text"] for result in workspace.memory_list()["results"]] == ["Instead.", "Hot."]


def test_a_migration_keeps_a_copy_and_applies_whole_or_not_at_all(project, monkeypatch):
    workspace, _ = remembered(project)
    version = journal.current_version()

    def shout(connection):
        connection.execute("UPDATE journal.entries SET record = replace(record, 'Hot', 'HOT')")

    with monkeypatch.context() as patch, Workspace(workspace.path) as later, pytest.raises(ZeroDivisionError):
        patch.setattr(journal, "MIGRATIONS", [*journal.MIGRATIONS, shout, lambda connection: 1 / 0])
        later.memory_list()
    assert workspace.memory_list()["results"][0]["text"] == "Hot."
    monkeypatch.setattr(journal, "MIGRATIONS", [*journal.MIGRATIONS, shout])
    with Workspace(workspace.path) as later:
        assert later.memory_list()["results"][0]["text"] == "HOT."
    kept = [backup for backup in journal.Journal(workspace.path).backups.all() if backup.reason == "migration"][-1]
    assert kept.heading().version == version and "Hot." in kept.rows()[0][0][-1]


@pytest.mark.parametrize("version", range(1, journal.current_version() + 1))
def test_every_released_format_opens_whole(tmp_path, version):
    """Each fixture is a real file of its version, with the answers that it gave. Never change one."""
    recorded = json.loads((FIXTURES / f"v{version}.json").read_text("utf-8"))
    write_project(tmp_path, recorded["project"])
    (tmp_path / ".graphmind").mkdir()
    (tmp_path / ".graphmind/memory.duckdb").write_bytes(
        gzip.decompress((FIXTURES / f"v{version}.duckdb.gz").read_bytes())
    )
    with Workspace(tmp_path) as workspace:
        for name, arguments, key, expected in recorded["answers"]:
            assert workspace.call(name, all=True, **arguments)[key] == expected, (name, arguments)
        assert workspace.memory_add("And it can be written to.")["status"] == "final"
