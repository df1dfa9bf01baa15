"""Where a restart begins: random bits as in the paper, or the best path under noisy scores."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from rcgf.solvers.bitmasks import Mask, Tables, is_valid, pack, remedy, union, unpack
from rcgf.solvers.packing import PRICED

_PRICE_BISECTIONS = 16
_PRICE_RANGE = 12.0  # a price is searched between e**-12 and e**12 of the scores' spread


def repair(tables: Tables, keep: Bool[Array, " length"], grow: Bool[Array, ""]) -> Mask:
    """Makes any bits feasible, by adding what kept words need or dropping those that lack it."""
    mask = (pack(keep) | tables.required) & tables.allowed
    kept = unpack(mask, len(keep))
    supported = ((tables.needs & ~mask) == 0).all(-1)
    mask = remedy(tables, tables.required | union(tables.needs, kept & (grow | supported)))
    return jnp.where(is_valid(tables, mask), mask, tables.witness)


def spread(tables: Tables) -> Float[Array, ""]:
    """How much a typical word's score depends on the word before it: the scale for noise."""
    finite = jnp.isfinite(tables.steps)
    values = jnp.where(finite, tables.steps, 0)
    count = jnp.maximum(finite.sum(), 1)
    return (finite * jnp.abs(values - values.sum() / count)).sum() / count + 1e-6


def path_start(
    tables: Tables, noise: Float[Array, " length"], levels: int
) -> Bool[Array, " length"]:
    """The best compression under `Constraints.steps` and the limit, with noise on each word."""
    scale = spread(tables)
    if levels != PRICED:
        return best_path(tables, scale * noise, levels)

    def at(log_price: Float[Array, ""]) -> Bool[Array, " length"]:
        return best_path(tables, scale * (noise - jnp.exp(log_price) * tables.costs), 1)

    def bisect(_: int, bounds: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (bounds[0] + bounds[1]) / 2
        fits = (at(middle) * tables.costs).sum() <= tables.budget
        return jnp.where(fits, bounds[0], middle), jnp.where(fits, middle, bounds[1])

    bounds = (jnp.float32(-_PRICE_RANGE), jnp.float32(_PRICE_RANGE))
    return at(jax.lax.fori_loop(0, _PRICE_BISECTIONS, bisect, bounds)[1])


def best_path(
    tables: Tables, bonus: Float[Array, " length"], levels: int
) -> Bool[Array, " length"]:
    """Second-order Viterbi. A state is a position, the gap before it, and the cost so far."""
    length, reach = len(tables.steps), tables.trigram.shape[-1] - 1
    positions, spent = jnp.arange(length), jnp.arange(levels)
    costs = tables.costs if levels > 1 else jnp.zeros_like(tables.costs)

    def forward(leaving: Float[Array, "length reach+1 levels"], j: Array) -> tuple[Array, Array]:
        """`leaving[i, b, c]`: the best path to `i` of cost at most `c`, given a next gap of `b`."""
        gaps = j - 1 - positions
        arrivals = leaving[positions, jnp.clip(gaps, 0, reach)] + tables.steps[:, j, None]
        far = jnp.where(gaps[:, None] >= reach, arrivals, -jnp.inf)
        near = j - 1 - jnp.arange(reach)
        near = jnp.where(near[:, None] >= 0, arrivals[jnp.maximum(near, 0)], -jnp.inf)
        states = jnp.concatenate([near, far.max(0, keepdims=True)]) + bonus[j]
        paid = states
        if levels > 1:
            paid = jnp.where(
                spent >= costs[j], states[:, jnp.maximum(spent - costs[j], 0)], -jnp.inf
            )
        onward = (paid[:, None] + tables.trigram[j][..., None]).max(0)
        return leaving.at[j].set(onward), states

    start = jnp.full((length, reach + 1, levels), -jnp.inf).at[0].set(0)
    leaving, states = jax.lax.scan(forward, start, positions[1:])

    def backward(walk: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        keep, j, next_gap, level = walk
        level = jnp.maximum(level - costs[j], 0)
        gap = (states[j - 1, :, level] + tables.trigram[j, :, next_gap]).argmax()
        far = leaving[:, reach, level] + tables.steps[:, j]
        farthest = jnp.where(positions < j - reach, far, -jnp.inf).argmax()
        return keep | (positions == j), jnp.where(gap < reach, j - 1 - gap, farthest), gap, level

    level = jnp.minimum(tables.budget, levels - 1)
    walk = (positions == 0, tables.end, jnp.int32(reach), level)
    return jax.lax.while_loop(lambda walk: walk[1] > 0, backward, walk)[0]
