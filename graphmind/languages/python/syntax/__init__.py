"""The Python adapter."""

from graphmind.languages.python.syntax.assignments import FIXTURE, OF_INSTANCE, TWINNED
from graphmind.languages.python.syntax.definitions import Definitions as Walker

__all__ = ["FIXTURE", "OF_INSTANCE", "TWINNED", "Walker"]
