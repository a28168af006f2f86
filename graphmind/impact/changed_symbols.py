"""Works out which definitions a diff changed or removed.

A commit's line numbers may differ from the working tree's. So the old and the new text of each file are parsed, and
their definitions are then found in the graph by name.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphmind.impact.diffs import FileDiff
from graphmind.render.source_lines import read_text, split_lines
from graphmind.store.graph import Graph
from graphmind.store.schema import Node
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS
from graphmind.syntax.grammars import language_of

if TYPE_CHECKING:
    import tree_sitter

# A line counts as a comment only if it starts with one of these. `//` with no space after it is often a compiler
# directive.
_COMMENT_STARTS = ("#", "// ", "///", "//!", "/*", "*/", "* @")
_STRING_NODE_WORDS = ("string", "heredoc", "nowdoc", "text_block")


class FileChange(NamedTuple):
    diff: FileDiff
    # These are the changed definitions, in the file's order. The module stands for top-level code.
    # A changed line counts only for the innermost definition, so editing a method does not change its class.
    symbols: list[Node]
    removed: list[Node]  # These definitions exist only in the old text. Their `file` is 0.
    # This says, for each symbol, roughly where its changed lines now are. It is empty if the whole file changed.
    lines: dict[int, list[int]]
    top_level: Sequence[str] = ()  # These added and removed lines lie outside any definition.


def changed_symbols(graph: Graph, diffs: Sequence[FileDiff]) -> list[FileChange]:
    """Returns what each diff changed. Blank lines and comments do not count as changes.

    The graph needs to hold only the definitions of the files in the diffs.
    """
    files = {diff.path: file.file for diff in diffs if (file := graph.catalog.by_path.get(diff.path))}
    by_path: dict[str, list[Node]] = {}
    for node in graph.rows(Node, "file", files.values()):
        by_path.setdefault(graph.files[node.file].path, []).append(node)
    return [_file_change(graph.root, diff, _in_file_order(by_path.get(diff.path, []))) for diff in diffs]


def _in_file_order(nodes: list[Node]) -> list[Node]:
    """Sorts one file's definitions by position, with the module first."""
    return sorted(nodes, key=lambda node: (bool(node.parent), node.line, node.col))


def _file_change(root: Path, diff: FileDiff, indexed: list[Node]) -> FileChange:
    if diff.whole or diff.status == "added":
        return FileChange(diff, indexed, [], {})
    disk_text = read_text(root, diff.path) if indexed else ""
    new_text = disk_text if diff.new_text is None else diff.new_text
    new = indexed if new_text == disk_text else _parse_definitions(diff.path, new_text)
    old = _parse_definitions(diff.old_path, diff.old_text) if diff.removed else []
    indexed_by_key, new_by_key = _by_key(indexed), _by_key(new)
    removed = [node for key, node in _by_key(old).items() if key not in new_by_key or diff.status == "deleted"]
    lines: dict[int, list[int]] = {}
    top_level = []
    for nodes, text, numbers in ((new, new_text, diff.added), (old, diff.old_text, diff.removed)):
        keys, text_lines = {node.id: key for key, node in _by_key(nodes).items()}, split_lines(text)
        for node, number in _innermost_definitions(nodes, _code_lines(diff.path, text, numbers)):
            if not node.parent:
                top_level.append(text_lines[number - 1].strip())
            if current := indexed_by_key.get(keys[node.id]):
                current_number = number - node.line_start + current.line_start
                lines.setdefault(current.id, []).append(min(current_number, current.line_end))
    if diff.status == "renamed" and indexed:
        lines.setdefault(indexed[0].id, [1])
    return FileChange(diff, [node for node in indexed if node.id in lines], removed, lines, top_level)


def _parse_definitions(path: str, text: str) -> list[Node]:
    from msgspec.structs import astuple

    from graphmind.languages.extract import extract

    language = language_of(path, text)
    outlines = extract(path, text, language).outlines if language and text and "\0" not in text else []
    return _in_file_order([Node._make((0, *astuple(outline), 0.0)) for outline in outlines])


def _by_key(nodes: list[Node]) -> dict[tuple[str, str], Node]:
    """Gives each definition a key that survives edits: its label, plus its signature for any overload but the first."""
    by_label: dict[str, list[Node]] = {}
    for node in nodes:
        by_label.setdefault(node.label if node.parent else "", []).append(node)
    by_key: dict[tuple[str, str], Node] = {}
    for label, overloads in by_label.items():
        for position, node in enumerate(overloads):
            key = (label, node.signature if position else "")
            if key in by_key:
                key = (label, str(position))
            by_key[key] = node
    return by_key


def _code_lines(path: str, text: str, numbers: Sequence[int]) -> list[int]:
    """Returns the numbers of those changed lines that are neither blank nor a comment."""
    language, lines = language_of(path, text), split_lines(text)
    stripped = {number: lines[number - 1].strip() for number in numbers if number <= len(lines)}
    ignored = {number for number, line in stripped.items() if not line or _looks_like_comment(line)}
    if not ignored or not language:
        return [number for number in stripped if number not in ignored]
    from graphmind.languages.extract import parse_text

    tree, source = parse_text(text, language)
    source_lines, changed = source.split(b"\n"), set(numbers)
    for number in list(ignored):
        parsed_line = source_lines[number - 1] if number <= len(source_lines) else b""
        # A preprocessor's directive starts with `#` too, and may have been blanked before parsing.
        may_be_directive = stripped[number].startswith("#") and not (tree and parsed_line.strip())
        if may_be_directive or (tree and _affects_code(tree, parsed_line, number, changed)):
            ignored.remove(number)
    return [number for number in stripped if number not in ignored]


def _looks_like_comment(line: str) -> bool:
    has_code_after_comment = "*/" in line[:-2] and not line.startswith("#")
    return line in ("*", "//") or (line.startswith(_COMMENT_STARTS) and not has_code_after_comment)


def _affects_code(tree: tree_sitter.Tree, line: bytes, number: int, changed: set[int]) -> bool:
    """Says whether a line that looks blank or like a comment still changes the code.

    That is so if the line is really code or part of a string. It is also so if the line opens or closes a block comment
    around unchanged lines.
    """
    point = (number - 1, len(line) - len(line.lstrip()))
    node = tree.root_node.descendant_for_point_range(point, point)
    if node is None:
        return False
    if any(word in node.type for word in _STRING_NODE_WORDS):
        return True
    if not line.strip():
        return False
    comment = node.parent if node.parent and "comment" in node.parent.type else node
    if "comment" not in comment.type:
        return True
    opens_or_closes = (b"/*" in line) != (b"*/" in line) and line.lstrip().startswith((b"/*", b"*/"))
    return opens_or_closes and not changed.issuperset(range(comment.start_point[0] + 1, comment.end_point[0] + 2))


def _innermost_definitions(nodes: list[Node], numbers: Sequence[int]) -> list[tuple[Node, int]]:
    """Pairs each line with the innermost definitions that hold it. The first of `nodes` must be the module."""
    if not numbers:
        return []
    by_line: dict[int, list[Node]] = {}
    for node in sorted(nodes[1:], key=lambda node: node.line_start - node.line_end):
        for line in range(node.line_start, node.line_end + 1):
            larger = by_line.get(line, [])
            # A line such as `self.total = 0` counts as a change to its method, and not to the field.
            if node.kind in ("field", "variable") and any(map(_is_callable, larger)):
                continue
            # One line can hold several definitions, side by side or one inside another.
            remaining = [other for other in larger if other.id != node.parent or _has_own_code_on(other, line)]
            by_line[line] = [*remaining, node]
    return [(node, line) for line in numbers for node in by_line.get(line) or nodes[:1]]


def _has_own_code_on(parent: Node, line: int) -> bool:
    """Says whether a definition may have code of its own on a line that it shares with a member.

    A class has no code of its own on its last line, which holds a closing bracket or, in Python, the end of a method.
    """
    return line == parent.line or (line == parent.line_end and parent.kind not in CLASS_KINDS)


def _is_callable(node: Node) -> bool:
    return node.kind in FUNCTION_KINDS or node.kind == "property"
