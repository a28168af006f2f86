"""Small repositories, each showing a kind of fault that users have reported against other tools."""

import json
import shutil
from pathlib import Path

import pytest

from graphmind import Workspace

CASES = sorted((Path(__file__).parent / "cases").iterdir())
RESOLVED = """
SELECT file || ':' || line AS site, target_file || ':' || target_line AS target FROM calls WHERE resolution = 'resolved'
"""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, tmp_path):
    expected = json.loads((case / "expect.json").read_text())
    with Workspace(shutil.copytree(case, tmp_path / case.name)) as workspace:
        edges = {(row["site"], row["target"]) for row in workspace.sql(RESOLVED, all=True)["rows"]}
        clean = workspace.sql("FROM calls ORDER BY ALL", all=True)
        for path in (path.relative_to(case) for path in case.rglob("*") if path.is_file()):
            (workspace.path / path).write_text((case / path).read_text("utf-8"), "utf-8-sig", newline="\r\n")
        assert workspace.sql("FROM calls ORDER BY ALL", all=True) == clean, "a BOM and CRLF change nothing"
    assert [call for call in expected["calls"] if (call["at"], call["target"]) not in edges] == []
    assert [call for call in expected["not_calls"] if (call["at"], call["target"]) in edges] == []
