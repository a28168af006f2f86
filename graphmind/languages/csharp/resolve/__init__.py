"""Resolves the names and calls in C# source to their definitions."""

from graphmind.languages.csharp.resolve.rules import Rules

__all__ = ["Rules"]
