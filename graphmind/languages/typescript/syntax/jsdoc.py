"""Reads the types that JavaScript declares in JSDoc comments, by parsing them with TypeScript's grammar."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node, Parser

from graphmind.languages.typescript.syntax import keys
from graphmind.languages.typescript.syntax.types import ParameterSyntax, TypeWalker
from graphmind.syntax.facts import ALIAS, TYPE_PARAMETER, UNKNOWN, Expr, Flag, Op

# Comments and types are read up to these numbers of bytes, which bounds the cost on generated code.
_MAX_COMMENT = 20_000
_MAX_TYPE = 2_000
# This text is put before a type so that the type is parsed as a return type. Only a return type can be a predicate,
# such as `value is Type`.
_TYPE_PREFIX = b"type _=()=>"
_TAG = re.compile(rb"(?<![^\s*])@(\w+)[ \t]*")
_NAME = re.compile(rb"[\s*]*(\[?)[ \t]*([\w$.]+(?:, *[A-Z]\w*)*)")
_BRACE = re.compile(rb"[{}]")
_MARGIN = re.compile(rb"(?<=\n)([ \t]*)\*")
# This matches the Closure Compiler's additions to the syntax: `?T`, `!T`, `T=`, `...T` and `Array.<T>`.
_CLOSURE_COMPILER_SYNTAX = re.compile(rb"(?:^|(?<=[<|(,]))\s*[?!](?=[\w({\[])|[=?]$|^\.\.\.|\.(?=<)")
_DECLARATION_TAG = re.compile(rb"@(?:typedef|callback|import)\b")
_IMPORT = re.compile(rb"[^@'\"]{1,2000}['\"][^'\"\n]*['\"]")


class Tag(NamedTuple):
    """Describes one JSDoc tag, such as `@param {string} name`. Offsets count bytes from the start of the file."""

    keyword: str
    type: bytes
    type_offset: int
    name: str
    name_offset: int
    optional: bool


class JSDocWalker(TypeWalker):
    # While a type in a comment is being walked, this is the line and column at which the type starts.
    _comment_origin: tuple[int, int] | None = None

    def jsdoc_tags(self, node: Node) -> list[Tag]:
        """Returns the JSDoc tags right before a node. In a TypeScript file they are ignored, as the compiler does."""
        if self.is_typescript or self._comment_origin:
            return []
        before = self.source[max(0, node.start_byte - 200) : node.start_byte]
        if not before.rstrip().endswith(b"*/"):
            return []
        end = node.start_byte - len(before) + len(before.rstrip()) - 2
        start = self.source.rfind(b"/**", max(0, end - _MAX_COMMENT), end)
        if start < 0 or self.source.find(b"*/", start + 2, end) >= 0:
            return []  # The comment before the node is an ordinary one.
        if _DECLARATION_TAG.search(self.source, start, end):  # The comment declares a type, and is not about the node.
            return []
        return self._parse_tags(start, end)

    def _parse_tags(self, start: int, end: int) -> list[Tag]:
        tags, source = [], self.source
        for match in _TAG.finditer(source, start, end):
            type_start = after = match.end()
            type_text = b""
            if source[type_start : type_start + 1] == b"{" and match[1] != b"import":
                depth = 0
                for brace in _BRACE.finditer(source, type_start, min(end, type_start + _MAX_TYPE)):
                    depth += 1 if brace[0] == b"{" else -1
                    if depth == 0:
                        type_text, after = source[type_start + 1 : brace.start()], brace.end()
                        break
            name = _NAME.match(source, after, end)
            optional = type_text.endswith(b"=") or bool(name and name[1])
            text, name_offset = (name[2].decode(), name.start(2)) if name else ("", after)
            type_offset = type_start + 1 if type_text else type_start  # The type starts after its brace.
            tags.append(Tag(match[1].decode(), type_text, type_offset, text, name_offset, optional))
        return tags

    def find_tag_type(self, tags: list[Tag], *keywords: str) -> Expr:
        """Returns the type of the first tag that has one of these keywords."""
        tag = next((tag for tag in tags if tag.keyword in keywords and tag.type), None)
        return self.tag_type(tag) if tag else UNKNOWN

    def jsdoc_type(self, node: Node) -> Expr:
        """Returns the type that a `@type` tag gives a node."""
        return UNKNOWN if self.is_typescript else self.find_tag_type(self.jsdoc_tags(node), "type")

    def tag_type(self, tag: Tag, kind: str = "references", parameters: list[ParameterSyntax] | None = None) -> Expr:
        """Returns a tag's type, and records the names in it as uses of the given kind.

        For a `@returns` tag, `parameters` are the function's parameters, which a predicate such as `value is Type` may
        name.
        """
        text = _CLOSURE_COMPILER_SYNTAX.sub(lambda match: b" " * len(match[0]), _MARGIN.sub(rb"\1 ", tag.type))
        if text.strip() in (b"", b"*", b"Object", b"object"):
            return UNKNOWN
        # The grammar takes no type arguments after `import("module").Name`.
        text = text.partition(b"<")[0] if text.startswith(b"import(") else text
        root = _parse_typescript(_TYPE_PREFIX + text)
        function = None if root.has_error else root.children[0].child_by_field_name("value")
        if function is None:
            return UNKNOWN
        # The type's text replaces the source while it is walked, and `position` maps its nodes back to the comment.
        source, self._comment_origin = self.source, self._line_and_column(tag.type_offset)
        self.source = _TYPE_PREFIX + text
        if parameters is None:
            value = self.annotation(function.child_by_field_name("return_type"), kind)
        else:
            value = self.result_type(function, parameters)
        self.source, self._comment_origin = source, None
        return value

    @property
    def in_comment(self) -> bool:
        return self._comment_origin is not None

    def position(self, node: Node) -> tuple[int, int]:
        if self._comment_origin is None:
            return super().position(node)
        row, column = node.start_point
        origin_line, origin_column = self._comment_origin
        if row == 0:
            column += origin_column - len(_TYPE_PREFIX)
        return origin_line + row, column

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(rb"\n", self.source))]

    def _line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, len(self.source[self._line_starts[line - 1] : offset].decode(errors="ignore"))

    def _define_tag(self, kind: str, name: str, tag: Tag, flags: int = 0) -> int:
        line, col = self._line_and_column(tag.name_offset)
        signature = " ".join(f"@{tag.keyword} {{{tag.type[:100].decode(errors='ignore')}}} {name}".split())
        label = ".".join(filter(None, (self.outlines[self.scope.owner].label, name)))
        return self._add(name, label, kind, self.scope.owner, flags, (line, col, line, line), signature, "")

    def declare_template_tags(self, tags: list[Tag], owner: int | None, flags: int = 0) -> None:
        """Declares the type parameters that `@template` tags name."""
        for tag in tags:
            if tag.keyword != "template":
                continue
            for name in tag.name.replace(",", " ").split():
                parameter = self._define_tag(TYPE_PARAMETER, name, tag, Flag.HIDDEN | flags)
                self.bind(f":{name}", self.reference(parameter), is_definition=True)
                self.definitions[parameter].type = self.tag_type(tag)
                if owner is not None:
                    self.definitions[owner].type_parameters.append(parameter)

    def apply_parameter_tags(self, parameters: list[ParameterSyntax], tags: list[Tag]) -> list[ParameterSyntax]:
        """Returns the parameters with the types that `@param` tags, or inline `@type` comments, give them."""
        all_tags = [tag for tag in tags if tag.keyword in ("param", "arg", "argument")]
        parameter_tags = [tag for tag in all_tags if "." not in tag.name]
        by_name = {tag.name: tag for tag in parameter_tags}
        result = []
        for position, parameter in enumerate(parameters):
            if parameter.name:
                tag = by_name.get(parameter.name)
            else:  # A destructured parameter has no name, so it is matched by position.
                tag = parameter_tags[position] if position < len(parameter_tags) else None
            if tag is None:
                result.append(parameter._replace(type=parameter.type or self.jsdoc_type(parameter.node)))
                continue
            field_tags = [field_tag for field_tag in all_tags if field_tag.name.rpartition(".")[0] == tag.name]
            fields = [(field_tag.name.rpartition(".")[2], self.tag_type(field_tag)) for field_tag in field_tags]
            declared = self.tag_type(tag) or (self.record(fields) if fields else UNKNOWN)
            if tag.type.startswith(b"..."):
                declared = self.builtin("Array", declared) if parameter.rest else UNKNOWN
            result.append(parameter._replace(type=declared, optional=parameter.optional or tag.optional))
        return result

    def declare_from_comments(self, root: Node) -> None:
        """Declares each `@typedef`, `@callback` and `@import`. They apply to the whole file, wherever they stand."""
        if self.is_typescript:
            return
        end = 0
        for match in _DECLARATION_TAG.finditer(self.source):
            offset = match.start()
            comment = root.descendant_for_byte_range(offset, offset + 1) if offset >= end else None
            if comment is None or comment.type != "comment":
                continue
            end = comment.end_byte
            tags = self._parse_tags(comment.start_byte, min(end - 2, comment.start_byte + _MAX_COMMENT))
            starts = [index for index, tag in enumerate(tags) if tag.keyword in ("typedef", "callback", "import")]
            for start, stop in zip(starts, [*starts[1:], len(tags)], strict=False):
                if tags[start].keyword == "import":
                    self._declare_import(tags[start], end)
                elif tags[start].name:
                    self._define_typedef(tags[start], tags[start + 1 : stop], tags)

    def _define_typedef(self, tag: Tag, parts: list[Tag], tags: list[Tag]) -> None:
        """Defines a `@typedef` or `@callback`.

        `parts` are the tags that belong to it, such as `@property`. `tags` are all the tags in the comment.
        """
        alias = self._define_tag(ALIAS, tag.name, tag)
        self.bind_type(alias)
        self.add_member(0, keys.EXPORT + tag.name, self.make(Op.NAME, 0, tag.name))
        self.push().owner = alias
        self.declare_template_tags(tags, alias)
        if tag.keyword == "callback":
            parameters = tuple(
                [self.tag_type(part) for part in parts if part.keyword == "param" and "." not in part.name]
            )
            value = self.make(Op.SIGNATURE, parameters, self.find_tag_type(parts, "returns", "return"))
        else:
            fields = [(part.name, self.tag_type(part)) for part in parts if part.keyword in ("property", "prop")]
            value = self.record(fields) if fields else self.tag_type(tag)
        self.definitions[alias].type = value
        self.pop()

    def _declare_import(self, tag: Tag, end: int) -> None:
        """Binds the names in an `@import` tag, whose comment ends at the byte `end`."""
        match = _IMPORT.match(self.source, tag.type_offset, end)
        if match is None:
            return
        names, _, specifier = _MARGIN.sub(b" ", match[0]).decode(errors="ignore").rpartition("from")
        module = self.special("import_type", text=specifier.strip()[1:-1])
        default, _, named_imports = names.partition("{")
        if words := default.replace(",", " ").split():
            self.bind_value(words[-1], module if "*" in words else self.special("import", module, text="default"))
        for item in named_imports.partition("}")[0].split(","):
            if words := item.split():
                self.bind_value(words[-1], self.special("import", module, text=words[0]))


@lru_cache(maxsize=512)
def _parse_typescript(text: bytes) -> Node:
    from graphmind.syntax.parser import load_grammar

    return Parser(load_grammar("typescript")).parse(text).root_node
