"""Scoring compressions against references."""

from sentcomp.metrics.registry import METRIC_NAMES
from sentcomp.metrics.scoring import evaluate, paired_bootstrap, signature
from sentcomp.metrics.truncation import truncate

__all__ = ["METRIC_NAMES", "evaluate", "paired_bootstrap", "signature", "truncate"]
