"""The delete decoder (Eq. 8, 9) and the recurrence of the copy-generate decoder (Eq. 2, 10)."""

from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from opnet_jax import recurrence
from opnet_jax.layers import LOG_ZERO, Dropout, attention_scores, gru_update


class Memory(NamedTuple):
    """What a decoder needs of the source at every step."""

    keys: Float[Array, "sources length hidden"]  # U_a h_k + b_a
    present: Bool[Array, "sources length"]
    attention_vector: Float[Array, " hidden"]  # v_a
    coverage_vector: Float[Array, " hidden"] | None
    state_mask: Float[Array, "sources rows hidden"]


class State(NamedTuple):
    hidden: Float[Array, "sources rows hidden"]
    coverage: Float[Array, "sources rows length"] | None


class Feed(NamedTuple):
    """A step's inputs, already projected. `query` and `bias` are not in the paper."""

    gates: Float[Array, "*time sources rows 3*hidden"]
    query: Float[Array, "*time sources rows hidden"] | None = None
    bias: Float[Array, "*time sources rows length"] | None = None


class Output(NamedTuple):
    hidden: Float[Array, "*time sources rows hidden"]
    log_attention: Float[Array, "*time sources rows length"]


def step(
    memory: Memory, state: State, feed: Feed, multiply: recurrence.Multiply
) -> tuple[State, Output]:
    """Attends (Eq. 3 to 5) and updates the state (Eq. 2), for teacher forcing and search alike."""
    size = state.hidden.shape[-1]
    product = multiply("recurrent", state.hidden * memory.state_mask)
    query, from_hidden = product[..., :size], product[..., size:]
    if feed.query is not None:
        query += feed.query
    coverage = None if state.coverage is None else (state.coverage, memory.coverage_vector)
    scores = attention_scores(memory.keys, query, memory.attention_vector, coverage)
    if feed.bias is not None:
        scores += feed.bias
    scores = jnp.where(memory.present[:, None], scores.astype(jnp.float32), LOG_ZERO)
    log_attention = jax.nn.log_softmax(scores)
    attention = jnp.exp(log_attention).astype(state.hidden.dtype)
    hidden = gru_update(state.hidden, feed.gates + multiply("context", attention), from_hidden)
    covered = None if state.coverage is None else state.coverage + attention
    return State(hidden, covered), Output(hidden, log_attention)


class AttentiveGRU(nnx.Module):
    """The weights behind `step`."""

    def __init__(self, input_size: int, size: int, covers: bool, rngs: nnx.Rngs) -> None:
        vector = nnx.initializers.normal(size**-0.5)
        self.start = nnx.Linear(2 * size, size, rngs=rngs)
        self.keys = nnx.Linear(2 * size, size, rngs=rngs)
        self.context = nnx.Linear(2 * size, 3 * size, use_bias=False, rngs=rngs)
        self.input = nnx.Linear(input_size, 3 * size, rngs=rngs)
        # W_a beside the GRU's three matrices, so that a step makes one product with the state.
        self.recurrent = nnx.Linear(size, 4 * size, use_bias=False, rngs=rngs)
        self.attention_vector = nnx.Param(vector(rngs.params(), (size,)))
        self.coverage_vector = nnx.Param(vector(rngs.params(), (size,))) if covers else None

    def begin(
        self,
        states: Float[Array, "sources length 2*hidden"],
        summary: Float[Array, "sources 2*hidden"],
        present: Bool[Array, "sources length"],
        rows: int,
        dropout: Dropout,
    ) -> tuple[recurrence.Matrices, Memory, State]:
        """Sets up `rows` decodings of each source: its references, or its beam."""
        hidden = jnp.repeat(jnp.tanh(self.start(summary))[:, None], rows, axis=1)
        coverage_vector = coverage = None
        if self.coverage_vector is not None:
            coverage_vector = self.coverage_vector[...]
            coverage = jnp.zeros((len(states), rows, states.shape[1]), hidden.dtype)
        matrices = {
            "recurrent": self.recurrent.kernel[...],
            # The context is linear in the states (Eq. 3), so they can be projected beforehand.
            "context": self.context(dropout(states, time_axis=1)),
        }
        memory = Memory(
            self.keys(states),
            present,
            self.attention_vector[...],
            coverage_vector,
            dropout.mask(hidden),
        )
        return matrices, memory, State(hidden, coverage)


class DeleteDecoder(nnx.Module):
    def __init__(self, embedding_size: int, size: int, rngs: nnx.Rngs) -> None:
        self.gru = AttentiveGRU(embedding_size, size, covers=False, rngs=rngs)
        self.previous = nnx.Param(nnx.initializers.normal(size**-0.5)(rngs.params(), (3 * size,)))
        self.output = nnx.Linear(size, 1, rngs=rngs)

    def __call__(
        self,
        embedded: Float[Array, "length sources embedding"],
        states: Float[Array, "sources length 2*hidden"],
        summary: Float[Array, "sources 2*hidden"],
        present: Bool[Array, "sources length"],
        dropout: Dropout,
    ) -> Float[Array, "sources length"]:
        """The logit of `d`, which is near 1 for a word to keep."""
        matrices, memory, state = self.gru.begin(states, summary, present, 1, dropout)
        gates = self.gru.input(dropout(embedded))[:, :, None]
        readout = self.output.kernel[...][:, 0] * dropout.mask(state.hidden)
        constants = memory, self.previous[...], readout, cast(nnx.Param, self.output.bias)[...]
        carry = state, jnp.zeros_like(state.hidden[..., :1])
        logits = recurrence.scan(self._step, matrices, constants, carry, gates)
        return logits[:, :, 0, 0].T.astype(jnp.float32)

    @staticmethod
    def _step(
        constants: tuple[Memory, Array, Array, Array],
        carry: tuple[State, Float[Array, "sources 1 1"]],
        gates: Float[Array, "sources 1 3*hidden"],
        multiply: recurrence.Multiply,
    ) -> tuple[tuple[State, Float[Array, "sources 1 1"]], Float[Array, "sources 1 1"]]:
        memory, previous_weights, readout, bias = constants
        state, previous = carry
        state, _ = step(memory, state, Feed(gates + previous * previous_weights), multiply)  # Eq. 8
        logit = (state.hidden * readout).sum(-1, keepdims=True) + bias  # Eq. 9
        return (state, jax.nn.sigmoid(logit)), logit
