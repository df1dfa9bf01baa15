"""Parses to padded arrays of subword pieces. Stored weights are indexed by these features."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float, Int
from tokenizers import Tokenizer

from rcgf.parse import ROOT, Parse

LENGTHS = (16, 24, 32, 40, 48, 64, 96, 192)  # each compiles once; a longer sentence is cut up
_PIECES_PER_WORD, _PIECES_PER_GAP = 8, 3
_LABELS = """ROOT acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp compound
    conj csubj csubjpass dative dep det dobj expl intj mark meta neg nmod npadvmod nsubj nsubjpass
    nummod oprd parataxis pcomp pobj poss preconj predet prep prt punct quantmod relcl xcomp"""
_TAGS = """CC CD DT EX FW IN JJ JJR JJS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH
    VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"""
_LABEL_IDS, _TAG_IDS = ({n: i for i, n in enumerate(s.split(), 1)} for s in (_LABELS, _TAGS))
_DEPTHS = 10
# Case, label, tag, depth. Each feature's 0 stands for none, as on punctuation.
FEATURE_SIZES = (4, len(_LABEL_IDS) + 1, len(_TAG_IDS) + 1, _DEPTHS + 1)
RELATIONS = 7  # none, the same word, head, dependent, further ancestor, descendant, sibling
_QUOTES = re.compile("``|''|[“”„«»]")
_SPLIT_CLITIC = re.compile(r"\s+(?=n't$|'\w+$)", re.IGNORECASE)


class Window(NamedTuple):
    """Consecutive words of one sentence, between the encoder's start and end symbols."""

    words: range
    pieces: Int[np.ndarray, " length"]
    owners: Int[np.ndarray, " length"]  # each piece's word, counted from 1; 0 for none
    places: Int[np.ndarray, " words+2"]  # the start, each word's first piece, and the end
    features: Int[np.ndarray, "words+1 4"]  # row 0 is for pieces without a word
    heads: Int[np.ndarray, " words+1"]  # 0 for a root, or a head outside the window
    relations: Int[np.ndarray, "length length"]

    @property
    def bucket(self) -> int:
        return next(length for length in LENGTHS if length >= len(self.pieces))


class Inputs(NamedTuple):
    pieces: Int[Array, "rows length"]
    present: Bool[Array, "rows length"]
    is_place: Bool[Array, "rows length"]
    features: Int[Array, "rows length 4"]
    heads: Int[Array, "rows length"]  # the place of the head's word
    relations: Int[Array, "rows length length"]
    rates: Float[Array, " rows"]  # the share of words wanted, on average


class Reader:
    def __init__(self, tokenizer: Tokenizer, positions: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is just text
        self._start, self._end = tokenizer.encode("").ids
        self.longest = max(length for length in LENGTHS if length <= positions)

        @functools.lru_cache(maxsize=1 << 16)
        def pieces(text: str) -> list[int]:
            text = _SPLIT_CLITIC.sub("", _QUOTES.sub('"', text).replace("’", "'"))
            return tokenizer.encode(text, add_special_tokens=False).ids[:_PIECES_PER_WORD]

        self._pieces = pieces

    def windows(self, parse: Parse) -> list[Window]:
        """One window, unless the sentence is too long for the encoder."""
        words = [self._pieces(f" {word}") or self._pieces(" it") for word in parse.words]
        gaps = [self._pieces(gap)[:_PIECES_PER_GAP] for gap in parse.gaps]
        cuts, used = [0], len(gaps[0])
        for index, (word, gap) in enumerate(zip(words, gaps[1:], strict=True)):
            used += len(word) + len(gap)
            if used > self.longest - 2:
                cuts.append(index)
                used = len(word) + len(gap)
        features, windows = _features(parse), []
        for span in map(range, cuts, [*cuts[1:], len(parse)]):
            pieces = [self._start, *(gaps[0] if span.start == 0 else ())]
            owners, places = [0] * len(pieces), [0]
            for owner, index in enumerate(span, 1):
                places.append(len(pieces))
                pieces += words[index] + gaps[index + 1]
                owners += [owner] * len(words[index]) + [0] * len(gaps[index + 1])
            heads = (parse.heads[word] for word in span)
            columns = (
                [*pieces, self._end],
                [*owners, 0],
                [*places, len(pieces)],
                [(0, 0, 0, 0), *features[span.start : span.stop]],
                [0, *(head - span.start + 1 if head in span else 0 for head in heads)],
            )
            arrays = [np.array(column, np.int32) for column in columns]
            windows.append(Window._make((span, *arrays, _relations(arrays[-1], arrays[1]))))
        return windows


def _features(parse: Parse) -> list[tuple[int, int, int, int]]:
    depths = [1] * len(parse)
    for word in parse.top_down:
        if (head := parse.heads[word]) != ROOT:
            depths[word] = min(depths[head] + 1, _DEPTHS)
    has_case = any(word != word.lower() for word in parse.words)
    return [
        (
            has_case * (1 + word[0].isupper() + (word.isupper() and len(word) > 1)),
            _LABEL_IDS.get(label, 0),
            _TAG_IDS.get(tag, 0),
            depth,
        )
        for word, label, tag, depth in zip(
            parse.words, parse.labels, parse.tags, depths, strict=True
        )
    ]


def _relations(
    heads: Int[np.ndarray, " words+1"], owners: Int[np.ndarray, " length"]
) -> Int[np.ndarray, "length length"]:
    """What the column's word is to the row's."""
    words = np.arange(len(heads))
    table = np.where(heads[:, None] == heads, 6, 0).astype(np.int8)
    above = heads[heads]
    while above.any():
        table[words, above], table[above, words] = 4, 5
        above = heads[above]
    table[words, heads], table[heads, words], table[words, words] = 2, 3, 1
    table[0] = table[:, 0] = 0
    return table[owners][:, owners]


def collate(windows: Sequence[Window], rates: Sequence[float], rows: int, length: int) -> Inputs:
    """Pads to `rows` windows of `length` pieces."""
    pieces, heads = np.zeros((2, rows, length), np.int32)
    present, is_place = np.zeros((2, rows, length), bool)
    features = np.zeros((rows, length, len(FEATURE_SIZES)), np.int32)
    relations = np.zeros((rows, length, length), np.int8)
    for row, window in enumerate(windows):
        owners, span = window.owners, slice(len(window.pieces))
        pieces[row, span], present[row, span] = window.pieces, True
        is_place[row, window.places] = True
        features[row, span] = window.features[owners]
        heads[row, span] = window.places[window.heads[owners]]
        relations[row, span, span] = window.relations
    padded_rates = np.zeros(rows, np.float32)
    padded_rates[: len(rates)] = rates
    return Inputs._make((pieces, present, is_place, features, heads, relations, padded_rates))
