"""What a person is expected to keep of a sentence, and the scores that follow from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from rcgf.problem import Scores


class Expectation(NamedTuple):
    """In `follows`, position 0 is the start and the last is the end."""

    kept: Float[np.ndarray, " words"]  # P(a word is kept)
    follows: Float[np.ndarray, "words+2 words+2"]  # P(the column is kept next | the row is kept)

    @classmethod
    def from_logits(cls, logits: Scores) -> "Expectation":
        assert logits.bigram is not None
        follows = np.triu(np.exp(np.clip(logits.bigram, -30, 30)), 1)
        follows /= np.maximum(follows.sum(1, keepdims=True), 1e-30)
        return cls(0.5 + 0.5 * np.tanh(logits.word / 2), follows)

    @classmethod
    def certain(cls, keep: Bool[np.ndarray, " words"]) -> "Expectation":
        path = np.flatnonzero([True, *keep, True])
        follows = np.zeros((len(keep) + 2,) * 2, np.float32)
        follows[path[:-1], path[1:]] = 1
        return cls(keep.astype(np.float32), follows)

    @classmethod
    def chained(cls, parts: Sequence["Expectation"]) -> "Expectation":
        """Of consecutive stretches of a sentence: to end one is to start the next."""
        whole = parts[0]
        for part in parts[1:]:
            before, size = len(whole.kept) + 1, len(whole.kept) + len(part.kept) + 2
            follows = np.zeros((size, size), np.float32)
            follows[:before, :before] = whole.follows[:-1, :-1]
            follows[:before, before:] = np.outer(whole.follows[:-1, -1], part.follows[0, 1:])
            follows[before:, before:] = part.follows[1:, 1:]
            whole = cls(np.concatenate([whole.kept, part.kept]), follows)
        return whole

    @property
    def visited(self) -> Float[np.ndarray, " words+2"]:
        """`kept`, with the start and the end."""
        return np.concatenate([[1], self.kept, [1]], dtype=self.kept.dtype)

    @property
    def bigrams(self) -> Float[np.ndarray, "words+2 words+2"]:
        """P(the row is kept, and the column next)."""
        return self.follows * self.visited[:, None]

    def overlap(self, bigram_worth: float) -> Scores:
        """Scores a compression by the words and bigrams it is expected to share with a person's."""
        return Scores(self.kept, bigram_worth * self.bigrams)
