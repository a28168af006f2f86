"""The adapter for C and C++."""

from graphmind.syntax.languages.c.declarations import Declarations as Walker

__all__ = ["Walker"]
