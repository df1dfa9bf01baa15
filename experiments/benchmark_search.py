"""Flipping's search time against the ILP solvers' solve time, on the same score tables."""

import copy
import functools
import statistics
from typing import NamedTuple

import jax
from flipping_setup import CORPORA, Setup, optimal
from jax.experimental.compilation_cache import compilation_cache
from reporting import report, table, timed

from rcgf.problem import Problem, Solution
from rcgf.solvers.flipping import FlipConfig, flip
from rcgf.solvers.ilp import IlpConfig, formulate
from rcgf.solvers.programs import BACKENDS

SEARCHES = {"default": FlipConfig(), "K = 300, random starts": FlipConfig(300, "random", "word")}
STRIDES = {"glpk": 1, "highs": 6}  # the slower solver gets every sixth sentence


class Timing(NamedTuple):
    solutions: list[Solution]
    seconds: float
    stride: int = 1
    compiling: float | None = None

    @property
    def each(self) -> float:
        return self.seconds / len(self.solutions)


def solve(problems: list[Problem], solver: str, prune: bool) -> tuple[list[Solution], float]:
    """Only the time inside the solver counts, not that of building its program."""
    outcomes = [BACKENDS[solver](formulate(p, prune), IlpConfig().time_limit) for p in problems]
    keeps = [outcome.integers > 0.5 for outcome in outcomes if outcome.integers is not None]
    solutions = [Solution(k, p.scores.total(k)) for k, p in zip(keeps, problems, strict=True)]
    return solutions, sum(outcome.seconds for outcome in outcomes)


def main() -> None:
    setup = Setup(__doc__)
    problems = [problem for corpus in CORPORA for problem in setup.problems(corpus)]
    for problem in problems:  # flipping pays for this table itself
        vars(problem.constraints).pop("steps", None)
    copies = {name: [copy.deepcopy(problems) for _ in range(4)] for name in SEARCHES}

    timings: dict[str, Timing] = {}
    fastest = {}
    for prune in (False, True):
        own = {
            f"{solver}{', pruned' * prune}": Timing(*solve(problems[::n], solver, prune), stride=n)
            for solver, n in STRIDES.items()
        }
        fastest[prune] = min(timing.each for timing in own.values())
        timings |= own
    jax.config.update("jax_enable_compilation_cache", False)
    compilation_cache.reset_cache()
    jax.clear_caches()
    for name, config in SEARCHES.items():
        first, *later = (timed(functools.partial(flip, own, config)) for own in copies[name])
        seconds = statistics.median(seconds for _, seconds in later)
        timings[f"flipping, {name}"] = Timing(first[0], seconds, compiling=first[1] - seconds)

    exact = timings["glpk"].solutions
    rows = [
        {
            "Solver": name,
            "Sentences": len(t.solutions),
            "ms each": f"{1000 * t.each:.2f}",
            "Optimal": f"{statistics.fmean(optimal(t.solutions, exact[:: t.stride])):.1%}",
            "Speed / faster ILP": fastest[False] / t.each,
            "Speed / faster pruned ILP": fastest[True] / t.each,
            "Compiling (s)": t.compiling,
        }
        for name, t in timings.items()
    ]
    report("benchmark_search", table(rows))


if __name__ == "__main__":
    main()
