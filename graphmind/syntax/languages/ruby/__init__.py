"""The Ruby adapter."""

from graphmind.syntax.languages.ruby.macros import Macros as Walker

__all__ = ["Walker"]
