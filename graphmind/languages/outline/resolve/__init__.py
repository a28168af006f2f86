"""This package resolves the languages that have only an outline query, and no walker of their own."""

from graphmind.languages.outline.resolve.rules import OutlineRules as Rules

__all__ = ["Rules"]
