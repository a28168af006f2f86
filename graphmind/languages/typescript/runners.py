"""Builds the test commands for JavaScript and TypeScript: jest, vitest, mocha, Playwright, `node --test` and others."""

from __future__ import annotations

import posixpath
import re
import shlex
import shutil
from typing import NamedTuple

from graphmind.languages.manifest_formats import value_at
from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    as_argument,
    folder_and_ancestors,
    folders_above,
    relative_path,
    selected_tests,
    shell_join,
    unique,
)
from graphmind.store.schema import File

JEST, VITEST, MOCHA, PLAYWRIGHT, NODE = "jest", "vitest", "mocha", "@playwright/test", "node:test"
# This stands for any unknown runner. It is started through the package's `test` script, and always runs every test.
SCRIPT = "npm test"


class _Tool(NamedTuple):
    """Describes how to recognise and start one test runner."""

    program: str  # This is the command, with its subcommand.
    script_pattern: str  # This matches the word that starts the runner in a package's script.
    module: str = ""  # This is the module that tests import, if its name differs from the runner's.
    settings: str = "(?!)"  # This matches the name of the runner's settings file. `(?!)` matches nothing.
    title_flag: str = ""  # This option selects tests by their title.


_TOOLS = {
    VITEST: _Tool("vitest run", "vitest", settings=r"vitest\.(?:config|workspace)\.", title_flag="-t"),
    JEST: _Tool("jest", r"jest(?:\.js)?|react-scripts|craco", "@jest/globals", r"jest\.config\.", "-t"),
    MOCHA: _Tool("mocha", r"_?mocha|ts-mocha", settings=r"\.mocharc\b", title_flag="-g"),
    NODE: _Tool("node --test", "--test"),
    "ava": _Tool("ava", "ava", settings=r"ava\.config\."),
    "tape": _Tool("tape", "tape"),
    "jasmine": _Tool("jasmine", "jasmine"),
    "bun:test": _Tool("bun test", "(?!)"),
    "deno": _Tool("deno test -A", "(?!)"),
    "cypress": _Tool("cypress run", "cypress", settings=r"cypress\.config\."),
    PLAYWRIGHT: _Tool("playwright test", "playwright", settings=r"playwright\.config\.", title_flag="-g"),
}
# Projects use these browser tools beside a unit test runner. A test file that does not import the tool is assigned to
# it only if the file's text matches the pattern.
_BROWSER_TOOLS = {
    PLAYWRIGHT: re.compile(r"\(\s*\{[^}]*\bpage\b[^}]*\}[^)]*\)\s*=>"),
    "cypress": re.compile(r"\bcy\.\w"),
}
# A package's main test script has one of these names.
_MAIN_SCRIPTS = ("test", "test:unit", "unit")
_OTHER_RUNTIMES = ("bun:test", "deno")
_GLOBAL_PROGRAMS = ("node", "bun", "deno")
_IMPORT = re.compile(r"""(?:\bfrom\s+|\brequire\(\s*|\bimport\s+)["']([\w@:/-]+)["']""")
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|[/._-])(?:test|spec|cy|e2e)s?[._-][^/]*$")
_TEST_NAME = re.compile(r"\.(?:test|spec)\.[cm]?[jt]sx?$")
_DECLARES_TESTS = re.compile(r"^\s*(?:await )?(?:Deno\.|QUnit\.)?(?:describe|suite|it|test)\b[\w.]*[(`]", re.MULTILINE)
_EXPORTS = re.compile(r"^(?:export |module\.exports|exports\.)", re.MULTILINE)
# This matches the parts of a title that are filled in at run time: `%s` or `$name` in a table's title, and `${...}` in
# a template.
_PLACEHOLDER = re.compile(r"\$\{.*\}|%[sdifjoOpc#$%]|\$[\w.#]+")
_PLAIN_TEST = re.compile(r"(?:it|test|specify)(?:\.(?:concurrent|only))?\(")
_REGEX_CHARACTER = re.compile(r"[\\^$.*+?()[\]{}|]")
# A runner may read these characters in a path as part of a regular expression or a glob.
_SPECIAL_PATH_CHARACTER = re.compile(r"[\\^$*+?()[\]{}|]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*")
# These options say how tests are loaded, so they are copied from the package's test script. Options that watch files or
# filter tests are not copied.
_OPTIONS_WITH_VALUE = re.compile(
    r"-[cru]|--(?:config|require|import|loader|experimental-loader|env|env-file|environment|rootDir|root|timeout"
    r"|testTimeout|ui|file|extension|conditions|node-option|setupFiles\w*|preset|mode|pool)"
)
_OPTIONS_WITHOUT_VALUE = re.compile(
    r"-i|--(?:experimental-(?!test-coverage)[\w-]+|runInBand|exit|forceExit|globals|dom)"
)


class Runners(Toolchain):
    families = ("typescript",)
    order = 2
    run_output = re.compile(r"(?:^|/)node_modules(?:/|$)")
    configuration = re.compile(
        r"(?:^|/)(?:package(?:-lock)?\.json|yarn\.lock|pnpm-(?:lock|workspace)\.yaml|bun\.lockb?|[tj]sconfig[\w.-]*\.json"
        r"|\.(?:babelrc|swcrc|mocharc)[\w.]*|(?:jest|vitest|vite|babel|playwright|cypress|ava)[\w.-]*\.config\.\w+"
        r"|(?:[\w.-]*[.-])?(?:setup-?[tT]ests?|(?:jest|vitest|tests?|global)[.-]?[sS]etup)\.[cm]?[jt]sx?"
        r"|(?:tests?|__tests__)/setup\.[cm]?[jt]sx?|__mocks__/.*|[^/]*\.snap)$"
    )
    black_box = re.compile(
        r"child_process|\bexeca\b|new Worker\(|\bpage\.goto\(|\bcy\.visit\(|import\.meta\.glob|\brequireActual\("
        r"""|\bimportActual\b|\b(?:require|import)\(\s*[^"'\s)]"""
    )

    def is_test_file(self, file: File) -> bool:
        if file.path.endswith(".d.ts") or not _TEST_PATH.search(file.path):
            return False
        text = self.project.text(file.path)
        # A file that declares tests but also exports something is taken for a helper that other test files call.
        return bool(_TEST_NAME.search(file.path) or (_DECLARES_TESTS.search(text) and not _EXPORTS.search(text)))

    def runner(self, path: str) -> Runner | None:
        runner = self._choose_runner(path)
        if runner.name not in _OTHER_RUNTIMES:
            return runner
        # A package that is tested on Node may also have tests for other runtimes, with scripts of their own.
        program, scripts = _TOOLS[runner.name].program.split()[0], self._scripts(runner.folder)
        script_names = [
            name for name in sorted(scripts, key=_script_order) if scripts[name].startswith(f"{program} test")
        ]
        if "test" not in scripts or "test" in script_names:
            return runner
        if not shutil.which(program):
            return None
        return Runner(SCRIPT, runner.folder, ("run", script_names[0])) if script_names else runner

    def _choose_runner(self, path: str) -> Runner:
        """Picks the runner that the file imports, or else the nearest configured one, or the nearest installed one."""
        names = self._candidate_runners(path)
        folders = list(folders_above(path))
        for folder in folders:
            for name in names:
                if self._is_configured(name, folder):
                    return Runner(name, folder)
            if len(names) > 1 and self._has_unknown_runner(folder):
                return Runner(SCRIPT, folder)
        for folder in folders:
            for name in names:
                if self._is_dependency(name, folder):
                    return Runner(name, folder)
        return Runner(names[0] if len(names) == 1 else SCRIPT, self.project.nearest(path, "package.json") or "")

    def identify(self, test: Test) -> tuple[str, str]:
        path, label = self.path_of(test), test.node.label
        name = self._runner_for_ids(path)
        if not _TOOLS[name].title_flag or not label.isprintable() or "\\n" in label:
            return name, self.identify_file(path)
        pattern = ".*".join(map(_escape_regex, _PLACEHOLDER.split(label)))
        title_filter = shell_join([_TOOLS[name].title_flag, _escape_leading_dash(pattern)])
        return name, f"{self.identify_file(path)} {title_filter}"

    def identify_file(self, path: str) -> str:
        name, argument = self._runner_for_ids(path), as_argument(path)
        if _SPECIAL_PATH_CHARACTER.search(path) and name in (JEST, PLAYWRIGHT):
            return shell_join(["--runTestsByPath", argument] if name == JEST else [_escape_regex(argument)])
        return shell_join([argument])

    def is_selectable(self, test: Test) -> bool:
        node = test.node
        call = self.project.source_line(node).encode()[node.col :].decode(errors="ignore")
        has_plain_title = node.name != "" and node.name == node.name.strip() and not _PLACEHOLDER.search(node.name)
        return has_plain_title and bool(_PLAIN_TEST.match(call))

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        name, folder = runner.name, runner.folder
        if name == SCRIPT:
            return self.run_all(runner)
        program, paths = self._program(runner), [as_argument(path, folder) for path in selection]
        # A test is selected by its own title, without the titles of the `describe` blocks around it. So it does not
        # matter how the runner joins those titles.
        titles = unique(_escape_regex(test.node.name) for test in selected_tests(selection))
        if titles and _TOOLS[name].title_flag:
            # Playwright puts a test's tags after its title.
            anchor = "" if name == PLAYWRIGHT else "$"
            program += [_TOOLS[name].title_flag, f"({'|'.join(titles)}){anchor}"]
        if name in (JEST, VITEST):
            settings = self._settings_text(runner)
            if "passWithNoTests" in settings:
                program.append("--passWithNoTests=false")
            # Coverage is turned off, because a partial run would fail the project's coverage threshold.
            if re.search("[tT]hreshold", settings):
                program.append("--coverage=false" if name == JEST else "--coverage.enabled=false")
        match name:
            case "jest":
                paths.insert(0, "--runTestsByPath")
            case "mocha":
                paths.append("--fail-zero")
            case "@playwright/test":
                paths = [_escape_regex(path) for path in paths]
            case "bun:test":
                paths = [f"./{path}" for path in paths]
            case "cypress":
                paths = ["--spec", ",".join(paths)]
            case "node:test":
                return _node_test_commands(folder, program, paths)
        return [Command(folder, [*program, *paths])]

    def run_all(self, runner: Runner) -> list[Command]:
        if runner.name == SCRIPT:
            if not self._scripts(runner.folder).get("test"):
                manifest = posixpath.join(runner.folder, "package.json")
                raise NoRunnerError(f"{manifest} names no test runner and has no test script")
            return [Command(runner.folder, ["env", "CI=true", "npm", *(runner.options or ["test"])])]
        if runner.name in (JEST, VITEST, PLAYWRIGHT, "cypress"):
            strict = ["--passWithNoTests=false"] if "passWithNoTests" in self._settings_text(runner) else []
            return [Command(runner.folder, [*self._program(runner), *strict])]
        # The other runners search only a few folders, so they are given every file.
        return self.run_files(runner, self.suites[runner])

    def _runner_for_ids(self, path: str) -> str:
        """Returns the runner whose syntax is used for a file's test ids. An unknown runner counts as jest."""
        name = self._choose_runner(path).name
        return JEST if name == SCRIPT else name

    def _candidate_runners(self, path: str) -> list[str]:
        """Returns the names of the runners that a test file may be written for."""
        text = self.project.text(path)
        imported = set(_IMPORT.findall(text))
        for name, tool in _TOOLS.items():
            if (tool.module or name) in imported:
                return [name]
        if "Deno.test" in text:
            return ["deno"]
        for name, pattern in _BROWSER_TOOLS.items():
            if pattern.search(text) and any(self._is_dependency(name, folder) for folder in folders_above(path)):
                return [name]
        return [name for name in _TOOLS if name not in _BROWSER_TOOLS]

    def _is_configured(self, name: str, folder: str) -> bool:
        has_settings = any(re.match(_TOOLS[name].settings, file) for file in self.project.names(folder))
        return (
            has_settings
            or name in self.project.manifest(folder, "package.json")
            or bool(self._script_words(name, folder))
        )

    def _is_dependency(self, name: str, folder: str) -> bool:
        manifest = self.project.manifest(folder, "package.json")
        return any(value_at(manifest, kind, name) is not None for kind in ("devDependencies", "dependencies"))

    def _has_unknown_runner(self, folder: str) -> bool:
        """Says whether the package's `test` script starts a runner that is not in `_TOOLS`, such as `ng test`."""
        script = self._scripts(folder).get("test", "")
        is_known = any(self._is_dependency(name, folder) for name in _TOOLS if name not in _BROWSER_TOOLS)
        return bool(script) and "no test specified" not in script and not is_known

    def _scripts(self, folder: str) -> dict[str, str]:
        scripts = value_at(self.project.manifest(folder, "package.json"), "scripts")
        return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}

    def _script_words(self, name: str, folder: str) -> list[str]:
        """Returns the words of the command in `package.json` that starts a runner. Main scripts are tried first."""
        scripts = self._scripts(folder)
        for script_name in sorted(
            (script_name for script_name in scripts if re.search("test|e2e|unit", script_name)), key=_script_order
        ):
            for command in re.split(r"&&|\|\||[;|]", scripts[script_name]):
                try:
                    words = shlex.split(command)
                except ValueError:
                    continue
                if any(re.fullmatch(_TOOLS[name].script_pattern, posixpath.basename(word)) for word in words):
                    # Only a main script's options are used, because other scripts run only some of the tests.
                    return words if script_name in _MAIN_SCRIPTS else [_TOOLS[name].program]
        return []

    def _settings_text(self, runner: Runner) -> str:
        """Returns the text of jest's and vitest's settings in a runner's folder."""
        names = (
            name for name in self.project.names(runner.folder) if re.match(r"(?:jest|vitest|vite)\.config\.", name)
        )
        inline = self.project.manifest(runner.folder, "package.json").get("jest", "")
        return "".join(self.project.text(runner.folder, name) for name in names) + str(inline)

    def _program(self, runner: Runner) -> list[str]:
        """Returns the runner's command, with the variables and the options that the project's own script gives it."""
        tool, words = _TOOLS[runner.name], self._script_words(runner.name, runner.folder)
        program, *subcommand = tool.program.split()
        names = map(posixpath.basename, words)
        start = next((index for index, name in enumerate(names) if re.fullmatch(tool.script_pattern, name)), 0)
        variables = [word for word in words[:start] if _ASSIGNMENT.fullmatch(word) and "$" not in word]
        if runner.name == NODE:
            options = _loading_options(words)
            if words[:1] == ["tsx"]:
                program = "tsx"
        else:
            options = _loading_options(words[start + 1 :])
            if "node" in words[:start] and (for_node := _loading_options(words[:start])):
                variables.append(f"NODE_OPTIONS={' '.join(for_node)}")
            if words[start : start + 1] in (["react-scripts"], ["craco"]):
                program, subcommand = words[start], ["test", "--watchAll=false"]
            elif words[start : start + 1] == ["ts-mocha"]:
                program = words[start]
        launcher = [program] if program in _GLOBAL_PROGRAMS else self._launcher(program, runner.folder)
        environment = ["env", *variables] if variables else []
        return [*environment, *launcher, *subcommand, *options]

    def _launcher(self, program: str, package: str) -> list[str]:
        """Returns the command that starts an installed program, without ever downloading it."""
        for folder in folder_and_ancestors(package):
            if self.project.exists(path := posixpath.join(folder, "node_modules/.bin", program)):
                return [relative_path(path, package)]
            if self.project.exists(folder, ".pnp.cjs"):
                return ["yarn", program]
        return ["npx", "--no-install", program]


def _node_test_commands(folder: str, program: list[str], paths: list[str]) -> list[Command]:
    """Returns the commands that run files with `node --test`.

    From version 21 on, Node reads paths as globs, and reports success if a glob matches no file. So a file whose path
    holds a glob character is run as a plain script.
    """
    plain_paths = [path for path in paths if not _SPECIAL_PATH_CHARACTER.search(path)]
    commands = [Command(folder, [*program, *plain_paths])] if plain_paths else []
    node = [word for word in program if word != "--test"]
    return commands + [Command(folder, [*node, path]) for path in paths if _SPECIAL_PATH_CHARACTER.search(path)]


def _script_order(script_name: str) -> tuple[int, str]:
    """Returns a sort key that puts the main test scripts first, and the others in order of name."""
    position = _MAIN_SCRIPTS.index(script_name) if script_name in _MAIN_SCRIPTS else len(_MAIN_SCRIPTS)
    return position, script_name


def _loading_options(words: list[str]) -> list[str]:
    """Returns the options in a script that say how tests are loaded, with their values."""
    options = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, _ = word.partition("=")
        if _OPTIONS_WITH_VALUE.fullmatch(name):
            if equals:
                options.append(word)
            elif following and not following.startswith("-"):
                options += [word, following]
        elif _OPTIONS_WITHOUT_VALUE.fullmatch(name):
            options.append(word)
    return options


def _escape_regex(text: str) -> str:
    return _REGEX_CHARACTER.sub(r"\\\g<0>", text)


def _escape_leading_dash(pattern: str) -> str:
    return f"[-]{pattern[1:]}" if pattern.startswith("-") else pattern
