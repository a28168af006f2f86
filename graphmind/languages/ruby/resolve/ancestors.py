"""Orders the superclasses and mixins of a Ruby class, as `Module#ancestors` does.

Ruby lets a class be reopened, so a class may have many `class` or `module` bodies. Each body is called a part, and the
primary part stands for the whole class.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.ruby.resolve.constants import ConstantRules
from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.keys import SINGLETON
from graphmind.resolve.candidates import memoize_if_many_candidates
from graphmind.resolve.members import MAX_ANCESTORS, ancestor_key
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import EXTERNAL, UNKNOWN, External, Instance, Type, Value

LookupStep = tuple[Value, str]
"""A lookup step is an ancestor and a key prefix: `SINGLETON` for its class methods, or "" for its instance methods."""


class AncestorRules(ConstantRules):
    def class_values(self, class_: Symbol, key: str) -> list[Value]:
        """Returns the distinct values that all the parts of a class store under a key, such as `keys.INCLUDE`."""

        def collect() -> list[Value]:
            parts = self.parts_declaring(class_, key)
            return list(dict.fromkeys([value for part in parts for value in self.stored_values(part, key)]))

        return memoize_if_many_candidates(
            self.project, ("declared", class_, key), len(self.class_parts(class_)), collect
        )

    def superclasses(self, class_: Symbol) -> Sequence[Value]:
        def compute() -> tuple[Value, ...]:
            own = self.self_instance(class_)
            if class_.definition.kind == keys.MODULE or (class_.unit.external and class_.definition.name == "Object"):
                return (own,)
            # Unrelated programs may define classes of this name with different superclasses. The superclass is then
            # unknown.
            parents = self.class_values(class_, keys.SUPERCLASS) or [self.builtin_instance("Object")]
            parent = _as_ancestor_type(parents[0]) if len(parents) == 1 else UNKNOWN
            if class_.definition.flags & keys.REOPENED:
                parent = EXTERNAL  # The workspace only adds to this class, as in `Foo.class_eval`.
            if not isinstance(parent, Instance):
                return (own, parent, self.builtin_instance("Object"))
            return (own, parent, *self.superclasses(parent.symbol)[1:MAX_ANCESTORS])

        return self.memoize(("superclasses", class_), compute, (Instance(class_),))

    def _lookup_order(self, modules: Sequence[Value]) -> list[Value]:
        """Returns modules and their ancestors in lookup order. The module that was mixed in last comes first."""
        chains = [
            self.instance_ancestors(module) if isinstance(module, Instance) else [module]
            for module in map(_as_ancestor_type, reversed(modules))
        ]
        return self.linearise(chains)

    def ancestors(self, class_: Symbol) -> tuple[Value, ...]:
        def compute() -> tuple[Value, ...]:
            # Take the ancestors of both the parent and the grandparent class. That keeps `Object` as an ancestor when
            # the parent is unknown or external.
            from_superclass = self._lookup_order(self.superclasses(class_)[1:3][::-1])
            prepended, included = (
                self._lookup_order(self.class_values(class_, key)) for key in (keys.PREPEND, keys.INCLUDE)
            )
            ordered = self.linearise([included, from_superclass])
            inherited = [ancestor for ancestor in ordered if ancestor_key(ancestor) is not class_]
            return (*prepended, self.self_instance(class_), *inherited)[:MAX_ANCESTORS]

        return self.memoize(("ancestors", class_), compute, (Instance(class_),))

    def _singleton_steps(self, class_: Symbol) -> Sequence[LookupStep]:
        """Returns the places, in order, in which Ruby looks for a method that is called on the class itself."""

        def compute() -> list[LookupStep]:
            steps: list[LookupStep] = []
            for superclass in self.superclasses(class_):
                steps.append((superclass, SINGLETON))
                if isinstance(superclass, Instance):
                    steps += [(module, "") for module in self._lookup_order(self._extending_modules(superclass.symbol))]
            metaclass = self.builtin_instance("Module" if class_.definition.kind == keys.MODULE else "Class")
            return steps + [(ancestor, "") for ancestor in self._lookup_order([metaclass])]

        return self.memoize(("singleton", class_), compute, [])

    def _extending_modules(self, class_: Symbol) -> list[Value]:
        """Returns the modules that extend a class, directly or through the modules that it includes."""
        extensions: list[Value] = []
        for module in reversed(self._lookup_order(self.class_values(class_, keys.INCLUDE))):
            if isinstance(module, Instance) and not module.symbol.unit.external:
                extensions += self.class_values(module.symbol, keys.EXTEND_ON_INCLUDE)
                class_methods = self.find_constant(self.full_name(module.symbol), "ClassMethods")
                # By convention, a module that extends `ActiveSupport::Concern` adds the methods of its nested
                # `ClassMethods` module to each class that includes it.
                if isinstance(class_methods, Type) and self.class_values(module.symbol, keys.EXTEND):
                    extensions.append(class_methods.of)
            elif not isinstance(module, Instance):
                extensions.append(module)  # An unknown or external module may add class methods too.
        return extensions + self.class_values(class_, keys.EXTEND)


def _as_ancestor_type(value: Value) -> Value:
    """Normalises a superclass or a mixin to an instance of its class, or else to `EXTERNAL` or `UNKNOWN`."""
    if isinstance(value, Instance):
        return Instance(value.symbol, value.arguments)
    return EXTERNAL if isinstance(value, External) else UNKNOWN
