"""Beam search on a toy model: a table of scores for each step and previous symbol."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from opnet_jax.beam import ENDS, beam_search

STEPS, SYMBOLS = 4, 3


def random_tables(seed, sources=3):
    tables = np.log(np.random.default_rng(seed).dirichlet([1] * SYMBOLS, (sources, STEPS, SYMBOLS)))
    tables[:, -1, :, ENDS + 1 :] = -np.inf
    return tables


@functools.partial(jax.jit, static_argnames="beam")
def run(tables, active, beam):
    def propose(state):
        step, last, _ = state
        return tables[jnp.arange(len(tables))[:, None], step, last], state

    def advance(state, choices):
        step, _, digits = state
        return step + 1, choices, 10 * digits + choices

    zeros = jnp.zeros((len(tables), beam), int)
    return beam_search((zeros,) * 3, propose, advance, lambda state: state[2], active, STEPS)


def exhaustive(table):
    """Every ended sequence's mean score and digits, best first."""
    found = []
    for length in range(STEPS):
        for symbols in itertools.product(range(1, SYMBOLS), repeat=length):
            path = (*symbols, ENDS)
            score = table[range(len(path)), (0, *symbols), path].mean()
            found.append((score, int("".join(map(str, path)))))
    return sorted(found, reverse=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_that_holds_everything_equals_exhaustive_search(seed):
    tables = random_tables(seed)
    scores, records = jax.device_get(run(tables, np.ones(3, bool), beam=16))
    for source, table in enumerate(tables):
        expected_scores, expected = zip(*exhaustive(table), strict=True)
        assert records[source, :15].tolist() == list(expected)
        assert scores[source].tolist() == pytest.approx([*expected_scores, -np.inf], rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_narrow_beam_reports_true_scores_and_skips_inactive_sources(seed):
    tables = random_tables(seed)
    scores, records = jax.device_get(run(tables, np.array([True, True, False]), beam=2))
    for source in range(2):
        true_scores = {digits: score for score, digits in exhaustive(tables[source])}
        assert scores[source].tolist() == pytest.approx([true_scores[r] for r in records[source]])
        assert scores[source, 0] >= scores[source, 1]
    assert np.isneginf(scores[2]).all()
