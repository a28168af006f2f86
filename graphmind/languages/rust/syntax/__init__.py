"""The Rust adapter."""

from graphmind.languages.rust.syntax.items import Items as Walker

__all__ = ["Walker"]
