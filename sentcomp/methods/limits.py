"""Chooses each draft's words within its hard limit, giving up as little as it can."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentcomp.methods.draft import Draft, keep_everything
from sentcomp.methods.selection import Ladder, solve_drafts
from sentcomp.methods.sharing import Pool, Solver, cost_of, share, shortest, within

_TIGHTENINGS = 12
_RUNGS_BEFORE_SENTENCES = 2  # the whole rule set, and then without its weakest rules


@dataclass(frozen=True)
class Fitter:
    ladder: Ladder
    bonus: float
    document: bool
    explore: Solver  # for the many trial searches
    solve: Solver  # for the final choices

    def choose(self, drafts: Sequence[Draft]) -> None:
        rooms = {draft: draft.room() for draft in drafts if not draft.fits_already}
        for draft in (draft for draft in drafts if draft not in rooms):
            rules = self.ladder.rungs[0]
            problems = [part.problem(rules, self.bonus, draft.budget) for part in draft.parts]
            draft.problems, draft.choices = [*problems], [list(map(keep_everything, problems))]
        # Punctuation is mended after the search, so a line can come out a few characters too long.
        # It is then searched again in less room.
        for _ in range(_TIGHTENINGS):
            excesses = {draft: draft.excess() for draft in self._choose_in(rooms)}
            rooms = {d: min(rooms[d] - n, _spent(d) - 1) for d, n in excesses.items() if n > 0}

    def _choose_in(self, rooms: dict[Draft, int]) -> list[Draft]:
        """Returns the drafts that fit. The others get their shortest text under all the rules."""
        pools, strict = self._pools(rooms)
        for draft in rooms.keys() - pools.keys():
            _settle_for_shortest(draft, strict[draft])
        fitting = list(pools)
        for draft, budgets in zip(fitting, share(list(pools.values()), self.explore), strict=True):
            pairs = zip(pools[draft].problems, budgets, strict=True)
            draft.problems = [within(p, budget) if budget >= 0 else None for p, budget in pairs]
        for draft, solutions in zip(fitting, solve_drafts(fitting, self.solve), strict=True):
            options = zip(solutions, pools[draft].shortest, strict=True)
            draft.choices = [[found if found.feasible else least for found, least in options]]
        return fitting

    def _pools(self, rooms: dict[Draft, int]) -> tuple[dict[Draft, Pool], dict[Draft, Pool]]:
        """Each draft's first pool that fits, if any, and its pool under all the rules."""
        rungs = range(len(self.ladder.rungs))
        with_all = () if self.document else rungs[:_RUNGS_BEFORE_SENTENCES]
        attempts = [*((rung, False) for rung in with_all), *((rung, True) for rung in rungs)]
        fitting: dict[Draft, Pool] = {}
        strict: dict[Draft, Pool] = {}
        for rung, sentences_may_go in attempts:
            problems = {
                d: [p.problem(self.ladder.rules(p, rung), self.bonus, d.budget) for p in d.parts]
                for d in rooms
                if d not in fitting
            }
            least = iter(shortest(list(itertools.chain(*problems.values())), self.explore))
            for draft, own in problems.items():
                optional = [sentences_may_go and not part.keep for part in draft.parts]
                pool = Pool(own, list(itertools.islice(least, len(own))), optional, rooms[draft])
                if pool.fits:
                    fitting[draft] = pool
                if rung == 0:
                    strict[draft] = pool
        return fitting, strict


def _spent(draft: Draft) -> int:
    pairs = zip(draft.problems, draft.choices[0], strict=True)
    return sum(cost_of(problem, solution) for problem, solution in pairs if problem)


def _settle_for_shortest(draft: Draft, pool: Pool) -> None:
    stays = [not optional for optional in pool.optional]
    if not any(stays):
        stays[int(np.argmin(pool.least_costs))] = True
    rows = zip(draft.parts, pool.shortest, stays, strict=True)
    draft.problems = [None] * len(stays)
    draft.choices = [[least if is_kept else part.nothing() for part, least, is_kept in rows]]
