import json
import re
import subprocess

import networkx as nx
import pytest

from graphmind import Workspace
from graphmind.base.errors import NotFoundError, UsageError
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from tests.projects import write_project

SHOP = """
=== shop/pay.py
class Card:
    def charge(self): audit()
class Gift(Card):
    def charge(self): ...
def audit(): ...
def refund(): audit()
=== shop/cart.py
from shop.pay import Card
def checkout(card: Card): card.charge(); card.charge()
def guess(it): it.charge()
=== web/page.py
from shop.cart import checkout
def submit(): checkout(None)
=== tests/test_cart.py
from shop.cart import checkout
def test_it(): checkout(None)
"""
HOSTILE = [
    'a"]; evil -> x [label="',
    "b\\N\\",
    "<img src=x onerror=alert(1)>&amp;",
    'c"]\nclick n0 href',
    "`**d**` $$x$$ %%{init}%% #35; fa:fa-car",
    "e]]>\x01\uffff--",
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    write_project(root := tmp_path_factory.mktemp("shop"), SHOP)
    with Workspace(root) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    root = tmp_path_factory.mktemp("hostile")
    (root / "base.py").write_text("def base(): ...\n")
    for name in HOSTILE:
        (root / f"{name}.py").write_text("from base import base\nbase()\n")
    with Workspace(root) as workspace:
        yield workspace


def edges(workspace, **arguments):
    result = workspace.call("graph.export", **arguments)
    labels = {node["id"]: node["label"] for node in result["nodes"]}
    return {(labels[edge["source"]], edge["kind"], labels[edge["target"]], edge["count"]) for edge in result["edges"]}


def printed(workspace, format_, **arguments):
    return workspace.call("graph.export", format=format_, **arguments)["text"]


def drawn(dot):
    """The texts that Graphviz would draw in each node."""
    done = subprocess.run(["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True)
    nodes = json.loads(done.stdout).get("objects", ())
    return ["\n".join(label["text"] for label in node["_ldraw_"] if "text" in label) for node in nodes]


def test_files_of_the_project_or_of_a_folder(shop):
    inner = ("shop/cart.py", "calls", "shop/pay.py", 2)
    outer = ("web/page.py", "calls", "shop/cart.py", 1)
    assert edges(shop, scope="shop", kinds=["calls"]) == {inner}
    assert edges(shop, level="files", kinds=["calls"]) == {inner, outer}
    assert ("tests/test_cart.py", "uses", "shop/cart.py", 2) in edges(shop, level="files", everything=True)


def test_subsystems_by_default(shop):
    result = shop.call("graph.export", everything=True)
    assert {node["kind"] for node in result["nodes"]} == {"subsystem"}
    assert [row[3] for row in edges(shop, everything=True) if row[0] == "tests"] == [2]


def test_a_neighbourhood_by_depth_and_direction(shop):
    into, out = ("checkout", "calls", "Card.charge", 2), ("Card.charge", "calls", "audit", 1)
    further = ("submit", "calls", "checkout", 1)
    calls = {"symbols": ["Card.charge"], "kinds": ["calls"]}
    assert edges(shop, **calls) == {into, out}
    assert edges(shop, **calls, depth=5) == {into, out, further}
    assert edges(shop, **calls, depth=5, direction="in") == {into, further}
    assert edges(shop, **calls, direction="out") == {out}
    assert edges(shop, **calls, level="files") == {("shop/cart.py", "calls", "shop/pay.py", 2)}


def test_possible_edges_only_on_request_and_never_by_name_alone(shop):
    assert edges(shop, symbols=["Gift.charge"], kinds=["calls"]) == set()
    assert edges(shop, symbols=["Gift.charge"], resolution="possible") == {("checkout", "calls", "Gift.charge", 2)}
    assert "-.->|calls 2|" in printed(shop, "mermaid", symbols=["Gift.charge"], resolution="any")
    assert "style=dashed" in printed(shop, "dot", symbols=["Gift.charge"], resolution="any")


def test_a_stash_is_drawn_where_its_code_now_is(project):
    workspace = project(SHOP)
    workspace.call("palace.stash", name="audits", operation="seek", arguments={"pattern": "audit"})
    path = workspace.path / "shop/pay.py"
    path.write_text("\n\n" + path.read_text())
    assert edges(workspace, from_stash="audits") == {
        ("Card.charge", "calls", "audit", 1),
        ("refund", "calls", "audit", 1),
    }
    with pytest.raises(NotFoundError):
        workspace.call("graph.export", from_stash="other")


def test_a_cut_graph_is_valid_and_pages_add_up(shop):
    whole = shop.call("graph.export", level="symbols", all=True)
    xml, dot = (
        printed(shop, "graphml", level="symbols", max_tokens=450),
        printed(shop, "dot", level="symbols", max_tokens=90),
    )
    assert len(xml) <= 1800 and len(dot) <= 360 and "more: --offset" in xml and "more: --offset" in dot
    assert 0 < nx.parse_graphml(xml).number_of_edges() < len(whole["edges"])
    assert all("shop/" in text or "web/" in text for text in drawn(dot))
    seen, page = [], {"next_offset": 0}
    while "next_offset" in page:
        page = shop.call("graph.export", level="symbols", max_tokens=150, offset=page["next_offset"])
        seen += page["edges"]
        assert {edge[end] for edge in page["edges"] for end in ("source", "target")} <= {
            node["id"] for node in page["nodes"]
        }
    assert seen == whole["edges"]


def test_names_stay_text(hostile):
    names = sorted(["base.py", *(re.sub("[\n\x01\uffff]", "\ufffd", name) + ".py" for name in HOSTILE)])
    graph = nx.parse_graphml(printed(hostile, "graphml", level="files"))
    assert sorted(label for _, label in graph.nodes(data="label")) == names and len(graph.edges) == len(HOSTILE)
    assert sorted(drawn(printed(hostile, "dot", level="files"))) == names

    fence, first, *lines, last = printed(hostile, "markdown", level="files").splitlines()
    assert (fence, first, last) == ("```mermaid", "flowchart LR", "```")
    labels = [re.fullmatch(r'n\d+\["((?:[\w ./,()+=-]|#\d+;)*)"\]', line) for line in lines[: len(names)]]
    assert sorted(re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label[1]) for label in labels) == names
    assert all(re.fullmatch(r"n\d+ -->\|\d+\| n\d+", line) for line in lines[len(names) :])


def test_a_file_gets_the_whole_graph(shop, tmp_path):
    written = shop.call("graph.export", level="symbols", out=tmp_path / "new/all.GraphML", max_tokens=1)["written"]
    graph = nx.read_graphml(tmp_path / "new/all.GraphML")
    assert (len(graph), len(graph.edges)) == (written["nodes"], written["edges"])
    assert written["edges"] == len(shop.call("graph.export", level="symbols", all=True)["edges"])


def test_mistakes_are_named(shop, tmp_path):
    with pytest.raises(UsageError, match=r"must end in one of \.graphml"):
        shop.call("graph.export", out=tmp_path / "graph.png")
    with pytest.raises(UsageError, match="is a folder"):
        shop.call("graph.export", out=tmp_path)
    with pytest.raises(UsageError, match="try checkout"):
        shop.call("graph.export", symbols=["chekout"])


def test_a_servers_caller_cannot_replace_a_users_file(project):
    root = project("=== a.py\nx = 1\n=== README.md\nmine\n=== index.html\nmine").path
    session, caller = Session(str(root)), Caller(allow_outside=False)
    refused = {"README.md": "did not write it", "../out.dot": "outside the workspace", "a.py": "must end in"}
    (root / "link").symlink_to(root.parent)
    (root / "link.dot").symlink_to(root.parent / "out.dot")
    refused |= dict.fromkeys(("link/new/out.dot", "link.dot", "~/out.dot", "new/../../out.dot"), "outside the work")
    for out, message in refused.items():
        with pytest.raises(UsageError, match=message):
            session.call("graph.export", {"out": out}, caller)
    with pytest.raises(UsageError, match="did not write it"):
        session.call("graph.view", {"out": "index.html"}, caller)
    assert [session.call("graph.export", {"out": "ours.md"}, caller).exit_code for _ in range(2)] == [0, 0]
    session.close()


def test_an_empty_workspace_is_an_empty_graph(project):
    workspace = project()
    assert drawn(printed(workspace, "dot")) == [] and len(nx.parse_graphml(printed(workspace, "graphml"))) == 0
