"""Corpus BLEU (Papineni et al., 2002) with the settings of Moses' `multi-bleu.perl`."""

import logging
from collections.abc import Sequence

import numpy as np
import sacrebleu

from sentcomp.corpora import Example
from sentcomp.metrics.metric import Metric, Percentages, Statistics, Totals

logger = logging.getLogger(__name__)

_ORDER = 4


def bleu() -> Metric:
    settings = f"bleu:cased,tok-none,smooth-none,sacrebleu-{sacrebleu.__version__}"
    return Metric(_statistics, _aggregate, settings)


def _statistics(examples: Sequence[Example], outputs: Sequence[str]) -> Statistics:
    scorer = sacrebleu.BLEU(tokenize="none", smooth_method="none", force=True)
    rows = []
    # One sentence at a time: padding a short list of references with empty strings
    # would make the closest reference length 0, and remove the brevity penalty.
    for example, output in zip(examples, outputs, strict=True):
        result = scorer.corpus_score([output], [[text] for text in example.references])
        rows.append([result.sys_len, result.ref_len, *result.counts, *result.totals])
    if 0 < max(row[0] for row in rows) < _ORDER:
        logger.warning("no output has four space-separated tokens, so BLEU uses shorter n-grams")
    return np.array(rows, dtype=float)


def _aggregate(totals: Totals) -> Percentages:
    scores = [
        # `effective_order` matters only when the whole corpus has no 4-gram.
        sacrebleu.BLEU.compute_bleu(
            counts[:_ORDER], counts[_ORDER:], length, reference_length, effective_order=True
        ).score
        for length, reference_length, *counts in totals.round().astype(int).tolist()
    ]
    return np.minimum(scores, 100.0)  # exp(log(100)) is a little over
