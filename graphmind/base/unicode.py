"""Compares text with accents, which Unicode can spell in two ways that look the same.

In the form NFC, a letter and its accent are one character. In NFD, they are separate characters.
"""

from __future__ import annotations

import os
import unicodedata


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return a key for comparing names that ignores letter case and the difference between NFC and NFD."""
    return composed(text.casefold())


def accent_forms(text: str) -> list[str]:
    """Return the text as it is written, followed by its NFC and NFD forms where they differ."""
    return list(dict.fromkeys((text, composed(text), unicodedata.normalize("NFD", text))))


def as_on_disk(path: str) -> str:
    """Respell an absolute path with the accent form that each name has on disk. A missing name stays as it is."""
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    if folder == path:
        return path
    folder = as_on_disk(folder)
    candidates = [os.path.join(folder, form) for form in accent_forms(name)]
    return next(filter(os.path.lexists, candidates), candidates[0])
