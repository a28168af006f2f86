"""Overload resolution by C++'s ranks of conversion, and the choice among a template's specialisations."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from graphmind.languages.c.resolve.shapes import SMALL, is_const, number, plain, pointee
from graphmind.languages.c.resolve.shortlists import Shortlists, exact_shape, is_c
from graphmind.languages.c.syntax import marks
from graphmind.resolve.calls import Arguments, CallSiteArguments, TypeArguments
from graphmind.resolve.candidates import (
    MAX_LINEAR_SCAN,
    Shape,
    memoize_if_many,
    sequence_shape,
    shortlist,
)
from graphmind.resolve.units import Symbol
from graphmind.resolve.values import (
    NEVER,
    NULL,
    UNKNOWN,
    External,
    Function,
    Instance,
    Signature,
    Tuple,
    TypeParameter,
    Union,
    Value,
    inner_values,
    substitute,
    type_parameters_in,
    union,
)
from graphmind.syntax.facts import Flag, Op

# From worst to best. The gaps leave room for the tests that break ties.
MISFIT, UNSURE, ELLIPSIS, CONSTRUCTED, TO_BOOL, CONVERTED, PROMOTED, EXACT = -1, 0, 10, 20, 30, 50, 60, 70

MAX_OVERLOADS = 100


class Overloads(Shortlists):
    def shape(self, symbol: Symbol) -> tuple[object, ...]:
        """What tells a function from its overloads, as written."""
        it = symbol.definition
        return it.flags & marks.CONST, len(it.type_parameters), *(each.name for each in it.parameters)

    def same_function(self, first: Symbol, second: Symbol) -> bool:
        """Whether two declarations of a name, in one scope, are of the same overload."""
        if self.shape(first) == self.shape(second) or any(is_c(it) for it in (first, second)):
            return True
        ours, theirs = first.definition, second.definition
        if (ours.flags ^ theirs.flags) & marks.CONST or len(ours.parameters) != len(theirs.parameters):
            return False
        if [it.rest for it in ours.parameters] != [it.rest for it in theirs.parameters]:
            return False
        if not (ours.flags | theirs.flags) & marks.QUALIFIED and len(ours.type_parameters) != len(
            theirs.type_parameters
        ):
            return False
        return all(
            a.name == b.name
            or (
                (a.name.count("&") == b.name.count("&") and a.name.startswith("const ") == b.name.startswith("const "))
                and _alike(self.parameter_type(first, a), self.parameter_type(second, b))
            )
            for a, b in zip(ours.parameters, theirs.parameters, strict=True)
        )

    def overloads(self, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
        """Group the declarations of each overload. The one that gives default arguments comes first."""

        def compute() -> list[list[Symbol]]:
            groups: dict[Symbol, list[Symbol]] = {}
            ordered = sorted(symbols, key=lambda it: -sum(each.optional for each in it.definition.parameters))
            for symbol in ordered:
                likely = groups if len(groups) <= MAX_LINEAR_SCAN else self.redeclarations(symbol, ordered)
                first = next((other for other in likely if other in groups and self._redeclares(other, symbol)), symbol)
                groups.setdefault(first, []).append(symbol)
            return list(groups.values())

        return self.memoize(("overloads", *symbols), compute, []) if len(symbols) > 1 else [[*symbols]]

    def _redeclares(self, first: Symbol, second: Symbol) -> bool:
        flags = first.definition.flags | second.definition.flags
        if not flags & (marks.DECLARED | marks.CONDITIONAL) and not is_c(first):
            return False
        if (first.definition.flags & second.definition.flags) & marks.CONSTRAINED and not flags & marks.CONDITIONAL:
            return False
        return self.namespace_of(first) == self.namespace_of(second) and self.same_function(first, second)

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        return [group[0] for group in self.best(function, arguments)]

    def best(self, function: Function, arguments: Arguments) -> list[list[Symbol]]:
        """The overloads that a call may pick."""
        count = None if _spreads(arguments) else arguments.count
        key = "callable", function.symbols, count, bool(arguments.types)

        def callable_so() -> list[list[Symbol]]:
            groups = self.overloads(function.symbols)
            if len(groups) > 1 and count is not None:
                groups = [it for it in groups if self.accepts(function, it[0], count)] or groups
            if len(groups) > 1 and arguments.types:
                groups = [it for it in groups if it[0].definition.type_parameters] or groups
            return groups

        groups = memoize_if_many(self.project, key, len(function.symbols), callable_so)
        if len(groups) <= 1:
            return groups
        likely = self._likely(function, arguments, key, groups) or groups
        if len(likely) > MAX_OVERLOADS:
            return groups
        ranks = {group[0]: self._ranks(function, group[0], arguments) for group in likely}
        groups = [it for it in likely if all(rank != MISFIT for rank, _ in ranks[it[0]])] or list(likely)
        kept = [b for b in groups if not any(self._beats(a[0], b[0], ranks) for a in groups if a is not b)]
        return kept or groups

    def _likely(
        self, function: Function, arguments: Arguments, key: Hashable, groups: list[list[Symbol]]
    ) -> Sequence[list[Symbol]]:
        """Those of many overloads that may win, or none if no overload takes the arguments."""
        if len(groups) <= MAX_LINEAR_SCAN:
            return groups

        def of_overload(group: list[Symbol]) -> Shape:
            shapes = []
            for position in range(arguments.count):
                parameter = self.parameter_for_argument(group[0].definition.parameters, position, "")
                if parameter is None or parameter.name == "...":
                    break
                shapes.append(self.wanted_shape(self.parameter_type(group[0], parameter)))
            return sequence_shape(shapes)

        def matching(shape_of: Callable[[Value], Shape]) -> Sequence[list[Symbol]]:
            values = map(arguments.value, range(arguments.count))
            index = key, arguments.count
            return shortlist(
                self.project,
                index,
                groups,
                of_overload,
                lambda: sequence_shape(map(shape_of, values)),
                most=MAX_OVERLOADS,
            )

        def fits_exactly(symbol: Symbol) -> bool:
            if symbol.definition.type_parameters or symbol.definition.flags & marks.CONSTRAINED:
                return False
            (receiver, _), *ranks = self._ranks(function, symbol, arguments)
            # Adding `const` to what a pointer points to costs 1.
            return receiver != MISFIT and all(rank >= EXACT - 1 for rank, _ in ranks)

        def fits(symbol: Symbol) -> bool:
            return all(rank != MISFIT for rank, _ in self._ranks(function, symbol, arguments))

        # An exact fit beats every overload that needs a conversion, or that wants a type out of sight.
        exact = matching(exact_shape)
        if len(exact) > MAX_OVERLOADS or any(fits_exactly(group[0]) for group in exact):
            return exact
        loose = matching(self.given_shape)
        return loose if len(loose) > MAX_OVERLOADS or any(fits(group[0]) for group in loose) else ()

    def _beats(self, a: Symbol, b: Symbol, ranks: dict[Symbol, list[tuple[int, Value]]]) -> bool:
        better = False
        for (ours, wanted), (theirs, other) in zip(ranks[a], ranks[b], strict=True):
            if UNSURE in (ours, theirs):
                if ours < EXACT and not (ours == theirs and wanted == other and wanted is not UNKNOWN):
                    return False
                better |= ours >= EXACT and not type_parameters_in(wanted)
            elif ours < theirs:
                return False
            else:
                better |= ours > theirs
        if a.definition.flags & marks.CONSTRAINED:
            return False
        if better or not b.definition.type_parameters:
            return better
        # Of two that fit alike, the less general wins.
        return not a.definition.type_parameters or _detail(a, ranks[a]) > _detail(b, ranks[b])

    def _ranks(self, function: Function, symbol: Symbol, arguments: Arguments) -> list[tuple[int, Value]]:
        bound = dict(function.bindings)
        bound.update(zip(self.type_parameters(symbol), arguments.types, strict=False))
        own = [each for each in self.type_parameters(symbol) if each not in bound]
        taken: dict[Value, Value] = {}
        ranks: list[tuple[int, Value]] = [
            (_receiver_rank(function.receiver, symbol), NULL if function.receiver else NEVER)
        ]
        for position in range(arguments.count):
            parameter = self.parameter_for_argument(symbol.definition.parameters, position, "")
            if parameter is None or parameter.name == "...":
                ranks.append((ELLIPSIS, NEVER))
                continue
            wanted, given = substitute(self.parameter_type(symbol, parameter), bound), arguments.value(position)
            rank = self.rank(wanted, given, own)
            if parameter.name.endswith("&") and rank != MISFIT and not (isinstance(wanted, TypeParameter) and own):
                rank = self._by_reference(rank, parameter.name, given, self._is_temporary(arguments, position))
            if isinstance(deduced := plain(wanted), TypeParameter) and deduced.symbol in own and not parameter.rest:
                # One type parameter cannot stand for two types.
                given = External("int") if number(given) == "zero" else plain(given)
                rank = MISFIT if self._agree(taken.setdefault(deduced, given), given, ()) is False else rank
            ranks.append((rank, wanted))
        return ranks

    def _by_reference(self, rank: int, written: str, given: Value, temporary: bool | None) -> int:
        if written.endswith("&&"):
            if temporary is None or rank == UNSURE:
                return MISFIT if temporary is False and rank >= EXACT else UNSURE
            return rank + 1 if (temporary and not is_const(given)) or rank <= CONSTRUCTED else MISFIT
        if written.startswith("const ") or "*" in written:
            return rank
        return MISFIT if temporary or is_const(given) or rank == CONSTRUCTED else rank and rank + 1

    def _is_temporary(self, arguments: Arguments, position: int) -> bool | None:
        if not isinstance(arguments, CallSiteArguments):
            return None
        unit = arguments.unit
        it = unit.expressions[arguments.exprs[position]]
        if it[0] != Op.SPECIAL or it[1] != "temporary":
            return (
                None if it[0] == Op.SPECIAL and it[1] in ("either", "operator") and it[3] not in ("*", "[]") else False
            )
        inner = unit.expressions[it[2][0]]
        callee = self.evaluate(unit, inner[1]) if inner[0] == Op.CALL else NULL
        if not isinstance(callee, Function):
            return None if callee is UNKNOWN or isinstance(callee, External) else True
        return not callee.symbols[0].definition.flags & marks.GIVES_REFERENCE

    def rank(self, wanted: Value, given: Value, free: Sequence[Symbol] = (), *, construct: bool = True) -> int:
        """How well a value suits a parameter. `free` holds the type parameters that the call deduces."""
        wanted, given = plain(wanted), plain(given)
        if isinstance(wanted, TypeParameter) and wanted.symbol in free:
            return EXACT
        if wanted == given and wanted is not UNKNOWN and wanted != External():
            return EXACT
        if wanted == External("va_list") and _is_known(given):
            return MISFIT
        if not (_is_known(wanted) and _is_known(given)):
            return UNSURE
        if isinstance(given, Instance) and given.symbol.definition.kind != "enum":
            return self._from_class(wanted, given, free, construct)
        if isinstance(wanted, Instance):
            constructs = construct and wanted.symbol.definition.kind != "enum"
            return self._constructed(wanted, given, free) if constructs else MISFIT
        if isinstance(wanted, Signature) or isinstance(given, Function | Signature):
            return TO_BOOL if number(wanted) == "bool" else MISFIT if number(wanted) or number(given) else UNSURE
        if (target := pointee(wanted)) is not None:
            source = pointee(given)
            if source is None:
                return CONVERTED if given is NULL or number(given) == "zero" else MISFIT
            return self._between_pointers(target, source, free)
        if isinstance(given, Instance):
            scoped = given.symbol.definition.flags & marks.EXPLICIT
            return MISFIT if scoped else PROMOTED if number(wanted) == "int" else CONVERTED
        if not number(given):
            return TO_BOOL if number(wanted) == "bool" and given is not NULL else MISFIT
        pair = (number(given), number(wanted))
        if pair == ("zero", "int"):
            return EXACT
        return PROMOTED if pair == ("float", "double") or (pair[0] in SMALL and pair[1] == "int") else CONVERTED

    def _between_pointers(self, target: Value, source: Value, free: Sequence[Symbol]) -> int:
        if is_const(source) and not is_const(target) and not isinstance(target, TypeParameter):
            return MISFIT
        cost = is_const(target) and not is_const(source)
        target, source = plain(target), plain(source)
        if (target == source and _is_known(target)) or (isinstance(target, TypeParameter) and target.symbol in free):
            return EXACT - cost
        if target == External("void"):
            return (EXACT if source == target else TO_BOOL + 2) - cost if source is not UNKNOWN else UNSURE
        if source == External("void"):
            return MISFIT if _is_known(target) else UNSURE
        rank = self.rank(target, source, free, construct=False)
        if rank in (MISFIT, UNSURE):
            return rank
        return rank - cost if rank == EXACT or isinstance(target, Instance) else MISFIT

    def _from_class(self, wanted: Value, given: Instance, free: Sequence[Symbol], construct: bool) -> int:
        ancestors = self.instance_ancestors(given)
        for distance, ancestor in enumerate(ancestors):
            if isinstance(wanted, Instance) and isinstance(ancestor, Instance) and ancestor.symbol is wanted.symbol:
                agreed = [self._agree(a, b, free) for a, b in zip(wanted.arguments, ancestor.arguments, strict=False)]
                if False not in agreed:
                    return UNSURE if None in agreed else CONVERTED - min(distance, 8) * 2 if distance else EXACT
        if not all(isinstance(each, Instance) for each in ancestors):
            return UNSURE
        if not construct:
            return MISFIT
        rank = self._constructed(wanted, given, free) if isinstance(wanted, Instance) else MISFIT
        conversions = self.find_member(given, marks.CONVERSION)
        for symbol in conversions.symbols if isinstance(conversions, Function) else ():
            if not symbol.definition.flags & marks.EXPLICIT:
                made = self.rank(wanted, self.type_of(symbol), free, construct=False)
                rank = max(rank, min(made, CONSTRUCTED + (made >= EXACT)))
        return rank

    def _agree(self, wanted: Value, given: Value, free: Sequence[Symbol]) -> bool | None:
        """Whether two template arguments are the same, or None if that is not known."""
        if (wanted == given and wanted is not UNKNOWN) or (isinstance(wanted, TypeParameter) and wanted.symbol in free):
            return True
        if isinstance(wanted, External) and isinstance(given, External):
            if wanted.name != given.name:
                return (
                    False if (_is_known(wanted) and _is_known(given)) or is_const(wanted) != is_const(given) else None
                )
        elif isinstance(wanted, Instance) and isinstance(given, Instance):
            if wanted.symbol is not given.symbol:
                return False
        else:
            return False if _is_known(wanted) and _is_known(given) else None
        agreed = [self._agree(a, b, free) for a, b in zip(wanted.arguments, given.arguments, strict=False)]
        return False if False in agreed else None if None in agreed else True

    def _constructed(self, wanted: Instance, given: Value, free: Sequence[Symbol]) -> int:
        if any(each in free for each in type_parameters_in(wanted)):
            return MISFIT
        constructor, rank = self.constructor(wanted), MISFIT
        if constructor is None:
            return UNSURE if wanted.symbol.unit.external else MISFIT
        symbols = constructor.symbols
        for symbol in shortlist(
            self.project, ("converting", symbols), symbols, self.constructor_shape, lambda: self.inherited_shape(given)
        ):
            it = symbol.definition
            if it.parameters and not it.flags & marks.EXPLICIT and self.accepts(constructor, symbol, 1):
                taken = substitute(self.parameter_type(symbol, it.parameters[0]), self.type_arguments_of(wanted))
                made = self.rank(taken, given, self.type_parameters(symbol), construct=False)
                rank = max(rank, min(made, UNSURE if it.flags & marks.CONSTRAINED else CONSTRUCTED))
        return rank

    def constructor(self, instance: Instance) -> Function | None:
        found = self.declared_member(instance.symbol, marks.CONSTRUCTOR)
        return found if isinstance(found, Function) else None

    def unify(self, wanted: Value, given: Value, inferred: TypeArguments) -> None:
        if isinstance(wanted, TypeParameter) and wanted.symbol in inferred:
            return
        given = External("int") if number(given) == "zero" else given
        super().unify(plain(wanted), given if isinstance(wanted, TypeParameter) else plain(given), inferred)

    def apply_type_arguments(self, generic: Value, arguments: tuple[Value, ...]) -> Value:
        if not isinstance(generic, Instance):
            return super().apply_type_arguments(generic, arguments) if isinstance(generic, External) else UNKNOWN
        return Instance(generic.symbol, arguments)

    def specialised(self, instance: Instance) -> Value:
        """The specialisation of a class template that its arguments pick, or those that they may."""
        class_ = instance.symbol
        if not instance.arguments or class_.unit.external or class_.definition.flags & marks.SPECIALISED:
            return instance
        if instance == self.own_instance(class_):
            return instance
        sure, unsure = list[tuple[int, Value]](), list[Value]()
        for symbol in shortlist(
            self.project,
            ("specialisations", class_),
            self._specialisations(class_),
            lambda symbol: sequence_shape(map(self.declared_shape, inner_values(self.type_of(symbol)))),
            lambda: sequence_shape(map(self.inherited_shape, instance.arguments)),
        ):
            pattern, free = self.type_of(symbol), self.type_parameters(symbol)
            pairs = list(zip(pattern.items if isinstance(pattern, Tuple) else (), instance.arguments, strict=False))
            agreed = [self._agree(a, b, free) for a, b in pairs]
            if False not in agreed:
                inferred: TypeArguments = {}
                for a, b in pairs:
                    self.unify(a, b, inferred)
                made = Instance(symbol, tuple([inferred.get(each, UNKNOWN) for each in free]))
                if None in agreed or len(pairs) < len(inner_values(pattern)):
                    unsure.append(made)
                else:
                    sure.append((_size(pattern) - len(free), made))
        return max(sure, key=lambda it: it[0])[1] if sure else union([instance, *unsure])

    def _specialisations(self, class_: Symbol) -> Sequence[Symbol]:
        def compute() -> Sequence[Symbol]:
            found = self.defined(class_.unit, class_.definition.name + marks.SPECIALISATIONS)
            return [it for it in found if self.namespace_of(it) == self.namespace_of(class_)]

        return self.memoize(("specialisations", class_), compute, ())


def _spreads(arguments: Arguments) -> bool:
    """Whether the last argument stands for any number of them."""
    if not isinstance(arguments, CallSiteArguments) or not arguments.count:
        return False
    return tuple(arguments.unit.expressions[arguments.exprs[-1]][:2]) == (Op.SPECIAL, "pack")


def _receiver_rank(receiver: Value | None, symbol: Symbol) -> int:
    flags = symbol.definition.flags
    if receiver is None or flags & Flag.STATIC:
        return EXACT
    if is_const(receiver):
        return EXACT if flags & marks.CONST else MISFIT
    return EXACT - bool(flags & marks.CONST)


def _is_known(value: Value) -> bool:
    """Whether enough is known of a type to say what converts to it. An external name may be an alias of anything."""
    if isinstance(value, External):
        return bool(number(value)) or value.name in ("*", "void", "const") or value.name.startswith("=")
    return not (value is UNKNOWN or value is NEVER or isinstance(value, TypeParameter | Union))


def _alike(first: Value, second: Value) -> bool:
    first, second = plain(first), plain(second)
    if isinstance(first, Instance) and isinstance(second, Instance):
        same = first.symbol is second.symbol
    elif isinstance(first, External) and isinstance(second, External):
        same = first.name == second.name
    else:
        return type(first) is type(second) or UNKNOWN in (first, second)
    return same and all(map(_alike, first.arguments, second.arguments))


def _size(value: Value) -> int:
    if isinstance(value, TypeParameter) or is_const(value):
        return sum(map(_size, inner_values(value)))
    return 1 + sum(map(_size, inner_values(value)))


def _detail(symbol: Symbol, ranks: list[tuple[int, Value]]) -> tuple[int, bool]:
    return sum(_size(wanted) for _, wanted in ranks), not any(each.rest for each in symbol.definition.parameters)
