"""Length-bucketed batches from Grain. Batch `i` depends only on the seed and on `i`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from jaxtyping import PyTree

Item = TypeVar("Item")


class Batches(Generic[Item]):
    def __init__(
        self,
        items: Sequence[Item],
        bucket: Callable[[Item], int],
        collate: Callable[[Sequence[Item]], PyTree],
        size: int,
    ) -> None:
        self._collate, self._size = collate, size
        by_length = defaultdict(list)
        for item in items:
            by_length[bucket(item)].append(item)
        self._buckets = [by_length[length] for length in sorted(by_length)]

    def once(self) -> Iterator[tuple[PyTree, Sequence[Item]]]:
        """Every item exactly once, with the items of each batch."""
        for bucket in self._buckets:
            for start in range(0, len(bucket), self._size):
                items = bucket[start : start + self._size]
                yield self._collate(items), items

    def shuffled(self, seed: int, start: int) -> Iterator[PyTree]:
        """Endless batches from number `start` on, reshuffled at each pass over a bucket."""
        import grain

        streams = [
            grain.MapDataset.source(bucket)
            .shuffle(seed)
            .repeat()
            .batch(self._size, batch_fn=self._collate)
            for bucket in self._buckets
        ]
        mixed = grain.MapDataset.mix(streams, [len(bucket) for bucket in self._buckets])
        options = grain.ReadOptions(num_threads=1, prefetch_buffer_size=8)
        return iter(mixed[start:].to_iter_dataset(options))
