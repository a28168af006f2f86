"""The rules of TypeScript and JavaScript."""

from graphmind.resolve.languages.typescript.rules import Rules

__all__ = ["Rules"]
