"""Orders files by what they have to do with a question, and then the chunks within each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphmind.search.semantic.bm25 import Floats, Places
from graphmind.search.semantic.evidence import Evidence

WEIGHTS = {"chunk": 1.0, "file": 1.0, "names": 0.5, "defines": 2.0, "path": 1.0, "meaning": 3.0, "role": -1.0}


class Ranked(NamedTuple):
    file: int
    line: int  # 0 if no definition stands for the chunk.
    start: int
    stop: int
    score: float
    parts: dict[str, float]


def scaled(values: Floats) -> Floats:
    return values / max(float(values.max(initial=0)), 1e-9)


def rank(evidence: Evidence, likeness: Floats | None) -> list[Ranked]:
    corpus = evidence.corpus
    count = len(corpus.chunks)
    near = np.zeros(count) if likeness is None else np.nan_to_num(likeness[:count])
    signals = {
        "chunk": scaled(corpus.text.best(evidence.chunks)),
        "file": scaled(evidence.files),
        "names": scaled(evidence.vocabulary),
        "defines": corpus.spelling.best(evidence.named),
        "meaning": corpus.text.best(near),
        "role": np.array([row.role != "source" for row in corpus.rows], float),
    }
    total = sum(WEIGHTS[name] * values for name, values in signals.items())
    own = scaled(evidence.chunks) + 2 * near
    ranked = []
    for file in np.lexsort((corpus.path_order, -total))[:40].tolist():
        if not signals["chunk"][file] and signals["meaning"][file] < 0.35:
            continue
        span = corpus.text.span(file)
        place = span.start + int(own[span].argmax())
        stop = int(corpus.chunks["start"][place + 1]) if place + 1 < span.stop else 2**31
        parts = {name: WEIGHTS[name] * float(values[file]) for name, values in signals.items()}
        ranked.append(
            Ranked(
                file,
                int(corpus.chunks["line"][place]),
                int(corpus.chunks["start"][place]),
                stop,
                float(total[file]),
                parts,
            )
        )
    return ranked


def shortlist(evidence: Evidence, size: int) -> Places:
    return np.argsort(-evidence.chunks, kind="stable")[:size]
