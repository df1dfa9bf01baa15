"""What a metric is: statistics for each sentence, and a score from their sums."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from sentcomp.corpora import Example

Statistics = Float[np.ndarray, "sentence statistic"]
Totals = Float[np.ndarray, "sample statistic"]
Percentages = Float[np.ndarray, " sample"]


@dataclasses.dataclass(frozen=True)
class Metric:
    """Because statistics add up, a resampled corpus is scored without reading it again."""

    statistics: Callable[[Sequence[Example], Sequence[str]], Statistics]
    aggregate: Callable[[Totals], Percentages]
    settings: str

    def score(self, statistics: Statistics) -> float:
        return float(self.aggregate(statistics.sum(axis=0, keepdims=True))[0])


def mean_percentage(totals: Totals) -> Percentages:
    """Aggregates statistics of the form (score, 1)."""
    return 100 * totals[:, 0] / totals[:, 1]


def sentence_mean(score: Callable[[Example, str], float], settings: str) -> Metric:
    """The metric that averages a score between 0 and 1 over sentences."""

    def statistics(examples: Sequence[Example], outputs: Sequence[str]) -> Statistics:
        pairs = zip(examples, outputs, strict=True)
        return np.array([(score(example, output), 1.0) for example, output in pairs])

    return Metric(statistics, mean_percentage, settings)
