"""Walks Go files.

Four modules each add one subclass to the walker. From the base up, they are `types`, `expressions`, `statements` and
`declarations`. `keys` holds the names that the walker shares with the resolver.
"""

from graphmind.languages.go.syntax.declarations import DeclarationWalker as Walker

__all__ = ["Walker"]
