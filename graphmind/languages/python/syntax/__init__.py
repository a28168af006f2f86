"""Walks Python files.

Five modules each add one subclass to the walker. From the base up, they are `expressions`, `annotations`,
`assignments`, `statements` (imports and control flow) and `definitions` (classes and functions). `static_conditions`
decides tests of the platform and the version, and `import_guards` finds the imports that do not run when the module
loads.
"""

from graphmind.languages.python.syntax.assignments import FIXTURE, HAS_PLATFORM_VARIANT, INSTANCE_ATTRIBUTE
from graphmind.languages.python.syntax.definitions import DefinitionWalker as Walker

__all__ = ["FIXTURE", "HAS_PLATFORM_VARIANT", "INSTANCE_ATTRIBUTE", "Walker"]
