"""Go types. A pointer is taken for what it points to, since both offer the same names."""

from __future__ import annotations

from tree_sitter import Node

from graphmind.languages.go.syntax import keys
from graphmind.syntax.facts import EXTERNAL, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.visitor import child_of_type, children
from graphmind.syntax.walker import Walker

LITERAL_KINDS = {"struct_type": "struct", "interface_type": "interface"}

_WRAPPERS = {"pointer_type", "parenthesized_type", "negated_type", "type_elem", "type_constraint"}
_SLICES = {"slice_type", "array_type", "implicit_length_array_type"}


class Types(Walker):
    # The type parameters that are in scope, which an anonymous struct or interface takes as its own.
    generics: tuple[int, ...] = ()
    in_body = False

    def named(self, node: Node | None, kind: str) -> Expr:
        """Visit a name or a selector, recording it as that kind of use."""
        form = node.type if node is not None else ""
        if node is not None and form in ("identifier", "type_identifier", "package_identifier"):
            return self.read_name(node, kind)
        if node is not None and form in ("selector_expression", "qualified_type"):
            parts = node.children
            owner, name = self.visit(parts[0]), self.text(parts[-1])
            return self.use(kind, self.special("select", owner, text=name), parts[-1], called=name)
        return self.visit(node)

    def on_identifier(self, node: Node) -> Expr:
        return UNKNOWN if self.text(node) == "_" else self.read_name(node)

    def on_selector_expression(self, node: Node) -> Expr:
        return self.named(node, "references")

    on_type_identifier = on_package_identifier = on_identifier
    on_qualified_type = on_selector_expression

    def on_slice_type(self, node: Node) -> Expr:
        """A type where a value could stand, as in `make([]Tile, 4)`."""
        return self.make(Op.TYPE, self.annotation(node))

    on_array_type = on_map_type = on_channel_type = on_function_type = on_pointer_type = on_slice_type
    on_struct_type = on_interface_type = on_generic_type = on_parenthesized_type = on_slice_type

    def annotation(self, node: Node | None, kind: str = "references") -> Expr:
        """A value of the type that a node names."""
        return UNKNOWN if node is None else self.within_depth(self._annotation, node, kind)

    def _annotation(self, node: Node, kind: str) -> Expr:
        form, part = node.type, node.child_by_field_name
        if form in _WRAPPERS:
            terms = children(node)
            if len(terms) == 1:
                return self.annotation(terms[0], kind)
            for term in terms:
                self.annotation(term)
            return EXTERNAL  # A union of types offers no members.
        if form in _SLICES:
            self.field(node, "length")
            return self.builtin(keys.SLICE, self.annotation(part("element")))
        if form == "map_type":
            return self.builtin(keys.MAP, self.annotation(part("key")), self.annotation(part("value")))
        if form == "channel_type":
            return self.builtin(keys.CHANNEL, self.annotation(part("value")))
        if form == "function_type":
            return self.function_type(self.parameters(part("parameters")), self.parameters(part("result")))
        if form == "generic_type":
            return self.instance(self.named(part("type"), kind), self.type_arguments(part("type_arguments")))
        if form in LITERAL_KINDS:
            return self._anonymous(node)
        return self.instance(self.named(node, kind))

    def type_arguments(self, node: Node | None) -> list[Expr]:
        return [self.annotation(each) for each in children(node)]

    def base_name(self, node: Node | None) -> Node | None:
        """`Tile` in `*floor.Tile[T]`."""
        while node is not None and node.type != "type_identifier":
            if node.type in _WRAPPERS or node.type == "generic_type":
                node = next(iter(children(node)), None)
            else:
                return node.child_by_field_name("name") if node.type == "qualified_type" else None
        return node

    # Signatures.

    def parameters(self, node: Node | None) -> list[Parameter]:
        """A list of parameters or of results."""
        if node is not None and node.type != "parameter_list":
            return [Parameter("", self.annotation(node))]
        parameters = []
        for group in children(node):
            declared, rest = self.annotation(group.child_by_field_name("type")), group.type.startswith("variadic")
            names = [self.text(name) for name in self.names(group)] or [""]
            parameters += [Parameter(name, declared, rest=rest) for name in names]
        return parameters

    def names(self, node: Node) -> list[Node]:
        return [name for name in node.children_by_field_name("name") if name.is_named]

    def result(self, results: list[Parameter]) -> Expr:
        types = tuple([each.type for each in results])
        return self.make(Op.TUPLE, types) if len(types) > 1 else types[0] if types else NULL

    def function_type(self, parameters: list[Parameter], results: list[Parameter]) -> Expr:
        return self.make(Op.SIGNATURE, tuple([each.type for each in parameters]), self.result(results))

    def sign(self, function: int, node: Node) -> list[Parameter]:
        """Record a function's parameters and results, and return them all."""
        definition = self.definitions[function]
        definition.parameters = self.parameters(node.child_by_field_name("parameters"))
        results = self.parameters(node.child_by_field_name("result"))
        definition.type = self.result(results)
        return definition.parameters + results

    def type_parameter(self, name: Node, owner: int) -> int:
        parameter = self.define(TYPE_PARAMETER, name, name, flags=Flag.HIDDEN, parent=owner)
        self.definitions[owner].type_parameters.append(parameter)
        self.bind(self.text(name), self.reference(parameter), named=True)
        self.generics += (parameter,)
        return parameter

    def type_parameters(self, node: Node | None, owner: int) -> None:
        # A constraint may mention a later parameter, so all are declared first.
        groups = [(it, [self.type_parameter(name, owner) for name in self.names(it)]) for it in children(node)]
        for group, parameters in groups:
            constraint = self.annotation(group.child_by_field_name("type"))
            for parameter in parameters:
                self.definitions[parameter].type = constraint

    # Structs and interfaces.

    def _anonymous(self, node: Node) -> Expr:
        kind = LITERAL_KINDS[node.type]
        if not children(child_of_type(node, "field_declaration_list") or node):
            return self.builtin("any") if kind == "interface" else EXTERNAL
        # Calls are dispatched on an interface, so one with methods is a node although it has no name.
        if child_of_type(node, "method_elem"):
            holder = self.define(
                kind, node, node, signature=self.header(node), flags=keys.ANONYMOUS, called="interface"
            )
        else:
            label = self.outlines[self.scope.owner].label
            holder = self.define(kind, node, node, flags=keys.ANONYMOUS | Flag.HIDDEN, called=kind, label=label)
        self.definitions[holder].type_parameters = list(self.generics)
        self.push().owner = holder
        self.fill_type(holder, node)
        self.pop()
        return self.instance(self.reference(holder), [self.instance(self.reference(it)) for it in self.generics])

    def fill_type(self, holder: int, node: Node) -> None:
        if node.type == "interface_type":
            self._interface(holder, node)
        else:
            for declaration in children(child_of_type(node, "field_declaration_list")):
                self._fields(holder, declaration)

    def _fields(self, holder: int, node: Node) -> None:
        written, names, flags = node.child_by_field_name("type"), self.names(node), self.definitions[holder].flags
        embedded = None if names else self.base_name(written)
        # The columns of a table inside a function are no more symbols than its other local variables.
        local = flags & Flag.HIDDEN and self.in_body and written is not None and written.type != "function_type"
        signature, doc = self.first_line(node), self.comment_above(node)
        fields = [
            self.define("field", name, node, signature=signature, doc=doc, flags=Flag.HIDDEN if local else 0)
            for name in names
            if self.text(name) != "_"
        ]
        if embedded is not None:
            # It has its type's name, which as a symbol would make every search for that type ambiguous.
            fields = [self.define("field", embedded, node, flags=Flag.HIDDEN)]
            declared = self.annotation(written, "references" if flags & Flag.HIDDEN else "extends")
            self.definitions[holder].bases.append(declared)
        else:
            self.push().owner = fields[0] if fields else holder
            declared = self.annotation(written)
            self.pop()
        for field in fields:
            self.definitions[field].type = declared
            self.add_member(holder, self.definitions[field].name, self.reference(field))

    def _interface(self, holder: int, node: Node) -> None:
        definition, embedded = self.definitions[holder], []
        for element in children(node):
            if element.type == "method_elem" and (name := element.child_by_field_name("name")):
                signature, doc = self.header(element), self.comment_above(element)
                method = self.define("method", name, element, signature=signature, doc=doc)
                self.add_member(holder, self.text(name), self.reference(method))
                self.push().owner = method
                self.sign(method, element)
                self.pop()
                continue
            terms = [term.type for term in children(element)]
            plain = terms in (["type_identifier"], ["qualified_type"], ["generic_type"]) and definition.is_node
            definition.bases.append(self.annotation(element, "extends" if plain else "references"))
            embedded += [self.text(self.base_name(element))] if plain else []
        if definition.members:
            # The longest name is likely the rarest, so the fewest types have to look at this interface.
            self.publish(keys.requires_key(max(definition.members, key=len)), self.reference(holder))
        for base in () if definition.members else embedded:
            self.publish(keys.embeds_key(base), self.reference(holder))
