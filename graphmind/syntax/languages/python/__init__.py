"""The Python adapter."""

from graphmind.syntax.languages.python.definitions import FIXTURE
from graphmind.syntax.languages.python.definitions import Definitions as Walker

__all__ = ["FIXTURE", "Walker"]
