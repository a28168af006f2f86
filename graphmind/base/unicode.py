"""Compares text whose accents may be composed (NFC) or separate characters (NFD), which look the same."""

from __future__ import annotations

import os
import unicodedata


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """A key for comparing names in any letter case and either form."""
    return composed(text.casefold())


def accent_forms(text: str) -> list[str]:
    """The text as it is written, and then its other forms, if it has any."""
    return list(dict.fromkeys((text, composed(text), unicodedata.normalize("NFD", text))))


def as_on_disk(path: str) -> str:
    """An absolute path, with each name in the form that the file system holds. A missing name stays as it is."""
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    if folder == path:
        return path
    folder = as_on_disk(folder)
    candidates = [os.path.join(folder, form) for form in accent_forms(name)]
    return next(filter(os.path.lexists, candidates), candidates[0])
