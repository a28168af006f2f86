"""Resolves Ruby's constants and `require` calls.

A constant is found by its full name in any file, as an autoloader would find it. Each file publishes its constants,
which means that it lists them under keys for other files to look up. `A::B` is the key of a constant, `A::B#` marks a
body that adds members to `A::B`, and `A::` marks a definition written as `A::Name`.

Ruby lets a class be reopened, so a class may have many `class` or `module` bodies. Each body is called a part, and the
primary part stands for the whole class. A clone is one of several checked-out projects that a workspace may hold side
by side.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from graphmind.languages.ruby.syntax import keys
from graphmind.resolve.candidates import shortlist_by_name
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

# The search through `require` calls stops at this many files. The requiring file depends on every searched file, and
# may have to be resolved again when one of those files changes.
_MAX_REQUIRED_FILES = 200

# A folder with one of these names is assumed to be on `$LOAD_PATH`.
_LOAD_PATH_FOLDERS = {"", "lib", "test", "spec", "src", "app", "vendor_ruby"}


class ConstantRules(Evaluator):
    prelude = ("ruby", "core.rb")

    def stored_values(self, owner: Symbol, key: str) -> list[Value]:
        """Evaluates every expression that one definition stores under a key."""
        self.consult(owner.unit, key)
        return [self.evaluate(owner.unit, expr) for expr in owner.definition.members.get(key, ())]

    def superclasses(self, class_: Symbol) -> Sequence[Value]:
        """Returns a class and its chain of superclasses, without the modules that they mix in."""
        raise NotImplementedError

    # Definitions.

    def full_name(self, symbol: Symbol) -> str:
        """Returns a constant's name with its namespaces, such as `A::B`. An anonymous class has the empty name."""

        def compute() -> str:
            parent = self.parent(symbol)
            if parent is None or symbol.definition.flags & keys.ANONYMOUS:
                return ""
            paths = self.stored_values(symbol, keys.PATH)
            written_path = next((path.name for path in paths if isinstance(path, Package)), None)
            if written_path is None:
                return _qualified_name(self.full_name(parent), symbol.definition.name)
            # In `class A::B`, the first segment is looked up lexically. In `class ::B`, the first segment is empty.
            first_segment = written_path.partition("::")[0]
            for scope in self._nesting(parent):
                if first_segment and self._is_published(_qualified_name(self.full_name(scope), first_segment)):
                    return _qualified_name(self.full_name(scope), written_path)
            return written_path.removeprefix("::")

        return self.memoize(("full name", symbol), compute, "")

    def evaluate_path(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Wraps the text of a path such as `A::B` in a value, which `full_name` reads."""
        return Package(text)

    def _is_published(self, full_name: str) -> bool:
        return bool(self.project.publishers(full_name))

    def _nesting(self, scope: Symbol | None) -> Iterator[Symbol]:
        """Yields the classes and modules around a scope, the innermost first, like `Module.nesting`."""
        while scope is not None and scope.definition.parent >= 0:
            if scope.definition.is_node and scope.definition.kind in CLASS_KINDS:
                yield scope
            scope = self.parent(scope)

    def _published_definitions(self, key: str, paths: Sequence[str]) -> Iterator[Symbol]:
        """Yields the definitions that these files publish under a constant's key."""
        for unit in filter(None, map(self.project.unit, paths)):
            for expr in unit.published(key):
                symbol = self.symbol(unit, unit.expressions[expr][1])
                if self.full_name(symbol) == key.removesuffix("#"):
                    yield symbol

    def _standard_library_constant(self, full_name: str) -> Symbol | None:
        unit = self.project.library(*self.prelude)
        exprs = unit.symbols[0].definition.members.get(full_name) if unit else None
        return unit.symbols[unit.expressions[exprs[0]][1]] if unit and exprs else None

    def _clone_of(self, path: str) -> str:
        """Returns the folder of the clone that a file is in, for a workspace that holds several side by side."""
        root = clone_root(self.project, posixpath.dirname(path), "Gemfile", "Rakefile") if path[0] != "/" else ""
        if root is not None:
            return root
        # Without a Gemfile, a top-level folder that contains `lib` is taken to be a gem.
        top_folder = path[: max(path.find("/"), 0)]
        if top_folder not in ("", "test", "spec") and self.project.is_folder(f"{top_folder}/lib"):
            return top_folder
        return ""

    def _definitions(self, full_name: str, unit: SourceUnit | None) -> tuple[Symbol, ...]:
        """Returns a constant's definitions in the clone that holds `unit`, or in all clones if that clone has none."""
        clones = self._publishers_by_clone(full_name)
        own_clone = self._clone_of(unit.path) if unit and len(clones) > 1 else None
        searched = list(clones) or [""]
        if own_clone is not None and own_clone in clones:
            searched = [own_clone]
        return tuple(
            dict.fromkeys(symbol for clone in searched for symbol in self._definitions_in_clone(full_name, clone))
        )

    def _publishers_by_clone(self, key: str) -> dict[str, list[str]]:
        """Returns the paths of the files that publish a key, grouped by clone."""

        def compute() -> dict[str, list[str]]:
            paths = self.project.publishers(key)
            if clone_root(self.project, "", "Gemfile", "Rakefile") is not None:
                return {"": list(paths)}
            paths_by_clone: dict[str, list[str]] = {}
            for path in paths:
                paths_by_clone.setdefault(self._clone_of(path), []).append(path)
            return paths_by_clone

        return self.memoize(("by clone", key), compute, {})

    def _definitions_in_clone(self, full_name: str, clone: str) -> tuple[Symbol, ...]:
        """Returns a constant's definitions in one clone: the primary part of a class, or else every assignment."""

        def compute() -> tuple[Symbol, ...]:
            if library_constant := self._standard_library_constant(full_name):
                return (library_constant,)
            stem = full_name.rpartition("::")[2].lower()
            paths_with_members = set(self.project.publishers(f"{full_name}#"))

            def rank(path: str) -> tuple[bool, bool, bool, int]:
                is_named_after_constant = posixpath.basename(path).replace("_", "").removesuffix(".rb") == stem
                is_test = bool({"test", "spec"} & set(path.split("/")))
                return is_test, not is_named_after_constant, path not in paths_with_members, path.count("/")

            # Thousands of files may reopen a module. So the definitions are read lazily, and for a class or module only
            # the first is read.
            definitions = self._published_definitions(
                full_name, sorted(self._publishers_by_clone(full_name).get(clone, ()), key=rank)
            )
            first = next(definitions, None)
            if first is None or first.definition.kind in CLASS_KINDS:
                return (first,) if first else ()
            return (first, *definitions)

        return self.memoize(("defining", full_name, clone), compute, ())

    def primary_part(self, class_: Symbol) -> Symbol:
        """Returns the part that stands for the whole class, given any part of the class."""
        definitions = () if class_.unit.external else self._definitions(self.full_name(class_), class_.unit)
        return definitions[0] if definitions and definitions[0].definition.kind in CLASS_KINDS else class_

    def class_parts(self, class_: Symbol) -> Sequence[Symbol]:
        """Returns the given part, followed by the other parts that add members if the given part is the primary one."""

        def compute() -> tuple[Symbol, ...]:
            key = f"{self.full_name(class_)}#"
            own_clone = self._clone_of(class_.unit.path)
            file_suffix = "/" + posixpath.basename(class_.unit.path)
            # Another clone may add a part to the class. But a clone that defines the class in a file of the same name
            # is assumed to have its own copy of the class, and is skipped.
            path_groups = [
                paths
                for clone, paths in self._publishers_by_clone(key).items()
                if clone == own_clone or class_.unit.external or not any(path.endswith(file_suffix) for path in paths)
            ]
            other_parts = (
                self._published_definitions(key, sorted(chain(*path_groups)))
                if self.primary_part(class_) is class_
                else ()
            )
            return tuple(dict.fromkeys([class_, *other_parts]))

        return self.memoize(("parts", class_), compute, (class_,))

    def parts_declaring(self, class_: Symbol, name: str) -> Sequence[Symbol]:
        return shortlist_by_name(self.project, ("parts", class_), self.class_parts(class_), self.member_names, name)

    def symbol_value(self, symbol: Symbol) -> Value:
        if symbol.definition.flags & keys.ALIASED:
            return Variable(symbol)
        return super().symbol_value(self.primary_part(symbol) if symbol.definition.kind in CLASS_KINDS else symbol)

    # Lookup.

    def find_constant(self, namespace: str, name: str, unit: SourceUnit | None = None) -> Value | None:
        """Returns the constant that is defined directly in a namespace, as seen from the given file."""
        full_name = _qualified_name(namespace, name)
        if definitions := self._definitions(full_name, unit):
            return union([self.symbol_value(symbol) for symbol in definitions])
        # `class Admin::User` needs no `module Admin`, because an autoloader creates the module from the folder.
        return Package(full_name) if self._is_published(f"{full_name}::") and not namespace else None

    def package_member(self, package: Package, name: str) -> Value | None:
        constant = self.find_constant(package.name, name[2:]) if name.startswith("::") else None
        return constant or self._undefined_constant(package.name, name[2:])

    def _undefined_constant(self, namespace: str, name: str) -> Value:
        """Returns the value of a constant that has no definition.

        The constant is a namespace if some definition is written as `Constant::Name`, and is otherwise external.
        """
        full_name = _qualified_name(namespace, name)
        return Package(full_name) if self._is_published(f"{full_name}::") else External(full_name)

    def _lexical_constants(self, scope: Symbol | None, name: str) -> Iterator[Value]:
        """Yields the constants of this name in the classes and modules around a scope, the innermost first."""
        return filter(
            None,
            (self.find_constant(self.full_name(enclosing), name, enclosing.unit) for enclosing in self._nesting(scope)),
        )

    def _inherited_constant(self, ancestors: Sequence[Value], name: str) -> Value | None:
        for ancestor in ancestors:
            if isinstance(ancestor, Instance) and (namespace := self.full_name(ancestor.symbol)):
                constant = self.find_constant(namespace, name, ancestor.symbol.unit)
                if constant is not None:
                    return constant
        return None

    def resolve_name(self, scope: Symbol, name: str) -> Value:
        constant, innermost = next(self._lexical_constants(scope, name), None), next(self._nesting(scope), None)
        if constant is None and innermost and not scope.unit.external:
            constant = self._inherited_constant(self.ancestors(self.primary_part(innermost)), name)
        return constant or self.find_constant("", name, scope.unit) or External(name)

    def scoped_constant(self, class_: Symbol, name: str) -> Value:
        """Resolves `Class::NAME`, in the class itself and then in its ancestors."""
        namespace = self.full_name(class_)
        constant = self.find_constant(namespace, name, class_.unit) if namespace else None
        constant = constant or self._inherited_constant(ancestors := self.ancestors(class_), name)
        if constant is None and class_.definition.kind == "class" and not class_.unit.external:
            # A constant that is missing from a class can be external only if the class has an external ancestor. A
            # module is treated differently, because other gems often add constants to a module.
            return self._undefined_constant(namespace, name) if EXTERNAL in ancestors else UNKNOWN
        return constant or self._undefined_constant(namespace, name)

    def evaluate_superclass(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Resolves the name of a superclass, skipping the class that is being defined, as in `class Error < Error`."""
        class_ = self.symbol(unit, unit.expressions[exprs[0]][1])
        defined_class = self.symbol_value(class_)
        enclosing = next(self._nesting(self.parent(class_)), None)
        superclass = next(
            (constant for constant in self._lexical_constants(enclosing, name) if constant != defined_class), None
        )
        if superclass is None and enclosing and self.find_constant("", name, unit) in (None, defined_class):
            superclass = self._inherited_constant(self.ancestors(self.primary_part(enclosing)), name)
        superclass = superclass or self.find_constant("", name, unit)
        return External(name) if superclass is None or superclass == defined_class else superclass

    def evaluate_mixin(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Resolves the argument of `include`, `prepend` or `extend`.

        The class's own ancestors cannot be searched, because they depend on the result. So only the ancestors of its
        superclass are searched.
        """
        class_ = self.symbol(unit, unit.expressions[exprs[0]][1])
        module = next(self._lexical_constants(class_, name), None)
        if module is None and not unit.external:
            superclasses = self.superclasses(self.primary_part(class_))
            if len(superclasses) > 1 and isinstance(parent := superclasses[1], Instance):
                module = self._inherited_constant(self.ancestors(parent.symbol), name)
        return module or self.find_constant("", name, unit) or External(name)

    def evaluate_documented_type(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a type from a comment or a signature. A name that cannot be found is unknown, not external."""
        class_ = self.evaluate(unit, exprs[0])
        if not isinstance(class_, Type):
            return UNKNOWN
        return self.instance_of_type(class_, self.evaluate_all(unit, exprs[1:]))

    # Files.

    def import_module(self, unit: SourceUnit, specifier: str) -> Value:
        path = specifier if specifier.endswith((".rb", ".rake")) else f"{specifier}.rb"
        if path.startswith("."):
            return self.module_at(join(unit.folder, path)) or self.module_at(join("", path)) or EXTERNAL
        same_named = self.project.paths_named(posixpath.basename(path))
        candidates = [candidate for candidate in same_named if _is_on_load_path(candidate, path)]
        clones = {self._clone_of(candidate) for candidate in candidates}
        if len(clones) > 1 and self._clone_of(unit.path) not in clones:
            return UNKNOWN
        nearest = max(candidates, key=lambda other: len(posixpath.commonprefix([other, unit.path])), default=None)
        return (self.module_at(nearest) if nearest else None) or EXTERNAL

    def required_files(self, unit: SourceUnit) -> Sequence[SourceUnit]:
        """Returns a file and all the files that it requires, directly or not, the nearest first."""

        def collect() -> list[SourceUnit]:
            units = [unit]
            for current in units:
                for file in self.stored_values(self.symbol(current, 0), keys.REQUIRES):
                    if isinstance(file, Module) and file.symbol.unit not in units and len(units) < _MAX_REQUIRED_FILES:
                        units.append(file.symbol.unit)
            return units

        return self.memoize(("required", unit), collect, [unit])


def _is_on_load_path(file: str, required_path: str) -> bool:
    """Returns whether `require` would find a file, given the path that was written after `require`."""
    folder = file[: -len(required_path)].rstrip("/")
    return f"/{file}".endswith(f"/{required_path}") and posixpath.basename(folder) in _LOAD_PATH_FOLDERS


def _qualified_name(namespace: str, name: str) -> str:
    return f"{namespace}::{name}" if namespace else name
