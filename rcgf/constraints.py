"""Constraints as data. Each of Eq. 2 to 12 is a clause over the keep bits."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from rcgf.parse import Parse, as_bits, members


class Clause(NamedTuple):
    """If every word of `premise` is kept, some word of `conclusion` is.

    Pre-specification: `() -> (i,)` keeps and `(i,) -> ()` drops. Head: `(j,) -> (i,)`.
    Simultaneous: that both ways, or `(j, k) -> (i,)` for Eq. 9. Non-local: `() -> verbs`.
    """

    premise: tuple[int, ...]
    conclusion: tuple[int, ...]
    rule: str

    def holds(self, keep: Sequence[bool] | Bool[np.ndarray, " words"]) -> bool:
        return any(keep[i] for i in self.conclusion) or not all(keep[i] for i in self.premise)


class Constraints:
    """Clauses that can all be met, with what follows from them. Sets of words are bits.

    Keeping every word satisfies all clauses but those that drop, so only a drop can contradict.
    `drops` are therefore taken in order, each whole or not at all, and the rest are `refused`.
    """

    def __init__(
        self, parse: Parse, clauses: Iterable[Clause] = (), drops: Iterable[Sequence[Clause]] = ()
    ) -> None:
        self.parse = parse
        everything = (1 << len(parse)) - 1
        self.clauses = [*clauses, Clause((), tuple(range(len(parse))), "not empty")]
        links = [(p[0], c[0]) for p, c, _ in self.clauses if len(p) == 1 == len(c)]
        self.needs = _closure(links, len(parse))  # keeping a word keeps all of these
        self.needed_by = _closure([(b, a) for a, b in links], len(parse))
        self.required = 0
        self.general: list[tuple[int, int]] = []  # the clauses that closure cannot express
        for premise, conclusion, _ in self.clauses:
            if not premise and len(conclusion) == 1:
                self.required |= self.needs[conclusion[0]]
            elif len(premise) != 1 or len(conclusion) != 1:
                self.general.append((as_bits(premise), as_bits(conclusion)))

        self.dropped = 0
        self.witness = everything  # a large compression that meets every clause
        self.refused: list[Sequence[Clause]] = []
        for group in drops:
            dropped = self.dropped
            for clause in group:
                dropped |= self.needed_by[clause.premise[0]]
            if witness := self._shrink(everything & ~dropped):
                self.dropped, self.witness = dropped, witness
                self.clauses += group
            else:
                self.refused.append(group)

    def _shrink(self, keep: int) -> int:
        """Drops words until every clause holds. Returns 0 if that fails."""
        while keep & self.required == self.required:
            broken = [p for p, c in self.general if keep & p == p and not keep & c]
            if not broken:
                return keep
            optional = broken[0] & ~self.required
            if not optional:
                break
            keep &= ~self.needed_by[optional.bit_length() - 1]
        return 0

    def excluding(self, keep: Bool[np.ndarray, " words"]) -> "Constraints":
        """The same constraints, with one compression ruled out."""
        kept, gone = (tuple(np.flatnonzero(side).tolist()) for side in (keep, ~keep))
        other = object.__new__(Constraints)
        other.__dict__.update(self.__dict__)
        other.clauses = [*self.clauses, Clause(kept, gone, "already found")]
        other.general = [*self.general, (as_bits(kept), as_bits(gone))]
        return other

    def violated(self, keep: Bool[np.ndarray, " words"]) -> list[Clause]:
        return [clause for clause in self.clauses if not clause.holds(keep)]

    @functools.cached_property
    def steps(self) -> Bool[np.ndarray, "words+2 words+2"]:
        """Whether position `j` may follow position `i`, counting the start as 0 and the end.

        A step keeps both its ends and drops all between, which alone can break a clause. Where the
        tree is projective and every word needs its head, no other check is needed.
        """
        size = len(self.parse) + 2
        always = self.required << 1 | 1 | 1 << size - 1
        needs = [always, *(always | bits << 1 for bits in self.needs), always]
        ahead = [bits >> i + 1 for i, bits in enumerate(needs)]
        furthest = [i + (bits & -bits).bit_length() for i, bits in enumerate(ahead)]
        earliest = [(bits & (1 << j) - 1).bit_length() - 1 for j, bits in enumerate(needs)]
        for word in members(self.dropped):
            furthest[word + 1], earliest[word + 1] = 0, size
        j = np.arange(size)
        i = j[:, None]
        allowed = (i < j) & (j <= np.array(furthest)[:, None]) & (i >= np.array(earliest))
        for premise, conclusion in self.general:
            if not conclusion or premise.bit_count() > 2:
                continue
            first, last = (conclusion & -conclusion).bit_length(), conclusion.bit_length()
            triggered = np.True_
            for word in members(premise & ~self.required):
                implied = np.array([bits >> word + 1 & 1 for bits in needs], bool)
                triggered = triggered & (implied[:first, None] | implied[last + 1 :])
            allowed[:first, last + 1 :] &= ~triggered
        return allowed


def _closure(links: list[tuple[int, int]], size: int) -> list[int]:
    reach = [1 << word for word in range(size)]
    changed = True
    while changed:
        changed = False
        for source, target in links:
            if reach[target] & ~reach[source]:
                reach[source] |= reach[target]
                changed = True
        links = links[::-1]  # so that a long chain takes two passes in either direction
    return reach
