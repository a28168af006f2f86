"""The calls with which Ruby code loads files and defines things: `require`, `include`, `attr_reader` and the like."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.definitions import Definitions
from graphmind.languages.ruby.syntax.values import CONSTANTS, Place
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import children

_MIXINS = {"include": keys.INCLUDE, "prepend": keys.PREPEND, "extend": keys.EXTEND}
_FACTORIES = {"Class.new": "class", "Struct.new": "class", "Data.define": "class", "Module.new": keys.MODULE}
_ATTRIBUTE = re.compile(r"attr|(?:thread_)?([cm]?)attr_(reader|writer|accessor)|class_attribute")
_CALLBACK = re.compile(
    r"(?:skip_|prepend_|append_)?(?:before|after|around)_\w+|validate|helper_method|private|protected"
)
_BESIDE = re.compile(
    r"File\.(?:expand_path|join)\((?:['\"]([^'\"#]+)['\"],(__dir__|__FILE__)|__dir__,['\"]([^'\"#]+)['\"])\)"
)

Macro = Callable[[str, Node, list[Node]], Expr | None]


class Macros(Definitions):
    @cached_property
    def _in_class(self) -> dict[str, Macro]:
        macros: dict[str, Macro] = dict.fromkeys(_MIXINS, self._mixin)
        macros |= dict.fromkeys(("delegate", "def_delegators", "def_delegator"), self._delegate)
        macros |= dict.fromkeys(("define_method", "define_singleton_method"), self._define_method)
        return macros | {"alias_method": self._alias_method, "module_function": self._module_function, "sig": self._sig}

    def macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        if receiver is not None:
            return self._sent(name, node, receiver, arguments)
        if name in ("require", "require_relative", "load", "autoload", "require_dependency") and arguments:
            self._require(name, node, arguments[-1])
        if not self.place.holder or self.place.method is not None:
            return None
        if _ATTRIBUTE.fullmatch(name) and arguments:
            return self._attributes(name, node, arguments)
        if _CALLBACK.fullmatch(name):
            self._refer_to(arguments)
        handler = self._in_class.get(name)
        return handler(name, node, arguments) if handler else None

    def _words(self, arguments: list[Node]) -> list[tuple[str, Node]]:
        return list(filter(None, map(self.word, arguments)))

    def keywords(self, arguments: list[Node]) -> dict[str, Node]:
        return {self.text(it.children[0]).strip(":"): it.children[-1] for it in arguments if it.type == "pair"}

    def _refer_to(self, arguments: list[Node]) -> None:
        receiver = self.receiver_in(self.place.holder, self.place.side)
        for name, at in self._words(arguments):
            self.use("references", self.send(receiver, name), at, called=name)

    def _require(self, name: str, node: Node, argument: Node) -> None:
        relative = name == "require_relative"
        if word := self.word(argument):
            path = word[0]
        elif found := _BESIDE.fullmatch("".join(self.text(argument)[:300].split())):
            # From `__FILE__`, the first step up only reaches the file's own folder.
            path, relative = found[1].removeprefix("../") if found[2] == "__FILE__" else found[1] or found[3], True
        else:
            return
        file = self.make(Op.IMPORT, f"./{path}" if relative else path)
        self.add_import(node, path, file, timing=ImportTiming.DEFERRED if name == "autoload" else None)
        self.add_member(0, keys.REQUIRES, file)

    def _sent(self, name: str, node: Node, receiver: Node, arguments: list[Node]) -> Expr | None:
        """Macros that are called on a class, and the factories of classes."""
        if name in ("send", "__send__") and arguments and (word := self.word(arguments[0])):
            name, arguments = word[0], arguments[1:]
        if receiver.type == "identifier" and self.text(receiver) == "singleton_class":
            with self.placed(self.place._replace(side=keys.SINGLETON)):
                return self.macro(name, node, None, arguments)
        holder, block = self.place.holder, node.child_by_field_name("block")
        if name in _MIXINS and arguments and all(each.type in CONSTANTS for each in arguments):
            if holder and self.place.key == "self.included" and receiver.type == "identifier":
                return self._mix_in(holder, keys.EXTEND_INCLUDERS if name == "extend" else keys.INCLUDE, arguments)
            if receiver.type in CONSTANTS and self.place.method is None:
                self.visit(receiver)
                return self._mix_in(self.reopened(receiver), _MIXINS[name], arguments)
        if receiver.type not in CONSTANTS:
            return None
        if name in ("class_eval", "module_eval", "class_exec") and block is not None and self.place.method is None:
            self.visit(receiver)
            return self.class_block(self.reopened(receiver), block)
        if self.text(receiver) == "T" and name in ("must", "let", "cast") and arguments:
            values = self.visit_all(arguments)
            return (self.reader(self.text(arguments[-1])).read() if name != "must" else UNKNOWN) or values[0]
        kind = self._factory(node)
        return self._manufacture(self.anonymous_class(node, kind), node) if kind else None

    # Classes that calls make.

    def _factory(self, node: Node | None) -> str | None:
        receiver = node.child_by_field_name("receiver") if node is not None and node.type == "call" else None
        if node is None or receiver is None or receiver.type not in CONSTANTS:
            return None
        return _FACTORIES.get(f"{self.text(receiver).lstrip(':')}.{self.text(node.child_by_field_name('method'))}")

    def assign_constant(self, target: Node, extent: Node, right: Node | None, value: Expr = UNKNOWN) -> Expr:
        if right is not None and (kind := self._factory(right)):
            return self._manufacture(self.named_class(kind, target, extent, self.first_line(extent)), right)
        constant = self.named_constant("constant", target, extent, self.first_line(extent))
        self.push().owner = constant
        self.definitions[constant].value = value = value if right is None else self.visit(right)
        self.pop()
        return value

    def _manufacture(self, class_: int, call: Node) -> Expr:
        factory, arguments = self.text(call.children[0]).lstrip(":"), children(call.child_by_field_name("arguments"))
        if factory == "Class":
            self.inherit(class_, next(iter(arguments), None))
        elif factory != "Module":
            self.add_member(class_, keys.SUPERCLASS, self.builtin(factory))
            with self.placed(Place(class_)):
                self.outlines[class_].flags |= NodeFlag.HAS_COMPUTED_BASE
                self._attributes("attr_accessor" if factory == "Struct" else "attr_reader", call, arguments)
                for name, at in self._words(arguments):
                    self.hold(f"@{name}", "", UNKNOWN, at, at, Flag.HIDDEN)
        if block := call.child_by_field_name("block"):
            self.class_block(class_, block)
        return self.reference(class_)

    def inherit(self, class_: int, superclass: Node | None) -> None:
        if superclass is None:
            return
        self.push().owner = class_
        if superclass.type in CONSTANTS:
            self.add_member(class_, keys.SUPERCLASS, self.instance(self.constant(superclass, "extends", "superclass")))
        elif self._factory(superclass) and not self.text(superclass).startswith("Class"):
            self._manufacture(class_, superclass)
        else:
            # What an external call makes, such as `Migration[7.0]`, is external too.
            head = superclass.named_child(0) if superclass.type == "element_reference" else None
            base = self.use("extends", self.visit(head or superclass), superclass, called=self.first_line(superclass))
            self.add_member(class_, keys.SUPERCLASS, self.instance(base))
        self.pop()

    def class_block(self, class_: int, block: Node) -> Expr:
        self.push().owner = class_
        with self.placed(Place(class_, fields=keys.SINGLETON)):
            outer, self.module_function = self.module_function, False
            self.block(block, self.reference(class_))
            self.module_function = outer
        self.pop()
        return UNKNOWN

    # Mixins.

    def _mixin(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        holder, key = self.place.holder, keys.EXTEND if self.place.side else _MIXINS[name]
        if self.place.key == "included" and key == keys.EXTEND:
            key = keys.EXTEND_INCLUDERS
        return self._mix_in(holder, key, arguments) if holder and arguments else None

    def _mix_in(self, holder: int, key: str, arguments: list[Node]) -> Expr:
        kind = "implements" if key in (keys.INCLUDE, keys.PREPEND) and self.scope.owner == holder else "references"
        # Of several modules in one call, the first is searched first, while of several calls the last is.
        for argument in reversed(arguments):
            if argument.type not in CONSTANTS:
                module = self.instance(self.visit(argument))
            elif self.scope.owner != self.scope.lookup_scope:
                module = self.instance(self.constant(argument, kind))
            else:
                applied = self._lines[argument.start_point[0]].partition(b" #[")[2].decode()
                module = self.instance(self.constant(argument, kind, "mixin"), self.reader(applied).listed("]"))
            self.add_member(holder, key, module)
            name = self.text(argument.child_by_field_name("name") or argument)[:200]
            self.publish(f"<{name}", self.reference(holder))
        return UNKNOWN

    def _module_function(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        holder = self.place.holder or 0
        self.add_member(holder, keys.MODULE_FUNCTIONS, NULL)
        before, self.module_function = self.module_function, True
        self.visit_all(arguments)
        self.module_function = before or not arguments
        for word, _ in self._words(arguments):
            for method in self.definitions[holder].members.get(word, ()):
                self.add_member(holder, keys.SINGLETON + word, method)
        return UNKNOWN

    # Methods that calls make.

    def _attributes(self, macro: str, node: Node, arguments: list[Node]) -> Expr:
        holder, side = self.place.holder, self.place.side
        shared = not macro.startswith("attr")  # The class and its instances both have it.
        self.visit_all(arguments)
        for name, at in self._words(arguments):
            if not macro.endswith("writer"):
                reader = self.add_method(name, at, node, holder, side)
                value = UNKNOWN if shared else self.member(self.receiver_in(holder, side), f"@{name}")
                self.set_result(reader, value, self.declared(node, reader))
                if shared and holder:
                    self.add_member(holder, keys.SINGLETON + name, self.reference(reader))
            if not macro.endswith(("reader", "attr")):
                writer = self.add_method(f"{name}=", at, node, holder, side)
                self.hold(f"@{name}", side, UNKNOWN, at, node, Flag.HIDDEN)
                if shared and holder:
                    self.add_member(holder, f"{keys.SINGLETON}{name}=", self.reference(writer))
        return UNKNOWN

    def on_alias(self, node: Node) -> Expr:
        names = [self.word(each) or (self.text(each), each) for each in children(node)]
        if len(names) == 2 and not names[0][0].startswith("$"):
            self._alias(node, *names)
        return NULL

    def _alias_method(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        names = self._words(arguments)
        return self._alias(node, *names) if len(names) == 2 else None

    def _alias(self, node: Node, new: tuple[str, Node], old: tuple[str, Node]) -> Expr:
        """An alias keeps the method as it is now, whatever takes the old name afterwards."""
        holder, side = self.place.holder, self.place.side
        current = self.definitions[holder].members.get(side + old[0]) if holder else None
        if current:
            original = self.make(Op.MERGED, tuple(current))
        elif holder:
            original = self.special("earlier", self.reference(holder), text=side + old[0])
        else:
            original = self.own(old[0])
        self.use("references", original, old[1], called=old[0])
        alias = self.definitions[self.add_method(new[0], new[1], node, holder, side)]
        alias.flags, alias.value = keys.ALIASED, original
        return UNKNOWN

    def _delegate(self, macro: str, node: Node, arguments: list[Node]) -> Expr | None:
        holder, side, names = self.place.holder, self.place.side, self._words(arguments)
        pairs = self.keywords(arguments)
        to = pairs.get("to") if macro == "delegate" else next(iter(arguments), None)
        if to is None or "prefix" in pairs:
            return None
        receiver, word = self.receiver_in(holder, side), self.word(to)
        if word is None:
            target = self.visit(to) if to.type in CONSTANTS else UNKNOWN
        elif word[0].startswith("@"):
            target = self.member(receiver, word[0])
        else:
            target = self.special("class", receiver) if word[0] == "class" else self.call(self.send(receiver, word[0]))
        names = names[1:] if word and macro != "delegate" else names
        for old, new in (
            [(names[0], names[-1])] if macro == "def_delegator" and names else zip(names, names, strict=True)
        ):
            self.push().owner = method = self.add_method(*new, node, holder, side)
            self.definitions[method].value = self.call(
                self.use("calls", self.send(target, old[0]), old[1], called=old[0])
            )
            forwarded = self.special("block_self", self.special("kept"), self.send(target, old[0]), text=old[0])
            self.add_member(method, keys.BLOCK_SELF, forwarded)
            self.pop()
        return UNKNOWN

    def _define_method(self, macro: str, node: Node, arguments: list[Node]) -> Expr | None:
        word, block = self.word(next(iter(arguments), None)), node.child_by_field_name("block")
        if block is None:
            return None
        self.visit_all(arguments)
        side = self.place.side if macro == "define_method" else keys.SINGLETON
        return self.method_block(node, block, side, word, "method")

    def method_block(self, node: Node, block: Node, side: str, word: tuple[str, Node] | None, kind: str) -> Expr:
        """Walk a block that is run as a method, which has a name if `word` gives one."""
        holder = self.place.holder
        method = self.add_method(*word, node, holder, side, kind=kind) if word else None
        self.push().owner = method or self.scope.owner
        with self.placed(
            Place(holder, side, side, method or self.anonymous_class(node, "function"), word[0] if word else "")
        ):
            signature = self.block(block, self.receiver_in(holder, side), apart=True)
        self.pop()
        if method:
            self.definitions[method].value = self.make(Op.OUTPUT, signature)
        return UNKNOWN

    def _sig(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        block = node.child_by_field_name("block")
        self.sig = block and (self.text(block), node.start_point[0])
        return UNKNOWN if block else None
