"""The index's version digest changes with the code that shapes the index, and with no other code."""

import ast
import shutil
from pathlib import Path

import pytest

import graphmind
from graphmind.index import version
from graphmind.syntax.grammars import GRAMMARS

PACKAGE = Path(graphmind.__file__).parent
# The registry imports these parts of each language by name, while it extracts and resolves.
LANGUAGE_PARTS = ("syntax", "resolve", "conventions", "manifests")
# An update imports these for its folder, its locks and its messages. They decide no row.
PLUMBING = {
    "base/cancellation.py",
    "base/errors.py",
    "base/installation.py",
    "render/untrusted.py",
    "state/folder.py",
}


def module_path(name):
    stem = name.removeprefix("graphmind.").replace(".", "/")
    return next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if (PACKAGE / path).is_file()), None)


def imports_in(node):
    """Yields the modules that some code imports when it runs, inside functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom) and node.module.startswith("graphmind."):
        yield from (module_path(f"{node.module}.{alias.name}") or module_path(node.module) for alias in node.names)
    if isinstance(node, ast.Import):
        yield from (module_path(alias.name) for alias in node.names if alias.name.startswith("graphmind."))
    for child in ast.iter_child_nodes(node):
        yield from imports_in(child)


def modules_of_an_update():
    folders = [folder.name for folder in (PACKAGE / "languages").iterdir() if folder.is_dir()]
    parts = [module_path(f"languages.{folder}.{part}") for folder in folders for part in LANGUAGE_PARTS]
    modules = ["index/update.py", *filter(None, parts)]
    for module in modules:
        modules += set(imports_in(ast.parse((PACKAGE / module).read_text("utf-8")))) - PLUMBING - set(modules)
    return set(modules)


def has_code(module):
    return any(not isinstance(node, ast.Expr) for node in ast.parse((PACKAGE / module).read_text("utf-8")).body)


@pytest.fixture
def changes_digest(tmp_path, monkeypatch):
    """Says whether an edit to a file changes the digest of a copy of the package."""
    copy = shutil.copytree(PACKAGE, tmp_path / "graphmind", ignore=shutil.ignore_patterns("__pycache__", "grammars"))
    shutil.copytree(GRAMMARS, copy / "grammars")
    paths = sorted(str(path) for path in copy.rglob("*") if path.is_file())
    monkeypatch.setattr(version, "_PACKAGE", str(copy))
    monkeypatch.setattr(version, "GRAMMARS", copy / "grammars")
    monkeypatch.setattr(
        version, "installed_files_in", lambda folder: [path for path in paths if path.startswith(folder)]
    )
    compute = version.code_digest.__wrapped__
    before = compute()

    def edit(path):
        original = (copy / path).read_bytes()
        (copy / path).write_bytes(original + b"# edited\n")
        after = compute()
        (copy / path).write_bytes(original)
        return after != before

    return edit


def test_an_edit_to_any_module_of_an_update_changes_the_digest(changes_digest):
    modules = modules_of_an_update()
    assert {"resolve/memo.py", "syntax/walker.py", "languages/python/resolve/rules.py", "store/schema.py"} <= modules
    assert [module for module in sorted(modules) if not changes_digest(module)] == []
    assert changes_digest("grammars/python/stdlib/builtins.pyi")


def test_the_digest_covers_no_other_module():
    others = {path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py")} - modules_of_an_update()
    assert [module for module in sorted(others) if version.affects_index(module) and has_code(module)] == []


@pytest.mark.parametrize("pattern", ["languages/*/runners.py", "reports/*.py", "memory/*.py", "store/journal*.py"])
def test_an_edit_to_a_test_command_a_report_or_the_memory_leaves_the_digest(pattern, changes_digest):
    modules = [path.relative_to(PACKAGE) for path in PACKAGE.glob(pattern)]
    assert modules
    assert [module for module in modules if changes_digest(module)] == []
