"""The Python adapter."""

from graphmind.syntax.languages.python.assignments import FIXTURE, TWINNED
from graphmind.syntax.languages.python.definitions import Definitions as Walker

__all__ = ["FIXTURE", "TWINNED", "Walker"]
