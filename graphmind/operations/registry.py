"""Defines how an operation is declared, and how a call's arguments become its request.

Every operation is declared once, with `@operation`. Its command, its MCP tool, its method in the Python API and its
section of the reference all derive from that declaration.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, NamedTuple, ParamSpec, TypeVar

import msgspec
from msgspec import Meta

from graphmind.base.errors import UsageError
from graphmind.memory.context import Context
from graphmind.render.budget import Items, Renderer, as_json, as_text
from graphmind.render.positions import Position

Arguments = ParamSpec("Arguments")
AnyRequest = TypeVar("AnyRequest", bound="Request")
AnyResult = TypeVar("AnyResult", bound=Mapping[str, Any])

# This bounds every count that a caller gives. It is far above real use, and small enough for any arithmetic on it.
MAX_COUNT = 10**9

# This maps each argument type to its name in an MCP tool's schema. A nested object is passed as JSON in a string, which
# keeps the schemas flat.
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", dict: "string"}

# This matches a list of strings or objects, written as JSON or as a Python literal. It does not match `[id].tsx` or
# `[WIP]`.
_LIST_LITERAL = re.compile(r"""\s*\[\s*(?:["'{].*["'}][\s,]*)?\]\s*""", re.DOTALL)
# These arguments are never parsed as lists, because in a regular expression `["a"]` is a character class.
_PATTERN_ARGUMENTS = ("regexp",)


def about(description: str, *flags: str, advanced: bool = False, clears: bool = False, **limits: Any) -> Meta:
    """Describe an argument of a request.

    `flags` are extra spellings for the command line. The long flags are also accepted as argument names in MCP and the
    Python API. An `advanced` argument is left out of the MCP tools' schemas. Null normally means that an argument was
    not given. With `clears`, null instead asks to clear the stored value.
    """
    return Meta(description=description, extra={"flags": flags, "advanced": advanced, "clears": clears}, **limits)


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Holds the arguments that all operations share. `common_arguments.py` says which operations each one affects."""

    max_tokens: Annotated[int, about("Budget; default 2000.", ge=1, le=MAX_COUNT)] | None = None
    offset: Annotated[int, about("Items to skip.", ge=0, le=MAX_COUNT)] = 0
    all: Annotated[bool, about("Give the whole answer, with no budget or paging.", advanced=True)] = False
    tenant_id: (
        Annotated[str, about("Use this tenant's memory.", advanced=True, min_length=1, max_length=200)] | None
    ) = None
    project_id: Annotated[str, about("Use this project within the memory.", advanced=True, max_length=200)] | None = (
        None
    )
    repo: (
        Annotated[str, about("Use only this clone, in a folder of clones.", advanced=True, max_length=4096)] | None
    ) = None


class Argument(NamedTuple):
    """Describes one field of a request, in the terms that frontends need."""

    name: str
    # This is bool, int, float, str, or dict for any nested object. For a list, this is the type of its items.
    type: type[Any]
    many: bool  # True for a list.
    choices: tuple[str, ...]
    required: bool
    default: Any
    description: str
    flags: tuple[str, ...]
    advanced: bool


@dataclass(frozen=True)
class Operation(Generic[Arguments, AnyResult]):
    """Holds one declared operation: its request type, its function, and how the frontends present it."""

    name: str
    request: type[Request]
    function: Callable[[Context, Any], Items[AnyResult]]
    # This maps each output format to its renderer. The first format is the default for a person or a model.
    formats: Mapping[str, Renderer]
    command: str
    positional: tuple[str, ...]
    # This says whether the operation writes. A string names an argument: the operation writes only if that argument is
    # given.
    writes: bool | str
    alias: str | None  # This is the name of the same operation in a tool that graphmind replaces, such as memd.
    # This returns the places in the code that a result shows. Notes about these places are added to the result, and a
    # saved result stores these places.
    positions: Callable[[Any], Iterable[Position]] | None

    def writes_for(self, request: Request) -> bool:
        return bool(getattr(request, self.writes) if isinstance(self.writes, str) else self.writes)

    @property
    def group(self) -> str:
        return self.name.partition(".")[0]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def arguments(self) -> list[Argument]:
        struct = msgspec.inspect.type_info(self.request)
        assert isinstance(struct, msgspec.inspect.StructType)
        return [_describe_field(field) for field in struct.fields]

    @cached_property
    def _name_by_spelling(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for argument in self.arguments:
            names |= {flag[2:].replace("-", "_"): argument.name for flag in argument.flags if flag.startswith("--")}
        return names

    def parse(self, arguments: Mapping[str, Any]) -> Request:
        """Turn a call's arguments into a request, or raise a `UsageError` that names the mistake."""
        known = self.request.__struct_encode_fields__
        # Python callers write `from_` and `in_`, because `from` and `in` are keywords.
        arguments = {
            self._name_by_spelling.get(name, name.removesuffix("_")): value for name, value in arguments.items()
        }
        if unknown := [name for name in arguments if name not in known]:
            raise UsageError(f"{self.name} has no argument {unknown[0]!r:.80}; it takes {', '.join(known)}, format")
        # Models write null for an argument that they mean to leave out.
        nullable = [argument.name for argument in self.arguments if argument.default is msgspec.UNSET]
        values = {name: value for name, value in arguments.items() if value is not None or name in nullable}
        try:
            for argument in self.arguments:
                if argument.name in values:
                    values[argument.name] = self._normalize(argument, values[argument.name])
            encoded = msgspec.json.encode(values, enc_hook=_encode_path)
            return msgspec.json.decode(encoded, type=self.request, strict=False)
        except UnicodeEncodeError:
            raise UsageError(f"{self.name}: an argument is not valid Unicode; give it as UTF-8") from None
        except (msgspec.MsgspecError, TypeError, RecursionError, OverflowError) as error:
            cause = str(error).replace("`$.", "`")
            missing = [argument for argument in self.arguments if argument.required and argument.name not in values]
            if missing and "missing" in cause:
                cause = "it needs " + " ".join(f"`{argument.name}`: {argument.description}" for argument in missing)
            raise UsageError(f"{self.name}: {cause}") from None

    def _normalize(self, argument: Argument, value: Any) -> Any:
        # A command line and a flat tool schema can pass a nested object only as JSON in a string.
        if argument.type is dict and isinstance(value, str):
            value = msgspec.json.decode(value)
        elif argument.many and isinstance(value, str | list):
            value = as_list(value, argument.name)
        if not argument.choices:
            return value
        if argument.many and isinstance(value, list):
            return [self._match_choice(argument, item) for item in value]
        return self._match_choice(argument, value)

    def _match_choice(self, argument: Argument, value: object) -> str:
        """Return the choice that a value names, in any letter case and with `-` or `_`."""
        if isinstance(value, str) and (choice := value.strip().lower().replace("-", "_")) in argument.choices:
            return choice
        raise UsageError(f"{self.name}: {argument.name} is one of {', '.join(argument.choices)}, not {value!r:.80}")


# This holds only the operations whose modules have been imported. Use `catalog.py` to look up any operation.
DECLARED: dict[str, Operation[..., Any]] = {}


def operation(
    name: str,
    request: Callable[Arguments, AnyRequest],
    *,
    command: str,
    text: Callable[[AnyResult], list[str]],
    formats: Mapping[str, Renderer] | None = None,
    positional: tuple[str, ...] = (),
    writes: bool | str = False,
    alias: str | None = None,
    positions: Callable[[AnyResult], Iterable[Position]] | None = None,
) -> Callable[[Callable[[Context, AnyRequest], Items[AnyResult]]], Operation[Arguments, AnyResult]]:
    """Declare a function as an operation. Users and models read its docstring, and help lists its first sentence."""

    def declare(function: Callable[[Context, AnyRequest], Items[AnyResult]]) -> Operation[Arguments, AnyResult]:
        assert isinstance(request, type) and name not in DECLARED
        renderers = {"text": as_text(text), "llm": as_text(text), "json": as_json, **(formats or {})}
        declared: Operation[Arguments, AnyResult]
        declared = Operation(name, request, function, renderers, command, positional, writes, alias, positions)
        DECLARED[name] = declared
        return declared

    return declare


def as_list(value: str | list[Any], name: str) -> list[Any]:
    """Return the items of a list argument. Models and shells often give the whole list as JSON in one string."""
    items = []
    for item in [value] if isinstance(value, str) else value:
        if not isinstance(item, str) or name in _PATTERN_ARGUMENTS or not _LIST_LITERAL.fullmatch(item):
            items.append(item)
            continue
        try:
            items += msgspec.json.decode(item)
        except (msgspec.DecodeError, RecursionError) as error:
            raise UsageError(f'{name} looks like a list, but is not JSON such as ["a", "b"]: {error}') from None
    return items


def _encode_path(value: object) -> str:
    if hasattr(value, "__fspath__"):
        return str(value)
    raise TypeError(f"an argument cannot be of type {type(value).__name__}")


def _describe_field(field: msgspec.inspect.Field) -> Argument:
    types = msgspec.inspect
    field_type, many, metadata = field.type, False, {}
    # Unwrap `Annotated`, `| None` and `list`, in whatever order they are nested.
    while isinstance(field_type, types.Metadata | types.UnionType | types.CollectionType):
        if isinstance(field_type, types.Metadata):
            metadata = {**(field_type.extra_json_schema or {}), **(field_type.extra or {})}
            field_type = field_type.type
        elif isinstance(field_type, types.UnionType):
            field_type = next(member for member in field_type.types if not isinstance(member, types.NoneType))
        else:
            field_type, many = field_type.item_type, True
    python_type = {types.BoolType: bool, types.IntType: int, types.FloatType: float}.get(type(field_type), str)
    if isinstance(field_type, types.StructType | types.DictType | types.AnyType):
        python_type, many = dict, False
    default = None if field.default is msgspec.NODEFAULT or many else field.default
    if default is None and not field.required and metadata.get("clears"):
        default = msgspec.UNSET
    return Argument(
        name=field.encode_name,
        type=python_type,
        many=many,
        choices=tuple(map(str, field_type.values)) if isinstance(field_type, types.LiteralType) else (),
        required=field.required,
        default=default,
        description=metadata["description"],
        flags=metadata["flags"],
        advanced=metadata["advanced"],
    )
