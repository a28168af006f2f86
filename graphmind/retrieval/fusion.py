"""Combines a text's score for matching a question's words with its score for matching the question's meaning.

Code search and memory search both use these functions, each with its own weights and threshold.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from graphmind.retrieval.bm25 import Floats


def weighted_sum(signals: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    """Return each text's weighted sum of signals. A signal is a named array with one score for each text."""
    return np.asarray(sum(weights[name] * values for name, values in signals.items()))


def is_relevant(word_scores: Floats, similarities: Floats, min_similarity: float) -> NDArray[np.bool_]:
    """Return which texts may be shown. A text that shares no word with the question must be similar enough to it."""
    return (word_scores > 0) | (similarities >= min_similarity)
