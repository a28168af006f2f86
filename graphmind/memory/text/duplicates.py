"""Finds the records that duplicate a text, and sorts records into groups that say the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphmind.memory.records import Anchor, Record
from graphmind.memory.text.wording import Wording, added_words, canonical, only_add_detail, parse_wording, singular

# A text counts as a duplicate of a longer text only if it has at least this share of the longer text's words.
MIN_WORD_SHARE = 0.75
# When duplicates are merged into one text, this separates their different wordings.
VARIANT_SEPARATOR = "\nAlso worded: "

# In a text with fewer words than this, one more word or a plural ending makes a different statement.
_MIN_WORDS = 4
# A text is compared with at most this many longer texts, which keeps grouping from taking quadratic time.
_MAX_COMPARISONS = 20
# Counting trigrams is slow, so the first `_PREFILTER_CHARS` characters of the texts are compared first. Only the
# `_PREFILTER_LIMIT` most similar texts go on to have their trigrams counted.
_PREFILTER_CHARS = 300
_PREFILTER_LIMIT = 200
_INDENTATION = re.compile(r"\n[ \t]+\S+")

_Words = tuple[str, ...]


def comparable_text(text: str, record_type: str) -> str:
    """Return the form in which a text is compared. Code is compared exactly."""
    return text if record_type == "code" else canonical(text)


def anchor_places(anchors: Iterable[Anchor]) -> frozenset[tuple[str, str]]:
    return frozenset((anchor.original.path, anchor.original.label) for anchor in anchors)


def duplicate_key(record: Record) -> tuple[str, frozenset[tuple[str, str]]]:
    """Return a key that is equal for records that say the same thing about the same code."""
    return comparable_text(record.text, record.type), anchor_places(record.anchors)


def _trigrams(text: str) -> set[str]:
    return {text[start : start + 3] for start in range(len(text) - 2)}


def find_duplicates(
    text: str, record_type: str, records: Sequence[Record], threshold: float = 1, *, detail_may_differ: bool = False
) -> list[tuple[Record, float]]:
    """Return the records that duplicate a text, each with its trigram Jaccard similarity, the most similar first.

    With a threshold below 1, the texts may differ slightly, provided that their meaning is the same.
    """
    from rapidfuzz import fuzz, process

    wanted = comparable_text(text, record_type)
    texts = [comparable_text(record.text, record.type) for record in records]
    similarities = {index: 1.0 for index, other in enumerate(texts) if other == wanted}
    if threshold < 1 and record_type != "code":
        trigrams = _trigrams(wanted)
        beginnings = [other[:_PREFILTER_CHARS] for other in texts]
        # The ratio is in percent. The cutoff is 70% of the threshold, because the beginnings of two texts may differ
        # more than the whole texts do.
        shortlist = process.extract(
            wanted[:_PREFILTER_CHARS],
            beginnings,
            scorer=fuzz.ratio,
            score_cutoff=threshold * 70,
            limit=_PREFILTER_LIMIT,
        )
        for _, _, index in shortlist:
            other_trigrams = _trigrams(texts[index])
            similarity = len(trigrams & other_trigrams) / max(len(trigrams | other_trigrams), 1)
            is_similar = similarity >= threshold and records[index].type != "code"
            if is_similar and _say_the_same(text, records[index].text, detail_may_differ):
                similarities.setdefault(index, min(similarity, 0.999))
    best_first = sorted(similarities, key=lambda index: (-similarities[index], index))
    return [(records[index], round(similarities[index], 3)) for index in best_first]


def _say_the_same(first: str, second: str, detail_may_differ: bool) -> bool:
    shorter, longer, longer_text = parse_wording(first), parse_wording(second), second
    if len(shorter.words) > len(longer.words):
        shorter, longer, longer_text = longer, shorter, first
    if shorter.decisive != longer.decisive or _layout(first) != _layout(second):
        return False
    added = added_words(longer.words, shorter.words)
    if added is None:
        return False
    return not added or (detail_may_differ and only_add_detail(added, longer_text))


def _layout(text: str) -> tuple[str, ...]:
    """Return the indentation and first word of each indented line. Indentation has meaning in code, YAML and lists."""
    return tuple(_INDENTATION.findall(text.strip()))


def group_duplicates(records: Iterable[Record], min_share: float = MIN_WORD_SHARE) -> list[list[Record]]:
    """Sort records into groups that say the same thing, with the longest text first. Most groups have one record.

    A text joins a longer text if the longer text has all of its words, in the same order, and only adds detail. Two
    texts therefore stay apart if one word is replaced by another, because a synonym cannot be told from an opposite or
    from a different name.
    """
    # Only texts with the same layout and decisive words (numbers, negations, code) can be duplicates, so those form
    # the key of a bucket.
    buckets: dict[_Words, dict[_Words, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        words, decisive, _ = _first_wording(record)
        if len(words) >= _MIN_WORDS:
            words = tuple(map(singular, words))
        buckets[(*decisive, *_layout(record.text))][words or (record.text,)].append(record)
    groups: list[list[Record]] = []
    for bucket in buckets.values():
        for group in _merge_into_longer(bucket, min_share) if len(bucket) > 1 else bucket.values():
            groups += _split_by_subject(group) if len(group) > 1 else [group]
    return groups


def _first_wording(record: Record) -> Wording:
    """Parse a record's text, without the variants that an earlier merge appended to it."""
    return parse_wording(record.text.partition(VARIANT_SEPARATOR)[0])


def _split_by_subject(group: list[Record]) -> Iterable[list[Record]]:
    """Split a group whose texts are about different names or different code.

    A word that one text capitalises is taken as a name. The other texts must have exactly that word, so its plural does
    not count. Texts that are worded differently and anchored to different code are also kept apart.
    """
    wordings = list(map(_first_wording, group))
    names = frozenset().union(*(wording.names for wording in wordings))
    places_by_words: dict[_Words, set[tuple[str, str]]] = defaultdict(set)
    for record, wording in zip(group, wordings, strict=True):
        places_by_words[wording.words].update(anchor_places(record.anchors))
    code_differs = len({frozenset(places) for places in places_by_words.values() if places}) > 1
    parts = defaultdict(list)
    for record, wording in zip(group, wordings, strict=True):
        parts[names.intersection(wording.words), wording.words if code_differs else ()].append(record)
    return parts.values()


def _merge_into_longer(groups: dict[_Words, list[Record]], min_share: float) -> list[list[Record]]:
    """Merge each group into a group whose text only adds detail to its own. Return the groups that remain."""
    from pyroaring import BitMap

    # Texts are handled longest first, and `remaining` collects the texts that were not merged. For each word, a bitmap
    # holds the positions in `remaining` of the texts that contain the word.
    remaining: list[_Words] = []
    positions_by_word: dict[str, BitMap] = defaultdict(BitMap)
    # The texts in `remaining[first:stop]` are longer than the current text, but not too long to be its duplicates.
    first = stop = 0
    for words in sorted(groups, key=len, reverse=True):
        while stop < len(remaining) and len(remaining[stop]) > len(words):
            stop += 1
        while first < stop and len(remaining[first]) * min_share > len(words):
            first += 1
        bitmaps = [positions_by_word[word] for word in set(words)]
        positions = BitMap(range(first, stop if len(words) >= _MIN_WORDS else 0))
        for bitmap in bitmaps:
            positions &= bitmap
            if not positions:
                break
        candidates = (remaining[position] for position in positions[:_MAX_COMPARISONS])
        if longer := next((other for other in candidates if _elaborates(other, words, groups[other][0].text)), None):
            groups[longer] += groups[words]
        else:
            for bitmap in bitmaps:
                bitmap.add(len(remaining))
            remaining.append(words)
    return [groups[words] for words in remaining]


def _elaborates(longer: _Words, shorter: _Words, text: str) -> bool:
    """Return whether `longer` is `shorter` with some detail added. `text` is the text that `longer` came from."""
    added = added_words(longer, shorter)
    return added is not None and only_add_detail(added, text)
