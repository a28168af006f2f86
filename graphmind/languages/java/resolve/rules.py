"""Java's scopes, access rules and order of overloads."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from graphmind.languages.nominal.resolve.forms import VOID, Group, Lambda, has_flag, inside, is_interface, is_vague
from graphmind.languages.nominal.resolve.overloads import Candidate
from graphmind.languages.nominal.resolve.rules import Nominal
from graphmind.languages.nominal.syntax import keys
from graphmind.languages.nominal.syntax.keys import bare, is_method_key, is_type_key, method_key, qualified, type_key
from graphmind.resolve.calls import FITS, MISFIT, UNSURE
from graphmind.resolve.candidates import (
    Shape,
    memoize_if_many,
)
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
    Super,
    Type,
    TypeParameter,
    Value,
    Variable,
    merged,
    options,
)
from graphmind.syntax.facts import Expr, Flag

_NUMBERS = ("byte", "short", "int", "long", "float", "double")
# javac tries overloads in three rounds: as they are, with boxing, and with variable arity.
_STRICT, _BOXING, _VARIADIC = range(3)


class Inherited(Value, frozen=True):
    """`Interface.super`."""

    interface: Value


class Rules(Nominal):
    library = ("java", ".java")
    core_namespace = "java.lang"
    array_class = "ArrayOf"
    boxes = {name: name.capitalize() for name in (*_NUMBERS, "boolean")} | {"int": "Integer", "char": "Character"}
    widenings = {name: _NUMBERS[at + 1 :] for at, name in enumerate(_NUMBERS)} | {"char": _NUMBERS[2:]}
    arithmetic = _NUMBERS[2:]
    unknown_argument = FITS

    # Names.

    def package_member(self, package: Package, name: str) -> Value | None:
        if is_method_key(name):
            return ExternalMember()
        found = self.type_in(package.name, type_key(bare(name)), package.origin)
        return found or _by_convention(qualified(package.name, bare(name)), package.origin)

    def external_member(self, owner: External, name: str) -> Value | None:
        # Against convention, a package's name may have a capital.
        dotted = type(owner) is External and owner.name and not is_method_key(name)
        found = self.type_in(owner.name, type_key(bare(name)), "") if dotted else None
        return found or super().external_member(owner, name)

    def namespace_member(self, namespace: Symbol, key: str) -> Value | None:
        unit, name = namespace.unit, bare(key)
        self.consult(unit, keys.imported_key(name))
        owners = [self.evaluate(unit, each) for each in namespace.definition.members.get(keys.imported_key(name), ())]
        if is_type_key(key):
            found = next((each for owner in owners if (each := self._nested_type(owner, key))), None)
        else:
            found = self.static_members(owners, key)
        if found is None and any(isinstance(owner, External) or _is_described(owner) for owner in owners):
            found = External(name) if is_type_key(key) else ExternalMember(EXTERNAL)
        if found is not None:
            return found
        origin = unit.path.lstrip("/")
        if not is_method_key(key):
            found = self.declared_member(namespace, key)
            if found := found or self.type_in(namespace.definition.name, type_key(name), origin):
                return found
        sources = self.offering(namespace, self._wildcards(namespace), key)
        if not is_type_key(key) and (found := self.static_members(sources, key)):
            return found
        for source in () if is_method_key(key) else (*sources, Package(self.core_namespace)):
            if isinstance(source, Package | External):
                found = self.type_in(source.name, type_key(name), origin)
            else:
                found = self._nested_type(source, type_key(name))
            if found is not None and all(self._is_imported(each, namespace) for each in options(found)):
                return found
        return None

    def _wildcards(self, namespace: Symbol) -> list[Value]:
        unit, exprs = namespace.unit, namespace.definition.wildcards
        return memoize_if_many(
            self.project, ("wildcards", namespace), len(exprs), lambda: [self.evaluate(unit, expr) for expr in exprs]
        )

    def _nested_type(self, owner: Value, key: str) -> Value | None:
        return (
            self.member_type(owner.of.symbol, key)
            if isinstance(owner, Type) and isinstance(owner.of, Instance)
            else None
        )

    def _is_imported(self, type_: Value, namespace: Symbol) -> bool:
        named = type_.of if isinstance(type_, Type) else None
        return not isinstance(named, Instance) or self.is_visible(named.symbol, namespace)

    def undeclared(self, scope: Symbol, key: str, unseen: Value | None) -> Value:
        if not is_method_key(key):
            return _by_convention(bare(key), scope.unit.path.lstrip("/"))
        namespace = next(each for each in self.surroundings(scope) if each.definition.kind in ("namespace", "module"))
        sources = self.offering(namespace, self._wildcards(namespace), key)
        imported = any(isinstance(source, External) or _is_described(source) for source in sources)
        return unseen or (ExternalMember(EXTERNAL) if imported else UNKNOWN)

    def is_visible(self, member: Symbol, scope: Symbol) -> bool:
        if has_flag(member, Flag.PRIVATE):
            return member.unit is scope.unit
        if not has_flag(member, keys.PROTECTED | keys.PACKAGE_PRIVATE):
            return True
        if self.namespace_of(member) == self.namespace_of(scope):
            return True
        return has_flag(member, keys.PROTECTED) and self.is_within(scope, member)

    def class_member(self, class_: Symbol, key: str) -> Value | None:
        found = super().class_member(class_, key)
        symbols = (
            found.symbols if isinstance(found, Function) else (found.symbol,) if isinstance(found, Variable) else ()
        )
        # A nested subclass may see its base's private members, but it does not inherit them.
        hidden = symbols and all(has_flag(each, Flag.PRIVATE) and self.parent(each) is not class_ for each in symbols)
        return None if hidden else found

    def own_member(self, class_: Symbol, ancestor: Value, name: str) -> Value | None:
        found = super().own_member(class_, ancestor, name)
        if isinstance(found, Function) and isinstance(ancestor, Instance) and is_interface(ancestor):
            # The static methods of an interface are not inherited.
            kept = found.symbols if ancestor.symbol is class_ else self.methods_among(found.symbols, static=False)
            return Function(kept, found.bindings, found.receiver) if kept else None
        return found

    def find_member(self, owner: Value, name: str, receiver: Value | None = None) -> Value | None:
        if isinstance(owner, Inherited):
            return self.undispatched(owner.interface, name)
        if isinstance(owner, Merged):
            found = [each for part in owner.parts if (each := self.find_member(part, name, receiver))]
            if functions := [each for each in found if isinstance(each, Function)]:
                return self._without_overridden(merged(functions))
        return super().find_member(owner, name, receiver)

    def _without_overridden(self, found: Value) -> Value:
        if not isinstance(found, Function):
            return found
        shapes: dict[tuple[object, ...], Symbol] = {}
        for symbol in sorted(found.symbols, key=lambda each: each.unit.external):
            shapes.setdefault(self.shape(found, symbol), symbol)
        return Function(tuple(shapes.values()), found.bindings, found.receiver)

    def evaluate_imported(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        owner = self.evaluate(unit, exprs[0])
        return self.static_members([owner], text) or self.member(owner, method_key(text))

    def evaluate_this(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        named = self.instance_of_type(self.resolve_reference(unit, exprs[0]))
        return TypeParameter(named.symbol) if isinstance(named, Instance) else UNKNOWN

    def evaluate_super(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        named = self.instance_of_type(self.resolve_reference(unit, exprs[0]))
        if not isinstance(named, Instance):
            return named
        if is_interface(named):
            return Inherited(self.as_ancestor(self.evaluate(unit, exprs[1]), named.symbol) or named)
        return Super(named.symbol)

    def evaluate_label(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """The constant of a `case`. That of an enum is named without the enum."""
        subject = self.upper_bound(self.evaluate(unit, exprs[0]))
        if isinstance(subject, Instance) and subject.symbol.definition.kind == "enum":
            return self.member(Type(subject), text)
        return (
            self.resolve_reference(unit, exprs[1])
            if self.is_primitive(self.unboxed(subject)) or _is_described(Type(subject))
            else UNKNOWN
        )

    # Types.

    def as_type_argument(self, value: Value) -> Value:
        return self.boxed(value) if self.is_primitive(value) else value

    def evaluate_boxed(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        return self.as_type_argument(self.evaluate(unit, exprs[0]))

    def iterated(self, iterable: Value) -> Value:
        element = self.type_argument_as(iterable, "Iterable") or UNKNOWN
        return inside(element, keys.LOWER_BOUND) or element

    def unpacked_item(self, container: Value, position: int) -> Value:
        """A component of a record."""
        if not isinstance(container, Instance) or position >= len(container.symbol.definition.parameters):
            return UNKNOWN
        return self.dereference(self.member(container, container.symbol.definition.parameters[position].name))

    def functional_method(self, class_: Symbol) -> str:
        if class_.definition.kind != "interface":
            return ""
        root, found = self.builtin_instance("Object"), []
        holders = [each.symbol for each in self.ancestors(class_) if isinstance(each, Instance) and is_interface(each)]
        for key in dict.fromkeys([key for holder in holders for key in self.member_names(holder)]):
            if is_method_key(key) and not isinstance(self.find_member(root, key), Function):
                function = self.find_member(Instance(class_), key)
                symbols = function.symbols if isinstance(function, Function) else ()
                found += [key for each in symbols if has_flag(each, keys.ABSTRACT)]
        return found[0] if len(found) == 1 else ""

    def shape(self, function: Function, symbol: Symbol) -> tuple[object, ...]:
        return tuple([self._erasure(each) for each in self.parameter_types(function, symbol)])

    def type_shape(self, type_: Value) -> Shape:
        # An override may leave out the type arguments, or give others.
        if isinstance(type_, Instance | External) and not inside(type_, keys.ARRAY):
            type_ = replace(type_, arguments=())
        return super().type_shape(type_)

    def _erasure(self, value: Value) -> object:
        value = self.upper_bound(value)
        if isinstance(value, Merged):
            value = self.upper_bound(value.parts[0])
        if element := inside(value, keys.ARRAY):
            return (self._erasure(element),)
        if isinstance(value, External):
            return value.name.rpartition(".")[2]
        return value.symbol if isinstance(value, Instance) else value

    # Overloads.

    def _round(self, candidate: Candidate, given: list[Value]) -> int:
        if candidate.expanded:
            return _VARIADIC
        pairs = zip(candidate.types, given, strict=True)
        boxes = any(self.is_primitive(a) != self.is_primitive(b) and not is_vague(b) for a, b in pairs)
        return _BOXING if boxes else _STRICT

    def beats(self, first: Candidate, second: Candidate, given: list[Value], *, perhaps: bool = False) -> bool:
        ours, theirs = self._round(first, given), self._round(second, given)
        if ours != theirs:
            return ours < theirs
        triples = list(zip(first.types, second.types, given, strict=True))
        if first.expanded and len(given) < max(len(each.symbol.definition.parameters) for each in (first, second)):
            triples.append((self._last_type(first.symbol), self._last_type(second.symbol), UNKNOWN))
        forward = min([self._narrower(a, b, argument) for a, b, argument in triples], default=FITS)
        if perhaps or forward <= UNSURE:
            return perhaps and forward != MISFIT
        backward = min([self._narrower(b, a, argument) for a, b, argument in triples], default=FITS)
        return backward <= UNSURE or self._wins_tie(first, second)

    def _wins_tie(self, first: Candidate, second: Candidate) -> bool:
        """Between overloads that differ only in their type parameters, the one that demands more wins."""
        return self._subsumes(second.symbol, first.symbol) and not self._subsumes(first.symbol, second.symbol)

    def _subsumes(self, general: Symbol, special: Symbol) -> bool:
        ours, theirs = (self.parameter_types(Function((each,)), each) for each in (general, special))
        free = [*self.type_parameters(general), *self.type_parameters(self.parent(general) or general)]
        return all(self.argument_fit(self.erased(a, free), b) > UNSURE for a, b in zip(ours, theirs, strict=False))

    def _last_type(self, symbol: Symbol) -> Value:
        return self.erased(self.parameter_type(symbol, symbol.definition.parameters[-1]), self.type_parameters(symbol))

    def _narrower(self, ours: Value, theirs: Value, argument: Value) -> int:
        """Whether one parameter's type is at least as specific as another's."""
        if self.is_primitive(ours) != self.is_primitive(theirs):
            # Which of the two needs boxing depends on the argument.
            return UNSURE if is_vague(argument) and self.argument_fit(theirs, ours) != MISFIT else MISFIT
        verdict = self.argument_fit(theirs, ours)
        if verdict == UNSURE and not is_vague(argument):
            # Whatever else takes the argument is a supertype of the argument's own type.
            if self._erasure(ours) == self._erasure(argument):
                return FITS
            if self._erasure(theirs) == self._erasure(argument):
                return MISFIT
        if verdict > UNSURE or not isinstance(argument, Lambda | Group):
            return verdict
        first, second = self.signature_of(ours), self.signature_of(theirs)
        if first is None or second is None or self.argument_fit(ours, theirs) > UNSURE:
            return verdict
        if second.result == VOID or first.result == VOID:
            return FITS if second.result == VOID else MISFIT
        if self.is_primitive(first.result) != self.is_primitive(second.result):
            applied = argument if isinstance(argument, Lambda) else self.apply_group(argument, first.inputs)
            if applied is None or is_vague(applied.result):
                return UNSURE
            return FITS if self.is_primitive(first.result) == self.is_primitive(applied.result) else MISFIT
        return self.argument_fit(second.result, first.result)


def _by_convention(name: str, origin: str) -> Value:
    """What a name that nothing declares must be: a package if it starts in lower case."""
    return External(name) if name.rpartition(".")[2][:1].isupper() else Package(name, origin)


def _is_described(value: Value) -> bool:
    """Whether this is a class of the standard library, whose description lists only some members."""
    return isinstance(value, Type) and isinstance(value.of, Instance) and value.of.symbol.unit.external
