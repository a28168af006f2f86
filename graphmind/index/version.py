"""Computes a digest (hash) of the code that decides what the index holds. An index with another digest is rebuilt.

A digest is used instead of a version number so that nobody has to remember to raise the number.
tests/index/test_version.py compares the lists below with what an update really imports.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import blake2b

from graphmind.base.installation import installed_files_in
from graphmind.syntax.grammars import GRAMMARS

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

# The digest covers every module whose path in the package starts with one of these...
_INCLUDED = (
    "base/jsonc.py",
    "base/text.py",
    "index/",
    "languages/",
    "resolve/",
    "store/",
    "syntax/",
)
# ...unless it also starts with one of these.
_EXCLUDED = (
    # These choose the files to index. Each refresh lists the files again, so a different choice needs no rebuild.
    "index/git_excludes.py",
    "index/ignore_",
    "index/repositories.py",
    "index/walk.py",
    "index/watcher.py",
    # These decide when and where an update runs.
    "index/cluster.py",
    "index/garbage_collection.py",
    "index/manager.py",
    "index/version.py",
    "index/worktrees.py",
    # These only read the index, or the files beside it.
    "index/context.py",
    "index/unindexed.py",
    "store/mirror.py",
    "store/sandbox.py",
    # These store the user's notes and other memory records, which are not in the index.
    "store/journal",
    "store/snapshot",
    # These find tests and build their commands. Each language's `runners` module is left out for the same reason.
    "languages/test_blocks.py",
    "languages/toolchain.py",
)


@cache
def code_digest() -> str:
    """Return the digest of the modules that affect the index, of the grammars, and of Python's minor version."""
    digest = blake2b(repr(sys.version_info[:2]).encode(), digest_size=8)
    modules = [
        path for path in installed_files_in(_PACKAGE) if affects_index(path[len(_PACKAGE) + 1 :].replace(os.sep, "/"))
    ]
    for path in (*modules, *installed_files_in(str(GRAMMARS))):
        # A missing file means that graphmind is being upgraded, and then this digest is never stored.
        with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.hexdigest()


def affects_index(path: str) -> bool:
    """Say whether the digest covers a module, given its path within the package."""
    return (
        path.endswith(".py")
        and path.startswith(_INCLUDED)
        and not path.startswith(_EXCLUDED)
        and "/runners" not in path
    )
