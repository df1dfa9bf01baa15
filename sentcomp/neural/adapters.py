"""A frozen encoder, and what training changes: low-rank adapters (Hu et al., 2022) and a head."""

import jax
import jax.numpy as jnp

from opnet_jax.weights import Layout, Parameters
from sentcomp.neural.config import TaggerConfig
from sentcomp.neural.encoder import Encoder, EncoderSizes
from sentcomp.neural.tagger import Tagger


class Adapted:
    """A matrix of the encoder gains `down @ up`, and a bias or a norm's scale gains a `shift`."""

    def __init__(self, config: TaggerConfig, sizes: EncoderSizes) -> None:
        self.config = config
        self._encoder = Layout(lambda rngs: Encoder(sizes, rngs))
        self._tagger = Layout(lambda rngs: Tagger(config, sizes, rngs))
        self._adapters: dict[str, tuple[int, ...]] = {}
        for name, shape in self._encoder.shapes.items():
            if len(shape) == 1:
                self._adapters[f"{name}.shift"] = shape
            elif name.endswith(".kernel"):
                self._adapters[f"{name}.down"] = (shape[0], config.rank)
                self._adapters[f"{name}.up"] = (config.rank, shape[1])
        self.shapes = self._tagger.shapes | self._adapters

    def initialize(self, seed: int) -> Parameters:
        """The adapters start without effect."""
        keys = jax.random.split(jax.random.key(seed), len(self._adapters))
        return self._tagger.initialize(seed) | {
            name: jax.random.normal(key, shape) * shape[0] ** -0.5
            if name.endswith(".down")
            else jnp.zeros(shape)
            for key, (name, shape) in zip(keys, self._adapters.items(), strict=True)
        }

    def build(self, frozen: Parameters, trained: Parameters) -> tuple[Encoder, Tagger]:
        """The adapters are merged in, so they cost nothing for each word."""
        merged = dict(frozen)
        for name in frozen:
            if f"{name}.shift" in trained:
                merged[name] = frozen[name] + trained[f"{name}.shift"]
            elif f"{name}.up" in trained:
                merged[name] = frozen[name] + trained[f"{name}.down"] @ trained[f"{name}.up"]
        own = {name: trained[name] for name in self._tagger.shapes}
        return self._encoder.build(merged), self._tagger.build(own)
