"""Names for the things that resolution consults, and which of them a change touches.

An input is a 32-bit hash. A collision only makes an update redo a file that it could have left alone.
"""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from zlib import crc32

from graphmind.syntax.facts import OPERANDS, Definition, Expr, Facts

# Inputs outside any one file.
PATH, MANIFEST_KEY, NAMED, PUBLISHED, HEAD = 1, 2, 3, 4, 5

# Within a file, a name covers its declarations; these suffixes cover the rest.
INFERRED = "\0value"
MEMBER_NAMES = "\0members"


def input_of(name: str, scope: int) -> int:
    return crc32(name.encode(), scope)


def file_scope(path: str) -> int:
    return crc32(path.encode())


def glob_of(path: str) -> str:
    """What stands for all the files in this one's folder that have its extension."""
    return f"{posixpath.dirname(path)}/*.{path.rpartition('.')[2]}"


def changed_paths(paths: Iterable[str]) -> set[int]:
    """The inputs that change when these files or folders appear or vanish."""
    inputs = set()
    for path in paths:
        inputs |= {input_of(path, PATH), input_of(posixpath.basename(path), NAMED), input_of(glob_of(path), NAMED)}
    return inputs


def changed_facts(path: str, old: Facts | None, new: Facts | None) -> set[int]:
    before, after = _meanings(path, old), _meanings(path, new)
    return {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}


def _meanings(path: str, facts: Facts | None) -> dict[int, list[Any]]:
    """What each input of a file says, in a form that does not depend on positions in the file or its tables."""
    meanings: dict[int, list[Any]] = defaultdict(list)
    if facts is None:
        return meanings
    scope, digest = file_scope(path), _Digests(facts)
    for definition in facts.definitions:
        meanings[input_of(definition.name, scope)].append(digest.definition(definition))
        meanings[input_of(definition.name + INFERRED, scope)].append(digest.of([definition.value]))
        meanings[input_of(definition.name + MEMBER_NAMES, scope)].append(list(definition.members))
        for name, values in definition.members.items():
            meanings[input_of(name, scope)].append((definition.id, name, digest.of(values)))
    if facts.definitions[0].wildcards:
        meanings[input_of(path, HEAD)].append(digest.of(facts.definitions[0].wildcards))
    for key, values in facts.published.items():
        meanings[input_of(key, PUBLISHED)].append(digest.of(values))
    return meanings


class _Digests:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._shapes: dict[Expr, int] = {}
        self._inner: dict[Expr, tuple[Expr, ...]] = {}
        # Overloads share an id, so their order tells them apart.
        seen: Counter[int] = Counter()
        self._identities = []
        for definition in facts.definitions:
            seen[definition.id] += 1
            self._identities.append((definition.id, seen[definition.id]))

    def definition(self, it: Definition) -> tuple[Any, ...]:
        ids = [self._identities[position] for position in (it.parent, *it.type_parameters) if position >= 0]
        parameters = [(each.name, each.optional, each.rest) for each in it.parameters]
        values = [it.type, *(each.type for each in it.parameters), *it.bases, *it.wildcards]
        return it.id, it.kind, it.flags, ids, parameters, len(it.bases), self.of(values)

    def of(self, roots: list[Expr]) -> int:
        """Hash all that the roots reach, numbering expressions in the order met, since they may form cycles."""
        order = list(dict.fromkeys(roots))
        numbers = {expr: number for number, expr in enumerate(order)}
        parts = [numbers[root] for root in roots]
        for expr in order:
            if expr not in self._shapes:
                self._split(expr)
            parts.append(self._shapes[expr])
            for operand in self._inner[expr]:
                if operand not in numbers:
                    numbers[operand] = len(order)
                    order.append(operand)
                parts.append(numbers[operand])
        return hash(tuple(parts))

    def _split(self, expr: Expr) -> None:
        op, *operands = self._facts.expressions[expr]
        shape: list[Any] = [op]
        inner: list[Expr] = []
        for layout, operand in zip(OPERANDS[op], operands, strict=True):
            if layout == "e":
                inner.append(operand)
            elif layout == "E":
                inner.extend(operand)
                shape.append(len(operand))
            else:
                shape.append(self._identities[operand] if layout == "d" else repr(operand))
        self._shapes[expr], self._inner[expr] = hash(tuple(shape)), tuple(inner)
