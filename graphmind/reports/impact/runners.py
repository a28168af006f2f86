"""What each test's runner calls it."""

from __future__ import annotations

import posixpath
import re
import shlex
from pathlib import PurePosixPath

from graphmind.reports.impact.blocks import TEST
from graphmind.reports.impact.region import Region
from graphmind.reports.impact.suite import TEST_MACRO, Test
from graphmind.store.schema import File
from graphmind.syntax.facts import CLASS_KINDS

# What a runner fills in: `%s` or `$name` in a table's title, and `${...}` in a template.
_PLACEHOLDER = re.compile(r"\$\{.*?\}|%[sdifjop#]|\$\w+")
# Each with its flag for a pattern of titles, if it has one.
_JAVASCRIPT = {
    "vitest": "-t",
    "jest": "-t",
    "mocha": "-g",
    "@playwright/test": "-g",
    "node:test": "",
    "tape": "",
    "ava": "",
}


def identify(region: Region, test: Test) -> tuple[str, str]:
    """Its runner, and the arguments that make the runner run it alone."""
    node, scope = test
    file = region.files[scope.file]
    in_class = scope.kind in CLASS_KINDS
    match file.family:
        case "python":
            return "pytest", "::".join([file.path, *(scope.label.split(".") if in_class else ()), node.name])
        case "go":
            pattern = f"/^{node.name}$" if in_class else f"^{node.name}$"
            return "go test", shlex.join([f"./{posixpath.dirname(file.path)}".rstrip("/"), "-run", pattern])
        case "rust":
            return "cargo test", "::".join([*_rust_module(region, file), *node.label.split(".")])
        case "java" if in_class:
            package = scope.qualified_name.removesuffix(scope.label)
            return "junit", f"{package}{scope.label.replace('.', '$')}#{node.name}"
        case "csharp":
            package = scope.qualified_name.removesuffix(scope.label)
            return (
                "dotnet test",
                f"--filter FullyQualifiedName={package}{scope.label.replace('.', '+')}.{node.name}",
            )
        case "php":
            return "phpunit", shlex.join([file.path, "--filter", rf"/::{node.name}\b/"])
        case "ruby" if node.kind == TEST:
            return "rspec" if "spec" in file.path else "rails test", shlex.quote(f"{file.path}:{node.line}")
        case "ruby":
            return "minitest", shlex.join([file.path, "-n", f"{scope.qualified_name.replace('.', '::')}#{node.name}"])
        case "typescript":
            return _in_javascript(region, file, node.label)
        case "c" if (macro := TEST_MACRO.match(node.signature)) and macro[1]:
            return "catch2", macro[1]
        case "c" if node.signature.startswith(("TEST(", "TEST_F(", "TEST_P(", "TYPED_TEST")):
            generated = node.signature.startswith(("TEST_P", "TYPED"))
            pattern = f"*{node.label.replace('.', '*.')}*" if generated else node.label
            return "googletest", shlex.quote(f"--gtest_filter={pattern}")
    return "", f"{file.path}:{node.line}"


def _rust_module(region: Region, file: File) -> list[str]:
    """Its path from the crate's root, or none if it may be a root itself. Cargo takes any part of a test's name."""
    path, known = PurePosixPath(file.path).with_suffix(""), region.graph.catalog.by_path
    for folder in path.parents:
        if str(folder / "lib.rs") in known or str(folder / "main.rs") in known:
            parts = path.relative_to(folder).parts
            is_root = parts in (("lib",), ("main",)) or parts[0] == "bin"
            return [] if is_root else [it for it in parts if it != "mod"]
        if str(folder / "Cargo.toml") in known:
            break
    return []


def _in_javascript(region: Region, file: File, title: str) -> tuple[str, str]:
    """The runner is one that the file imports, or else one that the nearest manifest names."""
    manifests = (
        region.graph.catalog.by_path.get(str(folder / "package.json")) for folder in PurePosixPath(file.path).parents
    )
    texts = (region.text(it.file, 1, 40 if it is file else it.lines) for it in (file, *manifests) if it)
    named = (name for text in texts for name in _JAVASCRIPT if f'"{name}"' in text or f"'{name}'" in text)
    runner = next(named, "jest")
    parts = (re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", part) for part in _PLACEHOLDER.split(title))
    return runner, shlex.join([file.path, flag, ".*".join(parts)] if (flag := _JAVASCRIPT[runner]) else [file.path])
