"""Lines to parsed sentences. spaCy's tree over its tokens becomes a tree over our words."""

import bisect
import contextlib
import itertools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rcgf.parse import ROOT, Parse
from sentcomp.errors import InputError
from sentcomp.text.tokens import Token, is_closing, is_opening, sentence_starts

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_REMEMBERED_WORDS = 12_000
_PLAIN_QUOTES = {"``": '"', "''": '"', "`": "'", "[...]": ".", "[…]": "."}
_MARKUP = re.compile(r"</?[A-Za-z!][^<>]*>|(?<=\])\([^()]*\)|[][*`~{}]|(?<!\w)_+|_+(?!\w)")
_SPLIT_CLITIC = re.compile(r"\s+(?=n['’]t$|['’]\w+$)", re.IGNORECASE)


class Sentence(NamedTuple):
    tokens: Sequence[Token]  # with offsets into the line
    parse: Parse  # of the tokens that are not punctuation

    @property
    def words(self) -> list[Token]:
        return [token for token in self.tokens if not token.is_mark]


def parse_lines(
    pipeline: "Language", lines: Sequence[Sequence[Token]], pretokenized: bool
) -> list[list[Sentence]]:
    """With `pretokenized`, a line is one sentence."""
    # spaCy remembers every word that it has seen, which is fast but must stop somewhere.
    is_full = len(pipeline.vocab) > _REMEMBERED_WORDS
    with pipeline.memory_zone() if is_full else contextlib.nullcontext():
        return _parse(pipeline, lines, pretokenized)


def _parse(
    pipeline: "Language", lines: Sequence[Sequence[Token]], pretokenized: bool
) -> list[list[Sentence]]:
    docs, offsets = [], []
    for tokens in lines:
        text, starts = _parser_text(tokens)
        doc = pipeline.make_doc(text)
        allowed = {} if pretokenized else {starts[i]: v for i, v in sentence_starts(tokens).items()}
        # Set as an array, since the per-token setter rescans the Doc each time.
        flags = [{True: 1, None: 0, False: -1}[allowed.get(t.idx, t.i == 0)] for t in doc]
        column: Any = np.array(flags, np.int64).view(np.uint64)
        docs.append(doc.from_array(["SENT_START"], column))
        offsets.append(starts)
    unused = [name for name in ("lemmatizer",) if name in pipeline.pipe_names]
    parsed = pipeline.pipe(docs, batch_size=64, disable=unused)
    return [_sentences(*line) for line in zip(parsed, lines, offsets, strict=True)]


def read_doc(doc: "Doc", tokens: Sequence[Token]) -> list[Sentence]:
    """Uses the parse that a `Doc` already has."""
    if not all(map(doc.has_annotation, ("DEP", "TAG", "POS"))):
        raise InputError("a Doc needs tags and a dependency parse; pass its text instead")
    return _sentences(doc, tokens, [token.start for token in tokens])


def _parser_text(tokens: Sequence[Token]) -> tuple[str, list[int]]:
    """Ordinary prose, whatever the spacing and markup, and where each token starts in it."""
    text, starts = "", []
    for index, token in enumerate(tokens):
        spaced = index > 0 and token.start > tokens[index - 1].end
        if spaced and not is_closing(token.text) and not is_opening(tokens[index - 1].text):
            text += " "
        starts.append(len(text))
        if token.is_mark:
            text += _PLAIN_QUOTES.get(token.text, token.text)
        elif token.text.isalnum():
            text += token.text
        else:
            text += " ".join(_MARKUP.sub("", _SPLIT_CLITIC.sub("", token.text)).split()) or "it"
    return text, starts


def _sentences(doc: "Doc", tokens: Sequence[Token], starts: Sequence[int]) -> list[Sentence]:
    heads = [token.head.i for token in doc]
    depths, roots = _depths(heads)
    # One of our words may be several of spaCy's ("didn't"); the highest speaks for it.
    owners = [max(bisect.bisect(starts, token.idx) - 1, 0) for token in doc]
    speakers: dict[int, int] = {}
    for i, owner in enumerate(owners):
        is_higher = owner not in speakers or depths[i] < depths[speakers[owner]]
        if is_higher and not tokens[owner].is_mark and not doc[i].is_space:
            speakers[owner] = i

    candidates = sentence_starts(tokens)
    cuts = [0]
    for before, after in itertools.pairwise(speakers):
        if roots[speakers[before]] != roots[speakers[after]]:
            cuts += [index for index in range(before + 1, after + 1) if index in candidates][:1]
    cuts.append(len(tokens))

    def parse(span: range) -> Parse:
        words = [index for index in span if not tokens[index].is_mark]
        position = {index: at for at, index in enumerate(words) if index in speakers}
        gaps = [""]
        rows: list[tuple[str, str, str, str, int]] = []
        for index in span:
            if tokens[index].is_mark:
                gaps[-1] += tokens[index].text
                continue
            gaps.append("")
            if index not in speakers:  # a caller's Doc joined it to the word before
                rows.append((tokens[index].text, "XX", "X", "dep", len(rows) - 1))
                continue
            above = speaker = speakers[index]
            while heads[above] != above and (
                owners[above] == index or owners[above] not in position
            ):
                above = heads[above]
            head = ROOT if owners[above] == index else position.get(owners[above], ROOT)
            token = doc[speaker]
            rows.append((tokens[index].text, token.tag_, token.pos_, token.dep_, head))
        texts, tags, pos, labels, word_heads = zip(*rows, strict=True)
        return Parse(texts, tags, pos, labels, word_heads, gaps)

    spans = [range(start, end) for start, end in itertools.pairwise(cuts)]
    return [Sentence(tokens[span.start : span.stop], parse(span)) for span in spans if speakers]


def _depths(heads: Sequence[int]) -> tuple[list[int], list[int]]:
    """Each token's distance from its root, and that root."""
    depths, roots = [-1] * len(heads), list(range(len(heads)))
    for token in range(len(heads)):
        path = []
        while depths[token] < 0 and heads[token] != token:
            path.append(token)
            token = heads[token]
        depths[token] = max(depths[token], 0)
        for below in reversed(path):
            depths[below], roots[below] = depths[heads[below]] + 1, roots[heads[below]]
    return depths, roots
