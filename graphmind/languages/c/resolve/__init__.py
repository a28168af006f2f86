"""Resolves the names and calls in C and C++ source to their definitions."""

from graphmind.languages.c.resolve.rules import Rules

__all__ = ["Rules"]
