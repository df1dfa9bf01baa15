"""A neural scorer's probabilities on unlabelled text, for another model to learn."""

import itertools
from collections.abc import Iterator, Sequence

from rcgf.parse import Parse
from rcgf.scorers.expectation import Expectation
from sentcomp.errors import InputError
from sentcomp.methods.scoring import NeuralScoring
from sentcomp.runs.manifest import Manifest, find_model
from sentcomp.training.data import CorpusFile, DataConfig
from sentcomp.training.rcgf_data import parse_texts, read_texts

_AT_ONCE = 8192


class Teacher:
    def __init__(
        self, model: str, unlabelled: Sequence[CorpusFile], data: DataConfig, parser: str
    ) -> None:
        self._folder = find_model(model)
        self._manifest = Manifest.read(self._folder)
        if self._manifest.method != "neural":
            raise InputError(f"the teacher is a model of {self._manifest.method}, not neural")
        self._files, self._parser = unlabelled, parser
        self.texts = [
            list(itertools.islice(filter(str.strip, read_texts(data.find(f.path))), f.limit))
            for f in unlabelled
        ]

    def lessons(self, rates: Sequence[float]) -> Iterator[tuple[Parse, Sequence[Expectation]]]:
        """Streams the files in order: each sentence, with what is expected at each rate."""
        predict = NeuralScoring(self._folder, self._manifest, {}).predict
        for file, texts in zip(self._files, self.texts, strict=True):
            parsed = parse_texts(texts, self._parser, file.pretokenized)
            parses = (sentence.parse for own in parsed for sentence in own)
            while chunk := list(itertools.islice(parses, _AT_ONCE)):
                expected = [predict(chunk, [rate] * len(chunk)) for rate in rates]
                yield from list(zip(chunk, zip(*expected, strict=True), strict=True)) * file.repeat
