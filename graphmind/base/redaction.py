"""Removes secrets from text that graphmind stores automatically or sends to a server.

Secrets are credentials, payment card numbers, bank account numbers, social security numbers, and text inside
`<private>` tags. When in doubt, the rules remove too much rather than too little.
"""

from __future__ import annotations

import re
from itertools import accumulate

HIDDEN = "[secret]"
# Longer text is cut to this length, which bounds the time that the patterns can take.
MAX_CHARACTERS = 20_000

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|pwd|(?<![a-z])pass)"
_SECRET_NAME = rf"(?:{_PASSWORD}|secret|token|credentials?|(?:api|access|private|auth|account|secret|license)[ _-]?key)"
_SECRET_WORDS = ("pass", "pwd", "secret", "token", "credential", "key", "_dsn")
_VALUE = r"""(?:\\?"[^"\n]*"?|'[^'\n]*'?|`[^`\n]*`?|\S+)"""
_STRING = r"""(?:"{3}[^"]*"{0,3}|"[^"\n]*"?|'[^'\n]*'?|`[^`\n]*`?)"""
# In `credentials: password: x`, `password` is another name. Hiding it as the value would leave `x` visible.
_NOT_A_NAME = rf"(?![\w.-]{{0,60}}(?:{_SECRET_NAME}|_key)[ \t]*[:=])"
# This requires the next word to be quoted, or to contain a digit or a symbol.
_NOT_A_PLAIN_WORD = r"""(?=["'`]|\S{0,100}[\d!@#$%^&*])"""
# In "the password is wrong", the last word describes the password and is not the password itself.
_PASSWORD_ADJECTIVE = r"(?:wrong|right|correct|incorrect|invalid|valid|empty|blank|null|none|weak|set|\w+ed|\w+ing)\b"
_TOKEN_PREFIXES = (
    *("sk-", "sk_", "pk-", "pk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox"),
    *("xapp-", "hf_", "npm_", "pypi-", "AIza", "ya29.", "SG.", "whsec_", "gsk_", "xai-", "shpat_", "dop_v1_"),
)
# Each pattern comes with trigger words, and is compiled only if the text contains one of them. Compiling every pattern
# would double the time of `graphmind hook`. A match is replaced, except for its first group.
_PATTERNS = (
    (("-----begin",), r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)"),
    (("://",), r"(://[^\s/:@]{0,200}:)(?!\d+/)\S{1,200}(?=@)"),
    (("://",), r"(://)[\w-]{20,200}(?=@)"),
    (("://",), r"(?i)([?&](?:key|sig|signature|auth|code)=|/api/webhooks/|hooks\.slack\.com/)[^\s&]+"),
    (("authorization", "cookie"), r"(?i)(\b(?:authorization|cookie)[\"']?[ \t]*[:=][ \t]*)[^\n]+"),
    (("bearer", "basic"), r"(?i)(\b(?:bearer|basic)[ \t]+)(?=\S{0,100}[\d=])[\w.~+/=-]{12,}"),
    (("curl",), r"(\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?[^\s:]{1,100}:)\S+"),
    (("mysql", "sshpass"), rf"(\bmysql\w*\b[^\n]{{0,300}}? -p|\bsshpass -p ?){_VALUE}"),
    # This matches a literal in code, after a type or as an argument: `token: str = "..."`, `getenv("TOKEN", "...")`.
    (
        _SECRET_WORDS,
        rf"(?i)((?:{_SECRET_NAME}|_key|_dsn)\w{{0,30}}+"
        rf"(?:[^\n\"'`=(),;]{{0,40}}+={{1,3}}|[\"'](?:,|\]?[ \t]*+(?:=|\|\||\?\?))|\()"
        rf"[\s(]{{0,40}}+[bru@]?){_STRING}",
    ),
    (("#define",), rf"(?i)(#define[ \t]+\w{{0,60}}(?:{_SECRET_NAME}|_key)\w{{0,30}}[ \t]+){_VALUE}"),
    (("cvv", "cvc", "pin"), r"(?i)(\b(?:cv[vc]2?|pin(?: code| number)?)(?: is |[ \t]*[:=][ \t]*| ))\d{3,8}\b"),
    (("-",), r"()(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])"),  # A US social security number.
    (_SECRET_WORDS, rf"(?i)(<\w{{0,30}}{_SECRET_NAME}>)[^<\n]+"),
    (
        _SECRET_WORDS,
        rf"(?i)((?:{_SECRET_NAME}|_key|_dsn)(?:[_-]\w{{1,30}})?[\\\"'*]{{0,2}}[ \t]*+(?::=|=>|[:=：](?![:=]))(?:\*\*)?"
        rf"(?:[ \t]*+\r?\n\s*+{_NOT_A_PLAIN_WORD}|[ \t]*+))(?!(?:true|false|none|null)\b){_NOT_A_NAME}{_VALUE}",
    ),
    (_SECRET_WORDS, rf"(?i)(--[\w-]{{0,30}}{_SECRET_NAME}[ \t]+(?!-)){_VALUE}"),
    # In prose, a plain word does not count as a value: "the token is expired" holds no secret.
    (_SECRET_WORDS, rf"(?i)(\b{_SECRET_NAME}(?: \w+){{0,4}}? (?:is|was|to):? ){_NOT_A_PLAIN_WORD}{_VALUE}"),
    (_SECRET_WORDS, rf"(?i)(\b{_SECRET_NAME} )(?=\S{{6}})(?=\S{{0,100}}\d)\S+"),
    # A plain word does count if it follows "password is" and ends the clause.
    (("pass",), rf"(?im)(\bpass(?:word|phrase) is:? )(?!{_PASSWORD_ADJECTIVE})\w{{4,}}(?=[.,;]|\s*$)"),
    (_TOKEN_PREFIXES, rf"()\b(?:{'|'.join(map(re.escape, _TOKEN_PREFIXES))})[\w.-]{{16,}}"),
    (("akia", "asia"), r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
)
_LONG_WORD = r"[\w+/=-]{28,}"
_PRIVATE_TAG = r"(?i)<(/?)private(?:\s[^<>]{0,100})?>"
_DIGIT_GROUPS = r"(?<![^\W_])(?<!\d\.)\d{4,19}(?:(?:\s{1,2}|[.\u2010-\u2013-])\d{3,6})*(?![^\W_])"
_IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"
# A value in code is a string, the rest of a line such as `NAME=value`, or a long word with a digit in it.
_CODE_VALUE = rf"(?m){_STRING}|(?<=[A-Z]=)\S+$|(?<![\w+/-])(?=[\w+/-]{{0,100}}\d)[\w+/-]{{7,}}"
# This matches a line that declares a constant: a `#define`, an assignment to a name in capitals, or a keyword such as
# `const` with a literal value. The first group ends where the value starts.
_CONSTANT_DECLARATION = (
    r"(?m)^([ \t]*#[ \t]*define[ \t]+\w+[ \t]+"
    r"|[^=(\n]{0,100}?(?<![\w.])[A-Z][A-Z0-9_]+(?:[ \t]*:[^=\n]{1,100}?)?[ \t]*:?=(?![=>~])[ \t]*"
    r"|[^=(\n]{0,100}?\b(?:const|constexpr|final|static|readonly)\b[^=(\n]{1,100}=[ \t]*(?=[\"'`\d]))\S.*"
)
_CARD_LENGTHS = range(13, 20)
# Norway's IBANs are the shortest.
_MIN_IBAN_LENGTH = 15


def without_secrets(text: str) -> str:
    text = _without_private_spans(text[:MAX_CHARACTERS])
    text = re.sub(_IBAN, lambda number: HIDDEN if _starts_with_iban(number[0]) else number[0], text)
    text = re.sub(_DIGIT_GROUPS, lambda number: HIDDEN if _holds_card_number(number[0]) else number[0], text)
    lowered = text.lower()
    for words, pattern in _PATTERNS:
        if any(word.lower() in lowered for word in words):
            text = re.sub(pattern, rf"\1{HIDDEN}", text)
    return re.sub(_LONG_WORD, lambda word: HIDDEN if _looks_random(word[0]) else word[0], text)


def without_constant_values(code: str) -> str:
    """Hide the secrets in lines of code. Also hide the value of every constant, even one with a harmless name."""
    return re.sub(_CONSTANT_DECLARATION, rf"\1{HIDDEN}", without_secret_literals(code))


def without_secret_literals(code: str) -> str:
    """Hide the secrets in code, but only in literal values, so that `token = next_token()` stays readable."""
    redacted = without_secrets(code)
    if redacted == code:
        return code

    def hidden_if_secret(value: re.Match[str]) -> str:
        return value[0] if value[0] in redacted else HIDDEN

    return re.sub(_CODE_VALUE, hidden_if_secret, code)


def _without_private_spans(text: str) -> str:
    """Hide the text inside `<private>` tags, which may nest.

    An opening tag that is never closed hides everything after it. A closing tag that was never opened hides everything
    before it.
    """
    pieces: list[str] = []
    depth = start = 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        is_opening_tag = not tag[1]
        if is_opening_tag:
            if depth == 0:
                pieces += [text[start : tag.start()], HIDDEN]
            depth += 1
        elif depth:
            depth -= 1
        else:
            pieces = [HIDDEN]
        start = tag.end()
    return "".join(pieces) + ("" if depth else text[start:])


def _holds_card_number(number: str) -> bool:
    """Return whether some adjacent groups of digits form a card number, even if more groups surround them."""
    groups = re.findall(r"\d+", number)
    for first, digits in enumerate(groups):
        # A card number starts with 2 to 6, which rules out timestamps. It is written in at most five groups.
        if len(digits) >= 4 and 2 <= int(digits[0]) <= 6:
            candidates = accumulate(groups[first : first + 5])
            if any(len(candidate) in _CARD_LENGTHS and _passes_luhn(candidate) for candidate in candidates):
                return True
    return False


def _passes_luhn(digits: str) -> bool:
    doubled = "".join(str(2 * int(digit)) for digit in digits[-2::-2])
    return sum(map(int, digits[-1::-2] + doubled)) % 10 == 0


def _starts_with_iban(number: str) -> bool:
    """Return whether the text starts with a valid IBAN (an international bank account number).

    Each prefix of the groups is tried, because a word in capitals after the IBAN looks like one more group.
    """
    for candidate in accumulate(number.split()):
        rearranged = "".join(str(int(character, 36)) for character in candidate[4:] + candidate[:4])
        if len(candidate) >= _MIN_IBAN_LENGTH and int(rearranged) % 97 == 1:
            return True
    return False


def _looks_random(word: str) -> bool:
    """Return whether a word switches between digits, capitals and small letters as often as a random key does.

    Commit ids and UUIDs are not secrets.
    """
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", word):
        return False
    runs = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", word)
    return any(map(str.isdigit, word)) and sum(map(len, runs)) < 3 * len(runs) and len(runs) > 9
