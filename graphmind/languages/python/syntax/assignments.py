"""Walks Python's assignment statements, and defines the variables, fields and type aliases that they bind.

A container is the module or class that a name is a member of. Definitions are numbered, and 0 is the module itself.
Code is read as it would run on Linux, so `if sys.platform == "win32"` starts what is here called a branch for another
platform.
"""

from __future__ import annotations

import re
from functools import cached_property

from tree_sitter import Node

from graphmind.languages.python.syntax.annotations import AnnotationWalker
from graphmind.syntax.facts import ALIAS, NULL, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op
from graphmind.syntax.scopes import Frame, Scope, Variable
from graphmind.syntax.visitor import child_of_type, children

SEQUENCE_NODES = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"}
_SPLAT_NODES = {"list_splat_pattern", "list_splat"}


# These are bits of a definition's flags.
FIXTURE = Flag.CUSTOM  # The function is a pytest fixture.
HAS_PLATFORM_VARIANT = Flag.CUSTOM << 1  # A branch for another platform defines the same name.
INSTANCE_ATTRIBUTE = Flag.CUSTOM << 2  # The field is set only on instances, so it is never a descriptor.

_TYPING_CALL = re.compile(rb"(?:\w+\.)?(?:TypeVar|ParamSpec|TypeVarTuple|NewType)\s*\(")


class AssignmentWalker(AnnotationWalker):
    # While a branch for another platform is being walked, this is the module or class that holds the branch.
    other_platform_container: int | None = None

    @cached_property
    def other_platform_members(self) -> list[tuple[int, str, Expr]]:
        """Lists the container, name and value of each member that is bound in a branch for another platform."""
        return []

    @cached_property
    def member_definitions(self) -> dict[tuple[int, str], int]:
        """Maps a container and a name to the definition of the module variable or field with that name."""
        return {}

    @cached_property
    def global_names(self) -> set[tuple[Frame, str]]:
        """Holds each name that a `global` statement declares, with the frame of its function."""
        return set()

    @cached_property
    def enums(self) -> set[int]:
        """Holds the classes that are enumerations, whose attributes are instances of the class."""
        return set()

    def find_or_declare(self, name: str, scope: Scope) -> Variable:
        return scope.variables.get(name) or self.declare(name, scope=scope)

    def rebind(self, name: str, value: Expr, member: Expr = UNKNOWN) -> None:
        """Binds a name to a definition or an import. Outside any branch, this replaces the name's earlier meaning.

        In a module or class, the name also becomes a member. The member's value is `member` if that argument is given,
        and otherwise `value`.
        """
        scope = self.function_scope()
        variable = self.find_or_declare(name, scope)
        variable.is_definition = True
        variable.assigned.append(value)
        self.set_current(variable, value)
        if scope.container is None:
            return
        if scope.container == self.other_platform_container:
            self.other_platform_members.append((scope.container, name, member or value))
            return
        if not self.open_branches:
            self.definitions[scope.container].members.pop(name, None)
        self.add_member(scope.container, name, member or value)

    def add_other_platform_members(self) -> None:
        """Adds the members that other platforms' branches define.

        If the container already has a member of the same name, the other platform's member is stored as `variant
        <name>`.
        """
        already_defined = {
            (container, name)
            for container, name, _ in self.other_platform_members
            if name in self.definitions[container].members
        }
        for container, name, value in self.other_platform_members:
            if (container, name) not in already_defined:
                self.add_member(container, name, value)
                continue
            self.add_member(container, f"variant {name}", value)
            for member in self.definitions[container].members[name]:
                if self.op(member) == Op.DEFINITION:
                    self.definitions[self.table[member][1]].flags |= HAS_PLATFORM_VARIANT

    def on_assignment(self, node: Node) -> Expr:
        parts = node.children
        target = parts[0]
        right: Node | None
        if len(parts) == 3 and parts[1].type == "=":  # A plain `a = b` skips the slow lookup by field name.
            right, annotation = parts[-1], None
        else:
            right, annotation = node.child_by_field_name("right"), node.child_by_field_name("type")
        if target.type == "identifier" and right is not None:
            typing_function = ""
            if _TYPING_CALL.match(self.source, right.start_byte) and right.type == "call":
                typing_function = self.last_name(right)
            if typing_function in ("TypeVar", "ParamSpec", "TypeVarTuple"):
                return self._define_type_variable(target, right)
            if typing_function == "NewType":
                return self._define_new_type(target, node, right)
            if annotation is not None and self.text(annotation).endswith("TypeAlias"):
                self.read_annotation(annotation)
                return self._define_alias(target, node, right)
            if self.scope.container == 0 and self.text(target) == "__all__":
                self._record_dunder_all(right, replace=True)
        declared = self.read_annotation(annotation) if annotation else self.type_comment(node)
        value = NULL if right is None else self.visit(right)
        self._assign_to(target, value, declared, node)
        return value

    def on_augmented_assignment(self, node: Node) -> Expr:
        target, right = node.children[0], node.child_by_field_name("right")
        if self.scope.container == 0 and right is not None and self.text(target) == "__all__":
            self._record_dunder_all(right, replace=False)
        before, added = self.visit(target), self.visit(right)
        if target.type == "identifier" and self.scope.container is None:
            self._assign_to(target, self.special("augmented_assignment", before, added), UNKNOWN, node)
        return UNKNOWN

    def _record_dunder_all(self, names: Node, *, replace: bool) -> None:
        """Stores each name in `__all__` as the member `__all__ <name>`. A computed entry is stored as `__all__ *`."""
        members = self.definitions[0].members
        if replace and not self.open_branches:
            for key in [key for key in members if key.startswith("__all__ ")]:
                del members[key]
        items = children(names) if names.type in SEQUENCE_NODES else [names]
        for item in items:
            name = self.text(child_of_type(item, "string_content")) if item.type == "string" else "*"
            members[f"__all__ {name}"] = [NULL]

    def assign_to(self, target: Node, value: Expr, *, shadows: bool = False) -> None:
        self.within_depth(self._assign_to, target, value, UNKNOWN, target, shadows)

    def _assign_to(self, target: Node, value: Expr, declared: Expr, extent: Node, shadows: bool = False) -> None:
        """Assigns to a target.

        `declared` is the annotated type. If the assignment creates a definition, `extent` is the node that the
        definition spans.
        """
        kind = target.type
        if kind == "identifier":
            if shadows:
                self.bind(self.text(target), value)
            else:
                self._assign_name(target, value, declared, extent)
        elif kind == "attribute":
            self._assign_attribute(target, value, declared, extent)
        elif kind in SEQUENCE_NODES:
            after_splat = False
            for position, part in enumerate(children(target)):
                after_splat |= part.type in _SPLAT_NODES
                item = self.make(Op.ELEMENT, value) if after_splat else self.make(Op.ITEM, value, position)
                self.within_depth(self._assign_to, part, item, UNKNOWN, extent, shadows)
        elif kind in (*_SPLAT_NODES, "parenthesized_expression", "as_pattern_target"):
            for part in children(target):
                self.assign_to(part, self.builtin("list", value) if kind in _SPLAT_NODES else value, shadows=shadows)
        else:
            self.visit(target)

    def _assign_name(self, target: Node, value: Expr, declared: Expr, extent: Node) -> None:
        name, scope = self.text(target), self.function_scope()
        if (scope.frame, name) in self.global_names:
            self.add_member(0, name, self.reference(self._assign_member(0, target, value, declared, extent)))
            self.use("references", self.make(Op.NAME, 0, name), target)
        elif scope.container is None:
            variable = self.find_or_declare(name, scope)
            variable.declared, variable.is_definition = declared or variable.declared, False
            self.assign(variable, value)
        elif not self._is_manual_decoration(scope.variables.get(name), value):
            if scope.container in self.enums and not name.startswith("_"):
                declared, value = self.instance(self.reference(scope.container)), UNKNOWN
            definition = self._assign_member(scope.container, target, value, declared, extent)
            declared = self.definitions[definition].type
            current_value = self.make(Op.ASSIGNED, declared, value) if declared else value
            self.rebind(name, self.make(Op.HELD, definition, current_value), self.reference(definition))

    def _is_manual_decoration(self, variable: Variable | None, value: Expr) -> bool:
        """Returns whether an assignment decorates a function by hand, as `view = login_required(view)` does.

        The name then still refers to the function.
        """
        if variable is None or self.op(variable.current) != Op.DEFINITION or self.op(value) != Op.CALL:
            return False
        arguments = self.table[self.table[value][2]][1]
        return variable.current in arguments

    def _assign_member(self, container: int, name: Node, value: Expr, declared: Expr, extent: Node) -> int:
        """Adds a value to a module variable or a field, and returns its definition, which is created if it is new."""
        key = (container, self.text(name))
        definition = self.member_definitions.get(key)
        if definition is None:
            kind = "field" if container else "variable"
            definition = self.define(kind, name, extent, signature=self.first_line(extent), parent=container)
            self.member_definitions[key] = definition
            self.definitions[definition].value = NULL
        elif self.scope.container is not None:
            self.use("references", self.reference(definition), name)
        self.add_value(definition, value)
        self.definitions[definition].type = self.definitions[definition].type or declared
        return definition

    def _assign_attribute(self, target: Node, value: Expr, declared: Expr, extent: Node) -> None:
        """Assigns to `owner.name`. If the owner is `self` or `cls`, the first such assignment defines a field."""
        name, use_count = target.children[-1], len(self.uses)
        member = self.read_attribute(target, "references")
        self.forget_tests(member)
        if self.op(member) != Op.MEMBER:
            return
        if value > NULL and self.scope.container is None:
            self.set_current(
                self.scope.frame.narrowed_members.setdefault(member, Variable(member)),
                self.make(Op.ASSIGNED, member, value),
            )
        owner = self.table[self.table[member][1]]
        if is_on_class := owner[0] == Op.TYPE:
            owner = self.table[owner[1]]
        if owner[0] != Op.SELF:
            return
        container, text = owner[1], self.text(name)
        if is_new := (container, text) not in self.member_definitions:
            if text in self.definitions[container].members:
                return  # The class already has a property or a method of this name.
            # The first assignment is the field's definition, and must not also count as a use.
            del self.uses[max(use_count, len(self.uses) - 1) :]
        field = self._assign_member(container, name, value, declared, extent)
        if is_new and not is_on_class:
            self.definitions[field].flags |= INSTANCE_ATTRIBUTE
        self.add_member(container, text, self.reference(field))

    def _define_type_variable(self, name: Node, call: Node) -> Expr:
        """Defines the type parameter in `T = TypeVar("T")`."""
        flags = Flag.HIDDEN if self.scope.container is None else 0
        definition = self.define(TYPE_PARAMETER, name, call, signature=self.first_line(call), flags=flags)
        self.visit_use(call.children[0], "calls")
        for argument in children(call.child_by_field_name("arguments"))[1:]:
            if self.text(argument.child_by_field_name("name")) == "bound":
                self.definitions[definition].type = self.read_annotation(argument.child_by_field_name("value"))
            else:
                self.visit(argument)
        self.rebind(self.text(name), self.reference(definition))
        return UNKNOWN

    def _define_new_type(self, name: Node, extent: Node, call: Node) -> Expr:
        """Defines the class in `UserId = NewType("UserId", int)`."""
        class_ = self.define("class", name, extent, signature=self.first_line(extent))
        self.push().owner = class_
        self.visit_use(call.children[0], "calls")
        bases = children(call.child_by_field_name("arguments"))[1:]
        self.definitions[class_].bases = [self.read_annotation(base, "extends") for base in bases]
        self.pop()
        self.rebind(self.text(name), self.reference(class_))
        return UNKNOWN

    def _define_alias(self, name: Node, extent: Node, target: Node | None, parameters: Node | None = None) -> Expr:
        definition = self.define(ALIAS, name, extent, signature=self.first_line(extent))
        self.rebind(self.text(name), self.reference(definition))
        self.push().owner = definition
        self.declare_type_parameters(parameters, definition)
        self.definitions[definition].type = self.read_annotation(target)
        self.pop()
        return UNKNOWN

    def on_type_alias_statement(self, node: Node) -> Expr:
        left = node.children[1].children[0]
        name = child_of_type(left, "identifier") or left
        return self._define_alias(name, node, node.child_by_field_name("right"), child_of_type(left, "type_parameter"))

    def declare_type_parameters(self, node: Node | None, owner: int) -> None:
        for parameter_node in children(node):
            name, bound = parameter_node, None
            while name.type != "identifier" and (parts := children(name)):
                name, bound = parts[0], parts[1] if len(parts) > 1 else bound
            parameter = self.define(TYPE_PARAMETER, name, parameter_node, flags=Flag.HIDDEN, parent=owner)
            self.definitions[parameter].type = self.read_annotation(bound)
            self.definitions[owner].type_parameters.append(parameter)
            self.bind(self.text(name), self.reference(parameter), is_definition=True)

    def on_global_statement(self, node: Node) -> Expr:
        if self.scope.container is None:
            self.global_names.update((self.scope.frame, self.text(name)) for name in children(node))
        return UNKNOWN

    def on_nonlocal_statement(self, node: Node) -> Expr:
        for name in map(self.text, children(node)):
            if outer := self.find(name):
                alias = self.declare(name, outer[0].declared)
                alias.current, alias.assigned = self.read(*outer), outer[0].assigned
        return UNKNOWN
