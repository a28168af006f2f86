"""Walks PHP files. Each module below extends the walker of the one before it.

`names` handles namespaces, `use` and declared types, `expressions` expressions, `statements` assignments, includes and
control flow, `functions` functions and closures, and `definitions` classes and their members. `phpdoc` parses the tags
and types in doc comments.
"""

from graphmind.languages.php.syntax.definitions import ABSTRACT, PARENT, PUBLIC
from graphmind.languages.php.syntax.definitions import DefinitionWalker as Walker
from graphmind.languages.php.syntax.names import ARRAY, SCALAR

__all__ = ["ABSTRACT", "ARRAY", "PARENT", "PUBLIC", "SCALAR", "Walker"]
