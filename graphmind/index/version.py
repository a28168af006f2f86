"""Tells whether an index was built by the code that is now running."""

from __future__ import annotations

import sys
from functools import cache
from hashlib import blake2b
from pathlib import Path

from graphmind.syntax.catalog import GRAMMARS

_PACKAGE = Path(__file__).parent.parent
_NOT_OF_THE_INDEX = ("journal", "snapshots", "glance")


@cache
def code_digest() -> str:
    """A digest rather than a number, so that nobody has to remember to raise it."""
    digest = blake2b(repr(sys.version_info[:2]).encode(), digest_size=8)
    code = [path for package in ("store", "syntax", "resolve", "index") for path in (_PACKAGE / package).rglob("*.py")]
    code = [path for path in code if not path.stem.startswith(_NOT_OF_THE_INDEX)]
    for path in sorted([*code, *GRAMMARS.glob("*/*.*"), *GRAMMARS.glob("*/stdlib/*.*")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
