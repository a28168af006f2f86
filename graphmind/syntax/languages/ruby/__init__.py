"""The Ruby adapter."""

from graphmind.syntax.languages.ruby.frameworks import Frameworks as Walker

__all__ = ["Walker"]
