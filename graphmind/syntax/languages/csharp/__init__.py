"""The C# adapter."""

from graphmind.syntax.languages.csharp.definitions import Definitions as Walker

__all__ = ["Walker"]
