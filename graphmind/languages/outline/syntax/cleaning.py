"""Replaces with spaces the text that a grammar would misread or crash on, so that no line or column moves.

Each language lists the text to replace in its `language.toml`.
"""

from __future__ import annotations

import re
import subprocess
import sys

from graphmind.languages.outline.syntax.query import compile_language
from graphmind.syntax.grammars import Language
from graphmind.syntax.parser import MAX_PARSE_SECONDS

# A language's `risky` pattern matches text that can overflow the stack of the grammar's scanner. A file with at least
# this many matches is first parsed in a child process, where a crash does no harm. Fewer matches are safe.
MIN_RISKY_MATCHES = 40

_TRIAL_SCRIPT = (
    "import sys; from tree_sitter_language_pack import get_parser; "
    "get_parser(sys.argv[1]).parse(sys.stdin.buffer.read())"
)
_NOT_LINE_FEED = re.compile(r"[^\n]")


def clean_source(text: str, language: Language) -> str:
    """Returns the text to parse. The result is all blank if the language's `requires` pattern does not match."""
    compiled = compile_language(language)
    # graphmind counts lines by line feeds, but some scanners also end a line at a carriage return, so carriage returns
    # are blanked. Several grammars need a line feed after the last line.
    text = text.replace("\r", " ") + ("\n" if text[-1:] not in ("", "\n") else "")
    if not compiled.requires.search(text):
        return "\n" * text.count("\n")
    for pattern in compiled.blank:
        text = pattern.sub(_blank_match, text)
    if (
        language.risky
        and len(compiled.risky.findall(text)) >= MIN_RISKY_MATCHES
        and not _parses_safely(text, language.grammar)
    ):
        text = compiled.risky.sub(_blank_match, text)
    return text


def _blank_match(match: re.Match[str]) -> str:
    """Returns the matched text with its last group blanked. If the match has no group, all of the text is blanked."""
    start, end = match.span(match.lastindex or 0)
    text = match.string
    return text[match.start() : start] + _NOT_LINE_FEED.sub(" ", text[start:end]) + text[end : match.end()]


def _parses_safely(text: str, grammar: str) -> bool:
    """Returns whether a child process can parse the text without crashing or timing out."""
    # `-P` keeps the current folder off the import path, so that no indexed code is run.
    command = [sys.executable, "-P", "-c", _TRIAL_SCRIPT, grammar]
    try:
        trial = subprocess.run(command, input=text.encode(), capture_output=True, timeout=MAX_PARSE_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return trial.returncode == 0
