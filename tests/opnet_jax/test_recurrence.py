import functools

import jax
import jax.numpy as jnp
import numpy as np

from opnet_jax import recurrence


def step(gain, carry, now, multiply):
    x, present = now
    weights = jax.nn.softmax(multiply("common", carry * gain))
    carry = jnp.where(present, jnp.tanh(x + multiply("per_source", weights)), carry)
    return carry, (carry, weights)


def plain_scan(step, matrices, constants, carry, inputs):
    multiply = recurrence.multiplier(matrices)
    return jax.lax.scan(lambda carry, x: step(constants, carry, x, multiply), carry, inputs)[1]


def test_values_and_gradients_equal_those_of_lax_scan():
    rng = np.random.default_rng(0)
    normal = functools.partial(rng.standard_normal, dtype=np.float32)
    matrices = {"common": normal((4, 6)), "per_source": normal((2, 6, 4))}
    arguments = (matrices, normal(4), normal((2, 3, 4)), normal((5, 2, 3, 4)))
    present = rng.random((5, 2, 3, 1)) < 0.8

    @functools.partial(jax.jit, static_argnums=0)
    @functools.partial(jax.value_and_grad, argnums=(1, 2, 3, 4))
    def objective(scan, matrices, gain, carry, xs):
        states, weights = scan(step, matrices, gain, carry, (xs, present))
        return jnp.sin(states).sum() + (weights**2).sum()

    jax.tree.map(
        functools.partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5),
        objective(recurrence.scan, *arguments),
        objective(plain_scan, *arguments),
    )
