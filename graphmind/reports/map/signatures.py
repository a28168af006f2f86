"""Which definitions a newcomer should see first, by PageRank from the whole project or from a focus."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphmind.base.redaction import without_secrets
from graphmind.index.rank import pagerank
from graphmind.index.roles import SOURCE
from graphmind.reports.structure import Structure, is_code
from graphmind.store.graph import Graph
from graphmind.store.schema import Node

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_SIGNATURE = 140

# How much a definition of each kind tells a reader, beside a class. The others are not shown.
_TELLS = {
    **dict.fromkeys(("class", "interface", "struct", "trait"), 1.0),
    **dict.fromkeys(("function", "method"), 0.8),
    **dict.fromkeys(("enum", "type"), 0.4),
    **dict.fromkeys(("variable", "constant", "macro", "constructor", "property"), 0.15),
}
_HOLDERS = ("class", "interface", "struct", "trait", "enum", "type")
_PRIVATE = 0.1
_INTERNAL = 0.3  # Hidden from other packages or files. In a program, rather than a library, that may be everything.
_MEMBER = 0.5
_DULL = 0.3  # An error's class, a method that every class has, or one of many namesakes.
_NAMESAKES = 3
_DULL_NAME = "(Error|Exception|Warning)$|^(toString|ToString|String|equals|hashCode|fmt)$"
_ELSEWHERE = 0.4  # The share of a walk that starts in a test or an example, which show what the users use.
_OWN_FILE = 0.3
_BACKWARDS = 0.4  # From a focus, the walk also visits what uses it,
_TEST_CALLER = 0.1  # though seldom a test.

_IS_INTERNAL = """n.name <> 'main' AND CASE f.family
    WHEN 'go' THEN n.name[1] <> upper(n.name[1])
    WHEN 'rust' THEN n.kind <> 'method' AND n.kind <> 'macro' AND n.signature NOT LIKE 'pub%'
    WHEN 'c' THEN n.kind = 'function' AND n.signature LIKE 'static %' AND NOT regexp_matches(f.path, '[.]h\\w*$')
    ELSE false END"""
# Rust keeps unit tests in the file that they test.
_IS_TEST = "f.family = 'rust' AND regexp_matches(n.label, '(^|[.])tests?[.]')"
_NODES = f"""
SELECT n.id, n.parent, n.file, (n.line_end - n.line_start + 1) AS lines,
       n.kind IN {_HOLDERS} AS holder, n.kind IN ('module', 'namespace') AS scope,
       (CASE n.kind {" ".join(f"WHEN '{kind}' THEN {tells}" for kind, tells in _TELLS.items())} ELSE 0 END)::DOUBLE
       * if(n.name[1] IN ('_', '#') OR n.signature LIKE 'private %', {_PRIVATE}, 1)
       * if({_IS_INTERNAL}, {_INTERNAL}, 1) * if({_IS_TEST}, 0, 1)
       * if(regexp_matches(n.name, '{_DULL_NAME}'), {_DULL}, 1)
       AS tells,
       dense_rank() OVER (ORDER BY hash(n.label, n.kind)) AS namesake
FROM graph.raw.nodes n JOIN graph.raw.files f USING (file) ORDER BY f.path, n.line, n.col, n.id
"""
_LINKS = f"""
SELECT e.source, e.target, sqrt(count(*)) * if(e.file = n.file, {_OWN_FILE}, 1)::DOUBLE AS weight
FROM graph.raw.edges e JOIN graph.raw.nodes n ON n.id = e.target
WHERE e.resolution = 'resolved' AND e.source <> e.target AND e.kind <> 'imports'
GROUP BY e.source, e.target, e.file = n.file ORDER BY ALL
"""
_DEFAULT = re.compile(r"""(\w+[^=,()"'\n]{0,40}=\s*)("[^"]*"|'[^']*')""")


class Ranking:
    """The stored ranks may lag behind an edit, and count a class apart from its members. So these are its own."""

    def __init__(self, graph: Graph, structure: Structure) -> None:
        nodes, links = graph.columns(_NODES), graph.columns(_LINKS)
        self.ids, self.files, lines = (np.asarray(nodes[name], np.int64) for name in ("id", "file", "lines"))
        self._by_id = np.argsort(self.ids)
        self._sources, self._targets = self._at(links["source"]), self._at(links["target"])
        self._weights = np.asarray(links["weight"], float)

        subsystem_of = np.zeros(max(graph.files, default=0) + 1, np.intp)
        code = np.zeros(len(subsystem_of), bool)
        for number, subsystem in enumerate(structure.subsystems):
            subsystem_of[[file.file for file in subsystem.files]] = number
            code[[file.file for file in subsystem.files if is_code(file)]] = True
        self.subsystems, self._count = subsystem_of[self.files], len(structure.subsystems)
        self._in_source = np.array([it.role == SOURCE for it in structure.subsystems], bool)[self.subsystems]

        scope, holder = np.asarray(nodes["scope"], bool), np.asarray(nodes["holder"], bool)
        self._parents = np.where(np.asarray(nodes["parent"]) == 0, np.arange(len(self.ids)), self._at(nodes["parent"]))
        # The definition at the top of its file or namespace that each lies in.
        self._tops = np.where(scope[self._parents], np.arange(len(self.ids)), self._parents)
        while (self._tops != (higher := self._tops[self._tops])).any():
            self._tops = higher
        self._is_scope = scope
        self._is_top = self._tops == np.arange(len(self.ids))
        shown = self._is_top | (holder[self._parents] & (self._parents == self._tops))
        self._tells = np.asarray(nodes["tells"], float) * shown * code[self.files]
        # Overloads share a file, and count once.
        names = np.asarray(nodes["namesake"], np.int64)
        homes = np.unique((names * len(code) + self.files)[self._in_source]) // len(code)
        self._tells[np.bincount(homes, minlength=len(names) + 1)[names] > _NAMESAKES] *= _DULL
        self._starts = np.where(scope, 0.2, np.sqrt(lines.clip(1, 100)) * np.maximum(self._tells, 0.05))
        # A one-line helper that everything calls is no landmark.
        self._tells *= np.log2(2 + lines.clip(1, 500)) / 9

    def _at(self, ids: object) -> NDArray[np.intp]:
        found = self.ids.searchsorted(np.asarray(ids, np.int64), sorter=self._by_id)
        return self._by_id.take(found, mode="clip")

    def _scores(self) -> NDArray[np.float64]:
        """Zero for what is never shown. A class has its members' ranks too."""
        prior = self._starts.copy()
        inside, outside = prior[self._in_source].sum(), prior[~self._in_source].sum()
        prior[~self._in_source] *= min(1, _ELSEWHERE * inside / outside) if inside and outside else 1
        ranks: NDArray[np.float64] = (
            pagerank(prior, self._sources, self._targets, self._weights) if len(prior) else prior
        )
        tells = self._tells * self._in_source
        whole: NDArray[np.float64] = np.bincount(self._tops, ranks, len(ranks)) * tells
        return np.where(self._is_top, whole, np.minimum(_MEMBER * ranks * tells, whole[self._tops]))

    def around(self, focus: Mapping[int, float]) -> NDArray[np.intp]:
        """An order for a walk that starts at some nodes, each given by its id and with a weight."""
        prior = np.zeros(len(self.ids))
        prior[self._at(list(focus))] = list(focus.values())
        # What everything uses would be near any focus, and would lead on to everything.
        common = (1 + np.bincount(self._targets, minlength=len(self.ids))) ** 0.25
        forwards = self._weights / common[self._targets] ** 2
        backwards = forwards * _BACKWARDS * np.where(self._in_source[self._sources], 1, _TEST_CALLER)
        ends = np.concatenate([self._sources, self._targets]), np.concatenate([self._targets, self._sources])
        ranks = pagerank(prior, *ends, np.concatenate([forwards, backwards]))
        tells = np.sqrt(self._tells)
        asked = np.maximum(tells, 0.2 * (prior == prior.max()) * ~self._is_scope)
        scores = ranks * np.where(prior > 0, 2 * asked, tells * self._in_source / common)
        # What was asked for leads, however much it all leans on something else.
        scores[(scores * (prior > 0)).argmax()] = 2 * scores.max()
        # A member is shown under its class, which therefore comes no later.
        np.maximum.at(scores, self._tops, scores.copy())
        return self._order(scores)

    def _order(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        """The best first, and a class before its members."""
        shown = np.flatnonzero(scores > 0)
        return shown[np.lexsort((shown, ~self._is_top[shown], -scores[shown].astype(np.float32)))]

    @cached_property
    def plain(self) -> tuple[NDArray[np.intp], list[float]]:
        """With no focus: an order in which every subsystem soon has a turn, and how much each one matters."""
        order = self._order(scores := self._scores())
        groups = self.subsystems[order]
        weights = np.bincount(groups, scores[order], self._count)
        grouped = np.argsort(groups, kind="stable")
        firsts = groups[grouped].searchsorted(groups[grouped])
        beside_best = scores[order[grouped]] / scores[order[grouped[firsts]]]
        turns = np.empty(len(order))
        turns[grouped] = np.sqrt(weights[groups[grouped]]) * beside_best**0.25 / (1 + np.arange(len(order)) - firsts)
        return order[np.argsort(-turns.astype(np.float32), kind="stable")], weights.astype(np.float32).tolist()


def signature_of(node: Node) -> str:
    """On one short line, and without any value that could be a secret."""
    text = " ".join(node.signature.split()) or node.name
    if node.kind in ("variable", "constant"):
        # `settings = LazySettings()` says what it is. No other value is shown.
        made = re.fullmatch(r"[^=]*= (?:new )?[\w.]+\(\)", text)
        text = text if made else text.partition("=")[0].strip()
    elif node.kind == "macro":
        text = re.sub(r"^(#\s*define \w+(?:\([^)]*\))?).*", r"\1", text)
    text = _DEFAULT.sub(lambda it: it[0] if without_secrets(it[0]) == it[0] else f"{it[1]}…", text)
    if len(text) > MAX_SIGNATURE:
        cut = text.rfind(", ", 0, MAX_SIGNATURE)
        text = f"{text[:cut]}, …" if cut > 0 else f"{text[:MAX_SIGNATURE]}…"
        text += ")" * (text.count("(") > text.count(")"))
    if node.name in text or text.startswith("module.exports"):
        return text
    return f"{node.name}{text}" if text.startswith("(") else node.name if "{" in text else f"{text} {node.name}"
