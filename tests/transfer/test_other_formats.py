"""OMF, pi-memoir, mpg, Markdown and Obsidian."""

import json
import re

import pytest

from graphmind import UsageError


def omf(*items, app="memd"):
    return {"omf": "1.0", "exported_at": "2026-01-01T00:00:00Z", "source": {"app": app}, "memories": list(items)}


def item(content, lifecycle=None, memd=None, **more):
    return {"content": content, "extensions": {"memd": {"v": 1, "lifecycle": lifecycle, **(memd or {})}}, **more}


def test_omf_import_follows_memd(checkout):
    workspace = checkout()
    workspace.call("memory.add", text="Already here.", project_id="p")
    document = omf(
        item("already  HERE", category="p"),
        item("Already here.", category="q", memd={"project_id": "r", "chunk_type": "poem"}, created_at="2025-03-01"),
        item("Twice.", {"status": "superseded"}),
        item("Twice.", {"status": "final", "tier": "working", "review_after_ms": 5}, {"chunk_type": "plan"}),
        item("Old.", {"status": "expired"}, status="expired"),
    )
    preview = workspace.call("memory.preview_omf_import", document=document, include_archived=False)
    counts = {"total": 5, "to_import": 2, "duplicates": 2, "filtered": 1, "unscoped": 1, "by_project": {"r": 1}}
    assert {name: preview[name] for name in counts} == counts and len(workspace.records()) == 1
    done = workspace.call("memory.import_omf", document=document)
    assert (done["imported"], done["duplicates"], done["skipped"]) == (3, 2, 0)
    assert [(result["text"], result["chunk_type"]) for result in workspace.memory_list()["results"]] == [
        ("Twice.", "plan"),
        ("Already here.", "note"),
        ("Already here.", "doc"),
    ]
    assert workspace.call("memory.import_omf", document=document)["imported"] == 0


def test_only_memd_is_believed_on_lifecycle_and_fuzzy_duplicates_are_optional(checkout):
    workspace = checkout()
    texts = ["The cache is cleared whenever the worker restarts", "The cache is cleared whenever a worker restarts"]
    document = omf(*(item(text, {"status": "nonsense"}) for text in texts), app="other")
    assert workspace.call("memory.import_omf", document=document, dry_run=True)["to_import"] == 2
    assert workspace.call("memory.import_omf", document=document, fuzzy_threshold=0.7)["imported"] == 1
    assert workspace.memory_list()["total"] == 1


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({**omf(), "omf": "2.0"}, ':1: .*"1.0"'),
        (omf({"content": "Fine."}, {"content": " "}), r":11: memories\[1\]: its content is blank"),
        (omf(item("A.", {"tier": "gold"})), r":8: memories\[0\].*gold"),
        (omf({"content": "A.", "created_at": "01/02/2026"}), r":8: .*not a date"),
        (omf({"content": "\ud83d"}), ":8: .*not UTF-8"),
    ],
)
def test_a_faulty_omf_file_is_named_by_line(checkout, document, cause):
    workspace = checkout()
    (workspace.path / "in.json").write_text("\ufeff" + json.dumps(document, indent=1), "utf-8", newline="\r\n")
    with pytest.raises(UsageError, match=rf"in\.json{cause}"):
        workspace.take("in.json")
    assert not workspace.records()


def test_omf_export_leaves_out_what_nobody_should_take_for_true_and_comes_back(checkout):
    first, second = checkout(), checkout()
    old = first.call("memory.add", text="Old.", project_id="p", type="decision", tags=["t"])["chunk_id"]
    new = first.call("memory.supersede", old_chunk_id=old, new_text="New.")["new_chunk_id"]
    first.call("memory.add", text="Expired.", expires_at_ms=1)
    first.call("memory.add", text="History.", tier="history")
    first.memory_delete(first.memory_add("Deleted.")["chunk_id"])
    first.memory_propose("Proposed.")
    first.memory_confirm(first.memory_propose("Confirmed, and so true.")["chunk_id"])

    def contents(**arguments):
        return [memory["content"] for memory in first.call("memory.export_omf", **arguments)["document"]["memories"]]

    assert contents() == ["Old.", "New.", "Expired.", "Confirmed, and so true."]
    assert contents(include_superseded=False, include_expired=False, include_history=True)[:2] == ["New.", "History."]
    path = first.export("out.omf.json")
    memd = json.loads(path.read_text())["memories"][0]["extensions"]["memd"]
    assert (memd["project_id"], memd["chunk_type"], memd["lifecycle"]["superseded_by"]) == ("p", "decision", new)
    assert first.take(path)["duplicates"] == second.take(first.export("out.omf.json"))["imported"] == 4
    assert [result["text"] for result in second.memory_list()["results"]] == ["Confirmed, and so true.", "New."]


def test_pi_memoir_comes_in_once_with_its_files(checkout, shop):
    workspace = checkout(shop)
    common = {"timestamp": "2026-01-05T10:00:00.000Z", "scope": " Global", "source": "tool"}
    harvested = {**common, "content": "File: shop\\pay.py\ndef charge", "tags": ["project", "file:shop:pay:py"]}
    lines = [
        {**harvested, "id": "mk0-0001", "summary": "pay.py (7 lines)"},
        {**harvested, "id": "mk1-0001", "summary": "pay.py (8 lines)", "lastModified": "2026-02-01T00:00:00Z"},
        {**common, "id": "mk0-0002", "content": "Cut \ud83d", "summary": "Cut", "scope": "shop", "tags": []},
        {**common, "id": "mk0-0003", "content": "", "summary": "Jobs", "originalFilePath": "C:\\me\\shop\\jobs.py"},
    ]
    path = workspace.path / "memories.jsonl"
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)), "utf-8", newline="")
    assert workspace.take(path, dry_run=True)["to_import"] == 3 and not workspace.records()
    assert workspace.text("memory.import", file=path) == "imported 3 new records, 1 already here\n"
    assert workspace.take(path)["imported"] == 0
    by_text = {record.text[:4]: record for record in workspace.records().values()}
    assert [by_text[phrase].anchors[0].original.path for phrase in ("File", "Jobs")] == ["shop/pay.py", "shop/jobs.py"]
    assert (by_text["File"].fields["summary"], by_text["File"].created_ms) == ("pay.py (8 lines)", 1767607200000)
    assert (by_text["Cut "].text, by_text["Cut "].project, by_text["File"].project) == ("Cut \ufffd", "shop", "")
    path.write_text(json.dumps({**common, "content": "Good."}) + '\n{"content": "No time."}')
    with pytest.raises(UsageError, match=r"memories\.jsonl:2: .*`timestamp`"):
        workspace.take(path)
    assert len(workspace.records()) == 3


def test_an_mpg_palace_is_recognised(checkout, shop):
    workspace = checkout(shop)
    node = {"file_path": "shop/pay.py", "match_line": 1, "match_text": "def charge(order):"}
    (workspace.path / "p.json").write_text(json.dumps({"version": 2, "stashes": {"pay": {"nodes": [node]}}}))
    assert workspace.take("p.json")["created"] == 1
    assert checkout(shop).take(workspace.export())["imported"] == 1


HOSTILE = "<script>x</script> [[link]] ![a](http://a.invalid) %%\n```\n# Heading\n---"
TITLES = ["../../escape", "/etc/passwd", "C:\\x", "CON", "nul.txt", ".", "Same", "same", "é" * 300, "a\0b", HOSTILE]


def outside_fences(markdown):
    return re.sub(r"(?ms)^(`{3,})text\n.*?^\1$", "", markdown)


def test_markdown_keeps_stored_text_as_text(checkout, shop):
    workspace = checkout(shop)
    workspace.call("memory.add", text=HOSTILE, symbols=["charge"], tags=["<b>"], project_id="../..", author="[x](y)")
    page = workspace.export("memory.md").read_text()
    assert HOSTILE in page and "On charge shop/pay.py:1" in page
    assert not re.search(r"(?<!\\)[<\[%]|^# Heading", outside_fences(page.partition("\n")[2]), re.MULTILINE)
    (file,) = workspace.call("memory.export_markdown")["files"]
    assert HOSTILE in file["content"] and re.fullmatch(r"by_project/untitled \w+/note.md", file["path"])


def test_a_vault_has_safe_names_and_links_that_lead_somewhere(checkout, shop):
    workspace = checkout(shop)
    ids = workspace.call("memory.add_batch", chunks=[{"text": title, "symbols": ["charge"]} for title in TITLES])[
        "chunk_ids"
    ]
    workspace.call("memory.link", from_=ids[0], to=ids[-1], type="CAUSES")
    workspace.call("palace.stash", name="../stash", pattern="debit")
    before = set(workspace.path.parent.rglob("*.md"))
    vault = workspace.export("vault", as_="obsidian")
    pages = set(workspace.path.parent.rglob("*.md")) - before
    names = {page.relative_to(vault).as_posix()[:-3] for page in pages}
    assert len({name.casefold() for name in names}) == len(TITLES) + 2
    assert all(re.fullmatch(r"(chunk|stash|code)/(?!(?i:con|nul)\b)\w[\w -]{1,120}", name) for name in names)
    links = [link for page in pages for link in re.findall(r"(?<!\\)\[\[(.*?)\]\]", outside_fences(page.read_text()))]
    assert set(links) == names


def test_a_vault_is_brought_up_to_date_and_spares_what_the_user_wrote(checkout, tmp_path):
    workspace = checkout()
    gone, _ = (workspace.memory_add(note_text)["chunk_id"] for note_text in ("Gone.", "Edited."))
    vault = workspace.export("vault", as_="obsidian")
    (edited,) = vault.glob("chunk/Edited*")
    edited.write_text("My words.")
    (vault / "chunk/Mine.md").write_text("Mine.")
    (checked_out,) = vault.glob("chunk/Gone*")
    checked_out.write_bytes(checked_out.read_bytes().replace(b"\n", b"\r\n"))
    workspace.memory_delete(gone)
    for _ in range(2):
        assert workspace.call("memory.export", file="vault", as_="obsidian")["kept"] == [f"chunk/{edited.name}"]
        assert sorted(path.read_text() for path in vault.rglob("*.md")) == ["Mine.", "My words."]
    (workspace.path / "linked").mkdir()
    (workspace.path / "linked/chunk").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="symbolic link"):
        workspace.export("linked", as_="obsidian")
