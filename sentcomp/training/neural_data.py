"""References and a teacher's probabilities to batches for a neural scorer."""

from collections.abc import Sequence

import numpy as np

from rcgf.scorers.expectation import Expectation
from sentcomp.neural.inputs import Reader
from sentcomp.neural.losses import Batch, Item, collate
from sentcomp.training.batches import Batches
from sentcomp.training.data import Corpus
from sentcomp.training.distillation import Teacher
from sentcomp.training.neural_config import SentenceBatchConfig
from sentcomp.training.rcgf_data import label


def labelled_items(corpora: Sequence[Corpus], reader: Reader, parser: str) -> list[Item]:
    """A sentence is told its corpus's rate: its own would give away part of the answer."""
    items = []
    for corpus in corpora:
        labelled = label([corpus], parser)
        rate = sum(float(np.mean(item.references)) for item in labelled) / max(len(labelled), 1)
        items += [
            Item.within(window, list(map(Expectation.certain, item.references)), rate)
            for item in labelled
            for window in reader.windows(item.parse)
        ]
    return items


def taught_items(teacher: Teacher, reader: Reader, rates: Sequence[float]) -> list[Item]:
    return [
        Item.within(window, [wanted], rate)
        for parse, expected in teacher.lessons(rates)
        for window in reader.windows(parse)
        for wanted, rate in zip(expected, rates, strict=True)
    ]


def make_batches(
    items: Sequence[Item], reader: Reader, config: SentenceBatchConfig
) -> Batches[Item]:
    lengths = sorted({min(length, reader.longest) for length in config.lengths} | {reader.longest})

    def bucket(item: Item) -> int:
        return next(length for length in lengths if length >= len(item.window.pieces))

    def pad(own: Sequence[Item]) -> Batch:
        return collate(own, config.sources, bucket(own[0]))

    return Batches(items, bucket, pad, config.sources)
