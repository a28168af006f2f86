"""Finds, in this workspace, the lines that an mpg palace file refers to.

A palace file holds the saved results of the search tool mpg, which calls each result a node. The file may come from
another checkout or machine.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from graphmind.memory.anchors.code import Code, whole_file_node
from graphmind.memory.anchors.fingerprints import Source
from graphmind.memory.anchors.lines import capture_lines
from graphmind.memory.palace.mpg_file import MpgNode, matches_line
from graphmind.memory.records import Anchor, CodeCapture
from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.schema import File

# This is the file hash for text that only mpg saw. It is not 0, because lines with the hash 0 are never searched for.
_UNKNOWN_DIGEST = -1
# A text shorter than this may match by chance. At a new line number, it counts only if a line below it matches too.
_MIN_DISTINCTIVE_CHARS = 8
# This many lines below a node are compared, to choose among identical lines.
_LINES_COMPARED = 10
# This many of a file's nodes are checked, to tell whether a file here is the file that mpg searched.
_NODES_SAMPLED = 20
_DRIVE = re.compile(r"[A-Za-z]:/")


class NodeRelocator:
    """Maps the paths of a palace file onto the workspace. A file must match by its text as well as by its name."""

    def __init__(self, code: Code, nodes: Iterable[MpgNode], root: str | None) -> None:
        self._code = code
        self._stripped_lines = lru_cache(16)(self._read_stripped_lines)
        self._path_by_casefold = {path.casefold(): path for path in code.graph.catalog.by_path}
        self._roots = [_normalize(folder).rstrip("/") + "/" for folder in (root, str(code.graph.root)) if folder]
        if not root:
            self._roots += self._guess_roots(nodes)
        self.used_roots: set[str] = set()

    def anchor(self, node: MpgNode) -> Anchor:
        """Return an anchor for a node. If its line is not found, the anchor's state will be `changed` or `gone`."""
        path, line = self._workspace_path(node), node["match_line"]
        file = self._file(path) if path else None
        if path is None or (file is None and os.path.exists(self._code.graph.root / path)):
            return Anchor(CodeCapture(path or node["source"], line, line))
        if file and (current_line := self._find_line(file, node)):
            return Anchor(capture_lines(self._code.source(file), current_line, current_line))
        return Anchor(_capture_saved_text(path, node))

    def _file(self, path: str) -> File | None:
        """Return the indexed file with this path in any letter case, since Windows and macOS ignore case."""
        return self._code.file(path) or self._code.file(self._path_by_casefold.get(path.casefold(), ""))

    def _guess_roots(self, nodes: Iterable[MpgNode]) -> list[str]:
        """Return the folders in the nodes' paths that may have been the workspace's root, the most likely first.

        A folder qualifies if at least half of the nodes' files below it also exist in this workspace, and contain the
        text of one of their nodes.
        """
        nodes_by_path = defaultdict(list)
        for node in nodes:
            path = _normalize(node["file_path"] or ".")
            if not _is_relative(path) and not path.startswith(tuple(self._roots)):
                nodes_by_path[path].append(node)
        matching_files: Counter[str] = Counter()
        for path, file_nodes in nodes_by_path.items():
            for slash in re.finditer("/", path):
                file = self._file(path[slash.end() :])
                if file and any(self._find_line(file, node) for node in file_nodes[:_NODES_SAMPLED]):
                    matching_files[path[: slash.end()]] += 1
        file_counts = {root: sum(path.startswith(root) for path in nodes_by_path) for root in matching_files}
        roots = [root for root in matching_files if 2 * matching_files[root] >= file_counts[root]]
        return sorted(roots, key=lambda root: (-matching_files[root], len(root)))

    def _workspace_path(self, node: MpgNode) -> str | None:
        """Return a node's path as the index spells it, or None if it is not in the workspace."""
        if not node["file_path"]:
            return None
        path = _normalize(node["file_path"])
        if not _is_relative(path):
            root = next((root for root in self._roots if _is_below(path, root)), None)
            if root is None:
                return None
            self.used_roots.add(root.rstrip("/"))
            path = path[len(root) :]
        file = self._file(path)
        return file.path if file else path

    def _read_stripped_lines(self, path: str) -> list[str]:
        return [line.strip() for line in split_lines(read_text(self._code.graph.root, path))]

    def _find_line(self, file: File, node: MpgNode) -> int | None:
        """Return the number of the line that has a node's text, or None.

        If several lines have the text, choose the line whose following lines best match those that mpg saved. A tie
        goes to the line nearest the old line number.
        """
        lines, old_number = self._stripped_lines(file.path), node["match_line"]
        first_line, *other_lines = node["match_text"].split("\n")
        expected_below = [line.strip() for line in (*other_lines, *node["context_after"])][:_LINES_COMPARED]
        unclipped = first_line.strip().strip("…").strip()
        matches_below = {}
        for number, line in enumerate(lines, 1):
            if unclipped in line and matches_line(first_line, line):
                pairs = zip(lines[number : number + _LINES_COMPARED], expected_below, strict=False)
                matches_below[number] = sum(actual == expected for actual, expected in pairs if actual)
        if not matches_below:
            return None
        best = min(matches_below, key=lambda number: (-matches_below[number], abs(number - old_number)))
        is_convincing = best == old_number or matches_below[best] or len(unclipped) >= _MIN_DISTINCTIVE_CHARS
        return best if is_convincing else None


def _normalize(path: str) -> str:
    """Return a path with forward slashes and, on a Windows drive, a capital drive letter."""
    path = posixpath.normpath(path.replace("\\", "/").removeprefix("//?/"))
    return path[0].upper() + path[1:] if _DRIVE.match(path) else path


def _is_relative(path: str) -> bool:
    return not (path.startswith(("/", "../")) or _DRIVE.match(path))


def _is_below(path: str, root: str) -> bool:
    if _DRIVE.match(path):
        return path[: len(root)].casefold() == root.casefold()
    return path.startswith(root)


def _capture_saved_text(path: str, node: MpgNode) -> CodeCapture:
    """Capture a node from the text that mpg saved. The lines above it are not used, since mpg gets them wrong."""
    file = File(0, path, "", "", "", 0, 0, True, "", 0, _UNKNOWN_DIGEST, 0, 0, 0)
    text = "\n".join([node["match_text"], *node["context_after"][:5], ""])
    capture = capture_lines(Source(file, text, [whole_file_node(file)]), 1, 1)
    return replace(capture, line=node["match_line"], line_end=node["match_line"])
