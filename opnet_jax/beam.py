"""Batched beam search. It knows no model: a state, a proposal and a way to advance."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

ENDS = 0  # the candidate that ends a hypothesis

Propose = Callable[[PyTree], tuple[Float[Array, "sources beam candidates"], PyTree]]
Advance = Callable[[PyTree, Int[Array, "sources beam"]], PyTree]


class Finished(NamedTuple):
    """The best ended hypotheses, best first; a slot that none reached scores -inf."""

    scores: Float[Array, "sources beam"]  # mean log-probability per step
    records: PyTree


class _Search(NamedTuple):
    steps: Int[Array, ""]
    state: PyTree
    totals: Float[Array, "sources beam"]
    finished: Finished
    leader_ended: Bool[Array, " sources"]


def beam_search(
    state: PyTree,
    propose: Propose,
    advance: Advance,
    record: Callable[[PyTree], PyTree],
    active: Bool[Array, " sources"],
    max_steps: int,
) -> Finished:
    """Searches from `state`, whose leaves all start with the axes (sources, beam).

    `propose` scores each hypothesis's candidates (-inf forbids one) and returns a work state, whose
    chosen rows `advance` turns into the next state. `record` picks what an ended one keeps.
    """
    sources, beam = jax.tree.leaves(state)[0].shape[:2]

    def extend(search: _Search) -> _Search:
        scores, work = propose(search.state)
        candidates = scores.shape[-1]
        totals = (search.totals[..., None] + scores).reshape(sources, -1)
        totals, choices = jax.lax.top_k(totals, beam)
        parents, choices = jnp.divmod(choices, candidates)
        state = advance(_take(work, parents), choices)

        ends = choices == ENDS
        ended = Finished(jnp.where(ends, totals / (search.steps + 1), -jnp.inf), record(state))
        pool = jax.tree.map(lambda *x: jnp.concatenate(x, axis=1), search.finished, ended)
        finished = _take(pool, jax.lax.top_k(pool.scores, beam)[1])
        leader_ended = search.leader_ended | ends[:, 0]
        # A finished source is frozen, so that its result does not depend on its batch.
        done = leader_ended & jnp.isfinite(finished.scores[:, -1])
        totals = jnp.where(ends | done[:, None], -jnp.inf, totals)
        return _Search(search.steps + 1, state, totals, finished, leader_ended)

    def unfinished(search: _Search) -> Bool[Array, ""]:
        return (search.steps < max_steps) & jnp.isfinite(search.totals).any()

    nothing = jnp.full((sources, beam), -jnp.inf)
    totals = nothing.at[:, 0].set(jnp.where(active, 0.0, -jnp.inf))
    start = _Search(jnp.array(0), state, totals, Finished(nothing, record(state)), ~active)
    return jax.lax.while_loop(unfinished, extend, start).finished


def _take(tree: PyTree, rows: Int[Array, "sources beam"]) -> PyTree:
    return jax.tree.map(lambda x: jax.vmap(lambda x, rows: x[rows])(x, rows), tree)
