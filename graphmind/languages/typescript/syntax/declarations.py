"""Where names are declared, and what the walk remembers about them."""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.preparation import restored
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.scopes import Frame, Scope, Variable
from graphmind.syntax.visitor import children
from graphmind.syntax.walker import Walker

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
# Expressions that only wrap another, as far as its value goes.
WRAPPERS = frozenset({"parenthesized_expression", "non_null_expression", "satisfies_expression"})
# Expressions whose meaning depends on the type that is wanted of them.
CONTEXTUAL = FUNCTIONS | {"object", "array", "parenthesized_expression", "ternary_expression", "binary_expression"}
_NAMED_EXPRESSIONS = frozenset({"function_expression", "generator_function", "class"})
_DECLARATIONS = frozenset(
    {
        *("function_declaration", "generator_function_declaration", "function_signature", "variable_declarator"),
        *("class_declaration", "abstract_class_declaration", "lexical_declaration", "variable_declaration"),
        *("interface_declaration", "type_alias_declaration", "enum_declaration"),
    }
)
_MODIFIERS = frozenset({"accessibility_modifier", "override_modifier", "abstract", "default", "set"})
_MODIFIER_FLAGS = {
    "private": NodeFlag.PRIVATE,
    "public": NodeFlag.EXPORTED,
    "override": NodeFlag.OVERRIDE,
    "abstract": NodeFlag.ABSTRACT,
    "set": NodeFlag.SETTER,
    "default": NodeFlag.USED_AS_VALUE,  # A default export is imported under any name, often by a framework.
}


class Declarations(Walker):
    annotations = ("decorator",)
    folder_modules = ("index",)

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, restored(source), language, grammar)
        self.typed = language.name != "javascript" and grammar.id_for_node_kind("type_annotation", True) is not None
        self.declared: dict[tuple[int, str], int] = {}  # Definitions, by holder and key.
        self.fresh: list[str] = []  # The names declared in a module or namespace, in order, for `export` to find.
        self.constants: set[Variable] = set()
        self.frames: dict[int, Frame] = {0: self.scope.frame}  # Where each definition was made.
        self.wanted: dict[int, Expr] = {}  # By node, the type that its surroundings call for.
        self.properties: dict[int, int] = {}  # By node, the field that a constructor's parameter declares.
        self.receivers: dict[int, Expr] = {}  # By node, the object that a function is assigned to.
        self.computed: set[int] = set()  # The nodes that name a member from between square brackets.
        self.exported_names: set[tuple[int, str]] = set()  # Each is a module or namespace, and a name in it.
        self.value_names: set[bytes] = set()  # The names that are read as values, and not only as types.
        self.has_decorators = False
        self._top_level: list[int] = []  # These are private if the file is a module and does not export them.
        self._extents: dict[int, Node] = {}
        self._overloads: dict[tuple[object, str], list[int]] = {}

    def store(self, target: Node, value: Expr, keyword: str = "", extent: Node | None = None) -> None:
        """Give a value to a name or a pattern. With `const`, `let` or `var`, that declares the names."""
        raise NotImplementedError

    def finish(self) -> None:
        for signatures in self._overloads.values():
            self.merge_overloads(signatures, signatures[0])
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if (definition.parent, definition.name) in self.exported_names:
                outline.flags |= NodeFlag.EXPORTED
        # What a script declares at its top level is global.
        if self.definitions[0].flags & keys.IS_MODULE and not self.path.endswith(".d.ts"):
            for position in self._top_level:
                if not self.outlines[position].flags & NodeFlag.EXPORTED:
                    self.outlines[position].flags |= NodeFlag.PRIVATE

    def describe(self, definition: int, name: Node, extent: Node) -> None:
        outline, node_type = self.outlines[definition], extent.type
        if node_type in _NAMED_EXPRESSIONS:
            outline.flags = NodeFlag.USED_AS_VALUE
        elif node_type == "export_statement":
            outline.flags = NodeFlag.EXPORTED
        elif node_type in _DECLARATIONS:
            if self.scope.frame is not self.frames[0]:
                outline.flags = NodeFlag.PRIVATE
            elif self.definitions[definition].parent == 0:
                self._top_level.append(definition)
        elif outline.name.startswith("#"):
            outline.flags = NodeFlag.PRIVATE
        declaration = extent.children[-1] if node_type == "export_statement" else extent
        for node in (extent,) if declaration is extent else (extent, declaration):
            self._read_modifiers(definition, node, name.start_byte)

    def _read_modifiers(self, definition: int, node: Node, end: int) -> None:
        if node.start_byte >= end:
            return
        for child in node.children:
            if child.start_byte >= end:
                break
            if child.type == "decorator":
                self.add_decorators(definition, [child])
            elif child.type in _MODIFIERS:
                self.outlines[definition].flags |= _MODIFIER_FLAGS.get(self.text(child), 0)

    def add_decorators(self, definition: int, nodes: Iterable[Node]) -> None:
        self.has_decorators = True
        super().add_decorators(definition, nodes)

    def import_timing(self) -> str:
        if self.path.endswith(".d.ts"):
            return ImportTiming.TYPES
        return ImportTiming.LOAD if self.scope.frame is self.frames[0] else ImportTiming.DEFERRED

    def _module_name(self) -> str:
        return super()._module_name().removesuffix(".d")

    # Nodes.

    def wrap(self, inner: Node, outer: Node) -> None:
        """Let a declaration begin where its `export` or `declare` does."""
        self._extents[inner.id] = self.extent(outer)

    def extent(self, node: Node) -> Node:
        return self._extents.get(node.id, node)

    def doc(self, node: Node) -> str:
        # Finding a sibling is slow, and most definitions have no comment near them.
        before = self.source[max(0, node.start_byte - 400) : node.start_byte].rstrip()
        line = before[before.rfind(b"\n") + 1 :]
        return self.comment_above(node) if line.endswith((b"*/", b")")) or b"//" in line or b"@" in line else ""

    def key(self, node: Node | None) -> str:
        """A property's name, or a string's text."""
        if node is not None and node.type == "computed_property_name" and (inner := children(node)):
            node = inner[0] if inner[0].type == "string" else node
        text = self.text(node)
        if node is not None and node.id in self.computed:
            return f"[{text}]"
        return text[1:-1] if text[:1] in ("'", '"', "`") else text

    def unwrapped(self, node: Node) -> Node:
        while node.type in WRAPPERS and (parts := children(node)):
            node = parts[0]
        return node

    def visit_as(self, node: Node | None, wanted: Expr) -> Expr:
        if wanted and node is not None:
            self.wanted[node.id] = wanted
        return self.visit(node)

    # Expressions.

    def operator(self, name: str, *values: Expr) -> Expr:
        """A type that is computed from others."""
        return self.special("operator", *values, text=name)

    def literal(self, text: str) -> Expr:
        return self.special("literal", text=text[:80])

    def first(self, *values: Expr) -> Expr:
        """The first of the values of which anything is known."""
        known = [value for value in values if value]
        return self.special("first", *known) if len(known) > 1 else next(iter(known), UNKNOWN)

    def loosened(self, value: Expr) -> Expr:
        """Any value of the same type as this one."""
        return self.special("loosened", value) if value > NULL else UNKNOWN

    def record(self, fields: list[tuple[str, Expr]]) -> Expr:
        return self.make(Op.RECORD, tuple([name for name, _ in fields]), tuple([value for _, value in fields]))

    # Names.

    def read(self, variable: Variable, scope: Scope) -> Expr:
        if scope.frame is not self.scope.frame and variable in self.constants and not variable.declared:
            return variable.assigned[0]
        return super().read(variable, scope)

    def function_scope(self) -> Scope:
        """Where `var` declares its names."""
        scope = self.scope
        while scope.holder is None and scope.outer is not None and scope.outer.frame is scope.frame:
            scope = scope.outer
        return scope

    def name_value(self, name: str, value: Expr, scope: Scope | None = None) -> None:
        """Make a definition or an import visible as a value."""
        scope = scope or self.scope
        if scope.holder is not None:
            self.add_member(scope.holder, name, value)
            self.fresh.append(name)
            return
        variable = self.declare(name, scope=scope)
        variable.current, variable.named = value, True
        variable.assigned.append(value)

    def name_definition(self, definition: int, scope: Scope | None = None) -> None:
        scope, name = scope or self.scope, self.definitions[definition].name
        self.frames[definition] = scope.frame
        if scope.holder is not None:
            self.declared.setdefault((scope.holder, name), definition)
        self.name_value(name, self.reference(definition), scope)

    def name_type(self, definition: int) -> None:
        """A local type and a local value can share a name without hiding each other."""
        name = self.definitions[definition].name
        self.name_value(name if self.scope.holder is not None else f":{name}", self.reference(definition))

    def top_level(self, home: int, name: str) -> int | None:
        """The definition in this file that a name which is not local stands for."""
        while home >= 0:
            if (found := self.declared.get((home, name))) is not None:
                return found
            home = self.definitions[home].parent
        return None

    def group_overloads(self, place: object, key: str, function: int, *, implemented: bool) -> None:
        if implemented:
            self.merge_overloads(self._overloads.pop((place, key), ()), function)
        else:
            self.definitions[function].flags |= Flag.OVERLOAD
            self._overloads.setdefault((place, key), []).append(function)

    def overloads(self, place: object, key: str) -> list[int]:
        return self._overloads.get((place, key), [])
