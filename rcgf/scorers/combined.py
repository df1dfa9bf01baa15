"""A trained flipping model: its scorers, and the weights that combine them (Eq. 16)."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Float

from rcgf.parse import Parse
from rcgf.problem import Scores
from rcgf.scorers import features
from rcgf.scorers.expectation import Expectation
from rcgf.scorers.ngrams import LanguageModel
from rcgf.scorers.significance import Significance

_BIGRAM_WORTH = 0.25  # of a bigram shared with a person's compression, against a word


@dataclass(frozen=True)
class Weights:
    """The paper's LM is `lm` with `significance`, Disc `perceptron` with it, LM+Disc all three."""

    lm: float = 0.0
    significance: float = 0.0  # alpha
    perceptron: float = 0.0
    logistic: float = 0.0
    bonus: float = 0.0  # on every kept word; unlike alpha it can also shorten


SCORERS = tuple(field.name for field in fields(Weights) if field.name != "bonus")


@dataclass(frozen=True)
class Scorers:
    significance: Significance
    language_model: LanguageModel | None = None
    perceptron: Float[np.ndarray, " size"] | None = None
    logistic: Float[np.ndarray, " size"] | None = None
    reach: int = 16  # see `Scores.trigram`

    def parts(
        self, parse: Parse, document: Mapping[str, int], names: tuple[str, ...]
    ) -> dict[str, Scores]:
        """The named scorers' tables. `document` counts the words of the sentence's document."""
        extract = functools.cache(lambda bits: features.extract(parse, self.significance, bits))
        parts = {}
        for name in names:
            trained = self.language_model if name == "lm" else getattr(self, name)
            if trained is None:
                raise ValueError(f"this model has no {name} scorer")
            if isinstance(trained, LanguageModel):
                parts[name] = trained.scores(parse.forms, self.reach)
            elif isinstance(trained, Significance):
                parts[name] = trained.scores(parse, document)
            else:
                linear = extract(len(trained).bit_length() - 1).scores(trained)
                if name == "logistic":
                    linear = Expectation.from_logits(linear).overlap(_BIGRAM_WORTH)
                parts[name] = linear
        return parts

    def scores(self, parse: Parse, document: Mapping[str, int], weights: Weights) -> Scores:
        used = tuple(name for name in SCORERS if getattr(weights, name))
        return combine(self.parts(parse, document, used), weights, len(parse))


def combine(parts: Mapping[str, Scores], weights: Weights, words: int) -> Scores:
    total = Scores(np.full(words, weights.bonus, np.float32))
    for name, scores in parts.items():
        if weight := getattr(weights, name):
            total += scores * weight
    return total
