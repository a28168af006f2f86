"""Builds the test commands for the outlined languages. Their calls are not resolved, so every test is run."""

from __future__ import annotations

from graphmind.languages.toolchain import Command, NoRunnerError, Runner, Selection, Toolchain, is_named_as_tests
from graphmind.store.schema import File

# Maps each language to the manifest of a package and the command that tests it.
_PACKAGES = {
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
    order = 100  # It must come last, since it also takes the languages that no toolchain claims.
    families = tuple(_PACKAGES)

    def is_test_file(self, file: File) -> bool:
        is_among_tests = file.role == "test" or "test" in file.path.lower().split("/")
        is_named = is_among_tests and (is_named_as_tests(file.path) or file.family in _PACKAGES)
        return is_named or (file.family == "zig" and 'test "' in self.project.text(file.path))

    def runner(self, path: str) -> Runner | None:
        family = self.project.files[path].family
        if family not in _PACKAGES:
            return None
        manifest, command = _PACKAGES[family]
        folder = self.project.nearest(path, manifest)
        if folder is None:
            return Runner("", "", (family,))
        is_flutter = family == "dart" and "sdk: flutter" in self.project.text(folder, manifest)
        return Runner("flutter test" if is_flutter else command, folder)

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        return self.run_all(runner)

    def run_all(self, runner: Runner) -> list[Command]:
        if not runner.name:
            family = runner.options[0]
            raise NoRunnerError(f"no {_PACKAGES[family][0]} says how to run the tests in {family}")
        return [Command(runner.folder, runner.name.split())]
