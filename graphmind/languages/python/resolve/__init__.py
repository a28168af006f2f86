"""Python's rules."""

from graphmind.languages.python.resolve.rules import Rules

__all__ = ["Rules"]
