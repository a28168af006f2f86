"""Finds the test files that mention an affected (reached) definition by name, where the graph records no use.

Such a file imports the name through a search path or an alias, writes the name in a string, or calls it in a macro.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graphmind.impact.analysis import Analysis
from graphmind.impact.link_kinds import NAME
from graphmind.impact.walk import Reach
from graphmind.languages.toolchain import Toolchain
from graphmind.store.schema import UNSETTLED, Node
from graphmind.syntax.facts import SCOPE_KINDS

# Matches a name that is called, or that ends a dotted path in a string, such as the target of a mock.
_MENTION = re.compile(r"""\b(\w+)\(|\.(\w+)["']""")

_COMMENT_STARTS = ("#", "//", "*")


def files_with_unresolved_uses(analysis: Analysis) -> dict[int, Reach]:
    """Returns the test files with unresolved uses, in path order, each with how it may reach the change.

    A file counts as one step beyond the nearest definition that it mentions.
    """
    files, reached = analysis.toolchains.project.files, analysis.walk.visited
    uses = [use for toolchain in analysis.toolchains.all for use in unresolved_uses(analysis, toolchain)]
    reaches: dict[int, Reach] = {}
    for path, node in sorted(uses, key=lambda use: (use[0], reached[use[1].id].nearness)):
        reach = reached[node.id]
        step = Reach(reach.distance + NAME.distance, reach.depth + 1, NAME, node.id, NAME, None)
        reaches.setdefault(files[path].file, step)
    return reaches


def unresolved_uses(analysis: Analysis, toolchain: Toolchain) -> Iterator[tuple[str, Node]]:
    """Yields pairs of a test file's path and a reached definition that the file mentions without a known use.

    The file must also contain the name of the definition's module, or be the file that defines it.
    """
    region, definitions = analysis.region, top_level_by_name(analysis, toolchain)
    if not definitions:
        return
    mentions: dict[tuple[int, int, str], list[Node]] = {}
    for path, file in toolchain.test_files.items():
        text, line, offset = toolchain.project.text(path), 1, 0
        candidates: dict[str, list[Node]] = {}
        for match in _MENTION.finditer(text):
            if (name := match[1] or match[2]) not in definitions:
                continue
            if name not in candidates:
                candidates[name] = [
                    node for node, module in definitions[name] if node.file == file.file or module in text
                ]
            line, offset = line + text.count("\n", offset, match.start()), match.start()
            line_start = text.rfind("\n", 0, offset) + 1
            if candidates[name] and not text[line_start:offset].lstrip().startswith(_COMMENT_STARTS):
                mentions[file.file, line, name] = candidates[name]
    # A mention is dropped if the graph has a use there, whose target is either known or undetermined (unsettled).
    for edge in region.edges("name", {name for _, _, name in mentions}):
        if edge.target or edge.resolution == UNSETTLED:
            mentions.pop((edge.file, edge.line, edge.name), None)
    files = {file_id for file_id, _, _ in mentions}
    region.load(files)
    defined = {(node.file, node.line, node.name) for file_id in files for node in region.by_file[file_id]}
    for place in mentions.keys() - defined:
        yield from ((region.files[place[0]].path, node) for node in mentions[place])


def top_level_by_name(analysis: Analysis, toolchain: Toolchain) -> dict[str, list[tuple[Node, str]]]:
    """Groups the reached top-level definitions outside tests by name, each with the name of its module."""
    region, by_name = analysis.region, defaultdict(list)
    for node in analysis.reached:
        file, parent = region.files[node.file], region.nodes.get(node.parent)
        is_source = file.family in toolchain.families and file.role != "test" and not analysis.suite.is_test(node)
        if is_source and parent and parent.kind in SCOPE_KINDS:
            by_name[node.name].append((node, _module_name(file.path, toolchain)))
    return by_name


def _module_name(path: str, toolchain: Toolchain) -> str:
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    package = posixpath.basename(folder.removesuffix("src").rstrip("/"))
    return package if package and name in toolchain.folder_modules else name
