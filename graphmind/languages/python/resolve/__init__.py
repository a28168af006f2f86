"""This package resolves names in Python code."""

from graphmind.languages.python.resolve.rules import Rules

__all__ = ["Rules"]
