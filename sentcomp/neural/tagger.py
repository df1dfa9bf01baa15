"""Predicts which words a person keeps, and which kept word follows which."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from opnet_jax.layers import LOG_ZERO, Dropout
from opnet_jax.products import product_for
from sentcomp.neural.config import HEADLINE_RATE, TRIMMING_RATE, TaggerConfig
from sentcomp.neural.encoder import Encoder, EncoderSizes
from sentcomp.neural.inputs import FEATURE_SIZES, RELATIONS, Inputs

_PAIR_SIZE = 64
_BIAS_GAIN = 8.0  # attention biases must grow far larger than weights in as many updates


class Prediction(NamedTuple):
    """Both are meaningful only at places: a word's first piece, the start and the end."""

    keep_logits: Float[Array, "rows length"]
    log_follows: Float[Array, "rows length length"]  # log P(column is kept next | row is kept)


class Tagger(nnx.Module):
    """What is added around the encoder. Its inputs start at zero, and so do no harm."""

    def __init__(self, config: TaggerConfig, sizes: EncoderSizes, rngs: nnx.Rngs) -> None:
        self.config, width, size = config, sizes.width, config.head_size
        used = FEATURE_SIZES if config.syntax else FEATURE_SIZES[:1]
        self.features = nnx.List(nnx.Param(jnp.zeros((rows, width))) for rows in used)
        self.styles = nnx.Param(jnp.zeros((2, width)))
        shape = (RELATIONS, sizes.layers, sizes.heads)
        self.relations = nnx.Param(jnp.zeros(shape)) if config.syntax else None
        self.hidden = nnx.Linear(width * (1 + config.syntax), size, rngs=rngs)
        self.keep = nnx.Linear(size, 1, rngs=rngs)
        self.pair = nnx.Linear(size, 2 * _PAIR_SIZE, rngs=rngs)
        self.adjacent = nnx.Linear(size, 2, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, encoder: Encoder, inputs: Inputs, dropout: Dropout) -> Prediction:
        trimming = jnp.interp(
            inputs.rates, jnp.array([HEADLINE_RATE, TRIMMING_RATE]), jnp.array([0.0, 1.0])
        )
        style = jnp.stack([1 - trimming, trimming], axis=-1) @ self.styles[...]
        embedded = encoder.embed(inputs.pieces) + style[:, None]
        for column, table in enumerate(self.features):
            # Unlike a lookup, a product has a gradient that is fast on every device.
            embedded += jax.nn.one_hot(inputs.features[..., column], len(table[...])) @ table[...]
        biases = None
        if self.relations is not None:
            relations = jax.nn.one_hot(inputs.relations, RELATIONS, axis=1)
            biases = jnp.einsum("brij,rlh->lbhij", relations, _BIAS_GAIN * self.relations[...])
        product = product_for(self.config.products)
        states = encoder(embedded, inputs.present, product, dropout, biases)
        if self.config.syntax:
            of_heads = jax.nn.one_hot(inputs.heads, states.shape[1]) @ states
            states = jnp.concatenate([states, of_heads], axis=-1)
        hidden = jax.nn.gelu(self.hidden(dropout(states, time_axis=1)))
        keep_logits = self.keep(hidden)[..., 0]
        return Prediction(keep_logits, self._log_follows(hidden, keep_logits, inputs))

    def _log_follows(
        self,
        hidden: Float[Array, "rows length head"],
        keep_logits: Float[Array, "rows length"],
        inputs: Inputs,
    ) -> Float[Array, "rows length length"]:
        """What independent words would give, and a learned correction for each pair."""
        order = jnp.cumsum(inputs.is_place, axis=1)
        is_word = is_word_place(inputs)
        log_kept, log_dropped = (jax.nn.log_sigmoid(s * keep_logits) * is_word for s in (1, -1))
        independent = log_kept + jnp.cumsum(log_dropped, axis=1) - log_dropped
        before, after = jnp.split(self.pair(hidden), 2, axis=-1)
        steps, joins = order[:, None] - order[:, :, None], self.adjacent(hidden)
        logits = independent[:, None] + before @ after.mT / _PAIR_SIZE**0.5
        logits += (steps == 1) * (joins[:, :, None, 0] + joins[:, None, :, 1])
        return jax.nn.log_softmax(
            jnp.where(inputs.is_place[:, None] & (steps > 0), logits, LOG_ZERO)
        )


def is_word_place(inputs: Inputs) -> Float[Array, "rows length"]:
    order = jnp.cumsum(inputs.is_place, axis=1)
    return (inputs.is_place & (order > 1) & (order < order[:, -1:])).astype(jnp.float32)
