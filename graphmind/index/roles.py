"""Decides whether a file is source, a test, generated or vendored, so that answers can put source first."""

from __future__ import annotations

from graphmind.languages.file_roles import GENERATED_COMMENT, GENERATED_PATH, TEST_PATH, VENDORED_PATH

SOURCE = "source"
ROLE_ORDER = {SOURCE: 0, "test": 1, "generated": 2, "vendored": 3}

# This much of a file is searched for a comment that says it is generated. At most a licence comes before that comment.
_HEADER_CHARS = 1000


def role_of(path: str, text: str) -> str:
    if VENDORED_PATH.search(path):
        return "vendored"
    header = text[:_HEADER_CHARS]
    if GENERATED_PATH.search(path) or ("generated" in header.lower() and GENERATED_COMMENT.search(header)):
        return "generated"
    return "test" if TEST_PATH.search(path) else SOURCE
