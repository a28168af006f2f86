"""Walks C# files. Each module below extends the walker of the one before it, starting from `nominal.syntax`.

`types` handles types, literals and names, `expressions` the other expressions, `statements` statements, patterns and
queries, `members` methods, properties and fields, and `definitions` namespaces and type declarations.
`preprocessor` removes `#if` directives before the file is parsed.
"""

from graphmind.languages.csharp.syntax.definitions import DefinitionWalker as Walker

__all__ = ["Walker"]
