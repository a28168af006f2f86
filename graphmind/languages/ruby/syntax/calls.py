"""Walks Ruby's method calls and blocks, and tracks what `self` is inside each block.

`self.special("x", ...)` makes an expression that the resolver later evaluates with its method `evaluate_x`.
A send is Ruby's word for a method call. The lexical `self` of a block is the `self` of the code around the block.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax.control_flow import ControlFlowWalker
from graphmind.languages.ruby.syntax.expressions import DefinitionContext
from graphmind.languages.ruby.syntax.keys import BLOCK, BLOCK_SELF
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Op
from graphmind.syntax.visitor import children

# These methods run their block with their receiver as `self`.
_EVAL_METHODS = {"instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval", "module_exec"}

# These methods call the method that their first argument names.
_SEND_METHODS = {"send", "__send__", "public_send", "try", "try!"}
# These methods refer to the method that their first argument names, without calling it.
_REFLECTION_METHODS = {"method", "public_method", "instance_method", "to_enum", "enum_for"}
# These methods add their arguments to a container.
_ADD_METHODS = {"push", "append", "unshift", "prepend", "add", "add?", "insert", "store"}
# These methods change a container's elements in bulk.
_BULK_UPDATE_METHODS = {"concat", "merge!", "update", "replace", "map!", "collect!", "transform_values!"}
_TYPE_TEST_METHODS = {"is_a?", "kind_of?", "instance_of?"}
# A method's `&block` parameter that is read directly inside one of these nodes is only tested or passed on. The block
# is not stored for later.
_NON_STORING_PARENTS = {
    "if",
    "unless",
    "elsif",
    "if_modifier",
    "unless_modifier",
    "conditional",
    "unary",
    "block_argument",
}
# This gives the position of each implicit block parameter.
_IMPLICIT_PARAMETERS = {"_1": 0, "_2": 1, "it": 0}


class CallWalker(ControlFlowWalker):
    # This is the callee and the arguments of the call that takes the current block. It is set only if the block
    # declares no parameters, and so may use `it` or `_1`.
    _implicit_parameter_call: tuple[Expr, Expr] | None = None

    @cached_property
    def yields(self) -> dict[int, list[list[Expr]]]:
        """Maps each method to a list with the arguments of every `yield` in the method."""
        return {}

    def walk_macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        """Walks a macro and returns its value, or returns None if the call is not a macro.

        A macro is a call that defines or loads something, such as `attr_reader` or `require`.
        """
        raise NotImplementedError

    def block_result(self, node: Node) -> Expr:
        """Returns the value that the current method gets back from its block."""
        raise NotImplementedError

    @contextmanager
    def in_context(self, context: DefinitionContext) -> Iterator[None]:
        """Replaces the `DefinitionContext`, which says where new definitions go, until the `with` block ends."""
        outer, self.context = self.context, context
        yield
        self.context = outer

    def self_send(self, name: str) -> Expr:
        """Returns the method that a call without a receiver reaches."""
        return self.special("self_send", self.scope.receiver, text=name)

    def walk_bare_call(self, node: Node) -> Expr:
        name = self.text(node)
        if name in _IMPLICIT_PARAMETERS and self._implicit_parameter_call:
            position = _IMPLICIT_PARAMETERS[name]
            return self._block_parameter(self._implicit_parameter_call, position, position + 1)
        if name in ("__FILE__", "__ENCODING__", "__LINE__"):
            return self.builtin("String")
        if (value := self.walk_macro(name, node, None, [])) is not None:
            return value
        self.unreachable |= name == "raise"
        return self.call(self.use("calls", self.self_send(name), node, name_text=name))

    def on_call(self, node: Node) -> Expr:
        receiver, name_node = node.child_by_field_name("receiver"), node.child_by_field_name("method")
        argument_nodes, name = children(node.child_by_field_name("arguments")), self.text(name_node) or "call"
        if (value := self.walk_macro(name, node, receiver, argument_nodes)) is not None:
            return value
        owner = self.scope.receiver if receiver is None else self.visit(receiver)
        if name == "class" and receiver is not None:
            return self.special("class", owner)
        if name_node is not None and name_node.type == "super":
            callee = self._super_callee(name_node, forwards_block=not node.child_by_field_name("block"))
        else:
            callee = self.self_send(name) if receiver is None else self.send(owner, name)
            if name_node is not None:
                self.use("calls", callee, name_node, name_text=name)
        if (
            argument_nodes
            and (name in _SEND_METHODS or name in _REFLECTION_METHODS)
            and (literal := self.literal_name(argument_nodes[0]))
        ):
            named_method = self.send(self.instance(owner) if name == "instance_method" else owner, literal.text)
            self.use(
                "calls" if name in _SEND_METHODS else "references", named_method, literal.node, name_text=literal.text
            )
            if name in _SEND_METHODS:
                callee, name, argument_nodes = named_method, literal.text, argument_nodes[1:]
            elif name.endswith("method"):
                return self.special("method", named_method)
        values, keywords = self._walk_arguments(node, callee, owner, name, argument_nodes)
        if receiver is not None and values:
            self._apply_effects(node, receiver, owner, name, values)
        if receiver is None and name in ("raise", "fail", "throw", "exit", "abort"):
            self.unreachable = True
            return NULL
        if name in ("lambda", "proc") and receiver is None and values:
            return values[-1]
        return self.make(Op.CALL, callee, self.arguments(values, keywords))

    def _apply_effects(self, node: Node, receiver: Node, owner: Expr, name: str, values: list[Expr]) -> None:
        """Records what a built-in method means for its receiver: `is_a?` tests its type, and `push` adds elements."""
        if name in _TYPE_TEST_METHODS:
            self.record_type_test(node, receiver, owner, self.instance(values[0]))
        elif name in _ADD_METHODS:
            self.add_to_container(receiver, values[-1] if name in ("insert", "store") else self.union(values))
        elif name in _BULK_UPDATE_METHODS:
            element = self.make(Op.ELEMENT, values[0]) if name in ("concat", "replace") else UNKNOWN
            self.add_to_container(receiver, element)

    def _walk_arguments(
        self, node: Node, callee: Expr, owner: Expr, name: str, nodes: list[Node]
    ) -> tuple[list[Expr], list[str]]:
        """Walks a call's arguments, and returns their values and keywords.

        A block comes last, with the keyword `BLOCK`.
        """
        block = node.child_by_field_name("block")
        block_argument = nodes[-1] if nodes and nodes[-1].type in ("block_argument", "forward_argument") else None
        values = [self.visit(argument) for argument in nodes if argument is not block_argument]
        keywords = [""] * len(values)
        if block is None and block_argument is None:
            return values, keywords
        enclosing_call = (callee, self.arguments(values))
        if block_argument is not None:
            receiver = self._block_self(self.special("lexical_self"), callee, owner, name)
            values.append(self._walk_block_argument(block_argument, enclosing_call, receiver))
        elif block is not None:
            receiver = self._block_self(self.scope.receiver, callee, owner, name)
            # Inside `class_eval` and the like, `def` adds to a class that is not known here.
            context = self.context._replace(target_class=None) if name in _EVAL_METHODS else self.context
            with self.in_context(context):
                values.append(self.walk_block(block, receiver, enclosing_call, is_lambda=name == "lambda"))
        return values, [*keywords, BLOCK]

    def _block_self(self, outer: Expr, callee: Expr, owner: Expr, name: str) -> Expr:
        """Returns `self` inside a block that is passed to `callee`. `outer` is `self` around the block."""
        if name in _EVAL_METHODS or name == "define_singleton_method":
            return owner
        if name == "define_method":
            return self.instance(owner)
        if name in ("lambda", "proc"):
            return self._closure_self(outer)
        return self.special("block_self", outer, callee, text=name)

    def _closure_self(self, outer: Expr) -> Expr:
        """Returns `self` inside a lambda or a proc.

        Outside a method, a closure is usually given to a framework, which runs it on some other object.
        """
        return outer if self.context.method is not None else self.union((outer, UNKNOWN))

    def _walk_block_argument(self, node: Node, enclosing_call: tuple[Expr, Expr], receiver: Expr) -> Expr:
        """Walks a block argument such as `&:name` or `&block`, and returns the block."""
        inner = next(iter(children(node)), None)
        if literal := self.literal_name(inner):
            callee = self.send(self._block_parameter(enclosing_call, 0, 1), literal.text)
            return self.make(
                Op.SIGNATURE, (), self.call(self.use("calls", callee, literal.node, name_text=literal.text))
            )
        local = self.find(self.text(inner))
        if inner is None or (local and local[0].is_definition):
            self.record_block_self(receiver)
            self._record_yield([self._block_parameter(enclosing_call, 0, 1)])
        return self.visit(inner)

    def walk_block(
        self, node: Node, receiver: Expr, enclosing_call: tuple[Expr, Expr] | None = None, *, is_lambda: bool = False
    ) -> Expr:
        """Walks a block in place, with `receiver` as `self`, and returns the block as a callable.

        `enclosing_call` is the callee and the arguments of the call that takes the block. With `is_lambda`, a `return`
        leaves only the block, not the method around it.
        """
        parameters = node.child_by_field_name("parameters")
        outer = (self.block_values, self._implicit_parameter_call)
        values: list[Expr] = []
        self.block_values = values
        self._implicit_parameter_call = enclosing_call if parameters is None else None
        frame = self.scope.frame
        earlier_returns = len(frame.returns)
        self.push().receiver = receiver
        self._bind_block_parameters(parameters, enclosing_call)
        body = node.child_by_field_name("body")
        body = body.child_by_field_name("body") if body and node.type == "lambda" else body
        self.walk_loop(None, lambda: values.append(NULL if body is None else self.visit(body)))
        self.pop()
        self.block_values, self._implicit_parameter_call = outer
        if is_lambda:
            values += frame.returns[earlier_returns:]
            del frame.returns[earlier_returns:]
        return self.make(Op.SIGNATURE, (), self.union(values))

    def _block_parameter(self, enclosing_call: tuple[Expr, Expr], position: int, count: int) -> Expr:
        """Returns the value that a callee yields to the block parameter at `position`, out of `count` parameters."""
        return self.special("block_parameter", *enclosing_call, text=f"{position}/{count}")

    def _bind_block_parameters(self, node: Node | None, enclosing_call: tuple[Expr, Expr] | None) -> None:
        parameters = children(node)
        for position, parameter in enumerate(parameters):
            if parameter.type in ("identifier", "destructured_parameter"):
                value = self._block_parameter(enclosing_call, position, len(parameters)) if enclosing_call else UNKNOWN
                self.assign_to(parameter, value, shadows=True)
            else:
                enclosing_call = None  # After a splat or an optional parameter, positions are no longer known.
                self.visit_field(parameter, "value")
                self.bind(self.text(parameter.child_by_field_name("name")), UNKNOWN)

    def on_lambda(self, node: Node) -> Expr:
        return self.walk_block(node, self._closure_self(self.scope.receiver), is_lambda=True)

    # These methods record what the current method does with the block that it is given.

    def record_block_self(self, receiver: Expr) -> None:
        """Records that the current method runs its block with `receiver` as `self`."""
        if self.context.method is not None:
            self.add_member(self.context.method, BLOCK_SELF, receiver)

    def record_block_read(self, node: Node) -> None:
        parent = node.parent
        if (
            parent is None
            or parent.type in _NON_STORING_PARENTS
            or (parent.type == "binary" and parent.children[1].type == "&&")
        ):
            return
        if parent.type != "call":  # The block is stored, so it may later be run with any object as `self`.
            self.record_block_self(self.union((self.special("lexical_self"), UNKNOWN)))
        elif self.text(parent.child_by_field_name("method")) in ("call", "yield", ""):
            self.record_block_self(self.special("lexical_self"))
            self._record_yield([UNKNOWN])

    def _record_yield(self, values: list[Expr]) -> None:
        if self.context.method is not None:
            self.yields.setdefault(self.context.method, []).append(values)

    def on_yield(self, node: Node) -> Expr:
        self._record_yield(self.visit_all(children(node.named_child(0))) if node.named_child_count else [])
        return self.block_result(node)

    def on_super(self, node: Node) -> Expr:
        return self.call(self._super_callee(node, forwards_block=True))

    def _super_callee(self, node: Node, *, forwards_block: bool) -> Expr:
        """Records a `super` call and returns its callee. With `forwards_block`, the method's block is passed on."""
        target_class, key = self.context.target_class, self.context.method_key
        callee = self.special("super", self.reference(target_class), text=key) if target_class and key else UNKNOWN
        if forwards_block:
            self.record_block_self(self.special("block_self", self.special("lexical_self"), callee, text=key))
        return self.use("calls", callee, node)
