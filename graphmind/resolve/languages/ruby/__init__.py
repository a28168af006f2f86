"""Ruby's rules."""

from graphmind.resolve.languages.ruby.rules import Rules

__all__ = ["Rules"]
