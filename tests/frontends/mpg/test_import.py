import json

import pytest

from graphmind import UsageError

SHOP = """
=== src/cart.py
import math
def price():
    base = 1
    return base  # TODO round the price to whole cents
def total():
    return price()  # TODO tax
=== src/shop.py
from cart import total
def checkout():
    return total()
"""
ROUND = "    return base  # TODO round the price to whole cents"


def node(path, line, text, **more):
    return {
        "source": path,
        "file_path": path,
        "source_type": "file",
        "match_line": line,
        "start_line": line,
        "end_line": line,
        "context_before": [],
        "match_text": text,
        "context_after": [],
        "tokens": 3,
        **more,
    }


def stash(*nodes, **more):
    times = {"created_at": "2026-01-02T03:04:05.678Z", "updated_at": "2026-02-01T00:00:00.000Z", "expires_at": None}
    return {"note": "", "tags": [], **times, "search": {"pattern": "TODO"}, "nodes": list(nodes), **more}


def sample(root="/home/ann/shop", slash="/"):
    cart, shop = (f"{root}/src/{name}.py".replace("/", slash) for name in ("cart", "shop"))
    relations = [
        {"target": target, "type": "depends-on", "note": "shared db", "created_at": "2026-01-03T00:00:00.000Z"}
        for target in ("flow", "dropped")
    ]
    todo = stash(
        node(cart, 4, ROUND, start_line=3, context_before=["import math"], source_mtime_ms=1.5e12),
        node(cart, 2, "    return price()  # TODO tax"),
        note="Open work",
        tags=["p0"],
        relations=relations,
    )
    log = {"source": "cmd:git log", "file_path": None, "source_type": "command", "match_line": 1, "match_text": "fix"}
    flow = stash(node(shop, 9, "…  return total…"), log, expires_at="2999-01-01T00:00:00.000Z")
    return {"version": 2, "stashes": {"todo": todo, "flow": flow}}


def imported(workspace, content, **options):
    path = workspace.path.parent / "palace.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return workspace.call("palace.import", file=str(path), **options)


def places(workspace, name):
    return [
        (node["file_path"], node["line"], node["symbol"], node["state"]) for node in workspace.palace_get(name)["nodes"]
    ]


@pytest.mark.parametrize(
    ("root", "slash", "save"),
    [
        ("/home/ann/shop", "/", str.encode),
        ("C:/Users/Ann/shop", "\\", lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        (
            "//?/c:/shop",
            "\\",
            lambda text: (
                text.replace("src", "SRC").replace('"version": 2,', "").replace(": 4,", ": 4.0,").encode("utf-16")
            ),
        ),
        (".", "\\", str.encode),
    ],
)
def test_a_palace_from_another_machine_is_tied_to_this_code(project, root, slash, save):
    workspace = project(SHOP)
    result = imported(workspace, save(json.dumps(sample(root, slash), indent=2)))
    assert (result["created"], result["links"], result["dangling_links"]) == (2, 1, 1)
    assert result["nodes"] == {"found": 3, "outside": 1}
    assert places(workspace, "todo") == [("src/cart.py", 4, "price", "intact"), ("src/cart.py", 6, "total", "intact")]
    assert places(workspace, "flow") == [("src/shop.py", 3, "checkout", "intact"), ("cmd:git log", 1, None, "unknown")]
    todo = workspace.palace_get("todo", with_nodes=True)
    assert (todo["note"], todo["tags"], todo["updated_ms"]) == ("Open work", ["p0"], 1769904000000)
    assert todo["nodes"][0]["context_before"] == ["    base = 1"]
    assert workspace.palace_get("flow")["expires_at_ms"] == 32472144000000
    [step] = workspace.palace_related("todo")["steps"]
    assert (step["name"], step["type"], step["note"]) == ("flow", "depends-on", "shared db")


def test_a_dry_run_and_a_second_import_change_nothing(project):
    workspace = project(SHOP)
    planned = imported(workspace, sample(), dry_run=True)
    assert workspace.palace_list()["stashes"] == []
    assert imported(workspace, sample()) == planned | {"dry_run": False}
    workspace.palace_stash("todo", "Reworded", "import math")
    workspace.palace_unlink("todo", "flow")
    before = workspace.call("memory.log")
    assert imported(workspace, sample())["unchanged"] == 2
    assert workspace.call("memory.log") == before


def test_a_stash_of_the_same_name_is_merged_and_neither_loses_anything(project):
    workspace = project(SHOP)
    workspace.palace_stash("todo", "Mine", "import math|TODO tax", tags=["own"], ttl="1h")
    assert imported(workspace, sample())["merged"] == 1
    todo = workspace.palace_get("todo")
    assert sorted(node["line"] for node in todo["nodes"]) == [1, 4, 6]
    assert (todo["note"], todo["tags"], todo["expires_at_ms"]) == ("Mine", ["own", "p0"], None)
    assert workspace.sql("SELECT text FROM records WHERE text != ''")["rows"] == [{"text": "Mine\nOpen work"}]


def test_lines_that_are_no_longer_there_say_so(project):
    workspace = project(SHOP)
    nodes = [
        node("/w/src/cart.py", 1, "import math"),
        node("/w/src/cart.py", 4, ROUND.replace("cents", "pence"), context_after=["def total():"]),
        node("/w/src/old.py", 7, "half \ud83d", start_line=5, context_before=["the top", "of the file"]),
    ]
    assert imported(workspace, {"stashes": {"s": stash(*nodes)}})["nodes"] == {"found": 1, "changed": 1, "gone": 1}
    assert places(workspace, "s")[1:] == [("src/cart.py", 4, "price", "changed"), ("src/old.py", 7, None, "gone")]
    gone = workspace.palace_get("s", with_nodes=True)["nodes"][2]
    assert gone["match_text"] == "half \ufffd" and "context_before" not in gone


def test_twins_that_have_moved_are_told_apart_by_the_lines_below(project):
    workspace = project("=== a.py\ndef one():\n    check()\n    first()\ndef two():\n    check()\n    second()\n")
    twins = [
        node("a.py", line, "check()", context_after=[f"    {name}()"]) for line, name in ((5, "first"), (8, "second"))
    ]
    imported(workspace, {"stashes": {"s": stash(*twins)}})
    assert places(workspace, "s") == [("a.py", 2, "one", "intact"), ("a.py", 5, "two", "intact")]


def test_a_shared_file_name_alone_does_not_map_a_path(project):
    workspace = project(SHOP)
    palace = {"stashes": {"s": stash(node("/other/src/cart.py", 2, "def something_else_entirely():"))}}
    assert imported(workspace, palace)["nodes"] == {"outside": 1}
    assert places(workspace, "s") == [("/other/src/cart.py", 2, None, "unknown")]
    assert imported(workspace, palace, root="/other", palace="told")["nodes"] == {"gone": 1}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-20], r"palace.json:\d+:\d+: not valid JSON"),
        (
            lambda text: text.replace('"match_line": 9', '"match_line": "x"'),
            r":\d\d: stash 'flow'.*nodes\[0\].match_line",
        ),
        (lambda text: text.replace("2999-01", "2999-13"), r"stash 'flow': '2999-13.*not a date"),
        (lambda text: text.replace('"flow": {', '"": {'), "a name must have"),
        (lambda text: '{"name": "a package"}', "not an mpg palace"),
        (lambda text: '{"stashes": [1]}', "must be an object"),
        (lambda text: "[" * 100_000, "nests too deeply|not valid JSON"),
    ],
)
def test_a_fault_is_named_and_nothing_is_imported(project, spoil, message):
    workspace = project()
    with pytest.raises(UsageError, match=message):
        imported(workspace, spoil(json.dumps(sample(), indent=2)).encode())
    assert workspace.palace_list()["stashes"] == []


def test_an_empty_file_is_an_empty_palace(project):
    assert imported(project(), b"\xef\xbb\xbf\r\n")["created"] == 0


def test_a_merged_stash_is_a_new_version_that_an_earlier_export_cannot_undo(project):
    workspace = project(SHOP)
    workspace.palace_stash("todo", "Mine", "import math")
    workspace.call("memory.export", file="before.jsonl")
    imported(workspace, sample())
    merged = workspace.palace_get("todo")
    assert workspace.call("memory.import", file="before.jsonl")["updated"] == 0
    assert workspace.palace_get("todo") == merged and len(merged["nodes"]) == 3


def test_a_stash_that_no_export_could_carry_is_refused(project):
    palace = sample()
    palace["stashes"]["todo"]["created_at"] = "0001-01-01T00:00:00Z"
    with pytest.raises(UsageError, match="stash 'todo': a time must be"):
        imported(project(SHOP), palace)
