"""Seq2Seq, the Pointer-Generator and the Operation Network, as one module with switches."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from opnet_jax.batch import CASES, Sources
from opnet_jax.config import ModelConfig
from opnet_jax.decoders import AttentiveGRU, DeleteDecoder, Feed, Output
from opnet_jax.layers import LOG_ZERO, BidirectionalGRU, Dropout, look_up
from opnet_jax.vocabulary import PAD, Vocabulary

_REACH = 16  # offsets and surpluses beyond this share one attention bias
_LONGEST_REMAINDER = 48
_BIAS_GAIN = 8.0  # attention biases must grow far larger than weights in as many updates


class Encoding(NamedTuple):
    states: Float[Array, "sources length 2*hidden"]
    summary: Float[Array, "sources 2*hidden"]
    keep_logits: Float[Array, "sources length"] | None  # of `d`; None without a delete decoder


class History(NamedTuple):
    """What has been written before a step."""

    pieces: Int[Array, "time sources rows pieces"]  # of y_{t-1}
    was_copied: Bool[Array, "time sources rows"]
    last_copied: Int[Array, "time sources rows"]  # a source position, -1 before the first copy
    remaining: Int[Array, "time sources rows"]  # words still to write


class Model(nnx.Module):
    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, rngs: nnx.Rngs) -> None:
        self.config = config
        self.vocabulary_size = len(vocabulary)
        width, size = config.embedding_size, config.hidden_size

        def table(rows: int, columns: int, scale: float = 0.3) -> nnx.Param:
            return nnx.Param(scale * jax.random.normal(rngs.params(), (rows, columns)))

        self.embedding = table(vocabulary.piece_count, width)
        self.case = table(CASES, width, 0.1) if config.case_embedding else None
        self.encoder = nnx.List(
            BidirectionalGRU(2 * size if layer else width, size, rngs)
            for layer in range(config.encoder_layers)
        )
        # With feedback, the delete decoder reads a word's own state instead of searching for it.
        own_state = 2 * size * config.copy_feedback
        self.deleter = DeleteDecoder(width + own_state, size, rngs) if config.deletes else None
        self.decoder = AttentiveGRU(width + own_state, size, config.covers, rngs)
        self.switch = nnx.Linear(3 * size, 1, rngs=rngs) if config.copies else None

        projection = width if config.tied_embeddings else size
        self.projection = nnx.Linear(3 * size, projection, rngs=rngs)
        self.output = None if config.tied_embeddings else table(len(vocabulary), size, size**-0.5)
        self.output_bias = nnx.Param(jnp.zeros(len(vocabulary)))

        informed = config.copy_feedback or config.length_signal
        self.query = nnx.Linear(width + own_state, size, rngs=rngs) if informed else None
        self.offset_bias = table(2 * _REACH + 1, 1, 0) if config.copy_feedback else None
        self.remainder = table(_LONGEST_REMAINDER + 1, width) if config.length_signal else None
        self.surplus_bias = table(2 * _REACH + 1, 1, 0) if config.length_signal else None

    def embed(self, pieces: Int[Array, "*words pieces"]) -> Float[Array, "*words embedding"]:
        """A word's embedding is the mean of its pieces'."""
        if pieces.shape[-1] == 1:
            return look_up(self.embedding[...], pieces[..., 0])
        used = (pieces != PAD)[..., None].astype(self.embedding[...].dtype)
        return (look_up(self.embedding[...], pieces) * used).sum(-2) / jnp.maximum(used.sum(-2), 1)

    def encode(self, sources: Sources, dropout: Dropout) -> Encoding:
        """Everything that does not depend on the target, so references can share it."""
        embedded = self.embed(sources.pieces.swapaxes(0, 1))
        if self.case is not None:
            embedded += look_up(self.case[...], sources.cases.T)
        states = self.encoder[0](embedded, sources.present.T, dropout)
        for layer in self.encoder[1:]:
            states += layer(states, sources.present.T, dropout)
        states = dropout(states)
        size = self.config.hidden_size
        summary = jnp.concatenate([states[-1, :, :size], states[0, :, size:]], axis=-1)
        if self.config.copy_feedback:
            embedded = jnp.concatenate([embedded, states], axis=-1)
        states = states.swapaxes(0, 1)
        if self.deleter is None:
            return Encoding(states, summary, None)
        keep_logits = self.deleter(embedded, states, summary, sources.present, dropout)
        return Encoding(states, summary, keep_logits)

    def feed(
        self, sources: Sources, encoding: Encoding, history: History, dropout: Dropout
    ) -> Feed:
        """Projects the copy-generate decoder's inputs: e(y_{t-1}), and our two extra signals."""
        inputs = dropout(self.embed(history.pieces))
        biases = []
        if self.remainder is not None and self.surplus_bias is not None:
            inputs += look_up(
                self.remainder[...], jnp.clip(history.remaining, 0, _LONGEST_REMAINDER)
            )
            surplus = _words_ahead(sources, encoding)[:, None] - history.remaining[..., None]
            biases.append(_look_up_bias(self.surplus_bias, jnp.round(surplus).astype(int)))
        if self.offset_bias is not None:
            source = jnp.arange(len(encoding.states))[:, None]
            copied = (
                look_up(encoding.states, source, history.last_copied)
                * history.was_copied[..., None]
            )
            inputs = jnp.concatenate([inputs, copied], axis=-1)
            offset = jnp.arange(encoding.states.shape[1]) - history.last_copied[..., None]
            biases.append(_look_up_bias(self.offset_bias, offset))
        if self.query is None:
            return Feed(self.decoder.input(inputs))
        return Feed(self.decoder.input(inputs), self.query(inputs), sum(biases[1:], biases[0]))

    def features(
        self, encoding: Encoding, output: Output, dropout: Dropout
    ) -> Float[Array, "time sources rows 3*hidden"]:
        """[s'_t; c_t], where the context comes from the unmasked attention."""
        attention = jnp.exp(output.log_attention).astype(encoding.states.dtype)
        # Eq. 3. With the operands in `einsum`'s order, XLA's CPU kernel is five times slower.
        axes = (([3], [1]), ([1], [0]))
        context = jax.lax.dot_general(attention, encoding.states, axes).swapaxes(0, 1)
        return jnp.concatenate([dropout(output.hidden), context], axis=-1)

    def log_switch(
        self, features: Float[Array, "*steps 3*hidden"]
    ) -> tuple[Float[Array, "*steps"], Float[Array, "*steps"]]:
        """Eq. 11: log g and log(1 - g). Seq2Seq always generates."""
        if self.switch is None:
            return jnp.zeros(features.shape[:-1]), jnp.full(features.shape[:-1], LOG_ZERO)
        logit = self.switch(features)[..., 0].astype(jnp.float32)
        return jax.nn.log_sigmoid(logit), jax.nn.log_sigmoid(-logit)

    def log_copy(
        self, encoding: Encoding, log_attention: Float[Array, "time sources rows length"]
    ) -> Float[Array, "time sources rows length"]:
        """Eq. 12, in log space because its denominator can underflow."""
        if encoding.keep_logits is None or not self.config.delete_mask:
            return log_attention
        log_keep = jnp.maximum(jax.nn.log_sigmoid(encoding.keep_logits), LOG_ZERO / 2)
        return jax.nn.log_softmax(log_attention + log_keep[:, None])

    def output_weights(
        self, word_pieces: Int[Array, "vocabulary pieces"], words: Int[Array, " words"] | slice
    ) -> tuple[Float[Array, "words projection"], Float[Array, " words"]]:
        """W'_o and b'_o of Eq. 6, for some of the vocabulary."""
        bias = self.output_bias[...][words]
        if self.output is None:
            return self.embed(word_pieces[words]) * self.config.embedding_size**-0.25, bias
        return self.output[...][words], bias

    def vocabulary_logits(
        self,
        features: Float[Array, "*steps 3*hidden"],
        weights: tuple[Float[Array, "words projection"], Float[Array, " words"]],
    ) -> Float[Array, "*steps words"]:
        """Eq. 6, before its softmax."""
        return (self.projection(features) @ weights[0].T + weights[1]).astype(jnp.float32)


def _look_up_bias(table: nnx.Param, distance: Int[Array, "*shape"]) -> Float[Array, "*shape"]:
    return _BIAS_GAIN * look_up(table[...], jnp.clip(distance, -_REACH, _REACH) + _REACH, 0)


def _words_ahead(sources: Sources, encoding: Encoding) -> Float[Array, "sources length"]:
    """How many words the delete decoder expects to keep from each position on."""
    words = sources.word_counts.astype(jnp.float32)
    if encoding.keep_logits is not None:
        words *= jax.nn.sigmoid(jax.lax.stop_gradient(encoding.keep_logits))
    return jax.lax.cumsum(words, axis=1, reverse=True)
