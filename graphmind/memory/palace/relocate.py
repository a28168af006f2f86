"""Finds in this checkout the lines that mpg noted in another, perhaps on another machine."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from graphmind.memory.anchors import lines
from graphmind.memory.anchors.code import Code, whole_file_node
from graphmind.memory.anchors.fingerprints import Source
from graphmind.memory.palace.mpg_file import FiledNode, is_line
from graphmind.memory.records import Anchor, CodeCapture
from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.schema import File

# Stands for the digest of a file that we never saw. Unlike 0, it lets the lines be searched for.
_UNSEEN = -1
# A shorter text that has moved needs a neighbour to vouch for it.
_TELLING = 8
_COMPARED = 10
_DRIVE = re.compile(r"[A-Za-z]:/")


def _plain(written: str) -> str:
    path = posixpath.normpath(written.replace("\\", "/").removeprefix("//?/"))
    return path[0].upper() + path[1:] if _DRIVE.match(path) else path


def _is_relative(path: str) -> bool:
    return not (path.startswith(("/", "../")) or _DRIVE.match(path))


class Checkout:
    """Maps a file's paths onto the workspace. A shared name is not enough: the text must be there too."""

    def __init__(self, code: Code, nodes: Iterable[FiledNode], root: str | None) -> None:
        self._code, self._lines = code, lru_cache(16)(self._read)
        self._by_case = {path.casefold(): path for path in code.graph.catalog.by_path}
        by_path = defaultdict(list)
        for node in nodes:
            if node["file_path"]:
                by_path[_plain(node["file_path"])].append(node)
        given = [_plain(it).rstrip("/") + "/" for it in (root, str(code.graph.root)) if it]
        elsewhere = {it: by_path[it] for it in by_path if not _is_relative(it) and not it.startswith(tuple(given))}
        self._roots = given if root else given + self._likely_roots(elsewhere)
        self.used_roots: set[str] = set()

    def _file(self, path: str) -> File | None:
        """Windows and macOS take a name in any letter case."""
        return self._code.file(path) or self._code.file(self._by_case.get(path.casefold(), ""))

    def _likely_roots(self, by_path: dict[str, list[FiledNode]]) -> list[str]:
        """The folders of which at least half of the files are here with their text, the best supported first."""
        found: dict[str, int] = defaultdict(int)
        for path, nodes in by_path.items():
            for cut in (at + 1 for at, character in enumerate(path) if character == "/"):
                if (file := self._file(path[cut:])) and any(self._find(file, node) for node in nodes[:20]):
                    found[path[:cut]] += 1
        likely = [it for it in found if 2 * found[it] >= sum(path.startswith(it) for path in by_path)]
        return sorted(likely, key=lambda it: (-found[it], len(it)))

    def path(self, node: FiledNode) -> str | None:
        """As the index spells it, if it lies in the workspace."""
        if not node["file_path"]:
            return None
        path = _plain(node["file_path"])
        if not _is_relative(path):
            folded = bool(_DRIVE.match(path))
            root = next((it for it in self._roots if path.startswith(it) or (folded and _starts_like(path, it))), None)
            if root is None:
                return None
            self.used_roots.add(root.rstrip("/"))
            path = path[len(root) :]
        return file.path if (file := self._file(path)) else path

    def anchor(self, node: FiledNode) -> Anchor:
        """Lines that are not found keep what was seen of them, and so read as changed or gone."""
        path, line = self.path(node), node["match_line"]
        file = self._file(path) if path else None
        if path is None or (file is None and os.path.exists(self._code.graph.root / path)):
            return Anchor(CodeCapture(path or node["source"], line, line))
        found = file and self._find(file, node)
        return Anchor(
            lines.capture_lines(self._code.source(file), found, found) if file and found else _remembered(path, node)
        )

    def _read(self, path: str) -> list[str]:
        return [line.strip() for line in split_lines(read_text(self._code.graph.root, path))]

    def _find(self, file: File, node: FiledNode) -> int | None:
        """Where a line stands unchanged. Among twins the lines below decide, and then its old number."""
        texts, text, line = self._lines(file.path), node["match_text"].partition("\n")[0].strip(), node["match_line"]
        below = [it.strip() for it in (*node["match_text"].split("\n")[1:], *node["context_after"])][:_COMPARED]
        part = text.strip("…").strip()
        agreeing = {
            at: sum(
                bool(ours) and ours == theirs for ours, theirs in zip(texts[at : at + _COMPARED], below, strict=False)
            )
            for at, each in enumerate(texts, 1)
            if part in each and is_line(text, each)
        }
        most = max(agreeing.values(), default=0)
        best = min((at for at in agreeing if agreeing[at] == most), key=lambda at: abs(at - line), default=None)
        return best if best == line or most or len(part) >= _TELLING else None


def _starts_like(path: str, root: str) -> bool:
    return path[: len(root)].casefold() == root.casefold()


def _remembered(path: str, node: FiledNode) -> CodeCapture:
    """Only the lines below count as its neighbours, since mpg takes those above from the top of the file."""
    file = File(0, path, "", "", "", 0, 0, True, "", 0, _UNSEEN, 0, 0, 0)
    text = "\n".join([node["match_text"], *node["context_after"][:5], ""])
    seen = lines.capture_lines(Source(file, text, [whole_file_node(file)]), 1, 1)
    return replace(seen, line=node["match_line"], line_end=node["match_line"])
