"""Chooses each draft's words, freely or at a mean ratio, under rules that can be relaxed."""

from collections.abc import Sequence

import numpy as np

from rcgf.parse import as_bits
from rcgf.problem import Problem, Solution
from rcgf.rules import RuleSet
from sentcomp.methods.calibration import find_bonus
from sentcomp.methods.draft import Draft, Part
from sentcomp.methods.sharing import Solver
from sentcomp.text.tokens import count_words


class Ladder:
    """A rule set, and then the same with more and more of its rules relaxed."""

    def __init__(self, rules: RuleSet) -> None:
        levels = sorted({rule.relax for rule in rules.rules if rule.relax})
        self.rungs = [rules, *map(rules.relaxed, levels)]
        # Only a phrase to drop may also strand the words that depend on it.
        self._last_resort = RuleSet(
            r for r in self.rungs[-1].rules if r.family not in ("modifiers", "coordination")
        )

    def rules(self, part: Part, rung: int = 0) -> RuleSet:
        """The strictest rules from this rung on under which the phrases to drop can go."""
        for rules in self.rungs[rung:]:
            if all(group[0].rule != "drop" for group in part.constraints(rules).refused):
                return rules
        # Not if they took a bound word with them: without "is not", "is not safe" turns around.
        unwanted = as_bits([word for group in part.drop for word in group])
        takes_no_other = part.constraints(self._last_resort).dropped == unwanted
        return self._last_resort if takes_no_other else self.rungs[rung]


def solve_drafts(drafts: Sequence[Draft], solve: Solver) -> list[list[Solution]]:
    """Solves all their problems as one batch. A sentence without a problem goes whole."""
    problems: list[Problem] = [p for draft in drafts for p in draft.problems if p]
    found = iter(solve(problems))
    return [
        [next(found) if p else part.nothing() for part, p in zip(d.parts, d.problems, strict=True)]
        for d in drafts
    ]


def choose_freely(drafts: Sequence[Draft], ladder: Ladder, bonus: float, solve: Solver) -> None:
    for draft in drafts:
        draft.problems = [part.problem(ladder.rules(part), bonus) for part in draft.parts]
    for draft, solutions in zip(drafts, solve_drafts(drafts, solve), strict=True):
        draft.choices = [solutions]


def bonus_for_mean(
    drafts: Sequence[Draft], ladder: Ladder, mean_ratio: float, step: float, solve: Solver
) -> float:
    words = np.array([count_words(draft.source.text) for draft in drafts])

    def deleted(draft: Draft) -> int:
        pairs = zip(draft.parts, draft.choices[0], strict=True)
        return sum(part.word_counts[~solution.keep].sum() for part, solution in pairs)

    def rate_at(bonus: float) -> float:
        choose_freely(drafts, ladder, bonus, solve)
        return float(1 - np.mean(list(map(deleted, drafts)) / words))

    return find_bonus(rate_at, mean_ratio, 0.0, step)
