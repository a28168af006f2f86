"""The Rust adapter."""

from graphmind.syntax.languages.rust.items import Items as Walker

__all__ = ["Walker"]
