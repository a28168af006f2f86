"""Extracts the definitions of any language that has a tree-sitter query instead of a walker of its own.

`query` loads the language's query, and `cleaning` blanks the text that the grammar cannot parse. `captures` runs the
query, `comments` finds doc comments, and `walker` turns the captures into nested definitions and uses. `keys` builds
the lookup keys that the walker shares with the resolver. docs/languages/outlines.md describes the queries.
"""

from graphmind.languages.outline.syntax.walker import OutlineWalker as Walker

__all__ = ["Walker"]
