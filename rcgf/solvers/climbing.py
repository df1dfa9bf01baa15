"""Algorithm 1 for one start, and an annealed Gibbs sampler over the same moves."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from rcgf.solvers.bitmasks import Mask, Tables, is_valid, remedy, unpack
from rcgf.solvers.starts import spread

Objective = Callable[[Tables, Mask], Float[Array, ""]]
INVALID = 1 << 30
_COLDEST = 0.02  # the sampler's last temperature; its first is the scores' spread


class Point(NamedTuple):
    mask: Mask
    excess: Int[Array, ""]  # cost over the budget, or INVALID; it outranks the score
    score: Float[Array, ""]

    def beats(self, other: "Point") -> Bool[Array, ""]:
        tied = self.excess == other.excess
        return jnp.where(tied, self.score > other.score, self.excess < other.excess)


def _choose(condition: Bool[Array, ""], yes: Point, no: Point) -> Point:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), yes, no)


class Climber(NamedTuple):
    tables: Tables
    objective: Objective
    limited: bool

    def assess(self, mask: Mask) -> Point:
        tables, excess = self.tables, jnp.int32(0)
        if self.limited:
            cost = (unpack(mask, len(tables.costs)) * tables.costs).sum()
            excess = jnp.maximum(cost - tables.budget, 0)
        excess = jnp.where(is_valid(tables, mask), excess, INVALID)
        return Point(mask, excess, self.objective(tables, mask))

    def neighbour(self, point: Point, move: Int[Array, ""]) -> Point:
        """Flips a word together with those that the constraints bind to it."""
        word, added, removed = self.tables.moves[move]
        is_kept = (point.mask & word).any()
        grown = remedy(self.tables, point.mask | added)
        return self.assess(jnp.where(is_kept, point.mask & ~removed, grown))

    def improve(self, point: Point, move: Int[Array, ""]) -> tuple[Point, Bool[Array, ""]]:
        """Lines 6 to 8."""
        flipped = self.neighbour(point, move)
        improves = flipped.beats(point)
        return _choose(improves, flipped, point), improves

    def climb(self, start: Mask) -> Point:
        """Lines 3 to 11: cycles through the moves until a whole round of them changes nothing."""
        count = self.tables.move_count

        def visit(loop: tuple[Point, Array, Array]) -> tuple[Point, Array, Array]:
            point, move, idle = loop
            point, improved = self.improve(point, move)
            return point, jnp.where(move + 1 < count, move + 1, 0), jnp.where(improved, 0, idle + 1)

        loop = (self.assess(start), jnp.int32(0), jnp.int32(0))
        return jax.lax.while_loop(lambda loop: loop[2] < count, visit, loop)[0]

    def trace(self, start: Mask, flips: int) -> Float[Array, " flips"]:
        """The score after each of the first `flips` visits, for Figure 2."""

        def visit(point: Point, time: Array) -> tuple[Point, Array]:
            point, _ = self.improve(point, time % jnp.maximum(self.tables.move_count, 1))
            return point, point.score

        return jax.lax.scan(visit, self.assess(start), jnp.arange(flips))[1]

    def anneal(self, start: Mask, sweeps: int, key: PRNGKeyArray) -> Mask:
        """Resamples each move in turn while cooling, and returns the best mask seen."""
        count = jnp.maximum(self.tables.move_count, 1)
        noise = jax.random.logistic(key, (sweeps * len(self.tables.moves),)) * spread(self.tables)

        def visit(time: Array, loop: tuple[Point, Point]) -> tuple[Point, Point]:
            point, best = loop
            flipped = self.neighbour(point, time % count)
            heat = noise[time] * _COLDEST ** (time / (sweeps * count))
            point = _choose(
                flipped._replace(score=flipped.score + heat).beats(point), flipped, point
            )
            return point, _choose(point.beats(best), point, best)

        first = self.assess(start)
        return jax.lax.fori_loop(0, sweeps * count, visit, (first, first))[1].mask
