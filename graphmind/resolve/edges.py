"""Turns one file's uses into edges, each marked with how sure it is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from graphmind.resolve.candidates import MAX_AMBIGUOUS_OVERLOADS, MAX_LINEAR_SCAN, memoize_if_many
from graphmind.resolve.evaluator import Evaluator
from graphmind.resolve.external_names import ExternalNamer, NamingScheme
from graphmind.resolve.memo import OverBudgetError, TooDeepError
from graphmind.resolve.units import SourceUnit, Symbol
from graphmind.resolve.values import (
    UNKNOWN,
    External,
    ExternalMember,
    Function,
    Instance,
    Merged,
    Module,
    Package,
    Super,
    Type,
    TypeParameter,
    Union,
    Value,
    Variable,
)
from graphmind.store.schema import EXTERNAL, POSSIBLE, RESOLVED, UNSETTLED, Guess
from graphmind.syntax.facts import CLASS_KINDS, Expr, Flag, Use, Uses, node_id

_INHERITANCE_KINDS = ("extends", "implements")


class Link(Struct, frozen=True, gc=False):
    """An edge, without the place of the use that it belongs to."""

    kind: str
    resolution: str
    target: int = 0
    receiver: int = 0
    guess: int = Guess.NONE
    external_name: str = ""


class ResolvedFile(NamedTuple):
    """The rows are plain tuples, laid out as `Edge` and `ImportRow`, which are slower to make."""

    edges: list[tuple[Any, ...]]
    imports: list[tuple[Any, ...]]
    problem: str  # What was left unsure because it passed the budget of work.


class _Targets(Struct, gc=False):
    """All that one use may mean."""

    name: str = ""  # As the use spells it.
    symbols: dict[int, Symbol] = {}
    receivers: list[Value | None] = []
    receiver: int = 0
    besides: list[Link] = []
    external: bool = False
    aliased_name: str = ""  # The external base that a variable stands for, as in `Base = models.Model`.
    unknown: bool = False
    choosing: bool = True  # Whether the arguments choose between a class's constructors.
    groups: int = 0  # Definitions that each stand under the one name, such as one for each platform, count once.


# The two commonest outcomes, which are made once.
_NOTHING_KNOWN = _Targets(unknown=True)
_OUTSIDE = _Targets(external=True)


class EdgeBuilder:
    def __init__(self, rules: Evaluator, unit: SourceUnit, file: int, naming: NamingScheme) -> None:
        self.rules, self.unit, self.file = rules, unit, file
        self._namer = ExternalNamer(rules, unit, naming)
        self._separator = naming.separator
        self._lines_over_budget: list[int] = []
        self._relations_over_budget = False

    def problem(self) -> str:
        """For `status`. An update knows it from the problems of parsing by its first two words."""
        reasons = []
        if lines := self._lines_over_budget:
            reasons.append(f"{len(lines):,} use(s), the first at line {min(lines)}, have only possible targets")
        if self._relations_over_budget:
            reasons.append("some overrides may be missing")
        return f"not resolved within the budget of work: {' and '.join(reasons)}" if reasons else ""

    def edges(self, uses: Uses) -> list[tuple[Any, ...]]:
        definitions, file = [it.definition for it in self.unit.symbols], self.file
        owners = {position: node_id(definitions, position) for position in {use.owner for use in uses.uses}}
        known: dict[tuple[str, Expr, Expr, str], list[tuple[Any, ...]]] = {}
        over_budget: set[tuple[str, Expr, Expr, str]] = set()
        edges: dict[tuple[Any, ...], None] = {}
        memo = self.rules.memo
        memo.start_budget(len(uses.uses))
        for use in uses.uses:
            key = (use.kind, use.expr, use.arguments, use.name)
            links = known.get(key)
            if links is None:
                memo.start_use()
                try:
                    links = known[key] = list(map(astuple, self._links(use)))
                except OverBudgetError:
                    links = known[key] = list(map(astuple, self._possible_links(use)))
                    over_budget.add(key)
            if over_budget and key in over_budget:
                self._lines_over_budget.append(use.line)
            line, col, name, source = use.line, use.col, use.name, owners[use.owner]
            for kind, resolution, target, receiver, guess, external_name in links:
                edges[file, line, col, kind, name, source, target, resolution, receiver, guess, external_name] = None
        # An override that is left out would hide callers, so relations are outside the file's budget.
        memo.end_budget()
        try:
            for kind, source_, target_, class_ in dict.fromkeys(self.rules.implicit_edges(self.unit)):
                ends = source_.definition, target_.definition
                if ends[0].is_node and ends[1].is_node and not target_.unit.external and ends[0].id != ends[1].id:
                    receiver = class_.definition.id if class_ else 0
                    edges[file, 0, 0, kind, ends[1].name, ends[0].id, ends[1].id, RESOLVED, receiver, 0, ""] = None
                elif ends[0].is_node and target_.unit.external and kind in _INHERITANCE_KINDS:
                    name = self._namer.name_of_value(Instance(target_))
                    edges[file, 0, 0, kind, ends[1].name, ends[0].id, 0, EXTERNAL, 0, 0, name] = None
            for class_, base in self.rules.implicit_external_bases(self.unit):
                if class_.definition.is_node:
                    name = self._namer.name_of_value(base)
                    short_name = name.rpartition(self._separator)[2]
                    edges[file, 0, 0, "implements", short_name, class_.definition.id, 0, EXTERNAL, 0, 0, name] = None
        except (TooDeepError, RecursionError):
            pass  # The relations found so far are still true.
        except OverBudgetError:
            self._relations_over_budget = True
        return list(edges)

    def imports(self, uses: Uses) -> list[tuple[Any, ...]]:
        exprs = dict.fromkeys([expr for each in uses.imports for expr in (each.source, each.bound)])
        ids = {expr: self._imported(expr) for expr in exprs}
        return [
            (self.file, it.line, it.module, it.name or "", it.alias or "", ids[it.source], ids[it.bound], it.timing)
            for it in uses.imports
        ]

    def _imported(self, expr: Expr) -> int:
        try:
            return next(iter(self._targets("imports", expr).symbols), 0)
        except OverBudgetError:
            return 0  # The import is a use as well, and is reported as one.

    def _possible_links(self, use: Use) -> list[Link]:
        """For a use past the budget: every definition of its name, and whatever the name is seen to stand for."""
        self.rules.memo.start_use()
        try:
            targets = self._targets(use.kind, use.expr, name=use.name, choosing=False)
        except OverBudgetError:
            targets = _NOTHING_KNOWN
        links = [Link(use.kind, POSSIBLE, target, targets.receiver) for target in targets.symbols]
        links += [replace(link, resolution=POSSIBLE) for link in targets.besides]
        return [*links, Link(use.kind, UNSETTLED, guess=Guess.ANY)]

    def _targets(
        self, kind: str, expr: Expr, arguments: Expr = 0, *, name: str = "", choosing: bool = True
    ) -> _Targets:
        try:
            if (value := self.rules.resolve_reference(self.unit, expr)) is UNKNOWN:
                return _NOTHING_KNOWN
            if type(value) is External or (type(value) is ExternalMember and value.receiver is None):
                return _OUTSIDE
            targets = _Targets(name=name, choosing=choosing)
            self._collect(value, kind, arguments, targets)
            if targets.groups > 1 and len(targets.symbols) > 1:
                self._drop_overrides(targets)
            for symbol in targets.symbols.values():
                for twin in self.rules.build_variants(symbol):
                    if twin.definition.id not in targets.symbols:
                        targets.besides.append(Link(kind, POSSIBLE, twin.definition.id))
            if any(targets.receivers):
                targets.receiver = self._dispatch_class(targets.receivers)
        except (TooDeepError, RecursionError):
            return _NOTHING_KNOWN
        return targets

    def _links(self, use: Use) -> list[Link]:
        try:
            kind = self.rules.edge_kind(self.unit, use)
        except (TooDeepError, RecursionError):
            kind = use.kind
        targets = self._targets(kind, use.expr, use.arguments, name=use.name)
        receiver = targets.receiver
        sure = not (targets.external or targets.unknown)
        if sure and targets.groups > 1 and len(targets.symbols) > 1:
            try:
                sure = self.rules.are_targets_certain(self.unit, use, list(targets.symbols.values()))
            except (TooDeepError, RecursionError):
                sure = False
        links = []
        for target in targets.symbols:
            links.append(Link(kind, RESOLVED if sure else POSSIBLE, target, receiver))
        if targets.unknown:
            guess = self.rules.guess_kind(self.unit.expressions[use.expr], use.name)
            if guess or (kind == "calls" and not links):
                links.append(Link(kind, UNSETTLED, guess=guess))
        elif not links and kind == "calls" and targets.external:
            links.append(Link(kind, EXTERNAL, 0, receiver, external_name=self._external_name(use)))
        elif not links and kind == "calls":
            links.append(Link(kind, UNSETTLED, 0, receiver))
        if kind in _INHERITANCE_KINDS:
            links += self._external_base_links(use, kind, targets)
            # Readers must know that the class has a base, even if nothing is known of it.
            links = links or [Link(kind, UNSETTLED)]
        if not targets.besides:
            return links
        return links + [link if sure else replace(link, resolution=POSSIBLE) for link in targets.besides]

    def _external_name(self, use: Use) -> str:
        try:
            return self._namer.name_of_use(use.expr, use.name)
        except (TooDeepError, RecursionError, OverBudgetError):
            return ""

    def _external_base_links(self, use: Use, kind: str, targets: _Targets) -> list[Link]:
        """Return the edge to a base outside the workspace. A variable that only stands for such a base has one too."""
        name = self._external_name(use) if targets.external else targets.aliased_name
        return [Link(kind, EXTERNAL, external_name=name)] if name or targets.external else []

    def _collect(self, value: Value, kind: str, arguments: Expr, targets: _Targets) -> None:
        calling, rules = kind == "calls", self.rules
        match value:
            case Function():
                symbols = value.symbols
                if calling and arguments and len(symbols) > 1:
                    symbols = tuple(rules.choose_overloads(value, rules.arguments(self.unit, arguments)))
                first, last = symbols[0].definition, symbols[-1].definition
                # Overloads that share a node make one edge, and those behind an alias cannot be found by name.
                if len(symbols) > MAX_AMBIGUOUS_OVERLOADS and first.id != last.id and first.name == targets.name:
                    raise OverBudgetError
                static = value.direct or symbols[0].definition.flags & (Flag.STATIC | Flag.PRIVATE)
                targets.receivers.append(None if static else value.receiver)
                self._add(targets, *(symbols if len(symbols) <= MAX_LINEAR_SCAN else self._distinct(symbols)))
                targets.groups += rules.overloading and len(symbols) > 1
            case Variable():
                through = rules.aliased_target(value) if calling or kind in _INHERITANCE_KINDS else None
                if through is None:
                    if kind in _INHERITANCE_KINDS and not value.symbol.definition.type:
                        targets.aliased_name = self._namer.name_of_value(rules.dereference(value))
                    targets.receivers.append(value.receiver)
                    self._add(targets, value.symbol)
                else:
                    self._collect(through, kind, arguments, targets)
                    self._beside(targets, "references", value.symbol)
            case ExternalMember():
                targets.external = True
                targets.receivers.append(value.receiver)
            case Type(of=Instance() | TypeParameter() as made):
                if calling and type(made) is TypeParameter and made.symbol.definition.kind not in CLASS_KINDS:
                    targets.unknown = True
                    return
                self._add(targets, made.symbol)
                if calling and (constructor := rules.constructor(Instance(made.symbol))):
                    chosen = list(constructor.symbols)
                    if targets.choosing:
                        chosen = rules.choose_overloads(constructor, rules.arguments(self.unit, arguments))
                    for symbol in chosen:
                        self._beside(targets, "constructs", symbol, sure=len(chosen) == 1 or not rules.overloading)
            case Type(of=Union() as either):
                for option in either.options:
                    self._collect(Type(option), kind, arguments, targets)
            case Module():
                called = rules.module_call_target(value) if calling else None
                if called is not None:
                    self._collect(called, kind, arguments, targets)
                elif calling:
                    targets.unknown = True
                else:
                    self._add(targets, value.symbol)
            case Super() if calling:
                self._collect(rules.member(value, rules.constructor_name), kind, arguments, targets)
            case Union():
                for option in value.options:
                    self._collect(option, kind, arguments, targets)
            case Merged():
                self._collect(rules.choose_declaration(value, kind), kind, arguments, targets)
            case External() | Type(of=External()):
                targets.external = True
                targets.receivers.append(None)
            case Package():
                pass
            case _:
                targets.unknown |= calling or value is UNKNOWN

    def _distinct(self, symbols: tuple[Symbol, ...]) -> Iterable[Symbol]:
        """Overloads that share an id are one target, however many they are."""

        def compute() -> Iterable[Symbol]:
            return {(symbol.definition.id, symbol.definition.is_node): symbol for symbol in symbols}.values()

        return memoize_if_many(self.rules.project, ("distinct", symbols), len(symbols), compute)

    def _add(self, targets: _Targets, *symbols: Symbol) -> None:
        targets.groups += 1
        for symbol in symbols:
            if symbol.unit.external:
                targets.external = True
            elif symbol.definition.is_node:
                targets.symbols[symbol.definition.id] = symbol

    def _beside(self, targets: _Targets, kind: str, symbol: Symbol, *, sure: bool = True) -> None:
        if not symbol.unit.external and symbol.definition.is_node:
            targets.besides.append(Link(kind, RESOLVED if sure else POSSIBLE, symbol.definition.id))

    def _drop_overrides(self, targets: _Targets) -> None:
        """A receiver that is a class or one of its subclasses is of that class, and the rest is dispatch."""
        owners = {id_: self.rules.parent(symbol) for id_, symbol in targets.symbols.items()}
        classes = [each for each in owners.values() if each and each.definition.kind in CLASS_KINDS]
        methods = all(symbol.definition.kind == "method" for symbol in targets.symbols.values())
        if methods and len(set(classes)) == len(owners) and not self.rules.overloading:
            for id_, base in zip(owners, classes, strict=True):
                if all(self.rules.as_ancestor(Instance(each), base) for each in classes):
                    targets.symbols = {id_: targets.symbols[id_]}
                    targets.receivers = [Instance(base)]
                    return

    def _dispatch_class(self, receivers: list[Value | None]) -> int:
        """The class whose subclasses could answer in the target's place."""
        if len(receivers) > 1 and None not in receivers:
            classes = [self.rules.upper_bound(each) for each in receivers if each]
            common = (it for it in classes if all(self.rules.is_subtype(other, it) for other in classes))
            base = next(common, None)
            receivers = [Instance(base.symbol)] if isinstance(base, Instance) else []
        receiver = receivers[0] if receivers else None
        if type(receiver) is Type:
            receiver = receiver.of if isinstance(receiver.of, TypeParameter) else None
        receiver = receiver and self.rules.upper_bound(receiver)
        if isinstance(receiver, Instance) and not receiver.exact and not receiver.symbol.unit.external:
            return receiver.symbol.definition.id
        return 0
