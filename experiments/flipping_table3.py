"""Table 3 of the flipping paper: how often flipping reaches the ILP's optimum, with LM+Disc."""

import math
from dataclasses import replace

import numpy as np
from flipping_setup import CORPORA, SHORT, Setup, optimal
from reporting import report, table

from rcgf.problem import Limit, Problem, Scores
from rcgf.solvers.flipping import FlipConfig, flip
from rcgf.solvers.ilp import solve_ilp

SEARCHES = {
    "default": FlipConfig(),
    "the paper's (K = 300)": FlipConfig(restarts=300, starts="random", moves="word"),
}


def halved(problem: Problem, bonus: float) -> Problem:
    """As `--ratio 0.5` poses it."""
    n = len(problem)
    scores = problem.scores + Scores(np.full(n, bonus, np.float32))
    return replace(problem, scores=scores, limit=Limit(np.ones(n, int), math.ceil(n / 2)))


def main() -> None:
    setup, rows = Setup(__doc__), []
    for corpus in CORPORA:
        free = setup.problems(corpus)
        limited = [halved(problem, setup.model.fill_bonus) for problem in free]
        is_short = np.array([len(problem) <= SHORT for problem in free])
        for limit, problems in (("none", free), ("half the words", limited)):
            exact = solve_ilp(problems)
            if any(solution.timed_out for solution in exact):
                raise SystemExit("the ILP hit its time limit, so the optimum is not known")
            for name, config in SEARCHES.items():
                hits = np.array(optimal(flip(problems, config), exact))
                row = {"Corpus": corpus, "Limit": limit, "Search": name}
                for title, group in ((f"Up to {SHORT} words", is_short), ("Longer", ~is_short)):
                    row[title] = f"{hits[group].mean():.1%} of {group.sum()}"
                rows.append(row)
    report("flipping_table3", table(rows))


if __name__ == "__main__":
    main()
