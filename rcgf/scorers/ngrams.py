"""A back-off n-gram language model in sorted arrays, and its trigram score tables."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from rcgf.problem import Scores

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
NUMBER = "##"  # stands for any word with a digit
MISSING = -1


def word_class(word: str) -> str:
    return NUMBER if not word.isalpha() and any(map(str.isdigit, word)) else word


class Level(NamedTuple):
    """The n-grams of one order. Values are natural logarithms."""

    # A key is the context's index one level down, times the vocabulary size, plus the word.
    keys: Int[np.ndarray, " ngrams"]
    log_probabilities: Float[np.ndarray, " ngrams"]  # NaN if listed only as a context
    backoffs: Float[np.ndarray, " ngrams"]


class LanguageModel:
    def __init__(self, words: Sequence[str], levels: Sequence[Level]) -> None:
        """`levels[0]` has one entry for each of `words`, which include START, END and UNKNOWN."""
        self.words, self.levels = list(words), list(levels)
        self._ids = {word: index for index, word in enumerate(words)}

    def _find(self, order: int, contexts: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The index of each n-gram of this order, or MISSING."""
        keys = self.levels[order - 1].keys
        wanted = contexts.astype(np.int64) * len(self.words) + words
        if not len(keys):
            return np.full(wanted.shape, MISSING)
        found = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, found, MISSING)

    def log_probability(self, sentence: Sequence[str]) -> float:
        """Of a whole sentence with its end, using every order that the model has."""
        ids = np.array([self._ids.get(w, self._ids[UNKNOWN]) for w in (START, *sentence, END)])
        ending_at, total = ids, self.levels[0].log_probabilities[ids[1:]].astype(float)
        for order, level in enumerate(self.levels[1:], 2):
            contexts = ending_at[:-1]
            found = self._find(order, contexts, ids[1:])
            backed_off = total + _take(self.levels[order - 2].backoffs, contexts, 0)
            listed = _take(level.log_probabilities, found, np.nan)
            total = np.where(np.isnan(listed), backed_off, listed)
            ending_at = np.concatenate(([MISSING], found))
        return float(total.sum())

    @functools.cached_property
    def _folded_ids(self) -> dict[str, int]:
        return {word.lower(): index for word, index in self._ids.items()} | self._ids

    def scores(self, forms: Sequence[str], reach: int) -> Scores:
        """Tables that add up to a compression's log-probability under the first three orders.

        Back-off weights go into the bigram table, so the trigram table only corrects listed
        trigrams, and one that skips `reach` words or more simply backs off.
        """
        known, unknown = self._folded_ids, self._ids[UNKNOWN]
        ids = np.array(
            [known.get(w, known.get(word_class(w), unknown)) for w in (START, *forms, END)]
        )
        size, unigrams = len(ids), self.levels[0]
        no_words = np.zeros(size - 2, np.float32)
        if len(self.levels) == 1:
            return Scores(no_words, np.tile(unigrams.log_probabilities[ids], (size, 1)))
        pairs = self._find(2, ids[:, None], ids)
        listed = _take(self.levels[1].log_probabilities, pairs, np.nan)
        backed_off = unigrams.backoffs[ids, None] + unigrams.log_probabilities[ids]
        bigram = np.where(np.isnan(listed), backed_off, listed)
        if len(self.levels) == 2:
            return Scores(no_words, bigram)
        backoffs = _take(self.levels[1].backoffs, pairs, 0)
        backoffs[:, -1] = 0

        positions, gaps = np.arange(size)[:, None], np.arange(reach)
        earlier = positions - 1 - gaps
        j, a = ((earlier >= 0) & (pairs[np.maximum(earlier, 0), positions] != MISSING)).nonzero()
        i, k = j - 1 - a, j[:, None] + 1 + gaps
        inside, k = k < size, np.minimum(k, size - 1)
        found = self._find(3, pairs[i, j, None], ids[k])
        listed = _take(self.levels[2].log_probabilities, found, np.nan)
        correction = listed - backoffs[i, j, None] - bigram[j[:, None], k]
        trigram = np.zeros((size, reach, reach), np.float32)
        trigram[j, a] = np.where(inside & ~np.isnan(listed), correction, 0)
        return Scores(no_words, bigram + backoffs, trigram)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"words": encode_words(self.words)}
        for order, (keys, log_probabilities, backoffs) in enumerate(self.levels, 1):
            steps = np.diff(keys, prepend=0)  # small numbers, which compress well
            arrays[f"key_steps_{order}"] = steps.astype(np.min_scalar_type(steps.max(initial=0)))
            arrays[f"log_probabilities_{order}"] = log_probabilities
            arrays[f"backoffs_{order}"] = backoffs
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "LanguageModel":
        levels = [
            Level(
                arrays[f"key_steps_{order}"].cumsum(dtype=np.int64),
                arrays[f"log_probabilities_{order}"].astype(np.float32),
                arrays[f"backoffs_{order}"].astype(np.float32),
            )
            for order in range(1, 1 + sum(name.startswith("key_steps_") for name in arrays))
        ]
        return cls(decode_words(arrays["words"]), levels)


def encode_words(words: Sequence[str]) -> Int[np.ndarray, " bytes"]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def decode_words(array: Int[np.ndarray, " bytes"]) -> list[str]:
    return array.tobytes().decode().split("\n")


def _take(values: np.ndarray, indices: np.ndarray, otherwise: float) -> np.ndarray:
    if not len(values):
        return np.full(indices.shape, otherwise, np.float32)
    return np.where(indices == MISSING, np.float32(otherwise), values[indices])
