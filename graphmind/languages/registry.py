"""Finds the code for a language.

A language is registered in one place: the `adapter` key of its `grammars/<language>/language.toml` names a folder of
this package. Its parts are modules of that folder with fixed names, and each is imported only when it is needed.

| Module | Exports | Job |
| --- | --- | --- |
| `syntax` | `Walker` | Turns one file's syntax tree into facts |
| `resolve` | `Rules` | Says what a name means, and which overload a call picks |
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphmind.resolve.evaluator import Evaluator
    from graphmind.syntax.grammars import Language
    from graphmind.syntax.walker import Walker


def walker_of(language: Language) -> type[Walker]:
    walker: type[Walker] = import_module(f"graphmind.languages.{language.adapter}.syntax").Walker
    return walker


def rules_of(language: Language) -> type[Evaluator]:
    rules: type[Evaluator] = import_module(f"graphmind.languages.{language.adapter}.resolve").Rules
    return rules
