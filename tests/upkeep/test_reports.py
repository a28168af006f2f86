"""audit, cleanup-plan, maintenance and eval-counterfactual."""

import json
import os
import shlex

import numpy as np
import pytest

from graphmind import UsageError
from graphmind.frontends import cli
from graphmind.frontends.invocation import Invocation
from graphmind.index.context import Caller
from tests.upkeep.helpers import SERVER, add, answer, days_ago, stored, texts

ODD = "-o'dd $(name)/.."


@pytest.fixture
def cluttered(project):
    workspace = project()
    digest = {"text": "Failure library for shop", "tags": ["task:status:generated", "task:role:failure_library"]}
    with days_ago(200):
        add(workspace, "Forgotten.", tenant_id="idle")
    with days_ago(40):
        add(workspace, *({"text": f"Brief {at}", "ttl": "1h"} for at in range(5)), tenant_id=ODD)
        routine, _ = add(
            workspace,
            *({"text": note_text, "tags": ["kind:progress", note_text]} for note_text in ("halfway", "priority:8")),
        )
        workspace.call("memory.set_expiry", chunk_id=routine, expires_at_ms=None)
    add(workspace, "Use UTC.", "use utc", digest, digest, project_id="web-shop")
    add(workspace, "Prices are in cents.", project_id="Web_Shop")
    add(workspace, "Trying it out.", project_id="tmp-1")
    return workspace


def test_audit_counts_by_tenant_and_project(cluttered):
    result = cluttered.call("memory.audit", output="reports/audit.json", format="json")
    assert json.loads((cluttered.path / "reports/audit.json").read_text())["tenants"] == result["tenants"]
    odd, default, idle = result["tenants"]
    assert (odd["hidden_chunks"], odd["statuses"], idle["age_buckets"]["older_30d"]) == (5, {"expired": 5}, 1)
    expected = {
        "active_chunks": 8,
        "unscoped_chunks": 2,
        "duplicate_chunks": 2,
        "generated_digest_chunks": 2,
        "generated_wrapper_chunks": 2,
        "routine_progress_chunks": 1,
        "unbounded_progress_older_30d": 1,
        "project_alias_groups": [{"normalized": "webshop", "variants": ["Web_Shop", "web-shop"]}],
    }
    assert {name: default[name] for name in expected} == expected and result["totals"]["active_chunks"] == 9
    assert result["storage"]["memory_bytes"] == (cluttered.path / ".graphmind/memory.duckdb").stat().st_size
    assert cluttered.call("memory.audit", project_id="web-shop")["totals"]["active_chunks"] == 4
    assert len(answer(cluttered, "memory.audit", tenant_id="default", format="json", max_tokens=450)) <= 1800
    for name in ("memory.audit", "memory.cleanup_plan"):
        assert "idle" in answer(cluttered, name, all=True) and "idle" not in answer(cluttered, name, SERVER)
        with pytest.raises(UsageError, match="cannot write a report"):
            answer(cluttered, name, SERVER, output="a.py")


def test_the_commands_of_a_plan_run(cluttered):
    def run(command):
        program, _, root, *words = shlex.split(command)
        assert (program, root) == ("graphmind", str(cluttered.path))
        assert cli.execute(words, Invocation(Caller(), lambda text: None, False, session=cluttered._session)) == 0

    before = stored(cluttered)
    plan = cluttered.call("memory.cleanup_plan", candidate_limit=2, all=True)
    assert plan["approval_summary"] == {
        "review_hidden_purge": 3,
        "review_duplicates": 1,
        "review_legacy_progress_retention": 1,
        "review_generated_noise": 1,
        "review_missing_scope": 1,
        "review_project_aliases": 1,
        "review_project_archive": 1,
        "review_tenant_archive": 1,
    }
    for item in plan["approval_items"]:
        run(item["command_preview"])
    assert stored(cluttered) == before
    for item in plan["approval_items"]:
        for step in ("destructive_command_preview", "verification_command_preview"):
            if step in item:
                run(item[step])
    for check in plan["post_cleanup_verification"]:
        run(check["command"])
    assert not [record for record in stored(cluttered).values() if record.tenant == ODD] and "use utc" not in texts(
        cluttered
    )
    assert len(list((cluttered.path / ".graphmind/archives").glob("*.json*"))) == 5
    assert {"review_hidden_purge", "review_duplicates"}.isdisjoint(
        cluttered.call("memory.cleanup_plan")["approval_summary"]
    )


def test_a_dream_retires_only_repeats_that_add_nothing(cluttered):
    add(cluttered, {"text": "Prices are in cents.", "tags": ["money"]}, "Prices are in cents.", project_id="q")
    before = stored(cluttered)
    counts = [
        cluttered.call("memory.dream", **arguments)["action_count"]
        for arguments in ({}, {"duplicate_strategy": "none"}, {"duplicate_strategy": "exact_safe"}, {"max_actions": 0})
    ]
    assert counts == [1, 0, 2, 0] and stored(cluttered) == before
    result = cluttered.call("memory.dream", dry_run=False, duplicate_strategy="exact_safe")
    assert (result["before"]["duplicate_chunks"], result["after"]["duplicate_chunks"]) == (3, 1)
    for action in result["applied_actions"]:
        assert stored(cluttered)[action["chunk_id"]].fields["superseded_by"] == action["survivor_chunk_id"]
    report = cluttered.call("artifact.get", artifact_id=result["summary_artifacts"][0]["artifact_id"])["artifact"]
    assert (report["artifact_role"], len(report["notes"])) == ("dream_report", 2)
    assert not cluttered.call("memory.dream", dry_run=False)["summary_artifacts"]


def test_a_session_starts_with_lessons_once_they_are_due(project):
    workspace = project()
    page, decision = workspace.path / "memory.md", {"text": "Keep prices in cents.", "type": "decision"}
    add(workspace, *[decision] * 9)
    assert workspace.call("memory.session_start")["consolidation"]["skipped"] == "below_threshold"
    add(workspace, decision, author="bo")
    [lesson] = workspace.call("memory.session_start")["consolidation"]["lessons"]
    assert lesson["chunk_id"][-8:] in page.read_text()
    page.write_text("Mine.")
    assert "memory.md" in workspace.call("memory.session_start")["warnings"][0] and page.read_text() == "Mine."


def test_an_empty_workspace_needs_no_upkeep(project):
    workspace = project()
    for name in ("audit", "cleanup_plan", "purge", "maintenance", "consolidate", "dream", "compact"):
        assert answer(workspace, f"memory.{name}").strip()
    assert not (workspace.path / ".graphmind/memory.duckdb").exists()


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and path.parent.name != "sessions")


def test_maintenance_frees_what_it_reports_and_keeps_what_is_used(project, tmp_path):
    workspace, own = project(), tmp_path / "project/.graphmind"
    _, gone = add(workspace, "The ferry sails at dawn.", "Onions want butter.")
    add(workspace, "Another tenant's note.", tenant_id="t")
    for tenant in ("default", "t"):
        assert "warning" not in workspace.call("memory.search", query="boat", tenant_id=tenant)
    workspace.call("memory.delete", chunk_id=gone)
    workspace.call("memory.prune", status=["deleted"])
    # What comes after the purged records keeps DuckDB from just cutting the file short.
    chunks = [{"text": os.urandom(500).hex(), "expires_at_ms": 1 if at < 2100 else None} for at in range(4200)]
    add(workspace, *chunks, tenant_id="large")
    workspace.call("memory.purge", apply=True, archive=tmp_path / "archive.json", tenant_id="large", limit=5000)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/precious").write_text("kept")
    (own / "tmp/link").symlink_to(tmp_path / "outside")
    for name in ("update-facts", "pack-old", "pack-in-use"):
        (own / "tmp" / name).write_bytes(bytes(1000))
    for path in (own / "tmp/pack-old", own / "tmp/link", tmp_path / "outside/precious"):
        os.utime(path, (0, 0), follow_symlinks=False)
    records, before, link = stored(workspace), size(own), (own / "tmp/link").lstat().st_size

    planned = workspace.call("memory.maintenance", dry_run=True)
    assert (planned["vectors"]["count"], planned["leftovers"]["count"], size(own)) == (1, 3, before)
    result = workspace.call("memory.maintenance")
    assert result["freed_bytes"] - link == before - size(own) > 1_500_000
    assert os.listdir(own / "tmp") == ["pack-in-use"] and (tmp_path / "outside/precious").exists()
    assert sum(len(np.load(path)["keys"]) for path in own.glob("memory-vectors/*.npz")) == 2
    assert stored(workspace) == records
    assert workspace.call("memory.search", query="boat")["results"][0]["text"] == "The ferry sails at dawn."


def test_aggressive_maintenance_drops_earlier_versions_and_keeps_the_log(project):
    workspace = project("=== a.py\ndef fire(): 'Lights the stove.'\n=== b.py\ndef douse(): 'Puts the fire out.'")
    workspace.call("seek", pattern="heat the kitchen", mode="semantic")
    (workspace.path / "b.py").unlink()
    [id_] = add(workspace, os.urandom(200_000).hex())
    for days in range(1, 5):
        workspace.call("memory.set_expiry", chunk_id=id_, ttl=f"{days}d")
    records = stored(workspace)
    result = workspace.call("memory.maintenance", aggressive=True)
    assert result["freed_bytes"] > 1_000_000 and result["snapshot"] and result["vectors"]["count"]
    assert stored(workspace) == records and workspace.call("memory.log")["total"] == 5
    assert list(workspace.path.glob(".graphmind/vectors-*.npz")), "those of a.py"


def test_the_evaluation_shows_where_lessons_count(project):
    workspace = project()
    add(workspace, "Deploys freeze on Fridays.", "deploys freeze on Fridays", "Deploys need a tag.", "Butter melts.")
    [lesson] = workspace.call("memory.consolidate", force=True)["lessons"]
    path = workspace.path / "q.jsonl"
    rows = '# ours\r\n{"query": "do deploys freeze on Fridays", "label": "a|b"}\r\n\r\n{"query": "butter", "x": 1}\r\n'
    path.write_bytes(rows.encode("utf-8-sig"))
    result = workspace.call("memory.eval_counterfactual", queries="q.jsonl", k=2, output="report.md")
    first, second = result["results"]
    assert first["full"] == [lesson["chunk_id"], *first["filtered"]] and second["full"] == second["filtered"]
    assert (result["mean_overlap_loss_at_k"], result["mean_rank_shift"]) == (0.5, 0.5)
    assert "| a\\|b: do deploys freeze on Fridays | 1/2 | 1 |" in (workspace.path / "report.md").read_text()
    for text, cause in [('{"query": "a"}\n{"q": 1}', "q.jsonl:2"), ("\n", "0 queries")]:
        path.write_text(text)
        with pytest.raises(UsageError, match=cause):
            workspace.call("memory.eval_counterfactual", queries="q.jsonl")
