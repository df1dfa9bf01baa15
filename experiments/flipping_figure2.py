"""Figure 2 of the flipping paper: the best score so far as random restarts go by."""

import jax
import matplotlib.pyplot as plt
import numpy as np
from flipping_setup import SHORT, Setup
from reporting import RESULTS

from rcgf.problem import Problem
from rcgf.solvers.bitmasks import table_score
from rcgf.solvers.climbing import Climber
from rcgf.solvers.ilp import solve_ilp
from rcgf.solvers.packing import Shape, pack_problems
from rcgf.solvers.starts import repair

RESTARTS, SWEEPS = 30, 4


def best_so_far(problem: Problem) -> np.ndarray:
    """After each flip, with the paper's restarts laid end to end."""
    shape = Shape.of(problem)
    tables = jax.tree.map(
        lambda x: jax.numpy.asarray(x[0]), pack_problems([problem], shape, 1, False)
    )
    climber, flips = Climber(tables, table_score, limited=False), SWEEPS * int(tables.move_count)
    bits = np.random.default_rng(0).random((RESTARTS, shape.length)) < 0.5
    scores = jax.vmap(lambda keep, grow: climber.trace(repair(tables, keep, grow), flips))
    return np.maximum.accumulate(np.ravel(scores(bits, np.arange(RESTARTS) % 2 == 0)))


def main() -> None:
    problems = Setup(__doc__).problems("Written")
    short = next(problem for problem in problems if len(problem) == SHORT)
    _, axes = plt.subplots(figsize=(6.5, 3.5), layout="constrained")
    for problem, style in ((short, "-"), (max(problems, key=len), ":")):
        path, optimum = best_so_far(problem), solve_ilp([problem])[0].score
        # Scores can be of either sign, so the paper's ratio becomes a share of the first gap.
        closed = 1 - (optimum - path) / max(optimum - path[0], 1e-6)
        axes.step(
            np.arange(len(path)) + 1, closed, style, where="post", label=f"{len(problem)} words"
        )
    axes.set(xscale="log", xlabel="flips tried", ylabel="share of the gap to the optimum closed")
    axes.legend()
    plt.savefig(RESULTS / "flipping_figure2.png", dpi=110)


if __name__ == "__main__":
    main()
