"""What must not change a loss, and what must not break it."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from opnet_jax import Group, collate
from opnet_jax.layers import Dropout, look_up
from opnet_jax.losses import _log_generated
from opnet_jax.model import Encoding


@functools.cache
def loss_and_gradients(blueprint):
    return jax.jit(jax.value_and_grad(blueprint.loss, has_aux=True))


def test_padding_and_sharing_a_source_change_nothing(random_model, groups, vocabulary, monkeypatch):
    blueprint, parameters = random_model("extended")
    shared = collate(groups, vocabulary, count=3, rows=2)
    monkeypatch.setattr(Group, "bucket", 24)
    singles = [Group(source, [target]) for source, targets in groups for target in targets]
    apart = collate(singles, vocabulary, count=5, rows=1)
    assert apart.sources.words.shape[1] > shared.sources.words.shape[1]
    losses, gradients = loss_and_gradients(blueprint)(parameters, shared, None)
    same_losses = jax.jit(blueprint.loss)(parameters, apart, None)
    jax.tree.map(functools.partial(assert_allclose, rtol=1e-5), losses, same_losses)
    assert all(np.any(gradient) for gradient in gradients.values())


@pytest.mark.parametrize("variant", ["extended", "pointer_generator"])
def test_saturated_values_give_finite_loss_and_gradients(variant, random_model, groups, vocabulary):
    blueprint, parameters = random_model(variant)
    batch = collate(groups, vocabulary, count=3, rows=2)
    for name in ("switch.bias", "deleter.output.bias", "decoder.attention_vector", "output_bias"):
        for scale in (-1e4, 1e4) if name in parameters else ():
            saturated = {**parameters, name: parameters[name] * np.float32(scale)}
            results = loss_and_gradients(blueprint)(saturated, batch, None)
            assert all(np.isfinite(x).all() for x in jax.tree.leaves(results)), (name, scale)


def test_a_deleted_word_gets_no_copy_probability_whatever_its_attention(random_model):
    blueprint, parameters = random_model("opnet")
    encoding = Encoding(None, None, jnp.array([[-jnp.inf, 0.0, 0.0]]))
    log_attention = jnp.array([[[[0.0, -500.0, -500.0]]]])  # Eq. 12's denominator underflows
    copying = jnp.exp(blueprint.build(parameters).log_copy(encoding, log_attention)).ravel()
    assert copying[0] == 0
    assert_allclose(copying[1:], 0.5, rtol=1e-4)


def test_the_sampled_softmax_holds_the_targets_and_a_changing_sample(random_model):
    blueprint, parameters = random_model("sampled")
    parameters = jax.device_put(parameters)
    features = jnp.array(np.random.default_rng(0).normal(size=(3, 15)))
    words, needed = jnp.array([20, 5, 9]), jnp.array([True, True, False])

    @jax.jit
    @functools.partial(jax.grad, has_aux=True)
    def bias_gradient(bias, key):
        model = blueprint.build({**parameters, "output_bias": bias})
        log_p = _log_generated(model, features, words, needed, 2, None, key)
        return log_p.sum(), log_p

    gradient, exact = bias_gradient(parameters["output_bias"], None)
    assert np.all(gradient) and exact[2] == 0
    samples = set()
    for seed in range(5):
        gradient, sampled = bias_gradient(parameters["output_bias"], jax.random.key(seed))
        sample = frozenset(np.flatnonzero(gradient).tolist())
        assert len(sample) == blueprint.config.sampled_vocabulary and {20, 5} <= sample
        assert np.all(exact[:2] < sampled[:2]) and np.all(sampled[:2] < 0)
        samples.add(sample)
    assert len(samples) > 1


def test_dropout_keeps_a_mask_through_time_and_draws_a_new_one_for_each_use():
    dropout, ones = Dropout(0.5, jax.random.key(0)), jnp.ones((3, 400))
    first, second = np.asarray(dropout(ones)), np.asarray(dropout(ones))
    assert (first == first[0]).all() and (first != second).any()
    assert set(first.ravel()) == {0, 2} and first.mean() == pytest.approx(1, abs=0.2)
    assert Dropout(0.5)(ones) is ones


def test_a_frequent_words_gradient_is_not_rounded_away_in_bfloat16():
    gradient = jax.grad(lambda table: look_up(table, jnp.zeros(1024, int)).sum())
    assert gradient(jnp.ones((2, 1), jnp.bfloat16)).tolist() == [[1024], [0]]
