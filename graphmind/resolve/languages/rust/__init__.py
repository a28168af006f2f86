"""The Rust rules."""

from graphmind.resolve.languages.rust.rules import Rules

__all__ = ["Rules"]
