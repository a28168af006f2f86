"""The Python adapter."""

from graphmind.syntax.languages.python.assignments import FIXTURE, OF_INSTANCE, TWINNED
from graphmind.syntax.languages.python.definitions import Definitions as Walker

__all__ = ["FIXTURE", "OF_INSTANCE", "TWINNED", "Walker"]
