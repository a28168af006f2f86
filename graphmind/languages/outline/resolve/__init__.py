"""Resolves imports in the languages that are read with only a tree-sitter query, and have no walker of their own."""

from graphmind.languages.outline.resolve.rules import OutlineRules as Rules

__all__ = ["Rules"]
