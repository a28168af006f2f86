"""Resolves the names and calls in Java source to their definitions."""

from graphmind.languages.java.resolve.rules import Rules

__all__ = ["Rules"]
