"""Optimality against time as restarts, starts and moves vary, with an annealed Gibbs sampler."""

import functools
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from flipping_setup import CORPORA, SHORT, Setup, optimal
from reporting import RESULTS, report, table, timed

from rcgf.solvers.flipping import FlipConfig, flip
from rcgf.solvers.ilp import solve_ilp

FAMILIES = {
    "random starts, word moves (the paper)": (FlipConfig(1, "random", "word"), (4, 32, 300)),
    "random starts, subtree moves": (FlipConfig(1, "random", "subtree"), (4, 32, 300)),
    "annealed Gibbs, 20 sweeps": (FlipConfig(1, "random", "subtree", 20), (1, 4, 32)),
    "path starts, word moves": (FlipConfig(1, "path", "word"), (1, 32)),
    "path starts, subtree moves (default)": (FlipConfig(1, "path", "subtree"), (1, 32)),
}


def main() -> None:
    setup, rows = Setup(__doc__), []
    problems = [p for corpus in CORPORA for p in setup.problems(corpus) if SHORT < len(p) <= 62]
    exact = solve_ilp(problems)
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for name, (base, counts) in FAMILIES.items():
        points = []
        for restarts in counts:
            search = functools.partial(flip, problems, replace(base, restarts=restarts))
            search()  # compiles
            found, seconds = timed(search)
            points.append((1000 * seconds / len(problems), 100 * np.mean(optimal(found, exact))))
            rows.append(
                {
                    "Search": name,
                    "Restarts": restarts,
                    "ms": points[-1][0],
                    "Optimal": points[-1][1],
                }
            )
            axes.annotate(
                str(restarts), points[-1], xytext=(3, -10), textcoords="offset points", size=8
            )
        axes.plot(*zip(*points, strict=True), "o-", label=name)
    axes.set(xscale="log", xlabel="ms a sentence (labels: restarts)", ylabel="% at the optimum")
    axes.legend(fontsize=8)
    plt.savefig(RESULTS / "flipping_tradeoff.png", dpi=110)
    report("flipping_tradeoff", f"{len(problems)} sentences of 16 to 62 words.", table(rows, ".2f"))


if __name__ == "__main__":
    main()
