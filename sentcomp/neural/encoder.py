"""BERT's encoder (Devlin et al., 2019), which RoBERTa and MiniLM share."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from opnet_jax.layers import LOG_ZERO, Dropout
from opnet_jax.products import Product


class EncoderSizes(NamedTuple):
    pieces: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    epsilon: float


class Dense(nnx.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        self.kernel = nnx.Param(jnp.zeros((inputs, outputs)))
        self.bias = nnx.Param(jnp.zeros(outputs))

    def __call__(
        self, x: Float[Array, "*rows inputs"], product: Product
    ) -> Float[Array, "*rows outputs"]:
        return product(x, self.kernel[...]) + self.bias[...]


class Layer(nnx.Module):
    def __init__(self, sizes: EncoderSizes, rngs: nnx.Rngs) -> None:
        self.heads, width = sizes.heads, sizes.width
        self.query, self.key, self.value, self.mix = (Dense(width, width) for _ in range(4))
        self.expand, self.shrink = Dense(width, sizes.inner_width), Dense(sizes.inner_width, width)
        self.attention_norm, self.output_norm = (
            nnx.LayerNorm(width, epsilon=sizes.epsilon, rngs=rngs) for _ in range(2)
        )

    def __call__(
        self,
        x: Float[Array, "rows length width"],
        bias: Float[Array, "rows #heads #length length"],
        product: Product,
        dropout: Dropout,
    ) -> Float[Array, "rows length width"]:
        query, key, value = (
            dense(x, product).reshape(*x.shape[:2], self.heads, -1).swapaxes(1, 2)
            for dense in (self.query, self.key, self.value)
        )
        attention = jax.nn.softmax(query @ key.mT * key.shape[-1] ** -0.5 + bias)
        attended = (attention @ value).swapaxes(1, 2).reshape(x.shape)
        x = self.attention_norm(x + dropout(self.mix(attended, product), time_axis=1))
        inner = self.expand(x, product)
        inner *= 0.5 + 0.5 * jax.lax.erf(inner * 0.5**0.5)  # GELU; `jax.nn`'s erfc is slower
        return self.output_norm(x + dropout(self.shrink(inner, product), time_axis=1))


class Encoder(nnx.Module):
    """Its weights are always loaded, so they start as zeros."""

    def __init__(self, sizes: EncoderSizes, rngs: nnx.Rngs) -> None:
        self.pieces = nnx.Param(jnp.zeros((sizes.pieces, sizes.width)))
        self.positions = nnx.Param(jnp.zeros((sizes.positions, sizes.width)))
        self.norm = nnx.LayerNorm(sizes.width, epsilon=sizes.epsilon, rngs=rngs)
        self.layers = nnx.List(Layer(sizes, rngs) for _ in range(sizes.layers))

    def embed(self, pieces: Int[Array, "rows length"]) -> Float[Array, "rows length width"]:
        return self.norm(self.pieces[...][pieces] + self.positions[...][: pieces.shape[1]])

    def __call__(
        self,
        embedded: Float[Array, "rows length width"],
        present: Bool[Array, "rows length"],
        product: Product,
        dropout: Dropout,
        attention_biases: Float[Array, "layers rows heads length length"] | None = None,
    ) -> Float[Array, "rows length width"]:
        x, mask = dropout(embedded, time_axis=1), jnp.where(present, 0, LOG_ZERO)[:, None, None]
        for index, layer in enumerate(self.layers):
            bias = mask if attention_biases is None else mask + attention_biases[index]
            x = layer(x, bias, product, dropout)
        return x
