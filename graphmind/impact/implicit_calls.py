"""Calls that no name spells out: those made by the language, by a framework, or through reflection."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from graphmind.impact.region import Region, closure
from graphmind.store.schema import Edge, Node

_SPECIAL = re.compile(r"__\w+|operator\W.*|\W.*|this\[\]")
_PROTOCOLS = {
    "python": "_missing_ _generate_next_value_",
    "typescript": "toString toJSON valueOf then next return render",
    "java": "toString equals hashCode compareTo compare iterator hasNext next close clone run call readObject",
    "csharp": "ToString Equals GetHashCode CompareTo GetEnumerator MoveNext Dispose DisposeAsync Deconstruct",
    "go": "String GoString Format Error Unwrap Is As Len Less Swap Push Pop Read Write Close ServeHTTP Scan Value Set "
    "MarshalJSON UnmarshalJSON MarshalText UnmarshalText",
    "rust": "fmt drop clone default eq cmp partial_cmp hash next into_iter from try_from from_str from_iter extend "
    "deref deref_mut as_ref borrow index index_mut poll add sub mul div rem neg not bitand bitor bitxor shl shr "
    "add_assign sub_assign mul_assign read write flush serialize deserialize",
    "ruby": "initialize to_s to_str to_a to_h to_proc inspect each hash eql? call coerce method_missing "
    "respond_to_missing? included extended inherited",
    "php": "offsetGet offsetSet offsetExists offsetUnset getIterator count jsonSerialize current next key valid rewind",
}
_PROTOCOL_NAMES = {(family, name) for family, names in _PROTOCOLS.items() for name in names.split()}
# Bases that never call a method of their own choosing, or only those of tests.
_PASSIVE = re.compile(r"object|Object|ABC|Generic|Protocol|NamedTuple|TypedDict|\w*(?:Enum|Error|Exception|TestCase)")
_METACLASS = re.compile(r"\((?:\w+\.)?(?:type|ABCMeta|EnumMeta|EnumType)\)")
_BRACKETS = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\w+\s*=\s*[\w.]+")
_PARENTHESES = re.compile(r"\([^()]*\)")
_BASES = re.compile(r"(?:\(|\bextends\b|\bimplements\b|(?<!:):(?!:)|\s<\s)(.*)")
_REFLECTIVE = {
    "python": ("getattr", "methodcaller", "attrgetter", "usefixtures", "getfixturevalue"),
    "ruby": ("send", "public_send", "__send__"),
    "java": ("getMethod", "getDeclaredMethod"),
    "csharp": ("GetMethod",),
    "go": ("MethodByName",),
    "php": ("call_user_func", "call_user_func_array", "method_exists"),
}
# A whole name in quotes, or the start of one that goes on with `+`, `%s` or `{}`, and its end if that follows.
_QUOTED = re.compile(r"""["']([A-Za-z_]\w+)(?:((?:%s|#?\{[^{}]*\})(\w+)["']|["']\s*\+|%|#?\{)|["'])""")
# The name is often put together just above the call.
_LINES_ABOVE = 4


class Unseen:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._foreign: dict[int, bool] = {}
        self._defined: dict[int, set[str]] = {}

    def is_used_implicitly(self, member: Node, family: str) -> bool:
        """By an operator or a protocol, by a base class outside the workspace, or in making an object."""
        name, region = member.name, self._region
        if member.kind == "constructor" or _SPECIAL.fullmatch(name) or (family, name) in _PROTOCOL_NAMES:
            return True
        lineage = region.ancestors(member.parent)
        if member.kind in ("field", "constant"):
            # Python's class attributes are read where they are named, unless they take the place of a base's.
            bases = (region.nodes[id_] for id_ in lineage[1:])
            if family != "python" or any(f"{base.label}.{name}" in self._labels(base.file) for base in bases):
                return True
        return name[0] != "_" and any(map(self._has_foreign_base, lineage))

    def classes_set_up_by(self, method: Node) -> list[Node]:
        """Those whose very definition runs it: a metaclass's constructor, or `__init_subclass__`."""
        region = self._region
        if method.name == "__init_subclass__":
            firsts = region.heirs.get(method.parent, [])
        elif method.name in ("__new__", "__init__", "__prepare__") and self._is_metaclass(method.parent):
            edges = region.edges("target", closure(region.heirs, [method.parent]))
            region.load(edge.file for edge in edges)
            firsts = [it.source for it in edges if "metaclass=" in region.nodes[it.source].signature]
        else:
            return []
        region.load_around(classes := closure(region.heirs, firsts))
        return [region.nodes[id_] for id_ in classes]

    def _is_metaclass(self, class_: int) -> bool:
        return any(_METACLASS.search(self._region.nodes[it].signature) for it in self._region.ancestors(class_))

    def _labels(self, file: int) -> set[str]:
        if file not in self._defined:
            self._defined[file] = {node.label for node in self._region.by_file[file]}
        return self._defined[file]

    def _has_foreign_base(self, class_: int) -> bool:
        """No edge leads out of the workspace, so the signature must tell."""
        if class_ not in self._foreign:
            nodes = self._region.nodes
            written, count = nodes[class_].signature if class_ in nodes else "", 1
            while count:
                written, count = _BRACKETS.subn("", written)
            # Outside Python, parentheses hold the fields of a tuple or a record.
            if class_ in nodes and self._region.files[nodes[class_].file].family != "python":
                written = _PARENTHESES.sub("", written)
            listed = found[1] if (found := _BASES.search(written)) else ""
            names = re.findall(
                r"\b(?!(?:extends|implements|public|private|protected|virtual)\b)(\w+)\b(?![.:\\])", listed
            )
            active = [name for name in names if not _PASSIVE.fullmatch(name)]
            ours = [id_ for id_ in self._region.bases.get(class_, ()) if not _PASSIVE.fullmatch(nodes[id_].name)]
            self._foreign[class_] = len(active) > len(ours)
        return self._foreign[class_]

    def reflections(self, name: str, family: str) -> list[Edge]:
        """The calls that look up this name in a string."""
        names, patterns = self._strings
        found = names.get((family, name), [])
        if name.startswith(self._starts):
            for (kin, start, end), sites in patterns.items():
                if kin == family and name.startswith(start) and name[len(start) :].endswith(end):
                    found = found + sites
        return found

    @cached_property
    def _starts(self) -> tuple[str, ...]:
        return tuple(start for _, start, _ in self._strings[1])

    @cached_property
    def _strings(self) -> tuple[dict[tuple[str, ...], list[Edge]], ...]:
        region = self._region
        names: dict[tuple[str, ...], list[Edge]] = defaultdict(list)
        patterns: dict[tuple[str, ...], list[Edge]] = defaultdict(list)
        for edge in region.edges("name", [name for each in _REFLECTIVE.values() for name in each]):
            family = region.files[edge.file].family
            if edge.kind == "calls" and not edge.target and edge.name in _REFLECTIVE.get(family, ()):
                own = _QUOTED.findall(region.text(edge.file, edge.line, edge.line)[edge.col :])
                for name, goes_on, end in own or _QUOTED.findall(
                    region.text(edge.file, edge.line - _LINES_ABOVE, edge.line + 1)
                ):
                    (patterns[family, name, end] if goes_on else names[family, name]).append(edge)
        return names, patterns
