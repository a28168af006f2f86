"""Extracts the title, the opening paragraphs, the headings and the commands of a project's README."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from graphmind.languages.manifest import Command, purpose_of
from graphmind.render.source_lines import read_text
from graphmind.render.untrusted import one_line
from graphmind.store.graph import Graph

# A README introduces its project well within these limits.
_MAX_README_CHARS = 60_000
_MAX_PARAGRAPHS = 4
_MAX_PARAGRAPH_CHARS = 300
_MAX_HEADING_CHARS = 80
# A block with fewer words outside its links and images is a row of badges or links.
_MIN_PROSE_WORDS = 3

_README = re.compile(r"(?i)(?:docs?/)?readme(?:\.(?:md|markdown|mdx|rst|txt|adoc|org|rdoc))?")
# Matches comments, code blocks, tables and front matter.
_HIDDEN_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|<table\b.*?(?:</table>|\Z)|\A---\n.*?\n---\n")
_HEADING = re.compile(
    r"(?m)^(?:[#=]{1,6} +(.+)|(?:[=~*^#-]{3,}\n)?(.+)\n[=~*^#-]{3,}[ \t]*$|[ \t]*<h\d[^>\n]*>(.*)</h\d>)"
)
_IMAGE = re.compile(r"!\[[^][]*\](?:\([^()]*\)|\[[^][]*\])|\|[\w-]+\|_?")
_LINK = re.compile(r"\[([^][]*)\](?:\([^()]*\)|\[[^][]*\])|`([^`<]*?) ?<[^`<>]*>`_+")
_MARKUP = re.compile(r"</?\w[^<>]*>|\*{1,2}|`{1,2}_?|(?m:^[ \t]*> ?)|&\w+;")
_NOT_PROSE = re.compile(r"\s*(?:\.\. |:\w|[|$+-]|\* |\d+\. |\[[^][]*\]:|>\s*\[!)|    |\t")

# Matches a line such as `$ ./dev test`, and captures the script and its argument.
_SCRIPT_CALL = re.compile(r"(?m)^[ \t]*(?:\$ )?\./([\w./-]+) (\w+)[ \t]*(?:#.*)?$")


class Readme(NamedTuple):
    path: str
    title: str
    paragraphs: list[str]  # The first few paragraphs of prose.
    headings: list[str]
    commands: list[Command]

    def introduction(self, project_name: str) -> str:
        """Returns the paragraph that says what the project is or does, or "".

        It is not always the first paragraph, because sponsors and notices often come first.
        """
        word = re.sub(r"(?:/v\d+|[-_][\d.]+)$", "", project_name).rpartition("/")[2]
        name_then_verb = re.compile(rf"(?i)(?<!\w){re.escape(word)}(?!\w)[^.]{{0,20}} (?:is|[a-z]+s) ")
        return next(filter(name_then_verb.search, self.paragraphs), "")


def read_readme(graph: Graph) -> Readme | None:
    """Reads the README nearest to the project's root. If several are equally near, it reads the largest."""
    files = [
        file
        for file in graph.files.values()
        if _README.fullmatch(file.path.removeprefix(f"{graph.folder}/")) and file.searchable
    ]
    if not files:
        return None
    file = min(files, key=lambda file: (file.path.count("/"), -file.size, file.path))
    source = read_text(graph.root, file.path, file.size)[:_MAX_README_CHARS]
    text = _HIDDEN_MARKUP.sub("\n", source)
    headings = [one_line(_strip_markup("".join(groups)), _MAX_HEADING_CHARS) for groups in _HEADING.findall(text)]
    title, *headings = [heading for heading in headings if heading] or [""]
    prose = islice(filter(_is_prose, re.split(r"\n[ \t]*\n", _HEADING.sub("\n", text))), _MAX_PARAGRAPHS)
    paragraphs = [first_sentences(_strip_markup(block), _MAX_PARAGRAPH_CHARS) for block in prose]
    commands = [
        Command(purpose_of(argument), f"./{script} {argument}", file.path)
        for script, argument in _SCRIPT_CALL.findall(source)
        if script in graph.catalog.by_path and purpose_of(argument) != "other"
    ]
    return Readme(file.path, title, paragraphs, headings, commands)


def _is_prose(block: str) -> bool:
    if _NOT_PROSE.match(block):
        return False
    without_links = _LINK.sub("", _IMAGE.sub("", block))
    return len(re.findall(r"\w\w+", _strip_markup(without_links))) >= _MIN_PROSE_WORDS


def _strip_markup(text: str) -> str:
    text = _LINK.sub(lambda link: link[1] or link[2] or "", _IMAGE.sub("", text))
    return _MARKUP.sub("", text).strip("# ")


def first_sentences(text: str, max_chars: int) -> str:
    """Returns as many whole sentences of the first paragraph as fit in `max_chars`.

    If the sentences that fit would fill less than an eighth of that, the text is cut in mid-sentence instead.
    """
    paragraph = " ".join(text.strip()[: 10 * max_chars].partition("\n\n")[0].split())
    if len(paragraph) > max_chars:
        end = paragraph.rfind(". ", max_chars // 8, max_chars + 1)
        if end > 0:
            return paragraph[: end + 1]
    return one_line(paragraph, max_chars)
