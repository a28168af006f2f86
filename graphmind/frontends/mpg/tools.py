"""Describes mpg's five tools for `mpg tool-spec`. Each argument's type and description come from its flag."""

from __future__ import annotations

from typing import Any, get_args

from graphmind.base.errors import UsageError
from graphmind.dispatch.tools import Provider
from graphmind.frontends.mpg.flags import FLAGS
from graphmind.frontends.mpg.options import LIST_OPTIONS

# Each tool has a description, its required arguments and its optional arguments.
_TOOLS = {
    "mpg_search": (
        "Search files, a command's output or a URL. Each match comes with context, sized in tokens.",
        "pattern",
        "in cmd url effort before after max_nodes max_tokens strategy clip_chars sort window_curve fuzzy "
        "from compose mp_from mp_stash mp_tag mp_ttl page page_size palace_path",
    ),
    "mpg_stash": (
        "Save a search result under a name (a stash), to read or search again later.",
        "name note",
        "pattern in effort tags replace ttl palace_path",
    ),
    "mpg_list_stashes": ("List the stashes, the latest first.", "", "tag_filter page page_size palace_path"),
    "mpg_get_stash": ("Show a stash's note, tags, files and links.", "name", "with_nodes page page_size palace_path"),
    "mpg_drop_stash": ("Remove a stash.", "name", "palace_path"),
}
# mpg's releases and servers name some search arguments differently. This maps such names to the fields of `Options`.
SEARCH_ALIASES = {"from": "mp_from", "compose": "mp_compose", "mp_tag": "tags", "mp_ttl": "ttl"}

_ARGUMENTS_WITHOUT_FLAGS = {
    "pattern": "A regex, in ripgrep's syntax.",
    "name": "The stash's name.",
    "mp_tag": "Tags for the stash, with commas between them.",
}


def _schema(name: str) -> dict[str, Any]:
    if name in _ARGUMENTS_WITHOUT_FLAGS:
        return {"type": "string", "description": _ARGUMENTS_WITHOUT_FLAGS[name]}
    key = SEARCH_ALIASES.get(name, name)
    flag = next(flag for flag in FLAGS.values() if flag.keys.split()[:1] == [key])
    placeholder = flag.values[0] if flag.values else ""
    schema: dict[str, Any] = {"type": {"": "boolean", "N": "number"}.get(placeholder, "string")}
    if "|" in placeholder:
        schema["enum"] = placeholder.split("|")
    if key in LIST_OPTIONS:
        schema = {"type": "array", "items": schema}
    return {**schema, "description": flag.help}


def tool_spec(format_: str) -> Any:
    if (provider := format_ or "anthropic") not in get_args(Provider):
        raise UsageError(f"the format of tools must be {'|'.join(get_args(Provider))}, got: {format_[:80]}")
    tools, key = [], "input_schema" if provider == "anthropic" else "parameters"
    for name, (description, required, optional) in _TOOLS.items():
        properties = {argument: _schema(argument) for argument in f"{required} {optional}".split()}
        schema = {"type": "object", "properties": properties, "required": required.split()}
        tools.append({"name": name, "description": description, key: schema})
    if provider == "openai":
        return [{"type": "function", "function": tool} for tool in tools]
    return {"functionDeclarations": tools} if provider == "gemini" else tools
