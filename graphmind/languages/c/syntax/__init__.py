"""The adapter for C and C++."""

from graphmind.languages.c.syntax.declarations import Declarations as Walker

__all__ = ["Walker"]
