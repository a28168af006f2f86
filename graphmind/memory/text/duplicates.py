"""Whether texts say the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphmind.memory.records import Anchor, Record
from graphmind.memory.text.wording import Wording, added_words, canonical, only_add_detail, parse_wording, singular

# The share of a text's words that a shorter one must have, to be taken for the same.
MIN_WORD_SHARE = 0.75
# In a merged text, this comes before each wording but the first.
VARIANT_SEPARATOR = "\nAlso worded: "

# In a shorter text, one word or ending more is another statement.
_MIN_WORDS = 4
# How many longer texts with all of its words a text is compared with.
_MAX_TRIES = 20
_INDENTATION = re.compile(r"\n[ \t]+\S+")


def comparable_text(text: str, type_: str) -> str:
    """In code, every character counts."""
    return text if type_ == "code" else canonical(text)


def anchor_places(anchors: Iterable[Anchor]) -> frozenset[tuple[str, str]]:
    return frozenset((anchor.original.path, anchor.original.label) for anchor in anchors)


def duplicate_key(record: Record) -> tuple[str, frozenset[tuple[str, str]]]:
    """Equal for records that say the same about the same code."""
    return comparable_text(record.text, record.type), anchor_places(record.anchors)


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def find_duplicates(
    text: str, type_: str, records: Sequence[Record], threshold: float = 1, *, detail_may_differ: bool = False
) -> list[tuple[Record, float]]:
    """The records that repeat a text, the closest first, each with its likeness by trigram Jaccard.

    Below a threshold of 1 their wordings need not be equal, but likeness alone never makes a repeat.
    """
    from rapidfuzz import fuzz, process

    wanted, texts = comparable_text(text, type_), [comparable_text(record.text, record.type) for record in records]
    found = {at: 1.0 for at, other in enumerate(texts) if other == wanted}
    if threshold < 1 and type_ != "code":
        trigrams = _trigrams(wanted)
        # A cheap sieve first, on the texts' beginnings.
        near = process.extract(
            wanted[:300], [it[:300] for it in texts], scorer=fuzz.ratio, score_cutoff=threshold * 70, limit=200
        )
        for _, _, at in near:
            others = _trigrams(texts[at])
            likeness = len(trigrams & others) / max(len(trigrams | others), 1)
            is_alike = likeness >= threshold and records[at].type != "code"
            if is_alike and _say_the_same(text, records[at].text, detail_may_differ):
                found.setdefault(at, min(likeness, 0.999))
    return [(records[at], round(found[at], 3)) for at in sorted(found, key=lambda at: (-found[at], at))]


def _say_the_same(first: str, second: str, detail_may_differ: bool) -> bool:
    (shorter, _), (longer, text) = sorted(((parse_wording(text), text) for text in (first, second)), key=_word_count)
    if shorter.decisive != longer.decisive or _layout(first) != _layout(second):
        return False
    added = added_words(longer.words, shorter.words)
    return added == [] or (detail_may_differ and added is not None and only_add_detail(added, text))


def _word_count(worded: tuple[Wording, str]) -> int:
    return len(worded[0].words)


def _layout(text: str) -> tuple[str, ...]:
    """The indentation of its lines, which in code, YAML and lists says what belongs to what."""
    return tuple(_INDENTATION.findall(text.strip()))


def group_duplicates(records: Iterable[Record], near: float = MIN_WORD_SHARE) -> list[list[Record]]:
    """The records in groups that say the same, with the fullest text first. Most groups have one record.

    A text joins a longer one that has all its words, in their order, and only adds detail. So one word in place
    of another always keeps two texts apart, since a synonym cannot be told from an opposite or from another name.
    """
    alike: dict[tuple[str, ...], dict[tuple[str, ...], list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        words, decisive, _ = _first_wording(record)
        roots = tuple(map(singular, words)) if len(words) >= _MIN_WORDS else words
        alike[(*decisive, *_layout(record.text))][roots or (record.text,)].append(record)
    groups = (group for same in alike.values() for group in (_absorbed(same, near) if len(same) > 1 else same.values()))
    return [part for group in groups for part in (_told_apart(group) if len(group) > 1 else [group])]


def _first_wording(record: Record) -> Wording:
    return parse_wording(record.text.partition(VARIANT_SEPARATOR)[0])


def _told_apart(group: list[Record]) -> Iterable[list[Record]]:
    """What one text gives a capital, the others must have in the same form, though in any case.

    Texts that are worded differently and tied to different code are about different things.
    """
    wordings, parts = list(map(_first_wording, group)), defaultdict(list)
    code: dict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)
    names = frozenset().union(*(it.names for it in wordings))
    for record, it in zip(group, wordings, strict=True):
        code[it.words].update((anchor.original.path, anchor.original.label) for anchor in record.anchors)
    is_mixed = len({frozenset(places) for places in code.values() if places}) > 1
    for record, it in zip(group, wordings, strict=True):
        parts[names.intersection(it.words), it.words if is_mixed else ()].append(record)
    return parts.values()


def _absorbed(groups: dict[tuple[str, ...], list[Record]], near: float) -> list[list[Record]]:
    """The longest first, so that those which might hold a text are found by intersecting its words' bitmaps."""
    from pyroaring import BitMap

    kept: list[tuple[str, ...]] = []
    holding: dict[str, BitMap] = defaultdict(BitMap)
    too_long = longer = 0  # The texts that are worth trying lie between these places in `kept`.
    for words in sorted(groups, key=len, reverse=True):
        while longer < len(kept) and len(kept[longer]) > len(words):
            longer += 1
        while too_long < longer and len(kept[too_long]) * near > len(words):
            too_long += 1
        bitmaps = [holding[word] for word in set(words)]
        found = BitMap(range(too_long, longer if len(words) >= _MIN_WORDS else 0))
        for bitmap in bitmaps:
            if not (found := found & bitmap):
                break
        fuller = (kept[at] for at in found[:_MAX_TRIES])
        if host := next((other for other in fuller if _holds(other, words, groups[other][0].text)), None):
            groups[host] += groups[words]
        else:
            for bitmap in bitmaps:
                bitmap.add(len(kept))
            kept.append(words)
    return [groups[words] for words in kept]


def _holds(longer: tuple[str, ...], shorter: tuple[str, ...], text: str) -> bool:
    added = added_words(longer, shorter)
    return added is not None and only_add_detail(added, text)
