"""Of texts from another system, which has ids of its own, the ones that the memory does not hold yet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphmind.base.errors import UsageError
from graphmind.memory.records import Record
from graphmind.memory.text.duplicates import comparable_text, find_duplicates

MAX_COMPARISONS = 100_000_000

_SIEVED = 300


def newcomers(incoming: Sequence[Record], known: Iterable[Record], threshold: float | None, now: int) -> list[Record]:
    """Texts repeat only within a project. Of those that repeat each other, one that is current and new is kept."""
    texts: dict[str, dict[str, Record]] = defaultdict(dict)
    for record in known:
        texts[record.project][comparable_text(record.text, record.type)] = record
    starts = {project: [it[:_SIEVED] for it in texts[project]] for project in texts} if threshold else {}
    pools = {project: list(texts[project].values()) for project in starts}
    if threshold and len(incoming) * (sum(map(len, starts.values())) + len(incoming) // 2) > MAX_COMPARISONS:
        raise UsageError(f"fuzzy_threshold allows {MAX_COMPARISONS:,} pairs of texts; import fewer, or leave it out")
    kept = set()
    for record in sorted(incoming, key=lambda it: (not it.is_current(now), -it.updated_ms)):
        text = comparable_text(record.text, record.type)
        if text in texts[record.project]:
            continue
        if threshold:
            sieved, pool = starts.setdefault(record.project, []), pools.setdefault(record.project, [])
            alike = [pool[at] for at in _alike(text, sieved, threshold)]
            if find_duplicates(record.text, record.type, alike, threshold, detail_may_differ=True):
                continue
            sieved.append(text[:_SIEVED])
            pool.append(record)
        texts[record.project][text] = record
        kept.add(record.id)
    return list({it.id: it for it in incoming if it.id in kept}.values())


def _alike(text: str, starts: list[str], threshold: float) -> list[int]:
    from rapidfuzz import fuzz, process

    near = process.extract(text[:_SIEVED], starts, scorer=fuzz.ratio, score_cutoff=threshold * 70, limit=50)
    return [at for _, _, at in near]
