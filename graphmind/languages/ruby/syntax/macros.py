"""Walks the calls with which Ruby code loads files and defines things, such as `require`, `include` and `attr_reader`.

Such calls are known as macros in Ruby, because they act like declarations.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.definitions import DefinitionWalker
from graphmind.languages.ruby.syntax.expressions import CONSTANT_NODES, DefinitionContext, LiteralName
from graphmind.store.node_facts import ImportTiming, NodeFlag
from graphmind.syntax.facts import NULL, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.visitor import children
from graphmind.syntax.walker import MAX_NAME

_MIXINS = {"include": keys.INCLUDE, "prepend": keys.PREPEND, "extend": keys.EXTEND}
# These calls create a class or a module of the given kind.
_CLASS_FACTORIES = {"Class.new": "class", "Struct.new": "class", "Data.define": "class", "Module.new": keys.MODULE}
_ATTRIBUTE = re.compile(r"attr|(?:thread_)?([cm]?)attr_(reader|writer|accessor)|class_attribute")
# These calls name methods of the current class by symbol, as in `before_action :load_user`.
_CALLBACK = re.compile(
    r"(?:skip_|prepend_|append_)?(?:before|after|around)_\w+|validate|helper_method|private|protected"
)
# This matches a path relative to the current file, such as `File.expand_path("x", __dir__)`, once its spaces have been
# removed.
_RELATIVE_PATH = re.compile(
    r"File\.(?:expand_path|join)\((?:['\"]([^'\"#]+)['\"],(__dir__|__FILE__)|__dir__,['\"]([^'\"#]+)['\"])\)"
)
# Only this many characters of a `require`'s argument are matched, since a path is short.
_MAX_REQUIRE_TEXT = 300

MacroHandler = Callable[[str, Node, list[Node]], Expr | None]


class MacroWalker(DefinitionWalker):
    @cached_property
    def _class_body_macros(self) -> dict[str, MacroHandler]:
        """Maps the name of each macro that works only in a class body to its handler."""
        macros: dict[str, MacroHandler] = dict.fromkeys(_MIXINS, self._walk_mixin)
        macros |= dict.fromkeys(("delegate", "def_delegators", "def_delegator"), self._walk_delegate)
        macros |= dict.fromkeys(("define_method", "define_singleton_method"), self._walk_define_method)
        return macros | {
            "alias_method": self._walk_alias_method,
            "module_function": self._walk_module_function,
            "sig": self._remember_sig,
        }

    def walk_macro(self, name: str, node: Node, receiver: Node | None, arguments: list[Node]) -> Expr | None:
        if receiver is not None:
            return self._walk_macro_with_receiver(name, node, receiver, arguments)
        if name in ("require", "require_relative", "load", "autoload", "require_dependency") and arguments:
            self._walk_require(name, node, arguments[-1])
        if not self.context.target_class or self.context.method is not None:
            return None
        if _ATTRIBUTE.fullmatch(name) and arguments:
            return self._define_attributes(name, node, arguments)
        if _CALLBACK.fullmatch(name):
            self._reference_methods(arguments)
        handler = self._class_body_macros.get(name)
        return handler(name, node, arguments) if handler else None

    def _literal_names(self, arguments: list[Node]) -> list[LiteralName]:
        return list(filter(None, map(self.literal_name, arguments)))

    def keyword_arguments(self, arguments: list[Node]) -> dict[str, Node]:
        """Returns the value node of each keyword argument, by its keyword."""
        pairs = [argument for argument in arguments if argument.type == "pair"]
        return {self.text(pair.children[0]).strip(":"): pair.children[-1] for pair in pairs}

    def _reference_methods(self, arguments: list[Node]) -> None:
        """Records a reference to each method of the current class that an argument names."""
        receiver = self.receiver_in(self.context.target_class, self.context.key_prefix)
        for name, name_node in self._literal_names(arguments):
            self.use("references", self.send(receiver, name), name_node, name_text=name)

    def _walk_require(self, name: str, node: Node, argument: Node) -> None:
        relative = name == "require_relative"
        if literal := self.literal_name(argument):
            path = literal.text
        elif match := _RELATIVE_PATH.fullmatch("".join(self.text(argument)[:_MAX_REQUIRE_TEXT].split())):
            path, relative = match[1] or match[3], True
            if match[2] == "__FILE__":
                path = path.removeprefix("../")  # From `__FILE__`, the first step up only reaches the file's folder.
        else:
            return
        file = self.make(Op.IMPORT, f"./{path}" if relative else path)
        self.add_import(node, path, file, timing=ImportTiming.DEFERRED if name == "autoload" else None)
        self.add_member(0, keys.REQUIRES, file)

    def _walk_macro_with_receiver(self, name: str, node: Node, receiver: Node, arguments: list[Node]) -> Expr | None:
        """Walks a macro with a receiver, such as `Foo.include Bar` or `Class.new`. Returns None for other calls."""
        if name in ("send", "__send__") and arguments and (literal := self.literal_name(arguments[0])):
            name, arguments = literal.text, arguments[1:]
        if receiver.type == "identifier" and self.text(receiver) == "singleton_class":
            with self.in_context(self.context._replace(key_prefix=keys.SINGLETON)):
                return self.walk_macro(name, node, None, arguments)
        target_class, block = self.context.target_class, node.child_by_field_name("block")
        if name in _MIXINS and arguments and all(argument.type in CONSTANT_NODES for argument in arguments):
            if target_class and self.context.method_key == "self.included" and receiver.type == "identifier":
                return self._add_mixins(
                    target_class, keys.EXTEND_ON_INCLUDE if name == "extend" else keys.INCLUDE, arguments
                )
            if receiver.type in CONSTANT_NODES and self.context.method is None:
                self.visit(receiver)
                return self._add_mixins(self.reopen_class(receiver), _MIXINS[name], arguments)
        if receiver.type not in CONSTANT_NODES:
            return None
        if name in ("class_eval", "module_eval", "class_exec") and block is not None and self.context.method is None:
            self.visit(receiver)
            return self.walk_class_block(self.reopen_class(receiver), block)
        if self.text(receiver) == "T" and name in ("must", "let", "cast") and arguments:
            values = self.visit_all(arguments)
            asserted_type = self.type_reader(self.text(arguments[-1])).read() if name != "must" else UNKNOWN
            return asserted_type or values[0]
        kind = self._created_kind(node)
        return self._walk_class_creation(self.define_anonymous(node, kind), node) if kind else None

    # Classes that a call creates.

    def _created_kind(self, node: Node | None) -> str | None:
        """Returns the kind of class that a call such as `Struct.new` creates, or None for any other node."""
        receiver = node.child_by_field_name("receiver") if node is not None and node.type == "call" else None
        if node is None or receiver is None or receiver.type not in CONSTANT_NODES:
            return None
        return _CLASS_FACTORIES.get(
            f"{self.text(receiver).lstrip(':')}.{self.text(node.child_by_field_name('method'))}"
        )

    def assign_constant(self, target: Node, extent: Node, right: Node | None, value: Expr = UNKNOWN) -> Expr:
        if right is not None and (kind := self._created_kind(right)):
            return self._walk_class_creation(self.define_class(kind, target, extent, self.first_line(extent)), right)
        constant = self.define_constant("constant", target, extent, self.first_line(extent))
        self.push().owner = constant
        self.definitions[constant].value = value = value if right is None else self.visit(right)
        self.pop()
        return value

    def _walk_class_creation(self, class_: int, call: Node) -> Expr:
        """Gives a class the superclass, attributes and body from the call that creates it, and returns the class."""
        factory, arguments = self.text(call.children[0]).lstrip(":"), children(call.child_by_field_name("arguments"))
        if factory == "Class":
            self.set_superclass(class_, next(iter(arguments), None))
        elif factory != "Module":
            self.add_member(class_, keys.SUPERCLASS, self.builtin(factory))
            with self.in_context(DefinitionContext(class_)):
                self.outlines[class_].flags |= NodeFlag.HAS_COMPUTED_BASE
                self._define_attributes("attr_accessor" if factory == "Struct" else "attr_reader", call, arguments)
                for name, name_node in self._literal_names(arguments):
                    self.add_field_value(f"@{name}", "", UNKNOWN, name_node, name_node, Flag.HIDDEN)
        if block := call.child_by_field_name("block"):
            self.walk_class_block(class_, block)
        return self.reference(class_)

    def set_superclass(self, class_: int, superclass: Node | None) -> None:
        if superclass is None:
            return
        self.push().owner = class_
        if superclass.type in CONSTANT_NODES:
            self.add_member(
                class_, keys.SUPERCLASS, self.instance(self.read_constant(superclass, "extends", "superclass"))
            )
        elif self._created_kind(superclass) and not self.text(superclass).startswith("Class"):
            self._walk_class_creation(class_, superclass)
        else:
            # In `class A < Migration[7.0]`, the constant before the brackets is taken as the superclass.
            head = superclass.named_child(0) if superclass.type == "element_reference" else None
            base = self.use(
                "extends", self.visit(head or superclass), superclass, name_text=self.first_line(superclass)
            )
            self.add_member(class_, keys.SUPERCLASS, self.instance(base))
        self.pop()

    def walk_class_block(self, class_: int, block: Node) -> Expr:
        """Walks a block as the body of a class."""
        self.push().owner = class_
        with self.in_context(DefinitionContext(class_, field_prefix=keys.SINGLETON)):
            was_module_function, self.module_function = self.module_function, False
            self.walk_block(block, self.reference(class_))
            self.module_function = was_module_function
        self.pop()
        return UNKNOWN

    # Mixins.

    def _walk_mixin(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        target_class, key = self.context.target_class, keys.EXTEND if self.context.key_prefix else _MIXINS[name]
        if self.context.method_key == "included" and key == keys.EXTEND:
            key = keys.EXTEND_ON_INCLUDE
        return self._add_mixins(target_class, key, arguments) if target_class and arguments else None

    def _add_mixins(self, target_class: int, key: str, arguments: list[Node]) -> Expr:
        """Adds modules to the list of mixins that a class has under `key`."""
        kind = (
            "implements" if key in (keys.INCLUDE, keys.PREPEND) and self.scope.owner == target_class else "references"
        )
        # Ruby searches the most recently included module first. `include A, B` equals `include B` and then `include A`.
        for argument in reversed(arguments):
            if argument.type not in CONSTANT_NODES:
                module = self.instance(self.visit(argument))
            elif self.scope.owner != self.scope.lookup_scope:
                module = self.instance(self.read_constant(argument, kind))
            else:
                # An RBS comment may give type arguments, as in `include Enumerable #[String]`.
                type_arguments = self._lines[argument.start_point[0]].partition(b" #[")[2].decode()
                module = self.instance(
                    self.read_constant(argument, kind, "mixin"), self.type_reader(type_arguments).parse_list("]")
                )
            self.add_member(target_class, key, module)
            name = self.text(argument.child_by_field_name("name") or argument)[:MAX_NAME]
            self.publish(f"<{name}", self.reference(target_class))
        return UNKNOWN

    def _walk_module_function(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        """Handles `module_function`, which makes instance methods callable on the module itself."""
        target_class = self.context.target_class or 0
        self.add_member(target_class, keys.MODULE_FUNCTIONS, NULL)
        was_module_function, self.module_function = self.module_function, True
        self.visit_all(arguments)
        self.module_function = was_module_function or not arguments
        for method_name, _ in self._literal_names(arguments):
            for method in self.definitions[target_class].members.get(method_name, ()):
                self.add_member(target_class, keys.SINGLETON + method_name, method)
        return UNKNOWN

    # Methods that a call defines.

    def _define_attributes(self, macro: str, node: Node, arguments: list[Node]) -> Expr:
        """Defines the reader and writer methods of `attr_accessor` and the like."""
        target_class, key_prefix = self.context.target_class, self.context.key_prefix
        # Rails's `cattr_`, `mattr_` and `class_attribute` define methods on both the class and its instances.
        is_shared = not macro.startswith("attr")
        self.visit_all(arguments)
        for name, name_node in self._literal_names(arguments):
            if not macro.endswith("writer"):
                reader = self.add_method(name, name_node, node, target_class, key_prefix)
                value = UNKNOWN if is_shared else self.member(self.receiver_in(target_class, key_prefix), f"@{name}")
                self.set_result(reader, value, self.declared_types(node, reader))
                if is_shared and target_class:
                    self.add_member(target_class, keys.SINGLETON + name, self.reference(reader))
            if not macro.endswith(("reader", "attr")):
                writer = self.add_method(f"{name}=", name_node, node, target_class, key_prefix)
                self.add_field_value(f"@{name}", key_prefix, UNKNOWN, name_node, node, Flag.HIDDEN)
                if is_shared and target_class:
                    self.add_member(target_class, f"{keys.SINGLETON}{name}=", self.reference(writer))
        return UNKNOWN

    def on_alias(self, node: Node) -> Expr:
        names = [self.literal_name(child) or LiteralName(self.text(child), child) for child in children(node)]
        if len(names) == 2 and not names[0].text.startswith("$"):
            self._define_alias(node, *names)
        return NULL

    def _walk_alias_method(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        names = self._literal_names(arguments)
        return self._define_alias(node, *names) if len(names) == 2 else None

    def _define_alias(self, node: Node, new: LiteralName, old: LiteralName) -> Expr:
        """Defines an alias. The alias keeps the original method, even if the old name is redefined later."""
        target_class, key_prefix = self.context.target_class, self.context.key_prefix
        existing_methods = self.definitions[target_class].members.get(key_prefix + old.text) if target_class else None
        if existing_methods:
            original = self.make(Op.MERGED, tuple(existing_methods))
        elif target_class:
            original = self.special("alias_target", self.reference(target_class), text=key_prefix + old.text)
        else:
            original = self.self_send(old.text)
        self.use("references", original, old.node, name_text=old.text)
        alias = self.definitions[self.add_method(new.text, new.node, node, target_class, key_prefix)]
        alias.flags, alias.value = keys.ALIASED, original
        return UNKNOWN

    def _walk_delegate(self, macro: str, node: Node, arguments: list[Node]) -> Expr | None:
        """Defines the methods that Rails's `delegate` or Forwardable's `def_delegators` forwards to another object."""
        target_class, key_prefix, names = (
            self.context.target_class,
            self.context.key_prefix,
            self._literal_names(arguments),
        )
        options = self.keyword_arguments(arguments)
        target_node = options.get("to") if macro == "delegate" else next(iter(arguments), None)
        if target_node is None or "prefix" in options:
            return None
        receiver, literal = self.receiver_in(target_class, key_prefix), self.literal_name(target_node)
        if literal is None:
            target = self.visit(target_node) if target_node.type in CONSTANT_NODES else UNKNOWN
        elif literal.text.startswith("@"):
            target = self.member(receiver, literal.text)
        else:
            target = (
                self.special("class", receiver)
                if literal.text == "class"
                else self.call(self.send(receiver, literal.text))
            )
        if literal and macro != "delegate":
            names = names[1:]  # In Forwardable's macros, the first argument names the object to forward to.
        # `def_delegator` takes one method and an optional new name. The other macros keep each method's name.
        renamings = [(names[0], names[-1])] if macro == "def_delegator" and names else [(name, name) for name in names]
        for old, new in renamings:
            self.push().owner = method = self.add_method(*new, node, target_class, key_prefix)
            callee = self.use("calls", self.send(target, old.text), old.node, name_text=old.text)
            self.definitions[method].value = self.call(callee)
            block_self = self.special("block_self", self.special("lexical_self"), callee, text=old.text)
            self.add_member(method, keys.BLOCK_SELF, block_self)
            self.pop()
        return UNKNOWN

    def _walk_define_method(self, macro: str, node: Node, arguments: list[Node]) -> Expr | None:
        literal, block = self.literal_name(next(iter(arguments), None)), node.child_by_field_name("block")
        if block is None:
            return None
        self.visit_all(arguments)
        key_prefix = self.context.key_prefix if macro == "define_method" else keys.SINGLETON
        return self.walk_method_block(node, block, key_prefix, literal, "method")

    def walk_method_block(
        self, node: Node, block: Node, key_prefix: str, literal: LiteralName | None, kind: str
    ) -> Expr:
        """Walks a block that runs as a method. The method is defined only if `literal` gives it a name."""
        target_class = self.context.target_class
        method = self.add_method(*literal, node, target_class, key_prefix, kind=kind) if literal else None
        self.push().owner = method or self.scope.owner
        # The block's code must count as being inside a method, so a hidden method is defined if there is no name.
        enclosing = method or self.define_anonymous(node, "function")
        with self.in_context(
            DefinitionContext(target_class, key_prefix, key_prefix, enclosing, literal.text if literal else "")
        ):
            signature = self.walk_block(block, self.receiver_in(target_class, key_prefix), is_lambda=True)
        self.pop()
        if method:
            self.definitions[method].value = self.make(Op.OUTPUT, signature)
        return UNKNOWN

    def _remember_sig(self, name: str, node: Node, arguments: list[Node]) -> Expr | None:
        """Saves a Sorbet `sig` block for the method that follows it."""
        block = node.child_by_field_name("block")
        self.sig = block and (self.text(block), node.start_point[0])
        return UNKNOWN if block else None
