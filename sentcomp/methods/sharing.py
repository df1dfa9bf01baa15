"""Shares one budget among several sentences, by what each word would add to their scores."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rcgf.problem import Limit, Problem, Scores, Solution

Solver = Callable[[Sequence[Problem]], list[Solution]]

_SHARES = np.linspace(0.2, 1, 9)  # of a sentence's full cost, at which its score is sampled
_TOP_UPS = 3
_TOP_UP_CANDIDATES = 12
_GOLDEN = 0.6180339887


def cost_of(problem: Problem, solution: Solution) -> int:
    assert problem.limit is not None
    return int(problem.limit.costs[solution.keep].sum())


def _full_cost(problem: Problem) -> int:
    assert problem.limit is not None
    return int(problem.limit.costs.sum())


def within(problem: Problem, budget: int) -> Problem:
    assert problem.limit is not None
    return replace(problem, limit=Limit(problem.limit.costs, budget))


def shortest(problems: Sequence[Problem], solve: Solver) -> list[Solution]:
    """The cheapest compression of each problem, and among those the best."""
    priced = []
    for problem in problems:
        assert problem.limit is not None
        scores = problem.scores
        scale = 0.5 / (np.abs(scores.steps()).max(0).sum() + 1)  # all scores are worth under a word
        price = Scores(-problem.limit.costs.astype(np.float32))
        priced.append(Problem(scores * float(scale) + price, problem.constraints))
    return [
        Solution(s.keep, p.scores.total(s.keep))
        for p, s in zip(problems, solve(priced), strict=True)
    ]


class _Point(NamedTuple):
    cost: int
    score: float


@dataclass
class Pool:
    """Sentences with one budget."""

    problems: list[Problem]
    shortest: list[Solution]
    optional: list[bool]  # may go whole
    budget: int

    @property
    def least_costs(self) -> list[int]:
        return [cost_of(*pair) for pair in zip(self.problems, self.shortest, strict=True)]

    @property
    def fits(self) -> bool:
        costs = self.least_costs
        needed = [cost for cost, optional in zip(costs, self.optional, strict=True) if not optional]
        return (sum(needed) if needed else min(costs)) <= self.budget


def share(pools: Sequence[Pool], solve: Solver) -> list[list[int]]:
    """Each sentence's budget, which is -1 if it goes. Every pool must fit."""
    several = [pool for pool in pools if len(pool.problems) > 1]
    samples = [
        [
            [within(p, int(b)) for b in np.unique(np.ceil(_SHARES * _full_cost(p))) if least < b]
            for p, least in zip(pool.problems, pool.least_costs, strict=True)
        ]
        for pool in several
    ]
    solved = iter(solve([p for pool in samples for sentence in pool for p in sentence]))
    chosen = {}
    for pool, sentences in zip(several, samples, strict=True):
        frontiers = []
        for problem, least, sampled in zip(pool.problems, pool.shortest, sentences, strict=True):
            found = [least, *itertools.islice(solved, len(sampled))]
            frontiers.append([_Point(cost_of(problem, s), s.score) for s in found if s.feasible])
        chosen[id(pool)] = _choose(pool, frontiers)
    for _ in range(_TOP_UPS):
        _top_up([(pool, chosen[id(pool)]) for pool in several], solve)
    return [
        [point.cost if point else -1 for point in chosen[id(pool)]]
        if id(pool) in chosen
        else [pool.budget]
        for pool in pools
    ]


def _choose(pool: Pool, frontiers: list[list[_Point]]) -> list[_Point | None]:
    """Starts from the least and keeps buying the upgrade with the most score per cost."""
    optional = list(pool.optional)
    if all(optional):  # something has to stay: the best sentence that fits
        fitting = [
            (p.score / max(p.cost, 1), -i)
            for i, f in enumerate(frontiers)
            for p in f
            if p.cost <= pool.budget
        ]
        optional[-max(fitting)[1]] = False
    chosen = [
        None if goes else min(points) for points, goes in zip(frontiers, optional, strict=True)
    ]
    slack = pool.budget - sum(point.cost for point in chosen if point)

    def best_upgrade(index: int) -> tuple[float, float, int, _Point] | None:
        now = chosen[index] or _Point(0, 0.0)
        options = [
            # Equal sentences tie; the golden ratio spreads their upgrades evenly over the text.
            (round((now.score - p.score) / (p.cost - now.cost), 4), index * _GOLDEN % 1, index, p)
            for p in frontiers[index]
            if 0 < p.cost - now.cost <= slack
        ]
        return min(options, default=None)

    queue = sorted(filter(None, map(best_upgrade, range(len(chosen)))))
    while queue:
        *_, index, point = heapq.heappop(queue)
        extra = point.cost - (chosen[index] or _Point(0, 0.0)).cost
        if extra <= slack:
            chosen[index], slack = point, slack - extra
        if upgrade := best_upgrade(index):
            heapq.heappush(queue, upgrade)
    return chosen


def _top_up(pools: Sequence[tuple[Pool, list[_Point | None]]], solve: Solver) -> None:
    """Gives what is left of each budget to the sentence that gains most by it."""
    offers = []
    for pool, chosen in pools:
        if slack := pool.budget - sum(point.cost for point in chosen if point):
            staying = sorted((i * _GOLDEN % 1, i, point) for i, point in enumerate(chosen) if point)
            offers += [
                (chosen, i, point, within(pool.problems[i], point.cost + slack))
                for _, i, point in staying[:_TOP_UP_CANDIDATES]
            ]
    solutions = solve([problem for *_, problem in offers])
    served = set()
    for (chosen, index, point, problem), solution in sorted(
        zip(offers, solutions, strict=True), key=lambda pair: pair[0][2].score - pair[1].score
    ):
        if solution.feasible and solution.score > point.score and id(chosen) not in served:
            served.add(id(chosen))
            chosen[index] = _Point(cost_of(problem, solution), solution.score)
