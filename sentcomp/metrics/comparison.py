"""Several systems side by side, each with truncation at its own length."""

import dataclasses
from collections.abc import Mapping, Sequence

from sentcomp.corpora import Example
from sentcomp.metrics.bootstrap import RESAMPLES, p_value
from sentcomp.metrics.metric import Metric, Statistics
from sentcomp.metrics.scoring import describe, evaluate, scorable
from sentcomp.metrics.truncation import truncate

_LENGTH_METRICS = ("rate", "human_rate")  # these describe; neither direction is better


@dataclasses.dataclass(frozen=True)
class Scores:
    """Percentages, and the p-values of their differences from another system's."""

    scores: dict[str, float]
    p_values: dict[str, float]


@dataclasses.dataclass(frozen=True)
class SystemResult(Scores):
    """A system, tested against the first one, and its truncation, tested against it."""

    name: str
    truncation: Scores | None


@dataclasses.dataclass(frozen=True)
class Comparison:
    signature: str
    systems: list[SystemResult]


def compare(
    examples: Sequence[Example],
    systems: Mapping[str, Sequence[str]],
    metrics: Mapping[str, Metric],
    *,
    with_truncation: bool,
    seed: int,
) -> Comparison:
    examples, all_outputs = scorable(examples, list(systems.values()))

    def measure(outputs: Sequence[str]) -> dict[str, Statistics]:
        return {name: metric.statistics(examples, outputs) for name, metric in metrics.items()}

    def summarise(measured: dict[str, Statistics], baseline: dict[str, Statistics]) -> Scores:
        scores = {name: metrics[name].score(rows) for name, rows in measured.items()}
        p_values = {
            name: p_value(metrics[name], rows, measured[name], seed)
            for name, rows in baseline.items()
            if name not in _LENGTH_METRICS
        }
        return Scores(scores, p_values)

    results = []
    first: dict[str, Statistics] = {}
    for name, outputs in zip(systems, all_outputs, strict=True):
        measured = measure(outputs)
        own, truncation = summarise(measured, first), None
        if with_truncation:
            rate = min(evaluate(examples, outputs, ["rate"])["rate"] / 100, 1.0)
            truncation = summarise(measure(truncate(examples, rate)), measured)
        results.append(SystemResult(own.scores, own.p_values, name, truncation))
        first = first or measured
    settings = f"{describe(examples, metrics.values())}|bootstrap:{RESAMPLES},seed-{seed}"
    return Comparison(settings, results)
