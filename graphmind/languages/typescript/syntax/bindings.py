"""Holds the state that all parts of the TypeScript walker share, and binds names to definitions and imports.

A definition is referred to by its position in `self.definitions`, and definition 0 is the file itself. A container is a
definition that has members, such as a module or a class.
"""

from __future__ import annotations

from collections.abc import Iterable

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.preprocessing import restore_hidden_tokens
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.scopes import Frame, Scope, Variable
from graphmind.syntax.visitor import children
from graphmind.syntax.walker import Walker

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
# Each of these expressions has the value of the expression inside it.
WRAPPERS = frozenset({"parenthesized_expression", "non_null_expression", "satisfies_expression"})
# These expressions are contextually typed: their meaning depends on the type that their context expects.
CONTEXTUALLY_TYPED = FUNCTIONS | {
    "object",
    "array",
    "parenthesized_expression",
    "ternary_expression",
    "binary_expression",
}
# Only this many bytes before a declaration are searched for the end of a comment, which bounds the cost.
_MAX_COMMENT_LOOKBEHIND = 400
# A literal type keeps only this much of its text, which is enough to tell literals apart.
_MAX_LITERAL_CHARS = 80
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


class BindingWalker(Walker):
    decorator_node_types = ("decorator",)
    folder_modules = ("index",)

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, restore_hidden_tokens(source), language, grammar)
        self.is_typescript = (
            language.name != "javascript" and grammar.id_for_node_kind("type_annotation", True) is not None
        )
        # This maps a container and a member's key to the member's definition.
        self.member_definitions: dict[tuple[int, str], int] = {}
        # This lists the names declared in modules and namespaces, in order. An `export` statement exports the names
        # that are appended while its declaration is walked.
        self.declared_names: list[str] = []
        self.constants: set[Variable] = set()
        # This maps a definition to the frame (the state of the enclosing function) that the definition lies in.
        self.frames: dict[int, Frame] = {0: self.scope.frame}
        # This maps a node's id to the type that its context expects.
        self.expected_types: dict[int, Expr] = {}
        # This maps the node id of a constructor's parameter to the field that it declares.
        self.parameter_properties: dict[int, int] = {}
        # This maps a function's node id to the object that the function is assigned to.
        self.receivers: dict[int, Expr] = {}
        # These are the ids of the nodes that name a member in square brackets, such as `Symbol.iterator`.
        self.computed_keys: set[int] = set()
        # Each entry is a module or namespace, and a name that it exports.
        self.exported_names: set[tuple[int, str]] = set()
        # These names are read as values, and not only as types.
        self.value_names: set[bytes] = set()
        self.has_decorators = False
        # These definitions become private if the file is a module and does not export them.
        self._top_level: list[int] = []
        self._extents: dict[int, Node] = {}
        self._overloads: dict[tuple[object, str], list[int]] = {}

    def store(self, target: Node, value: Expr, keyword: str = "", extent: Node | None = None) -> None:
        """Assigns a value to a name or a pattern. If `keyword` is `const`, `let` or `var`, it declares the names."""
        raise NotImplementedError

    def finish(self) -> None:
        for signatures in self._overloads.values():
            self.merge_overloads(signatures, signatures[0])
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if (definition.parent, definition.name) in self.exported_names:
                outline.flags |= NodeFlag.EXPORTED
        # A module's unexported names are private. A script's top-level names are global, so they are left alone.
        if self.definitions[0].flags & keys.IS_MODULE and not self.path.endswith(".d.ts"):
            for position in self._top_level:
                if not self.outlines[position].flags & NodeFlag.EXPORTED:
                    self.outlines[position].flags |= NodeFlag.PRIVATE

    def complete_outline(self, definition: int, name: Node, extent: Node) -> None:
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
        self._read_modifiers(definition, extent, name.start_byte)
        if declaration is not extent:
            self._read_modifiers(definition, declaration, name.start_byte)

    def _read_modifiers(self, definition: int, node: Node, end: int) -> None:
        """Records the decorators and modifiers among a node's children, up to the byte `end`."""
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

    def include_wrapper(self, inner: Node, outer: Node) -> None:
        """Records that the declaration `inner` starts at `outer`, which is the `export`, `declare` or statement around
        it.
        """
        self._extents[inner.id] = self.extent(outer)

    def extent(self, node: Node) -> Node:
        """Returns the node that spans a whole declaration, including any `export` or `declare`."""
        return self._extents.get(node.id, node)

    def doc_comment(self, node: Node) -> str:
        """Returns the doc comment of a declaration, or an empty string."""
        # Finding a sibling is slow, so the tree is searched only if the line above looks like a comment or decorator.
        before = self.source[max(0, node.start_byte - _MAX_COMMENT_LOOKBEHIND) : node.start_byte].rstrip()
        line = before[before.rfind(b"\n") + 1 :]
        return self.comment_above(node) if line.endswith((b"*/", b")")) or b"//" in line or b"@" in line else ""

    def key_text(self, node: Node | None) -> str:
        """Returns a property's name, or a string's text without its quotes."""
        if node is not None and node.type == "computed_property_name" and (inner := children(node)):
            node = inner[0] if inner[0].type == "string" else node
        text = self.text(node)
        if node is not None and node.id in self.computed_keys:
            return f"[{text}]"
        return text[1:-1] if text[:1] in ("'", '"', "`") else text

    def unwrap(self, node: Node) -> Node:
        """Returns the expression inside any parentheses, `!` or `satisfies`."""
        while node.type in WRAPPERS and (parts := children(node)):
            node = parts[0]
        return node

    def visit_expecting(self, node: Node | None, expected: Expr) -> Expr:
        """Visits an expression whose context expects a certain type."""
        if expected and node is not None:
            self.expected_types[node.id] = expected
        return self.visit(node)

    # Expressions.

    def computed_type(self, name: str, *values: Expr) -> Expr:
        """Returns the type that a type operator, such as `keyof`, computes from these operands."""
        return self.special("type_operator", *values, text=name)

    def string_literal_type(self, text: str) -> Expr:
        return self.special("string_literal", text=text[:_MAX_LITERAL_CHARS])

    def first_known(self, *values: Expr) -> Expr:
        """Returns an expression for the first of these values that the resolver knows."""
        known = [value for value in values if value]
        return self.special("first_known", *known) if len(known) > 1 else next(iter(known), UNKNOWN)

    def widen(self, value: Expr) -> Expr:
        """Returns the widened type of a value, such as `string` for a string literal."""
        return self.special("widened_type", value) if value > NULL else UNKNOWN

    def record(self, fields: list[tuple[str, Expr]]) -> Expr:
        """Returns the value of an object literal or object type with these fields."""
        return self.make(Op.RECORD, tuple([name for name, _ in fields]), tuple([value for _, value in fields]))

    # Names.

    def read(self, variable: Variable, scope: Scope) -> Expr:
        # A constant is assigned only once, so a closure that captures it sees that value.
        if scope.frame is not self.scope.frame and variable in self.constants and not variable.declared:
            return variable.assigned[0]
        return super().read(variable, scope)

    def bind_value(self, name: str, value: Expr, scope: Scope | None = None) -> None:
        """Makes a definition or an import visible as a value."""
        scope = scope or self.scope
        if scope.container is not None:
            self.add_member(scope.container, name, value)
            self.declared_names.append(name)
            return
        variable = self.declare(name, scope=scope)
        variable.current, variable.is_definition = value, True
        variable.assigned.append(value)

    def bind_definition(self, definition: int, scope: Scope | None = None) -> None:
        """Makes a definition visible as a value under its own name."""
        scope, name = scope or self.scope, self.definitions[definition].name
        self.frames[definition] = scope.frame
        if scope.container is not None:
            self.member_definitions.setdefault((scope.container, name), definition)
        self.bind_value(name, self.reference(definition), scope)

    def bind_type(self, definition: int) -> None:
        """Makes a type visible. A local type is bound as `:Name`, so that it does not hide a value called `Name`."""
        name = self.definitions[definition].name
        self.bind_value(name if self.scope.container is not None else f":{name}", self.reference(definition))

    def find_top_level(self, container: int, name: str) -> int | None:
        """Returns the definition in this file that a non-local name refers to, searching outwards from `container`."""
        while container >= 0:
            if (definition := self.member_definitions.get((container, name))) is not None:
                return definition
            container = self.definitions[container].parent
        return None

    def group_overloads(self, container: object, key: str, function: int, *, implemented: bool) -> None:
        """Records a function overload. If it is the implementation, the earlier signatures are merged into it."""
        if implemented:
            self.merge_overloads(self._overloads.pop((container, key), ()), function)
        else:
            self.definitions[function].flags |= Flag.OVERLOAD
            self._overloads.setdefault((container, key), []).append(function)

    def overloads(self, container: object, key: str) -> list[int]:
        """Returns the signatures of this name that have no implementation yet."""
        return self._overloads.get((container, key), [])
