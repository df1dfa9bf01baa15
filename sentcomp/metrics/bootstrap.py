"""The paired bootstrap test (Koehn, 2004), centred as in Berg-Kirkpatrick et al. (2012)."""

import numpy as np

from sentcomp.metrics.metric import Metric, Statistics

RESAMPLES = 10_000
_DRAWS_PER_BLOCK = 1_000_000  # bounds memory
_ROUNDING = 1e-9


def p_value(metric: Metric, baseline: Statistics, system: Statistics, seed: int) -> float:
    """Two-sided: how often chance alone moves the difference as far as it is from zero."""
    observed = metric.score(system) - metric.score(baseline)
    rng, count = np.random.default_rng(seed), len(baseline)
    block = max(_DRAWS_PER_BLOCK // count, 1)
    as_extreme = 0
    for start in range(0, RESAMPLES, block):
        draws = rng.integers(count, size=(min(block, RESAMPLES - start), count))
        weights = np.array([np.bincount(draw, minlength=count) for draw in draws], dtype=float)
        differences = metric.aggregate(weights @ system) - metric.aggregate(weights @ baseline)
        as_extreme += int(np.sum(abs(differences - observed) >= abs(observed) - _ROUNDING))
    return (as_extreme + 1) / (RESAMPLES + 1)
