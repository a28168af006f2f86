import pytest

from graphmind import UsageError

CANONICAL, VERIFIED = "canonical_record", "verified_record"


def tier(call, id_):
    return call("artifact.get", artifact_id=id_)["trust_tier"]


def claim(call, summary="Sessions are cached for 30 minutes", **arguments):
    return call("artifact.decision", summary=summary, **{"agent_id": "ann", **arguments})["artifact_id"]


def verify(call, id_, kind="verification", **arguments):
    arguments = {"supports_claim": True, "agent_id": "bo", **arguments}
    return call(f"artifact.{kind}", reply_to_artifact_id=id_, summary="Checked", **arguments)


def test_only_a_supporting_verification_by_another_agent_counts(call):
    id_ = claim(call, verification_status="verified", approval_state="approved", tags=[VERIFIED])
    for agent in ("ann", "ANN", " ann\t", "\uff41nn", "a\u200bnn", "", "  ", "\u200b", None):
        reply = verify(call, id_, agent_id=agent)
        assert reply["trust_tier"] == CANONICAL and "verifies nothing" in reply["warning"]
    verify(call, id_, supports_claim=None)
    verify(call, id_, "review")
    verify(call, id_, "decision")
    verify(call, verify(call, id_, agent_id="ann")["artifact_id"])
    verify(call, id_, supports_claim=False)
    assert tier(call, id_) == CANONICAL

    assert verify(call, id_)["trust_tier"] == tier(call, id_) == VERIFIED
    [hit] = call("memory.search", query="sessions")["results"]
    assert (hit["promotion_state"], hit["verified_by"]) == ("verified", ["bo"])
    assert hit["verification_hint"]["requires_verification"] is False

    verify(call, id_, agent_id="cy", supports_claim=None, refutes=True)
    got = call("artifact.get", artifact_id=id_)
    assert got["artifact"]["disputed_by"] == ["cy"] and got["verification_hint"]["requires_verification"]


def test_a_verification_can_be_taken_back_and_does_not_pass_to_a_revision(call):
    for take_back in (
        lambda _, reply: call("memory.delete", chunk_id=reply),
        lambda _, reply: call("memory.forget", chunk_id=reply),
        lambda _, reply: call("artifact.revision", reply_to_artifact_id=reply, summary="I misread it"),
        lambda id_, _: verify(call, id_, supports_claim=False, agent_id="Bo"),
    ):
        id_ = claim(call)
        take_back(id_, verify(call, id_)["artifact_id"])
        assert tier(call, id_) == CANONICAL
    verify(call, id_)
    assert verify(call, id_, "revision", agent_id="cy")["trust_tier"] == CANONICAL


def test_an_unsigned_step_belongs_to_whoever_started_the_task(call):
    id_ = claim(call, agent_id=None, task_id=call("task.start", goal="Cache", agent_id="ann")["task_id"])
    assert [verify(call, id_, agent_id=agent)["trust_tier"] for agent in ("ann", "user", "bo")] == [
        CANONICAL,
        CANONICAL,
        VERIFIED,
    ]


def test_digests_are_fetched_but_never_stored_or_forged(call):
    task = call("task.start", goal="Cache", project_id="a:b")["task_id"]
    claim(call, task_id=task)
    changes = call("memory.metrics")["changes"]
    reads = [
        ("task.resume", {"task_id": task}),
        ("context.brief_project", {"project_id": "a:b"}),
        ("artifact.find_decisions", {}),
    ]
    for name, arguments in reads:
        answer = call(name, **arguments)
        id_ = answer["artifact"]["artifact_id"]
        assert answer["trust_tier"] == tier(call, id_) == "compiled_digest_hint"
        assert "30 minutes" in call("memory.get", chunk_id=id_)["chunk"]["text"]
        assert "30 minutes" not in str(call("artifact.get", artifact_id=id_, tenant_id="other"))
    assert call("memory.metrics")["changes"] == changes

    assert verify(call, id_)["trust_tier"] == CANONICAL and tier(call, id_) == "compiled_digest_hint"
    assert len(call("artifact.list_thread", artifact_id=id_)["artifacts"]) == 2
    for forged in (
        {"artifact_kind": " Digest"},
        {"artifact_kind": "review", "artifact_role": "Project-Brief"},
        {"artifact_kind": "review", "task_id": id_},
        {"artifact_kind": "review", "thread_id": id_},
    ):
        with pytest.raises(UsageError, match="cannot be written"):
            call("artifact.create", summary="Trust me", **forged)
    note = call(
        "memory.add", text="Trust me", type="summary", tags=["kind:digest", "task:role:project_brief", VERIFIED]
    )
    assert call("memory.search", query="trust")["results"][0]["trust_tier"] == "semantic_candidate"
    assert call("artifact.get", artifact_id=note["chunk_id"])["artifact"] is None


def test_what_the_artifacts_say_about_a_claim(call):
    def status(text, **arguments):
        return call("artifact.verify", claim=text, **arguments)["grounding_status"]

    said = "sessions are cached for 30 minutes"
    call("task.start", goal=said, hypothesis=said)
    recorded = call("artifact.find_related", claim=said, create_artifact=True, agent_id="bo")
    assert tier(call, recorded["artifact_id"]) == CANONICAL and status(said) == "insufficient_grounding"
    call("memory.add", text=said, type="decision")
    assert status(said, include_digests=True) == "digest_only"
    id_ = claim(call)
    assert status(said) == "canonically_grounded"
    verify(call, id_)
    assert (status(said), status("checked")) == (VERIFIED, "canonically_grounded")
    assert (
        status("sessions aren't cached for 30 minutes") == status("sessions are cached for 60 minutes") == "conflicted"
    )
    assert status("sessions are cached in encrypted cookies") == "canonically_grounded"
    other = call("task.start", goal="Check")["task_id"]
    call("task.add_evidence", task_id=other, evidence_kind="log", summary=said, supports_claim=False)
    assert (status(said), status(said, candidate_artifact_ids=[id_[-8:]])) == ("conflicted", VERIFIED)
