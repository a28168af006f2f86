"""Defines the base class of every language's walker, which records one file's definitions, uses and imports.

A tree-sitter query is enough to list definitions. Resolving calls needs a walker, because scopes, branches and type
tests must be followed in one ordered pass.

Each definition is recorded twice: as a `Definition` for the resolver, and as an `Outline` for the index to store.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import ClassVar

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.store.node_facts import ImportTiming, NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import (
    FUNCTION_KINDS,
    UNKNOWN,
    Definition,
    Expr,
    Facts,
    Flag,
    Import,
    Op,
    Outline,
    Parameter,
    Use,
    Uses,
    node_id,
)
from graphmind.syntax.flow import ControlFlowWalker
from graphmind.syntax.grammars import Language
from graphmind.syntax.scopes import Scope

# Doc comments and names are cut at these numbers of characters, so that generated code cannot bloat the index.
MAX_DOC = 600
MAX_NAME = 200

_KINDS_WITH_BODY = FUNCTION_KINDS | {"property"}


class Walker(ControlFlowWalker):
    """Walks one file. For each construct, a language adds a method `on_<node type>` that returns the node's value.

    For a node without such a method, the walker visits the node's children.
    """

    # A file with one of these stems stands for its folder. With `index`, `lib/ui/index.js` is the module `lib.ui`.
    folder_modules: ClassVar[tuple[str, ...]] = ()
    # This is true if an import runs or includes the imported file, and false if an import only makes names visible.
    imports_execute_code: ClassVar[bool] = False

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(source, grammar)
        self.path, self.language = path, language
        self.definitions: list[Definition] = []
        self.outlines: list[Outline] = []
        self.uses: list[Use] = []
        self.imports: list[Import] = []
        self.published: dict[str, list[Expr]] = {}
        self.module_name = self._module_name()  # A language may replace it, say with a declared package.
        self._ordinals: dict[tuple[str, str], int] = {}
        name = self.module_name.rpartition(".")[2]
        lines = source.count(b"\n") + (0 if source.endswith(b"\n") else 1)
        self._add(name, "", "module", -1, 0, (1, 0, 1, lines), "", "")

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        """Returns the text to parse and the name of its grammar. Every line and column must stay in place."""
        return source, language.grammar

    def _module_name(self) -> str:
        """Returns the file's path as a dotted name, without a leading `src`."""
        parts = posixpath.splitext(self.path)[0].split("/")
        if len(parts) > 1 and parts[-1] in self.folder_modules:
            parts.pop()
        if len(parts) > 1 and parts[0] == "src":
            parts.pop(0)
        return ".".join(parts)

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        """Walks a file's tree, and returns its facts, uses and outlines. The first outline is that of the file."""
        self.visit(root)
        self.run_deferred()
        self.close_variables()
        self.finish()
        outlines = self._complete_outlines()
        return Facts(self.definitions, self.table, self.published), Uses(self.uses, self.imports), outlines

    def _complete_outlines(self) -> list[Outline]:
        """Fills in the outline fields that need the whole file, and returns the outlines that are not hidden."""
        shown = []
        for position, (outline, definition) in enumerate(zip(self.outlines, self.definitions, strict=True)):
            if not definition.flags & Flag.HIDDEN:
                outline.parent = node_id(self.definitions, definition.parent) if definition.parent >= 0 else 0
                module, label = self.module_name, outline.label
                outline.qualified_name = f"{module}.{label}" if module and label else module or label
                outline.preamble_line = min(outline.preamble_line or outline.line_start, outline.line_start)
                if definition.flags & Flag.STATIC:
                    outline.flags |= NodeFlag.STATIC
                if definition.parameters and not outline.parameters:
                    outline.parameters = self.formatted_parameters(position)
                shown.append(outline)
        shown[0].label = shown[0].qualified_name = self.module_name or shown[0].name
        return shown

    def finish(self) -> None:
        """Runs when every body has been walked. A language overrides it for work that needs the whole file."""

    def define(
        self,
        kind: str,
        name: Node,
        extent: Node,
        *,
        signature: str = "",
        doc: str = "",
        flags: int = 0,
        parent: int | None = None,
        name_text: str | None = None,
        label: str | None = None,
    ) -> int:
        """Adds a definition and returns its position. No scope knows its name until the caller declares it.

        `name` is the syntax node of its name, and `extent` is the node of the whole definition. `name_text`, if given,
        is the name to use instead of the text of `name`. `label`, if given, replaces the default name within the file,
        such as `Cart.total`.
        """
        parent = self.scope.owner if parent is None else parent
        text = (name_text or self.text(name))[:MAX_NAME]
        if label is None:
            outer = self.outlines[parent].label[-4 * MAX_NAME :]
            label = f"{outer}.{text}" if outer else text
        end_row, end_column = extent.end_point
        last_line = end_row + 1 if end_column else end_row  # A node may end just after a line break.
        span = (*self.position(name), extent.start_point[0] + 1, last_line)
        definition = self._add(text, label, kind, parent, flags, span, signature, doc)
        if not flags & Flag.HIDDEN:
            self.outlines[definition].preamble_line = self.preamble_lines.get(extent.start_byte, 0)
            self.complete_outline(definition, name, extent)
        return definition

    def complete_outline(self, definition: int, name: Node, extent: Node) -> None:
        """Fills in the flags, decorators and parameters of a new definition's outline. A language may override this.

        If the outline's parameters are left empty, they are copied from the `Definition` when the walk ends.
        """

    def add_decorators(self, definition: int, nodes: Iterable[Node]) -> None:
        """Adds the names of decorators, annotations or attributes to a definition's outline."""
        outline = self.outlines[definition]
        outline.decorators = " ".join([outline.decorators, *map(self.decorator_name, nodes)]).strip()

    def formatted_parameters(self, definition: int) -> str:
        """Returns the parameters of a `Definition` in the form that the index stores."""
        return " ".join(map(_format_parameter, self.definitions[definition].parameters))

    def _add(
        self,
        name: str,
        label: str,
        kind: str,
        parent: int,
        flags: int,
        span: tuple[int, int, int, int],
        signature: str,
        doc: str,
    ) -> int:
        # Definitions with the same label are told apart by their order, so that moving code keeps their ids.
        ordinal = self._ordinals.get((label, kind), 0)
        self._ordinals[label, kind] = ordinal + 1
        digest = blake2b(f"{self.path}\0{label}\0{kind}\0{ordinal}".encode(), digest_size=8).digest()
        id_ = int.from_bytes(digest) >> 1
        self.definitions.append(Definition(id_, name, kind, parent, flags))
        self.outlines.append(Outline(id_, 0, name, label, "", kind, *span, signature, doc[:MAX_DOC]))
        return len(self.definitions) - 1

    def reference(self, definition: int) -> Expr:
        return self.make(Op.DEFINITION, definition)

    def add_member(self, container: int, key: str, value: Expr) -> None:
        values = self.definitions[container].members.setdefault(key, [])
        if value not in values:
            values.append(value)

    def declare_name(self, key: str, value: Expr) -> None:
        """Makes a name visible: as a member in a class or module, as a variable in a block."""
        if self.scope.container is None:
            self.bind(key, value, is_definition=True)
        else:
            self.add_member(self.scope.container, key, value)

    def add_value(self, definition: int, value: Expr) -> None:
        """Adds to the values that a variable or field can hold."""
        self.definitions[definition].value = self.union((self.definitions[definition].value, value))

    def publish(self, key: str, value: Expr) -> None:
        """Lets any file find a value by a key, such as its fully qualified name."""
        self.published.setdefault(key, []).append(value)

    def merge_overloads(self, signatures: Sequence[int], shown: int) -> None:
        """Hides a function's overload signatures, so that the graph has only one node for the function: `shown`."""
        for signature in signatures:
            if signature != shown:
                self.definitions[signature].flags |= Flag.HIDDEN | Flag.OVERLOAD
                self.definitions[signature].id = self.definitions[shown].id
                self.outlines[shown].doc = self.outlines[shown].doc or self.outlines[signature].doc

    def enter(self, container: int) -> Scope:
        """Opens the scope of a class's or namespace's body, which `pop` closes."""
        scope = self.push()
        scope.container = scope.owner = scope.lookup_scope = container
        return scope

    def use(self, kind: str, value: Expr, name: Node, arguments: Expr = UNKNOWN, name_text: str | None = None) -> Expr:
        """Records a use of a name, and returns `value`. `name_text`, if given, replaces the text of the node `name`."""
        line, col = self.position(name)
        self.uses.append(Use(kind, value, name_text or self.text(name), line, col, self.scope.owner, arguments))
        return value

    def read_name(self, name: Node, kind: str = "references") -> Expr:
        """Returns the value of a bare name, and records the use unless it only reads a plain local variable."""
        text = self.text(name)
        local = self.find(text)
        value = self.read(*local) if local else self.make(Op.NAME, self.scope.lookup_scope, text)
        if local is None or local[0].is_definition or kind != "references":
            self.use(kind, value, name, UNKNOWN, text)
        return value

    def add_import(
        self,
        node: Node,
        module: str,
        source: Expr,
        name: str | None = None,
        alias: str | None = None,
        bound: Expr = UNKNOWN,
        *,
        timing: str | None = None,
    ) -> None:
        """Records an import. In `from a import b`, `source` is the value of `a`, and `bound` is the value of `b`."""
        line = node.start_point[0] + 1
        self.imports.append(Import(line, module, name, alias, source, bound or source, timing or self.import_timing()))

    def import_timing(self) -> str:
        """Returns the `ImportTiming` of an import at the current place in the code."""
        if not self.imports_execute_code:
            return ImportTiming.NAMES
        return ImportTiming.DEFERRED if self.is_in_function(self.scope.owner) else ImportTiming.LOAD

    def is_in_function(self, definition: int) -> bool:
        """Returns whether a definition is a function or lies inside one."""
        while definition > 0:
            if self.definitions[definition].kind in _KINDS_WITH_BODY:
                return True
            definition = self.definitions[definition].parent
        return False


def _format_parameter(parameter: Parameter) -> str:
    if parameter.rest:
        return format_parameter(parameter.name, ParameterKind.REST)
    return format_parameter(parameter.name, optional=parameter.optional)
