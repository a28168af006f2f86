"""Go's rules."""

from graphmind.resolve.languages.go.rules import Rules

__all__ = ["Rules"]
