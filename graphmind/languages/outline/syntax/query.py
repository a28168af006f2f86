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

DEFINITION_KINDS: Final = CLASS_KINDS | FUNCTION_KINDS | VARIABLE_KINDS | {"namespace", ALIAS, HEADING}
# A tag is the name of a capture in the query, such as `call`. docs/languages/outlines.md explains each tag.
DEFINITION_TAGS: Final = frozenset({"extension", *(f"definition.{kind}" for kind in DEFINITION_KINDS)})
# This maps each tag that marks a use of a name to the kind of edge that the use makes.
USE_TAGS: Final = {
    **{f"call{form}": "calls" for form in ("", ".member", ".qualified")},
    **{f"reference{form}": "references" for form in ("", ".member", ".qualified")},
    "extends": "extends",
    "implements": "implements",
    "import.name": "imports",
}
LOCAL_TAGS: Final = frozenset({"local", "local.value"})
REGION_TAGS: Final = frozenset({"scope", "ignore", "uncalled"})
_OTHER_TAGS = {"name", "qualifier", "body", "head", "doc", "comment", "annotation", "module"}
_KNOWN_TAGS = {
    *DEFINITION_TAGS,
    *USE_TAGS,
    *LOCAL_TAGS,
    *REGION_TAGS,
    *_OTHER_TAGS,
    "import",
    "import.path",
    "import.alias",
}
# This finds the tags in a query. Strings and comments are matched only so that an `@` in them is skipped.
_TAG = re.compile(r'"(?:\\.|[^"\\])*"|;.*|@([\w.-]+)')


class PatternSettings(NamedTuple):
    """Holds the settings that `#set!` gives to one pattern of a query."""

    qualifier: str = ""
    part: re.Pattern[str] | None = None  # The first group of this pattern picks the name out of the captured text.
    # This is a heading's level. The heading's section extends to the next heading of the same or a higher level.
    section: int = 0
    # If true, a match is merged into the previous definition of the same name, as with a function's clauses in Erlang.
    clause: bool = False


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
    if any(not regex.groupindex or regex.groupindex.keys() - DEFINITION_KINDS - {"qualifier"} for regex in fallback):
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
            _check_tags(data[start:end].decode())
            settings.append(
                _parse_settings({key: value or "" for key, value in query.pattern_settings(pattern).items()})
            )
        except (ValueError, re.error) as error:
            line = data.count(b"\n", 0, start) + 1
            raise LanguageError(language.name, QUERY_FILE, f"line {line}: {error}") from None
    return CompiledLanguage(query, settings, requires, risky, blank, fallback)


def _check_tags(pattern: str) -> None:
    if "(#not-any-of?" in pattern:
        raise ValueError("#not-any-of? has no effect in py-tree-sitter, so use #not-match?")
    tags = {tag for tag in _TAG.findall(pattern) if tag and not tag.startswith("_")}
    if unknown := tags - _KNOWN_TAGS:
        raise ValueError(f"unknown capture @{min(unknown)}")
    if DEFINITION_TAGS.isdisjoint(tags) == ("name" in tags):
        raise ValueError("@name and @definition.KIND go together")


def _parse_settings(values: dict[str, str]) -> PatternSettings:
    if unknown := values.keys() - PatternSettings._fields:
        raise ValueError(f"unknown setting `{min(unknown)}`")
    part = re.compile(values["part"], re.DOTALL) if "part" in values else None
    if part and not part.groups:
        raise ValueError("`part` needs a group")
    section = int(values.get("section", 0))
    return PatternSettings(values.get("qualifier", ""), part, section, "clause" in values)
