"""Decides which punctuation survives a deletion. A comma goes with the phrase that it sets off."""

import itertools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from jaxtyping import Bool

from rcgf.parse import ROOT, Parse, as_bits
from sentcomp.text.mending import Piece, capitalized, is_enclosing, pair_marks
from sentcomp.text.parsing import Sentence
from sentcomp.text.tokens import Token, is_closing, is_opening, is_stop

_CORE = frozenset(
    (
        "nsubj",
        "nsubjpass",
        "csubj",
        "expl",
        "aux",
        "auxpass",
        "dobj",
        "attr",
        "pobj",
        "mark",
        "det",
        "poss",
    )
)
_SET_OFF = frozenset(("conj", "cc", "appos", "relcl", "advcl", "parataxis", "ccomp", "acl"))


def cut(
    sentences: Sequence[Sentence],
    keeps: Sequence[Bool[np.ndarray, " words"]],
    protected: Collection[int] = (),
) -> list[Piece]:
    """The output tokens of one block. Those at the `protected` offsets stay as they are."""
    kept = {
        w.start
        for s, keep in zip(sentences, keeps, strict=True)
        for w in itertools.compress(s.words, keep)
    }
    kept |= _enclosing_marks([token for s in sentences for token in s.tokens], kept)
    pieces: list[Piece] = []
    for sentence, keep in zip(sentences, keeps, strict=True):
        if keep.all():
            chosen = (t for t in sentence.tokens if t.start in kept or not is_enclosing(t.text))
            pieces += [Piece(token.text, token) for token in chosen]
        else:
            pieces += _cut_sentence(sentence, keep, kept, protected)
    return pieces


def _enclosing_marks(tokens: Sequence[Token], words: Collection[int]) -> set[int]:
    """Quotes and brackets stay, in pairs, as long as they enclose a word."""
    before = [0, *itertools.accumulate(token.start in words for token in tokens)]
    pairs = pair_marks([token.text for token in tokens])
    closers, kept = set(pairs.values()), set()
    for index, token in enumerate(tokens):
        if index in pairs:
            if before[pairs[index]] > before[index]:
                kept |= {token.start, tokens[pairs[index]].start}
        elif is_enclosing(token.text) and index not in closers:
            # Its partner is on another line, so it faces the rest of this one.
            opens = is_opening(token.text) or (
                not is_closing(token.text) and index < len(tokens) / 2
            )
            if before[-1] > before[index] if opens else before[index]:
                kept.add(token.start)
    return kept


def _cut_sentence(
    sentence: Sentence, keep: Bool[np.ndarray, " words"], kept: set[int], protected: Collection[int]
) -> list[Piece]:
    gaps: list[list[Token]] = [[]]
    for token in sentence.tokens:
        if token.is_mark:
            gaps[-1].append(token)
        else:
            gaps.append([])
    positions, words = keep.nonzero()[0].tolist(), sentence.words
    chosen = [token for token in sentence.tokens if token.start in kept or token.start in protected]
    if not positions:
        return [Piece(token.text, token) for token in chosen]
    first, last = positions[0], positions[-1]
    marks = [mark for mark in gaps[0] if first == 0]
    bits = as_bits(positions)
    for left, right in itertools.pairwise(positions):
        marks += (
            gaps[right] if right == left + 1 else _seam(sentence.parse, gaps, left, right, bits)
        )
    chosen += [mark for mark in marks if not is_enclosing(mark.text)]
    pieces = [Piece(t.text, t) for t in sorted(set(chosen), key=lambda token: token.start)]

    # A capital passes on from the deleted first word of the sentence, or of a quotation in it.
    capitals = {words[first].start} if first > 0 and not words[0].text[0].islower() else set()
    for left, right in itertools.pairwise(positions):
        for gap in range(left + 1, right):
            opens_speech = len(gaps[gap]) > 1 and gaps[gap][-1].start in kept
            if opens_speech and gaps[gap][-1].text in '"“' and words[gap].text[0].isupper():
                capitals.add(words[right].start)
    pieces = [
        Piece(capitalized(text), token)
        if token and token.start in capitals.difference(protected)
        else Piece(text, token)
        for text, token in pieces
    ]
    return _with_ending(pieces, gaps, words, last)


def _with_ending(
    pieces: list[Piece], gaps: list[list[Token]], words: list[Token], last: int
) -> list[Piece]:
    """Moves the sentence's final stop behind the last kept word."""
    taken = {piece.source for piece in pieces}
    ending = [Piece(m.text, m) for m in gaps[-1] if not is_enclosing(m.text) and m not in taken]
    if last + 1 < len(words):
        own = [Piece(m.text, m) for m in gaps[last + 1] if m.text in "?!" and m not in taken]
        ending = own or ending or [Piece(".")] * words[-1].text.endswith(".")
        if words[last].text.endswith("."):
            ending = [piece for piece in ending if piece.text != "."]
    at = len(pieces)
    # The stop goes before a closing mark if it stood there, or if that mark had a comma there.
    while ending and (closer := pieces[at - 1].source) and is_enclosing(closer.text):
        gap = next(gap for gap in gaps if closer in gap)
        inner = [m for m in gap if m.start < closer.start and (m.text == "," or is_stop(m.text))]
        if not inner:
            break
        at -= 1
    return pieces[:at] + ending + pieces[at:]


def _seam(parse: Parse, gaps: list[list[Token]], left: int, right: int, kept: int) -> list[Token]:
    """At most one separator stands where words were cut out, and a comma is the weakest."""
    candidates = [
        mark
        for gap in range(left + 1, right + 1)
        for mark in gaps[gap]
        if not is_enclosing(mark.text)
        and (gap == left + 1 if is_stop(mark.text) else any(_is_needed(parse, gaps, gap, kept)))
    ]
    if parse.labels[left] in ("cc", "mark", "det", "prep") and not gaps[left + 1]:
        return []
    return sorted(candidates, key=lambda mark: mark.text == ",")[:1]


def _is_needed(parse: Parse, gaps: list[list[Token]], gap: int, kept: int) -> Iterator[bool]:
    """For each phrase that the separator before word `gap` sets off, whether it survives."""
    subtrees, labels = parse.subtrees, parse.labels
    ending, starting = _climb(parse, gap - 1, gap), _climb(parse, gap, gap - 1)
    if not ending and not starting:
        return

    def survives(word: int) -> bool:
        head = parse.heads[word]
        if labels[word] == "conj":  # later items hang from it, but have separators of their own
            return bool(kept >> word & 1)
        attached = head == ROOT or labels[word] == "ccomp" or kept >> head & 1
        return bool(attached and subtrees[word] & kept)

    def is_opened(word: int) -> bool:
        start = (subtrees[word] & -subtrees[word]).bit_length() - 1
        return start > 0 and any(not is_enclosing(mark.text) for mark in gaps[start])

    closed = [w for w in ending if labels[w] not in _CORE and labels[w] != "conj" and is_opened(w)]
    yield from map(survives, closed[-1:])
    follows_head = bool(starting) and parse.heads[starting[-1]] < gap
    if follows_head:
        has_comma = any(mark.text == "," for mark in gaps[gap])  # a closing dash has no other job
        if not closed or (has_comma and labels[starting[-1]] in _SET_OFF):
            yield survives(starting[-1])
    elif ending and labels[ending[-1]] not in _CORE and labels[ending[-1]] != "cc":
        yield survives(ending[-1])
    elif starting and not closed:
        yield survives(starting[-1])


def _climb(parse: Parse, word: int, outside: int) -> list[int]:
    """`word` and its ancestors, as far as their subtrees leave out the word `outside`."""
    chain = []
    while word != ROOT and not parse.subtrees[word] >> outside & 1:
        chain.append(word)
        word = parse.heads[word]
    return chain
