"""Loads a language's `outline.scm` query, and rejects captures and settings that would silently do nothing."""

from __future__ import annotations

import re
from functools import cache
from typing import Final, NamedTuple

from tree_sitter import Query, QueryError

from graphmind.syntax.facts import ALIAS, CLASS_KINDS, FUNCTION_KINDS, VARIABLE_KINDS
from graphmind.syntax.grammars import GRAMMARS, Language, LanguageError
from graphmind.syntax.parser import load_grammar

QUERY_FILE: Final = "outline.scm"
HEADING: Final = "heading"

KINDS: Final = CLASS_KINDS | FUNCTION_KINDS | VARIABLE_KINDS | {"namespace", ALIAS, HEADING}
DEFINITIONS: Final = frozenset({"extension", *(f"definition.{kind}" for kind in KINDS)})
# This maps each capture that marks a use to the kind of its edge.
USES: Final = {
    **{f"call{form}": "calls" for form in ("", ".member", ".qualified")},
    **{f"reference{form}": "references" for form in ("", ".member", ".qualified")},
    "extends": "extends",
    "implements": "implements",
    "import.name": "imports",
}
LOCALS: Final = frozenset({"local", "local.value"})
REGIONS: Final = frozenset({"scope", "ignore", "uncalled"})
_OTHER_CAPTURES = {"name", "qualifier", "body", "head", "doc", "comment", "annotation", "module"}
_CAPTURES = {*DEFINITIONS, *USES, *LOCALS, *REGIONS, *_OTHER_CAPTURES, "import", "import.path", "import.alias"}
# This finds capture names. It matches strings and comments only to skip them.
_CAPTURE = re.compile(r'"(?:\\.|[^"\\])*"|;.*|@([\w.-]+)')


class PatternSettings(NamedTuple):
    """Holds the settings that `#set!` gives to one pattern of a query."""

    qualifier: str = ""
    part: re.Pattern[str] | None = None  # Its first group is the name within the captured text.
    section: int = 0  # This is a heading's level. Its definition extends to the next heading at that level or above.
    clause: bool = False  # The match continues the definition just before it, if that has the same name.


class CompiledLanguage(NamedTuple):
    """Holds a language's compiled query, and the compiled regular expressions of its `language.toml`."""

    query: Query
    settings: list[PatternSettings]
    requires: re.Pattern[str]
    risky: re.Pattern[str]
    blank: list[re.Pattern[str]]
    fallback: list[re.Pattern[bytes]]


@cache
def compile_language(language: Language) -> CompiledLanguage:
    """Returns a language's compiled query and patterns, or raises a `LanguageError` that names the fault."""
    try:
        grammar = load_grammar(language.grammar)
        patterns = (language.requires, language.risky, *language.blank)
        requires, risky, *blank = [re.compile(regex, re.MULTILINE) for regex in patterns]
        fallback = [re.compile(regex.encode(), re.MULTILINE) for regex in language.fallback]
    except LookupError:
        raise LanguageError(language.name, "language.toml", f"no grammar is named {language.grammar!r}") from None
    except re.error as error:
        raise LanguageError(language.name, "language.toml", f"{error} in {error.pattern!r}") from None
    if any(not regex.groupindex or regex.groupindex.keys() - KINDS - {"qualifier"} for regex in fallback):
        raise LanguageError(language.name, "language.toml", "each `fallback` needs groups named after kinds")
    try:
        source = (GRAMMARS / language.name / QUERY_FILE).read_text("utf-8-sig")
        query = Query(grammar, source)
    except (OSError, UnicodeError, QueryError) as error:
        raise LanguageError(language.name, QUERY_FILE, getattr(error, "strerror", error)) from None

    settings, data = [], source.encode()
    for pattern in range(query.pattern_count):
        start, end = query.start_byte_for_pattern(pattern), query.end_byte_for_pattern(pattern)
        try:
            _check_captures(data[start:end].decode())
            settings.append(
                _parse_settings({key: value or "" for key, value in query.pattern_settings(pattern).items()})
            )
        except (ValueError, re.error) as error:
            line = data.count(b"\n", 0, start) + 1
            raise LanguageError(language.name, QUERY_FILE, f"line {line}: {error}") from None
    return CompiledLanguage(query, settings, requires, risky, blank, fallback)


def _check_captures(pattern: str) -> None:
    if "(#not-any-of?" in pattern:
        raise ValueError("py-tree-sitter lets everything through #not-any-of?, so use #not-match?")
    captures = {capture for capture in _CAPTURE.findall(pattern) if capture and not capture.startswith("_")}
    if unknown := captures - _CAPTURES:
        raise ValueError(f"unknown capture @{min(unknown)}")
    if DEFINITIONS.isdisjoint(captures) == ("name" in captures):
        raise ValueError("@name and @definition.KIND go together")


def _parse_settings(values: dict[str, str]) -> PatternSettings:
    if unknown := values.keys() - PatternSettings._fields:
        raise ValueError(f"unknown setting `{min(unknown)}`")
    part = re.compile(values["part"], re.DOTALL) if "part" in values else None
    if part and not part.groups:
        raise ValueError("`part` needs a group")
    section = int(values.get("section", 0))
    return PatternSettings(values.get("qualifier", ""), part, section, "clause" in values)
