"""A write that is sent again, as after a lost reply, is stored once."""

import pytest

from tests.processes import result
from tests.upkeep.helpers import days_ago, stored

CODE = "=== a.py\ndef fire(): return 1\ndef douse(): return 2"


def ids_in(reply):
    return {name: value for name, value in reply.items() if name.endswith(("_id", "_ids"))}


def test_every_write_answers_a_retry_with_the_first_ids(project):
    workspace = project(CODE)

    def twice(name, /, **arguments):
        first = workspace.call(name, **arguments)
        records = stored(workspace).keys()
        assert ids_in(workspace.call(name, **arguments)) == ids_in(first), name
        assert stored(workspace).keys() == records, name
        return first

    task = twice("task.start", goal="Cool the kiln")["task_id"]
    note = twice("memory.add", text="Once.", tags=["a"], symbols=["fire"], ttl="1d")["chunk_id"]
    batch = twice("memory.add_batch", chunks=[{"text": "Same."}, {"text": "Same."}, {"text": "Other."}])["chunk_ids"]
    assert len(set(batch)) == 3
    twice("memory.link", from_=note, to=batch[0])
    twice("memory.supersede", old_chunk_id=note, new_text="Twice.")
    twice("memory.propose", text="Kilns are hot.")
    assert not twice("memory.propose", text="Kilns are hot.", force=True)["duplicate"]
    twice("memory.ingest", text="A document.", tags=["a"], symbols=["fire"])
    twice("task.progress", task_id=task[-8:], summary="Opened `fire`")
    twice("task.run_start", task_id=task, tool_name="pytest", parameters={"n": 1})
    twice("task.run_finish", task_id=task, status="failed")
    twice("task.add_evidence", task_id=task, evidence_kind="log", summary="It cracked")
    decision = twice("artifact.decision", summary="Cool slowly")["artifact_id"]
    for kind in ("review", "verification", "revision"):
        twice(f"artifact.{kind}", reply_to_artifact_id=decision, summary="Very slowly", author="bo")
    twice("artifact.create", artifact_kind="evidence", task_id="coined", summary="Seen")
    twice("artifact.find_related", claim="It cracked", create_artifact=True)
    twice("task.finish", task_id=task)
    workspace.find_definition("douse")
    for label in ("heat", "cold"):
        twice("trail.save", label=label, conclusions=["`fire` is " + label])
    twice("trail.merge", trail_ids=["heat", "cold"])
    twice("palace.stash", name="s", pattern="def")
    twice("session.save")
    assert result(workspace.path, "memory", "add", "Other.")["chunk_id"] == batch[2]


@pytest.mark.parametrize(
    "change",
    [
        {"tags": ["b"]},
        {"symbols": ["douse"]},
        {"type": "decision"},
        {"ttl": "1d"},
        {"project_id": "p"},
        {"episode_id": "e"},
        {"author": "bo"},
    ],
)
def test_a_repeat_with_anything_else_is_stored(project, change):
    workspace = project(CODE)
    assert workspace.memory_add("Hot.")["chunk_id"] != workspace.call("memory.add", text="Hot.", **change)["chunk_id"]


def test_a_repeat_is_stored_later_or_once_the_first_no_longer_holds(project):
    workspace = project(CODE)
    with days_ago(1):
        ids = [workspace.memory_add("Hot.", symbols=["fire"])["chunk_id"]]
    ids.append(workspace.memory_add("Hot.", symbols=["fire"])["chunk_id"])
    workspace.memory_delete(ids[-1])
    ids.append(workspace.memory_add("Hot.", symbols=["fire"])["chunk_id"])
    (workspace.path / "a.py").write_text("def fire(): return 3\n")
    ids.append(workspace.memory_add("Hot.", symbols=["fire"])["chunk_id"])
    assert len(set(ids)) == 4


def test_a_step_that_is_repeated_after_the_task_moved_on_is_stored(project):
    workspace = project()
    task = workspace.call("task.start", goal="Cool the kiln")["task_id"]
    for _ in range(2):
        workspace.call("task.progress", task_id=task, summary="Trying")
        workspace.call("task.run_start", task_id=task, tool_name="pytest")
        workspace.call("task.run_finish", task_id=task, status="failed")
        workspace.call("task.finish", task_id=task)
    assert len(stored(workspace)) == 9
    assert workspace.call("task.start", goal="Cool the kiln")["task_id"] != task
