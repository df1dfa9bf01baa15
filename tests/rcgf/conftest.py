import itertools

import numpy as np
import pytest

from rcgf import Limit, Parse, Problem, RuleSet, Scores

POS = {"N": "NOUN", "V": "VERB", "J": "ADJ", "R": "ADV", "I": "ADP", "P": "PRON", "M": "AUX"}
KINDS = [
    ("big", "JJ", "amod"),
    ("the", "DT", "det"),
    ("dog", "NN", "nsubj"),
    ("cat", "NN", "dobj"),
    ("him", "PRP", "dative"),
    ("not", "RB", "neg"),
    ("in", "IN", "prep"),
    ("town", "NN", "pobj"),
    ("and", "CC", "cc"),
    ("hen", "NN", "conj"),
    ("ran", "VBD", "conj"),
    ("said", "VBD", "ccomp"),
    ("if", "IN", "mark"),
    ("left", "VBD", "advcl"),
    ("soon", "RB", "advmod"),
    ("soon", "RB", "advmod"),
]


def written_parse(text):
    """Reads `word/TAG/label/head` items; heads count from 1, and other items are punctuation."""
    rows, gaps = [], [""]
    for item in text.split():
        if "/" in item:
            word, tag, label, head = item.split("/")
            rows.append((word, tag, POS.get(tag[0], "X"), label, int(head) - 1))
            gaps.append("")
        else:
            gaps[-1] += item
    return Parse(*zip(*rows, strict=True), gaps)


def random_parse(rng, n):
    heads = [-1] * n
    spans = [(0, n, -1)]
    while spans:
        start, end, parent = spans.pop()
        head = int(rng.integers(start, end))
        heads[head] = parent
        for low, high in ((start, head), (head + 1, end)):
            cuts = sorted({low, high, *rng.integers(low, high + 1, 2).tolist()})
            spans += [(a, b, head) for a, b in itertools.pairwise(cuts)]
    kinds = [("saw", "VBD", "ROOT") if h < 0 else KINDS[rng.integers(len(KINDS))] for h in heads]
    words, tags, labels = zip(*kinds, strict=True)
    gaps = [""] * (n + 1)
    if rng.random() < 0.3:
        start, end = sorted(rng.choice(n + 1, 2, replace=False))
        gaps[start], gaps[end] = "(", ")"
    return Parse(words, tags, [POS.get(tag[0], "X") for tag in tags], labels, heads, gaps)


def random_problem(seed, n, preset="default", budget=None):
    rng = np.random.default_rng(seed)
    shapes = ((n,), (n + 2, n + 2), (n + 2, 4, 4))
    scores = Scores(*(rng.normal(size=shape).astype(np.float32) for shape in shapes))
    limit = None if budget is None else Limit(rng.integers(1, 3, n), budget)
    return Problem(scores, RuleSet.preset(preset).constrain(random_parse(rng, n)), limit)


def feasible_masks(constraints):
    masks = map(np.array, itertools.product((False, True), repeat=len(constraints.parse)))
    return [keep for keep in masks if all(clause.holds(keep) for clause in constraints.clauses)]


@pytest.fixture(name="written_parse")
def _written_parse():
    return written_parse


@pytest.fixture(name="random_problem", scope="session")
def _random_problem():
    return random_problem


@pytest.fixture(name="feasible_masks", scope="session")
def _feasible_masks():
    return feasible_masks
