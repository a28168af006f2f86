"""Input as people and models really give it is read as they mean it, or refused with the cause."""

import json
import time
import unicodedata
from datetime import UTC, datetime

import pytest

from graphmind import UsageError
from graphmind.base.durations import time_bound_ms
from graphmind.index.context import Caller
from graphmind.memory.search.compression import compress
from graphmind.operations.catalog import all_operations
from tests.processes import run
from tests.upkeep.helpers import answer, texts


@pytest.fixture(autouse=True)
def _words_alone(monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("memory.add", {"text": "Kept.", "ttl": "30"}),
        ("memory.add_batch", {"chunks": [{"text": "Kept.", "ttl": "30"}]}),
        ("memory.set_expiry", {"chunk_id": "12345678", "ttl": "1.5"}),
        ("memory.prune", {"older_than": "30"}),
        ("memory.purge", {"older_than": "30"}),
        ("memory.cleanup_plan", {"older_than": "30"}),
        ("palace.stash", {"name": "s", "nodes": [], "ttl": "30"}),
        ("palace.prune", {"older_than": "30"}),
        ("palace.prune_older_than", {"duration": "30"}),
    ],
)
def test_a_length_of_time_needs_a_unit(project, name, arguments):
    workspace = project()
    with pytest.raises(UsageError, match="needs a unit"):
        workspace.call(name, **arguments)
    assert workspace.memory_log()["total"] == 0


def test_seconds_are_not_taken_for_milliseconds(project):
    workspace = project()
    for wrong in (1_900_000_000, 20300101, 86_400_000):
        with pytest.raises(UsageError, match="milliseconds since 1970"):
            workspace.memory_add("Kept.", expires_at_ms=wrong)
        with pytest.raises(UsageError, match="milliseconds since 1970"):
            workspace.call("memory.list", filters={"time_range": {"from": wrong}})
    assert "expired already" in workspace.memory_add("Gone.", expires_at_ms=30)["admission_reason"]


def test_a_date_is_the_whole_local_day():
    def utc(*parts):
        return datetime(*parts, tzinfo=UTC).timestamp() * 1000

    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
            time.tzset()
            # The clocks go forward on this day.
            assert time_bound_ms("2026-03-08", upper=False) == utc(2026, 3, 8, 5)
            assert time_bound_ms("2026/03/08", upper=True) == utc(2026, 3, 9, 4) - 1
            assert time_bound_ms("2026-03-08 12:00", upper=True) == utc(2026, 3, 8, 16)
            assert time_bound_ms("2026-03-08T12:00Z", upper=True) == utc(2026, 3, 8, 12)
            assert time_bound_ms("9999-12-31", upper=True) > utc(9999, 1, 1)
    finally:
        time.tzset()


def test_every_list_argument_may_be_json_in_a_string():
    checked = 0
    for operation in all_operations().values():
        needed = [argument for argument in operation.arguments if argument.required]
        required = {argument.name: (*argument.choices, "x")[0] for argument in needed}
        for argument in operation.arguments:
            if argument.many and argument.name != "regexp":
                items = list(argument.choices[:2]) or ["a", "b, c"]
                forms = (items, json.dumps(items), [json.dumps(items)])
                first, *others = (operation.parse({**required, argument.name: form}) for form in forms)
                assert others == [first, first], (operation.name, argument.name)
                checked += 1
    assert checked > 100


def test_only_a_list_is_read_as_one(project):
    workspace = project("=== [id].py\nx = 'a'")
    assert workspace.call("seek", regexp='["a"]', paths="[id].py")["total"] == 1
    workspace.memory_add("Kept.", tags=["[WIP], later", "[]"])
    assert workspace.memory_list()["results"][0]["tags"] == ["[WIP]", "later"]
    for tags in ("['fruit', 'freight']", "[fruit, freight]", '["fruit", "freight"'):
        with pytest.raises(UsageError, match="JSON"):
            workspace.call("memory.add", text="Lost.", tags=tags)


@pytest.mark.parametrize(("stored_form", "asked_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_either_form_of_an_accent_finds_the_other(project, stored_form, asked_form):
    def stored(text):
        return unicodedata.normalize(stored_form, text)

    def asked(text):
        return unicodedata.normalize(asked_form, text)

    workspace = project(stored("=== año/crème.py\ndef próximo_día():\n    return 'señal'"))
    for name in ("próximo_día", "año/crème.py:1", "crème.py:1", "crème.py::próximo_día"):
        assert [found["line"] for found in workspace.find_definition(asked(name))["definitions"]] == [1]
    for mode in ("regex", "literal"):
        assert workspace.call("seek", pattern=asked("señal"), paths=[asked("año")], mode=mode)["total"] == 1

    note = workspace.memory_add(stored("La facturación cierra."), tags=[stored("envío")])["chunk_id"]
    for arguments in ({"query": asked("facturación")}, {"query": asked("ción c"), "exact": True}):
        found = workspace.call("memory.search", tags=[asked("ENVÍO")], **arguments)["results"]
        assert [hit["chunk_id"] for hit in found] == [note]
    assert workspace.memory_add(asked("Call próximo_día once."))["anchors"][0]["symbol"] == stored("próximo_día")

    workspace.call("palace.stash", name=stored("menú"), pattern="def")
    assert workspace.call("palace.stash", name=asked("menú"), pattern="return")["action"] == "merged"
    assert workspace.call("palace.get", name=asked("menú"))["nodes_count"] == 2


TEXT = "# Café\n\nThe  price is £5, a bargain.  \n\n```\n\tif a:\n\t\tthe = 1\n```\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r\n", 2)])
def test_a_passage_comes_back_as_it_was_saved(project, encoding, text):
    workspace = project()
    (workspace.path / "notes.md").write_bytes(text.encode(encoding))
    document = workspace.memory_ingest(["notes.md"])["chunk_id"]
    assert [passage["text"] for passage in workspace.memory_query("price")["passages"]] == [text]
    assert answer(workspace, "memory.verbatim", chunk_id=document) == text


@pytest.mark.parametrize(
    "data", [TEXT.encode("cp1252"), "Plain.\n".encode("utf-16-le"), TEXT.encode("utf-16")[:-1], TEXT.encode("utf-32")]
)
def test_text_that_is_not_utf8_is_refused(project, data):
    workspace = project()
    (workspace.path / "good.md").write_text("Fine.")
    (workspace.path / "notes.md").write_bytes(data)
    with pytest.raises(UsageError, match=r"notes\.md.*not UTF-8"):
        workspace.memory_ingest(["good.md", "notes.md"])
    with pytest.raises(UsageError, match=r"stdin.*not UTF-8"):
        answer(workspace, "memory.ingest", Caller(stdin=lambda: data), paths=["-"])
    assert texts(workspace) == []


def test_arguments_that_are_not_utf8_are_refused(project):
    root = project().path
    (root / "call.json").write_bytes('{"text": "Ask José."}'.encode("cp1252"))
    for words in (["call", "memory.add", "--input", root / "call.json"], ["memory", "add", "Ask Jos\udce9."]):
        done = run(root, *words)
        assert done.returncode == 2 and "UTF-8" in done.stderr


def test_a_batch_refuses_only_the_row_that_is_not_utf8(project):
    workspace = project()
    rows = [{"tool": "memory.add", "arguments": {"text": text}} for text in ("Ask Ann.", "Ask José.")]
    lines = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (workspace.path / "rows.jsonl").write_bytes(lines.encode("cp1252"))
    assert "not UTF-8" in run(workspace.path, "batch", "--jsonl", workspace.path / "rows.jsonl").stdout
    assert texts(workspace) == ["Ask Ann."]


def test_a_text_that_two_files_share_outlives_a_change_to_one(project):
    workspace = project()
    for name in ("a.md", "b.md"):
        (workspace.path / name).write_text("Deploy on the blue lane.")
    workspace.memory_ingest(["a.md"])
    assert workspace.memory_ingest(["b.md"], tags=["ops"])["documents"][0]["duplicate"]
    (workspace.path / "a.md").write_text("Something else.")
    workspace.memory_ingest(["a.md"])
    assert [passage["source"] for passage in workspace.memory_query("lane", tags=["ops"])["passages"]] == ["b.md"]


@pytest.mark.parametrize(
    "text",
    [
        "Pick a over b.",
        "Pick an over b.",
        "Copy column a first.",
        "Vitamin A matters.",
        "An Nguyen owns billing, in The Hague.",
        "Add a note that explains it.",
        "We build with Please now.",
        "It works as well as before.",
        "List of course names.",
    ],
)
def test_compression_keeps_names_and_meaning(text):
    assert compress(text) == text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("memory.add", {"text": "Kept.", "ttl": "1d", "expires_at_ms": 1_900_000_000_000}),
        ("memory.set_expiry", {"chunk_id": "12345678", "ttl": "1d", "expires_at_ms": 1_900_000_000_000}),
        ("memory.search", {"query": "tax", "exact": True, "mode": "find_failures"}),
        ("memory.policy", {"clear": True, "anchored": True}),
        ("memory.ingest", {"paths": ["notes.md"], "source": "handbook"}),
        ("palace.stash", {"name": "s", "nodes": [], "pattern": "tax"}),
        ("palace.prune", {"everything": True, "tag": "old", "confirm": True}),
    ],
)
def test_an_argument_that_another_would_override_is_refused(project, name, arguments):
    workspace = project("""
        === notes.md
        Taxes are rounded down.
    """)
    with pytest.raises(UsageError, match=r"give either|cannot be combined|leave out source"):
        workspace.call(name, **arguments)
    assert workspace.memory_log()["total"] == 0


def test_a_chunk_of_a_batch_keeps_its_own_author(project):
    workspace = project()
    chunks = [{"text": "First.", "author": "ada"}, {"text": "Second."}]
    ids = workspace.memory_add_batch(chunks, author="importer")["chunk_ids"]
    assert [workspace.memory_get(chunk_id)["chunk"]["author"] for chunk_id in ids] == ["ada", "importer"]
    assert workspace.memory_add_batch(chunks, author="importer")["chunk_ids"] == ids


def test_a_summary_is_added_to_a_document_that_is_already_stored(project):
    workspace = project()
    workspace.memory_ingest(text="Taxes are always rounded down to the cent.")
    workspace.memory_ingest(text="Taxes are always rounded down to the cent.", text_compressed="Taxes round down.")
    assert [passage["text"] for passage in workspace.memory_query("taxes")["passages"]] == ["Taxes round down."]


@pytest.mark.parametrize("argument", ["tenant_id", "project_id"])
@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_either_form_of_an_accent_names_the_same_tenant_or_project(project, argument, forms):
    workspace = project("=== cart.py\ndef total(): pass")
    scopes = [{argument: unicodedata.normalize(form, "café")} for form in forms]
    for text, scope in zip(("First.", "Second."), scopes, strict=True):
        workspace.call("memory.add", text=text, **scope)
    for scope in scopes:
        assert {note["text"] for note in workspace.call("memory.list", **scope)["results"]} == {"First.", "Second."}


def test_a_dash_is_not_stored_in_place_of_piped_text(project):
    with pytest.raises(UsageError, match="stdin"):
        project("=== cart.py\ndef total(): pass").call("memory.add", text="-")
