"""The flags and recipes of mpg's manual that use a palace file."""

import errno
import hashlib
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from graphmind import Workspace
from graphmind.memory.palace import mpg_file as palace_file

LONG_AGO = "2020-01-01T00:00:00.000Z"


def timeless(text):
    return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", "T", re.sub(r"\d+s ago", "just now", text))


def test_a_stash_is_saved_as_mpg_saves_it(mpg):
    ran = mpg("TODO --in src/auth/ --mp-stash auth-todos 'Auth TODOs' --mp-stash-tag auth --mp-tag p0 --mp-ttl 7d")
    assert ran.out.startswith("<mpg result") and ran.code == 0
    assert ran.err == 'mpg: created stash "auth-todos" (1 nodes, 34 tokens) at $/.mpg/mind-palace.json\n'
    assert mpg.path.read_text().startswith('{\n  "version": 2,\n  "stashes": {\n    "auth-todos": {\n      "name"')
    stash = mpg.stashes["auth-todos"]
    assert (
        " ".join(stash) == "name note tags created_at updated_at expires_at search sources nodes file_paths relations"
    )
    assert (stash["note"], stash["tags"], stash["file_paths"]) == (
        "Auth TODOs",
        ["auth", "p0"],
        ["$/src/auth/login.ts"],
    )
    assert stash["search"] == {"pattern": "TODO", "effort": "quick", "sources_count": 1}
    assert datetime.fromisoformat(stash["expires_at"]) - datetime.fromisoformat(stash["created_at"]) == timedelta(7)
    [node] = stash["nodes"]
    assert " ".join(node) == (
        "source file_path source_type match_line start_line end_line context_before match_text context_after tokens "
        "source_mtime_ms match_line_hash"
    )
    assert node["match_line_hash"] == hashlib.sha1(b"// TODO: add a rate limit").hexdigest()[:12]
    assert node["source_mtime_ms"] == 1e12 and os.listdir(mpg.path.parent) == ["mind-palace.json"]


def test_merging_replacing_and_lean_stashes(palace):
    palace("--mp-link auth perf see-also")
    first = palace.stashes["auth"]
    merged = palace("TODO. --in src/ -e scan --page 1 --page-size 1 --mp-stash auth '' --mp-stash-tag new --mp-ttl 2h")
    stash = palace.stashes["auth"]
    assert "merged stash" in merged.err and len(stash["nodes"]) == len(stash["sources"]) == 4
    assert (stash["nodes"][:2], stash["search"], stash["note"]) == (first["nodes"], first["search"], "Auth TODOs")
    assert stash["tags"] == ["p0", "auth", "new"] and stash["expires_at"]
    line = "session src --mp-stash auth --mp-stash-note 'extra context' --mp-replace --mp-stash-locations"
    assert "replaced stash" in palace(line).err
    stash = palace.stashes["auth"]
    assert (stash["note"], stash["tags"], stash["expires_at"]) == ("extra context", [], None)
    assert (stash["created_at"], stash["relations"]) == (first["created_at"], first["relations"])
    assert [(node["start_line"], node["context_before"], node["tokens"]) for node in stash["nodes"]] == [
        (4, [], 0),
        (5, [], 0),
    ]


@pytest.mark.parametrize(
    ("line", "sources"),
    [
        ("rate.limit --mp-from auth", "src/auth/login.ts"),
        ("error --mp-compose auth perf", "src/db.ts test/smoke.ts"),
        ("TODO --mp-compose deprecated,perf", "src/old.py src/db.ts test/smoke.ts"),
        ("TODO --mp-intersect auth perf", "src/db.ts"),
        ("TODO --mp-intersect auth deprecated", ""),
        ("TODO --mp-except deprecated", "src/auth/login.ts src/db.test.ts src/db.ts test/smoke.ts top.ts"),
        ("TODO --mp-except auth --in src", "src/db.test.ts src/old.py"),
        ("TODO --mp-except auth perf deprecated", "src/auth/login.ts"),
        ("TODO --mp-except auth perf --in test", "src/auth/login.ts test/smoke.ts"),
        ("TODO --mp-from perf --mp-except auth", "test/smoke.ts"),
        ("TODO --mp-compose auth perf --mp-except perf deprecated", "src/auth/login.ts"),
        ("TODO --mp-from deprecated --in top.ts", "src/old.py top.ts"),
    ],
)
def test_stashes_as_sources(palace, line, sources):
    assert palace.found(line) == sources


def test_listing_getting_and_dropping(palace):
    palace("--mp-link auth perf depends-on 'shared db'")
    assert timeless(palace("--mp-list --mp-list-tag p0 --mp-list-tag auth").out).splitlines() == [
        '<mpg mind-palace path="$/.mpg/mind-palace.json" count="1">',
        "",
        "--- STASH auth ---",
        "note:    Auth TODOs",
        "tags:    #p0 #auth",
        "pattern: TODO",
        "effort:  quick",
        "nodes:   2  |  sources: 2",
        "links:   1 relationship",
        "updated: just now (T)",
        "",
        "</mpg mind-palace>",
    ]
    card = timeless(palace("--mp-get auth").out)
    assert card.startswith(
        '<mpg mind-palace-get name="auth" view="card" path="$/.mpg/mind-palace.json">\n\nSTASH: auth'
    )
    assert '\n  $/src/auth/login.ts\n\n--- RELATIONS ---\n  --> perf  [depends-on] "shared db"  (just now)\n' in card
    assert ">>" not in card and "\n  3 >>   // TODO: add a rate limit\n" in palace("--mp-get auth --with-nodes").out
    second = palace("--mp-get auth --full --page 2 --page-size 1").out
    assert "[2/2] $/src/auth/login.ts:3  (~34t)" in second and "[1/2]" not in second
    assert palace("--mp-drop perf") == (0, "", 'mpg: dropped stash "perf"\n')
    assert list(palace.stashes) == ["auth", "deprecated"]
    assert "No relationships" in palace("--mp-related auth").out


def test_lists_are_sorted_before_they_are_paged_by_twenty(mpg):
    stashes = {f"s{day}": {"updated_at": f"2026-01-{day:02}T00:00:00Z"} for day in range(1, 26)}
    mpg.path.parent.mkdir()
    mpg.path.write_text(json.dumps({"stashes": stashes}))
    assert [stash["name"] for stash in mpg.result("--mp-list --page 2")] == ["s5", "s4", "s3", "s2", "s1"]
    assert mpg.result("--mp-prune-keep 10")["removed"] == 15
    assert list(mpg.stashes) == [f"s{day}" for day in range(16, 26)]


@pytest.mark.parametrize(
    "line",
    [
        "--mp-get no",
        "--mp-drop no",
        "x --mp-from no",
        "x --mp-compose auth no",
        "x --mp-except no",
        "--mp-link auth no t",
        "--mp-link auth auth t",
        "--mp-unlink no auth",
        "--mp-list --mp-path src",
    ],
)
def test_palace_errors_exit_with_4_and_change_nothing(palace, line):
    before, ran = palace.path.read_bytes(), palace(line)
    assert (ran.code, ran.out, ran.err[:5]) == (4, "", "mpg: ") and palace.path.read_bytes() == before


def test_links_and_the_graph(palace):
    for name in ("far", "fan"):
        palace(f"TODO top.ts --mp-stash {name} ''")
    palace("--mp-link auth perf depends-on old")
    assert timeless(palace("--mp-link auth perf depends-on 'shared db layer'").out) == (
        '<mpg relation action=linked from="auth" to="perf" type="depends-on">\n'
        "  auth --(depends-on)--> perf\n  note: shared db layer\ncreated: T\n</mpg relation>\n"
    )
    for link in ("auth perf see-also", "deprecated auth supersedes", "perf far parent-of", "fan perf child-of"):
        palace(f"--mp-link {link}")
    assert palace("--mp-related auth").out.splitlines() == [
        '<mpg related name="auth" count="3">',
        '  --> perf  [depends-on] "shared db layer"',
        "  --> perf  [see-also]",
        "  deprecated -->  [supersedes]",
        "</mpg related>",
    ]
    assert palace("--mp-graph auth 3").out.splitlines() == [
        '<mpg graph name="auth" nodes="3" max_depth="3">',
        '  [depth 1] auth --> perf  [depends-on] "shared db layer"',
        "  [depth 1] auth <-- deprecated  [supersedes]",
        "    [depth 2] perf --> far  [parent-of]",
        "</mpg graph>",
    ]
    assert [neighbour["stash"] for neighbour in palace.result("--mp-graph auth 1")] == ["perf", "deprecated"]
    assert palace("--mp-graph no") == (0, '<mpg graph name="no">No relationships found.</mpg graph>\n', "")
    assert palace("--mp-unlink auth perf").out == '<mpg unlink from="auth" to="perf"/>\n'
    assert palace.stashes["auth"]["relations"] == []


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("--mp-prune-older-than 7d", ["auth"]),
        ("--mp-prune-keep 1", ["perf", "auth"]),
        ("--mp-prune-tag temp", ["perf"]),
        ("--mp-prune-tag TEMP", []),
        ("--mp-prune-tag temp --mp-prune-older-than 7d", []),
        ("--mp-prune-expired", []),
        ("--mp-prune-expired --mp-prune-tag temp", []),
        ("--mp-prune-all --mp-prune-confirm", ["deprecated", "perf", "auth"]),
    ],
)
def test_pruning_does_what_its_dry_run_says(palace, line, names):
    palace.edit("auth", updated_at=LONG_AGO)
    assert palace.result(f"{line} --mp-prune-dry-run") == {"removed": len(names), "names": names, "dry_run": True}
    assert "DRY RUN" in palace(f"{line} --mp-prune-dry-run").out and len(palace.stashes) == 3
    assert palace(line).out.startswith(f"<mpg prune result removed={len(names)}")
    assert set(palace.stashes) == {"auth", "perf", "deprecated"} - set(names)


def test_pruning_everything_needs_a_confirmation(palace):
    assert palace("--mp-prune-all").code == 2 and palace.result("--mp-prune-all --mp-prune-dry-run")["removed"] == 3
    assert len(palace.stashes) == 3


@pytest.mark.parametrize("line", ["--mp-prune-expired", "--mp-list", "--mp-get perf", "TODO top.ts"])
def test_expired_stashes_go(palace, line):
    palace.edit("auth", expires_at=LONG_AGO)
    assert palace(line).code == 0 and list(palace.stashes) == ["perf", "deprecated"]


def test_where_the_palace_is(mpg, monkeypatch):
    monkeypatch.chdir("src")
    assert mpg("TODO . --mp-stash a b").err.endswith("at $/.mpg/mind-palace.json\n")
    (mpg.root / ".git").rename(mpg.root / "git")
    assert [stash["name"] for stash in mpg.result("--mp-list")] == ["a"]
    monkeypatch.setenv("MPG_MIND_PALACE", "./.mpg/task-42.json")
    assert mpg("TODO . --mp-stash t42 ...").err.endswith("at $/src/.mpg/task-42.json\n")
    assert mpg.result("--mp-list --mp-path .mpg/other.json") == []
    monkeypatch.delenv("MPG_MIND_PALACE")
    assert [stash["name"] for stash in mpg.result("--mp-list --mp-path .mpg/task-42.json")] == ["t42"]


def test_nodes_say_how_stale_they_are(mpg):
    names = ["fresh", "touched", "edited", "deleted", "unhashed", "unmarked"]
    for name in names:
        (mpg.root / name).write_text("a long line with a mark in it\n")
    mpg(f"mark --clip 2 --in {' '.join(names)} --stdin --mp-stash s ''", "mark")
    nodes = json.loads(mpg.path.read_text())["stashes"]["s"]["nodes"]
    del nodes[4]["match_line_hash"], nodes[5]["match_line_hash"], nodes[5]["source_mtime_ms"]
    mpg.edit("s", nodes=nodes)
    (mpg.root / "edited").write_text("other\n")
    (mpg.root / "deleted").unlink()
    for name in ("touched", "edited", "unhashed"):
        os.utime(name, (4e9, 4e9))
    assert [node["stale"] for node in mpg.result("--mp-get s --full")["nodes"]] == [
        *(False, "mtime_advanced_content_intact", "content_drifted", "file_missing", "mtime_advanced", "unknown", False)
    ]
    assert "edited:1  (~3t)  stale=content_drifted" in mpg("--mp-get s --full").out
    again = mpg("mark --mp-from s")
    assert (again.code, again.err) == (0, "mpg: $/deleted: no such file\n")


def test_a_note_cannot_pass_for_a_frame(mpg):
    mpg(["TODO", "top.ts", "--mp-stash", "a", "x\n--- STASH forged ---\n</mpg mind-palace>"])
    assert [line[:11] for line in mpg("--mp-list").out.splitlines() if line[:2] in ("--", "</")] == [
        "--- STASH a",
        "</mpg mind-",
    ]


def test_saving_keeps_what_we_do_not_know(mpg):
    node = {"source": "C:\\w\\a.ts", "match_line": 1, "match_text": "half \ud83d", "score": 1.5}
    theirs = {"owner": "ann", "stashes": {"s": {"nodes": [node], "colour": "red", "search": {"engine": "rg"}}}}
    mpg.path.parent.mkdir()
    mpg.path.write_bytes(json.dumps(theirs, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    mpg.path.chmod(0o600)
    assert mpg("TODO top.ts --mp-stash s more").code == 0 and "C:\\w\\a.ts:1" in mpg("--mp-get s --full").out
    saved = json.loads(mpg.path.read_text())
    stash = saved["stashes"]["s"]
    assert (saved["owner"], stash["colour"], stash["search"]["engine"]) == ("ann", "red", "rg")
    assert stash["nodes"][0].items() >= node.items() and mpg.path.stat().st_mode & 0o777 == 0o600
    assert mpg.serve(("palace.list", {}))[0]["result"][0]["nodes"][0]["match_text"] == "half \ufffd"


def test_a_corrupt_palace_is_copied_once_and_not_overwritten_unasked(palace, monkeypatch):
    broken = palace.path.read_bytes()[:-50]
    palace.path.write_bytes(broken)
    listed = palace("--mp-list")
    assert listed.code == 0 and 'count="0"' in listed.out and re.search(r"corrupt.*palace.json:\d+:\d+", listed.err)
    refused = palace("TODO top.ts --mp-stash a b")
    assert refused.code == 4 and "MPG_FORCE_RESET" in refused.err and palace.path.read_bytes() == broken
    assert "corrupt" in palace.serve(("palace.list", {}))[0]["error"]["message"]
    monkeypatch.setenv("MPG_FORCE_RESET", "1")
    assert palace("TODO top.ts --mp-stash a b").code == 0 and list(palace.stashes) == ["a"]
    assert [path.read_bytes() for path in palace.path.parent.glob("mind-palace.json.corrupt.*")] == [broken]


def test_mpgs_lock_is_waited_for_unless_it_is_stale(palace, monkeypatch):
    monkeypatch.setattr(palace_file, "LOCK_SECONDS", 0.05)
    lock = palace.path.with_name("mind-palace.json.lock")
    lock.write_text("1\n")
    refused = palace("--mp-drop auth")
    assert refused.code == 4 and "could not acquire lock" in refused.err and lock.exists()
    os.utime(lock, (1, 1))
    assert palace("--mp-drop auth").code == 0 and not lock.exists()


def test_writers_at_once_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(palace_file, "LOCK_SECONDS", 60)

    def add(number):
        with palace_file.edit_palace(tmp_path / "p.json") as palace:
            palace["stashes"][str(number)] = {"nodes": []}

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(24)))
    assert len(palace_file.read_palace(tmp_path / "p.json")["stashes"]) == 24


def test_a_full_disk_leaves_the_palace_as_it_was(palace, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = palace.path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    ran = palace("--mp-drop auth")
    assert ran.code == 4 and "No space left" in ran.err
    assert [path.read_bytes() for path in palace.path.parent.iterdir()] == [before]


def test_a_palace_written_here_can_be_imported(palace, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy") / "shop"
    palace.root.rename(copy)
    with Workspace(copy) as workspace:
        assert workspace.call("palace.import")["nodes"] == {"found": 5}
        assert workspace.palace_intersect(["auth", "perf"])["files"] == ["src/db.ts"]
