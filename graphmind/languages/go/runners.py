"""Builds the test commands for Go: `go test`, in each module and with the build tags that a file needs."""

from __future__ import annotations

import platform
import posixpath
import re
import sys
from collections.abc import Collection, Iterable
from itertools import combinations

from graphmind.languages.toolchain import (
    Command,
    Runner,
    Selection,
    Test,
    Toolchain,
    relative_path,
    selected_tests,
    shell_join,
    unique,
)
from graphmind.store.schema import File
from graphmind.syntax.facts import CLASS_KINDS

_SYSTEMS = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos"
_PROCESSORS = "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x wasm"
_PLATFORMS = frozenset(f"{_SYSTEMS} {_PROCESSORS}".split())
_THIS_PROCESSOR = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_THIS_PLATFORM = frozenset({sys.platform.rstrip("0123456789"), _THIS_PROCESSOR, "unix", "cgo", "gc"})
# By convention, no ordinary build sets these tags.
_NEVER_SET = frozenset({"ignore", "tools", "gccgo", "race"})
# Every subset of a file's tags is tried, so at most this many tags are considered.
_MAX_TAGS = 8

_CONSTRAINT = re.compile(r"^//go:build (.*)|^// \+build (.*)|^package ", re.MULTILINE)
_TOKEN = re.compile(r"[\w.]+|&&|\|\||[!()]")
_TEST_FUNCTION = re.compile(r"^func (?:\([^)]*\) )?(?:Test(?!Main\b)|Example|Fuzz)|^var _ = \w*\.?Describe", re.M)
_IGNORED_FOLDER = re.compile(r"(?:^|/)(?:testdata/|[_.])")


class Runners(Toolchain):
    families = ("go",)
    order = 3
    configuration = re.compile(r"(?:^|/)go\.(?:mod|sum|work|work\.sum)$")
    black_box = re.compile(r"\bexec\.Command|\btestscript\.|\bplugin\.Open")

    def is_test_file(self, file: File) -> bool:
        return file.path.endswith("_test.go") and bool(_TEST_FUNCTION.search(self.project.text(file.path)))

    def runner(self, path: str) -> Runner | None:
        module, tags = self.project.nearest(path, "go.mod") or "", self._build_tags(path)
        if tags is None or _IGNORED_FOLDER.search(relative_path(path, module)):
            return None
        return Runner("go test", module, ("-tags", ",".join(tags)) if tags else ())

    def identify(self, test: Test) -> tuple[str, str]:
        # A method of a test suite runs as a subtest, so the pattern leaves the name of the parent test open.
        pattern = f"/^{test.node.name}$" if test.scope.kind in CLASS_KINDS else f"^{test.node.name}$"
        return "go test", f"{self.identify_file(self.path_of(test))} {shell_join(['-run', pattern])}"

    def identify_file(self, path: str) -> str:
        """Returns the arguments of `go test` that select a file's package.

        Go can test a nested module only from that module's folder, unless `go.work` lists the module. The arguments
        then start with `-C folder`, which needs Go 1.20.
        """
        runner = self.runner(path) or Runner("", "")
        if runner.folder and (not self.project.exists("go.work") or self._is_outside_workspace(runner.folder)):
            return shell_join(["-C", runner.folder, *runner.options, *_package_arguments([path], runner.folder)])
        return shell_join([*runner.options, *_package_arguments([path], "")])

    def is_selectable(self, test: Test) -> bool:
        # An example runs only if it states its output.
        return test.node.kind == "function" and not test.node.name.startswith("Example")

    def mentions_file(self, name: str, source: str) -> bool:
        return super().mentions_file(name, source) or bool(re.search(f"go:embed .*{re.escape(name)}", source))

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        names = unique(test.node.name for test in selected_tests(selection))
        pattern = ["-run", f"^({'|'.join(names)})$"] if names else []
        return [self._go_command(runner, "test", *pattern, *_package_arguments(selection, runner.folder))]

    def run_all(self, runner: Runner) -> list[Command]:
        if runner.options:
            return self.run_files(runner, self.suites[runner])
        return [self._go_command(runner, "test", "./...")]

    def run_extra_checks(self, sources: Collection[str], selected: Collection[str], *, whole: bool) -> list[Command]:
        """Returns the commands that check affected source files which the selected tests would not compile.

        A file that needs build tags is tested or built with those tags. A package that nothing imports is built.
        """
        project, selected_folders = self.project, {posixpath.dirname(path) for path in selected}
        tested_packages = {(self.runner(path), posixpath.dirname(path)) for path in selected}
        folders_with_tests = {posixpath.dirname(path) for path in self.test_files}
        paths_by_command: dict[tuple[str, Runner], list[str]] = {}
        for path in sorted(sources):
            runner, folder = self.runner(path), posixpath.dirname(path)
            if runner is None or (runner, folder) in tested_packages:
                continue
            if runner.options:
                verb = "test" if folder in folders_with_tests else "build"
                paths_by_command.setdefault((verb, runner), []).append(path)
            elif not whole and folder not in selected_folders and not project.is_imported(project.files[path]):
                paths_by_command.setdefault(("build", runner), []).append(path)
        return [
            self._go_command(runner, verb, *_package_arguments(paths, runner.folder))
            for (verb, runner), paths in paths_by_command.items()
        ]

    def _go_command(self, runner: Runner, verb: str, *arguments: str) -> Command:
        # `-count=1` turns off Go's result cache, which does not notice the files that a test's subprocess reads.
        options = ["-count=1"] if verb == "test" else ["-o", "/dev/null"]
        words = ["go", verb, *options, *runner.options, *arguments]
        return Command(
            runner.folder, ["env", "GOWORK=off", *words] if self._is_outside_workspace(runner.folder) else words
        )

    def _is_outside_workspace(self, module: str) -> bool:
        """Says whether a module is missing from the `go.work` above it. Go then runs there only with `GOWORK=off`."""
        workspace = self.project.nearest(posixpath.join(module, "go.mod"), "go.work")
        if workspace is None:
            return False
        listed = [words[0] for words in self.project.manifest(workspace, "go.work").get("use", ())]
        return relative_path(module, workspace) not in map(posixpath.normpath, listed)

    def _build_tags(self, path: str) -> tuple[str, ...] | None:
        """Returns the fewest build tags that make Go compile a file on this machine, or None if no tags do."""
        if _is_named_for_other_platform(path):
            return None
        constraint = _CONSTRAINT.search(self.project.text(path))
        if not constraint or not constraint.lastindex:
            return ()
        # In the older `+build` form, a space means "or" and a comma means "and".
        expression = constraint[1] or " || ".join((constraint[2] or "").split()).replace(",", " && ")
        tokens = _TOKEN.findall(expression)
        names = {token for token in tokens if token[0] not in "&|!()"}
        always_set = _THIS_PLATFORM | {name for name in names if name.startswith("go1.")}
        settable = sorted(names - always_set - _PLATFORMS - _NEVER_SET)[:_MAX_TAGS]
        for count in range(len(settable) + 1):
            for tags in combinations(settable, count):
                if _evaluate_constraint(tokens[::-1], always_set.union(tags)):
                    return tags
        return None


def _is_named_for_other_platform(path: str) -> bool:
    """Says whether a file's name restricts it to another system or processor, as `poll_windows.go` does on Linux."""
    suffixes = posixpath.basename(path).removesuffix(".go").removesuffix("_test").split("_")[1:][-2:]
    if not suffixes or suffixes[-1] not in _PLATFORMS:
        return False
    return not _PLATFORMS.intersection(suffixes) <= _THIS_PLATFORM


def _evaluate_constraint(tokens: list[str], tags: Collection[str]) -> bool:
    """Evaluates a build constraint, up to its end or an unmatched `)`. `tokens` is reversed, and is consumed."""
    # The constraint is an "or" of terms, and each term is an "and" of values.
    any_term, term, negated = False, True, False
    while tokens and (token := tokens.pop()) != ")":
        if token == "||":
            any_term, term = any_term or term, True
        elif token == "!":
            negated = not negated
        elif token != "&&":
            value = _evaluate_constraint(tokens, tags) if token == "(" else token in tags
            term, negated = term and value != negated, False
    return any_term or term


def _package_arguments(paths: Iterable[str], module: str) -> list[str]:
    folders = unique(relative_path(posixpath.dirname(path), module) for path in paths)
    return ["." if folder == "." else f"./{folder}" for folder in folders]
