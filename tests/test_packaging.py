"""What `pyproject.toml` promises. `tests/installs.py` installs it for real."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = {
    canonicalize_name(requirement.name): requirement for requirement in map(Requirement, PROJECT["dependencies"])
}


def imported_modules():
    for path in (ROOT / "graphmind").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_all_that_is_imported_is_declared():
    optional = {Requirement(line).name for lines in PROJECT["optional-dependencies"].values() for line in lines}
    providers = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"graphmind"}
    declared = {*REQUIRED, *optional}
    undeclared = [name for name in modules if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))]
    assert "duckdb" in modules and undeclared == []


@pytest.mark.parametrize(
    ("python", "platform", "machine", "has_wheel"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.14", "linux", "aarch64", True),
        ("3.14", "darwin", "arm64", True),
        ("3.13", "darwin", "x86_64", True),
        ("3.14", "win32", "AMD64", True),
        ("3.15", "linux", "x86_64", False),
        ("3.14", "darwin", "x86_64", False),
        ("3.12", "linux", "ppc64le", False),
        ("3.12", "freebsd14", "arm64", False),
    ],
)
def test_onnx_runtime_is_asked_for_only_where_it_has_a_wheel(python, platform, machine, has_wheel):
    environment = {"python_version": python, "sys_platform": platform, "platform_machine": machine}
    assert REQUIRED["onnxruntime"].marker.evaluate(environment) == has_wheel
