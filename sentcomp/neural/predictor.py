"""Parses in, probabilities out: batches windows by length and spreads them over the devices."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float

from opnet_jax.layers import Dropout
from opnet_jax.products import operand_type
from opnet_jax.weights import Parameters
from rcgf.parse import Parse
from rcgf.scorers.expectation import Expectation
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.encoder import Encoder
from sentcomp.neural.inputs import Inputs, Reader, Window, collate
from sentcomp.neural.pretrained import Pretrained
from sentcomp.neural.tagger import Tagger

_PIECES_AT_ONCE = {"cpu": 320, "gpu": 8192, "tpu": 8192}  # on each device


@jax.jit
def _probabilities(
    encoder: Encoder, tagger: Tagger, inputs: Inputs
) -> tuple[Float[Array, "rows length"], Float[Array, "rows length length"]]:
    keep_logits, log_follows = tagger(encoder, inputs, Dropout())
    return jax.nn.sigmoid(keep_logits), jnp.exp(log_follows)


class Predictor:
    def __init__(self, adapted: Adapted, pretrained: Pretrained, trained: Parameters) -> None:
        self._reader = Reader(pretrained.tokenizer, pretrained.sizes.positions)
        # In NumPy, since each new shape of an eager JAX operation compiles.
        encoder, tagger = adapted.build(pretrained.weights, jax.device_get(trained))  # type: ignore[arg-type]
        encoder.layers = jax.tree.map(
            lambda x: (
                x.astype(jnp.dtype(operand_type(adapted.config.products))) if x.ndim == 2 else x
            ),
            encoder.layers,
        )
        self._mesh = Mesh(jax.local_devices(), ("data",))
        self._modules = jax.device_put(
            (encoder, tagger), NamedSharding(self._mesh, PartitionSpec())
        )

    def __call__(self, parses: Sequence[Parse], rates: Sequence[float]) -> list[Expectation]:
        """`rates` say what share of its words each sentence should keep, roughly."""
        cut_up = [self._reader.windows(parse) for parse in parses]
        windows = list(itertools.chain(*cut_up))
        found = iter(self._predict(windows, np.repeat(rates, list(map(len, cut_up))).tolist()))
        return [Expectation.chained(list(itertools.islice(found, len(own)))) for own in cut_up]

    def _predict(self, windows: Sequence[Window], rates: Sequence[float]) -> list[Expectation]:
        buckets = defaultdict(list)
        for index, window in enumerate(windows):
            buckets[window.bucket].append(index)
        by_row, running = NamedSharding(self._mesh, PartitionSpec("data")), []
        for length, indices in buckets.items():
            # One batch shape for each length keeps a result independent of its batch.
            rows = self._mesh.size * (_PIECES_AT_ONCE.get(jax.default_backend(), 320) // length)
            for start in range(0, len(indices), rows):
                chunk = indices[start : start + rows]
                inputs = collate(
                    [windows[i] for i in chunk], [rates[i] for i in chunk], rows, length
                )
                running.append(
                    (chunk, _probabilities(*self._modules, jax.device_put(inputs, by_row)))
                )
        results = {}
        for chunk, (kept, follows) in jax.device_get(running):
            for row, index in enumerate(chunk):
                places = windows[index].places
                steps = np.triu(follows[row][places][:, places], 1)
                results[index] = Expectation(kept[row, places[1:-1]], steps)
        return [results[index] for index in range(len(windows))]
