"""The PHP adapter."""

from graphmind.syntax.languages.php.definitions import ABSTRACT, PARENT, PUBLIC
from graphmind.syntax.languages.php.definitions import Definitions as Walker
from graphmind.syntax.languages.php.names import ARRAY, SCALAR

__all__ = ["ABSTRACT", "ARRAY", "PARENT", "PUBLIC", "SCALAR", "Walker"]
