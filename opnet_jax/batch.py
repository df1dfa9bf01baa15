"""Token lists to padded arrays. A source is stored once, with its references beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flax import struct
from jaxtyping import Array, Bool, Int

from opnet_jax.alignment import Links, operations
from opnet_jax.vocabulary import END, START, Vocabulary, fold

CASES = 4
# Each length compiles once, so lengths are spaced to balance that against padding.
_LENGTHS = (16, 24, 32, 40, 48, 64, 96)


class Sources(NamedTuple):
    pieces: Int[Array, "sources length pieces"]
    words: Int[Array, "sources length"]  # in the extended vocabulary V' of Eq. 13
    cases: Int[Array, "sources length"]
    word_counts: Int[Array, "sources length"]  # 0 for punctuation
    present: Bool[Array, "sources length"]


class Targets(NamedTuple):
    """Step `t` writes `words[t]`; the last step writes END."""

    previous_pieces: Int[Array, "sources rows time pieces"]
    words: Int[Array, "sources rows time"]  # in V', or UNKNOWN
    copied_from: Int[Array, "sources rows time"]  # -1 at a generate step
    word_counts: Int[Array, "sources rows time"]
    present: Bool[Array, "sources rows time"]
    retained: Bool[Array, "sources rows length"]  # d-hat of Eq. 15


@struct.dataclass
class Batch:
    sources: Sources
    targets: Targets
    generate_capacity: int = struct.field(pytree_node=False)  # at least the generate steps


class Group(NamedTuple):
    """One source and some of its targets, as tokens."""

    source: Sequence[str]
    targets: Sequence[tuple[Sequence[str], Links]]

    @property
    def bucket(self) -> int:
        """The padded source length; `_target_length` of it holds the longest target."""
        steps = max(len(target) for target, _ in self.targets) + 1
        length = padded_length(len(self.source))
        while _target_length(length) < steps:
            length = padded_length(length + 1)
        return length


def padded_length(length: int) -> int:
    return next((size for size in _LENGTHS if size >= length), 1 << (length - 1).bit_length())


def _target_length(source_length: int) -> int:
    return source_length * 7 // 8


def count_words(token: str) -> int:
    return 1 if token.isalnum() else sum(any(map(str.isalnum, run)) for run in token.split())


def _case(token: str) -> int:
    if token[:1].isupper():
        return 2 if token.isupper() and len(token) > 1 else 1
    return 3 if any(map(str.isdigit, token)) else 0


def _extended_ids(source: Sequence[str], vocabulary: Vocabulary) -> dict[str, int]:
    """A source word outside the vocabulary is numbered after it, by its first position."""
    ids: dict[str, int] = {}
    for position, word in enumerate(source):
        index = vocabulary.index(word)
        ids.setdefault(fold(word), index if index > END else len(vocabulary) + position)
    return ids


def encode_sources(
    sources: Sequence[Sequence[str]], vocabulary: Vocabulary, count: int, length: int
) -> Sources:
    """Pads to `count` sources of `length` tokens."""
    pieces = np.zeros((count, length, vocabulary.pieces_per_word), np.int32)
    words, cases, word_counts = np.zeros((3, count, length), np.int32)
    for row, source in enumerate(sources):
        ids, span = _extended_ids(source, vocabulary), (row, slice(len(source)))
        pieces[span] = [vocabulary.pieces(word) for word in source]
        words[span] = [ids[fold(word)] for word in source]
        cases[span] = [_case(word) for word in source]
        word_counts[span] = [count_words(word) for word in source]
    return Sources._make((pieces, words, cases, word_counts, words > 0))


def collate(groups: Sequence[Group], vocabulary: Vocabulary, count: int, rows: int) -> Batch:
    """Pads to `count` sources with `rows` targets each."""
    length = max(group.bucket for group in groups)
    shape = (count, rows, _target_length(length))
    previous = np.zeros((*shape, vocabulary.pieces_per_word), np.int32)
    previous[:, :, 0, 0] = START
    words, word_counts = np.zeros((2, *shape), np.int32)
    copied_from = np.full(shape, -1, np.int32)
    retained = np.zeros((count, rows, length), bool)
    for i, (source, targets) in enumerate(groups):
        ids = _extended_ids(source, vocabulary)
        for j, (target, links) in enumerate(targets):
            steps = len(target)
            labels = operations(source, target, links)
            retained[i, j, : len(source)], copied_from[i, j, :steps] = labels
            if target:
                previous[i, j, 1 : steps + 1] = [vocabulary.pieces(word) for word in target]
            words[i, j, :steps] = [ids.get(fold(word)) or vocabulary.index(word) for word in target]
            words[i, j, steps] = END
            word_counts[i, j, :steps] = [count_words(word) for word in target]
    present = words > 0
    capacity = words.size // 4
    if (present & (copied_from < 0)).sum() > capacity:
        capacity = words.size
    return Batch(
        encode_sources([group.source for group in groups], vocabulary, count, length),
        Targets._make((previous, words, copied_from, word_counts, present, retained)),
        capacity,
    )
