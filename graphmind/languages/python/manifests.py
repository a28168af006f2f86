"""Reads Python's manifests, such as `pyproject.toml` and `setup.py`, and describes the layout of its projects."""

from __future__ import annotations

import ast
import re
import tomllib
import warnings
from contextlib import suppress

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import DependencyScope, ManifestSummary, escape_leading_dash
from graphmind.languages.manifest_formats import parse_ini, string_list, table_at

# Only this many characters of a requirement are matched, so that a very long line stays cheap.
_MAX_REQUIREMENT_LENGTH = 500
# This captures a requirement's name and its version constraint, as in `requests[socks] >= 2.0`.
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\]\s*)?(?:([<>=!~(][^;#\\]*?)\s*)?(?:[;#@\\]|--|$)")
# An extra or a requirements file with such a word in its name lists development dependencies.
_DEVELOPMENT_GROUP = re.compile(r"(?i)(?<![a-z])(?:dev\w*|test\w*|docs?|lint\w*|typ(?:ing|es)|ci|build)(?![a-z])")


def _add_requirements(manifest: ManifestSummary, lines: object, scope: DependencyScope = "runtime") -> None:
    for line in string_list(lines):
        if match := _REQUIREMENT.match(line[:_MAX_REQUIREMENT_LENGTH]):
            manifest.add_dependency(match[1], match[2], scope)


def _add_extras(manifest: ManifestSummary, extras: object) -> None:
    for name, lines in table_at(extras).items():
        _add_requirements(manifest, lines, "dev" if _DEVELOPMENT_GROUP.search(str(name)) else "optional")


def _add_entry_points(manifest: ManifestSummary, entry_points: object) -> None:
    for kind in ("console_scripts", "gui_scripts"):
        for line in string_list(table_at(entry_points).get(kind)):
            name, _, target = line.partition("=")
            manifest.add_entry_point(name, target.strip())


def _add_pytest_command(manifest: ManifestSummary, *, configured: bool = False) -> None:
    if configured or "pytest" in manifest.dependencies:
        run_prefix = next(([tool, "run"] for tool in ("uv", "poetry", "pdm") if manifest.find_file(f"{tool}.lock")), [])
        manifest.add_command("test", *run_prefix, "pytest")


def _summarize_pyproject(manifest: ManifestSummary, text: str) -> None:
    data = tomllib.loads(text)
    project, tool = table_at(data, "project"), table_at(data, "tool")
    poetry = table_at(tool, "poetry")
    for table in (project, poetry):
        manifest.set_package_info(table.get("name"), table.get("version"), table.get("description"))
        for name, target in {**table_at(table, "scripts"), **table_at(table, "gui-scripts")}.items():
            manifest.add_entry_point(name, target)
    _add_requirements(manifest, project.get("dependencies"))
    manifest.add_dependencies(
        {name: version for name, version in table_at(poetry, "dependencies").items() if name != "python"}
    )
    _add_extras(manifest, project.get("optional-dependencies"))
    for lines in (*table_at(data, "dependency-groups").values(), table_at(tool, "uv").get("dev-dependencies")):
        _add_requirements(manifest, lines, "dev")
    manifest.add_dependencies(poetry.get("dev-dependencies"), "dev")
    for group in table_at(poetry, "group").values():
        manifest.add_dependencies(table_at(group, "dependencies"), "dev")
    manifest.members = string_list(table_at(tool, "uv", "workspace").get("members"))

    _add_pytest_command(manifest, configured="pytest" in tool)
    if "tox" in tool:
        manifest.add_command("test", "tox")
    if manifest.find_file("uv.lock"):
        manifest.add_command("install", "uv", "sync")
    elif poetry:
        manifest.add_command("install", "poetry", "install")
    elif project or "build-system" in data:
        manifest.add_command("install", "pip", "install", "-e", ".")
    if "ruff" in tool:
        manifest.add_command("lint", "ruff", "check")
    if "mypy" in tool:
        has_configured_targets = any(key in table_at(tool, "mypy") for key in ("files", "packages", "modules"))
        targets = [] if has_configured_targets else ["."]
        manifest.add_command("lint", "mypy", *targets)


def _summarize_setup_cfg(manifest: ManifestSummary, text: str) -> None:
    data = parse_ini(text)
    metadata = table_at(data, "metadata")
    manifest.set_package_info(metadata.get("name"), metadata.get("version"), metadata.get("description"))
    _add_requirements(manifest, table_at(data, "options").get("install_requires"))
    _add_extras(manifest, table_at(data, "options.extras_require"))
    _add_entry_points(manifest, table_at(data, "options.entry_points"))
    _add_pytest_command(manifest, configured="tool:pytest" in data)


def _summarize_setup_py(manifest: ManifestSummary, text: str) -> None:
    """Reads the arguments of `setup()` that are literals, or variables that hold literals. The file is never run."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(text)))
    variables = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    arguments = {}
    for call in nodes:
        if isinstance(call, ast.Call) and getattr(call.func, "id", getattr(call.func, "attr", "")) == "setup":
            manifest.add_command("install", "pip", "install", "-e", ".")
            for keyword in call.keywords:
                with suppress(ValueError, TypeError):
                    value = variables.get(getattr(keyword.value, "id", ""), keyword.value)
                    arguments[keyword.arg] = ast.literal_eval(value)
    manifest.set_package_info(arguments.get("name"), arguments.get("version"), arguments.get("description"))
    _add_requirements(manifest, arguments.get("install_requires"))
    _add_extras(manifest, arguments.get("extras_require"))
    _add_requirements(manifest, arguments.get("tests_require"), "dev")
    _add_entry_points(manifest, arguments.get("entry_points"))
    _add_pytest_command(manifest)


def _summarize_requirements(manifest: ManifestSummary, text: str) -> None:
    _add_requirements(manifest, text, "dev" if _DEVELOPMENT_GROUP.search(manifest.path) else "runtime")
    if manifest.path.rpartition("/")[2] == "requirements.txt":
        manifest.add_command("install", "pip", "install", "-r", "requirements.txt")
    if not manifest.folder:
        _add_pytest_command(manifest)


def _summarize_pipfile(manifest: ManifestSummary, text: str) -> None:
    data = tomllib.loads(text)
    manifest.add_dependencies(data.get("packages"))
    manifest.add_dependencies(data.get("dev-packages"), "dev")
    manifest.add_command("install", "pipenv", "install")
    manifest.add_scripts("pipenv run", table_at(data, "scripts"))


def _summarize_tox(manifest: ManifestSummary, text: str) -> None:
    data = parse_ini(text)
    if "pytest" in data:
        _add_pytest_command(manifest, configured=True)
    if "tox" in data or "testenv" in data:
        manifest.add_command("test", "tox")


def _summarize_pytest_ini(manifest: ManifestSummary, text: str) -> None:
    _add_pytest_command(manifest, configured=True)


def _summarize_noxfile(manifest: ManifestSummary, text: str) -> None:
    manifest.add_scripts("nox -s", re.findall(r"(?m)^@nox\.session(?!.*name=).*\ndef (\w+)", text))


def _summarize_manage_py(manifest: ManifestSummary, text: str) -> None:
    if "execute_from_command_line" in text:
        manifest.add_command("test", "python", "manage.py", "test")
        manifest.add_command("run", "python", "manage.py", "runserver")


def _summarize_test_script(manifest: ManifestSummary, text: str) -> None:
    manifest.add_command("test", "python", escape_leading_dash(manifest.path.rpartition("/")[2]))


_REQUIREMENTS_FILE = r"[\w.-]*requirements[\w.-]*\.(?:txt|in)|requirements/[^/]+\.(?:txt|in)"

LAYOUT = ProjectLayout(
    order=1,
    manifests=(
        ManifestType(r"pyproject\.toml", "python", "python", _summarize_pyproject),
        ManifestType(r"setup\.cfg", "python", "python", _summarize_setup_cfg),
        ManifestType(r"setup\.py", "python", "python", _summarize_setup_py),
        ManifestType(r"Pipfile", "python", "python", _summarize_pipfile),
        ManifestType(_REQUIREMENTS_FILE, "python", "python", _summarize_requirements),
        ManifestType(r"pytest\.ini", "python", "python", _summarize_pytest_ini),
        ManifestType(r"manage\.py", "python", "python", _summarize_manage_py),
        ManifestType(r"tox\.ini", "python", "python", _summarize_tox),
        ManifestType(r"noxfile\.py", "python", "python", _summarize_noxfile),
        ManifestType(r"run[_-]?tests?\.py", "script", "", _summarize_test_script, is_script=True),
    ),
    root_markers=r"pyproject\.toml|setup\.(?:py|cfg)",
    entry_paths=(
        r"(?:.*/)?__main__\.py|(?:[^/]+/){0,2}[aw]sgi\.py"
        r"|(?:(?:apps|packages|services)/[^/]+/|[^/]+/(?=src/))?(?:src/|lib/|public/)?manage\.py"
    ),
    entry_extensions="py",
    settings_files=r"(?:app|local_|global_)?settings(?:\.\w+)?\.py",
    tool_files=r"\.flake8",
    build_scripts=r"^(?:setup|noxfile)\.py$",
    declaration_files=r"\.pyi$",
    package_docs=r".*/__init__\.py",
    manifest_tags="pyproject:toml",
    package_stems=("__init__", "__main__"),
)
