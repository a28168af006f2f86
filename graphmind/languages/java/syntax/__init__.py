"""The Java adapter."""

from graphmind.languages.java.syntax.definitions import Definitions as Walker

__all__ = ["Walker"]
