import pytest

from graphmind import NotFoundError, UsageError
from graphmind.state.session_log import SessionLog
from tests.processes import result, run


def summaries(found):
    return [result["summary"] for result in found["results"]]


def test_a_task_from_start_to_resume(call):
    started = call(
        "task.start", goal="Speed up checkout", expected_outputs=["a patch"], project_id="shop", agent_id="ann"
    )
    task = {"task_id": started["task_id"][-8:]}
    assert started["projection_chunk_ids"] == [started["artifact_id"]]
    call(
        "task.progress",
        **task,
        summary="Profiled",
        failed_attempts=["A cache", " "],
        blockers=["No data"],
        next_step="Index it",
    )
    call("task.run_start", **task, tool_name="pytest", command="pytest -q", parameters={"jobs": 2})
    call("task.run_finish", **task, status="Timed out", notes="Hung")
    call(
        "task.add_evidence", **task, evidence_kind="benchmark", metric_name="p95", metric_value=12, supports_claim=False
    )
    [listed] = call("task.list", status="open")["tasks"]
    assert (listed["goal"], listed["next_step"], listed["project_id"]) == ("Speed up checkout", "Index it", "shop")
    assert summaries(call("artifact.find_failures")) == ["Run Timed out: pytest -q (Hung)", "A cache; blocked: No data"]
    [evidence] = call("artifact.find_evidence", project_id="shop")["results"]
    assert (evidence["summary"], evidence["supports_claim"]) == ("Evidence (benchmark, refutes): p95 = 12", False)

    call("task.finish", **task, what_worked=["An index"], what_failed=["Batching", "a cache."], followups=["Tell ops"])
    history = call("task.get", **task)
    kinds = ["task_start", "task_progress", "run_start", "run_finish", "evidence", "task_finish"]
    assert [artifact["artifact_kind"] for artifact in history["artifacts"]] == kinds and history[
        "status"
    ] == "completed"
    assert history["artifacts"][2]["parameters"] == {"jobs": 2} and history["artifacts"][0]["agent_id"] == "ann"
    state = call("task.resume", **task)["resume"]
    assert (state["what_failed"], state["followups"]) == (["Batching", "a cache."], ["Tell ops"])
    assert [(run["tool_name"], run["status"]) for run in state["recent_runs"]] == [("pytest", "Timed out")]
    assert call("task.resume", **task, query="cache", k=1)["resume"]["what_failed"] == ["a cache."]
    assert call("task.list", status="open")["tasks"] == []

    call("task.progress", **task, summary="It is slow again")
    assert call("task.resume")["resume"]["latest_summary"] == "It is slow again"


def test_a_finish_is_not_pinned_on_one_of_several_runs(call):
    task = {"task_id": call("task.start", goal="Compare")["task_id"]}
    for tool in ("ruff", "mypy"):
        call("task.run_start", **task, tool_name=tool, command=f"{tool} .")
    for named in ({}, {"tool_name": "ruff"}, {}):
        call("task.run_finish", **task, status="ok", **named)
    assert [artifact.get("command") for artifact in call("task.get", **task)["artifacts"][3:]] == [
        None,
        "ruff .",
        "mypy .",
    ]


def test_bad_input_is_named_and_stores_nothing(call):
    task, deep = call("task.start", goal="One")["task_id"], []
    note = call("memory.add", text="A note")["chunk_id"]
    for _ in range(40):
        deep = [deep]
    for name, arguments, error, message in [
        ("task.start", {"goal": " \n"}, UsageError, "goal is blank"),
        ("task.start", {"goal": "x", "symbols": ["nowhere"]}, UsageError, "nothing has that name"),
        ("task.start", {"goal": "x", "parent_task_id": "nope"}, NotFoundError, "no task"),
        ("task.progress", {"task_id": note, "summary": "x"}, NotFoundError, "no task"),
        ("task.progress", {"task_id": "", "summary": "x"}, UsageError, "task_id is blank"),
        ("task.progress", {"task_id": task, "summary": "x", "tenant_id": "other"}, NotFoundError, "no task"),
        ("task.run_start", {"task_id": task, "tool_name": "x", "parameters": deep}, UsageError, "nested"),
        ("task.finish", {"task_id": task, "what_worked": ["x" * 2000] * 600}, UsageError, "1,000,000"),
        ("artifact.decision", {"task_id": task}, UsageError, "says nothing"),
        ("artifact.decision", {"summary": "x", "artifact_kind": "review"}, UsageError, "cannot write a review"),
        ("artifact.review", {"reply_to_artifact_id": note}, UsageError, "is a chunk"),
        ("artifact.list_thread", {}, UsageError, "thread_id or an artifact_id"),
    ]:
        with pytest.raises(error, match=message):
            call(name, **arguments)
    assert call("memory.stats")["kinds"] == {"artifact": 1, "chunk": 1}


def test_a_decision_follows_its_function(shop):
    task = shop.call("task.start", goal="Tidy order_total")["task_id"]
    decision = shop.call(
        "artifact.decision", task_id=task, summary="order_total rounds once", why_chosen="The ledger does"
    )
    assert shop.find_definition("order_total")["notes"][0]["text"] == "Decided: order_total rounds once"
    cart = shop.path / "shop/cart.py"
    cart.rename(basket := cart.with_name("basket.py"))
    basket.write_text(basket.read_text().replace(", 2)", ", 3)"))

    got = shop.call("artifact.get", artifact_id=decision["artifact_id"])
    assert [(anchor["file_path"], anchor["state"]) for anchor in got["artifact"]["anchors"]] == [
        ("shop/basket.py", "changed")
    ]
    assert got["verification_hint"] == {"requires_verification": True, "reason": "its code has changed"}
    assert [symbol["symbol"] for symbol in shop.call("task.resume", task_id=task)["resume"]["changed_code"]] == [
        "order_total"
    ]
    assert [result["chunk_id"] for result in shop.call("memory.stale")["results"]] == [decision["artifact_id"]]
    shop.call("memory.reaffirm", chunk_id=decision["artifact_id"])
    assert shop.call("memory.stale")["results"] == []

    revision = shop.call(
        "artifact.revision", reply_to_artifact_id=decision["artifact_id"], summary="Round to three places"
    )
    assert [anchor["symbol"] for anchor in revision["anchors"]] == ["order_total"]
    assert summaries(shop.call("artifact.find_decisions")) == ["Round to three places"]
    thread = shop.call("artifact.list_thread", artifact_id=revision["artifact_id"])["artifacts"]
    assert [step.get("superseded_by") for step in thread] == [None, revision["artifact_id"], None]
    with pytest.raises(UsageError, match=revision["artifact_id"]):
        shop.call("artifact.revision", reply_to_artifact_id=decision["artifact_id"], summary="Or four")


def test_a_deleted_step_keeps_its_place_and_says_nothing(call):
    task = call("task.start", goal="Rotate keys")["task_id"]
    step = call("task.progress", task_id=task, summary="Tried hunter2", failed_attempts=["hunter2"])["artifact_id"]
    call("memory.delete", chunk_id=step)
    assert [artifact.get("deleted") for artifact in call("task.get", task_id=task)["artifacts"]] == [None, True]
    for name in ("task.get", "task.resume"):
        assert "hunter2" not in str(call(name, task_id=task))
    assert (
        call("artifact.get", artifact_id=step)["artifact"] is None
        and not call("artifact.search", query="hunter2")["total"]
    )
    assert call("memory.prune", status=["final", "deleted"], confirm=True)["removed"] == 1


def test_search_filters_and_shapes(project):
    workspace = project()
    call = workspace.call
    SessionLog(str(workspace.path)).set_current("monday")
    data = [{"name": "orders", "version": "1"}, {"name": "users", "version": "2"}]
    first = call("task.start", goal="Load the orders", dataset_refs=data, agent_id="Ann")["task_id"]
    call("artifact.create", artifact_kind="task_start", task_id="T-7", goal="Load the users", session_id="tuesday")
    call("task.progress", task_id="T-7", summary="Half way", failed_attempts=["A bulk insert"])

    def found(**filters):
        return [result["task_id"] for result in call("task.search", filters=filters)["results"]]

    assert (
        found(dataset_name="orders", dataset_version="1")
        == found(agent_id="ann")
        == found(task_id=first[-8:])
        == [first]
    )
    assert found(dataset_name="orders", dataset_version="2") == []
    assert found(session_id="monday", artifact_kind="task-start") == [first] and found(session_id="tuesday") == ["T-7"]
    lean = call("artifact.search", query="orders", compact=True, include_artifact=False, include_matched_text=False)
    assert lean["budget_info"]["omitted_fields"] == ["artifact", "matched_text"]
    assert not lean["results"][0].keys() & {"artifact", "matched_text"}
    [hit] = call("memory.search", query="what went wrong", mode="find_failures", include_artifact=True)["results"]
    assert (hit["trust_tier"], hit["artifact"]["failed_attempts"]) == ("canonical_record", ["A bulk insert"])
    assert hit["grounding_refs"][0]["task_id"] == "T-7"


def test_highlights_rank_what_several_tasks_found(call):
    for worked in (["Pin the seed", "Retry"], ["pin the  seed."]):
        task = call("task.start", goal="Fix a flaky test")["task_id"]
        call("task.finish", task_id=task, what_worked=worked, what_failed=["Sleeping", f"Only {task}"])
    found = [
        (result["category"], result["support_count"], result["score"])
        for result in call("artifact.find_highlights")["results"]
    ]
    assert found == [("tactic", 2, 6.7), ("warning", 2, 6.1), ("tactic", 1, 5.5)]


def test_routine_progress_expires_and_nothing_is_refused(call):
    routine = call("memory.add", text="Still reading files", tags=["kind:progress"])
    made = call("memory.get", chunk_id=routine["chunk_id"])["chunk"]["timestamp_created"]
    assert (routine["admission_decision"], routine["expires_at_ms"] - made) == ("ephemeral", 14 * 86_400_000)
    for text, tags in [
        ("Found the root cause", ["kind:progress"]),
        ("Read on", ["kind:progress", "priority:9"]),
        ("Hi", []),
    ]:
        kept = call("memory.add", text=text, tags=tags)
        assert kept["admission_decision"] == "durable" and "expires_at_ms" not in kept


def test_the_commands(project):
    root = project().path
    claim = result(root, "task", "start", "Ship it", "--agent-id", "ann")["artifact_id"][-8:]
    verified = run(root, "artifact", "verification", claim, "Seen live", "--supports", "--agent-id", "bo")
    assert "the claim is verified" in verified.stdout
    assert run(root, "task", "resume", "0123abcd").returncode == 4
