"""The Ruby adapter."""

from graphmind.languages.ruby.syntax.frameworks import Frameworks as Walker

__all__ = ["Walker"]
