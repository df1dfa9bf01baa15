"""Text pairs to aligned, bucketed batches for `opnet_jax`."""

import bisect
import functools
import logging
import re
from collections.abc import Iterator, Sequence

from opnet_jax.alignment import Aligner, Links, parse_links
from opnet_jax.batch import Group, collate
from opnet_jax.vocabulary import Vocabulary, fold
from sentcomp.errors import InputError
from sentcomp.files import read_lines
from sentcomp.text.tokens import tokenize
from sentcomp.training.batches import Batches
from sentcomp.training.data import Corpus
from sentcomp.training.lexical import load_lemmas, load_vectors
from sentcomp.training.opnet_config import AlignerConfig, BatchConfig, OpnetConfig

logger = logging.getLogger(__name__)


def token_texts(text: str) -> list[str]:
    return [token.text for token in tokenize(text)]


def token_pairs(corpora: Sequence[Corpus]) -> Iterator[tuple[list[str], list[str]]]:
    for corpus in corpora:
        for example in corpus.examples:
            source = token_texts(example.text)
            for reference in example.references:
                yield from [(source, token_texts(reference))] * corpus.file.repeat


def make_aligner(corpora: Sequence[Corpus], config: AlignerConfig) -> Aligner:
    if not (config.lemmas or config.vectors):
        return Aligner()
    words = {fold(word) for source, target in token_pairs(corpora) for word in source + target}
    return Aligner(
        load_lemmas(config.lemmas, words) if config.lemmas else {},
        load_vectors(config.vectors, words) if config.vectors else {},
        config.min_similarity,
    )


def aligned_groups(corpora: Sequence[Corpus], aligner: Aligner, config: OpnetConfig) -> list[Group]:
    """Each source with all its references that fit `batch.max_tokens`."""
    groups, skipped = [], 0
    for corpus in corpora:
        outside = _outside_links(corpus, config) if corpus.file.alignments else None
        for example in corpus.examples:
            source, targets = token_texts(example.text), []
            for target in map(token_texts, example.references):
                links = next(outside) if outside else None
                if max(len(source), len(target)) > config.batch.max_tokens:
                    skipped += 1
                elif source and target:  # a text of invisible characters has no tokens
                    targets.append((target, aligner(source, target) if links is None else links))
            if targets:
                groups += [Group(source, targets)] * corpus.file.repeat
    if skipped:
        logger.warning("skipped %d pairs longer than batch.max_tokens", skipped)
    if corpora and not groups:
        raise InputError("every pair is longer than batch.max_tokens")
    return groups


def make_batches(
    groups: Sequence[Group], vocabulary: Vocabulary, config: BatchConfig
) -> Batches[Group]:
    rows = config.references
    return Batches(
        [
            Group(source, targets[start : start + rows])
            for source, targets in groups
            for start in range(0, len(targets), rows)
        ],
        bucket=lambda group: group.bucket,
        collate=functools.partial(collate, vocabulary=vocabulary, count=config.sources, rows=rows),
        size=config.sources,
    )


def _outside_links(corpus: Corpus, config: OpnetConfig) -> Iterator[Links]:
    """Reads links between space-separated words, as aligners write them."""
    name = corpus.file.alignments
    lines = list(read_lines(config.data.find(str(name))))
    rows = config.data.read(corpus.file, skip_empty=False)
    pairs = [(row.text, reference) for row in rows for reference in row.references or [""]]
    if len(lines) != len(pairs):  # the aligner may not have been given the pairs with an empty side
        pairs = list(filter(all, pairs))
    if len(lines) != len(pairs):
        raise InputError(f"{name} has {len(lines)} lines for {len(pairs)} pairs")
    for number, (line, pair) in enumerate(zip(lines, pairs, strict=True), 1):
        if not all(pair):
            continue
        source, target = map(_tokens_of_words, pair)
        try:
            links = parse_links(line)
            if any(i >= len(source) or j >= len(target) for i, j in links):
                raise ValueError("a link points past the end of its sentence")
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {error}") from error
        # A word may be several tokens ("said," is two): link the like ones, and the main ones.
        yield frozenset(
            (a, b)
            for i, j in links
            for a, first, first_is_mark in source[i]
            for b, second, second_is_mark in target[j]
            if first == second or not (first_is_mark or second_is_mark)
        )


def _tokens_of_words(text: str) -> list[list[tuple[int, str, bool]]]:
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    starts = [start for start, _ in spans]
    words: list[list[tuple[int, str, bool]]] = [[] for _ in spans]
    for index, token in enumerate(tokenize(text)):
        first, last = (bisect.bisect(starts, at) - 1 for at in (token.start, token.end - 1))
        for word in words[first : last + 1]:
            word.append((index, token.form, token.is_mark))
    return words
