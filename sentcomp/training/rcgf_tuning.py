"""Tunes the scorers' weights on dev, always comparing at the references' length."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Bool

from rcgf.problem import Problem, Scores
from rcgf.rules import RuleSet
from rcgf.scorers.combined import Scorers, Weights, combine
from rcgf.solvers.flipping import FlipConfig, flip
from sentcomp.methods.calibration import find_bonus
from sentcomp.training.rcgf_data import Labelled

_SHARES = (0.03, 0.1, 0.3, 1.0, 3.0)  # of a scorer against the leading one, at equal spread
_FULL = 0.99  # the share of what may be kept at which a limit counts as used
_QUICK = FlipConfig(restarts=1)

Masks = list[Bool[np.ndarray, " words"]]


class Tuner:
    def __init__(
        self, dev: Sequence[Labelled], scorers: Scorers, names: tuple[str, ...], rules: RuleSet
    ) -> None:
        self.dev, self._names = dev, names
        self._parts = [scorers.parts(item.parse, item.document, names) for item in dev]
        self._constraints = [rules.constrain(item.parse) for item in dev]
        self.human_rate = float(np.mean([np.mean(item.references) for item in dev]))

    def problems(self, weights: Weights) -> list[Problem]:
        return [
            Problem(combine(parts, weights, len(constraints.parse)), constraints)
            for parts, constraints in zip(self._parts, self._constraints, strict=True)
        ]

    def at_rate(self, weights: Weights, rate: float) -> tuple[Weights, Masks]:
        """The weights with the bonus that keeps this share of words, and what they keep."""
        problems, found = self.problems(replace(weights, bonus=0)), {}

        def rate_at(bonus: float) -> float:
            shifted = [
                replace(p, scores=p.scores + Scores(np.full(len(p), bonus, np.float32)))
                for p in problems
            ]
            found[bonus] = [solution.keep for solution in flip(shifted, _QUICK)]
            return float(np.mean([keep.mean() for keep in found[bonus]]))

        bonus = find_bonus(rate_at, rate, weights.bonus, step=0.5)
        return replace(weights, bonus=bonus), found[bonus]

    def quality(self, masks: Masks) -> float:
        """The mean of word and bigram F1."""
        return float(np.mean([_f1(keep, item) for keep, item in zip(masks, self.dev, strict=True)]))

    def tune(self) -> tuple[Weights, float]:
        """Starts from the best single scorer, and adds each other one at its best share."""
        units = {name: 1 / self._spread(name) for name in self._names}

        def trial(weights: Weights) -> tuple[Weights, float]:
            weights, masks = self.at_rate(weights, self.human_rate)
            return weights, self.quality(masks)

        alone = {name: trial(Weights(**{name: unit})) for name, unit in units.items()}
        leader, *others = sorted(alone, key=lambda name: -alone[name][1])
        best = alone[leader]
        for name in others:
            trials = [trial(replace(best[0], **{name: share * units[name]})) for share in _SHARES]
            best = max(trials, key=lambda result: result[1])
        return best

    def fill_bonus(self, weights: Weights) -> float:
        most = np.mean([c.witness.bit_count() / len(c.parse) for c in self._constraints])
        return self.at_rate(weights, _FULL * float(most))[0].bonus - weights.bonus

    def _spread(self, name: str) -> float:
        """The standard deviation of a scorer's values for keeping the next word."""
        values = np.concatenate([parts[name].steps().diagonal(1) for parts in self._parts])
        return max(float(values.std()), 1e-6)


def _f1(keep: Bool[np.ndarray, " words"], item: Labelled) -> float:
    def units(mask: Bool[np.ndarray, " words"]) -> tuple[set, set]:
        kept = mask.nonzero()[0].tolist()
        return set(kept), set(itertools.pairwise(kept))

    scores = [
        2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
        for reference in item.references
        for ours, theirs in zip(units(keep), units(reference), strict=True)
    ]
    return sum(scores) / len(scores)
