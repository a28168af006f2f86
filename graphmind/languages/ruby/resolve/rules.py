"""Ruby's calls, blocks, instance variables and containers."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.ruby.resolve.methods import Methods
from graphmind.languages.ruby.syntax import keys
from graphmind.resolve.calls import Arguments
from graphmind.resolve.candidates import (
    names_shape,
    shortlist,
)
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

# Stands for the `self` that a block already has.
_KEPT = Sentinel("kept")
# Names an `External` that only carries what is put into a container.
_ADDED = "<added>"
_CONTAINERS = {"Array", "Set", "Hash", "Queue"}


class Rules(Methods):
    def guess_kind(self, expression: Expression, name: str) -> int:
        sent = expression[0] == Op.SPECIAL and expression[1] in ("send", "own")
        return Guess.METHOD if sent and (name[:1].isalpha() or name[:1] == "_") else Guess.NONE

    # Calls.

    def evaluate_send(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        receiver = self.evaluate(unit, exprs[0])
        if UNKNOWN in options(receiver) and self._universal("Sealed", name):
            return ExternalMember()
        return self._nearest(unit, self._method(receiver, name))

    def _method(self, receiver: Value, name: str) -> Value:
        if any(isinstance(each, Package) for each in options(receiver)):
            return ExternalMember()
        return self.member(receiver, name)

    def evaluate_own(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """A call without a receiver may also mean a method that some file defines at its top level."""
        receiver = self.evaluate(unit, exprs[0])
        found = self._nearest(unit, self._method(receiver, name))
        if any(map(_is_ours, options(found))):
            return found
        functions = self.published_values(f"#{name}")
        for file in self.required(unit) if functions else ():
            if loaded := self._defined_by(file, name, functions):
                return merged(loaded)
        if self._universal("Kernel", name):
            return ExternalMember() if UNKNOWN in options(found) else found
        return union([found, *functions])

    def _defined_by(self, file: SourceUnit, name: str, functions: Sequence[Value]) -> list[Value]:
        likely = shortlist(
            self.project,
            ("top level", name),
            functions,
            lambda function: names_shape([_unit_of(function)]),
            lambda: names_shape([file]),
        )
        return [function for function in likely if _unit_of(function) is file]

    def _universal(self, module: str, name: str) -> bool:
        """Whether the library description lists a name in this module."""
        holder = self.builtin_instance(module)
        return isinstance(holder, Instance) and name in holder.symbol.definition.members

    def _nearest(self, unit: SourceUnit, found: Value) -> Value:
        """Where several files define one method of one class, a file that is among them means its own."""
        methods = options(found)
        if len(methods) < 2 or not all(isinstance(each, Function) for each in methods):
            return found
        holders = (self.parent(each.symbols[0]) for each in methods if isinstance(each, Function))
        if len({holder and self.whole(holder) for holder in holders}) > 1:
            return found
        own = [each for each in methods if _unit_of(each) is unit]
        return union(own or [each for each in methods if _unit_of(each) in self.required(unit)] or methods)

    def evaluate_method(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return self.map_options(unit, exprs[0], lambda it: Signature((), self.call(it, Arguments())))

    def evaluate_implied(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """A method that a framework provides, whose result is known."""
        return ExternalMember(Signature((), self.evaluate(unit, exprs[0])))

    def evaluate_class(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        def class_of(value: Value) -> Value:
            instance = self.boxed(value)
            return Type(TypeParameter(instance.symbol)) if isinstance(instance, Instance) else UNKNOWN

        return self.map_options(unit, exprs[0], class_of)

    def evaluate_result(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        """The body is better evidence than a comment, where it gives any."""
        inferred, documented = self.evaluate_all(unit, exprs)
        vague = any(UNKNOWN in (it, _last_argument(it)) for it in options(inferred))
        return documented if (vague or inferred in (NULL, NEVER)) and documented is not UNKNOWN else inferred

    def choose_overloads(self, function: Function, arguments: Arguments) -> list[Symbol]:
        """Only the library description has overloads. Other namesakes are defined under conditions."""
        if not function.symbols[0].unit.external:
            return list(function.symbols)
        return super().choose_overloads(function, arguments)[:1]

    def call_result(self, function: Function, symbol: Symbol, arguments: Arguments) -> Value:
        parameters = symbol.definition.parameters
        wants_block = parameters and parameters[-1].name == keys.BLOCK and not parameters[-1].optional
        if wants_block and symbol.unit.external and keys.BLOCK not in arguments.keywords:
            inputs = self._block_inputs(function, arguments)
            return self.builtin_instance("Enumerator", inputs[0] if len(inputs) == 1 else Tuple(inputs))
        return super().call_result(function, symbol, arguments)

    def construct(self, made: Value, arguments: Arguments) -> Value:
        if _is_container(made) and isinstance(made, Instance) and not arguments.count:
            return Instance(made.symbol, (NULL,) * len(made.symbol.definition.type_parameters))
        return super().construct(made, arguments)

    def unify(self, wanted: Value, given: Value, inferred: dict[Symbol, Value]) -> None:
        """An argument of unknown type may bring anything."""
        if isinstance(wanted, TypeParameter) and (given is UNKNOWN or given is NULL):
            inferred[wanted.symbol] = union((inferred.get(wanted.symbol, NEVER), given))
        else:
            super().unify(wanted, given, inferred)

    def aliased_target(self, variable: Variable) -> Value | None:
        value = self.dereference(variable)
        return value if all(isinstance(each, Function) for each in options(value)) else None

    # Blocks.

    def evaluate_kept(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return _KEPT

    def evaluate_block_self(self, unit: SourceUnit, exprs: Sequence[Expr], name: str) -> Value:
        """A method may run its block on another object, unless it is seen, or known by its name, not to."""
        found = [each for callee in options(self.evaluate(unit, exprs[1])) for each in self._selves(callee, name)]
        return union([self.evaluate(unit, exprs[0]) if each is _KEPT else each for each in found])

    def _selves(self, callee: Value, name: str) -> Sequence[Value]:
        made = self.upper_bound(callee.of) if isinstance(callee, Type) else None
        if isinstance(made, Instance) and not made.symbol.unit.external:
            callee = self.constructor(made) or UNKNOWN
        if not (isinstance(callee, Function) and _is_ours(callee)):
            library = isinstance(callee, Function) or (isinstance(made, Instance) and made.symbol.unit.external)
            known = library or any(self._universal(each, name) for each in ("Enumerable", "Kernel", "Yielding"))
            return [_KEPT] if known else [_KEPT, UNKNOWN]
        function = callee
        found = [
            substitute(each, dict(function.bindings))
            for symbol in function.symbols
            for each in options(self._runs_on(symbol))
        ]
        return [each for each in found if each is not NEVER] or [_KEPT]

    def _runs_on(self, method: Symbol) -> Value:
        return self.memoize(("selves", method), lambda: union(self.listed(method, keys.BLOCK_SELF)), NEVER)

    def _block_inputs(self, function: Function, earlier: Arguments) -> tuple[Value, ...]:
        for symbol in function.symbols:
            for parameter in symbol.definition.parameters[-1:]:
                if parameter.name == keys.BLOCK:
                    wanted = self.instantiate(self.parameter_type(symbol, parameter), function, symbol, earlier)
                    return wanted.inputs if isinstance(wanted, Signature) else ()
        return ()

    def evaluate_yielded(self, unit: SourceUnit, exprs: Sequence[Expr], text: str) -> Value:
        """A block's parameter. Several of them take a lone array apart."""
        position, count = map(int, text.split("/"))

        def given(callee: Value) -> Value:
            made = callee.of if isinstance(callee, Type) else None
            function = self.find_member(made, self.constructor_name) if made else callee
            inputs = (
                self._block_inputs(function, self.arguments(unit, exprs[1])) if isinstance(function, Function) else ()
            )
            if len(inputs) == 1 and count > 1:
                return union([self.unpacked_item(each, position) for each in options(inputs[0])])
            return inputs[position] if position < len(inputs) else UNKNOWN

        return self.map_options(unit, exprs[0], given)

    # Variables.

    def read_variable(self, variable: Variable) -> Value:
        definition = variable.symbol.definition
        if definition.flags & keys.ALIASED:
            original = self.type_of(variable.symbol)
            return union([self._rebound(each, variable) for each in options(original)])
        if definition.kind != "field":
            return super().read_variable(variable)
        on_class = isinstance(variable.receiver, Type)
        owner = self.upper_bound(
            variable.receiver.of if isinstance(variable.receiver, Type) else variable.receiver or UNKNOWN
        )
        holder = self.parent(variable.symbol)
        if not isinstance(owner, Instance) or holder is None:
            return UNKNOWN
        if definition.name.startswith("@@") or (
            on_class and isinstance(dict(variable.bindings).get(self.whole(holder)), Type)
        ):
            owner, on_class = Instance(self.whole(holder)), False
        key = (keys.SINGLETON if on_class else "") + definition.name
        value: Value = self.memoize((owner.symbol, key, "values"), lambda: self._given(owner.symbol, key), NEVER)
        return substitute(value, dict(variable.bindings))

    def _rebound(self, original: Value, alias: Variable) -> Value:
        if not isinstance(original, Function) or alias.receiver is None:
            return original
        inherited = substitute(original, dict(alias.bindings))
        assert isinstance(inherited, Function)
        return bind_member(original, (*alias.bindings, *inherited.bindings), alias.receiver)

    def _given(self, class_: Symbol, key: str) -> Value:
        """All that a class, its ancestors and its descendants assign to an instance variable."""
        fields = list(self.fields_in_subclasses(class_, key))
        for ancestor in self.ancestors(class_):
            for name in (key, f"{key}="):
                parts = self.parts_declaring(ancestor.symbol, name) if isinstance(ancestor, Instance) else ()
                found = (self.declared_member(part, name) for part in parts)
                fields += [each.symbol for each in found if isinstance(each, Variable)]
        return self._grown([each for field in dict.fromkeys(fields) for each in options(self.type_of(field))])

    # Containers.

    def evaluate_added(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        return External(_ADDED, self.evaluate_all(unit, exprs))

    def evaluate_grown(self, unit: SourceUnit, exprs: Sequence[Expr], _: str) -> Value:
        before = self.evaluate(unit, exprs[0])
        grows = any(_is_container(self.boxed(each)) for each in options(before))
        return self._grown([*options(before), self.evaluate(unit, exprs[1])]) if grows else before

    def _grown(self, values: Sequence[Value]) -> Value:
        """The values, with all that is added put into each of them that is a container."""
        additions = [each for each in values if isinstance(each, External) and each.name == _ADDED]
        added = [it for each in additions for argument in each.arguments for it in options(argument)]
        grown = []
        for value in values:
            container = self.boxed(value)
            if added and isinstance(container, Instance) and _is_container(container) and container.arguments:
                held = self._grown([*options(container.arguments[-1]), *added])
                names = (UNKNOWN,) * (len(container.arguments) - 1)
                grown.append(limit_nesting(Instance(container.symbol, (*names, held))))
            elif value not in additions:
                grown.append(value)
        return union(grown)

    def element_type(self, iterable: Value) -> Value:
        if iterable is NULL:
            return NULL
        each = self.find_member(iterable, "each")
        inputs = self._block_inputs(each, Arguments()) if isinstance(each, Function) else ()
        return inputs[0] if len(inputs) == 1 else UNKNOWN

    def evaluate_item(self, unit: SourceUnit, exprs: Sequence[Expr], digits: str) -> Value:
        container = self.evaluate(unit, exprs[0])
        return (
            self.unpacked_item(container, int(digits))
            if isinstance(container, Tuple) and digits.isdecimal()
            else self.evaluate(unit, exprs[1])
        )


def _is_ours(value: Value) -> bool:
    unit = _unit_of(value)
    return isinstance(value, Type) or (unit is not None and not unit.external)


def _unit_of(value: Value) -> SourceUnit | None:
    return (
        value.symbols[0].unit
        if isinstance(value, Function)
        else value.symbol.unit
        if isinstance(value, Variable)
        else None
    )


def _is_container(value: Value) -> bool:
    return isinstance(value, Instance) and value.symbol.unit.external and value.symbol.definition.name in _CONTAINERS


def _last_argument(value: Value) -> Value | None:
    return (
        (value.arguments[-1] if value.arguments else UNKNOWN)
        if isinstance(value, Instance) and _is_container(value)
        else None
    )
