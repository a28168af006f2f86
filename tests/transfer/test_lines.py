"""The lossless export, and what importing it does. `EXAMPLES=100` tries that many memories."""

import json
import os
import shutil
import subprocess
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from graphmind import NotFoundError, UsageError
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.memory.formats.merge import merge_versions
from graphmind.memory.records import Link, Record
from graphmind.memory.store import RecordStore
from graphmind.state.session_log import SessionLog

TEXTS = st.text(st.sampled_from('ab \n\r\t\0"\\<=\u2028\x85\ufeffé😀') | st.characters(codec="utf-8"), max_size=20)
SYMBOLS = st.lists(st.sampled_from(["charge", "gateway_send", "shop/jobs.py", "shop/pay.py:2-3"]), max_size=2)


def writes(workspace, text, symbols, one, other):
    """Every kind of record, and every way in which one changes. `one` and `other` are earlier records."""
    call, anchored = workspace.call, {"symbols": symbols, "tags": [text]}

    def session():
        SessionLog(str(workspace.path)).record("one", "prompt", text=text)
        call("session.save", session_id="one")

    def task():
        task_id = call("task.start", goal=text, **anchored)["task_id"]
        call("task.run_start", task_id=task_id, tool_name="pytest", parameters={text: [1.5, None, {"a": 2**62}]})
        claim = call("artifact.decision", task_id=task_id, summary=text, agent_id="ann")["artifact_id"]
        call("artifact.verification", reply_to_artifact_id=claim, supports_claim=True, agent_id="bob")
        call("task.finish", task_id=task_id, what_failed=[text], confidence=1)

    def unknown():
        store = RecordStore(IndexManager(workspace.path))
        with store.transaction("default", "later") as change:
            change.create("add", "sketch", "inked", text=text, fields={"name": 3, "strokes": [[0.1, text]]})
        store.close()

    return [
        lambda: call("memory.add", text=text, ttl="1d", project_id="p", source={"uri": text}, **anchored),
        lambda: call("memory.add_batch", chunks=[{"text": f"{text} {number}"} for number in range(4)]),
        lambda: call("memory.add", text=text, tenant_id="other", tier="history"),
        lambda: call("memory.confirm", chunk_id=call("memory.propose", text=text, **anchored)["chunk_id"]),
        lambda: call("memory.propose", text=text, body_compressed=text, force=True),
        lambda: call("memory.policy", types=["fix"]),
        lambda: call("memory.ingest", text=text * 50, source=text),
        lambda: call("palace.stash", name=f"s{len(symbols)}", note=text, pattern="order"),
        lambda: call("trail.save", label=text, symbols=["charge"], conclusions=[text], open_questions=[text]),
        session,
        task,
        unknown,
        lambda: call("memory.link", from_=one, to=other, note=text),
        lambda: call("memory.supersede", old_chunk_id=one, new_text=text),
        lambda: call("memory.delete", chunk_id=other),
        lambda: call("memory.forget", chunk_id=one),
    ]


def fill(workspace, steps):
    for which, text, symbols in steps:
        ids = list(workspace.records()) or ["none"] if which > 11 else ["none"]
        with suppress(UsageError, NotFoundError):
            writes(workspace, f"x{text}", symbols, ids[len(text) % len(ids)], ids[-1])[which]()


def empty(workspace):
    (workspace.path / ".graphmind/memory.duckdb").unlink(missing_ok=True)


def test_an_export_imported_into_an_empty_workspace_gives_an_equal_memory(checkout, shop, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_BACKUPS", "off")
    first, second, kinds = checkout(shop), checkout(shop), set()
    first.index()  # It raises the recursion limit, which Hypothesis would warn of.

    @settings(max_examples=int(os.environ.get("EXAMPLES", "5")))
    @given(st.lists(st.tuples(st.integers(0, 15), TEXTS, SYMBOLS), max_size=8), TEXTS)
    def check(steps, text):
        empty(first), empty(second)
        fill(first, steps if kinds else [(which, text, ["charge"]) for which in range(15)])
        exported, records = first.export(force=True, include_private=True), first.records()
        second.take(exported)
        assert second.records() == records
        assert second.export(force=True, include_private=True).read_bytes() == exported.read_bytes()
        assert first.memory_list(all=True) == second.memory_list(all=True)
        lines = exported.read_text("utf-8").splitlines()
        assert lines == sorted(lines) and len(lines) == len(records) + 1
        log = second.log()
        assert second.take(exported)["unchanged"] == len(records) and second.log() == log
        kinds.update(record.kind for record in records.values())

    check()
    assert kinds == {"chunk", "fact", "policy", "document", "stash", "trail", "session", "artifact", "sketch"}


def test_anchors_are_found_in_a_checkout_where_the_code_has_moved_and_changed(checkout, shop):
    first, second = checkout(shop), checkout(shop.replace("retries=3", "retries=5").replace("pay", "billing"))
    for path in second.path.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    symbols = ["retry_failed", "charge", "gateway_send", "shop/pay.py:2-2"]
    id_ = first.memory_add("Money moves here.", symbols=symbols)["chunk_id"]
    exported = first.export()
    exported.write_text(exported.read_text().replace("shop/", "shop\\\\"))
    second.take(exported)
    assert [(anchor["file_path"], anchor["state"]) for anchor in second.memory_get(id_)["chunk"]["anchors"]] == [
        ("shop/jobs.py", "intact"),
        ("shop/billing.py", "moved"),
        ("shop/billing.py", "changed"),
        ("shop/billing.py", "moved"),
    ]
    assert second.find_definition("charge")["notes"][0]["chunk_id"] == id_
    assert second.take(exported)["updated"] == 0


def test_rival_edits_merged_by_git_lose_nothing_and_converge(checkout, shop, tmp_path):
    ann, bob = checkout(shop), checkout(shop)
    hub, spoke, doomed = (ann.memory_add(text)["chunk_id"] for text in ("Hub.", "Spoke.", "Doomed."))
    ann.call("memory.link", from_=spoke, to=hub)
    ann.call("palace.stash", name="shared", note="Both.", pattern="debit")
    base = shutil.copy(ann.export(), tmp_path / "base")
    bob.take(base)
    ann.memory_delete(doomed)
    ann.call("memory.unlink", from_=spoke, to=hub)
    for workspace, name, pattern in ((ann, "Ann", "orders"), (bob, "Bob", "price")):
        workspace.call("memory.link", from_=hub, to=workspace.memory_add(f"{name}'s.")["chunk_id"])
        workspace.call("palace.stash", name="shared", note=f"{name}'s note.", pattern=pattern)
        workspace.call("palace.stash", name="todo", note=name, pattern=pattern)
    bob.call("memory.link", from_=doomed, to=hub)
    ours, theirs = ann.export(), bob.export()
    merge = ["git", "merge-file", "-p", ours, base, theirs]
    (tmp_path / "conflict").write_bytes(subprocess.run(merge, capture_output=True).stdout)
    with pytest.raises(UsageError, match=r"conflict:\d+: a merge conflict"):
        ann.take(tmp_path / "conflict")
    (tmp_path / "union").write_bytes(subprocess.run([*merge, "--union"], capture_output=True, check=True).stdout)
    third = checkout(shop)
    for workspace, path in ((ann, theirs), (bob, ours), (third, tmp_path / "union")):
        workspace.take(path)
        log = workspace.log()
        for again in (base, ours, theirs, tmp_path / "union"):
            workspace.take(again)
        assert workspace.log() == log
    records = ann.records()
    assert records == bob.records() == third.records()
    assert (len(records[hub].links), records[spoke].links, records[doomed].status) == (2, (), "deleted")
    stashes = {
        record.fields["name"][:5]: (record.text, len(record.anchors))
        for record in records.values()
        if record.kind == "stash"
    }
    assert stashes == {"share": ("Bob's note.\nAnn's note.", 4), "todo": ("Bob", 1), "todo~": ("Ann", 2)}


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["final", "deleted", "rejected"])), max_size=7), st.data())
def test_versions_join_alike_in_any_order_and_any_number_of_times(edits, data):
    versions = [Record("a", "fact", "default", "ann", 1, 1, "proposed")]
    for now, (parent, status) in enumerate(edits, 2):
        old = versions[parent % len(versions)]
        versions.append(old.revised(now, status=status, links=(*old.links, Link(f"to{now}", "CAUSES", now))))
    record = merge_versions(versions)
    assert len(record.links) == len(edits) and record == merge_versions(data.draw(st.permutations(versions)))
    assert all(merge_versions([record, version]) == record for version in versions)


def test_an_edit_is_the_newer_though_the_record_came_from_a_faster_clock(checkout):
    workspace = checkout()
    path = workspace.path / "ahead.jsonl"
    path.write_bytes(msgspec.json.encode(Record("a1", "chunk", "default", "ann", 2**42, 2**42, "final", "Soon.")))
    workspace.take(path)
    workspace.memory_delete("a1")
    assert workspace.take(path)["unchanged"] == 1 and workspace.records()["a1"].status == "deleted"


def test_a_text_edited_in_the_file_is_kept_beside_the_other(checkout):
    workspace = checkout()
    workspace.memory_add("Teh note.")
    path = workspace.export()
    path.write_text(path.read_text().replace("Teh", "The"))
    with pytest.raises(UsageError, match="import` it first"):
        workspace.export()
    assert len(workspace.take(path)["conflicts"]) == 1 and not workspace.take(path)["conflicts"]
    assert workspace.texts() == ["Teh note.", "The note."] and workspace.export()


def test_what_was_erased_stays_erased_unless_asked_for(checkout):
    workspace = checkout()
    id_ = workspace.memory_add("Secret.")["chunk_id"]
    path = workspace.export()
    workspace.call("memory.forget", chunk_id=id_)
    assert "1 record skipped as erased from this memory" in workspace.text("memory.import", file=path)
    assert workspace.take(path, revive=True, dry_run=True)["imported"] == 1 and not workspace.texts()
    assert workspace.take(path, revive=True)["imported"] == 1 and workspace.texts() == ["Secret."]
    for _ in range(2):
        empty(workspace)
        assert workspace.call("restore")["restored"] == 1 and workspace.texts() == ["Secret."]


def test_a_selected_tenant_or_a_server_carries_only_its_own(checkout):
    first, second = checkout(), checkout()
    first.memory_add("Mine.")
    first.call("memory.policy", min_importance=1)
    first.call("memory.ingest", text="A manual.")
    first.call("memory.add", text="Theirs.", tenant_id="other")
    assert b"Mine" not in first.export("one", tenant_id="other").read_bytes()
    assert b"manual" not in first.export("short", include_rag=False).read_bytes()
    assert first.call("memory.export", file="some", kinds=["Policy,document"])["records"] == 2
    shutil.copy(first.export(), second.path)
    server = Session(str(second.path))
    taken = json.loads(server.call("memory.import", {"file": "memory.jsonl"}, Caller(allow_outside=False)).text)
    server.close()
    assert (taken["imported"], taken["other_tenants"], taken["policies"]) == (2, 1, 1)
    assert second.take(first.path / "one", tenant_id="guest")["imported"] == 1
    assert second.take(first.path / "one", tenant_id="thief")["other_tenants"] == 1
    assert {record.tenant for record in second.records().values()} == {"default", "guest"}


def test_records_that_arrive_in_a_tenant_that_is_not_selected_are_pointed_out(checkout):
    first, second = checkout(), checkout()
    first.call("memory.add", text="Theirs.", tenant_id="acme")
    assert "the tenant 'acme' has 1 record" in second.text("memory.import", file=first.export())
    empty(first)
    assert "the tenant 'acme' has 1 record" in first.text("restore")


def test_an_export_writes_over_nothing_that_would_be_lost(checkout):
    first, second = checkout("=== a.py\nx = 1"), checkout()
    first.memory_add("Only in the file.")
    path = first.export()
    for workspace, name, cause in (
        (second, path, "lacks"),
        (first, "a.py", "not an earlier"),
        (first, ".", "not a reg"),
    ):
        with pytest.raises(UsageError, match=cause):
            workspace.export(name)
    with pytest.raises(UsageError, match="the memory itself"):
        first.export(".graphmind/memory.duckdb", force=True)
    first.memory_add("More.")
    assert first.export().read_text().count("\n") == 3


@pytest.mark.parametrize(
    "save",
    [
        lambda text: ("\ufeff\n" + text.replace("\n", "\r\n\r\n  ")).encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: "\n".join(text.splitlines()[::-1] * 2).encode(),
    ],
)
def test_a_file_as_people_save_it_imports_like_a_clean_one(checkout, save):
    first, second = checkout(), checkout()
    first.call("memory.add_batch", chunks=[{"text": "Café\r\n😀"}, {"text": 'C:\\"' + "[" * 2000}])
    path = first.export()
    path.write_bytes(save(path.read_text("utf-8")))
    assert second.take(path)["imported"] == 2 and second.records() == first.records()


GOOD = Record("a1", "chunk", "default", "ann", 1, 1, "final", "Fine.")
STASH = {"name": "s", "palace": "default", "origin": "", "nodes": [{}]}
FAULTS = [
    (b'{"id": "a2", "kind": "chu', "truncated"),
    (b"[1]", "Expected `object`"),
    (msgspec.json.encode(GOOD).replace(b"Fine", b"Caf\xe9"), "not UTF-8"),
    (msgspec.json.encode(GOOD).replace(b'"text"', b'"txet"'), "unknown field `txet`"),
    (msgspec.json.encode(GOOD)[:-1] + b',"fields":{"a":' + b"[" * 500 + b"]" * 500 + b"}}", "nest"),
    (b'{"fields":{"a":' + b"[" * 10**6, "nests too deeply"),
    (b'{"format":"graphmind memory","version":2}', "newer graphmind"),
    (replace(GOOD, text=" "), "`text` is blank"),
    (replace(GOOD, id="../A"), "not an id"),
    (replace(GOOD, created_ms=-1), "milliseconds"),
    (replace(GOOD, type="note\nnote [1] on x"), "one word"),
    (replace(GOOD, fields={"source": "x"}), "`source`"),
    (replace(GOOD, kind="sketch", fields={"task_id": 7}), "`task_id`"),
    (replace(GOOD, fields={"verified_by": ["bob"]}), "`verified_by`"),
    (replace(GOOD, kind="fact"), "`importance`"),
    (replace(GOOD, kind="document"), "`title`"),
    (replace(GOOD, kind="stash", fields=STASH), "one anchor for each"),
    (replace(GOOD, kind="artifact", type="digest"), "digest"),
    (replace(GOOD, kind="artifact", fields={"blockers": 3}), "`blockers`"),
    (replace(GOOD, kind="trail", fields={"label": "t", "visits": [{}]}), "malformed"),
    (replace(GOOD, kind="session", fields={"session_id": "s", "last_ms": 2**60}), "milliseconds"),
]


def test_a_fault_is_named_by_its_line_and_nothing_is_stored(checkout):
    workspace = checkout()
    path = workspace.path / "bad.jsonl"
    for line, cause in FAULTS:
        path.write_bytes(
            msgspec.json.encode(GOOD) + b"\n\n" + (line if type(line) is bytes else msgspec.json.encode(line))
        )
        with pytest.raises(UsageError, match=rf"bad\.jsonl:3: .*{cause}.*nothing was imported"):
            workspace.take(path)
    for content, cause in ((b"", "is empty"), (b"\x89PNG\0", "not an export")):
        path.write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            workspace.take(path)
    assert not (workspace.path / ".graphmind/memory.duckdb").exists()
