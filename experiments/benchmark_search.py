"""Flipping's search time against the ILP solvers' solve time, on the same score tables."""

import copy
import functools
import statistics

import jax
from flipping_setup import CORPORA, Setup, optimal
from jax.experimental.compilation_cache import compilation_cache
from reporting import report, table, timed

from rcgf.problem import Problem, Solution
from rcgf.solvers.flipping import FlipConfig, flip
from rcgf.solvers.ilp import IlpConfig, formulate
from rcgf.solvers.programs import BACKENDS

SEARCHES = {"default": FlipConfig(), "K = 300, random starts": FlipConfig(300, "random", "word")}


def solve(problems: list[Problem], solver: str, prune: bool) -> tuple[list[Solution], float]:
    """Only the time inside the solver counts, not that of building its program."""
    outcomes = [BACKENDS[solver](formulate(p, prune), IlpConfig().time_limit) for p in problems]
    keeps = [outcome.integers > 0.5 for outcome in outcomes if outcome.integers is not None]
    solutions = [Solution(k, p.scores.total(k)) for k, p in zip(keeps, problems, strict=True)]
    return solutions, sum(outcome.seconds for outcome in outcomes)


def main() -> None:
    setup, rows = Setup(__doc__), []
    jax.config.update("jax_enable_compilation_cache", False)
    compilation_cache.reset_cache()
    for corpus in CORPORA:
        problems = setup.problems(corpus)
        for problem in problems:  # flipping pays for this table itself
            vars(problem.constraints).pop("steps", None)
        copies = {name: [copy.deepcopy(problems) for _ in range(4)] for name in SEARCHES}
        solved = {
            (s, prune): solve(problems, s, prune) for prune in (False, True) for s in BACKENDS
        }
        exact = solved["glpk", False][0]
        fastest = {prune: min(solved[s, prune][1] for s in BACKENDS) for prune in (False, True)}

        timings: dict[str, tuple[list[Solution], float, float | None]] = {
            f"{s}{', pruned' * prune}": (*result, None) for (s, prune), result in solved.items()
        }
        jax.clear_caches()
        for name, config in SEARCHES.items():
            first, *later = (timed(functools.partial(flip, own, config)) for own in copies[name])
            seconds = statistics.median(seconds for _, seconds in later)
            timings[f"flipping, {name}"] = (first[0], seconds, first[1] - seconds)
        for name, (solutions, seconds, compiling) in timings.items():
            rows.append(
                {
                    "Corpus": corpus,
                    "Solver": name,
                    "ms a sentence": f"{1000 * seconds / len(problems):.2f}",
                    "Optimal": f"{statistics.fmean(optimal(solutions, exact)):.1%}",
                    "Speed / faster ILP": fastest[False] / seconds,
                    "Speed / faster pruned ILP": fastest[True] / seconds,
                    "Compiling (s)": compiling,
                }
            )
    report("benchmark_search", table(rows))


if __name__ == "__main__":
    main()
