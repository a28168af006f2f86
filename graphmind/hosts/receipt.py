"""What files held before graphmind was installed in them, and which folders it made."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from graphmind.hosts import files
from graphmind.state.folder import make_state_folder, state_folder

# All that a state folder holds while nothing but the receipt has been kept in it.
_BARE_STATE = {".gitignore", "checked"}


class Receipt:
    """Paths are relative to a base, so that a project may be moved. Uninstalling also works with no receipt."""

    def __init__(self, root: Path, *, user: bool) -> None:
        from platformdirs import user_data_path

        self._base, self._user = Path.home() if user else root, user
        self.path = (user_data_path("graphmind") if user else Path(state_folder(str(root)))) / "installed.json"
        self._files: dict[str, tuple[str | None, str]] = {}
        self._folders: set[str] = set()
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            stored = json.loads(files.read(self.path) or "")
            self._files = {key: (it[0] and str(it[0]), it[1]) for key, it in stored["files"].items()}
            self._folders = set(map(str, stored["folders"]))

    def _key(self, path: Path) -> str:
        return path.relative_to(self._base).as_posix() if path.is_relative_to(self._base) else str(path)

    def knows(self, path: Path) -> bool:
        return self._key(path) in self._files

    def original(self, path: Path) -> str | None:
        return self._files.get(self._key(path), (None, ""))[0]

    def is_as_left(self, path: Path, text: str) -> bool:
        return self._files.get(self._key(path), (None, ""))[1] == _digest(text)

    def note(self, path: Path, original: str | None, text: str) -> None:
        self._files[self._key(path)] = original, _digest(text)
        self._folders |= {self._key(it) for it in (*path.parents, *self.path.parents) if not it.exists()}

    def forget(self, paths: Iterable[Path]) -> None:
        """Also removes the folders that were made for these files, if they are empty."""
        emptied = []
        for path in paths:
            known = self._files.pop(self._key(path), None) is not None
            inside = [it for it in path.parents if self._base in it.parents and ".git" not in it.parts]
            emptied += [it for it in path.parents if self._key(it) in self._folders] if known else inside
        if self._files:
            self.save()
        elif self.path.exists():
            self.path.unlink()
            emptied += [it for it in self.path.parents if self._key(it) in self._folders]
            if self.path.parent in emptied and _BARE_STATE.issuperset(os.listdir(self.path.parent)):
                for name in _BARE_STATE:
                    self.path.with_name(name).unlink(missing_ok=True)
        for folder in sorted(emptied, key=lambda it: -len(it.parts)):
            with suppress(OSError):
                folder.rmdir()

    def save(self) -> None:
        if not self._user:
            make_state_folder(str(self._base))
        # Private, since a configuration file may hold keys.
        files.write(self.path, json.dumps({"files": self._files, "folders": sorted(self._folders)}), 0o600)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogateescape")).hexdigest()
