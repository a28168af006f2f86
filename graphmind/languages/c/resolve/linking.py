"""Finds the definition that a linker would bind a C or C++ declaration to.

A key is the text under which a definition is stored, such as `open` or `=File::open` (`constants` lists the prefixes).
A file publishes a key so that other files can find the definition. A unit is one source file.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from graphmind.languages.c.resolve.overloads import OverloadRules
from graphmind.languages.c.resolve.paths import names_other_platform, prefer, prefer_nearest, prefer_same_platform
from graphmind.languages.c.resolve.scopes import path_of
from graphmind.languages.c.syntax import constants
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import Instance
from graphmind.syntax.facts import CLASS_KINDS, VARIABLE_KINDS

_NON_PRODUCTION_PATH = re.compile(
    r"(?:^|[/_.-])(?:test|mock|stub|fake|fuzz|example|sample|demo|bench|docs?/)", re.IGNORECASE
)


class LinkResult(NamedTuple):
    """Holds the definitions that a declaration links to."""

    symbols: Sequence[Symbol]
    is_certain: bool = True  # If this is false, the definition may instead be outside the workspace.


class LinkRules(OverloadRules):
    def link(self, declarations: Sequence[Symbol], from_unit: SourceUnit, use_conditions: str = "") -> LinkResult:
        """Returns the definitions of one function, variable or macro that a use in `from_unit` links to."""
        first = declarations[0]
        if first.unit.external or (len(declarations) == 1 and self.needs_no_linking(first, from_unit)):
            return LinkResult([first])
        prototypes = [symbol for symbol in declarations if symbol.definition.flags & constants.DECLARATION_ONLY]
        definitions: Sequence[Symbol] = [symbol for symbol in declarations if symbol not in prototypes]
        included = self.include_closure(from_unit).paths
        if prototypes and not any(self.is_compiled(symbol, from_unit, use_conditions) for symbol in definitions):
            # A function that was declared `static` is defined in the same translation unit.
            is_static = any(
                symbol.definition.flags & constants.INTERNAL and symbol.unit is from_unit for symbol in prototypes
            )
            others = self._find_definitions(prototypes[0], from_unit)
            if is_static:
                others = [symbol for symbol in others if symbol.unit.path in included]
            definitions = list(dict.fromkeys([*definitions, *others]))
        if not all(symbol.unit.path in included for symbol in definitions):
            definitions = self._filter_to_same_program(definitions, prototypes, from_unit, use_conditions)
        definitions = prefer(
            self.filter_compiled(definitions, from_unit, use_conditions), lambda symbol: symbol.unit is from_unit
        )
        # A default such as `#ifndef SIZE`, `#define SIZE 8` is stored with the condition `true`. Any other definition
        # in the same file is preferred to a default.
        if len(definitions) > 1 and all(symbol.unit is definitions[0].unit for symbol in definitions):
            definitions = prefer(definitions, lambda symbol: "true" not in self.conditions_of(symbol))[:1]
        if not definitions:
            return LinkResult(
                [symbol for symbol in prototypes if self.class_of(symbol) and symbol.definition.is_node][:1]
            )
        return LinkResult(definitions, self._is_certain_link(definitions[0], prototypes, from_unit, use_conditions))

    def needs_no_linking(self, symbol: Symbol, from_unit: SourceUnit) -> bool:
        """Returns whether a symbol is a definition that every build compiles as part of `from_unit`."""
        if symbol.definition.flags & (constants.DECLARATION_ONLY | constants.CONDITIONAL):
            return False
        if symbol.unit is from_unit:
            return True
        closure = self.include_closure(from_unit)
        return symbol.unit.path in closure.paths and symbol.unit.path not in closure.other_platform_paths

    def _find_definitions(self, declaration: Symbol, from_unit: SourceUnit) -> list[Symbol]:
        """Returns the definitions, in any file, that match a declaration."""
        name = declaration.definition.name
        class_ = self.class_of(declaration)
        namespace = self.namespace_of(declaration)
        # A friend function is declared in a class, but belongs to the enclosing namespace.
        if declaration.definition.flags & constants.FRIEND:
            class_ = None
        outer = class_.symbol.definition.name if class_ else namespace.rpartition("::")[2]
        keys = []
        if outer:
            keys.append(f"{constants.DEFINED}{outer}::{name}")
        if class_ is None:
            keys.append(constants.DEFINED + name)
        is_variable = bool(declaration.definition.flags & constants.EXTERN_VARIABLE)
        narrow = None if is_variable else partial(self.redeclarations, declaration)
        if any(len(self.project.publishers(key)) > MAX_LINEAR_SCAN for key in keys):
            # Many programs may each define the name. If this file has its own definition, no other file is read.
            in_file = [symbol for key in keys for symbol in self.file_symbols(from_unit, key)]
            definitions = self._matching_definitions(declaration, class_, narrow(in_file) if narrow else in_file)
            if any(not self.conditions_of(symbol) for symbol in definitions):
                return definitions
        return self._matching_definitions(
            declaration,
            class_,
            [symbol for key in keys for symbol in self.linkable_definitions(from_unit, key, narrow)],
        )

    def _matching_definitions(
        self, declaration: Symbol, class_: Instance | None, candidates: Sequence[Symbol]
    ) -> list[Symbol]:
        """Returns the candidates that define the declaration, as a member of `class_` or of no class."""
        namespace = self.namespace_of(declaration)
        is_variable = bool(declaration.definition.flags & constants.EXTERN_VARIABLE)
        definitions = []
        for symbol in candidates:
            kind = symbol.definition.kind
            owner = self.class_of(symbol)
            if kind in CLASS_KINDS or (kind in VARIABLE_KINDS) != is_variable:
                continue
            if symbol.definition.flags & constants.FRIEND:
                owner = None
            if class_ is not None:
                same_scope = owner is not None and owner.symbol is class_.symbol
            else:
                has_c_linkage = (symbol.definition.flags | declaration.definition.flags) & constants.C_FUNCTION
                same_scope = owner is None and (bool(has_c_linkage) or self.namespace_of(symbol) == namespace)
            if same_scope and (is_variable or self.same_function(declaration, symbol)):
                definitions.append(symbol)
        if len(definitions) < 2:
            return definitions
        parameters = self.written_signature(declaration)[2:]  # These are the parameters' types as they are written.

        def has_same_spelling(symbol: Symbol) -> bool:
            return self.written_signature(symbol)[2:] == parameters or bool(
                symbol.definition.flags & constants.C_FUNCTION
            )

        return list(prefer(definitions, has_same_spelling))

    def _filter_to_same_program(
        self, definitions: Sequence[Symbol], prototypes: Sequence[Symbol], from_unit: SourceUnit, use_conditions: str
    ) -> Sequence[Symbol]:
        """Chooses the definitions that a file would be linked with, when several programs define the same name."""
        included = self.include_closure(from_unit).paths
        if self._has_main(from_unit):
            definitions = [
                symbol for symbol in definitions if symbol.unit.path in included or not self._has_main(symbol.unit)
            ]
        if len(definitions) < 2:
            return definitions
        definitions = prefer(
            self.filter_compiled(definitions, from_unit, use_conditions), lambda symbol: symbol.unit.path in included
        )
        headers = [symbol.unit.path for symbol in prototypes if symbol.unit is not from_unit]
        definitions = prefer_same_platform(from_unit.path, definitions, path_of)
        definitions = prefer(
            definitions, lambda symbol: not self.include_closure(symbol.unit).paths.isdisjoint(headers)
        )
        definitions = prefer(definitions, lambda symbol: _stem(symbol.unit.path) in map(_stem, headers))
        definitions = prefer(definitions, lambda symbol: not _links_production_to_test_code(symbol, from_unit))
        return prefer(
            prefer_nearest(from_unit.path, definitions, path_of), lambda symbol: not self._has_main(symbol.unit)
        )

    def _has_main(self, unit: SourceUnit) -> bool:
        return any(
            not main.definition.flags & constants.CONDITIONAL
            for main in self.file_symbols(unit, constants.DEFINED + "main")
        )

    def _is_certain_link(
        self, symbol: Symbol, prototypes: Sequence[Symbol], from_unit: SourceUnit, use_conditions: str
    ) -> bool:
        """Returns whether a use certainly links to `symbol`, and not to a definition outside the workspace."""
        definition = symbol.definition
        is_included = symbol.unit.path in self.include_closure(from_unit).paths
        is_compiled = self.is_compiled(symbol, from_unit, use_conditions)
        if is_included and is_compiled and not self.conditions_of(symbol):
            return True
        if self.class_of(symbol) or self.namespace_of(symbol):
            return True
        if self.is_libc_function(definition.name):
            # A replacement for a C library function is usually built only where the library lacks that function.
            if is_included:
                return is_compiled and set(self.conditions_of(symbol)) <= set(use_conditions.split("\n"))
            return is_compiled and any(
                not self.conditions_of(prototype) and self.is_compiled(prototype, from_unit, use_conditions)
                for prototype in prototypes
            )
        if any(self.is_compiled(prototype, from_unit, use_conditions) for prototype in prototypes):
            return True
        if is_included or (not definition.flags & constants.C_FUNCTION and definition.kind == "macro"):
            return (
                is_compiled
                or self.can_be_compiled(symbol, from_unit)
                or (bool(use_conditions) and symbol.unit is from_unit)
            )
        if not is_compiled or _links_production_to_test_code(symbol, from_unit):
            return False
        return names_other_platform(from_unit.path) or not names_other_platform(symbol.unit.path)

    def definition(self, declaration: Symbol) -> Symbol:
        """Returns the definition of a member function, or the declaration itself if no definition is found."""
        if not declaration.definition.flags & constants.DECLARATION_ONLY:
            return declaration
        link = partial(self.link, [declaration], declaration.unit)
        definitions = self.memoize(("definition", declaration), link, LinkResult(())).symbols
        return definitions[0] if definitions else declaration

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        """Returns the definitions that replace `symbol` under other `#if` conditions or on other platforms."""
        definition = symbol.definition
        if definition.kind not in ("function", "method", "macro"):
            return ()
        is_file_local = definition.kind == "macro" or definition.flags & constants.INTERNAL
        if is_file_local and not definition.flags & constants.CONDITIONAL:
            return ()

        def compute() -> Sequence[Symbol]:
            owner = self.class_of(symbol)
            parent = self.parent(symbol)
            is_conditional = definition.flags & constants.CONDITIONAL
            if definition.kind == "macro":
                candidates = self.file_symbols(symbol.unit, definition.name) if is_conditional else []
            elif owner and parent is owner.symbol:
                candidates = self.symbols_in(parent, definition.name) if is_conditional else []
            else:
                qualifier = f"{owner.symbol.definition.name}::" if owner else ""
                key = constants.DEFINED + qualifier + definition.name
                paths = () if definition.flags & constants.INTERNAL else self._other_platform_publishers(key)
                others = [path for path in paths if path != symbol.unit.path]
                candidates = self.file_symbols(symbol.unit, key) if is_conditional else []
                candidates += [other for path in others for other in self.file_symbols(self.project.unit(path), key)]
            return [other for other in candidates if self._is_build_variant(symbol, other)]

        return self.memoize(("build variants", symbol), compute, ())

    def _other_platform_publishers(self, key: str) -> list[str]:
        """Returns the files for other platforms that publish a key."""
        count = len(self.project.publishers(key))
        return memoize_if_many_candidates(
            self.project,
            ("elsewhere", key),
            count,
            lambda: list(filter(names_other_platform, self.project.publishers(key))),
        )

    def _is_build_variant(self, symbol: Symbol, other: Symbol) -> bool:
        definition = other.definition
        if (
            definition.kind != symbol.definition.kind
            or not definition.is_node
            or self.namespace_of(other) != self.namespace_of(symbol)
        ):
            return False
        if other.unit is symbol.unit:
            is_alternative = self.conditions_of(other) != self.conditions_of(symbol)
        else:
            is_alternative = not definition.flags & constants.INTERNAL
        return is_alternative and self.same_function(symbol, other)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _links_production_to_test_code(symbol: Symbol, from_unit: SourceUnit) -> bool:
    """Returns whether `from_unit` is production code while `symbol` is in tests, examples or the like."""
    return bool(_NON_PRODUCTION_PATH.search(symbol.unit.path)) and not _NON_PRODUCTION_PATH.search(from_unit.path)
