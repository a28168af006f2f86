"""This package resolves names in TypeScript and JavaScript code."""

from graphmind.languages.typescript.resolve.rules import Rules

__all__ = ["Rules"]
