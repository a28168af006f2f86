"""Builds the SQL that chooses the symbols and links for the HTML page that `view` writes.

Each query is appended to the `WITH` clause from `common_tables`. A symbol is identified by its position in the page,
which is the column `n`.
"""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.store.edge_kinds import INHERITANCE_KINDS, REACH_KINDS, USE_KINDS, counts_as_call_sql, kinds_in_sql

# A signature or a doc comment is cut at this length, which is about as much as the page has room to show.
_MAX_TEXT_CHARS = 200


def common_tables(files: Sequence[int], own_files: set[int], max_symbols: int, *, with_tests: bool) -> str:
    """Returns the `WITH` clause that defines the tables `symbols` and `sources`.

    `own_files` are the files with the product's own code. Any other file contributes only its module, unless
    `with_tests` is set.

    `sources` maps each definition to the symbol from which the page draws its edges. That symbol is the definition
    itself, or its module if the page leaves the definition out.
    """
    # The files are passed as one string, because DuckDB parses that far faster than a long list of literals.
    rows = ",".join(f"{file} {position} {int(file in own_files)}" for position, file in enumerate(files))
    return f"""WITH
    page_files AS (
        SELECT row[1]::BIGINT AS file, row[2]::INT AS place, row[3] = '1' AS own
        FROM (SELECT string_split(unnest(string_split(nullif('{rows}', ''), ',')), ' ') AS row)),
    page_nodes AS (
        FROM graph.raw.nodes JOIN page_files USING (file) WHERE own OR parent = 0 OR {with_tests}
        ORDER BY parent <> 0, NOT own, kind IN ('field', 'variable', 'heading'), -round(rank, 2), place, line, col, id
        LIMIT {max_symbols}),
    symbols AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY place, parent <> 0, line, col, id) - 1 AS n FROM page_nodes),
    sources AS (
        SELECT x.id, coalesce(s.n, m.n) AS n, m.own FROM graph.raw.nodes x
        JOIN symbols m ON m.file = x.file AND m.parent = 0 LEFT JOIN symbols s ON s.id = x.id)"""


def _shorten(text: str) -> str:
    return f"if(length({text}) > {_MAX_TEXT_CHARS}, left({text}, {_MAX_TEXT_CHARS}) || '…', {text})"


_FIRST_PARAGRAPH = "replace(split_part(s.doc, chr(10) || chr(10), 1), chr(10), ' ')"
# This query lists the symbols. A label such as `Cart.total` is left empty if the page can rebuild it from the parent's
# label and the name. `sites` counts all resolved uses of a symbol, including uses in files that the page leaves out.
SYMBOLS = f"""
SELECT s.id, s.place AS file, if(p.parent <> 0, s.n - p.n, 0) AS parent, if(s.parent = 0, '', s.name) AS name,
    if(s.parent = 0 OR s.label = if(p.parent <> 0, p.label || '.', '') || s.name, '', s.label) AS label,
    s.kind, s.line, round(s.rank * 10)::INT AS rank, coalesce(u.sites, 0) AS sites,
    {_shorten("s.signature")} AS signature, {_shorten(_FIRST_PARAGRAPH)} AS doc
FROM symbols s LEFT JOIN symbols p ON p.id = s.parent LEFT JOIN (
    SELECT target, count(*) AS sites FROM graph.raw.edges
    WHERE resolution = 'resolved' AND target <> 0 AND kind IN {kinds_in_sql(USE_KINDS)} GROUP BY ALL
) u ON u.target = s.id
ORDER BY s.n
"""

# Each link gets one of four roles. The page groups links by role, so its script need not know the kinds of edge.
_ROLE = f"""CASE
    WHEN {counts_as_call_sql("e.kind", "t.kind")} THEN 'call'
    WHEN e.kind IN {kinds_in_sql({*INHERITANCE_KINDS, "overrides"})} THEN 'inheritance'
    WHEN e.kind IN {kinds_in_sql(REACH_KINDS)} THEN 'mention'
    ELSE 'import' END"""


def links(limit: int, *, with_tests: bool) -> str:
    """Returns the query for the links. It has one row for each pair of symbols, kind of edge and certainty."""
    return f""",
    links AS (
        SELECT s.n AS source, t.n AS target, e.kind, {_ROLE} AS role, (e.resolution <> 'resolved')::INT AS possible,
            min(e.line) AS line, count(*) AS count, s.own::INT * 2 + t.own::INT AS priority, any_value(t.rank) AS rank
        FROM graph.raw.edges e JOIN sources s ON s.id = e.source JOIN symbols t ON t.id = e.target
        WHERE (t.own OR {with_tests}) AND e.kind IN {kinds_in_sql(USE_KINDS)} GROUP BY ALL)
    SELECT * EXCLUDE (priority, rank) FROM (
        SELECT *, count(*) OVER () AS total FROM links
        ORDER BY -priority, possible, -round(rank, 2), source, target, kind LIMIT {limit}
    ) ORDER BY source, line, target, kind, possible"""


def uncertain_calls(limit: int) -> str:
    """Returns the query for the calls that may reach more than their stored target, such as an override of it.

    The query only drops the calls that cannot reach such a symbol in the page. `navigate/dispatch.py` finds the
    targets.
    """
    return f""",
    -- A call can reach a symbol in the page only if its target is a method that the symbol overrides, or if it has no
    -- target and has the symbol's name. This table lists those targets and names, each with the symbol's kind.
    callable AS (
        SELECT e.target, '' AS name, s.kind FROM graph.raw.edges e JOIN symbols s ON s.id = e.source
        WHERE e.kind = 'overrides'
        UNION
        SELECT 0, name, kind FROM symbols),
    calls AS (
        SELECT s.n AS source, s.own, e.file, e.kind, e.name, e.target, e.resolution, e.receiver, e.guess,
            min(e.line) AS line, count(*) AS count
        FROM graph.raw.edges e JOIN sources s ON s.id = e.source
        SEMI JOIN callable c ON c.target = e.target AND c.name = if(e.target = 0, e.name, '')
            AND {counts_as_call_sql("e.kind", "c.kind")}
        WHERE e.receiver <> 0 OR e.guess <> 0 GROUP BY ALL)
    SELECT source, line, count, file, kind, name, target, resolution, receiver, guess, count(*) OVER () AS total
    FROM calls ORDER BY NOT own, guess <> 0, source, line, name, kind, target, receiver, guess, resolution
    LIMIT {limit}"""
