"""Functions, variables and fields."""

from __future__ import annotations

import re
from collections import defaultdict

from tree_sitter import Node

from graphmind.languages.c.syntax import marks
from graphmind.languages.c.syntax.classes import Classes
from graphmind.languages.c.syntax.tokens import is_macro_like
from graphmind.languages.c.syntax.types import TEMPLATES, Declarator
from graphmind.store.node_facts import NodeFlag, ParameterKind, format_parameter
from graphmind.syntax.facts import UNKNOWN, Expr, Flag, Op, Parameter
from graphmind.syntax.scopes import Frame
from graphmind.syntax.visitor import MAX_SIGNATURE, child_of_type, children

_QUALIFIERS = re.compile(r"\w+\s*::\s*|\b(?:struct|class|enum|typename)\b|\s+")
_CONSTRAINT = re.compile(r"enable_?if|requires|decltype", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# The body that these give a function is a member of a subclass of their first argument.
_FIXTURE_MACRO = re.compile(r"_[FP]$|FIXTURE|METHOD|TYPED")


class Declarations(Classes):
    friendly = False  # What is being declared is a class's friend, and no member.

    def on_friend_declaration(self, node: Node) -> Expr:
        self.friendly = True
        self.visit_all([it for it in children(node) if it.type in ("declaration", "function_definition")])
        self.friendly = False
        return UNKNOWN

    def on_declaration(self, node: Node) -> Expr:
        declarators = node.children_by_field_name("declarator")
        given = declarators[0].child_by_field_name("value") if len(declarators) == 1 and self.cpp else None
        # `Lock held(mutex)` and `Point origin{0, 0}` call a constructor.
        walked = given is not None and given.prev_sibling == given.prev_named_sibling
        base = self.construct_here(node.child_by_field_name("type"), given) if walked else self.type_of(node)
        if walked and self.has(node, "const"):
            base = self.special("const", base)
        for declarator in declarators:
            self._declare(node, declarator, base, walked)
        return UNKNOWN

    on_field_declaration = on_declaration

    def _declare(self, node: Node, written: Node, base: Expr, walked: bool) -> None:
        declarator = self.declarator(written, base)
        if declarator.name is None:
            return
        initial = None if walked else declarator.value or node.child_by_field_name("default_value")
        initial = initial or (None if walked else node.child_by_field_name("value"))
        if declarator.function is not None or (self.repaired.grammar == "cpp" and self._conversion(declarator.name)):
            if self.scope.holder is not None:
                self._function(node, declarator, pure=initial is not None and self.text(initial) == "0")
        elif self.scope.holder is not None:
            self._variable(node, declarator, initial)
        elif not declarator.type:
            self.local(node, written, base, self.initialise(initial, UNKNOWN))
        else:
            if not self.has(node, "extern"):
                self.hold(self.text(declarator.name), declarator.type)
            self.fill_with(initial, declarator.type)

    def _variable(self, node: Node, declarator: Declarator, initial: Node | None) -> None:
        assert declarator.name is not None
        owner, name = self.qualifier(declarator.name)
        if name is None or name.is_missing:
            return
        words, member = self.specifiers(node), self.class_ is not None
        constant = "constexpr" in words or ("const" in words and "*" not in declarator.shape)
        kind = "field" if member else "constant" if constant else "variable"
        flags = marks.DECLARED | marks.OBJECT if "extern" in words and initial is None else 0
        flags |= marks.MUTABLE if "mutable" in words or "static" in words else 0
        flags |= Flag.HIDDEN if owner is not None else self._linkage(words)
        variable = self.add(
            marks.PROTOTYPE if flags & marks.DECLARED else kind, name, node, self.first_line(node), flags
        )
        if owner is not None:
            self.qualify(variable, owner, declarator.name)
            self.use("references", self.member(owner, self.text(name)), name)
        else:
            self.show(self.text(name), variable)
            if not member and not flags & (marks.DECLARED | marks.INTERNAL):
                self.offer(marks.DEFINED + self.text(name), variable, linked=True)
        scope = self.push()
        scope.owner, scope.lookup_scope = variable, variable if owner is not None else scope.lookup_scope
        value = self.initialise(initial, declarator.type)
        self.definitions[variable].type = declarator.type or self.deduced(node, declarator.shape, value)
        self.pop()

    def _linkage(self, words: list[str]) -> int:
        holder = self.scope.holder or 0
        if self.class_ is not None and not self.friendly:
            return Flag.STATIC if "static" in words else 0
        while holder > 0 and not self.definitions[holder].flags & marks.INTERNAL:
            holder = self.definitions[holder].parent
        return marks.INTERNAL if holder > 0 or "static" in words else 0

    # Functions.

    def on_function_definition(self, node: Node) -> Expr:
        outer = self.scope
        if node.start_byte in self.repaired.heads and self.macro_start is None:
            self._untyped_function(node, self.repaired.heads[node.start_byte])
        else:
            # A function inside another is more often the parser's mistake than GCC's extension.
            while self.scope.holder is None and self.scope.outer is not None and self.macro_start is None:
                self.scope = self.scope.outer
            declarator = self.declarator(node.child_by_field_name("declarator"), self.type_of(node))
            if declarator.name is not None and (declarator.function or self._conversion(declarator.name)):
                self._function(node, declarator, pure=child_of_type(node, "pure_virtual_clause") is not None)
            else:
                self.field(node, "body")
        self.scope = outer
        return UNKNOWN

    def _conversion(self, name: Node) -> Node | None:
        while name.type == "qualified_identifier" and name.named_child_count:
            name = name.named_children[-1]
        return name if name.type == "operator_cast" else None

    def _function(self, node: Node, declarator: Declarator, *, pure: bool) -> None:
        written = declarator.name
        assert written is not None
        owner, name = self.qualifier(written)
        if name is None or name.is_missing or (self.friendly and owner is not None):
            return
        if name.type == "operator_cast":
            declarator = self.declarator(name.child_by_field_name("declarator"), self.type_of(name))
        name = name.named_children[0] if name.type in TEMPLATES else name
        body = node.child_by_field_name("body") or child_of_type(node, "try_statement")
        text, words = self.spelling(name), self.specifiers(node)
        trailing = self.specifiers(declarator.function) if declarator.function else []
        class_ = None if self.friendly else self.class_
        defined = pure or node.type == "function_definition"
        typeless = node.child_by_field_name("type") is None and name.type in ("identifier", "field_identifier")
        constructs = typeless and (owner is not None or class_ is not None)
        kind = "constructor" if constructs else "function" if class_ is None and owner is None else "method"
        flags = self._linkage(words) | (0 if defined else marks.DECLARED)
        flags |= (marks.CONST if "const" in trailing else 0) | (marks.EXPLICIT if "explicit" in words else 0)
        flags |= marks.VIRTUAL if pure or {"virtual", "override", "final"} & {*words, *trailing} else 0
        initialisers = child_of_type(node, "field_initializer_list") if self.repaired.grammar == "cpp" else None
        signature = self.header(node, initialisers or body)
        signature += ")" * (signature.count("(") == signature.count(")") + 1)
        flags |= marks.GIVES_REFERENCE if declarator.shape.endswith("&") and "&&" not in declarator.shape else 0
        flags |= (0 if self.cpp else marks.UNTYPED) | (marks.FRIEND if self.friendly else 0)
        if self.template_node and _CONSTRAINT.search(self.header(self.template_node, body)):
            flags |= marks.CONSTRAINED
        function = self.add(kind if defined else marks.PROTOTYPE, name, node, signature, flags, text)
        self._describe_function(function, node, body, {*words, *trailing}, pure=pure)
        self._place(function, class_, owner, written, marks.CONSTRUCTOR if constructs else text)
        if name.type == "operator_cast" and class_ is not None:
            self.add_member(class_, marks.CONVERSION, self.reference(function))
        self.friendly, frame = False, Frame(declarator.type)
        scope = self.push(frame)
        scope.owner = scope.lookup_scope = function
        if not defined:
            self.use("references", self.special("definition", self.reference(function)), name, called=text)
        self._parameters(function, declarator.function)
        self.definitions[function].type = declarator.type
        if body is not None:
            self.visit(initialisers)
            self.within_depth(self.body if body.type == "compound_statement" else self.visit, body)
            if not declarator.type and frame.returns:
                self.definitions[function].value = frame.returns[0]
        self.scope = scope.outer or scope

    def _describe_function(
        self, function: int, node: Node, body: Node | None, specifiers: set[str], *, pure: bool
    ) -> None:
        outline = self.outlines[function]
        # Any file that includes a header can call the static functions in it.
        if self.definitions[function].flags & marks.INTERNAL and not self.header_file:
            outline.flags |= NodeFlag.PRIVATE
        if specifiers & {"override", "final"}:
            outline.flags |= NodeFlag.OVERRIDE
        if pure:
            outline.flags |= NodeFlag.ABSTRACT
        if self.macro_start is None:
            self.read_attributes(function, node.start_byte, body.start_byte if body else node.end_byte)

    def _place(self, function: int, class_: int | None, owner: Expr | None, written: Node, key: str) -> None:
        it = self.definitions[function]
        if self.macro_start is not None:
            return
        if owner is not None:
            linked = self.qualify(function, owner, written)
        elif class_ is not None:
            self.add_member(class_, key, self.reference(function))
            return
        else:
            linked = marks.DEFINED + it.name
            self.offer(key, function)
        if not it.flags & marks.DECLARED:
            self.offer(linked, function, linked=not it.flags & marks.INTERNAL)

    def _parameters(self, function: int, node: Node | None) -> None:
        listed = node.child_by_field_name("parameters") if node else None
        parameters = self.definitions[function].parameters
        stored = []
        for parameter in listed.children if listed else ():
            kind = parameter.type
            if kind in ("...", "variadic_parameter"):
                parameters.append(Parameter("...", rest=True))
                stored.append(format_parameter("", ParameterKind.REST))
            elif kind.endswith("parameter_declaration"):
                name, value, inner, shape, _ = self.declarator(
                    parameter.child_by_field_name("declarator"), self.type_of(parameter)
                )
                value = self.make(Op.SIGNATURE, (), value) if inner else value
                if name is not None:
                    self.hold(self.text(name), value)
                if kind == "optional_parameter_declaration":
                    self.field(parameter, "default_value")
                if kind.startswith("variadic"):
                    stored.append(format_parameter(self.text(name), ParameterKind.REST))
                elif self.text(parameter) != "void":
                    stored.append(format_parameter(self.text(name), optional=kind.startswith("optional")))
                if not self.cpp:
                    continue
                # A definition need not use its declaration's names, so a parameter goes by its type as written.
                written = _QUALIFIERS.sub("", self.text(parameter.child_by_field_name("type"))[:200])
                written = f"{'const ' * (bool(shape) and self.has(parameter, 'const'))}{written}{shape}"
                if written != "void":
                    optional, rest = kind.startswith("optional"), kind.startswith("variadic")
                    parameters.append(Parameter(written, value, optional, rest))
        self.outlines[function].parameters = " ".join(stored)

    def on_field_initializer(self, node: Node) -> Expr:
        target, *given = children(node)
        value, name, types = self.named(target) if target.type != "field_identifier" else (UNKNOWN, target, ())
        value = value or self.make(Op.NAME, self.scope.lookup_scope, self.text(name))
        arguments = self.given(given[-1] if given else None, types)
        if name is not None:
            self.use("calls", self.special("class", value), name, arguments)
        return UNKNOWN

    def _untyped_function(self, node: Node, end: int) -> None:
        """A function whose result is `int` by default, or one that a macro names, as in `TEST(Door, Opens) {...}`."""
        start, bare = node.start_byte, self.repaired.text.bare
        words = list(_WORD.finditer(bare, start, end))
        if not words:
            return
        macro = named = words[0]
        given = words[1:]
        if is_macro_like(macro[0]) and given:
            named = given[1] if len(given) > 1 and "TEST" in macro[0] else given[0]
        function = self.define_at("function", named[0], named.start(), (start, node.end_byte), self.scope.owner)
        outline = self.outlines[function]
        outline.signature = " ".join(self.source[start:end].decode(errors="ignore").split())[:MAX_SIGNATURE]
        outline.doc = self.comment_above(node)
        outline.preamble_line = self.preamble_lines.get(node.start_byte, 0)
        scope = self.push(Frame())
        scope.owner = function
        if is_macro_like(macro[0]):
            outline.decorators = macro[0]
            self.read_loosely(start, macro.end() + 1)
            if given and named is not given[0]:
                outline.label = f"{outline.label[: -len(named[0])]}{given[0][0]}.{named[0]}"
            if given and self.cpp and _FIXTURE_MACRO.search(macro[0]):
                self.definitions[function].flags |= marks.QUALIFIED
                self.add_member(function, marks.QUALIFIER, self.make(Op.NAME, scope.lookup_scope, given[0][0]))
        else:
            self.definitions[function].flags |= marks.UNTYPED
            outline.parameters = " ".join(word[0] for word in given if word[0] != "void")
            self.note_conditions(function, start)
            self.offer(named[0], function)
            self.offer(marks.DEFINED + named[0], function, linked=True)
        for word in given if not self.cpp else ():
            if word is not named:
                self.hold(word[0], UNKNOWN)
        scope.lookup_scope = function
        self.field(node, "body")

    def finish(self) -> None:
        super().finish()
        # A file that defines a function has no need to show its prototype too.
        defined = defaultdict(list)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.kind in ("function", "method", "constructor") and definition.is_node:
                defined[outline.label, tuple([each.name for each in definition.parameters])].append(outline)
        for definition, outline in zip(self.definitions, self.outlines, strict=True):
            if definition.kind != marks.PROTOTYPE:
                continue
            if (key := (outline.label, tuple([each.name for each in definition.parameters]))) in defined:
                definition.flags |= Flag.HIDDEN
                defined[key][0].doc = defined[key][0].doc or outline.doc
                # A prototype may be the only place that has `static`, `override` or an attribute.
                defined[key][0].flags |= outline.flags
                defined[key][0].decorators = defined[key][0].decorators or outline.decorators
