"""`--n-best` for deletion: rule out each sentence's results one by one, and rank combinations."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from rcgf.problem import Solution
from sentcomp.methods.draft import Draft
from sentcomp.methods.sharing import Solver

_SPARE = 3  # some read the same as others, or turn out too long


def add_runners_up(drafts: Sequence[Draft], count: int, solve: Solver) -> None:
    count += _SPARE
    ranked = {draft: [[solution] for solution in draft.choices[0]] for draft in drafts}
    searches = [
        (problem, found)
        for draft in drafts
        for problem, found in zip(draft.problems, ranked[draft], strict=True)
        if problem
    ]
    for _ in range(count - 1):
        rest = [replace(p, constraints=p.constraints.excluding(f[-1].keep)) for p, f in searches]
        outcomes = list(zip(rest, (found for _, found in searches), solve(rest), strict=True))
        searches = []
        for problem, found, solution in outcomes:
            if solution.feasible:
                found.append(solution)
                searches.append((problem, found))
    for draft in drafts:
        draft.choices += _best_combinations(ranked[draft], count)


def _best_combinations(options: list[list[Solution]], count: int) -> list[list[Solution]]:
    combinations: list[tuple[float, list[Solution]]] = [(0.0, [])]
    for solutions in options:
        longer = ((total + s.score, chosen, s) for total, chosen in combinations for s in solutions)
        best = heapq.nlargest(count, longer, key=lambda entry: entry[0])
        combinations = [(total, [*chosen, s]) for total, chosen, s in best]
    return [chosen for _, chosen in combinations]
