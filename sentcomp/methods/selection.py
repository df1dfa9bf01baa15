"""Chooses each draft's words: freely, at a mean ratio or within a limit, and the runners-up."""

import heapq
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rcgf.problem import Problem, Solution
from rcgf.rules import RuleSet
from sentcomp.methods.calibration import find_bonus
from sentcomp.methods.draft import Draft, Part, keep_everything
from sentcomp.methods.sharing import Pool, Solver, cost_of, share, shortest, within
from sentcomp.text.tokens import count_words

_SPARE_RUNNERS_UP = 3  # some read the same as others, or turn out too long
_TIGHTENINGS = 12


class Selector:
    """`explore` does the many trial searches, and `solve` makes the final choices."""

    def __init__(self, rules: RuleSet, solve: Solver, explore: Solver) -> None:
        self._solve, self._explore = solve, explore
        levels = sorted({0, *(rule.relax or 0 for rule in rules.rules)})
        self._ladder = [rules, *(rules.relaxed(level) for level in levels[1:])]
        # Only a phrase to drop may also strand the words that depend on it.
        self._last_resort = RuleSet(r for r in self._ladder[-1].rules if r.family != "modifiers")

    def _rules(self, part: Part, rung: int = 0) -> RuleSet:
        """The strictest rules from this rung on under which the phrases to drop can go."""
        for rules in (*self._ladder[rung:], self._last_resort):
            if all(group[0].rule != "drop" for group in part.constraints(rules).refused):
                return rules
        return self._ladder[rung]

    def _free_problems(self, drafts: Sequence[Draft], bonus: float) -> list[list[Problem | None]]:
        return [[part.problem(self._rules(part), bonus) for part in d.parts] for d in drafts]

    def choose_freely(self, drafts: Sequence[Draft], bonus: float) -> None:
        for draft, problems in zip(drafts, self._free_problems(drafts, bonus), strict=True):
            draft.problems = problems
        for draft, solutions in zip(
            drafts, _solve_all([d.problems for d in drafts], self._solve), strict=True
        ):
            draft.choices = [solutions]

    def bonus_for(
        self, drafts: Sequence[Draft], mean_ratio: float, start: float, step: float
    ) -> float:
        words = np.array([count_words(draft.source.text) for draft in drafts])

        def rate_at(bonus: float) -> float:
            solved = _solve_all(self._free_problems(drafts, bonus), self._explore)
            deleted = [
                sum(part.word_counts[~s.keep].sum() for part, s in zip(d.parts, found, strict=True))
                for d, found in zip(drafts, solved, strict=True)
            ]
            return float(1 - np.mean(deleted / words))

        return find_bonus(rate_at, mean_ratio, start, step)

    def choose_within_limits(self, drafts: Sequence[Draft], bonus: float, document: bool) -> None:
        for draft in drafts:
            if draft.fits_already:
                problems = [p.problem(self._ladder[0], bonus, draft.budget) for p in draft.parts]
                draft.problems, draft.choices = [*problems], [list(map(keep_everything, problems))]
        # Punctuation is mended after the search, so a line can come out a few characters too long.
        # It is then searched again in less room.
        rooms = {draft: draft.room() for draft in drafts if not draft.fits_already}
        for _ in range(_TIGHTENINGS):
            met = self._choose_in(rooms, bonus, document)
            rooms = {draft: rooms[draft] for draft in met}
            for draft in met:
                assert draft.budget is not None
                excess = draft.budget.measure(draft.render(draft.choices[0])) - draft.budget.amount
                if excess <= 0:
                    del rooms[draft]
                    continue
                spent = sum(
                    cost_of(p, s)
                    for p, s in zip(draft.problems, draft.choices[0], strict=True)
                    if p
                )
                rooms[draft] = min(rooms[draft] - excess, spent - 1)

    def _choose_in(self, rooms: dict[Draft, int], bonus: float, document: bool) -> list[Draft]:
        """Returns the drafts that fit. The others get their shortest text under all the rules."""
        pools, strict = self._fitting_pools(rooms, bonus, document)
        for draft in rooms.keys() - pools.keys():
            pool = strict[draft]
            stays = [not optional for optional in pool.optional]
            stays[int(np.argmin(pool.least_costs))] |= not any(stays)
            draft.problems = [None] * len(stays)
            draft.choices = [
                [
                    s if k else p.nothing()
                    for p, s, k in zip(draft.parts, pool.shortest, stays, strict=True)
                ]
            ]
        budgets = share(list(pools.values()), self._explore)
        for (draft, pool), allotted in zip(pools.items(), budgets, strict=True):
            draft.problems = [
                within(p, b) if b >= 0 else None
                for p, b in zip(pool.problems, allotted, strict=True)
            ]
        for (draft, pool), solved in zip(
            pools.items(), _solve_all([d.problems for d in pools], self._solve), strict=True
        ):
            found = iter(solved)
            choice = [
                next(found) if p else part.nothing()
                for p, part in zip(draft.problems, draft.parts, strict=True)
            ]
            draft.choices = [
                [s if s.feasible else least for s, least in zip(choice, pool.shortest, strict=True)]
            ]
        return list(pools)

    def _fitting_pools(
        self, rooms: dict[Draft, int], bonus: float, document: bool
    ) -> tuple[dict[Draft, Pool], dict[Draft, Pool]]:
        """Gives up as little as it can: the weakest rules, then whole sentences, then the rest."""
        rungs = range(len(self._ladder))
        attempts = [(rung, False) for rung in rungs[:2] if not document] + [
            (r, True) for r in rungs
        ]
        fitting: dict[Draft, Pool] = {}
        strict: dict[Draft, Pool] = {}
        for rung, may_drop in attempts:
            pending = [draft for draft in rooms if draft not in fitting]
            problems = [
                [p.problem(self._rules(p, rung), bonus, d.budget) for p in d.parts] for d in pending
            ]
            least = _solve_all(problems, lambda batch: shortest(batch, self._explore))
            for draft, own, solutions in zip(pending, problems, least, strict=True):
                optional = [may_drop and not part.keep for part in draft.parts]
                pool = Pool(own, solutions, optional, rooms[draft])
                if pool.fits:
                    fitting[draft] = pool
                if rung == 0:
                    strict[draft] = pool
        return fitting, strict

    def add_runners_up(self, drafts: Sequence[Draft], count: int) -> None:
        """Rules out each sentence's best compressions one by one, then ranks their combinations."""
        count += _SPARE_RUNNERS_UP
        ranked = [[[solution] for solution in draft.choices[0]] for draft in drafts]
        searches = [
            (problem, found)
            for draft, own in zip(drafts, ranked, strict=True)
            for problem, found in zip(draft.problems, own, strict=True)
            if problem
        ]
        for _ in range(count - 1):
            searches = [
                (replace(p, constraints=p.constraints.excluding(f[-1].keep)), f)
                for p, f in searches
            ]
            solutions = self._solve([problem for problem, _ in searches])
            for (_, found), solution in zip(searches, solutions, strict=True):
                found += [solution] * solution.feasible
            searches = [
                s for s, solution in zip(searches, solutions, strict=True) if solution.feasible
            ]
        for draft, own in zip(drafts, ranked, strict=True):
            best = _best_combinations(own, count)
            draft.choices += best


def _solve_all(groups: Sequence[Sequence[Problem | None]], solve: Solver) -> list[list[Solution]]:
    """One batch for all the groups; a None gets no solution."""
    present = [[problem for problem in group if problem] for group in groups]
    solutions = iter(solve(list(itertools.chain(*present))))
    return [list(itertools.islice(solutions, len(group))) for group in present]


def _best_combinations(options: list[list[Solution]], count: int) -> list[list[Solution]]:
    combinations: list[tuple[float, list[Solution]]] = [(0.0, [])]
    for solutions in options:
        extended = (
            (total + s.score, chosen, s) for total, chosen in combinations for s in solutions
        )
        best = heapq.nlargest(count, extended, key=lambda entry: entry[0])
        combinations = [(total, [*chosen, s]) for total, chosen, s in best]
    return [chosen for _, chosen in combinations]
