"""Walks Ruby files. Each module below extends the walker of the one before it.

`expressions` handles names, literals and operators, `assignments` assignments, `control_flow` branches, loops and
patterns, `calls` method calls and blocks, `definitions` classes and methods, `macros` calls such as `include` and
`attr_reader`, `visibility` the forms of `private`, and `frameworks` the macros of Rails, RSpec and Minitest.
`signatures` reads the types in YARD, RBS and Sorbet, and `keys` defines the keys and flags that the walker shares with
the resolution rules.
"""

from graphmind.languages.ruby.syntax.frameworks import FrameworkWalker as Walker

__all__ = ["Walker"]
