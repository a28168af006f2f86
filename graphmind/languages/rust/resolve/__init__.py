"""The Rust rules."""

from graphmind.languages.rust.resolve.rules import Rules

__all__ = ["Rules"]
