import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import NotFoundError, UsageError, Workspace
from graphmind.base.durations import duration_ms, timestamp_ms
from graphmind.memory.search.compression import compress
from tests.processes import result, run


@pytest.fixture(autouse=True)
def _words_alone(monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


def texts(found):
    return [result["text"] for result in found["results"]]


def test_text_is_stored_as_given_and_paged_when_long(project):
    workspace = project()
    text = " é😀 '\"; DROP TABLE x;\r\n\0\t" * 900
    note = workspace.memory_add(text)["chunk_id"]
    pieces, offset = [], 0
    while offset is not None:
        page = workspace.memory_get(note[-8:], offset=offset)
        pieces.append(page["chunk"]["text"])
        offset = page.get("next_offset")
    assert len(pieces) > 1 and "".join(pieces) == text
    for bad, cause in (("  \n", "blank"), ("x" * 1_000_001, "length <= 1000000")):
        with pytest.raises(UsageError, match=cause):
            workspace.memory_add(bad)


def test_search_filters(project):
    workspace = project()
    workspace.memory_add("Retries back off.", "decision", tags=["net, slow"], project_id="web", episode_id="e1")
    workspace.memory_add("The retry loop failed twice.", "trace", tags=["net"])
    workspace.memory_add("Glazes need a day.")
    assert len(texts(workspace.memory_search("retrying"))) == 2
    for narrowing in (
        {"types": ["decision"]},
        {"tags": ["NET", "slow"]},
        {"project_id": "web"},
        {"filters": {"episode_id": "e1"}},
    ):
        assert texts(workspace.call("memory.search", query="retry", **narrowing)) == ["Retries back off."]
    assert texts(workspace.call("memory.search", query="retry", filters={"time_range": {"to": "2020-01-01"}})) == []
    assert texts(workspace.memory_search("retry", mode="find_decisions"))[0] == "Retries back off."
    assert texts(workspace.memory_search("Y LOOP f", exact=True)) == ["The retry loop failed twice."]


def test_search_finds_by_meaning_with_the_real_model(project, monkeypatch):
    monkeypatch.delenv("GRAPHMIND_EMBED")
    workspace = project()
    for text in (
        "Passwords are hashed with argon2.",
        "The build needs two gigabytes of disk.",
        "Dates are kept in UTC.",
    ):
        workspace.memory_add(text)
    found = workspace.memory_search("which timezone do we use?")
    assert "warning" not in found and texts(found) == ["Dates are kept in UTC."]


def test_search_favours_notes_near_the_code(project):
    workspace = project("=== a.py\ndef load_page(): fetch()\ndef fetch(): ...\n=== b.py\ndef paint(): ...")
    for name in ("load_page", "fetch", "paint"):
        workspace.memory_add("This is slow.", symbols=[name], tags=[f"on{name[0]}"])

    def order(query, **options):
        return [result["anchors"][0]["symbol"] for result in workspace.memory_search(query, **options)["results"]]

    assert order("slow", near=["load_page"]) == order("why is load_page slow") == ["load_page", "fetch", "paint"]
    assert order("slow", near=["b.py"])[0] == "paint"
    assert [result["tags"] for result in workspace.memory_list(symbols=["fetch"])["results"]] == [["onf"]]


def test_event_siblings_and_budgets(project):
    workspace = project()
    chunks = [
        {"text": "The kiln cracked. " * 400, "tags": ["event:1"]},
        {"text": "Ana was there.", "tags": ["event:1"]},
    ]
    workspace.call(
        "memory.add_batch", chunks=[*chunks, {"text": "Elsewhere.", "tags": ["event:1"], "project_id": "other"}]
    )
    [hit] = workspace.memory_search("kiln", expand_event_siblings=True)["results"]
    assert [sibling["text"] for sibling in hit["expanded_siblings"]] == ["Ana was there."] and hit["clipped"]
    assert 0 < len(texts(workspace.memory_search("kiln", token_budget=170))[0]) < 300


def test_a_batch_applies_whole_or_not_at_all(project):
    workspace = project()
    for bad in (
        {"text": " "},
        {"text": "b", "type": "poem"},
        {"text": "b", "symbols": ["absent"]},
        {"text": "b", "ttl": "soon"},
    ):
        with pytest.raises(UsageError):
            workspace.call("memory.add_batch", chunks=[{"text": "a"}, bad])
    assert workspace.memory_stats()["total_chunks"] == workspace.memory_log()["total"] == 0


def test_superseding_expiry_and_deletion(project):
    workspace = project()
    old = workspace.memory_add("Use port 80.", tags=["net"])["chunk_id"]
    new = workspace.memory_supersede(old, "Use port 8080.")["new_chunk_id"]
    assert texts(workspace.memory_search("port", tags=["net"])) == ["Use port 8080."]
    assert workspace.memory_get(old)["hidden_reason"] == "superseded"
    assert workspace.memory_get(old, include_superseded=True)["chunk"]["superseded_by"] == new
    workspace.memory_set_expiry(new, expires_at_ms=1)
    assert texts(workspace.memory_list()) == [] and len(texts(workspace.memory_list(include_expired=True))) == 1
    workspace.memory_set_expiry(new, expires_at_ms=None)
    assert workspace.memory_add("use  PORT 8080", supersede_near_duplicates=True)["superseded_ids"] == [new]
    latest = workspace.call(
        "memory.add", text="Use port 8081", supersede_near_duplicates={"mode": "fuzzy", "threshold": 0.5}
    )
    assert "superseded_ids" not in latest, "another number is another fact"
    workspace.memory_delete(latest["chunk_id"])
    assert not workspace.memory_get(latest["chunk_id"])["found"] and workspace.memory_stats()["deleted_chunks"] == 1


def test_a_tenant_sees_only_its_own(project):
    workspace = project()
    theirs = workspace.memory_add("A secret plan.", tenant_id="a")["chunk_id"]
    ours = workspace.memory_add("Ours.")["chunk_id"]
    workspace.memory_ingest(text="A secret document.", tenant_id="a")
    assert not workspace.memory_get(theirs)["found"] and workspace.memory_get(theirs, tenant_id="a")["found"]
    assert workspace.memory_search("secret")["total"] == workspace.memory_query("secret")["total"] == 0
    assert (
        workspace.memory_log()["total"]
        == workspace.memory_list()["total"]
        == workspace.memory_metrics()["changes"]
        == 1
    )
    for name, arguments in (("delete", {"chunk_id": theirs}), ("link", {"from": ours, "to": theirs})):
        with pytest.raises(NotFoundError):
            workspace.call(f"memory.{name}", **arguments)


def test_a_code_chunk_is_navigable(project):
    workspace = project("=== a.py\nx = 1")
    code = "def glaze(): ...\ndef fire():\n    glaze()\n"
    note = workspace.call("memory.add", text=code, type="code", source={"path": "../lib/kiln.py"})["chunk_id"]
    assert workspace.find_definition("glaze")["definitions"][0]["file_path"] == "lib/kiln.py"
    assert workspace.find_callers("glaze")["callers"][0]["call_line"] == 3
    assert workspace.find_definition("glaze", tenant_id="other")["total"] == 0
    workspace.memory_delete(note)
    assert workspace.find_definition("glaze")["total"] == 0


def packed(workspace, **options):
    return [fact["text"] for fact in workspace.memory_context_pack(**options)["facts"]]


def test_only_confirmed_facts_count_and_duplicates_are_caught(project):
    workspace = project("=== a.py\ndef fire(): return 1")
    fact = workspace.memory_propose("Always run the migrations before the tests start.", symbols=["fire"])["chunk_id"]
    workspace.memory_reject(workspace.memory_propose("Skip the tests.")["chunk_id"], "wrong")
    assert packed(workspace) == texts(workspace.memory_search("tests")) == []
    for again in (
        "always run the migrations before the tests start",
        "Always run all the migrations before the tests start.",
    ):
        assert workspace.memory_propose(again).items() >= {"chunk_id": fact, "duplicate": True}.items()
    assert not workspace.memory_propose("Never run the migrations before the tests start.")["duplicate"]
    assert workspace.memory_propose("Skip the tests.")["status"] == "rejected"
    assert not workspace.memory_propose("Skip the tests.", force=True)["duplicate"]
    workspace.memory_confirm(fact)
    assert len(packed(workspace)) == len(texts(workspace.memory_search("tests"))) == 1
    (workspace.path / "a.py").write_text("def fire(): return 2\n")
    assert "(check: fire changed)" in workspace.call("memory.context_pack", format="text")["text"]
    assert workspace.memory_prune(dry_run=True)["removed"] == workspace.memory_prune()["removed"] == 3
    with pytest.raises(UsageError, match="--confirm"):
        workspace.memory_prune(status=["confirmed"])


def test_a_policy_decides_some_proposals(project):
    workspace = project()
    workspace.memory_policy(types=["command"], min_importance=5, reject_below=2)
    proposals = [
        ("Run make.", "command", 5),
        ("Try ninja.", "command", 4),
        ("Tabs.", "convention", 9),
        ("Hm.", "fact", 1),
    ]
    assert [workspace.memory_propose(*proposal)["status"] for proposal in proposals] == [
        "confirmed",
        "proposed",
        "proposed",
        "rejected",
    ]
    assert workspace.memory_log()["entries"][0]["author"] == "policy"


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("facts")) as workspace:
        workspace.memory_policy(min_importance=1)
        for number in range(40):
            workspace.memory_propose(
                f"Fact {number} on topic{number}. " + 'é"\n' * number**2,
                importance=1 + number % 10,
                tags=[f"t{number}"],
            )
        yield workspace


@given(st.none() | st.integers(1, 4000), st.sampled_from(["text", "json"]), st.integers(0, 39))
@settings(max_examples=60)
def test_the_pack_fits_any_budget_and_is_deterministic(facts, tokens, format_, number):
    from graphmind.render.budget import as_json

    def pack(**options):
        return facts.call("memory.context_pack", max_tokens=tokens, format=format_, **options)

    try:
        first = pack()
    except UsageError as error:
        assert "too small" in str(error) and tokens < 40
        return
    assert len(as_json(first)) <= 4 * (tokens or 1500) and first == pack()
    if format_ == "json" and (tokens or 1500) > 400:
        importances = [int(fact["text"].split()[1]) % 10 for fact in first["facts"]]
        assert importances == sorted(importances, reverse=True) != []
        for reranked in (pack(query=f"topic{number}"), pack(tags=[f"t{number}"])):
            assert reranked["facts"][0]["text"].startswith(f"Fact {number} ")


def test_compression_shortens_prose():
    assert compress("Please note that the  cache is able to grow, due to the fact that a key is never freed.") == (
        "cache can grow, because a key is never freed."
    )
    assert compress("It is not the only way, and a few disagree.") == "It is not the only way, and a few disagree."


KEPT = [
    "not",
    "never",
    "don't",
    "no",
    "42",
    "3.14",
    "-1",
    "`the  a`",
    '"the  end"',
    "the_value",
    "theList",
    "a.b",
    "f(the, a)",
]


@given(
    st.lists(st.sampled_from([*KEPT, "the", "a", "The", "in order to", "note that", "word", "\n", "\n\n"]), max_size=25)
)
def test_compression_never_alters_code_numbers_or_negations(words):
    fence = "```\nthe  a = the   an x\n\n\n  the end\n```"
    short = compress(" ".join(words) + "\n" + fence)
    found = re.findall(rf"(?<!\S)(?:{'|'.join(map(re.escape, KEPT))})(?!\S)", short)
    assert found == [word for word in words if word in KEPT] and short.endswith(fence)


def test_links_and_traversal(project):
    workspace = project()
    bug, fix, release = (workspace.memory_add(text)["chunk_id"] for text in ("Bug.", "Fix.", "Release."))
    workspace.memory_link(fix, bug, "SOLVES")
    workspace.memory_link(release, fix, "REQUIRES")
    workspace.memory_link(bug, release, "BLOCKS")

    def reached(**options):
        return [(step["text"], step["depth"]) for step in workspace.memory_traverse(bug, **options)["steps"]]

    assert reached(direction="inbound") == [("Fix.", 1), ("Release.", 2)]
    assert reached(type="solves") == [("Fix.", 1)]
    assert workspace.memory_unlink(fix, bug)["changed"] == 1 and reached(direction="inbound") == []
    assert workspace.sql("SELECT count(*) AS n FROM links")["rows"] == [{"n": 2}]


def test_documents(project):
    workspace = project()
    sections = [
        f"# Part {number}\n\n" + f"It should be noted that the subject{number} is the topic here. " * 15
        for number in range(9)
    ]
    text = "\n\n".join(sections)
    (workspace.path / "design.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    document = workspace.memory_ingest(["design.md"])["chunk_id"]
    assert workspace.call("memory.rag_ingest", text_raw=text)["documents"][0]["duplicate"]
    [best, *_] = workspace.memory_query("subject7", max_tokens=300)["passages"]
    assert best["text"].strip() == sections[7].strip().replace("\n", "\r\n")
    assert workspace.memory_verbatim(best["passage_id"])["text"] == best["text"]
    assert workspace.memory_verbatim(document, all=True)["text"] == text.replace("\n", "\r\n")
    [shorter, *_] = workspace.call("memory.query", query="subject7", compress=True)["passages"]
    assert "subject7 is topic here" in shorter["text"] and "noted" not in shorter["text"] and shorter["compressed"]
    (workspace.path / "design.md").write_text("Only subject8 now.")
    newer = workspace.memory_ingest(["design.md"])["chunk_id"]
    assert workspace.memory_query("topic")["total"] == 0
    workspace.memory_forget(newer)
    assert workspace.memory_query("only now")["total"] == 0


def test_health(project, monkeypatch):
    monkeypatch.delenv("GRAPHMIND_EMBED")
    workspace = project()
    assert workspace.memory_health()["warnings"] == ["this scope is empty"]
    workspace.call("memory.add_batch", chunks=[{"text": "Same."}] * 3)
    assert workspace.memory_health()["warnings"] == ["67% of the notes repeat another"]
    workspace.memory_search("same")
    workspace.call("memory.add_batch", chunks=[{"text": f"Note {number}."} for number in range(397)])
    health = workspace.memory_health()
    assert health["index_coverage"] == {"indexed": 3, "pending": 397, "indexed_percentage": 0.8}
    assert health["warnings"][0].startswith("397 passages have no vector")
    assert health["latency"]["searches"] == 1 and health["latency"]["p95_ms"] > 0
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")
    assert "vector" not in str(workspace.memory_health()["warnings"])


def test_durations_and_dates():
    assert [duration_ms(spelling) for spelling in ("500ms", "1.5h", "2 Days", "1m 30s", "7ms")] == [
        500,
        5_400_000,
        172_800_000,
        90_000,
        7,
    ]
    assert {
        timestamp_ms(spelling)
        for spelling in ("1970-01-03", "1970/01/03", "1970-01-03 01:00+01:00", "172800000", 172_800_000)
    } == {172_800_000}
    for bad in ("", "soon", "-1d", "1y", "1 2", "1,5h", "30", "1.5", "3M"):
        with pytest.raises(UsageError):
            duration_ms(bad)
    with pytest.raises(UsageError, match="not a date"):
        timestamp_ms("03/01/1970")


def test_the_commands_and_a_review(project):
    root = project("=== a.py\ndef fire(): return 1").path
    for text in ("First.", "Second thoughts.", "A third idea."):
        run(root, "memory", "propose", text, "--type", "decision", "--symbol", "fire")
        time.sleep(0.002)
    assert run(root, "memory", "review", stdin="c\nwhat\nR\n").stdout.endswith("2 decisions\n")
    (root / "a.py").write_text("def fire(): return 2\n")
    assert "(changed)" in run(root, "memory", "review", stdin="\nkeep\n").stdout
    statuses = result(root, "sql", "SELECT status, state FROM records JOIN anchors ON id = record_id ORDER BY created")[
        "rows"
    ]
    assert [tuple(row.values()) for row in statuses] == [
        ("confirmed", "intact"),
        ("rejected", "changed"),
        ("proposed", "changed"),
    ]
    for words in (["memory", "get", "0123456789"], ["memory", "confirm", "nonsense"], ["palace", "get", "nonsense"]):
        assert run(root, *words).returncode == 4
