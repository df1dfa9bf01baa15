"""One text on its way through a deletion method: its sentences, their problems, and the choice."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Bool, Int

from rcgf.constraints import Constraints
from rcgf.problem import Limit, Problem, Scores, Solution
from rcgf.rules import RuleSet
from sentcomp.request import Budget, Request
from sentcomp.results import Alternative, Compression, Word
from sentcomp.text.layout import Source
from sentcomp.text.mending import Piece, join
from sentcomp.text.parsing import Sentence
from sentcomp.text.seams import cut
from sentcomp.text.tokens import count_words, is_stop

_CHARACTERS_PER_WORD = 6  # with its space: turns a bonus on words into one on characters


@dataclass
class Part:
    """A sentence with what the search needs."""

    sentence: Sentence
    scores: Scores
    keep: list[int]
    drop: list[list[int]]
    _constraints: dict[RuleSet, Constraints] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.word_counts = np.array([count_words(word) for word in self.sentence.parse.words])

    def constraints(self, rules: RuleSet) -> Constraints:
        if rules not in self._constraints:
            self._constraints[rules] = rules.constrain(self.sentence.parse, self.keep, self.drop)
        return self._constraints[rules]

    def costs(self, budget: Budget) -> Int[np.ndarray, " words"]:
        if budget.unit == "words":
            return self.word_counts
        return np.array([len(word) + 1 for word in self.sentence.parse.words])

    def problem(self, rules: RuleSet, bonus: float, budget: Budget | None = None) -> Problem:
        sizes = self.word_counts / 1
        if budget and budget.unit == "characters":
            sizes = self.costs(budget) / _CHARACTERS_PER_WORD
        scores = self.scores + Scores((bonus * sizes).astype(np.float32))
        limit = Limit(self.costs(budget), budget.amount) if budget else None
        return Problem(scores, self.constraints(rules), limit)

    def nothing(self) -> Solution:
        return Solution(np.zeros(len(self.word_counts), bool), 0.0)


class Draft:
    def __init__(
        self,
        source: Source,
        blocks: Sequence[Sequence[Sentence]],
        scores: Sequence[Scores],
        request: Request,
    ) -> None:
        self.source, self._blocks, self._request = source, blocks, request
        self.budget = request.budget(source.text)
        self._protected = set().union(*source.find(request.keep))
        unwanted = source.find(request.drop)
        self.parts = []
        for sentence, table in zip(itertools.chain(*blocks), scores, strict=True):
            position = {word.start: index for index, word in enumerate(sentence.words)}
            keep = [index for start, index in position.items() if start in self._protected]
            drop = [[position[s] for s in sorted(found) if s in position] for found in unwanted]
            self.parts.append(Part(sentence, table, keep, [group for group in drop if group]))
        self.problems: list[Problem | None] = []  # None for a sentence that goes whole
        self.choices: list[list[Solution]] = []  # best first, each with a solution per sentence

    @property
    def fits_already(self) -> bool:
        has_drops = any(part.drop for part in self.parts)
        return (
            self.budget is not None and not self.budget.missed(self.source.text) and not has_drops
        )

    def room(self) -> int:
        """The budget left for the words, after the layout and a guess at the punctuation."""
        assert self.budget is not None
        text, blocks = self.source.text, self.source.blocks
        edges = [0, *(edge for block in blocks for edge in (block.start, block.end)), len(text)]
        layout = sum(
            self.budget.measure(text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)
        )
        if self.budget.unit == "characters":  # the last word has no space, but a stop
            last_tokens = (block.tokens[-1].text for block in blocks)
            layout += sum(is_stop(token) - 1 for token in last_tokens)
        return self.budget.amount - layout

    def _pieces(self, solutions: Sequence[Solution]) -> list[list[Piece]]:
        keeps = (solution.keep for solution in solutions)
        return [
            cut(b, list(itertools.islice(keeps, len(b))), self._protected) for b in self._blocks
        ]

    def _join(self, blocks: list[list[Piece]]) -> str:
        text, pretokenized = self.source.text, self._request.pretokenized
        return self.source.assemble([join(text, pieces, pretokenized) for pieces in blocks])

    def render(self, solutions: Sequence[Solution]) -> str:
        return self._join(self._pieces(solutions))

    def excess(self) -> int:
        """How far the best choice is over the budget."""
        assert self.budget is not None
        return self.budget.measure(self.render(self.choices[0])) - self.budget.amount

    def result(self, rules: RuleSet) -> Compression:
        best = self.choices[0]
        pieces = self._pieces(best)
        output, warnings = self._join(pieces), list(self.source.warnings)
        warnings += self.budget.missed(output) if self.budget else []
        if any(solution.timed_out for solution in best):
            warnings.append("the ILP's time limit was hit, so this may not be the optimum")
        held: dict[int, dict[str, None]] = {}
        broken: dict[str, None] = {}
        for part, solution in zip(self.parts, best, strict=True):
            keep, words = solution.keep.tolist(), part.sentence.words
            for group in part.drop:
                if any(keep[word] for word in group):
                    phrase = " ".join(words[word].text for word in group)
                    warnings.append(
                        f"{phrase!r} cannot go without a negation, a kept phrase or everything"
                    )
            if not any(keep) or self.fits_already:
                continue
            for premise, conclusion, rule in part.constraints(rules).clauses:
                if rule not in ("not empty", "drop") and all(keep[word] for word in premise):
                    holding = [word for word in conclusion if keep[word]]
                    if not holding:
                        broken[rule] = None
                    elif len(holding) == 1:
                        held.setdefault(words[holding[0]].start, {})[rule] = None
        copied = {piece.source.start for block in pieces for piece in block if piece.source}
        record = tuple(
            Word(
                t.text,
                "copied" if t.start in copied else "deleted",
                t.start,
                tuple(held.get(t.start, ())),
            )
            for block in self.source.blocks
            for t in block.tokens
        )
        score = sum(solution.score for solution in best)
        return Compression(
            self.source.text,
            output,
            score,
            tuple(warnings),
            tuple(broken),
            record,
            self._alternatives(),
        )

    def _alternatives(self) -> tuple[Alternative, ...]:
        if self._request.n_best == 1:
            return ()
        distinct: dict[str, float] = {}
        for choice in self.choices:
            output = self.render(choice)
            if not (distinct and self.budget and self.budget.missed(output)):
                distinct.setdefault(output, sum(solution.score for solution in choice))
        return tuple(itertools.starmap(Alternative, distinct.items()))[: self._request.n_best]


def keep_everything(problem: Problem) -> Solution:
    keep: Bool[np.ndarray, " words"] = np.ones(len(problem), bool)
    return Solution(keep, problem.scores.total(keep))
