"""Takes credentials out of text that is stored without anyone having asked. It errs towards taking too much."""

from __future__ import annotations

import re

HIDDEN = "[secret]"
# What follows is cut off unread, so that the cost is bounded.
MAX_CHARACTERS = 20_000

_NAME = r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|(?:api|access|private|auth|account)[ _-]?key)"
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|`[^`\n]*`?|\S+)"""
# In each, the first group stays and the rest goes.
_PATTERNS = (
    r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)",
    r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)",
    r"(?i)(\b(?:authorization|cookie)[\"']?[ \t]*[:=][ \t]*)[^\n]+",
    r"(?i)(\b(?:bearer|basic)[ \t]+)(?=\S{0,100}[\d=])[\w.~+/=-]{12,}",
    rf"(?i)((?:{_NAME}|_key|_dsn)(?:[_-]\w{{1,30}})?[\"']?[ \t]*(?::=|=>|[:=](?![:=]))[ \t]*){_VALUE}",
    rf"(?i)(--[\w-]{{0,30}}{_NAME}[ \t]+(?!-)){_VALUE}",
    # In prose only what does not look like a word: "the token is expired" holds no secret.
    rf"(?i)(\b{_NAME}(?: \w+){{0,4}}? (?:is|was|to):? )(?=[\"'`]|\S{{0,100}}[\d!@#$%^&*]){_VALUE}",
    r"()\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza|ya29\.|SG\.)[\w.-]{16,}",
    r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_LONG_WORD = r"[\w+/=-]{28,}"


def without_secrets(text: str) -> str:
    text = text[:MAX_CHARACTERS]
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\1{HIDDEN}", text)
    return re.sub(_LONG_WORD, lambda word: HIDDEN if _looks_random(word[0]) else word[0], text)


def _looks_random(word: str) -> bool:
    """A name or a path seldom changes between digits, capitals and small letters. A commit's id is no secret."""
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", word):
        return False
    runs = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", word)
    return any(map(str.isdigit, word)) and sum(map(len, runs)) < 3 * len(runs) and len(runs) > 9
