"""Builds the test commands for C# and F#: one `dotnet test` for each test project."""

from __future__ import annotations

import posixpath
import re

from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    as_argument,
    folders_above,
    shell_join,
    unique,
)
from graphmind.store.schema import File

_TEST_ATTRIBUTE = re.compile(r"[\[,]<?\s*(?:[\w.]+\.)?(?:\w*Fact|\w*Theory|Test|TestCase\w*|\w*TestMethod)\s*[\](,>]")
_PLAIN_ATTRIBUTE = re.compile(r"\s*\[(?:Fact|Test|TestMethod)\][\w\s<>]*")
# Without this setting, a test run succeeds even if its filter matches no test.
_FAIL_IF_EMPTY = ("--", "RunConfiguration.TreatNoTestsAsError=true")


class Runners(Toolchain):
    families = ("csharp", "fsharp")
    order = 6
    configuration = re.compile(r"\.(?:[cf]sproj|slnx?|props|targets|runsettings)$|(?:^|/)global\.json$")
    black_box = re.compile(r"\bWebApplicationFactory\b|\bTestServer\b|\bProcess\.Start\(|\bActivator\.")

    def is_test_file(self, file: File) -> bool:
        return "test" in file.path.lower() and bool(_TEST_ATTRIBUTE.search(self.project.text(file.path)))

    def runner(self, path: str) -> Runner:
        for folder in folders_above(path):
            if names := sorted(name for name in self.project.names(folder) if name.endswith((".csproj", ".fsproj"))):
                return Runner("dotnet test", "", (as_argument(posixpath.join(folder, names[0])),))
        return Runner("dotnet test", "")

    def identify(self, test: Test) -> tuple[str, str]:
        # NUnit adds a test case's arguments to its name, so such a test needs `~` (contains) rather than `=`.
        operator = "=" if self.is_selectable(test) else "~"
        return "dotnet test", shell_join(["--filter", f"FullyQualifiedName{operator}{_full_name(test)}"])

    def identify_file(self, path: str) -> str:
        return shell_join(["--filter", "|".join(f"FullyQualifiedName~{name}" for name in self.class_names(path))])

    def is_selectable(self, test: Test) -> bool:
        decorators = self.project.decorators
        is_generic = "<" in test.scope.signature.partition(":")[0]
        # A `TestFixture` attribute with arguments adds them to the name of the class.
        is_parameterized = "TestFixture" in decorators(test.scope).replace("TestFixture]", "")
        return bool(_PLAIN_ATTRIBUTE.fullmatch(decorators(test.node))) and not (is_generic or is_parameterized)

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        if any(not tests and not self.project.classes(path) for path, tests in selection.items()):
            return self.run_all(runner)
        names = []
        for path, tests in selection.items():
            names += [_full_name(test) for test in tests] or self.class_names(path)
        filter_ = "|".join(f"FullyQualifiedName~{name}" for name in unique(names))
        return [Command("", [*_dotnet_test_command(runner), "--filter", filter_, *_FAIL_IF_EMPTY])]

    def run_all(self, runner: Runner) -> list[Command]:
        return [Command("", [*_dotnet_test_command(runner), *_FAIL_IF_EMPTY])]


def _dotnet_test_command(runner: Runner) -> list[str]:
    if not runner.options:
        raise NoRunnerError("no .csproj or .fsproj holds the .NET tests")
    return ["dotnet", "test", *runner.options]


def _full_name(test: Test) -> str:
    """Returns a test's name as .NET spells it, with `+` between nested classes: `App.Outer+Inner.Adds`."""
    scope = test.scope
    return f"{scope.qualified_name.removesuffix(scope.label)}{scope.label.replace('.', '+')}.{test.node.name}"
