"""Ruby's names, literals, operators and assignments."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

CONSTANTS = ("constant", "scope_resolution")
FIELDS = ("instance_variable", "class_variable")

_PATTERNS = ("left_assignment_list", "destructured_left_assignment", "destructured_parameter")
_SPLATS = ("rest_assignment", "splat_parameter")
_MAX_TUPLE = 8


class Place(NamedTuple):
    """Where the code in hand defines things."""

    holder: int | None = 0  # The class that `def` adds to: 0 at the top level, and None where that is not known.
    side: str = ""  # `SINGLETON` inside `class << self`.
    fields: str = ""  # `SINGLETON` where `@name` belongs to the class itself.
    method: int | None = None
    key: str = ""  # The method's, for `super`.


class Values(Walker):
    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source, language, grammar)
        self.place = Place()
        self.fields: dict[tuple[int, str], int] = {}
        self.scope.holder, self.scope.receiver = None, self.builtin("Object")
        self.boolean = self.builtin("TrueClass")

    # Supplied by the layers above.

    def bare_call(self, node: Node) -> Expr:
        raise NotImplementedError

    def assign_constant(self, target: Node, extent: Node, right: Node | None, value: Expr = UNKNOWN) -> Expr:
        raise NotImplementedError

    def read_block(self, node: Node) -> None:
        """Note a read of a local variable that may be the method's captured block."""
        raise NotImplementedError

    # Names.

    def on_identifier(self, node: Node) -> Expr:
        found = self.find(self.text(node))
        if found is None:
            return self.bare_call(node)
        if found[0].named:
            self.read_block(node)
        return self.read(*found)

    def on_constant(self, node: Node) -> Expr:
        return self.constant(node, "references")

    on_scope_resolution = on_constant

    def constant(self, node: Node, kind: str, head: str = "") -> Expr:
        """Read a constant. `head` names the special rule that looks up the first name of its path."""
        scope, name = node.child_by_field_name("scope"), node.child_by_field_name("name") or node
        if scope is not None:
            inner = scope.type in CONSTANTS
            owner = self.within_depth(self.constant, scope, "references", head) if inner else self.visit(scope)
            value = self.member(owner, f"::{self.text(name)}")
        elif head and node.type == "constant":
            value = self.special(head, self.reference(self.scope.owner), text=self.text(name))
        else:
            value = self.make(Op.NAME, self.scope.lookup_scope if node.type == "constant" else 0, self.text(name))
        return self.use(kind, value, name)

    def on_self(self, node: Node) -> Expr:
        return self.scope.receiver

    def on_instance_variable(self, node: Node) -> Expr:
        return self.narrowed(self.use("references", self.member(self.scope.receiver, self.text(node)), node))

    on_class_variable = on_instance_variable

    def send(self, receiver: Expr, name: str) -> Expr:
        return self.special("send", receiver, text=name)

    def word(self, node: Node | None) -> tuple[str, Node] | None:
        """The name in a symbol or a plain string."""
        if node is not None and node.type == "simple_symbol":
            return self.text(node)[1:], node
        quoted = node is not None and node.type in ("string", "delimited_symbol", "bare_symbol", "bare_string")
        content = child_of_type(node, "string_content") if quoted and node and node.named_child_count == 1 else None
        return content and (self.text(content), content)

    def position(self, node: Node) -> tuple[int, int]:
        line, col = super().position(node)
        return line, col + (node.type == "simple_symbol")

    # Literals.

    def on_string(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("String")

    def on_regex(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Regexp")

    def on_simple_symbol(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Symbol")

    def on_integer(self, node: Node) -> Expr:
        return self.builtin("Integer" if node.type == "integer" else "Float")

    def on_true(self, node: Node) -> Expr:
        return self.boolean

    def on_nil(self, node: Node) -> Expr:
        return NULL

    def on_range(self, node: Node) -> Expr:
        return self.builtin("Range", self.union(self.visit_all(node.named_children)))

    def on_string_array(self, node: Node) -> Expr:
        self.visit_all(node.named_children)
        return self.builtin("Array", self.builtin("String" if node.type == "string_array" else "Symbol"))

    def on_array(self, node: Node) -> Expr:
        values = self.visit_all(node.named_children)
        if 1 < len(values) <= _MAX_TUPLE and len(set(values)) > 1 and not child_of_type(node, "splat_argument"):
            return self.make(Op.TUPLE, tuple(values))
        return self.builtin("Array", self.union(values))

    def on_splat_argument(self, node: Node) -> Expr:
        return self.make(Op.ELEMENT, self.last_value(node))

    def on_hash(self, node: Node) -> Expr:
        keys, values = [], []
        for pair in children(node):
            plain = pair.type == "pair"
            keys.append(self.visit(pair.children[0]) if plain else UNKNOWN)
            values.append(self._pair_value(pair) if plain else self.visit(pair))
        return self.builtin("Hash", self.union(keys), self.union(values))

    def on_pair(self, node: Node) -> Expr:
        self.visit(node.children[0])
        self._pair_value(node)
        return self.builtin("Hash")

    def _pair_value(self, pair: Node) -> Expr:
        value = pair.child_by_field_name("value")
        return self.on_identifier(pair.children[0]) if value is None else self.visit(value)

    on_chained_string = on_subshell = on_heredoc_beginning = on_character = on_string
    on_delimited_symbol = on_hash_key_symbol = on_simple_symbol
    on_float = on_integer
    on_false = on_nil
    on_symbol_array = on_string_array
    on_right_assignment_list = on_array

    # Operators. Most act on numbers and strings, so they are references: only those that reach a method leave an edge.

    def operate(self, receiver: Expr, name: str, at: Node, *values: Expr) -> Expr:
        if not receiver:
            return UNKNOWN
        return self.call(self.use("references", self.send(receiver, name), at, called=name), *values)

    def on_binary(self, node: Node) -> Expr:
        left, at, right = (node.child_by_field_name(name) for name in ("left", "operator", "right"))
        operator = self.text(at)
        if operator in ("&&", "and", "||", "or"):
            return self._logical(node, left, right, conjunction=operator in ("&&", "and"))
        first, second = self.visit(left), self.visit(right)
        if left is None or right is None or at is None:
            return UNKNOWN
        if operator == "<<":
            self.grow(left, second)
        elif operator == "===" and left.type in CONSTANTS:
            self.record_type_test(node, right, second, self.instance(first))
        result = self.operate(first, operator, at, second)
        return self.boolean if operator in ("==", "!=", "===") else result

    def _logical(self, node: Node, left: Node | None, right: Node | None, *, conjunction: bool) -> Expr:
        exited, self.unreachable = self.unreachable, False
        value = self.short_circuit(node, left, right, conjunction=conjunction)
        if self.unreachable:
            self.assume(left, holds=not conjunction)  # As in `valid or raise`.
        self.unreachable = exited
        return value

    def on_unary(self, node: Node) -> Expr:
        operator, operand = node.children[0], node.child_by_field_name("operand")
        if operator.type == "defined?":
            count = len(self.uses)
            self.visit(operand)
            for use in self.uses[count:][-1:]:
                use.kind = "references"
            return self.builtin("String")
        value = self.visit(operand)
        if operator.type not in ("!", "not"):
            return self.operate(value, f"{operator.type}@".replace("~@", "~"), operator)
        self.propagate_tests(node, operand, negated=True)
        return self.boolean

    def on_element_reference(self, node: Node) -> Expr:
        parts = children(node)
        container, *values = self.visit_all(parts)
        result = self.operate(container, "[]", child_of_type(node, "[") or node, *values)
        if container and len(parts) == 2 and parts[1].type == "integer":
            return self.special("item", container, result, text=self.text(parts[1])[:4])
        return result

    # Assignments.

    def on_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        if target.type in CONSTANTS:
            return self.assign_constant(target, node, right)
        if target.type == "identifier" and not self.find(self.text(target)):
            self.declare(self.text(target))  # It is a variable from here on, on the right side too.
        value = self.visit(right)
        self.store(target, value, node)
        return value

    def on_operator_assignment(self, node: Node) -> Expr:
        target, at, right = (node.child_by_field_name(name) for name in ("left", "operator", "right"))
        if target is None or at is None:
            return self.last_value(node)
        if target.type in CONSTANTS:
            return self.assign_constant(target, node, right)
        count, operator = len(self.uses), self.text(at)[:-1]
        if target.type == "identifier":
            found = self.find(self.text(target))
            before = found[0].current if found else NULL
        else:
            before = self.visit(target)
        visited, given = len(self.uses), self.walk_branches([(None, right)])
        if operator not in ("||", "&&"):
            given = self.operate(before, operator, at, given)
        value = self.union((before, given)) if operator == "||" else given
        if target.type in FIELDS:
            del self.uses[count:visited]
        self.store(target, value if target.type == "identifier" else given, node)
        return value

    def store(self, target: Node, value: Expr, extent: Node | None = None, *, fresh: bool = False) -> None:
        """Assign to a name, an attribute, an element or a pattern. `fresh` starts new variables, as parameters do."""
        self.within_depth(self._store, target, value, extent or target, fresh)

    def _store(self, target: Node, value: Expr, extent: Node, fresh: bool) -> None:
        kind, name = target.type, target.child_by_field_name("method")
        if kind in ("identifier", "hash_key_symbol"):
            found = None if fresh else self.find(self.text(target))
            self.assign(found[0] if found else self.declare(self.text(target)), value)
        elif kind in FIELDS:
            self._store_field(target, value, extent)
        elif kind in CONSTANTS:
            self.assign_constant(target, extent, None, value)
        elif kind == "call" and name is not None:
            setter = f"{self.text(name)}="
            self.use("calls", self.send(self.field(target, "receiver"), setter), name, called=setter)
        elif kind == "element_reference":
            self.operate(self.visit_all(children(target))[0], "[]=", child_of_type(target, "[") or target)
            self.grow(target.children[0], value)
        elif kind in _PATTERNS:
            self.unpack(children(target), value, fresh=fresh)
        else:
            self.visit(target)

    def unpack(self, targets: list[Node], value: Expr, *, fresh: bool) -> None:
        after_splat = False
        for position, target in enumerate(targets):
            after_splat |= target.type in _SPLATS
            item = self.make(Op.ELEMENT, value) if after_splat else self.make(Op.ITEM, value, position)
            for inner in children(target) if target.type in _SPLATS else ():
                self.store(inner, self.builtin("Array", item), fresh=fresh)
            if target.type not in _SPLATS:
                self.store(target, item, fresh=fresh)

    def _store_field(self, target: Node, value: Expr, extent: Node) -> None:
        name = self.text(target)
        member = self.member(self.scope.receiver, name)
        self.forget_tests(member)
        if not self.hold(name, "" if name.startswith("@@") else self.place.fields, value, target, extent):
            self.use("references", member, target)

    def hold(self, name: str, side: str, value: Expr, at: Node, extent: Node, flags: int = 0) -> bool:
        """Give a value to an instance variable, and return whether that defined it."""
        holder = self.place.holder
        if not holder:
            return False
        key = side + name + ("=" if flags else "")
        field = self.fields.get((holder, key))
        if fresh := field is None:
            signature = self.first_line(extent)
            field = self.define("field", at, extent, signature=signature, parent=holder, called=name, flags=flags)
            self.fields[holder, key], self.definitions[field].value = field, NULL
            self.add_member(holder, key, self.reference(field))
            self.publish(side + name, self.reference(field))
        assert field is not None
        self.add_value(field, value)
        return fresh

    def grow(self, container: Node, value: Expr) -> None:
        """Note that a value is put into whatever container a variable holds."""
        added = self.special("added", value)
        for _ in range(_MAX_TUPLE):
            if container.type == "element_reference":
                added = self.special("added", added)
            elif container.type not in ("parenthesized_statements", "operator_assignment", "binary"):
                break
            container = container.named_child(0) or container if container.named_child_count else container
        name = self.text(container) if container.type in ("identifier", *FIELDS) else ""
        if name.startswith("@"):
            self.hold(
                name, "" if name.startswith("@@") else self.place.fields, added, container, container, Flag.HIDDEN
            )
        elif found := self.find(name):
            self.assign(found[0], self.special("grown", self.read(*found), added))
        elif name:
            # A reader, most likely of the variable of its own name.
            self.hold(f"@{name}", self.place.fields, added, container, container, Flag.HIDDEN)
