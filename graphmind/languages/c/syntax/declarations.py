"""Walks the declarations and definitions of functions, variables and fields in C and C++.

The `container` of a scope is the definition that receives its declarations as members. It is None inside a function.
A definition's outline holds what users see of it, such as its signature and doc comment.
"""

from __future__ import annotations

import re
from collections import defaultdict

from tree_sitter import Node

from graphmind.languages.c.syntax import constants
from graphmind.languages.c.syntax.classes import ClassWalker
from graphmind.languages.c.syntax.tokens import is_macro_like
from graphmind.languages.c.syntax.types import TEMPLATES, Declarator
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import MAX_SIGNATURE, child_of_type, children
from graphmind.syntax.walker import MAX_NAME

_QUALIFIERS_AND_SPACES = re.compile(r"\w+\s*::\s*|\b(?:struct|class|enum|typename)\b|\s+")
_CONSTRAINT = re.compile(r"enable_?if|requires|decltype", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# These macros define a test that can use the members of a fixture class, like `File` in `TEST_F(File, Opens)`.
_FIXTURE_MACRO = re.compile(r"_[FP]$|FIXTURE|METHOD|TYPED")


class DeclarationWalker(ClassWalker):
    in_friend_declaration = False  # The current declaration is a friend of its class, and so not a member.

    def on_friend_declaration(self, node: Node) -> Expr:
        self.in_friend_declaration = True
        self.visit_all([child for child in children(node) if child.type in ("declaration", "function_definition")])
        self.in_friend_declaration = False
        return UNKNOWN

    def on_declaration(self, node: Node) -> Expr:
        declarators = node.children_by_field_name("declarator")
        initialiser = declarators[0].child_by_field_name("value") if len(declarators) == 1 and self.cpp else None
        # `Lock guard(mutex)` and `Point origin{0, 0}` call a constructor.
        is_constructor_call = initialiser is not None and initialiser.prev_sibling == initialiser.prev_named_sibling
        base_type = (
            self.walk_constructor_call(node.child_by_field_name("type"), initialiser)
            if is_constructor_call
            else self.type_of(node)
        )
        if is_constructor_call and self.has_specifier(node, "const"):
            base_type = self.special("const", base_type)
        for declarator in declarators:
            self._declare(node, declarator, base_type, is_constructor_call)
        return UNKNOWN

    on_field_declaration = on_declaration

    def _declare(self, node: Node, declarator_node: Node, base_type: Expr, is_constructor_call: bool) -> None:
        """Declares the function, variable or field that one declarator names."""
        declarator = self.apply_declarator(declarator_node, base_type)
        if declarator.name is None:
            return
        initialiser = None
        if not is_constructor_call:
            initialiser = (
                declarator.value or node.child_by_field_name("default_value") or node.child_by_field_name("value")
            )
        if declarator.function is not None or (
            self.repaired.grammar == "cpp" and self._find_conversion(declarator.name)
        ):
            if self.scope.container is not None:
                self._define_function(
                    node, declarator, is_pure_virtual=initialiser is not None and self.text(initialiser) == "0"
                )
        elif self.scope.container is not None:
            self._define_variable(node, declarator, initialiser)
        elif not declarator.type:
            self.declare_local(node, declarator_node, base_type, self.walk_initialiser(initialiser, UNKNOWN))
        else:
            if not self.has_specifier(node, "extern"):
                self.bind_typed(self.text(declarator.name), declarator.type)
            self.record_initialiser_uses(initialiser, declarator.type)

    def _define_variable(self, node: Node, declarator: Declarator, initialiser: Node | None) -> None:
        assert declarator.name is not None
        owner, name = self.split_qualifier(declarator.name)
        if name is None or name.is_missing:
            return
        specifiers, is_member = self.specifiers(node), self.current_class is not None
        is_constant = "constexpr" in specifiers or ("const" in specifiers and "*" not in declarator.indirection)
        if is_member:
            kind = "field"
        elif is_constant:
            kind = "constant"
        else:
            kind = "variable"
        flags = (
            constants.DECLARATION_ONLY | constants.EXTERN_VARIABLE
            if "extern" in specifiers and initialiser is None
            else 0
        )
        flags |= constants.MUTABLE if "mutable" in specifiers or "static" in specifiers else 0
        flags |= Flag.HIDDEN if owner is not None else self._linkage_flags(specifiers)
        variable = self.add_definition(
            constants.PROTOTYPE if flags & constants.DECLARATION_ONLY else kind,
            name,
            node,
            self.first_line(node),
            flags,
        )
        if owner is not None:
            self.record_qualifier(variable, owner, declarator.name)
            self.use("references", self.member(owner, self.text(name)), name)
        else:
            self.declare_in_scope(self.text(name), variable)
            if not is_member and not flags & (constants.DECLARATION_ONLY | constants.INTERNAL):
                self.export(constants.DEFINED + self.text(name), variable, linked=True)
        scope = self.push()
        scope.owner, scope.lookup_scope = variable, variable if owner is not None else scope.lookup_scope
        value = self.walk_initialiser(initialiser, declarator.type)
        self.definitions[variable].type = declarator.type or self.deduce_type(node, declarator.indirection, value)
        self.pop()

    def _linkage_flags(self, specifiers: list[str]) -> int:
        """Returns `STATIC` for a static member, `INTERNAL` for a name with internal linkage, and otherwise 0."""
        enclosing = self.scope.container or 0
        if self.current_class is not None and not self.in_friend_declaration:
            return Flag.STATIC if "static" in specifiers else 0
        while enclosing > 0 and not self.definitions[enclosing].flags & constants.INTERNAL:
            enclosing = self.definitions[enclosing].parent
        return constants.INTERNAL if enclosing > 0 or "static" in specifiers else 0

    # Functions.

    def on_function_definition(self, node: Node) -> Expr:
        outer = self.scope
        if node.start_byte in self.repaired.placeholders and self.macro_start is None:
            self._define_placeholder_function(node, self.repaired.placeholders[node.start_byte])
        else:
            # A nested function is more often a parse error than GCC's extension, so it is put in the outer scope.
            while self.scope.container is None and self.scope.outer is not None and self.macro_start is None:
                self.scope = self.scope.outer
            declarator = self.apply_declarator(node.child_by_field_name("declarator"), self.type_of(node))
            if declarator.name is not None and (declarator.function or self._find_conversion(declarator.name)):
                self._define_function(
                    node, declarator, is_pure_virtual=child_of_type(node, "pure_virtual_clause") is not None
                )
            else:
                self.visit_field(node, "body")
        self.scope = outer
        return UNKNOWN

    def _find_conversion(self, name: Node) -> Node | None:
        """Returns the last part of a name if it names a conversion function, such as `operator bool`."""
        while name.type == "qualified_identifier" and name.named_child_count:
            name = name.named_children[-1]
        return name if name.type == "operator_cast" else None

    def _define_function(self, node: Node, declarator: Declarator, *, is_pure_virtual: bool) -> None:
        full_name = declarator.name
        assert full_name is not None
        owner, name = self.split_qualifier(full_name)
        if name is None or name.is_missing or (self.in_friend_declaration and owner is not None):
            return
        if name.type == "operator_cast":
            declarator = self.apply_declarator(name.child_by_field_name("declarator"), self.type_of(name))
        name = name.named_children[0] if name.type in TEMPLATES else name
        body = node.child_by_field_name("body") or child_of_type(node, "try_statement")
        text, specifiers = self.name_text(name), self.specifiers(node)
        trailing_specifiers = self.specifiers(declarator.function) if declarator.function else []
        class_ = None if self.in_friend_declaration else self.current_class
        is_definition = is_pure_virtual or node.type == "function_definition"
        lacks_type = node.child_by_field_name("type") is None and name.type in ("identifier", "field_identifier")
        is_constructor = lacks_type and (owner is not None or class_ is not None)
        if is_constructor:
            kind = "constructor"
        elif class_ is None and owner is None:
            kind = "function"
        else:
            kind = "method"
        flags = self._linkage_flags(specifiers) | (0 if is_definition else constants.DECLARATION_ONLY)
        flags |= (constants.CONST if "const" in trailing_specifiers else 0) | (
            constants.EXPLICIT if "explicit" in specifiers else 0
        )
        flags |= (
            constants.VIRTUAL
            if is_pure_virtual or {"virtual", "override", "final"} & {*specifiers, *trailing_specifiers}
            else 0
        )
        initialisers = child_of_type(node, "field_initializer_list") if self.repaired.grammar == "cpp" else None
        signature = self.header(node, initialisers or body)
        if signature.count("(") == signature.count(")") + 1:
            signature += ")"  # An old-style (K&R) definition lost its closing parenthesis when it was repaired.
        flags |= (
            constants.RETURNS_REFERENCE
            if declarator.indirection.endswith("&") and "&&" not in declarator.indirection
            else 0
        )
        flags |= (0 if self.cpp else constants.C_FUNCTION) | (constants.FRIEND if self.in_friend_declaration else 0)
        if self.template_node and _CONSTRAINT.search(self.header(self.template_node, body)):
            flags |= constants.CONSTRAINED
        function = self.add_definition(
            kind if is_definition else constants.PROTOTYPE, name, node, signature, flags, text
        )
        self._set_outline_flags(
            function, node, body, {*specifiers, *trailing_specifiers}, is_pure_virtual=is_pure_virtual
        )
        self._register_function(function, class_, owner, full_name, constants.CONSTRUCTOR if is_constructor else text)
        if name.type == "operator_cast" and class_ is not None:
            self.add_member(class_, constants.CONVERSION, self.reference(function))
        self.in_friend_declaration, frame = False, Frame(declarator.type)
        scope = self.push(frame)
        scope.owner = scope.lookup_scope = function
        if not is_definition:
            self.use("references", self.special("definition", self.reference(function)), name, name_text=text)
        self._declare_parameters(function, declarator.function)
        self.definitions[function].type = declarator.type
        if body is not None:
            self.visit(initialisers)
            self.within_depth(self.walk_body if body.type == "compound_statement" else self.visit, body)
            if not declarator.type and frame.returns:
                self.definitions[function].value = frame.returns[0]
        self.scope = scope.outer or scope

    def _set_outline_flags(
        self, function: int, node: Node, body: Node | None, specifiers: set[str], *, is_pure_virtual: bool
    ) -> None:
        """Marks a function's outline as private, overriding or abstract, and stores the function's attributes."""
        outline = self.outlines[function]
        # Any file that includes a header can call the static functions in it.
        if self.definitions[function].flags & constants.INTERNAL and not self.is_header:
            outline.flags |= NodeFlag.PRIVATE
        if specifiers & {"override", "final"}:
            outline.flags |= NodeFlag.OVERRIDE
        if is_pure_virtual:
            outline.flags |= NodeFlag.ABSTRACT
        if self.macro_start is None:
            self.read_attributes(function, node.start_byte, body.start_byte if body else node.end_byte)

    def _register_function(
        self, function: int, class_: int | None, owner: Expr | None, full_name: Node, key: str
    ) -> None:
        """Makes a function visible in its class or namespace. A definition also gets a key for linking."""
        definition = self.definitions[function]
        if self.macro_start is not None:
            return
        if owner is not None:
            link_key = self.record_qualifier(function, owner, full_name)
        elif class_ is not None:
            self.add_member(class_, key, self.reference(function))
            return
        else:
            link_key = constants.DEFINED + definition.name
            self.export(key, function)
        if not definition.flags & constants.DECLARATION_ONLY:
            self.export(link_key, function, linked=not definition.flags & constants.INTERNAL)

    def _declare_parameters(self, function: int, node: Node | None) -> None:
        """Declares a function's parameters as local variables, and stores them on its definition and outline."""
        parameter_list = node.child_by_field_name("parameters") if node else None
        parameters = self.definitions[function].parameters
        formatted = []
        for parameter in parameter_list.children if parameter_list else ():
            kind = parameter.type
            if kind in ("...", "variadic_parameter"):
                parameters.append(Parameter("...", rest=True))
                formatted.append(format_parameter("", ParameterKind.REST))
            elif kind.endswith("parameter_declaration"):
                name, value, function_declarator, indirection, _ = self.apply_declarator(
                    parameter.child_by_field_name("declarator"), self.type_of(parameter)
                )
                value = self.make(Op.SIGNATURE, (), value) if function_declarator else value
                if name is not None:
                    self.bind_typed(self.text(name), value)
                if kind == "optional_parameter_declaration":
                    self.visit_field(parameter, "default_value")
                if kind.startswith("variadic"):
                    formatted.append(format_parameter(self.text(name), ParameterKind.REST))
                elif self.text(parameter) != "void":
                    formatted.append(format_parameter(self.text(name), optional=kind.startswith("optional")))
                if not self.cpp:
                    continue
                # The text of the type is stored as the parameter's name, because a prototype and its definition must
                # match even if they name their parameters differently.
                type_text = _QUALIFIERS_AND_SPACES.sub("", self.text(parameter.child_by_field_name("type"))[:MAX_NAME])
                type_text = (
                    f"const {type_text}{indirection}"
                    if indirection and self.has_specifier(parameter, "const")
                    else type_text + indirection
                )
                if type_text != "void":
                    optional, rest = kind.startswith("optional"), kind.startswith("variadic")
                    parameters.append(Parameter(type_text, value, optional, rest))
        self.outlines[function].parameters = " ".join(formatted)

    def on_field_initializer(self, node: Node) -> Expr:
        target, *argument_lists = children(node)
        value, name, type_arguments = (
            self.resolve_name(target) if target.type != "field_identifier" else (UNKNOWN, target, ())
        )
        value = value or self.make(Op.NAME, self.scope.lookup_scope, self.text(name))
        arguments = self.walk_arguments(argument_lists[-1] if argument_lists else None, type_arguments)
        if name is not None:
            self.use("calls", self.special("class", value), name, arguments)
        return UNKNOWN

    def _define_placeholder_function(self, node: Node, end: int) -> None:
        """Defines a function whose head could not be parsed, and was replaced by a placeholder up to the offset `end`.

        The function either has no return type, as in old C, or is named by a macro, as in `TEST(File, Opens)`.
        """
        start, masked = node.start_byte, self.repaired.text.masked
        words = list(_WORD.finditer(masked, start, end))
        if not words:
            return
        macro = name = words[0]
        arguments = words[1:]
        if is_macro_like(macro[0]) and arguments:
            name = arguments[1] if len(arguments) > 1 and "TEST" in macro[0] else arguments[0]
        function = self.define_at("function", name[0], name.start(), (start, node.end_byte), self.scope.owner)
        outline = self.outlines[function]
        outline.signature = " ".join(self.source[start:end].decode(errors="ignore").split())[:MAX_SIGNATURE]
        outline.doc = self.comment_above(node)
        outline.preamble_line = self.preamble_lines.get(node.start_byte, 0)
        scope = self.push(Frame())
        scope.owner = function
        if is_macro_like(macro[0]):
            outline.decorators = macro[0]
            self.scan_unparsed(start, macro.end() + 1)
            if arguments and name is not arguments[0]:
                outline.label = f"{outline.label[: -len(name[0])]}{arguments[0][0]}.{name[0]}"
            if arguments and self.cpp and _FIXTURE_MACRO.search(macro[0]):
                self.definitions[function].flags |= constants.QUALIFIED
                self.add_member(function, constants.QUALIFIER, self.make(Op.NAME, scope.lookup_scope, arguments[0][0]))
        else:
            self.definitions[function].flags |= constants.C_FUNCTION
            outline.parameters = " ".join(word[0] for word in arguments if word[0] != "void")
            self.store_conditions(function, start)
            self.export(name[0], function)
            self.export(constants.DEFINED + name[0], function, linked=True)
        for word in arguments if not self.cpp else ():
            if word is not name:
                self.bind_typed(word[0], UNKNOWN)
        scope.lookup_scope = function
        self.visit_field(node, "body")

    def finish(self) -> None:
        super().finish()
        # A prototype is left out of the graph if the same file also defines the function.
        defined = defaultdict(list)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.kind in ("function", "method", "constructor") and definition.is_node:
                defined[outline.label, tuple([parameter.name for parameter in definition.parameters])].append(outline)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.kind != constants.PROTOTYPE:
                continue
            if (key := (outline.label, tuple([parameter.name for parameter in definition.parameters]))) in defined:
                definition.flags |= Flag.HIDDEN
                defined[key][0].doc = defined[key][0].doc or outline.doc
                # A prototype may be the only place that has `static`, `override` or an attribute.
                defined[key][0].flags |= outline.flags
                defined[key][0].decorators = defined[key][0].decorators or outline.decorators
