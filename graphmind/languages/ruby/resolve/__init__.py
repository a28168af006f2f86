"""Ruby's rules."""

from graphmind.languages.ruby.resolve.rules import Rules

__all__ = ["Rules"]
