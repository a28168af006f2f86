"""Identifies the inputs that name resolution depends on, and works out which inputs an edit changes.

An input is one thing that a file's edges depend on, such as a path or a declaration. Each input is identified by a
32-bit hash of its name, seeded with a number called its scope. A hash collision only makes an update resolve a file
again needlessly.
"""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from zlib import crc32

from graphmind.syntax.facts import OPERANDS, Definition, Expr, Facts

# The scope of a declaration is the hash of its file's path. Every other kind of input has one of these fixed scopes.
PATH = 1  # The input is whether a path exists.
MANIFEST_KEY = 2  # The input is one key of a manifest, such as `package.json`.
PATHS_BY_NAME = 3  # The input is the list of paths that have a given name or match a glob.
PUBLISHED = 4  # The input is the values that files offer under a key, for lookup without an import.
WILDCARDS = 5  # The input is a file's wildcard imports.

# In a file's scope, the name `Cart` identifies the declarations of `Cart`. The name plus `INFERRED` identifies their
# inferred value, and the name plus `MEMBER_NAMES` identifies the list of their members.
INFERRED = "\0value"
MEMBER_NAMES = "\0members"


def input_of(name: str, scope: int) -> int:
    return crc32(name.encode(), scope)


def file_scope(path: str) -> int:
    return crc32(path.encode())


def glob_of(path: str) -> str:
    """Return the glob that stands for all files with this path's folder and extension."""
    return f"{posixpath.dirname(path)}/*.{path.rpartition('.')[2]}"


def inputs_changed_by_paths(paths: Iterable[str]) -> set[int]:
    """Return the inputs that change when these files or folders appear or vanish."""
    inputs = set()
    for path in paths:
        inputs |= {
            input_of(path, PATH),
            input_of(posixpath.basename(path), PATHS_BY_NAME),
            input_of(glob_of(path), PATHS_BY_NAME),
        }
    return inputs


def inputs_changed_by_facts(path: str, old: Facts | None, new: Facts | None) -> set[int]:
    """Return the inputs whose content differs between two versions of a file."""
    before, after = _contents_by_input(path, old), _contents_by_input(path, new)
    return {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}


def _contents_by_input(path: str, facts: Facts | None) -> dict[int, list[Any]]:
    """Return the content of each input of a file. Moving code within the file does not change the content."""
    contents: dict[int, list[Any]] = defaultdict(list)
    if facts is None:
        return contents
    scope, hasher = file_scope(path), _FactHasher(facts)
    for definition in facts.definitions:
        contents[input_of(definition.name, scope)].append(hasher.fingerprint(definition))
        contents[input_of(definition.name + INFERRED, scope)].append(hasher.hash_expressions([definition.value]))
        contents[input_of(definition.name + MEMBER_NAMES, scope)].append(list(definition.members))
        for name, values in definition.members.items():
            contents[input_of(name, scope)].append((definition.id, name, hasher.hash_expressions(values)))
    if facts.definitions[0].wildcards:
        contents[input_of(path, WILDCARDS)].append(hasher.hash_expressions(facts.definitions[0].wildcards))
    for key, values in facts.published.items():
        contents[input_of(key, PUBLISHED)].append(hasher.hash_expressions(values))
    return contents


class _FactHasher:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._own_hashes: dict[Expr, int] = {}
        self._operands: dict[Expr, tuple[Expr, ...]] = {}
        # Overloads share an id, so their order tells them apart.
        seen: Counter[int] = Counter()
        self._identities = []
        for definition in facts.definitions:
            seen[definition.id] += 1
            self._identities.append((definition.id, seen[definition.id]))

    def fingerprint(self, definition: Definition) -> tuple[Any, ...]:
        ids = [
            self._identities[position] for position in (definition.parent, *definition.type_parameters) if position >= 0
        ]
        parameters = [(parameter.name, parameter.optional, parameter.rest) for parameter in definition.parameters]
        values = [
            definition.type,
            *(parameter.type for parameter in definition.parameters),
            *definition.bases,
            *definition.wildcards,
        ]
        return (
            definition.id,
            definition.kind,
            definition.flags,
            ids,
            parameters,
            len(definition.bases),
            self.hash_expressions(values),
        )

    def hash_expressions(self, roots: list[Expr]) -> int:
        """Hash the roots and all their operands. Expressions may form cycles, so they are numbered as visited."""
        order = list(dict.fromkeys(roots))
        numbers = {expr: number for number, expr in enumerate(order)}
        parts = [numbers[root] for root in roots]
        for expr in order:
            if expr not in self._own_hashes:
                self._split_expression(expr)
            parts.append(self._own_hashes[expr])
            for operand in self._operands[expr]:
                if operand not in numbers:
                    numbers[operand] = len(order)
                    order.append(operand)
                parts.append(numbers[operand])
        return hash(tuple(parts))

    def _split_expression(self, expr: Expr) -> None:
        """Cache the hash of an expression's plain data, and the list of expressions that are its operands."""
        op, *operands = self._facts.expressions[expr]
        own_data: list[Any] = [op]
        inner_exprs: list[Expr] = []
        # In `OPERANDS`, `e` is an expression, `E` is a list of expressions, and `d` is a definition.
        for operand_kind, operand in zip(OPERANDS[op], operands, strict=True):
            if operand_kind == "e":
                inner_exprs.append(operand)
            elif operand_kind == "E":
                inner_exprs.extend(operand)
                own_data.append(len(operand))
            else:
                own_data.append(self._identities[operand] if operand_kind == "d" else repr(operand))
        self._own_hashes[expr], self._operands[expr] = hash(tuple(own_data)), tuple(inner_exprs)
