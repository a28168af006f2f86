"""C#'s rules."""

from graphmind.languages.csharp.resolve.rules import Rules

__all__ = ["Rules"]
