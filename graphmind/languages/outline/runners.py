"""Builds the test commands for languages whose calls graphmind does not resolve, such as Dart and Swift.

Without calls there is no way to select tests, so each command runs all the tests of a package.
"""

from __future__ import annotations

from graphmind.languages.manifest_formats import table_at, value_at
from graphmind.languages.toolchain import Command, NoRunnerError, Runner, Selection, Toolchain, has_test_file_name
from graphmind.store.schema import File

# This maps each language to the name of its package manifest, and to the command that runs a package's tests.
_MANIFEST_AND_COMMAND = {
    "clojure": ("project.clj", "lein test"),
    "dart": ("pubspec.yaml", "dart test"),
    "elixir": ("mix.exs", "mix test"),
    "erlang": ("rebar.config", "rebar3 do eunit, ct"),
    "gleam": ("gleam.toml", "gleam test"),
    "haskell": ("stack.yaml", "stack test"),
    "julia": ("Project.toml", "julia --project test/runtests.jl"),
    "lua": (".busted", "busted"),
    "ocaml": ("dune-project", "dune test"),
    "r": ("DESCRIPTION", "Rscript -e testthat::test_local()"),
    "solidity": ("foundry.toml", "forge test"),
    "swift": ("Package.swift", "swift test"),
    "zig": ("build.zig", "zig build test"),
}


class Runners(Toolchain):
    families = tuple(_MANIFEST_AND_COMMAND)
    order = 100  # This toolchain comes last, because it also handles the languages that have no toolchain.

    def is_test_file(self, file: File) -> bool:
        is_among_tests = file.role == "test" or "test" in file.path.lower().split("/")
        if is_among_tests and (file.family in _MANIFEST_AND_COMMAND or has_test_file_name(file.path)):
            return True
        # In Zig, tests are written in the same file as the code under test.
        return file.family == "zig" and 'test "' in self.project.text(file.path)

    def runner(self, path: str) -> Runner | None:
        family = self.project.files[path].family
        if family not in _MANIFEST_AND_COMMAND:
            return None
        manifest, command = _MANIFEST_AND_COMMAND[family]
        folder = self.project.nearest(path, manifest)
        if folder is None:
            return Runner("", "", (family,))
        is_flutter = family == "dart" and _uses_flutter(self.project.manifest(folder, manifest))
        return Runner("flutter test" if is_flutter else command, folder)

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        return self.run_all(runner)

    def run_all(self, runner: Runner) -> list[Command]:
        if not runner.name:
            family = runner.options[0]
            raise NoRunnerError(f"no {_MANIFEST_AND_COMMAND[family][0]} says how to run the tests in {family}")
        return [Command(runner.folder, runner.name.split())]


def _uses_flutter(pubspec: object) -> bool:
    dependencies = {**table_at(pubspec, "dependencies"), **table_at(pubspec, "dev_dependencies")}
    return any(value_at(source, "sdk") == "flutter" for source in dependencies.values())
