"""Go's rules."""

from graphmind.languages.go.resolve.rules import Rules

__all__ = ["Rules"]
