"""The PHP adapter."""

from graphmind.languages.php.syntax.definitions import ABSTRACT, PARENT, PUBLIC
from graphmind.languages.php.syntax.definitions import Definitions as Walker
from graphmind.languages.php.syntax.names import ARRAY, SCALAR

__all__ = ["ABSTRACT", "ARRAY", "PARENT", "PUBLIC", "SCALAR", "Walker"]
