"""What every solver takes, and what it returns."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from rcgf.constraints import Constraints


@dataclass(frozen=True)
class Scores:
    """The objective of Eq. 1 as tables. In `bigram` and `trigram`, position 0 is the start.

    `trigram[j, a, b]` scores position `j` between the positions `j - 1 - a` and `j + 1 + b`. It
    is a band, so memory grows with the square of the length: a wider trigram scores 0.
    """

    word: Float[np.ndarray, " words"]
    bigram: Float[np.ndarray, "words+2 words+2"] | None = None
    trigram: Float[np.ndarray, "words+2 reach reach"] | None = None

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(
            self.word + other.word,
            _add(self.bigram, other.bigram),
            _add(self.trigram, other.trigram),
        )

    def __mul__(self, weight: float) -> "Scores":
        bigram, trigram = (None if t is None else t * weight for t in (self.bigram, self.trigram))
        return Scores(self.word * weight, bigram, trigram)

    def steps(self) -> Float[np.ndarray, "words+2 words+2"]:
        """The score of going from one kept position to the next, that word's own included."""
        size = len(self.word) + 2
        steps = np.zeros((size, size), np.float32)
        if self.bigram is not None:
            steps += self.bigram
        steps[:, 1:-1] += self.word
        return steps

    def total(self, keep: Bool[np.ndarray, " words"]) -> float:
        total = self.word[keep].sum(dtype=float)
        path = np.concatenate(([0], keep.nonzero()[0] + 1, [len(keep) + 1]))
        if self.bigram is not None:
            total += self.bigram[path[:-1], path[1:]].sum(dtype=float)
        if self.trigram is not None:
            gaps = path[1:] - path[:-1] - 1
            near = np.maximum(gaps[:-1], gaps[1:]) < self.trigram.shape[1]
            total += self.trigram[path[1:-1][near], gaps[:-1][near], gaps[1:][near]].sum(
                dtype=float
            )
        return float(total)


def _add(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    if first is None or second is None:
        return second if first is None else first
    if first.shape != second.shape:
        raise ValueError(f"cannot add score tables of shapes {first.shape} and {second.shape}")
    return first + second


@dataclass(frozen=True)
class Limit:
    """The kept words' costs may add up to `budget` at most."""

    costs: Int[np.ndarray, " words"]
    budget: int


@dataclass(frozen=True)
class Problem:
    scores: Scores
    constraints: Constraints
    limit: Limit | None = None

    def __post_init__(self) -> None:
        if len(self.scores.word) != len(self):
            raise ValueError(f"{len(self.scores.word)} word scores for {len(self)} words")

    def __len__(self) -> int:
        return len(self.constraints.parse)


@dataclass(frozen=True)
class Solution:
    keep: Bool[np.ndarray, " words"]
    score: float
    feasible: bool = True  # False if the solver found nothing that meets both clauses and limit
    timed_out: bool = False  # the ILP's time limit was hit, so this may not be the optimum
