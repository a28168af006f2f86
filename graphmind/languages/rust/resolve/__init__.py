"""Resolves the names and calls in Rust source to their definitions."""

from graphmind.languages.rust.resolve.rules import Rules

__all__ = ["Rules"]
