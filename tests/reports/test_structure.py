import pytest

from graphmind.index.manager import IndexManager
from graphmind.reports.structure import structure_of
from tests.projects import write_project


def module(path, *uses, lines=30):
    """A Python file whose one function calls those of the modules that it uses."""
    name = path.removesuffix(".py").replace("/", "_")
    imports = "".join(f"from {use.replace('/', '.')} import {use.replace('/', '_')}\n" for use in uses)
    calls = "".join(f"    {use.replace('/', '_')}()\n" * 3 for use in uses)
    return f"=== {path}\n{imports}def {name}():\n{calls}" + "    pass\n" * lines


def structure_in(root, text=""):
    root.mkdir(exist_ok=True)
    if text:
        write_project(root, text)
    index_manager = IndexManager(root)
    index_manager.refresh()
    with index_manager.graph() as graph:
        structure = structure_of(index_manager, graph)
        assert structure_of(index_manager, graph) is structure
        assert structure.subsystem_of.keys() == graph.files.keys()
        assert sum(len(subsystem.files) for subsystem in structure.subsystems) == len(graph.files)
        assert len({subsystem.key for subsystem in structure.subsystems}) == len(structure.subsystems)
        paths = {id_: file.path for id_, file in graph.files.items()}
    index_manager.close()
    return structure, paths


def members(structure):
    return {
        subsystem.name: (subsystem.role, sorted(file.path for file in subsystem.files))
        for subsystem in structure.subsystems
    }


SHOP = "".join(
    [
        module("shop/util/text.py"),
        module("shop/db/rows.py", "shop/util/text"),
        module("shop/db/query.py", "shop/db/rows", "shop/util/text"),
        module("shop/web/views.py", "shop/db/query", "shop/util/text"),
        "=== shop/web/templates/page.html\n<p>\n",
        module("shop/testing/cases.py", "shop/web/views"),
        module("tests/test_views.py", "shop/testing/cases"),
        module("examples/demo.py", "shop/web/views"),
        module("scripts/needed.py"),
        module("shop/web/jobs.py", "scripts/needed"),
        module("deps/zip/zip.py"),
        "=== deps/zip/LICENSE\nMIT\n=== README.md\n# Shop\n",
    ]
)


def test_folders_stay_whole_and_what_only_serves_them_is_set_apart(tmp_path):
    structure, paths = structure_in(tmp_path, SHOP)
    assert members(structure) == {
        "shop/util": ("source", ["shop/util/text.py"]),
        "shop/db": ("source", ["shop/db/query.py", "shop/db/rows.py"]),
        "shop/web": ("source", ["shop/web/jobs.py", "shop/web/templates/page.html", "shop/web/views.py"]),
        "scripts": ("source", ["scripts/needed.py"]),
        "shop/testing": ("test", ["shop/testing/cases.py"]),
        "tests": ("test", ["tests/test_views.py"]),
        "examples": ("other", ["examples/demo.py"]),
        "top level": ("other", ["README.md"]),
        "deps/zip (vendored)": ("vendored", ["deps/zip/LICENSE", "deps/zip/zip.py"]),
    }
    assert [subsystem.role for subsystem in structure.subsystems][:4] == ["source"] * 4
    counts = {(paths[user], paths[used]): count for (user, used), count in structure.dependencies.items()}
    assert counts["shop/db/query.py", "shop/db/rows.py"] == 4
    assert ("shop/db/rows.py", "shop/db/query.py") not in counts


def clique(*names):
    return [module(f"{name}.py", *(other for other in names if other != name)) for name in names]


FLAT = [*clique("lexer", "parser", "tokens", "tree", "grammar"), *clique("heap", "sweep", "mark", "roots", "pages")]


def test_a_flat_folder_falls_into_the_files_that_use_each_other(tmp_path):
    structure, _ = structure_in(tmp_path, "".join(FLAT))
    assert set(members(structure)) == {"{grammar,lexer,parser,tokens,tree}", "{heap,mark,pages,roots,sweep}"}


def test_an_updated_index_gives_the_subsystems_of_a_rebuilt_one(tmp_path):
    structure_in(tmp_path / "updated", "".join(FLAT[6:]))
    updated, _ = structure_in(tmp_path / "updated", "".join(FLAT[:6]))
    rebuilt, _ = structure_in(tmp_path / "rebuilt", "".join(FLAT))
    assert members(updated) == members(rebuilt)
    assert {subsystem.name: subsystem.key for subsystem in updated.subsystems} == {
        subsystem.name: subsystem.key for subsystem in rebuilt.subsystems
    }


def test_names_leave_out_the_folders_above_everything(tmp_path):
    root = "src/main/java/com/example/shop"
    text = "".join(
        f"=== {root}/{folder}/A.java\npackage com.example.shop.{folder};\nclass A {{}}\n" for folder in ("cart", "pay")
    )
    structure, _ = structure_in(tmp_path, text)
    assert structure.common_prefix == "src/main/java/com/example/"
    assert {(subsystem.name, subsystem.role) for subsystem in structure.subsystems} == {
        ("shop/cart", "source"),
        ("shop/pay", "source"),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ("=== notes/a.txt\nhello", {"notes": ("other", ["notes/a.txt"])}),
        ("=== examples/a.py\nx = 1", {"examples": ("source", ["examples/a.py"])}),
    ],
)
def test_a_workspace_with_little_in_it(tmp_path, text, expected):
    assert members(structure_in(tmp_path, text)[0]) == expected


def test_what_a_build_made_from_the_source_is_set_apart(tmp_path):
    paths = "src/a.ts src/a.test-d.ts dist/cjs/a.js lib/a.js lib/a.js.map lib/a.d.ts bin/run.js ci/x.sh only/dist/b.js"
    structure, ids = structure_in(tmp_path, "".join(f"=== {file_path}\n\n" for file_path in paths.split()))
    roles = {path: structure.subsystem_of[id_].role for id_, path in ids.items()}
    assert sorted(path for path in roles if roles[path] == "source") == ["bin/run.js", "src/a.ts"]
    assert {roles[file_path] for file_path in ("dist/cjs/a.js", "lib/a.js", "lib/a.d.ts")} == {"generated"}


def test_a_package_that_holds_only_its_build_is_still_described(tmp_path):
    structure, _ = structure_in(tmp_path, "=== dist/index.js\nexport function merge() {}")
    assert [subsystem.role for subsystem in structure.subsystem_of.values()] == ["source"]


def test_one_stray_link_does_not_make_samples_part_of_the_product(tmp_path):
    samples = [module(f"docs/code/sample{n}.py", "lib/core") for n in range(6)]
    structure, _ = structure_in(tmp_path, "".join([module("lib/core.py", "docs/code/sample0"), *samples]))
    assert {subsystem.name: subsystem.role for subsystem in structure.subsystems} == {
        "lib": "source",
        "docs/code": "other",
    }
