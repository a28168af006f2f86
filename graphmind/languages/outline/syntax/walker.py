"""Turns a file's captures, the ranges that its language's query matched, into nested definitions and uses of names.

Uses of local variables are not recorded.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

from tree_sitter import Node

from graphmind.languages.outline.syntax.captures import Capture, CaptureCollector, is_too_deep
from graphmind.languages.outline.syntax.cleaning import clean_source
from graphmind.languages.outline.syntax.comments import skip_space
from graphmind.languages.outline.syntax.keys import module_key, name_key
from graphmind.languages.outline.syntax.query import DEFINITION_TAGS, HEADING, LOCAL_TAGS, USE_TAGS, compile_language
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.store.schema import Guess
from graphmind.syntax.facts import CLASS_KINDS, FUNCTION_KINDS, UNKNOWN, Expr, Flag, Import, Op, Use
from graphmind.syntax.grammars import Language
from graphmind.syntax.walker import MAX_NAME, Walker

_KIND_INSIDE_CLASS = {"function": "method", "variable": "field"}
_INHERITANCE_KINDS = ("extends", "implements")
_VARIABLE_KINDS = ("variable", "constant", "field")
_MODIFIER_FLAGS = {
    b"private": NodeFlag.PRIVATE,
    b"public": NodeFlag.EXPORTED,
    b"pub": NodeFlag.EXPORTED,
    b"override": NodeFlag.OVERRIDE,
    b"static": NodeFlag.STATIC,
    b"interface": NodeFlag.ABSTRACT,
    b"abstract": NodeFlag.ABSTRACT,
}
_MAX_MODIFIER_BYTES = 200  # Modifiers are looked for only this far before a name, which bounds the cost.
_MAX_SIGNATURE_TAIL = 120  # A signature with no known end stops this many bytes after the name starts.
# This matches words such as `pub` or `final`, which some grammars leave outside the definition's node.
_MODIFIERS = re.compile(rb"[ \t]*([a-z][\w ]*)")


class _ByteRange(NamedTuple):
    """Stands in for a node where only its byte range is needed."""

    start_byte: int
    end_byte: int


@dataclass(slots=True)
class _Region:
    """Holds the state of a definition, scope or other captured range that encloses the current capture."""

    start: int
    end: int
    owner: int = 0  # This is the definition that the code in the region belongs to.
    kind: str = "module"  # This is "module", "scope" or the kind of a definition.
    ignored: bool = False  # If true, nothing in the region is recorded.
    uncalled: bool = False  # If true, calls in the region count only as references.
    # This lists the tag and name of each local variable. All regions in one function or scope share one list.
    locals: list[tuple[str, str]] | None = None
    opens_scope: bool = False


class OutlineWalker(Walker):
    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        return clean_source(source.decode(), language).encode(), language.grammar

    def visit(self, node: Node | None) -> Expr:
        if node is not None and self.source.strip():
            self._collector = CaptureCollector(self.source, self.language.separator)
            self._collector.read(compile_language(self.language), node)
            self.too_deep = is_too_deep(node)
            self._nest_captures()
            self._add_imports()
        return UNKNOWN

    def _nest_captures(self) -> None:
        self._locals_in_scope: Counter[tuple[str, str]] = Counter()
        self._last_definitions: dict[int, int] = {}  # This maps each definition to its most recent child.
        regions = [_Region(-1, len(self.source) + 1)]
        for capture in self._collector.captures:
            is_definition = capture.tag in DEFINITION_TAGS
            while regions[-1].end <= capture.start or (is_definition and self._has_same_range(regions[-1], capture)):
                closed = regions.pop()
                if closed.opens_scope:
                    self._locals_in_scope.subtract(closed.locals)
            enclosing = regions[-1]
            if capture.tag in USE_TAGS:
                self._add_use(capture, enclosing)
            elif capture.tag in LOCAL_TAGS:
                self._add_local(capture.tag, capture, enclosing)
            elif not is_definition:
                regions.append(self._open_region(capture, enclosing))
            elif inner := self._define(capture, enclosing):
                regions.append(inner)

    @staticmethod
    def _has_same_range(region: _Region, capture: Capture) -> bool:
        """Returns whether a capture covers exactly the same text as a region.

        This happens when one node defines several names. Those definitions are siblings, and must not be nested.
        """
        return (region.start, region.end) == (capture.start, capture.end)

    @staticmethod
    def _open_region(capture: Capture, enclosing: _Region) -> _Region:
        inner = replace(enclosing, start=-1, end=min(capture.end, enclosing.end), opens_scope=False)
        if capture.tag == "scope":
            inner.kind, inner.locals, inner.opens_scope = "scope", [], True
        inner.ignored |= capture.tag == "ignore"
        inner.uncalled |= capture.tag == "uncalled"
        return inner

    def _fold_case(self, name: str) -> str:
        return name.casefold() if self.language.ignore_case else name

    def _add_local(self, tag: str, capture: Capture, enclosing: _Region) -> None:
        if enclosing.locals is not None:
            enclosing.locals.append(key := (tag, self._fold_case(capture.name.text)))
            self._locals_in_scope[key] += 1

    def _add_use(self, capture: Capture, enclosing: _Region) -> None:
        kind, name = USE_TAGS[capture.tag], capture.name.text[:MAX_NAME]
        if enclosing.ignored:
            return
        if kind == "calls" and enclosing.uncalled:
            kind = "references"
        # The `Guess` says which definitions of the same name may be the target of this use.
        if capture.tag.endswith(".member"):
            guess = Guess.MEMBER
        elif capture.tag not in ("call", "reference") or capture.name.qualifier:
            guess = Guess.FREE if kind in _INHERITANCE_KINDS else Guess.ANY
        else:
            folded = self._fold_case(name)
            is_local_value = kind != "calls" and self._locals_in_scope["local.value", folded]
            if is_local_value or self._locals_in_scope["local", folded]:
                return
            guess = Guess.ANY if self.language.implicit_receiver else Guess.FREE
        owner = self.definitions[enclosing.owner]
        if kind in _INHERITANCE_KINDS and not (owner.is_node and owner.kind in CLASS_KINDS):
            kind = "references"  # The subtype is not a node of the graph, so it cannot have an inheritance edge.
        # This key lets the resolver list the definitions that have this name. The name of a base class always needs the
        # key. Any other use is matched by its exact spelling, so it needs the key only if the language ignores case.
        key = name_key(self.language.family, self._fold_case(name))
        if kind in _INHERITANCE_KINDS:
            value = self.special("bases", self.reference(enclosing.owner), text=f"{guess} {key}")
        else:
            value = self.special("guess", text=f"{guess} {key}\0{name}" if self.language.ignore_case else f"{guess}")
        self.uses.append(Use(kind, value, name, *self._line_and_column(capture.name.start), enclosing.owner))

    def _define(self, capture: Capture, enclosing: _Region) -> _Region | None:
        """Adds a captured definition and returns its region. Returns None for ignored text or a local variable."""
        is_extension = capture.tag == "extension"
        kind = "class" if is_extension else capture.tag.partition(".")[2]
        if enclosing.ignored:
            return None
        if kind in ("variable", "constant") and enclosing.kind in (*FUNCTION_KINDS, "scope"):
            self._add_local("local", capture, enclosing)
            return None
        if enclosing.kind in CLASS_KINDS:
            kind = _KIND_INSIDE_CLASS.get(kind, kind)
        end = min(capture.end, enclosing.end)
        definition = self._add_definition(capture, kind, end, enclosing.owner, Flag.HIDDEN if is_extension else 0)
        # A type has locals too, such as the parameters of its primary constructor.
        has_locals = kind not in ("namespace", HEADING)
        return _Region(
            capture.start,
            end,
            definition,
            kind,
            uncalled=enclosing.uncalled,
            locals=[] if has_locals else None,
            opens_scope=has_locals,
        )

    def _add_definition(self, capture: Capture, kind: str, end: int, owner: int, flags: int) -> int:
        source, name = self.source, capture.name.text[:MAX_NAME]
        start = skip_space(source, capture.start)
        outer = "" if capture.name.absolute else self.outlines[owner].label[-4 * MAX_NAME :]
        label = ".".join(filter(None, (outer, capture.name.qualifier, name)))
        last_line = self._line(max(self._collector.comments.end_of_code(start, end) - 1, capture.name.start))
        previous = self._last_definitions.get(owner)
        if capture.settings.clause and previous and self.outlines[previous].label == label:
            self.outlines[previous].line_end = last_line
            return previous

        if kind != HEADING and (
            modifiers := _MODIFIERS.fullmatch(source, self._line_starts[self._line(start) - 1], start)
        ):
            start = modifiers.start(1)
        doc = capture.doc or self._collector.comments.doc_above(start)
        signature_start = self._collector.comments.after_annotations(start, capture.name.start)
        signature = self._signature(
            signature_start, capture.signature_end if kind not in _VARIABLE_KINDS else 0, capture.name.start, end
        )
        line, col = self._line_and_column(capture.name.start)
        span = (line, col, min(line, self._line(start)), last_line)
        definition = self._last_definitions[owner] = self._add(name, label, kind, owner, flags, span, signature, doc)
        if kind != HEADING:
            self._add_annotations_and_modifiers(definition, start, signature_start, capture.name.start)
        if not flags and (self.language.ignore_case or kind in CLASS_KINDS):
            self.publish(name_key(self.language.family, self._fold_case(name)), self.reference(definition))
        return definition

    def _add_annotations_and_modifiers(
        self, definition: int, start: int, signature_start: int, name_start: int
    ) -> None:
        outline, comments = self.outlines[definition], self._collector.comments
        preamble_start = comments.preamble_start(start)
        outline.preamble_line = self._line(preamble_start)
        annotations = comments.annotations_between(preamble_start, name_start)
        self.add_decorators(definition, [cast(Node, _ByteRange(*span)) for span in annotations])
        for word in self.source[max(signature_start, name_start - _MAX_MODIFIER_BYTES) : name_start].split():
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

    def _signature(self, start: int, signature_end: int, name_start: int, end: int) -> str:
        """Returns a definition's signature. If `signature_end` is unknown, the signature ends with the name's line."""
        if signature_end <= name_start:
            signature_end = min(end, self._line_starts[self._line(name_start)], name_start + _MAX_SIGNATURE_TAIL)
        return self.header(cast(Node, _ByteRange(start, signature_end)))

    def _add_imports(self) -> None:
        family = self.language.family
        if self._collector.module:
            self.module_name = self._collector.module[:MAX_NAME]
            self.publish(module_key(family, self._fold_case(self.module_name)), self.reference(0))
        for _, (module, is_path, name, alias) in sorted(self._collector.imports.items()):
            if is_path:
                source = self.make(Op.IMPORT, module.text)
            else:
                # An import of a single name is not resolved. A package can span several files, and the file that
                # defines the name may be in another language.
                source = (
                    UNKNOWN if name else self.special("module", text=module_key(family, self._fold_case(module.text)))
                )
            line = self._line(module.start)
            self.imports.append(Import(line, module.text, name, alias, source, source, self._import_timing(line)))

    @cached_property
    def _line_starts(self) -> list[int]:
        """Lists the offset at which each line starts, and then the end of the text."""
        return [0, *(match.end() for match in re.finditer(rb"\n(?!\Z)", self.source)), len(self.source) + 1]

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        line = self._line(offset)
        start = self._line_starts[line - 1]
        return line, offset - start if self._ascii else len(self.source[start:offset].decode(errors="ignore"))
