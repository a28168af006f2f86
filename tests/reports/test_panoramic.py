import subprocess

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmind import Workspace
from graphmind.base.errors import UsageError
from graphmind.reports.file_links import Links
from graphmind.reports.health import churn, risk
from graphmind.store.schema import File
from tests.projects import write_project

LAYERS = """
=== app/core.py
def base(): ...
=== app/left.py
from app.core import base
def left(): base()
=== app/right.py
from app.core import base
def right(): base()
=== app/top.py
from app.left import left
from app.right import right
left(); right()
=== lone.py
x = 1
=== tests/test_lone.py
from lone import x
=== vendor/lib.py
from lone import x
=== api_pb2.py
from lone import x
"""


def report(workspace, **arguments):
    return workspace.call("report.panoramic", **arguments)


def by_path(result):
    return {module["file_path"]: module for module in result["modules"]}


def git(root, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def commit(root, *paths):
    for path in paths:
        with (root / path).open("a") as file:
            file.write("# edited\n")
    git(root, "add", "-A")
    git(root, "commit", "-m", "change")


def test_modules_are_ranked_by_what_depends_on_them(project):
    result = report(project(LAYERS))
    modules = by_path(result)
    assert list(modules) == ["app/core.py", "app/left.py", "app/right.py", "app/top.py", "lone.py"]
    assert modules["app/core.py"]["reason"] == "used by 2 files and 1 through them, #1 in centrality"
    assert [(module_row["blast_backward"], module_row["blast_forward"]) for module_row in modules.values()] == [
        (3, 0),
        (1, 1),
        (1, 1),
        (0, 3),
        (0, 0),
    ]
    assert (modules["app/core.py"]["combined_risk"], modules["lone.py"]["combined_risk"]) == (1, 0)
    assert result["set_apart"] == {"generated": 1, "test": 1, "vendored": 1}
    assert result["history"] == "no churn: the workspace is not in a git repository"


def test_scope_and_top_n_choose_rows_and_change_no_figure(project):
    workspace = project(LAYERS)
    whole = report(workspace)
    assert report(workspace, top_n=2)["modules"] == whole["modules"][:2]
    assert report(workspace, top_n=2)["total_modules"] == 5
    for scope in ("app/left.py", "app/le", "./app/left.py", "app\\left.py"):
        assert report(workspace, scope=scope)["modules"] == [by_path(whole)["app/left.py"]]
    assert list(by_path(report(workspace, scope="tests/"))) == ["tests/test_lone.py"]
    with pytest.raises(UsageError, match="no indexed file is in nowhere"):
        report(workspace, scope="nowhere")


def test_churn_follows_renames_and_ignores_sweeping_commits(project, monkeypatch, tmp_path):
    monkeypatch.setattr(churn, "MAX_FILES_IN_COMMIT", 2)
    workspace = project(LAYERS)
    root = workspace.path
    git(root, "init")
    assert report(workspace)["history"] == "no churn: there is no commit yet"
    commit(root)
    commit(root, "lone.py", "app/right.py")
    git(root, "mv", "lone.py", "renamé.py")
    commit(root)
    commit(root, "app/left.py", "app/top.py", "app/core.py")
    commit(root, "app/right.py", "renamé.py")
    result = report(workspace)
    churned = {path: module_row["churn"] for path, module_row in by_path(result).items() if module_row["churn"]}
    assert churned == {"app/right.py": 2, "renamé.py": 2}
    assert by_path(result)["app/right.py"]["combined_risk"] > by_path(result)["app/left.py"]["combined_risk"]
    assert by_path(result)["app/right.py"]["reason"].endswith("changed in 2 commits")
    assert result["history"] == "churn from 5 commits"

    with Workspace(root / "app") as inner:
        assert by_path(report(inner))["right.py"]["churn"] == 2
    git(tmp_path, "clone", "--depth=2", root.as_uri(), "shallow")
    with Workspace(tmp_path / "shallow") as shallow:
        assert by_path(report(shallow))["app/right.py"]["churn"] == 1
        assert "2 commits of a shallow clone" in report(shallow)["history"]
        git(shallow.path, "fetch", "--unshallow")
        assert by_path(report(shallow))["app/right.py"]["churn"] == 2


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), unique=True, max_size=30))
def test_reach_is_exact_however_many_passes_it_takes(pairs):
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    files = [File(at, f"{at}.py", "python", "python", "source", 0, 0, True, "", 0, 0, 0, 0, 0) for at in range(12)]
    ends = np.array(pairs, np.int64).reshape(-1, 2)
    uses = nx.DiGraph(pairs)
    uses.add_nodes_from(range(12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(risk, "_FILES_PER_PASS", 5)
        found = risk.measure_files(files, Links(ends[:, 0], ends[:, 1], np.ones(len(pairs), np.int64)))
    expected = [(len(nx.ancestors(uses, at)), len(nx.descendants(uses, at))) for at in range(12)]
    assert [(metrics.upstream, metrics.downstream) for metrics in found] == expected


CYCLES = """
=== a.py
import b
=== b.py
import c
=== c.py
import a
=== early.py
import late
=== late.py
def later():
    import early
=== typed.py
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    # Only for annotations.

    from user import User
=== user.py
import typed
class User: ...
=== after.py
import typing
if typing.TYPE_CHECKING:
    pass
else:
    import before
=== before.py
import after
=== pkg/__init__.py
from . import one
=== pkg/one.py
from . import two
=== pkg/two.py
x = 1
=== ts/marked.ts
import type {
  Loud,
} from "./loud";
export const quiet = (it: Loud) => it;
=== ts/loud.ts
import { quiet } from "./marked";
export class Loud { run() { quiet(this); } }
=== ts/unmarked.ts
import { Shape } from "./shape";
export const area = (it: Shape) => 1;
=== ts/shape.ts
import { area } from "./unmarked";
export class Shape { size = area(this); }
=== ts/listed.ts
import { Part } from "./part";
export const parts = { first: Part };
=== ts/part.ts
import { parts } from "./listed";
export class Part { all = parts; }
=== ts/router.ts
export const routes = [() => import("./page")];
=== ts/page.ts
import { routes } from "./router";
export const count = routes.length;
=== c/x.h
#include "y.h"
=== c/y.h
#include "x.h"
=== p/A.java
package p; import q.B; public class A { B b; }
=== q/B.java
package q; import p.A; public class B { A a; }
"""


def test_each_cycle_is_concrete_and_says_when_it_closes(project):
    workspace = project(CYCLES)
    cycles = report(workspace, all=True)["cycles"]
    assert {
        " ".join(f"{step['file_path']}:{step['line']}" for step in cycle["imports"]): cycle["kind"] for cycle in cycles
    } == {
        "a.py:1 b.py:1 c.py:1": "load",
        "after.py:5 before.py:1": "load",
        "c/x.h:1 c/y.h:1": "load",
        "ts/listed.ts:1 ts/part.ts:1": "load",
        "late.py:2 early.py:1": "deferred",
        "ts/router.ts:1 ts/page.ts:1": "deferred",
        "typed.py:5 user.py:1": "types",
        "ts/marked.ts:2 ts/loud.ts:1": "types",
        "ts/unmarked.ts:1 ts/shape.ts:1": "types",
        "p/A.java:1 q/B.java:1": "names",
    }
    assert [cycle["kind"] for cycle in report(workspace, scope="c")["cycles"]] == ["load"]


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """Sixty modules in one tangle, in which two import each other."""
    root = tmp_path_factory.mktemp("ring")
    files = [
        f"=== p{at % 6}/m{at}.py\nimport p{(at + 1) % 6}.m{(at + 1) % 60}\ndef _idle{at}(): ..." for at in range(60)
    ]
    files[31] += "\nimport p0.m30"
    write_project(root, "\n".join(files))
    with Workspace(root) as workspace:
        yield workspace


def test_a_tangle_is_shown_by_its_shortest_cycle(ring):
    (cycle,) = report(ring)["cycles"]
    assert ([step["file_path"] for step in cycle["imports"]], cycle["tangled_files"]) == (
        ["p0/m30.py", "p1/m31.py"],
        60,
    )


@pytest.mark.parametrize("format_", ["text", "markdown"])
def test_a_small_budget_shows_every_section_with_its_true_total(ring, format_):
    text = report(ring, format=format_, max_tokens=300)["text"]
    assert len(text) <= 1200
    assert all(part in text for part in (" of 60 (", "Import cycles: 1", "Subsystems: ", "(60 sure)", "sure: ", "more"))


def test_pages_add_up_to_the_whole_and_top_n_comes_first(ring):
    whole, modules, page = report(ring, all=True), [], {"next_offset": 0}
    while "next_offset" in page:
        page = report(ring, offset=page["next_offset"])
        modules += page["modules"]
    assert modules == whole["modules"] and len(modules) == 60
    assert len(report(ring, top_n=25)["modules"]) == 25
    assert report(ring, sections=["unused"])["totals"] == {"unused": {"all": 60, "sure": 60}}


def test_a_server_sees_an_edit(project):
    workspace = project(LAYERS, watch=True)
    assert report(workspace)["cycles"] == []
    (workspace.path / "app/core.py").write_text("import app.top\ndef base(): ...\n")
    assert report(workspace)["cycles"][0]["length"] == 3


def test_nothing_to_rank_is_explained(project):
    workspace = project()
    assert report(workspace, format="text")["text"] == "No modules to rank: the workspace has no files\n"
    write_project(workspace.path, "=== docs/a.txt\nwords\n=== data/b.csv\n1,2")
    text = report(workspace, format="text")["text"]
    assert "no file here is in a language that is parsed" in text and "docs: 1 file" in text


def test_names_stay_text(project):
    workspace = project()
    (workspace.path / "<b>[x](y)`*\n## Import cycles: 9\x1b.py").write_text("def _a_(): ...\ndef _idle(): ...\n")
    lines = report(workspace, format="text")["text"].splitlines()
    assert [line.partition(":")[0] for line in lines if line[0] != " "] == [
        "Modules by risk",
        "Import cycles",
        "Subsystems",
        "Unreferenced code",
    ]
    markdown = report(workspace, format="markdown")["text"]
    assert "\\<b\\>\\[x\\](y)\\`\\*\ufffd\\#\\# Import cycles" in markdown and "\\_idle" in markdown
