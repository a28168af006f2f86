"""The Java adapter."""

from graphmind.syntax.languages.java.definitions import Definitions as Walker

__all__ = ["Walker"]
