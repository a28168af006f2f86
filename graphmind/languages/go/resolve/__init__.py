"""Resolves the names and calls in Go source to their definitions."""

from graphmind.languages.go.resolve.rules import Rules

__all__ = ["Rules"]
