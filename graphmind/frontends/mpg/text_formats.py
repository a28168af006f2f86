"""Renders results in mpg's text formats. Scripts and prompts rely on these formats, so the output is exactly mpg's.

In mpg's terms, a node is a match with its context, and a stash is a saved result.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from graphmind.base.durations import ago, timestamp_ms
from graphmind.memory.records import now_ms
from graphmind.render.budget import printable

Data = Mapping[str, Any]
# This takes an ANSI style and a text, and returns the text with or without that style.
Paint = Callable[[str, str], str]

_NAME_STYLE, _MATCH_STYLE, _DIM_STYLE, _TAG_STYLE = "1;36", "1;33", "2", "32"
# mpg labels a Markdown code fence only for these extensions, so graphmind's own list of languages is not used here.
_FENCE_LABELS = {
    ".ts": "typescript",
    ".tsx": "typescript",
    ".js": "javascript",
    ".jsx": "javascript",
    ".py": "python",
    ".rs": "rust",
    ".go": "go",
    ".md": "markdown",
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".sh": "bash",
    ".bash": "bash",
    ".sql": "sql",
}
# A time this close to the present is shown as "just now".
_JUST_NOW_MS = 10_000


def in_color(style: str, text: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m"


def no_color(style: str, text: str) -> str:
    return text


def sanitize(value: Any, key: str = "") -> Any:
    """Return a copy of some data in which no string can control the terminal or start a new line.

    Only `match_text` keeps its line breaks, because each of its lines is printed after a line number.
    """
    if isinstance(value, str):
        return printable(value if key == "match_text" else value.replace("\n", "↵"))
    if isinstance(value, dict):
        return {name: sanitize(member, name) for name, member in value.items()}
    return [sanitize(item) for item in value] if isinstance(value, list | tuple) else value


def _pluralize(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _rows(node: Data, match_text: str | None = None) -> Iterator[tuple[int, bool, str]]:
    """Yield a row for each line of a node: the line's number, whether the line is part of the match, and its text."""
    before = node["context_before"]
    matched = (node["match_text"] if match_text is None else match_text).split("\n")
    for index, line in enumerate([*before, *matched, *node["context_after"]], -len(before)):
        yield node["match_line"] + index, 0 <= index < len(matched), line


def _numbered_lines(node: Data, match_text: str | None = None) -> list[str]:
    width = len(str(node["end_line"]))
    rows = _rows(node, match_text)
    return [f"{number:{width}} {'>>' if is_match else '  '} {line}" for number, is_match, line in rows]


def _page_attributes(page: Data | None) -> str:
    template = " page={page} of {total_pages} page_size={page_size} total_items={total_items}"
    return template.format_map(page) if page else ""


def _page_footer(page: Data, paint: Paint) -> str:
    position = f"page {page['page']} of {page['total_pages']}"
    if page["has_prev"]:
        position = f"<- prev  {position}"
    if page["has_next"]:
        position += "  next ->"
    footer = f"[{position} | {page['total_items']} items | page_size={page['page_size']}]"
    if page["has_next"]:
        footer += " (more pages available — pass --page N)"
    return paint(_DIM_STYLE, footer)


def _search_as_llm(result: Data, paint: Paint) -> list[str]:
    count, tokens, page = result["total_nodes"], result["total_tokens"], result.get("pagination")
    sizes = f"nodes={count} tokens=~{tokens}"
    if result["page_tokens"] != tokens:
        sizes += f" page_tokens=~{result['page_tokens']}"
    settings = f"effort={result['effort']} strategy={result['strategy']}{_page_attributes(page)}"
    lines = [f'<mpg result pattern="{result["pattern"]}" status={result["status"]} {sizes} {settings}>']
    for node in result["nodes"]:
        text, (start, end) = node["match_text"], node["match_spans"][0]
        highlighted = f"**{text[start:end]}**" if paint is no_color else paint(_MATCH_STYLE, text[start:end])
        location = f"{node['source']['id']}:{node['match_line']}"
        lines += ["", f"--- NODE {node['id']} of {count} | {location} | ~{node['tokens']} tokens ---"]
        lines += _numbered_lines(node, text[:start] + highlighted + text[end:])
    nodes, sources = _pluralize(count, "node"), _pluralize(result["sources_count"], "source")
    lines += ["", "--- TOTAL ---", f"{nodes} | ~{tokens} tokens | {sources} | {result['duration_ms']}ms"]
    if result["truncated"]:
        lines.append("(truncated: hit --max-tokens budget)")
    if page:
        lines.append(_page_footer(page, paint))
    return [*lines, "</mpg result>"]


def _search_as_text(result: Data, paint: Paint) -> list[str]:
    lines = []
    for node in result["nodes"]:
        lines += ["", f"{paint(_NAME_STYLE, node['source']['id'])}:{node['match_line']}"]
        for number, is_match, line in _rows(node):
            row = f"{number}  {line}"
            lines.append(paint(_MATCH_STYLE, row) if is_match else row)
        lines.append(paint(_DIM_STYLE, f"~{node['tokens']} tokens"))
    if result["truncated"]:
        lines += ["", "[truncated: total token budget reached]"]
    return lines


def _search_as_markdown(result: Data, paint: Paint) -> list[str]:
    lines = []
    for node in result["nodes"]:
        name = node["source"]["id"]
        label = _FENCE_LABELS.get(os.path.splitext(name)[1], "")
        lines += [f"### `{name}` line {node['match_line']}", "", f"```{label}"]
        for number, is_match, line in _rows(node):
            lines.append(f"**{number}**  {line}" if is_match else f"{number}  {line}")
        lines += ["```", "", f"_{node['tokens']} tokens_", ""]
    if result["truncated"]:
        lines.append("> ⚠ Truncated to fit token budget.")
    return lines


SEARCH_FORMATS = {"llm": _search_as_llm, "text": _search_as_text, "markdown": _search_as_markdown}


def _relative_time(timestamp: str) -> str:
    then, now = timestamp_ms(timestamp), now_ms()
    if abs(now - then) < _JUST_NOW_MS:
        return "just now"
    return ago(then, now) if then < now else f"in {ago(now, then).removesuffix(' ago')}"


def _link_label(relation: Data) -> str:
    label = f"[{relation['type']}]"
    return f'{label} "{relation["note"]}"' if relation["note"] else label


def stash_list(stashes: Sequence[Data], path: str, page: Data | None, paint: Paint) -> list[str]:
    lines = [f'<mpg mind-palace path="{path}" count="{len(stashes)}"{_page_attributes(page)}>']
    if not stashes and not page:
        lines += ["", paint(_DIM_STYLE, "(empty — no stashes; --mp-stash NAME NOTE makes one)")]
    for stash in stashes:
        lines += ["", f"--- STASH {paint(_NAME_STYLE, stash['name'])} ---", f"note:    {stash['note'] or '(no note)'}"]
        if stash["tags"]:
            lines.append("tags:    " + " ".join(paint(_TAG_STYLE, f"#{tag}") for tag in stash["tags"]))
        lines += [f"pattern: {stash['search']['pattern']}", f"effort:  {stash['search']['effort']}"]
        lines.append(f"nodes:   {len(stash['nodes'])}  |  sources: {len(stash['sources'])}")
        if stash["relations"]:
            lines.append(f"links:   {_pluralize(len(stash['relations']), 'relationship')}")
        lines.append(f"updated: {_relative_time(stash['updated_at'])} ({stash['updated_at']})")
        if stash["expires_at"]:
            lines.append(f"expires: {_relative_time(stash['expires_at'])}")
    if page:
        lines += ["", _page_footer(page, paint)]
    return [*lines, "", "</mpg mind-palace>"]


def stash_details(stash: Data, node_count: int, path: str, page: Data | None, paint: Paint) -> list[str]:
    """Render one stash. `node_count` counts all of its nodes, but `stash` holds only one page of them, or none."""
    view = "full" if "nodes" in stash else "card"
    lines = [f'<mpg mind-palace-get name="{stash["name"]}" view="{view}" path="{path}"{_page_attributes(page)}>', ""]
    lines += [*_stash_card(stash, node_count, paint), ""]
    if view == "full":
        lines.append("--- NODES ---")
        first_number = (page["page"] - 1) * page["page_size"] + 1 if page else 1
        for number, node in enumerate(stash["nodes"], first_number):
            location = f"{paint(_NAME_STYLE, node['source'])}:{node['match_line']}"
            heading = f"[{number}/{node_count}] {location}  (~{node['tokens']}t)"
            if node["stale"]:
                heading += f"  stale={node['stale']}"
            lines += ["", heading, *(f"  {line}" for line in _numbered_lines(node))]
    if stash["sources"]:
        lines += ["", "--- SOURCES (file paths stashed; can be passed to --mp-from) ---"]
        lines += [f"  {source}" for source in stash["sources"]]
    if stash["relations"]:
        lines += ["", "--- RELATIONS ---"]
        for link in stash["relations"]:
            lines.append(f"  --> {link['target']}  {_link_label(link)}  ({_relative_time(link['created_at'])})")
    if view == "card":
        lines += ["", paint(_DIM_STYLE, "(card view — --with-nodes adds the nodes)")]
    if page:
        lines += ["", _page_footer(page, paint)]
    return [*lines, "", "</mpg mind-palace-get>"]


def _stash_card(stash: Data, node_count: int, paint: Paint) -> list[str]:
    lines = [paint(_NAME_STYLE, f"STASH: {stash['name']}"), f"note:     {stash['note'] or '(no note)'}"]
    if stash["tags"]:
        lines.append(f"tags:     {', '.join(stash['tags'])}")
    lines.append(f"created:  {stash['created_at']}")
    lines.append(f"updated:  {_relative_time(stash['updated_at'])} ({stash['updated_at']})")
    if stash["expires_at"]:
        lines.append(f"expires:  {_relative_time(stash['expires_at'])} ({stash['expires_at']})")
    lines.append(f"search:   pattern={stash['search']['pattern']}  effort={stash['search']['effort']}")
    lines.append(f"nodes:    {node_count}  |  sources: {len(stash['sources'])}")
    return lines


def link_created(source: str, relation: Data) -> list[str]:
    target, link_type = relation["target"], relation["type"]
    lines = [
        f'<mpg relation action=linked from="{source}" to="{target}" type="{link_type}">',
        f"  {source} --({link_type})--> {target}",
    ]
    created = f"created: {relation['created_at']}"
    # mpg indents only the first of these lines, so `created` is not indented after a note.
    lines += [f"  note: {relation['note']}", created] if relation["note"] else [f"  {created}"]
    return [*lines, "</mpg relation>"]


def related(name: str, steps: Sequence[Data]) -> list[str]:
    if not steps:
        return [f'<mpg related name="{name}">No relationships found.</mpg related>']
    lines = [f'<mpg related name="{name}" count="{len(steps)}">']
    for step in steps:
        arrow = f"--> {step['stash']}" if step["direction"] == "outbound" else f"{step['stash']} -->"
        lines.append(f"  {arrow}  {_link_label(step['relation'])}")
    return [*lines, "</mpg related>"]


def graph(name: str, depth: int, steps: Sequence[Data]) -> list[str]:
    if not steps:
        return [f'<mpg graph name="{name}">No relationships found.</mpg graph>']
    lines = [f'<mpg graph name="{name}" nodes="{len(steps)}" max_depth="{depth}">']
    for step in steps:
        edge = f"{step['via']} {'-->' if step['direction'] == 'outbound' else '<--'} {step['stash']}"
        lines.append(f"{'  ' * step['depth']}[depth {step['depth']}] {edge}  {_link_label(step['relation'])}")
    return [*lines, "</mpg graph>"]


def prune_result(result: Data) -> list[str]:
    count = result["removed"]
    dry_run_note = " (DRY RUN — nothing was deleted)" if result["dry_run"] else ""
    if not count:
        return [f"<mpg prune result removed=0>No stashes matched the prune criteria.{dry_run_note}</mpg prune>"]
    return [
        f"<mpg prune result removed={count} dry_run={str(result['dry_run']).lower()}>",
        f"Removed stashes ({count}):",
        *(f"  - {name}" for name in result["names"]),
        dry_run_note,
        "</mpg prune>",
    ]
