"""Reads and writes ARPA files, whose values are base-10 logarithms."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from rcgf.scorers.ngrams import END, START, UNKNOWN, LanguageModel, Level

_LOG_TEN = math.log(10)
_ABSENT = -100 * _LOG_TEN  # what KenLM gives an unknown word when the file lists none

Entries = dict[tuple[str, ...], tuple[float, float]]


def read_arpa(lines: Iterable[str]) -> LanguageModel:
    """Fields may be separated by tabs or spaces."""
    orders = _read_entries(lines)
    for special in (UNKNOWN, START, END):
        orders[0].setdefault((special,), (_ABSENT, 0))
    # Pruned files can list an n-gram without its context, which the arrays need.
    for lower, higher in reversed(list(itertools.pairwise(orders[1:]))):
        for ngram in higher:
            lower.setdefault(ngram[:-1], (math.nan, 0))

    words = [word for (word,) in orders[0]]
    ids = {word: index for index, word in enumerate(words)}
    levels, contexts = [], dict[tuple[str, ...], int]({(): 0})
    for entries in orders:
        try:
            keyed = sorted((contexts[g[:-1]] * len(words) + ids[g[-1]], g) for g in entries)
        except KeyError as error:
            raise ValueError(f"{error} is used in an n-gram but is not a 1-gram") from error
        values = np.array([entries[ngram] for _, ngram in keyed], np.float32).reshape(-1, 2)
        levels.append(Level(np.array([key for key, _ in keyed], np.int64), *values.T.copy()))
        contexts = {ngram: index for index, (_, ngram) in enumerate(keyed)}
    return LanguageModel(words, levels)


def _read_entries(lines: Iterable[str]) -> list[Entries]:
    declared: list[int] = []
    orders: list[Entries] = []
    for number, line in enumerate(lines, 1):
        line = line.strip(" \t\r\n")
        if line == "\\end\\":
            found = [len(entries) for entries in orders]
            if not orders or found != declared:
                raise ValueError(f"the header promises {declared} n-grams, but there are {found}")
            return orders
        if line == f"\\{len(orders) + 1}-grams:":
            orders.append({})
        elif not orders and (count := re.fullmatch(r"ngram\s+\d+\s*=\s*(\d+)", line)):
            declared.append(int(count[1]))
        elif orders and line:
            order, fields = len(orders), re.split(r"[ \t]+", line)
            try:
                probability, backoff = map(float, [fields[0], *(fields[order + 1 :] or ["0"])])
                ngram = (*fields[1:order], fields[order])
            except (ValueError, IndexError):
                raise ValueError(f"line {number} is not a {order}-gram entry") from None
            values = (max(x * _LOG_TEN, _ABSENT) for x in (probability, backoff))
            orders[-1][ngram] = (next(values), next(values))
    raise ValueError("not a whole ARPA file: it has no \\end\\ line")


def write_arpa(model: LanguageModel) -> Iterator[str]:
    """Yields the file's lines."""
    yield "\\data\\"
    for order, level in enumerate(model.levels, 1):
        yield f"ngram {order}={np.count_nonzero(~np.isnan(level.log_probabilities))}"
    contexts = [""]
    for order, (keys, log_probabilities, backoffs) in enumerate(model.levels, 1):
        yield from ("", f"\\{order}-grams:")
        parts = zip(*np.divmod(keys, len(model.words)), strict=True)
        contexts = [f"{contexts[context]} {model.words[word]}" for context, word in parts]
        for ngram, probability, backoff in zip(contexts, log_probabilities, backoffs, strict=True):
            if not math.isnan(probability):
                line = f"{probability / _LOG_TEN:.7g}\t{ngram[1:]}"
                yield f"{line}\t{backoff / _LOG_TEN:.7g}" if backoff else line
    yield from ("", "\\end\\")
