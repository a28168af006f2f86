"""Java's rules."""

from graphmind.languages.java.resolve.rules import Rules

__all__ = ["Rules"]
