"""Resolves the names and calls in PHP source to their definitions."""

from graphmind.languages.php.resolve.rules import Rules

__all__ = ["Rules"]
