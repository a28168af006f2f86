"""Every operation is declared once. Commands, tools, servers and the Python API all derive from the declaration."""

from __future__ import annotations

import difflib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, NamedTuple, ParamSpec, TypeVar

import msgspec
from msgspec import Meta

from graphmind.base.errors import UnknownOperationError, UsageError
from graphmind.memory.context import Context
from graphmind.render.budget import Items, Renderer, as_json, as_text
from graphmind.render.positions import Position

Arguments = ParamSpec("Arguments")
AnyRequest = TypeVar("AnyRequest", bound="Request")
AnyResult = TypeVar("AnyResult", bound=Mapping[str, Any])

MAX_COUNT = 10**9

# A list of strings or objects, in JSON or as Python prints one. `[id].tsx` and `[WIP]` are not.
_WRITTEN_LIST = re.compile(r"""\s*\[\s*(?:["'{].*["'}][\s,]*)?\]\s*""", re.DOTALL)
# In a pattern, `["a"]` is a class of characters.
_PATTERN_ARGUMENTS = ("regexp",)


def about(description: str, *flags: str, rare: bool = False, clears: bool = False, **limits: Any) -> Meta:
    """Describe an argument. `flags` are further spellings, the long ones at every door. Tool schemas omit a rare one.

    Null stands for an argument that is left out, unless it `clears` something.
    """
    return Meta(description=description, extra={"flags": flags, "rare": rare, "clears": clears}, **limits)


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The arguments of every operation."""

    max_tokens: Annotated[int, about("Budget; default 2000.", ge=1, le=MAX_COUNT)] | None = None
    offset: Annotated[int, about("Items to skip.", ge=0, le=MAX_COUNT)] = 0
    all: Annotated[bool, about("Lift the budget and paging.", rare=True)] = False
    tenant_id: Annotated[str, about("Whose memory to use.", rare=True, min_length=1, max_length=200)] | None = None
    project_id: Annotated[str, about("A project within that memory.", rare=True, max_length=200)] | None = None
    repo: Annotated[str, about("Only this repository, in a folder of clones.", rare=True, max_length=4096)] | None = (
        None
    )


class Argument(NamedTuple):
    name: str
    type: type[Any]  # bool, int, float, str, or dict for any structure; of each item, if there are many.
    many: bool
    choices: tuple[str, ...]
    required: bool
    default: Any
    description: str
    flags: tuple[str, ...]
    rare: bool


@dataclass(frozen=True)
class Operation(Generic[Arguments, AnyResult]):
    name: str
    request: type[Request]
    function: Callable[[Context, Any], Items[AnyResult]]
    formats: Mapping[str, Renderer]  # The first is the default for a reader.
    command: str
    positional: tuple[str, ...]
    tool: str | None  # Its name as a tool of its own. The others are reached through `call`.
    writes: bool | str  # Or the argument without which it only reads.
    positions: Callable[[Any], Iterable[Position]] | None  # Lets an answer show notes and be stashed.

    def writes_for(self, request: Request) -> bool:
        return bool(getattr(request, self.writes) if isinstance(self.writes, str) else self.writes)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def arguments(self) -> list[Argument]:
        described = msgspec.inspect.type_info(self.request)
        assert isinstance(described, msgspec.inspect.StructType)
        return [_argument(field) for field in described.fields]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {flag[2:].replace("-", "_"): it.name for it in self.arguments for flag in it.flags if flag[1] == "-"}

    def parse(self, arguments: Mapping[str, Any]) -> Request:
        known = self.request.__struct_encode_fields__
        # Python spells `from` and `in` with an underscore.
        arguments = {self._spellings.get(name, name.removesuffix("_")): value for name, value in arguments.items()}
        if unknown := [name for name in arguments if name not in known]:
            raise UsageError(f"{self.name} has no argument {unknown[0]!r:.80}; it takes {', '.join(known)}, format")
        # Models write null for an argument that they mean to leave out.
        nullable = [argument.name for argument in self.arguments if argument.default is msgspec.UNSET]
        given = {name: value for name, value in arguments.items() if value is not None or name in nullable}
        try:
            for argument in self.arguments:
                # A command line and a flat schema can give a structure only as JSON in a string.
                value = given.get(argument.name)
                if argument.type is dict and isinstance(value, str):
                    given[argument.name] = msgspec.json.decode(value)
                elif argument.many and isinstance(value, str | list):
                    given[argument.name] = as_list(value, argument.name)
                if argument.choices and argument.name in given:
                    given[argument.name] = self._choice(argument, given[argument.name])
            return msgspec.json.decode(msgspec.json.encode(given, enc_hook=_plain), type=self.request, strict=False)
        except UnicodeEncodeError:
            raise UsageError(f"{self.name}: an argument is not valid Unicode; give it as UTF-8") from None
        except (msgspec.MsgspecError, TypeError, RecursionError, OverflowError) as error:
            cause = str(error).replace("`$.", "`")
            if (
                missing := [it for it in self.arguments if it.required and it.name not in given]
            ) and "missing" in cause:
                cause = "it needs " + " ".join(f"`{it.name}`: {it.description}" for it in missing)
            raise UsageError(f"{self.name}: {cause}") from None

    def _choice(self, argument: Argument, value: object) -> object:
        """In any letter case, and with `-` for `_`."""
        if isinstance(value, list) and argument.many:
            return [self._choice(argument._replace(many=False), each) for each in value]
        if isinstance(value, str) and (choice := value.strip().lower().replace("-", "_")) in argument.choices:
            return choice
        raise UsageError(f"{self.name}: {argument.name} is one of {', '.join(argument.choices)}, not {value!r:.80}")


OPERATIONS: dict[str, Operation[..., Any]] = {}
_ALIASES: dict[str, str] = {}  # The names that other systems give to the same operations.


def operation(
    name: str,
    request: Callable[Arguments, AnyRequest],
    *,
    command: str,
    text: Callable[[AnyResult], list[str]],
    formats: Mapping[str, Renderer] | None = None,
    positional: tuple[str, ...] = (),
    tool: str | None = None,
    writes: bool | str = False,
    alias: str | None = None,
    positions: Callable[[AnyResult], Iterable[Position]] | None = None,
) -> Callable[[Callable[[Context, AnyRequest], Items[AnyResult]]], Operation[Arguments, AnyResult]]:
    """Declare a function as an operation. Its docstring is what users and models read."""

    def declare(function: Callable[[Context, AnyRequest], Items[AnyResult]]) -> Operation[Arguments, AnyResult]:
        assert isinstance(request, type) and name not in OPERATIONS
        forms = {"text": as_text(text), "llm": as_text(text), "json": as_json, **(formats or {})}
        declared: Operation[Arguments, AnyResult]
        OPERATIONS[name] = declared = Operation(
            name, request, function, forms, command, positional, tool, writes, positions
        )
        if alias:
            _ALIASES[alias] = name
        return declared

    return declare


def find_operation(name: str) -> Operation[..., Any]:
    """By its name, or else by its command or tool. A command of the memory may leave out that word."""
    name = _ALIASES.get(name, name)
    found = OPERATIONS.get(name) or next((it for it in OPERATIONS.values() if name in (it.command, it.tool)), None)
    found = found or next((it for it in OPERATIONS.values() if it.command == f"memory {name}"), None)
    if found is None:
        near = difflib.get_close_matches(name[:100], OPERATIONS, 3, 0.5) or sorted(OPERATIONS)
        raise UnknownOperationError(f"no operation is named {name!r:.80}; try {', '.join(near)}")
    return found


def as_list(value: str | list[Any], name: str) -> list[Any]:
    """The items of a list argument. Models and shells often give the whole list as JSON in one string."""
    items = []
    for item in [value] if isinstance(value, str) else value:
        if not isinstance(item, str) or name in _PATTERN_ARGUMENTS or not _WRITTEN_LIST.fullmatch(item):
            items.append(item)
            continue
        try:
            items += msgspec.json.decode(item)
        except (msgspec.DecodeError, RecursionError) as error:
            raise UsageError(f'{name} looks like a list, but is not JSON such as ["a", "b"]: {error}') from None
    return items


def _plain(value: object) -> str:
    if hasattr(value, "__fspath__"):
        return str(value)
    raise TypeError(f"an argument cannot be of type {type(value).__name__}")


def _argument(field: msgspec.inspect.Field) -> Argument:
    types = msgspec.inspect
    type_, many, notes = field.type, False, {}
    while isinstance(type_, types.Metadata | types.UnionType | types.CollectionType):
        if isinstance(type_, types.Metadata):
            notes, type_ = {**(type_.extra_json_schema or {}), **(type_.extra or {})}, type_.type
        elif isinstance(type_, types.UnionType):
            type_ = next(each for each in type_.types if not isinstance(each, types.NoneType))
        else:
            type_, many = type_.item_type, True
    plain = {types.BoolType: bool, types.IntType: int, types.FloatType: float}.get(type(type_), str)
    if isinstance(type_, types.StructType | types.DictType | types.AnyType):
        plain, many = dict, False
    choices = tuple(map(str, type_.values)) if isinstance(type_, types.LiteralType) else ()
    default = None if field.default is msgspec.NODEFAULT or many else field.default
    default = msgspec.UNSET if default is None and not field.required and notes.get("clears") else default
    described = notes["description"], notes["flags"], notes["rare"]
    return Argument(field.encode_name, plain, many, choices, field.required, default, *described)
