"""Finds the changed files whose reach the graph cannot tell, such as data, manifests and unresolved languages."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from graphmind.impact.project import Toolchains
from graphmind.store.schema import File
from graphmind.syntax.grammars import languages

# Matches documents, and the settings of tools that run no test. Markdown elsewhere may be a program's content.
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
    unread = _unread_documents(toolchains, [path for path in paths if _DOCUMENT.search(path)])
    for path in paths:
        file = project.files.get(path)
        if path in unread:
            continue
        if any(toolchain.is_configuration(path) for toolchain in toolchains.all):
            reasons[path] = "is configuration"
        elif file is None:
            reasons[path] = "is not indexed" if project.exists(path) else "is deleted"
        elif not is_resolved(file):
            reasons[path] = "is not code that is resolved"
        elif file.problem:
            reasons[path] = "could not be read in full"
    return reasons


def _unread_documents(toolchains: Toolchains, paths: list[str]) -> set[str]:
    """Returns the documents that no code names, and in which no runner looks for examples."""
    unread = {path for path in paths if not _TEST_FOLDER.search(path)}
    if not unread or any(toolchain.runs_examples_in_docs() for toolchain in toolchains.all):
        return set()
    for file in filter(is_resolved, toolchains.project.files.values()):
        toolchain = toolchains.of(file.family)
        # A packaging script reads the README for the package's description, which no test depends on.
        if file.path.endswith(toolchain.packaging_scripts):
            continue
        source = toolchains.project.text(file.path)
        for path in list(unread):
            name = posixpath.basename(path)
            if name in source and toolchain.mentions_file(name, source):
                unread.remove(path)
    return unread
