"""Applies Java's rules for scopes, imports, access control and choosing the most specific overload.

The walker records `special("name", ...)` for an expression that needs a rule of its own, and the method `evaluate_name`
evaluates it. A stub is a bundled file that declares part of the standard library, without bodies. A key is a name with
its kind marked, such as `spin()` for a method.

A fit says how well a value converts to a type. It is `MISMATCH`, `UNSURE`, `FITS` or `EXACT`, in ascending order.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.overloads import Candidate
from graphmind.languages.nominal.resolve.rules import NominalRules
from graphmind.languages.nominal.resolve.values import (
    VOID,
    Lambda,
    MethodGroup,
    has_flag,
    is_interface,
    is_unknown_type,
    member_symbols,
    unwrap,
)
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import (
    is_method_key,
    is_type_key,
    method_key,
    name_in_key,
    qualified,
    type_key,
)
from graphmind.resolve.calls import FITS, MISMATCH, UNSURE
from graphmind.resolve.candidates import Shape, memoize_if_many_candidates
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    EXTERNAL,
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Package,
    Signature,
    Super,
    Type,
    TypeParameter,
    Value,
    merged,
    options,
)
from graphmind.syntax.facts import Expr, Flag

_NUMERIC_TYPES = ("byte", "short", "int", "long", "float", "double")
# Overload resolution has three phases: strict invocation, loose invocation with boxing, and variable arity.
_STRICT, _LOOSE, _VARIABLE_ARITY = range(3)


class InterfaceSuper(Value, frozen=True):
    """This is the value of `Interface.super`, through which a default method is called."""

    interface: Value


class Rules(NominalRules):
    library = ("java", ".java")
    core_namespace = "java.lang"
    array_class = "ArrayOf"
    boxes = {name: name.capitalize() for name in (*_NUMERIC_TYPES, "boolean")} | {"int": "Integer", "char": "Character"}
    widenings = {name: _NUMERIC_TYPES[rank + 1 :] for rank, name in enumerate(_NUMERIC_TYPES)} | {
        "char": _NUMERIC_TYPES[2:]
    }
    promotion_types = _NUMERIC_TYPES[2:]
    unknown_type_argument_fit = FITS

    # Names.

    def package_member(self, package: Package, name: str) -> Value | None:
        if is_method_key(name):
            return ExternalMember()
        type_ = self.find_type(package.name, type_key(name_in_key(name)), package.origin)
        return type_ or _guess_by_capitalization(qualified(package.name, name_in_key(name)), package.origin)

    def external_member(self, owner: External, name: str) -> Value | None:
        # The owner was taken for a class because its name starts with a capital, but it may really be a package.
        may_be_package = type(owner) is External and owner.name and not is_method_key(name)
        type_ = self.find_type(owner.name, type_key(name_in_key(name)), "") if may_be_package else None
        return type_ or super().external_member(owner, name)

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        """Looks up a name in imports such as `a.B`, then in the package, then in on-demand imports such as `a.*`."""
        if (imported := self._single_static_import(namespace, key)) is not None:
            return imported
        origin = namespace.unit.path.lstrip("/")
        as_type = type_key(name_in_key(key))
        if not is_method_key(key):
            member = self.declared_member(namespace, key) or self.find_type(namespace.definition.name, as_type, origin)
            if member:
                return member
        sources = self.shortlist_imports(namespace, self._on_demand_imports(namespace), key)
        if not is_type_key(key) and (member := self.static_members(sources, key)):
            return member
        if is_method_key(key):
            return None
        for source in (*sources, Package(self.core_namespace)):
            if isinstance(source, Package | External):
                member = self.find_type(source.name, as_type, origin)
            else:
                member = self._nested_type(source, as_type)
            if member is not None and all(self._is_importable(option, namespace) for option in options(member)):
                return member
        return None

    def _single_static_import(self, namespace: Symbol, key: str) -> Value | None:
        unit = namespace.unit
        name = name_in_key(key)
        self.consult(unit, keys.static_import_key(name))
        owners = [
            self.evaluate(unit, expr) for expr in namespace.definition.members.get(keys.static_import_key(name), ())
        ]
        if is_type_key(key):
            member = next(filter(None, (self._nested_type(owner, key) for owner in owners)), None)
        else:
            member = self.static_members(owners, key)
        if member is None and any(isinstance(owner, External) or _is_stub_class(owner) for owner in owners):
            return External(name) if is_type_key(key) else ExternalMember(EXTERNAL)
        return member

    def _on_demand_imports(self, namespace: Symbol) -> list[Value]:
        unit = namespace.unit
        exprs = namespace.definition.wildcards
        return memoize_if_many_candidates(
            self.project, ("wildcards", namespace), len(exprs), lambda: [self.evaluate(unit, expr) for expr in exprs]
        )

    def _nested_type(self, owner: Value, key: str) -> Value | None:
        if isinstance(owner, Type) and isinstance(owner.of, Instance):
            return self.member_type(owner.of.symbol, key)
        return None

    def _is_importable(self, type_: Value, namespace: Symbol) -> bool:
        instance = type_.of if isinstance(type_, Type) else None
        return not isinstance(instance, Instance) or self.is_accessible(instance.symbol, namespace)

    def undeclared_name(self, scope: Symbol, key: str, unseen_member: Value | None) -> Value:
        """Returns the value of a name that has no known declaration.

        `unseen_member` is the member that an external or unknown base class may supply.
        """
        if not is_method_key(key):
            return _guess_by_capitalization(name_in_key(key), scope.unit.path.lstrip("/"))
        scopes = self.enclosing_scopes(scope)
        namespace = next(outer for outer in scopes if outer.definition.kind in ("namespace", "module"))
        sources = self.shortlist_imports(namespace, self._on_demand_imports(namespace), key)
        may_be_imported = any(isinstance(source, External) or _is_stub_class(source) for source in sources)
        return unseen_member or (ExternalMember(EXTERNAL) if may_be_imported else UNKNOWN)

    def is_accessible(self, member: Symbol, scope: Symbol) -> bool:
        if has_flag(member, Flag.PRIVATE):
            return member.unit is scope.unit
        if not has_flag(member, keys.PROTECTED | keys.PACKAGE_PRIVATE):
            return True
        if self.namespace_of(member) == self.namespace_of(scope):
            return True
        return has_flag(member, keys.PROTECTED) and self.is_in_subclass(scope, member)

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        member = super().class_member(class_, key)
        symbols = member_symbols(member)
        # A subclass that is nested in its base class can access the base's private members, but does not inherit them.
        is_private_to_base = symbols and all(
            has_flag(symbol, Flag.PRIVATE) and self.parent(symbol) is not class_ for symbol in symbols
        )
        return None if is_private_to_base else member

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        member = super().own_member(class_, ancestor, name)
        if isinstance(member, Function) and isinstance(ancestor, Instance) and is_interface(ancestor):
            # The static methods of an interface are not inherited.
            methods = member.symbols if ancestor.symbol is class_ else self.filter_methods(member.symbols, static=False)
            return Function(methods, member.bindings, member.receiver) if methods else None
        return member

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        if isinstance(owner, InterfaceSuper):
            return self.non_virtual_member(owner.interface, name)
        if isinstance(owner, Merged):
            members = [self.find_member(part, name, receiver) for part in owner.parts]
            if functions := [member for member in members if isinstance(member, Function)]:
                return self._without_overridden(merged(functions))
        return super().find_member(owner, name, receiver)

    def _without_overridden(self, member: Value) -> Value:
        if not isinstance(member, Function):
            return member
        by_signature: dict[tuple[object, ...], Symbol] = {}
        for symbol in sorted(member.symbols, key=lambda method: method.unit.external):
            by_signature.setdefault(self.override_signature(member, symbol), symbol)
        return Function(tuple(by_signature.values()), member.bindings, member.receiver)

    def evaluate_static_import(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves the name in a single static import, which may be a field, a type or a method."""
        owner = self.evaluate(unit, exprs[0])
        return self.static_members([owner], text) or self.member(owner, method_key(text))

    def evaluate_this(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a qualified `this`, as in `Outer.this`."""
        qualifier = self.instance_of_type(self.resolve_reference(unit, exprs[0]))
        return TypeParameter(qualifier.symbol) if isinstance(qualifier, Instance) else UNKNOWN

    def evaluate_super(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Evaluates a qualified `super`, as in `Outer.super` or `Interface.super`."""
        qualifier = self.instance_of_type(self.resolve_reference(unit, exprs[0]))
        if not isinstance(qualifier, Instance):
            return qualifier
        if is_interface(qualifier):
            return InterfaceSuper(self.as_ancestor(self.evaluate(unit, exprs[1]), qualifier.symbol) or qualifier)
        return Super(qualifier.symbol)

    def evaluate_case_label(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """Resolves the constant in a `case` label. An enum constant is written there without its enum's name."""
        subject = self.upper_bound(self.evaluate(unit, exprs[0]))
        if isinstance(subject, Instance) and subject.symbol.definition.kind == "enum":
            return self.member(Type(subject), text)
        if self.is_primitive(self.unboxed(subject)) or _is_stub_class(Type(subject)):
            return self.resolve_reference(unit, exprs[1])
        return UNKNOWN

    # Types.

    def as_type_argument(self, value: Value) -> Value:
        return self.boxed(value) if self.is_primitive(value) else value

    def evaluate_boxed(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.as_type_argument(self.evaluate(unit, exprs[0]))

    def iteration_type(self, iterable: Value) -> Value:
        element = self.type_argument_as(iterable, "Iterable") or UNKNOWN
        return unwrap(element, keys.LOWER_BOUND) or element

    def unpacked_item(self, container: Value, position: int) -> Value:
        """Returns the type of a record's component, for a record pattern."""
        if not isinstance(container, Instance) or position >= len(container.symbol.definition.parameters):
            return UNKNOWN
        return self.dereference(self.member(container, container.symbol.definition.parameters[position].name))

    def functional_method(self, class_: Symbol) -> str:
        """Returns the key of an interface's only abstract method, or "". The methods of `Object` do not count."""
        if class_.definition.kind != "interface":
            return ""
        object_class = self.builtin_instance("Object")
        abstract_keys = []
        interfaces = [
            base.symbol for base in self.ancestors(class_) if isinstance(base, Instance) and is_interface(base)
        ]
        for key in dict.fromkeys([key for interface in interfaces for key in self.member_names(interface)]):
            if is_method_key(key) and not isinstance(self.find_member(object_class, key), Function):
                function = self.find_member(Instance(class_), key)
                symbols = function.symbols if isinstance(function, Function) else ()
                abstract_keys += [key for symbol in symbols if has_flag(symbol, keys.ABSTRACT)]
        return abstract_keys[0] if len(abstract_keys) == 1 else ""

    def override_signature(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        return tuple([self._erasure(type_) for type_ in self.parameter_types(function, symbol)])

    def type_shape(self, type_: Value) -> Shape:
        # A shape is a rough summary of a type, used here to rule out overrides cheaply. An override may omit or change
        # the type arguments, so the shape leaves them out.
        if isinstance(type_, Instance | External) and not unwrap(type_, keys.ARRAY):
            type_ = replace(type_, arguments=())
        return super().type_shape(type_)

    def _erasure(self, value: Value) -> object:
        """Returns a key for a type without its type arguments, so that `List<A>` and `List<B>` compare equal."""
        value = self.upper_bound(value)
        if isinstance(value, Merged):
            value = self.upper_bound(value.parts[0])
        if element := unwrap(value, keys.ARRAY):
            return (self._erasure(element),)
        if isinstance(value, External):
            return value.name.rpartition(".")[2]
        return value.symbol if isinstance(value, Instance) else value

    # Overloads.

    def _phase(self, candidate: Candidate, argument_types: list[Value]) -> int:
        """Returns the first phase of overload resolution in which a candidate applies."""
        if candidate.expanded:
            return _VARIABLE_ARITY
        for expected, argument in zip(candidate.types, argument_types, strict=True):
            if self.is_primitive(expected) != self.is_primitive(argument) and not is_unknown_type(argument):
                return _LOOSE
        return _STRICT

    def is_better(
        self, first: Candidate, second: Candidate, argument_types: list[Value], *, possibly: bool = False
    ) -> bool:
        """Returns whether the first candidate wins: it applies in an earlier phase, or else is more specific.

        With `possibly`, the result is true unless the first candidate certainly cannot win.
        """
        first_phase, second_phase = self._phase(first, argument_types), self._phase(second, argument_types)
        if first_phase != second_phase:
            return first_phase < second_phase
        comparisons = list(zip(first.types, second.types, argument_types, strict=True))
        max_parameter_count = max(len(first.symbol.definition.parameters), len(second.symbol.definition.parameters))
        if first.expanded and len(argument_types) < max_parameter_count:
            # The call passes nothing to the variadic parameters, but their element types are still compared.
            comparisons.append(
                (self._variadic_element_type(first.symbol), self._variadic_element_type(second.symbol), UNKNOWN)
            )
        first_specificity = min(
            [self._specificity(first_type, second_type, argument) for first_type, second_type, argument in comparisons],
            default=FITS,
        )
        if possibly or first_specificity <= UNSURE:
            return possibly and first_specificity != MISMATCH
        second_specificity = min(
            [self._specificity(second_type, first_type, argument) for first_type, second_type, argument in comparisons],
            default=FITS,
        )
        return second_specificity <= UNSURE or self._has_stricter_bounds(first, second)

    def _has_stricter_bounds(self, first: Candidate, second: Candidate) -> bool:
        """Returns whether the first overload has stricter bounds on its type parameters than the second."""
        return self._subsumes(second.symbol, first.symbol) and not self._subsumes(first.symbol, second.symbol)

    def _subsumes(self, general: Symbol, specific: Symbol) -> bool:
        """Returns whether the `general` overload accepts every argument list that the `specific` overload accepts."""
        general_types, specific_types = (
            self.parameter_types(Function((method,)), method) for method in (general, specific)
        )
        type_parameters_to_erase = [
            *self.type_parameters(general),
            *self.type_parameters(self.parent(general) or general),
        ]
        pairs = zip(general_types, specific_types, strict=False)
        return all(
            self.argument_fit(self.erased(expected, type_parameters_to_erase), actual) > UNSURE
            for expected, actual in pairs
        )

    def _variadic_element_type(self, symbol: Symbol) -> Value:
        return self.erased(self.parameter_type(symbol, symbol.definition.parameters[-1]), self.type_parameters(symbol))

    def _specificity(self, first: Value, second: Value, argument: Value) -> int:
        """Returns, as a fit, whether the first parameter type is at least as specific as the second."""
        if self.is_primitive(first) != self.is_primitive(second):
            # The argument's type decides which of the two parameters needs boxing or unboxing.
            return UNSURE if is_unknown_type(argument) and self.argument_fit(second, first) != MISMATCH else MISMATCH
        fit = self.argument_fit(second, first)
        if fit == UNSURE and not is_unknown_type(argument):
            # Both overloads accept the argument. So if one parameter has exactly the argument's type, the other
            # parameter's type must be a supertype, and is the less specific of the two.
            if self._erasure(first) == self._erasure(argument):
                return FITS
            if self._erasure(second) == self._erasure(argument):
                return MISMATCH
        if fit > UNSURE or not isinstance(argument, Lambda | MethodGroup):
            return fit
        first_signature, second_signature = self.signature_of(first), self.signature_of(second)
        if first_signature is None or second_signature is None or self.argument_fit(first, second) > UNSURE:
            return fit
        return self._result_specificity(first_signature, second_signature, argument)

    def _result_specificity(self, first: Signature, second: Signature, argument: Lambda | MethodGroup) -> int:
        """Returns, as a fit, whether the first signature's result is at least as specific as the second's."""
        if second.result == VOID or first.result == VOID:
            return FITS if second.result == VOID else MISMATCH
        if self.is_primitive(first.result) != self.is_primitive(second.result):
            as_lambda = (
                argument if isinstance(argument, Lambda) else self.method_group_as_lambda(argument, first.inputs)
            )
            if as_lambda is None or is_unknown_type(as_lambda.result):
                return UNSURE
            return FITS if self.is_primitive(first.result) == self.is_primitive(as_lambda.result) else MISMATCH
        return self.argument_fit(second.result, first.result)


def _guess_by_capitalization(name: str, origin: str) -> Value:
    """Treats an undeclared name as an external class if it starts with a capital, and otherwise as a package."""
    return External(name) if name.rpartition(".")[2][:1].isupper() else Package(name, origin)


def _is_stub_class(value: Value) -> bool:
    """Returns whether a value is a standard-library class, whose stub lists only some of its members."""
    return isinstance(value, Type) and isinstance(value.of, Instance) and value.of.symbol.unit.external
