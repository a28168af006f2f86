"""Sweeps a file's marks in order, nesting the definitions and leaving out the uses of local variables."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

from tree_sitter import Node

from graphmind.languages.outline.syntax.cleaning import cleaned
from graphmind.languages.outline.syntax.comments import skip_space
from graphmind.languages.outline.syntax.keys import module_key, name_key
from graphmind.languages.outline.syntax.marks import Mark, Marks, is_too_deep
from graphmind.languages.outline.syntax.query import DEFINITIONS, HEADING, LOCALS, USES, recipe_of
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.store.schema import Guess
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, UNKNOWN, Expr, Flag, Import, Op, Use
from graphmind.syntax.grammars import Language
from graphmind.syntax.walker import MAX_NAME, Walker

_AS_MEMBER = {"function": "method", "variable": "field"}
_BASES = ("extends", "implements")
_DATA_KINDS = ("variable", "constant", "field")
# Some grammars leave `pub` or `final` outside the definition's node.
_MODIFIER_FLAGS = {
    b"private": NodeFlag.PRIVATE,
    b"public": NodeFlag.EXPORTED,
    b"pub": NodeFlag.EXPORTED,
    b"override": NodeFlag.OVERRIDE,
    b"static": NodeFlag.STATIC,
    b"interface": NodeFlag.ABSTRACT,
    b"abstract": NodeFlag.ABSTRACT,
}
_MAX_MODIFIER_BYTES = 200  # Modifiers are looked for only this far before a name, so long heads cost no more.
_MODIFIERS = re.compile(rb"[ \t]*([a-z][\w ]*)")


class _Stretch(NamedTuple):
    start_byte: int
    end_byte: int


@dataclass(slots=True)
class _Region:
    start: int
    end: int
    owner: int = 0
    kind: str = "module"  # Or that of a definition, or "scope".
    ignored: bool = False
    uncalled: bool = False
    locals: list[tuple[str, str]] | None = None  # Shared with the function or scope around it.
    opens_scope: bool = False


class OutlineWalker(Walker):
    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        return cleaned(source.decode(), language).encode(), language.grammar

    def visit(self, node: Node | None) -> Expr:
        if node is not None and self.source.strip():
            self._found = Marks(self.source, self.language.separator)
            self._found.read(recipe_of(self.language), node)
            self.too_deep = is_too_deep(node)
            self._sweep()
            self._add_imports()
        return UNKNOWN

    def _sweep(self) -> None:
        self._locals: Counter[tuple[str, str]] = Counter()
        self._latest: dict[int, int] = {}  # The definition last made in each owner.
        regions = [_Region(-1, len(self.source) + 1)]
        for mark in self._found.marks:
            defines = mark.capture in DEFINITIONS
            while regions[-1].end <= mark.start or (defines and self._is_twin(regions[-1], mark)):
                closed = regions.pop()
                if closed.opens_scope:
                    self._locals.subtract(closed.locals)
            around = regions[-1]
            if mark.capture in USES:
                self._add_use(mark, around)
            elif mark.capture in LOCALS:
                self._add_local(mark.capture, mark, around)
            elif inner := self._define(mark, around) if defines else self._open(mark, around):
                regions.append(inner)

    @staticmethod
    def _is_twin(region: _Region, mark: Mark) -> bool:
        """One node may define several names, and none of them lies inside another."""
        return (region.start, region.end) == (mark.start, mark.end)

    @staticmethod
    def _open(mark: Mark, around: _Region) -> _Region:
        inner = replace(around, start=-1, end=min(mark.end, around.end), opens_scope=False)
        if mark.capture == "scope":
            inner.kind, inner.locals, inner.opens_scope = "scope", [], True
        inner.ignored |= mark.capture == "ignore"
        inner.uncalled |= mark.capture == "uncalled"
        return inner

    def _folded(self, name: str) -> str:
        return name.casefold() if self.language.ignore_case else name

    def _add_local(self, capture: str, mark: Mark, around: _Region) -> None:
        if around.locals is not None:
            around.locals.append(key := (capture, self._folded(mark.name.text)))
            self._locals[key] += 1

    def _add_use(self, mark: Mark, around: _Region) -> None:
        kind, name = USES[mark.capture], mark.name.text[:MAX_NAME]
        if around.ignored:
            return
        if kind == "calls" and around.uncalled:
            kind = "references"
        if mark.capture.endswith(".member"):
            guess = Guess.MEMBER
        elif mark.capture not in ("call", "reference") or mark.name.qualifier:
            guess = Guess.FREE if kind in _BASES else Guess.ANY
        else:
            folded = self._folded(name)
            if self._locals["local", folded] or (kind != "calls" and self._locals["local.value", folded]):
                return
            guess = Guess.ANY if self.language.implicit_receiver else Guess.FREE
        owner = self.definitions[around.owner]
        if kind in _BASES and not (owner.is_node and owner.kind in CLASS_KINDS):
            kind = "references"  # The type that has this base is no node here.
        # A guess finds only one spelling, and a hierarchy is walked by targets, so both need the namesakes.
        key = name_key(self.language.family, self._folded(name))
        if kind in _BASES:
            value = self.special("bases", self.reference(around.owner), text=f"{guess} {key}")
        else:
            value = self.special("guess", text=f"{guess} {key}\0{name}" if self.language.ignore_case else f"{guess}")
        self.uses.append(Use(kind, value, name, *self._place(mark.name.start), around.owner))

    def _define(self, mark: Mark, around: _Region) -> _Region | None:
        hidden = mark.capture == "extension"
        kind = "class" if hidden else mark.capture.partition(".")[2]
        if around.ignored:
            return None
        if kind in ("variable", "constant") and around.kind in (*FUNCTION_KINDS, "scope"):
            self._add_local("local", mark, around)
            return None
        if around.kind in CLASS_KINDS:
            kind = _AS_MEMBER.get(kind, kind)
        end = min(mark.end, around.end)
        position = self._add_definition(mark, kind, end, around.owner, Flag.HIDDEN if hidden else 0)
        # A type has locals too, such as the parameters of its primary constructor.
        scoped = kind not in ("namespace", HEADING)
        return _Region(mark.start, end, position, kind, False, around.uncalled, [] if scoped else None, scoped)

    def _add_definition(self, mark: Mark, kind: str, end: int, owner: int, flags: int) -> int:
        source, name = self.source, mark.name.text[:MAX_NAME]
        start = skip_space(source, mark.start)
        outer = "" if mark.name.absolute else self.outlines[owner].label[-4 * MAX_NAME :]
        label = ".".join(filter(None, (outer, mark.name.qualifier, name)))
        last_line = self._line(max(self._found.comments.end_of_code(start, end) - 1, mark.name.start))
        latest = self._latest.get(owner)
        if mark.settings.clause and latest and self.outlines[latest].label == label:
            self.outlines[latest].line_end = last_line
            return latest

        if kind != HEADING and (words := _MODIFIERS.fullmatch(source, self._starts[self._line(start) - 1], start)):
            start = words.start(1)
        doc = mark.doc or self._found.comments.above(start)
        head_start = self._found.comments.after_annotations(start, mark.name.start)
        signature = self._signature(head_start, mark.head_end if kind not in _DATA_KINDS else 0, mark.name.start, end)
        line, col = self._place(mark.name.start)
        span = (line, col, min(line, self._line(start)), last_line)
        position = self._latest[owner] = self._add(name, label, kind, owner, flags, span, signature, doc)
        if kind != HEADING:
            self._describe(position, start, head_start, mark.name.start)
        if not flags and (self.language.ignore_case or kind in CLASS_KINDS):
            self.publish(name_key(self.language.family, self._folded(name)), self.reference(position))
        return position

    def _describe(self, definition: int, start: int, head_start: int, name_start: int) -> None:
        outline, comments = self.outlines[definition], self._found.comments
        preamble_start = comments.preamble_start(start)
        outline.preamble_line = self._line(preamble_start)
        annotations = comments.annotations_between(preamble_start, name_start)
        self.add_decorators(definition, [cast(Node, _Stretch(*span)) for span in annotations])
        for word in self.source[max(head_start, name_start - _MAX_MODIFIER_BYTES) : name_start].split():
            outline.flags |= _MODIFIER_FLAGS.get(word, 0)

    def _import_timing(self, line: int) -> str:
        if not self.language.imports_run:
            return ImportTiming.NAMES
        return ImportTiming.DEFERRED if line in self._function_lines else ImportTiming.LOAD

    @cached_property
    def _function_lines(self) -> set[int]:
        lines: set[int] = set()
        for outline in self.outlines:
            if outline.kind in FUNCTION_KINDS and not {outline.line_start, outline.line_end} <= lines:
                lines.update(range(outline.line_start, outline.line_end + 1))
        return lines

    def _signature(self, start: int, head_end: int, name_start: int, end: int) -> str:
        """Up to the body or, where that is not known, to the end of the line of the name."""
        if head_end <= name_start:
            head_end = min(end, self._starts[self._line(name_start)], name_start + 120)
        return self.header(cast(Node, _Stretch(start, head_end)))

    def _add_imports(self) -> None:
        family = self.language.family
        if self._found.module:
            self.module_name = self._found.module[:MAX_NAME]
            self.publish(module_key(family, self._folded(self.module_name)), self.reference(0))
        for _, (module, is_path, name, alias) in sorted(self._found.imports.items()):
            if is_path:
                source = self.make(Op.IMPORT, module.text)
            else:
                # A package can span files, and the one that holds the name may be in another language.
                source = UNKNOWN if name else self.special("module", text=module_key(family, self._folded(module.text)))
            line = self._line(module.start)
            self.imports.append(Import(line, module.text, name, alias, source, source, self._import_timing(line)))

    @cached_property
    def _starts(self) -> list[int]:
        """Where each line starts, and then where the text ends."""
        return [0, *(found.end() for found in re.finditer(rb"\n(?!\Z)", self.source)), len(self.source) + 1]

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def _place(self, offset: int) -> tuple[int, int]:
        line = self._line(offset)
        start = self._starts[line - 1]
        return line, offset - start if self._ascii else len(self.source[start:offset].decode(errors="ignore"))
