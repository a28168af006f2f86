"""Finds the changed files whose effects (their reach) the graph cannot follow.

Examples are data files, manifests, and code in a language whose calls are not resolved.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from graphmind.impact.project import Toolchains
from graphmind.store.schema import File
from graphmind.syntax.grammars import languages

# Matches documentation, and the settings of tools that run no test. Markdown in other folders is not matched, because a
# program may read it.
_DOCUMENT = re.compile(
    r"(?:^|/)(?i:(?:README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|CODEOWNERS"
    r"|AGENTS|CLAUDE)(?:[._-][\w-]+)?\.(?:md|rst|txt)|README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CODEOWNERS)$"
    r"|^[^/]*\.(?:md|rst|adoc)$|^docs?/.*\.(?:md|rst|adoc|txt|png|jpe?g|gif|svg)$"
    r"|^\.(?:github|vscode|idea|claude|cursor|graphmind)/|(?:^|/)(?:\.gitignore|\.editorconfig|\.mailmap|\.DS_Store)$"
)

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|testdata|fixtures)/")


def is_resolved(file: File) -> bool:
    """Says whether a file is in a language whose calls are resolved."""
    return bool(file.language) and languages()[file.language].level == "resolved"


def unknown_reach(toolchains: Toolchains, paths: Iterable[str]) -> dict[str, str]:
    """Maps each path whose reach is unknown to the reason."""
    project, reasons = toolchains.project, {}
    paths = [path for path in paths if not any(toolchain.run_output.search(path) for toolchain in toolchains.all)]
    unused = _unused_documents(toolchains, [path for path in paths if _DOCUMENT.search(path)])
    for path in paths:
        file = project.files.get(path)
        if path in unused:
            continue
        if any(toolchain.is_configuration(path) for toolchain in toolchains.all):
            reasons[path] = "is configuration"
        elif file is None:
            reasons[path] = "is not indexed" if project.exists(path) else "is deleted"
        elif not is_resolved(file):
            reasons[path] = "is not in a language whose calls are resolved"
        elif file.problem:
            reasons[path] = "could not be read in full"
    return reasons


def _unused_documents(toolchains: Toolchains, paths: list[str]) -> set[str]:
    """Returns the documents that cannot affect a test: no code mentions them, and no runner runs their examples."""
    unused = {path for path in paths if not _TEST_FOLDER.search(path)}
    if not unused or any(toolchain.runs_examples_in_docs() for toolchain in toolchains.all):
        return set()
    for file in filter(is_resolved, toolchains.project.files.values()):
        toolchain = toolchains.of(file.family)
        # A packaging script reads the README for the package's description, which no test depends on.
        if file.path.endswith(toolchain.packaging_scripts):
            continue
        source = toolchains.project.text(file.path)
        for path in list(unused):
            name = posixpath.basename(path)
            if name in source and toolchain.mentions_file(name, source):
                unused.remove(path)
    return unused
