"""Keeps from a grammar the text that it would misread or crash on. Every line and character stays in place."""

from __future__ import annotations

import re
import subprocess
import sys

from graphmind.languages.outline.syntax.query import recipe_of
from graphmind.syntax.grammars import Language
from graphmind.syntax.parser import MAX_PARSE_SECONDS

# With fewer matches of `risky` than this, no scanner's stack can be full.
MIN_RISKY = 40

_TRIAL = (
    "import sys; from tree_sitter_language_pack import get_parser; "
    "get_parser(sys.argv[1]).parse(sys.stdin.buffer.read())"
)
_NOT_LINE_FEED = re.compile(r"[^\n]")


def cleaned(text: str, language: Language) -> str:
    recipe = recipe_of(language)
    # Only a line feed ends a line here, whatever a scanner thinks. Several grammars need one after the last line.
    text = text.replace("\r", " ") + ("\n" if text[-1:] not in ("", "\n") else "")
    if not recipe.requires.search(text):
        return "\n" * text.count("\n")
    for pattern in recipe.blank:
        text = pattern.sub(_spaces, text)
    if language.risky and len(recipe.risky.findall(text)) >= MIN_RISKY and not _survives(text, language.grammar):
        text = recipe.risky.sub(_spaces, text)
    return text


def _spaces(found: re.Match[str]) -> str:
    """The match with its group blanked, or all of it if it has none."""
    start, end = found.span(found.lastindex or 0)
    text = found.string
    return text[found.start() : start] + _NOT_LINE_FEED.sub(" ", text[start:end]) + text[end : found.end()]


def _survives(text: str, grammar: str) -> bool:
    """Whether a process lives through parsing the text. The current folder stays off its path."""
    command = [sys.executable, "-P", "-c", _TRIAL, grammar]
    try:
        trial = subprocess.run(command, input=text.encode(), capture_output=True, timeout=MAX_PARSE_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return trial.returncode == 0
