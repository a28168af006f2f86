"""The rules of C and C++."""

from graphmind.resolve.languages.c.rules import Rules

__all__ = ["Rules"]
