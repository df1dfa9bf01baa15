"""Text pairs to parses with reference masks, and text to the words of a language model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from opnet_jax.alignment import Aligner
from rcgf.parse import Parse
from rcgf.scorers.ngrams import word_class
from sentcomp.corpora import Example, read_pairs
from sentcomp.files import read_lines
from sentcomp.pipelines import load_pipeline
from sentcomp.text.parsing import Sentence, parse_lines
from sentcomp.text.tokens import tokenize
from sentcomp.training.data import Corpus

_PAIR_FILES = {".jsonl", ".csv", ".tsv"}


class Labelled(NamedTuple):
    """One sentence, with the words of it that each reference keeps."""

    example: Example
    sentence: Sentence
    references: list[Bool[np.ndarray, " words"]]
    document: Counter[str]  # word counts of its corpus's `doc`, or else of its line

    @property
    def parse(self) -> Parse:
        return self.sentence.parse


def label(corpora: Sequence[Corpus], parser: str) -> list[Labelled]:
    """A reference that rewrites counts as keeping the words it shares with its source."""
    labelled, align = [], Aligner()
    for file, examples in corpora:
        documents: dict[object, Counter[str]] = defaultdict(Counter)
        lines = [tokenize(example.text) for example in examples]
        parsed = parse_lines(load_pipeline(parser), lines, file.pretokenized)
        for number, (example, sentences) in enumerate(zip(examples, parsed, strict=True)):
            forms = [form for sentence in sentences for form in sentence.parse.forms]
            document = documents[example.doc or number]
            document.update(forms)
            masks = np.zeros((len(example.references), len(forms)), bool)
            for mask, reference in zip(masks, example.references, strict=True):
                mask[[i for i, _ in align(forms, _forms(reference))]] = True
            for sentence in sentences:
                own, masks = np.split(masks, [len(sentence.parse)], axis=1)
                if references := [mask for mask in own if mask.any()]:
                    labelled += [Labelled(example, sentence, references, document)] * file.repeat
    return labelled


def _forms(text: str) -> list[str]:
    return [token.form for token in tokenize(text) if not token.is_mark]


def read_sentences(path: Path) -> Iterator[list[str]]:
    """A line of plain text, or the source of a pair, is one sentence."""
    has_pairs = _PAIR_FILES.intersection(path.suffixes)
    for text in (example.text for example in read_pairs(path)) if has_pairs else read_lines(path):
        if forms := _forms(text):
            yield [word_class(form) for form in forms]
