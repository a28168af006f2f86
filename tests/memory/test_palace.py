import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import NotFoundError, UsageError, Workspace
from tests.processes import result, run
from tests.projects import write_project

SHOP = """
=== cart.py
def price():
    return 1  # TODO round
def total():
    return price()  # TODO tax
=== shop.py
from cart import total
def checkout():
    return total()
def refund():
    return 0  # TODO
"""


def nodes(workspace, name):
    return [(node["symbol"], node["state"]) for node in workspace.palace_get(name)["nodes"]]


def test_stashes_merge_by_where_nodes_are_now_and_know_what_is_stale(project):
    workspace = project(SHOP)
    assert workspace.palace_stash("todo", "Open work", "TODO r", tags=["p0"])["action"] == "created"
    cart = workspace.path / "cart.py"
    cart.write_text("\n" + cart.read_text())
    assert (
        workspace.palace_stash("todo", pattern="TODO", tags=["p1"]).items() >= {"action": "merged", "added": 2}.items()
    )
    cart.write_text(cart.read_text().replace("tax", "VAT"))
    (workspace.path / "shop.py").unlink()
    assert nodes(workspace, "todo") == [("price", "moved"), ("total", "changed"), ("refund", "gone")]
    opened = workspace.palace_get("todo", with_nodes=True)
    assert (opened["note"], opened["tags"]) == ("Open work", ["p0", "p1"])
    assert opened["edges"] == [{"source": "total", "kind": "calls", "target": "price"}]
    assert opened["nodes"][0]["context_before"] == ["def price():"]
    workspace.palace_stash("todo", pattern="VAT", replace=True, locations=True)
    [node] = workspace.palace_get("todo", with_nodes=True)["nodes"]
    assert "VAT" in node["match_text"] and "context_before" not in node


def test_any_navigation_can_be_stashed_and_grown(project):
    workspace = project(SHOP)
    done = run(workspace.path, "def", "price", "--stash", "core")
    assert "cart.py:1" in done.stdout and "created stash core" in done.stderr
    workspace.palace_grow("core", depth=2)
    assert [symbol for symbol, _ in nodes(workspace, "core")] == ["price", "total", "checkout"]
    workspace.palace_stash("top", operation="callers", arguments={"name": "total"})
    assert workspace.palace_grow("top", "callees")["added"] == 1
    workspace.palace_stash("said", nodes=workspace.seek("hello", cmd=["echo hello"])["nodes"])
    assert nodes(workspace, "said") == [(None, "unknown")]
    found = result(workspace.path, "palace", "seek", "TODO", "--from", "core", "--by", "symbol")
    assert sorted(node["symbol"] for node in found["nodes"]) == ["price", "total"]
    assert workspace.palace_seek("TODO", from_=["core"])["total"] == 3
    assert [
        node["symbol"] for node in workspace.palace_seek("TODO", from_=["core"], by="symbol", outside_of=True)["nodes"]
    ] == ["refund"]


def names(workspace, **options):
    return [card["name"] for card in workspace.palace_list(**options)["stashes"]]


def test_palaces_lifetimes_and_prune_rules(project):
    workspace = project(SHOP)
    for name, options in (
        ("a", {"tags": ["temp"]}),
        ("b", {"ttl": "1ms"}),
        ("c", {}),
        ("d", {}),
        ("e", {"palace": "task"}),
    ):
        workspace.palace_stash(name, pattern="TODO", **options)
        time.sleep(0.003)
    assert (names(workspace), names(workspace, palace="task"), names(workspace, tags=["temp"])) == (
        ["d", "c", "a"],
        ["e"],
        ["a"],
    )
    for rule, doomed in (
        ({"expired": True}, "b"),
        ({"tag": "temp"}, "a"),
        ({"keep": 2}, "ba"),
        ({"older_than": "1h"}, ""),
        ({"everything": True}, "dcba"),
    ):
        assert workspace.palace_prune(dry_run=True, **rule)["names"] == list(doomed)
    for name, arguments, doomed in (
        ("expired", {}, "b"),
        ("tag", {"tag": "temp"}, "a"),
        ("keep", {"n": 2}, "ba"),
        ("older_than", {"duration": "1ms", "palace_path": "task"}, "e"),
    ):
        assert workspace.call(f"palace.prune_{name}", dry_run=True, **arguments)["names"] == list(doomed)
    for unconfirmed in ({}, {"everything": True}, {"keep": 0}):
        with pytest.raises(UsageError):
            workspace.palace_prune(**unconfirmed)
    workspace.palace_drop("c")
    with pytest.raises(NotFoundError, match="there are d, a"):
        workspace.palace_get("c")
    workspace.palace_prune(everything=True, confirm=True)
    assert (names(workspace), names(workspace, palace="task")) == ([], ["e"])


def test_linked_stashes(project):
    workspace = project(SHOP)
    for name in "abc":
        workspace.palace_stash(name, pattern="TODO")
    workspace.palace_link("a", "b", "depends-on", note="shared db")
    workspace.palace_link("c", "b", "see-also")
    assert (
        workspace.call("palace.graph", name="a", format="text")["text"]
        == "a -depends-on-> b (shared db)\n  b <-see-also- c\n"
    )
    workspace.palace_stash("a", pattern="price", replace=True)
    workspace.palace_unlink("c", "b")
    assert [(step["name"], step["direction"]) for step in workspace.palace_related("b")["steps"]] == [("a", "inbound")]


FUNCTIONS = [(f"m{number // 2}.py", f"f{number}") for number in range(6)]


@pytest.fixture(scope="module")
def algebra(tmp_path_factory):
    root = tmp_path_factory.mktemp("algebra")
    write_project(root, "\n".join(f"=== m{at}.py\ndef f{2 * at}(): ...\ndef f{2 * at + 1}(): ..." for at in range(3)))
    with Workspace(root, watch=True) as workspace:
        yield workspace


@given(st.lists(st.sets(st.sampled_from(FUNCTIONS)), min_size=1, max_size=3), st.sampled_from(["file", "symbol"]))
@settings(max_examples=25)
def test_stashes_combine_as_sets_do(algebra, chosen, by):
    stashes = [f"s{at}" for at in range(len(chosen))]
    for name, functions in zip(stashes, chosen, strict=True):
        algebra.palace_stash(
            name, pattern="|".join(sorted(function_name for _, function_name in functions)) or "nothing", replace=True
        )
    sets = [{path if by == "file" else name for path, name in functions} for functions in chosen]

    def members(found):
        return set(found["files"]) if by == "file" else {symbol["symbol"] for symbol in found["symbols"]}

    for how, found, expected in (
        ("compose", algebra.palace_compose(stashes, by), set.union(*sets)),
        ("intersect", algebra.palace_intersect(stashes, by), set.intersection(*sets)),
        ("except", algebra.palace_except(stashes[0], stashes[1:], by), set.difference(*sets)),
    ):
        algebra.palace_derive("derived", how, stashes, by)
        searched = algebra.palace_seek("def", from_=stashes, how=how, by=by)["nodes"]
        assert members(found) == members(algebra.palace_compose(["derived"], by)) == expected
        assert {node["path" if by == "file" else "symbol"] for node in searched} == expected
