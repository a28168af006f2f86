"""Resolves the names in a file to their definitions, with the rules of the file's language, and returns the edges."""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path

import msgspec

from graphmind.languages.extract import extract
from graphmind.languages.registry import parse_manifest, rules_of
from graphmind.resolve.edges import EdgeBuilder, ResolvedFile
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.external_names import NamingScheme
from graphmind.resolve.manifests import KeyRead
from graphmind.resolve.memo import Inputs
from graphmind.resolve.project import Project, Sources
from graphmind.resolve.values import clear_caches
from graphmind.syntax.facts import Uses
from graphmind.syntax.grammars import GRAMMARS, Language, language_of
from graphmind.syntax.parser import RECURSION_LIMIT


class Resolver:
    def __init__(self, sources: Sources) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self._project = Project(sources, _library_facts, parse_manifest)
        self._rules: dict[str, Evaluator] = {}

    def resolve(self, file: int, path: str, language: Language, uses: Uses) -> ResolvedFile:
        if language.adapter not in self._rules:
            self._rules[language.adapter] = rules_of(language)(self._project)
        with self._project.resolving(path) as unit:
            builder = EdgeBuilder(self._rules[language.adapter], unit, file, _naming_scheme(language.adapter))
            try:
                return ResolvedFile(builder.edges(uses), builder.imports(uses), builder.problem())
            finally:
                clear_caches()

    def last_file_inputs(self) -> Inputs:
        """Return the inputs of the last resolved file: the names, paths and manifest keys that its edges depend on."""
        return self._project.memo.current.inputs()

    def take_key_reads(self) -> list[KeyRead]:
        """Return the manifest keys that were read since the last call, which the index must store."""
        return self._project.take_key_reads()


@cache
def _naming_scheme(adapter: str) -> NamingScheme:
    """Return a language's rules for naming definitions that lie outside the workspace."""
    file = GRAMMARS / adapter / "external_names.toml"
    return msgspec.toml.decode(file.read_bytes(), type=NamingScheme) if file.is_file() else NamingScheme()


@cache
def _library_facts(path: str) -> bytes | None:
    """Return the encoded facts of a stub, or None if there is no such stub.

    A stub is a file under `grammars/` that declares part of a standard library. Its facts are the definitions and
    expressions that the walker extracts.
    """
    file, language = GRAMMARS / path[1:], language_of(path)
    # The name is checked against the folder's listing, so that letter case matters on every file system.
    if language is None or file.name not in _library_files(file.parent):
        return None
    return msgspec.msgpack.encode(extract(path, file.read_text("utf-8"), language).facts)


@cache
def _library_files(folder: Path) -> set[str]:
    return {file.name for file in folder.glob("*")}
