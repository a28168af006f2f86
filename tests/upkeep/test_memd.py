"""Every operation in memd's manual, with memd's arguments, result fields and effect."""

from types import SimpleNamespace

import pytest

from graphmind import Workspace
from graphmind.memory.formats import validate as soundness
from tests.projects import write_project
from tests.upkeep.helpers import add, stored

LATER = 4 * 10**12
SOURCE = {"uri": "u", "repo": "r", "commit": "c", "path": "shop.py", "tool_name": "t", "tool_call_id": "1"}
TRUST = "trust_tier verification_hint"
STORED = "task_id artifact_id projection_chunk_ids"
HIDDEN = {"include_superseded": True, "include_expired": True, "include_history": True}
BUDGET = {"compact": True, "token_budget": 1500, "include_artifact": True}
STEP = {
    "project_id": "own",
    "agent_id": "ann",
    "session_id": "s1",
    "provenance": {**SOURCE, "tool_version": "1"},
    "dataset_refs": [{"name": "orders", "version": "2", "description": "d"}],
    "entity_refs": [{"name": "cart", "entity_type": "module", "role": "subject"}],
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The reads look at the project `shop`. The writes go to other projects, so the rows need no order."""
    root = tmp_path_factory.mktemp("memd")
    write_project(
        root,
        "=== shop.py\ndef total(): ...\n=== till.py\nimport shop as s\ndef pay():\n    s.total()\ndef run(): pay()",
    )
    with Workspace(root) as workspace:

        def call(name, /, **arguments):
            return workspace.call(name, **{"tenant_id": "acme", **arguments})

        def step(name, **arguments):
            return call(name, **{**STEP, "project_id": "shop", **arguments})["artifact_id"]

        def note(text, project="own", **values):
            return add(workspace, {"text": text, **values}, tenant_id="acme", project_id=project)[0]

        world = SimpleNamespace(root=root, workspace=workspace, call=call, note=note)
        world.whole = lambda id_: call("memory.get", chunk_id=id_, **HIDDEN)["chunk"]
        world.artifact = lambda id_: call("artifact.get", artifact_id=id_)["artifact"]
        world.new_task = lambda: step("task.start", goal="Something else", project_id="own")
        tags = ["ctx:doc", "ctx:subsystem:billing", "ctx:file:till.py", "ctx:trigger:*.py", "ctx:agent:clerk"]
        world.hot = note("Refunds go through the till.", "shop", type="doc", tags=[*tags, "ctx:tier:hot"])
        world.cents = note(
            "Prices are in cents.", "shop", type="decision", episode_id="e", tags=["event:1"], source=SOURCE
        )
        world.sibling = note("Agreed with finance.", "shop", tags=["event:1"])
        world.task = step("task.start", goal="Round totals once")
        world.blocked = step("task.progress", task_id=world.task, summary="Tried floats", blockers=["ledger drifts"])
        step("task.run_start", task_id=world.task, tool_name="pytest")
        step("task.run_finish", task_id=world.task, status="completed")
        world.evidence = step(
            "task.add_evidence", task_id=world.task, evidence_kind="test", summary="Totals match", supports_claim=True
        )
        world.decision = step(
            "artifact.decision", task_id=world.task, summary="Use decimal rounding", why_chosen="exact"
        )
        yield world


def new_note(world):
    return world.note("Short-lived.")


def new_task(world):
    return world.new_task()


def ids(rows, name="chunk_id"):
    return [row[name] for row in rows]


def kept(world, result, given):
    """An artifact holds all that it was given."""
    artifact = world.artifact(result["artifact_id"])
    return {name: artifact.get(name) for name in given} == given


def step(name, **arguments):
    return name, {**STEP, **arguments}, STORED, kept


def reply(name, effect, **arguments):
    given = {**STEP, "agent_id": "bob", "reply_to_artifact_id": new_task, "summary": "Looked", **arguments}
    return name, given, STORED, lambda w, r, a: kept(w, r, a) and effect(w.artifact(a["reply_to_artifact_id"]), r)


def library(name, record, fields=""):
    paths = " ".join(
        f"results.{field_name}" for field_name in f"task_id project_id summary promotion_state {fields}".split()
    )
    return (
        name,
        {"project_id": "shop", "query": "rounding totals ledger", "k": 5},
        f"artifact {TRUST} results.timestamp_created {paths}",
        lambda w, r, a: getattr(w, record) in ids(r["results"], "artifact_id"),
    )


def searching(name, text):
    filters = {"project_id": "shop", "artifact_kind": "decision", "agent_id": "ann", "session_id": "s1"}
    filters |= {"dataset_name": "orders", "dataset_version": "2", "entity_name": "cart", "entity_type": "module"}
    return (
        name,
        {"query": "rounding", "k": 3, "mode": "generic", "include_matched_text": True, "filters": filters, **BUDGET},
        f"budget_info results.artifact_kind results.score results.artifact results.{text} results.trust_tier",
        lambda w, r, a: ids(r["results"], "artifact_id") == [w.decision],
    )


def finding(claim):
    return lambda w, r, a: ids(r["supporting_artifacts"], "artifact_id") == [getattr(w, claim)]


_RELATED = {
    "claim": "Use decimal rounding",
    "project_id": "shop",
    "task_id": lambda w: w.task,
    "thread_id": lambda w: w.task,
    "candidate_artifact_ids": lambda w: [w.decision],
    "k": 8,
    "include_digests": True,
    "create_artifact": False,
    "record_task_id": lambda w: w.task,
    "agent_id": "bob",
}
_GROUNDED = "claim grounding_status confidence supporting_artifacts conflicting_artifacts consulted_digests notes"
_PLACE = "file_path name kind line_start line_end col_start col_end language"

# An operation, its arguments (a function gets the world), the fields of its result, and what must then be true.
OPERATIONS = [
    (
        "memory.add",
        {
            "text": "Ship on Tuesdays.",
            "type": "plan",
            "project_id": "own",
            "episode_id": "e2",
            "source": SOURCE,
            "tags": ["t"],
            "expires_at_ms": LATER,
            "review_after_ms": LATER,
            "mode": "conversation",
            "supersede_near_duplicates": {"mode": "fuzzy", "threshold": 0.92, "scope": "project"},
        },
        "chunk_id dedupe_decision admission_decision lifecycle_tier expires_at_ms",
        lambda w, r, a: all(
            w.whole(r["chunk_id"])[field_name] == a[field_name]
            for field_name in ("text", "source", "tags", "episode_id", "review_after_ms")
        ),
    ),
    (
        "memory.add_batch",
        {"chunks": [{"text": "Twice.", "type": "doc", "project_id": "own"}] * 2, "supersede_near_duplicates": True},
        "chunk_ids superseded_ids",
        lambda w, r, a: [w.whole(chunk_id)["status"] for chunk_id in r["chunk_ids"]] == ["superseded", "final"],
    ),
    (
        "memory.search",
        {
            "query": "prices",
            "project_id": "shop",
            "k": 3,
            "filters": {"types": ["decision"], "episode_id": "e", "time_range": {"from": "2020-01-01T00:00:00Z"}},
            "mode": "find_decisions",
            "expand_event_siblings": True,
            "include_text": True,
            **HIDDEN,
            **BUDGET,
        },
        "results.tenant_id results.project_id results.text results.score results.chunk_type results.promotion_state "
        "results.source results.timestamp_created results.tags results.episode_id results.trust_tier "
        "results.verification_hint budget_info.estimated_output_tokens budget_info.truncated "
        "budget_info.omitted_fields "
        "budget_info.requested_budget budget_info.dropped_result_count budget_info.duplicate_drop_count",
        lambda w, r, a: ids(r["results"]) == [w.cents] and ids(r["results"][0]["expanded_siblings"]) == [w.sibling],
    ),
    (
        "memory.get",
        {"chunk_id": lambda w: w.cents, **HIDDEN},
        "found status lifecycle",
        lambda w, r, a: r["chunk"]["text"] == "Prices are in cents.",
    ),
    (
        "memory.get",
        {"chunk_id": lambda w: w.note("Lapsed.", expires_at_ms=LATER, tier="history")},
        "found hidden status tier hidden_reason",
        lambda w, r, a: "chunk" not in r,
    ),
    (
        "memory.delete",
        {"chunk_id": new_note},
        "deleted",
        lambda w, r, a: not w.call("memory.get", **a)["found"],
    ),
    (
        "memory.supersede",
        {
            "old_chunk_id": new_note,
            "new_text": "New.",
            "type": "doc",
            "project_id": "own",
            "source": SOURCE,
            "tags": [],
        },
        "new_chunk_id old_chunk_id",
        lambda w, r, a: w.whole(a["old_chunk_id"])["superseded_by"] == r["new_chunk_id"],
    ),
    (
        "memory.set_expiry",
        {"chunk_id": new_note, "expires_at_ms": 1, "review_after_ms": None},
        "chunk_id updated",
        lambda w, r, a: w.whole(a["chunk_id"])["status"] == "expired",
    ),
    (
        "memory.stats",
        {"project_id": "shop"},
        "deleted_chunks chunk_types_active chunk_types_deleted chunk_types_all",
        lambda w, r, a: r["total_chunks"] == r["active_chunks"] >= 3 and r["chunk_types"]["doc"] == 1,
    ),
    (
        "memory.health",
        {"project_id": "none", "include_examples": True, "duplicate_limit": 10, "include_recent": True},
        "scope counts chunk_types duplicates index_coverage payload latency",
        lambda w, r, a: "empty" in r["warnings"][0],
    ),
    (
        "memory.metrics",
        {"include_recent": True, "include_tiered": True},
        "tiers",
        lambda w, r, a: r["actions"]["add"] >= 3,
    ),
    (
        "memory.compact",
        {"force": True, "project_id": "shop", "digest_modes": ["find_failures"], "force_digest_rebuild": True},
        "journal.after_bytes",
        lambda w, r, a: "ledger drifts" in str(w.artifact(*ids(r["digest_artifacts"], "artifact_id"))),
    ),
    (
        "memory.dream",
        {
            "project_id": lambda w: w.note("Again.", "dream") and w.note("again", "dream") and "dream",
            "dry_run": False,
            "retention_profile": "aggressive",
            "duplicate_strategy": "exact_safe",
            "older_than_days": 30,
            "history_after_days": 90,
            "purge_after_days": 400,
            "max_actions": 10,
            "digest_modes": ["brief_project"],
            "physical": {"run_store_compaction": False, "prune_sparse_index": True, "vacuum_metadata": False},
        },
        "status scope policy before planned_actions after summary_artifacts physical reclaimed warnings verification "
        "applied_actions.kind applied_actions.status applied_actions.survivor_chunk_id applied_actions.reason "
        "applied_actions.estimated_payload_bytes",
        lambda w, r, a: w.whole(*ids(r["applied_actions"]))["status"] == "superseded",
    ),
    step(
        "task.start",
        goal="g",
        motivation="m",
        hypothesis="h",
        scientific_question="q",
        expected_outputs=["o"],
        parent_task_id=new_task,
    ),
    step("task.progress", task_id=new_task, summary="s", blockers=["b"], failed_attempts=["f"], next_step="n"),
    step(
        "task.run_start",
        task_id=new_task,
        tool_name="t",
        tool_version="1",
        command="c",
        why_chosen="w",
        parameters={"p": 1},
        inputs=["i"],
        summary="s",
    ),
    step(
        "task.run_finish",
        task_id=new_task,
        status="failed",
        tool_name="t",
        tool_version="1",
        command="c",
        outputs=["o"],
        metrics={"m": 1},
        notes="n",
        validation=["v"],
    ),
    step(
        "task.add_evidence",
        task_id=new_task,
        evidence_kind="test",
        summary="s",
        supports_claim=False,
        metric_name="m",
        metric_value=0.5,
        metrics={"m": 1},
    ),
    step(
        "task.finish",
        task_id=new_task,
        status="completed",
        what_worked=["w"],
        what_failed=["f"],
        validation=["v"],
        uncertainty=["u"],
        followups=["f"],
        confidence=0.5,
    ),
    step(
        "artifact.create",
        artifact_kind="review",
        summary="s",
        artifact_role="critique",
        thread_id="th",
        reply_to_artifact_id=new_task,
        relation_kind="reviews",
        challenge_id="c",
        method_summary="m",
        related_artifact_ids=lambda w: [w.decision],
        contributors=[{"contributor_id": "x"}],
        requested_action="look",
        verification_status="verified",
        approval_state="approved",
        policy_tags=["p"],
    ),
    reply("artifact.review", lambda parent, r: r["artifact_kind"] == "review", requested_action="check"),
    reply("artifact.revision", lambda parent, r: parent["superseded_by"] == r["artifact_id"]),
    reply("artifact.decision", lambda parent, r: r["artifact_kind"] == "decision", why_chosen="cheaper"),
    reply("artifact.verification", lambda parent, r: parent["trust_tier"] == "verified_record", supports_claim=True),
    (
        "task.get",
        {"task_id": lambda w: w.task},
        "task_id",
        lambda w, r, a: ids(r["artifacts"], "artifact_id")[:2] == [w.task, w.blocked],
    ),
    (
        "task.resume",
        {"task_id": lambda w: w.task, "query": "ledger", "k": 5},
        f"artifact {TRUST} resume.task resume.latest_summary resume.what_worked resume.what_failed resume.validation "
        "resume.followups resume.source_artifact_ids resume.promotion_state",
        lambda w, r, a: r["resume"]["blockers"] == ["ledger drifts"] and r["resume"]["recent_runs"],
    ),
    searching("task.search", "text"),
    searching("artifact.search", "matched_text"),
    (
        "artifact.get",
        {"artifact_id": lambda w: w.decision},
        "artifact",
        lambda w, r, a: r["artifact"]["why_chosen"] == "exact",
    ),
    (
        "artifact.list_thread",
        {"artifact_id": lambda w: w.evidence},
        "thread_id",
        lambda w, r, a: w.decision in ids(r["artifacts"], "artifact_id"),
    ),
    ("artifact.find_related", _RELATED, _GROUNDED, finding("decision")),
    ("artifact.verify", _RELATED, _GROUNDED, finding("decision")),
    library("artifact.find_failures", "blocked"),
    library("artifact.find_decisions", "decision", "explicit"),
    library("artifact.find_evidence", "evidence", "supports_claim"),
    library("artifact.find_highlights", "decision", "category rationale confidence score support_count"),
    (
        "code.find_definition",
        {"name": "total", "project_id": "shop"},
        " ".join(f"definitions.{field_name}" for field_name in f"{_PLACE} signature".split()),
        lambda w, r, a: ids(r["definitions"], "file_path") == ["shop.py"],
    ),
    (
        "code.find_references",
        {"name": "total", "project_id": "shop"},
        "references.line references.col references.kind",
        lambda w, r, a: ids(r["references"], "file_path") == ["till.py"],
    ),
    (
        "code.find_callers",
        {"name": "total", "depth": 2, "project_id": "shop"},
        "callers.caller_file callers.call_line callers.call_col callers.caller_kind callers.depth",
        lambda w, r, a: ids(r["callers"], "caller_name") == ["pay", "run"],
    ),
    (
        "code.find_imports",
        {"module": "shop", "project_id": "shop"},
        "imports.import_line",
        lambda w, r, a: (
            [(importer["importing_file"], importer["alias"]) for importer in r["imports"]] == [("till.py", "s")]
        ),
    ),
    (
        "context.brief_project",
        {"project_id": "shop", "query": "totals", "k": 5, "include_related_projects": True},
        f"artifact {TRUST} brief.overview brief.recent_completed_tasks brief.recent_failures brief.recent_decisions "
        "brief.evidence_highlights brief.related_projects brief.source_task_ids brief.source_artifact_ids "
        "brief.updated_at_ms",
        lambda w, r, a: ids(r["brief"]["active_tasks"], "task_id") == [w.task],
    ),
    (
        "context.find_relevant_context",
        {"task": "prices", "k": 5, "subsystem_keys": ["billing"], "include_hot": True},
        "hot_included",
        lambda w, r, a: ids(r["results"]) == [w.hot],
    ),
    ("context.get_hot_context", {"k": 5}, "", lambda w, r, a: ids(r["results"]) == [w.hot]),
    (
        "context.list_subsystems",
        {"prefix": "bill", "limit": 50},
        "subsystems.chunk_count subsystems.file_count",
        lambda w, r, a: ids(r["subsystems"], "key") == ["billing"],
    ),
    (
        "context.get_files_for_subsystem",
        {"subsystem_key": "billing", "limit": 50},
        "subsystem_key",
        lambda w, r, a: r["files"] == ["till.py"],
    ),
    (
        "context.suggest_agent",
        {"task": "refunds in billing", "changed_files": ["till.py"], "k": 3},
        "considered_agents recommendations.score recommendations.reasons",
        lambda w, r, a: (
            [
                (recommendation["agent_name"], recommendation["matched_triggers"])
                for recommendation in r["recommendations"]
            ]
            == [("clerk", ["*.py"])]
        ),
    ),
]


def lacking(result, paths):
    def has(value, name, *rest):
        value = value[0] if isinstance(value, list) and value else value
        return name in value and (not rest or has(value[name], *rest))

    return [path for path in paths.split() if not has(result, *path.split("."))]


@pytest.mark.parametrize(
    ("name", "arguments", "fields", "holds"), OPERATIONS, ids=[operation[0] for operation in OPERATIONS]
)
def test_an_operation(world, name, arguments, fields, holds):
    given = {key: value(world) if callable(value) else value for key, value in arguments.items()}
    result = world.call(name, **given)
    assert not lacking(result, fields)
    assert holds(world, result, given), result
    # Whatever it stored, an import must take.
    for record in stored(world.workspace).values():
        if record.type != "digest":
            soundness.validate_record(record)
