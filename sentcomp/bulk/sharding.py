"""Splits a chunk of input over the hosts that have joined, and gathers their results."""

import dataclasses
import json
from collections.abc import Callable, Sequence

from sentcomp.bulk.streams import Item
from sentcomp.results import Alternative, Compression, Word


class Hosts:
    def __init__(self, joined: bool) -> None:
        self.index, self.count = 0, 1
        if joined:
            import jax

            self.index, self.count = jax.process_index(), jax.process_count()

    @property
    def is_first(self) -> bool:
        return self.index == 0

    def share(
        self, compress: Callable[[Sequence[Item]], list[Compression]], chunk: Sequence[Item]
    ) -> list[Compression]:
        own = compress(chunk[self.index :: self.count])
        if self.count == 1:
            return own
        shares = [json.loads(m) for m in _gather(json.dumps([dataclasses.astuple(r) for r in own]))]
        return [_restore(*shares[i % self.count][i // self.count]) for i in range(len(chunk))]


def _gather(message: str) -> list[bytes]:
    import numpy as np
    from jax.experimental.multihost_utils import process_allgather

    longest = int(process_allgather(np.int32(len(message))).max())
    padded = message.ljust(1 << longest.bit_length())  # few sizes, so few compilations
    return [row.tobytes() for row in process_allgather(np.frombuffer(padded.encode(), np.uint8))]


def _restore(
    text: str, output: str, score: float, warnings: list, relaxed: list, words: list, others: list
) -> Compression:
    restored = tuple(Word(word, done, start, tuple(held)) for word, done, start, held in words)
    alternatives = tuple(Alternative(*other) for other in others)
    return Compression(text, output, score, tuple(warnings), tuple(relaxed), restored, alternatives)
