"""In a visitor, each of n calls may reach each of n methods. Questions about it must not cost n times n."""

import pytest

from graphmind import Workspace
from graphmind.navigate.chains import MAX_REPEATS, MAX_SEPARATE_CHAINS
from tests.resolve.in_memory import counting_calls

SMALL = MAX_SEPARATE_CHAINS + 5
LARGE = 3 * SMALL


def visitor(size):
    numbers = range(size)
    return [
        "interface Node { void accept(Visitor visitor); }",
        "interface Visitor {",
        *(f"void visit(Node{number} node);" for number in numbers),
        "}",
        *(f"class Node{at} implements Node {{ public void accept(Visitor v) {{ v.visit(this); }} }}" for at in numbers),
        "class Printer implements Visitor { Node child; void leaf() {}",
        *(f"public void visit(Node{number} node) {{ child.accept(this); leaf(); }}" for number in numbers),
        "}",
        "class Main { void main(Node root) { root.accept(new Printer()); } }",
    ]


@pytest.fixture(scope="module")
def workspaces(tmp_path_factory):
    roots = [tmp_path_factory.mktemp("visitor") for _ in range(2)]
    for root, size in zip(roots, (SMALL, LARGE), strict=True):
        (root / "Tree.java").write_text("\n".join(visitor(size)))
    with Workspace(roots[0]) as small, Workspace(roots[1]) as large:
        yield small, large


@pytest.mark.parametrize(
    ("question", "name", "options"),
    [
        ("find_callers", "leaf", {"depth": 6}),
        ("find_callers", "accept", {}),
        ("find_callers", "visit", {"depth": 4}),
        ("find_references", "accept", {}),
        ("find_callees", "visit", {}),
    ],
)
def test_three_times_the_nodes_take_three_times_the_work(workspaces, question, name, options):
    def calls_made(workspace):
        ask = getattr(workspace, question)
        assert ask(name, **options)["total"] >= SMALL
        return counting_calls(lambda: ask(name, **options))[1]

    small, large = map(calls_made, workspaces)
    assert large <= 3 * small


def test_a_chain_lists_every_call_but_repeats_none_for_all_that_it_may_reach(workspaces):
    callers = workspaces[0].find_callers("leaf", depth=4, all=True)["callers"]
    from_main = [caller for caller in callers if caller["caller_name"] == "main"]
    assert [caller["depth"] for caller in from_main] == [3] * MAX_REPEATS
    assert len({(caller["call_line"], caller["call_col"]) for caller in callers}) == 3 * SMALL + 1


def test_pages_of_many_definitions_make_up_the_whole_list(workspaces):
    whole = workspaces[0].find_callers("accept", all=True)
    assert whole["total"] == len(whole["callers"]) == (SMALL + 1) ** 2

    def sites(answer):
        return [(answer["definitions"][row["definition"]]["label"], row["call_line"]) for row in answer["callers"]]

    for offset in (0, SMALL - 1, 300, whole["total"] - 2):
        page = sites(workspaces[0].find_callers("accept", offset=offset, max_tokens=2000))
        assert len(page) > 1
        assert page == sites(whole)[offset : offset + len(page)]
