"""Indexes stored code snippets, so that commands such as `callers` can answer from them.

The snippets are the chunks (notes) of type `code`. They are written to files and indexed as a small, separate
workspace. They stay out of the real index, so that a stored copy can never be mistaken for the current code.
"""

from __future__ import annotations

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path

from graphmind.index.manager import IndexManager
from graphmind.memory.records import CHUNK, now_ms
from graphmind.memory.store import RecordStore


class CodeChunkIndex:
    """Keeps the index of the code chunks open from one question to the next."""

    def __init__(self, index_manager: IndexManager) -> None:
        self._main_index, self._store = index_manager, index_manager.cached(RecordStore)
        self._chunk_index: IndexManager | None = None

    def close(self) -> None:
        if self._chunk_index is not None:
            self._chunk_index.close()

    def index_manager_for(self, tenant: str, project: str | None) -> IndexManager | None:
        """Return the index of a tenant's code chunks, or None if there are none.

        Chunks that have the same path are joined into one file.
        """
        files, now = defaultdict(list), now_ms()
        for record in self._store.of_kind(tenant, CHUNK):
            if record.type == "code" and record.is_current(now) and project in (None, record.project):
                path = _safe_relative_path(record.fields.get("source", {}).get("path") or "")
                # If the workspace has the file itself, the chunk is only an older copy, so it is skipped.
                if path and not os.path.isfile(self._main_index.root / path):
                    files[path].append(record.text.rstrip("\n") + "\n")
        if not files:
            return None
        # The folder is named after its contents, so that it is never changed while another process reads it.
        versions_folder = self._main_index.database.folder / "snippets" / _digest((tenant, project))
        root = versions_folder / _digest(files)
        if not (root / ".graphmindignore").is_file():
            self._main_index.database.prepare()
            for old in versions_folder.glob("*"):
                if old != root:
                    shutil.rmtree(old, ignore_errors=True)
            _write_workspace(root, files)
        if self._chunk_index is None or self._chunk_index.root != root:
            self.close()
            self._chunk_index = IndexManager(root)
        return self._chunk_index


def _write_workspace(root: Path, files: Mapping[str, list[str]]) -> None:
    for path, texts in files.items():
        # A path that another chunk uses as a folder cannot also be a file.
        if not any(other.startswith(path + "/") for other in files):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text("".join(texts), "utf-8", newline="")
    # An empty .git folder keeps this workspace from being taken as part of the checkout around it.
    (root / ".git").mkdir(exist_ok=True)
    # This file marks the folder as complete, and cancels the ignore rules of the folders above it.
    (root / ".graphmindignore").write_text("!*\n", "utf-8")


def _safe_relative_path(path: str) -> str:
    """Turn any path into a relative path that is valid on this system and cannot point outside its folder."""
    if os.name == "nt":
        path = re.sub(r'[<>"|?*\x01-\x1f]', "_", path)
    parts = [part.lstrip(".")[:100] for part in re.split(r"[\\/:\0]", path)]
    return "/".join([part for part in parts if part][-30:])


def _digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=8).hexdigest()
