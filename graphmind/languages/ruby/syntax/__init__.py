"""Walks the syntax tree of a Ruby file, and records its definitions and its uses of names.

The walker is a chain of subclasses. Each of these modules extends the class of the module before it:

- `expressions` handles names, literals and operators.
- `assignments` handles assignments.
- `control_flow` handles branches, loops and patterns.
- `calls` handles method calls and blocks.
- `definitions` handles classes and methods.
- `macros` handles calls such as `include` and `attr_reader`.
- `visibility` handles `private` and similar calls.
- `frameworks` handles the macros of Rails, RSpec and Minitest.

`signatures` reads the types in YARD, RBS and Sorbet. `keys` defines the keys and flags that the walker shares with the
resolution rules.
"""

from graphmind.languages.ruby.syntax.frameworks import FrameworkWalker as Walker

__all__ = ["Walker"]
