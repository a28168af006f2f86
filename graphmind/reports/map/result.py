"""Defines the result of `map`, and writes it as text and as Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, NotRequired, TypedDict

from graphmind.render import markdown
from graphmind.render.budget import Paged, note_lines, pluralize, printable


class SymbolView(TypedDict):
    name: str
    file_path: str
    line: int
    signature: str
    summary: NotRequired[str]


class SubsystemView(TypedDict):
    name: str
    files: int  # Only files of code are counted.
    summary: NotRequired[str]
    folders: NotRequired[list[str]]
    uses: NotRequired[list[str]]
    symbols: NotRequired[list[SymbolView]]


class ManifestView(TypedDict):
    file_path: str
    name: NotRequired[str]
    version: NotRequired[str]
    problem: NotRequired[str]
    members: NotRequired[list[str]]
    dependencies: NotRequired[dict[str, str]]  # Maps each name to its required version, or to "".
    optional_dependencies: NotRequired[dict[str, str]]
    dev_dependencies: NotRequired[dict[str, str]]


class CommandView(TypedDict):
    purpose: str
    command: str
    file_path: str


class EntryView(TypedDict):
    target: str
    name: NotRequired[str]


class SetApartView(TypedDict):
    name: str
    role: str
    files: int


class Map(Paged, total=False):
    name: str
    version: str
    description: str
    readme: str
    languages: dict[str, int]  # Maps each language to its lines of source code.
    focus: list[str]
    warning: str
    manifests: list[ManifestView]
    commands: list[CommandView]
    entry_points: list[EntryView]
    configuration: list[str]
    above: str  # This is the path prefix that all subsystems share, and that their names leave out.
    subsystems: list[SubsystemView]
    set_apart: list[SetApartView]  # These are the groups of files outside the product, such as tests and vendored code.
    left_out: dict[str, int]  # This maps each section to the number of its items that are not on the page.


class _Style(NamedTuple):
    """Holds the differences between the text form and the Markdown form."""

    prose: Callable[[str], str]
    code: Callable[[str], str]
    title: str
    heading: str
    is_markdown: bool

    def item(self, depth: int, text: str) -> str:
        """Writes an item of a list. The items directly under a heading have depth 1."""
        if self.is_markdown:
            return "  " * (depth - 1) + f"- {text}"
        return "  " * depth + text

    def list_section(self, title: str, items: list[str]) -> list[str]:
        return [self.heading.format(title), *(self.item(1, text) for text in items)] if items else []

    def inline_section(self, title: str, items: list[str]) -> list[str]:
        separator = "\n" if self.is_markdown else " "
        return [self.heading.format(title) + separator + ", ".join(items)] if items else []


def _escape_line_breaks(text: str) -> str:
    """Keeps text on one line, since even a file's name may hold a line break."""
    return text.replace("\n", "\\n")


_TEXT = _Style(_escape_line_breaks, _escape_line_breaks, "{}", "{}:", is_markdown=False)
_MARKDOWN = _Style(markdown.plain, markdown.code, "# {}\n", "\n## {}", is_markdown=True)
_MANIFEST_LIST_LABELS = {
    "dependencies": "needs",
    "optional_dependencies": "optional",
    "dev_dependencies": "dev",
    "members": "members",
}
# Maps each key of `left_out` to its singular and its plural.
_NOUNS = {
    **{f"{noun}s": (noun, f"{noun}s") for noun in ("symbol", "subsystem", "manifest", "command")},
    "dependencies": ("dependency", "dependencies"),
    "entry_points": ("entry point", "entry points"),
    "configuration": ("config file", "config files"),
}
# The last line says how many items were left out, for at most this many kinds of item.
_MAX_LEFT_OUT_KINDS = 3
# In a subsystem's `uses` list, a folder that the subsystem shares with a used subsystem is written as `…/` if the
# folder is more than this many levels deep.
_MAX_REPEATED_DEPTH = 2


def map_text(result: Map) -> str:
    return printable("\n".join(_map_lines(result, _TEXT)))


def map_markdown(result: Map) -> str:
    return printable("\n".join(_map_lines(result, _MARKDOWN)))


def _map_lines(result: Map, style: _Style) -> Iterator[str]:
    prose, code = style.prose, style.code
    if "name" in result:
        yield style.title.format(prose(f"{result['name']} {result.get('version', '')}".strip()))
    yield from (style.item(1, prose(text)) for text in (result.get("description"), result.get("readme")) if text)
    if "languages" in result:
        sizes = (f"{name} {pluralize(lines, 'line')}" for name, lines in result["languages"].items())
        yield style.item(1, ", ".join(sizes) or "no source code in a language that graphmind parses")
    yield from style.inline_section("focus", [code(term) for term in result.get("focus", ())])
    manifests = [_manifest_line(manifest, style) for manifest in result.get("manifests", ())]
    yield from style.list_section("manifests", manifests)
    yield from style.list_section("commands", _command_lines(result.get("commands", [])))
    entry_points = [code(_entry_point_text(entry)) for entry in result.get("entry_points", ())]
    yield from style.inline_section("entry points", entry_points)
    yield from style.inline_section("configuration", [code(path) for path in result.get("configuration", ())])

    if "subsystems" in result:
        prefix = result.get("above", "")
        yield style.heading.format(f"subsystems in {code(prefix)}" if prefix else "subsystems")
        for subsystem in result["subsystems"]:
            yield from _subsystem_lines(subsystem, prefix, style)
    set_apart = [f"{code(group['name'])} {group['files']:,}" for group in result.get("set_apart", ())]
    yield from style.inline_section("files set apart", set_apart)
    remarks = [prose(remark) for remark in (*note_lines(result), result.get("warning")) if remark]
    for line in (*remarks, *_truncation_lines(result)):
        yield f"\n{line}" if style.is_markdown else line


def _manifest_line(manifest: ManifestView, style: _Style) -> str:
    line = style.code(manifest["file_path"])
    if identity := " ".join(filter(None, (manifest.get("name"), manifest.get("version"), manifest.get("problem")))):
        line += f" ({style.prose(identity)})"
    lists = []
    for key, label in _MANIFEST_LIST_LABELS.items():
        names = manifest.get(key)
        if isinstance(names, dict | list):
            lists.append(f"{label} {style.code(', '.join(names))}")
    return f"{line}: {'; '.join(lists)}" if lists else line


def _command_lines(commands: list[CommandView]) -> list[str]:
    by_purpose: dict[str, list[str]] = {}
    for command in commands:
        # Commands get backticks in the text form too. Without them, a separator would look like a part of a command.
        by_purpose.setdefault(command["purpose"], []).append(markdown.code(command["command"]))
    return [f"{purpose}: {', '.join(texts)}" for purpose, texts in by_purpose.items()]


def _entry_point_text(entry: EntryView) -> str:
    return f"{entry['name']} = {entry['target']}" if entry.get("name") else entry["target"]


def _subsystem_lines(subsystem: SubsystemView, prefix: str, style: _Style) -> Iterator[str]:
    details = []
    if "summary" in subsystem:
        details.append(style.prose(subsystem["summary"].rstrip(".")))
    if "folders" in subsystem:
        details.append(f"holds {style.code(' '.join(subsystem['folders']))}")
    if used := [style.code(_abbreviate(name, subsystem["name"])) for name in subsystem.get("uses", ())]:
        details.append(f"uses {', '.join(used)}")
    # The text form does not indent a subsystem, to save tokens.
    depth = 1 if style.is_markdown else 0
    title = f"{style.code(subsystem['name'])} ({pluralize(subsystem['files'], 'file')})"
    yield style.item(depth, f"{title} {'; '.join(details)}".rstrip())

    # A symbol's path is shown relative to the subsystem's folder, and is left out if it is the same as the previous
    # symbol's. A member is indented under its class.
    full_name, previous_path, top_level_name = prefix + subsystem["name"], "", ""
    for symbol in subsystem.get("symbols", ()):
        path = symbol["file_path"]
        folder = f"{full_name}/" if path.startswith(f"{full_name}/") else full_name[: full_name.rfind("/") + 1]
        shown_path = "" if path == previous_path else path.removeprefix(folder)
        is_member = path == previous_path and symbol["name"].startswith(f"{top_level_name}.")
        if not is_member:
            top_level_name = symbol["name"]
        previous_path = path
        text = style.code(f"{shown_path}:{symbol['line']} {symbol['signature']}")
        if "summary" in symbol:
            text += f" — {style.prose(symbol['summary'])}"
        yield style.item(depth + 2 if is_member else depth + 1, text)


def _abbreviate(name: str, user: str) -> str:
    """Shortens the name of a subsystem that `user` uses: `src/{a,b,c}` becomes `src/{a,…}`.

    A deep folder that both names share becomes `…/`.
    """
    folder = user[: user.rfind("/") + 1]
    if folder.count("/") > _MAX_REPEATED_DEPTH and name.startswith(folder):
        name = f"…/{name.removeprefix(folder)}"
    return re.sub(r",.*\}$", ",…}", name)


def _truncation_lines(result: Map) -> list[str]:
    if not result["truncated"]:
        return []
    if "needs_tokens" in result:
        return [f"… the next needs --max-tokens {result['needs_tokens']}"]
    counts = []
    for key, count in result.get("left_out", {}).items():
        singular, plural = _NOUNS[key]
        counts.append(f"{count:,} {plural if count > 1 else singular}")
    if len(counts) > _MAX_LEFT_OUT_KINDS:
        counts[_MAX_LEFT_OUT_KINDS:] = ["and more"]
    return [f"… left out: {', '.join(counts) or 'details'}: --offset {result['next_offset']}"]
