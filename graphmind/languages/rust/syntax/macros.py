"""Rust macros: the code in their arguments, and the bodies of those that `macro_rules!` defines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Language as Grammar
from tree_sitter import Node

from graphmind.languages.rust.syntax import keys
from graphmind.languages.rust.syntax.tokens import GROUPS, Reparser, chains, inside, opening, split
from graphmind.languages.rust.syntax.values import Values
from graphmind.syntax.facts import NULL, Expr, Flag
from graphmind.syntax.grammars import Language
from graphmind.syntax.visitor import child_of_type, children

# Each level of macros parses all that is inside it once more.
MAX_MACRO_NESTING = 16
# How much of an invocation is kept, to tell which rule it takes and which types it names.
MAX_KEPT_BYTES = 4000

_QUOTING = {"stringify", "quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "cfg", "env", "option_env"}
_DIVERGING = {"panic", "unreachable", "todo", "unimplemented"}
_MATCHING = {"matches", "assert_matches", "debug_assert_matches"}
_RESULTS = {"format": "String", "concat": "Str", "include_str": "Str", "write": "Result", "writeln": "Result"}
_ITEM_WORDS = {"trait", "impl", "struct", "enum", "fn", "mod"}
_TYPE_NAME = re.compile(r"\b(?:[A-Z]\w*|[iuf](?:\d+|size)|bool|char)\b")
_DOC = "# [ doc ]"
_TRY, _TRY_DISGUISED = re.compile(rb"\btry!"), b"tRy!"
_UNWRAPPING = re.compile(r"match\s+\$\w+\s*\{\s*[\w:$]*(?:Ok|Some|Ready)\((\w+)\)\s*=>\s*\1\s*,")


class Macros(Values):
    macro_depth = 0

    def __init__(self, path: str, source: bytes, language: Language, grammar: Grammar) -> None:
        super().__init__(path, source.replace(_TRY_DISGUISED, b"try!"), language, grammar)
        self._reparser = Reparser(source, grammar)
        # The file's macros that take what looks like a method call apart, to call it on something else.
        self._dissecting: set[str] = set()

    @classmethod
    def prepare(cls, source: bytes, language: Language) -> tuple[bytes, str]:
        """The grammar takes the name of the old `try!` for a keyword."""
        return _TRY.sub(_TRY_DISGUISED, source) if b"try!" in source else source, language.grammar

    def statements(self, nodes: Sequence[Node]) -> Expr:
        """Walk items and statements in the current scope."""
        raise NotImplementedError

    def _doubt(self, first: int) -> None:
        for use in self.uses[first:]:
            use.expr = self.special("unhygienic", use.expr)

    @contextmanager
    def _deeper(self) -> Iterator[bool]:
        self.macro_depth += 1
        yield self.macro_depth <= MAX_MACRO_NESTING
        self.macro_depth -= 1

    def on_macro_invocation(self, node: Node) -> Expr:
        head, tree = node.child_by_field_name("macro"), child_of_type(node, "token_tree")
        name, macro, tokens = self.head(head), self.named(head, keys.MACRO, "calls"), inside(tree)
        if self.scope.holder is not None:
            self._expansion(self.scope.holder, name, tree)
        first = len(self.uses)
        with self._deeper() as allowed:
            walked = tokens and allowed and name not in _QUOTING
            values = self._macro_arguments(name, tokens, braced=opening(tree) == "{") if walked else []
        if name in self._dissecting:
            self._doubt(first)
        if name == "vec":
            return self.builtin("Vec", self.either(values))
        if name in _RESULTS:
            return self.builtin(_RESULTS[name])
        if values and name in ("try", "ready", "dbg", "pin"):
            return values[0] if name in ("dbg", "pin") else self.special("tried", values[0])
        return NULL if name in _DIVERGING else self.special("expanded", macro, *values[:1])

    def _expansion(self, holder: int, name: str, tree: Node | None) -> None:
        """Note a macro that may write items here, among them impls for the types that it is given."""
        written = self._spelling(tree)
        expansion = self.special("expansion", self.reference(holder), text=f"{name} {written}")
        self.add_member(holder, keys.EXPANSIONS, expansion)
        if not any(token.type in ("fn", "impl", "trait", "mod", "use") for token in inside(tree)):
            for word in dict.fromkeys([name + keys.MACRO, *_TYPE_NAME.findall(written)]):
                self.publish(keys.EXPANDED + word, expansion)

    def _spelling(self, tree: Node | None) -> str:
        """The tokens in a pair of brackets, with a space between each two, and no space inside any."""
        words: list[str] = []
        pending, size = tree.children[-2:0:-1] if tree else [], 0
        while pending and size < MAX_KEPT_BYTES:
            token = pending.pop()
            if token.type in GROUPS:
                pending += reversed(token.children)
            elif token.is_extra:
                # To a macro, a doc comment is an attribute.
                words += [_DOC] if token.child_by_field_name("outer") and words[-1:] != [_DOC] else []
            else:
                words.append("0" if token.type.endswith("_literal") else "".join(self.text(token).split()))
                size += len(words[-1]) + 1
        return " ".join(words) + " …" * bool(pending)

    def _macro_arguments(self, name: str, tokens: list[Node], *, braced: bool) -> list[Expr]:
        reparser = self._reparser
        if name == "cfg_if":
            self._cfg_if(tokens)
        elif name in _MATCHING and self._match(tokens):
            pass
        elif name.endswith(("lazy_static", "thread_local")):
            self._statics(tokens, lazy=name.endswith("lazy_static"))
        elif (braced or self.scope.holder is not None) and self._body(tokens):
            pass
        elif listed := reparser.expressions(tokens):
            values = self.visit_all(listed.named_children)
            return values[:1] if listed.child_by_field_name("length") else values
        elif not self._body(tokens):
            self._fragments(tokens)
        return []

    def _body(self, tokens: list[Node]) -> bool:
        # Items with a few marks of the macro's own in them are still items.
        items = self.scope.holder is not None and any(token.type in _ITEM_WORDS for token in tokens)
        block = self._reparser.block(tokens, lenient=items)
        if block is not None and self.scope.holder is None:
            self.visit(block)
        elif block is not None:
            self.statements(block.named_children)
        return block is not None

    def _statics(self, tokens: list[Node], *, lazy: bool) -> None:
        for piece in split(tokens, ";"):
            for token in [each for each in piece if lazy and self.text(each) == "ref"][:1]:
                self._reparser.blank(token.start_byte, token.end_byte)
            block, first = self._reparser.parse(piece, b"{", b";}"), len(self.definitions)
            if block is None:
                self._fragments(piece)
                continue
            self.statements(block.named_children)
            if not lazy and len(self.definitions) > first:
                self.definitions[first].type = self.builtin("LocalKey", self.definitions[first].type)

    def _match(self, tokens: list[Node]) -> bool:
        pieces = split(tokens, ",")
        subject = self._reparser.expressions(pieces[0]) if len(pieces) > 1 else None
        match = subject and self._reparser.parse(pieces[1], b"match a{", b"=>0}")
        if subject is None or match is None:
            return False
        self.arms(match.child_by_field_name("body"), self.last_value(subject))
        for piece in pieces[2:]:
            self._fragments(piece)
        return True

    def _cfg_if(self, tokens: list[Node]) -> None:
        outer, test = self.condition, ""
        failed: list[str] = []
        for token in tokens:
            if opening(token) == "[":
                test = self.text(child_of_type(token, "token_tree"))[1:-1]
            elif opening(token) == "{":
                self.condition = (*outer, *failed[-16:], *filter(None, [test]))
                self._body(inside(token))
                failed.append(f"not({test})")
                test = ""
        self.condition = outer

    def _fragments(self, tokens: list[Node]) -> None:
        """Find the calls among tokens that follow a syntax of the macro's own."""
        for piece in split(tokens, ",", ";", "=>"):
            if not any(token.type in GROUPS for token in piece) or self._expressions(piece):
                continue
            for run in chains(piece):
                for token in () if len(run) > 1 and self._expressions(run) else run:
                    with self._deeper() as allowed:
                        if allowed and token.type in GROUPS:
                            self.push()
                            if opening(token) != "{" or not self._body(inside(token)):
                                self._fragments(inside(token))
                            self.pop()

    def _expressions(self, tokens: list[Node]) -> bool:
        listed = self._reparser.expressions(tokens)
        self.visit_all(children(listed))
        return listed is not None

    def rules(self, node: Node, macro: int) -> None:
        """Walk the bodies of a `macro_rules!`. Each is a block, whose items appear wherever the macro is used."""
        first, results = len(self.uses), []
        for rule in children(node):
            if (body := rule.child_by_field_name("right")) is None:
                continue
            label = self.outlines[macro].label
            template = self.define(keys.BLOCK, rule, rule, flags=Flag.HIDDEN, called="{}", label=label)
            pattern = self._spelling(rule.child_by_field_name("left"))
            self.add_member(macro, keys.RULES, self.special("when", self.reference(template), text=pattern))
            if ":ident . $" in pattern:
                self._dissecting.add(self.definitions[macro].name)
            self._reparser.make_plain(body)
            self.enter(template)
            with self._deeper() as allowed:
                if allowed and (block := self._reparser.block(inside(body), lenient=True)):
                    results.append(self.statements(block.named_children))
                elif allowed:
                    self._fragments(inside(body))
            self.pop()
            if _UNWRAPPING.search(self.text(body)[:400]):
                self.definitions[macro].flags |= keys.UNWRAPS
        self.definitions[macro].value = self.union(filter(None, results))
        self._doubt(first)
