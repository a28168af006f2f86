"""Ruby's classes, modules, constants and methods."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest

from tree_sitter import Node

from graphmind.languages.ruby.syntax import keys
from graphmind.languages.ruby.syntax.calls import Calls
from graphmind.languages.ruby.syntax.signatures import Declared, TypeReader, yard
from graphmind.languages.ruby.syntax.values import CONSTANTS, Place
from graphmind.store.node_facts import ParameterKind, format_parameter
from graphmind.syntax.facts import (
    NULL,
    TYPE_PARAMETER,
    UNKNOWN,
    Expr,
    Facts,
    Flag,
    Op,
    Outline,
    Parameter,
    Uses,
)
from graphmind.syntax.scopes import Frame, Scope
from graphmind.syntax.visitor import children

_MAX_NAMES = 12
# A block parameter is left out, since a block is not one of a call's arguments.
_PARAMETER_KINDS = {
    "identifier": ParameterKind.POSITIONAL,
    "optional_parameter": ParameterKind.POSITIONAL,
    "destructured_parameter": ParameterKind.POSITIONAL,
    "splat_parameter": ParameterKind.REST,
    "forward_parameter": ParameterKind.REST,
    "keyword_parameter": ParameterKind.KEYWORD_ONLY,
    "hash_splat_parameter": ParameterKind.KEYWORD_REST,
}
_MAX_COMMENT_LINES = 200
_PATH = re.compile(r"(?:::)?[^\W\d]\w*(?:::\w+)*")


class Definitions(Calls):
    imports_run = True

    def formatted_parameters(self, definition: int) -> str:
        """Returns nothing, because a `Definition` lists a method's block and leaves out its keywords."""
        return ""

    # The text of the `sig` that waits for its method, and the row on which it starts.
    sig: tuple[str, int] | None = None
    module_function = False

    @cached_property
    def _names(self) -> dict[int, list[str]]:
        """The full names that each class may have. Other files decide which, when its path starts with a constant."""
        return {0: [""]}

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.source.split(b"\n")

    @cached_property
    def _type_parameters(self) -> dict[int, dict[str, Expr]]:
        return {}

    def walk(self, root: Node) -> tuple[Facts, Uses, list[Outline]]:
        facts, uses, outlines = super().walk(root)
        for outline in outlines[1:]:
            outline.qualified_name = outline.label  # A file is no namespace.
        return facts, uses, outlines

    def finish(self) -> None:
        for class_, names in self._names.items():
            if class_ and self.definitions[class_].members.keys() - {keys.PATH}:
                for name in names:
                    self.publish(f"{name}#", self.reference(class_))

    @contextmanager
    def inside(self, place: Place, receiver: Expr, owner: int, home: int | None = None) -> Iterator[Frame]:
        """Walk the body of a class or a method, which sees none of the variables around it."""
        outer = (self.scope, self.unreachable, self.module_function, self.block_values, self._implicit)
        home = self.scope.lookup_scope if home is None else home
        self.scope, self.unreachable, self.module_function, self.block_values = Scope(None, Frame()), False, False, None
        self.scope.receiver, self.scope.owner, self.scope.lookup_scope, self._implicit = receiver, owner, home, None
        with self.placed(place):
            yield self.scope.frame
        self.scope, self.unreachable, self.module_function, self.block_values, self._implicit = outer

    def comment(self, node: Node) -> tuple[str, str]:
        """The doc comment above a definition, and its RBS comment, which may also trail its first line."""
        row = node.start_point[0]
        lines: list[str] = []
        for line in reversed(self._lines[max(0, (end := self.sig[1] if self.sig else row) - _MAX_COMMENT_LINES) : end]):
            if not (line := line.strip()).startswith(b"#"):
                break
            lines.append(line.decode())
        self.preamble_lines[node.start_byte] = end - len(lines) + 1
        rbs = [line[2:] for line in lines if line.startswith("#: ")]
        doc = "\n".join(line.lstrip("#").removeprefix(" ") for line in reversed(lines) if not line.startswith("#:"))
        trailing = self._lines[row].partition(b" #: ")[2].decode()
        return doc.strip(), trailing or (rbs[0] if len(rbs) == 1 else "")

    # Constants.

    def named_constant(self, kind: str, path: Node, extent: Node, signature: str, flags: int = 0) -> int:
        """Define a class or a constant, and publish it under each full name that it may have."""
        written, home, name = self.text(path)[:500], self.scope.lookup_scope, path.child_by_field_name("name") or path
        if (scope := path.child_by_field_name("scope")) is not None and not flags & keys.REOPENED:
            self.constant(scope, "references") if scope.type in CONSTANTS else self.visit(scope)
        written = written.removeprefix("self::")
        outer = "" if written.startswith("::") else self.outlines[home].label[-500:]
        label = ".".join(filter(None, (outer, *written.split("::"))))
        doc = self.comment(extent)[0]
        made = self.define(kind, name, extent, signature=signature, doc=doc, parent=home, label=label, flags=flags)
        homes, shared = [home], "::" in written or flags & keys.REOPENED
        if shared:
            self.add_member(made, keys.PATH, self.special("path", text=written))
            while homes[-1] and len(homes) < _MAX_NAMES:
                homes.append(self.definitions[homes[-1]].parent)
        prefixes = (
            [""] if written.startswith("::") else [it and f"{it}::" for each in homes for it in self._names[each]]
        )
        names = list(dict.fromkeys(prefix + written.removeprefix("::") for prefix in prefixes))
        self._names[made] = names[:_MAX_NAMES] if _PATH.fullmatch(written) else []
        for full_name in () if flags & keys.REOPENED else self._names[made]:
            self.publish(full_name, self.reference(made))
            if shared:
                self.publish(f"{full_name.rpartition('::')[0]}::", self.reference(made))
            if self.path.startswith("/"):
                self.add_member(0, full_name, self.reference(made))  # The library description is not indexed.
        return made

    def on_class(self, node: Node) -> Expr:
        path, superclass = node.child_by_field_name("name"), node.child_by_field_name("superclass")
        if path is None:
            return self.last_value(node)
        signature = " ".join(self.source[node.start_byte : (superclass or path).end_byte].decode()[:200].split())
        class_ = self.named_class("class" if node.type == "class" else keys.MODULE, path, node, signature)
        self._declare_type_parameters(class_, node, TypeReader(self, {}, self.comment(node)[1]))
        self.inherit(class_, next(iter(children(superclass)), None))
        with self.inside(Place(class_, fields=keys.SINGLETON), self.reference(class_), class_, class_):
            self.field(node, "body")
        return UNKNOWN

    on_module = on_class

    def named_class(self, kind: str, path: Node, extent: Node, signature: str) -> int:
        class_ = self.named_constant(kind, path, extent, signature)
        self.outlines[class_].kind = "module" if kind == keys.MODULE else kind
        return class_

    def anonymous_class(self, node: Node, kind: str = "class") -> int:
        label = self.outlines[self.scope.owner].label
        return self.define(kind, node, node, flags=Flag.HIDDEN | keys.ANONYMOUS, called="<anonymous>", label=label)

    def reopened(self, path: Node) -> int:
        return self.named_constant("class", path, path, "", Flag.HIDDEN | keys.REOPENED)

    def inherit(self, class_: int, superclass: Node | None) -> None:
        raise NotImplementedError

    def holder_of(self, node: Node | None) -> int | None:
        """The class that `self` or a constant stands for, as in `class << self` and `def Foo.bar`."""
        holder = self.place.holder
        if node is None or node.type not in ("self", *CONSTANTS):
            self.visit(node)
            return None
        if node.type == "self":
            return holder if holder and self.place.fields else None
        self.visit(node)
        return holder if holder and self.text(node) == self.definitions[holder].name else self.reopened(node)

    def on_singleton_class(self, node: Node) -> Expr:
        holder = self.holder_of(node.child_by_field_name("value"))
        with self.inside(Place(holder, keys.SINGLETON), self.builtin("Class"), holder or self.scope.owner):
            self.field(node, "body")
        return UNKNOWN

    # Methods.

    def on_method(self, node: Node) -> Expr:
        name, place = node.child_by_field_name("name"), self.place
        if name is None:
            return self.last_value(node)
        holder, side = place.holder, place.side
        if node.type == "singleton_method":
            holder, side = self.holder_of(node.child_by_field_name("object")), keys.SINGLETON
        elif holder and self.op(self.scope.receiver) == Op.SPECIAL:
            holder = None  # In a block, which may be run on any class.
        parameters = node.child_by_field_name("parameters")
        signature = " ".join(self.source[node.start_byte : (parameters or name).end_byte].decode()[:300].split())
        method = self.add_method(self.text(name), name, node, holder, side, signature)
        receiver = self.receiver_in(holder, side)
        with self.inside(Place(holder, side, side, method, side + self.text(name)), receiver, method) as frame:
            declared = self.declared(node, method)
            self._parameters(method, parameters, declared)
            body = node.child_by_field_name("body")
            last = NULL if body is None else self.visit(body)
            self.set_result(method, self.union([*frame.returns, NULL if self.unreachable else last]), declared)
            self._block_parameter(method, declared)
        return self.builtin("Symbol")

    on_singleton_method = on_method

    def receiver_in(self, holder: int | None, side: str) -> Expr:
        if not holder:
            return UNKNOWN if holder is None else self.builtin("Object")
        return self.make(Op.TYPE, self.make(Op.SELF, holder)) if side else self.make(Op.SELF, holder)

    def add_method(
        self, name: str, at: Node, extent: Node, holder: int | None, side: str, signature: str = "", kind: str = ""
    ) -> int:
        kind, doc = kind or ("function" if holder == 0 else "method"), self.comment(extent)[0]
        signature = signature or self.first_line(extent)
        method = self.define(kind, at, extent, signature=signature, doc=doc, parent=holder, called=name)
        if holder == 0:
            self.publish(f"#{name}", self.reference(method))
        elif holder is not None:
            for key in (name, keys.SINGLETON + name) if self.module_function and not side else (side + name,):
                if not self.open_branches and not self.path.startswith("/"):
                    self.definitions[holder].members.pop(key, None)  # A later definition replaces an earlier one.
                self.add_member(holder, key, self.reference(method))
        return method

    def declared(self, node: Node, method: int) -> Declared:
        (doc, rbs), sig, self.sig = self.comment(node), self.sig, None
        if sig:
            return TypeReader(self, {}, sig[0]).sorbet()
        if not rbs:
            return yard(self, doc)
        reader = self.reader(rbs)
        self._declare_type_parameters(method, node, reader)
        return reader.rbs()

    def reader(self, text: str) -> TypeReader:
        return TypeReader(self, dict(self._type_parameters.get(self.place.holder or 0, {})), text)

    def _declare_type_parameters(self, owner: int, node: Node, reader: TypeReader) -> None:
        for name in reader.type_parameter_names():
            reader.parameters[name] = self._type_parameter(owner, node, name)
        self._type_parameters[owner] = reader.parameters

    def _type_parameter(self, owner: int, node: Node, name: str) -> Expr:
        parameter = self.define(TYPE_PARAMETER, node, node, flags=Flag.HIDDEN, parent=owner, called=name)
        self.definitions[owner].type_parameters.append(parameter)
        return self.instance(self.reference(parameter))

    def set_result(self, method: int, inferred: Expr, declared: Declared) -> None:
        # A method that gives only nil is mostly a stand-in for its overrides.
        inferred = UNKNOWN if inferred == NULL else inferred
        if declared.result > NULL:
            inferred = self.special("result", inferred, declared.result) if inferred else declared.result
        self.definitions[method].value = inferred

    def _format_parameter(self, node: Node) -> str:
        name = self.text(node.child_by_field_name("name") or node)
        optional = node.child_by_field_name("value") is not None
        return format_parameter(name, _PARAMETER_KINDS[node.type], optional=optional)

    def _parameters(self, method: int, node: Node | None, declared: Declared) -> None:
        positional = iter(declared.positional)
        self.outlines[method].parameters = " ".join(
            [self._format_parameter(written) for written in children(node) if written.type in _PARAMETER_KINDS]
        )
        for written in children(node):
            kind, name = written.type, self.text(written.child_by_field_name("name") or written)
            default = self.field(written, "value")
            if kind == "block_parameter":
                self.bind(name, UNKNOWN, named=True)
                continue
            plain = kind in ("identifier", "optional_parameter", "splat_parameter")
            value = (next(positional, UNKNOWN) if plain else UNKNOWN) or declared.named.get(name, UNKNOWN)
            if plain:
                parameter = Parameter(name, value, kind == "optional_parameter", kind == "splat_parameter")
                self.definitions[method].parameters.append(parameter)
            if kind == "destructured_parameter":
                self.store(written, UNKNOWN, fresh=True)
            elif kind.endswith("splat_parameter"):
                self.bind(name, self.builtin("Array" if plain else "Hash"))
            else:
                # A default is only one of the things that a caller may pass.
                self.bind(name, value if value > NULL else self.union((UNKNOWN, default)))

    def block_result(self, node: Node) -> Expr:
        method = self.place.method
        if method is None:
            return UNKNOWN
        parameters = self._type_parameters.setdefault(method, {})
        if keys.BLOCK not in parameters:
            parameters[keys.BLOCK] = self._type_parameter(method, node, keys.BLOCK)
        return parameters[keys.BLOCK]

    def _block_parameter(self, method: int, declared: Declared) -> None:
        block = declared.block
        if not block and (given := self.yields.get(method)):
            inputs = tuple([self.union(values) for values in zip_longest(*given, fillvalue=UNKNOWN)])
            block = self.make(Op.SIGNATURE, inputs, self._type_parameters.get(method, {}).get(keys.BLOCK, UNKNOWN))
        if block:
            self.definitions[method].parameters.append(Parameter(keys.BLOCK, block, not declared.block_required))
