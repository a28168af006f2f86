"""Holds the facts (parsed definitions and expressions) of one source file in memory, as a `SourceUnit`.

Resolving another file needs only a few of these facts, so each definition and expression is decoded on first use.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from graphmind.resolve.inputs import file_scope
from graphmind.syntax.facts import Definition, Expr

T = TypeVar("T")


class _PackedFacts(Struct, array_like=True, gc=False):
    """Has the fields of `Facts`, each still encoded."""

    definitions: Raw
    expressions: Raw
    published: Raw


_PACKED, _ITEMS, _PUBLISHED = Decoder(_PackedFacts), Decoder(list[Raw]), Decoder(dict[str, list[Expr]])
_DEFINITION, _DEFINITIONS = Decoder(Definition), Decoder(list[Definition])
_EXPRESSION, _EXPRESSIONS = Decoder(tuple[Any, ...]), Decoder(list[tuple[Any, ...]])


class _LazyList(dict[int, T]):
    """Stands in for a list whose items are decoded on demand.

    It is a dictionary, so reading an item a second time runs no Python code.
    """

    __slots__ = ("_items", "_packed", "_unpack")

    def __init__(self, packed: Raw, unpack: Callable[[Raw], T]) -> None:
        self._packed, self._unpack = packed, unpack
        self._items: list[Raw] = []

    def _split_into_items(self) -> list[Raw]:
        self._items = _ITEMS.decode(self._packed)
        return self._items

    def __missing__(self, position: int) -> T:
        item = self[position] = self._unpack((self._items or self._split_into_items())[position])
        return item

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self._items or self._split_into_items())))


class SourceUnit:
    __slots__ = ("_packed", "_published", "expressions", "external", "offset", "path", "scope", "size", "symbols")

    def __init__(self, path: str, facts: bytes, number: int, *, external: bool = False) -> None:
        self.path, self.size = path, len(facts)
        self.external = external  # If true, the file only declares a library's names, and is not in the workspace.
        self.scope = file_scope(path)  # This seeds the hashes that identify the file's declarations (see inputs.py).
        self.offset = number << 32  # Adding this to an expression's position gives a key that is unique across files.
        self._packed = packed = _PACKED.decode(facts)
        self._published: dict[str, list[Expr]] | None = None
        self.expressions = cast("Sequence[Sequence[Any]]", _LazyList(packed.expressions, _EXPRESSION.decode))
        self.symbols = cast("Sequence[Symbol]", _LazyList(packed.definitions, self._decode_symbol))

    def _decode_symbol(self, packed: Raw) -> Symbol:
        return Symbol(self, _DEFINITION.decode(packed))

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    def published(self, key: str) -> Sequence[Expr]:
        """Return the expressions that the file offers under a key, which other files look up without an import."""
        if self._published is None:
            self._published = _PUBLISHED.decode(self._packed.published)
        return self._published.get(key, ())

    def unpack(self) -> None:
        """Decode everything at once, which is quicker for the file that is being resolved."""
        if isinstance(decoded := self.symbols, _LazyList):
            definitions = enumerate(_DEFINITIONS.decode(self._packed.definitions))
            self.symbols = [decoded.get(position) or Symbol(self, definition) for position, definition in definitions]
            self.expressions = _EXPRESSIONS.decode(self._packed.expressions)

    def discard(self) -> None:
        """Break the reference cycle between the unit and its symbols, so that both are freed at once."""
        self.symbols = ()


class Symbol:
    """Pairs a definition with the file that it is in."""

    __slots__ = ("definition", "unit")

    def __init__(self, unit: SourceUnit, definition: Definition) -> None:
        self.unit, self.definition = unit, definition

    def __repr__(self) -> str:
        return f"{self.unit.path}:{self.definition.name}"
