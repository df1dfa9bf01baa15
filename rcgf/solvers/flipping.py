"""Randomized constrained greedy flipping: restarts under `vmap`, sentences batched by length."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Bool, Float

from rcgf.constraints import Constraints
from rcgf.problem import Limit, Problem, Scores, Solution
from rcgf.solvers.bitmasks import Mask, Tables, table_score, unpack
from rcgf.solvers.climbing import INVALID, Climber, Objective, Point
from rcgf.solvers.packing import PRICED, Shape, pack_problems, unpack_masks
from rcgf.solvers.starts import path_start, repair

_NOISE = (0.5, 1.5)  # the least and most noise on a path start, in units of the scores' spread
_POSITIONS_PER_BATCH = {"cpu": 512, "accelerator": 16384}
_BATCHES_IN_FLIGHT = 8


@dataclass(frozen=True)
class FlipConfig:
    """The paper's search is `restarts=300, starts="random", moves="word"`."""

    restarts: int = 32
    starts: Literal["path", "random"] = "path"
    moves: Literal["word", "subtree"] = "subtree"  # "subtree" flips whole phrases as well
    annealing_sweeps: int = 0  # of Gibbs sampling before each climb

    def __post_init__(self) -> None:
        if not 1 <= self.restarts <= 10000:
            raise ValueError("restarts must be between 1 and 10000")
        if self.annealing_sweeps < 0:
            raise ValueError("annealing_sweeps must not be negative")


def flip(
    problems: Sequence[Problem], config: FlipConfig | None = None, seed: int = 0
) -> list[Solution]:
    """Maximises each problem's scores. A result depends on the seed, never on its batch."""
    config = config or FlipConfig()
    found = _search_all(problems, config, seed, table_score)
    if config.starts == "path":
        # A best path that meets every constraint is the optimum, so only the others need restarts.
        unproven = [i for i, (_, _, proven) in enumerate(found) if not proven]
        if config.restarts > 1:
            again = _search_all([problems[i] for i in unproven], config, seed, table_score, True)
            for i, result in zip(unproven, again, strict=True):
                found[i] = result
    return [
        Solution(keep, problem.scores.total(keep), feasible)
        for problem, (keep, feasible, _) in zip(problems, found, strict=True)
    ]


def maximize(
    objective: Callable[[Bool[Array, " words"]], Float[Array, ""]],
    constraints: Constraints,
    limit: Limit | None = None,
    restarts: int = 300,
    seed: int = 0,
) -> Solution:
    """Flipping with any JAX function of the keep mask as its objective."""
    n = len(constraints.parse)

    def of_mask(tables: Tables, mask: Mask) -> Float[Array, ""]:
        return jnp.asarray(objective(unpack(mask, len(tables.steps))[1 : n + 1]), jnp.float32)

    problem = Problem(Scores(np.zeros(n, np.float32)), constraints, limit)
    [(keep, feasible, _)] = _search_all([problem], FlipConfig(restarts, "random"), seed, of_mask)
    return Solution(keep, float(objective(jnp.asarray(keep))), feasible)


def viterbi(problems: Sequence[Problem]) -> list[Solution]:
    """McDonald's decoder: the best compression when the constraints are ignored."""
    free = [replace(p, constraints=Constraints(p.constraints.parse)) for p in problems]
    return flip(free, FlipConfig(restarts=1))


def _search_all(
    problems: Sequence[Problem],
    config: FlipConfig,
    seed: int,
    objective: Objective,
    restart_paths: bool = False,
) -> list[tuple[Bool[np.ndarray, " words"], bool, bool]]:
    """Each problem's keep mask, whether it is feasible, and whether it is proven optimal."""
    if config.starts == "path" and not restart_paths:
        config = replace(config, restarts=1)
    buckets = defaultdict(list)
    for index, problem in enumerate(problems):
        buckets[Shape.of(problem)].append(index)
    results = {}
    running: list[tuple[list[int], tuple[Array, Array, Array]]] = []

    def collect() -> None:
        indices, (masks, feasible, proven) = jax.device_get(running.pop(0))
        keep = unpack_masks(masks)
        for row, i in enumerate(indices):
            results[i] = (keep[row, : len(problems[i])], bool(feasible[row]), bool(proven[row]))

    for shape, indices in buckets.items():
        search, count = _compiled(shape, config, objective)
        noise = _noise(config, shape.length, seed)
        indices.sort(key=lambda index: len(problems[index]))  # a batch waits for its slowest
        for start in range(0, len(indices), count):
            batch = indices[start : start + count]
            subtrees = config.moves == "subtree"
            tables = pack_problems([problems[i] for i in batch], shape, count, subtrees)
            running.append((batch, search(tables, noise, np.uint32(seed))))
            if len(running) > _BATCHES_IN_FLIGHT:
                collect()
    while running:
        collect()
    return [results[index] for index in range(len(problems))]


def _noise(config: FlipConfig, length: int, seed: int) -> Float[np.ndarray, "restarts length"]:
    noise = np.random.default_rng(seed).standard_normal((config.restarts, length), np.float32)
    if config.starts == "path":
        noise *= np.array([0, *np.linspace(*_NOISE, config.restarts - 1)], np.float32)[:, None]
    return noise


@functools.lru_cache(maxsize=256)
def _compiled(shape: Shape, config: FlipConfig, objective: Objective) -> tuple[Callable, int]:
    """The batched search, and its one batch size: padding a batch is cheaper than compiling."""
    search = functools.partial(_search, shape=shape, config=config, objective=objective)
    batched = jax.vmap(search, in_axes=(0, None, None))
    devices = jax.local_devices()
    if len(devices) > 1:
        split, whole = PartitionSpec("data"), PartitionSpec()
        batched = jax.shard_map(
            batched,
            mesh=Mesh(devices, ("data",)),
            in_specs=(split, whole, whole),
            out_specs=split,
            check_vma=False,
        )
    positions = _POSITIONS_PER_BATCH["cpu" if jax.default_backend() == "cpu" else "accelerator"]
    work = shape.length * max(shape.levels // 16, 1) * max(min(config.restarts // 2, 4), 1)
    return jax.jit(batched), len(devices) * max(positions // work // max(shape.length // 128, 1), 1)


def _search(
    tables: Tables,
    noise: Float[Array, "restarts length"],
    seed: Array,
    shape: Shape,
    config: FlipConfig,
    objective: Objective,
) -> tuple[Mask, Bool[Array, ""], Bool[Array, ""]]:
    climber = Climber(tables, objective, limited=shape.levels != 1)

    def restart(noise: Float[Array, " length"], number: Array) -> tuple[Point, Bool[Array, ""]]:
        keep = path_start(tables, noise, shape.levels) if config.starts == "path" else noise > 0
        start = repair(tables, keep, grow=number % 2 == 0)
        untouched = (unpack(start, shape.length) == keep).all()
        if config.annealing_sweeps:
            key = jax.random.fold_in(jax.random.key(seed), number)
            start = climber.anneal(start, config.annealing_sweeps, key)
        return climber.climb(start), untouched

    points, untouched = jax.vmap(restart)(noise, jnp.arange(len(noise)))
    closest = points.excess == points.excess.min()
    best = jnp.where(closest, jnp.maximum(points.score, -INVALID), -jnp.inf).argmax()
    feasible = points.excess[best] == 0
    proven = feasible & untouched[0] & (config.starts == "path" and shape.levels != PRICED)
    return points.mask[best], feasible, proven
