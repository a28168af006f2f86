"""Builds the test commands for Python: pytest, unittest, and Django's `manage.py test` and `runtests.py`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatch
from functools import cached_property

from graphmind.languages.toolchain import (
    Command,
    Project,
    Runner,
    Selection,
    Test,
    Toolchain,
    as_argument,
    folder_and_ancestors,
    folders_above,
    quote,
    relative_path,
)
from graphmind.store.schema import File
from graphmind.syntax.facts import CLASS_KINDS

PYTEST, UNITTEST, DJANGO, SCRIPT = "pytest", "unittest", "django", "script"

_PYTEST_CONFIG_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_CONFIG_FILES = (*_PYTEST_CONFIG_FILES, "pyproject.toml", "tox.ini", "setup.cfg")
_PROJECT_FILES = (*_CONFIG_FILES, "setup.py", "manage.py")
_DEPENDENCY_FILE = re.compile(r".*requirements.*\.(?:txt|in)|Pipfile|setup\.py|noxfile\.py|Makefile|conftest\.py")
_DJANGO_SCRIPTS = {"manage.py": ("test", "--noinput"), "runtests.py": ()}
_DJANGO_TEST_SETTINGS_FILES = (
    "tests/settings.py",
    "tests/test_settings.py",
    "test_settings.py",
    "testproject/settings.py",
)
_DEFAULT_FILE_PATTERNS = ("test_*.py", "*_test.py")
_PYTHON_FILES_SETTING = re.compile(r"^python_files\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
# These pytest options change which functions and classes count as tests.
_CUSTOM_TEST_NAMES = re.compile(r"^python_(?:functions|classes)\s*=", re.MULTILINE)
_SETS_UP_DJANGO = re.compile(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure\(|django_find_project")
_DJANGO_SETTINGS_MODULE = re.compile(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""")
# This matches text that suggests that a file holds tests. The empty `tests.py` from Django's `startapp` must not match,
# because Django would report success on that file without running anything.
_HOLDS_TESTS = re.compile(r"\bdef (?:test|load_tests)|^\s*test\w* *=|^class \w+\(|^class Test|\bglobals\(\)", re.M)
_TESTS_WITHOUT_DEF = re.compile(r"^assert |\btest_\w* *=|\bsetattr\(", re.MULTILINE)
_IS_SCRIPT = re.compile(r"^(?:assert |if __name__ ?==)", re.MULTILINE)
_NEEDS_PYTEST = re.compile(r"^(?:(?:import|from) pytest\b|(?:async )?def test|test\w* *=)", re.MULTILINE)
_DERIVED_CLASS = re.compile(r"^\s*class \w+\((?!object\))", re.MULTILINE)
# The decorators listed here are known to keep a test's name, and the pattern matches all others. Any other decorator
# may replace a test with several tests of other names, as `parameterized.expand` does.
_RENAMING_DECORATOR = re.compile(
    r"^\s*@(?!(?:\w+\.)*(?:mark\.(?!parametrize|skip)|patch\b|override_settings|modify_settings|tag\b|freeze_time))",
    re.MULTILINE,
)
_DOCTESTS_IN_DOCS = re.compile(r"--doctest-glob|--markdown-docs|\bsybil\b")
# Django loads these modules itself, without an `import` statement, so a change to one may affect every test.
_LOADED_BY_DJANGO = re.compile(
    r"(?:^|/)(?:\w*settings\w*|apps|signals|receivers|middlewares?|context_processors|backends|migrations|templatetags)"
    r"(?:/.*)?\.py$"
)


class Runners(Toolchain):
    families = ("python",)
    order = 1
    run_output = re.compile(
        r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.coverage|\.venv)(?:/|$)"
    )
    packaging_scripts = ("setup.py",)
    folder_modules = ("__init__", *Toolchain.folder_modules)
    configuration = re.compile(
        r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|\.?pytest\.(?:ini|toml)|tox\.ini|(?:uv|poetry|pdm)\.lock"
        r"|Pipfile(?:\.lock)?|[\w-]*requirements[\w/-]*\.(?:txt|in)|manage\.py|runtests\.py|sitecustomize\.py)$"
    )
    black_box = re.compile(
        r"\b(?:subprocess\.|from subprocess|os\.(?:system|popen)|runpy\.|import_module\(|__import__\(|pkgutil\."
        r"|spec_from_file_location|call_command\(|client\.(?:get|post|put|patch|delete|head|options|generic|request)\("
        r"|live_server|render_to_string\(|get_template\(|pytester|doctest\.|entry_points\()"
    )

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._config_by_folder: dict[str, str] = {}
        self._dependencies_by_folder: dict[str, str] = {}

    def is_test_file(self, file: File) -> bool:
        name, root = posixpath.basename(file.path), self._project_root(file.path)
        if name == "conftest.py" or not name.endswith(".py"):
            return False
        is_collected = self._is_collected(file.path, root)
        if is_collected and _CUSTOM_TEST_NAMES.search(self._config_text(root)):
            return True
        if not is_collected and not (file.role == "test" and name.startswith("test")):
            return False
        text = self.project.text(file.path)
        if text and not is_collected and "def test" not in text and "load_tests" not in text:
            # The name is not proof: `tests.py` may hold only base classes, and `test.py` may implement a command.
            return self.project.has_tests(file) or bool(_TESTS_WITHOUT_DEF.search(text))
        return bool(_HOLDS_TESTS.search(text) or _IS_SCRIPT.search(text))

    def is_configuration(self, path: str) -> bool:
        # Django loads the module `apps.py`, but a folder named `apps` only holds a project's applications.
        is_loaded_by_django = _LOADED_BY_DJANGO.search(path.replace("apps/", ""))
        if is_loaded_by_django and self.project.nearest(path, "manage.py") is not None:
            return True
        return super().is_configuration(path)

    def runs_examples_in_docs(self) -> bool:
        config_files = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "conftest.py")
        return any(_DOCTESTS_IN_DOCS.search(self.project.text(name)) for name in config_files)

    def runner(self, path: str) -> Runner:
        root, text = self._project_root(path), self.project.text(path)
        if (
            not _HOLDS_TESTS.search(text)
            and _IS_SCRIPT.search(text)
            and not _CUSTOM_TEST_NAMES.search(self._config_text(root))
        ):
            return Runner(SCRIPT, root)
        config_and_dependencies = self._config_text(root) + self._dependency_text(root)
        uses_pytest = (
            "pytest" in config_and_dependencies
            or self.project.nearest(path, "conftest.py", *_PYTEST_CONFIG_FILES) is not None
        )
        needs_pytest = bool(_NEEDS_PYTEST.search(text)) or not _DERIVED_CLASS.search(text)
        conftests = "".join(self.project.text(folder, "conftest.py") for folder in folders_above(path))
        pytest_sets_up_django = uses_pytest and _SETS_UP_DJANGO.search(self._config_text(root) + conftests)
        if not pytest_sets_up_django and (django_setup := self._find_django(path, root)):
            django_runner, settings = django_setup
            # In a project without pytest, a top-level `def test_...` is only a helper, so Django can run the file.
            if not needs_pytest or (not uses_pytest and "pytest" not in text and _DERIVED_CLASS.search(text)):
                return django_runner
            if settings and re.search("pytest.django", config_and_dependencies):
                return Runner(PYTEST, root, (f"--ds={settings}",))
        is_importable = "." not in relative_path(path, root).removesuffix(".py")
        if uses_pytest or needs_pytest or not is_importable:
            return Runner(PYTEST, root)
        return Runner(UNITTEST, root)

    def _find_django(self, path: str, root: str) -> tuple[Runner, str] | None:
        """Returns Django's own runner and its settings module, or None outside a Django project.

        The settings module is "" if it is not known.
        """
        for folder in folders_above(path):
            for script, arguments in _DJANGO_SCRIPTS.items():
                source = self.project.text(folder, script)
                if "django" in source.lower() and "import pytest" not in source:
                    settings = _DJANGO_SETTINGS_MODULE.search(source)
                    return Runner(DJANGO, folder, (script, *arguments)), settings[1] if settings else ""
        # A reusable Django application has no `manage.py`. It only has a settings module for its tests.
        for name in _DJANGO_TEST_SETTINGS_FILES:
            if "INSTALLED_APPS" in self.project.text(root, name):
                module = _module_name(name, "")
                return Runner(DJANGO, root, ("-m", "django", "test", "--noinput", f"--settings={module}")), module
        return None

    def identify(self, test: Test) -> tuple[str, str]:
        """Returns the runner's name and the test's id, which is a Django label or a pytest node id.

        A unittest test gets a pytest node id, because pytest can run such tests too.
        """
        path = self.path_of(test)
        runner = self.runner(path)
        if runner.name == DJANGO:
            return DJANGO, quote(".".join([_module_name(path, runner.folder), *_test_name_parts(test)]))
        return PYTEST, quote("::".join([as_argument(path), *_test_name_parts(test)]))

    def identify_file(self, path: str) -> str:
        runner = self.runner(path)
        return quote(_module_name(path, runner.folder) if runner.name == DJANGO else as_argument(path))

    def is_selectable(self, test: Test) -> bool:
        path, decorators = self.path_of(test), self.project.decorators
        may_be_renamed = _RENAMING_DECORATOR.search(f"{decorators(test.node)}\n{decorators(test.scope)}")
        # An indented function outside a class is probably under an `if`, so it might not exist when the tests run.
        is_conditional = test.scope.kind != "class" and test.node.col not in (len("def "), len("async def "))
        has_custom_names = _CUSTOM_TEST_NAMES.search(self._config_text(self._project_root(path)))
        return not (may_be_renamed or is_conditional or has_custom_names or "[" in path)

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        if runner.name == SCRIPT:
            python = self._interpreter(runner)
            return [Command(runner.folder, [python, "-m", _module_name(path, runner.folder)]) for path in selection]
        arguments = []
        for path, tests in selection.items():
            if runner.name == PYTEST:
                # pytest reads `[` as the start of a test's parameters, so a path with `[` is replaced by a folder.
                file, separator = as_argument(_path_without_bracket(path), runner.folder), "::"
            else:
                file, separator = _module_name(path, runner.folder), "."
            arguments += [separator.join([file, *_test_name_parts(test)]) for test in tests] or [file]
        # Coverage is turned off, because running only some of the tests would miss the project's coverage threshold.
        if runner.name == PYTEST and re.search(r"addopts[^\]]*?--cov\b", self._config_text(runner.folder)):
            arguments.insert(0, "--no-cov")
        return [Command(runner.folder, [*self._program(runner), *arguments])]

    def run_all(self, runner: Runner) -> list[Command]:
        paths = self.suites.get(runner, [])
        if runner.name == SCRIPT:
            # In a project that has a real suite, test scripts are often tools to run by hand. So the scripts are left
            # out of a full run, and run only when a change affects them.
            has_only_scripts = all(other.name == SCRIPT for other in self.suites)
            return self.run_files(runner, paths) if has_only_scripts else []
        if "runtests.py" in runner.options:
            return [Command(runner.folder, self._program(runner))]
        if runner.name == PYTEST:
            return self._run_all_with_pytest(runner, paths)
        # unittest's discovery skips folders that are not packages, and reports success if it finds no tests. So the
        # files are named explicitly unless discovery would find them all.
        has_undiscovered = not all(self._is_discovered(path, runner.folder) for path in paths)
        has_other_suite = any(other != runner and other.folder.startswith(runner.folder) for other in self.suites)
        if has_undiscovered or (has_other_suite and runner.name == UNITTEST):
            return self.run_files(runner, paths)
        return [Command(runner.folder, self._program(runner))]

    def _run_all_with_pytest(self, runner: Runner, paths: list[str]) -> list[Command]:
        """Returns the command that runs a whole pytest suite.

        The files are named only if pytest's own collection would miss some, or would pick up another runner's files.
        """
        other_runners = [
            other for other in self.suites if other.folder == runner.folder and other.name in (DJANGO, UNITTEST)
        ]
        uncollected = [path for path in paths if not self._is_collected(path, runner.folder)]
        if other_runners or uncollected == paths or any(posixpath.basename(path) == "tests.py" for path in uncollected):
            return self.run_files(runner, paths)
        folder_prefix = f"{runner.folder}/" if runner.folder else ""
        nested = {other.folder for other in self.suites if other.folder.startswith(folder_prefix)} - {runner.folder}
        # A nested project runs from its own folder, with its own configuration.
        ignored = [
            f"--ignore={relative_path(folder, runner.folder)}"
            for folder in sorted(nested)
            if not any(path.startswith(f"{folder}/") for path in paths)
        ]
        return [Command(runner.folder, [*self._program(runner), *ignored])]

    def run_extra_checks(self, sources: Collection[str], selected: Collection[str], *, whole: bool) -> list[Command]:
        roots = {self._project_root(path) for path in sources}
        commands = []
        for root in sorted(root for root in roots if "--doctest-modules" in self._config_text(root)):
            # A doctest in any module may call the changed code.
            modules = [path for path in self._doctest_modules if self._project_root(path) == root]
            if modules:
                commands += self.run_files(Runner(PYTEST, root), modules)
        return commands

    @cached_property
    def _doctest_modules(self) -> list[str]:
        return sorted(file.path for file in self.code_files() if ">>> " in self.project.text(file.path))

    def _program(self, runner: Runner) -> list[str]:
        """Returns the start of a command, up to the tests that it names."""
        python = self._interpreter(runner)
        if runner.name != DJANGO:
            # `-m` puts the current folder on the import path, so that a project that is not installed can be imported.
            return [python, "-m", runner.name, *runner.options]
        return [python, *runner.options]

    def _interpreter(self, runner: Runner) -> str:
        """Returns the virtual environment's Python if the runner is installed there, or else `python3`."""
        program = {PYTEST: "pytest", DJANGO: "django-admin"}.get(runner.name, "python")
        for folder in folder_and_ancestors(runner.folder):
            for name in (".venv", "venv"):
                if self.project.exists(folder, name, "bin", program):
                    return relative_path(posixpath.join(folder, name, "bin/python"), runner.folder)
        return "python3"

    def _project_root(self, path: str) -> str:
        return self.project.nearest(path, *_PROJECT_FILES) or ""

    def _config_text(self, root: str) -> str:
        """Returns the text of the files in which pytest looks for its configuration, the nearest first."""
        if root not in self._config_by_folder:
            folders = folder_and_ancestors(root)
            texts = (self.project.text(folder, name) for folder in folders for name in _CONFIG_FILES)
            self._config_by_folder[root] = "\n".join(texts)
        return self._config_by_folder[root]

    def _dependency_text(self, root: str) -> str:
        """Returns the text of the files that may list the project's dependencies."""
        if root not in self._dependencies_by_folder:
            project, texts = self.project, []
            for folder in folder_and_ancestors(root):
                requirements_folder = posixpath.join(folder, "requirements")
                texts += [project.text(folder, name) for name in project.names(folder) if _DEPENDENCY_FILE.match(name)]
                texts += [project.text(requirements_folder, name) for name in project.names(requirements_folder)]
            self._dependencies_by_folder[root] = "\n".join(texts)
        return self._dependencies_by_folder[root]

    def _is_collected(self, path: str, root: str) -> bool:
        """Says whether pytest collects a file that is not named on its command line."""
        config = self._config_text(root)
        custom = _PYTHON_FILES_SETTING.search(config) if "python_files" in config else None
        patterns = re.findall(r"[\w*?./-]+", custom[1]) if custom else _DEFAULT_FILE_PATTERNS
        return any(
            fnmatch(f"/{path}", f"*/{glob}") if "/" in glob else fnmatch(posixpath.basename(path), glob)
            for glob in patterns
        )

    def _is_discovered(self, path: str, root: str) -> bool:
        """Says whether unittest discovers a file that is not named on its command line."""
        parent_folders = (folder for folder in folders_above(path) if len(folder) > len(root))
        has_test_name = posixpath.basename(path).startswith("test")
        return has_test_name and all(self.project.exists(folder, "__init__.py") for folder in parent_folders)


def _test_name_parts(test: Test) -> list[str]:
    return [*(test.scope.label.split(".") if test.scope.kind in CLASS_KINDS else ()), test.node.name]


def _module_name(path: str, folder: str) -> str:
    return relative_path(path, folder).removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _path_without_bracket(path: str) -> str:
    """Returns the path unchanged if it has no `[`, or else the deepest parent folder whose path has no `[`."""
    return posixpath.dirname(path.partition("[")[0]) if "[" in path else path
