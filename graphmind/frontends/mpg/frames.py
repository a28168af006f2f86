"""mpg's text forms, which scripts and prompts rely on to the character."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from graphmind.base.durations import ago, timestamp_ms
from graphmind.memory.records import now_ms
from graphmind.render.budget import printable

Data = Mapping[str, Any]
Paint = Callable[[str, str], str]

_NAME, _HIT, _DIM, _TAG = "1;36", "1;33", "2", "32"
_LANGUAGES = {
    extension: name
    for name, extensions in {
        "typescript": "ts tsx",
        "javascript": "js jsx",
        "python": "py",
        "rust": "rs",
        "go": "go",
        "markdown": "md",
        "json": "json",
        "yaml": "yaml yml",
        "bash": "sh bash",
        "sql": "sql",
    }.items()
    for extension in extensions.split()
}


def in_color(code: str, text: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m"


def plain(code: str, text: str) -> str:
    return text


def harmless(value: Any, key: str = "") -> Any:
    """Text that can neither steer the terminal nor start a line of its own. Lines of a match are numbered later."""
    if isinstance(value, str):
        return printable(value if key == "match_text" else value.replace("\n", "↵"))
    if isinstance(value, dict):
        return {name: harmless(each, name) for name, each in value.items()}
    return [harmless(each) for each in value] if isinstance(value, list | tuple) else value


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _rows(node: Data, match: str | None = None) -> Iterator[tuple[int, bool, str]]:
    """Each line's number, whether it is of the match, and its text."""
    matched = (node["match_text"] if match is None else match).split("\n")
    texts, above = [*node["context_before"], *matched, *node["context_after"]], len(node["context_before"])
    for at, text in enumerate(texts):
        yield node["match_line"] - above + at, above <= at < above + len(matched), text


def _marked(node: Data, match: str | None = None) -> list[str]:
    width = len(str(node["end_line"]))
    return [f"{number:{width}} {'>>' if hit else '  '} {text}" for number, hit, text in _rows(node, match)]


def _page_words(page: Data | None) -> str:
    words = " page={page} of {total_pages} page_size={page_size} total_items={total_items}"
    return words.format_map(page) if page else ""


def _page_note(page: Data | None, paint: Paint) -> list[str]:
    if not page:
        return []
    place = "<- prev  " * page["has_prev"] + f"page {page['page']} of {page['total_pages']}"
    note = f"[{place}{'  next ->' * page['has_next']} | {page['total_items']} items | page_size={page['page_size']}]"
    return [paint(_DIM, note + " (more pages available — pass --page N)" * page["has_next"])]


def llm(result: Data, paint: Paint) -> list[str]:
    count, tokens, page = result["total_nodes"], result["total_tokens"], result.get("pagination")
    sizes = f"nodes={count} tokens=~{tokens}" + f" page_tokens=~{result['page_tokens']}" * (
        result["page_tokens"] != tokens
    )
    manner = f"effort={result['effort']} strategy={result['strategy']}{_page_words(page)}"
    lines = [f'<mpg result pattern="{result["pattern"]}" status={result["status"]} {sizes} {manner}>']
    for node in result["nodes"]:
        text, (start, end) = node["match_text"], node["match_spans"][0]
        hit = f"**{text[start:end]}**" if paint is plain else paint(_HIT, text[start:end])
        place = f"{node['source']['id']}:{node['match_line']}"
        lines += ["", f"--- NODE {node['id']} of {count} | {place} | ~{node['tokens']} tokens ---"]
        lines += _marked(node, text[:start] + hit + text[end:])
    sources = _some(result["sources_count"], "source")
    lines += ["", "--- TOTAL ---", f"{_some(count, 'node')} | ~{tokens} tokens | {sources} | {result['duration_ms']}ms"]
    lines += ["(truncated: hit --max-tokens budget)"] * result["truncated"]
    return [*lines, *_page_note(page, paint), "</mpg result>"]


def text(result: Data, paint: Paint) -> list[str]:
    lines = []
    for node in result["nodes"]:
        lines += ["", f"{paint(_NAME, node['source']['id'])}:{node['match_line']}"]
        lines += [(paint if hit else plain)(_HIT, f"{number}  {line}") for number, hit, line in _rows(node)]
        lines.append(paint(_DIM, f"~{node['tokens']} tokens"))
    return lines + ["", "[truncated: total token budget reached]"] * result["truncated"]


def markdown(result: Data, paint: Paint) -> list[str]:
    lines = []
    for node in result["nodes"]:
        name = node["source"]["id"]
        language = _LANGUAGES.get(os.path.splitext(name)[1][1:], "")
        lines += [f"### `{name}` line {node['match_line']}", "", f"```{language}"]
        lines += [f"**{number}**  {line}" if hit else f"{number}  {line}" for number, hit, line in _rows(node)]
        lines += ["```", "", f"_{node['tokens']} tokens_", ""]
    return lines + ["> ⚠ Truncated to fit token budget."] * result["truncated"]


RESULTS = {"llm": llm, "text": text, "markdown": markdown}


def _when(written: str) -> str:
    then, now = timestamp_ms(written), now_ms()
    if abs(now - then) < 10_000:
        return "just now"
    return ago(then, now) if then < now else f"in {ago(now, then).removesuffix(' ago')}"


def _link_words(relation: Data) -> str:
    return f"[{relation['type']}]" + f' "{relation["note"]}"' * bool(relation["note"])


def stash_list(stashes: Sequence[Data], path: str, page: Data | None, paint: Paint) -> list[str]:
    lines = [f'<mpg mind-palace path="{path}" count="{len(stashes)}"{_page_words(page)}>']
    lines += ["", paint(_DIM, "(empty — no stashes; --mp-stash NAME NOTE makes one)")] * (not stashes and not page)
    for it in stashes:
        lines += ["", f"--- STASH {paint(_NAME, it['name'])} ---", f"note:    {it['note'] or '(no note)'}"]
        lines += ["tags:    " + " ".join(paint(_TAG, f"#{tag}") for tag in it["tags"])] * bool(it["tags"])
        lines += [f"pattern: {it['search']['pattern']}", f"effort:  {it['search']['effort']}"]
        lines += [f"nodes:   {len(it['nodes'])}  |  sources: {len(it['sources'])}"]
        lines += [f"links:   {_some(len(it['relations']), 'relationship')}"] * bool(it["relations"])
        lines += [f"updated: {_when(it['updated_at'])} ({it['updated_at']})"]
        lines += [f"expires: {_when(it['expires_at'])}"] if it["expires_at"] else []
    return [*lines, *[""] * bool(page), *_page_note(page, paint), "", "</mpg mind-palace>"]


def stash(it: Data, count: int, path: str, page: Data | None, paint: Paint) -> list[str]:
    """`count` is of all its nodes. It holds those of one page, or in the card view none."""
    view = "full" if "nodes" in it else "card"
    lines = [f'<mpg mind-palace-get name="{it["name"]}" view="{view}" path="{path}"{_page_words(page)}>', ""]
    lines += [paint(_NAME, f"STASH: {it['name']}"), f"note:     {it['note'] or '(no note)'}"]
    lines += [f"tags:     {', '.join(it['tags'])}"] * bool(it["tags"])
    lines += [f"created:  {it['created_at']}", f"updated:  {_when(it['updated_at'])} ({it['updated_at']})"]
    lines += [f"expires:  {_when(it['expires_at'])} ({it['expires_at']})"] if it["expires_at"] else []
    lines += [f"search:   pattern={it['search']['pattern']}  effort={it['search']['effort']}"]
    lines += [f"nodes:    {count}  |  sources: {len(it['sources'])}", "", *["--- NODES ---"] * (view == "full")]
    for number, node in enumerate(it.get("nodes", ()), (page["page"] - 1) * page["page_size"] + 1 if page else 1):
        place = f"[{number}/{count}] {paint(_NAME, node['source'])}:{node['match_line']}  (~{node['tokens']}t)"
        lines += ["", place + f"  stale={node['stale']}" * bool(node["stale"]), *(f"  {row}" for row in _marked(node))]
    if it["sources"]:
        lines += ["", "--- SOURCES (file paths stashed; can be passed to --mp-from) ---"]
        lines += [f"  {source}" for source in it["sources"]]
    if it["relations"]:
        lines += ["", "--- RELATIONS ---"]
        lines += [f"  --> {to['target']}  {_link_words(to)}  ({_when(to['created_at'])})" for to in it["relations"]]
    lines += ["", paint(_DIM, "(card view — --with-nodes adds the nodes)")] * (view == "card")
    return [*lines, *[""] * bool(page), *_page_note(page, paint), "", "</mpg mind-palace-get>"]


def linked(source: str, relation: Data) -> list[str]:
    target, type_ = relation["target"], relation["type"]
    details = [f"note: {relation['note']}"] * bool(relation["note"]) + [f"created: {relation['created_at']}"]
    head = f'<mpg relation action=linked from="{source}" to="{target}" type="{type_}">'
    return [head, f"  {source} --({type_})--> {target}", f"  {details[0]}", *details[1:], "</mpg relation>"]


def related(name: str, steps: Sequence[Data]) -> list[str]:
    if not steps:
        return [f'<mpg related name="{name}">No relationships found.</mpg related>']
    lines = [f'<mpg related name="{name}" count="{len(steps)}">']
    for it in steps:
        arrow = f"--> {it['stash']}" if it["direction"] == "outbound" else f"{it['stash']} -->"
        lines.append(f"  {arrow}  {_link_words(it['relation'])}")
    return [*lines, "</mpg related>"]


def graph(name: str, depth: int, steps: Sequence[Data]) -> list[str]:
    if not steps:
        return [f'<mpg graph name="{name}">No relationships found.</mpg graph>']
    lines = [f'<mpg graph name="{name}" nodes="{len(steps)}" max_depth="{depth}">']
    for it in steps:
        edge = f"{it['via']} {'-->' if it['direction'] == 'outbound' else '<--'} {it['stash']}"
        lines.append(f"{'  ' * it['depth']}[depth {it['depth']}] {edge}  {_link_words(it['relation'])}")
    return [*lines, "</mpg graph>"]


def pruned(result: Data) -> list[str]:
    count, dry = result["removed"], " (DRY RUN — nothing was deleted)" * result["dry_run"]
    if not count:
        return [f"<mpg prune result removed=0>No stashes matched the prune criteria.{dry}</mpg prune>"]
    head = f"<mpg prune result removed={count} dry_run={str(result['dry_run']).lower()}>"
    return [head, f"Removed stashes ({count}):", *(f"  - {name}" for name in result["names"]), dry, "</mpg prune>"]
