"""The tagger's training targets and loss."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from opnet_jax.layers import Dropout
from opnet_jax.weights import Parameters
from sentcomp.neural import inputs
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.tagger import is_word_place

_FOLLOWS_WEIGHT = 0.5


class Item(NamedTuple):
    window: inputs.Window
    references: Bool[np.ndarray, "references words"]
    rate: float  # the mean share of words kept in its corpus


class Batch(NamedTuple):
    inputs: inputs.Inputs
    kept: Float[Array, "rows length"]  # the share of references that keep a place
    bigrams: Float[Array, "rows length length"]  # and that keep the column next after the row


def collate(items: Sequence[Item], rows: int) -> Batch:
    arrays = inputs.collate([i.window for i in items], [i.rate for i in items], rows)
    kept, bigrams = (np.zeros(x.shape, np.float32) for x in (arrays.pieces, arrays.relations))
    for row, (window, references, _) in enumerate(items):
        kept[row, window.places[1:-1]] = references.mean(0)
        for reference in references:
            path = window.places[[True, *reference, True]]
            bigrams[row, path[:-1], path[1:]] += 1 / len(references)
    return Batch._make((arrays, kept, bigrams))


def loss(
    adapted: Adapted,
    frozen: Parameters,
    trained: Parameters,
    batch: Batch,
    key: PRNGKeyArray | None,
) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
    """Cross-entropy for each word, averaged within a sentence and then over sentences."""
    encoder, tagger = adapted.build(frozen, trained)
    keep_logits, log_follows = tagger(encoder, batch.inputs, Dropout(adapted.config.dropout, key))
    is_word = is_word_place(batch.inputs)
    words = is_word.sum(1)
    shares = 1 / (jnp.maximum(words, 1) * (words > 0).sum())
    errors = optax.sigmoid_binary_cross_entropy(keep_logits, batch.kept) * is_word
    parts = {
        "keep": errors.sum(1) @ shares,
        "follows": -(batch.bigrams * log_follows).sum((1, 2)) @ shares,
    }
    return parts["keep"] + _FOLLOWS_WEIGHT * parts["follows"], parts
