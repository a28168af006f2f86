"""Walks C# files.

Five modules each add one subclass to the walker in `nominal.syntax`, which Java and C# share. From the base up, they
are `types`, `expressions`, `statements`, `members` and `definitions`. `preprocessor` removes `#if` directives before
the file is parsed.
"""

from graphmind.languages.csharp.syntax.definitions import DefinitionWalker as Walker

__all__ = ["Walker"]
