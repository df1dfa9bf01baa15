"""Compression rate and n-gram F1, over words alone: case and punctuation change nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import TypeVar

from sentcomp.corpora import Example

_WORD = re.compile(r"\w+")

Item = TypeVar("Item")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def count_ngrams(tokens: Sequence[str], order: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[start : start + order]) for start in range(len(tokens) - order + 1))


def multiset_f1(found: Counter[Item], wanted: Counter[Item]) -> float:
    return 2 * (found & wanted).total() / max(found.total() + wanted.total(), 1)


def rate(example: Example, output: str) -> float:
    return len(words(output)) / max(len(words(example.text)), 1)


def human_rate(example: Example, output: str) -> float:
    return fmean(rate(example, reference) for reference in example.references)


def ngram_f1(example: Example, output: str, order: int) -> float:
    """The mean over references. An exact match scores 1 even if it is too short for an n-gram."""
    tokens = words(output)
    found = count_ngrams(tokens, order)
    return fmean(
        1.0 if reference == tokens else multiset_f1(found, count_ngrams(reference, order))
        for reference in map(words, example.references)
    )
