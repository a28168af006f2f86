"""Walks PHP's syntax trees, and records their definitions and uses of names.

The walker is a chain of subclasses. In order, `names` handles namespaces, `use` and declared types, `expressions` adds
expressions, `statements` adds assignments, includes and control flow, `functions` adds functions and closures, and
`definitions` adds classes and their members. `phpdoc` parses the tags and types in doc comments.
"""

from graphmind.languages.php.syntax.definitions import ABSTRACT, PARENT, PUBLIC
from graphmind.languages.php.syntax.definitions import DefinitionWalker as Walker
from graphmind.languages.php.syntax.names import ARRAY, SCALAR

__all__ = ["ABSTRACT", "ARRAY", "PARENT", "PUBLIC", "SCALAR", "Walker"]
