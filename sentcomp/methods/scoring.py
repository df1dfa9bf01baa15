"""The two kinds of model that score sentences for deletion."""

import itertools
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Protocol

from etils import epath

from rcgf.parse import Parse
from rcgf.problem import Scores
from rcgf.scorers.significance import document_counts
from sentcomp import settings
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.rcgf import StoredRcgf

_LEAST_WORTH = 0.02  # of a word that is still used to fill a limit


class Scoring(Protocol):
    rules: dict[str, Any]
    fill_bonus: float  # on each word, enough to keep nearly all, so that a limit gets used

    def __call__(
        self, texts: Sequence[Sequence[Parse]], rates: Sequence[float]
    ) -> list[list[Scores]]:
        """The tables of each text's sentences. `rates` are the shares of words wanted."""


class LinearScoring:
    def __init__(self, folder: epath.Path, manifest: Manifest) -> None:
        self._scorers, self._weights, self.fill_bonus, self.rules = StoredRcgf.load(
            folder, manifest
        )

    def __call__(
        self, texts: Sequence[Sequence[Parse]], rates: Sequence[float]
    ) -> list[list[Scores]]:
        return [
            [self._scorers.scores(parse, counts, self._weights) for parse in parses]
            for parses, counts in zip(texts, map(document_counts, texts), strict=True)
        ]


class NeuralScoring:
    SETTINGS = ("encoder", "products", "bigram_worth", "threshold")

    def __init__(
        self,
        folder: epath.Path,
        manifest: Manifest,
        overrides: settings.Tree,
        checkpoint: str | int | None = None,
    ) -> None:
        from sentcomp.neural.config import ScoringConfig, TaggerConfig
        from sentcomp.neural.predictor import Predictor
        from sentcomp.runs.neural import StoredNeural

        def build(record: Any, section: str) -> Any:
            own = {f.name: overrides[f.name] for f in fields(record) if f.name in overrides}
            return settings.build(record, manifest.config[section] | own)

        self._config = build(ScoringConfig, "search")
        stored = StoredNeural.load(folder, manifest, build(TaggerConfig, "model"), checkpoint)
        self.predict = Predictor(stored.adapted, stored.pretrained, stored.parameters)
        self.rules, self.fill_bonus = stored.fixed.rules, self._config.threshold - _LEAST_WORTH

    def __call__(
        self, texts: Sequence[Sequence[Parse]], rates: Sequence[float]
    ) -> list[list[Scores]]:
        each = [rate for parses, rate in zip(texts, rates, strict=True) for _ in parses]
        expected = self.predict(list(itertools.chain(*texts)), each)
        overlaps = (own.overlap(self._config.bigram_worth) for own in expected)
        scores = (Scores(s.word - self._config.threshold, s.bigram) for s in overlaps)
        return [list(itertools.islice(scores, len(parses))) for parses in texts]
