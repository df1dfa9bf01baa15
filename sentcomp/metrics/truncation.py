"""The baseline that any compressor has to beat: cut each sentence off."""

import itertools
import re
from collections.abc import Sequence

from sentcomp.corpora import Example
from sentcomp.errors import InputError
from sentcomp.metrics.overlap import words


def truncate(examples: Sequence[Example], rate: float) -> list[str]:
    """Prefixes, cut at spaces, whose mean share of words kept is as near `rate` as possible.

    Each keeps about that share of its own words, and at least one word.
    """
    if not 0 <= rate <= 1:
        raise InputError(f"a truncation rate lies between 0 and 1, not {rate}")
    # Rounding each length apart would miss the mean. So prefixes grow a word at a time, the
    # shortest for its sentence first, until the mean is reached.
    ends, steps = [], []
    missing = rate * len(examples)
    for row, example in enumerate(examples):
        cuts = _cuts(example.text)
        ends.append(cuts[0][1])
        missing -= cuts[0][0]
        for (share, _), (next_share, end) in itertools.pairwise(cuts):
            steps.append(((share + next_share) / 2, row, next_share - share, end))
    for _, row, gain, end in sorted(steps):
        if missing < gain / 2:
            break
        missing -= gain
        ends[row] = end
    return [example.text[:end] for example, end in zip(examples, ends, strict=True)]


def _cuts(text: str) -> list[tuple[float, int]]:
    """Each place where the text can end: the share of its words before it, and its offset."""
    total, kept, cuts = len(words(text)), 0, []
    for token in re.finditer(r"\S+", text):
        count = len(words(token[0]))
        kept += count
        if count and kept < total:
            cuts.append((kept / total, token.end()))
    return [*cuts, (min(total, 1), len(text))]
