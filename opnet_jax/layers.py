"""The parts that all three models share: dropout, the GRU, the encoder and attention."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from opnet_jax import recurrence

# Stands for log(0). Being finite, it keeps NaN out of sums and gradients.
LOG_ZERO = -1e9


def look_up(
    table: Float[Array, "rows ..."], *index: Int[Array, "..."] | int
) -> Float[Array, "..."]:
    """`table[index]`, whose gradient is summed in float32: bfloat16 stops counting at 256."""
    return table.astype(jnp.float32)[index].astype(table.dtype)


class Dropout:
    """Draws one mask per sequence (Gal and Ghahramani, 2016); without a key it does nothing.

    A mask that is constant in time lets a GRU's inputs be projected before the scan.
    """

    def __init__(self, rate: float = 0.0, key: PRNGKeyArray | None = None) -> None:
        self._rate = rate
        self._key = key if rate else None

    def mask(self, like: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
        if self._key is None:
            return jnp.ones_like(like)
        self._key, key = jax.random.split(self._key)
        kept = jax.random.bernoulli(key, 1 - self._rate, like.shape)
        return kept.astype(like.dtype) / (1 - self._rate)

    def __call__(self, x: Float[Array, "*shape"], time_axis: int = 0) -> Float[Array, "*shape"]:
        if self._key is None:
            return x
        return x * self.mask(jax.lax.slice_in_dim(x, 0, 1, axis=time_axis))


def gru_update(
    hidden: Float[Array, "*rows hidden"],
    from_input: Float[Array, "*rows 3*hidden"],
    from_hidden: Float[Array, "*rows 3*hidden"],
) -> Float[Array, "*rows hidden"]:
    """A GRU step, given the input's and the state's products with their matrices."""
    reset_x, update_x, candidate_x = jnp.split(from_input, 3, axis=-1)
    reset_h, update_h, candidate_h = jnp.split(from_hidden, 3, axis=-1)
    candidate = jnp.tanh(candidate_x + jax.nn.sigmoid(reset_x + reset_h) * candidate_h)
    return candidate + jax.nn.sigmoid(update_x + update_h) * (hidden - candidate)


class GRU(nnx.Module):
    def __init__(self, input_size: int, hidden_size: int, rngs: nnx.Rngs) -> None:
        self.input = nnx.Linear(input_size, 3 * hidden_size, rngs=rngs)
        self.recurrent = nnx.Linear(hidden_size, 3 * hidden_size, use_bias=False, rngs=rngs)

    def __call__(
        self,
        inputs: Float[Array, "length sources input"],
        present: Bool[Array, "length sources"],
        dropout: Dropout,
    ) -> Float[Array, "length sources hidden"]:
        """The state passes unchanged through padding."""
        gates = self.input(dropout(inputs))
        start = jnp.zeros((inputs.shape[1], self.recurrent.in_features), gates.dtype)
        matrices = {"recurrent": self.recurrent.kernel[...]}
        return recurrence.scan(self._step, matrices, dropout.mask(start), start, (gates, present))

    @staticmethod
    def _step(
        state_mask: Float[Array, "sources hidden"],
        hidden: Float[Array, "sources hidden"],
        now: tuple[Float[Array, "sources 3*hidden"], Bool[Array, " sources"]],
        multiply: recurrence.Multiply,
    ) -> tuple[Float[Array, "sources hidden"], Float[Array, "sources hidden"]]:
        gates, present = now
        updated = gru_update(hidden, gates, multiply("recurrent", hidden * state_mask))
        hidden = jnp.where(present[:, None], updated, hidden)
        return hidden, hidden


class BidirectionalGRU(nnx.Module):
    def __init__(self, input_size: int, hidden_size: int, rngs: nnx.Rngs) -> None:
        self.forward = GRU(input_size, hidden_size, rngs)
        self.backward = GRU(input_size, hidden_size, rngs)

    def __call__(
        self,
        inputs: Float[Array, "length sources input"],
        present: Bool[Array, "length sources"],
        dropout: Dropout,
    ) -> Float[Array, "length sources 2*hidden"]:
        forward = self.forward(inputs, present, dropout)
        backward = self.backward(inputs[::-1], present[::-1], dropout)[::-1]
        return jnp.concatenate([forward, backward], axis=-1)


@jax.checkpoint  # recomputing the tanh is cheaper than storing it for every step
def attention_scores(
    keys: Float[Array, "sources length hidden"],
    query: Float[Array, "sources rows hidden"],
    vector: Float[Array, " hidden"],
    coverage: tuple[Float[Array, "sources rows length"], Float[Array, " hidden"]] | None = None,
) -> Float[Array, "sources rows length"]:
    """Eq. 5, with See et al.'s coverage term if it is given."""
    summed = keys[:, None] + query[:, :, None]
    if coverage is not None:
        summed += coverage[0][..., None] * coverage[1]
    return jnp.tanh(summed) @ vector
