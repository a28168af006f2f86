"""The rules of TypeScript and JavaScript."""

from graphmind.languages.typescript.resolve.rules import Rules

__all__ = ["Rules"]
