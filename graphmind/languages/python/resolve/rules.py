"""Resolves Python's classes, protocols such as iteration, and pytest fixtures. modules.py handles imports.

The walker's `special("x", ...)` expressions are evaluated here, by the methods named `evaluate_x`. An external value is
one that comes from outside the workspace.
"""

from __future__ import annotations

import builtins
from collections.abc import Sequence

from graphmind.languages.python.resolve.modules import ModuleRules
from graphmind.languages.python.syntax import FIXTURE, HAS_PLATFORM_VARIANT, INSTANCE_ATTRIBUTE
from graphmind.resolve.calls import Arguments
from graphmind.resolve.members import ancestor_key
from graphmind.resolve.project import folder_and_parents, join
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Signature,
    Super,
    Tuple,
    Type,
    TypeParameter,
    Value,
    Variable,
    merged,
    options,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import Expr, Op

# These bases add no members of their own.
_MARKER_BASES = {"object", "Generic", "Protocol", "ABC"}
# For these built-in classes, the running interpreter is asked which members exist.
_BUILTIN_CLASSES = {
    type_.__name__: type_ for type_ in (str, bytes, int, float, bool, list, dict, set, frozenset, tuple)
}
# These names need no import, but may be missing from `builtins` here. They come from the `site` module, type checkers,
# Windows or Python 2.
_EXTRA_BUILTIN_NAMES = {
    "exit",
    "quit",
    "help",
    "WindowsError",
    "reveal_type",
    "unicode",
    "basestring",
    "xrange",
    "long",
}


class Rules(ModuleRules):
    constructor_name = "__init__"
    call_name = "__call__"
    tuple_class = "tuple"
    ordered_overloads = True

    def merge_declarations(self, values: Sequence[Value]) -> Value:
        """Return a value that may be any one of a name's declarations, such as those in an `if` and its `else`.

        The fallback `name = None` after a failed import is left out, because no call is meant to reach the fallback.
        """
        values = [
            value for value in values if not (isinstance(value, Variable) and self.dereference(value) is NULL)
        ] or values
        functions = [value for value in values if isinstance(value, Function)]
        if len(functions) == len(values) and len({function.symbols[0].unit for function in functions}) == 1:
            return merged(values)
        return union(values)

    def build_variants(self, symbol: Symbol) -> Sequence[Symbol]:
        """Return the definitions that have this name on other platforms."""
        if not symbol.definition.flags & HAS_PLATFORM_VARIANT:
            return ()
        parent = self.parent(symbol)
        declared = parent and self.declared_member(parent, f"variant {symbol.definition.name}")
        variants: list[Symbol] = []
        for option in options(declared) if declared else ():
            if isinstance(option, Function):
                variants += option.symbols
            elif isinstance(option, Type) and isinstance(option.of, Instance):
                variants.append(option.of.symbol)
        return [variant for variant in variants if not variant.unit.external]

    def global_name(self, unit: SourceUnit, name: str) -> Value:
        builtin = self.builtin(name)
        if builtin is None and (name in vars(builtins) or name in _EXTRA_BUILTIN_NAMES) and name != "_":
            return External(name)
        return builtin or (External(name) if self.has_external_wildcard_import(self.symbol(unit, 0)) else UNKNOWN)

    # External values are known only by their names.

    def external_member(self, owner: External, name: str) -> Value | None:
        return External(f"{owner.name}.{name}") if owner.name else ExternalMember()

    def external_instance(self, type_: External, arguments: tuple[Value, ...]) -> Value:
        return External("", arguments)

    def call_external(self, callee: External, arguments: Arguments) -> Value:
        """Return an external instance if the callee's name is capitalised like a class, and otherwise unknown."""
        return EXTERNAL if callee.name.rpartition(".")[2][:1].isupper() else UNKNOWN

    # Classes.

    def type_parameters(self, symbol: Symbol) -> Sequence[Symbol]:
        if symbol.definition.type_parameters:
            return super().type_parameters(symbol)
        for base in symbol.definition.bases:
            expression = symbol.unit.expressions[base]
            may_have_type_arguments = expression[0] != Op.INSTANCE or expression[2]
            if may_have_type_arguments:
                break
        else:
            return ()

        def compute() -> tuple[Symbol, ...]:
            # The parameters are in the order of `Generic[...]` or `Protocol[...]`, or else in that of the other bases.
            bases = sorted(super(Rules, self).bases(symbol), key=lambda base: not _is_marker_base(base))
            return tuple(dict.fromkeys([parameter for base in bases for parameter in type_parameters_in(base)]))

        return self.memoize(("type parameters", symbol), compute, ())

    def possibly_overriding_keys(self, class_: Symbol, container: Symbol, keys: list[str]) -> list[str]:
        # `container` declares the members in `keys`, and is the class itself or one of its bases. The ancestors of a
        # base are skipped, because the overrides between a base and its ancestors are recorded for the base.
        skipped = set(map(ancestor_key, self.ancestors(container))) if container is not class_ else {class_}
        ancestors = [ancestor for ancestor in self.ancestors(class_) if ancestor_key(ancestor) not in skipped]
        classes = [ancestor.symbol for ancestor in ancestors if isinstance(ancestor, Instance)]
        inherited = {key for symbol in classes for key in self.member_names(symbol)}
        return [key for key in keys if key in inherited]

    def bases(self, class_: Symbol) -> list[Value]:
        return [base for base in super().bases(class_) if not _is_marker_base(base)]

    def linearise(self, chains: list[list[Value]]) -> list[Value]:
        """Merge the ancestor lists of a class's bases in Python's C3 order.

        External and unknown ancestors go last, because they cannot be told from one another.
        """
        if len(chains) < 2:
            return chains[0] if chains else []
        unordered = [ancestor for chain in chains for ancestor in chain if not isinstance(ancestor, Instance)]
        chains = [[ancestor for ancestor in chain if isinstance(ancestor, Instance)] for chain in chains]
        pending = [*chains, [chain[0] for chain in chains if chain]]
        order: list[Value] = []
        while pending := [chain for chain in pending if chain]:
            in_tails = {ancestor_key(ancestor) for chain in pending for ancestor in chain[1:]}
            head = next((chain[0] for chain in pending if ancestor_key(chain[0]) not in in_tails), pending[0][0])
            order.append(head)
            pending = [
                [ancestor for ancestor in chain if ancestor_key(ancestor) is not ancestor_key(head)]
                for chain in pending
            ]
        return order + list(dict.fromkeys(unordered))

    def inherited_member(self, class_: Symbol, ancestors: Sequence[Value], name: str) -> Value | None:
        field = None
        for ancestor in ancestors:
            if not isinstance(ancestor, Instance):
                continue
            if name not in ancestor.symbol.definition.members:
                self.consult(ancestor.symbol.unit, name)
                continue
            member = self.own_member(class_, ancestor, name)
            variable = member.symbol.definition if type(member) is Variable else None
            if variable and variable.type:
                return member
            if field is None and member is not None:
                if variable is None or variable.kind != "field":
                    return member
                # This field has no declared type. The search goes on, because a base may declare a type or a property
                # for the same name.
                field = member
        return field

    def may_have_unlisted_member(self, ancestor: Value, name: str) -> bool:
        if isinstance(ancestor, Instance) and ancestor.symbol.unit.external:
            class_name = ancestor.symbol.definition.name
            if class_name in _BUILTIN_CLASSES:
                return hasattr(_BUILTIN_CLASSES[class_name], name)
            # graphmind's declaration of a standard-library class has the marker `__closed__` if no member is left out.
            return not self.declared_member(ancestor.symbol, "__closed__")
        return isinstance(ancestor, External)

    def missing_member(self, instance: Instance, name: str, receiver: Value) -> Value | None:
        if isinstance(receiver, Type):
            metaclass = self.inherited_member(instance.symbol, self.ancestors(instance.symbol), "__class__")
            if metaclass is not None and isinstance(member := self.find_member(metaclass, name), Function | Variable):
                return member
        member = super().missing_member(instance, name, receiver)
        if member is None and hasattr(type if isinstance(receiver, Type) else object, name):
            return ExternalMember(UNKNOWN, receiver)
        if member is None and not name.startswith("__") and self.find_member(instance, "__getattr__"):
            return UNKNOWN
        return member

    def construct(self, type_: Value, arguments: Arguments) -> Value:
        """Return an instance of the class, or else the different type that its `__new__` is declared to return."""
        new_method = self.declared_member(type_.symbol, "__new__") if isinstance(type_, Instance) else None
        if isinstance(new_method, Function) and len(new_method.symbols) == 1 and new_method.symbols[0].definition.type:
            result = self.type_of(new_method.symbols[0])
            if isinstance(result, Tuple | Instance) and not self.is_subtype(type_, result):
                return result
        return super().construct(type_, arguments)

    def function_member(self, function: Function | Signature, name: str) -> Value | None:
        return UNKNOWN

    def is_structural(self, class_: Symbol) -> bool:
        return class_.definition.name not in _BUILTIN_CLASSES and (
            class_.unit.external or any(map(_is_marker_base, super().bases(class_)))
        )

    def read_variable(self, variable: Variable) -> Value:
        """Read a variable. A class attribute that is a descriptor gives what its `__get__` returns."""
        value = super().read_variable(variable)
        definition = variable.symbol.definition
        if variable.receiver is not None and isinstance(value, Instance) and not definition.flags & INSTANCE_ATTRIBUTE:
            may_be_descriptor = not value.symbol.unit.external or value.symbol.definition.name == "property"
            getter = self.find_member(value, "__get__") if may_be_descriptor and definition.kind == "field" else None
            if isinstance(getter, Function):
                is_read_on_class = isinstance(variable.receiver, Type)
                getter_arguments = (
                    (NULL, variable.receiver) if is_read_on_class else (variable.receiver, Type(variable.receiver))
                )
                return self.call(getter, Arguments(getter_arguments))
        return value

    def value_after_assignment(self, declared: Value, value: Value) -> Value:
        """Return a variable's type after an assignment.

        That is the assigned value's type if it is more specific than the declared type, and otherwise the declared
        type.
        """
        if declared is UNKNOWN:
            return declared
        narrowed = []
        for option in options(value):
            matching_types = [type_ for type_ in options(declared) if self.is_subtype(option, type_)]
            if not matching_types or not isinstance(option, Instance):
                return declared
            is_same_class = option.symbol.unit.external or ancestor_key(matching_types[0]) is option.symbol
            is_generic = isinstance(matching_types[0], Instance) and matching_types[0].arguments
            narrowed.append(matching_types[0] if is_same_class and is_generic else option)
        return union(narrowed)

    # Protocols.

    def element_type(self, iterable: Value) -> Value:
        if isinstance(iterable, Type):
            return iterable.of  # Iterating over an enum gives its members.
        for method in ("__iter__", "__aiter__"):
            if (
                isinstance(member := self.find_member(iterable, method), Function)
                and not member.symbols[0].unit.external
            ):
                iterator = self.invoke(iterable, method)
                next_method = "__next__" if method == "__iter__" else "__anext__"
                return self.type_argument_as(iterator, "Iterable") or self.awaited(self.invoke(iterator, next_method))
        return super().element_type(iterable)

    def corresponding_parts(self, expected: Value, actual: Value) -> list[tuple[Value, Value]]:
        if isinstance(expected, Instance) and expected.symbol.definition.name == "Iterable" and expected.arguments:
            return [(expected.arguments[0], self.element_type(actual))]
        if (
            isinstance(expected, Instance)
            and expected.symbol.definition.name == "ContextManager"
            and expected.arguments
        ):
            return [(expected.arguments[0], self._context_value(actual))]
        return super().corresponding_parts(expected, actual)

    def unpacked_item(self, container: Value, position: int) -> Value:
        if isinstance(container, Instance) and not container.symbol.unit.external:
            for ancestor in self.instance_ancestors(container):
                if isinstance(ancestor, Instance) and any(map(_is_named_tuple, self.bases(ancestor.symbol))):
                    fields = [self.member(container, name) for name in self.member_names(ancestor.symbol)]
                    fields = [
                        field
                        for field in fields
                        if isinstance(field, Variable) and field.symbol.definition.kind == "field"
                    ]
                    return self.dereference(fields[position]) if position < len(fields) else UNKNOWN
        return super().unpacked_item(container, position)

    def subscript(self, container: Value, arguments: Arguments) -> Value:
        if isinstance(container, Type):
            type_arguments = tuple(
                [self.instance_of_type(arguments.value(position)) for position in range(arguments.count)]
            )
            if isinstance(container.of, Instance) and not self.type_parameters(container.of.symbol):
                return container.of  # This looks up a member of an enum by name.
            return Type(self.apply_type_arguments(container.of, type_arguments))
        return self.call(self.dereference(self.member(container, "__getitem__")), arguments)

    def awaited(self, value: Value) -> Value:
        if isinstance(value, Instance) and value.symbol.definition.name == "Coroutine":
            return self.type_argument_as(value, "Coroutine", 2) or UNKNOWN
        return self.type_argument_as(value, "Awaitable") or value

    def evaluate_integer_subscript(self, unit: SourceUnit, exprs: Sequence[Expr], digits: str) -> Value:
        """Evaluate `container[0]`, with a literal number."""

        def subscript_of(container: Value) -> Value:
            if isinstance(container, Tuple) or self.type_argument_as(container, "NamedTuple"):
                return self.unpacked_item(container, int(digits))
            return self.subscript(container, Arguments([self.builtin_instance("int")]))

        return self.map_options(unit, exprs[0], subscript_of)

    def evaluate_string_subscript(self, unit: SourceUnit, exprs: Sequence[Expr], key: str) -> Value:
        """Evaluate `container["key"]`, with a literal string."""

        def subscript_of(container: Value) -> Value:
            if self.type_argument_as(container, "TypedDict"):
                return self.dereference(self.member(container, key))
            return self.subscript(container, Arguments([self.builtin_instance("str")]))

        return self.map_options(unit, exprs[0], subscript_of)

    def evaluate_type_guard(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return `T` for a function that is declared to return `TypeGuard[T]` or `TypeIs[T]`, and otherwise unknown."""
        guard = self.evaluate(unit, exprs[0])
        tested = self.declared_member(guard.symbols[-1], "guards") if isinstance(guard, Function) else None
        return UNKNOWN if tested is None or type_parameters_in(tested) else tested

    def evaluate_send_type(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the type that is sent into a generator."""
        return self.type_argument_as(self.evaluate(unit, exprs[0]), "Generator", 1) or UNKNOWN

    def evaluate_slice(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        def slice_of(container: Value) -> Value:
            container = self.boxed(container)
            if isinstance(container, Instance) and container.symbol.unit.external:
                return container
            return self.invoke(container, "__getitem__", self.builtin_instance("slice"))

        return self.map_options(unit, exprs[0], slice_of)

    def evaluate_with_target(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return what `with manager as name` binds."""
        return self.map_options(unit, exprs[0], self._context_value)

    def _context_value(self, manager: Value) -> Value:
        """Return the result of entering a context manager."""
        if manager == EXTERNAL:
            return manager
        if isinstance(self.find_member(manager, "__enter__"), Function):
            return self.invoke(manager, "__enter__")
        return self.awaited(self.invoke(manager, "__aenter__"))

    def evaluate_binary_operator(self, unit: SourceUnit, exprs: Sequence[Expr], method: str) -> Value:
        def apply(left: Value) -> Value:
            if method == "__or__" and (isinstance(left, Type) or left is NULL):
                return Type(union((self.instance_of_type(left), self.instance_of_type(self.evaluate(unit, exprs[1])))))
            left = self.boxed(left)
            if isinstance(left, Instance) and left.symbol.unit.external:
                if method == "__mod__" or left.symbol.definition.name == "Path":
                    return left
                # The right operand may decide the result, as in `2 * vector`.
                right = self.boxed(self.evaluate(unit, exprs[1]))
                if isinstance(right, Instance) and right.symbol.unit.external:
                    return right if right.symbol is left.symbol and not left.arguments else left
                return left if left.symbol.definition.name in ("str", "list", "tuple") else UNKNOWN
            return self.invoke(left, method, self.evaluate(unit, exprs[1]))

        return self.map_options(unit, exprs[0], apply)

    def evaluate_augmented_assignment(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return a variable's value after an augmented assignment, such as `+=`."""
        before, added = self.evaluate_all(unit, exprs)
        is_numeric = isinstance(before, Instance) and before.symbol.definition.name in ("int", "float")
        return added if is_numeric and added != before else before

    def evaluate_super(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        class_ = self.evaluate(unit, exprs[0])
        if isinstance(class_, Type) and isinstance(class_.of, Instance | TypeParameter):
            return Super(class_.of.symbol)
        return UNKNOWN

    # pytest passes each fixture to the parameter that has the fixture's name.

    def evaluate_fixture(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Find the fixture that pytest passes for a parameter: in the class, the module, or a `conftest.py`."""
        container, requester = self.resolve_reference(unit, exprs[0]), self.resolve_reference(unit, exprs[1])
        scopes = [container, self.module_at(unit.path)]
        scopes += self.memoize(("conftests", unit.folder), lambda: self._conftests(unit.folder), ())
        for scope in filter(None, scopes):
            # The walker stores a function with `@fixture(name="x")` as the member `fixture x`.
            renamed = self.find_member(scope, f"fixture {name}")
            fixture = renamed if isinstance(renamed, Function) else self.find_member(scope, name)
            # A fixture with a parameter of its own name gets the fixture of that name from an outer scope.
            is_requester = (
                isinstance(requester, Function)
                and isinstance(fixture, Function)
                and requester.symbols == fixture.symbols
            )
            if isinstance(fixture, Function) and fixture.symbols[0].definition.flags & FIXTURE and not is_requester:
                return fixture
        return UNKNOWN

    def _conftests(self, start: str) -> tuple[Value | None, ...]:
        return tuple([self.module_at(join(folder, "conftest.py")) for folder in folder_and_parents(start)])

    def evaluate_fixture_value(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Return the value that a fixture gives to a test."""
        fixture = self.evaluate(unit, exprs[0])
        return self.type_of(fixture.symbols[0]) if isinstance(fixture, Function) else UNKNOWN


def _is_marker_base(base: Value) -> bool:
    return isinstance(base, Instance) and base.symbol.unit.external and base.symbol.definition.name in _MARKER_BASES


def _is_named_tuple(base: Value) -> bool:
    return isinstance(base, Instance) and base.symbol.unit.external and base.symbol.definition.name == "NamedTuple"
