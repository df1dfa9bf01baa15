"""The exact integer linear program, with the same objective and constraints as flipping.

Bigram variables carry one unit of flow from the start to the end. At each word, trigram variables
pass that flow from a gap before it to a gap after it. Only the word variables are integer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from rcgf.parse import members
from rcgf.problem import Problem, Solution
from rcgf.solvers.flipping import flip
from rcgf.solvers.programs import BACKENDS, Program

if TYPE_CHECKING:
    import scipy.sparse


@dataclass(frozen=True)
class IlpConfig:
    solver: Literal["glpk", "highs"] = "glpk"
    time_limit: float = 60.0  # seconds for each sentence
    prune: bool = True  # leave out the bigrams that `Constraints.steps` forbids

    def __post_init__(self) -> None:
        if not 0 < self.time_limit <= 1e6:
            raise ValueError("time_limit must be above 0 and at most a million seconds")


def solve_ilp(problems: Sequence[Problem], config: IlpConfig | None = None) -> list[Solution]:
    """Solves to zero gap. Out of time, it returns the better of its incumbent and flipping's."""
    config = config or IlpConfig()
    solutions = []
    for problem in problems:
        outcome = BACKENDS[config.solver](formulate(problem, config.prune), config.time_limit)
        keep = np.zeros(len(problem), bool)
        if outcome.integers is None:
            keep[list(members(problem.constraints.witness))] = True
        else:
            keep = outcome.integers > 0.5
        best = Solution(keep, problem.scores.total(keep), outcome.integers is not None)
        if outcome.timed_out:
            best = max(best, *flip([problem]), key=lambda s: (s.feasible, s.score))
        solutions.append(Solution(best.keep, best.score, best.feasible, outcome.timed_out))
    return solutions


def formulate(problem: Problem, prune: bool) -> Program:
    """The first `len(problem)` variables are the keep bits."""
    n, scores = len(problem), problem.scores
    allowed = problem.constraints.steps if prune else np.triu(np.ones((n + 2, n + 2), bool), 1)
    source, target = allowed.nonzero()
    bigrams = n + np.arange(len(source))
    gains = [np.zeros(n), scores.steps()[source, target]]
    rows = _Rows()

    first = rows.add(1, 1, 1)
    rows.fill(first, bigrams[source == 0], 1)
    enters, leaves = target <= n, source > 0
    for word, is_word in ((target, enters), (source, leaves)):
        base = rows.add(n, 0, 0)
        rows.fill(base + np.arange(n), np.arange(n), -1)
        rows.fill(base + word[is_word] - 1, bigrams[is_word], 1)

    if scores.trigram is not None:
        reach = scores.trigram.shape[1]
        gap = np.minimum(target - source - 1, reach)  # gaps beyond the band count as one
        has_gap = np.zeros((2, n + 2, reach + 1), bool)
        has_gap[0, target[enters], gap[enters]] = has_gap[1, source[leaves], gap[leaves]] = True
        row_of = rows.add(has_gap.sum(), 0, 0) + has_gap.cumsum().reshape(has_gap.shape) - 1
        centre, before, after = (has_gap[0][:, :, None] & has_gap[1][:, None, :]).nonzero()
        trigrams = n + len(bigrams) + np.arange(len(centre))
        gains.append(np.pad(scores.trigram, ((0, 0), (0, 1), (0, 1)))[centre, before, after])
        rows.fill(row_of[0, target[enters], gap[enters]], bigrams[enters], -1)
        rows.fill(row_of[1, source[leaves], gap[leaves]], bigrams[leaves], -1)
        rows.fill(row_of[0, centre, before], trigrams, 1)
        rows.fill(row_of[1, centre, after], trigrams, 1)

    for premise, conclusion in dict.fromkeys(c[:2] for c in problem.constraints.clauses):
        row = rows.add(1, 1 - len(premise), np.inf)
        rows.fill(row, np.array(premise, int), -1)
        rows.fill(row, np.array(conclusion, int), 1)
    if problem.limit:
        rows.fill(rows.add(1, -np.inf, problem.limit.budget), np.arange(n), problem.limit.costs)

    objective = np.concatenate(gains).astype(float)
    lower, upper = np.array(rows.bounds).T
    return Program(objective, rows.matrix(len(objective)), lower, upper, integers=n)


class _Rows:
    def __init__(self) -> None:
        self.bounds: list[tuple[float, float]] = []
        self._entries: list[Sequence[np.ndarray]] = []

    def add(self, count: int, lower: float, upper: float) -> int:
        """Returns the first new row's number."""
        self.bounds += [(lower, upper)] * count
        return len(self.bounds) - count

    def fill(self, rows: np.ndarray | int, columns: np.ndarray, values: np.ndarray | int) -> None:
        self._entries.append(np.broadcast_arrays(rows, columns, values))

    def matrix(self, columns: int) -> "scipy.sparse.csr_array":
        import scipy.sparse

        row, column, value = map(np.concatenate, zip(*self._entries, strict=True))
        shape = (len(self.bounds), columns)
        return scipy.sparse.csr_array((value.astype(float), (row, column)), shape)
