"""What modules export, and what names mean that no file imports."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from functools import cached_property

from graphmind.languages.typescript.resolve.specifiers import Specifiers
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many, shortlist_by_name
from graphmind.resolve.evaluator import Evaluator, denotes_type
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NEVER,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Package,
    Type,
    Value,
    Variable,
    merged,
    options,
    union,
)
from graphmind.syntax.facts import ALIAS, SCOPE_KINDS, Expr, Flag

_ASSETS = (".json", ".css", ".scss", ".less", ".svg", ".png", ".node", ".wasm", ".html")
# Packages that have a description in `stdlib/`.
_DESCRIBED = {
    "react": "react",
    "preact/hooks": "react",
    "preact/compat": "react",
    "vue": "vue",
    "@angular/core": "angular",
}


class Blocks(Package, frozen=True):
    """The further blocks of a namespace that is written in very many places, as one part of the merged whole."""

    symbols: tuple[Symbol, ...] = ()


class Modules(Evaluator):
    prelude = ("typescript", "globals.d.ts")
    open_globals = True
    # Only barrels have wildcards, and a tree of narrow ones hides as many modules as one wide one.
    max_scanned_wildcards = 2

    @cached_property
    def specifiers(self) -> Specifiers:
        return Specifiers(self.project)

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        """Overloads, types and namespaces merge. Of other declarations of one name, only one is in force."""
        parts = list(dict.fromkeys(part for value in values for part in parts_of(value)))
        rivals = [part for part in parts if not _merges(part)]
        return self._merged_blocks([union(rivals), *filter(_merges, parts)] if len(rivals) > 1 else parts)

    def _merged_blocks(self, parts: Sequence[Value]) -> Value:
        """As `merged`, but the blocks of a namespace after the first few become one part, which has an index."""
        blocks = [part for part in parts if isinstance(part, Module) and self._is_plain_block(part.symbol)]
        if len(blocks) <= MAX_LINEAR_SCAN:
            return merged(parts)
        further = dict.fromkeys(blocks[MAX_LINEAR_SCAN:])
        symbols = tuple([block.symbol for block in further])
        return merged([*(part for part in parts if part not in further), Blocks("", symbols=symbols)])

    def _is_plain_block(self, symbol: Symbol) -> bool:
        """Whether it is a namespace that offers only what it declares."""
        definition = symbol.definition
        return definition.kind == "namespace" and not (definition.wildcards or self.declares(symbol, keys.WHOLE_EXPORT))

    def declared_names(self, scope: Symbol) -> list[str]:
        return [key.removeprefix(keys.EXPORT) for key in self.member_names(scope)]

    def _blocks_declaring(self, part: Value, name: str) -> Sequence[Symbol]:
        if isinstance(part, Blocks):
            return shortlist_by_name(self.project, part, part.symbols, self.declared_names, name)
        return (part.symbol,) if isinstance(part, Module) else ()

    def package_member(self, package: Package, name: str) -> Value | None:
        found = (self.find_member(Module(block), name) for block in self._blocks_declaring(package, name))
        return next(filter(None, found), None)

    def dereference(self, value: Value) -> Value:
        if type(value) is Merged and any(map(is_type_only, value.parts)):
            value = merged([part for part in value.parts if not is_type_only(part)] or value.parts)
        return super().dereference(value)

    def choose_declaration(self, namesakes: Merged, kind: str) -> Value:
        parts = [part for part in namesakes.parts if not is_type_only(part)]
        return next((part for part in parts if not isinstance(part, Module | Blocks)), (*parts, *namesakes.parts)[0])

    def evaluate_type(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """What a name means as a type. A class stands for the interfaces that merge with it."""
        value = self.resolve_reference(unit, exprs[0])

        def compute() -> Value:
            return min(filter(denotes_type, parts_of(value)), key=is_type_only, default=value)

        return memoize_if_many(self.project, ("as type", value), len(parts_of(value)), compute)

    def evaluate_qualified(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        owner = self.evaluate(unit, exprs[0])
        found = _external_export(owner, name) if isinstance(owner, External) else self.member(owner, name)
        if isinstance(found, Variable) and isinstance(owner, Type):
            return Type(self.dereference(found))  # A member of an enum.
        return found

    # Names.

    def scope_member(self, scope: Symbol, name: str) -> Value | None:
        if scope.definition.kind not in SCOPE_KINDS:
            return None
        augmented = self.declared_member(scope, keys.AUGMENTED) if scope.definition.parent >= 0 else None
        if isinstance(augmented, Module) and (exported := self.find_member(augmented, name)):
            return exported
        found, parent = self.declared_member(scope, name), self.parent(scope)
        if found is None and parent is not None:
            # Each block of a namespace sees what the others export.
            whole = self.scope_member(parent, scope.definition.name) or UNKNOWN
            blocks = (block for part in parts_of(whole) for block in self._blocks_declaring(part, name))
            found = next(filter(None, (self.declared_member(block, keys.EXPORT + name) for block in blocks)), None)
        if isinstance(found, Module) and parent is None and not scope.definition.flags & keys.IS_MODULE:
            return merged([found, *self._in_all_scripts(name)])
        return found

    def _in_all_scripts(self, name: str) -> tuple[Value, ...]:
        scripts, declared = self.published_values(keys.SCRIPT + name), self.published_values(keys.GLOBAL + name)

        def compute() -> tuple[Value, ...]:
            parts = [part for value in (*scripts, *declared) for part in parts_of(value)]
            return (self._merged_blocks(parts),) if parts else ()

        return memoize_if_many(self.project, ("all scripts", name), len(scripts) + len(declared), compute)

    def global_name(self, unit: SourceUnit, name: str) -> Value:
        if found := self.standard(name):
            return found
        if unit.external:
            return External(name)
        return self.shared(unit, name) or (External(name) if is_typed(unit) else UNKNOWN)

    def standard(self, name: str) -> Value | None:
        """A global of the standard library. One that is declared without a type is simply external."""
        found = self.builtin(name)
        return External(name) if isinstance(found, Variable) and not found.symbol.definition.type else found

    def shared(self, unit: SourceUnit | None, name: str) -> Value | None:
        """A global of the workspace. A script's own names reach only other scripts for certain."""
        declared = self.published_values(keys.GLOBAL + name)
        in_script = unit is None or not self.symbol(unit, 0).definition.flags & keys.IS_MODULE
        scripts = self.published_values(keys.SCRIPT + name) if in_script else ()
        package = self.specifiers.package_folder(unit.folder) if unit and scripts else None

        def compute() -> Value | None:
            values = [*declared, *(value for value in scripts if unit is None or self._is_in_package(value, package))]
            return self.merge_declarations(values) if values else None

        key = ("shared", name, in_script, unit is None, package)
        return memoize_if_many(self.project, key, len(declared) + len(scripts), compute)

    def _is_in_package(self, value: Value, package: str | None) -> bool:
        symbol = symbol_of(value)
        return symbol is not None and self.specifiers.package_folder(symbol.unit.folder) == package

    # Modules.

    def import_module(self, unit: SourceUnit, written: str, *, typed: bool = False) -> Value:
        if not written.startswith("node:"):
            path = self.specifiers.resolve(unit.folder, written, typed=typed or is_typed(unit))
            if path and (module := self.module_at(path)):
                return module
        if self.specifiers.is_local(written):
            return EXTERNAL if written.partition("?")[0].endswith(_ASSETS) else UNKNOWN
        if ambient := self.published_values(keys.AMBIENT + written):
            return memoize_if_many(
                self.project, ("ambient", written), len(ambient), lambda: self._merged_blocks(ambient)
            )
        library = self.project.library("typescript", f"{_DESCRIBED[written]}.d.ts") if written in _DESCRIBED else None
        return Module(library.symbols[0]) if library else External(written.removeprefix("node:"))

    def evaluate_typings(self, unit: SourceUnit, _: Sequence[Expr], written: str) -> Value:
        return self.import_module(unit, written, typed=True)

    def module_member(self, module: Symbol, name: str) -> Value | None:
        definition = module.definition
        if definition.kind not in SCOPE_KINDS:
            return self.declared_member(module, keys.STATIC + name)
        if found := self.declared_member(module, keys.EXPORT + name):
            return found
        if whole := self.declared_member(module, keys.WHOLE_EXPORT):
            found = self.find_member(self.dereference(whole), name)
            return None if name == "default" and (found is UNKNOWN or isinstance(found, ExternalMember)) else found
        externals = [self._unlisted_export(module, name)] if module.unit.external else []
        for expr in self.wildcards_for(module, name) if name != "default" else ():
            source = self.evaluate(module.unit, expr)
            if isinstance(source, External):
                externals.append(_external_export(source, name))
            elif (found := self.find_member(source, name)) not in (None, NEVER, UNKNOWN):
                if not isinstance(found, External):
                    return found
                externals.append(found)
        # In an ambient block, everything is exported.
        if definition.kind == "namespace" or module.unit.path.endswith(".d.ts"):
            found = self.declared_member(module, name)
            if found is not None:
                return found
        if not externals or name == "default":
            return None
        # If several packages are re-exported, nothing shows which of them has the name.
        return externals[0] if len(set(externals)) == 1 else External(name)

    def _unlisted_export(self, module: Symbol, name: str) -> External:
        """Return an export of a described package that its stub leaves out."""
        stub = posixpath.basename(module.unit.path).removesuffix(".d.ts")
        package = next((package for package, described in _DESCRIBED.items() if described == stub), "")
        return _external_export(External(package), name)

    def offers_unlisted_names(self, source: Value) -> bool:
        if not isinstance(source, Module):
            return source is not UNKNOWN
        module = source.symbol
        is_own_file = module.definition.parent < 0 and not module.unit.external
        return not is_own_file or self.declares(module, keys.WHOLE_EXPORT)

    def evaluate_import(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        module = self.evaluate(unit, exprs[0])
        if isinstance(module, External):
            return module if name == "default" else _external_export(module, name)
        if name == "default":
            return self.find_member(module, name) or self.required(module)
        return self.member(module, name)

    def evaluate_required(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.required(self.evaluate(unit, exprs[0]))

    def required(self, module: Value) -> Value:
        """What `require` gives for a module."""
        if not isinstance(module, Module):
            return module
        symbol = module.symbol

        def compute() -> Value:
            whole = self.declared_member(symbol, keys.WHOLE_EXPORT)
            if whole is None:
                return module
            return merged([whole, module]) if symbol.definition.flags & keys.EXPANDED else whole

        in_cycle: Value = module
        return self.memoize(("required", symbol), compute, in_cycle)

    def evaluate_template(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """A name in a template is a member of its component, or else a name of its script."""
        own = self.resolve_reference(unit, exprs[0])
        return own if isinstance(own, Function | Variable) else self.resolve_reference(unit, exprs[1])


def _external_export(module: External, name: str) -> External:
    return External(f"{module.name}.{name}" if module.name else name)


def is_typed(unit: SourceUnit) -> bool:
    return unit.path.endswith((".ts", ".tsx", ".mts", ".cts"))


def parts_of(value: Value) -> tuple[Value, ...]:
    return value.parts if type(value) is Merged else (value,)


def symbol_of(value: Value) -> Symbol | None:
    value = options(parts_of(value)[0])[0]
    value = value.of if isinstance(value, Type) else value
    if isinstance(value, Function):
        return value.symbols[0]
    return value.symbol if isinstance(value, Instance | Variable | Module) else None


def is_type_only(value: Value) -> bool:
    """Whether a declaration leaves nothing behind when the code runs."""
    if isinstance(value, Type):
        return isinstance(value.of, Instance) and value.of.symbol.definition.kind == "interface"
    return isinstance(value, Variable) and value.symbol.definition.kind == ALIAS


def _merges(value: Value) -> bool:
    if isinstance(value, Function):
        return bool(value.symbols[0].definition.flags & (Flag.OVERLOAD | Flag.HIDDEN))
    is_namespace = isinstance(value, Module) and value.symbol.definition.kind == "namespace"
    return is_namespace or isinstance(value, Blocks) or is_type_only(value)
