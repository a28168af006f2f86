"""Finds the changed files whose reach the graph cannot tell, such as data, manifests and unresolved languages."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from graphmind.impact.runners import Toolchains
from graphmind.impact.runners.base import Project
from graphmind.store.schema import File
from graphmind.syntax.grammars import language_of

# Prose, and the settings of tools that run no test. Markdown elsewhere may be a program's content.
_FOR_PEOPLE = re.compile(
    r"(?:^|/)(?i:(?:README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|CODEOWNERS"
    r"|AGENTS|CLAUDE)(?:[._-][\w-]+)?\.(?:md|rst|txt)|README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CODEOWNERS)$"
    r"|^[^/]*\.(?:md|rst|adoc)$|^docs?/.*\.(?:md|rst|adoc|txt|png|jpe?g|gif|svg)$"
    r"|^\.(?:github|vscode|idea|claude|cursor|graphmind)/|(?:^|/)(?:\.gitignore|\.editorconfig|\.mailmap|\.DS_Store)$"
)
# What a run of the tests leaves behind, in a project that does not tell git to ignore it.
_LEFT_BY_TOOLS = re.compile(
    r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.coverage|\.phpunit(?:\.result)?\.cache"
    r"|node_modules|\.venv|\.gradle|target/(?:debug|tmp|CACHEDIR\.TAG|\.rustc_info\.json|\.rustdoc_fingerprint\.json))"
    r"(?:/|$)"
)
_AMONG_TESTS = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|testdata|fixtures)/")
_DOCTESTS_IN_PROSE = re.compile(r"--doctest-glob|--markdown-docs|\bsybil\b")


def is_resolved(file: File) -> bool:
    language = language_of(file.path)
    # A script that has no extension is known by its first line.
    return bool(file.language) and (language.adapter != "outline" if language else file.family in ("python", "ruby"))


def unknown_reach(toolchains: Toolchains, paths: Iterable[str]) -> dict[str, str]:
    """Why, for each such path."""
    project, found = toolchains.project, {}
    paths = [path for path in paths if not _LEFT_BY_TOOLS.search(path)]
    unread = _unread_prose(project, [path for path in paths if _FOR_PEOPLE.search(path)])
    for path in paths:
        file = project.files.get(path)
        if path in unread:
            continue
        if any(toolchain.is_configuration(path) for toolchain in toolchains.all):
            found[path] = "is configuration"
        elif file is None:
            found[path] = "is not indexed" if project.exists(path) else "is deleted"
        elif not is_resolved(file):
            found[path] = "is not code that is resolved"
        elif file.problem:
            found[path] = "could not be read in full"
    return found


def _unread_prose(project: Project, paths: list[str]) -> set[str]:
    """Those that no code names, and in which no runner looks for examples."""
    unread = {path for path in paths if not _AMONG_TESTS.search(path)}
    settings = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "conftest.py")
    if any(_DOCTESTS_IN_PROSE.search(project.text(name)) for name in settings):
        return set()
    for file in project.files.values() if unread else ():
        # A package's description is read when it is built, not when it is tested.
        if is_resolved(file) and not file.path.endswith(("setup.py", ".gemspec")):
            text = project.text(file.path)
            unread -= {path for path in unread if _is_named(path, text)}
    return unread


def _is_named(path: str, text: str) -> bool:
    """Whether a string ends in the file's name, or Go embeds it."""
    name = posixpath.basename(path)
    return name in text and bool(re.search(rf"""{re.escape(name)}["']|go:embed .*{re.escape(name)}""", text))
