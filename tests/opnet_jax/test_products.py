import jax
import jax.numpy as jnp
import numpy as np

from opnet_jax.products import bfloat16_product


def test_the_product_and_its_gradients_follow_float32():
    rng = np.random.default_rng(0)
    x, matrix, weights = (
        rng.standard_normal(s, np.float32) for s in ((3, 5, 7), (7, 4), (3, 5, 4))
    )

    def results(product):
        value, pullback = jax.vjp(product, x, matrix)
        return value, *pullback(weights)

    for ours, exact in zip(results(bfloat16_product), results(jnp.matmul), strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, exact, atol=0.06)
