"""The export, the snapshot and the purge archive in `formats/` were written by 0.1.0, all from one memory."""

import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "formats"
EXPORT = FIXTURES / "v1.export.jsonl"


def exported(workspace, tmp_path):
    workspace.call("memory.export", file=str(tmp_path / "again.jsonl"), include_private=True)
    return (tmp_path / "again.jsonl").read_text().splitlines()


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [("memory.import", {"file": str(EXPORT)}), ("memory.restore", {"snapshot": str(FIXTURES / "v1.snapshot.jsonl")})],
)
def test_an_export_and_a_snapshot_open_whole(project, tmp_path, operation, arguments):
    workspace = project()
    workspace.call(operation, **arguments)
    assert exported(workspace, tmp_path) == EXPORT.read_text().splitlines()


def test_a_purge_archive_gives_its_record_back(project, tmp_path):
    workspace = project()
    workspace.call("memory.unpurge", archive=str(FIXTURES / "v1.archive.json"))
    [restored] = map(json.loads, exported(workspace, tmp_path)[1:])
    [original] = [
        record for record in map(json.loads, EXPORT.read_text().splitlines()) if record.get("id") == restored["id"]
    ]
    assert restored["text"] == original["text"] == "Totals are in dollars."
    assert restored["created_ms"] == original["created_ms"]
