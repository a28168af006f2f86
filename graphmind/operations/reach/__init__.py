"""What a change reaches, and how one symbol reaches another."""

from graphmind.operations.reach import impact, path  # noqa: F401
