"""Extracts definitions and uses from Rust.

The walker is a chain of subclasses, each built on the one before: `paths` (with types and generics), `patterns`,
`expressions`, `macros`, `imports` and `items`. `token_trees` parses the code inside macros, and `keys` holds the keys
and flags that the resolver also reads.
"""

from graphmind.languages.rust.syntax.items import ItemWalker as Walker

__all__ = ["Walker"]
