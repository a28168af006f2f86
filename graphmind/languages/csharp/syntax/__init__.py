"""The C# adapter."""

from graphmind.languages.csharp.syntax.definitions import Definitions as Walker

__all__ = ["Walker"]
