"""`mpg tool-spec`: mpg's five tools. What each argument takes and means comes from its flag."""

from __future__ import annotations

from typing import Any, get_args

from graphmind.base.errors import UsageError
from graphmind.dispatch.tools import Provider
from graphmind.frontends.mpg.flags import FLAGS
from graphmind.frontends.mpg.options import LISTS

# For each: its description, its required arguments, and the others.
_TOOLS = {
    "mpg_search": (
        "Search files, a command's output or a URL. Each match comes with context, sized in tokens.",
        "pattern",
        "in cmd url effort before after max_nodes max_tokens strategy clip_chars sort window_curve fuzzy "
        "from compose mp_from mp_stash mp_tag mp_ttl page page_size palace_path",
    ),
    "mpg_stash": (
        "Keep what a pattern finds under a name, to read or to search in later.",
        "name note",
        "pattern in effort tags replace ttl palace_path",
    ),
    "mpg_list_stashes": ("List the stashes, the latest first.", "", "tag_filter page page_size palace_path"),
    "mpg_get_stash": ("Show a stash's note, tags, files and links.", "name", "with_nodes page page_size palace_path"),
    "mpg_drop_stash": ("Remove a stash.", "name", "palace_path"),
}
# mpg's releases and servers do not agree on these names.
SEARCH_ALIASES = {"from": "mp_from", "compose": "mp_compose", "mp_tag": "tags", "mp_ttl": "ttl"}

_UNFLAGGED = {
    "pattern": "A regex, in ripgrep's syntax.",
    "name": "The stash's name.",
    "mp_tag": "Tags for the stash, with commas between them.",
}


def _schema(name: str) -> dict[str, Any]:
    if name in _UNFLAGGED:
        return {"type": "string", "description": _UNFLAGGED[name]}
    key = SEARCH_ALIASES.get(name, name)
    flag = next(it for it in FLAGS.values() if it.keys.split()[:1] == [key])
    kind = flag.values[0] if flag.values else ""
    schema: dict[str, Any] = {"type": "boolean" if not kind else "number" if kind == "N" else "string"}
    schema |= {"enum": kind.split("|")} if "|" in kind else {}
    return {**({"type": "array", "items": schema} if key in LISTS else schema), "description": flag.help}


def described(format_: str) -> Any:
    if (provider := format_ or "anthropic") not in get_args(Provider):
        raise UsageError(f"the format of tools must be {'|'.join(get_args(Provider))}, got: {format_[:80]}")
    tools, key = [], "input_schema" if provider == "anthropic" else "parameters"
    for name, (description, required, others) in _TOOLS.items():
        properties = {it: _schema(it) for it in f"{required} {others}".split()}
        schema = {"type": "object", "properties": properties, "required": required.split()}
        tools.append({"name": name, "description": description, key: schema})
    if provider == "openai":
        return [{"type": "function", "function": it} for it in tools]
    return {"functionDeclarations": tools} if provider == "gemini" else tools
