"""Walks Java's syntax trees, and records their definitions and uses of names.

The walker is a chain of subclasses that starts in `nominal.syntax`. In order, `expressions` adds types and expressions,
`statements` adds statements and patterns, `generated_members` adds the members that records and Lombok generate, and
`definitions` adds packages, imports, classes and members.
"""

from graphmind.languages.java.syntax.definitions import DefinitionWalker as Walker

__all__ = ["Walker"]
