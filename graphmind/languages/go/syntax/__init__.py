"""The Go adapter."""

from graphmind.languages.go.syntax.declarations import Declarations as Walker

__all__ = ["Walker"]
