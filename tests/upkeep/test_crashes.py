import pytest

from graphmind import Workspace
from graphmind.memory.maintenance import archive
from tests.crashes import aftermaths, forks
from tests.upkeep.helpers import add, stored


@forks
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("memory.purge", {"apply": True, "archive": "out.json", "vacuum_metadata": True}),
        ("memory.maintenance", {"aggressive": True}),
    ],
    ids=["purge", "maintenance"],
)
def test_a_kill_or_a_full_disk_loses_nothing(project, tmp_path, monkeypatch, name, arguments):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    workspace = project()
    ids = add(workspace, *({"text": f"{at} " * 200, "expires_at_ms": 1 if at % 2 else None} for at in range(40)))
    before, outcomes = stored(workspace), set()
    for attempt in aftermaths(workspace.path, tmp_path / "data", name, **arguments):
        with Workspace(workspace.path) as after:
            left = stored(after)
            outcomes.add(len(left))
            if left != before:
                assert list(left) == ids[::2], attempt
                purged = [record.restored() for record in archive.verify(after.path / "out.json").archive.records]
                assert left | {record.id: record for record in purged} == before, attempt
            add(after, "It can still be written to.")
    assert outcomes == ({20, 40} if name == "memory.purge" else {40})
