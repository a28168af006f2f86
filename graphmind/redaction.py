"""Takes credentials out of text that is stored without anyone having asked. It errs towards taking too much."""

from __future__ import annotations

import re

HIDDEN = "[secret]"
# What follows is cut off unread, so that the cost is bounded.
MAX_CHARACTERS = 20_000

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|pwd|(?<![a-z])pass)"
_NAME = rf"(?:{_PASSWORD}|secret|token|credentials?|(?:api|access|private|auth|account|secret|license)[ _-]?key)"
_NAMES = ("pass", "pwd", "secret", "token", "credential", "key", "_dsn")
_VALUE = r"""(?:\\?"[^"\n]*"?|'[^'\n]*'?|`[^`\n]*`?|\S+)"""
_ODD = r"""(?=["'`]|\S{0,100}[\d!@#$%^&*])"""
_STATE = r"(?:wrong|right|correct|incorrect|invalid|valid|empty|blank|null|none|weak|set|\w+ed|\w+ing)\b"
_PREFIXES = (
    *("sk-", "sk_", "pk-", "pk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"),
    *("xapp-", "hf_", "npm_", "pypi-", "AIza", "ya29.", "SG.", "whsec_", "gsk_", "xai-", "shpat_", "dop_v1_"),
)
# Each has the words without which it cannot match, since compiling them all would double a hook's time. Its first
# group stays, and the rest goes.
_PATTERNS = (
    (("-----begin",), r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)"),
    (("://",), r"(://[^\s/:@]{0,200}:)(?!\d+/)\S{1,200}(?=@)"),
    (("://",), r"(://)[\w-]{20,200}(?=@)"),
    (("://",), r"(?i)([?&](?:key|sig|signature|auth|code)=|/api/webhooks/|hooks\.slack\.com/)[^\s&]+"),
    (("authorization", "cookie"), r"(?i)(\b(?:authorization|cookie)[\"']?[ \t]*[:=][ \t]*)[^\n]+"),
    (("bearer", "basic"), r"(?i)(\b(?:bearer|basic)[ \t]+)(?=\S{0,100}[\d=])[\w.~+/=-]{12,}"),
    (("curl",), r"(\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?[^\s:]{1,100}:)\S+"),
    (("mysql", "sshpass"), rf"(\bmysql\w*\b[^\n]{{0,300}}? -p|\bsshpass -p ?){_VALUE}"),
    (_NAMES, rf"(?i)(<\w{{0,30}}{_NAME}>)[^<\n]+"),
    (
        _NAMES,
        rf"(?i)((?:{_NAME}|_key|_dsn)(?:[_-]\w{{1,30}})?[\\\"'*]{{0,2}}[ \t]*+(?::=|=>|[:=：](?![:=]))(?:\*\*)?"
        rf"(?:[ \t]*+\r?\n\s*+{_ODD}|[ \t]*+))(?!(?:true|false|none|null)\b){_VALUE}",
    ),
    (_NAMES, rf"(?i)(--[\w-]{{0,30}}{_NAME}[ \t]+(?!-)){_VALUE}"),
    # In prose only what does not look like a word, or ends the sentence: "the token is expired" holds no secret.
    (_NAMES, rf"(?i)(\b{_NAME}(?: \w+){{0,4}}? (?:is|was|to):? ){_ODD}{_VALUE}"),
    (_NAMES, rf"(?i)(\b{_NAME} )(?=\S{{6}})(?=\S{{0,100}}\d)\S+"),
    (("pass",), rf"(?im)(\bpass(?:word|phrase) is:? )(?!{_STATE})\w{{4,}}(?=[.,;]|\s*$)"),
    (_PREFIXES, rf"()\b(?:{'|'.join(map(re.escape, _PREFIXES))})[\w.-]{{16,}}"),
    (("akia", "asia"), r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
)
_LONG_WORD = r"[\w+/=-]{28,}"


def without_secrets(text: str) -> str:
    text = text[:MAX_CHARACTERS]
    lowered = text.lower()
    for words, pattern in _PATTERNS:
        if any(word.lower() in lowered for word in words):
            text = re.sub(pattern, rf"\1{HIDDEN}", text)
    return re.sub(_LONG_WORD, lambda word: HIDDEN if _looks_random(word[0]) else word[0], text)


def _looks_random(word: str) -> bool:
    """A name or a path seldom changes between digits, capitals and small letters. A commit's id is no secret."""
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", word):
        return False
    runs = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", word)
    return any(map(str.isdigit, word)) and sum(map(len, runs)) < 3 * len(runs) and len(runs) > 9
