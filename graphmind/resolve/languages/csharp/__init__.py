"""C#'s rules."""

from graphmind.resolve.languages.csharp.rules import Rules

__all__ = ["Rules"]
