"""Expressions, and the statements that open a scope."""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.tokens import PRIMITIVES
from graphmind.languages.c.syntax.types import TEMPLATES, Types
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import children

_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")
_TESTS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||", "and", "or", "!", "not"})
_NAMES = ("identifier", "qualified_identifier", "template_function", "type_identifier", "template_type")
_TEMPORARIES = ("call_expression", "string_literal", "number_literal", "compound_literal_expression", "new_expression")
_WORD_START = re.compile(r"[A-Za-z_$\x80-\xff](?<!\w.)", re.ASCII)

# For `scan`: nodes that name nothing, and nodes that only combine what is inside them.
_SILENT = frozenset(
    {
        "number_literal",
        "string_literal",
        "char_literal",
        "comment",
        "true",
        "false",
        "null",
        "break_statement",
        "continue_statement",
        "goto_statement",
        "statement_identifier",
    }
)
_COMBINING = frozenset(
    {
        "expression_statement",
        "binary_expression",
        "unary_expression",
        "pointer_expression",
        "update_expression",
        "parenthesized_expression",
        "subscript_expression",
        "conditional_expression",
        "sizeof_expression",
        "concatenated_string",
        "else_clause",
        "labeled_statement",
        "case_statement",
        "do_statement",
    }
)
# In C++, a condition can declare a variable, and a list can be assigned.
_COMBINING_IN_C = _COMBINING | {"if_statement", "while_statement", "switch_statement", "assignment_expression"}
_BLOCKS = frozenset({"compound_statement", "for_statement", "if_statement", "while_statement", "switch_statement"})


class Values(Types):
    def in_order(self, node: Node, *, valued: bool = True) -> Expr:
        """Walk a node's children, with the directives that lie between them. Its value is that of the last."""
        value, broken = UNKNOWN, node.has_error
        if not (valued or broken) and self.due >= node.end_byte:
            self.scan(node.named_children)
            return value
        parts = node.named_children if broken else children(node)
        for child in parts:
            if self.due < child.start_byte:
                self.catch_up(child.start_byte)
            if broken or self.due < child.end_byte or (valued and child is parts[-1]):
                value = self.visit(child)
            else:
                self.scan([child])
        self.catch_up(node.end_byte)
        return value

    def scan(self, nodes: list[Node]) -> None:
        """Record the uses in code whose value nothing needs. That is most code, and takes less than `visit`."""
        combining, pending = _COMBINING_IN_C if self.repaired.grammar == "c" else _COMBINING, nodes[::-1]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in combining:
                pending += node.named_children[::-1]
            elif kind == "identifier":
                self.on_identifier(node)
            elif kind in _SILENT:
                continue
            elif kind == "call_expression" and (given := self._plain_call(node)) is not None:
                pending += given[::-1]
            elif kind in _BLOCKS:
                self.within_depth(self.body, node)
            elif kind == "return_statement" and self.scope.frame.expected:
                pending += node.named_children[::-1]
            else:
                self.visit(node)

    def block(self, node: Node, *, valued: bool = True) -> Expr:
        outer = self.scope
        self.push()
        value = self.in_order(node, valued=valued)
        self.scope = outer
        return value

    def body(self, node: Node) -> Expr:
        return self.block(node, valued=False)

    on_compound_statement = on_for_statement = on_if_statement = on_while_statement = block
    on_switch_statement = on_catch_clause = block
    on_ERROR = on_case_statement = on_expression_statement = on_comma_expression = in_order
    on_parenthesized_expression = on_extension_expression = on_parameter_pack_expansion = Types.last_value

    def on_return_statement(self, node: Node) -> Expr:
        self.scope.frame.returns.append(self.last_value(node))
        return UNKNOWN

    def on_for_range_loop(self, node: Node) -> Expr:
        self.push()
        self.field(node, "initializer")
        element = self.make(Op.ELEMENT, self.field(node, "right"))
        self.local(node, node.child_by_field_name("declarator"), self.type_of(node), element)
        self.field(node, "body")
        self.pop()
        return UNKNOWN

    def local(self, declaration: Node, node: Node | None, base: Expr, given: Expr) -> None:
        """Declare a variable, whose type is that of `given` if it is left to be deduced."""
        name, value, function, shape, _ = self.declarator(node, base)
        if function is not None:
            value = self.make(Op.SIGNATURE, (), value)
        if name is not None and name.type == "structured_binding_declarator":
            for position, part in enumerate(children(name)):
                self.hold(self.text(part), self.make(Op.ITEM, given, position))
        elif name is not None:
            self.hold(self.text(name), value or self.deduced(declaration, shape, given))

    def deduced(self, declaration: Node, shape: str, given: Expr) -> Expr:
        value = given if "&" in shape or not given else self.special("copy", given)
        return self.special("const", value) if value and self.has(declaration, "const") else value

    def hold(self, name: str, value: Expr) -> None:
        self.bind(name, value).declared = value

    def on_parameter_declaration(self, node: Node) -> Expr:
        self.local(node, node.child_by_field_name("declarator"), self.type_of(node), UNKNOWN)
        self.field(node, "default_value")
        return UNKNOWN

    on_optional_parameter_declaration = on_variadic_parameter_declaration = on_parameter_declaration

    def on_lambda_expression(self, node: Node) -> Expr:
        captures = children(node.child_by_field_name("captures"))
        made = {
            self.text(it.child_by_field_name("left")): self.field(it, "right") for it in captures if it.child_count > 2
        }
        outer, frame = self.scope, Frame()
        self.push(frame)
        for name, value in made.items():
            self.hold(name, value)
        for parameter in children(node.child_by_field_name("template_parameters")):
            self.hold(self.text(parameter).split()[-1], UNKNOWN)
        result = UNKNOWN
        for part in children(node.child_by_field_name("declarator")):
            result = self.type(part.named_children[-1]) if part.type == "trailing_return_type" else self.visit(part)
        self.field(node, "body")
        self.scope = outer
        return self.make(Op.SIGNATURE, (), result or next(iter(frame.returns), UNKNOWN))

    # Names and members.

    def on_identifier(self, node: Node) -> Expr:
        start = node.start_byte
        name = self.source[start : node.end_byte].decode("utf-8", "ignore")
        found = self.find(name)
        if found and not found[0].named:
            return self.read(*found)
        if found or self.macro_start is not None:
            return self.on_qualified_identifier(node)
        value = self.global_name(name, start)
        self.use_at("references", self.free(value, UNKNOWN, start), name, start)
        return value

    def on_qualified_identifier(self, node: Node) -> Expr:
        value, name, _ = self.named(node)
        if name is not None:
            self.use("references", self.target(value, UNKNOWN, node.start_byte), name)
        return value

    on_template_function = on_qualified_identifier

    def on_type_descriptor(self, node: Node) -> Expr:
        return self.type(node)

    def on_this(self, node: Node) -> Expr:
        return self.special("this", self.reference(self.scope.lookup_scope))

    def on_field_expression(self, node: Node) -> Expr:
        parts = node.children
        if len(parts) == 3 and self.macro_start is None and parts[2].type == "field_identifier":
            owner, sign, field = parts[0], parts[1].type, parts[2]
            if sign in ("->", "."):
                value, start = self.visit(owner), field.start_byte
                text = self.source[start : field.end_byte].decode("utf-8", "ignore")
                if value and sign == "->":
                    value = self.make(Op.SPECIAL, "arrow", (value,), "")
                value = self.make(Op.MEMBER, value, text)
                self.use_at("references", value, text, start)
                return value
        value, name, _ = self._member(node)
        return value if name is None else self.use("references", value, name)

    def _member(self, node: Node) -> tuple[Expr, Node | None, tuple[Expr, ...]]:
        owner, name = self.field(node, "argument"), node.child_by_field_name("field")
        sign = self.text(node.child_by_field_name("operator"))
        if name is None or "*" in sign:
            return UNKNOWN, None, ()
        if name.type == "qualified_identifier":
            return self.named(name)
        if name.type == "field_identifier" and self.macro_start is not None:
            found = self.find(self.text(name))
            if found and self.read(*found) == self.special("parameter"):
                return self.special("parameter"), name, ()
        return self.named(name, self.special("arrow", owner) if sign == "->" and owner else owner)

    # Calls.

    def _plain_call(self, node: Node) -> list[Node] | None:
        """Record a C call of a global name, and return its arguments, still to be walked. None for any other call."""
        if self.cpp or self.macro_start is not None:
            return None
        parts, start = node.children, node.start_byte
        if len(parts) != 2 or parts[0].type != "identifier":
            return None
        name = self.source[start : parts[0].end_byte].decode("utf-8", "ignore")
        if name in PRIMITIVES or self.find(name):
            return None
        callee = self.free(self.global_name(name, start, called=True), self._no_arguments, start)
        self.use_at("calls", callee, name, start, self._no_arguments)
        return parts[1].named_children

    @cached_property
    def _no_arguments(self) -> Expr:
        return self.arguments()

    def on_call_expression(self, node: Node) -> Expr:
        function, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        bracketed = False
        while function is not None and function.type in ("parenthesized_expression", "pointer_expression"):
            inner = children(function)
            if function.type == "pointer_expression" and (
                not inner or inner[-1].type not in (*_NAMES, "field_expression")
            ):
                break
            function, bracketed = inner[-1] if inner else None, True
        if function is None:
            return self.last_value(node)
        if function.type == "primitive_type" or (function.type == "identifier" and self.text(function) in PRIMITIVES):
            self.visit(given)
            return self.type(function) if function.type == "primitive_type" else self.primitive(self.text(function))
        if function.type in TEMPLATES and self.text(function.named_children[0]) in _CASTS:
            self.visit(given)
            return next(iter(self.template_arguments(function)), UNKNOWN)
        if function.type == "field_expression":
            callee, name, types = self._member(function)
        elif function.type in _NAMES:
            callee, name, types = self.named(function, called=not bracketed)
        else:
            callee, name, types = self.visit(function), None, ()
        arguments = self.given(given, types)
        if self.op(callee) == Op.NAME and bracketed:
            callee = self.make(Op.NAME, self.scope.lookup_scope, marks.UNEXPANDED + self.text(name))
        elif self.op(callee) == Op.NAME and self.cpp and len(self.table[arguments][1]):
            callee = self.special("associated", callee, arguments)
        if name is not None and callee != self.special("parameter"):
            self.use("calls", self.target(callee, arguments, node.start_byte), name, arguments, self.spelling(name))
        return self.make(Op.CALL, callee, arguments)

    def given(self, node: Node | None, types: tuple[Expr, ...] = ()) -> Expr:
        """A call's arguments. C has no overloads, so there they are left out."""
        if not self.cpp:
            self.scan(node.named_children if node else [])
            return self.make(Op.ARGUMENTS, (), (), types)
        values = []
        for argument in children(node) if node is None or not node.has_error else node.named_children:
            value = self.visit(argument)
            if argument.type != "comment":
                pack = argument.type == "parameter_pack_expansion" or self.text(argument)[:11] == "__VA_ARGS__"
                wrapper = "pack" if pack else "temporary" if argument.type in _TEMPORARIES else ""
                values.append(self.special(wrapper, value) if wrapper else value)
        return self.arguments(values, types=types)

    def construct_here(self, type_: Node | None, given: Node | None) -> Expr:
        """Record the call of a constructor, and return the value that it makes."""
        if type_ is None or type_.type not in _NAMES or not self.cpp:
            self.visit(given)
            return self.type(type_)
        class_, name, types = self.named(type_)
        arguments = self.given(given, types)
        if name is not None:
            self.use("calls", self.special("class", class_), name, arguments)
        return self.instance(class_, types)

    def on_new_expression(self, node: Node) -> Expr:
        self.field(node, "placement")
        self.field(node, "declarator")
        return self.pointer(
            self.construct_here(node.child_by_field_name("type"), node.child_by_field_name("arguments"))
        )

    def on_compound_literal_expression(self, node: Node) -> Expr:
        type_, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if type_ is not None and type_.type != "type_descriptor":
            return self.construct_here(type_, value)
        made = self.type(type_)
        self.initialise(value, made)
        return made

    def initialise(self, node: Node | None, type_: Expr) -> Expr:
        """Walk an initial value. In a list, `.name =` is a field of the type."""
        if node is None or node.type != "initializer_list":
            return self.visit(node)
        shift = self.macro_start or 0
        if not _WORD_START.search(self.repaired.text.bare, node.start_byte + shift, node.end_byte + shift):
            self.catch_up(node.end_byte)
            return UNKNOWN  # A table of literals.
        for item in node.named_children:
            kind = item.type
            if self.due < item.start_byte:
                self.catch_up(item.start_byte)
            if kind in _SILENT:
                continue
            if kind == "initializer_list":
                self.within_depth(self.initialise, item, self.make(Op.SPECIAL, "listed", (type_,), ""))
                continue
            if kind != "initializer_pair":
                self.scan([item])
                continue
            part = type_
            for designator in item.children_by_field_name("designator"):
                if designator.type == "field_designator":
                    name = designator.named_children[-1]
                    part = self.make(Op.MEMBER, part, text := self.text(name))
                    self.use_at("references", part, text, name.start_byte + shift)
                else:
                    self.visit(designator)
                    part = self.special("listed", part)
            self.fill_with(item.child_by_field_name("value"), part)
        return UNKNOWN

    def fill_with(self, node: Node | None, type_: Expr) -> None:
        """As `initialise`, where the value is not needed."""
        if node is not None and node.type == "initializer_list":
            self.within_depth(self.initialise, node, type_)
        elif node is not None:
            self.scan([node])

    def on_initializer_list(self, node: Node) -> Expr:
        return self.initialise(node, UNKNOWN)

    # Operators.

    def operator(self, sign: str, *values: Expr) -> Expr:
        return self.special("operator", *values, text=sign) if values[0] else UNKNOWN

    def on_pointer_expression(self, node: Node) -> Expr:
        value = self.field(node, "argument")
        return self.pointer(value) if node.children[0].type == "&" else self.operator("*", value)

    def on_subscript_expression(self, node: Node) -> Expr:
        container, *indexes = self.visit_all(node.named_children) or [UNKNOWN]
        return self.operator("[]", container, *(indexes if self.cpp else ()))

    on_subscript_argument_list = Types.last_value

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        sign = self.text(node.child_by_field_name("operator"))
        if sign in _TESTS:
            return self.primitive("bool")
        return self.operator(sign, left, right) if self.cpp else left

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.field(node, "argument")
        return self.primitive("bool") if node.children[0].type in _TESTS else value

    def on_update_expression(self, node: Node) -> Expr:
        return self.field(node, "argument")

    def on_assignment_expression(self, node: Node) -> Expr:
        left = self.field(node, "left")
        self.initialise(node.child_by_field_name("right"), left)
        return left

    def on_conditional_expression(self, node: Node) -> Expr:
        self.field(node, "condition")
        first, second = self.field(node, "consequence"), self.field(node, "alternative")
        return self.special("either", first, second) if self.cpp else first if first > NULL else second

    def on_cast_expression(self, node: Node) -> Expr:
        self.fill_with(node.child_by_field_name("value"), UNKNOWN)
        return self.type(node.child_by_field_name("type"))

    def on_sizeof_expression(self, node: Node) -> Expr:
        self.last_value(node)
        return self.primitive("unsigned long")

    # Literals.

    def on_number_literal(self, node: Node) -> Expr:
        if not self.cpp:
            return self.primitive("int")
        text = self.text(node).lower()
        if "." in text or ("e" in text and "x" not in text):
            return self.primitive("float" if text.endswith("f") else "double")
        suffix = text[len(text.rstrip("ul")) :]
        words = ["unsigned"] * ("u" in suffix) + ["long"] * suffix.count("l")
        return self.primitive(" ".join(words) or ("zero" if text == "0" else "int"))

    def on_string_literal(self, node: Node) -> Expr:
        character = self.primitive("wchar_t" if self.source[node.start_byte] == ord("L") else "char")
        return self.pointer(self.special("const", character)) if self.cpp else character

    on_raw_string_literal = on_string_literal

    def on_concatenated_string(self, node: Node) -> Expr:
        self.last_value(node)
        return self.on_string_literal(node)

    def on_char_literal(self, node: Node) -> Expr:
        return self.primitive("char")

    def on_true(self, node: Node) -> Expr:
        return self.primitive("bool")

    on_false = on_true

    def on_null(self, node: Node) -> Expr:
        return NULL
