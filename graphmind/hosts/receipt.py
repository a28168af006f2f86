"""Records what `uninstall` needs: the text of each file before the install, and the folders that the install made."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from graphmind.base.atomic import PRIVATE
from graphmind.hosts import files
from graphmind.state.folder import make_state_folder, state_folder

# graphmind's state folder starts with these files. If it holds nothing else, it can be removed with the receipt.
_INITIAL_STATE_FILES = {".gitignore", "checked"}


class Receipt:
    """The record of all installs in one project, or for one user. Uninstalling still works if the record is lost.

    Paths are stored relative to the project or the home folder, so that a project may be moved.
    """

    def __init__(self, root: Path, *, user: bool) -> None:
        from platformdirs import user_data_path

        self._base, self._user = Path.home() if user else root, user
        self.path = (user_data_path("graphmind") if user else Path(state_folder(str(root)))) / "installed.json"
        # For each file, this holds its text before the install (None if it was new) and the hash of its installed text.
        self._files: dict[str, tuple[str | None, str]] = {}
        self._folders: set[str] = set()
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            stored = json.loads(files.read(self.path) or "")
            self._files = {
                path: (None if original is None else str(original), text_hash)
                for path, (original, text_hash) in stored["files"].items()
            }
            self._folders = set(map(str, stored["folders"]))

    def _stored_path(self, path: Path) -> str:
        return path.relative_to(self._base).as_posix() if path.is_relative_to(self._base) else str(path)

    def knows(self, path: Path) -> bool:
        return self._stored_path(path) in self._files

    def original(self, path: Path) -> str | None:
        return self._files.get(self._stored_path(path), (None, ""))[0]

    def is_unchanged(self, path: Path, text: str) -> bool:
        """Say whether a file's text is still the one that the install wrote."""
        return self._files.get(self._stored_path(path), (None, ""))[1] == _hash_text(text)

    def record(self, path: Path, original: str | None, text: str) -> None:
        """Record a file that is about to be written, and the folders that must be created for it."""
        self._files[self._stored_path(path)] = original, _hash_text(text)
        folders = (*path.parents, *self.path.parents)
        self._folders |= {self._stored_path(folder) for folder in folders if not folder.exists()}

    def forget(self, paths: Iterable[Path]) -> None:
        """Drop files from the receipt, and remove any folder that was created for them and is now empty."""
        candidates = []
        for path in paths:
            if self._files.pop(self._stored_path(path), None) is not None:
                candidates += self._folders_made_for(path)
            else:
                inside_base = [folder for folder in path.parents if self._base in folder.parents]
                candidates += [folder for folder in inside_base if ".git" not in folder.parts]
        if self._files:
            self.save()
        elif self.path.exists():
            self.path.unlink()
            candidates += self._folders_made_for(self.path)
            if self.path.parent in candidates and _INITIAL_STATE_FILES.issuperset(os.listdir(self.path.parent)):
                for name in _INITIAL_STATE_FILES:
                    self.path.with_name(name).unlink(missing_ok=True)
        for folder in sorted(candidates, key=lambda folder: -len(folder.parts)):
            with suppress(OSError):
                folder.rmdir()

    def _folders_made_for(self, path: Path) -> list[Path]:
        return [folder for folder in path.parents if self._stored_path(folder) in self._folders]

    def save(self) -> None:
        if not self._user:
            make_state_folder(str(self._base))
        # The receipt is private, since a configuration file may hold API keys.
        files.write(self.path, json.dumps({"files": self._files, "folders": sorted(self._folders)}), PRIVATE)


def _hash_text(text: str) -> str:
    return sha256(text.encode(errors="surrogateescape")).hexdigest()
