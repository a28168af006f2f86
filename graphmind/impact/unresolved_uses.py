"""Finds the test files that spell a reached name where the graph knows of no use.

Such a file imports the name through a search path or an alias, gives it in a string, or calls it in a macro.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graphmind.impact.analysis import Analysis
from graphmind.impact.links import NAME
from graphmind.impact.runners.base import Toolchain
from graphmind.impact.walk import Reach
from graphmind.store.schema import UNSETTLED, Node
from graphmind.syntax.facts import SCOPE_KINDS

# A name that is called, or that ends a dotted path in a string, as what a mock replaces does.
_SPELLED = re.compile(r"""\b(\w+)\(|\.(\w+)["']""")
# A module of such a name goes by that of its folder.
_PACKAGE_FILES = ("__init__", "index", "mod", "lib", "main")
_COMMENTS = ("#", "//", "*")


def files_with_unresolved_uses(analysis: Analysis) -> dict[int, Reach]:
    """In the order of their paths, each as one step beyond the nearest definition that it spells."""
    files, found = analysis.toolchains.project.files, analysis.walk.found
    uses = [use for toolchain in analysis.toolchains.all for use in unresolved_uses(analysis, toolchain)]
    reaches: dict[int, Reach] = {}
    for path, node in sorted(uses, key=lambda use: (use[0], found[use[1].id].nearness)):
        reach = found[node.id]
        step = Reach(reach.distance + NAME.distance, reach.depth + 1, NAME, node.id, NAME, None)
        reaches.setdefault(files[path].file, step)
    return reaches


def unresolved_uses(analysis: Analysis, toolchain: Toolchain) -> Iterator[tuple[str, Node]]:
    """Each test file's path, with the definition. The file must spell the definition's module too."""
    region, definitions = analysis.region, top_level_by_name(analysis, toolchain)
    suspects: dict[tuple[int, int, str], list[Node]] = {}
    for path, file in toolchain.test_files.items() if definitions else ():
        text, line, counted = toolchain.project.text(path), 1, 0
        meant: dict[str, list[Node]] = {}
        for match in _SPELLED.finditer(text):
            if (name := match[1] or match[2]) not in definitions:
                continue
            if name not in meant:
                meant[name] = [node for node, module in definitions[name] if node.file == file.file or module in text]
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            if meant[name] and not text[text.rfind("\n", 0, counted) + 1 : counted].lstrip().startswith(_COMMENTS):
                suspects[file.file, line, name] = meant[name]
    for edge in region.edges("name", {name for _, _, name in suspects}):
        if edge.target or edge.resolution == UNSETTLED:
            suspects.pop((edge.file, edge.line, edge.name), None)
    region.load(files := {file_id for file_id, _, _ in suspects})
    defined = {(node.file, node.line, node.name) for file_id in files for node in region.by_file[file_id]}
    for place in suspects.keys() - defined:
        yield from ((region.files[place[0]].path, node) for node in suspects[place])


def top_level_by_name(analysis: Analysis, toolchain: Toolchain) -> dict[str, list[tuple[Node, str]]]:
    """The reached definitions outside tests, each with the name of its module."""
    region, found = analysis.region, defaultdict(list)
    for node in analysis.reached:
        file, parent = region.files[node.file], region.nodes.get(node.parent)
        is_source = file.family in toolchain.families and file.role != "test" and not analysis.suite.is_test(node)
        if is_source and parent and parent.kind in SCOPE_KINDS:
            found[node.name].append((node, _module_name(file.path)))
    return found


def _module_name(path: str) -> str:
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    package = posixpath.basename(folder.removesuffix("src").rstrip("/"))
    return package if package and name in _PACKAGE_FILES else name
