"""Trains a trigram model with interpolated modified Kneser-Ney smoothing (Chen and Goodman)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from rcgf.scorers.ngrams import END, START, UNKNOWN, LanguageModel, Level

_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # for a corpus too small to estimate them from
_NEVER = -99 * np.log(10)  # ARPA's log-probability for the start symbol


@dataclass(frozen=True)
class KneserNeyConfig:
    vocabulary: int = 50000
    min_bigram_count: int = 1
    min_trigram_count: int = 1

    def __post_init__(self) -> None:
        if self.vocabulary < 1 or not 1 <= self.min_bigram_count <= self.min_trigram_count:
            raise ValueError(
                "vocabulary and min_bigram_count must be at least 1,"
                " and min_trigram_count at least min_bigram_count"
            )


def train_trigram_model(
    sentences: Sequence[Sequence[str]], config: KneserNeyConfig | None = None
) -> LanguageModel:
    """A pruned n-gram's mass goes to its context's back-off, so distributions still sum to 1."""
    config = config or KneserNeyConfig()
    counts = Counter(word for sentence in sentences for word in sentence)
    if not counts:
        raise ValueError("the language model has no text to learn from")
    specials = [UNKNOWN, START, END]
    words = specials + [w for w, _ in counts.most_common(config.vocabulary) if w not in specials]
    size, ids = len(words), {word: index for index, word in enumerate(words)}
    start, end = ids.pop(START), ids.pop(END)
    text = np.array(
        [i for sentence in sentences for i in (start, *(ids.get(w, 0) for w in sentence), end)]
    )

    within = text[1:] != start  # bigrams that do not cross into the next sentence
    bigram_at = text[:-1] * size + text[1:]
    bigrams, bigram_counts = np.unique(bigram_at[within], return_counts=True)
    trigram_at = bigrams.searchsorted(bigram_at[:-1]) * size + text[2:]
    trigrams, trigram_counts = np.unique(trigram_at[within[:-1] & within[1:]], return_counts=True)
    first, second = np.divmod(bigrams, size)
    context, third = np.divmod(trigrams, size)
    suffix = bigrams.searchsorted(second[context] * size + third)

    # Below the top order, an n-gram counts the different words seen before it.
    continuations = np.where(first == start, bigram_counts, np.bincount(suffix, None, len(bigrams)))
    uniform = np.full(size, 1 / (size - 1))
    everything = np.ones(size, bool)
    p1, _ = _interpolate(
        np.bincount(second, None, size), np.zeros(size, int), 1, uniform, everything
    )
    kept2, kept3 = (
        bigram_counts >= config.min_bigram_count,
        trigram_counts >= config.min_trigram_count,
    )
    p2, backoff1 = _interpolate(continuations, first, size, p1[second], kept2)
    p3, backoff2 = _interpolate(trigram_counts, context, len(bigrams), p2[suffix], kept3)

    def level(keys: np.ndarray, probabilities: np.ndarray, backoffs: np.ndarray) -> Level:
        return Level(keys, *(np.log(x).astype(np.float32) for x in (probabilities, backoffs)))

    renumbered = kept2.cumsum() - 1
    levels = [
        level(np.arange(size), p1, backoff1),
        level(bigrams[kept2], p2[kept2], backoff2[kept2]),
        level((renumbered[context] * size + third)[kept3], p3[kept3], np.ones(kept3.sum())),
    ]
    levels[0].log_probabilities[start] = _NEVER
    return LanguageModel(words, levels)


def _interpolate(
    counts: Int[np.ndarray, " ngrams"],
    contexts: Int[np.ndarray, " ngrams"],
    context_count: int,
    lower_order: Float[np.ndarray, " ngrams"],
    kept: Bool[np.ndarray, " ngrams"],
) -> tuple[Float[np.ndarray, " ngrams"], Float[np.ndarray, " contexts"]]:
    """Each n-gram's probability, and each context's weight on the lower order."""
    totals = np.bincount(contexts, counts, context_count)
    own = kept * (counts - discounts(counts)[np.minimum(counts, 3)]) / totals[contexts]
    leftover = 1 - np.bincount(contexts, own, context_count)
    return own + leftover[contexts] * lower_order, leftover


def discounts(counts: Int[np.ndarray, " ngrams"]) -> Float[np.ndarray, "4"]:
    """For counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    k = np.arange(1, 4)
    if n.all():
        estimates = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if (estimates > 0).all():
            return np.array([0, *estimates])
    return np.array([0, *_FALLBACK_DISCOUNTS])
