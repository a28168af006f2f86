"""What is written for other people holds the notes, and nothing that was only captured."""

import json

import pytest

from graphmind.base.errors import UsageError
from graphmind.state.session_log import PROMPT, SessionLog
from tests.processes import run

CODE = """
=== local.py
LICENCE = "quincequince"
DB_PASSWORD = "marmalade"
def total(x):
    return x
"""
PRIVATE = ["orchard", "rhubarb", "quincequince", "marmalade"]


@pytest.fixture
def used(checkout, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")
    workspace = checkout(CODE)
    workspace.call("memory.add", text="Renew it yearly.", symbols=["LICENCE"])
    workspace.call("memory.add", text="Asked: orchard", type="summary", tags=["session-end"])  # As pi-memoir does.
    workspace.call("palace.stash", name="logins", operation="seek", arguments={"pattern": "DB_PASS", "context": 0})
    SessionLog(str(workspace.path)).record("one", PROMPT, text="orchard plans")
    workspace.call("seek", pattern="rhubarb")
    workspace.call("session.save", session_id="one")
    return workspace


def private_words(text):
    return [word for word in PRIVATE if word in text]


@pytest.mark.parametrize("form", ["lines", "omf", "markdown", "obsidian"])
def test_an_export_holds_what_is_private_only_if_asked(used, tmp_path, form):
    def export(name, **arguments):
        said = used.text("memory.export", file=str(tmp_path / name / "out"), **{"as": form}, **arguments)
        return said, "".join(path.read_text() for path in (tmp_path / name).rglob("*") if path.is_file())

    said, shared = export("shared")
    assert "Renew it yearly" in shared and private_words(shared) == []
    assert "2 sessions" in said and "--include-private" in said
    said, backup = export("backup", include_private=True)
    assert "orchard" in backup and "left out" not in said


@pytest.mark.parametrize("operation", ["memory.export_omf", "memory.export_markdown"])
def test_so_does_one_that_is_printed(used, operation):
    result = used.call(operation)
    assert private_words(json.dumps(result)) == [] and "--include-private" in result["withheld"]
    assert "orchard" in json.dumps(used.call(operation, include_private=True))


def test_stdout_holds_the_export_alone_and_stderr_says_what_it_lacks(used):
    done = run(used.path, "memory", "export", "-")
    assert done.stdout == used.export().read_text() and "--include-private" in done.stderr
    assert json.loads(used.text("memory.export_omf"))["omf"] == "1.0"


def test_a_backup_carries_everything(used, checkout):
    backup, restored = used.export(include_private=True), checkout(CODE)
    restored.take(backup)
    assert private_words(backup.read_text()) == PRIVATE and restored.records() == used.records()


def test_a_shared_note_still_finds_its_constant_in_another_file(used, checkout):
    other = checkout(CODE.replace("local.py", "moved.py") + "EXTRA = 1\n")
    other.take(used.export())
    (note,) = (record for record in other.records().values() if record.kind == "chunk")
    (anchor,) = other.call("memory.get", chunk_id=note.id)["chunk"]["anchors"]
    assert (anchor["file_path"], anchor["state"]) == ("moved.py", "moved")


def test_importing_ones_own_shared_export_changes_nothing(used):
    before = used.records()
    used.take(used.export())
    assert used.records() == before


def test_memory_md_keeps_a_note_as_text(checkout):
    workspace = checkout("=== __init__.py\ndef total(): ...")
    workspace.call("memory.add", text="We decided on List<String> ![a](b.png)", type="decision", symbols=["total"])
    workspace.call("context.memory_md")
    assert r"List\<String\> \!\[a\](b.png) — on total \_\_init\_\_.py:1" in (workspace.path / "memory.md").read_text()


def test_a_tenants_export_is_not_answered_with_a_diagram(used):
    with pytest.raises(UsageError, match="memory export"):
        used.call("graph.export", tenant_id="acme")


def test_quoted_lines_lose_a_constant_s_value_and_are_still_found(checkout):
    workspace, other = checkout(CODE), checkout(CODE)
    note = workspace.call("memory.add", text="These two go together.", symbols=["local.py:1-2"])["chunk_id"]
    workspace.call("palace.stash", name="licence", operation="seek", arguments={"pattern": "LICENCE"})
    shared = workspace.export()
    assert private_words(shared.read_text()) == []
    other.take(shared)
    (anchor,) = other.call("memory.get", chunk_id=note)["chunk"]["anchors"]
    assert (anchor["line"], anchor["state"]) == (1, "intact")
