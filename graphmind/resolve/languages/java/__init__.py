"""Java's rules."""

from graphmind.resolve.languages.java.rules import Rules

__all__ = ["Rules"]
