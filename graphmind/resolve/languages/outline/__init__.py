"""The rules of every language that has only a query."""

from graphmind.resolve.languages.outline.rules import OutlineRules as Rules

__all__ = ["Rules"]
