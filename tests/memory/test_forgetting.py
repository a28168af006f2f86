"""`forget` takes any id that is printed, and leaves the text in no other record."""

import pytest

from graphmind import NotFoundError, UsageError
from graphmind.memory.maintenance.disk_space import count_embedded, memory_vectors
from graphmind.memory.search.index import vector_keys
from graphmind.memory.store import RecordStore
from tests.upkeep.helpers import add, stored, texts

SECRET = "zebra7z"


@pytest.fixture(autouse=True)
def _words_alone(monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


def journal_text(workspace):
    """Every version of every record."""
    with workspace._session.index_manager.cached(RecordStore).journal.reading() as connection:
        return str(connection.execute("SELECT record FROM journal.entries").fetchall()).lower()


def test_any_printed_id_is_taken(project):
    workspace = project()
    workspace.memory_ingest(text=f"{'Padding. ' * 200}We deploy with {SECRET}.")
    passage = workspace.memory_query("deploy")["passages"][0]["passage_id"]
    with pytest.raises(NotFoundError, match="passages 1 to 2"):
        workspace.memory_forget(passage + "0")
    assert "whole document" in workspace.memory_forget(f"[{passage[-10:]}]")["aside"]

    deleted, pruned = add(workspace, f"Deleted {SECRET}.", f"Pruned {SECRET}.")
    workspace.memory_delete(pruned)
    workspace.memory_prune(status=["deleted"])
    workspace.memory_delete(deleted)
    for id_ in (deleted, pruned):
        assert workspace.memory_forget(id_[-8:])["chunk_id"] == id_
    assert SECRET not in journal_text(workspace)
    with pytest.raises(NotFoundError, match="forgotten already"):
        workspace.memory_forget(pruned)
    with pytest.raises(UsageError, match="not stored"):
        workspace.memory_forget("digest:project_brief")


@pytest.mark.parametrize("forgotten", ["source", "lesson"])
def test_a_lesson_and_its_shared_copy_go_with_their_source(project, forgotten):
    workspace = project()
    text = f"Log in to the staging box with {SECRET}."
    source, _, _ = add(workspace, text, text.lower(), "Unrelated.")
    [lesson] = workspace.call("memory.consolidate", force=True, promote_to_shared=True)["lessons"]
    assert len(workspace.memory_forget(source if forgotten == "source" else lesson["chunk_id"])["also_erased"]) == 3
    assert SECRET not in journal_text(workspace) and texts(workspace) == ["Unrelated."]


def test_the_other_sources_of_a_lesson_count_again(project):
    workspace = project()
    plain = "Log in to the staging box with the usual key."
    _, secret = add(workspace, plain, plain.replace("usual", "usual zebra"))
    assert workspace.call("memory.consolidate", force=True)["lesson_count"] == 1
    workspace.memory_forget(secret)
    assert "zebra" not in journal_text(workspace) and texts(workspace) == [plain]


def test_a_forgotten_lesson_takes_a_source_that_is_one_of_its_sentences(project):
    workspace = project()
    text = f"Log in to the staging box with the key {SECRET}."
    add(workspace, text, f"{text} Thanks.")
    [lesson] = workspace.call("memory.consolidate", force=True)["lessons"]
    workspace.memory_forget(lesson["chunk_id"])
    assert SECRET not in journal_text(workspace)


def test_a_correction_outlives_what_it_corrected_and_a_files_versions_do_not(project):
    workspace = project()
    old = workspace.memory_add(f"The key is {SECRET}.")["chunk_id"]
    workspace.memory_supersede(old, "The key is in the vault.")
    workspace.memory_forget(old)
    for ending in ("One.", "Two."):
        (workspace.path / "a.md").write_text(f"{SECRET}. {ending}")
        document = workspace.memory_ingest(["a.md"])["chunk_id"]
    workspace.memory_forget(document)
    assert SECRET not in journal_text(workspace) and texts(workspace) == ["The key is in the vault."]


def test_summaries_lose_the_text_and_the_searches_for_it(project):
    workspace = project("=== a.py\ndef fire(): ...")
    note = workspace.memory_add(f"Sign releases with {SECRET}.", "decision")["chunk_id"]
    workspace.memory_add("Glaze twice.", "decision")
    for query in (SECRET, "glaze"):
        workspace.memory_search(query)
        workspace.call("session.save")
    workspace.call("artifact.find_related", claim=f"Is it {SECRET}?", create_artifact=True)
    assert sum(SECRET in record.text for record in stored(workspace).values()) == 4
    workspace.memory_forget(note)
    assert SECRET not in journal_text(workspace)
    [summary] = texts(workspace, kind="session")
    assert "search glaze" in summary and "Glaze twice." in summary


def test_a_step_loses_what_it_copied_and_keeps_its_replies(project):
    workspace = project()
    task = workspace.call("task.start", goal=f"Rotate {SECRET}")["task_id"]
    run = workspace.call("task.run_start", task_id=task, tool_name="curl", command=f"curl -u {SECRET}")["artifact_id"]
    workspace.call("task.run_finish", task_id=task, status="failed", notes="Timed out")
    finish = workspace.call("task.finish", task_id=task, summary="Done at last")["artifact_id"]
    workspace.call("artifact.verification", reply_to_artifact_id=finish, supports_claim=True, author="bo")
    workspace.call("session.save")
    for id_ in (run, task):
        workspace.memory_forget(id_)
    assert SECRET not in journal_text(workspace) and "timed out" in journal_text(workspace)
    assert workspace.memory_search("done at last")["results"][0]["verified_by"] == ["bo"]


def test_a_merged_trail_goes_with_its_source(project):
    workspace = project()
    first = workspace.call("trail.save", label="one", conclusions=[f"It is {SECRET}"])["trail_id"]
    second = workspace.call("trail.save", label="two", conclusions=["It is slow"])["trail_id"]
    workspace.call("trail.merge", trail_ids=[first, second])
    workspace.memory_forget(first)
    assert SECRET not in journal_text(workspace) and "merged_into" not in stored(workspace)[second].fields


def test_its_vector_goes_and_is_not_made_again(project, monkeypatch):
    monkeypatch.delenv("GRAPHMIND_EMBED")
    workspace = project()
    note, _ = add(workspace, f"The key is {SECRET}.", "Glaze twice.")
    keys, vectors = vector_keys([stored(workspace)[note]]), memory_vectors(workspace._session.index_manager.database)
    workspace.memory_search("key")
    assert count_embedded(vectors, keys) == 1
    workspace.memory_forget(note)
    workspace.memory_search("glaze")
    assert count_embedded(vectors, keys) == 0
