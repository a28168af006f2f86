"""Whether texts say the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from graphmind.memory.records import Record

# The share of a text's words that a shorter one must have, to be taken for the same.
NEAR = 0.75
# In a merged text, this comes before each wording but the first.
ALSO = "\nAlso worded: "

_TOKEN = re.compile(
    r"`[^`\n]*`|(?:(?<!\w)[-+./~]{1,3})?\w+(?:(?:::|[-./'’])\w+)*(?:\(\))?"  # Code, or a word.
    r"|[!=<>]=|[.!]\s|(?<=\S)[.,;:!](?=[\w%])|[^\w\s.,;:!'\"‘’“”—–-]"  # The end of a sentence, or a sign.
)
_CODE = re.compile(r"[_./:(]|[a-z][A-Z]|\d|^\W")
_FILLERS = "a an the please that is are be just really very"
# However alike the rest is, texts that differ in one of these say different things.
_DECISIVE = """
    no not never none nor neither nobody nothing without avoid except unless only rarely seldom stop stopped wrong false
    untrue obsolete deprecated nicht kein keine nie pas jamais não nunca non не нет
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million once twice half
"""
_SAME = {"each": "every", "cannot": "can not", "can't": "can not", "won't": "will not"}
_FILLER_WORDS, _DECISIVE_WORDS = frozenset(_FILLERS.split()), frozenset(_DECISIVE.split())
# In a shorter text, one word or ending more is another statement.
_MIN_WORDS = 4
# How many longer texts with all of its words a text is compared with.
_MAX_TRIES = 20


class Wording(NamedTuple):
    """A text without what changes nothing: articles, punctuation, spacing, and letter case outside code."""

    words: tuple[str, ...]
    decisive: tuple[str, ...]  # Its numbers, negations, operators and code.
    names: frozenset[str]  # The words that it gives a capital, other than to begin a sentence.


def canonical(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!")


@lru_cache(2**16)
def _read(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A token's words, and those of them that are decisive."""
    if token in "()":
        return (token,), ()
    if token[0] == "`" or _CODE.search(token):
        return (code := token.strip("`"),), (code,)
    word = token.casefold().replace("’", "'")
    words = _SAME.get(word, word).replace("n't", " not").replace("-", " ").split()
    return tuple(it for it in words if it not in _FILLER_WORDS), tuple(it for it in words if it in _DECISIVE_WORDS)


def wording(text: str) -> Wording:
    words: list[str] = []
    decisive: list[str] = []
    names: list[str] = []
    begins = True
    for token in _TOKEN.findall(text):
        if token[-1].isspace():
            begins = True
            continue
        plain, marked = _read(token)
        if token[0].isupper() and not begins:
            # "Plan A" is not "plan".
            plain = plain if plain or token != "A" else ("a",)
            names += plain
        words += plain
        decisive += marked
        begins = False
    return Wording(tuple(words), tuple(decisive), frozenset(names))


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def duplicates_of(text: str, records: Sequence[Record], threshold: float = 1) -> list[tuple[Record, float]]:
    """Equal but for case and spacing or, below a threshold of 1, that alike by trigram Jaccard. The closest first."""
    from rapidfuzz import fuzz, process

    wanted, texts = canonical(text), [canonical(record.text) for record in records]
    found = {at: 1.0 for at, other in enumerate(texts) if other == wanted}
    if threshold < 1:
        trigrams, decisive = _trigrams(wanted), sorted(wording(text).decisive)
        # A cheap sieve first, on the texts' beginnings.
        near = process.extract(
            wanted[:300], [it[:300] for it in texts], scorer=fuzz.ratio, score_cutoff=threshold * 70, limit=200
        )
        for _, _, at in near:
            others = _trigrams(texts[at])
            likeness = len(trigrams & others) / max(len(trigrams | others), 1)
            if likeness >= threshold and sorted(wording(records[at].text).decisive) == decisive:
                found.setdefault(at, min(likeness, 0.999))
    return [(records[at], round(found[at], 3)) for at in sorted(found, key=lambda at: (-found[at], at))]


def groups_of(records: Iterable[Record], near: float = NEAR) -> list[list[Record]]:
    """The records in groups that say the same, with the fullest text first. Most groups have one record.

    A text joins a longer one that has all its words, in their order, and adds nothing decisive. So one word in place
    of another always keeps two texts apart, since a synonym cannot be told from an opposite or from another name.
    """
    from graphmind.search.semantic.words import stem

    root = lru_cache(None)(lambda word: word if _CODE.search(word) else stem(word))
    alike: dict[tuple[str, ...], dict[tuple[str, ...], list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        words, decisive, _ = _first_wording(record)
        roots = tuple(map(root, words)) if len(words) >= _MIN_WORDS else words
        alike[decisive][roots or (record.text,)].append(record)
    groups = (group for same in alike.values() for group in (_absorbed(same, near) if len(same) > 1 else same.values()))
    return [part for group in groups for part in (_told_apart(group) if len(group) > 1 else [group])]


def _first_wording(record: Record) -> Wording:
    return wording(record.text.partition(ALSO)[0])


def _told_apart(group: list[Record]) -> Iterable[list[Record]]:
    """What one text gives a capital, the others must have in the same form, though in any case.

    Texts that are worded differently and tied to different code are about different things.
    """
    wordings, parts = list(map(_first_wording, group)), defaultdict(list)
    code: dict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)
    names = frozenset().union(*(it.names for it in wordings))
    for record, it in zip(group, wordings, strict=True):
        code[it.words].update((anchor.seen.path, anchor.seen.label) for anchor in record.anchors)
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
        if host := next((it for it in fuller if _holds(it, words)), None):
            groups[host] += groups[words]
        else:
            for bitmap in bitmaps:
                bitmap.add(len(kept))
            kept.append(words)
    return [groups[words] for words in kept]


def _holds(longer: tuple[str, ...], shorter: tuple[str, ...]) -> bool:
    remaining = iter(longer)
    return all(word in remaining for word in shorter)
