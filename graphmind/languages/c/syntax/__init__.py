"""Extracts definitions and uses from C and C++ without running the preprocessor.

Before parsing, `directives` removes the preprocessor's directives, and `repairs` blanks the macros that would break the
parse, with the help of `tokens`, `declaration_heads` and `statement_repairs`. `conditions` evaluates an `#if`.

The walker is a chain of subclasses, each built on the one before: `positions`, `preprocessor` (which uses
`generated_functions`), `types`, `expressions`, `calls`, `operators`, `classes` and `declarations`. `constants` holds
the flags and keys that the resolver also reads.
"""

from graphmind.languages.c.syntax.declarations import DeclarationWalker as Walker

__all__ = ["Walker"]
