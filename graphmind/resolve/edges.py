"""Turns the uses of names in one file into edges, each marked as resolved, possible, external or unsettled.

An unsettled edge has no target, because the resolver could not find one. Its `Guess` says which definitions with the
same name the use may mean. The work budget (see memo.py) limits how many steps a file may take.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from graphmind.resolve.candidates import MAX_AMBIGUOUS_OVERLOADS, MAX_LINEAR_SCAN, memoize_if_many_candidates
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


class _PartialEdge(Struct, frozen=True, gc=False):
    """Holds the fields of an edge that do not depend on where its use is, so that equal uses can share them."""

    kind: str
    resolution: str
    target: int = 0
    receiver: int = 0
    guess: int = Guess.NONE
    external_name: str = ""


class ResolvedFile(NamedTuple):
    """Holds the rows of one file. They are laid out as `Edge` and `ImportRow`, but plain tuples are faster to make."""

    edges: list[tuple[Any, ...]]
    imports: list[tuple[Any, ...]]
    problem: str  # This says what was left unresolved because it exceeded the work budget.


class _Targets(Struct, gc=False):
    """Collects everything that one use may refer to."""

    name: str = ""  # This is the name as the use spells it.
    symbols: dict[int, Symbol] = {}
    receivers: list[Value | None] = []
    receiver: int = 0  # This is the id of the class whose subclasses may override the target, or 0.
    extra_edges: list[_PartialEdge] = []
    external: bool = False
    aliased_name: str = ""  # A base that is a variable may stand for this external class, as in `Base = models.Model`.
    unknown: bool = False
    chooses_constructor: bool = True  # If true, the arguments choose between a class's constructors.
    # This counts the use's possible meanings. A function that is defined once for each platform counts as one meaning.
    alternatives: int = 0


# These two outcomes are the commonest, so they are made once.
_UNKNOWN_TARGETS = _Targets(unknown=True)
_EXTERNAL_TARGETS = _Targets(external=True)


class EdgeBuilder:
    def __init__(self, rules: Evaluator, unit: SourceUnit, file: int, naming: NamingScheme) -> None:
        self.rules, self.unit, self.file = rules, unit, file
        self._namer = ExternalNamer(rules, unit, naming)
        self._separator = naming.separator
        self._lines_over_budget: list[int] = []
        self._overrides_over_budget = False

    def problem(self) -> str:
        """Describe what exceeded the work budget, for `status`. index/update.py looks for the prefix `not resolved`."""
        reasons = []
        if lines := self._lines_over_budget:
            reasons.append(f"{len(lines):,} use(s), the first at line {min(lines)}, have only possible targets")
        if self._overrides_over_budget:
            reasons.append("some overrides may be missing")
        return f"not resolved within the budget of work: {' and '.join(reasons)}" if reasons else ""

    def edges(self, uses: Uses) -> list[tuple[Any, ...]]:
        definitions, file = [symbol.definition for symbol in self.unit.symbols], self.file
        owners = {position: node_id(definitions, position) for position in {use.owner for use in uses.uses}}
        cache: dict[tuple[str, Expr, Expr, str], list[tuple[Any, ...]]] = {}
        over_budget: set[tuple[str, Expr, Expr, str]] = set()
        edges: dict[tuple[Any, ...], None] = {}
        memo = self.rules.memo
        memo.start_budget(len(uses.uses))
        for use in uses.uses:
            key = (use.kind, use.expr, use.arguments, use.name)
            partial_edges = cache.get(key)
            if partial_edges is None:
                memo.start_use()
                try:
                    partial_edges = cache[key] = list(map(astuple, self._edges_of(use)))
                except OverBudgetError:
                    partial_edges = cache[key] = list(map(astuple, self._possible_edges(use)))
                    over_budget.add(key)
            if over_budget and key in over_budget:
                self._lines_over_budget.append(use.line)
            line, col, name, source = use.line, use.col, use.name, owners[use.owner]
            for kind, resolution, target, receiver, guess, external_name in partial_edges:
                edges[file, line, col, kind, name, source, target, resolution, receiver, guess, external_name] = None
        # The file's budget does not limit implicit edges such as overrides, because a missing override hides callers.
        memo.end_budget()
        try:
            for edge in self._implicit_edges():
                edges[edge] = None
        except (TooDeepError, RecursionError):
            pass  # The edges found so far are still true.
        except OverBudgetError:
            self._overrides_over_budget = True
        return list(edges)

    def _implicit_edges(self) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of the edges that no name in the file spells out. Their line and column are 0."""
        for kind, source, target, class_ in dict.fromkeys(self.rules.implicit_edges(self.unit)):
            if not source.definition.is_node:
                continue
            if target.unit.external:
                if kind in _INHERITANCE_KINDS:
                    yield self._external_base_row(kind, source, Instance(target))
            elif target.definition.is_node and source.definition.id != target.definition.id:
                name, source_id, target_id = target.definition.name, source.definition.id, target.definition.id
                receiver = class_.definition.id if class_ else 0
                yield self.file, 0, 0, kind, name, source_id, target_id, RESOLVED, receiver, Guess.NONE, ""
        for class_, base in self.rules.implicit_external_bases(self.unit):
            if class_.definition.is_node:
                yield self._external_base_row("implements", class_, base)

    def _external_base_row(self, kind: str, class_: Symbol, base: Value) -> tuple[Any, ...]:
        qualified_name = self._namer.name_of_value(base)
        name = qualified_name.rpartition(self._separator)[2]
        return self.file, 0, 0, kind, name, class_.definition.id, 0, EXTERNAL, 0, Guess.NONE, qualified_name

    def imports(self, uses: Uses) -> list[tuple[Any, ...]]:
        exprs = dict.fromkeys([expr for import_ in uses.imports for expr in (import_.source, import_.bound)])
        ids = {expr: self._imported_node(expr) for expr in exprs}
        return [
            (
                self.file,
                import_.line,
                import_.module,
                import_.name or "",
                import_.alias or "",
                ids[import_.source],
                ids[import_.bound],
                import_.timing,
            )
            for import_ in uses.imports
        ]

    def _imported_node(self, expr: Expr) -> int:
        try:
            return next(iter(self._targets("imports", expr).symbols), 0)
        except OverBudgetError:
            return 0  # The import is also recorded as a use, and `edges` reports the problem for that use.

    def _possible_edges(self, use: Use) -> list[_PartialEdge]:
        """Return the edges of a use that exceeded the budget: a guess by name, and any target that is cheap to find."""
        self.rules.memo.start_use()
        try:
            targets = self._targets(use.kind, use.expr, name=use.name, chooses_constructor=False)
        except OverBudgetError:
            targets = _UNKNOWN_TARGETS
        edges = [_PartialEdge(use.kind, POSSIBLE, target, targets.receiver) for target in targets.symbols]
        edges += [replace(edge, resolution=POSSIBLE) for edge in targets.extra_edges]
        return [*edges, _PartialEdge(use.kind, UNSETTLED, guess=Guess.ANY)]

    def _targets(
        self, kind: str, expr: Expr, arguments: Expr = 0, *, name: str = "", chooses_constructor: bool = True
    ) -> _Targets:
        try:
            if (value := self.rules.resolve_reference(self.unit, expr)) is UNKNOWN:
                return _UNKNOWN_TARGETS
            if type(value) is External or (type(value) is ExternalMember and value.receiver is None):
                return _EXTERNAL_TARGETS
            targets = _Targets(name=name, chooses_constructor=chooses_constructor)
            self._collect_targets(value, kind, arguments, targets)
            if targets.alternatives > 1 and len(targets.symbols) > 1:
                self._drop_overrides(targets)
            for symbol in targets.symbols.values():
                for variant in self.rules.build_variants(symbol):
                    if variant.definition.id not in targets.symbols:
                        targets.extra_edges.append(_PartialEdge(kind, POSSIBLE, variant.definition.id))
            if any(targets.receivers):
                targets.receiver = self._dispatch_class(targets.receivers)
        except (TooDeepError, RecursionError):
            return _UNKNOWN_TARGETS
        return targets

    def _edges_of(self, use: Use) -> list[_PartialEdge]:
        try:
            kind = self.rules.edge_kind(self.unit, use)
        except (TooDeepError, RecursionError):
            kind = use.kind
        targets = self._targets(kind, use.expr, use.arguments, name=use.name)
        receiver = targets.receiver
        is_certain = not (targets.external or targets.unknown)
        if is_certain and targets.alternatives > 1 and len(targets.symbols) > 1:
            try:
                is_certain = self.rules.are_targets_certain(self.unit, use, list(targets.symbols.values()))
            except (TooDeepError, RecursionError):
                is_certain = False
        edges = []
        for target in targets.symbols:
            edges.append(_PartialEdge(kind, RESOLVED if is_certain else POSSIBLE, target, receiver))
        if targets.unknown:
            guess = self.rules.guess_kind(self.unit.expressions[use.expr], use.name)
            if guess or (kind == "calls" and not edges):
                edges.append(_PartialEdge(kind, UNSETTLED, guess=guess))
        elif not edges and kind == "calls" and targets.external:
            edges.append(_PartialEdge(kind, EXTERNAL, 0, receiver, external_name=self._external_name(use)))
        elif not edges and kind == "calls":
            edges.append(_PartialEdge(kind, UNSETTLED, 0, receiver))
        if kind in _INHERITANCE_KINDS:
            edges += self._external_base_edges(use, kind, targets)
            # The graph must show that the class has a base, even if that base could not be resolved.
            edges = edges or [_PartialEdge(kind, UNSETTLED)]
        if not targets.extra_edges:
            return edges
        return edges + [edge if is_certain else replace(edge, resolution=POSSIBLE) for edge in targets.extra_edges]

    def _external_name(self, use: Use) -> str:
        try:
            return self._namer.name_of_use(use.expr, use.name)
        except (TooDeepError, RecursionError, OverBudgetError):
            return ""

    def _external_base_edges(self, use: Use, kind: str, targets: _Targets) -> list[_PartialEdge]:
        """Return the edge to a base class outside the workspace, whether it is named directly or through a variable."""
        name = self._external_name(use) if targets.external else targets.aliased_name
        return [_PartialEdge(kind, EXTERNAL, external_name=name)] if name or targets.external else []

    def _collect_targets(self, value: Value, kind: str, arguments: Expr, targets: _Targets) -> None:
        is_call, rules = kind == "calls", self.rules
        match value:
            case Function():
                symbols = value.symbols
                if is_call and arguments and len(symbols) > 1:
                    symbols = tuple(rules.choose_overloads(value, rules.arguments(self.unit, arguments)))
                first, last = symbols[0].definition, symbols[-1].definition
                # A call with too many overloads falls back to a guess by name. There is no fallback if the overloads
                # are all one node of the graph, or if the call uses an alias, which the guess would not match.
                if len(symbols) > MAX_AMBIGUOUS_OVERLOADS and first.id != last.id and first.name == targets.name:
                    raise OverBudgetError
                is_statically_bound = value.direct or symbols[0].definition.flags & (Flag.STATIC | Flag.PRIVATE)
                targets.receivers.append(None if is_statically_bound else value.receiver)
                self._add_targets(
                    targets, *(symbols if len(symbols) <= MAX_LINEAR_SCAN else self._distinct_overloads(symbols))
                )
                targets.alternatives += rules.overloading and len(symbols) > 1
            case Variable():
                aliased = rules.aliased_target(value) if is_call or kind in _INHERITANCE_KINDS else None
                if aliased is None:
                    if kind in _INHERITANCE_KINDS and not value.symbol.definition.type:
                        targets.aliased_name = self._namer.name_of_value(rules.dereference(value))
                    targets.receivers.append(value.receiver)
                    self._add_targets(targets, value.symbol)
                else:
                    self._collect_targets(aliased, kind, arguments, targets)
                    self._add_extra_edge(targets, "references", value.symbol)
            case ExternalMember():
                targets.external = True
                targets.receivers.append(value.receiver)
            case Type(of=Instance() | TypeParameter() as type_):
                if is_call and type(type_) is TypeParameter and type_.symbol.definition.kind not in CLASS_KINDS:
                    targets.unknown = True
                    return
                self._add_targets(targets, type_.symbol)
                if is_call and (constructor := rules.constructor(Instance(type_.symbol))):
                    chosen = list(constructor.symbols)
                    if targets.chooses_constructor:
                        chosen = rules.choose_overloads(constructor, rules.arguments(self.unit, arguments))
                    for symbol in chosen:
                        self._add_extra_edge(
                            targets, "constructs", symbol, is_certain=len(chosen) == 1 or not rules.overloading
                        )
            case Type(of=Union() as union_type):
                for option in union_type.options:
                    self._collect_targets(Type(option), kind, arguments, targets)
            case Module():
                called = rules.module_call_target(value) if is_call else None
                if called is not None:
                    self._collect_targets(called, kind, arguments, targets)
                elif is_call:
                    targets.unknown = True
                else:
                    self._add_targets(targets, value.symbol)
            case Super() if is_call:
                self._collect_targets(rules.member(value, rules.constructor_name), kind, arguments, targets)
            case Union():
                for option in value.options:
                    self._collect_targets(option, kind, arguments, targets)
            case Merged():
                self._collect_targets(rules.choose_declaration(value, kind), kind, arguments, targets)
            case External() | Type(of=External()):
                targets.external = True
                targets.receivers.append(None)
            case Package():
                pass
            case _:
                targets.unknown |= is_call or value is UNKNOWN

    def _distinct_overloads(self, symbols: tuple[Symbol, ...]) -> Iterable[Symbol]:
        """Return one overload for each id, since overloads that share an id are one target."""

        def compute() -> Iterable[Symbol]:
            return {(symbol.definition.id, symbol.definition.is_node): symbol for symbol in symbols}.values()

        return memoize_if_many_candidates(self.rules.project, ("distinct", symbols), len(symbols), compute)

    def _add_targets(self, targets: _Targets, *symbols: Symbol) -> None:
        targets.alternatives += 1
        for symbol in symbols:
            if symbol.unit.external:
                targets.external = True
            elif symbol.definition.is_node:
                targets.symbols[symbol.definition.id] = symbol

    def _add_extra_edge(self, targets: _Targets, kind: str, symbol: Symbol, *, is_certain: bool = True) -> None:
        if not symbol.unit.external and symbol.definition.is_node:
            targets.extra_edges.append(_PartialEdge(kind, RESOLVED if is_certain else POSSIBLE, symbol.definition.id))

    def _drop_overrides(self, targets: _Targets) -> None:
        """Keep only the base method if all other targets override it. Queries find overrides from the base method."""
        owners = {id_: self.rules.parent(symbol) for id_, symbol in targets.symbols.items()}
        classes = [owner for owner in owners.values() if owner and owner.definition.kind in CLASS_KINDS]
        all_methods = all(symbol.definition.kind == "method" for symbol in targets.symbols.values())
        if all_methods and len(set(classes)) == len(owners) and not self.rules.overloading:
            for id_, base in zip(owners, classes, strict=True):
                if all(self.rules.as_ancestor(Instance(class_), base) for class_ in classes):
                    targets.symbols = {id_: targets.symbols[id_]}
                    targets.receivers = [Instance(base)]
                    return

    def _dispatch_class(self, receivers: list[Value | None]) -> int:
        """Return the id of the receiver's class, whose subclasses may override the target, or 0 if there is none."""
        if len(receivers) > 1 and None not in receivers:
            classes = [self.rules.upper_bound(receiver) for receiver in receivers if receiver]
            common = (class_ for class_ in classes if all(self.rules.is_subtype(other, class_) for other in classes))
            base = next(common, None)
            receivers = [Instance(base.symbol)] if isinstance(base, Instance) else []
        receiver = receivers[0] if receivers else None
        if type(receiver) is Type:
            receiver = receiver.of if isinstance(receiver.of, TypeParameter) else None
        receiver = receiver and self.rules.upper_bound(receiver)
        if isinstance(receiver, Instance) and not receiver.exact and not receiver.symbol.unit.external:
            return receiver.symbol.definition.id
        return 0
