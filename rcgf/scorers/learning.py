"""Two ways to learn weights for the hashed features from reference compressions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from rcgf.constraints import Constraints
from rcgf.problem import Problem, Scores
from rcgf.scorers.expectation import Expectation
from rcgf.scorers.features import Features
from rcgf.solvers.flipping import flip


class Instance(NamedTuple):
    features: Features
    constraints: Constraints
    reference: Bool[np.ndarray, " words"]
    weight: float = 1.0


class Lesson(NamedTuple):
    features: Features
    wanted: Expectation  # a reference, or a teacher's probabilities
    weight: float = 1.0


def closest_feasible(instances: Sequence[Instance]) -> list[Bool[np.ndarray, " words"]]:
    """The masks nearest to the references that meet the constraints; on a tie, the longer."""
    problems = [
        Problem(Scores(np.where(i.reference, 1.01, -1).astype(np.float32)), i.constraints)
        for i in instances
    ]
    return [solution.keep for solution in flip(problems)]


def _path(keep: Bool[np.ndarray, " words"]) -> Int[np.ndarray, " kept+2"]:
    return np.concatenate(([0], keep.nonzero()[0] + 1, [len(keep) + 1]))


def _bigram_columns(keep: Bool[np.ndarray, " words"]) -> Int[np.ndarray, " kept+1"]:
    """Where a compression's bigrams are in `Features.bigrams`, which lists pairs row by row."""
    path, size = _path(keep), len(keep) + 2
    i, j = path[:-1], path[1:]
    return i * size - i * (i + 1) // 2 + j - i - 1


def _active(features: Features, keep: Bool[np.ndarray, " words"]) -> Int[np.ndarray, " active"]:
    """f(x, y) of Eq. 14, as a list of indices."""
    bigrams = features.bigrams[:, _bigram_columns(keep)]
    return np.concatenate([features.words[:, keep].ravel(), bigrams.ravel()])


def _predict(scores: Scores, constraints: Constraints) -> Bool[np.ndarray, " words"]:
    """Eq. 14 by Viterbi. Updates come one sentence at a time, where NumPy beats a device call."""
    steps = np.where(constraints.steps, scores.steps(), -np.inf)
    best, previous = np.zeros(len(steps)), np.zeros(len(steps), int)
    for j in range(1, len(steps)):
        arrivals = best[:j] + steps[:j, j]
        previous[j] = arrivals.argmax()
        best[j] = arrivals[previous[j]]
    keep, j = np.zeros(len(steps), bool), len(steps) - 1
    while j := previous[j]:
        keep[j] = True
    return keep[1:-1]


class _AdaGrad:
    """Eq. 15 on sparse gradients, with the average of the weights over all updates."""

    def __init__(
        self, start: Float[np.ndarray, " size"], rate: float, damping: float = 0.0
    ) -> None:
        self.weights = start.astype(np.float32)
        self._squares = np.full(len(start), damping + 1e-12)
        self._lag = np.zeros(len(start))
        self._rate, self._time = rate, 0

    def update(self, indices: Int[np.ndarray, " n"], values: Float[np.ndarray, " n"]) -> None:
        indices, slots = np.unique(indices, return_inverse=True)
        gradient = np.bincount(slots, values)
        self._squares[indices] += gradient**2
        change = -self._rate * gradient / np.sqrt(self._squares[indices])
        self.weights[indices] += change
        self._lag[indices] += self._time * change
        self._time += 1

    def average(self) -> Float[np.ndarray, " size"]:
        return (self.weights - self._lag / max(self._time, 1)).astype(np.float32)


def train_perceptron(
    instances: Sequence[Instance],
    start: Float[np.ndarray, " size"],
    epochs: int,
    rate: float,
    seed: int,
) -> Float[np.ndarray, " size"]:
    """The AdaGrad structured perceptron (Eq. 14, 15), averaged as in Collins (2002)."""
    optimizer, rng = _AdaGrad(start, rate), np.random.default_rng(seed)
    wanted = [
        _active(instance.features, keep)
        for instance, keep in zip(instances, closest_feasible(instances), strict=True)
    ]
    for _ in range(epochs):
        for index in rng.permutation(len(instances)):
            features, constraints, _, weight = instances[index]
            predicted = _active(features, _predict(features.scores(optimizer.weights), constraints))
            signs = np.repeat([weight, -weight], [len(predicted), len(wanted[index])])
            optimizer.update(np.concatenate([predicted, wanted[index]]), signs)
    return optimizer.average()


def train_logistic(
    lessons: Iterable[Lesson], start: Float[np.ndarray, " size"], rate: float
) -> Float[np.ndarray, " size"]:
    """Learns how likely a word is to be kept, and which kept word is likely to follow it."""
    optimizer = _AdaGrad(start, rate, damping=1.0)
    for features, wanted, weight in lessons:
        kept, follows = Expectation.from_logits(features.scores(optimizer.weights))
        errors = (follows - wanted.follows) * wanted.visited[:, None]
        errors = errors[features.sources, features.targets]
        large = np.abs(errors) > 0.005  # most bigrams are all but impossible
        bigrams = features.bigrams[:, large]
        values = [
            np.tile(kept - wanted.kept, len(features.words)),
            np.tile(errors[large], len(bigrams)),
        ]
        indices = np.concatenate([features.words.ravel(), bigrams.ravel()])
        optimizer.update(indices, weight * np.concatenate(values))
    return optimizer.average()
