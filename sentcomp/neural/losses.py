"""The tagger's training targets and loss."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, PRNGKeyArray

from opnet_jax.layers import Dropout
from opnet_jax.weights import Parameters
from rcgf.scorers.expectation import Expectation
from sentcomp.neural import inputs
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.tagger import is_word_place

_FOLLOWS_WEIGHT = 0.5


class Item(NamedTuple):
    window: inputs.Window
    kept: Float[np.ndarray, " words"]  # the probability that a word is kept
    bigrams: Float[np.ndarray, "words+2 words+2"]  # and that the column is kept next after the row
    rate: float  # what the model is told

    @classmethod
    def within(cls, window: inputs.Window, wanted: Sequence[Expectation], rate: float) -> "Item":
        """The mean of `wanted`, which describe the whole sentence."""
        start, stop = window.words.start, window.words.stop
        bigrams = np.mean([own.bigrams for own in wanted], axis=0)
        if len(window.words) + 2 < len(bigrams):
            # To a window, all that comes before it is the start, and all after it the end.
            edges = [0, *range(start + 1, stop + 2)]
            bigrams = np.add.reduceat(np.add.reduceat(bigrams, edges, 0), edges, 1)
            bigrams = np.triu(bigrams, 1)
        kept = np.mean([own.kept[start:stop] for own in wanted], axis=0)
        return cls(window, kept, bigrams.astype(np.float16), rate)


class Batch(NamedTuple):
    inputs: inputs.Inputs
    kept: Float[Array, "rows length"]
    bigrams: Float[Array, "rows length length"]


def collate(items: Sequence[Item], rows: int, length: int) -> Batch:
    arrays = inputs.collate([i.window for i in items], [i.rate for i in items], rows, length)
    kept, bigrams = (np.zeros(x.shape, np.float32) for x in (arrays.pieces, arrays.relations))
    for row, item in enumerate(items):
        places = item.window.places
        kept[row, places[1:-1]], bigrams[row, places[:, None], places] = item.kept, item.bigrams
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
