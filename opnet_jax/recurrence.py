"""A scan whose matrices get their gradients from one product after the loop.

Differentiating `lax.scan` directly adds an outer product to each matrix's gradient at every time
step, which is bound by memory. Here the loop only records each product's operand and cotangent.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree

Matrices = dict[str, Float[Array, "*sources inputs outputs"]]
Multiply = Callable[
    [str, Float[Array, "sources rows inputs"]], Float[Array, "sources rows outputs"]
]
Step = Callable[[PyTree, PyTree, PyTree, Multiply], tuple[PyTree, PyTree]]


def multiplier(matrices: Matrices) -> Multiply:
    """Multiplies by a named matrix, for running a step outside `scan`."""
    return lambda name, operand: operand @ matrices[name]


@functools.partial(jax.custom_vjp, nondiff_argnums=(0,))
def scan(
    step: Step, matrices: Matrices, constants: PyTree, carry: PyTree, inputs: PyTree
) -> PyTree:
    """Runs `step(constants, carry, input, multiply)` over time and stacks its outputs.

    The step must multiply by each matrix exactly once, and must not close over traced values.
    """
    multiply = multiplier(matrices)
    return jax.lax.scan(lambda carry, x: step(constants, carry, x, multiply), carry, inputs)[1]


def _forward(
    step: Step, matrices: Matrices, constants: PyTree, carry: PyTree, inputs: PyTree
) -> tuple[PyTree, Any]:
    def run(constants: PyTree, carry: PyTree, inputs: PyTree, probes: PyTree) -> PyTree:
        def body(carry: PyTree, now: PyTree) -> tuple[PyTree, PyTree]:
            x, probe = now
            operands = {}

            def multiply(name: str, operand: Array) -> Array:
                operands[name] = operand
                return operand @ matrices[name] + probe[name]

            carry, output = step(constants, carry, x, multiply)
            return carry, (output, operands)

        return jax.lax.scan(body, carry, (inputs, probes))[1]

    # A probe is a zero added to a product, so its gradient is that product's cotangent.
    leading = (len(jax.tree.leaves(inputs)[0]), *jax.tree.leaves(carry)[0].shape[:-1])
    probes = {name: jnp.zeros((*leading, m.shape[-1]), m.dtype) for name, m in matrices.items()}
    outputs, pullback, operands = jax.vjp(run, constants, carry, inputs, probes, has_aux=True)
    return outputs, (pullback, operands, matrices)


def _backward(step: Step, saved: Any, cotangent: PyTree) -> tuple[PyTree, ...]:
    pullback, operands, matrices = saved
    *gradients, products = pullback(cotangent)
    matrix_gradients = {
        name: jnp.einsum(
            "...i,...o->io" if matrix.ndim == 2 else "tsri,tsro->sio",
            operands[name],
            products[name],
        )
        for name, matrix in matrices.items()
    }
    return matrix_gradients, *gradients


scan.defvjp(_forward, _backward)
