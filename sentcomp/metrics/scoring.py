"""Corpus scores, paired tests and the signature of their settings."""

import dataclasses
import hashlib
import json
import logging
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

from sentcomp.corpora import Example
from sentcomp.errors import InputError
from sentcomp.metrics.bootstrap import p_value
from sentcomp.metrics.metric import Metric
from sentcomp.metrics.registry import WORD_METRICS, build_metrics

if TYPE_CHECKING:
    from spacy.language import Language

logger = logging.getLogger(__name__)


def evaluate(
    examples: Sequence[Example],
    outputs: Sequence[str],
    metrics: Sequence[str] = WORD_METRICS,
    *,
    parser: "Language | None" = None,
) -> dict[str, float]:
    """Scores one output for each example, and returns a percentage for each metric.

    Args:
        examples: Sources and references. One without a reference is left out, with a notice.
        outputs: A system's compressions, in the same order.
        metrics: Names from `METRIC_NAMES`.
        parser: The spaCy pipeline for "gr_f1"; `en_core_web_md` by default.
    """
    examples, (outputs,) = scorable(examples, [outputs])
    return {
        name: metric.score(metric.statistics(examples, outputs))
        for name, metric in build_metrics(metrics, parser).items()
    }


def paired_bootstrap(
    examples: Sequence[Example],
    baseline_outputs: Sequence[str],
    outputs: Sequence[str],
    metric: str,
    seed: int = 0,
    *,
    parser: "Language | None" = None,
) -> float:
    """The two-sided p-value of two systems' difference in `metric`, from 10,000 resamples."""
    examples, systems = scorable(examples, [baseline_outputs, outputs])
    scorer = build_metrics([metric], parser)[metric]
    baseline, system = (scorer.statistics(examples, texts) for texts in systems)
    return p_value(scorer, baseline, system, seed)


def signature(
    examples: Sequence[Example],
    metrics: Sequence[str] = WORD_METRICS,
    *,
    parser: "Language | None" = None,
) -> str:
    """The data and settings behind `evaluate`'s scores. Only equal signatures compare."""
    return describe(scorable(examples, [])[0], build_metrics(metrics, parser).values())


def describe(examples: Sequence[Example], metrics: Iterable[Metric]) -> str:
    content = json.dumps([(example.text, example.references) for example in examples])
    counts = sorted({len(example.references) for example in examples})
    parts = [
        f"sentcomp:{version('sentcomp')}",
        f"data:{hashlib.sha256(content.encode()).hexdigest()[:8]}",
        f"n:{len(examples)}",
        f"refs:{counts[0]}" + (f"-{counts[-1]}" if len(counts) > 1 else ""),
        *dict.fromkeys(metric.settings for metric in metrics),
    ]
    return "|".join(parts)


def scorable(
    examples: Sequence[Example], systems: Sequence[Sequence[str]]
) -> tuple[list[Example], list[list[str]]]:
    """The examples that have a reference, and each system's outputs for those, all in NFC."""
    for outputs in systems:
        if len(outputs) != len(examples):
            raise InputError(f"{len(examples):,} sentences but {len(outputs):,} outputs")
    rows = [row for row, example in enumerate(examples) if example.references]
    if not rows:
        raise InputError("nothing to score: no sentence has a reference")
    if len(rows) < len(examples):
        logger.warning("left out %d sentence(s) with no reference", len(examples) - len(rows))
    composed = [
        dataclasses.replace(
            example,
            text=_compose(example.text),
            references=tuple(map(_compose, example.references)),
        )
        for example in (examples[row] for row in rows)
    ]
    return composed, [[_compose(texts[row]) for row in rows] for texts in systems]


def _compose(text: str) -> str:
    """An accent stored apart from its letter would split the word."""
    return unicodedata.normalize("NFC", text)
