"""Resolves identifiers in Go's file, package and universe blocks. The universe block holds the built-in names.

A package may declare one name several times, in files with different build constraints. A build, which is a choice of
system, architecture and tags, decides which declaration applies.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.go.resolve.builds import DEFAULT_BUILD, Build, build_for, constraint_of, satisfies
from graphmind.languages.go.resolve.modules import (
    EXTERNAL_ORIGIN,
    ModuleRules,
    conventional_package_name,
    is_standard_library,
)
from graphmind.languages.go.syntax import keys
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Package,
    Sentinel,
    Type,
    Value,
    Variable,
    union,
)
from graphmind.syntax.facts import Expr

_INTEGERS = [f"{sign}int{size}" for sign in ("", "u") for size in ("", 8, 16, 32, 64)]
_PREDECLARED_TYPES = (
    *_INTEGERS,
    "uintptr",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "bool",
    "string",
    "any",
    "comparable",
)
_BUILTIN_FUNCTIONS = (
    *("append", "cap", "clear", "close", "complex", "copy", "delete", "imag", "len"),
    *("make", "max", "min", "new", "panic", "print", "println", "real", "recover"),
)
_UNIVERSE: dict[str, Value] = {
    **{name: Type(External(name)) for name in _PREDECLARED_TYPES},
    **{name: External(name) for name in _BUILTIN_FUNCTIONS},
    "byte": Type(External("uint8")),
    "rune": Type(External("int32")),
}


class PackageRules(ModuleRules):
    prelude = ("go", "builtin.go")

    def symbol_value(self, symbol: Symbol) -> Value:
        return Type(Instance(symbol)) if symbol.definition.flags & keys.DEFINED_TYPE else super().symbol_value(symbol)

    def evaluate_stored_text(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a string that the walker stored, such as a package name or a build constraint."""
        return Sentinel(text)

    def evaluate_imported_file(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns the file that stands for an imported package, as the target of the `imports` edge."""
        package = self.evaluate(unit, exprs[0])
        if not isinstance(package, Package):
            return UNKNOWN
        if package.origin == EXTERNAL_ORIGIN:
            return EXTERNAL
        return self.main_file(package) or UNKNOWN

    def _file_setting(self, unit: SourceUnit, key: str) -> str:
        """Returns the package name or build constraint that the walker stored for a file, or "" if there is none."""
        setting = self.declared_member(unit.symbols[0], key)
        return setting.name if isinstance(setting, Sentinel) else ""

    def package_of(self, unit: SourceUnit) -> Package:
        return Package(self._file_setting(unit, keys.PACKAGE), unit.folder)

    # Builds.

    def _constraint(self, unit: SourceUnit) -> str:
        return self.memoize(
            ("go constraint", unit), lambda: constraint_of(unit.path, self._file_setting(unit, keys.BUILD)), ""
        )

    def build_of(self, unit: SourceUnit) -> Build:
        return build_for(self._constraint(unit))

    def filter_by_build(self, symbols: Sequence[Symbol], build: Build) -> Sequence[Symbol]:
        """Returns the declarations that a build compiles. If the build compiles none of them, all are returned."""
        if len(symbols) < 2:
            return symbols
        return [symbol for symbol in symbols if satisfies(build, self._constraint(symbol.unit))] or symbols

    def declarations(self, package: Package, name: str) -> list[Symbol]:
        return symbols_of(self.published_values(keys.name_key(package.origin, package.name, name)))

    # Names.

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        """Looks up a name in the file, its imports, its package, its dot imports and the universe block."""
        unit = scope.unit
        if (in_file := self.declared_member(scope, name)) is not None:
            return in_file
        if unit.external:
            return self.builtin(name) or UNKNOWN
        build = self.build_of(unit)
        imported: dict[str, Package] = self.memoize(("go imports", unit), lambda: self._imported_packages(scope), {})
        value = imported.get(name) or self.lookup_in_package(self.package_of(unit), name, build)
        if value is not None:
            return value
        wildcards = [self.evaluate(unit, expr) for expr in scope.definition.wildcards]
        if name[:1].isupper():
            dot_imports = [package for package in wildcards if isinstance(package, Package)]
            for package in dot_imports:
                if package.origin != EXTERNAL_ORIGIN and (value := self.lookup_in_package(package, name, build)):
                    return value
            for package in dot_imports:
                if package.origin == EXTERNAL_ORIGIN:
                    return self.lookup_in_package(package, name, build) or UNKNOWN
        return self.builtin(name) or _guess_imported_package(imported, name) or UNKNOWN

    def _imported_packages(self, file: Symbol) -> dict[str, Package]:
        """Returns the packages that a file imports without an alias, by package name."""
        self.consult(file.unit, keys.IMPORTS)
        values = [self.evaluate(file.unit, expr) for expr in file.definition.members.get(keys.IMPORTS, ())]
        # Some package names are only guessed from the import path. Known names sort last, so they take precedence.
        packages = sorted([value for value in values if isinstance(value, Package)], key=_has_known_name)
        return {
            conventional_package_name(package.name) if package.origin == EXTERNAL_ORIGIN else package.name: package
            for package in packages
        }

    def builtin(self, name: str) -> Value | None:
        return _UNIVERSE.get(name) or super().builtin(name)

    def lookup_in_package(self, package: Package, name: str, build: Build = DEFAULT_BUILD) -> Value | None:
        """Looks up a top-level name of a package, among the files that the given build compiles."""
        if package.origin == EXTERNAL_ORIGIN:
            stub = self.project.library("go", package.name.replace("/", ".") + ".go")
            return (stub and self.declared_member(stub.symbols[0], name)) or External(f"{package.name}.{name}")
        symbols = self.filter_by_build(self.declarations(package, name), build)
        return union([self.symbol_value(symbol) for symbol in symbols]) if symbols else None


def _has_known_name(package: Package) -> bool:
    return package.origin != EXTERNAL_ORIGIN or is_standard_library(package.name)


def _guess_imported_package(imported: dict[str, Package], name: str) -> Package | None:
    """Returns an imported external package whose path contains the name, as `client/v3alpha` contains `client`.

    The package's declared name is not known, because its source is outside the workspace.
    """
    for package in imported.values():
        if not _has_known_name(package) and name in package.name.replace("/", "").replace("-", "").lower():
            return package
    return None


def symbols_of(values: Sequence[Value]) -> list[Symbol]:
    """Returns the definitions that these values refer to."""
    symbols: list[Symbol] = []
    for value in values:
        match value:
            case Function():
                symbols += value.symbols
            case Variable(symbol=symbol) | Type(of=Instance(symbol=symbol)):
                symbols.append(symbol)
    return symbols
