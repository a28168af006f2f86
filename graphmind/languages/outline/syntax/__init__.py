"""Extracts an outline from any language that has a tree-sitter query instead of a walker of its own.

`query` loads the language's query, and `cleaning` blanks the text that its grammar cannot take. `captures` runs the
query, `comments` finds doc comments, and `walker` nests the captures into definitions and uses. `keys` builds the keys
that the resolver also reads. docs/languages/outlines.md describes the queries.
"""

from graphmind.languages.outline.syntax.walker import OutlineWalker as Walker

__all__ = ["Walker"]
