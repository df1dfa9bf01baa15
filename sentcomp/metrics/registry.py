"""Metrics by name. A library is imported only for the metric that needs it."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sentcomp.corpora import Example
from sentcomp.errors import InputError
from sentcomp.metrics import overlap
from sentcomp.metrics.metric import Metric, sentence_mean

if TYPE_CHECKING:
    from spacy.language import Language

# Not the pipeline that compresses: a system must not be judged by its own parser's mistakes.
GR_PIPELINE = "en_core_web_md"

_WORD_SCORES: dict[str, Callable[[Example, str], float]] = {
    "rate": overlap.rate,
    "human_rate": overlap.human_rate,
    "word_f1": functools.partial(overlap.ngram_f1, order=1),
    "bigram_f1": functools.partial(overlap.ngram_f1, order=2),
}
WORD_METRICS = tuple(_WORD_SCORES)
METRIC_NAMES = (*WORD_METRICS, "rouge1", "rouge2", "rougeL", "bleu", "sari", "gr_f1")


def build_metrics(names: Sequence[str], parser: "Language | None" = None) -> dict[str, Metric]:
    for name in names:
        if name not in METRIC_NAMES:
            raise InputError(f"unknown metric {name!r}; choose from {', '.join(METRIC_NAMES)}")
    return {name: _build(name, parser) for name in names}


def _build(name: str, parser: "Language | None") -> Metric:
    if name in _WORD_SCORES:
        return sentence_mean(_WORD_SCORES[name], "words:alnum,uncased,mean-ref")
    if name.startswith("rouge"):
        from sentcomp.metrics.rouge import rouge

        return rouge(name)
    if name == "bleu":
        from sentcomp.metrics.bleu import bleu

        return bleu()
    if name == "sari":
        from sentcomp.metrics.sari import sari

        return sari()
    from sentcomp.metrics.relations import gr_f1
    from sentcomp.pipelines import load_pipeline

    return gr_f1(load_pipeline(GR_PIPELINE) if parser is None else parser)
