"""What a map holds, and how it reads as text and as Markdown."""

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
    files: int  # Of code.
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
    dependencies: NotRequired[dict[str, str]]  # Each with the version that is asked for, if there is one.
    optional_dependencies: NotRequired[dict[str, str]]
    dev_dependencies: NotRequired[dict[str, str]]


class CommandView(TypedDict):
    purpose: str
    command: str
    file_path: str


class EntryView(TypedDict):
    target: str
    name: NotRequired[str]


class ApartView(TypedDict):
    name: str
    role: str
    files: int


class Map(Paged, total=False):
    name: str
    version: str
    description: str
    readme: str
    languages: dict[str, int]  # Lines of source code.
    focus: list[str]
    warning: str
    manifests: list[ManifestView]
    commands: list[CommandView]
    entry_points: list[EntryView]
    configuration: list[str]
    above: str  # The folders that the subsystems' names leave out.
    subsystems: list[SubsystemView]
    set_apart: list[ApartView]
    left_out: dict[str, int]


class _Style(NamedTuple):
    prose: Callable[[str], str]
    code: Callable[[str], str]
    title: str
    heading: str
    bullet: str


def _one_line(text: str) -> str:
    """A file's name may hold a line break."""
    return text.replace("\n", "\\n")


_TEXT = _Style(_one_line, _one_line, "{}", "{}:", "")
_MARKDOWN = _Style(markdown.plain, markdown.code, "# {}\n", "\n## {}", "- ")
_SCOPES = {
    "dependencies": "needs",
    "optional_dependencies": "optional",
    "dev_dependencies": "dev",
    "members": "members",
}
_NOUNS = {
    **{f"{noun}s": (noun, f"{noun}s") for noun in ("symbol", "subsystem", "manifest", "command")},
    "dependencies": ("dependency", "dependencies"),
    "entry_points": ("entry point", "entry points"),
    "configuration": ("config file", "config files"),
}
_KINDS_SAID = 3
_DEEP = 2


def map_text(result: Map) -> str:
    return printable("\n".join(_lines(result, _TEXT)))


def map_markdown(result: Map) -> str:
    return printable("\n".join(_lines(result, _MARKDOWN)))


def _lines(result: Map, style: _Style) -> Iterator[str]:
    prose, code = style.prose, style.code

    def item(depth: int, text: str) -> str:
        return "  " * (depth - bool(style.bullet)) + style.bullet + text

    def listed(title: str, items: list[str]) -> list[str]:
        return [style.heading.format(title), *(item(1, it) for it in items)] if items else []

    def inline(title: str, items: list[str]) -> list[str]:
        return [style.heading.format(title) + ("\n" if style.bullet else " ") + ", ".join(items)] if items else []

    if "name" in result:
        yield style.title.format(prose(f"{result['name']} {result.get('version', '')}".strip()))
    yield from (item(1, prose(text)) for text in (result.get("description"), result.get("readme")) if text)
    if "languages" in result:
        sizes = (f"{name} {pluralize(lines, 'line')}" for name, lines in result["languages"].items())
        yield item(1, ", ".join(sizes) or "no source code in a language that graphmind parses")
    yield from inline("focus", [code(it) for it in result.get("focus", ())])
    yield from listed("manifests", [_manifest(it, style) for it in result.get("manifests", ())])
    purposes: dict[str, list[str]] = {}
    # Any sign between two bare commands would read as shell.
    for command in result.get("commands", ()):
        purposes.setdefault(command["purpose"], []).append(markdown.code(command["command"]))
    yield from listed("commands", [f"{purpose}: {', '.join(commands)}" for purpose, commands in purposes.items()])
    entries = (" = ".join(filter(None, (it.get("name"), it["target"]))) for it in result.get("entry_points", ()))
    yield from inline("entry points", [code(it) for it in entries])
    yield from inline("configuration", [code(it) for it in result.get("configuration", ())])

    above = result.get("above", "")
    if "subsystems" in result:
        yield style.heading.format(f"subsystems in {code(above)}" if above else "subsystems")
    for subsystem in result.get("subsystems", ()):
        about = [prose(subsystem["summary"].rstrip("."))] if "summary" in subsystem else []
        about += [f"holds {code(' '.join(subsystem['folders']))}"] if "folders" in subsystem else []
        used = [code(_brief(it, subsystem["name"])) for it in subsystem.get("uses", ())]
        about += [f"uses {', '.join(used)}"] if used else []
        head = f"{code(subsystem['name'])} ({pluralize(subsystem['files'], 'file')})"
        yield item(bool(style.bullet), f"{head} {'; '.join(about)}".rstrip())
        for depth, place, symbol in _placed(subsystem, above):
            said = f" — {prose(symbol['summary'])}" if "summary" in symbol else ""
            yield item(depth + bool(style.bullet), code(f"{place} {symbol['signature']}") + said)
    yield from inline("files set apart", [f"{code(it['name'])} {it['files']:,}" for it in result.get("set_apart", ())])
    last = [*map(prose, [*note_lines(result), *filter(None, [result.get("warning")])]), *_left_out(result)]
    yield from ("\n" * bool(style.bullet) + line for line in last)


def _brief(name: str, user: str) -> str:
    """The leading member is enough to know a subsystem again, and a deep folder that its user is in goes unsaid."""
    folder = user[: user.rfind("/") + 1]
    if folder.count("/") > _DEEP and name.startswith(folder):
        name = f"…/{name.removeprefix(folder)}"
    return re.sub(r",.*\}$", ",…}", name)


def _manifest(manifest: ManifestView, style: _Style) -> str:
    named = " ".join(filter(None, (manifest.get("name"), manifest.get("version"), manifest.get("problem"))))
    lists: dict[str, object] = {word: manifest.get(key) for key, word in _SCOPES.items()}
    needs = [f"{word} {style.code(', '.join(it))}" for word, it in lists.items() if isinstance(it, dict | list)]
    head = style.code(manifest["file_path"]) + f" ({style.prose(named)})" * bool(named)
    return f"{head}: {'; '.join(needs)}" if needs else head


def _placed(subsystem: SubsystemView, above: str) -> Iterator[tuple[int, str, SymbolView]]:
    """A path starts at the folder in the subsystem's name, and is not repeated. A member lies under its class."""
    name, path, holder = above + subsystem["name"], "", ""
    for symbol in subsystem.get("symbols", ()):
        folder = f"{name}/" if symbol["file_path"].startswith(f"{name}/") else name[: name.rfind("/") + 1]
        same, path = symbol["file_path"] == path, symbol["file_path"]
        member = same and symbol["name"].startswith(f"{holder}.")
        holder = holder if member else symbol["name"]
        yield 1 + member, f"{'' if same else path.removeprefix(folder)}:{symbol['line']}", symbol


def _left_out(result: Map) -> list[str]:
    if not result["truncated"]:
        return []
    if "needs_tokens" in result:
        return [f"… the next needs --max-tokens {result['needs_tokens']}"]
    counts = [f"{count:,} {_NOUNS[name][count > 1]}" for name, count in result.get("left_out", {}).items()]
    counts[_KINDS_SAID:] = ["and more"] * (len(counts) > _KINDS_SAID)
    return [f"… left out: {', '.join(counts) or 'details'}: --offset {result['next_offset']}"]
