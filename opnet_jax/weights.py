"""A model's parameters as a flat dictionary, the form in which they are trained and stored."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import jax
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from opnet_jax.batch import Batch
from opnet_jax.config import ModelConfig
from opnet_jax.losses import loss
from opnet_jax.model import Model
from opnet_jax.vocabulary import Vocabulary

Parameters = dict[str, Float[Array, "..."]]
Module = TypeVar("Module", bound=nnx.Module)


def _name(path: jax.tree_util.KeyPath) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".").removesuffix(".value")


class Layout(Generic[Module]):
    """A module's structure without its numbers."""

    def __init__(self, make: Callable[[nnx.Rngs], Module]) -> None:
        self._make = make
        abstract = jax.eval_shape(lambda: make(nnx.Rngs(0)))
        leaves, self._structure = jax.tree.flatten_with_path(abstract)
        self.shapes: dict[str, tuple[int, ...]] = {_name(path): x.shape for path, x in leaves}

    def initialize(self, seed: int) -> Parameters:
        return dict(zip(self.shapes, jax.tree.leaves(self._make(nnx.Rngs(seed))), strict=True))

    def build(self, parameters: Parameters) -> Module:
        for name in sorted({*self.shapes, *parameters}):
            found = parameters[name].shape if name in parameters else None
            if found != (expected := self.shapes.get(name)):
                raise ValueError(f"the weights have {found} for {name}, the model {expected}")
        return jax.tree.unflatten(self._structure, [parameters[name] for name in self.shapes])


class Blueprint(Layout[Model]):
    """The layout of an Operation Network or one of its baselines."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary) -> None:
        self.config, self.vocabulary = config, vocabulary
        super().__init__(lambda rngs: Model(config, vocabulary, rngs))

    def loss(
        self, parameters: Parameters, batch: Batch, key: PRNGKeyArray | None
    ) -> tuple[Float[Array, ""], dict[str, Float[Array, ""]]]:
        """The loss in the form that the trainer takes."""
        word_pieces = jax.numpy.asarray(self.vocabulary.word_pieces)
        return loss(self.build(parameters), batch, word_pieces, key)

    def with_vectors(
        self, parameters: Parameters, vectors: Mapping[str, Float[np.ndarray, " dimensions"]]
    ) -> Parameters:
        """Starts words from pretrained vectors; wider ones are reduced by PCA."""
        table = np.array(parameters["embedding"])
        rows = {
            word: row for word, row in self.vocabulary.embedded_words().items() if word in vectors
        }
        if not rows:
            raise ValueError("the vectors share no word with the vocabulary")
        found = np.stack([vectors[word] for word in rows])
        width = table.shape[1]
        if found.shape[1] < width:
            raise ValueError(f"the vectors have {found.shape[1]} dimensions, the model {width}")
        if found.shape[1] > width:
            found -= found.mean(0)
            found = found @ np.linalg.eigh(found.T @ found)[1][:, -width:]
        table[list(rows.values())] = found * (table.std() / max(found.std(), 1e-9))
        return {**parameters, "embedding": jax.numpy.asarray(table)}
