"""Text pairs to parses with reference masks, and text to the words of a language model."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool
from tqdm import tqdm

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
_CHUNK = 1024
_PART = re.compile(r"\w+|^\W+$")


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
    labelled = []
    for file, examples in corpora:
        documents: dict[object, Counter[str]] = defaultdict(Counter)
        parsed = parse_texts([example.text for example in examples], parser, file.pretokenized)
        for number, (example, sentences) in enumerate(zip(examples, parsed, strict=True)):
            forms = [form for sentence in sentences for form in sentence.parse.forms]
            document = documents[example.doc or number]
            document.update(forms)
            masks = np.array([_kept(forms, reference) for reference in example.references])
            for sentence in sentences:
                own, masks = np.split(masks, [len(sentence.parse)], axis=1)
                if references := [mask for mask in own if mask.any()]:
                    labelled += [Labelled(example, sentence, references, document)] * file.repeat
    return labelled


def _kept(forms: Sequence[str], reference: str) -> Bool[np.ndarray, " words"]:
    """Aligns the parts of words, because a reference may space them otherwise: "$ 1.5"."""
    parts = [_PART.findall(form) for form in forms]
    owners = np.repeat(np.arange(len(forms)), list(map(len, parts)))
    wanted = [part for form in _forms(reference) for part in _PART.findall(form)]
    links = Aligner()(list(itertools.chain(*parts)), wanted)
    found = np.bincount(owners[[i for i, _ in links]], minlength=len(forms))
    return 2 * found >= np.bincount(owners, minlength=len(forms))


def _forms(text: str) -> list[str]:
    return [token.form for token in tokenize(text) if not token.is_mark]


def read_texts(path: Path) -> Iterable[str]:
    """The lines of plain text, or the sources of pairs."""
    has_pairs = _PAIR_FILES.intersection(path.suffixes)
    return (example.text for example in read_pairs(path)) if has_pairs else read_lines(path)


def read_sentences(path: Path) -> Iterator[list[str]]:
    """Each text is taken as one sentence."""
    return (
        [word_class(form) for form in forms] for forms in map(_forms, read_texts(path)) if forms
    )


def parse_texts(texts: Sequence[str], parser: str, pretokenized: bool) -> Iterator[list[Sentence]]:
    """Each text's sentences. Parsing in chunks bounds the memory that spaCy takes."""
    with tqdm(total=len(texts), unit="text", disable=None, delay=3, leave=False) as bar:
        for start in range(0, len(texts), _CHUNK):
            lines = [tokenize(text) for text in texts[start : start + _CHUNK]]
            yield from parse_lines(load_pipeline(parser), lines, pretokenized)
            bar.update(len(lines))
