"""Reads `go.mod` and `go.work`, and describes the layout of Go projects."""

from __future__ import annotations

import re

from graphmind.languages.layout import ManifestType, ProjectLayout
from graphmind.languages.manifest import ManifestSummary

_WORD = re.compile(r'"[^"]*"|[()]|[^\s()]+')


def parse_directives(text: str) -> dict[str, list[list[str]]]:
    """Parses `go.mod` or `go.work` into a table that maps each verb to the arguments of each of its directives.

    A `require` that is marked `// indirect` is listed under the verb `indirect`.
    """
    directives: dict[str, list[list[str]]] = {}
    block_verb: list[str] = []
    for line in text.splitlines():
        code, _, comment = line.partition("//")
        words = [word.strip('"`') for word in _WORD.findall(code)]
        if words[-1:] == ["("]:
            block_verb = words[:1]
        elif words[-1:] == [")"]:
            block_verb = []
        elif words and len(block_verb + words) > 1:
            verb, *arguments = block_verb + words
            if verb == "require" and comment.lstrip().startswith("indirect"):
                verb = "indirect"
            directives.setdefault(verb, []).append(arguments)
    return directives


def _summarize_go_mod(manifest: ManifestSummary, text: str) -> None:
    directives = parse_directives(text)
    for name, *_ in directives.get("module", ()):
        manifest.set_package_info(name)
    for name, *version in directives.get("require", ()):
        manifest.add_dependency(name, " ".join(version))
    manifest.add_command("test", "go", "test", "./...")
    manifest.add_command("build", "go", "build", "./...")


def _summarize_go_work(manifest: ManifestSummary, text: str) -> None:
    manifest.members = [arguments[0] for arguments in parse_directives(text).get("use", ())]


LAYOUT = ProjectLayout(
    order=4,
    manifests=(
        ManifestType(r"go\.mod", "go", "go", _summarize_go_mod),
        ManifestType(r"go\.work", "go", "go", _summarize_go_work),
    ),
    parsers={"go.mod": parse_directives, "go.work": parse_directives},
    root_markers=r"go\.(?:mod|work)",
    package_docs=r".*/doc\.go|(?P<package>.*)/(?P=package)\.go",
    doc_directives=r"go:|\+build",
    manifest_tags="go:mod",
)
