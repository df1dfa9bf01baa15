"""The significance weight of Eq. 13: (l / N) * f_i * log(F_A / F_i), for nouns and verbs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rcgf.parse import ROOT, Parse
from rcgf.problem import Scores
from rcgf.scorers.ngrams import word_class

TOPIC_POS = frozenset(("NOUN", "PROPN", "VERB"))
_CLAUSES = frozenset(("ccomp", "xcomp", "advcl", "relcl", "acl", "csubj", "csubjpass", "pcomp"))


def document_counts(parses: Iterable[Parse]) -> Counter[str]:
    """f_i."""
    return Counter(form for parse in parses for form in parse.forms)


def clause_depths(parse: Parse) -> list[int]:
    """l, which is 1 in the main clause."""
    depths = [1] * len(parse)
    for word in parse.top_down:
        if parse.heads[word] != ROOT:
            depths[word] = depths[parse.heads[word]] + (parse.labels[word] in _CLAUSES)
    return depths


@dataclass(frozen=True)
class Significance:
    counts: Mapping[str, int]  # F_i; a word that is not listed counts once
    topic_total: float  # F_A

    def count(self, form: str) -> int:
        return self.counts.get(word_class(form), 1)

    def scores(self, parse: Parse, document: Mapping[str, int]) -> Scores:
        depths = clause_depths(parse)
        weights = [
            depth * document[form] * max(math.log(self.topic_total / self.count(form)), 0)
            if pos in TOPIC_POS
            else 0
            for form, pos, depth in zip(parse.forms, parse.pos, depths, strict=True)
        ]
        return Scores(np.array(weights, np.float32) / max(depths))
