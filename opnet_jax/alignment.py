"""A monolingual word aligner in Jacana's place, and the operation labels of Section 5.1."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from opnet_jax.vocabulary import fold

Links = frozenset[tuple[int, int]]  # (source position, target position)


@dataclass(frozen=True)
class Aligner:
    """Links identical words in order, then moved ones, then equal lemmas, then similar vectors.

    Both mappings are keyed by folded words, and either may be empty.
    """

    lemmas: Mapping[str, str] = field(default_factory=dict)
    vectors: Mapping[str, Float[np.ndarray, " dimensions"]] = field(default_factory=dict)
    min_similarity: float = 0.65

    def __call__(self, source: Sequence[str], target: Sequence[str]) -> Links:
        source, target = list(map(fold, source)), list(map(fold, target))
        blocks = difflib.SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()
        linked = {j + k: i + k for i, j, size in blocks for k in range(size)}
        for similarity in (self._identical, self._same_lemma, self._cosine):
            if len(linked) < len(target):
                _link_leftovers(source, target, linked, similarity)
        return frozenset((i, j) for j, i in linked.items())

    @staticmethod
    def _identical(a: str, b: str) -> float:
        return a == b

    def _same_lemma(self, a: str, b: str) -> float:
        return self.lemmas.get(a, a) == self.lemmas.get(b, b)

    def _cosine(self, a: str, b: str) -> float:
        # Short function words all lie close together, so their vectors would link at random.
        if min(len(a), len(b)) < 4 or a not in self.vectors or b not in self.vectors:
            return 0.0
        u, v = self.vectors[a], self.vectors[b]
        cosine = float(u @ v / max(np.sqrt((u @ u) * (v @ v)), 1e-9))
        return cosine if cosine >= self.min_similarity else 0.0


def _link_leftovers(
    source: Sequence[str],
    target: Sequence[str],
    linked: dict[int, int],
    similarity: Callable[[str, str], float],
) -> None:
    """Gives each unlinked target word its most similar free source word, the nearest on a tie."""
    free = set(range(len(source))).difference(linked.values())
    anchor = -1
    for j, word in enumerate(target):
        if j not in linked and free:
            score, _, i = max((similarity(source[i], word), -abs(i - anchor - 1), i) for i in free)
            if score > 0:
                linked[j] = i
                free.remove(i)
        anchor = linked.get(j, anchor)


def parse_links(line: str) -> Links:
    """Reads one line of an outside aligner's `i-j` pairs, counted from 0."""
    pairs = [pair.split("-") for pair in line.split()]
    for pair in pairs:
        if len(pair) != 2 or not all(map(str.isdecimal, pair)):
            raise ValueError(f"expected links like 3-2, found {'-'.join(pair)!r}")
    return frozenset((int(i), int(j)) for i, j in pairs)


def operations(
    source: Sequence[str], target: Sequence[str], links: Links
) -> tuple[list[bool], list[int]]:
    """Which source words are retained, and where each target word is copied from, or -1."""
    source, target = list(map(fold, source)), list(map(fold, target))
    in_target = set(target)
    retained = [word in in_target for word in source]
    copied_from = [-1] * len(target)
    for i, j in sorted(links):
        retained[i] = True
        if source[i] == target[j]:
            copied_from[j] = i
    return retained, copied_from
