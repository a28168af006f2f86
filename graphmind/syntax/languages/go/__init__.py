"""The Go adapter."""

from graphmind.syntax.languages.go.declarations import Declarations as Walker

__all__ = ["Walker"]
