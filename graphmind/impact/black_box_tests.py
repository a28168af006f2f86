"""Finds the tests and helpers that may run changed code although no call leads from them to that code.

A test may start a process or request a URL. Code may name a definition in a string, or import the definition by a path
that was not resolved. A template or a manifest may name a definition too. "Reached" code is the changed code and
everything that depends on it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from graphmind.impact.analysis import Analysis
from graphmind.impact.link_kinds import IMPLICIT
from graphmind.impact.unresolved_uses import top_level_by_name
from graphmind.languages.toolchain import Toolchain
from graphmind.navigate.symbols import symbol_at
from graphmind.store.node_facts import NodeFlag
from graphmind.store.schema import File, ImportRow, Node

# Matches the end of a dotted path such as "shop.tasks.send" or "shop.cli:main".
_DOTTED_PATH_END = re.compile(r"""\b(\w+)[.:](\w+)["']""")
_TEMPLATE_OR_SETTINGS = re.compile(
    r"\.(?:html?|jinja2?|j2|erb|haml|slim|twig|tmpl|gohtml|hbs|ejs|cshtml|toml|cfg|ya?ml)$"
)
# Matches a name in a template or a settings file: `cart.total`, `x|money`, `{% price` or `shop.cli:main`.
_NAME_IN_DATA = re.compile(r"(?:[.|:]|\{[{%]-? *|<%=? *)(\w+)")


class IndirectUsers(NamedTuple):
    test_files: list[str]
    definitions: list[Node]  # A test that runs any of these definitions may run the reached code.


def find_indirect_users(analysis: Analysis, toolchain: Toolchain) -> IndirectUsers:
    """Finds the tests and definitions of one language that may run the reached code without calling it.

    A black-box test starts a process or requests a URL. Such tests are included only if the reached code can be run
    from outside, for example as an entry point.
    """
    files = analysis.region.files
    reached = [
        node
        for node in analysis.reached
        if files[node.file].family in toolchain.families
        and files[node.file].role != "test"
        and not analysis.suite.is_test(node)
    ]
    users = IndirectUsers(list(_users_of_fixtures(analysis, toolchain)), [])
    if not reached:
        return users
    users.definitions.extend(_unresolved_users(analysis, toolchain))
    if users.definitions or _has_entry_point(analysis, reached) or _is_named_in_data(toolchain, reached):
        for file in toolchain.code_files():
            if file.path in toolchain.test_files:
                if toolchain.black_box.search(toolchain.project.text(file.path)):
                    users.test_files.append(file.path)
            elif file.role == "test":
                matches = toolchain.black_box.finditer(toolchain.project.text(file.path))
                users.definitions.extend(_enclosing_definitions(analysis, file, [match.start() for match in matches]))
    return users


def _has_entry_point(analysis: Analysis, reached: list[Node]) -> bool:
    """Says whether any reached definition is run by a script, or has no explicit use and so may be an entry point."""
    links = analysis.links
    return any(
        node.id in links.script_calls or all(kind is IMPLICIT for _, kind, _, _ in links.by_vertex.get(node.id, ()))
        for node in reached
    )


def _is_named_in_data(toolchain: Toolchain, reached: list[Node]) -> bool:
    """Says whether a template or a settings file mentions one of the reached definitions."""
    names, project = {node.name for node in reached}, toolchain.project
    paths = (path for path in project.files if _TEMPLATE_OR_SETTINGS.search(path))
    return any(not names.isdisjoint(_NAME_IN_DATA.findall(project.text(path))) for path in paths)


def _users_of_fixtures(analysis: Analysis, toolchain: Toolchain) -> Iterator[str]:
    """Yields the test files that mention a reached fixture or helper which has no known users, as in a plugin."""
    names = set()
    for node in analysis.reached:
        file = analysis.region.files[node.file]
        if node.kind == "function" and file.family in toolchain.families and not analysis.links.by_vertex.get(node.id):
            is_helper = file.role == "test" and file.path not in toolchain.test_files
            if is_helper or node.flags & NodeFlag.FIXTURE:
                names.add(re.escape(node.name))
    if names:
        pattern = re.compile(rf"\b(?:{'|'.join(names)})\b")
        yield from (path for path in toolchain.test_files if pattern.search(toolchain.project.text(path)))


def _unresolved_users(analysis: Analysis, toolchain: Toolchain) -> Iterator[Node]:
    """Yields the definitions outside test files that name a reached definition in a string or an unresolved import."""
    graph, definitions = analysis.region.graph, top_level_by_name(analysis, toolchain)
    wanted = {(module, name) for name, defined_in in definitions.items() for _, module in defined_in}
    if not wanted:
        return
    modules = {module for module, _ in wanted}
    last_parts = {specifier: re.split(r"[./:]", specifier)[-1] for specifier in graph.distinct(ImportRow, "module")}
    imported: dict[int, set[str]] = {}  # Maps each file to the reached names in its unresolved imports.
    specifiers = [specifier for specifier, last in last_parts.items() if last in modules]
    for row in graph.rows(ImportRow, "module", specifiers):
        if not row.source and not row.bound:
            names = (name for module, name in wanted if module == last_parts[row.module])
            imported.setdefault(row.file, set()).update(names)
    for file in toolchain.code_files():
        if file.path not in toolchain.test_files and file.role != "vendored":
            text = toolchain.project.text(file.path)
            offsets = [match.start() for match in _DOTTED_PATH_END.finditer(text) if match.groups() in wanted]
            if file.file in imported:
                calls = re.finditer(r"\b(\w+)\(", text)
                offsets += [match.start() for match in calls if match[1] in imported[file.file]]
            enclosing = _enclosing_definitions(analysis, file, offsets)
            yield from (node for node in enclosing if node.id not in analysis.walk.visited)


def _enclosing_definitions(analysis: Analysis, file: File, offsets: list[int]) -> Iterator[Node]:
    """Yields the enclosing definition for each offset into a file's text."""
    region, text = analysis.region, analysis.toolchains.project.text(file.path)
    for offset in offsets:
        region.load([file.file])
        enclosing = symbol_at(region.by_file[file.file], text.count("\n", 0, offset) + 1)
        if node := enclosing or region.modules.get(file.file):
            yield node
