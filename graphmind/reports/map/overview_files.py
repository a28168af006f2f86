"""What a newcomer looks at before the code: the README, the configuration and where things start."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from graphmind.index.roles import SOURCE
from graphmind.languages.manifest import Command, EntryPoint, ManifestSummary, purpose_of
from graphmind.render.source_lines import read_text
from graphmind.render.untrusted import one_line
from graphmind.reports.structure import Structure
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

_README = re.compile(r"(?i)(?:docs?/)?readme(?:\.(?:md|markdown|mdx|rst|txt|adoc|org|rdoc))?")
_README_CHARACTERS = 60_000
_PARAGRAPHS = 4
_HIDDEN_MARKUP = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|<table\b.*?(?:</table>|\Z)|\A---\n.*?\n---\n")
_HEADING = re.compile(
    r"(?m)^(?:[#=]{1,6} +(.+)|(?:[=~*^#-]{3,}\n)?(.+)\n[=~*^#-]{3,}[ \t]*$|[ \t]*<h\d[^>\n]*>(.*)</h\d>)"
)
_IMAGE = re.compile(r"!\[[^][]*\](?:\([^()]*\)|\[[^][]*\])|\|[\w-]+\|_?")
_LINK = re.compile(r"\[([^][]*)\](?:\([^()]*\)|\[[^][]*\])|`([^`<]*?) ?<[^`<>]*>`_+")
_MARKUP = re.compile(r"</?\w[^<>]*>|\*{1,2}|`{1,2}_?|(?m:^[ \t]*> ?)|&\w+;")
_NOT_PROSE = re.compile(r"\s*(?:\.\. |:\w|[|$+-]|\* |\d+\. |\[[^][]*\]:|>\s*\[!)|    |\t")

_INFRASTRUCTURE = (
    r"(?:docker|container)file(?:\..+)?|(?:docker-)?compose(?:\..+)?\.ya?ml|procfile|jenkinsfile|vagrantfile"
    r"|\.(?:gitlab-ci|travis|appveyor|cirrus)\.yml|azure-pipelines\.yml|(?:serverless|chart|kustomization)\.ya?ml"
    r"|(?:fly|netlify|wrangler)\.toml|vercel\.json|main\.tf"
)
INFRASTRUCTURE = re.compile(rf"(?i)(?:.*/)?(?:{_INFRASTRUCTURE})|\.(?:github/workflows|circleci|ci)/.+")
_RUNTIME = re.compile(
    r"(?i)\.env(?:\..+)?|(?:app|local_|global_)?settings(?:\.\w+)?\.(?:py|json|toml|ya?ml)|[^.].*\.conf"
    r"|(?:config|application(?:-\w+)?|app)(?:\.\w+)?\.(?:json|toml|ya?ml|ini|properties)"
)
_TOOLING = re.compile(
    r"(?i)\.[\w-]+rc(?:\.\w+)?|.+\.config\.\w+|[jt]sconfig.*\.json|.+\.(?:toml|ini|cfg|ya?ml)|(?:biome|turbo|nx)\.json"
    r"|\.(?:editorconfig|flake8|clang-format|clang-tidy|rspec|tool-versions|\w+-version)|phpunit\.xml(?:\.dist)?"
    r"|(?:grunt|gulp)file\.\w+|directory\.\w+\.props|global\.json|gradle\.properties"
)
_UNLISTED = ("", ".github/workflows/", ".circleci/", ".ci/")  # The index leaves hidden files out.

_STARTS = re.compile(
    r"(?:.*/)?(?:__main__\.py|Program\.cs|config\.ru)|(?:[^/]+/){0,2}[aw]sgi\.py"
    r"|(?:(?:apps|packages|services)/[^/]+/|[^/]+/(?=src/))?(?:src/|lib/|public/)?"
    r"(?:(?:index|main|server|app|cli)\.(?:[cm]?[jt]sx?|php|dart|swift|rb|py)|manage\.py|(?:bin|exe)/[^/]+)"
)


class Readme(NamedTuple):
    path: str
    title: str
    paragraphs: list[str]  # Its first few of prose.
    headings: list[str]
    commands: list[Command]

    def about(self, name: str) -> str:
        """The paragraph that says what a project is, if one does. Sponsors and notices often come first."""
        word = re.sub(r"(?:/v\d+|[-_][\d.]+)$", "", name).rpartition("/")[2]
        says = re.compile(rf"(?i)(?<!\w){re.escape(word)}(?!\w)[^.]{{0,20}} (?:is|[a-z]+s) ")
        return next(filter(says.search, self.paragraphs), "")


def readme_of(graph: Graph) -> Readme | None:
    files = [
        file
        for file in graph.files.values()
        if _README.fullmatch(file.path.removeprefix(f"{graph.folder}/")) and file.searchable
    ]
    if not files:
        return None
    file = min(files, key=lambda it: (it.path.count("/"), -it.size, it.path))
    whole = read_text(graph.root, file.path, file.size)[:_README_CHARACTERS]
    text = _HIDDEN_MARKUP.sub("\n", whole)
    headings = [heading for found in _HEADING.findall(text) if (heading := one_line(_plain("".join(found)), 80))]
    blocks = (block for block in re.split(r"\n[ \t]*\n", _HEADING.sub("\n", text)) if not _NOT_PROSE.match(block))
    # Badges, and rows of links, have few words of their own.
    prose = (block for block in blocks if len(re.findall(r"\w\w+", _plain(_LINK.sub("", _IMAGE.sub("", block))))) > 2)
    paragraphs = [first_sentences(_plain(block), 300) for block in islice(prose, _PARAGRAPHS)]
    shown = re.findall(r"(?m)^[ \t]*(?:\$ )?\./([\w./-]+) (\w+)[ \t]*(?:#.*)?$", whole)
    commands = [
        Command(purpose_of(word), f"./{path} {word}", file.path)
        for path, word in shown
        if path in graph.catalog.by_path and purpose_of(word) != "other"
    ]
    return Readme(file.path, "".join(headings[:1]), paragraphs, headings[1:], commands)


def _plain(text: str) -> str:
    return _MARKUP.sub("", _LINK.sub(lambda link: link[1] or link[2] or "", _IMAGE.sub("", text))).strip("# ")


def first_sentences(text: str, most: int) -> str:
    """As many whole ones of the first paragraph as fit."""
    text = " ".join(text.strip()[: 10 * most].partition("\n\n")[0].split())
    end = text.rfind(". ", most // 8, most + 1) if len(text) > most else -1
    return text[: end + 1] if end > 0 else one_line(text, most)


def configuration_of(graph: Graph, structure: Structure, manifests: list[ManifestSummary]) -> list[str]:
    """Names only: the files are never opened. What configures the product comes before what configures its tools."""
    paths = {file.path for it in structure.subsystems if it.role in (SOURCE, "other") for file in it.files}
    for folder in _UNLISTED:
        with suppress(OSError):
            if not (graph.root / folder).resolve().is_relative_to(graph.root.resolve()):
                continue
            names = (it.name for it in os.scandir(graph.root / folder) if it.is_file(follow_symlinks=False))
            paths |= {folder + name for name in names if name.isprintable() and (folder or name.startswith("."))}
    paths -= {it.path for it in manifests if it.declares_package}
    found = []
    for path in paths:
        depth, name = path.count("/"), path.rpartition("/")[2]
        if depth <= 3 and _RUNTIME.fullmatch(name) and not path.startswith(("doc", "example")):
            found.append((depth, path))
        elif depth <= 2 and INFRASTRUCTURE.fullmatch(path):
            found.append((1 + depth, path))
        elif depth == 0 and _TOOLING.fullmatch(name) and "lock" not in name:
            found.append((2 + name.startswith("."), path))
    return [path for _, path in sorted(found)]


def entries_of(graph: Graph, structure: Structure, manifests: list[ManifestSummary]) -> list[EntryPoint]:
    """Those that a manifest declares, then those that convention marks, the ones that use the most code first.

    A built file comes last, since its source is the place to read.
    """
    import numpy as np

    source = {file.file: file for it in structure.subsystems if it.role == SOURCE for file in it.files}
    found: dict[int, EntryPoint] = {}
    for id_, file in source.items():
        if file.language and _STARTS.fullmatch(file.path):
            found[id_] = EntryPoint("", file.path)
    for node in sorted(graph.rows(Node, "name", ["main", "Main"]), key=lambda node: -node.line):
        if node.file in source and (node.kind == "function" or (node.kind == "method" and "static" in node.signature)):
            found[node.file] = EntryPoint("", f"{source[node.file].path}:{node.line}")
    sources = structure.links.sources
    uses = Counter(sources[np.isin(sources, list(found))].tolist())
    by_use = sorted(found, key=lambda id_: (-uses[id_] / (1 + source[id_].path.count("/")), source[id_].path))
    declared = (entry for it in manifests if structure.has_source(it.folder) for entry in it.entry_points)
    built = {file.path for it in structure.subsystems if it.role == "generated" for file in it.files}
    entries = _distinct([*declared, *(found[id_] for id_ in by_use)])
    return sorted(entries, key=lambda entry: not entry.name and entry.target in built)


def _distinct(entries: list[EntryPoint]) -> Iterator[EntryPoint]:
    seen = set()
    for entry in entries:
        if (place := re.sub(r":\d+$", "", entry.target)) not in seen or entry.name:
            seen.add(place)
            yield entry
