"""Reads the manifests of languages whose calls graphmind does not resolve, such as Dart and Swift.

This module also reads the files of build tools that serve any language, such as Make.
"""

from __future__ import annotations

import re

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary, first_match, purpose_of, without_comment_lines
from graphmind.languages.manifest_formats import parse_yaml, table_at

_MAKE_TARGETS = re.compile(r"(?m)^([A-Za-z][\w./ -]{0,200}):(?![:]?=)")


def _summarize_pubspec(manifest: ManifestSummary, text: str) -> None:
    data = table_at(parse_yaml(text))
    manifest.set_package_info(data.get("name"), data.get("version"), data.get("description"))
    manifest.add_dependencies(data.get("dependencies"))
    manifest.add_dependencies(data.get("dev_dependencies"), "dev")
    tool = "flutter" if "flutter" in manifest.dependencies else "dart"
    if "test" in manifest.dependencies or "flutter_test" in manifest.dependencies:
        manifest.add_command("test", tool, "test")
    manifest.add_command("install", tool, "pub", "get")


def _summarize_mix(manifest: ManifestSummary, text: str) -> None:
    manifest.set_package_info(first_match(r"\bapp: :(\w+)", text), first_match(r'\bversion:? "(.+?)"', text))
    for name, options in re.findall(
        r'\{:(\w+), ((?:"[\d~>=]|git|path:|in_umbrella)[^{}]*)\}', without_comment_lines(text, "#")
    ):
        manifest.add_dependency(
            name,
            first_match('^"(.+?)"', options),
            "dev" if "only:" in options and ":prod" not in options else "runtime",
        )
    manifest.add_command("test", "mix", "test")
    manifest.add_command("build", "mix", "compile")


def _summarize_swift(manifest: ManifestSummary, text: str) -> None:
    manifest.set_package_info(first_match(r'Package\(\s*name: "(.+?)"', text))
    for url in re.findall(r'\.package\([^()]{0,200}?url: "(.+?)"', without_comment_lines(text, "//")):
        manifest.add_dependency(url.rpartition("/")[2].removesuffix(".git"))
    if ".testTarget(" in text:
        manifest.add_command("test", "swift", "test")
    manifest.add_command("build", "swift", "build")


def _summarize_zig(manifest: ManifestSummary, text: str) -> None:
    manifest.add_command("build", "zig", "build")
    manifest.add_scripts("zig build", re.findall(r'\.step\("(\w+)"', text))


def _summarize_bazel(manifest: ManifestSummary, text: str) -> None:
    for name in re.findall(r'(?m)^bazel_dep\(\s*name = "(.+?)"', text):
        manifest.add_dependency(name)
    manifest.add_command("test", "bazel", "test", "//...")
    manifest.add_command("build", "bazel", "build", "//...")


def _summarize_make(manifest: ManifestSummary, text: str) -> None:
    """Adds a command for each phony target, and each target with a task's name such as `test`.

    Any other target is taken to be an intermediate file.
    """
    text = text.replace("\\\n", " ")
    phony = set(" ".join(re.findall(r"(?m)^\.PHONY[ \t]*:(.*)", text)).split())
    targets = list(dict.fromkeys(" ".join(_MAKE_TARGETS.findall(text)).split()))
    tasks = [name for name in targets if name in phony or purpose_of(name) != "other"]
    if targets and (targets[0] not in tasks or targets[0] in ("all", "default")) and targets[0] != "help":
        manifest.add_command("build", "make")
        tasks = [name for name in tasks if name not in (targets[0], "all")]
    manifest.add_scripts("make", tasks)


def _summarize_just(manifest: ManifestSummary, text: str) -> None:
    manifest.add_scripts("just", re.findall(r"(?m)^@?([A-Za-z][\w-]*)(?:[ \t][^:\n]*)?:(?!=)", text))


def _summarize_script(manifest: ManifestSummary, text: str) -> None:
    """Adds a shell script whose name says that it builds the project or runs the tests."""
    name = manifest.path.rpartition("/")[2]
    if text.startswith("#!"):
        manifest.add_command("test" if "test" in name else "build", f"./{name}")


LAYOUT = ProjectLayout(
    order=100,
    manifests=(
        ManifestType(r"pubspec\.yaml", "pub", "dart", _summarize_pubspec),
        ManifestType(r"mix\.exs", "mix", "elixir", _summarize_mix),
        ManifestType(r"Package\.swift", "swift", "swift", _summarize_swift),
        ManifestType(r"build\.zig", "zig", "zig", _summarize_zig),
        ManifestType(r"MODULE\.bazel|WORKSPACE(?:\.bazel)?", "bazel", "", _summarize_bazel),
        ManifestType(r"(?:GNUm|[Mm])akefile", "make", "", _summarize_make, is_recursive=True),
        ManifestType(r"[Jj]ustfile", "just", "", _summarize_just),
        ManifestType(r"run[_-]?tests?(?:\.sh)?|(?:build|test)\.sh", "script", "", _summarize_script, is_script=True),
    ),
    entry_extensions="dart|swift",
    non_code_languages=("markdown", "make", "cmake", "dockerfile"),
    prose_languages=("markdown",),
    language_aliases={"bash": "shell"},
)
