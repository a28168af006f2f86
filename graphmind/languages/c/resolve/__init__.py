"""The rules of C and C++."""

from graphmind.languages.c.resolve.rules import Rules

__all__ = ["Rules"]
