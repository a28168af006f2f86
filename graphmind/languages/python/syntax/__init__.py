"""Walks the syntax tree of a Python file, and records its definitions and its uses of names.

The walker is a chain of five subclasses, each in its own module. Starting with the base class, the modules are
`expressions`, `annotations`, `assignments`, `statements` (imports and control flow) and `definitions` (classes and
functions). `static_conditions` decides conditions on the platform and the Python version. `import_guards` finds the
imports that do not run when their module loads.
"""

from graphmind.languages.python.syntax.assignments import FIXTURE, HAS_PLATFORM_VARIANT, INSTANCE_ATTRIBUTE
from graphmind.languages.python.syntax.definitions import DefinitionWalker as Walker

__all__ = ["FIXTURE", "HAS_PLATFORM_VARIANT", "INSTANCE_ATTRIBUTE", "Walker"]
