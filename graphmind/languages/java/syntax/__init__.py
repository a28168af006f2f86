"""Walks Java files. Each module below extends the walker of the one before it, starting from `nominal.syntax`.

`expressions` handles types and expressions, `statements` statements and patterns, `generated_members` the members that
records and Lombok generate, and `definitions` packages, imports, classes and members.
"""

from graphmind.languages.java.syntax.definitions import DefinitionWalker as Walker

__all__ = ["Walker"]
