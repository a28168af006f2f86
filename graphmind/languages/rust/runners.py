"""Builds the test commands for Rust: `cargo test` with the right packages, targets and features, and doctests."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from graphmind.languages.manifest_formats import value_at
from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    folder_and_ancestors,
    folders_above,
    relative_path,
    selected_tests,
    shell_join,
    unique,
)
from graphmind.store.schema import File

_MANIFEST = "Cargo.toml"
_TEST_ATTRIBUTE = re.compile(
    r"^\s*#\[\s*(?:(?:[\w:]+::)?(?:\w*test|test_case|quickcheck)[\](]|cfg\(test\)\]\s*mod \w+ \{)", re.MULTILINE
)
# A test with only these attributes can be selected by name. Any other attribute may rename, repeat or omit the test.
_PLAIN_ATTRIBUTES = frozenset({"test", "tokio::test", "async_std::test", "should_panic", "allow"})
# This captures the attributes, the keyword and the name of a module or a function.
_ITEM = re.compile(r"((?:#\[[^\]]*\]\s*){1,20})(?:pub(?:\(\w+\))? )?(?:async )?(mod|fn) (\w+)")
_FILE_CONDITION = re.compile(r"#!\[cfg\([^\]]*\]")
_NEGATION = re.compile(r"not\((?:[^()]|\([^()]*\))*\)")
_FEATURE = re.compile(r'feature\s*=\s*"([^"]+)"')
# Features with these names need a compiler that most users do not have.
_UNSTABLE = re.compile("nightly|unstable")
# A fence opens or closes a code block in a doc comment. `_RUST_FENCE` matches the tags of a block that is a doctest.
_FENCE = re.compile(r"^\s*//[/!]\s*(?:```|~~~)+(.*)", re.MULTILINE)
_RUST_FENCE = re.compile(r"(?:rust|should_panic|no_run|compile_fail|edition\d+|[\s,])*")


class Runners(Toolchain):
    families = ("rust",)
    order = 4
    test_generator = re.compile(r"^\s*(?:macro_rules!|proptest!|quickcheck!)", re.MULTILINE)
    run_output = re.compile(r"(?:^|/)target/(?:debug|tmp|CACHEDIR\.TAG|\.rust(?:c_info|doc_fingerprint)\.json)(?:/|$)")
    configuration = re.compile(r"(?:^|/)(?:Cargo\.(?:toml|lock)|build\.rs|rust-toolchain[\w.]*|\.cargo/[^/]*)$")
    black_box = re.compile(r"CARGO_BIN_EXE|\bcargo_bin|\bCommand::new\(|\btrybuild::|\btrycmd::")

    def is_test_file(self, file: File) -> bool:
        folder = posixpath.dirname(file.path)
        is_target = posixpath.basename(folder) == "tests" and self.project.exists(posixpath.dirname(folder), _MANIFEST)
        return is_target or bool(_TEST_ATTRIBUTE.search(self.project.text(file.path)))

    def runner(self, path: str) -> Runner:
        package = self._package_folder(path)
        return Runner(
            "cargo test", self._workspace_folder(package), _feature_options(self._features(path, per_test=False))
        )

    def identify(self, test: Test) -> tuple[str, str]:
        path = self.path_of(test)
        name = "::".join([*self._module_path(path), *test.node.label.split(".")])
        return "cargo test", shell_join([*self._package_and_feature_options(path), name])

    def identify_file(self, path: str) -> str:
        return shell_join([*self._package_and_feature_options(path), *" ".join(self._target_options(path)).split()])

    def is_selectable(self, test: Test) -> bool:
        return _PLAIN_ATTRIBUTES.issuperset(test.node.decorators.split())

    def run_selected(self, runner: Runner, selection: Selection) -> list[Command]:
        targets = unique(target for path in selection for target in self._target_options(path))
        # Cargo matches any part of a test's name, so the path within the file is enough to select the test.
        names = unique(test.node.label.replace(".", "::") for test in selected_tests(selection))
        words = ["cargo", "test", *self._package_options(map(self._package_folder, selection)), *runner.options]
        words += [word for target in targets for word in target.split(" ", 1)]
        return [Command(runner.folder, [*words, "--", *names] if names else words)]

    def run_all(self, runner: Runner) -> list[Command]:
        members = self._package_options(map(self._package_folder, self.suites[runner]))
        options = [*members, *runner.options] if runner.options else ["--workspace"]
        return [Command(runner.folder, ["cargo", "test", *options])]

    def run_extra_checks(self, sources: Collection[str], selected: Collection[str], *, whole: bool) -> list[Command]:
        # A run of the whole suite includes the doctests.
        doctests = [] if whole else self._run_doctests(sources)
        return [*self._run_with_more_features(selected), *doctests]

    def _run_with_more_features(self, selected: Collection[str]) -> list[Command]:
        """Returns commands that rerun a file with extra features, for the tests in it that need those features."""
        features_by_workspace: dict[str, dict[str, set[str]]] = {}
        for path in selected:
            features = self._features(path, per_test=True)
            if features != self._features(path, per_test=False):
                features_by_workspace.setdefault(self.runner(path).folder, {})[path] = features
        commands = []
        for workspace, features_by_path in sorted(features_by_workspace.items()):
            runner = Runner("cargo test", workspace, _feature_options(set().union(*features_by_path.values())))
            commands += self.run_files(runner, features_by_path)
        return commands

    def _run_doctests(self, sources: Collection[str]) -> list[Command]:
        """Returns commands that run all doctests in the packages that hold `sources`, and in their direct dependents.

        The graph does not hold doctests, so they cannot be selected one by one.
        """
        affected_packages = {self._package_folder(path) for path in sources}
        names = {self._package_name(package) for package in affected_packages}
        packages_by_workspace: dict[str, dict[str, None]] = {}
        for file in self.code_files():
            package = self._package_folder(file.path)
            manifest = self._manifest(package)
            dependencies = {name for kind in ("dependencies", "dev-dependencies") for name in manifest.get(kind) or ()}
            if (package in affected_packages or dependencies & names) and self._has_doctests(file.path, package):
                packages_by_workspace.setdefault(self._workspace_folder(package), {})[package] = None
        return [
            Command(workspace, ["cargo", "test", *self._package_options(sorted(packages)), "--doc"])
            for workspace, packages in sorted(packages_by_workspace.items())
        ]

    def _has_doctests(self, path: str, package: str) -> bool:
        library = self._manifest(package).get("lib")
        has_library = library is not None or self.project.exists(package, "src/lib.rs")
        if (
            not has_library
            or value_at(library, "doctest") is False
            or self._target_options(path)[0] not in ("--lib", "--tests")
        ):
            return False
        text = self.project.text(path)
        # Every second fence closes a block.
        openings = _FENCE.findall(text)[::2]
        return any(map(_RUST_FENCE.fullmatch, openings)) or bool(re.search(r"doc\s*=\s*include_str!", text))

    def _package_folder(self, path: str) -> str:
        return self.project.nearest(path, _MANIFEST) or ""

    def _manifest(self, package: str) -> Mapping[str, Any]:
        return self.project.manifest(package, _MANIFEST)

    def _package_name(self, package: str) -> str:
        return str(value_at(self._manifest(package), "package", "name") or "")

    def _package_options(self, packages: Iterable[str]) -> list[str]:
        words = []
        for package in unique(packages):
            if not (name := self._package_name(package)):
                raise NoRunnerError(f"{posixpath.join(package, _MANIFEST)} is missing, damaged or names no package")
            words += ["-p", name]
        return words

    def _workspace_folder(self, package: str) -> str:
        for folder in folder_and_ancestors(package):
            if "workspace" in (manifest := self._manifest(folder)):
                excluded = (posixpath.normpath(str(path)) for path in value_at(manifest, "workspace", "exclude") or ())
                is_excluded = any(f"{relative_path(package, folder)}/".startswith(f"{path}/") for path in excluded)
                return package if is_excluded else folder
        return package

    def _package_and_feature_options(self, path: str) -> list[str]:
        """Returns the options that select a file's package and features.

        Without `-p`, Cargo looks only in a workspace's default members, and reports success if no test matches.
        """
        package, runner = self._package_folder(path), self.runner(path)
        is_member = package != runner.folder or "workspace" in self._manifest(package)
        return [
            *(["-p", self._package_name(package)] if is_member else []),
            *_feature_options(self._features(path, per_test=True)),
        ]

    def _target_options(self, path: str) -> list[str]:
        """Returns Cargo's options for the targets that may compile a file."""
        package = self._package_folder(path)
        manifest, parts = self._manifest(package), PurePosixPath(relative_path(path, package)).with_suffix("").parts
        if parts[0] in ("examples", "benches"):
            return [f"--{parts[0]}"]
        if parts[0] == "tests" and len(parts) > 1 and "test" not in manifest:
            is_target = len(parts) == 2 or self.project.exists(package, "tests", parts[1], "main.rs")
            is_auto_discovered = value_at(manifest, "package", "autotests") is not False
            return [f"--test {parts[1]}" if is_target and is_auto_discovered else "--tests"]
        if parts[0] != "src" or "bin" in manifest or value_at(manifest, "lib", "path"):
            return ["--tests"]
        if parts[1:2] in (("bin",), ("main",)):
            return ["--bins"]
        if parts == ("src", "lib"):
            return ["--lib"]
        roots = {"--lib": "src/lib.rs", "--bins": "src/main.rs"}
        targets = [option for option, root in roots.items() if self.project.exists(package, root)]
        return targets or ["--tests"]

    def _features(self, path: str, *, per_test: bool) -> set[str]:
        """Returns the features that a file needs to compile.

        `per_test` adds the features that only individual tests in the file need.
        """
        package = self._package_folder(path)
        manifest, text = self._manifest(package), self.project.text(path)
        if not manifest.get("features") and "optional" not in self.project.text(package, _MANIFEST):
            return set()
        # `cfg` conditions may be at the top of the file, on its tests, and on the `mod` items that load the file.
        conditions = _FILE_CONDITION.findall(text)
        if per_test:
            conditions += [attributes for attributes, _, _ in _ITEM.findall(text) if re.search(r"\btest\b", attributes)]
        modules = PurePosixPath(path).with_suffix("").parts
        for folder in (folder for folder in folders_above(path) if len(folder) > len(package)):
            for parent in (f"{folder}.rs", f"{folder}/mod.rs", f"{folder}/lib.rs", f"{folder}/main.rs"):
                items = _ITEM.findall(self.project.text(parent))
                conditions += [attributes for attributes, kind, name in items if kind == "mod" and name in modules]
        required: list[str] = []
        for target in manifest.get("test") or ():
            if value_at(target, "name") in modules or value_at(target, "path") == relative_path(path, package):
                required += map(str, value_at(target, "required-features") or ())
        cfg_attributes = " ".join(re.findall(r"#!?\[cfg\([^\]]*\]", " ".join(conditions)))
        features = {*_FEATURE.findall(_NEGATION.sub("", cfg_attributes)), *required}
        defaults = map(str, value_at(manifest, "features", "default") or ())
        wanted = (feature for feature in features.difference(defaults) if not _UNSTABLE.search(feature))
        return {f"{self._package_name(package)}/{feature}" for feature in wanted}

    def _module_path(self, file: str) -> list[str]:
        """Returns a file's module path from its crate's root. The path is empty if the file may be a root itself."""
        path, indexed_files = PurePosixPath(file).with_suffix(""), self.project.files
        for folder in path.parents:
            if str(folder / "lib.rs") in indexed_files or str(folder / "main.rs") in indexed_files:
                parts = path.relative_to(folder).parts
                is_root = parts in (("lib",), ("main",)) or parts[0] == "bin"
                return [] if is_root else [part for part in parts if part != "mod"]
            if str(folder / _MANIFEST) in indexed_files:
                break
        return []


def _feature_options(features: Collection[str]) -> tuple[str, ...]:
    return ("--features", ",".join(sorted(features))) if features else ()
