"""Tells whether an index was built by the code that is now running."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import blake2b

from graphmind.base.installation import files_in
from graphmind.syntax.grammars import GRAMMARS

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_NOT_OF_THE_INDEX = ("journal", "snapshots", "unindexed", "runners", "toolchain")


@cache
def code_digest() -> str:
    """A digest rather than a number, so that nobody has to remember to raise it."""
    digest = blake2b(repr(sys.version_info[:2]).encode(), digest_size=8)
    packages = (os.path.join(_PACKAGE, name) for name in ("base", "store", "syntax", "resolve", "languages", "index"))
    code = [path for package in packages for path in files_in(package) if path.endswith(".py")]
    code = [path for path in code if not os.path.basename(path).startswith(_NOT_OF_THE_INDEX)]
    for path in (*code, *files_in(str(GRAMMARS))):
        # A file that has gone is an upgrade, and this digest is then never stored.
        with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.hexdigest()
