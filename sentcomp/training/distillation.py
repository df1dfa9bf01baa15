"""A neural scorer's probabilities on unlabelled text, for a flipping model to learn."""

import itertools
from collections.abc import Iterator

from rcgf.parse import Parse
from rcgf.scorers.expectation import Expectation
from sentcomp.errors import InputError
from sentcomp.methods.scoring import NeuralScoring
from sentcomp.runs.manifest import Manifest, find_model
from sentcomp.training.rcgf_config import RcgfConfig
from sentcomp.training.rcgf_data import parse_texts, read_texts

_AT_ONCE = 2048


def teach(config: RcgfConfig) -> Iterator[tuple[Parse, Expectation]]:
    """Streams the files in order. The teacher is asked for the student's default ratio."""
    if config.logistic.teacher is None:
        return
    folder = find_model(config.logistic.teacher)
    manifest = Manifest.read(folder)
    if manifest.method != "neural":
        raise InputError(f"logistic.teacher names a model of {manifest.method}, not neural")
    predict = NeuralScoring(folder, manifest, {}).predict
    for file in config.logistic.unlabelled:
        lines = filter(str.strip, read_texts(config.data.find(file.path)))
        texts = list(itertools.islice(lines, file.limit))
        parses = (
            s.parse for own in parse_texts(texts, config.parser, file.pretokenized) for s in own
        )
        while chunk := list(itertools.islice(parses, _AT_ONCE)):
            yield from zip(chunk, predict(chunk, [config.default_ratio] * len(chunk)), strict=True)
