"""Walks the code in the arguments of Rust macros, and the bodies of the macros that `macro_rules!` defines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.expressions import ExpressionWalker
from graphmind.languages.rust.syntax.token_trees import (
    TOKEN_TREES,
    Reparser,
    call_chains,
    inner_tokens,
    opening_delimiter,
    split_tokens,
)
from graphmind.syntax.facts import NULL, Expr, Flag
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children

# Nesting is limited, because each level of macros parses its whole contents again.
MAX_MACRO_NESTING = 16
# Only this many bytes of an invocation are stored. They are used to find the matching rule and the named types.
MAX_INVOCATION_BYTES = 4000
# A branch of `cfg_if!` records the negation of only this many earlier conditions, to keep long chains cheap.
_MAX_NEGATED_CONDITIONS = 16
# A macro that works like `?` is short, so only this many characters of a body are searched for `_UNWRAPPING`.
_MAX_UNWRAPPING_CHARS = 400

# The arguments of these macros are not run as code.
_QUOTING_MACROS = {
    "stringify",
    "quote",
    "quote_spanned",
    "parse_quote",
    "parse_quote_spanned",
    "cfg",
    "env",
    "option_env",
}
_DIVERGING_MACROS = {"panic", "unreachable", "todo", "unimplemented"}
_MATCHING_MACROS = {"matches", "assert_matches", "debug_assert_matches"}
_MACRO_RESULT_TYPES = {
    "format": "String",
    "concat": "Str",
    "include_str": "Str",
    "write": "Result",
    "writeln": "Result",
}
_ITEM_KEYWORDS = {"trait", "impl", "struct", "enum", "fn", "mod"}
_TYPE_NAME = re.compile(r"\b(?:[A-Z]\w*|[iuf](?:\d+|size)|bool|char)\b")
_DOC_ATTRIBUTE = "# [ doc ]"
# `prepare` changes the case of `try!` for the parser, and `__init__` changes it back.
_TRY, _TRY_DISGUISED = re.compile(rb"\btry!"), b"tRy!"
# This matches the start of a macro body that works like `?`, as in `match $e { Ok(value) => value,`.
_UNWRAPPING = re.compile(r"match\s+\$\w+\s*\{\s*[\w:$]*(?:Ok|Some|Ready)\((\w+)\)\s*=>\s*\1\s*,")


class MacroWalker(ExpressionWalker):
    macro_depth = 0

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source.replace(_TRY_DISGUISED, b"try!"), language, grammar)
        self._reparser = Reparser(source, grammar)
        # These macros of the file accept arguments like `receiver.method()`, but may call the method on something else.
        self._call_rewriting_macros: set[str] = set()

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        """Disguises the old `try!` macro, whose name the grammar takes for a keyword."""
        return _TRY.sub(_TRY_DISGUISED, source) if b"try!" in source else source, language.grammar

    def walk_statements(self, nodes: Sequence[Node]) -> Expr:
        """Walks items and statements in the current scope. `ItemWalker` implements it."""
        raise NotImplementedError

    def _mark_unhygienic(self, first_use: int) -> None:
        """Marks `self.uses[first_use:]` as uncertain, because a macro's expansion may change what the names mean."""
        for use in self.uses[first_use:]:
            use.expr = self.special("unhygienic", use.expr)

    @contextmanager
    def _nested_macro(self) -> Iterator[bool]:
        """Enters one more level of macros, and yields whether the depth is still within `MAX_MACRO_NESTING`."""
        self.macro_depth += 1
        yield self.macro_depth <= MAX_MACRO_NESTING
        self.macro_depth -= 1

    def on_macro_invocation(self, node: Node) -> Expr:
        path, tree = node.child_by_field_name("macro"), child_of_type(node, "token_tree")
        name, macro, tokens = self.type_name(path), self.walk_path(path, keys.MACRO, "calls"), inner_tokens(tree)
        if self.scope.container is not None:
            self._record_expansion(self.scope.container, name, tree)
        first_use = len(self.uses)
        with self._nested_macro() as is_within_limit:
            has_code = tokens and is_within_limit and name not in _QUOTING_MACROS
            values = self._walk_macro_arguments(name, tokens, braced=opening_delimiter(tree) == "{") if has_code else []
        if name in self._call_rewriting_macros:
            self._mark_unhygienic(first_use)
        if name == "vec":
            return self.builtin("Vec", self.unify(values))
        if name in _MACRO_RESULT_TYPES:
            return self.builtin(_MACRO_RESULT_TYPES[name])
        if values and name in ("try", "ready", "dbg", "pin"):
            return values[0] if name in ("dbg", "pin") else self.special("try", values[0])
        return NULL if name in _DIVERGING_MACROS else self.special("macro_result", macro, *values[:1])

    def _record_expansion(self, parent: int, name: str, tree: Node | None) -> None:
        """Records an invocation that may define items in `parent`, such as impls for the types in its arguments."""
        arguments = self._token_text(tree)
        expansion = self.special("expansion", self.reference(parent), text=f"{name} {arguments}")
        self.add_member(parent, keys.EXPANSIONS, expansion)
        if not any(token.type in ("fn", "impl", "trait", "mod", "use") for token in inner_tokens(tree)):
            for word in dict.fromkeys([name + keys.MACRO, *_TYPE_NAME.findall(arguments)]):
                self.publish(keys.INVOCATIONS_BY_NAME + word, expansion)

    def _token_text(self, tree: Node | None) -> str:
        """Returns the tokens of a token tree as text, separated by single spaces. No token contains a space."""
        words: list[str] = []
        pending, size = tree.children[-2:0:-1] if tree else [], 0
        while pending and size < MAX_INVOCATION_BYTES:
            token = pending.pop()
            if token.type in TOKEN_TREES:
                pending += reversed(token.children)
            elif token.is_extra:
                # To a macro, a doc comment is an attribute.
                words += (
                    [_DOC_ATTRIBUTE] if token.child_by_field_name("outer") and words[-1:] != [_DOC_ATTRIBUTE] else []
                )
            else:
                words.append("0" if token.type.endswith("_literal") else "".join(self.text(token).split()))
                size += len(words[-1]) + 1
        return " ".join(words) + (" …" if pending else "")

    def _walk_macro_arguments(self, name: str, tokens: list[Node], *, braced: bool) -> list[Expr]:
        """Walks a macro's arguments, and returns their values if they are expressions.

        The arguments may be a block, a list of expressions or something else. The first form that parses is used.
        """
        reparser = self._reparser
        if name == "cfg_if":
            self._walk_cfg_if(tokens)
        elif name in _MATCHING_MACROS and self._walk_as_match(tokens):
            pass
        elif name.endswith(("lazy_static", "thread_local")):
            self._walk_statics(tokens, lazy=name.endswith("lazy_static"))
        elif (braced or self.scope.container is not None) and self._walk_as_block(tokens):
            pass
        elif array := reparser.parse_expressions(tokens):
            values = self.visit_all(array.named_children)
            return values[:1] if array.child_by_field_name("length") else values
        elif not self._walk_as_block(tokens):
            self._walk_fragments(tokens)
        return []

    def _walk_as_block(self, tokens: list[Node]) -> bool:
        """Walks tokens as the contents of a block, and returns whether they parsed as one."""
        # Items are parsed leniently, since a macro may add a little syntax of its own to them.
        has_items = self.scope.container is not None and any(token.type in _ITEM_KEYWORDS for token in tokens)
        block = self._reparser.parse_block(tokens, lenient=has_items)
        if block is not None and self.scope.container is None:
            self.visit(block)
        elif block is not None:
            self.walk_statements(block.named_children)
        return block is not None

    def _walk_statics(self, tokens: list[Node], *, lazy: bool) -> None:
        """Walks the statics in `lazy_static!` or `thread_local!`."""
        for piece in split_tokens(tokens, ";"):
            if lazy and (ref := next((token for token in piece if self.text(token) == "ref"), None)):
                self._reparser.blank(ref.start_byte, ref.end_byte)
            block, first_definition = self._reparser.parse(piece, b"{", b";}"), len(self.definitions)
            if block is None:
                self._walk_fragments(piece)
                continue
            self.walk_statements(block.named_children)
            if not lazy and len(self.definitions) > first_definition:
                self.definitions[first_definition].type = self.builtin(
                    "LocalKey", self.definitions[first_definition].type
                )

    def _walk_as_match(self, tokens: list[Node]) -> bool:
        """Walks the arguments of `matches!` or the like as a `match`, and returns whether they parsed."""
        pieces = split_tokens(tokens, ",")
        scrutinee = self._reparser.parse_expressions(pieces[0]) if len(pieces) > 1 else None
        match = self._reparser.parse(pieces[1], b"match a{", b"=>0}") if scrutinee else None
        if scrutinee is None or match is None:
            return False
        self.walk_match_arms(match.child_by_field_name("body"), self.last_value(scrutinee))
        for piece in pieces[2:]:
            self._walk_fragments(piece)
        return True

    def _walk_cfg_if(self, tokens: list[Node]) -> None:
        outer, predicate = self.cfg_predicates, ""
        negations: list[str] = []
        for token in tokens:
            if opening_delimiter(token) == "[":
                predicate = self.text(child_of_type(token, "token_tree"))[1:-1]
            elif opening_delimiter(token) == "{":
                self.cfg_predicates = (*outer, *negations[-_MAX_NEGATED_CONDITIONS:], *filter(None, [predicate]))
                self._walk_as_block(inner_tokens(token))
                negations.append(f"not({predicate})")
                predicate = ""
        self.cfg_predicates = outer

    def _walk_fragments(self, tokens: list[Node]) -> None:
        """Walks the calls in tokens that do not parse as Rust, because the macro has a syntax of its own."""
        for piece in split_tokens(tokens, ",", ";", "=>"):
            if not any(token.type in TOKEN_TREES for token in piece) or self._walk_as_expressions(piece):
                continue
            for chain in call_chains(piece):
                if len(chain) > 1 and self._walk_as_expressions(chain):
                    continue
                for token in chain:
                    with self._nested_macro() as is_within_limit:
                        if is_within_limit and token.type in TOKEN_TREES:
                            self.push()
                            if opening_delimiter(token) != "{" or not self._walk_as_block(inner_tokens(token)):
                                self._walk_fragments(inner_tokens(token))
                            self.pop()

    def _walk_as_expressions(self, tokens: list[Node]) -> bool:
        """Walks tokens as a list of expressions, and returns whether they parsed as one."""
        array = self._reparser.parse_expressions(tokens)
        self.visit_all(children(array))
        return array is not None

    def walk_macro_rules(self, node: Node, macro: int) -> None:
        """Walks the rules of a `macro_rules!`. Each body is a block, whose items appear wherever the macro is used."""
        first_use, results = len(self.uses), []
        for rule in children(node):
            if (body := rule.child_by_field_name("right")) is None:
                continue
            label = self.outlines[macro].label
            rule_body = self.define(keys.BLOCK, rule, rule, flags=Flag.HIDDEN, name_text="{}", label=label)
            rule_pattern = self._token_text(rule.child_by_field_name("left"))
            self.add_member(
                macro, keys.RULES, self.special("conditional", self.reference(rule_body), text=rule_pattern)
            )
            if ":ident . $" in rule_pattern:
                self._call_rewriting_macros.add(self.definitions[macro].name)
            self._reparser.rewrite_metavariables(body)
            self.enter(rule_body)
            with self._nested_macro() as is_within_limit:
                if is_within_limit and (block := self._reparser.parse_block(inner_tokens(body), lenient=True)):
                    results.append(self.walk_statements(block.named_children))
                elif is_within_limit:
                    self._walk_fragments(inner_tokens(body))
            self.pop()
            if _UNWRAPPING.search(self.text(body)[:_MAX_UNWRAPPING_CHARS]):
                self.definitions[macro].flags |= keys.UNWRAPS
        self.definitions[macro].value = self.union(filter(None, results))
        self._mark_unhygienic(first_use)
