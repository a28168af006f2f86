"""What a name means in a Go file or package, where several builds may each declare it."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.go.resolve.builds import DEFAULT, Build, build_for, constraint_of, includes
from graphmind.languages.go.resolve.modules import OUTSIDE, Modules, is_standard, likely_name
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
_BASIC = (*_INTEGERS, "uintptr", "float32", "float64", "complex64", "complex128", "bool", "string", "any", "comparable")
_FUNCTIONS = (
    "append",
    "cap",
    "clear",
    "close",
    "complex",
    "copy",
    "delete",
    "imag",
    "len",
    "make",
    "max",
    "min",
    "new",
)
_UNIVERSE: dict[str, Value] = {
    **{name: Type(External(name)) for name in _BASIC},
    **{name: External(name) for name in (*_FUNCTIONS, "panic", "print", "println", "real", "recover")},
    "byte": Type(External("uint8")),
    "rune": Type(External("int32")),
}


class Packages(Modules):
    prelude = ("go", "builtin.go")

    def symbol_value(self, symbol: Symbol) -> Value:
        return Type(Instance(symbol)) if symbol.definition.flags & keys.DEFINED else super().symbol_value(symbol)

    def evaluate_text(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Sentinel(text)

    def evaluate_file(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        package = self.evaluate(unit, exprs[0])
        if not isinstance(package, Package):
            return UNKNOWN
        return EXTERNAL if package.origin == OUTSIDE else self.main_file(package) or UNKNOWN

    def _setting(self, unit: SourceUnit, key: str) -> str:
        found = self.declared_member(unit.symbols[0], key)
        return found.name if isinstance(found, Sentinel) else ""

    def package_of(self, unit: SourceUnit) -> Package:
        return Package(self._setting(unit, keys.PACKAGE), unit.folder)

    # Builds.

    def _constraint(self, unit: SourceUnit) -> str:
        return self.memoize(
            ("go constraint", unit), lambda: constraint_of(unit.path, self._setting(unit, keys.BUILD)), ""
        )

    def build_of(self, unit: SourceUnit) -> Build:
        return build_for(self._constraint(unit))

    def in_build(self, symbols: Sequence[Symbol], build: Build) -> Sequence[Symbol]:
        """Of definitions with one name, those that a build compiles. All of them, if it compiles none."""
        if len(symbols) < 2:
            return symbols
        return [each for each in symbols if includes(build, self._constraint(each.unit))] or symbols

    def declarations(self, package: Package, name: str) -> list[Symbol]:
        return symbols_of(self.published_values(keys.name_key(package.origin, package.name, name)))

    # Names.

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        unit = scope.unit
        if (own := self.declared_member(scope, name)) is not None:
            return own
        if unit.external:
            return self.builtin(name) or UNKNOWN
        build = self.build_of(unit)
        imported: dict[str, Package] = self.memoize(("go imports", unit), lambda: self._imported(scope), {})
        found = imported.get(name) or self.package_name(self.package_of(unit), name, build)
        if found is not None:
            return found
        dotted = [it for expr in scope.definition.wildcards if isinstance(it := self.evaluate(unit, expr), Package)]
        for package in dotted if name[:1].isupper() else ():
            if package.origin != OUTSIDE and (found := self.package_name(package, name, build)):
                return found
        outside = [each for each in dotted if each.origin == OUTSIDE]
        if outside and name[:1].isupper():
            return self.package_name(outside[0], name, build) or UNKNOWN
        return self.builtin(name) or _misnamed(imported, name) or UNKNOWN

    def _imported(self, file: Symbol) -> dict[str, Package]:
        """The imports that have no alias, by the names that they declare."""
        self.consult(file.unit, keys.IMPORTS)
        values = [self.evaluate(file.unit, expr) for expr in file.definition.members.get(keys.IMPORTS, ())]
        # A name that is only guessed gives way to one that is known.
        packages = sorted([it for it in values if isinstance(it, Package)], key=_is_certain)
        return {likely_name(it.name) if it.origin == OUTSIDE else it.name: it for it in packages}

    def builtin(self, name: str) -> Value | None:
        return _UNIVERSE.get(name) or super().builtin(name)

    def package_name(self, package: Package, name: str, build: Build = DEFAULT) -> Value | None:
        if package.origin == OUTSIDE:
            stub = self.project.library("go", package.name.replace("/", ".") + ".go")
            return (stub and self.declared_member(stub.symbols[0], name)) or External(f"{package.name}.{name}")
        symbols = self.in_build(self.declarations(package, name), build)
        return union([self.symbol_value(each) for each in symbols]) if symbols else None


def _is_certain(package: Package) -> bool:
    return package.origin != OUTSIDE or is_standard(package.name)


def _misnamed(imported: dict[str, Package], name: str) -> Package | None:
    """An outside package whose name is some other part of its path, such as `client` for `client/v3alpha`."""
    guessed = [each for each in imported.values() if not _is_certain(each)]
    return next((each for each in guessed if name in each.name.replace("/", "").replace("-", "").lower()), None)


def symbols_of(values: Sequence[Value]) -> list[Symbol]:
    """The definitions that these values name."""
    symbols: list[Symbol] = []
    for value in values:
        match value:
            case Function():
                symbols += value.symbols
            case Variable(symbol=symbol) | Type(of=Instance(symbol=symbol)):
                symbols.append(symbol)
    return symbols
