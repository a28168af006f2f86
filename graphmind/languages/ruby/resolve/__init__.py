"""Resolves the names and calls in Ruby source to their definitions."""

from graphmind.languages.ruby.resolve.rules import Rules

__all__ = ["Rules"]
