"""Python's rules."""

from graphmind.resolve.languages.python.rules import Rules

__all__ = ["Rules"]
