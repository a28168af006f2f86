"""Ruby's constants and files. A constant is found by its full name wherever it is, as an autoloader would find it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from graphmind.languages.ruby.syntax import keys
from graphmind.resolve.candidates import (
    shortlist_by_name,
)
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.project import join
from graphmind.resolve.sibling_clones import clone_root
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    UNKNOWN,
    External,
    Instance,
    Module,
    Package,
    Type,
    Value,
    Variable,
    union,
)
from graphmind.syntax.facts import CLASS_KINDS, Expr

MAX_REQUIRED = 200

_LOAD_PATH = {"", "lib", "test", "spec", "src", "app", "vendor_ruby"}


class Constants(Evaluator):
    prelude = ("ruby", "core.rb")

    def listed(self, holder: Symbol, key: str) -> list[Value]:
        self.consult(holder.unit, key)
        return [self.evaluate(holder.unit, expr) for expr in holder.definition.members.get(key, ())]

    def superclasses(self, class_: Symbol) -> Sequence[Value]:
        """The class and those that it descends from, without their modules."""
        raise NotImplementedError

    # A class is all of its openings. One of them, its whole, stands for it in values and in the graph.

    def full_name(self, symbol: Symbol) -> str:
        def compute() -> str:
            home = self.parent(symbol)
            if home is None or symbol.definition.flags & keys.ANONYMOUS:
                return ""
            written = next((it.name for it in self.listed(symbol, keys.PATH) if isinstance(it, Package)), None)
            if written is None:
                return _joined(self.full_name(home), symbol.definition.name)
            head = written.partition("::")[0]
            names = (self.full_name(scope) for scope in self._nesting(home) if head)
            return _joined(
                next((it for it in names if self._exists(_joined(it, head))), ""), written.removeprefix("::")
            )

        return self.memoize(("full name", symbol), compute, "")

    def evaluate_path(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return Package(text)

    def _exists(self, full_name: str) -> bool:
        return bool(self.project.publishers(full_name))

    def _nesting(self, scope: Symbol | None) -> Iterator[Symbol]:
        while scope is not None and scope.definition.parent >= 0:
            if scope.definition.is_node and scope.definition.kind in CLASS_KINDS:
                yield scope
            scope = self.parent(scope)

    def _openings(self, key: str, paths: Sequence[str]) -> Iterator[Symbol]:
        for unit in filter(None, map(self.project.unit, paths)):
            for expr in unit.published(key):
                symbol = self.symbol(unit, unit.expressions[expr][1])
                if self.full_name(symbol) == key.removesuffix("#"):
                    yield symbol

    def _library(self, full_name: str) -> Symbol | None:
        unit = self.project.library(*self.prelude)
        exprs = unit.symbols[0].definition.members.get(full_name) if unit else None
        return unit.symbols[unit.expressions[exprs[0]][1]] if unit and exprs else None

    def _clone(self, path: str) -> str:
        """The folder of the project that a file is in, where several lie side by side."""
        found = clone_root(self.project, posixpath.dirname(path), "Gemfile", "Rakefile") if path[0] != "/" else ""
        if found is not None:
            return found
        # Without a Gemfile, what lies beside a gem's `lib` belongs to it.
        top = path[: max(path.find("/"), 0)]
        return top if top not in ("", "test", "spec") and self.project.is_folder(f"{top}/lib") else ""

    def _defining(self, full_name: str, unit: SourceUnit | None) -> tuple[Symbol, ...]:
        """What a file's own clone defines, or else what each of the others does."""
        clones = self._by_clone(full_name)
        own = self._clone(unit.path) if unit and len(clones) > 1 else None
        chosen = [own] if own is not None and own in clones else list(clones) or [""]
        return tuple(dict.fromkeys(it for clone in chosen for it in self._defining_in(full_name, clone)))

    def _by_clone(self, key: str) -> dict[str, list[str]]:
        def compute() -> dict[str, list[str]]:
            paths = self.project.publishers(key)
            if clone_root(self.project, "", "Gemfile", "Rakefile") is not None:
                return {"": list(paths)}
            found: dict[str, list[str]] = {}
            for path in paths:
                found.setdefault(self._clone(path), []).append(path)
            return found

        return self.memoize(("by clone", key), compute, {})

    def _defining_in(self, full_name: str, clone: str) -> tuple[Symbol, ...]:
        """The whole of a class, or every assignment to another constant."""

        def compute() -> tuple[Symbol, ...]:
            if library := self._library(full_name):
                return (library,)
            stem = full_name.rpartition("::")[2].lower()
            adding = set(self.project.publishers(f"{full_name}#"))

            def rank(path: str) -> tuple[bool, bool, bool, int]:
                named = posixpath.basename(path).replace("_", "").removesuffix(".rb") == stem
                return bool({"test", "spec"} & set(path.split("/"))), not named, path not in adding, path.count("/")

            # A namespace may be opened by thousands of files, so stop at the first.
            openings = self._openings(full_name, sorted(self._by_clone(full_name).get(clone, ()), key=rank))
            first = next(openings, None)
            if first is None or first.definition.kind in CLASS_KINDS:
                return (first,) if first else ()
            return (first, *openings)

        return self.memoize(("defining", full_name, clone), compute, ())

    def whole(self, class_: Symbol) -> Symbol:
        found = () if class_.unit.external else self._defining(self.full_name(class_), class_.unit)
        return found[0] if found and found[0].definition.kind in CLASS_KINDS else class_

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        def compute() -> tuple[Symbol, ...]:
            key = f"{self.full_name(class_)}#"
            own, name = self._clone(class_.unit.path), "/" + posixpath.basename(class_.unit.path)
            # Another clone may add to the class, but one with a file of the same name has a class of its own.
            clones = [
                paths
                for clone, paths in self._by_clone(key).items()
                if clone == own or class_.unit.external or not any(path.endswith(name) for path in paths)
            ]
            others = self._openings(key, sorted(chain(*clones))) if self.whole(class_) is class_ else ()
            return tuple(dict.fromkeys([class_, *others]))

        return self.memoize(("parts", class_), compute, (class_,))

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        return shortlist_by_name(self.project, ("parts", class_), self.class_parts(class_), self.member_names, name)

    def symbol_value(self, symbol: Symbol) -> Value:
        if symbol.definition.flags & keys.ALIASED:
            return Variable(symbol)
        return super().symbol_value(self.whole(symbol) if symbol.definition.kind in CLASS_KINDS else symbol)

    # Lookup.

    def constant(self, namespace: str, name: str, unit: SourceUnit | None = None) -> Value | None:
        full_name = _joined(namespace, name)
        if found := self._defining(full_name, unit):
            return union([self.symbol_value(symbol) for symbol in found])
        # `class Admin::User` needs no `module Admin` where an autoloader makes one from the folder.
        return Package(full_name) if self._exists(f"{full_name}::") and not namespace else None

    def package_member(self, package: Package, name: str) -> Value | None:
        found = self.constant(package.name, name[2:]) if name.startswith("::") else None
        return found or self._outside(package.name, name[2:])

    def _outside(self, namespace: str, name: str) -> Value:
        full_name = _joined(namespace, name)
        return Package(full_name) if self._exists(f"{full_name}::") else External(full_name)

    def _lexical(self, scope: Symbol | None, name: str) -> Iterator[Value]:
        return filter(None, (self.constant(self.full_name(each), name, each.unit) for each in self._nesting(scope)))

    def _inherited_constant(self, ancestors: Sequence[Value], name: str) -> Value | None:
        names = ((self.full_name(each.symbol), each.symbol.unit) for each in ancestors if isinstance(each, Instance))
        return next(filter(None, (self.constant(each, name, unit) for each, unit in names if each)), None)

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        found, innermost = next(self._lexical(scope, name), None), next(self._nesting(scope), None)
        if found is None and innermost and not scope.unit.external:
            found = self._inherited_constant(self.ancestors(self.whole(innermost)), name)
        return found or self.constant("", name, scope.unit) or External(name)

    def constant_of(self, class_: Symbol, name: str) -> Value:
        namespace = self.full_name(class_)
        found = self.constant(namespace, name, class_.unit) if namespace else None
        found = found or self._inherited_constant(ancestors := self.ancestors(class_), name)
        if found is None and class_.definition.kind == "class" and not class_.unit.external:
            # A module is often shared with other gems, while a class has more only if it inherits from outside.
            return self._outside(namespace, name) if EXTERNAL in ancestors else UNKNOWN
        return found or self._outside(namespace, name)

    def evaluate_superclass(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """In `class Error < Error`, the class does not exist yet, so the name means one further out."""
        class_ = self.symbol(unit, unit.expressions[exprs[0]][1])
        itself, home = self.symbol_value(class_), next(self._nesting(self.parent(class_)), None)
        found = next((each for each in self._lexical(home, name) if each != itself), None)
        if found is None and home and self.constant("", name, unit) in (None, itself):
            found = self._inherited_constant(self.ancestors(self.whole(home)), name)
        found = found or self.constant("", name, unit)
        return External(name) if found is None or found == itself else found

    def evaluate_mixin(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """A class's modules are not known until this is answered, so only its superclass's are searched."""
        class_ = self.symbol(unit, unit.expressions[exprs[0]][1])
        found = next(self._lexical(class_, name), None)
        for parent in self.superclasses(self.whole(class_))[1:2] if found is None and not unit.external else ():
            found = (
                self._inherited_constant(self.ancestors(parent.symbol), name) if isinstance(parent, Instance) else None
            )
        return found or self.constant("", name, unit) or External(name)

    def evaluate_documented(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Nothing checks a comment, so a name in one that cannot be found says nothing."""
        class_ = self.evaluate(unit, exprs[0])
        return (
            self.instance_of_type(class_, self.evaluate_all(unit, exprs[1:])) if isinstance(class_, Type) else UNKNOWN
        )

    # Files.

    def import_module(self, unit: SourceUnit, written: str) -> Value:
        path = written if written.endswith((".rb", ".rake")) else f"{written}.rb"
        if path.startswith("."):
            return self.module_at(join(unit.folder, path)) or self.module_at(join("", path)) or EXTERNAL
        found = [
            each
            for each in self.project.paths_named(posixpath.basename(path))
            if f"/{each}".endswith(f"/{path}") and posixpath.basename(each[: -len(path)].rstrip("/")) in _LOAD_PATH
        ]
        if len(clones := {self._clone(each) for each in found}) > 1 and self._clone(unit.path) not in clones:
            return UNKNOWN
        nearest = max(found, key=lambda each: len(posixpath.commonprefix([each, unit.path])), default=None)
        return (self.module_at(nearest) if nearest else None) or EXTERNAL

    def required(self, unit: SourceUnit) -> Sequence[SourceUnit]:
        """The file and those that it loads, nearest first."""

        def collect() -> list[SourceUnit]:
            units = [unit]
            for each in units:
                for file in self.listed(self.symbol(each, 0), keys.REQUIRES):
                    if isinstance(file, Module) and file.symbol.unit not in units and len(units) < MAX_REQUIRED:
                        units.append(file.symbol.unit)
            return units

        return self.memoize(("required", unit), collect, [unit])


def _joined(namespace: str, name: str) -> str:
    return f"{namespace}::{name}" if namespace else name
