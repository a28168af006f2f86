"""Ruby's calls and blocks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax.control import Control
from graphmind.languages.ruby.syntax.keys import BLOCK, BLOCK_SELF
from graphmind.languages.ruby.syntax.values import Place
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

EVALUATORS = {"instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval", "module_exec"}

_SENDERS = {"send", "__send__", "public_send", "try", "try!"}
_REFLECTORS = {"method", "public_method", "instance_method", "to_enum", "enum_for"}
_ADDERS = {"push", "append", "unshift", "prepend", "add", "add?", "insert", "store"}
_JOINERS = {"concat", "merge!", "update", "replace", "map!", "collect!", "transform_values!"}
_TESTS = {"is_a?", "kind_of?", "instance_of?"}
_CONDITIONS = {"if", "unless", "elsif", "if_modifier", "unless_modifier", "conditional", "unary", "block_argument"}
_NUMBERED = {"_1": 0, "_2": 1, "it": 0}


class Calls(Control):
    # The callee and arguments of the call whose block is in hand, if the block names no parameters.
    _implicit: tuple[Expr, Expr] | None = None

    @cached_property
    def yields(self) -> dict[int, list[list[Expr]]]:
        """The arguments that each method gives its block."""
        return {}

    def macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        """Walk a call that defines or loads something. None means that it is an ordinary call."""
        raise NotImplementedError

    def block_result(self, node: Node) -> Expr:
        """What the block of the method in hand returns."""
        raise NotImplementedError

    @contextmanager
    def placed(self, place: Place) -> Iterator[None]:
        outer, self.place = self.place, place
        yield
        self.place = outer

    def own(self, name: str) -> Expr:
        """A method that is called without a receiver."""
        return self.special("own", self.scope.receiver, text=name)

    def bare_call(self, node: Node) -> Expr:
        name = self.text(node)
        if name in _NUMBERED and self._implicit:
            return self.special("yielded", *self._implicit, text=f"{_NUMBERED[name]}/{_NUMBERED[name] + 1}")
        if name in ("__FILE__", "__ENCODING__", "__LINE__"):
            return self.builtin("String")
        if (value := self.macro(name, node, None, [])) is not None:
            return value
        self.unreachable |= name == "raise"
        return self.call(self.use("calls", self.own(name), node, called=name))

    def on_call(self, node: Node) -> Expr:
        receiver, at = node.child_by_field_name("receiver"), node.child_by_field_name("method")
        nodes, name = children(node.child_by_field_name("arguments")), self.text(at) or "call"
        if (value := self.macro(name, node, receiver, nodes)) is not None:
            return value
        owner = self.scope.receiver if receiver is None else self.visit(receiver)
        if name == "class" and receiver is not None:
            return self.special("class", owner)
        if at is not None and at.type == "super":
            callee = self._super(at, forwards=not node.child_by_field_name("block"))
        else:
            callee = self.own(name) if receiver is None else self.send(owner, name)
            if at is not None:
                self.use("calls", callee, at, called=name)
        if nodes and (name in _SENDERS or name in _REFLECTORS) and (word := self.word(nodes[0])):
            named = self.send(self.instance(owner) if name == "instance_method" else owner, word[0])
            self.use("calls" if name in _SENDERS else "references", named, word[1], called=word[0])
            if name in _SENDERS:
                callee, name, nodes = named, word[0], nodes[1:]
            elif name.endswith("method"):
                return self.special("method", named)
        values = self._call_arguments(node, callee, owner, name, nodes)
        if receiver is not None and values[0]:
            self._after_call(node, receiver, owner, name, values[0])
        if receiver is None and name in ("raise", "fail", "throw", "exit", "abort"):
            self.unreachable = True
            return NULL
        if name in ("lambda", "proc") and receiver is None and values[0]:
            return values[0][-1]
        return self.make(Op.CALL, callee, self.arguments(*values))

    def _after_call(self, node: Node, receiver: Node, owner: Expr, name: str, values: list[Expr]) -> None:
        if name in _TESTS:
            self.record_type_test(node, receiver, owner, self.instance(values[0]))
        elif name in _ADDERS:
            self.grow(receiver, values[-1] if name in ("insert", "store") else self.union(values))
        elif name in _JOINERS:
            self.grow(receiver, self.make(Op.ELEMENT, values[0]) if name in ("concat", "replace") else UNKNOWN)

    def _call_arguments(
        self, node: Node, callee: Expr, owner: Expr, name: str, nodes: list[Node]
    ) -> tuple[list[Expr], list[str]]:
        block = node.child_by_field_name("block")
        passed = nodes[-1] if nodes and nodes[-1].type in ("block_argument", "forward_argument") else None
        values = [self.visit(each) for each in nodes if each is not passed]
        keywords = [""] * len(values)
        if block is None and passed is None:
            return values, keywords
        source = (callee, self.arguments(values))
        if passed is not None:
            values.append(
                self._passed_block(passed, source, self._block_self(self.special("kept"), callee, owner, name))
            )
        elif block is not None:
            receiver = self._block_self(self.scope.receiver, callee, owner, name)
            # `def` in a block adds to whichever class the callee chooses.
            place = self.place._replace(holder=None) if name in EVALUATORS else self.place
            with self.placed(place):
                values.append(self.block(block, receiver, source, apart=name == "lambda"))
        return values, [*keywords, BLOCK]

    def _block_self(self, outer: Expr, callee: Expr, owner: Expr, name: str) -> Expr:
        if name in EVALUATORS or name == "define_singleton_method":
            return owner
        if name == "define_method":
            return self.instance(owner)
        if name in ("lambda", "proc"):
            return self._closure_self(outer)
        return self.special("block_self", outer, callee, text=name)

    def _closure_self(self, outer: Expr) -> Expr:
        """Outside a method, a closure is mostly handed to a framework that runs it on some other object."""
        return outer if self.place.method is not None else self.union((outer, UNKNOWN))

    def _passed_block(self, node: Node, source: tuple[Expr, Expr], receiver: Expr) -> Expr:
        inner = next(iter(children(node)), None)
        if word := self.word(inner):
            callee = self.send(self.special("yielded", *source, text="0/1"), word[0])
            return self.make(Op.SIGNATURE, (), self.call(self.use("calls", callee, word[1], called=word[0])))
        found = self.find(self.text(inner))
        if inner is None or (found and found[0].named):
            self.runs_block(receiver)
            self._yield([self.special("yielded", *source, text="0/1")])
        return self.visit(inner)

    def block(
        self, node: Node, receiver: Expr, source: tuple[Expr, Expr] | None = None, *, apart: bool = False
    ) -> Expr:
        """Walk a block where it stands. `apart` says that `return` leaves only the block, as in a lambda."""
        parameters, outer = node.child_by_field_name("parameters"), (self.block_values, self._implicit)
        values: list[Expr] = []
        self.block_values, self._implicit = values, source if parameters is None else None
        frame = self.scope.frame
        returned = len(frame.returns)
        self.push().receiver = receiver
        self._block_parameters(parameters, source)
        body = node.child_by_field_name("body")
        body = body.child_by_field_name("body") if body and node.type == "lambda" else body
        self.walk_loop(None, lambda: values.append(NULL if body is None else self.visit(body)))
        self.pop()
        self.block_values, self._implicit = outer
        if apart:
            values += frame.returns[returned:]
            del frame.returns[returned:]
        return self.make(Op.SIGNATURE, (), self.union(values))

    def _block_parameters(self, node: Node | None, source: tuple[Expr, Expr] | None) -> None:
        parameters = children(node)
        for position, parameter in enumerate(parameters):
            if parameter.type in ("identifier", "destructured_parameter"):
                text = f"{position}/{len(parameters)}"
                self.store(parameter, self.special("yielded", *source, text=text) if source else UNKNOWN, fresh=True)
            else:
                source = None
                self.field(parameter, "value")
                self.bind(self.text(parameter.child_by_field_name("name")), UNKNOWN)

    def on_lambda(self, node: Node) -> Expr:
        return self.block(node, self._closure_self(self.scope.receiver), apart=True)

    # What a method does with the block that it is given.

    def runs_block(self, receiver: Expr) -> None:
        if self.place.method is not None:
            self.add_member(self.place.method, BLOCK_SELF, receiver)

    def read_block(self, node: Node) -> None:
        parent = node.parent
        if (
            parent is None
            or parent.type in _CONDITIONS
            or (parent.type == "binary" and parent.children[1].type == "&&")
        ):
            return
        if parent.type != "call":
            self.runs_block(self.union((self.special("kept"), UNKNOWN)))
        elif self.text(parent.child_by_field_name("method")) in ("call", "yield", ""):
            self.runs_block(self.special("kept"))
            self._yield([UNKNOWN])

    def _yield(self, values: list[Expr]) -> None:
        if self.place.method is not None:
            self.yields.setdefault(self.place.method, []).append(values)

    def on_yield(self, node: Node) -> Expr:
        self._yield(self.visit_all(children(node.named_child(0))) if node.named_child_count else [])
        return self.block_result(node)

    def on_super(self, node: Node) -> Expr:
        return self.call(self._super(node, forwards=True))

    def _super(self, node: Node, *, forwards: bool) -> Expr:
        holder, key = self.place.holder, self.place.key
        callee = self.special("super", self.reference(holder), text=key) if holder and key else UNKNOWN
        if forwards:
            self.runs_block(self.special("block_self", self.special("kept"), callee, text=key))
        return self.use("calls", callee, node)
