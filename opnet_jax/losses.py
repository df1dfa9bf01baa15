"""Teacher forcing, and the losses of Eq. 15 to 19 and of the two baselines."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from opnet_jax import decoders, recurrence
from opnet_jax.batch import Batch, Targets
from opnet_jax.layers import LOG_ZERO, Dropout, look_up
from opnet_jax.model import Encoding, History, Model
from opnet_jax.vocabulary import UNKNOWN


def loss(
    model: Model,
    batch: Batch,
    word_pieces: Int[Array, "vocabulary pieces"],
    key: PRNGKeyArray | None = None,
) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
    """The mean loss per pair, and its parts. Without a key: no dropout, and the whole softmax."""
    config, sources = model.config, batch.sources
    dropout_key, sampling_key, jitter_key = (None,) * 3 if key is None else jax.random.split(key, 3)
    dropout = Dropout(config.dropout, dropout_key)
    encoding = model.encode(sources, dropout)
    output = teacher_force(model, batch, encoding, dropout, jitter_key)
    features = model.features(encoding, output, dropout)

    targets = batch.targets
    words, present, copied_from = map(
        _time_first, (targets.words, targets.present, targets.copied_from)
    )
    log_generate, log_copy_mode = model.log_switch(features)
    matches = words[..., None] == sources.words[:, None]
    log_copied = jax.nn.logsumexp(
        jnp.where(matches, model.log_copy(encoding, output.log_attention), LOG_ZERO), axis=-1
    )
    in_vocabulary = words < model.vocabulary_size
    generated = present & (copied_from < 0) if config.supervises_switch else present
    log_generated = _log_generated(
        model,
        features,
        jnp.where(in_vocabulary, words, UNKNOWN),
        generated,
        batch.generate_capacity if config.supervises_switch else words.size,
        word_pieces,
        sampling_key,
    )

    if config.supervises_switch:
        steps = {
            "switch": -jnp.where(generated, log_generate, log_copy_mode),  # Eq. 16
            "copy": -jnp.where(generated, 0, log_copied),  # Eq. 17
            "generate": -jnp.where(generated, log_generated, 0),  # Eq. 18
        }
    elif config.copies:
        by_generating = jnp.where(in_vocabulary, log_generate + log_generated, LOG_ZERO)
        steps = {"word": -jnp.logaddexp(by_generating, log_copy_mode + log_copied)}  # Eq. 13
    else:
        steps = {"word": -log_generated}
    if config.covers:
        attention = jnp.exp(output.log_attention)
        steps["coverage"] = jnp.minimum(attention, attention.cumsum(0) - attention).sum(-1)

    pairs = {name: _mean(value, present, axis=0) for name, value in steps.items()}  # Eq. 19
    if encoding.keep_logits is not None and config.delete_loss:
        errors = optax.sigmoid_binary_cross_entropy(encoding.keep_logits[:, None], targets.retained)
        pairs["delete"] = _mean(errors, sources.present[:, None], axis=-1)  # Eq. 15
    parts = {name: _mean(value, present[0], axis=None) for name, value in pairs.items()}
    return jnp.stack(list(parts.values())).sum(), parts


def teacher_force(
    model: Model,
    batch: Batch,
    encoding: Encoding,
    dropout: Dropout,
    key: PRNGKeyArray | None = None,
) -> decoders.Output:
    rows = batch.targets.words.shape[1]
    matrices, memory, state = model.decoder.begin(
        encoding.states, encoding.summary, batch.sources.present, rows, dropout
    )
    history = _history(batch.targets)
    if key is not None and model.config.length_jitter:
        # Told the exact length, the decoder learns to stop on time even in the middle of a phrase.
        lengths = history.remaining[0]
        error = model.config.length_jitter * lengths * jax.random.normal(key, lengths.shape)
        history = history._replace(remaining=history.remaining + jnp.round(error).astype(int))
    feed = model.feed(batch.sources, encoding, history, dropout)
    return recurrence.scan(decoders.step, matrices, memory, state, feed)


def _history(targets: Targets) -> History:
    copied_from = _time_first(targets.copied_from)
    before = jnp.concatenate([jnp.full_like(copied_from[:1], -1), copied_from[:-1]])
    time = jnp.arange(len(before))[:, None, None]
    latest_copy = jax.lax.cummax(jnp.where(before >= 0, time, 0), axis=0)
    return History(
        _time_first(targets.previous_pieces),
        before >= 0,
        jnp.take_along_axis(before, latest_copy, axis=0),
        jax.lax.cumsum(_time_first(targets.word_counts), axis=0, reverse=True),
    )


def _log_generated(
    model: Model,
    features: Float[Array, "*steps features"],
    words: Int[Array, "*steps"],
    needed: Bool[Array, "*steps"],
    capacity: int,
    word_pieces: Int[Array, "vocabulary pieces"],
    key: PRNGKeyArray | None,
) -> Float[Array, "*steps"]:
    """log P_voc of each word (Eq. 6). The output layer runs only at the needed steps."""
    (steps,) = jnp.nonzero(needed.ravel(), size=capacity, fill_value=needed.size)
    features = look_up(features.reshape(needed.size, -1), jnp.minimum(steps, needed.size - 1))
    wanted = words.ravel().at[steps].get(mode="clip")
    size, sample_size = model.vocabulary_size, model.config.sampled_vocabulary
    candidates: Int[Array, " words"] | slice = slice(None)
    if key is not None and 0 < sample_size < size:
        # Jean et al. (2014): the batch's own words, filled up with a Zipf-weighted sample.
        priority = jax.random.gumbel(key, (size,)) - jnp.log1p(jnp.arange(size))
        sample_size = min(max(sample_size, capacity), size)
        candidates = jax.lax.top_k(priority.at[wanted].set(jnp.inf), sample_size)[1]
        wanted = jnp.zeros(size, int).at[candidates].set(jnp.arange(sample_size))[wanted]
    logits = model.vocabulary_logits(features, model.output_weights(word_pieces, candidates))
    log_probabilities = -optax.softmax_cross_entropy_with_integer_labels(logits, wanted)
    return jnp.zeros(needed.size).at[steps].set(log_probabilities, mode="drop").reshape(words.shape)


def _time_first(x: Array) -> Array:
    return jnp.moveaxis(x, 2, 0)


def _mean(values: Float[Array, "..."], where: Bool[Array, "..."], axis: int | None) -> Array:
    return jnp.where(where, values, 0).sum(axis) / jnp.maximum(where.sum(axis), 1)
