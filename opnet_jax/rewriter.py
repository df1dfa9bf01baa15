"""Tokens in, operations out: batches requests by length and spreads them over the devices."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from opnet_jax.batch import Sources, count_words, encode_sources, padded_length
from opnet_jax.config import SearchConfig
from opnet_jax.model import Model
from opnet_jax.search import Bonuses, Controls, Lexicon, search
from opnet_jax.vocabulary import END, PAD, Vocabulary, fold

_NO_LIMIT = 1 << 30
_CERTAIN = 200.0  # a logit whose sigmoid rounds to exactly 1, and its negative to 0


@dataclass(frozen=True)
class Request:
    """One source. A token costs its characters and a space, unless `characters` says otherwise."""

    tokens: Sequence[str]
    max_words: int | None = None
    max_characters: int | None = None
    aim: int | None = None  # words, for a model with a length signal
    bonus: float = 0.0  # above 0 for longer output, below for shorter
    required: Collection[int] = ()  # positions, copied even if that breaks a limit
    forbidden: Collection[int] = ()
    banned_words: Collection[str] = ()
    characters: Sequence[int] | None = None
    mask: Sequence[bool] | None = None  # the tokens to keep, in place of the delete decoder's `d`

    def __post_init__(self) -> None:
        if not self.tokens:
            raise ValueError("a request needs at least one token")
        if not all(0 <= i < len(self.tokens) for i in (*self.required, *self.forbidden)):
            raise ValueError("a required or forbidden position lies outside the tokens")
        for name in ("characters", "mask"):
            if (values := getattr(self, name)) is not None and len(values) != len(self.tokens):
                raise ValueError(f"{name} needs one value for each token")


class Rewrite(NamedTuple):
    tokens: list[str]
    copied_from: list[int]  # each token's source position, or -1 if it was generated
    score: float  # mean log-probability per step, with any bonuses


class Rewriter:
    def __init__(self, model: Model, vocabulary: Vocabulary, config: SearchConfig) -> None:
        self.vocabulary, self.config = vocabulary, config
        mesh = Mesh(jax.local_devices(), ("data",))
        self._by_source = NamedSharding(mesh, PartitionSpec("data"))
        sizes = np.array([(count_words(word), len(word) + 1) for word in vocabulary.words])
        self._model, self._lexicon = jax.device_put(
            (model, Lexicon._make((vocabulary.word_pieces, sizes))),
            NamedSharding(mesh, PartitionSpec()),
        )
        # One batch shape for any number of requests keeps a result independent of its batch.
        self._batch_size = mesh.size * (32 if jax.default_backend() == "cpu" else 128)

    def __call__(self, requests: Sequence[Request]) -> list[list[Rewrite]]:
        """Each request's rewrites, best first."""
        buckets = defaultdict(list)
        for index, request in enumerate(requests):
            buckets[padded_length(len(request.tokens))].append(index)
        bonuses = Bonuses(self.config.generate_bonus, self.config.keep_weight)
        beam_size, running = self.config.beam_size, []
        for length, indices in buckets.items():
            indices.sort(key=lambda index: len(requests[index].tokens))  # a batch ends together
            for start in range(0, len(indices), self._batch_size):
                chunk = indices[start : start + self._batch_size]
                arrays = self._arrays([requests[index] for index in chunk], length)
                sources, controls = jax.device_put(arrays, self._by_source)
                found = search(self._model, sources, controls, self._lexicon, bonuses, beam_size)
                running.append((chunk, found))
        results: list[list[Rewrite]] = [[] for _ in requests]
        for chunk, (scores, written) in jax.device_get(running):
            for row, index in enumerate(chunk):
                results[index] = [
                    self._read(requests[index], words, positions, score)
                    for score, words, positions in zip(
                        scores[row], written.words[row], written.copied_from[row], strict=True
                    )
                    if np.isfinite(score)
                ]
        return results

    def _arrays(self, requests: Sequence[Request], length: int) -> tuple[Sources, Controls]:
        count, vocabulary = self._batch_size, self.vocabulary
        sources = encode_sources([r.tokens for r in requests], vocabulary, count, length)
        limits, aim = np.zeros((count, 2), np.int32), np.zeros(count, np.int32)
        sizes = np.stack([np.asarray(sources.word_counts)] * 2, axis=-1)
        bonus = np.zeros(count, np.float32)
        required, forbidden = np.zeros((2, count, length), bool)
        banned = np.zeros((count, len(vocabulary)), bool)
        banned[:, : END + 1] = True
        keep_logits = np.full((count, length), np.nan, np.float32)
        for row, request in enumerate(requests):
            tokens = request.tokens
            words = int(sizes[row, :, 0].sum())
            limits[row] = (
                words if request.max_words is None else min(words, request.max_words),
                _NO_LIMIT if request.max_characters is None else request.max_characters,
            )
            sizes[row, : len(tokens), 1] = request.characters or [len(t) + 1 for t in tokens]
            aim[row], bonus[row] = request.aim or 0, request.bonus
            if request.mask is not None:
                keep_logits[row, : len(tokens)] = np.where(request.mask, _CERTAIN, -_CERTAIN)
            required[row, list(request.required)] = True
            forbidden[row, list(request.forbidden)] = True
            unwanted = [*request.banned_words, *(tokens[i] for i in request.forbidden)]
            banned[row, [vocabulary.index(word) for word in unwanted]] = True
        banned = banned[:, : self.config.shortlist or None]
        fields = (limits, sizes, aim, bonus, required, forbidden & ~required, banned, keep_logits)
        return sources, Controls._make(fields)

    def _read(
        self, request: Request, words: np.ndarray, positions: np.ndarray, score: float
    ) -> Rewrite:
        copied_from = positions[words != PAD].tolist()
        # A generated word that the source also has takes the source's spelling.
        spelling = {fold(token): token for token in request.tokens[1:]}
        tokens = []
        for word, position in zip(words.tolist(), copied_from, strict=False):
            if position >= 0:
                tokens.append(request.tokens[position])
            else:
                generated = self.vocabulary.words[word]
                same = spelling.get(fold(generated), generated)
                tokens.append(generated if generated.islower() else same)
        return Rewrite(tokens, copied_from, float(score))
