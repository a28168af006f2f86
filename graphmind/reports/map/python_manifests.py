"""Readers for Python's many manifests."""

from __future__ import annotations

import ast
import configparser
import re
import tomllib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphmind.reports.map.manifest import Manifest, Scope, strings, table

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\]\s*)?(?:([<>=!~(][^;#\\]*?)\s*)?(?:[;#@\\]|--|$)")
_FOR_DEVELOPERS = re.compile(r"(?i)(?<![a-z])(?:dev\w*|test\w*|docs?|lint\w*|typ(?:ing|es)|ci|build)(?![a-z])")


def _require(manifest: Manifest, lines: object, scope: Scope = "runtime") -> None:
    for line in strings(lines):
        if found := _REQUIREMENT.match(line[:500]):
            manifest.need(found[1], found[2], scope)


def _extras(manifest: Manifest, extras: object) -> None:
    for name, lines in table(extras).items():
        _require(manifest, lines, "dev" if _FOR_DEVELOPERS.search(str(name)) else "optional")


def _scripts(manifest: Manifest, entry_points: object) -> None:
    for kind in ("console_scripts", "gui_scripts"):
        for line in strings(table(entry_points).get(kind)):
            name, _, target = line.partition("=")
            manifest.enter(name, target.strip())


def _sections(text: str) -> Mapping[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def _offer_tests(manifest: Manifest, *, configured: bool = False) -> None:
    if configured or "pytest" in manifest.dependencies:
        runner = next(([tool, "run"] for tool in ("uv", "poetry", "pdm") if manifest.beside(f"{tool}.lock")), [])
        manifest.offer("test", *runner, "pytest")


def pyproject(manifest: Manifest, text: str) -> None:
    data = tomllib.loads(text)
    project, tool = table(data, "project"), table(data, "tool")
    poetry = table(tool, "poetry")
    for part in (project, poetry):
        manifest.describe(part.get("name"), part.get("version"), part.get("description"))
        for name, target in {**table(part, "scripts"), **table(part, "gui-scripts")}.items():
            manifest.enter(name, target)
    _require(manifest, project.get("dependencies"))
    manifest.need_all({name: it for name, it in table(poetry, "dependencies").items() if name != "python"})
    _extras(manifest, project.get("optional-dependencies"))
    for lines in (*table(data, "dependency-groups").values(), table(tool, "uv").get("dev-dependencies")):
        _require(manifest, lines, "dev")
    manifest.need_all(poetry.get("dev-dependencies"), "dev")
    for group in table(poetry, "group").values():
        manifest.need_all(table(group, "dependencies"), "dev")
    manifest.members = strings(table(tool, "uv", "workspace").get("members"))

    _offer_tests(manifest, configured="pytest" in tool)
    if "tox" in tool:
        manifest.offer("test", "tox")
    if manifest.beside("uv.lock"):
        manifest.offer("install", "uv", "sync")
    elif poetry:
        manifest.offer("install", "poetry", "install")
    elif project or "build-system" in data:
        manifest.offer("install", "pip", "install", "-e", ".")
    if "ruff" in tool:
        manifest.offer("lint", "ruff", "check")
    if "mypy" in tool:
        manifest.offer("lint", "mypy", *["."] * table(tool, "mypy").keys().isdisjoint(("files", "packages", "modules")))


def setup_cfg(manifest: Manifest, text: str) -> None:
    data = _sections(text)
    about = table(data, "metadata")
    manifest.describe(about.get("name"), about.get("version"), about.get("description"))
    _require(manifest, table(data, "options").get("install_requires"))
    _extras(manifest, table(data, "options.extras_require"))
    _scripts(manifest, table(data, "options.entry_points"))
    _offer_tests(manifest, configured="tool:pytest" in data)


def setup_py(manifest: Manifest, text: str) -> None:
    """Only what is written out, in the call or in a variable."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(text)))
    variables = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    given = {}
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "id", getattr(call.func, "attr", "")) == "setup":
            manifest.offer("install", "pip", "install", "-e", ".")
            for keyword in call.keywords:
                with suppress(ValueError, TypeError):
                    value = variables.get(getattr(keyword.value, "id", ""), keyword.value)
                    given[keyword.arg] = ast.literal_eval(value)
    manifest.describe(given.get("name"), given.get("version"), given.get("description"))
    _require(manifest, given.get("install_requires"))
    _extras(manifest, given.get("extras_require"))
    _require(manifest, given.get("tests_require"), "dev")
    _scripts(manifest, given.get("entry_points"))
    _offer_tests(manifest)


def requirements(manifest: Manifest, text: str) -> None:
    _require(manifest, text, "dev" if _FOR_DEVELOPERS.search(manifest.path) else "runtime")
    if manifest.path.rpartition("/")[2] == "requirements.txt":
        manifest.offer("install", "pip", "install", "-r", "requirements.txt")
    if not manifest.folder:
        _offer_tests(manifest)


def pipfile(manifest: Manifest, text: str) -> None:
    data = tomllib.loads(text)
    manifest.need_all(data.get("packages"))
    manifest.need_all(data.get("dev-packages"), "dev")
    manifest.offer("install", "pipenv", "install")
    manifest.offer_each("pipenv run", table(data, "scripts"))


def tox(manifest: Manifest, text: str) -> None:
    data = _sections(text)
    if "pytest" in data:
        _offer_tests(manifest, configured=True)
    if "tox" in data or "testenv" in data:
        manifest.offer("test", "tox")


def pytest_ini(manifest: Manifest, text: str) -> None:
    _offer_tests(manifest, configured=True)


def noxfile(manifest: Manifest, text: str) -> None:
    manifest.offer_each("nox -s", re.findall(r"(?m)^@nox\.session(?!.*name=).*\ndef (\w+)", text))


def manage(manifest: Manifest, text: str) -> None:
    if "execute_from_command_line" in text:
        manifest.offer("test", "python", "manage.py", "test")
        manifest.offer("run", "python", "manage.py", "runserver")
