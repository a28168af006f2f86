"""Evaluates Ruby's method calls, blocks, instance variables and containers.

The walker records `special("x", ...)` for an expression that needs a rule of its own, and the method `evaluate_x`
evaluates that expression. A send is Ruby's word for a method call. The stub is a bundled file that declares the
standard library, without method bodies. The primary part of a class is the one `class` body that stands for the class.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.ruby.resolve.methods import MethodRules
from graphmind.languages.ruby.syntax import keys
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import names_shape, shortlist
from graphmind.resolve.evaluator import Expression
from graphmind.resolve.members import bind_member
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Package,
    Sentinel,
    Signature,
    Tuple,
    Type,
    TypeParameter,
    Value,
    Variable,
    limit_nesting,
    merged,
    options,
    substitute,
    union,
)
from graphmind.store.schema import Guess
from graphmind.syntax.facts import Expr, Op

# This placeholder means that a block runs with the `self` of the code around it.
_LEXICAL_SELF = Sentinel("lexical self")
# An `External` with this name is an addition. It is not a real type, but carries the values that the code adds to a
# container, as its arguments.
_ADDED = "<added>"
_CONTAINERS = {"Array", "Set", "Hash", "Queue"}


class Rules(MethodRules):
    def guess_kind(self, expression: Expression, name: str) -> int:
        """Returns the kind of same-named definitions that are offered as guesses for a use that cannot be resolved."""
        is_method_call = expression[0] == Op.SPECIAL and expression[1] in ("send", "self_send")
        return Guess.METHOD if is_method_call and (name[:1].isalpha() or name[:1] == "_") else Guess.NONE

    # Calls.

    def evaluate_send(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Resolves a method call that has an explicit receiver."""
        receiver = self.evaluate(unit, exprs[0])
        # The stub's `Sealed` module lists the methods that no class redefines, such as `nil?`.
        if UNKNOWN in options(receiver) and self._stub_lists("Sealed", name):
            return ExternalMember()
        return self._prefer_loaded_definitions(unit, self._find_method(receiver, name))

    def _find_method(self, receiver: Value, name: str) -> Value:
        if any(isinstance(option, Package) for option in options(receiver)):
            return ExternalMember()
        return self.member(receiver, name)

    def evaluate_self_send(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Resolves a call without a receiver, to a method of `self` or a top-level method."""
        receiver = self.evaluate(unit, exprs[0])
        method = self._prefer_loaded_definitions(unit, self._find_method(receiver, name))
        if any(map(_is_workspace_member, options(method))):
            return method
        # Each file lists its top-level methods under the key `#name`.
        top_level_methods = self.published_values(f"#{name}")
        if top_level_methods:
            for file in self.required_files(unit):
                if loaded := self._top_level_methods_in_file(file, name, top_level_methods):
                    return merged(loaded)
        if self._stub_lists("Kernel", name):
            return ExternalMember() if UNKNOWN in options(method) else method
        return union([method, *top_level_methods])

    def _top_level_methods_in_file(
        self, file: SourceUnit, name: str, top_level_methods: Sequence[Value]
    ) -> list[Value]:
        candidates = shortlist(
            self.project,
            ("top level", name),
            top_level_methods,
            lambda function: names_shape([_unit_of(function)]),
            lambda: names_shape([file]),
        )
        return [function for function in candidates if _unit_of(function) is file]

    def _stub_lists(self, module: str, name: str) -> bool:
        """Returns whether the standard-library stub lists a method of this name in the module."""
        stub = self.builtin_instance(module)
        return isinstance(stub, Instance) and name in stub.symbol.definition.members

    def _prefer_loaded_definitions(self, unit: SourceUnit, member: Value) -> Value:
        """Chooses among the definitions of a method that several files define for one class.

        A definition in the calling file is preferred, and then a definition in a file that the calling file requires.
        """
        methods = options(member)
        if len(methods) < 2 or not all(isinstance(method, Function) for method in methods):
            return member
        owners = (self.parent(method.symbols[0]) for method in methods if isinstance(method, Function))
        if len({owner and self.primary_part(owner) for owner in owners}) > 1:
            return member
        in_file = [method for method in methods if _unit_of(method) is unit]
        return union(
            in_file or [method for method in methods if _unit_of(method) in self.required_files(unit)] or methods
        )

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates `method(:name)` to a callable that returns what the method returns."""
        return self.map_options(unit, exprs[0], lambda method: Signature((), self.call(method, Arguments())))

    def evaluate_implicit_method(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates a method that a framework defines outside the source code. `exprs[0]` is the method's result."""
        return ExternalMember(Signature((), self.evaluate(unit, exprs[0])))

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates `object.class`."""

        def class_of(value: Value) -> Value:
            instance = self.boxed(value)
            return Type(TypeParameter(instance.symbol)) if isinstance(instance, Instance) else UNKNOWN

        return self.map_options(unit, exprs[0], class_of)

    def evaluate_method_result(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns a method's inferred result, or its documented result if the body gives no precise type."""
        inferred, documented = self.evaluate_all(unit, exprs)
        is_imprecise = inferred in (NULL, NEVER) or any(map(_is_imprecise, options(inferred)))
        return documented if is_imprecise and documented is not UNKNOWN else inferred

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """Chooses one overload of a method in the stub, or returns every definition of a method in the workspace.

        Ruby itself has no overloads. If the workspace defines a method several times, it does so conditionally, so any
        of the definitions may run.
        """
        if not function.symbols[0].unit.external:
            return list(function.symbols)
        return super().choose_overloads(function, arguments)[:1]

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        parameters = symbol.definition.parameters
        requires_block = parameters and parameters[-1].name == keys.BLOCK and not parameters[-1].optional
        if requires_block and symbol.unit.external and keys.BLOCK not in arguments.keywords:
            # A standard-library iterator that is called without its block returns an enumerator.
            inputs = self._block_parameter_types(function, arguments)
            return self.builtin_instance("Enumerator", inputs[0] if len(inputs) == 1 else Tuple(inputs))
        return super().call_result(function, symbol, arguments)

    def construct(self, type_: Value, arguments: Arguments) -> Value:
        if _is_container(type_) and isinstance(type_, Instance) and not arguments.count:
            # A new container is empty, so its element type is NULL. NULL disappears from a union once elements are
            # added.
            return Instance(type_.symbol, tuple([NULL for _ in type_.symbol.definition.type_parameters]))
        return super().construct(type_, arguments)

    def unify(self, expected: Value, actual: Value, inferred: dict[Symbol, Value]) -> None:
        """Infers type arguments by matching an argument's type against a parameter's type.

        Unlike the default rule, this also binds a type parameter to an unknown or nil argument.
        """
        if isinstance(expected, TypeParameter) and (actual is UNKNOWN or actual is NULL):
            inferred[expected.symbol] = union((inferred.get(expected.symbol, NEVER), actual))
        else:
            super().unify(expected, actual, inferred)

    def aliased_target(self, variable: Variable) -> Value | None:
        value = self.dereference(variable)
        return value if all(isinstance(option, Function) for option in options(value)) else None

    # Blocks.

    def evaluate_lexical_self(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Evaluates to the placeholder for the `self` that a block has where it is written."""
        return _LEXICAL_SELF

    def evaluate_block_self(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """Returns `self` inside a block that is passed to a method. The method may run the block on another object."""
        receivers: list[Value] = []
        for callee in options(self.evaluate(unit, exprs[1])):
            receivers += self._block_receivers(callee, name)
        return union(
            [self.evaluate(unit, exprs[0]) if receiver is _LEXICAL_SELF else receiver for receiver in receivers]
        )

    def _block_receivers(self, callee: Value, name: str) -> Sequence[Value]:
        """Returns the objects that may be `self` when a callee runs its block.

        For a method of the workspace, the walker found these objects in the method's body. A standard-library method
        leaves the block's `self` unchanged. An unknown method with a standard name, such as `each`, is assumed to do
        the same.
        """
        constructed = self.upper_bound(callee.of) if isinstance(callee, Type) else None
        if isinstance(constructed, Instance) and not constructed.symbol.unit.external:
            callee = self.constructor(constructed) or UNKNOWN
        if not (isinstance(callee, Function) and _is_workspace_member(callee)):
            is_library_class = isinstance(constructed, Instance) and constructed.symbol.unit.external
            if is_library_class or isinstance(callee, Function):
                return [_LEXICAL_SELF]
            keeps_self = any(self._stub_lists(module, name) for module in ("Enumerable", "Kernel", "Yielding"))
            return [_LEXICAL_SELF] if keeps_self else [_LEXICAL_SELF, UNKNOWN]
        bindings = dict(callee.bindings)
        receivers: list[Value] = []
        for symbol in callee.symbols:
            receivers += [substitute(receiver, bindings) for receiver in options(self._declared_block_self(symbol))]
        return [receiver for receiver in receivers if receiver is not NEVER] or [_LEXICAL_SELF]

    def _declared_block_self(self, method: Symbol) -> Value:
        return self.memoize(("block self", method), lambda: union(self.stored_values(method, keys.BLOCK_SELF)), NEVER)

    def _block_parameter_types(self, function: Function, arguments: Arguments) -> tuple[Value, ...]:
        """Returns the types of the values that a method yields to its block."""
        for symbol in function.symbols:
            for parameter in symbol.definition.parameters[-1:]:
                if parameter.name == keys.BLOCK:
                    block_type = self.instantiate(self.parameter_type(symbol, parameter), function, symbol, arguments)
                    return block_type.inputs if isinstance(block_type, Signature) else ()
        return ()

    def evaluate_block_parameter(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Returns the type of a block parameter. `text` is `position/count`, where `count` is the number of parameters.

        If a single array is yielded to several parameters, each parameter takes one item of the array.
        """
        position, count = map(int, text.split("/"))

        def parameter_type(callee: Value) -> Value:
            constructed = callee.of if isinstance(callee, Type) else None
            function = self.find_member(constructed, self.constructor_name) if constructed else callee
            if not isinstance(function, Function):
                return UNKNOWN
            yielded = self._block_parameter_types(function, self.arguments(unit, exprs[1]))
            if len(yielded) == 1 and count > 1:
                return union([self.unpacked_item(option, position) for option in options(yielded[0])])
            return yielded[position] if position < len(yielded) else UNKNOWN

        return self.map_options(unit, exprs[0], parameter_type)

    # Variables.

    def read_variable(self, variable: Variable) -> Value:
        """Returns the value of a method alias, a constant or an instance variable.

        An instance variable has every type that is assigned to it.
        """
        definition = variable.symbol.definition
        if definition.flags & keys.ALIASED:
            original = self.type_of(variable.symbol)
            return union([self._bind_alias(option, variable) for option in options(original)])
        if definition.kind != "field":
            return super().read_variable(variable)
        on_class = isinstance(variable.receiver, Type)
        receiver = variable.receiver.of if isinstance(variable.receiver, Type) else variable.receiver
        owner = self.upper_bound(receiver or UNKNOWN)
        declaring_part = self.parent(variable.symbol)
        if not isinstance(owner, Instance) or declaring_part is None:
            return UNKNOWN
        # Two kinds of variable are stored where they are declared, and not with the receiver's class: `@@name`, and
        # an `@name` in a module that extends the receiver's class.
        is_from_extension = on_class and isinstance(
            dict(variable.bindings).get(self.primary_part(declaring_part)), Type
        )
        if definition.name.startswith("@@") or is_from_extension:
            owner = Instance(self.primary_part(declaring_part))
            on_class = False
        key = (keys.SINGLETON if on_class else "") + definition.name
        value: Value = self.memoize(
            (owner.symbol, key, "values"), lambda: self._assigned_values(owner.symbol, key), NEVER
        )
        return substitute(value, dict(variable.bindings))

    def _bind_alias(self, original: Value, alias: Variable) -> Value:
        """Binds an aliased method to the receiver through which the alias was reached."""
        if not isinstance(original, Function) or alias.receiver is None:
            return original
        inherited = substitute(original, dict(alias.bindings))
        assert isinstance(inherited, Function)
        return bind_member(original, (*alias.bindings, *inherited.bindings), alias.receiver)

    def _assigned_values(self, class_: Symbol, key: str) -> Value:
        """Returns all the values that a class, its ancestors and its subclasses assign to an instance variable."""
        fields = list(self.fields_in_subclasses(class_, key))
        for ancestor in self.ancestors(class_):
            # The key `@name=` holds the values that are written indirectly, as through `attr_writer`.
            for name in (key, f"{key}="):
                parts = self.parts_declaring(ancestor.symbol, name) if isinstance(ancestor, Instance) else ()
                members = (self.declared_member(part, name) for part in parts)
                fields += [member.symbol for member in members if isinstance(member, Variable)]
        return self._apply_additions(
            [option for field in dict.fromkeys(fields) for option in options(self.type_of(field))]
        )

    # Containers.

    def evaluate_added_element(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns an addition (see `_ADDED`) that carries the value in `items << value`."""
        return External(_ADDED, self.evaluate_all(unit, exprs))

    def evaluate_extended_container(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """Returns the type of a container after a value has been added to it."""
        before = self.evaluate(unit, exprs[0])
        is_container = any(_is_container(self.boxed(option)) for option in options(before))
        return self._apply_additions([*options(before), self.evaluate(unit, exprs[1])]) if is_container else before

    def _apply_additions(self, values: Sequence[Value]) -> Value:
        """Returns the union of the values that are not additions.

        The elements that the additions carry are merged into the element type of each container among the values.
        """
        additions = [value for value in values if isinstance(value, External) and value.name == _ADDED]
        added: list[Value] = []
        for addition in additions:
            added += [option for argument in addition.arguments for option in options(argument)]
        results = []
        for value in values:
            container = self.boxed(value)
            if added and isinstance(container, Instance) and _is_container(container) and container.arguments:
                element = self._apply_additions([*options(container.arguments[-1]), *added])
                key_types = [UNKNOWN for _ in container.arguments[:-1]]
                results.append(limit_nesting(Instance(container.symbol, (*key_types, element))))
            elif value not in additions:
                results.append(value)
        return union(results)

    def element_type(self, iterable: Value) -> Value:
        if iterable is NULL:
            return NULL
        each_method = self.find_member(iterable, "each")
        yielded = self._block_parameter_types(each_method, Arguments()) if isinstance(each_method, Function) else ()
        return yielded[0] if len(yielded) == 1 else UNKNOWN

    def evaluate_item(self, unit: SourceUnit, exprs: Sequence[Expr], index: str) -> Value:
        """Evaluates `tuple[0]` to that item's type. Any other indexing has the result of the `[]` method."""
        container = self.evaluate(unit, exprs[0])
        if isinstance(container, Tuple) and index.isdecimal():
            return self.unpacked_item(container, int(index))
        return self.evaluate(unit, exprs[1])


def _is_workspace_member(value: Value) -> bool:
    unit = _unit_of(value)
    return isinstance(value, Type) or (unit is not None and not unit.external)


def _unit_of(value: Value) -> SourceUnit | None:
    if isinstance(value, Function):
        return value.symbols[0].unit
    return value.symbol.unit if isinstance(value, Variable) else None


def _is_container(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in _CONTAINERS


def _is_imprecise(value: Value) -> bool:
    """Returns whether a value is unknown, or is a container of unknown elements."""
    if isinstance(value, Instance) and _is_container(value):
        return not value.arguments or value.arguments[-1] == UNKNOWN
    return value == UNKNOWN
