"""Matrix products of bfloat16 operands, summed in float32.

A CPU with bfloat16 instructions runs them about three times as fast as float32 ones, but XLA takes
that path only if the sum is float32 and the left operand is contracted along its last axis. Its
derivative of a product breaks both conditions, so the derivative is written out here.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Precision = Literal["auto", "float32", "bfloat16"]
Product = Callable[
    [Float[Array, "*rows inputs"], Float[Array, "inputs outputs"]], Float[Array, "*rows outputs"]
]


@functools.cache
def operand_type(precision: Precision) -> str:
    """By choice bfloat16, but only where the hardware has it: emulated, it is slower."""
    if precision != "auto":
        return precision
    cpu = Path("/proc/cpuinfo")
    is_native = jax.default_backend() != "cpu" or (cpu.exists() and "_bf16" in cpu.read_text())
    return "bfloat16" if is_native else "float32"


def product_for(precision: Precision) -> Product:
    return jnp.matmul if operand_type(precision) == "float32" else bfloat16_product


def _dot(left: Float[Array, "m k"], right: Float[Array, "_ _"], axis: int) -> Float[Array, "m n"]:
    return jax.lax.dot_general(left, right, (([1], [axis]), ([], [])), None, jnp.float32)


@jax.custom_vjp
def bfloat16_product(
    x: Float[Array, "*rows inputs"], matrix: Float[Array, "inputs outputs"]
) -> Float[Array, "*rows outputs"]:
    """`x @ matrix`. Operands that are differentiated must be float32."""
    return _forward(x, matrix)[0]


def _forward(x: Array, matrix: Array) -> tuple[Array, tuple[Array, Array]]:
    rows, matrix = x.reshape(-1, x.shape[-1]).astype(jnp.bfloat16), matrix.astype(jnp.bfloat16)
    return _dot(rows, matrix, 0).reshape(*x.shape[:-1], -1), (rows, matrix)


def _backward(saved: tuple[Array, Array], cotangent: Array) -> tuple[Array, Array]:
    rows, matrix = saved
    flat = cotangent.reshape(len(rows), -1).astype(jnp.bfloat16)
    # Flattened behind a barrier, or XLA would fold the transpose back into the product.
    columns = jax.lax.optimization_barrier(rows.T.ravel()).reshape(-1, len(rows))
    return _dot(flat, matrix, 1).reshape(*cotangent.shape[:-1], -1), _dot(columns, flat, 0)


bfloat16_product.defvjp(_forward, _backward)
