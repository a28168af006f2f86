"""Checks that the tests notice a missing input: deletes each statement that records one, in turn, and runs them.

    python -m bench.input_mutations [PART_OF_A_PATH...]

It works on a copy of the checkout, prints the first test that fails for each statement, and exits with 1 if some
deletion fails none. The remedy is a case in tests/index/test_inputs.py, or deleting a statement that is redundant.
"""

from __future__ import annotations

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_CHECKOUT = Path(__file__).parents[1]
_TESTS = "tests/index/test_inputs.py"
# Matches a statement that records an input, or that passes the inputs of one query on to the query that needed it.
_RECORDING = re.compile(r"[\w.]+\.(_?consult\(|add_inputs\(|(consulted|subqueries)(\.add\(|\.update\(| \|= ))")


def recording_statements(source: str) -> list[ast.stmt]:
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Expr | ast.AugAssign)]
    return sorted((node for node in statements if _RECORDING.match(ast.unparse(node))), key=lambda node: node.lineno)


def without_statement(source: str, statement: ast.stmt) -> str:
    lines = source.split("\n")
    lines[statement.lineno - 1 : statement.end_lineno] = [" " * statement.col_offset + "pass"]
    return "\n".join(lines)


def first_failure(folder: Path) -> str | None:
    """Run the tests in a copy of the checkout, and return the name of the first that fails."""
    command = [sys.executable, "-m", "pytest", "-qx", "--tb=no", "-p", "no:cacheprovider", _TESTS]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return None
    failure = re.search(r"FAILED \S+?::(?:\w+\[(.*?)\]|(\w+))", result.stdout)
    if failure is None:
        sys.exit(f"The tests could not run:\n{result.stdout}{result.stderr}")
    return failure[1] or failure[2]


def main() -> None:
    filters, deleted, unnoticed = sys.argv[1:], 0, 0
    with TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("graphmind", "grammars", "tests"):
            shutil.copytree(_CHECKOUT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(_CHECKOUT / "pyproject.toml", copy)
        if failure := first_failure(copy):
            sys.exit(f"A test fails with nothing deleted: {failure}")
        for path in sorted(copy.glob("graphmind/**/*.py")):
            source = path.read_text("utf-8")
            for statement in recording_statements(source):
                site = f"{path.relative_to(copy)}:{statement.lineno}"
                if filters and not any(part in site for part in filters):
                    continue
                _write_module(path, without_statement(source, statement))
                failure = first_failure(copy)
                _write_module(path, source)
                deleted += 1
                unnoticed += failure is None
                print(f"{site}: {failure or 'NOT NOTICED'}", flush=True)
    print(f"{deleted - unnoticed} of {deleted} deletions failed a test.")
    sys.exit(1 if unnoticed else 0)


def _write_module(path: Path, source: str) -> None:
    """Also delete the module's bytecode, which Python would reuse after an edit of equal size in the same second."""
    path.write_text(source, "utf-8")
    for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
        compiled.unlink()


if __name__ == "__main__":
    main()
