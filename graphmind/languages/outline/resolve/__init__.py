"""The rules of every language that has only a query."""

from graphmind.languages.outline.resolve.rules import OutlineRules as Rules

__all__ = ["Rules"]
