"""The adapter of every language that has only a query: see docs/languages/outlines.md."""

from graphmind.languages.outline.syntax.walker import OutlineWalker as Walker

__all__ = ["Walker"]
