"""Resolves the imports and exports of TypeScript and JavaScript modules, and the global names that no file imports.

A script is a file with no import or export, so its top-level names are global. A stub is graphmind's short description
of a library's types.
"""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from functools import cached_property

from graphmind.languages.typescript.resolve.specifiers import SpecifierResolver
from graphmind.languages.typescript.syntax import keys
from graphmind.resolve.candidates import MAX_LINEAR_SCAN, memoize_if_many_candidates, shortlist_by_name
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

# A bundler can import files with these extensions. They hold no code, so such an import counts as external.
_ASSET_EXTENSIONS = (".json", ".css", ".scss", ".less", ".svg", ".png", ".node", ".wasm", ".html")
# This maps an npm package to the name of its stub in `stdlib/`.
_STUBS_BY_PACKAGE = {
    "react": "react",
    "preact/hooks": "react",
    "preact/compat": "react",
    "vue": "vue",
    "@angular/core": "angular",
}


class NamespaceBlocks(Package, frozen=True):
    """Holds the later blocks of a namespace that is declared in very many places. A block is one `namespace N {...}`.

    The first `MAX_LINEAR_SCAN` blocks are searched one by one. The blocks held here are searched through an index of
    their names.
    """

    symbols: tuple[Symbol, ...] = ()


class ModuleRules(Evaluator):
    prelude = ("typescript", "globals.d.ts")
    has_cross_file_globals = True
    # A file with more `export *` statements than this gets an index of the names that they export. The limit is low
    # because a tree of files with a few such statements each reaches as many modules as one file with many.
    max_scanned_wildcards = 2

    @cached_property
    def specifiers(self) -> SpecifierResolver:
        return SpecifierResolver(self.project)

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        """Merge the overloads, types and namespaces that share a name.

        Other declarations of the name, such as two variables, form a union, because only one of them is in effect.
        """
        parts = list(dict.fromkeys(part for value in values for part in parts_of(value)))
        alternatives = [part for part in parts if not _can_merge(part)]
        return self._merge_blocks([union(alternatives), *filter(_can_merge, parts)] if len(alternatives) > 1 else parts)

    def _merge_blocks(self, parts: Sequence[Value]) -> Value:
        """Merge the parts as `merged` does, but put all but the first few namespace blocks into a `NamespaceBlocks`."""
        blocks = [part for part in parts if isinstance(part, Module) and self._is_self_contained_block(part.symbol)]
        if len(blocks) <= MAX_LINEAR_SCAN:
            return merged(parts)
        indexed = dict.fromkeys(blocks[MAX_LINEAR_SCAN:])
        symbols = tuple([block.symbol for block in indexed])
        return merged([*(part for part in parts if part not in indexed), NamespaceBlocks("", symbols=symbols)])

    def _is_self_contained_block(self, symbol: Symbol) -> bool:
        """Say whether a symbol is a namespace block that exports only what it declares itself."""
        definition = symbol.definition
        return definition.kind == "namespace" and not (
            definition.wildcards or self.declares(symbol, keys.EXPORT_ASSIGNMENT)
        )

    def declared_names(self, scope: Symbol) -> list[str]:
        return [key.removeprefix(keys.EXPORT) for key in self.member_names(scope)]

    def _blocks_declaring(self, part: Value, name: str) -> Sequence[Symbol]:
        """Return the namespace blocks in a value that may declare a name."""
        if isinstance(part, NamespaceBlocks):
            return shortlist_by_name(self.project, part, part.symbols, self.declared_names, name)
        return (part.symbol,) if isinstance(part, Module) else ()

    def package_member(self, package: Package, name: str) -> Value | None:
        members = (self.find_member(Module(block), name) for block in self._blocks_declaring(package, name))
        return next(filter(None, members), None)

    def dereference(self, value: Value) -> Value:
        if type(value) is Merged and any(map(is_type_only, value.parts)):
            value = merged([part for part in value.parts if not is_type_only(part)] or value.parts)
        return super().dereference(value)

    def choose_declaration(self, declarations: Merged, kind: str) -> Value:
        parts = [part for part in declarations.parts if not is_type_only(part)]
        fallback = parts[0] if parts else declarations.parts[0]
        return next((part for part in parts if not isinstance(part, Module | NamespaceBlocks)), fallback)

    def evaluate_type_name(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return what a name means as a type. If a class merges with interfaces, the class is returned."""
        value = self.resolve_reference(unit, exprs[0])

        def compute() -> Value:
            return min(filter(denotes_type, parts_of(value)), key=is_type_only, default=value)

        return memoize_if_many_candidates(self.project, ("as type", value), len(parts_of(value)), compute)

    def evaluate_qualified_type_name(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Evaluate a qualified type name, such as `Namespace.Type`."""
        owner = self.evaluate(unit, exprs[0])
        member = _external_export(owner, name) if isinstance(owner, External) else self.member(owner, name)
        if isinstance(member, Variable) and isinstance(owner, Type):
            return Type(self.dereference(member))  # A member of an enum is also a type.
        return member

    # Names.

    def scope_member(self, scope: Symbol, name: str) -> Value | None:
        if scope.definition.kind not in SCOPE_KINDS:
            return None
        augmented = self.declared_member(scope, keys.AUGMENTED) if scope.definition.parent >= 0 else None
        if isinstance(augmented, Module) and (exported := self.find_member(augmented, name)):
            return exported
        member, parent = self.declared_member(scope, name), self.parent(scope)
        if member is None and parent is not None:
            # Each block of a namespace can use the names that its other blocks export.
            namespace = self.scope_member(parent, scope.definition.name) or UNKNOWN
            blocks = (block for part in parts_of(namespace) for block in self._blocks_declaring(part, name))
            member = next(filter(None, (self.declared_member(block, keys.EXPORT + name) for block in blocks)), None)
        if isinstance(member, Module) and parent is None and not scope.definition.flags & keys.IS_MODULE:
            return merged([member, *self._declarations_in_all_scripts(name)])
        return member

    def _declarations_in_all_scripts(self, name: str) -> tuple[Value, ...]:
        """Return the merged declarations of a name in all scripts and `declare global` blocks, as zero or one value."""
        scripts, declared = self.published_values(keys.SCRIPT + name), self.published_values(keys.GLOBAL + name)

        def compute() -> tuple[Value, ...]:
            parts = [part for value in (*scripts, *declared) for part in parts_of(value)]
            return (self._merge_blocks(parts),) if parts else ()

        return memoize_if_many_candidates(self.project, ("all scripts", name), len(scripts) + len(declared), compute)

    def global_name(self, unit: SourceUnit, name: str) -> Value:
        if value := self.standard_global(name):
            return value
        if unit.external:
            return External(name)
        return self.workspace_global(unit, name) or (External(name) if is_typescript_file(unit) else UNKNOWN)

    def standard_global(self, name: str) -> Value | None:
        """Return a global of the standard library, or None. A variable that has no type in the stub is `External`."""
        value = self.builtin(name)
        return External(name) if isinstance(value, Variable) and not value.symbol.definition.type else value

    def workspace_global(self, unit: SourceUnit | None, name: str) -> Value | None:
        """Return a global that the workspace declares, or None.

        The top-level names of a script are visible only to the scripts of the same package.
        """
        declared = self.published_values(keys.GLOBAL + name)
        in_script = unit is None or not self.symbol(unit, 0).definition.flags & keys.IS_MODULE
        scripts = self.published_values(keys.SCRIPT + name) if in_script else ()
        package = self.specifiers.package_folder(unit.folder) if unit and scripts else None

        def compute() -> Value | None:
            values = [*declared, *(value for value in scripts if unit is None or self._is_in_package(value, package))]
            return self.merge_declarations(values) if values else None

        key = ("shared", name, in_script, unit is None, package)
        return memoize_if_many_candidates(self.project, key, len(declared) + len(scripts), compute)

    def _is_in_package(self, value: Value, package: str | None) -> bool:
        symbol = symbol_of(value)
        return symbol is not None and self.specifiers.package_folder(symbol.unit.folder) == package

    # Modules.

    def import_module(self, unit: SourceUnit, specifier: str, *, prefer_types: bool = False) -> Value:
        if not specifier.startswith("node:"):
            path = self.specifiers.resolve(
                unit.folder, specifier, prefer_types=prefer_types or is_typescript_file(unit)
            )
            if path and (module := self.module_at(path)):
                return module
        if self.specifiers.is_local(specifier):
            return EXTERNAL if specifier.partition("?")[0].endswith(_ASSET_EXTENSIONS) else UNKNOWN
        if ambient := self.published_values(keys.AMBIENT + specifier):
            return memoize_if_many_candidates(
                self.project, ("ambient", specifier), len(ambient), lambda: self._merge_blocks(ambient)
            )
        library = (
            self.project.library("typescript", f"{_STUBS_BY_PACKAGE[specifier]}.d.ts")
            if specifier in _STUBS_BY_PACKAGE
            else None
        )
        return Module(library.symbols[0]) if library else External(specifier.removeprefix("node:"))

    def evaluate_import_type(self, unit: SourceUnit, _: Sequence[Expr], specifier: str) -> Value:
        """Import a module for its types. A declaration file is preferred to the JavaScript file beside it."""
        return self.import_module(unit, specifier, prefer_types=True)

    def module_member(self, module: Symbol, name: str) -> Value | None:
        definition = module.definition
        if definition.kind not in SCOPE_KINDS:
            return self.declared_member(module, keys.STATIC + name)
        if member := self.declared_member(module, keys.EXPORT + name):
            return member
        if module_exports := self.declared_member(module, keys.EXPORT_ASSIGNMENT):
            member = self.find_member(self.dereference(module_exports), name)
            return None if name == "default" and (member is UNKNOWN or isinstance(member, ExternalMember)) else member
        externals = [self._unlisted_export(module, name)] if module.unit.external else []
        for expr in self.wildcards_for(module, name) if name != "default" else ():
            source = self.evaluate(module.unit, expr)
            if isinstance(source, External):
                externals.append(_external_export(source, name))
            elif (member := self.find_member(source, name)) not in (None, NEVER, UNKNOWN):
                if not isinstance(member, External):
                    return member
                externals.append(member)
        # A namespace or a declaration file may export a name without `export`, so all of its names are accepted.
        if definition.kind == "namespace" or module.unit.path.endswith(".d.ts"):
            member = self.declared_member(module, name)
            if member is not None:
                return member
        if not externals or name == "default":
            return None
        # If several packages are re-exported, nothing shows which of them has the name.
        return externals[0] if len(set(externals)) == 1 else External(name)

    def _unlisted_export(self, module: Symbol, name: str) -> External:
        """Return an external value for an export that the package's stub does not list."""
        stub = posixpath.basename(module.unit.path).removesuffix(".d.ts")
        package = next((package for package, stub_name in _STUBS_BY_PACKAGE.items() if stub_name == stub), "")
        return _external_export(External(package), name)

    def offers_unlisted_names(self, source: Value) -> bool:
        if not isinstance(source, Module):
            return source is not UNKNOWN
        module = source.symbol
        is_workspace_file = module.definition.parent < 0 and not module.unit.external
        return not is_workspace_file or self.declares(module, keys.EXPORT_ASSIGNMENT)

    def evaluate_import(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        module = self.evaluate(unit, exprs[0])
        if isinstance(module, External):
            return module if name == "default" else _external_export(module, name)
        if name == "default":
            return self.find_member(module, name) or self.required_value(module)
        return self.member(module, name)

    def evaluate_require(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.required_value(self.evaluate(unit, exprs[0]))

    def required_value(self, module: Value) -> Value:
        """Return the value of `require(module)`: its `module.exports`, or else the module itself."""
        if not isinstance(module, Module):
            return module
        symbol = module.symbol

        def compute() -> Value:
            module_exports = self.declared_member(symbol, keys.EXPORT_ASSIGNMENT)
            if module_exports is None:
                return module
            return (
                merged([module_exports, module])
                if symbol.definition.flags & keys.HAS_ASSIGNED_MEMBERS
                else module_exports
            )

        value_in_cycle: Value = module
        return self.memoize(("required", symbol), compute, value_in_cycle)

    def evaluate_template_name(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Resolve a name in a Vue template to a member of the component, or else to a name in its script."""
        member = self.resolve_reference(unit, exprs[0])
        return member if isinstance(member, Function | Variable) else self.resolve_reference(unit, exprs[1])


def _external_export(module: External, name: str) -> External:
    return External(f"{module.name}.{name}" if module.name else name)


def is_typescript_file(unit: SourceUnit) -> bool:
    return unit.path.endswith((".ts", ".tsx", ".mts", ".cts"))


def parts_of(value: Value) -> tuple[Value, ...]:
    """Return the declarations that were merged into a value. Any other value is its own only part."""
    return value.parts if type(value) is Merged else (value,)


def symbol_of(value: Value) -> Symbol | None:
    """Return the symbol that declares a value, or None. For a merged value or a union, the first part is used."""
    value = options(parts_of(value)[0])[0]
    value = value.of if isinstance(value, Type) else value
    if isinstance(value, Function):
        return value.symbols[0]
    return value.symbol if isinstance(value, Instance | Variable | Module) else None


def is_type_only(value: Value) -> bool:
    """Say whether a declaration exists only for the compiler, as an interface or a type alias does."""
    if isinstance(value, Type):
        return isinstance(value.of, Instance) and value.of.symbol.definition.kind == "interface"
    return isinstance(value, Variable) and value.symbol.definition.kind == ALIAS


def _can_merge(value: Value) -> bool:
    if isinstance(value, Function):
        return bool(value.symbols[0].definition.flags & (Flag.OVERLOAD | Flag.HIDDEN))
    is_namespace = isinstance(value, Module) and value.symbol.definition.kind == "namespace"
    return is_namespace or isinstance(value, NamespaceBlocks) or is_type_only(value)
